//! Formats numbers and colours for the page.

use arboret_data::Schema;

use crate::palette::class_colour;
pub use crate::words::{grouped, rounded};

/// The colour of a series that belongs to no class.
pub const ACCENT_COLOUR: &str = "#2385bf";

/// Formats a row count or a total weight.
pub fn format_weight(weight: f64) -> String {
    if (1e3..1e15).contains(&weight) { grouped(weight.round() as usize) } else { rounded(weight) }
}

pub fn format_percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

/// Formats a rate as a percentage, or as a dash if its denominator is 0.
pub fn format_rate(rate: Option<f64>) -> String {
    rate.map_or_else(|| "–".into(), format_percent)
}

/// Formats a mean cost; with a fixed number of decimals if it is near 1, so that a column aligns.
pub fn format_cost(cost: f64) -> String {
    if (0.01..100.0).contains(&cost) { format!("{cost:.3}") } else { rounded(cost) }
}

/// Converts the first character of `text` to upper case.
pub fn capitalize(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

pub fn get_score_name(schema: &Schema) -> &'static str {
    if schema.classes().is_some() { "accuracy" } else { "R²" }
}

pub fn format_score(schema: &Schema, score: f64) -> String {
    if schema.classes().is_some() { format_percent(score) } else { format!("{score:.3}") }
}

/// Converts `fraction` to a CSS or SVG length from 0 to 100.
pub fn to_length(fraction: f64) -> f64 {
    if fraction.is_finite() { (fraction.clamp(0.0, 1.0) * 1e4).round() / 100.0 } else { 0.0 }
}

pub fn format_colour(class: usize) -> String {
    class_colour(class).to_string()
}
