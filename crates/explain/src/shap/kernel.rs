//! Computes the SHAP values of [`LANES`] rows at a time, in one depth-first pass over a tree.
//!
//! `p`, `z` and the factors `f(t)` are defined in the [parent module](super). A **lane** is one of
//! the rows, and a **frame** is the state of one edge on the current path.
//!
//! 1. On entering an edge, replace its feature's factor in the parent's product of factors.
//! 2. On leaving it, add the integral of `sum * (p - z) / f(t)` to its feature's contribution, and
//!    add `sum` to the parent's. `sum` is that of value times product over the leaves below. The
//!    previous edge of the feature will also count those leaves, so its term is subtracted.
//!
//! The edge to a leaf does both in one pass, with no division.

use std::array::from_fn;

use arboret_data::Rows;
use arboret_data::cancellation::unwind_if_cancelled;
use fearless_simd::{Level, dispatch};

use super::plan::{Edge, TreePlan};

pub const LANES: usize = 16;
type Lanes = [f64; LANES];

/// The [`Lanes`] whose element at each index `$lane` is `$value`. Unlike a closure, it is always
/// compiled for the instruction set of its caller.
macro_rules! map_lanes {
    ($lane:ident => $value:expr) => {{
        let mut lanes = [0.0; LANES];
        for $lane in 0..LANES {
            lanes[$lane] = $value;
        }
        lanes
    }};
}

/// Added to each factor, so that its inverse is finite on a branch with `p = z = 0`.
const MIN_FACTOR: f64 = 1e-200;

/// The state of an edge at one quadrature point.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct PointState {
    /// The product of the point's weight and every feature's factor.
    product: Lanes,
    /// `1 / f(t)` for the edge's feature.
    inverse: Lanes,
    /// `(p - z) / f(t)`, which converts a product into the feature's contribution.
    attribution: Lanes,
}

/// Aligned so that no vector access spans two cache lines.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct AlignedLanes(Lanes);

/// An edge on the current path.
#[derive(Clone, Default)]
#[repr(C, align(64))]
struct Frame {
    /// `p`: the fraction of each row that passes the tests of the edge's feature.
    row_fraction: Lanes,
    /// The child that each row takes next, or [`FRACTIONAL`] if it takes several.
    next_node: [usize; LANES],
    edge: usize,
    points: Vec<PointState>,
    /// For each output and point, the sum of value times product over the visited leaves below.
    sums: Vec<AlignedLanes>,
}

const FRACTIONAL: usize = usize::MAX;

/// Buffers that are reused for each block of rows.
#[derive(Default)]
pub struct Workspace {
    frames: Vec<Frame>,
    /// Indexed by feature.
    values: Vec<AlignedLanes>,
    /// Indexed by feature, then output.
    contributions: Vec<AlignedLanes>,
}

