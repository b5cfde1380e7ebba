use std::sync::Arc;

use arboret_data::metrics::{self, DecisionRule};
use arboret_data::{Column, Dataset, Error as DataError, Input, Labels, Schema};
use ndarray::Array2;
use rayon::prelude::*;

use crate::node_statistics::combine_importances;
use crate::outputs::{PREDICT, select_class};
use crate::{BatchPredictor, Calibration, Error, Outputs, Result, Tree};

/// One or more trees of one schema. It predicts the mean of their class probabilities or values,
/// after any [`Calibration`], and the class of its [`DecisionRule`] or else the most probable one.
#[derive(Clone, Debug, PartialEq)]
pub struct Ensemble {
    trees: Vec<Tree>,
    /// One for each tree, each less than [`Self::MAX_TREES`].
    tree_indices: Vec<usize>,
    /// Valid for the schema, as is `decision_rule`.
    calibration: Option<Calibration>,
    decision_rule: Option<DecisionRule>,
    /// `Some` if and only if there is one target, with two classes.
    minority_class: Option<usize>,
}

impl Ensemble {
    /// The maximum number of trees.
    pub const MAX_TREES: usize = 1_000_000;

    /// An ensemble whose trees have the indices 0, 1, 2, …
    ///
    /// # Errors
    ///
    /// If there are no trees or more than [`Self::MAX_TREES`], or their schemas differ.
    pub fn new(trees: Vec<Tree>) -> Result<Self> {
        Self::check_tree_count(trees.len())?;
        Tree::get_common_schema(&trees)?;
        Ok(Self::from_checked_trees(trees))
    }

    fn from_checked_trees(trees: Vec<Tree>) -> Self {
        let tree_indices = (0..trees.len()).collect();
        let minority_class = estimate_minority_class(&trees[0]);
        Self { trees, tree_indices, calibration: None, decision_rule: None, minority_class }
    }

    /// Checks that an ensemble can have `tree_count` trees.
    ///
    /// # Errors
    ///
    /// If `tree_count` is 0 or above [`Self::MAX_TREES`].
    pub fn check_tree_count(tree_count: usize) -> Result<()> {
        let is_valid = (1..=Self::MAX_TREES).contains(&tree_count);
        let expected = format_args!("from 1 to {}", Self::MAX_TREES);
        Ok(DataError::require(is_valid, "n_trees", tree_count, expected)?)
    }

    /// Sets the [`tree_indices`](Self::tree_indices).
    ///
    /// # Errors
    ///
    /// If there is not one index for each tree, or an index is not less than [`Self::MAX_TREES`].
    pub fn with_tree_indices(self, indices: impl IntoIterator<Item = usize>) -> Result<Self> {
        let tree_indices: Vec<_> = indices.into_iter().collect();
        let (count, expected) = (tree_indices.len(), self.trees.len());
        DataError::require(count == expected, "the number of tree indices", count, expected)?;
        let max_index = tree_indices.iter().copied().max().unwrap_or(0);
        let expected = format_args!("less than {}", Self::MAX_TREES);
        DataError::require(max_index < Self::MAX_TREES, "a tree index", max_index, expected)?;
        Ok(Self { tree_indices, ..self })
    }

    /// Appends the trees of `other`, with their indices and their shrinkage. The calibration, the
    /// decision rule and the minority class of `self` apply to the result.
    ///
    /// # Errors
    ///
    /// If the schemas differ, or there would be too many trees. The ensemble is then unchanged.
    pub fn append(&mut self, other: Self) -> Result<()> {
        if other.schema() != self.schema() {
            return Err(Error::MixedSchemas);
        }
        Self::check_tree_count(self.trees.len() + other.trees.len())?;
        self.trees.extend(other.trees);
        self.tree_indices.extend(other.tree_indices);
        Ok(())
    }

    /// An ensemble of the trees at these `positions` in [`trees`](Self::trees), with their indices.
    /// It keeps the calibration, the decision rule and the minority class.
    ///
    /// # Errors
    ///
    /// If `positions` is empty, or one is out of range.
    pub fn select_trees(&self, positions: &[usize]) -> Result<Self> {
        let max_position = positions.iter().copied().max().unwrap_or(0);
        let expected = format_args!("from 0 to {}", self.trees.len() - 1);
        DataError::require(max_position < self.trees.len(), "tree", max_position, expected)?;
        Self::check_tree_count(positions.len())?;
        Ok(Self {
            trees: positions.iter().map(|&position| self.trees[position].clone()).collect(),
            tree_indices: positions.iter().map(|&position| self.tree_indices[position]).collect(),
            decision_rule: self.decision_rule.clone(),
            ..*self
        })
    }

