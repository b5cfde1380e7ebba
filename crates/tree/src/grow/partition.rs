//! Partitions a node's rows by a binary split, with vectors.
//!
//! Every kind of candidate is first reduced to a [`KeyTest`] on one integer key per row. One pass
//! then computes a bitmap of the rows that go right, and the smaller side is moved out.

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, mask32x8, u32x8};

use crate::node_rows::{NodeRows, RowBitmap};
use crate::search::{BestSplit, SplitCandidate, TreeContext, to_category_rank};
use crate::simd::buffer::{Buffer, load};
use crate::simd::lanes::{LANES, lane_indices_i32};

/// The `missing_key` of a test that has none.
const NO_KEY: i32 = -1;

#[derive(Default)]
pub struct Partitioner {
    keys: Buffer<i32>,
    /// One bit per row, which is set if it goes right.
    right_bitmap: Buffer<u8>,
    /// By rank, whether a category goes right. All false between nodes.
    is_right_category: Buffer<bool>,
}

/// The test that the tree records.
pub enum BinaryTest<'a> {
    /// The ranks of the categories that take the branch that missing values do not.
    Categories(&'a [u32]),
    Threshold(f64),
    /// A threshold between the values of these two rows of the dataset.
    BetweenRows([u32; 2]),
}

impl<'a> BinaryTest<'a> {
    /// The test that sends the first `left_count` of the category `ranks` left, and whether missing values
    /// go right. That is `default_right` unless they are among the categories.
    #[inline(always)]
    pub fn from_subsets(ranks: &'a [u32], left_count: usize, default_right: bool) -> (Self, bool) {
        let (left, right) = ranks.split_at(left_count);
        let missing_right = right.contains(&0) || !left.contains(&0) && default_right;
        (Self::Categories(if missing_right { left } else { right }), missing_right)
    }
}

pub struct BinaryPartition<'a> {
    pub test: BinaryTest<'a>,
    pub missing_right: bool,
    /// 0 if the rows that were moved out are the left child's, and 1 otherwise.
    pub smaller_branch: usize,
}

/// A row goes right if `key > max_left_key`, or if `key == missing_key && missing_right`.
#[derive(Clone, Copy)]
pub struct KeyTest {
    max_left_key: i32,
    missing_key: i32,
    missing_right: bool,
}

#[derive(Clone, Copy)]
pub struct KeyScan {
    pub right_count: usize,
    has_missing: bool,
    /// The extremes of `key − (max_left_key + 1)` as an unsigned number. It is smallest for the lowest
    /// key of the right side. It wraps around for the left side, and so is largest for that side's
    /// highest key.
    min_offset: u32,
    max_offset: u32,
}

impl KeyScan {
    /// The scan of the rows of both scans.
    pub fn merge(self, other: Self) -> Self {
        Self {
            right_count: self.right_count + other.right_count,
            has_missing: self.has_missing || other.has_missing,
            min_offset: self.min_offset.min(other.min_offset),
            max_offset: self.max_offset.max(other.max_offset),
        }
    }
}

impl KeyTest {
    /// Sends exactly the missing values right. It replaces a test that has no adjacent keys.
    pub const IS_MISSING: Self =
        Self { max_left_key: i32::MAX, missing_key: 0, missing_right: true };

    /// The largest key ≤ `max_left_key` and the smallest above it. `None` if the test only separates
    /// the missing values from the rest.
    #[inline(always)]
    pub fn find_adjacent_keys(self, scan: KeyScan) -> Option<[i32; 2]> {
        let Self { max_left_key, missing_key, .. } = self;
        let [low, high] = [scan.max_offset, scan.min_offset]
            .map(|offset| (offset as i32).wrapping_add(max_left_key.wrapping_add(1)));
        (low <= max_left_key && low != missing_key && high > max_left_key).then_some([low, high])
    }

