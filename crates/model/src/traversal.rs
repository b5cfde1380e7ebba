//! The general traversal, which every reader of a tree uses. The prediction kernel is tested
//! against it.
//!
//! At a [`Missing::Fractional`](crate::Missing) split, a row with a missing value becomes one
//! *fractional instance* for each child, in proportion to the children's training weights.

use crate::Tree;

/// A row, or a fractional instance of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeightedRow {
    /// The index of the row.
    pub row: usize,
    /// The weight of the row that has reached a node.
    pub weight: f64,
}

impl Tree {
    /// Calls `visit(child, fraction)` for each child of the internal `node` that receives a
    /// positive fraction of a row whose tested feature has `value`.
    #[inline]
    pub fn route_value(&self, node: usize, value: f64, mut visit: impl FnMut(usize, f64)) {
        if self.has_fractional_splits() && self.is_fractional(node, value) {
            let instances =
                self.children(node).map(|child| (child, self.get_weight_fraction(child)));
            instances
                .filter(|instance| instance.1 > 0.0)
                .for_each(|(child, fraction)| visit(child, fraction));
        } else {
            visit(self.child_for(node, value), 1.0);
        }
    }

    /// Calls `visit(node, fraction)` for each node that one row reaches, in depth-first preorder.
    /// `get_value` returns the row's value of a feature.
    pub fn traverse(&self, get_value: impl Fn(usize) -> f64, mut visit: impl FnMut(usize, f64)) {
        // The first child stays out of `stack`, so that a single path allocates nothing.
        let (mut next, mut stack) = (Some((0, 1.0)), Vec::new());
        while let Some((node, fraction)) = next.take().or_else(|| stack.pop()) {
            visit(node, fraction);
            let Some(feature) = self.feature(node) else { continue };
            let siblings_start = stack.len();
            self.route_value(node, get_value(feature), |child, child_fraction| {
                let instance = (child, fraction * child_fraction);
                match next {
                    None => next = Some(instance),
                    Some(_) => stack.push(instance),
                }
            });
            stack[siblings_start..].reverse();
        }
    }

    /// As [`traverse`](Self::traverse), for the leaves only.
    pub fn for_each_leaf(
        &self,
        get_value: impl Fn(usize) -> f64,
        mut visit: impl FnMut(usize, f64),
    ) {
        self.traverse(get_value, |node, fraction| {
            if self.is_leaf(node) {
                visit(node, fraction);
            }
        });
    }

    /// The `rows` that take each branch of the internal `node`. `get_value` returns a row's value
    /// of the tested feature.
    ///
    /// # Panics
    ///
    /// If `node` is a leaf.
    pub fn partition_rows(
        &self,
        node: usize,
        rows: &[WeightedRow],
        get_value: impl Fn(usize) -> f64,
    ) -> Vec<Vec<WeightedRow>> {
        let children = self.children(node);
        let capacity = 2 * rows.len() / children.len();
        let mut branches: Vec<_> = children.clone().map(|_| Vec::with_capacity(capacity)).collect();
        for &WeightedRow { row, weight } in rows {
            self.route_value(node, get_value(row), |child, fraction| {
                branches[child - children.start]
                    .push(WeightedRow { row, weight: weight * fraction });
            });
        }
        branches
    }
}
