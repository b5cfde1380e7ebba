//! Formats names, headings and bars for a terminal.

pub use arboret::export::words::{counted, grouped, impurity_name, printable, rounded};
use console::style;

/// The maximum display width of a name in a table.
const NAME_WIDTH: usize = 36;
const BAR_WIDTH: usize = 32;

/// A column's or a class's name, for a cell of a table.
pub fn format_name(text: &str) -> String {
    console::truncate_str(&printable(text), NAME_WIDTH, "…").into()
}

/// A line that starts a section.
pub fn format_heading(title: &str, detail: &str) -> String {
    format!("{}: {detail}\n", style(title).bold())
}

/// A bar whose `length` is a fraction of the full width.
pub fn format_bar(length: f64) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (length * (8 * BAR_WIDTH) as f64).round() as usize;
    style("█".repeat(eighths / 8) + EIGHTHS[eighths % 8]).cyan().to_string()
}
