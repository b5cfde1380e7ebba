//! Monotonic constraints, against brute force and on random inputs.

mod common;

use arboret_tree::Monotonicity::{Decreasing, Increasing};
use arboret_tree::data::{Dataset, Random};
use arboret_tree::{Criterion, Grower, Monotonicity, Rule, Splitter, Tree, TreeParams};
use common::{
    Oracle, Weights, add_targets, generate_count_table, generate_table, list_rows_by_node,
};

const WEIGHTS: [Weights; 4] = [Weights::Unit, Weights::Small, Weights::Large, Weights::Real];
const CRITERIA: [Criterion; 5] = [
    Criterion::SquaredError,
    Criterion::Gini,
    Criterion::Entropy,
    Criterion::Poisson,
    Criterion::AbsoluteError,
];
/// The numeric features of [`generate_table`].
const NUMERIC_FEATURE_COUNT: usize = 5;

struct Case {
    data: Dataset<'static>,
    params: TreeParams,
    criterion: Criterion,
    constraints: Vec<Option<Monotonicity>>,
}

fn generate_case(seed: u64, row_count: usize) -> Case {
    let mut random = Random::new(seed);
    let criterion = CRITERIA[seed as usize % CRITERIA.len()].clone();
    let weights = WEIGHTS[random.below(WEIGHTS.len())];
    let data = match criterion {
        Criterion::Poisson => generate_count_table(seed, row_count, weights),
        Criterion::Gini | Criterion::Entropy => generate_table(seed, row_count, 2, weights),
        _ => generate_table(seed, row_count, 0, weights),
    };
    let mut constraints = vec![None; data.schema().features().len()];
    constraints[..NUMERIC_FEATURE_COUNT].fill_with(|| {
        [None, Some(Increasing), Some(Increasing), Some(Decreasing)][random.below(4)]
    });
    let fields = data.schema().features().iter().zip(&constraints);
    let named = fields.filter_map(|(field, constraint)| Some((field.name.clone(), (*constraint)?)));
    let params = TreeParams::cart().criterion(criterion.clone()).monotonic(named);
    Case { data, params, criterion, constraints }
}

/// The regression value, or the probability of the second class.
fn predict_value(tree: &Tree, row: &[f64]) -> f64 {
    let mut outputs = vec![0.0; tree.schema().n_outputs()];
    Tree::mean_of_row(std::slice::from_ref(tree), row, &mut outputs).unwrap();
    *outputs.last().unwrap()
}

#[test]
fn splits_and_leaf_values_match_brute_force() {
    let shapes = [(60, 100), (110, 100), (530, 2)].into_iter().cycle();
    for (seed, (row_count, max_depth)) in (0..30).zip(shapes) {
        let Case { data, params, criterion, constraints } = generate_case(seed, row_count);
        // A forest's grower splits pairs of rows without a search.
        let params = params.max_depth(max_depth);
        let tree = match seed % 2 {
            0 => params.fit(&data),
            _ => Grower::new(&params, &data, &()).unwrap().grow_sample(&vec![1; row_count], seed),
        };
        let tree = tree.unwrap();
        let oracle = Oracle { data: &data, criterion, min_rows: 1, min_weight: 0.0 };
        let (rows, depths) = (list_rows_by_node(&tree, &data), tree.depths());
        let mut bounds = vec![(f64::NEG_INFINITY, f64::INFINITY); tree.n_nodes()];
        for (node, node_rows) in rows.iter().enumerate() {
            let (lower, upper) = bounds[node];
            let scale =
                node_rows.iter().map(|&row| oracle.compute_value(&[row]).abs()).fold(0.0, f64::max);
            // A negative `margin` admits the candidates that only rounding could decide.
            let is_allowed = |feature: usize, left: &[usize], right: &[usize], margin: f64| {
                let (low, high) = match constraints[feature] {
                    None => return true,
                    Some(Increasing) => (oracle.compute_value(left), oracle.compute_value(right)),
                    Some(Decreasing) => (oracle.compute_value(right), oracle.compute_value(left)),
                };
                let margin = margin * scale;
                lower + margin <= low && low + margin <= high && high + margin <= upper
            };
            let best = (0..constraints.len())
                .filter_map(|feature| {
                    oracle.find_best_allowed_gain(node_rows, feature, |left, right| {
                        is_allowed(feature, left, right, 1e-9)
                    })
                })
                .reduce(f64::max);
            let total_impurity = oracle.compute_total_impurity(node_rows);
            let Some(split) = tree.split(node) else {
                let is_final = depths[node] == max_depth || total_impurity < 1e-9;
                assert!(is_final || best.is_none(), "seed {seed}, node {node}");
                let value = predict_value(&tree, &data.features().row(node_rows[0]));
                let expected = oracle.compute_value(node_rows).clamp(lower, upper);
                approx::assert_relative_eq!(value, expected, max_relative = 1e-9, epsilon = 1e-12);
                continue;
            };
            let children = tree.children(node);
            let (left, right) = (&rows[children.start], &rows[children.start + 1]);
            let chosen = oracle.compute_gain(node_rows, |row| left.contains(&row)).unwrap();
            let expected = best.unwrap_or(0.0) - 1e-9 * total_impurity;
            assert!(chosen >= expected, "seed {seed}, node {node}: {chosen} < {expected}");
            let middle = (oracle.compute_value(left) + oracle.compute_value(right)) / 2.0;
            let middle = middle.clamp(lower, upper);
            let constraint = constraints[split.feature].filter(|_| split.rule != Rule::IsMissing);
            assert!(constraint.is_none() || is_allowed(split.feature, left, right, -1e-9));
            bounds[children].copy_from_slice(&match constraint {
                None => [(lower, upper); 2],
                Some(Increasing) => [(lower, middle), (middle, upper)],
                Some(Decreasing) => [(middle, upper), (lower, middle)],
            });
        }
    }
}

