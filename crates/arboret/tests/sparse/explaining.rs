use approx::assert_abs_diff_eq;
use arboret::explain::{partial_dependence, permutation_importance, shap};
use arboret::{ForestParams, Metric, ModelParams, Preset};

use crate::random_data::{DataShape, generate_pair};

#[test]
fn explanations_equal_those_of_the_dense_array() {
    let forest = || ModelParams::from(ForestParams::new().n_trees(3));
    for (params, class_count) in [(forest(), 0), (forest(), 3), (Preset::C45.into(), 2)] {
        let shape = DataShape {
            row_count: 300,
            feature_count: 160,
            density: 0.015,
            class_count,
            has_weights: class_count == 0,
            has_categories: true,
        };
        let pair = generate_pair(shape, 1);
        let model = params.fit(&pair.sparse).unwrap();
        let datasets = [&pair.sparse, &pair.dense];
        let [actual, expected] =
            datasets.map(|data| permutation_importance(model.trees(), data, 2, 0).unwrap().mean);
        assert!(expected.iter().any(|&decrease| decrease > 0.0));
        assert_abs_diff_eq!(actual[..], expected[..], epsilon = 1e-12);
        if class_count > 0 {
            let [actual, expected] = datasets
                .map(|data| model.permutation_importance_by(data, Metric::Auc, 1, 0).unwrap().mean);
            assert!(expected.iter().any(|&decrease| decrease > 0.0));
            assert_abs_diff_eq!(actual[..], expected[..], epsilon = 1e-12);
        }
        let [actual, expected] =
            datasets.map(|data| partial_dependence(model.trees(), data, 7, 5).unwrap());
        assert_eq!(actual, expected);
        let [actual, expected] =
            datasets.map(|data| shap(model.trees(), &data.select(&[0, 1, 2]).unwrap()).unwrap());
        assert_eq!(actual, expected);
    }
}
