//! Encodes and decodes the trees of an ensemble in parallel, for the model file and for serde.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use arboret_data::Schema;
use rayon::prelude::*;
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::codec::{decode_prefix, encode_record};
use super::criterion::CriterionRecord;
use super::error::FormatError;
use super::leaf_values::{LeafValuesRecord, apply_leaf_values};
use super::nodes::read_nodes;
pub use super::numbers::Tables;
use super::numbers::{FloatCodes, Reader};
use super::segments::{EncodedNodes, TreeSource};
use crate::{Ensemble, Tree};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TreeRecord<'a> {
    pub index: usize,
    pub criterion: CriterionRecord,
    #[serde(borrow)]
    pub nodes: NodeBytes<'a>,
}

/// The float tables of `trees`, and their records. `trees` is not empty, and has one schema.
pub fn encode_trees(
    trees: &[Tree],
    tree_indices: &[usize],
) -> Result<(Tables, Vec<TreeRecord<'static>>), FormatError> {
    let source = TreeSource {
        node_counts: trees.iter().map(Tree::n_nodes).collect(),
        load_tree: |position: usize| Ok::<_, FormatError>(&trees[position]),
    };
    let (tables, codes) = source.build_tables(trees[0].schema().features().len())?;
    let mut records = Vec::new();
    source.encode_trees(&codes, |position, tree, nodes| {
        let (index, nodes) = (tree_indices[position], NodeBytes(nodes.concatenate(&[])?.into()));
        records.push(TreeRecord { index, criterion: tree.criterion().into(), nodes });
        Ok(())
    })?;
    Ok((tables, records))
}

/// The bytes of one tree, for temporary storage. They have its explicit leaf values, but neither
/// its schema nor its shrinkage, and only this version of [`decode_tree`] reads them.
///
/// # Errors
///
/// As [`encode_model`](super::encode_model).
pub fn encode_tree(tree: &Tree) -> Result<Vec<u8>, FormatError> {
    let mut prefix = Vec::new();
    let criterion = CriterionRecord::from(tree.criterion());
    encode_record(&(criterion, LeafValuesRecord::from_tree(tree)), &mut prefix);
    EncodedNodes::new(tree, &FloatCodes::default())?.concatenate(&prefix)
}

/// The inverse of [`encode_tree`], for a tree of `schema`.
///
/// # Errors
///
/// If `bytes` is not a valid tree of `schema`, or the tree cannot be allocated.
pub fn decode_tree(mut bytes: &[u8], schema: &Arc<Schema>) -> Result<Tree, FormatError> {
    let (criterion, leaf_values): (CriterionRecord, LeafValuesRecord) =
        decode_prefix(&mut bytes, "a stored tree")?;
    let mut tree = read_nodes(Reader::new(bytes, &Tables::default()), schema, criterion.into())?;
    leaf_values.apply_to_tree(&mut tree).map_err(FormatError::from_invalid_value)?;
    Ok(tree)
}

/// Decodes and validates the trees of an ensemble, which then have one copy of `schema`. Each
/// thread takes one of `records` at a time.
pub fn decode_ensemble<'a, E: From<FormatError> + Send>(
    records: impl Iterator<Item = Result<TreeRecord<'a>, E>> + Send,
    leaf_values: Vec<LeafValuesRecord>,
    schema: Schema,
    tables: &Tables,
) -> Result<Ensemble, E> {
    let schema = Arc::new(schema);
    let trees = records.enumerate().par_bridge().map(|(position, record)| {
        let TreeRecord { index, criterion, nodes } = record?;
        let tree = read_nodes(Reader::new(&nodes.0, tables), &schema, criterion.into())?;
        Ok((position, (index, tree)))
    });
    let mut trees: Vec<_> = trees.collect::<Result<_, E>>()?;
    trees.sort_by_cached_key(|&(position, _)| position);
    let (tree_indices, mut trees): (Vec<_>, Vec<_>) = trees.into_iter().map(|pair| pair.1).unzip();
    let ensemble = apply_leaf_values(leaf_values, &mut trees)
        .and_then(|()| Ensemble::new(trees))
        .and_then(|ensemble| ensemble.with_tree_indices(tree_indices));
    Ok(ensemble.map_err(FormatError::from_invalid_value)?)
}

/// The encoded nodes of a tree: a byte string, or hexadecimal in a human-readable format.
pub struct NodeBytes<'a>(pub Cow<'a, [u8]>);

impl Serialize for NodeBytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return serializer.serialize_bytes(&self.0);
        }
        let nibbles = self.0.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
        let digits = nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16));
        serializer.serialize_str(&digits.collect::<String>())
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for NodeBytes<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_str(BytesVisitor).map(Self)
        } else {
            deserializer.deserialize_bytes(BytesVisitor).map(Self)
        }
    }
}

struct BytesVisitor;

impl<'de> Visitor<'de> for BytesVisitor {
    type Value = Cow<'de, [u8]>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("bytes, or a hexadecimal string")
    }

    fn visit_borrowed_bytes<E: de::Error>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(bytes.into())
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(bytes.to_vec().into())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        let parse_digit = |digit: &u8| char::from(*digit).to_digit(16);
        let parse_byte = |pair: &[u8]| {
            Some((parse_digit(pair.first()?)? << 4 | parse_digit(pair.get(1)?)?) as u8)
        };
        let bytes: Option<Vec<u8>> = text.as_bytes().chunks(2).map(parse_byte).collect();
        bytes.map(Cow::Owned).ok_or_else(|| E::custom("nodes must be pairs of hexadecimal digits"))
    }
}
