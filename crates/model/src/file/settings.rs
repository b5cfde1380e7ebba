//! What an ensemble holds besides the nodes of its trees, for the model file and for serde.

use arboret_data::Error as DataError;
use arboret_data::metrics::DecisionRule;
use arboret_data::serialization::ExactFloat;
use serde::{Deserialize, Serialize};

use super::header::EnsembleHeader;
use crate::ensemble::estimate_minority_class;
use crate::{Calibration, Ensemble, Result, Tree};

/// Each field is a section of the model file, which is absent if the field is `None`.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SettingsRecord {
    /// One strength for all trees, or one for each.
    pub shrinkage: Option<Vec<ExactFloat>>,
    pub calibration: Option<CalibrationRecord>,
    pub decision_rule: Option<DecisionRule>,
    /// `None` if the leaves of the first tree give the same class.
    pub minority_class: Option<usize>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum CalibrationRecord {
    Power(ExactFloat),
    Linear { intercept: ExactFloat, slope: ExactFloat },
}

impl SettingsRecord {
    /// The settings of bare `trees`, of which there is at least one.
    pub fn from_trees(trees: &[Tree]) -> Self {
        Self::from_strengths(trees.iter().map(Tree::shrinkage))
    }

    fn from_strengths(strengths: impl IntoIterator<Item = f64>) -> Self {
        let mut strengths = Vec::from_iter(strengths.into_iter().map(ExactFloat));
        if strengths.iter().all(|strength| *strength == strengths[0]) {
            strengths.truncate(1);
        }
        Self { shrinkage: (strengths != [ExactFloat(0.0)]).then_some(strengths), ..Self::default() }
    }

    pub fn from_header(header: &EnsembleHeader, first_tree: &Tree) -> Self {
        let is_recorded = |&class: &usize| Some(class) != estimate_minority_class(first_tree);
        Self {
            calibration: header.calibration.map(Into::into),
            decision_rule: header.decision_rule.clone(),
            minority_class: header.minority_class.filter(is_recorded),
            ..Self::from_strengths([header.shrinkage])
        }
    }

    pub fn from_ensemble(ensemble: &Ensemble) -> Self {
        let (header, trees) = (EnsembleHeader::from(ensemble), ensemble.trees());
        Self {
            shrinkage: Self::from_trees(trees).shrinkage,
            ..Self::from_header(&header, &trees[0])
        }
    }

    /// Validates the settings, and applies them to an `ensemble` that has its leaf values.
    pub fn apply_to_ensemble(self, ensemble: &mut Ensemble) -> Result<()> {
        let Self { shrinkage, calibration, decision_rule, minority_class } = self;
        if let Some(strengths) = shrinkage {
            let (count, tree_count) = (strengths.len(), ensemble.trees().len());
            let (name, expected) =
                ("the number of shrinkage strengths", format!("1 or {tree_count}"));
            DataError::require(count == 1 || count == tree_count, name, count, expected)?;
            ensemble.shrink_trees(|position| strengths[position % count].0)?;
        }
        ensemble.set_calibration(calibration.map(Into::into))?;
        ensemble.set_decision_rule(decision_rule)?;
        minority_class.map_or(Ok(()), |class| ensemble.set_minority_class(class))
    }
}

impl From<Calibration> for CalibrationRecord {
    fn from(calibration: Calibration) -> Self {
        match calibration {
            Calibration::Power(exponent) => Self::Power(exponent.into()),
            Calibration::Linear { intercept, slope } => {
                Self::Linear { intercept: intercept.into(), slope: slope.into() }
            }
        }
    }
}

impl From<CalibrationRecord> for Calibration {
    fn from(record: CalibrationRecord) -> Self {
        match record {
            CalibrationRecord::Power(exponent) => Self::Power(exponent.0),
            CalibrationRecord::Linear { intercept, slope } => {
                Self::Linear { intercept: intercept.0, slope: slope.0 }
            }
        }
    }
}
