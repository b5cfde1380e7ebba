//! Finds the entries of a sparse column in one node.

use crate::node_rows::NodeRows;
use crate::search::context::NodeContext;
use crate::simd::buffer::Buffer;
use crate::store::{ColumnStorage, SparseRanks};

/// An entry in a node. The order of entries is that of their ranks.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry(u64);

impl Entry {
    #[inline(always)]
    fn new(rank: u32, index: u32) -> Self {
        Self(u64::from(rank) << 32 | u64::from(index))
    }

    #[inline(always)]
    pub fn get_rank(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// The index of the entry's row in the node.
    #[inline(always)]
    pub fn get_index(self) -> usize {
        self.0 as u32 as usize
    }
}

/// A map from keys to the indices `0..len` that is cleared in constant time. It stores
/// `base + index`, and clearing raises `base` above every stored number.
#[derive(Default)]
struct IndexMap {
    slots: Vec<u32>,
    base: u32,
    len: u32,
}

impl IndexMap {
    fn clear(&mut self, key_count: usize, len: usize) {
        (self.base, self.len) = (self.base + self.len, len as u32);
        if self.slots.len() != key_count || self.base.checked_add(self.len).is_none() {
            (self.slots, self.base) = (vec![0; key_count], 1);
        }
    }

    /// The index of `key`, or a number of at least `len` if it has none.
    #[inline(always)]
    fn get(&self, key: u32) -> u32 {
        self.slots[key as usize].wrapping_sub(self.base)
    }

    /// Sets the index of `key`, and returns the previous result of [`Self::get`].
    #[inline(always)]
    fn replace(&mut self, key: u32, index: u32) -> u32 {
        std::mem::replace(&mut self.slots[key as usize], self.base + index).wrapping_sub(self.base)
    }
}

/// An element of a column's linked list.
#[derive(Clone, Copy)]
struct Link {
    /// The column's previous link; out of range if there is none.
    previous: u32,
    /// The index of the row in the node.
    index: u32,
}

/// A large node scans a whole column and keeps the node's rows. A small node instead links the
/// entries of its rows by column.
#[derive(Default)]
pub struct NodeEntries {
    is_linked: bool,
    /// In a large node, each row's index in the node.
    row_indices: IndexMap,
    /// In a small node, each column's last link, a link for each entry, and each row's first link.
    last_links: IndexMap,
    links: Vec<Link>,
    first_links: Vec<u32>,
    entries: Buffer<Entry>,
}

impl NodeEntries {
    /// Indexes `rows`, for a search of at least `sampled_count` features.
    pub fn load_node(&mut self, ranks: &SparseRanks<'_>, rows: &NodeRows, sampled_count: usize) {
        /// The time of linking an entry, relative to that of scanning one.
        const LINK_COST: f64 = 4.0;
        const MAX_LINKS: usize = 1 << 20;
        let (matrix, ids) = (ranks.get_matrix(), &rows.ids[..rows.len]);
        let (entry_count, feature_count) =
            (matrix.count_entries().max(1) as f64, matrix.n_features() as f64);
        let expected_links = entry_count * ids.len() as f64 / matrix.n_rows() as f64;
        // Sampling continues until a column has an entry in the node.
        let scanned_count = (feature_count / expected_links).max(sampled_count as f64);
        self.is_linked = LINK_COST * expected_links <= scanned_count * entry_count / feature_count;
        let get_features = |id: u32| matrix.get_row(id as usize).indices();
        let link_count = self.is_linked.then(|| ids.iter().map(|&id| get_features(id).len()).sum());
        let Some(link_count @ ..MAX_LINKS) = link_count else {
            self.is_linked = false;
            self.row_indices.clear(matrix.n_rows(), ids.len());
            let IndexMap { slots, base, .. } = &mut self.row_indices;
            return ids.iter().zip(*base..).for_each(|(&id, slot)| slots[id as usize] = slot);
        };
        self.last_links.clear(matrix.n_features(), link_count);
        self.links.clear();
        self.first_links.clear();
        for (&id, index) in ids.iter().zip(0..) {
            let first_link = self.links.len() as u32;
            self.first_links.push(first_link);
            let features = get_features(id).iter().enumerate();
            self.links.extend(features.map(|(position, &feature)| Link {
                previous: self.last_links.replace(feature, first_link + position as u32),
                index,
            }));
        }
    }

    /// Whether [`Self::may_have_entries`] is exact.
    #[inline(always)]
    pub fn is_linked(&self) -> bool {
        self.is_linked
    }

