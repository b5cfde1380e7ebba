//! Cross-validated scores as a function of a hyperparameter, and the rules that select a value.

use crate::{Measure, RELATIVE_TOLERANCE};

/// The rule that selects a point of a [`Curve`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Choice {
    /// The minimum error. Ties go to the simplest tree.
    Minimum,
    /// The simplest tree whose score is within one standard error of the best.
    #[default]
    OneStandardError,
}

/// The cross-validated score of one hyperparameter value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Point<S> {
    /// A depth, a leaf size or an alpha.
    pub setting: S,
    /// The mean over the folds of the curve's [measure](Curve::measure), and over the targets. Row
    /// and class weights apply.
    pub score: f64,
    /// The standard error of that mean.
    pub standard_error: f64,
    /// The mean number of leaves of the folds' trees.
    pub leaves: f64,
}

/// A validation curve. It has at least one point.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve<S> {
    pub(crate) points: Vec<Point<S>>,
    pub(crate) measure: Measure,
}

impl<S> Curve<S> {
    /// The points, from the simplest tree to the most complex.
    pub fn points(&self) -> &[Point<S>] {
        &self.points
    }

    /// What the scores measure.
    pub fn measure(&self) -> Measure {
        self.measure
    }

    /// The point with the best score. Ties go to the simplest tree.
    pub fn best(&self) -> &Point<S> {
        self.find_first_with_utility(
            self.points.iter().map(|point| self.get_utility(point)).fold(f64::MIN, f64::max),
        )
    }

    /// The simplest point within one standard error of the best.
    pub fn simplest(&self) -> &Point<S> {
        let best = self.best();
        self.find_first_with_utility(self.get_utility(best) - best.standard_error)
    }

    /// The point that `choice` selects.
    pub fn choose(&self, choice: Choice) -> &Point<S> {
        match choice {
            Choice::Minimum => self.best(),
            Choice::OneStandardError => self.simplest(),
        }
    }

    /// The score of `point`, negated if lower is better.
    pub(crate) fn get_utility(&self, point: &Point<S>) -> f64 {
        if self.measure.is_higher_better() { point.score } else { -point.score }
    }

    fn find_first_with_utility(&self, utility: f64) -> &Point<S> {
        let min_utility = utility - RELATIVE_TOLERANCE * utility.abs();
        let first = self.points.iter().find(|point| self.get_utility(point) >= min_utility);
        first.unwrap_or(&self.points[0])
    }
}
