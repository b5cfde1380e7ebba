//! The prediction kernel: advances many traversals in lockstep, with no data-dependent branch.
//!
//! The terms and the numbered invariants are those of the [parent module](super). In addition:
//!
//! - A traversal is **active** until it is found to be at a leaf. A step at a leaf has no effect.
//! - A **round** applies a fixed number of steps to every active traversal.
//! - A tree is **cached** if it is small and is used enough for its nodes to stay in cache.
//!
//! A single traversal is a chain of dependent loads, most of which miss the L1 cache. Independent
//! traversals hide that latency:
//!
//! 1. Create one [`TraversalState`] for each pair of a tree and a row.
//! 2. Select the cheapest routing rule for the encodings and keys that occur ([`dispatch_rule`]).
//! 3. Run a round on each group of [`GROUP_SIZE`] traversals ([`run_rounds`]). In the first round
//!    and in cached trees, [`REGISTER_COUNT`] states at a time stay in registers for all their
//!    steps. Otherwise each step prefetches the next node, and the rest of the group steps before
//!    that node is read.
//! 4. Record each traversal's current node, compact the active ones, and repeat from 3.
//!
//! Where speculative store bypass is disabled, as in many virtual machines, a load waits for the
//! addresses of all earlier stores. So a store address that comes from memory is loaded in a batch
//! with others, and the rest are computed from registers.
//!
//! A state holds a raw pointer, so that traversals of different trees can be interleaved without
//! bounds checks. The `predict row` case of the benchmark measures the gain.
#![allow(unsafe_code)]

use std::hint::select_unpredictable;
use std::ops::Range;

use arboret_data::memory::{CACHE_LINE, prefetch};
use arboret_data::{Error as DataError, Levels};

use super::key::{KEY_LIMIT, MISSING_KEY, UNKNOWN_KEY, encode_number, encode_value};
use super::node::{Node, RoutingCases, SplitEncoding};
use super::tree::Tree;

/// The number of traversals whose loads are in flight together.
const GROUP_SIZE: usize = 60;
/// The number of states that are kept in registers.
const REGISTER_COUNT: usize = 10;
/// The steps in a round, for a cached tree and for any other.
const CACHED_STEPS: usize = 4;
const UNCACHED_STEPS: usize = 5;
/// The node count below which a whole tree can stay in cache.
const MAX_CACHED_NODES: usize = 12_000;
const LEAF_INDEX_BITS: usize = 24;
/// The maximum number of traversals in one call.
pub const MAX_TRAVERSALS: usize = 1 << LEAF_INDEX_BITS;
/// With few rows, trees are traversed together to reach about this many traversals.
pub const TARGET_TRAVERSALS: usize = 128;

/// The position of one row in one tree.
#[derive(Clone, Copy)]
pub struct TraversalState {
    /// Points into the nodes of the tree.
    node: *const Node,
    /// The index of the row's first key or, if there are no keys, the index of the row.
    row_offset: u32,
    /// Bits 24..32: tree index. Bits 0..24: index into `leaves`.
    slot: u32,
}

impl TraversalState {
    /// Fills scratch buffers. It is overwritten before any step.
    pub const UNUSED: Self = Self { node: std::ptr::null(), row_offset: 0, slot: 0 };

    #[inline(always)]
    fn get_tree(self, trees: &[Tree]) -> &Tree {
        &trees[(self.slot >> LEAF_INDEX_BITS) as usize]
    }
}

/// The address of the node where a traversal ended. It is never dereferenced.
#[derive(Clone, Copy, Default)]
pub struct LeafAddress(usize);

impl LeafAddress {
    /// The address of `node` of `tree`.
    #[inline(always)]
    pub fn new(tree: &Tree, node: usize) -> Self {
        Self(tree.nodes.as_ptr().wrapping_add(node).addr())
    }

    /// The index of the node in `tree`, which must be the traversed tree.
    #[inline(always)]
    pub fn to_index(self, tree: &Tree) -> usize {
        self.to_index_in(&tree.nodes)
    }

    /// As [`to_index`](Self::to_index), for the `nodes` of the tree.
    #[inline(always)]
    pub fn to_index_in(self, nodes: &[Node]) -> usize {
        (self.0 - nodes.as_ptr().addr()) / size_of::<Node>()
    }
}

