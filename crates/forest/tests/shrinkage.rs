//! Hierarchical shrinkage and calibration, against their definitions.

use approx::assert_relative_eq;
use arboret_forest::data::Random;
use arboret_forest::data::metrics::balanced_accuracy;
use arboret_forest::model::{Calibration, LeafValue};
use arboret_forest::tree::{ClassWeight, Criterion, Monotonicity, Tree};
use arboret_forest::{Dataset, Forest, ForestParams, Hooks, Shrinkage};
use ndarray::Array2;

/// `class_count` is 0 for regression. The target is the first two features plus uniform noise.
fn generate_table(seed: u64, row_count: usize, class_count: usize, noise: f64) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let x = Array2::from_shape_simple_fn((row_count, 4), || random.unit());
    let rows = x.rows().into_iter();
    let y =
        Vec::from_iter(rows.map(|row| (row[0] + row[1] + noise * random.unit()) / (2.0 + noise)));
    match class_count {
        0 => Dataset::regression(x, &y).unwrap(),
        _ => {
            Dataset::classification(x, y.iter().map(|y| (y * class_count as f64) as usize)).unwrap()
        }
    }
}

/// The mean over the rows of the sum of the squared errors of the outputs.
fn compute_loss(outputs: &Array2<f64>, data: &Dataset<'_>) -> f64 {
    let errors = outputs.indexed_iter().map(|((row, output), value)| match data.target().codes() {
        Some(codes) => value - f64::from(codes[row] as usize == output),
        None => value - data.target().numbers().unwrap()[row],
    });
    errors.map(|error| error * error).sum::<f64>() / data.n_rows() as f64
}

/// The recurrence of Agarwal and others, along the path of `row`.
fn shrink_by_definition(tree: &Tree, row: &[f64], strength: f64) -> Vec<f64> {
    let (summaries, path) = (tree.summaries(), tree.decision_path(row).unwrap());
    let mut value = vec![0.0; tree.schema().n_outputs()];
    LeafValue::Default(summaries.get(0)).add_to(1.0, &mut value);
    for &[parent, child] in path.array_windows() {
        let factor = 1.0 / (1.0 + strength / summaries.get(parent).weight());
        LeafValue::Default(summaries.get(child)).add_to(factor, &mut value);
        LeafValue::Default(summaries.get(parent)).add_to(-factor, &mut value);
    }
    value
}

#[test]
fn every_predictor_follows_the_definition() {
    let tasks = [
        (0, Criterion::SquaredError),
        (0, Criterion::AbsoluteError),
        (2, Criterion::Gini),
        (5, Criterion::Gini),
    ];
    for (class_count, criterion) in tasks {
        let data = generate_table(1, 150, class_count, 2.0);
        let params = ForestParams::new().n_trees(5).criterion(criterion);
        let plain = params.clone().shrinkage(Shrinkage::None).fit(&data).unwrap();
        let forest = params.shrinkage(12.5).fit(&data).unwrap();
        assert_eq!(forest.apply(&data).unwrap(), plain.apply(&data).unwrap());
        assert_eq!(forest.importances(), plain.importances());
        let bytes = forest.to_bytes().unwrap();
        assert!(bytes.len() < plain.to_bytes().unwrap().len() + 80);
        let outputs = forest.outputs(&data).unwrap();
        assert_eq!(Forest::from_bytes(&bytes).unwrap().outputs(&data).unwrap(), outputs);
        for (index, actual) in outputs.values().rows().into_iter().enumerate() {
            let (row, mut single) = (data.features().row(index), vec![0.0; actual.len()]);
            forest.predict_row(&row, &mut single).unwrap();
            assert_eq!(single, actual.to_vec());
            let values = Vec::from_iter(
                plain.trees().iter().map(|tree| shrink_by_definition(tree, &row, 12.5)),
            );
            for (output, &actual) in actual.iter().enumerate() {
                let expected = values.iter().map(|value| value[output]).sum::<f64>() / 5.0;
                assert_relative_eq!(actual, expected, epsilon = 1e-12);
            }
        }
    }
}

#[test]
fn the_automatic_strength_is_nearly_the_best_on_new_rows() {
    for (class_count, noise) in [(0, 0.0), (0, 4.0), (2, 0.0), (2, 4.0), (3, 2.0)] {
        let (data, test) = (
            generate_table(2, 1_000, class_count, noise),
            generate_table(3, 2_000, class_count, noise),
        );
        let forest = ForestParams::new().n_trees(40).fit(&data).unwrap();
        let compute_test_loss = |strength| {
            let mut ensemble = forest.ensemble().clone();
            ensemble.set_shrinkage(strength).unwrap();
            compute_loss(ensemble.outputs(&test).unwrap().values(), &test)
        };
        let best = [0.0, 3.0, 10.0, 30.0, 100.0, 300.0]
            .map(compute_test_loss)
            .into_iter()
            .fold(f64::MAX, f64::min);
        let strength = forest.ensemble().shrinkage();
        assert!(
            compute_test_loss(strength) < 1.02 * best,
            "{class_count} classes, noise {noise}: {strength}"
        );
        assert_eq!(strength >= 10.0, noise > 0.0, "{class_count} classes: {strength}");
    }
}