    /// The test that the tree records, and whether missing values go right. `adjacent_rows` is `None`
    /// if there are no adjacent keys, and holds the rows that have them for a [`SplitCandidate::Rank`].
    #[inline(always)]
    pub fn describe_split(
        self,
        best: &BestSplit,
        scan: KeyScan,
        adjacent_rows: Option<[u32; 2]>,
        is_right_heavier: bool,
    ) -> (BinaryTest<'_>, bool) {
        // If the node has no missing values, those of new rows go to the heavier child.
        let missing_right = if scan.has_missing { self.missing_right } else { is_right_heavier };
        match (best.candidate, adjacent_rows) {
            (SplitCandidate::CategorySubset | SplitCandidate::Multiway { .. }, _) => {
                BinaryTest::from_subsets(
                    &best.category_ranks,
                    best.left_category_count,
                    missing_right,
                )
            }
            (_, None) => (BinaryTest::Threshold(f64::INFINITY), true),
            (SplitCandidate::Value { threshold, .. }, _) => {
                (BinaryTest::Threshold(threshold), missing_right)
            }
            (SplitCandidate::Rank { .. }, Some(rows)) => {
                (BinaryTest::BetweenRows(rows), missing_right)
            }
        }
    }
}

impl Partitioner {
    /// Moves the rows of the smaller child of `best` from `rows` to `smaller_rows`. `cached_ranks`
    /// holds the rows' ranks of the feature, if the search still has them.
    #[inline(always)]
    pub fn partition_rows<'a, S: Simd>(
        &mut self,
        simd: S,
        tree: &TreeContext<'_>,
        best: &'a BestSplit,
        cached_ranks: Option<&mut [i32]>,
        rows: &mut NodeRows,
        smaller_rows: &mut NodeRows,
    ) -> BinaryPartition<'a> {
        let keys = match cached_ranks {
            Some(ranks) => ranks,
            None => load_keys(tree, rows, best, self.keys.ensure_capacity(rows.len)),
        };
        let test = convert_to_key_test(tree, best, keys, rows.len, &mut self.is_right_category);
        let bitmap = self.right_bitmap.ensure_capacity(rows.len / LANES);
        let mut scan = scan_keys(simd, keys, rows.len, test, bitmap);
        let adjacent_rows = match (test.find_adjacent_keys(scan), best.candidate) {
            (None, _) => {
                scan.right_count =
                    scan_keys(simd, keys, rows.len, KeyTest::IS_MISSING, bitmap).right_count;
                None
            }
            (Some([low, high]), SplitCandidate::Rank { .. }) => {
                Some([rows.ids[find_key(simd, keys, low)], rows.ids[find_key(simd, keys, high)]])
            }
            _ => Some([0; 2]),
        };

        let left_count = rows.len - scan.right_count;
        let smaller_branch = usize::from(scan.right_count < left_count);
        let selection = RowBitmap {
            bytes: bitmap,
            xor_mask: (smaller_branch as u8).wrapping_sub(1),
            selected_count: left_count.min(scan.right_count),
        };
        rows.move_rows(simd, smaller_rows, selection);
        let weights = [smaller_rows.total_weight, rows.total_weight];
        let is_right_heavier = weights[1 - smaller_branch] > weights[smaller_branch];
        let (test, missing_right) =
            test.describe_split(best, scan, adjacent_rows, is_right_heavier);
        BinaryPartition { test, missing_right, smaller_branch }
    }
}

/// The rank of a category or, for a threshold on values, 0 for a missing value, 1 for the left side
/// and 2 for the right.
#[inline(always)]
pub fn convert_value_to_key(candidate: SplitCandidate, cardinality: usize, value: f64) -> i32 {
    match candidate {
        SplitCandidate::Value { threshold, .. } => {
            i32::from(!value.is_nan()) + i32::from(value > threshold)
        }
        _ => to_category_rank(value, cardinality),
    }
}

/// Writes each row's rank of the best feature or, if the search reads values, the key of its value.
#[inline(always)]
fn load_keys<'a>(
    tree: &TreeContext<'_>,
    rows: &NodeRows,
    best: &BestSplit,
    keys: &'a mut [i32],
) -> &'a mut [i32] {
    let feature = best.feature.column;
    if tree.policy.reads_ranks() {
        tree.ranks.gather_feature(feature, rows, keys);
        return keys;
    }
    let (features, cardinality) = (tree.features, tree.get_cardinality(feature).unwrap_or(0));
    let to_key = |value| convert_value_to_key(best.candidate, cardinality, value);
    if let Some(values) = tree.ranks.get_values() {
        let values = values.get_column(feature);
        tree.ranks.gather_feature(feature, rows, keys);
        keys[..rows.len].iter_mut().for_each(|key| *key = to_key(values[*key as usize]));
        return keys;
    }
    for (key, &id) in keys.iter_mut().zip(&rows.ids[..rows.len]) {
        *key = to_key(features.get(id as usize, feature as usize));
    }
    keys
}

