//! Decides which predictions of a table give an unbiased score.

use arboret_data::overlap::{DuplicateRows, Overlap, OverlapKind};
use arboret_data::{Dataset, metrics};
use arboret_forest::{Forest, Result, Training};
use arboret_tree::Outputs;
use arboret_tree::model::Ensemble;

/// A fitted model, with the record of its training.
#[derive(Clone, Copy, Debug)]
pub enum AnalyzedModel<'a> {
    /// The ensemble of a single tree. [`Training::of`] returns the record for its training data.
    Tree(&'a Ensemble, &'a Training),
    /// A forest.
    Forest(&'a Forest),
}

impl<'a> AnalyzedModel<'a> {
    /// The trees, with the calibration and the decision rule.
    pub fn ensemble(self) -> &'a Ensemble {
        match self {
            Self::Tree(ensemble, _) => ensemble,
            Self::Forest(forest) => forest.ensemble(),
        }
    }

    /// The record of training.
    pub fn training(self) -> &'a Training {
        match self {
            Self::Tree(_, training) => training,
            Self::Forest(forest) => forest.training(),
        }
    }
}

/// How a model is scored on a table, or why it is not.
#[derive(Clone, Debug)]
pub enum Evaluation {
    /// The table is a forest's training table, and is scored out of bag.
    OutOfBag {
        /// Duplicate training rows, if they inflate the scores.
        duplicates: Option<DuplicateRows>,
    },
    /// The table is held out or unverified, and is scored with all trees.
    OtherRows(Overlap),
    /// Not scored: the table includes training rows, but is not the training table.
    Overlapping(Overlap),
    /// Not scored: it is the training table of a single tree.
    SingleTree,
    /// Not scored: it is the training table, and no row is out of bag.
    NoOutOfBagRows,
    /// Not scored: there is no table.
    NoData,
}

/// Returns the evaluation, and the outputs to score if there are any.
pub fn evaluate(
    model: AnalyzedModel<'_>,
    data: &Dataset<'_>,
) -> Result<(Evaluation, Option<Outputs>)> {
    let schema = model.ensemble().schema();
    let overlap = model.training().measure_overlap(schema, data)?;
    Ok(match (overlap.kind, model) {
        (OverlapKind::Overlapping, _) => (Evaluation::Overlapping(overlap), None),
        (OverlapKind::HeldOut | OverlapKind::Unverified, _) => {
            (Evaluation::OtherRows(overlap), Some(model.ensemble().outputs(data)?))
        }
        (OverlapKind::Training, AnalyzedModel::Tree(..)) => (Evaluation::SingleTree, None),
        (OverlapKind::Training, AnalyzedModel::Forest(forest)) => {
            let outputs = forest.predict_oob(data)?;
            let score = metrics::score(data.target(), &outputs.predictions(), data.weights());
            if score.is_ok_and(|score| !score.is_nan()) {
                (Evaluation::OutOfBag { duplicates: DuplicateRows::find_in(data) }, Some(outputs))
            } else {
                (Evaluation::NoOutOfBagRows, None)
            }
        }
    })
}
