//! A fitted model whose trees may be in a scratch file.

use std::ops::Range;

use arboret_data::metrics::DecisionRule;
use arboret_disk::DatasetRef;
use arboret_forest::{ForestSize, SpilledForest};
use arboret_prune::Pruning;
use arboret_tree::Outputs;

use crate::{Error, Fit, Model, ModelInfo, ModelParams, Result};

/// The result of [`ModelParams::fit_stored`]. If the table was on disk or the forest exceeds the
/// memory limit, its trees are in a scratch file. It can be saved and described within the limit
/// either way; prediction needs [`into_model`](Self::into_model).
#[derive(Debug)]
pub struct StoredModel(Storage);

#[derive(Debug)]
enum Storage {
    Memory(Box<Fit>),
    Spilled(Box<SpilledForest>, Box<ModelParams>),
}

impl StoredModel {
    pub(crate) fn from_spilled(forest: Box<SpilledForest>, pruning: Pruning) -> Self {
        let params = ModelParams::from(forest.params().clone()).with_pruning(pruning);
        Self(Storage::Spilled(forest, params.into()))
    }

    /// Whether the trees are in a scratch file.
    pub fn is_spilled(&self) -> bool {
        self.as_fit().is_none()
    }

    /// The fit, unless the trees are in a scratch file. A single tree never is.
    pub fn as_fit(&self) -> Option<&Fit> {
        match &self.0 {
            Storage::Memory(fit) => Some(fit),
            Storage::Spilled(..) => None,
        }
    }

    /// Everything but the trees.
    pub fn get_info(&self) -> ModelInfo<'_> {
        match &self.0 {
            Storage::Memory(fit) => fit.model.get_info(),
            Storage::Spilled(forest, params) => {
                ModelInfo { params, training: forest.training(), ensemble: forest.get_info() }
            }
        }
    }

    /// The size of the trees.
    pub fn measure_size(&self) -> ForestSize {
        match &self.0 {
            Storage::Memory(fit) => ForestSize::measure(fit.model.trees()),
            Storage::Spilled(forest, _) => forest.measure_size(),
        }
    }

    /// As [`Model::importances`].
    pub fn compute_importances(&self) -> Vec<f64> {
        match &self.0 {
            Storage::Memory(fit) => fit.model.importances(),
            Storage::Spilled(forest, _) => forest.compute_importances(),
        }
    }

    /// Calls `visit` with the out-of-bag outputs of consecutive blocks of the training table `data`.
    ///
    /// # Errors
    ///
    /// If the model is a single tree, `data` is not its training table, or the disk or `visit` fails.
    pub fn visit_oob_outputs(
        &self,
        data: DatasetRef<'_>,
        visit: impl FnMut(Range<usize>, &Outputs) -> Result<()>,
    ) -> Result<()> {
        match &self.0 {
            Storage::Memory(fit) => {
                fit.model.forest().ok_or(Error::NoOutOfBag)?.visit_oob_outputs(data, visit)
            }
            Storage::Spilled(forest, _) => forest.visit_oob_outputs(data, visit),
        }
    }

    /// As [`Model::with_decision_rule`], and then updates the out-of-bag score by the training table
    /// `data`.
    ///
    /// # Errors
    ///
    /// As that method, or if the disk fails.
    pub fn with_decision_rule(
        self,
        rule: Option<DecisionRule>,
        data: DatasetRef<'_>,
    ) -> Result<Self> {
        Ok(Self(match self.0 {
            Storage::Memory(mut fit) => {
                fit.model = fit.model.with_decision_rule(rule)?;
                if fit.model.forest().is_some_and(|forest| forest.oob_score().is_none()) {
                    fit.model.update_dataset_oob_score(data)?;
                }
                Storage::Memory(fit)
            }
            Storage::Spilled(forest, params) => {
                Storage::Spilled(forest.with_decision_rule(rule, data)?.into(), params)
            }
        }))
    }

    /// The fit, with its trees in memory.
    ///
    /// # Errors
    ///
    /// If the trees exceed the memory limit of the fit, or the disk fails.
    pub fn into_fit(self) -> Result<Fit> {
        match self.0 {
            Storage::Memory(fit) => Ok(*fit),
            Storage::Spilled(forest, params) => {
                Ok(Fit::from_forest(forest.into_forest()?, params.pruning()))
            }
        }
    }

    /// The model, with its trees in memory.
    ///
    /// # Errors
    ///
    /// As [`into_fit`](Self::into_fit).
    pub fn into_model(self) -> Result<Model> {
        Ok(self.into_fit()?.model)
    }

    /// As [`Model::save`], with the same bytes. Spilled trees are loaded one at a time.
    ///
    /// # Errors
    ///
    /// As that method, or if the scratch file cannot be read.
    #[cfg(feature = "io")]
    pub fn save(&self, path: impl AsRef<std::path::Path>) -> Result<()> {
        self.save_to(arboret_io::OutputFile::create(path, None::<&std::path::Path>)?)
    }

    /// As [`save`](Self::save), to a file that was opened before training to validate its path.
    ///
    /// # Errors
    ///
    /// As `save`.
    #[cfg(feature = "io")]
    pub fn save_to(&self, mut file: arboret_io::OutputFile) -> Result<()> {
        match &self.0 {
            Storage::Memory(fit) => fit.model.save_to(file),
            Storage::Spilled(forest, params) => {
                forest.write_model(&mut file, |sections| params.add_sections(sections))?;
                Ok(file.commit()?)
            }
        }
    }
}

impl From<Fit> for StoredModel {
    fn from(fit: Fit) -> Self {
        Self(Storage::Memory(fit.into()))
    }
}