/// The test of `best` on `keys`. For a subset of categories, it replaces each key by its side.
#[inline(always)]
pub fn convert_to_key_test(
    tree: &TreeContext<'_>,
    best: &BestSplit,
    keys: &mut [i32],
    row_count: usize,
    is_right_category: &mut Buffer<bool>,
) -> KeyTest {
    let feature = best.feature.column;
    match best.candidate {
        SplitCandidate::Rank { max_left_rank, missing_right } => {
            let missing_key = if tree.ranks.is_missing(feature, 0) { 0 } else { NO_KEY };
            KeyTest { max_left_key: max_left_rank as i32, missing_key, missing_right }
        }
        SplitCandidate::Value { missing_right, .. } => {
            KeyTest { max_left_key: 1, missing_key: 0, missing_right }
        }
        SplitCandidate::CategorySubset | SplitCandidate::Multiway { .. } => {
            let right_ranks = &best.category_ranks[best.left_category_count..];
            let cardinality = tree.get_cardinality(feature).unwrap_or(0);
            if cardinality < 32 {
                let right_bits = right_ranks.iter().fold(0i32, |bits, rank| bits | 1 << rank);
                for keys in keys[..row_count.next_multiple_of(LANES)].as_chunks_mut::<LANES>().0 {
                    keys.iter_mut().for_each(|key| *key = right_bits >> (*key & 31) & 1);
                }
            } else {
                let is_right = is_right_category.ensure_capacity(cardinality + 1);
                right_ranks.iter().for_each(|&rank| is_right[rank as usize] = true);
                keys[..row_count].iter_mut().for_each(|key| *key = is_right[*key as usize].into());
                right_ranks.iter().for_each(|&rank| is_right[rank as usize] = false);
            }
            KeyTest { max_left_key: 0, missing_key: NO_KEY, missing_right: false }
        }
    }
}

/// Writes the bitmap of the rows that go right.
#[inline(always)]
pub fn scan_keys<S: Simd>(
    simd: S,
    keys: &[i32],
    row_count: usize,
    test: KeyTest,
    bitmap: &mut [u8],
) -> KeyScan {
    let KeyTest { max_left_key, missing_key, missing_right } = test;
    let keys = &keys[..row_count.next_multiple_of(LANES)];
    let (first_key, min_right_key) = (i32x8::splat(simd, keys[0]), max_left_key.wrapping_add(1));
    let (mut min_offset, mut max_offset) = (u32x8::splat(simd, u32::MAX), u32x8::splat(simd, 0));
    let (mut remaining_rows, mut right_count) = (row_count as i32, 0);
    let (mut any_missing, missing_right) =
        (mask32x8::splat(simd, false), mask32x8::splat(simd, missing_right));
    for (keys, byte) in keys.as_chunks::<LANES>().0.iter().zip(bitmap) {
        let is_row = lane_indices_i32(simd).simd_lt(remaining_rows);
        let key = is_row.select(i32x8::load_array_ref(simd, keys), first_key);
        let (is_missing, offset) =
            (key.simd_eq(missing_key), (key - min_right_key).bitcast::<u32x8<S>>());
        (min_offset, max_offset) = (min_offset.min(offset), max_offset.max(offset));
        *byte =
            ((key.simd_gt(max_left_key) | is_missing & missing_right) & is_row).to_bitmask() as u8;
        right_count += byte.count_ones() as usize;
        any_missing |= is_missing;
        remaining_rows -= LANES as i32;
    }
    let (min_offset, max_offset) = (min_offset.reduce_min(), max_offset.reduce_max());
    KeyScan { right_count, has_missing: any_missing.any_true(), min_offset, max_offset }
}

/// The index of the first row that has `key`. There must be one.
#[inline(always)]
fn find_key<S: Simd>(simd: S, keys: &[i32], key: i32) -> usize {
    const CHUNK_LEN: usize = 4 * LANES;
    let mut start = 0;
    loop {
        let (chunk, mut matches) = (&keys[start..start + CHUNK_LEN], 0);
        for offset in (0..CHUNK_LEN).step_by(LANES) {
            matches |= load::<S, i32x8<S>>(simd, chunk, offset).simd_eq(key).to_bitmask() << offset;
        }
        if matches != 0 {
            return start + matches.trailing_zeros() as usize;
        }
        start += CHUNK_LEN;
    }
}
