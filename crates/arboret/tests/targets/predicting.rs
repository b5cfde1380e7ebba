use arboret::Criterion;
use arboret::data::metrics;
use arboret::tree::model::Median;
use arboret::tree::{Ensemble, TreeBuilder};

use crate::{
    assert_close, assert_fails, build_tree, generate_cases, generate_dataset, summarize_rows,
};

#[test]
fn each_target_is_predicted_as_by_a_model_of_its_own() {
    for (data, tree) in generate_cases() {
        let build_ensemble = |data| {
            Ensemble::new([1, 3, 5].map(|depth| build_tree(data, tree.criterion(), depth)).into())
                .unwrap()
        };
        let singles = Vec::from_iter(
            (0..data.targets().len()).map(|index| data.select_target(index).unwrap()),
        );
        let ensemble = build_ensemble(&data);
        let (outputs, predictions) =
            (ensemble.outputs(&data).unwrap(), ensemble.predict_targets(&data).unwrap());
        for (index, single) in singles.iter().enumerate() {
            let expected = build_ensemble(single);
            assert_eq!(ensemble.select_target(index).unwrap(), expected);
            assert_eq!(outputs.select_target(index).unwrap(), expected.outputs(&data).unwrap());
            assert_eq!(predictions[index], expected.predict(&data).unwrap());
        }
        let mut row_outputs = vec![0.0; data.schema().n_outputs()];
        ensemble.predict_row(&data.features().row(7), &mut row_outputs).unwrap();
        assert_eq!(row_outputs, outputs.values().row(7).to_vec());
    }
}

#[test]
fn internal_nodes_have_the_statistics_of_their_rows() {
    for (data, tree) in generate_cases() {
        let (summaries, criterion) = (tree.summaries(), tree.criterion());
        for node in 0..tree.n_nodes() {
            let is_inside = |&row: &usize| {
                tree.decision_path(&data.features().row(row)).unwrap().contains(&node)
            };
            let rows = Vec::from_iter((0..data.n_rows()).filter(is_inside));
            let buffer = summarize_rows(&data, criterion, &rows);
            let (actual, expected) = (summaries.get(node), buffer.to_summary(rows.len()));
            let impurities = expected.targets().map(|target| target.impurity(criterion));
            assert_close(
                actual.impurity(criterion),
                impurities.sum::<f64>() / data.targets().len() as f64,
            );
            assert_close(actual.weight(), expected.weight());
            let mut differences = vec![0.0; data.schema().n_outputs()];
            actual.add_prediction(1.0, &mut differences);
            expected.add_prediction(-1.0, &mut differences);
            differences.into_iter().for_each(|difference| assert_close(difference, 0.0));
        }
    }
}

#[test]
fn the_score_is_the_mean_r2_or_the_subset_accuracy() {
    for (data, tree) in generate_cases() {
        let predictions = tree.predict_targets(&data).unwrap();
        let pairs = data.targets().iter().zip(&predictions);
        let expected = if tree.criterion().is_regression() {
            let scores = pairs
                .map(|(truth, predicted)| metrics::r2(truth, predicted, data.weights()).unwrap());
            scores.sum::<f64>() / predictions.len() as f64
        } else {
            let is_correct =
                |&row: &usize| pairs.clone().all(|(a, b)| a.label(row) == b.label(row));
            let weight: f64 =
                (0..data.n_rows()).filter(is_correct).map(|row| data.weight(row)).sum();
            weight / data.weights().unwrap().iter().sum::<f64>()
        };
        assert_close(tree.score(&data).unwrap(), expected);
    }
}

#[test]
fn single_target_methods_reject_several_targets() {
    let data = generate_dataset(0, &Criterion::Gini, 2);
    let tree = build_tree(&data, &Criterion::Gini, 1);
    assert_fails(tree.predict(&data), "predict_targets");
    assert_fails(tree.predict_proba(&data), "select_target");
    assert_fails(Ensemble::from(tree.clone()).predict(&data), "predict_targets");
    assert_fails(tree.score(&data.select_target(0).unwrap()), "number of targets is 1");
    assert_fails(
        TreeBuilder::new(data.schema().clone(), Criterion::WeightedGini(Vec::new())),
        "single target",
    );
}

#[test]
fn explicit_values_cover_every_target() {
    let data = generate_dataset(0, &Criterion::Gini, 2);
    let mut tree = build_tree(&data, &Criterion::Gini, 0);
    assert_fails(tree.set_leaf_value(0, &[0.5, 0.0, 0.5, 0.5, 0.5]), "sum of 1");
    tree.set_leaf_value(0, &[0.25, 0.75, 0.0, 0.0, 1.0]).unwrap();
    assert_eq!(
        Vec::from_iter(tree.leaf_value(0).unwrap().outputs()),
        [(0, 0.25), (1, 0.75), (4, 1.0)]
    );
    let probabilities = tree.select_target(1).unwrap().predict_proba(&data).unwrap();
    assert_eq!(probabilities.row(0).to_vec(), [0.0, 0.0, 1.0]);
}

#[test]
fn medians_are_required_and_survive_grafting() {
    let data = generate_dataset(0, &Criterion::AbsoluteError, 2);
    let expected = build_tree(&data, &Criterion::AbsoluteError, 2);
    let create_builder = |node| {
        let mut builder =
            TreeBuilder::new(data.schema().clone(), Criterion::AbsoluteError).unwrap();
        builder.split(0, &expected.split(node).unwrap()).unwrap();
        builder
    };
    let mut builder = create_builder(0);
    for node in [2, 1] {
        let mut subtree = create_builder(node);
        subtree.set_medians(0, expected.get_medians(node)).unwrap();
        for (copy, leaf) in (1..).zip(expected.children(node)) {
            subtree.leaf(copy, expected.leaf_summary(leaf).unwrap()).unwrap();
        }
        builder.graft(node, &subtree);
    }
    assert_fails(builder.clone().finish(), "node 0 is split, but has no medians");
    assert_fails(builder.set_medians(0, &[Median::default()]), "medians that do not suit");
    builder.set_medians(0, expected.get_medians(0)).unwrap();
    assert_eq!(builder.finish().unwrap(), expected);
}
