//! The heuristics of C4.5 Release 8 for comparing features. Gains are in bits per row.

/// A gain that is at most this far below the average counts as average.
const AVERAGE_TOLERANCE: f64 = 1e-3;
/// A smaller gain is rounding error.
const MIN_GAIN: f64 = 1e-9;
/// A feature with at least this many categories per training row is left out of the average.
const HIGH_CARDINALITY_PER_ROW: f64 = 0.3;

/// Whether a feature's gain is high enough for its gain ratio to be compared.
pub fn is_eligible(gain: f64, average_gain: f64) -> bool {
    gain >= average_gain - AVERAGE_TOLERANCE && gain > MIN_GAIN
}

/// The average of the `(feature, gain)` pairs that count towards it, if any does.
pub fn compute_average_gain(
    cardinalities: &[Option<u32>],
    root_weight: f64,
    gains: impl Iterator<Item = (usize, f64)>,
) -> Option<f64> {
    let is_high =
        |cardinality: u32| f64::from(cardinality) >= HIGH_CARDINALITY_PER_ROW * root_weight;
    let are_all_high = cardinalities.iter().all(|cardinality| cardinality.is_some_and(is_high));
    let counted = gains.filter(|&(feature, gain)| match cardinalities[feature] {
        Some(cardinality) => are_all_high || !is_high(cardinality),
        None => gain > MIN_GAIN,
    });
    let (sum, count) =
        counted.fold((0.0, 0.0), |(sum, count), (_, gain)| (sum + gain, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// The weight that each side of a threshold needs: a tenth of the mean class weight, up to 25.
pub fn compute_min_side_weight(known_weight: f64, class_count: usize) -> f64 {
    (0.1 * known_weight / class_count as f64).min(25.0)
}

/// The largest of the ascending `sorted_values` that is at most `midpoint` and below `high`, where
/// `midpoint` lies between `low` and `high`. It is `midpoint` if there is none.
pub fn find_training_threshold(sorted_values: &[f64], [low, high]: [f64; 2], midpoint: f64) -> f64 {
    // Rounding can make the midpoint of 0.1 and 0.7 slightly less than 0.4.
    let limit = midpoint + low.abs().max(high.abs()).min(f64::MAX) * f64::EPSILON;
    let count = sorted_values.partition_point(|&value| value <= limit && value < high);
    sorted_values[..count].last().map_or(midpoint, |&value| value)
}
