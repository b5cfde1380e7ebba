//! Each kind of model keeps its behaviour through saving, merging and extension.

use arboret::data::Random;
use arboret::export::Options;
use arboret::metrics::Metric;
use arboret::ndarray::{Array2, s};
use arboret::{
    ClassWeight, Column, Criterion, Dataset, ForestParams, Format, Model, ModelParams,
    Monotonicity, Pruning, Sampling, SparseMatrix, TreeParams, metrics,
};

use crate::round_trip::reload_model;
use crate::serde_formats::assert_round_trips;

const ROW_COUNT: usize = 120;

/// Six features, about half of whose values are zero, and a target that rises with `x0`.
fn generate_regression() -> (Array2<f64>, Vec<f64>) {
    let mut random = Random::new(1);
    let x =
        Array2::from_shape_simple_fn((ROW_COUNT, 6), || (random.below(20) as f64 - 9.0).max(0.0));
    let y = x.rows().into_iter().map(|row| row[0] - row[1] + 8.0 * random.unit()).collect();
    (x, y)
}

/// Fits `params`, and checks that saving, merging parts and adding trees give the same model.
#[track_caller]
fn fit_and_check_equivalents(params: &ModelParams, data: &Dataset<'_>) -> Model {
    let model = params.fit(data).unwrap();
    assert_round_trips(&model);
    if let Some(forest) = params.forest() {
        let fit_part = |indices| reload_model(&params.fit_part(data, indices, &()).unwrap());
        let [last, mut first] = [2..forest.n_trees, 0..2].map(fit_part);
        assert!(params.merge([&last, &first], data).unwrap() == model);
        first.add_trees(data, forest.n_trees - 2, &()).unwrap();
        assert!(first == model);
    }
    reload_model(&model)
}

#[test]
fn monotonic_constraints_apply_to_loaded_and_extended_models() {
    let (x, y) = generate_regression();
    let data = Dataset::regression(x.view(), &y).unwrap();
    let constraints = [("x0", Monotonicity::Increasing)];
    let forest = ForestParams::new().n_trees(5).monotonic(constraints);
    for params in [ModelParams::from(TreeParams::cart().monotonic(constraints)), forest.into()] {
        let model = fit_and_check_equivalents(&params, &data);
        let mut shifted = x.clone();
        shifted.slice_mut(s![.., 0]).map_inplace(|value| *value += 1.0);
        let changes =
            model.outputs(&shifted).unwrap().values() - model.outputs(&x).unwrap().values();
        assert!(changes.iter().all(|&change| change >= 0.0) && changes.sum() > 0.0);
    }
}

#[test]
fn a_pruned_quantile_forest_has_the_targets_of_its_pruned_leaves() {
    let (x, y) = generate_regression();
    let data = Dataset::regression(x.view(), &y).unwrap();
    let create_params = |quantile_forest| {
        ModelParams::from(ForestParams::extra_trees().n_trees(5).quantile_forest(quantile_forest))
            .with_pruning(Pruning::ccp_alpha(0.5))
    };
    let model = fit_and_check_equivalents(&create_params(true), &data);
    assert!(model.trees().iter().all(|tree| (2..30).contains(&tree.n_leaves())));
    // Extra trees sample every row, so the extreme quantiles span the rows of positive proximity.
    let (extremes, proximities) =
        (model.predict_quantiles(&x, &[0.0, 1.0]).unwrap(), model.proximities(&x, &x).unwrap());
    for (extremes, proximities) in extremes.rows().into_iter().zip(proximities.rows()) {
        let targets = || y.iter().zip(proximities).filter(|pair| *pair.1 > 0.0).map(|pair| *pair.0);
        let expected = [targets().fold(f64::NAN, f64::min), targets().fold(f64::NAN, f64::max)];
        assert_eq!(extremes.to_vec(), expected);
    }
    let plain_model = create_params(false).fit(&data).unwrap();
    for format in [Format::Sql, Format::Onnx] {
        let export = |model: &Model| model.export(format, None, &Options::default(), None).unwrap();
        assert!(export(&model) == export(&plain_model));
    }
    let tree = ModelParams::from(TreeParams::cart()).fit(&data).unwrap();
    assert!(
        tree.predict_quantiles(&x, &[0.5]).unwrap_err().to_string().contains("quantile_forest")
    );
}

