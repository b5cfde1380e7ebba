//! Selects the largest of some values.

/// The index of the first maximum of `values`. It is 0 if there is none.
#[inline]
pub fn argmax<'a>(values: impl IntoIterator<Item = &'a f64>) -> usize {
    let select_larger =
        |best: (usize, f64), (index, &next)| if next > best.1 { (index, next) } else { best };
    values.into_iter().enumerate().fold((0, f64::NEG_INFINITY), select_larger).0
}

/// The indices of `values` from the largest value to the smallest. Ties are in index order.
pub fn argsort_descending(values: &[f64]) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..values.len()).collect();
    indices.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    indices
}

/// The indices of the `max_count` largest `values`, in ascending order of index.
///
/// ```
/// assert_eq!(arboret_data::metrics::select_largest(&[2.0, 1.0, 3.0, 2.0], 2), [0, 2]);
/// ```
pub fn select_largest(values: &[f64], max_count: usize) -> Vec<usize> {
    let mut indices = argsort_descending(values);
    indices.truncate(max_count);
    indices.sort_unstable();
    indices
}
