//! A borrowed model, as exports and explanations read it.

use arboret_data::metrics::{DecisionRule, argmax};

use crate::{Calibration, Ensemble, LeafValue, Result, Tree};

/// Borrowed trees, with the calibration and the decision rule that apply to their mean output.
/// It converts from an [`Ensemble`], and from bare trees, which have neither.
#[derive(Clone, Copy, Debug)]
pub struct EnsembleView<'a> {
    trees: &'a [Tree],
    /// Valid for the schema of the first tree, as is `decision_rule`.
    calibration: Option<Calibration>,
    decision_rule: Option<&'a DecisionRule>,
}

impl<'a> EnsembleView<'a> {
    /// The trees. Bare trees are unchecked: there may be none, and their schemas may differ.
    pub fn trees(&self) -> &'a [Tree] {
        self.trees
    }

    /// The calibration of the mean output.
    pub fn calibration(&self) -> Option<Calibration> {
        self.calibration
    }

    /// The rule that selects a class; `None` selects the most probable one.
    pub fn decision_rule(&self) -> Option<&'a DecisionRule> {
        self.decision_rule
    }

    /// The calibrated outputs of a model whose only tree predicts `value`.
    ///
    /// # Panics
    ///
    /// If there are no trees. May panic if `value` belongs to another schema.
    pub fn compute_leaf_outputs(&self, value: LeafValue<'_>) -> Vec<f64> {
        let mut outputs = vec![0.0; self.trees[0].schema().n_outputs()];
        value.outputs().for_each(|(index, output)| outputs[index] = output);
        if let Some(calibration) = self.calibration {
            calibration.apply(&mut outputs);
        }
        outputs
    }

    /// The class of a model whose only tree predicts `value`; `None` for regression, and for a
    /// value of several targets.
    ///
    /// # Panics
    ///
    /// May panic if `value` belongs to another schema.
    pub fn select_leaf_class(&self, value: LeafValue<'_>) -> Option<usize> {
        let most_probable = value.class()?;
        Some(match (self.calibration, self.decision_rule) {
            (None, None) => most_probable,
            (_, None) => argmax(&self.compute_leaf_outputs(value)),
            (_, Some(rule)) => rule.select_class(&self.compute_leaf_outputs(value)),
        })
    }

    /// Replaces the decision rule.
    ///
    /// # Errors
    ///
    /// If there are no trees, their schemas differ, or `rule` does not suit their schema.
    pub fn with_decision_rule(self, rule: Option<&'a DecisionRule>) -> Result<Self> {
        let schema = Tree::get_common_schema(self.trees)?;
        rule.map_or(Ok(()), |rule| rule.check(schema))?;
        Ok(Self { decision_rule: rule, ..self })
    }
}

impl<'a> From<&'a Ensemble> for EnsembleView<'a> {
    fn from(ensemble: &'a Ensemble) -> Self {
        let (calibration, decision_rule) = (ensemble.calibration(), ensemble.decision_rule());
        Self { trees: ensemble.trees(), calibration, decision_rule }
    }
}

impl<'a> From<&'a [Tree]> for EnsembleView<'a> {
    fn from(trees: &'a [Tree]) -> Self {
        Self { trees, calibration: None, decision_rule: None }
    }
}

impl<'a, const N: usize> From<&'a [Tree; N]> for EnsembleView<'a> {
    fn from(trees: &'a [Tree; N]) -> Self {
        trees.as_slice().into()
    }
}

impl<'a> From<&'a Vec<Tree>> for EnsembleView<'a> {
    fn from(trees: &'a Vec<Tree>) -> Self {
        trees.as_slice().into()
    }
}