#[test]
fn absolute_error_models_keep_their_medians() {
    let (x, y) = generate_regression();
    let data = Dataset::regression(x.view(), &y).unwrap();
    let forest = ForestParams::new().n_trees(4).criterion(Criterion::AbsoluteError).max_depth(3);
    for pruning in [Pruning::None, Pruning::ccp_alpha(0.2)] {
        let params = ModelParams::from(forest.clone().quantile_forest(true)).with_pruning(pruning);
        let model = fit_and_check_equivalents(&params, &data);
        // The median of one tree's distribution is the value of its leaf.
        let tree = model.select_trees(&[1]).unwrap();
        let medians = tree.predict_quantiles(&x, &[0.5]).unwrap();
        assert!(
            (medians - tree.outputs(&x).unwrap().values()).iter().all(|error| error.abs() < 1e-12)
        );
    }
}

#[test]
fn sparse_rows_give_the_model_and_the_results_of_dense_rows() {
    let (x, y) = generate_regression();
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in x.rows() {
        for (feature, &value) in (0u32..).zip(row).filter(|entry| *entry.1 != 0.0) {
            indices.push(feature);
            values.push(value);
        }
        offsets.push(values.len());
    }
    let matrix = SparseMatrix::from_csr(x.dim(), &offsets, indices, values).unwrap();
    let dense = Dataset::regression(x.view(), &y).unwrap();
    for forest in [ForestParams::new(), ForestParams::extra_trees()] {
        let params = ModelParams::from(forest.n_trees(4).min_samples_leaf(2).quantile_forest(true));
        let expected = params.fit(&dense).unwrap();
        for matrix in [matrix.clone(), matrix.to_csc()] {
            let model =
                fit_and_check_equivalents(&params, &Dataset::regression(&matrix, &y).unwrap());
            assert!(model.to_bytes().unwrap() == expected.to_bytes().unwrap());
            assert_eq!(
                model.predict_quantiles(&matrix, &[0.2]).unwrap(),
                model.predict_quantiles(&x, &[0.2]).unwrap()
            );
            assert_eq!(
                model.proximities(&matrix, &matrix).unwrap(),
                model.proximities(&x, &x).unwrap()
            );
        }
    }
}

/// Two numeric targets, and then two categorical ones.
fn generate_multi_output_datasets() -> [Dataset<'static>; 2] {
    let (x, y) = generate_regression();
    let other = Vec::from_iter(x.rows().into_iter().map(|row| 100.0 * (row[2] + row[3])));
    let data = Dataset::regression(x, &y).unwrap();
    let classes = [
        Column::categorical(y.iter().map(|&value| Some(u8::from(value > 6.0)))),
        Column::categorical(other.iter().map(|&value| Some((value / 400.0).min(2.0) as u8))),
    ];
    [[y, other].map(Column::Numeric), classes]
        .map(|targets| data.clone().replace_targets(["a", "b"].into_iter().zip(targets)).unwrap())
}

#[test]
fn a_multi_output_model_equals_its_selected_targets() {
    for data in generate_multi_output_datasets() {
        let forest = ForestParams::new().n_trees(4);
        let mut all_params =
            vec![ModelParams::from(TreeParams::cart().max_depth(3)), forest.into()];
        for params in all_params.clone().iter_mut().filter(|_| data.schema().classes().is_some()) {
            params.tree_mut().class_weight = ClassWeight::Balanced;
            all_params.push(params.clone());
        }
        for params in all_params {
            let model = fit_and_check_equivalents(&params, &data);
            assert!(model.predict(&data).unwrap_err().to_string().contains("predict_targets"));
            for (index, expected) in model.predict_targets(&data).unwrap().into_iter().enumerate() {
                let selected = reload_model(&model.select_target(index).unwrap());
                assert_eq!(selected.predict(&data).unwrap(), expected);
                let overlap = selected.training_overlap(&data.select_target(index).unwrap());
                assert_eq!(overlap.unwrap().kind, arboret::OverlapKind::Unverified);
            }
            assert!(model.select_target(2).unwrap_err().to_string().contains("index is 2"));
        }
    }
}

