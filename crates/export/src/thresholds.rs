//! Short decimal forms of thresholds that preserve the routing of training rows.

use arboret_tree::{Missing, Split};

/// Removes the rounding error of a midpoint: 0.38150000000000006 becomes 0.3815. The result differs
/// from `threshold` by at most 4 ULPs, so it stays between adjacent training values that differ
/// within their first 14 digits.
///
/// Two cases are returned unchanged. A C4.5 threshold is a training value. A threshold within
/// rounding error of an integer probably separates values such as 0.9999999999999999 and 1.
pub(crate) fn without_rounding_error(threshold: f64, split: &Split) -> f64 {
    let short: f64 = format!("{threshold:.11e}").parse().unwrap_or(threshold);
    let is_rounding = (short - threshold).abs() <= 2.0 * f64::EPSILON * threshold.abs();
    let is_midpoint = split.missing != Missing::Fractional && short.fract() != 0.0;
    if is_rounding && is_midpoint { short } else { threshold }
}

/// The number with the fewest decimals in `low..high`; of several, the nearest to `threshold`,
/// which is in that range.
pub(crate) fn find_shortest_decimal(low: f64, threshold: f64, high: f64) -> f64 {
    let magnitude = threshold.abs();
    if magnitude < 1.0 && (low..high).contains(&0.0) {
        return 0.0;
    }
    let exact = format!("{magnitude:.16e}").replace('.', "");
    let Some((digits, exponent)) = exact.split_once('e') else { return threshold };
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let min_digits = if (0..16).contains(&exponent) { exponent + 1 } else { 1 };
    let round_to_digits = |count: i32| {
        let truncated: u64 = digits[..count as usize].parse().ok()?;
        [truncated, truncated + 1]
            .into_iter()
            .filter_map(|mantissa| {
                format!("{mantissa}e{}", exponent + 1 - count).parse::<f64>().ok()
            })
            .map(|candidate| candidate.copysign(threshold))
            .filter(|candidate| (low..high).contains(candidate))
            .min_by(|a, b| (a - threshold).abs().total_cmp(&(b - threshold).abs()))
    };
    (min_digits..17).find_map(round_to_digits).unwrap_or(threshold)
}