    /// The strength of [hierarchical shrinkage](Tree::shrinkage); 0 if there is none. If the trees
    /// have different strengths, it is that of the first.
    pub fn shrinkage(&self) -> f64 {
        self.trees[0].shrinkage()
    }

    /// Sets the [shrinkage](Tree::set_shrinkage) of every tree, in parallel.
    ///
    /// # Errors
    ///
    /// As [`Tree::set_shrinkage`]. An invalid `strength` leaves the ensemble unchanged.
    pub fn set_shrinkage(&mut self, strength: f64) -> Result<()> {
        self.shrink_trees(|_| strength)
    }

    /// `get_strength` takes the position of a tree.
    pub(crate) fn shrink_trees(
        &mut self,
        get_strength: impl Fn(usize) -> f64 + Sync,
    ) -> Result<()> {
        let changes = self.trees.iter_mut().enumerate();
        let changes = changes.map(|(position, tree)| (tree, get_strength(position)));
        let changes =
            Vec::from_iter(changes.filter(|(tree, strength)| tree.shrinkage() != *strength));
        if changes.is_empty() {
            return Ok(());
        }
        changes.into_par_iter().try_for_each(|(tree, strength)| tree.set_shrinkage(strength))
    }

    /// The calibration of the mean output.
    pub fn calibration(&self) -> Option<Calibration> {
        self.calibration
    }

    /// Replaces the [`calibration`](Self::calibration).
    ///
    /// # Errors
    ///
    /// As [`Calibration::check`]. The ensemble is then unchanged.
    pub fn set_calibration(&mut self, calibration: Option<Calibration>) -> Result<()> {
        calibration.map_or(Ok(()), |calibration| calibration.check(self.schema()))?;
        self.calibration = calibration;
        Ok(())
    }

    /// The rule that selects a class from the calibrated probabilities.
    pub fn decision_rule(&self) -> Option<&DecisionRule> {
        self.decision_rule.as_ref()
    }

    /// Replaces the [`decision_rule`](Self::decision_rule); `None` selects the most probable class.
    ///
    /// # Errors
    ///
    /// As [`DecisionRule::check`]. The ensemble is then unchanged.
    pub fn set_decision_rule(&mut self, rule: Option<DecisionRule>) -> Result<()> {
        rule.as_ref().map_or(Ok(()), |rule| rule.check(self.schema()))?;
        self.decision_rule = rule;
        Ok(())
    }

    /// The default class of metrics, thresholds and explanations: that of the threshold if there is
    /// one, and otherwise the [`minority_class`](Self::minority_class).
    pub fn get_positive_class(&self) -> Option<usize> {
        match self.decision_rule {
            Some(DecisionRule::Threshold { class, .. }) => Some(class),
            _ => self.minority_class,
        }
    }

    /// The minority class of the training rows; `None` unless there is one target, with two
    /// classes. Unless it was recorded, it is the class with less weight in the first tree.
    pub fn minority_class(&self) -> Option<usize> {
        self.minority_class
    }

    /// Replaces the [`minority_class`](Self::minority_class).
    ///
    /// # Errors
    ///
    /// Unless there is one target with two classes, and `class` is 0 or 1.
    pub fn set_minority_class(&mut self, class: usize) -> Result<()> {
        let is_valid = self.minority_class.is_some() && class < 2;
        let expected = "0 or 1, for one target with two classes";
        DataError::require(is_valid, "the minority class", class, expected)?;
        self.minority_class = Some(class);
        Ok(())
    }

    /// Records the [`minority_class`](Self::minority_class) among the rows of `training` that
    /// have a positive weight, as class weights and balanced sampling hide it in the leaves. It does
    /// nothing unless the trees and `training` have the same two classes.
    pub fn record_minority_class(&mut self, training: &Labels) {
        if self.minority_class.is_none() || training.schema().classes() != self.schema().classes() {
            return;
        }
        let mut row_counts = [0.0; 2];
        for (row, &code) in training.target().codes().unwrap_or_default().iter().enumerate() {
            row_counts[code as usize] += f64::from(training.weight(row) > 0.0);
        }
        self.minority_class = metrics::select_positive_class(&row_counts);
    }

    /// Applies the calibration and the decision rule to `means`, the mean outputs of some of the
    /// trees, as [`BatchPredictor`] gives them.
    ///
    /// # Errors
    ///
    /// If `means` are outputs of another target.
    pub fn finish_outputs(&self, mut means: Outputs) -> Result<Outputs> {
        means.check_schema(self.schema())?;
        if let Some(calibration) = self.calibration {
            means.calibrate(calibration);
        }
        Ok(means.with_checked_rule(self.decision_rule.clone()))
    }

