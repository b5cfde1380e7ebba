//! The feature values that satisfy all the tests on the path to a node.

use arboret_data::Levels;
use arboret_tree::{Missing, Rule, Split};

use super::Figure;
use crate::Seen;

/// The values of one feature that satisfy every test on a path.
#[derive(Clone)]
pub(super) struct Domain {
    pub feature: usize,
    /// The numeric interval `(low, high]`; `None` if the domain has no numbers.
    pub interval: Option<(f64, f64)>,
    pub values: Seen,
    /// Whether the domain includes categories that were absent from training.
    pub accepts_unknown: bool,
}

impl Domain {
    /// Appends `or unknown` to `test` if the domain has unknown categories but no missing values.
    pub fn append_unknown(&self, test: &mut String) {
        if self.accepts_unknown && !self.values.missing {
            // Without the comma, `not` would appear to negate both terms.
            *test += if test.ends_with("is not missing") { ", or unknown" } else { " or unknown" };
        }
    }
}

/// The argument of the visitor in [`Figure::visit_preorder`].
pub(super) struct Visit<'a> {
    pub node: usize,
    pub depth: usize,
    /// The domain of each feature that an ancestor tests, in the order of first use.
    pub path: &'a [Domain],
}

/// An entry of the traversal stack. `index` is a position in [`Visit::path`].
enum Step {
    /// Sets `path[index]` to `domain`, and visits `node`.
    Enter { node: usize, depth: usize, index: usize, domain: Domain },
    /// Resets `path[index]` after a subtree, or removes it if `domain` is `None`.
    Restore { index: usize, domain: Option<Domain> },
}

impl Figure<'_> {
    /// Visits the nodes down to `max_depth` in preorder.
    pub(super) fn visit_preorder(&self, max_depth: usize, mut visit: impl FnMut(Visit<'_>)) {
        let (mut path, mut stack, mut next) = (Vec::<Domain>::new(), Vec::new(), Some((0, 0)));
        loop {
            if let Some((node, depth)) = next.take() {
                visit(Visit { node, depth, path: &path });
                if let Some(split) = self.tree.split(node).filter(|_| depth < max_depth) {
                    let index = path.iter().position(|domain| domain.feature == split.feature);
                    let index = index.unwrap_or(path.len());
                    stack.push(Step::Restore { index, domain: path.get(index).cloned() });
                    let parent = self.get_domain(split.feature, &path);
                    let domains = self.partition_domain(node, &split, parent);
                    for (node, domain) in self.tree.children(node).zip(domains).rev() {
                        stack.push(Step::Enter { node, depth: depth + 1, index, domain });
                    }
                }
            }
            match stack.pop() {
                None => return,
                Some(Step::Enter { node, depth, index, domain }) => {
                    match path.get_mut(index) {
                        Some(entry) => *entry = domain,
                        None => path.push(domain),
                    }
                    next = Some((node, depth));
                }
                Some(Step::Restore { index, domain: Some(domain) }) => path[index] = domain,
                Some(Step::Restore { index, domain: None }) => path.truncate(index),
            }
        }
    }

    /// The domain of `feature` in `path`, or all its values if `path` does not test it.
    pub(super) fn get_domain(&self, feature: usize, path: &[Domain]) -> Domain {
        path.iter().find(|domain| domain.feature == feature).cloned().unwrap_or_else(|| {
            let cardinality = self.get_kind(feature).levels().map(Levels::len);
            let levels = (0..cardinality.unwrap_or(0) as u32).collect();
            let interval = cardinality.is_none().then_some((f64::NEG_INFINITY, f64::INFINITY));
            let accepts_unknown = self.get_kind(feature).categories().is_some();
            Domain { feature, interval, values: Seen { levels, missing: true }, accepts_unknown }
        })
    }

    /// The subset of `parent` that takes each branch of `node`.
    pub(super) fn partition_domain(
        &self,
        node: usize,
        split: &Split,
        parent: Domain,
    ) -> Vec<Domain> {
        let (children, threshold) = (self.tree.children(node), self.thresholds[node]);
        let create_domain = |branch| {
            let interval = parent.interval.and_then(|(low, high)| match (&split.rule, branch) {
                (Rule::IsMissing, _) => (branch == 0).then_some((low, high)),
                (_, 0) => Some((low, high.min(threshold))),
                _ => Some((low.max(threshold), high)),
            });
            let missing = parent.values.missing && split.missing == Missing::Branch(branch);
            let accepts_unknown = parent.accepts_unknown
                && !self.tree.is_fractional(node, Levels::UNKNOWN)
                && self.tree.get_unknown_branch(node) == branch;
            let values = Seen { levels: Vec::new(), missing };
            Domain { feature: split.feature, interval, values, accepts_unknown }
        };
        let mut domains: Vec<_> = (0..children.len()).map(create_domain).collect();
        for &code in &parent.values.levels {
            let branch = self.tree.child_for(node, code.into()) - children.start;
            domains[branch].values.levels.push(code);
        }
        domains
    }
}