/// A traversal that starts at any node, with one feature of its row replaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TraversalStart {
    /// The index of the row.
    pub row: usize,
    /// The node to start at.
    pub node: usize,
    /// The value that replaces the row's value of the feature.
    pub value: f64,
}

/// The rows to route.
pub struct KeySource<'a, V> {
    pub feature_count: usize,
    /// In row-major order. If it is empty, every step converts the result of `get_value`.
    pub keys: &'a [u64],
    /// Whether any of `keys` is [`MISSING_KEY`].
    pub has_missing: bool,
    /// Whether any key of the routed rows may be [`UNKNOWN_KEY`].
    pub has_unknown: bool,
    /// Returns the value at a row and a feature.
    pub get_value: V,
}

impl<V> KeySource<'_, V> {
    fn get_row_stride(&self) -> usize {
        if self.keys.is_empty() { 1 } else { self.feature_count }
    }

    /// Whether the unchecked reads of the keys of `row` are in bounds.
    fn can_read_row(&self, row: usize) -> bool {
        self.keys.is_empty() || row < self.keys.len() / self.feature_count
    }
}

/// The buffers of [`resume`], each with an element for every start.
pub struct ResumeBuffers<'a> {
    pub states: &'a mut [TraversalState],
    pub replacement_keys: &'a mut [u64],
    /// Receives the result.
    pub leaves: &'a mut [LeafAddress],
}

/// The number of steps in each round.
#[derive(Clone, Copy)]
struct TraversalSchedule {
    /// The steps of the first round, which reads only cached nodes.
    initial_steps: usize,
    /// Whether the later rounds also read only cached nodes.
    is_cached: bool,
    /// Whether few traversals end within `initial_steps`, so that the second round follows the first
    /// without a compaction.
    is_deep: bool,
}

impl TraversalSchedule {
    /// For `traversal_count` traversals from the root of `tree`.
    fn select_for_tree(tree: &Tree, traversal_count: usize) -> Self {
        // The upper levels of a large tree stay in cache.
        let max_steps = if tree.n_nodes() < MAX_CACHED_NODES { 14 } else { 12 };
        let balanced_depth = tree.n_nodes().ilog2() as usize;
        let initial_steps = tree.depth.min(max_steps).min(balanced_depth + 2);
        let is_cached = is_tree_cached(tree, traversal_count);
        Self { initial_steps, is_cached, is_deep: balanced_depth >= initial_steps + 2 }
    }

    /// For a few traversals from the root of each of several trees, the deepest of which has `depth`.
    fn select_for_group(depth: usize) -> Self {
        const MAX_INITIAL_STEPS: usize = 6;
        let initial_steps = depth.min(MAX_INITIAL_STEPS);
        Self { initial_steps, is_cached: false, is_deep: depth > initial_steps }
    }
}

fn is_tree_cached(tree: &Tree, traversal_count: usize) -> bool {
    tree.n_nodes() < MAX_CACHED_NODES.min(8 * traversal_count)
}

/// Prefetches all nodes of `tree`, if they fit in the L2 cache and `traversal_count` traversals
/// will read most of their cache lines. A sequential read is faster than those cache misses.
fn prefetch_nodes(tree: &Tree, traversal_count: usize) {
    const MAX_PREFETCHED_NODES: usize = 30_000;
    if tree.n_nodes() < MAX_PREFETCHED_NODES.min(16 * traversal_count) {
        tree.nodes.iter().step_by(CACHE_LINE / size_of::<Node>()).for_each(|node| prefetch(node));
    }
}

