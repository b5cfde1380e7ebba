//! The caption of a weighted tree.

use arboret_explain::Weighting;

/// States whether the class amounts of a weighted tree are row counts or weights.
pub fn format_weighting_caption(weighting: &Weighting) -> Option<&'static str> {
    weighting.is_weighted().then_some(match weighting.has_row_counts() {
        true => "Class counts are rows. Predictions and impurity use the class weights.",
        false => "Class counts and percentages are weighted.",
    })
}
