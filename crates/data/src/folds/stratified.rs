//! Shuffled splits that keep the class proportions.

use std::borrow::Cow;

use crate::{Column, Dataset, Error, Levels, Random, Result};

/// Two ascending lists of row indices. Neither is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// The rows to train on.
    pub train: Vec<usize>,
    /// The rows held out.
    pub test: Vec<usize>,
}

impl Split {
    fn from_positions(positions: &[usize], is_test: impl Fn(usize) -> bool) -> Self {
        let (test, train) = (0..positions.len()).partition(|&row| is_test(positions[row]));
        Self { train, test }
    }
}

/// Holds out `test_fraction` of the rows, rounded to the nearest row but never none or all.
///
/// # Errors
///
/// [`Error::Parameter`] unless `0 < test_fraction < 1` and `target` has at least 2 rows.
pub fn train_test(target: &Column, test_fraction: f64, seed: u64) -> Result<Split> {
    let is_valid = test_fraction > 0.0 && test_fraction < 1.0;
    Error::require(is_valid, "test_fraction", test_fraction, "above 0 and below 1")?;
    let positions = compute_positions(target, seed)?;
    let rows = positions.len() as u64;
    let test_row_count = ((rows as f64 * test_fraction).round() as u64).clamp(1, rows - 1);
    // Systematic sampling: the test positions are evenly spaced, so each class's contiguous range
    // of positions contributes in proportion to its size.
    let count_test_rows_before =
        |position: usize| (position as u64 * test_row_count + rows / 2) / rows;
    Ok(Split::from_positions(&positions, |position| {
        count_test_rows_before(position + 1) > count_test_rows_before(position)
    }))
}

/// `k` splits that hold each row out exactly once.
///
/// # Errors
///
/// [`Error::Parameter`] unless `2 <= k <= target.len()`.
pub fn k_folds(
    target: &Column,
    k: usize,
    seed: u64,
) -> Result<impl ExactSizeIterator<Item = Split> + use<>> {
    let positions = compute_positions(target, seed)?;
    let expected = format!("from 2 to the number of rows, {}", positions.len());
    Error::require((2..=positions.len()).contains(&k), "the number of folds", k, expected)?;
    Ok((0..k).map(move |fold| Split::from_positions(&positions, |position| position % k == fold)))
}

/// The column to pass to [`train_test`] or [`k_folds`] for `data`: its target or, for several
/// categorical targets, a column with one category for each combination of their classes.
pub fn compute_strata<'a>(data: &'a Dataset<'_>) -> Cow<'a, Column> {
    let targets: Vec<_> = data.targets().iter().filter_map(Column::codes).collect();
    if targets.len() < 2 {
        return Cow::Borrowed(data.target());
    }
    let get_classes = |row: usize| targets.iter().map(move |codes| codes[row]);
    let mut rows: Vec<usize> = (0..data.n_rows()).collect();
    rows.sort_unstable_by(|&a, &b| get_classes(a).cmp(get_classes(b)));
    let (mut codes, mut names) = (vec![0; rows.len()], Vec::new());
    for stratum in rows.chunk_by(|&a, &b| get_classes(a).eq(get_classes(b))) {
        stratum.iter().for_each(|&row| codes[row] = names.len() as u32);
        names.push(names.len().to_string());
    }
    Cow::Owned(Column::Categorical { levels: Levels::sorted(&names), codes })
}

/// Each row's position in a random permutation that is then stably sorted by class.
pub(super) fn compute_positions(target: &Column, seed: u64) -> Result<Vec<usize>> {
    let rows = target.len();
    Error::require(rows >= 2, "the number of rows", rows, "at least 2 for a train-test split")?;
    let mut permutation: Vec<usize> = (0..rows).collect();
    Random::new(seed).shuffle(&mut permutation);
    if let Some(codes) = target.codes() {
        permutation.sort_by_key(|&row| codes[row]);
    }
    let mut positions = vec![0; rows];
    for (position, row) in permutation.into_iter().enumerate() {
        positions[row] = position;
    }
    Ok(positions)
}