/// Routes each of `rows` through each of `trees`, and writes `leaves` in tree-major order. `states`
/// and `leaves` need an element for every pair.
///
/// # Panics
///
/// If a tree's feature count or a row does not match `source`, or there are too many pairs.
#[inline(always)]
pub fn descend(
    trees: &[Tree],
    rows: impl ExactSizeIterator<Item = usize> + Clone,
    source: &KeySource<'_, impl Fn(usize, usize) -> f64>,
    states: &mut [TraversalState],
    leaves: &mut [LeafAddress],
) {
    let (feature_count, row_stride) = (source.feature_count, source.get_row_stride());
    let (mut count, mut max_row, mut encoding, mut depth) = (0, 0, SplitEncoding::Threshold, 0);
    for (index, tree) in trees.iter().enumerate() {
        assert_eq!(tree.schema.features().len(), feature_count, "the tree has another schema");
        (encoding, depth) = (encoding.max(tree.max_encoding), depth.max(tree.depth));
        let (node, first_slot) = (tree.nodes.as_ptr(), (index << LEAF_INDEX_BITS) + count);
        let tree_states = states[count..][..rows.len()].iter_mut();
        for (offset, (state, row)) in tree_states.zip(rows.clone()).enumerate() {
            let (row_offset, slot) = ((row * row_stride) as u32, (first_slot + offset) as u32);
            *state = TraversalState { node, row_offset, slot };
            (count, max_row) = (count + 1, max_row.max(row));
        }
    }
    assert!(count <= MAX_TRAVERSALS && trees.len() <= 1 << (32 - LEAF_INDEX_BITS));
    let states = &mut states[..count];
    let mut schedule = match trees {
        [tree] => {
            prefetch_nodes(tree, count);
            TraversalSchedule::select_for_tree(tree, count)
        }
        _ => TraversalSchedule::select_for_group(depth),
    };
    assert!(source.can_read_row(max_row));
    if let [tree] = trees
        && (1..=schedule.initial_steps / 2).contains(&tree.deep_start)
        && !source.keys.is_empty()
    {
        advance_to_deep_start(tree, source.keys, states);
        encoding = tree.deep_encoding;
        schedule.initial_steps -= tree.deep_start;
    }
    // SAFETY: each state points into the tree of its slot. The feature counts and the rows are
    // checked above, and `encoding` covers every reachable node by invariant 4.
    unsafe { dispatch_rule(trees, encoding, source, states, leaves, schedule, keep_key) }
}

/// Unlike a closure, it has the same type in every instance of [`descend`].
#[inline(always)]
fn keep_key(_: TraversalState, _: Node, key: u64) -> u64 {
    key
}

/// Advances `states` from the root to depth `tree.deep_start` by the general rule. Splits on
/// high-cardinality features need many rows, so they are often all near the root, and a cheaper
/// rule suffices below them.
#[inline(never)]
fn advance_to_deep_start(tree: &Tree, keys: &[u64], states: &mut [TraversalState]) {
    for _ in 0..tree.deep_start {
        for state in &mut *states {
            let index = LeafAddress(state.node.addr()).to_index(tree);
            let node = tree.nodes[index];
            let key = keys[state.row_offset as usize + node.feature()];
            let branch = tree.select_branch(index, key);
            state.node = state.node.wrapping_add(node.child_offset as usize + branch);
        }
    }
}

/// Routes each of `starts` from its node to a leaf, with its value substituted for `feature`.
///
/// # Errors
///
/// If the node of a start is not in `tree`, or its row is not less than `row_count`.
///
/// # Panics
///
/// If `feature`, `row_count` or the tree does not match `source`, or there are too many starts.
#[inline(always)]
pub fn resume(
    tree: &Tree,
    feature: usize,
    starts: impl Iterator<Item = TraversalStart>,
    row_count: usize,
    mut source: KeySource<'_, impl Fn(usize, usize) -> f64>,
    ResumeBuffers { states, replacement_keys, leaves }: ResumeBuffers<'_>,
) -> Result<(), DataError> {
    assert_eq!(tree.schema.features().len(), source.feature_count, "the tree has another schema");
    let (kind, row_stride) = (&tree.schema.features()[feature].kind, source.get_row_stride());
    let (mut count, mut max_row) = (0, 0);
    for TraversalStart { row, node, value } in starts {
        if node >= tree.n_nodes() {
            return reject_index("node", node, tree.n_nodes());
        }
        let node = tree.nodes.as_ptr().wrapping_add(node);
        prefetch(node);
        let row_offset = row.wrapping_mul(row_stride) as u32;
        states[count] = TraversalState { node, row_offset, slot: count as u32 };
        replacement_keys[count] = encode_value(kind, value);
        source.has_missing |= replacement_keys[count] == MISSING_KEY;
        source.has_unknown |= replacement_keys[count] == UNKNOWN_KEY;
        (count, max_row) = (count + 1, max_row.max(row));
    }
    if count > 0 && max_row >= row_count {
        return reject_index("row", max_row, row_count);
    }
    assert!(count <= MAX_TRAVERSALS && source.can_read_row(max_row));
    let schedule = TraversalSchedule {
        initial_steps: CACHED_STEPS,
        is_cached: is_tree_cached(tree, count),
        is_deep: false,
    };
    let replacement_keys = &replacement_keys[..count];
    let replace_key = move |state: TraversalState, node: Node, key| {
        debug_assert!((state.slot as usize) < replacement_keys.len());
        // SAFETY: a state's slot is its index in `starts`, which is less than `count`.
        let replacement = unsafe { *replacement_keys.get_unchecked(state.slot as usize) };
        select_unpredictable(node.feature() == feature, replacement, key)
    };
    let (trees, states) = (std::slice::from_ref(tree), &mut states[..count]);
    // SAFETY: the nodes, the feature count and the rows are checked above, and the replacement
    // keys come from `encode_value`.
    unsafe {
        dispatch_rule(trees, tree.max_encoding, &source, states, leaves, schedule, replace_key);
    }
    Ok(())
}