#[test]
fn the_model_does_not_depend_on_scoring_threads_parts_or_the_unit_of_weight() {
    let data = generate_table(4, 400, 0, 4.0);
    let params = ForestParams::new().n_trees(36).calibrate(true);
    let forest = params.fit(&data).unwrap();
    assert!(forest.ensemble().shrinkage() > 0.0 && forest.ensemble().calibration().is_some());
    assert_eq!(params.clone().oob(false).fit(&data).unwrap().ensemble(), forest.ensemble());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    assert_eq!(pool.install(|| params.fit(&data)).unwrap(), forest);
    let parts =
        [20..36, 0..20].map(|range| params.fit_part(&data, range, Hooks::default()).unwrap());
    assert_eq!(params.merge(&parts, &data).unwrap(), forest);
    let mut extended = params.clone().n_trees(6).fit(&data).unwrap();
    extended.add_trees(&data, 30, Hooks::default()).unwrap();
    assert_eq!(extended, forest);
    let scaled = params.fit(&data.clone().with_weights(vec![1.0 / 1024.0; 400]).unwrap()).unwrap();
    assert_eq!(scaled.ensemble().shrinkage() * 1024.0, forest.ensemble().shrinkage());
}

#[test]
fn calibration_lowers_the_loss_on_new_rows() {
    for class_count in [0, 3, 14] {
        let (data, test) = (
            generate_table(5, 1_500, class_count, 0.0),
            generate_table(6, 1_000, class_count, 0.0),
        );
        let params = ForestParams::new().n_trees(40).max_features(1);
        let [plain, calibrated] =
            [false, true].map(|on| params.clone().calibrate(on).fit(&data).unwrap());
        // One feature per node averages too much, so the outputs need stretching.
        match calibrated.ensemble().calibration().unwrap() {
            Calibration::Power(factor) | Calibration::Linear { slope: factor, .. } => {
                assert!(factor > 1.0)
            }
        }
        let [plain, calibrated] = [plain, calibrated]
            .map(|forest| compute_loss(forest.outputs(&test).unwrap().values(), &test));
        assert!(calibrated < 0.95 * plain, "{class_count} classes: {calibrated} against {plain}");
    }
}

#[test]
fn constraints_hold_after_shrinkage_and_calibration() {
    for (seed, class_count) in [(7, 0), (8, 2), (9, 0), (10, 2)] {
        let (data, mut random) = (generate_table(seed, 300, class_count, 4.0), Random::new(seed));
        let constraints = [("x0", Monotonicity::Increasing), ("x2", Monotonicity::Decreasing)];
        let params = ForestParams::new()
            .n_trees(3)
            .monotonic(constraints)
            .shrinkage(7.0)
            .calibrate(seed > 8);
        let forest = params.fit(&data).unwrap();
        for (feature, sign) in [(0, 1.0), (2, -1.0)].repeat(100) {
            let base = [(); 4].map(|()| random.unit());
            let rows = Array2::from_shape_fn((50, 4), |(row, column)| {
                if column == feature { row as f64 / 50.0 } else { base[column] }
            });
            let outputs = forest.outputs(&rows).unwrap().into_values();
            let values = outputs.column(outputs.ncols() - 1).to_vec();
            assert!(values.array_windows().all(|[a, b]| sign * (b - a) >= -1e-15), "seed {seed}");
        }
    }
}

#[test]
fn many_classes_keep_sparse_leaves_and_invalid_settings_are_named() {
    let params = ForestParams::new().n_trees(4);
    let forest = params.fit(&generate_table(11, 600, 30, 8.0)).unwrap();
    assert!(!forest.trees().iter().any(Tree::has_explicit_values));
    let get_message = |params: ForestParams, class_count| {
        params.fit(&generate_table(0, 900, class_count, 8.0)).unwrap_err().to_string()
    };
    assert!(get_message(params.clone().shrinkage(-1.0), 0).starts_with("shrinkage is -1"));
    assert!(get_message(params.clone().shrinkage(f64::NAN), 2).starts_with("shrinkage is NaN"));
    assert!(get_message(params.clone().shrinkage(1.0), 200).contains("the limit is 100"));
    assert!(
        get_message(params.criterion(Criterion::Poisson).calibrate(true), 0)
            .starts_with("calibrate")
    );
    assert!(get_message(ForestParams::extra_trees().calibrate(true), 0).contains("out of bag"));
}

/// The rows of a rare class are seldom out of bag under class weights, but carry half of the loss.
#[test]
fn the_automatic_strength_suits_the_class_weights() {
    let generate_rare = |seed| {
        let table = generate_table(seed, 4_000, 0, 4.0);
        let labels = table.target().numbers().unwrap().iter().map(|&y| y > 0.8);
        Dataset::classification(table.features().clone(), labels).unwrap()
    };
    let (data, test) = (generate_rare(12), generate_rare(13));
    let params = ForestParams::new().n_trees(30).class_weight(ClassWeight::Balanced);
    let forest = params.fit(&data).unwrap();
    assert!(forest.ensemble().shrinkage() >= 30.0, "{}", forest.ensemble().shrinkage());
    let plain = params.shrinkage(Shrinkage::None).fit(&data).unwrap();
    let [score, plain_score] = [forest, plain].map(|model| {
        balanced_accuracy(test.target(), &model.predict(&test).unwrap(), None).unwrap()
    });
    // The Bayes classifier of this distribution scores 0.74.
    assert!(score > plain_score + 0.05, "{score} with shrinkage, {plain_score} without");
}

#[test]
fn a_calibration_predicts_no_negative_count() {
    let table = generate_table(14, 600, 0, 0.0);
    let values = table.target().numbers().unwrap().iter();
    let counts = Vec::from_iter(values.map(|y| (20.0 * (y - 0.5)).floor().max(0.0)));
    let data = Dataset::regression(table.features().clone(), &counts).unwrap();
    let forest = ForestParams::new().n_trees(20).calibrate(true).fit(&data).unwrap();
    assert!(matches!(
        forest.ensemble().calibration(),
        Some(Calibration::Linear { slope: 1.0.., .. })
    ));
    assert!(forest.outputs(&data).unwrap().values().iter().all(|&count| count >= 0.0));
}
