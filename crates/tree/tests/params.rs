//! Each parameter does what it says, and a bad one is named.

mod common;

use approx::assert_relative_eq;
use arboret_tree::data::{Column, Dataset, Random, Table};
use arboret_tree::{ClassWeight, Criterion, Error, Grower, Observer, Splitter, TreeParams};
use common::{Weights, generate_table};

fn cart() -> TreeParams {
    TreeParams::cart()
}

#[test]
fn nodes_below_the_minimum_size_are_not_split() {
    let data = generate_table(1, 300, 0, Weights::Unit);
    for params in [cart().min_samples_split(30), cart().min_samples_split(0.1)] {
        let tree = params.fit(&data).unwrap();
        let summaries = tree.summaries();
        assert!(
            (0..tree.n_nodes()).all(|node| tree.is_leaf(node) == (summaries.get(node).rows < 30))
        );
    }
}

#[test]
fn a_split_needs_the_minimum_decrease() {
    for n_classes in [0, 2, 5] {
        let data = generate_table(2, 300, n_classes, Weights::Real);
        let root = cart().fit(&data).unwrap().impurity_decreases()[0];
        let nodes = |minimum| cart().min_impurity_decrease(minimum).fit(&data).unwrap().n_nodes();
        assert!(nodes(root * (1.0 - 1e-9)) > 1);
        assert_eq!(nodes(root * (1.0 + 1e-9)), 1);
    }
}

#[test]
fn best_first_growth_makes_the_largest_decrease_next() {
    for (n_classes, weights) in [(0, Weights::Real), (3, Weights::Small)] {
        let data = generate_table(3, 400, n_classes, weights);
        let full = cart().fit(&data).unwrap();
        let (decreases, mut pending, mut total) = (full.impurity_decreases(), vec![0], 0.0);
        for n_leaves in 2..25 {
            pending.sort_by(|&a, &b| decreases[a].total_cmp(&decreases[b]));
            let next = pending.pop().unwrap();
            total += decreases[next];
            pending.extend(full.children(next));
            let tree = cart().max_leaf_nodes(n_leaves).fit(&data).unwrap();
            assert_eq!(tree.n_leaves(), n_leaves);
            assert_relative_eq!(
                tree.impurity_decreases().iter().sum::<f64>(),
                total,
                max_relative = 1e-9
            );
        }
        assert_eq!(cart().max_leaf_nodes(1_000).fit(&data).unwrap(), full);
    }
}

#[test]
fn integer_weights_equal_repeated_rows() {
    let data = generate_table(4, 200, 3, Weights::Small);
    let repeats = |row| std::iter::repeat_n(row, data.weight(row) as usize);
    let rows: Vec<usize> = (0..200).flat_map(repeats).collect();
    let repeated = data.select(&rows).unwrap().with_weights(vec![1.0; rows.len()]).unwrap();
    let proba =
        |train: &Dataset<'_>| cart().max_depth(5).fit(train).unwrap().predict_proba(&data).unwrap();
    assert_eq!(proba(&data), proba(&repeated));
}

#[test]
fn class_weights_multiply_row_weights() {
    let data = generate_table(5, 200, 3, Weights::Small);
    let factor = |row| if data.target().label(row) == Some("1") { 2.5 } else { 1.0 };
    let scaled: Vec<f64> = (0..200).map(|row| data.weight(row) * factor(row)).collect();
    let given = cart().class_weight(ClassWeight::Given(vec![("1".into(), 2.5)])).fit(&data);
    assert_eq!(given, cart().fit(&data.clone().with_weights(scaled).unwrap()));

    let balanced = cart().class_weight(ClassWeight::Balanced).fit(&data).unwrap();
    let third = data.weights().unwrap().iter().sum::<f64>() / 3.0;
    for weight in balanced.summaries().get(0).class_weights(3) {
        assert_relative_eq!(weight, third, max_relative = 1e-12);
    }
}

#[test]
fn the_seed_decides_the_features_drawn() {
    let data = generate_table(6, 200, 2, Weights::Unit);
    let fit = |seed| cart().max_features(2).seed(seed).fit(&data).unwrap();
    assert_eq!(fit(1), fit(1));
    assert_ne!(fit(1), fit(2));
}

