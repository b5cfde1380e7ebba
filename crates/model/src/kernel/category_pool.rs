//! Stores the category sets that do not fit in a node.

use std::hint::select_unpredictable;

use super::key::{decode_category, encode_pooled_category, pack_halves};
use super::node::{Node, SplitEncoding};

/// Bitmaps and lists, in the layouts of [`SplitEncoding::Bitmap`] and [`SplitEncoding::List`].
#[derive(Clone, Debug, Default)]
pub struct CategoryPool {
    pub words: Vec<u32>,
}

impl CategoryPool {
    /// Appends a set of `codes`, in any order, and returns the encoding and payload of its node.
    #[inline]
    pub fn push(
        &mut self,
        codes: impl ExactSizeIterator<Item = u32> + Clone,
        cardinality: usize,
    ) -> (SplitEncoding, u64) {
        let (start, code_count) = (self.words.len(), codes.len());
        let bitmap_words = (cardinality + 1).div_ceil(32);
        let filter_words = code_count.next_power_of_two();
        // A full bitmap is faster, so use it unless it needs over 4 words for each listed code.
        let (encoding, word_count, mask) = match bitmap_words <= 4 * code_count.max(2) {
            true => (SplitEncoding::Bitmap, bitmap_words, u32::MAX),
            false => (SplitEncoding::List, filter_words, filter_words as u32 - 1),
        };
        self.words.resize(start + word_count, 0);
        for key in codes.clone().map(encode_pooled_category) {
            self.words[start + ((key >> 32) as u32 & mask) as usize] |= key as u32;
        }
        if encoding == SplitEncoding::List {
            self.words.push(code_count as u32);
            self.words.extend(codes);
            self.words[start + word_count + 1..].sort_unstable();
        }
        (encoding, pack_halves(start as u32, mask))
    }

    /// Appends the sorted `codes` of a multiway split of `feature`, and returns its node.
    ///
    /// # Panics
    ///
    /// If the number of branches exceeds `u16::MAX`.
    pub fn push_branch_codes(&mut self, feature: usize, codes: &[u32]) -> Node {
        let branch_count = u16::try_from(codes.len() + 1).expect("the split was validated");
        let node = Node::new_listed_split(feature, self.words.len() as u32, branch_count);
        self.words.extend(codes);
        node
    }

    /// The code of each branch but the last, of a node that [lists them](Node::lists_branches).
    pub fn get_branch_codes(&self, node: Node) -> &[u32] {
        &self.words[node.payload_halves().0 as usize..][..node.branch_count() - 1]
    }

    /// Whether the bit of `key` is set in the bitmap of `node`. The result is unspecified if the
    /// node has no bitmap.
    #[inline(always)]
    pub fn has_bit(&self, node: Node, key: u64) -> bool {
        let (start, mask) = node.payload_halves();
        let index = start.wrapping_add((key >> 32) as u32 & mask);
        let word = self.words.get(select_unpredictable(node.has_inline_test(), 0, index) as usize);
        word.copied().unwrap_or(0) & key as u32 != 0
    }

    /// The sorted codes of a `List` node.
    pub fn get_list(&self, node: Node) -> &[u32] {
        let (start, mask) = node.payload_halves();
        let after_filter = &self.words[(start + mask) as usize + 1..];
        &after_filter[1..=after_filter[0] as usize]
    }

    #[cold]
    pub fn is_in_list(&self, node: Node, key: u64) -> bool {
        self.get_list(node).binary_search(&decode_category(key, usize::MAX)).is_ok()
    }
}
