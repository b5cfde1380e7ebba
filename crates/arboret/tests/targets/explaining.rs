use arboret::data::{Dataset, Random};
use arboret::explain::{corrected_importance, partial_dependence, permutation_importance, shap};
use arboret::forest::Training;
use arboret::ndarray::{Array1, Array2, Axis, s};
use arboret::{Criterion, Forest, ForestParams, TreeParams};

use crate::{assert_close, generate_cases};

#[test]
fn shap_and_dependence_are_those_of_each_target() {
    for (data, tree) in generate_cases() {
        let trees = [tree];
        let explained = shap(&trees, &data).unwrap();
        let dependence = partial_dependence(&trees, &data, 1, 5).unwrap();
        let totals = explained.values.sum_axis(Axis(1)) + Array1::from(explained.base);
        let outputs = trees[0].outputs(&data).unwrap();
        totals.iter().zip(outputs.values()).for_each(|(&a, &b)| assert_close(a, b));
        for index in 0..data.targets().len() {
            let (single, range) =
                ([trees[0].select_target(index).unwrap()], data.schema().output_range(index));
            let actual = explained.values.slice(s![.., .., range.clone()]);
            actual
                .iter()
                .zip(shap(&single, &data).unwrap().values)
                .for_each(|(&a, b)| assert_close(a, b));
            assert_eq!(
                dependence.values.slice(s![.., range]),
                partial_dependence(&single, &data, 1, 5).unwrap().values
            );
        }
    }
}

#[test]
fn permutation_importance_is_the_change_of_the_default_metric() {
    for (data, tree) in generate_cases() {
        let actual = permutation_importance(std::slice::from_ref(&tree), &data, 1, 5).unwrap();
        let mut sources = Vec::from_iter(0..data.n_rows());
        Random::new(Random::derive(5, 0)).shuffle(&mut sources);
        for (shuffled, importance) in actual.mean.into_iter().enumerate() {
            let x = Array2::from_shape_fn((data.n_rows(), 3), |(row, feature)| {
                data.features().get(if feature == shuffled { sources[row] } else { row }, feature)
            });
            let names = data.schema().targets().iter().map(|field| field.name.clone());
            let table = Dataset::with_targets(
                data.schema().features().into(),
                x.into(),
                names.zip(data.targets().to_vec()),
            );
            let table = table.unwrap().with_weights(data.weights().unwrap()).unwrap();
            let metric = Criterion::select_default_metric(Some(tree.criterion()), tree.schema());
            let [before, after] = [&data, &table].map(|rows| {
                let outputs = tree.outputs(rows).unwrap().into_values();
                metric
                    .compute(tree.schema(), rows.targets(), outputs.view(), rows.weights())
                    .unwrap()
            });
            assert_close(
                importance,
                if metric.is_higher_better() { before - after } else { after - before },
            );
        }
    }
}

#[test]
fn impurity_decreases_are_means_over_the_targets() {
    for (data, tree) in generate_cases() {
        let count = data.targets().len();
        let singles = (0..count)
            .map(|index| Array1::from(tree.select_target(index).unwrap().impurity_decreases()));
        let expected = singles.reduce(|a, b| a + b).unwrap() / count as f64;
        tree.impurity_decreases().into_iter().zip(expected).for_each(|(a, b)| assert_close(a, b));
    }
}

#[test]
fn corrected_importance_is_the_mean_over_the_targets() {
    for (data, tree) in generate_cases() {
        let mut params = ForestParams::new().n_trees(4);
        params.tree = TreeParams::cart().criterion(tree.criterion().clone()).max_depth(3);
        let (forest, count) = (params.fit(&data).unwrap(), data.targets().len());
        let singles = (0..count).map(|index| {
            let data = data.select_target(index).unwrap();
            let (trees, training) =
                (forest.select_target(index).unwrap().trees().to_vec(), Training::of(&data));
            let training = Training { scheme: forest.training().scheme, ..training };
            let single = Forest::from_parts(params.clone(), trees, training).unwrap();
            Array1::from(corrected_importance(&single, &data).unwrap().mean)
        });
        let expected = singles.reduce(|a, b| a + b).unwrap() / count as f64;
        let actual = corrected_importance(&forest, &data).unwrap().mean;
        actual.into_iter().zip(expected).for_each(|(a, b)| assert_close(a, b));
    }
}