#[test]
fn random_thresholds_fit_the_training_rows_and_keep_the_limits() {
    for (seed, n_classes) in (0..12).zip([0, 2, 5].into_iter().cycle()) {
        let data = generate_table(seed, 200, n_classes, Weights::Real);
        let mut params = cart().seed(seed);
        params.splitter = Splitter::Random;
        assert_relative_eq!(params.fit(&data).unwrap().score(&data).unwrap(), 1.0);
        let tree = params.min_samples_leaf(5).fit(&data).unwrap();
        let summaries = tree.summaries();
        for (node, rows) in common::list_rows_by_node(&tree, &data).iter().enumerate() {
            assert!(rows.len() >= 5 && rows.len() == summaries.get(node).rows);
        }
    }
}

#[test]
fn a_bad_parameter_is_named() {
    let given = |name: &str, factor| ClassWeight::Given(vec![(name.into(), factor)]);
    let cases = [
        (cart().max_depth(0), "max_depth is 0"),
        (cart().min_samples_split(1), "min_samples_split is 1"),
        (cart().min_samples_leaf(0), "min_samples_leaf is 0"),
        (cart().min_samples_leaf(1.5), "min_samples_leaf is 1.5"),
        (cart().min_weight_fraction_leaf(0.6), "min_weight_fraction_leaf is 0.6"),
        (cart().min_impurity_decrease(f64::NAN), "min_impurity_decrease is NaN"),
        (cart().max_features(8), "max_features is 8"),
        (cart().max_features(0.0), "max_features is 0"),
        (cart().max_leaf_nodes(1), "max_leaf_nodes is 1"),
        (cart().class_weight(given("0", -1.0)), "class_weight is -1"),
        (cart().class_weight(given("cat", 1.0)), "\"cat\""),
        (cart().criterion(Criterion::SquaredError), "needs a numeric target"),
    ];
    let data = generate_table(7, 20, 2, Weights::Unit);
    for (params, expected) in cases {
        let message = params.fit(&data).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn an_observer_can_cancel() {
    struct Stop;
    impl Observer for Stop {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    assert_eq!(
        cart().fit_observed(&generate_table(8, 20, 2, Weights::Unit), &Stop),
        Err(Error::Cancelled)
    );
}

#[test]
fn one_tree_is_the_same_on_any_number_of_threads() {
    let numbers = generate_table(9, 12_000, 0, Weights::Real);
    let mut random = Random::new(0);
    let many = Column::categorical((0..12_000).map(|_| Some(random.below(400))));
    let columns = (0..7).map(|feature| (feature.to_string(), numbers.column(feature)));
    let others = [("many".into(), many), ("y".into(), numbers.target().clone())];
    let levels = Table::new(columns.chain(others)).unwrap().target("y").unwrap();
    for data in [generate_table(9, 12_000, 3, Weights::Small), levels] {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| cart().fit(&data).unwrap())
        });
        assert!(one == three);
    }
}

#[test]
fn a_fit_on_rows_of_a_store_equals_a_fit_on_a_copy_of_them() {
    let mut extra_tree = cart();
    extra_tree.splitter = Splitter::Random;
    let balanced = cart().class_weight(ClassWeight::Balanced).min_samples_leaf(0.02);
    let cases = [(cart(), 0), (cart(), 3), (balanced, 2), (extra_tree, 0), (TreeParams::c45(), 3)];
    for (seed, (params, n_classes)) in (0..20).zip(cases.into_iter().cycle()) {
        let data =
            generate_table(seed, 700, n_classes, [Weights::Unit, Weights::Real][seed as usize % 2]);
        let store = cart().max_features(2).build_store(&data, &()).unwrap();
        let rows = Vec::from_iter((0..700).filter(|row| row % 5 != 1));
        let expected = params.fit(&data.select(&rows).unwrap()).unwrap();
        assert!(params.fit_rows(&store, &rows, &()).unwrap() == expected, "seed {seed}");
        assert!(params.fit_rows(&store, &[700], &()).is_err());
    }
}

