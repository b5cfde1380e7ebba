//! The visible part of a tree.

use super::Figure;
use crate::branches::describe;
use crate::weighting::format_weighting_caption;
use crate::words::{counted, grouped, printable};

/// A node that is shown.
pub(super) struct VisibleNode {
    pub node: usize,
    pub depth: usize,
    /// The index of the parent in the list of visible nodes.
    pub parent: Option<usize>,
    /// The condition of the branch from the parent, without the feature's name.
    pub branch: String,
    /// The number of descendants that the depth limit hides.
    pub hidden: usize,
}

impl VisibleNode {
    pub fn format_hidden_count(&self) -> Option<String> {
        (self.hidden > 0).then(|| format!("… {} below", counted(self.hidden, "node")))
    }
}

impl Figure<'_> {
    /// `options.max_depth`, or else the greatest depth with at most `max_terminals` terminal nodes.
    pub(super) fn resolve_max_depth(&self, max_terminals: usize) -> usize {
        self.options.max_depth.unwrap_or_else(|| {
            let mut terminal_count = 1;
            for (node, depth) in self.tree.depths().into_iter().enumerate() {
                terminal_count += self.tree.children(node).len().saturating_sub(1);
                if terminal_count > max_terminals {
                    return depth.max(1);
                }
            }
            usize::MAX
        })
    }

    /// The nodes down to `max_depth`, in preorder.
    pub(super) fn list_visible_nodes(
        &self,
        max_depth: usize,
        max_categories: usize,
    ) -> Vec<VisibleNode> {
        let tree = self.tree;
        let mut descendant_counts = vec![0; tree.n_nodes()];
        for node in (0..tree.n_nodes()).rev() {
            descendant_counts[node] =
                tree.children(node).map(|child| descendant_counts[child] + 1).sum();
        }
        let (mut visible_nodes, mut pending_branches) = (Vec::new(), Vec::new());
        self.visit_preorder(max_depth, |visit| {
            let (node, depth) = (visit.node, visit.depth);
            let (parent, branch) = pending_branches.pop().unwrap_or_default();
            if let Some(split) = tree.split(node).filter(|_| depth < max_depth) {
                let domain = self.get_domain(split.feature, visit.path);
                let mut seen = domain.values.clone();
                seen.missing &= self.has_missing_values[node];
                let threshold = |_| self.format_threshold(split.feature, self.thresholds[node]);
                let mut conditions = describe(
                    self.get_kind(split.feature),
                    &split,
                    Some(&seen),
                    threshold,
                    max_categories,
                );
                if domain.accepts_unknown && self.has_missing_values[node] {
                    for (test, branch) in
                        conditions.iter_mut().zip(self.partition_domain(node, &split, domain))
                    {
                        branch.append_unknown(test);
                    }
                }
                pending_branches.extend(
                    conditions
                        .iter()
                        .rev()
                        .map(|conditions| (Some(visible_nodes.len()), printable(conditions))),
                );
            }
            let hidden = if depth == max_depth { descendant_counts[node] } else { 0 };
            visible_nodes.push(VisibleNode { node, depth, parent, branch, hidden });
        });
        visible_nodes
    }

    /// The [`list_notes`](Self::list_notes), and what the class amounts are in a format that shows them.
    pub(super) fn list_captions(&self, max_depth: usize) -> Vec<String> {
        let caption =
            format_weighting_caption(&self.weighting).filter(|_| self.shows_class_counts());
        self.list_notes(max_depth).into_iter().chain(caption.map(String::from)).collect()
    }

    /// Notes on the depth limit, fractional instances and the decision rule.
    pub(super) fn list_notes(&self, max_depth: usize) -> Vec<String> {
        let hidden = self.tree.depths().into_iter().filter(|&depth| depth > max_depth).count();
        let depth_note = (hidden > 0).then(|| {
            let (hidden, all) = (grouped(hidden), grouped(self.tree.n_nodes()));
            let depth = grouped(self.tree.depth());
            format!(
                "Truncated at depth {max_depth} of {depth}: {hidden} of {all} nodes are hidden."
            )
        });
        [depth_note, self.format_fractional_note(), self.format_decision_note()]
            .into_iter()
            .flatten()
            .collect()
    }
}