#[cold]
fn reject_index(name: &'static str, index: usize, limit: usize) -> Result<(), DataError> {
    DataError::require(false, name, index, format_args!("less than {limit}"))
}

/// Runs the traversals with the cheapest routing rule that covers `encoding` and the keys of
/// `source`. `replace_key` can substitute the key of a step.
///
/// # Safety
///
/// Each state must point into the tree of its slot, and have the offset of a row of `source`. The
/// trees must have the feature count of `source`. No reachable node's encoding may exceed
/// `encoding`. `replace_key` must return a key, which is less than [`KEY_LIMIT`].
#[inline(always)]
unsafe fn dispatch_rule(
    trees: &[Tree],
    encoding: SplitEncoding,
    source: &KeySource<'_, impl Fn(usize, usize) -> f64>,
    states: &mut [TraversalState],
    leaves: &mut [LeafAddress],
    schedule: TraversalSchedule,
    replace_key: impl Fn(TraversalState, Node, u64) -> u64 + Copy,
) {
    debug_assert!(
        states.iter().all(|state| state.get_tree(trees).nodes.as_ptr_range().contains(&state.node))
    );
    if !source.keys.is_empty() {
        let KeySource { feature_count, keys, has_missing, has_unknown, .. } = *source;
        let source = KeySource { feature_count, keys, has_missing, has_unknown, get_value: () };
        // SAFETY: the requirements are those of this function.
        return unsafe {
            dispatch_key_rule(trees, encoding, &source, states, leaves, schedule, replace_key)
        };
    }
    let route_value = move |state: TraversalState, node: Node| {
        let tree = state.get_tree(trees);
        let value = (source.get_value)(state.row_offset as usize, node.feature());
        let key = match node.encoding() {
            SplitEncoding::Threshold if value != Levels::UNKNOWN => encode_number(value),
            _ => encode_value(&tree.schema.features()[node.feature()].kind, value),
        };
        match replace_key(state, node, key) {
            UNKNOWN_KEY => find_unknown_branch(tree, state.node),
            key => tree.route_key(node, key, RoutingCases::ALL),
        }
    };
    // SAFETY: both arms return a branch of the node, or 0 at a leaf (invariants 3 and 5).
    unsafe { run_rounds::<false>(states, leaves, schedule, route_value) }
}

