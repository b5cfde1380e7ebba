use approx::assert_abs_diff_eq;
use arboret_data::Dataset;
use arboret_explain::partial_dependence;
use arboret_tree::TreeParams;
use ndarray::{Array2, Axis};

use crate::{compute_outputs, copy_features, create_cases};

#[test]
fn partial_dependence_is_the_mean_prediction_with_the_feature_replaced() {
    for (data, trees) in create_cases() {
        for (feature, field) in data.schema().features().iter().enumerate() {
            let actual = partial_dependence(&trees, &data, feature, 5).unwrap();
            assert_eq!(actual.grid.len(), field.kind.levels().map_or(5, |levels| levels.len()));
            for (&point, row) in actual.grid.iter().zip(actual.values.rows()) {
                let mut x = copy_features(&data);
                x.column_mut(feature).fill(point);
                let expected = compute_outputs(&trees, &x).values().mean_axis(Axis(0)).unwrap();
                row.iter()
                    .zip(&expected)
                    .for_each(|(a, b)| assert_abs_diff_eq!(a, b, epsilon = 1e-12));
            }
        }
    }
}

#[test]
fn the_grid_holds_finite_quantiles() {
    let cell = |(row, index)| [row as f64, f64::NAN, [1.0, f64::INFINITY][row % 2]][index];
    let x = Array2::from_shape_fn((100, 3), cell);
    let data = Dataset::regression(x.view(), x.column(0)).unwrap();
    let trees = [TreeParams::cart().fit(&data).unwrap()];
    let grid = |feature| partial_dependence(&trees, &data, feature, 5).unwrap().grid;
    assert_eq!([0, 1, 2].map(grid), [vec![10.0, 30.0, 50.0, 70.0, 90.0], vec![], vec![1.0]]);
}
