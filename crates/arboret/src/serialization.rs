//! `Serialize` and `Deserialize` for [`ModelParams`] and [`Model`].

use std::borrow::Cow;

use arboret_data::serialization::ExactFloat;
use arboret_forest::file::TreeParamsRecord;
use arboret_forest::{Forest, ForestParams, Training};
use arboret_model::Ensemble;
use arboret_tree::TreeParams;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::pruning_record::{PruningRecord, ScoringRecord};
use crate::{Model, ModelParams};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
enum ParamsRecord {
    Tree {
        params: TreeParamsRecord,
        pruning: PruningRecord,
        #[serde(default)]
        scoring: ScoringRecord,
    },
    Forest {
        params: ForestParams,
        pruning: PruningRecord,
        #[serde(default)]
        scoring: ScoringRecord,
    },
}

impl Serialize for ModelParams {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (pruning, scoring) = (PruningRecord(self.pruning()), self.scoring().into());
        let record = match self.forest() {
            Some(params) => ParamsRecord::Forest { params: params.clone(), pruning, scoring },
            None => ParamsRecord::Tree { params: self.tree().into(), pruning, scoring },
        };
        record.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ModelParams {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (mut params, pruning, scoring) = match ParamsRecord::deserialize(deserializer)? {
            ParamsRecord::Tree { params, pruning, scoring } => {
                (TreeParams::from(params).into(), pruning, scoring)
            }
            ParamsRecord::Forest { params, pruning, scoring } => {
                (Self::from(params), pruning, scoring)
            }
        };
        params.pruning = pruning.0;
        Ok(params.with_scoring(scoring.into()))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
enum ModelRecord<'a> {
    Tree {
        params: TreeParamsRecord,
        pruning: PruningRecord,
        training: Cow<'a, Training>,
        class_factors: Option<Vec<ExactFloat>>,
        ensemble: Cow<'a, Ensemble>,
        #[serde(default)]
        scoring: ScoringRecord,
    },
    Forest {
        pruning: PruningRecord,
        forest: Cow<'a, Forest>,
    },
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let pruning = PruningRecord(self.params().pruning());
        let record = match self.forest() {
            Some(forest) => ModelRecord::Forest { pruning, forest: Cow::Borrowed(forest) },
            None => ModelRecord::Tree {
                params: self.params().tree().into(),
                pruning,
                training: Cow::Borrowed(self.training()),
                class_factors: (self.get_recorded_class_factors())
                    .map(|factors| factors.iter().copied().map(ExactFloat).collect()),
                ensemble: Cow::Borrowed(self.ensemble()),
                scoring: self.params().scoring().into(),
            },
        };
        record.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (model, PruningRecord(pruning)) = match ModelRecord::deserialize(deserializer)? {
            ModelRecord::Forest { pruning, forest } => (forest.into_owned().into(), pruning),
            ModelRecord::Tree { params, pruning, training, class_factors, ensemble, scoring } => {
                let model = Self::from_decoded_tree(
                    params.into(),
                    ensemble.into_owned(),
                    training.into_owned(),
                    class_factors.map(|factors| factors.into_iter().map(f64::from).collect()),
                );
                let model = model.map_err(D::Error::custom)?.with_recorded_scoring(scoring.into());
                (model.map_err(D::Error::custom)?, pruning)
            }
        };
        pruning.check().map_err(D::Error::custom)?;
        Ok(model.with_recorded_pruning(pruning))
    }
}
