//! A fitted forest whose trees may be in a scratch file.

use std::ops::Range;
use std::sync::Arc;

use arboret_data::Schema;
use arboret_data::metrics::DecisionRule;
use arboret_disk::DatasetRef;
#[cfg(feature = "serde")]
use arboret_model::file::{SectionWriter, StreamError, write_stored_model};
use arboret_model::{Calibration, Criterion, Ensemble, Outputs};

use crate::spilled::SpilledTrees;
use crate::{Error, Forest, ForestParams, ForestSize, Result, Training};

/// The settings of an [`Ensemble`], without its trees.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct EnsembleInfo<'a> {
    /// The features and the targets.
    pub schema: &'a Arc<Schema>,
    /// The number of trees.
    pub tree_count: usize,
    /// The criterion of the first tree.
    pub criterion: &'a Criterion,
    /// As [`Ensemble::shrinkage`].
    pub shrinkage: f64,
    /// As [`Ensemble::calibration`].
    pub calibration: Option<Calibration>,
    /// As [`Ensemble::decision_rule`].
    pub decision_rule: Option<&'a DecisionRule>,
    /// As [`Ensemble::get_positive_class`].
    pub positive_class: Option<usize>,
}

impl<'a> From<&'a Ensemble> for EnsembleInfo<'a> {
    fn from(ensemble: &'a Ensemble) -> Self {
        Self {
            schema: ensemble.schema(),
            tree_count: ensemble.trees().len(),
            criterion: ensemble.trees()[0].criterion(),
            shrinkage: ensemble.shrinkage(),
            calibration: ensemble.calibration(),
            decision_rule: ensemble.decision_rule(),
            positive_class: ensemble.get_positive_class(),
        }
    }
}

/// The result of [`ForestParams::fit_stored`].
#[derive(Debug)]
pub enum StoredForest {
    /// The trees are in memory.
    Memory(Box<Forest>),
    /// The trees are in a scratch file.
    Spilled(Box<SpilledForest>),
}

impl StoredForest {
    /// With `trees`, those of `forest` are placeholders.
    pub(crate) fn new(forest: Forest, trees: Option<SpilledTrees>) -> Self {
        match trees {
            Some(trees) => Self::Spilled(SpilledForest { header: forest, trees }.into()),
            None => Self::Memory(forest.into()),
        }
    }

    /// The forest with its trees in memory.
    ///
    /// # Errors
    ///
    /// As [`SpilledForest::into_forest`].
    pub fn into_forest(self) -> Result<Forest> {
        match self {
            Self::Memory(forest) => Ok(*forest),
            Self::Spilled(forest) => forest.into_forest(),
        }
    }
}

/// A forest whose trees are in a scratch file. It can be described and saved, and must be
/// [loaded](Self::into_forest) to predict.
#[derive(Debug)]
pub struct SpilledForest {
    /// Each of its trees is a placeholder of one leaf, so it is never exposed.
    header: Forest,
    trees: SpilledTrees,
}

impl SpilledForest {
    /// As [`Forest::params`].
    pub fn params(&self) -> &ForestParams {
        self.header.params()
    }

    /// As [`Forest::training`].
    pub fn training(&self) -> &Training {
        self.header.training()
    }

    /// The schema and the settings.
    pub fn get_info(&self) -> EnsembleInfo<'_> {
        self.header.ensemble().into()
    }

    /// The size of the trees.
    pub fn measure_size(&self) -> ForestSize {
        self.trees.measure_size()
    }

    /// As [`Forest::importances`].
    pub fn compute_importances(&self) -> Vec<f64> {
        self.trees.compute_importances()
    }

    /// As [`Forest::visit_oob_outputs`].
    ///
    /// # Errors
    ///
    /// As that method.
    pub fn visit_oob_outputs<E: From<Error>>(
        &self,
        data: DatasetRef<'_>,
        visit: impl FnMut(Range<usize>, &Outputs) -> Result<(), E>,
    ) -> Result<(), E> {
        self.header.require_training_table(data)?;
        self.header.stream_oob_outputs(data, Some(&self.trees), &(), visit)
    }

    /// As [`Forest::with_decision_rule`], and then updates the out-of-bag score if `data` is the
    /// training table.
    ///
    /// # Errors
    ///
    /// As that method, or if the disk fails.
    pub fn with_decision_rule(
        self,
        rule: Option<DecisionRule>,
        data: DatasetRef<'_>,
    ) -> Result<Self> {
        let Self { header, trees } = self;
        let mut header = header.with_decision_rule(rule)?;
        if header.oob_score().is_none() {
            header.refresh_oob_score(data, Some(&trees))?;
        }
        Ok(Self { header, trees })
    }

    /// The forest with its trees in memory.
    ///
    /// # Errors
    ///
    /// [`Error::ForestTooLarge`] if they exceed the memory limit of the fit, or if the disk fails.
    pub fn into_forest(self) -> Result<Forest> {
        Ok(Forest { ensemble: self.trees.load_ensemble(&self.header.ensemble)?, ..self.header })
    }

    /// Writes the bytes of [`Forest::save`], and any sections that `add_sections` appends. Large trees
    /// are loaded one at a time.
    ///
    /// # Errors
    ///
    /// If `output` or the scratch file fails.
    #[cfg(feature = "serde")]
    pub fn write_model(
        &self,
        output: &mut (impl std::io::Write + std::io::Seek),
        add_sections: impl FnOnce(&mut SectionWriter),
    ) -> Result<(), StreamError> {
        let mut sections = crate::file::encode_forest_sections(&self.header);
        add_sections(&mut sections);
        let load_tree = |position| {
            self.trees.load_tree(position).map_err(|error| std::io::Error::other(error).into())
        };
        arboret_data::memory::release_free_memory();
        write_stored_model(
            output,
            &self.trees.create_file_header(&self.header.ensemble),
            load_tree,
            sections,
        )
    }
}
