//! Grows one tree on several threads. A subtree depends only on its root's rows and seed, so the
//! tree is the same on any number of threads.

use std::sync::mpsc::{Sender, channel};

use arboret_model::TreeBuilder;

use super::node_splitter::{NodeInfo, PendingNode};
use super::order::GrowthOrder;
use super::workspace::{Workspace, WorkspacePool};
use crate::Result;
use crate::search::TreeContext;

/// A subtree becomes a task if it has this many rows × sampled features,
const MIN_TASK_CELLS: usize = 10_000;
/// and the root has at most this many times its rows.
const MAX_ROWS_RATIO: usize = 64;

/// The result of a task.
struct Subtree {
    /// For each enclosing task from the outermost, the index in its builder of the delegated node.
    path: Vec<usize>,
    builder: TreeBuilder,
}

#[derive(Clone)]
struct Task<'a> {
    tree: &'a TreeContext<'a>,
    order: GrowthOrder,
    pool: &'a WorkspacePool,
    create_workspace: &'a (dyn Fn() -> Workspace + Sync),
    allows_tasks: &'a (dyn Fn() -> bool + Sync),
    min_rows: usize,
    /// As [`Subtree::path`].
    path: Vec<usize>,
    results: Sender<Result<Subtree>>,
}

/// As [`Workspace::grow_resolved_subtree`], with large subtrees grown in workspaces of `pool`
/// while `allows_tasks` is true.
pub fn grow_in_parallel(
    tree: &TreeContext<'_>,
    order: GrowthOrder,
    workspace: &mut Workspace,
    pool: &WorkspacePool,
    create_workspace: &(dyn Fn() -> Workspace + Sync),
    allows_tasks: &(dyn Fn() -> bool + Sync),
) -> Result<()> {
    let row_count = workspace.get_root().rows.len;
    let min_rows = MIN_TASK_CELLS
        .div_ceil(tree.constraints.sampled_feature_count)
        .max(row_count / MAX_ROWS_RATIO);
    if row_count < 2 * min_rows || rayon::current_num_threads() == 1 {
        return workspace.grow_resolved_subtree(tree, order, None);
    }
    let (results, receiver) = channel();
    rayon::scope(|scope| {
        let task = Task {
            tree,
            order,
            pool,
            create_workspace,
            allows_tasks,
            min_rows,
            path: Vec::new(),
            results,
        };
        task.grow_and_delegate(scope, workspace)
    })?;
    let mut subtrees: Vec<Subtree> = receiver.into_iter().collect::<Result<_>>()?;
    // In this order each subtree follows the one that encloses it. `offsets[i]` converts the node
    // indices of the enclosing task at depth `i` to those of the merged builder.
    subtrees.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    let mut offsets = vec![0];
    for Subtree { path, builder } in subtrees {
        offsets.truncate(path.len());
        let node = offsets[path.len() - 1] + path[path.len() - 1];
        offsets.push(workspace.splitter.draft.builder.graft(node, &builder));
    }
    Ok(())
}

impl<'a> Task<'a> {
    fn grow_and_delegate(&self, scope: &rayon::Scope<'a>, workspace: &mut Workspace) -> Result<()> {
        let mut delegate = |node: &mut PendingNode| {
            let is_delegated = node.rows.len >= self.min_rows && (self.allows_tasks)();
            if is_delegated {
                let (mut task, node) = (self.clone(), std::mem::take(node));
                task.path.push(node.info.index);
                // The receiver outlives the scope, so sending cannot fail.
                scope.spawn(move |scope| _ = task.results.send(task.grow_delegated(scope, node)));
            }
            is_delegated
        };
        workspace.grow_resolved_subtree(self.tree, self.order, Some(&mut delegate))
    }

    fn grow_delegated(&self, scope: &rayon::Scope<'a>, node: PendingNode) -> Result<Subtree> {
        self.pool.with_workspace(self.create_workspace, |workspace| {
            *workspace.get_root() =
                PendingNode { info: NodeInfo { index: 0, ..node.info }, ..node };
            self.grow_and_delegate(scope, workspace)?;
            let builder = workspace.splitter.draft.builder.clone();
            workspace.splitter.draft.builder.clear();
            Ok(Subtree { path: self.path.clone(), builder })
        })
    }
}
