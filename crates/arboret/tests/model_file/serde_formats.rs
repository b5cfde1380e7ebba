//! `Serialize` and `Deserialize` of parameters and fitted models, in bincode and JSON.

use std::fmt::Debug;

use arboret::data::Random;
use arboret::data::serialization::ExactFloat;
use arboret::ndarray::Array2;
use arboret::{
    ClassWeight, Criterion, Ensemble, ForestParams, Model, ModelParams, Preset, Pruning,
};
use arboret::{Sampling, Schema, Tree, TreeParams};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::random;
use crate::round_trip::generate_noisy_dataset;

fn encode_bincode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard()).unwrap()
}

fn decode_bincode<T: DeserializeOwned>(mut bytes: &[u8]) -> Option<T> {
    let config = bincode::config::standard().with_limit::<{ 1 << 24 }>();
    bincode::serde::decode_from_std_read(&mut bytes, config).ok()
}

/// Also compares the bincode bytes, which distinguish −0 from 0 and include the encoder.
#[track_caller]
pub fn assert_round_trips<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    let (bytes, text) = (encode_bincode(value), serde_json::to_string(value).unwrap());
    for decoded in [decode_bincode::<T>(&bytes).unwrap(), serde_json::from_str(&text).unwrap()] {
        assert_eq!(&decoded, value);
        assert_eq!(encode_bincode(&decoded), bytes);
    }
}

/// Asserts that `value` is rejected with `expected` once its JSON has `replacement` at `pointer`.
#[track_caller]
fn assert_edit_fails<T>(value: &T, pointer: &str, replacement: Value, expected: &str)
where
    T: Serialize + DeserializeOwned + Debug,
{
    let mut json = serde_json::to_value(value).unwrap();
    *json.pointer_mut(pointer).expect(pointer) = replacement;
    let message = serde_json::from_value::<T>(json).unwrap_err().to_string();
    assert!(message.contains(expected), "{pointer}: {message}");
}

#[test]
fn floats_are_exact_in_json() {
    let mut random = Random::new(0);
    let mut values = vec![f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -0.0, 5e-324, f64::MAX];
    for exponent in -20..20 {
        for digit_count in 1..=17 {
            let significand = random.bits() % 10u64.pow(digit_count);
            values.push(format!("{significand}e{exponent}").parse().unwrap());
        }
    }
    for value in values {
        let text = serde_json::to_string(&ExactFloat(value)).unwrap();
        let ExactFloat(decoded) = serde_json::from_str(&text).unwrap();
        assert_eq!(decoded.to_bits(), value.to_bits(), "{text}");
    }
    assert_eq!(json!([ExactFloat(0.25), ExactFloat(f64::INFINITY)]), json!([0.25, "inf"]));
}

#[test]
fn every_form_of_node_round_trips() {
    for seed in 0..60 {
        let model = random::generate_forest(seed);
        let subset = model.select_trees(&[2, 0]).unwrap();
        assert_round_trips::<Schema>(model.schema());
        assert_round_trips::<Tree>(&model.trees()[1]);
        assert_round_trips::<Ensemble>(subset.ensemble());
        assert_round_trips(subset.forest().unwrap());
        assert_round_trips(&model);
    }
}

#[test]
fn every_preset_round_trips_before_and_after_fitting() {
    let data = generate_noisy_dataset(60);
    let weighted_gini = Criterion::WeightedGini(vec![("1".into(), 0.1 + 0.2)]);
    let tree = TreeParams::cart().criterion(weighted_gini).class_weight(ClassWeight::Balanced);
    let pruned = ModelParams::from(tree).with_pruning(Pruning::ccp_alpha(1.0 / 70.0));
    let presets = [Preset::Forest, Preset::ExtraTrees, Preset::Cart, Preset::Id3, Preset::C45];
    for params in presets.map(ModelParams::from).into_iter().chain([pruned]) {
        assert_round_trips(&params);
        assert_round_trips(&params.fit(&data).unwrap());
    }
    let params = ForestParams::new().sampling(Sampling::Balanced).seed(u64::MAX - 1);
    assert_round_trips(&params.min_impurity_decrease(f64::INFINITY));
}

#[test]
fn the_schema_of_an_ensemble_is_stored_once() {
    let text = serde_json::to_string(random::generate_forest(1).ensemble()).unwrap();
    assert_eq!(text.matches("\"x0\"").count(), 1);
    let ensemble: Ensemble = serde_json::from_str(&text).unwrap();
    assert!(std::sync::Arc::ptr_eq(ensemble.schema(), ensemble.trees()[2].schema()));
}

#[test]
fn invalid_json_values_are_rejected() {
    let model = random::generate_forest(1);
    let year = json!([{ "column": "x1", "first_year": 40_000 }]);
    for (pointer, replacement, expected) in [
        ("/schema/features", json!([]), "no feature"),
        ("/schema/features/1/name", json!("x0"), "\"x0\""),
        ("/schema/target/kind/Categorical/1", json!("l0"), "\"l0\""),
        ("/schema/encoder/formats", year, "first_year is 40000"),
        ("/trees", json!([]), "n_trees is 0"),
        ("/trees/0/index", json!(1_000_000), "tree index"),
        ("/trees/0/criterion", json!("Poisson"), "numeric target"),
        ("/trees/0/nodes", json!("090"), "hexadecimal"),
        ("/trees/0/nodes", json!("0é0"), "hexadecimal"),
        ("/trees/0/nodes", json!("020a090004"), "truncated"),
        ("/trees/0/nodes", json!("090904"), "node 0"),
    ] {
        assert_edit_fails(model.ensemble(), pointer, replacement, expected);
    }
    assert_edit_fails(&model.trees()[0], "/trees", json!([]), "exactly one tree");
    assert_edit_fails(&model, "/Forest/forest/params/n_trees", json!(4), "n_trees is 4");

    let tree = ModelParams::from(Preset::C45).fit(&generate_noisy_dataset(30)).unwrap();
    assert_edit_fails(&tree, "/Tree/pruning/ErrorBased/confidence", json!(2), "confidence");
    assert_edit_fails(&tree, "/Tree/class_factors", json!([1]), "class_factors");
    assert_edit_fails(&tree, "/Tree/ensemble/trees/0/index", json!(1), "tree indices");
}

#[test]
fn corrupted_bincode_is_rejected_or_gives_a_usable_model() {
    let (bytes, mut accepted_count) = (encode_bincode(&random::generate_forest(1)), 0);
    for offset in 0..bytes.len() {
        assert!(decode_bincode::<Model>(&bytes[..offset]).is_none(), "length {offset}");
        for byte in [0, 1, 7, 253] {
            let mut corrupted = bytes.clone();
            corrupted[offset] = byte;
            let Some(model) = decode_bincode::<Model>(&corrupted) else { continue };
            let rows = Array2::from_elem((2, model.schema().features().len()), 1.0);
            assert_eq!(model.predict(&rows).unwrap().len(), 2);
            accepted_count += 1;
        }
    }
    assert!(accepted_count > 100, "only {accepted_count} inputs reached prediction");
}
