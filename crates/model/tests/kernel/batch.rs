//! The validation and the custom aggregation of `BatchPredictor`.

use arboret_model::data::metrics::DecisionRule;
use arboret_model::data::{Random, Rows};
use arboret_model::{BatchPredictor, Calibration, Ensemble, Error, TraversalStart, Tree};
use ndarray::{Array2, s};

use crate::random_trees::SplitKind::{Mask, Threshold};
use crate::random_trees::{create_rows, create_schema, create_tree};

fn create_case(class_count: usize) -> ([Tree; 2], Array2<f64>) {
    let (schema, random) = (create_schema(class_count, 0), &mut Random::new(0));
    let trees = [5, 5].map(|count| create_tree(&schema, &[Threshold, Mask], count, random));
    (trees, create_rows(&schema, 10, &[], random))
}

#[test]
fn mismatched_trees_and_rows_are_rejected() {
    let ((trees, values), (other_trees, _)) = (create_case(2), create_case(3));
    let (rows, narrow_rows) = (Rows::from(values.view()), Rows::from(values.slice(s![.., ..5])));
    let mixed = [trees[0].clone(), other_trees[0].clone()];
    assert_eq!(BatchPredictor::new(&mixed, &rows).err(), Some(Error::MixedSchemas));
    assert!(BatchPredictor::new(&[], &rows).is_err());
    assert!(BatchPredictor::new(&trees, &narrow_rows).is_err());
}

#[test]
fn indices_out_of_range_are_rejected() {
    let (trees, values) = create_case(2);
    let rows = Rows::from(values.view());
    let predictor = BatchPredictor::new(&trees, &rows).unwrap();
    let mut block = predictor.load_block(6..10).unwrap();
    let create_starts = |row, node| std::iter::once(TraversalStart { row, node, value: 0.0 });
    let errors = [
        (predictor.load_block(6..11).err(), "range is 6..11"),
        (predictor.find_leaves(2).err(), "tree is 2"),
        (block.find_leaves(2).err(), "tree is 2"),
        (block.add_outputs(0, &[4], &mut [0.0; 8]).err(), "row is 4"),
        (block.add_outputs(0, &[0], &mut [0.0; 7]).err(), "sums is 7"),
        (block.find_leaves_from(0, 6, create_starts(0, 0)).err(), "feature is 6"),
        (block.find_leaves_from(0, 0, create_starts(4, 0)).err(), "row is 4"),
        (block.find_leaves_from(0, 0, create_starts(usize::MAX, 0)).err(), "row is"),
        (block.find_leaves_from(0, 0, create_starts(0, 11)).err(), "node is 11"),
    ];
    for (error, expected) in errors {
        let message = error.unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_custom_aggregation_selects_trees_and_returns_errors() {
    let (trees, values) = create_case(3);
    let rows = Rows::from(values.view());
    let predictor = BatchPredictor::new(&trees, &rows).unwrap();
    let apply_tree = |tree| {
        predictor.aggregate_blocks(|block, sums| {
            block.add_outputs(tree, &Vec::from_iter(0..block.range().len()), sums)
        })
    };
    assert_eq!(apply_tree(1), trees[1].outputs(&values));
    assert!(apply_tree(2).is_err());
}

#[test]
fn parallel_blocks_match_single_rows_and_return_errors() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let (schema, random) = (create_schema(3, 0), &mut Random::new(1));
    let trees =
        Vec::from_iter((0..20).map(|_| create_tree(&schema, &[Threshold, Mask], 6, random)));
    let values = create_rows(&schema, 320, &[f64::NAN], random);
    let mut ensemble = Ensemble::new(trees).unwrap();
    ensemble.set_calibration(Some(Calibration::Power(1.5))).unwrap();
    for rule in [None, Some(DecisionRule::Threshold { class: 2, probability: 0.3 })] {
        ensemble.set_decision_rule(rule).unwrap();
        let outputs = pool.install(|| ensemble.predict_proba(&values)).unwrap();
        let predictions = pool.install(|| ensemble.predict(&values)).unwrap();
        for (index, &code) in predictions.codes().unwrap().iter().enumerate() {
            let mut expected = [0.0; 3];
            ensemble.predict_row(&values.row(index).to_vec(), &mut expected).unwrap();
            assert_eq!(outputs.row(index).to_vec(), expected);
            assert_eq!(code as usize, ensemble.select_class(&expected));
        }
    }

    let rows = Rows::from(values.view());
    let predictor = BatchPredictor::new(ensemble.trees(), &rows).unwrap();
    let result = pool.install(|| {
        predictor.aggregate_blocks(|block, _| (block.range().start == 0).ok_or(Error::MixedSchemas))
    });
    assert_eq!(result, Err(Error::MixedSchemas));
}
