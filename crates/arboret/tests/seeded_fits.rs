//! Seeded fits give the recorded splits and predictions. A change to a hash is a change to the
//! models that users get from the same seed, and needs a changelog entry.

use arboret::data::{Field, Kind, Random, Rows};
use arboret::forest::Shrinkage;
use arboret::ndarray::Array2;
use arboret::tree::{Missing, Rule};
use arboret::{
    ClassWeight, Column, Criterion, Dataset, ForestParams, Levels, Model, ModelParams, Preset,
    Pruning, Sampling, Splitter, TreeParams,
};

const ROW_COUNT: usize = 1_500;
const RECORDED_HASHES: &str = include_str!("seeded_fits.txt");

#[derive(Clone, Copy)]
enum RowWeights {
    Unit,
    Integer,
    Real,
}

/// A table with every kind of column, and missing values. `class_count` is 0 for regression.
fn generate_table(class_count: usize, weights: RowWeights) -> Dataset<'static> {
    let create_levels = |count: usize| Levels::new((0..count).map(|code| format!("{code:03}")));
    let create_kind = |count| Kind::Categorical(create_levels(count).unwrap());
    // Each kind has its number of distinct values, and its fraction of missing values.
    let columns = [
        (Kind::Numeric, 1_000_000, 0.0),
        (Kind::Numeric, 5, 0.0),
        (Kind::Numeric, 300, 0.2),
        (Kind::Date, 2_000, 0.02),
        (Kind::DateTime, 100_000, 0.0),
        (Kind::Time, 86_400, 0.0),
        (Kind::Ordinal(create_levels(6).unwrap()), 6, 0.05),
        (create_kind(2), 2, 0.0),
        (create_kind(7), 7, 0.1),
        (create_kind(40), 40, 0.0),
        (create_kind(150), 150, 0.01),
    ];
    let mut random = Random::new(class_count as u64);
    let x = Array2::from_shape_fn((ROW_COUNT, columns.len()), |(_, feature)| {
        let (_, value_count, missing_fraction) = columns[feature];
        let value = random.below(value_count) as f64;
        if random.unit() < missing_fraction { f64::NAN } else { value }
    });
    let y = x.rows().into_iter().map(|row| {
        let terms = [row[0] / 5e5, row[1] / 3.0, row[2] / 300.0, row[6] / 6.0, row[8] % 3.0];
        let signal: f64 = terms.iter().map(|&term| if term.is_nan() { 0.7 } else { term }).sum();
        signal + row[9] % 4.0 / 4.0 + random.unit()
    });
    let y: Vec<f64> = y.collect();
    let target = match class_count {
        0 => Column::Numeric(y),
        _ => Column::categorical(
            y.iter().map(|y| Some((y * y * class_count as f64 / 30.0) as usize % class_count)),
        ),
    };
    let fields = columns.into_iter().enumerate();
    let fields = fields.map(|(index, (kind, ..))| Field { name: format!("x{index}"), kind });
    let data = Dataset::new(fields.collect(), Rows::F64(x.into()), "y", target).unwrap();
    let weights: Vec<f64> = match weights {
        RowWeights::Unit => return data,
        RowWeights::Integer => (0..ROW_COUNT).map(|_| random.below(4) as f64).collect(),
        RowWeights::Real => (0..ROW_COUNT).map(|_| 0.01 + 3.0 * random.unit()).collect(),
    };
    data.with_weights(weights).unwrap()
}

fn hash_splits(model: &Model) -> u64 {
    let mut words = Vec::new();
    for tree in model.trees() {
        for node in 0..tree.n_nodes() {
            words.push(tree.children(node).len() as u64);
            let Some(split) = tree.split(node) else { continue };
            words.push(split.feature as u64);
            words.extend(match split.missing {
                Missing::Branch(branch) => Some(branch as u64),
                _ => None,
            });
            match split.rule {
                Rule::Threshold(threshold) => words.push(threshold.to_bits()),
                Rule::Levels(codes) => words.extend(codes.into_iter().map(u64::from)),
                _ => {}
            }
        }
    }
    words.into_iter().fold(0, Random::derive)
}

fn hash_predictions(model: &Model, data: &Dataset<'_>) -> u64 {
    let outputs = model.outputs(data).unwrap().into_values();
    let values = outputs.into_iter().chain(model.training().oob_score);
    values.map(f64::to_bits).fold(0, Random::derive)
}

