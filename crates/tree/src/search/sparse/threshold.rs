//! The range of a sparse column in a node, and the prefix sums of one threshold on its values.

use super::amounts::{visit_amounts, visit_totals};
use super::node_entries::{Entry, EntryGroups, NodeEntries};
use crate::objective::Scorer;
use crate::search::context::NodeContext;

/// A node's values of one sparse numeric column.
#[derive(Clone, Copy)]
pub struct SparseValues<'a> {
    groups: EntryGroups<'a>,
    /// Indexed by rank.
    values: &'a [f64],
}

impl<'a> SparseValues<'a> {
    /// Returns `None` unless `feature` is sparse and numeric.
    #[inline(always)]
    pub fn load(node: NodeContext<'a>, entries: &'a mut NodeEntries, feature: u32) -> Option<Self> {
        let groups = entries.load_groups(node, feature)?;
        Some(Self { groups, values: node.tree.ranks.get_values()?.get_column(feature) })
    }

    #[inline(always)]
    fn get_value(self, entry: &Entry) -> f64 {
        self.values[entry.get_rank() as usize]
    }

    pub fn has_missing(self) -> bool {
        !self.groups.missing.is_empty()
    }

    /// The minimum and the maximum; +∞ and −∞ if every value is missing.
    #[inline(always)]
    pub fn find_range(self) -> (f64, f64) {
        let EntryGroups { negative, positive, has_zeros, .. } = self.groups;
        let find_extreme = |outer: Option<&Entry>, inner: Option<&Entry>, default| match outer {
            Some(entry) => self.get_value(entry),
            None if has_zeros => 0.0,
            None => inner.map_or(default, |entry| self.get_value(entry)),
        };
        (
            find_extreme(negative.first(), positive.first(), f64::INFINITY),
            find_extreme(positive.last(), negative.last(), f64::NEG_INFINITY),
        )
    }

    /// Writes the left sum of each channel to `sums[channel * stride]`. The sums are integers that
    /// `f64` holds exactly.
    #[inline(always)]
    pub fn write_prefix_sums(
        self,
        scorer: &Scorer,
        threshold: f64,
        missing_right: bool,
        sums: &mut [f64],
        stride: usize,
    ) {
        // Sum the side that does not have the zero block.
        let EntryGroups { missing, negative, positive, .. } = self.groups;
        let count_left =
            |entries: &[Entry]| entries.partition_point(|entry| self.get_value(entry) <= threshold);
        let is_zero_left = threshold >= 0.0;
        let (entries, sign) = match is_zero_left {
            true => (&positive[count_left(positive)..], -1),
            false => (&negative[..count_left(negative)], 1),
        };
        let missing = if missing_right == is_zero_left { missing } else { &[] };
        visit_totals(scorer, |channel, total| {
            sums[channel * stride] = (i64::from(is_zero_left) * total) as f64;
        });
        for &entry in entries.iter().chain(missing) {
            visit_amounts(scorer, entry, |channel, amount| {
                sums[channel * stride] += (sign * amount) as f64;
            });
        }
    }
}
