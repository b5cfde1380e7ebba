//! The buffers that one thread grows trees with.

use std::sync::{Mutex, PoisonError};

use fearless_simd::{Level, dispatch};

use super::lane_queue::LaneQueue;
use super::node_splitter::{NodeSplitter, PendingNode};
use super::order::{Delegate, GrowthOrder, grow_best_first, grow_depth_first};
use crate::Result;
use crate::search::TreeContext;

pub struct Workspace {
    /// Entry 0 is the root of the next subtree.
    stack: Vec<PendingNode>,
    pub splitter: NodeSplitter,
    lanes: Option<LaneQueue>,
    instruction_set: Level,
}

impl Workspace {
    pub fn new(
        splitter: NodeSplitter,
        cardinalities: &[Option<u32>],
        instruction_set: Level,
    ) -> Self {
        Self {
            stack: vec![PendingNode::default()],
            lanes: LaneQueue::new(&splitter, cardinalities),
            splitter,
            instruction_set,
        }
    }

    pub fn get_root(&mut self) -> &mut PendingNode {
        &mut self.stack[0]
    }

    /// As [`Self::grow_subtree`], and sets the thresholds from the values of `tree.features`.
    pub fn grow_resolved_subtree(
        &mut self,
        tree: &TreeContext<'_>,
        order: GrowthOrder,
        delegate: Option<Delegate<'_>>,
    ) -> Result<()> {
        self.grow_subtree(tree, order, delegate).map(|()| self.splitter.resolve_thresholds(tree))
    }

    /// Grows the subtree of the root into the splitter's builder, with its thresholds deferred.
    pub fn grow_subtree(
        &mut self,
        tree: &TreeContext<'_>,
        order: GrowthOrder,
        delegate: Option<Delegate<'_>>,
    ) -> Result<()> {
        tree.observer.check()?;
        let Self { stack, splitter, lanes, instruction_set } = self;
        match order {
            GrowthOrder::DepthFirst => {
                let lanes = lanes.as_mut().filter(|lanes| {
                    lanes.can_fill_lanes(stack[0].rows.len) && LaneQueue::supports_tree(tree)
                });
                dispatch!(*instruction_set, simd => {
                    grow_depth_first(simd, tree, splitter, stack, lanes, delegate)
                })?;
            }
            GrowthOrder::BestFirst { max_leaf_count } => {
                let root = std::mem::take(&mut stack[0]);
                dispatch!(*instruction_set, simd => grow_best_first(simd, tree, splitter, root, max_leaf_count))?;
            }
        }
        Ok(())
    }
}

/// Idle workspaces, so that each tree or subtree reuses the buffers of an earlier one.
#[derive(Default)]
pub struct WorkspacePool(Mutex<Vec<Workspace>>);

impl WorkspacePool {
    /// Runs `work`, which must leave the builder empty. If it fails, the workspace is dropped.
    pub fn with_workspace<T>(
        &self,
        create_workspace: impl Fn() -> Workspace,
        work: impl FnOnce(&mut Workspace) -> Result<T>,
    ) -> Result<T> {
        let lock_pool = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = lock_pool().pop();
        let mut workspace = idle.unwrap_or_else(create_workspace);
        let result = work(&mut workspace)?;
        lock_pool().push(workspace);
        Ok(result)
    }
}
