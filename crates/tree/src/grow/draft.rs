//! A tree while it is grown.

use arboret_model::TreeBuilder;

use super::partition::BinaryTest;
use super::thresholds::DeferredThreshold;

/// The nodes so far, and the splits among them whose thresholds are not yet set.
pub struct TreeDraft {
    pub builder: TreeBuilder,
    pub deferred_thresholds: Vec<DeferredThreshold>,
}

impl TreeDraft {
    pub fn new(builder: TreeBuilder) -> Self {
        Self { builder, deferred_thresholds: Vec::new() }
    }

    /// Records the split of `node`, and returns its first child.
    #[inline(always)]
    pub fn push_binary_split(
        &mut self,
        node: usize,
        feature: u32,
        test: BinaryTest<'_>,
        missing_right: bool,
    ) -> usize {
        let threshold = match test {
            BinaryTest::Categories(ranks) => {
                let codes = ranks.iter().map(|rank| rank - 1);
                return self.builder.push_category_split(
                    node,
                    feature as usize,
                    codes,
                    missing_right,
                );
            }
            BinaryTest::Threshold(threshold) => threshold,
            BinaryTest::BetweenRows(adjacent_rows) => {
                self.deferred_thresholds.push(DeferredThreshold {
                    node: node as u32,
                    feature,
                    adjacent_rows,
                });
                0.0
            }
        };
        self.builder.push_threshold_split(node, feature as usize, threshold, missing_right)
    }

    /// Copies `subtree` so that its root becomes `node`.
    pub fn graft_subtree(&mut self, node: usize, subtree: &Self) {
        let offset = self.builder.graft(node, &subtree.builder) as u32;
        self.deferred_thresholds.extend(subtree.deferred_thresholds.iter().map(|threshold| {
            let node = if threshold.node == 0 { node as u32 } else { offset + threshold.node };
            DeferredThreshold { node, ..*threshold }
        }));
    }

    pub fn count_heap_bytes(&self) -> usize {
        self.builder.count_heap_bytes() + size_of_val(&self.deferred_thresholds[..])
    }
}