#[test]
fn out_of_bag_results_cover_every_target() {
    for data in generate_multi_output_datasets() {
        let forest = ForestParams::new().n_trees(25).fit(&data).unwrap();
        let predictions = forest.oob_outputs().unwrap().predict_targets();
        let pairs = || data.targets().iter().zip(&predictions);
        let scores =
            pairs().map(|(truth, predicted)| metrics::score(truth, predicted, None).unwrap());
        let mean_score = scores.sum::<f64>() / 2.0;
        let (expected_score, expected_loss) = if data.schema().classes().is_some() {
            let is_correct = |&row: &usize| pairs().all(|(a, b)| a.label(row) == b.label(row));
            ((0..ROW_COUNT).filter(is_correct).count() as f64 / ROW_COUNT as f64, 1.0 - mean_score)
        } else {
            let errors = pairs().map(|(a, b)| metrics::rmse(a, b, None).unwrap().powi(2));
            (mean_score, errors.sum::<f64>() / 2.0)
        };
        assert!((forest.oob_score().unwrap() - expected_score).abs() < 1e-12);
        let loss = forest.compute_oob_curve(&data, 1).unwrap().last().unwrap().mean_loss;
        assert!((loss / expected_loss - 1.0).abs() < 1e-12);
        assert_eq!(
            forest.select_target(1).unwrap().oob_outputs().unwrap().predictions(),
            predictions[1]
        );

        let reversed = data.targets()[1].select(&Vec::from_iter((0..ROW_COUNT).rev()));
        let changed = data.clone().replace_targets([("a", data.target().clone()), ("b", reversed)]);
        assert!(forest.training().matches(&data) && !forest.training().matches(&changed.unwrap()));
    }
}

#[test]
fn tuning_on_a_duplicated_target_equals_tuning_on_one() {
    for data in generate_multi_output_datasets() {
        let single = data.select_target(0).unwrap();
        let targets = ["a", "b"].map(|name| (name, single.target().clone()));
        let double = single.clone().replace_targets(targets).unwrap();
        // Stumps on many rows have no ties between splits, which rounding could break differently.
        let params = ForestParams::new().n_trees(10).max_depth(1);
        let metric = single.schema().classes().map_or(Metric::Mae, |_| Metric::LogLoss);
        // Only a single target is calibrated, in the last round.
        let [expected, actual] = [single, double].map(|data| {
            let mut trials =
                params.tune_by_metric(&data, metric, Default::default()).unwrap().trials;
            trials.retain(|trial| trial.tree_count < params.n_trees);
            trials
        });
        assert_eq!(expected.len(), actual.len());
        assert!(expected.iter().any(|trial| trial.standard_error > 0.0));
        for (expected, actual) in expected.iter().zip(actual) {
            assert!((expected.score - actual.score).abs() < 1e-9);
            assert!((expected.standard_error - actual.standard_error).abs() < 1e-9);
        }
    }
}

#[test]
fn class_weights_of_several_targets_multiply_and_unsupported_settings_are_rejected() {
    let [numbers, classes] = generate_multi_output_datasets();
    let params = ForestParams::new().n_trees(1).class_weight(ClassWeight::Balanced);
    let compute_weight = |row: usize| -> f64 {
        let codes = classes.targets().iter().map(|target| target.codes().unwrap());
        codes
            .map(|codes| 1.0 / codes.iter().filter(|&&code| code == codes[row]).count() as f64)
            .product()
    };
    let weighted =
        classes.clone().with_weights(Vec::from_iter((0..ROW_COUNT).map(compute_weight))).unwrap();
    let draw_counts = |params: &ForestParams, data| {
        params.fit(data).unwrap().create_sampler(data).unwrap().draw_counts(0)
    };
    assert_eq!(
        draw_counts(&params, &classes),
        draw_counts(&ForestParams::new().n_trees(1), &weighted)
    );

    for (result, expected) in [
        (ForestParams::new().sampling(Sampling::Balanced).fit(&classes), "balanced sampling"),
        (ForestParams::new().quantile_forest(true).fit(&numbers), "quantile_forest"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(&format!("{expected} needs a single target")), "{message}");
    }
}
