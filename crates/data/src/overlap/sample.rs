//! A bottom-k sample of distinct rows. Membership depends only on a row's values, so the sample is
//! independent of row order, and the same rule selects the comparable rows of another table.
//!
//! A row is selected by its *key*: a hash of the target and as few features as distinguish the rows.
//! Only selected rows are hashed in full, so the cost for a large table does not grow with its width.

use foldhash::{HashMap, HashSet};

use super::hashing::RowHasher;
use super::source::FeatureSource;
use crate::Rows;

/// The number of distinct keys in a sample. A table with no more is sampled completely.
const KEY_COUNT: usize = 2048;
/// Rows with equal keys are selected together. If that yields more distinct rows than this, the
/// key needs more features.
const MAX_DISTINCT_ROWS: usize = KEY_COUNT + KEY_COUNT / 4;
/// Hashing this many cells costs about as much as one more attempt with a longer key.
const MAX_SMALL_CELLS: usize = 1 << 19;

/// Selects the rows whose key is at most `max_key`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Selector {
    pub key_feature_count: usize,
    pub max_key: u64,
}

/// A set of identical rows.
#[derive(Clone)]
pub(super) struct RowGroup {
    key: u64,
    pub hash: u64,
    pub first_row: usize,
    pub row_count: usize,
}

pub(super) struct RowSample {
    pub selector: Selector,
    /// Sorted by hash.
    pub groups: Vec<RowGroup>,
}

impl RowSample {
    /// Chooses a selector for the rows of positive weight, and applies it. Each length of key that
    /// is tried takes one pass over `source`.
    pub fn new<S: FeatureSource>(hasher: &RowHasher<'_>, source: &S) -> Result<Self, S::Error> {
        let (row_count, width) = (hasher.active_row_count, hasher.count_features());
        // A short key saves little if a large fraction of the rows is hashed in full anyway.
        let is_small = row_count <= 3 * KEY_COUNT || row_count * width <= MAX_SMALL_CELLS;
        let mut key_feature_count = if is_small { width } else { width.min(2) };
        loop {
            if let Some(sample) = Self::sample_by_key(hasher, source, key_feature_count)? {
                return Ok(sample);
            }
            key_feature_count = width.min(4 * key_feature_count);
        }
    }

    /// `None` if the key omits features, and selects every row or over [`MAX_DISTINCT_ROWS`].
    fn sample_by_key<S: FeatureSource>(
        hasher: &RowHasher<'_>,
        source: &S,
        key_feature_count: usize,
    ) -> Result<Option<Self>, S::Error> {
        let is_short_key = key_feature_count < hasher.count_features();
        let (mut smallest_keys, mut groups) = (SmallestKeys::new(), RowGroups::default());
        // Invariant: `groups` holds every row so far whose key is at most `selector.max_key`.
        let mut selector = Selector { key_feature_count, max_key: u64::MAX };
        source.visit_blocks(|first_row, block| {
            let rows = hasher.list_rows(first_row, block);
            let keys = hasher.hash_rows(first_row, block, &rows, key_feature_count);
            smallest_keys.insert_keys(&keys);
            let is_last_block = first_row + block.n_rows() == hasher.count_rows();
            if is_short_key && is_last_block && smallest_keys.max_key == u64::MAX {
                return;
            }
            selector.max_key = selector.max_key.min(smallest_keys.max_key);
            groups.insert_rows(hasher, (first_row, block), &rows, &keys, selector);
            groups.retain_keys(selector.max_key);
            if is_short_key && groups.0.len() > MAX_DISTINCT_ROWS {
                // The attempt can succeed only if the final maximum is below this key.
                let mut keys = Vec::from_iter(groups.0.values().map(|group| group.key));
                selector.max_key = keys.select_nth_unstable(MAX_DISTINCT_ROWS).1.saturating_sub(1);
                groups.retain_keys(selector.max_key);
            }
        })?;
        let is_valid = selector.max_key == smallest_keys.max_key && selector.max_key != u64::MAX;
        Ok((is_valid || !is_short_key).then(|| groups.into_sample(selector)))
    }

