//! Choosing `max_depth` and `min_samples_leaf` by cross-validation.

use arboret_data::Dataset;
use arboret_tree::{Observer, Result, TreeParams};

use crate::{Curve, Point, Scoring, depth_curve_with, leaf_size_curve_with};

/// The result of [`tune_tree`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TreeSearch {
    /// The scores against `max_depth`. The chosen depth is the [simplest](Curve::simplest).
    pub depth: Curve<usize>,
    /// The scores against `min_samples_leaf`, at the chosen depth.
    pub leaf_size: Curve<usize>,
    /// The chosen point of `leaf_size`.
    pub chosen: Point<usize>,
    /// The parameters with the chosen depth and leaf size.
    pub params: TreeParams,
}

/// Chooses the smallest `max_depth`, and then the largest `min_samples_leaf`, whose scores are
/// within one standard error of the best. Progress restarts for each of the two curves.
///
/// # Errors
///
/// If `fold_count` or a parameter is out of range, or `observer` cancels.
pub fn tune_tree(
    params: &TreeParams,
    data: &Dataset<'_>,
    fold_count: usize,
    observer: &dyn Observer,
) -> Result<TreeSearch> {
    tune_tree_with(params, data, &Scoring::from_fold_count(fold_count), observer)
}

/// As [`tune_tree`], with a metric, costs or folds.
///
/// # Errors
///
/// As [`depth_curve_with`].
pub fn tune_tree_with(
    params: &TreeParams,
    data: &Dataset<'_>,
    scoring: &Scoring,
    observer: &dyn Observer,
) -> Result<TreeSearch> {
    let depth = depth_curve_with(params, data, scoring, observer)?;
    let params = params.clone().max_depth(depth.simplest().setting);
    let leaf_size = leaf_size_curve_with(&params, data, scoring, observer)?;
    // Apply the bounds of both curves, so that the two steps cannot each lose a standard error.
    let min_utility = depth.get_utility(depth.best()) - depth.best().standard_error;
    let mut candidates =
        leaf_size.points().iter().skip_while(|&point| point != leaf_size.simplest());
    let chosen = *candidates
        .find(|point| leaf_size.get_utility(point) >= min_utility)
        .unwrap_or(leaf_size.best());
    Ok(TreeSearch { depth, leaf_size, chosen, params: params.min_samples_leaf(chosen.setting) })
}
