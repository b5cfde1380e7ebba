//! `Serialize` and `Deserialize` for [`ForestParams`], [`Training`] and [`Forest`].

use std::borrow::Cow;

use arboret_data::Error as DataError;
use arboret_model::Ensemble;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::file::leaf_targets::LeafTargetsRecord;
use crate::file::params::ForestParamsRecord;
use crate::file::training::{SketchRecord, TrainingRecord};
use crate::{Forest, ForestParams, Training};

impl Serialize for ForestParams {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ForestParamsRecord::from(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ForestParams {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ForestParamsRecord::deserialize(deserializer).map(Into::into)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TrainingWithSketches {
    summary: TrainingRecord,
    sketches: Vec<SketchRecord>,
}

impl Serialize for Training {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let sketches = SketchRecord::encode_all(self);
        TrainingWithSketches { summary: self.into(), sketches }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Training {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let record = TrainingWithSketches::deserialize(deserializer)?;
        Ok(record.summary.into_training(record.sketches))
    }
}

/// As in the model file, the out-of-bag outputs are omitted.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FittedForestRecord<'a> {
    params: Cow<'a, ForestParams>,
    training: Cow<'a, Training>,
    ensemble: Cow<'a, Ensemble>,
    leaf_targets: Option<LeafTargetsRecord>,
}

impl Serialize for Forest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let record = FittedForestRecord {
            params: Cow::Borrowed(self.params()),
            training: Cow::Borrowed(self.training()),
            ensemble: Cow::Borrowed(self.ensemble()),
            leaf_targets: LeafTargetsRecord::from_forest(self),
        };
        record.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Forest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let FittedForestRecord { params, training, ensemble, leaf_targets } =
            FittedForestRecord::deserialize(deserializer)?;
        let tree_count = ensemble.trees().len();
        DataError::require(params.n_trees == tree_count, "n_trees", params.n_trees, tree_count)
            .map_err(D::Error::custom)?;
        let (value, expected) = (params.quantile_forest, leaf_targets.is_some());
        DataError::require(value == expected, "quantile_forest", value, expected)
            .map_err(D::Error::custom)?;
        let forest =
            Self::from_ensemble(params.into_owned(), ensemble.into_owned(), training.into_owned());
        match leaf_targets {
            Some(record) => record.attach_to_forest(forest).map_err(D::Error::custom),
            None => Ok(forest),
        }
    }
}