impl Workspace {
    /// Adds the trees' contributions to `out`, which holds up to [`LANES`] rows from `start`.
    pub fn add_contributions(
        &mut self,
        plans: &[TreePlan<'_>],
        rows: &Rows<'_>,
        start: usize,
        out: &mut [f64],
    ) {
        let row_size = rows.n_features() * plans[0].tree.schema().n_outputs();
        let get_row = |lane: usize| (start + lane).min(rows.n_rows() - 1);
        let load_lanes = |feature| AlignedLanes(from_fn(|lane| rows.get(get_row(lane), feature)));
        self.values = (0..rows.n_features()).map(load_lanes).collect();
        self.contributions.clear();
        self.contributions.resize(row_size, AlignedLanes::default());
        for plan in plans {
            unwind_if_cancelled();
            dispatch!(Level::new(), _simd => self.traverse_tree(plan));
        }
        for (lane, out) in out.chunks_mut(row_size).enumerate() {
            out.iter_mut().zip(&self.contributions).for_each(|(sum, lanes)| *sum += lanes.0[lane]);
        }
    }

    #[inline(always)]
    fn traverse_tree(&mut self, plan: &TreePlan<'_>) {
        let Some(feature) = plan.tree.feature(0) else { return };
        self.reset_frames(plan);
        self.enter_node(plan, 0, feature);
        let mut depth = 0;
        for (index, edge) in plan.edges.iter().enumerate().skip(1) {
            if edge.outputs.is_empty() {
                continue;
            }
            while depth >= edge.depth {
                self.exit_node(plan, depth);
                depth -= 1;
            }
            if let Some(feature) = plan.tree.feature(edge.node) {
                depth = edge.depth;
                self.enter_node(plan, index, feature);
                self.update_products(plan, edge);
            } else {
                self.add_leaf(plan, edge);
            }
        }
        for finished_depth in (1..=depth).rev() {
            self.exit_node(plan, finished_depth);
        }
    }

    /// Sizes the frames for `plan`, and sets that of the root.
    fn reset_frames(&mut self, plan: &TreePlan<'_>) {
        self.frames.resize(self.frames.len().max(plan.tree.depth() + 1), Frame::default());
        for frame in &mut self.frames {
            frame.points.resize(plan.points.len(), PointState::default());
        }
        let root = &mut self.frames[0];
        root.row_fraction = [1.0; LANES];
        for (point, &(_, weight)) in root.points.iter_mut().zip(&plan.points) {
            let (product, inverse) = ([weight; LANES], [1.0; LANES]);
            *point = PointState { product, inverse, attribution: [0.0; LANES] };
        }
    }

    /// Replaces the factor of the edge's feature in the parent's product.
    #[inline(always)]
    fn update_products(&mut self, plan: &TreePlan<'_>, edge: &Edge) {
        let (above, below) = self.frames.split_at_mut(edge.depth);
        let (parent, previous, frame) =
            (&above[edge.depth - 1], &above[edge.previous_depth], &mut below[0]);
        let (p, z) = (compute_row_fraction(edge, parent, previous), edge.training_fraction);
        frame.row_fraction = p;
        let inputs = plan.points.iter().zip(&parent.points).zip(&previous.points);
        for (point, ((&(t, _), parent), previous)) in frame.points.iter_mut().zip(inputs) {
            // This keeps the compiler from vectorizing across points instead of lanes, which is slower.
            std::hint::black_box(());
            let factor = map_lanes!(lane => compute_factor(p[lane], z, t));
            point.product =
                map_lanes!(lane => parent.product[lane] * previous.inverse[lane] * factor[lane]);
            let inverse = map_lanes!(lane => 1.0 / factor[lane]);
            point.inverse = inverse;
            point.attribution = map_lanes!(lane => (p[lane] - z) * inverse[lane]);
        }
    }

    /// Initializes the sums of the edge at `index`, whose node tests `feature`, and routes the rows.
    #[inline(always)]
    fn enter_node(&mut self, plan: &TreePlan<'_>, index: usize, feature: usize) {
        let (tree, edge) = (plan.tree, &plan.edges[index]);
        let frame = &mut self.frames[edge.depth];
        frame.edge = index;
        frame.sums.clear();
        frame.sums.resize(edge.outputs.len() * plan.points.len(), AlignedLanes::default());
        let values = &self.values[feature].0;
        frame.next_node = tree.find_children(edge.node, values);
        if tree.has_fractional_splits() {
            for (next_node, &value) in frame.next_node.iter_mut().zip(values) {
                if tree.is_fractional(edge.node, value) {
                    *next_node = FRACTIONAL;
                }
            }
        }
    }

    /// Attributes the leaf of `edge` to the edge's feature, and adds it to the parent's sums.
    #[inline(always)]
    fn add_leaf(&mut self, plan: &TreePlan<'_>, edge: &Edge) {
        let (above, below) = self.frames.split_at_mut(edge.depth);
        let (parent, previous, points) =
            (&above[edge.depth - 1], &above[edge.previous_depth], &mut below[0].points);
        let (p, z) = (compute_row_fraction(edge, parent, previous), edge.training_fraction);
        // The contribution of a value of 1.
        let mut integral = [0.0; LANES];
        let inputs = plan.points.iter().zip(&parent.points).zip(&previous.points);
        for (point, ((&(t, _), parent), previous)) in points.iter_mut().zip(inputs) {
            let others = map_lanes!(lane => parent.product[lane] * previous.inverse[lane]);
            let product = map_lanes!(lane => others[lane] * compute_factor(p[lane], z, t));
            integral = map_lanes!(lane => integral[lane]
                + (others[lane] * (p[lane] - z) - product[lane] * previous.attribution[lane]));
            point.product = product;
        }
        let (parent, width) = (&mut above[edge.depth - 1], plan.tree.schema().n_outputs());
        for (slot, output, value) in plan.match_outputs(edge, parent.edge) {
            let total = &mut self.contributions[edge.feature * width + output].0;
            *total = map_lanes!(lane => total[lane] + value * integral[lane]);
            for (sum, point) in parent.sums[slot * points.len()..].iter_mut().zip(&*points) {
                sum.0 = map_lanes!(lane => sum.0[lane] + value * point.product[lane]);
            }
        }
    }

    /// Attributes the leaves below the internal node at `depth` to the feature of its edge, and
    /// adds its sums to the parent's.
    #[inline(always)]
    fn exit_node(&mut self, plan: &TreePlan<'_>, depth: usize) {
        let (above, below) = self.frames.split_at_mut(depth);
        let (frame, point_count) = (&below[0], plan.points.len());
        let (edge, width) = (&plan.edges[frame.edge], plan.tree.schema().n_outputs());
        let outputs = plan.match_outputs(edge, above[depth - 1].edge);
        for (index, (slot, output, _)) in outputs.enumerate() {
            let sums = &frame.sums[index * point_count..][..point_count];
            let mut total = self.contributions[edge.feature * width + output].0;
            let points = frame.points.iter().zip(&above[edge.previous_depth].points);
            for (sum, (point, previous)) in sums.iter().zip(points) {
                total = map_lanes!(lane => total[lane]
                    + sum.0[lane] * (point.attribution[lane] - previous.attribution[lane]));
            }
            self.contributions[edge.feature * width + output].0 = total;
            let parent_sums = &mut above[depth - 1].sums[slot * point_count..];
            for (parent_sum, sum) in parent_sums.iter_mut().zip(sums) {
                parent_sum.0 = map_lanes!(lane => parent_sum.0[lane] + sum.0[lane]);
            }
        }
    }
}

/// `f(t)`.
#[inline(always)]
fn compute_factor(p: f64, z: f64, t: f64) -> f64 {
    (z * (1.0 - t) + MIN_FACTOR) + p * t
}

/// `p` for `edge`, from the frames of its parent and of the previous edge of its feature.
#[inline(always)]
fn compute_row_fraction(edge: &Edge, parent: &Frame, previous: &Frame) -> Lanes {
    map_lanes!(lane => {
        let next_node = parent.next_node[lane];
        let passed = if next_node == edge.node { 1.0 } else { 0.0 };
        previous.row_fraction[lane] * if next_node == FRACTIONAL { edge.cover } else { passed }
    })
}
