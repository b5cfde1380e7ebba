//! The reader's notes.

use std::mem::discriminant;

use arboret::io::ReadNote;

use super::print::print_note;
use super::text::counted;
use crate::flags::format_flag;

/// The maximum number of per-column notes of one kind that are printed.
const MAX_COLUMN_NOTES: usize = 10;

/// Prints `notes`, and summarises the per-column notes that exceed [`MAX_COLUMN_NOTES`].
pub fn print_read_notes(notes: &[ReadNote]) {
    for group in notes.chunk_by(|left, right| discriminant(left) == discriminant(right)) {
        let limit = match group[0] {
            ReadNote::ExcludedColumn { .. } | ReadNote::Encoder(_) => MAX_COLUMN_NOTES,
            _ => group.len(),
        };
        group.iter().take(limit).for_each(|note| print_note(&note.format_message(format_flag)));
        if group.len() > limit {
            print_note(&format!(
                "and likewise for {}",
                counted(group.len() - limit, "more column")
            ));
        }
    }
}
