//! Path-dependent TreeSHAP, as an integral.
//!
//! On the path to a leaf, let `z` be the fraction of the training weight that passes a
//! feature's tests, and `p` the fraction of the explained row that does. A Shapley weight is a Beta
//! integral, so a leaf of value `v` gives feature `i`
//!
//! ```text
//! v (p_i - z_i) ∫ Π f_j(t) dt   over 0 < t < 1 and j ≠ i,   with f_j(t) = z_j (1 - t) + p_j t.
//! ```
//!
//! The integrand is a polynomial, so Gauss-Legendre quadrature is exact with half as many points
//! as a path has distinct features. Every factor is positive, so the products lose no precision
//! at any depth. They are built on the way down the tree, and summed on the way up.

mod kernel;
mod plan;
mod quadrature;

use arboret_data::Input;
use arboret_data::memory::{require_available, try_vec};
use arboret_forest::Result;
use arboret_tree::Tree;
use arboret_tree::model::{Calibration, EnsembleView};
use ndarray::Array3;
use rayon::prelude::*;

use crate::working_memory::{estimate_concurrent_bytes, estimate_node_statistics_bytes};
use kernel::{LANES, Workspace};
use plan::{TreePlan, is_binary};

/// Each feature's contribution to each prediction.
#[derive(Clone, Debug, PartialEq)]
pub struct Shap {
    /// The mean output over the training rows: for each target, one probability for each class or
    /// one value.
    pub base: Vec<f64>,
    /// Indexed by row, feature and output. With the base, a row's values add up to its output.
    pub values: Array3<f64>,
    /// Whether the model has a [power calibration](Calibration::Power), which is not additive. The
    /// values then add up to the trees' mean probability before calibration.
    pub is_before_calibration: bool,
}

/// The exact Shapley values of the trees' mean output, where a feature that is left out follows
/// every branch in proportion to its training weight.
///
/// `model` is an ensemble or a slice of trees. The values include a linear calibration, but
/// [not a power calibration](Shap::is_before_calibration).
///
/// # Errors
///
/// If there are no trees or their schemas differ, or `input` does not match them.
pub fn shap<'a>(model: impl Into<EnsembleView<'a>>, input: &impl Input) -> Result<Shap> {
    const TREES_PER_BATCH: usize = 16;
    let model = model.into();
    let trees = model.trees();
    let schema = Tree::get_common_schema(trees)?;
    let rows = input.rows(schema)?;
    let (n_features, width) = (schema.features().len(), schema.n_outputs());
    let mut base = vec![0.0; width];
    let mut values =
        try_vec(rows.n_rows().saturating_mul(n_features * width), 0.0, "the SHAP values")?;
    for group in trees.chunks(TREES_PER_BATCH) {
        let plan_bytes: usize = group.iter().map(TreePlan::estimate_bytes).sum();
        let scratch_bytes = estimate_concurrent_bytes(group, estimate_node_statistics_bytes)
            + rayon::current_num_threads() * LANES * n_features * width * size_of::<f64>();
        require_available(plan_bytes + scratch_bytes, "the tree paths of SHAP values")?;
        let plans: Vec<TreePlan<'_>> = group.par_iter().map(TreePlan::new).collect();
        plans.iter().for_each(|plan| plan.add_base(&mut base));
        let blocks = values.par_chunks_mut(LANES * n_features * width).enumerate();
        blocks.for_each_init(Workspace::default, |workspace, (block, out)| {
            workspace.add_contributions(&plans, &rows, block * LANES, out);
        });
    }
    base.iter_mut().chain(&mut values).for_each(|sum| *sum /= trees.len() as f64);
    if is_binary(schema) {
        values.chunks_mut(2).for_each(|pair| pair[0] = 0.0 - pair[1]);
    }
    if let Some(calibration @ Calibration::Linear { slope, .. }) = model.calibration() {
        calibration.apply(&mut base);
        values.iter_mut().for_each(|value| *value *= slope);
    }
    let is_before_calibration = matches!(model.calibration(), Some(Calibration::Power(_)));
    let values = Array3::from_shape_vec((rows.n_rows(), n_features, width), values);
    Ok(Shap { base, values: values.expect("`values` has this shape"), is_before_calibration })
}
