//! Sampling, voting, out-of-bag scores and repeatability.

use std::sync::atomic::{AtomicUsize, Ordering};

use approx::{assert_abs_diff_eq, assert_relative_eq};
use arboret_forest::data::{Column, Dataset, Random, Table};
use arboret_forest::tree::{ClassWeight, Observer, TreeParams};
use arboret_forest::{Error, Forest, ForestParams, Hooks, Sampling, Training};
use ndarray::Array2;

fn generate_features(seed: u64, n_rows: usize) -> Array2<f64> {
    let mut random = Random::new(seed);
    Array2::from_shape_fn((n_rows, 5), |_| random.unit())
}

fn generate_learnable(seed: u64, n_rows: usize) -> Dataset<'static> {
    let x = generate_features(seed, n_rows);
    let y: Vec<bool> = x.rows().into_iter().map(|row| row[0] + row[1] / 2.0 > 0.75).collect();
    Dataset::classification(x, y).unwrap()
}

fn generate_rare_class(n_rows: usize) -> Dataset<'static> {
    Dataset::classification(generate_features(1, n_rows), (0..n_rows).map(|row| row % 100 == 0))
        .unwrap()
}

fn create_params(n_trees: usize) -> ForestParams {
    ForestParams::new().n_trees(n_trees)
}

#[test]
fn both_kinds_learn_and_rank_the_features() {
    for params in [create_params(50), ForestParams::extra_trees().n_trees(50)] {
        let fitted = params.fit(&generate_learnable(1, 600)).unwrap();
        assert!(fitted.score(&generate_learnable(2, 600)).unwrap() > 0.92);
        let ranked = fitted.feature_importances();
        assert_eq!([ranked[0].0, ranked[1].0], ["x0", "x1"]);
        assert_relative_eq!(fitted.importances().iter().sum::<f64>(), 1.0, max_relative = 1e-12);
    }
}

#[test]
fn the_forest_is_the_mean_of_its_trees_for_one_row_or_many() {
    let (fitted, x) = (
        create_params(37).max_depth(4).fit(&generate_learnable(1, 200)).unwrap(),
        generate_features(3, 300),
    );
    let add = |sum, tree: &arboret_forest::tree::Tree| sum + tree.predict_proba(&x).unwrap();
    let mean = fitted.trees().iter().fold(Array2::zeros((300, 2)), add) / 37.0;
    assert_eq!(fitted.predict_proba(&x).unwrap(), mean);
    let mut out = [0.0; 2];
    for (row, expected) in x.rows().into_iter().zip(mean.rows()) {
        fitted.predict_row(&row.to_vec(), &mut out).unwrap();
        assert_eq!(out[..], expected.to_vec());
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let x = generate_features(1, 3_000);
    let data = Dataset::regression(x.view(), x.column(0)).unwrap();
    let results = [1, 2, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let fitted = create_params(8).fit(&data).unwrap();
            (fitted.trees().to_vec(), fitted.predict(&x), fitted.oob_score(), fitted.importances())
        })
    });
    assert!(results[0] == results[1] && results[0] == results[2]);
}

#[test]
fn a_vote_that_stops_early_names_the_most_probable_class() {
    let (x, rows) = (generate_features(1, 200), generate_features(2, 500));
    for (n_trees, n_classes, leaf) in [(1, 2, 1), (2, 2, 1), (10, 2, 1), (33, 3, 5), (64, 40, 1)] {
        let noisy = |row: usize| (2.0 * x[[row, 0]] + x[[row * 7 % 200, 1]]) / 3.0;
        let classes = (0..200).map(|row| (noisy(row) * f64::from(n_classes)) as u8);
        let data = Dataset::classification(x.view(), classes).unwrap();
        let fitted = create_params(n_trees).min_samples_leaf(leaf).fit(&data).unwrap();
        assert_eq!(fitted.predict(&rows).unwrap(), fitted.outputs(&rows).unwrap().predictions());
    }
}

#[test]
fn neighbouring_seeds_have_no_tree_in_common() {
    let [one, two] =
        [1, 2].map(|seed| create_params(20).seed(seed).fit(&generate_learnable(1, 100)).unwrap());
    assert!(one.trees().iter().all(|tree| !two.trees().contains(tree)));
}

