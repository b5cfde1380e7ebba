//! Rows that are identical to training rows.

use arboret::{DuplicateRows, Overlap};
use serde_json::{Value, json};

use super::print::print_note;

pub fn format_overlap_json(overlap: &Overlap) -> Value {
    json!({
        "kind": overlap.kind.name(),
        "checked_rows": overlap.checked_row_count,
        "matched_rows": overlap.matched_row_count,
    })
}

/// Prints a note if there are `duplicates`, which inflate out-of-bag and cross-validated scores.
pub fn note_duplicate_rows(duplicates: Option<DuplicateRows>) {
    if let Some(duplicates) = duplicates {
        print_note(&duplicates.to_string());
    }
}