#[test]
fn predictions_are_monotonic_on_random_inputs() {
    let mut changed_count = 0;
    for seed in 0..60 {
        let Case { data, mut params, constraints, .. } = generate_case(seed, 400);
        let mut random = Random::new(seed);
        params.splitter = [Splitter::Best, Splitter::Random][random.below(2)];
        params.max_leaf_nodes = [None, None, Some(30)][random.below(3)];
        let params = params.max_features(1 + random.below(7));
        let counts: Vec<_> = (0..data.n_rows()).map(|_| random.below(3) as u32).collect();
        let tree = match random.below(2) {
            0 => params.fit(&data),
            _ => Grower::new(&params, &data, &()).unwrap().grow_sample(&counts, seed),
        };
        let tree = tree.unwrap();
        for _ in 0..400 {
            let feature = random.below(NUMERIC_FEATURE_COUNT);
            let mut draw_value =
                |feature| data.features().get(random.below(data.n_rows()), feature);
            let mut row: Vec<_> = (0..constraints.len()).map(&mut draw_value).collect();
            let (first, second) = (row[feature], draw_value(feature));
            let Some(constraint) = constraints[feature] else { continue };
            if first.is_nan() || second.is_nan() {
                continue;
            }
            let [low, high] = [first.min(second), first.max(second)].map(|value| {
                row[feature] = value;
                predict_value(&tree, &row)
            });
            assert!(
                if constraint == Increasing { low <= high } else { low >= high },
                "seed {seed}"
            );
            changed_count += usize::from(low != high);
        }
    }
    assert!(changed_count > 1_000, "the constrained features are rarely used: {changed_count}");
}

#[test]
fn invalid_constraints_are_rejected_by_name() {
    let get_message = |params: TreeParams, class_count, names: &[&str]| {
        let data = generate_table(0, 50, class_count, Weights::Unit);
        let constraints = names.iter().map(|&name| (name, Increasing));
        params.monotonic(constraints).fit(&data).unwrap_err().to_string()
    };
    let cart = TreeParams::cart;
    assert!(get_message(cart(), 0, &["smoth"]).contains("no column named \"smoth\""));
    assert!(get_message(cart(), 0, &["few"]).contains("monotonic is increasing for \"few\""));
    assert!(get_message(cart(), 0, &["tied", "tied"]).contains("only once"));
    assert!(get_message(cart(), 3, &["tied"]).contains("3 classes"));
    let two_targets = add_targets(
        generate_table(0, 50, 0, Weights::Unit),
        &[generate_table(1, 50, 0, Weights::Unit)],
    );
    let error = cart().monotonic([("tied", Increasing)]).fit(&two_targets).unwrap_err();
    assert!(error.to_string().contains("2 targets"));
    assert!(get_message(TreeParams::c45(), 2, &["tied"]).contains("multiway"));
}