#[test]
fn added_trees_and_merged_ranges_equal_one_fit() {
    let data = generate_learnable(1, 200);
    let (whole, mut grown) =
        (create_params(12).fit(&data).unwrap(), create_params(5).fit(&data).unwrap());
    grown.add_trees(&data, 7, Hooks::default()).unwrap();
    assert_eq!((grown.trees(), grown.oob_score()), (whole.trees(), whole.oob_score()));

    let parts = [0..4, 4..12]
        .map(|range| create_params(12).grow_trees(&data, range, Hooks::default()).unwrap());
    let merged =
        Forest::from_parts(create_params(12), parts.concat(), Training::of(&data)).unwrap();
    assert_eq!(merged.trees(), whole.trees());

    grown.add_trees(&generate_learnable(2, 200), 1, Hooks::default()).unwrap();
    assert_eq!((grown.oob_score(), grown.compute_oob(&data)), (None, Err(Error::NotTrainingData)));
}

#[test]
fn out_of_bag_outputs_come_from_the_trees_that_never_saw_the_row() {
    // A full tree repeats a target exactly if, and only if, it was trained on that row.
    let (x, y) = (generate_features(1, 150), generate_features(2, 150).column(0).to_vec());
    let fitted =
        create_params(4).shrinkage(0.0).fit(&Dataset::regression(x.view(), &y).unwrap()).unwrap();
    let by_tree: Vec<Column> =
        fitted.trees().iter().map(|tree| tree.predict(&x).unwrap()).collect();
    let oob = fitted.oob_outputs().unwrap().predictions();
    for (row, &truth) in y.iter().enumerate() {
        let values = by_tree.iter().map(|column| column.numbers().unwrap()[row]);
        let unseen: Vec<f64> = values.filter(|&value| value != truth).collect();
        assert_eq!(oob.is_missing(row), unseen.is_empty());
        if !unseen.is_empty() {
            let mean = unseen.iter().sum::<f64>() / unseen.len() as f64;
            assert_relative_eq!(oob.numbers().unwrap()[row], mean);
        }
    }
}

#[test]
fn rows_never_out_of_bag_stay_out_of_the_score() {
    let data = generate_learnable(1, 6);
    let fitted = create_params(1).fit(&data).unwrap();
    let oob = fitted.oob_outputs().unwrap().predictions();
    let rows: Vec<usize> = (0..6).filter(|&row| !oob.is_missing(row)).collect();
    assert_eq!(rows.len(), 6 - fitted.trees()[0].summaries().get(0).rows);
    assert_eq!(fitted.oob_score(), fitted.score(&data.select(&rows).unwrap()).ok());
}

#[test]
fn random_labels_score_one_half_out_of_bag() {
    let score = |seed| {
        let labels = generate_features(100 + seed, 1_000).column(0).mapv(|x| x > 0.5);
        let data = Dataset::classification(generate_features(seed, 1_000), labels).unwrap();
        create_params(30)
            .class_weight(ClassWeight::Balanced)
            .fit(&data)
            .unwrap()
            .oob_score()
            .unwrap()
    };
    assert_abs_diff_eq!((0..20).map(score).sum::<f64>() / 20.0, 0.5, epsilon = 0.015);
}

#[test]
fn every_row_of_a_rare_class_is_out_of_bag_under_balanced_weights() {
    let fitted = create_params(100)
        .class_weight(ClassWeight::Balanced)
        .fit(&generate_rare_class(500))
        .unwrap();
    let oob = fitted.oob_outputs().unwrap().predictions();
    assert!((0..500).all(|row| !oob.is_missing(row)));
}

#[test]
fn samples_have_the_requested_size() {
    let root = |params: ForestParams| {
        params.fit(&generate_rare_class(1_000)).unwrap().trees()[0]
            .summaries()
            .get(0)
            .class_weights(2)
    };
    assert_eq!(root(create_params(1).sampling(Sampling::All)), [990.0, 10.0]);
    assert_eq!(root(create_params(1).sampling(Sampling::Balanced)), [10.0, 10.0]);
    assert_eq!(root(create_params(1)).iter().sum::<f64>(), 1_000.0);
    assert_eq!(root(create_params(1).max_samples(0.25)).iter().sum::<f64>(), 250.0);
    assert_eq!(root(create_params(1).max_samples(30)).iter().sum::<f64>(), 30.0);
    assert_eq!(root(create_params(1).max_samples(2.5)).iter().sum::<f64>(), 2500.0);
    assert_eq!(root(create_params(1).max_samples(70_000)).iter().sum::<f64>(), 70_000.0);
    let even = root(create_params(1).class_weight(ClassWeight::BalancedSubsample));
    assert_relative_eq!(even[0], even[1], max_relative = 1e-12);
}