    /// False only if `feature` has no entry in the node. It takes constant time.
    #[inline(always)]
    pub fn may_have_entries(&self, feature: u32) -> bool {
        !self.is_linked || self.last_links.get(feature) < self.last_links.len
    }

    /// The entries of the sparse column `feature` in the loaded node `rows`, sorted by rank.
    #[inline]
    pub fn list_entries(
        &mut self,
        ranks: &SparseRanks<'_>,
        rows: &NodeRows,
        feature: u32,
    ) -> &[Entry] {
        let (entries, mut len) = (self.entries.ensure_capacity(rows.len), 0);
        if self.is_linked {
            let mut current = self.last_links.get(feature);
            while let Some(&Link { previous, index }) = self.links.get(current as usize) {
                let position = (current - self.first_links[index as usize]) as usize;
                let rank = ranks.get_entry_rank(rows.ids[index as usize], position);
                entries[len] = Entry::new(rank, index);
                (len, current) = (len + 1, previous);
            }
            entries[..len].sort_unstable();
        } else {
            let IndexMap { slots, base, len: row_count } = &self.row_indices;
            let (slots, base, row_count) = (&slots[..], *base, *row_count);
            ranks.visit_column(feature, |row, rank| {
                // The write is unconditional, which avoids an unpredictable branch.
                let index = slots[row as usize].wrapping_sub(base);
                entries[len] = Entry::new(rank, index);
                len += usize::from(index < row_count);
            });
        }
        &entries[..len]
    }

    /// The entries of `feature` in the loaded `node`, if that column is sparse and numeric.
    #[inline(always)]
    pub fn load_groups(&mut self, node: NodeContext<'_>, feature: u32) -> Option<EntryGroups<'_>> {
        let (table, ranks) = (node.tree.ranks, node.tree.ranks.get_sparse()?);
        (ranks.get_storage(feature) == ColumnStorage::SparseNumeric).then_some(())?;
        let has_missing = table.has_missing && table.is_missing(feature, 0);
        let entries = self.list_entries(ranks, node.rows, feature);
        Some(EntryGroups::new(entries, ranks.get_zero_rank(feature), has_missing, node.rows.len))
    }
}

/// A node's entries of one column, divided by their order relative to the zero block.
#[derive(Clone, Copy)]
pub struct EntryGroups<'a> {
    pub missing: &'a [Entry],
    pub negative: &'a [Entry],
    pub positive: &'a [Entry],
    /// Whether any row of the node is 0, stored or not.
    pub has_zeros: bool,
    pub zero_rank: u32,
}

impl<'a> EntryGroups<'a> {
    /// Divides the sorted `entries` of a node of `row_count` rows. If the column `has_missing`
    /// values, they have rank 0.
    #[inline(always)]
    fn new(entries: &'a [Entry], zero_rank: u32, has_missing: bool, row_count: usize) -> Self {
        let count_below = |rank| entries.iter().take_while(|entry| entry.get_rank() < rank).count();
        let (missing, negative) =
            entries[..count_below(zero_rank)].split_at(count_below(has_missing.into()));
        let positive = &entries[count_below(zero_rank + 1)..];
        let has_zeros = missing.len() + negative.len() + positive.len() < row_count;
        Self { missing, negative, positive, has_zeros, zero_rank }
    }

    /// The weight of the `rows` whose rank is at most `max_left_rank`. None may be missing.
    pub fn sum_left_weight(self, rows: &NodeRows, max_left_rank: i64) -> f64 {
        let is_left = |rank: u32| i64::from(rank) <= max_left_rank;
        let is_zero_left = is_left(self.zero_rank);
        let entries = self.negative.iter().chain(self.positive);
        let other_side = entries.filter(|entry| is_left(entry.get_rank()) != is_zero_left);
        let weight: f64 = other_side.map(|entry| rows.get_weight(entry.get_index())).sum();
        if is_zero_left { rows.total_weight - weight } else { weight }
    }
}

#[cfg(test)]
mod tests {
    use super::IndexMap;

    #[test]
    fn clearing_removes_every_key_when_the_base_overflows() {
        let mut map = IndexMap::default();
        for key in (0..3).cycle().take(20) {
            map.clear(3, 500_000_000);
            assert!((0..3).all(|key| map.get(key) >= map.len));
            map.replace(key, 499_999_999);
            assert_eq!(map.get(key), 499_999_999);
        }
    }
}
