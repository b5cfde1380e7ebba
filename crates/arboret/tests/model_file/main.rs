//! The model file: round trips, conformance to the specification, and invalid input.

mod damage;
mod model_kinds;
mod random;
mod round_trip;
mod sections;
mod serde_formats;
mod settings;
mod specification;
mod streaming;

use arboret::forest::Training;
use arboret::{Model, Tree, TreeParams};

const TRAINING: Training =
    Training { n_rows: 5, fingerprint: 7, scheme: 1, oob_score: None, sketches: Vec::new() };

fn create_model(tree: Tree) -> Model {
    Model::from_tree(TreeParams::cart(), tree, TRAINING)
}

/// A format 2 file with a valid header and checksum, whatever the payload.
fn encode_format_2_file(payload: &[u8]) -> Vec<u8> {
    encode_file(2, payload)
}

fn encode_file(version: u32, payload: &[u8]) -> Vec<u8> {
    let length = (payload.len() as u64).to_le_bytes();
    let mut bytes = [b"\x89arboret", &version.to_le_bytes()[..], &length, payload].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

const OPTIONAL: u8 = 0;
const REQUIRED: u8 = 1;

fn encode_section(tag: &str, necessity: u8, body: &[u8]) -> Vec<u8> {
    let length = (body.len() as u64).to_le_bytes();
    [&[tag.len() as u8], tag.as_bytes(), &[necessity], &length, body].concat()
}

fn get_payload(file: &[u8]) -> &[u8] {
    &file[20..file.len() - 4]
}

fn get_load_error(bytes: &[u8]) -> String {
    Model::from_bytes(bytes).expect_err("the bytes must be rejected").to_string()
}