#[test]
fn a_row_of_zero_weight_is_never_drawn() {
    let data = generate_learnable(1, 100);
    let weights: Vec<f64> = (0..100).map(|row| f64::from(row % 2)).collect();
    let odd_rows = data.select(&(1..100).step_by(2).collect::<Vec<_>>()).unwrap();
    let weighted = create_params(5).fit(&data.with_weights(weights).unwrap()).unwrap();
    assert_eq!(weighted.trees(), create_params(5).fit(&odd_rows).unwrap().trees());
}

#[test]
fn high_cardinality_noise_is_ignored_and_signal_is_used() {
    let accuracy = |category_count: usize, effect: f64, params: ForestParams| {
        let (x, mut random) = (generate_features(1, 3_000), Random::new(2));
        let levels: Vec<usize> = (0..3_000).map(|_| random.below(category_count)).collect();
        let class = |row: usize| {
            Some(x[[row, 0]] + x[[row, 1]] + effect * (levels[row] % 2) as f64 > 1.0 + effect / 2.0)
        };
        let y = Column::categorical((0..3_000).map(class));
        let numeric =
            (0..3).map(|index| (index.to_string(), Column::Numeric(x.column(index).to_vec())));
        let others =
            [("z".into(), Column::categorical(levels.into_iter().map(Some))), ("y".into(), y)];
        let data = Table::new(numeric.chain(others)).unwrap().target("y").unwrap();
        params.fit(&data).unwrap().oob_score().unwrap()
    };
    let without = accuracy(1, 0.0, create_params(30));
    assert!(accuracy(1_000, 0.0, create_params(30)) > without - 0.005);
    assert!(accuracy(1_000, 0.0, create_params(30).many_levels(usize::MAX)) < without - 0.02);
    assert!(accuracy(100, 1.0, create_params(30)) > 0.95);
}

#[test]
fn hooks_see_every_tree_before_it_is_scored() {
    struct Count(AtomicUsize);
    impl Observer for Count {
        fn progress(&self, done: usize, _: usize) {
            self.0.fetch_max(done, Ordering::Relaxed);
        }
    }
    let (data, count) = (generate_learnable(1, 200), Count(AtomicUsize::new(0)));
    let stump = TreeParams::cart().max_depth(1).fit(&data).unwrap();
    let hooks = Hooks { observer: &count, finish: &|_| Ok(stump.clone()) };
    let fitted = create_params(40).fit_with(&data, hooks).unwrap();
    assert_eq!((count.0.into_inner(), fitted.oob_score()), (40, stump.score(&data).ok()));
}

#[test]
fn an_invalid_parameter_is_named() {
    let cases = [
        (create_params(0), "n_trees is 0"),
        (create_params(1).max_samples(0), "max_samples is 0"),
        (create_params(1).max_samples(20_001), "max_samples is 20001"),
        (create_params(1).max_samples(1000.5), "max_samples is 1000.5"),
        (create_params(1).max_samples(-0.5), "max_samples is -0.5"),
        (create_params(1).max_samples(f64::NAN), "max_samples is NaN"),
        (ForestParams::extra_trees().max_samples(0.5), "max_samples"),
        (create_params(1).max_depth(0), "max_depth is 0"),
    ];
    for (params, expected) in cases {
        let message = params.fit(&generate_learnable(1, 20)).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn rows_of_the_wrong_width_are_rejected() {
    use arboret_forest::tree::Outputs;
    let fitted = create_params(3).fit(&generate_learnable(1, 20)).unwrap();
    for (row_count, width) in [(1, 4), (20, 4), (20, 6)] {
        let x = Array2::<f64>::zeros((row_count, width));
        let other = Dataset::classification(x, (0..row_count).map(|row| row % 2)).unwrap();
        for schema in [fitted.schema(), other.schema()] {
            assert!(Outputs::mean(schema, fitted.trees(), other.features()).is_err());
            assert!(Outputs::vote(schema, fitted.trees(), other.features()).is_err());
        }
    }
}