    /// Applies the selector of another table to the rows of positive weight.
    pub fn with_selector(hasher: &RowHasher<'_>, features: &Rows<'_>, selector: Selector) -> Self {
        let (rows, mut groups) = (hasher.list_rows(0, features), RowGroups::default());
        let key_feature_count = selector.key_feature_count.min(hasher.count_features());
        let keys = hasher.hash_rows(0, features, &rows, key_feature_count);
        groups.insert_rows(hasher, (0, features), &rows, &keys, selector);
        groups.into_sample(selector)
    }

    /// The number of selected rows, duplicates included.
    pub fn count_rows(&self) -> usize {
        self.groups.iter().map(|group| group.row_count).sum()
    }

    /// The wrapping sum of the hashes of the selected rows, duplicates included.
    pub fn sum_hashes(&self) -> u64 {
        let sums = self.groups.iter().map(|group| group.hash.wrapping_mul(group.row_count as u64));
        sums.fold(0, u64::wrapping_add)
    }

    /// The number of selected rows that are identical to another row.
    pub fn count_duplicated_rows(&self) -> usize {
        self.groups.iter().map(|group| group.row_count).filter(|&count| count > 1).sum()
    }
}

/// The groups of a sample, by hash.
#[derive(Default)]
struct RowGroups(HashMap<u64, RowGroup>);

impl RowGroups {
    /// Adds those of the `rows` of `block` whose `keys` pass `selector`.
    fn insert_rows(
        &mut self,
        hasher: &RowHasher<'_>,
        (first_row, block): (usize, &Rows<'_>),
        rows: &[u32],
        keys: &[u64],
        selector: Selector,
    ) {
        let selected = rows.iter().zip(keys).filter(|&(_, &key)| key <= selector.max_key);
        let (rows, keys): (Vec<u32>, Vec<u64>) = selected.unzip();
        let hashes = match selector.key_feature_count < hasher.count_features() {
            true => &hasher.hash_rows(first_row, block, &rows, hasher.count_features()),
            false => &keys,
        };
        for ((row, &key), &hash) in rows.into_iter().zip(&keys).zip(hashes) {
            let empty_group =
                RowGroup { key, hash, first_row: first_row + row as usize, row_count: 0 };
            self.0.entry(hash).or_insert(empty_group).row_count += 1;
        }
    }

    fn retain_keys(&mut self, max_key: u64) {
        self.0.retain(|_, group| group.key <= max_key);
    }

    fn into_sample(self, selector: Selector) -> RowSample {
        let mut groups: Vec<_> = self.0.into_values().collect();
        groups.sort_unstable_by_key(|group| group.hash);
        RowSample { selector, groups }
    }
}

/// The [`KEY_COUNT`] smallest distinct keys so far.
struct SmallestKeys {
    /// Every distinct key that is at most `max_key`.
    keys: HashSet<u64>,
    /// The largest of `keys`, or `u64::MAX` if there are no others.
    max_key: u64,
}

impl SmallestKeys {
    fn new() -> Self {
        Self { keys: HashSet::default(), max_key: u64::MAX }
    }

    fn insert_keys(&mut self, keys: &[u64]) {
        for &key in keys {
            if key <= self.max_key && self.keys.insert(key) && self.keys.len() == 2 * KEY_COUNT {
                self.trim_keys();
            }
        }
        if self.keys.len() > KEY_COUNT {
            self.trim_keys();
        }
    }

    fn trim_keys(&mut self) {
        let mut keys = Vec::from_iter(self.keys.iter().copied());
        self.max_key = *keys.select_nth_unstable(KEY_COUNT - 1).1;
        self.keys.retain(|&key| key <= self.max_key);
    }
}
