//! Explicit leaf values in the model file and in serde formats, and exact floats in parameters.
#![cfg(feature = "serde")]

use std::fmt::Debug;

use arboret_forest::{Dataset, Forest, ForestParams};
use arboret_model::file::{Necessity, SectionWriter, decode_model, encode_model};
use arboret_model::{Ensemble, Tree};
use arboret_tree::{ClassWeight, Criterion, TreeParams};
use ndarray::{Array2, array};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

const LEAF_VALUES: &str = "leaf-values";

#[track_caller]
fn assert_round_trips<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    let config = bincode::config::standard();
    let bytes = bincode::serde::encode_to_vec(value, config).unwrap();
    assert_eq!(&bincode::serde::decode_from_slice::<T, _>(&bytes, config).unwrap().0, value);
    assert_eq!(&serde_json::from_str::<T>(&serde_json::to_string(value).unwrap()).unwrap(), value);
}

fn encode_tree(tree: &Tree, sections: SectionWriter) -> Vec<u8> {
    encode_model(&tree.clone().into(), sections).unwrap()
}

/// A tree whose leaves 1 and 2 have the default values `[1, 0]` and `[0, 1]`.
fn fit_stump() -> Tree {
    let data = Dataset::classification(array![[0.0], [1.0]], ["a", "b"]).unwrap();
    TreeParams::cart().fit(&data).unwrap()
}

#[test]
fn explicit_leaf_values_round_trip() {
    let x = Array2::from_shape_fn((50, 2), |(row, column)| (row * (column + 1) % 17) as f64);
    let targets = Vec::from_iter((0..50).map(f64::from));
    let classification = Dataset::classification(x.clone(), (0..50).map(|row| row % 3)).unwrap();
    for data in [classification, Dataset::regression(x, &targets).unwrap()] {
        let original = ForestParams::new().shrinkage(0.0).n_trees(3).fit(&data).unwrap();
        let mut trees = original.ensemble().trees().to_vec();
        // The first tree keeps its default values.
        for tree in &mut trees[1..] {
            let leaves = Vec::from_iter((0..tree.n_nodes()).filter(|&node| tree.is_leaf(node)));
            for leaf in leaves.into_iter().rev().step_by(2) {
                let fraction = 1.0 / (leaf as f64 + 0.3);
                let value = [fraction, 0.0, 1.0 - fraction];
                tree.set_leaf_value(leaf, &value[..data.schema().n_outputs()]).unwrap();
            }
            assert_round_trips(tree);
        }
        let (params, training) = (original.params().clone(), original.training().clone());
        let forest = Forest::from_ensemble(params, Ensemble::new(trees).unwrap(), training);
        assert_ne!(forest.ensemble(), original.ensemble());
        let bytes = forest.to_bytes().unwrap();
        let loaded = Forest::from_bytes(&bytes).unwrap();
        assert_eq!(loaded, forest);
        assert_eq!(loaded.ensemble().outputs(&data), forest.ensemble().outputs(&data));
        assert_eq!(loaded.to_bytes().unwrap(), bytes);
        assert_round_trips(&forest);
    }
}

#[test]
fn the_leaf_values_section_is_required_and_absent_for_default_values() {
    let mut tree = fit_stump();
    let default_bytes = encode_tree(&tree, SectionWriter::default());
    assert!(!decode_model(&default_bytes, &[]).unwrap().1.contains(LEAF_VALUES));

    let mut sections = SectionWriter::default();
    sections.write_section(LEAF_VALUES, Necessity::Required, &vec![(vec![2u64], vec![0.75, 0.25])]);
    let expected = encode_tree(&tree, sections);
    tree.set_leaf_value(2, &[0.75, 0.25]).unwrap();
    assert_eq!(encode_tree(&tree, SectionWriter::default()), expected);

    tree.set_leaf_value(2, &[0.0, 1.0]).unwrap();
    assert_eq!(encode_tree(&tree, SectionWriter::default()), default_bytes);
}

#[test]
fn invalid_leaf_values_are_rejected() {
    let tree = fit_stump();
    for (nodes, values, record_count, expected) in [
        (&[0u64][..], &[0.5, 0.5][..], 1, "not a leaf"),
        (&[3], &[0.5, 0.5], 1, "does not exist"),
        (&[1, 1], &[0.5; 4], 1, "above the previous node, 1"),
        (&[2, 1], &[0.5; 4], 1, "above the previous node, 2"),
        (&[1], &[0.5; 3], 1, "the length of the leaf values is 3"),
        (&[1], &[0.5, 0.6], 1, "sum of 1"),
        (&[1], &[f64::NAN, 1.0], 1, "from 0 to 1"),
        (&[1], &[0.5, 0.5], 2, "the number of leaf value records is 2"),
    ] {
        let mut sections = SectionWriter::default();
        let records = vec![(nodes, values); record_count];
        sections.write_section(LEAF_VALUES, Necessity::Required, &records);
        let message = decode_model(&encode_tree(&tree, sections), &[]).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");

        let mut json = serde_json::to_value(&tree).unwrap();
        let values = Vec::from_iter(values.iter().map(f64::to_string));
        json["leaf_values"] = vec![json!({"nodes": nodes, "values": values}); record_count].into();
        let message = serde_json::from_value::<Tree>(json).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn every_float_of_tree_parameters_is_exact() {
    for (value, text) in [(0.1 + 0.2, "\"0.30000000000000004\""), (f64::INFINITY, "\"inf\"")] {
        let factors = vec![("a".to_owned(), value)];
        let params = TreeParams::cart()
            .criterion(Criterion::WeightedGini(factors.clone()))
            .class_weight(ClassWeight::Given(factors))
            .min_samples_split(value)
            .min_samples_leaf(value)
            .min_weight_fraction_leaf(value)
            .min_impurity_decrease(value)
            .max_features(value);
        assert_round_trips(&params);
        assert_eq!(serde_json::to_string(&params).unwrap().matches(text).count(), 7);
    }
}