/// [`dispatch_rule`] for a `source` that has keys. It is not generic over the type of the rows, so
/// that their callers share its code.
///
/// # Safety
///
/// As [`dispatch_rule`], and `source.keys` must not be empty.
unsafe fn dispatch_key_rule(
    trees: &[Tree],
    encoding: SplitEncoding,
    source: &KeySource<'_, ()>,
    states: &mut [TraversalState],
    leaves: &mut [LeafAddress],
    schedule: TraversalSchedule,
    replace_key: impl Fn(TraversalState, Node, u64) -> u64 + Copy,
) {
    use SplitEncoding::{Bitmap, List, Mask, Multiway, Threshold};

    let keys = source.keys;
    let get_tree = move |state: TraversalState| state.get_tree(trees);
    let read_key = move |state: TraversalState, node: Node| {
        debug_assert!(keys[state.row_offset as usize + node.feature()] < KEY_LIMIT);
        // SAFETY: the row has `feature_count` keys, and the feature is less (invariant 2).
        let key = unsafe { *keys.as_ptr().add(state.row_offset as usize).add(node.feature()) };
        replace_key(state, node, key)
    };
    macro_rules! run_with_unknown {
        ($max_encoding:ident, $get_tree:expr) => {{
            const CASES: RoutingCases =
                RoutingCases { max_encoding: $max_encoding, has_missing: true };
            run_rounds::<false>(states, leaves, schedule, move |state, node| {
                match read_key(state, node) {
                    UNKNOWN_KEY => find_unknown_branch(get_tree(state), state.node),
                    key => $get_tree(state).route_key(node, key, CASES),
                }
            })
        }};
    }
    if source.has_unknown {
        // SAFETY: as below, and `find_unknown_branch` returns a valid branch by invariant 3.
        return unsafe {
            match (encoding, trees) {
                (Threshold | Mask, [any, ..]) => run_with_unknown!(Mask, |_| any),
                (Bitmap | List, [tree]) => run_with_unknown!(List, |_| tree),
                _ => run_with_unknown!(Multiway, get_tree),
            }
        };
    }
    macro_rules! run_with_cases {
        ($max_encoding:ident, $has_missing:literal, $get_tree:expr) => {{
            const CASES: RoutingCases =
                RoutingCases { max_encoding: $max_encoding, has_missing: $has_missing };
            run_rounds::<{ matches!($max_encoding, Threshold | Mask) }>(
                states,
                leaves,
                schedule,
                move |state, node| $get_tree(state).route_key(node, read_key(state, node), CASES),
            )
        }};
    }
    // SAFETY: each arm's cases cover `encoding`, so `route_key` returns a branch of the node. It
    // returns 0 at a leaf by invariant 5.
    unsafe {
        match (encoding, source.has_missing, trees) {
            // `Threshold` and `Mask` do not read the category pool, so any tree can route them.
            (Threshold, false, [any, ..]) => run_with_cases!(Threshold, false, |_| any),
            (Threshold, true, [any, ..]) => run_with_cases!(Threshold, true, |_| any),
            (Mask, false, [any, ..]) => run_with_cases!(Mask, false, |_| any),
            (Mask, true, [any, ..]) => run_with_cases!(Mask, true, |_| any),
            (Bitmap, false, [tree]) => run_with_cases!(Bitmap, false, |_| tree),
            (List, false, [tree]) => run_with_cases!(List, false, |_| tree),
            (Bitmap, true, [tree]) => run_with_cases!(Bitmap, true, |_| tree),
            (List, true, [tree]) => run_with_cases!(List, true, |_| tree),
            _ => run_with_cases!(Multiway, true, get_tree),
        }
    }
}

/// The branch of `node` in `tree` for an unknown category. It is out of line, so that the routing
/// rule around it stays small enough to be inlined into the unrolled loops.
#[cold]
#[inline(never)]
fn find_unknown_branch(tree: &Tree, node: *const Node) -> usize {
    tree.get_unknown_branch(LeafAddress(node.addr()).to_index(tree))
}

/// Advances every state to a leaf, and writes its address to `leaves`.
///
/// A rule with only [inline tests](Node::has_inline_test) is bound by its loads, so it reads a node
/// with two instead of three. The other rules are bound by their arithmetic.
///
/// # Safety
///
/// Each state must point into a live tree. `select_branch` must return a branch of the node that
/// it is given, or 0 at a leaf.
#[inline(never)] // Each rule has its own register allocation.
unsafe fn run_rounds<const IS_INLINE_RULE: bool>(
    mut states: &mut [TraversalState],
    leaves: &mut [LeafAddress],
    schedule: TraversalSchedule,
    select_branch: impl Fn(TraversalState, Node) -> usize,
) {
    // Returns whether the state was at an internal node.
    // SAFETY: the state points at a node, which is two aligned words with no padding. Its children
    // are in the same tree (invariant 1).
    let step = |state: &mut TraversalState| unsafe {
        let words = state.node.cast::<u64>();
        let node =
            if IS_INLINE_RULE { Node::from_words(*words, *words.add(1)) } else { *state.node };
        let branch = select_branch(*state, node);
        debug_assert!(branch < node.branch_count().max(1));
        state.node = state.node.add((node.child_offset + branch as u32) as usize);
        node.child_offset != 0
    };
    // SAFETY: the state points at a node.
    let is_internal = |state: &mut TraversalState| unsafe { (*state.node).child_offset != 0 };
    let (mut step_count, mut is_cached) = (schedule.initial_steps, schedule.initial_steps > 0);
    let mut skips_compaction = is_cached && schedule.is_deep;
    while !states.is_empty() {
        // `states[..active_count]` holds the processed states that need another round.
        let mut active_count = 0;
        for start in (0..states.len()).step_by(GROUP_SIZE) {
            let group = start..states.len().min(start + GROUP_SIZE);
            if is_cached {
                step_in_registers(&mut states[group.clone()], step_count, step);
                if !skips_compaction {
                    compact_states(states, group, &mut active_count, leaves, is_internal);
                    continue;
                }
                states[group.clone()].iter().for_each(|state| prefetch(state.node));
            }
            let step_and_prefetch = |state: &mut TraversalState| {
                let is_active = step(state);
                prefetch(state.node);
                is_active
            };
            // The last step of the round is part of the compaction.
            for _ in 1..UNCACHED_STEPS {
                for_each_unrolled(&mut states[group.clone()], |state| _ = step_and_prefetch(state));
            }
            compact_states(states, group, &mut active_count, leaves, step_and_prefetch);
        }
        states = &mut states[..active_count];
        (step_count, is_cached, skips_compaction) = (CACHED_STEPS, schedule.is_cached, false);
    }
}

