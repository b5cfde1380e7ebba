//! Monotonic constraints.
//!
//! The *value* of a node is its regression value, or its probability of the second class. Each node
//! has [`ValueBounds`]. A split on a constrained feature is allowed only if the values of its
//! children are in the required order and within those bounds; it then divides the bounds at their
//! midpoint. Every leaf is clipped to its bounds, so no leaf on the lower side of such a split
//! exceeds a leaf on its upper side.

use std::collections::HashMap;

use arboret_data::{Error as DataError, Schema};
use arboret_model::{LeafValue, NodeValues, Rule, Summary, Tree};

use super::split_policy::{Arity, SplitPolicy};
use crate::{Error, Monotonicity, Result};

const PARAMETER: &str = "monotonic";

/// The constraint of each feature.
#[derive(Clone, Debug, Default)]
pub struct MonotonicConstraints {
    /// Empty if no feature is constrained.
    by_feature: Vec<Option<Monotonicity>>,
}

impl MonotonicConstraints {
    pub fn new(
        constraints: &[(String, Monotonicity)],
        policy: SplitPolicy,
        schema: &Schema,
    ) -> Result<Self> {
        if constraints.is_empty() {
            return Ok(Self::default());
        }
        let unsupported = match schema.classes().map(|classes| classes.len()) {
            _ if schema.is_multi_output() => Some(format!("{} targets", schema.targets().len())),
            Some(count @ 3..) => Some(format!("a target of {count} classes")),
            _ if policy.arity == Arity::Multiway => Some("multiway splits (ID3 and C4.5)".into()),
            _ => None,
        };
        if let Some(unsupported) = unsupported {
            return Err(Error::UnsupportedMonotonic(unsupported));
        }
        let fields = schema.features();
        let indices: HashMap<_, _> = fields.iter().map(|field| &field.name).zip(0..).collect();
        let mut by_feature = vec![None; fields.len()];
        for (name, monotonicity) in constraints {
            let feature =
                indices.get(name).copied().map_or_else(|| schema.feature_index(name), Ok)?;
            let value = format_args!("{monotonicity} for {name:?}");
            let expected = "for a numeric or ordinal feature, as categories have no order";
            DataError::require(
                fields[feature].kind.levels().is_none(),
                PARAMETER,
                value,
                expected,
            )?;
            let is_first = by_feature[feature].replace(*monotonicity).is_none();
            DataError::require(is_first, PARAMETER, value, "given only once for each feature")?;
        }
        Ok(Self { by_feature })
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.by_feature.is_empty()
    }

    #[inline(always)]
    pub fn get(&self, feature: u32) -> Option<Monotonicity> {
        *self.by_feature.get(feature as usize)?
    }

    /// Clips each leaf's value to its bounds. The bounds are derived again from the statistics of
    /// `tree`, so monotonicity does not depend on the rounding in the search.
    pub fn clip_leaves(&self, tree: &mut Tree) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let (values, has_classes) = (NodeValues::new(tree), tree.schema().classes().is_some());
        let get_value = |node| values.get_outputs(node).last().copied().unwrap_or_default();
        let mut bounds = vec![ValueBounds::default(); tree.n_nodes()];
        for node in 0..tree.n_nodes() {
            let (children, node_bounds) = (tree.children(node), bounds[node]);
            let Some(feature) = tree.feature(node) else {
                let (value, clipped) = (get_value(node), node_bounds.clip(get_value(node)));
                if clipped != value {
                    let outputs = [1.0 - clipped, clipped];
                    tree.set_leaf_value(node, &outputs[usize::from(!has_classes)..])?;
                }
                continue;
            };
            let child_bounds = match self.get(feature as u32) {
                Some(monotonicity)
                    if tree.split(node).is_some_and(|split| split.rule != Rule::IsMissing) =>
                {
                    let values = [children.start, children.start + 1].map(get_value);
                    node_bounds.divide(monotonicity, values)
                }
                _ => [node_bounds; 2],
            };
            bounds[children].copy_from_slice(&child_bounds);
        }
        Ok(())
    }
}

/// The default value of a node, as a constraint applies to it.
pub fn get_constrained_value(summary: Summary<'_>) -> f64 {
    LeafValue::Default(summary).number().unwrap_or_else(|| summary.compute_class_proportion(1))
}

/// The closed interval that the leaves below a node are clipped to.
#[derive(Clone, Copy, Debug)]
pub struct ValueBounds {
    pub lower: f64,
    pub upper: f64,
}

impl Default for ValueBounds {
    fn default() -> Self {
        Self { lower: f64::NEG_INFINITY, upper: f64::INFINITY }
    }
}

impl ValueBounds {
    fn clip(self, value: f64) -> f64 {
        value.clamp(self.lower, self.upper)
    }

    /// Whether the `values` of the left and the right child are in order and within the bounds.
    pub fn allows(self, monotonicity: Monotonicity, [left, right]: [f64; 2]) -> bool {
        let (low, high) =
            if monotonicity == Monotonicity::Increasing { (left, right) } else { (right, left) };
        [self.lower, low, high, self.upper].is_sorted()
    }

    /// The bounds of the left and the right child, whose values are `values`.
    pub fn divide(self, monotonicity: Monotonicity, values: [f64; 2]) -> [Self; 2] {
        let middle = self.clip(values[0].midpoint(values[1]));
        let (low, high) = (Self { upper: middle, ..self }, Self { lower: middle, ..self });
        match monotonicity {
            Monotonicity::Increasing => [low, high],
            Monotonicity::Decreasing => [high, low],
        }
    }
}
