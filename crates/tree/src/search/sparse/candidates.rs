//! Enumerates the thresholds of a sparse column.

use fearless_simd::Simd;

use super::amounts::{visit_amounts, visit_totals};
use super::node_entries::{Entry, EntryGroups};
use crate::objective::Scorer;
use crate::search::sweep::Sweep;

/// Pushes each threshold of one column to the empty `sweep`, with its highest left rank as the tie
/// key. Those below the zero block ascend and those above it descend, so no row of it is visited.
#[inline(always)]
pub fn push_candidates<S: Simd>(
    simd: S,
    sweep: &mut Sweep,
    scorer: &Scorer,
    groups: EntryGroups<'_>,
    missing_right: bool,
) {
    let left_missing = if missing_right { &[] } else { groups.missing };
    for entries in [left_missing, groups.negative] {
        for (position, entry) in entries.iter().enumerate() {
            move_row(sweep, scorer, *entry, 1);
            if entries.get(position + 1).is_none_or(|next| next.get_rank() != entry.get_rank()) {
                sweep.push_candidate(simd, scorer, entry.get_rank().into());
            }
        }
    }
    for entries in [left_missing, groups.negative] {
        entries.iter().for_each(|&entry| move_row(sweep, scorer, entry, -1));
    }
    visit_totals(scorer, |channel, total| sweep.add_amount(channel, total));
    if missing_right {
        groups.missing.iter().for_each(|&entry| move_row(sweep, scorer, entry, -1));
        sweep.push_candidate(simd, scorer, u32::MAX.into());
    }
    let Some(&lowest) = groups.positive.first() else { return };
    for &[lower, higher] in groups.positive.array_windows().rev() {
        move_row(sweep, scorer, higher, -1);
        if lower.get_rank() != higher.get_rank() {
            sweep.push_candidate(simd, scorer, lower.get_rank().into());
        }
    }
    if groups.has_zeros {
        move_row(sweep, scorer, lowest, -1);
        sweep.push_candidate(simd, scorer, groups.zero_rank.into());
    }
}

/// Moves the row of `entry` to the left side if `sign` is 1, and to the right if it is −1.
#[inline(always)]
fn move_row(sweep: &mut Sweep, scorer: &Scorer, entry: Entry, sign: i64) {
    visit_amounts(scorer, entry, |channel, amount| sweep.add_amount(channel, sign * amount));
}
