//! `Serialize` and `Deserialize` for [`Tree`] and [`Ensemble`].
//!
//! Nodes have the encoding of the model file, so floats are exact in every format, and every node
//! is validated by [`TreeBuilder`](crate::TreeBuilder).

use std::borrow::Cow;

use arboret_data::Schema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::file::FormatError;
use crate::file::leaf_values::{LeafValuesRecord, encode_leaf_values};
use crate::file::settings::SettingsRecord;
use crate::file::trees::{Tables, TreeRecord, decode_ensemble, encode_trees};
use crate::{Ensemble, Tree};

/// A [`Tree`] has the record of an ensemble of one tree.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct EnsembleRecord<'a> {
    schema: Cow<'a, Schema>,
    tables: Tables,
    #[serde(borrow)]
    trees: Vec<TreeRecord<'a>>,
    #[serde(default)]
    leaf_values: Vec<LeafValuesRecord>,
    #[serde(default)]
    settings: SettingsRecord,
}

impl EnsembleRecord<'_> {
    fn into_ensemble<E: de::Error>(self) -> Result<Ensemble, E> {
        let Self { schema, tables, trees, leaf_values, settings } = self;
        let records = trees.into_iter().map(Ok::<_, FormatError>);
        let mut ensemble = decode_ensemble(records, leaf_values, schema.into_owned(), &tables)
            .map_err(E::custom)?;
        settings.apply_to_ensemble(&mut ensemble).map_err(E::custom)?;
        Ok(ensemble)
    }
}

fn serialize_trees<S: Serializer>(
    trees: &[Tree],
    tree_indices: &[usize],
    settings: SettingsRecord,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let schema = Cow::Borrowed(&**trees[0].schema());
    let leaf_values = encode_leaf_values(trees);
    let (tables, trees) = encode_trees(trees, tree_indices).map_err(ser::Error::custom)?;
    EnsembleRecord { schema, tables, trees, leaf_values, settings }.serialize(serializer)
}

impl Serialize for Ensemble {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_trees(
            self.trees(),
            self.tree_indices(),
            SettingsRecord::from_ensemble(self),
            serializer,
        )
    }
}

impl<'de> Deserialize<'de> for Ensemble {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        EnsembleRecord::deserialize(deserializer)?.into_ensemble()
    }
}

impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let trees = std::slice::from_ref(self);
        serialize_trees(trees, &[0], SettingsRecord::from_trees(trees), serializer)
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let record = EnsembleRecord::deserialize(deserializer)?;
        if record.trees.len() != 1 {
            return Err(de::Error::invalid_length(record.trees.len(), &"exactly one tree"));
        }
        if record.settings.calibration.is_some() || record.settings.decision_rule.is_some() {
            let message = "a Tree has no calibration or decision rule; deserialise an Ensemble";
            return Err(de::Error::custom(message));
        }
        Ok(record.into_ensemble::<D::Error>()?.into_trees().remove(0))
    }
}
