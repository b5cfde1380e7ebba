use arboret::Model;
use arboret::data::Random;
use arboret::ndarray::Array2;

use crate::{encode_format_2_file, get_load_error, get_payload, random};

#[test]
fn every_truncation_and_every_flipped_bit_is_rejected() {
    let bytes = random::generate_forest(1).to_bytes().unwrap();
    for index in 0..bytes.len() {
        let expected = if index < 8 { "not an arboret model" } else { "truncated" };
        assert!(get_load_error(&bytes[..index]).contains(expected), "length {index}");
        for bit in 0..8 {
            let mut flipped = bytes.clone();
            flipped[index] ^= 1 << bit;
            assert!(Model::from_bytes(&flipped).is_err(), "bit {bit} of byte {index}");
        }
    }
}

#[test]
fn extra_bytes_are_rejected() {
    let bytes = random::generate_forest(1).to_bytes().unwrap();
    assert!(get_load_error(&[&bytes[..], &[0]].concat()).contains("longer"));
    assert!(
        get_load_error(&encode_format_2_file(&[get_payload(&bytes), &[0]].concat()))
            .contains("damaged")
    );
}

#[test]
fn a_newer_version_is_reported() {
    let mut bytes = random::generate_forest(1).to_bytes().unwrap();
    bytes[8] = 3;
    assert!(get_load_error(&bytes).contains("version 3, which is newer"));
}

#[test]
fn a_changed_payload_under_a_valid_checksum_is_rejected_or_usable() {
    let (mut random, mut accepted) = (Random::new(0), 0);
    for seed in 0..20 {
        let bytes = random::generate_forest(seed).to_bytes().unwrap();
        for _ in 0..400 {
            let mut changed = get_payload(&bytes).to_vec();
            for _ in 0..=random.below(3) {
                let (index, bound) = (random.below(changed.len()), [8, 256][random.below(2)]);
                match random.below(6) {
                    0 => changed.insert(index, random.below(bound) as u8),
                    1 => changed.copy_within(index + 1.., index),
                    _ => changed[index] = random.below(bound) as u8,
                }
            }
            let Ok(model) = Model::from_bytes(&encode_format_2_file(&changed)) else { continue };
            accepted += 1;
            let width = model.schema().features().len();
            let value = || [f64::NAN, -1.0, 0.0, 1.0, 2.0, 64.0, 1e300][random.below(7)];
            let rows = Array2::from_shape_simple_fn((9, width), value);
            assert_eq!(model.outputs(&rows).unwrap().predict_targets()[0].len(), 9);
            assert_eq!(model.importances().len(), width);
        }
    }
    assert!(accepted > 100, "only {accepted} changes reached prediction");
}
