//! The impurity of weighted class counts.

/// Gini impurity, `1 − Σ p²`: the probability that two random rows differ in class.
pub fn gini(counts: &[f64]) -> f64 {
    // 1 − Σp² = 2·Σ(i<j) pᵢ·pⱼ, which has no cancellation, and so is precise in a nearly pure node.
    let (mut earlier, mut pairs) = (0.0, 0.0);
    for proportion in compute_proportions(counts) {
        pairs += earlier * proportion;
        earlier += proportion;
    }
    2.0 * pairs
}

/// Entropy in bits, `−Σ p·log₂ p`.
pub fn entropy(counts: &[f64]) -> f64 {
    compute_proportions(counts).fold(0.0, |bits, proportion| bits - proportion * proportion.log2())
}

/// The proportion of each class that is present.
fn compute_proportions(counts: &[f64]) -> impl Iterator<Item = f64> {
    let total: f64 = counts.iter().sum();
    // Without any weight the proportions are NaN, and are dropped too.
    counts.iter().map(move |count| count / total).filter(|&proportion| proportion > 0.0)
}

/// Class-weighted Gini impurity, `1 − Σ wᵢ·pᵢ²`, from each class's count and its factor `wᵢ`.
/// A pure node scores `1 − wᵢ`, which need not be zero.
///
/// ```
/// use arboret_impurity::{gini, weighted_gini};
///
/// assert_eq!(weighted_gini([(2.0, 1.0), (1.0, 1.0), (1.0, 1.0)]), gini(&[2.0, 1.0, 1.0]));
/// assert_eq!(weighted_gini([(2.0, 0.5), (1.0, 1.0), (1.0, 2.0)]), 1.0 - 5.0 / 16.0);
/// ```
pub fn weighted_gini(classes: impl IntoIterator<Item = (f64, f64), IntoIter: Clone>) -> f64 {
    let classes = classes.into_iter();
    let total: f64 = classes.clone().map(|(count, _)| count).sum();
    let purity: f64 = classes.map(|(count, factor)| factor * (count / total).powi(2)).sum();
    if total > 0.0 { 1.0 - purity } else { 0.0 }
}
