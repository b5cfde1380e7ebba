//! Collects finished trees: in memory while the forest is predicted to fit, and else in a scratch
//! file. The prediction is the mean size of the trees so far, times the number of trees.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arboret_disk::ScratchFile;
use arboret_model::Tree;

use crate::Result;
use crate::budget::{Budget, TreeBytes};
use crate::spilled::{SpilledTree, SpilledTrees};

/// Where the trees are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Retention {
    /// In memory. A forest that does not fit is an error.
    Memory,
    /// In memory if the forest fits, and else in a scratch file.
    MemoryOrScratch,
    /// In a scratch file.
    Scratch,
    /// In a scratch file during growth. A forest that does not fit afterwards is an error.
    ScratchThenMemory,
}

pub(crate) struct TreeCollector<'a> {
    /// `None` if no forest of these parameters is large enough to be worth a check.
    budget: Option<Budget<'a>>,
    retention: Retention,
    indices: Range<usize>,
    can_shrink: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// One for each of `spilled`. Every list pairs a tree's index with its entry.
    placeholders: Vec<(usize, Tree)>,
    spilled: Vec<(usize, SpilledTree)>,
    /// The trees that are still in memory.
    retained: Vec<(usize, Tree)>,
    /// Present once trees are spilled.
    file: Option<Arc<ScratchFile>>,
    finished_count: usize,
    finished_bytes: TreeBytes,
    /// The value of `finished_bytes.grown` from which the prediction is checked again.
    next_check_bytes: usize,
}

impl<'a> TreeCollector<'a> {
    pub fn new(
        budget: Option<Budget<'a>>,
        retention: Retention,
        indices: Range<usize>,
        can_shrink: bool,
    ) -> Self {
        Self { budget, retention, indices, can_shrink, state: Mutex::default() }
    }

    fn lock_state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds the tree with this `index`, and returns the number of trees so far.
    pub fn add_tree(&self, index: usize, tree: Tree) -> Result<usize> {
        /// A check reads several system files, so it is repeated only after this much growth.
        const CHECK_INTERVAL_BYTES: usize = 16 << 20;
        let bytes =
            self.budget.as_ref().map_or_default(|_| TreeBytes::measure(&tree, self.can_shrink));
        let mut state = self.lock_state();
        state.retained.push((index, tree));
        state.finished_count += 1;
        state.finished_bytes = state.finished_bytes.combine(bytes);
        let (count, bytes) = (state.finished_count, state.finished_bytes);
        let Some(budget) = &self.budget else { return Ok(count) };
        let is_check_due = bytes.grown >= state.next_check_bytes;
        if is_check_due {
            state.next_check_bytes = bytes.grown + bytes.grown.min(CHECK_INTERVAL_BYTES);
        }
        let is_spilling = state.file.is_some();
        drop(state);
        if is_check_due && !self.check_forest(budget, count, bytes)? || is_spilling {
            self.spill_retained_trees(budget)?;
        }
        Ok(count)
    }

    /// Whether the forest can stay in memory, given the `bytes` of its first `count` trees.
    fn check_forest(&self, budget: &Budget<'_>, count: usize, bytes: TreeBytes) -> Result<bool> {
        let total_count = self.indices.len();
        let tree_bytes = (bytes.grown + bytes.shrinkage) / count;
        let forest_bytes = tree_bytes.saturating_mul(total_count);
        let require_memory = || {
            let pending_bytes = (bytes.grown / count).saturating_mul(total_count - count);
            let thread_count = rayon::current_num_threads().min(total_count);
            budget.require_trees(pending_bytes, forest_bytes, thread_count * bytes.temporary)
        };
        match self.retention {
            Retention::Memory => require_memory().map(|()| true),
            Retention::MemoryOrScratch if require_memory().is_ok() => Ok(true),
            Retention::MemoryOrScratch | Retention::Scratch => {
                budget.require_trees(0, tree_bytes, bytes.temporary).map(|()| false)
            }
            Retention::ScratchThenMemory => {
                budget.require_trees(0, forest_bytes, bytes.temporary).map(|()| false)
            }
        }
    }

    fn spill_retained_trees(&self, budget: &Budget<'_>) -> Result<()> {
        let mut state = self.lock_state();
        let is_first = state.file.is_none();
        let file = match &state.file {
            Some(file) => file.clone(),
            None => state.file.insert(budget.resources.create_file()?.into()).clone(),
        };
        let trees = std::mem::take(&mut state.retained);
        drop(state);
        for (position, (index, tree)) in trees.into_iter().enumerate() {
            let (spilled, placeholder) = SpilledTree::write(&tree, index, self.can_shrink, &file)?;
            if is_first && position == 0 {
                budget
                    .resources
                    .require_disk_space(spilled.count_file_bytes() * (self.indices.len() - 1))?;
            }
            let mut state = self.lock_state();
            state.spilled.push((index, spilled));
            state.placeholders.push((index, placeholder));
        }
        Ok(())
    }

    /// The trees in the order of their indices. If they were spilled, they are placeholders.
    pub fn finish(self) -> Result<(Vec<Tree>, Option<SpilledTrees>)> {
        // A thread may have added a tree while another one began to spill.
        if let Some(budget) = self.budget.as_ref().filter(|_| self.lock_state().file.is_some()) {
            self.spill_retained_trees(budget)?;
        }
        let state = self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        let Some((file, budget)) = state.file.zip(self.budget) else {
            return Ok((sort_by_index(state.retained), None));
        };
        let placeholders = sort_by_index(state.placeholders);
        let schema = placeholders[0].schema().clone();
        let spilled =
            SpilledTrees::new(budget.resources, schema, file, sort_by_index(state.spilled));
        Ok((placeholders, Some(spilled)))
    }
}

fn sort_by_index<T>(mut items: Vec<(usize, T)>) -> Vec<T> {
    items.sort_by_cached_key(|&(index, _)| index);
    items.into_iter().map(|(_, item)| item).collect()
}