/// Applies `step_count` steps to each of `states`, [`REGISTER_COUNT`] states at a time.
#[inline(always)]
fn step_in_registers(
    states: &mut [TraversalState],
    step_count: usize,
    step: impl Fn(&mut TraversalState) -> bool,
) {
    let (chunks, remainder) = states.as_chunks_mut::<REGISTER_COUNT>();
    for chunk in chunks {
        let mut local = *chunk;
        for _ in 0..step_count {
            // The compiler does not unroll a loop of this length for the larger rules.
            let [a, b, c, d, e, f, g, h, i, j] = &mut local;
            _ = (step(a), step(b), step(c), step(d), step(e));
            _ = (step(f), step(g), step(h), step(i), step(j));
        }
        chunk.iter_mut().zip(local).for_each(|(state, local)| state.node = local.node);
    }
    if !remainder.is_empty() {
        (0..step_count).for_each(|_| remainder.iter_mut().for_each(|state| _ = step(state)));
    }
}

/// Applies `update` to each of `states[group]`, writes its node to `leaves`, and appends it to
/// `states[..active_count]` if `update` returned `true`. `group` has 1 to [`GROUP_SIZE`] states.
#[inline(always)]
fn compact_states(
    states: &mut [TraversalState],
    group: Range<usize>,
    active_count: &mut usize,
    leaves: &mut [LeafAddress],
    update: impl Fn(&mut TraversalState) -> bool,
) {
    /// The number of slots that are loaded before any is written.
    const SCATTER_COUNT: usize = 6;
    const { assert!(GROUP_SIZE <= u64::BITS as usize) };
    // One bit for each state, with the first state in the highest used bit.
    let mut active_mask = 0u64;
    for_each_unrolled(&mut states[group.clone()], |state| {
        active_mask = active_mask << 1 | u64::from(update(state));
    });
    // The writes are unconditional. A later one overwrites any that is premature.
    let get_index = |state: &TraversalState| state.slot as usize % MAX_TRAVERSALS;
    let (chunks, remainder) = states[group.clone()].as_chunks::<SCATTER_COUNT>();
    for chunk in chunks {
        for (index, state) in chunk.each_ref().map(get_index).into_iter().zip(chunk) {
            leaves[index] = LeafAddress(state.node.addr());
        }
    }
    for state in remainder {
        leaves[get_index(state)] = LeafAddress(state.node.addr());
    }
    let mut active_mask = active_mask.reverse_bits() >> (64 - group.len());
    while active_mask != 0 {
        states[*active_count] = states[group.start + active_mask.trailing_zeros() as usize];
        *active_count += 1;
        active_mask &= active_mask - 1;
    }
}

/// `states.iter_mut().for_each(visit)`, with a quarter of the loop's branches.
#[inline(always)]
fn for_each_unrolled(states: &mut [TraversalState], mut visit: impl FnMut(&mut TraversalState)) {
    let (chunks, remainder) = states.as_chunks_mut::<4>();
    for chunk in chunks {
        for state in chunk {
            visit(state);
        }
    }
    for state in remainder {
        visit(state);
    }
}
