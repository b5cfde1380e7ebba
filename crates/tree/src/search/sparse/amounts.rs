//! What an entry's row, or a whole node, adds to the prefix sums.

use super::node_entries::Entry;
use crate::objective::{ChannelLayout, Scorer};

/// Calls `visit(channel, amount)` for each sum that the row of `entry` contributes to.
#[inline(always)]
pub fn visit_amounts(scorer: &Scorer, entry: Entry, mut visit: impl FnMut(usize, i64)) {
    let (targets, index) = (&scorer.targets, entry.get_index());
    match targets.layout {
        ChannelLayout::ClassWeights => {
            visit(targets.channels[index] as usize, targets.weights[index]);
        }
        ChannelLayout::WeightAndValue => {
            visit(0, targets.weights[index]);
            visit(1, targets.values[index]);
        }
    }
    if scorer.totals.counts_rows() {
        visit(targets.channel_count, 1);
    }
}

/// Calls `visit(channel, total)` for each sum over the whole node.
#[inline(always)]
pub fn visit_totals(scorer: &Scorer, mut visit: impl FnMut(usize, i64)) {
    let targets = &scorer.targets;
    for (channel, &total) in targets.totals[..targets.channel_count].iter().enumerate() {
        visit(channel, total);
    }
    if scorer.totals.counts_rows() {
        visit(targets.channel_count, targets.len as i64);
    }
}