#[test]
fn poisson_rejects_negative_targets_and_targets_that_are_all_zero() {
    let x = ndarray::array![[0.0], [1.0], [2.0]];
    let fit_targets = |y: [f64; 3]| {
        cart().criterion(Criterion::Poisson).fit(&Dataset::regression(x.view(), &y).unwrap())
    };
    assert_eq!(fit_targets([1.0, -2.0, 3.0]), Err(Error::NegativeTarget { row: 1, value: -2.0 }));
    assert_eq!(fit_targets([0.0; 3]), Err(Error::NoPositiveTarget));
    // The only split that leaves a positive target on both sides.
    let predictions = fit_targets([0.0, 1.0, 5.0]).unwrap().predict(&x).unwrap();
    assert_eq!(predictions.numbers().unwrap(), [0.5, 0.5, 5.0]);
}

/// Random features of these cardinalities, where 0 is numeric, and a random target. `class_count`
/// is 0 for regression.
fn generate_noise(seed: u64, cardinalities: &[usize], class_count: usize) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let mut generate_column = |cardinality| match cardinality {
        0 => Column::Numeric((0..300).map(|_| random.below(4) as f64).collect()),
        _ => Column::categorical(
            (0..300).map(|_| (random.unit() > 0.05).then(|| random.below(cardinality))),
        ),
    };
    let mut columns = Vec::new();
    for (index, &cardinality) in cardinalities.iter().enumerate() {
        columns.push((format!("x{index}"), generate_column(cardinality)));
    }
    let target = match class_count {
        0 => Column::Numeric((0..300).map(|_| random.unit()).collect()),
        _ => Column::categorical((0..300).map(|_| Some(random.below(class_count)))),
    };
    columns.push(("y".into(), target));
    Table::new(columns).unwrap().target("y").unwrap()
}

#[test]
fn cart_corrects_for_chance_by_default_and_id3_does_not() {
    // `signal` gives the class of three rows in four, and `noise` has two rows per category.
    let mut random = Random::new(0);
    let classes = Vec::from_iter((0..400).map(|_| random.below(2)));
    let signal = classes.iter().enumerate().map(|(row, class)| class ^ usize::from(row % 4 == 0));
    let columns = [
        ("noise", Column::categorical((0..400).map(|row| Some(row / 2)))),
        ("signal", Column::Numeric(signal.map(|value| value as f64).collect())),
        ("y", Column::categorical(classes.iter().map(Some))),
    ];
    let data = Table::new(columns).unwrap().target("y").unwrap();
    let find_root_feature = |params: TreeParams| params.fit(&data).unwrap().feature(0);
    assert_eq!(find_root_feature(cart()), Some(1));
    assert_eq!(find_root_feature(cart().many_levels(199)), Some(1));
    assert_eq!(find_root_feature(cart().many_levels(200)), Some(0));
    assert_eq!(find_root_feature(TreeParams::id3()), Some(0));
}

#[test]
fn a_node_is_split_if_only_corrected_features_can_split_it() {
    for (seed, class_count) in (0..).zip([0, 2, 5]) {
        let data = generate_noise(seed, &[30, 40, 50, 60], class_count);
        let params = cart().many_levels(2).max_features(1);
        let grower = Grower::new(&params, &data, &()).unwrap();
        for tree in [params.fit(&data).unwrap(), grower.grow_sample(&[1; 300], seed).unwrap()] {
            assert!(tree.score(&data).unwrap() > 1.0 - 1e-12, "{class_count} classes");
        }
    }
}

#[test]
fn nodes_of_two_rows_get_the_split_that_a_search_finds() {
    let feature_sets: [&[usize]; 3] = [&[3, 0, 5, 2, 20, 0], &[3, 4, 9, 20], &[3, 4, 9, 20, 5, 2]];
    for seed in 0..36 {
        let index = seed as usize;
        let data = generate_noise(seed, feature_sets[index % 3], [0, 2, 4][index / 3 % 3]);
        let mut random = Random::new(seed);
        let counts = Vec::from_iter((0..300).map(|_| random.below(4) as u32));
        let weights = (0..300).map(|_| if seed < 18 { 1.0 } else { 0.1 + random.unit() });
        let data = data.with_weights(Vec::from_iter(weights)).unwrap();
        let direct = cart().many_levels(2).max_features(1 + index / 9 % 2);
        // This limit rejects no split, but makes every node take the search.
        let searched = direct.clone().min_weight_fraction_leaf(1e-300);
        let [direct, searched] = [direct, searched].map(|params| {
            Grower::new(&params, &data, &()).unwrap().grow_sample(&counts, seed).unwrap()
        });
        assert!(direct == searched, "seed {seed}");
    }
}
