use std::sync::Arc;

use arboret_data::Schema;
use arboret_forest::{EnsembleInfo, Training};

use crate::{Model, ModelParams};

/// Everything of a fitted model but its trees, from [`Model::get_info`] or
/// [`StoredModel::get_info`](crate::StoredModel::get_info).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ModelInfo<'a> {
    /// As [`Model::params`].
    pub params: &'a ModelParams,
    /// As [`Model::training`].
    pub training: &'a Training,
    /// The shrinkage, the calibration, the decision rule and the number of trees.
    pub ensemble: EnsembleInfo<'a>,
}

impl<'a> ModelInfo<'a> {
    /// As [`Model::schema`].
    pub fn schema(self) -> &'a Arc<Schema> {
        self.ensemble.schema
    }
}

impl Model {
    /// Everything but the trees.
    pub fn get_info(&self) -> ModelInfo<'_> {
        ModelInfo {
            params: self.params(),
            training: self.training(),
            ensemble: self.ensemble().into(),
        }
    }
}
