//! The 16-byte node, laid out so that one integer comparison routes a row.

use std::hint::select_unpredictable;

use super::key::{KEY_LIMIT, pack_halves};

// The fields of `Node::tag`. Bit 0: missing values go right. Bits 1..4: the split encoding.
// Bit 4: no training row reached the leaf. Bit 5: the split is fractional. Bit 6: a multiway split
// lists its categories. Bits 12..32: the feature.
const MISSING_RIGHT: u32 = 1;
const ENCODING_SHIFT: u32 = 1;
const EMPTY: u32 = 1 << 4;
const FRACTIONAL: u32 = 1 << 5;
const LISTED: u32 = 1 << 6;
const FEATURE_SHIFT: u32 = 12;
/// The width of [`Node::leaf_ordinal`], which fills the payload below [`KEY_LIMIT`].
pub const ORDINAL_BITS: u32 = KEY_LIMIT.trailing_zeros() - 32;
const _: () = assert!(arboret_data::Schema::MAX_FEATURES <= 1 << (32 - FEATURE_SHIFT));

/// How a node's `payload` is interpreted, in order of increasing routing cost. Only `Mask` has
/// bit 0 of its discriminant set, and only `Threshold` and `Mask` have bits 1 and 2 clear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum SplitEncoding {
    /// The largest key that goes left.
    ///
    /// A leaf also has this encoding. Its payload is [`KEY_LIMIT`], with the index of its summary
    /// in bits 0..32 and, if it predicts a single class, that class plus 1 in bits 32..48. In a tree
    /// with shrinkage, bits 32..51 hold its [ordinal](Node::leaf_ordinal) instead of a class.
    #[default]
    Threshold = 0,
    /// The union of the keys that go left; never 0.
    Mask = 1,
    /// High half: the start of a bitmap in the category pool. Low half: a mask for word indices.
    Bitmap = 2,
    /// As `Bitmap`, but word indices wrap around a short bitmap, which acts as a Bloom filter. It
    /// is followed in the pool by the number of codes and the sorted codes, which confirm a match.
    List = 4,
    /// High half: the branch for missing values. Low half: the number of branches.
    ///
    /// If the node [lists its categories](Node::lists_branches), the high half is their start in
    /// the category pool, and those two numbers are in bits 16..32 and 0..16.
    Multiway = 6,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Node {
    pub payload: u64,
    /// The index of the first child minus that of this node; 0 at a leaf.
    pub child_offset: u32,
    tag: u32,
}

/// The lengths of a builder's arrays before a subtree is appended to them.
#[derive(Clone, Copy)]
pub struct Relocation {
    pub nodes: u32,
    pub pool_words: u32,
    pub summaries: u32,
}

/// The cases that routing must handle. When it is a constant, the others are compiled out.
#[derive(Clone, Copy)]
pub struct RoutingCases {
    pub max_encoding: SplitEncoding,
    /// Whether a key can be `MISSING_KEY`.
    pub has_missing: bool,
}

impl RoutingCases {
    pub const ALL: Self = Self { max_encoding: SplitEncoding::Multiway, has_missing: true };
}

impl Node {
    /// A builder's node that has neither a split nor a summary.
    pub const UNSET: Self = Self { payload: KEY_LIMIT, child_offset: 0, tag: EMPTY };

    /// The node whose memory holds these two words.
    #[inline(always)]
    pub fn from_words(payload: u64, header: u64) -> Self {
        let (high, low) = ((header >> 32) as u32, header as u32);
        let (child_offset, tag) =
            if cfg!(target_endian = "little") { (low, high) } else { (high, low) };
        Self { payload, child_offset, tag }
    }

    #[inline(always)]
    pub fn new_split(
        encoding: SplitEncoding,
        feature: usize,
        payload: u64,
        missing_right: bool,
    ) -> Self {
        let side = u32::from(missing_right) * MISSING_RIGHT;
        let tag = (feature as u32) << FEATURE_SHIFT | (encoding as u32) << ENCODING_SHIFT | side;
        Self { payload, child_offset: 0, tag }
    }

    /// A multiway split whose `branch_count - 1` sorted codes are at `pool_start` in the pool.
    pub fn new_listed_split(feature: usize, pool_start: u32, branch_count: u16) -> Self {
        let payload = pack_halves(pool_start, branch_count.into());
        let node = Self::new_split(SplitEncoding::Multiway, feature, payload, false);
        Self { tag: node.tag | LISTED, ..node }
    }

    /// A leaf. With `only_class`, prediction does not need to read the summary.
    #[inline(always)]
    pub fn new_leaf(summary_index: usize, only_class: Option<u32>) -> Self {
        let class = only_class.map_or(0, |class| class + 1);
        let payload = KEY_LIMIT | pack_halves(class, summary_index as u32);
        Self { payload, child_offset: 0, tag: 0 }
    }

    /// The same node of a builder, with its indices shifted by `relocation`.
    pub fn relocate(mut self, relocation: Relocation) -> Self {
        if !self.is_leaf() {
            self.child_offset += relocation.nodes;
        } else if self != Self::UNSET {
            self.payload += u64::from(relocation.summaries);
        }
        if matches!(self.encoding(), SplitEncoding::List | SplitEncoding::Bitmap)
            || self.lists_branches()
        {
            // Wrapping, so that `graft` cannot panic between linking a root and its children.
            self.payload = self.payload.wrapping_add(pack_halves(relocation.pool_words, 0));
        }
        self
    }