    /// The class that is predicted for one row's `probabilities`, as
    /// [`predict_row`](Self::predict_row) gives them.
    ///
    /// # Panics
    ///
    /// May panic if there is not one probability for each class.
    pub fn select_class(&self, probabilities: &[f64]) -> usize {
        select_class(probabilities, self.decision_rule())
    }

    /// The trees.
    pub fn trees(&self) -> &[Tree] {
        &self.trees
    }

    /// The trees, by value.
    pub fn into_trees(self) -> Vec<Tree> {
        self.trees
    }

    /// Each tree's index in the forest that it was grown for. It differs from the tree's position
    /// if the ensemble is a part or a subset of that forest.
    pub fn tree_indices(&self) -> &[usize] {
        &self.tree_indices
    }

    /// The features and target of the trees.
    pub fn schema(&self) -> &Arc<Schema> {
        self.trees[0].schema()
    }

    /// The class probabilities or the value of each row.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema.
    pub fn outputs(&self, input: &impl Input) -> Result<Outputs> {
        let rows = input.rows(self.schema())?;
        let outputs = BatchPredictor::new(&self.trees, &rows)?
            .compute_calibrated_outputs(self.calibration)?;
        Ok(outputs.with_checked_rule(self.decision_rule.clone()))
    }

    /// The predicted class or value of each row.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema, or there are several targets.
    pub fn predict(&self, input: &impl Input) -> Result<Column> {
        let rows = input.rows(self.schema())?;
        self.schema().require_single_target(PREDICT)?;
        BatchPredictor::new(&self.trees, &rows)?
            .predict_with(self.calibration, self.decision_rule())
    }

    /// The class that `rule`, instead of the stored rule, selects for each row.
    ///
    /// # Errors
    ///
    /// If `input` or `rule` does not match the schema.
    pub fn predict_with_rule(&self, input: &impl Input, rule: &DecisionRule) -> Result<Column> {
        rule.check(self.schema())?;
        let rows = input.rows(self.schema())?;
        BatchPredictor::new(&self.trees, &rows)?.predict_with(self.calibration, Some(rule))
    }

    /// The predicted class or value of each row, for each target.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema.
    pub fn predict_targets(&self, input: &impl Input) -> Result<Vec<Column>> {
        match self.schema().is_multi_output() {
            true => Ok(self.outputs(input)?.predict_targets()),
            false => Ok(vec![self.predict(input)?]),
        }
    }

    /// The class probabilities, with one row for each input row and one column for each class.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema, the target is numeric, or there are several targets.
    pub fn predict_proba(&self, input: &impl Input) -> Result<Array2<f64>> {
        self.outputs(input)?.into_probabilities()
    }

    /// Writes one row's class probabilities, or its value, into `output`, with no thread pool.
    ///
    /// # Errors
    ///
    /// If `row` or `output` has the wrong length.
    pub fn predict_row(&self, row: &[f64], output: &mut [f64]) -> Result<()> {
        Tree::mean_of_row(&self.trees, row, output)?;
        if let Some(calibration) = self.calibration {
            calibration.apply(output);
        }
        Ok(())
    }

    /// Accuracy, or R² for regression; with several targets, subset accuracy or the mean R².
    ///
    /// # Errors
    ///
    /// If `data` does not match the schema.
    pub fn score(&self, data: &Dataset<'_>) -> Result<f64> {
        Ok(metrics::score_predictions(data, self.schema(), &self.predict_targets(data)?)?)
    }

    /// Mean decrease in impurity (MDI), in schema order: the normalised sum of each tree's
    /// [`importances`](Tree::importances). All zero if no split decreases the impurity.
    pub fn importances(&self) -> Vec<f64> {
        const TREES_PER_BATCH: usize = 64;
        let batches = self.trees.chunks(TREES_PER_BATCH);
        combine_importances(batches.flat_map(|trees| match trees {
            [tree] => vec![tree.importances()],
            _ => trees.par_iter().map(Tree::importances).collect(),
        }))
    }

    /// Feature names with their [importances](Self::importances), the largest first.
    pub fn feature_importances(&self) -> Vec<(&str, f64)> {
        self.schema().ranked(&self.importances())
    }
}

impl From<Tree> for Ensemble {
    fn from(tree: Tree) -> Self {
        Self::from_checked_trees(vec![tree])
    }
}

/// Of two classes, the one with less weight in the leaves of `tree`; the second in a tie.
pub(crate) fn estimate_minority_class(tree: &Tree) -> Option<usize> {
    let schema = tree.schema();
    schema.classes().filter(|classes| classes.len() == 2 && !schema.is_multi_output())?;
    let mut weights = [0.0; 2];
    for summary in (0..tree.n_nodes()).filter_map(|node| tree.leaf_summary(node)) {
        summary.classes().for_each(|(class, weight)| weights[class] += weight);
    }
    metrics::select_positive_class(&weights)
}