fn list_cases() -> Vec<(&'static str, ModelParams, usize, RowWeights)> {
    use RowWeights::{Integer, Real, Unit};
    let cart = || TreeParams::cart().many_levels(usize::MAX);
    let forest = || ForestParams::new().n_trees(4).many_levels(16).shrinkage(Shrinkage::None);
    let extra_trees = || ForestParams::extra_trees().n_trees(4);
    let c45 = || ModelParams::from(Preset::C45);
    let prune = |pruning| ModelParams::from(cart()).with_pruning(pruning);
    let factors = || vec![("0".to_string(), 0.5), ("2".to_string(), 3.0)];
    let mut random_tree = cart();
    random_tree.splitter = Splitter::Random;
    vec![
        ("cart", cart().into(), 2, Unit),
        ("cart", cart().into(), 4, Integer),
        ("cart", cart().into(), 12, Unit),
        ("cart", cart().into(), 0, Unit),
        ("cart", cart().into(), 0, Real),
        ("entropy", cart().criterion(Criterion::Entropy).into(), 2, Real),
        ("entropy", cart().criterion(Criterion::Entropy).into(), 4, Unit),
        ("weighted-gini", cart().criterion(Criterion::WeightedGini(factors())).into(), 4, Unit),
        ("balanced", cart().class_weight(ClassWeight::Balanced).into(), 2, Unit),
        ("class-weight", cart().class_weight(ClassWeight::Given(factors())).into(), 4, Real),
        ("leaf-size", cart().min_samples_leaf(7).into(), 4, Unit),
        ("leaf-size", cart().min_samples_leaf(0.01).into(), 0, Integer),
        ("leaf-weight", cart().min_weight_fraction_leaf(0.02).into(), 2, Real),
        ("decrease", cart().min_impurity_decrease(0.001).into(), 0, Unit),
        ("best-first", cart().max_leaf_nodes(40).into(), 4, Unit),
        ("best-first", cart().max_leaf_nodes(40).into(), 0, Real),
        ("sampled", cart().max_features(3).many_levels(8).into(), 2, Unit),
        ("random", random_tree.into(), 4, Unit),
        ("id3", TreeParams::id3().into(), 2, Unit),
        ("id3", TreeParams::id3().min_samples_leaf(3).into(), 0, Integer),
        ("id3", TreeParams::id3().max_leaf_nodes(600).into(), 4, Real),
        ("c45-unpruned", TreeParams::c45().into(), 4, Unit),
        ("c45", c45(), 2, Unit),
        ("c45", c45(), 4, Real),
        ("cost-complexity", prune(Pruning::cost_complexity()), 2, Unit),
        ("cost-complexity", prune(Pruning::cost_complexity()), 0, Integer),
        ("reduced-error", prune(Pruning::reduced_error()), 4, Unit),
        ("pre-validation", prune(Pruning::pre_validation()), 0, Unit),
        ("c45-reduced-error", c45().with_pruning(Pruning::reduced_error()), 2, Unit),
        ("mdl", prune(Pruning::Mdl), 4, Unit),
        ("forest", forest().into(), 2, Unit),
        ("forest", forest().into(), 12, Unit),
        ("forest", forest().into(), 0, Unit),
        ("forest", forest().into(), 4, Real),
        ("forest", forest().into(), 0, Integer),
        ("forest-entropy", forest().criterion(Criterion::Entropy).into(), 4, Unit),
        ("forest-leaf-size", forest().min_samples_leaf(5).max_samples(0.5).into(), 0, Unit),
        ("forest-balanced", forest().class_weight(ClassWeight::Balanced).into(), 2, Unit),
        ("forest-subsample", forest().class_weight(ClassWeight::BalancedSubsample).into(), 4, Unit),
        ("forest-stratified", forest().sampling(Sampling::Balanced).into(), 4, Unit),
        ("extra-trees", extra_trees().into(), 2, Unit),
        ("extra-trees", extra_trees().into(), 0, Real),
        ("extra-trees", extra_trees().min_samples_leaf(3).into(), 12, Integer),
        ("cart-default", TreeParams::cart().into(), 2, Unit),
        ("cart-default", TreeParams::cart().into(), 0, Real),
        (
            "forest-default",
            forest().many_levels(ForestParams::new().tree.many_levels).into(),
            2,
            Unit,
        ),
        (
            "forest-default",
            forest().many_levels(ForestParams::new().tree.many_levels).into(),
            4,
            Real,
        ),
        (
            "forest-default",
            forest().many_levels(ForestParams::new().tree.many_levels).into(),
            0,
            Unit,
        ),
    ]
}

#[test]
fn splits_and_predictions_have_the_recorded_hashes() {
    let (mut lines, new_rows) = (String::new(), generate_table(3, RowWeights::Unit));
    for (name, params, class_count, weights) in list_cases() {
        let data = generate_table(class_count, weights);
        let model = params.fit(&data).unwrap();
        let (splits, predictions) = (hash_splits(&model), hash_predictions(&model, &new_rows));
        let node_count: usize = model.trees().iter().map(|tree| tree.n_nodes()).sum();
        lines += &format!("{name} {class_count} {node_count} {splits:016x} {predictions:016x}\n");
    }
    assert!(lines.lines().eq(RECORDED_HASHES.lines()), "the hashes are now:\n{lines}");
}