    pub fn with_empty_flag(self) -> Self {
        Self { tag: self.tag | EMPTY, ..self }
    }

    pub fn with_fractional_flag(self) -> Self {
        Self { tag: self.tag | FRACTIONAL, ..self }
    }

    /// # Panics
    ///
    /// If the node has no such `branch` (invariant 3).
    #[inline(always)]
    pub fn with_missing_branch(self, branch: usize) -> Self {
        assert!(branch < self.branch_count(), "the split has no branch {branch}");
        match self.encoding() {
            SplitEncoding::Multiway if self.lists_branches() => {
                let counts = (branch << 16 | self.branch_count()) as u32;
                Self { payload: pack_halves(self.payload_halves().0, counts), ..self }
            }
            SplitEncoding::Multiway => {
                Self { payload: pack_halves(branch as u32, self.payload_halves().1), ..self }
            }
            _ => Self { tag: self.tag & !MISSING_RIGHT | (branch as u32 * MISSING_RIGHT), ..self },
        }
    }

    #[inline(always)]
    pub fn feature(self) -> usize {
        (self.tag >> FEATURE_SHIFT) as usize
    }

    #[inline(always)]
    pub fn encoding(self) -> SplitEncoding {
        match self.tag >> ENCODING_SHIFT & 7 {
            0 => SplitEncoding::Threshold,
            1 => SplitEncoding::Mask,
            2 => SplitEncoding::Bitmap,
            4 => SplitEncoding::List,
            _ => SplitEncoding::Multiway,
        }
    }

    #[inline(always)]
    pub fn has_encoding(self, encoding: SplitEncoding) -> bool {
        self.tag & 7 << ENCODING_SHIFT == (encoding as u32) << ENCODING_SHIFT
    }

    /// Whether the encoding is `Threshold` or `Mask`, so that [`Self::goes_right`] applies.
    #[inline(always)]
    pub fn has_inline_test(self) -> bool {
        self.tag & 6 << ENCODING_SHIFT == 0
    }

    #[inline(always)]
    pub fn is_mask(self) -> bool {
        self.tag & 1 << ENCODING_SHIFT != 0
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        (self.payload >= KEY_LIMIT) & (self.tag & !EMPTY == 0)
    }

    /// Whether no training row reached this leaf, so that its summary is an ancestor's.
    pub fn is_empty(self) -> bool {
        self.tag & EMPTY != 0
    }

    /// Whether it is a multiway split with a branch for each listed category, and one for the rest.
    #[inline(always)]
    pub fn lists_branches(self) -> bool {
        self.tag & LISTED != 0
    }

    pub fn is_fractional(self) -> bool {
        self.tag & FRACTIONAL != 0
    }

    #[inline(always)]
    pub fn is_missing_right(self) -> bool {
        self.tag & MISSING_RIGHT != 0
    }

    /// The high and the low 32 bits of the payload.
    #[inline(always)]
    pub fn payload_halves(self) -> (u32, u32) {
        ((self.payload >> 32) as u32, self.payload as u32)
    }

    #[inline(always)]
    pub fn branch_count(self) -> usize {
        match self.encoding() {
            SplitEncoding::Multiway if self.lists_branches() => usize::from(self.payload as u16),
            SplitEncoding::Multiway => self.payload_halves().1 as usize,
            _ => 2 * usize::from(!self.is_leaf()),
        }
    }

    pub fn missing_branch(self) -> usize {
        match self.encoding() {
            SplitEncoding::Multiway if self.lists_branches() => {
                (self.payload_halves().1 >> 16) as usize
            }
            SplitEncoding::Multiway => self.payload_halves().0 as usize,
            _ => usize::from(self.is_missing_right()),
        }
    }

    #[inline(always)]
    pub fn summary_index(self) -> usize {
        self.payload_halves().1 as usize
    }

    /// In a tree with shrinkage, the number of earlier leaves in this leaf's block of
    /// 2^[`ORDINAL_BITS`] nodes.
    #[inline(always)]
    pub fn leaf_ordinal(self) -> usize {
        (self.payload >> 32) as usize % (1 << ORDINAL_BITS)
    }

    /// Replaces the [ordinal](Self::leaf_ordinal) or the class field of a leaf by `value`, whose
    /// excess bits are ignored. A split is unchanged.
    #[inline(always)]
    pub fn with_leaf_field(self, value: u32) -> Self {
        let leaf_payload = KEY_LIMIT | pack_halves(value, self.payload_halves().1);
        Self { payload: select_unpredictable(self.is_leaf(), leaf_payload, self.payload), ..self }
    }

    /// Valid only in a tree without shrinkage.
    #[inline(always)]
    pub fn only_class(self) -> Option<usize> {
        ((self.payload >> 32) as u16 as usize).checked_sub(1)
    }

    /// The routing rule of `Threshold` and `Mask`. It is false at a leaf (invariant 5).
    #[inline(always)]
    pub fn goes_right(self, mut key: u64, cases: RoutingCases) -> bool {
        if cases.max_encoding >= SplitEncoding::Mask {
            // `key | payload > payload` if and only if the bit of `key` is not in the mask.
            key |= self.payload & u64::from(self.is_mask()).wrapping_neg();
        }
        // Subtracting 1 from both sides wraps `MISSING_KEY` to `u64::MAX`, which goes right, and
        // preserves the order of all other keys.
        let shift = u64::from(cases.has_missing && self.is_missing_right());
        key.wrapping_sub(shift) > self.payload.wrapping_sub(shift)
    }
}
