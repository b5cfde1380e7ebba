//! The strategies that assign rows to folds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::stratified::{Split, compute_positions, compute_strata, train_test};
use crate::{Column, Dataset, Error, Random, Result};

/// How cross-validation splits the rows of a dataset. A number converts to that many
/// [stratified](Self::stratified) folds.
///
/// ```
/// use arboret_data::folds::Folds;
/// use arboret_data::{Column, Dataset};
/// use ndarray::Array2;
///
/// let data = Dataset::regression(Array2::<f64>::zeros((3, 1)), &[1.0, 2.0, 3.0])?;
/// let folds = Folds::ordered(2, &Column::Numeric(vec![2026.0, 2024.0, 2025.0]))?;
/// let splits = folds.split_rows(&data, &[0, 1, 2], 0)?;
/// assert_eq!((splits.get_split(0).train, splits.get_split(0).test), (vec![1], vec![2]));
/// assert_eq!((splits.get_split(1).train, splits.get_split(1).test), (vec![1, 2], vec![0]));
/// # Ok::<(), arboret_data::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folds {
    count: usize,
    strategy: Strategy,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Strategy {
    Stratified,
    /// The rank of each row's group.
    Grouped(Arc<[usize]>),
    /// The rank of each row's time.
    Ordered(Arc<[usize]>),
    Explicit(Arc<[Split]>),
}

impl From<usize> for Folds {
    fn from(count: usize) -> Self {
        Self::stratified(count)
    }
}

impl Folds {
    /// `count` shuffled folds that keep the class proportions, as [`k_folds`](super::k_folds).
    pub fn stratified(count: usize) -> Self {
        Self { count, strategy: Strategy::Stratified }
    }

    /// `count` folds of similar size, with all rows of one value of `groups` in the same fold.
    ///
    /// # Errors
    ///
    /// If `count` is less than 2, or `groups` has a missing value.
    pub fn grouped(count: usize, groups: &Column) -> Result<Self> {
        Self::check_count(count)?;
        Ok(Self { count, strategy: Strategy::Grouped(compute_ranks(groups, "group_by")?) })
    }

    /// Sorts the rows by `times` into `count + 1` blocks. Each fold tests on one block after the
    /// first, and trains on all earlier ones. Equal times are in the same block, and categories are
    /// in the order of their dictionary.
    ///
    /// # Errors
    ///
    /// If `count` is less than 2, or `times` has a missing value.
    pub fn ordered(count: usize, times: &Column) -> Result<Self> {
        Self::check_count(count)?;
        Ok(Self { count, strategy: Strategy::Ordered(compute_ranks(times, "order_by")?) })
    }

    /// The given row indices. They need not be sorted, nor cover the dataset; repeats count once.
    ///
    /// # Errors
    ///
    /// If there is no split, or one has no training row or no test row.
    pub fn explicit(mut splits: Vec<Split>) -> Result<Self> {
        Error::require(!splits.is_empty(), "folds", "an empty list", "at least 1 split")?;
        for (index, Split { train, test }) in splits.iter_mut().enumerate() {
            for (rows, part) in [(train, "training"), (test, "test")] {
                let value = format_args!("a list with no {part} rows in split {index}");
                let expected = "splits with both training and test rows";
                Error::require(!rows.is_empty(), "folds", value, expected)?;
                rows.sort_unstable();
                rows.dedup();
            }
        }
        Ok(Self { count: splits.len(), strategy: Strategy::Explicit(splits.into()) })
    }

    /// Checks a requested number of folds.
    ///
    /// # Errors
    ///
    /// If `count` is less than 2.
    pub fn check_count(count: usize) -> Result<()> {
        Error::require(count >= 2, "folds", count, "at least 2")
    }

    /// The requested number of folds. Too few rows, groups or distinct times give fewer.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether the folds treat the rows as independent, as out-of-bag scores do.
    pub fn is_stratified(&self) -> bool {
        self.strategy == Strategy::Stratified
    }

    /// `stratified`, `grouped`, `time-ordered` or `explicit`.
    pub fn name(&self) -> &'static str {
        match self.strategy {
            Strategy::Stratified => "stratified",
            Strategy::Grouped(_) => "grouped",
            Strategy::Ordered(_) => "time-ordered",
            Strategy::Explicit(_) => "explicit",
        }
    }

    /// Splits `rows`, which are ascending indices into `data`, such as those of positive weight.
    ///
    /// # Errors
    ///
    /// If the count is less than 2, the folds are for another number of rows than `data` has, an
    /// index is out of range, or `rows` has too few rows, groups or distinct times to split.
    pub fn split_rows(&self, data: &Dataset<'_>, rows: &[usize], seed: u64) -> Result<Splits> {
        self.check_rows(data, rows)?;
        let blocks = match &self.strategy {
            Strategy::Explicit(splits) => return restrict_splits(splits, rows, data.n_rows()),
            Strategy::Stratified => {
                Self::check_count(self.count)?;
                let positions = compute_positions(&compute_strata(data).select(rows), seed)?;
                positions.into_iter().map(|position| position % self.count).collect()
            }
            Strategy::Grouped(ranks) => {
                let mut groups = list_groups(ranks, rows, "group_by")?;
                Random::new(seed).shuffle(&mut groups);
                assign_groups(groups, self.count, rows.len())
            }
            Strategy::Ordered(ranks) => {
                assign_periods(&list_groups(ranks, rows, "order_by")?, self.count, rows.len())
            }
        };
        let is_expanding = matches!(self.strategy, Strategy::Ordered(_));
        let count = blocks.iter().max().map_or(0, |last| last + usize::from(!is_expanding));
        Ok(Splits { count, source: Source::Blocks { rows: rows.to_vec(), blocks, is_expanding } })
    }

    /// One split of `rows` that holds out about `test_fraction` of them: a stratified sample, whole
    /// groups, or the latest rows. Explicit folds give their first split.
    ///
    /// # Errors
    ///
    /// As [`split_rows`](Self::split_rows), or unless `0 < test_fraction < 1`.
    pub fn split_hold_out(
        &self,
        data: &Dataset<'_>,
        rows: &[usize],
        test_fraction: f64,
        seed: u64,
    ) -> Result<Split> {
        self.check_rows(data, rows)?;
        let is_valid = test_fraction > 0.0 && test_fraction < 1.0;
        Error::require(is_valid, "test_fraction", test_fraction, "above 0 and below 1")?;
        let select_rows = |mut indices: Vec<usize>| {
            indices.sort_unstable();
            Vec::from_iter(indices.into_iter().map(|index| rows[index]))
        };
        let mut groups = match &self.strategy {
            Strategy::Explicit(_) => return Ok(self.split_rows(data, rows, seed)?.get_split(0)),
            Strategy::Stratified => {
                let split = train_test(&compute_strata(data).select(rows), test_fraction, seed)?;
                return Ok(Split {
                    train: select_rows(split.train),
                    test: select_rows(split.test),
                });
            }
            Strategy::Grouped(ranks) => {
                let mut groups = list_groups(ranks, rows, "group_by")?;
                Random::new(seed).shuffle(&mut groups);
                groups
            }
            Strategy::Ordered(ranks) => list_groups(ranks, rows, "order_by")?,
        };
        let mut test = Vec::new();
        while let [_, .., last] = &groups[..]
            && (test.is_empty()
                || test.len() as f64 + last.len() as f64 / 2.0 <= test_fraction * rows.len() as f64)
        {
            test.extend(groups.pop().into_iter().flatten());
        }
        Ok(Split { train: select_rows(groups.concat()), test: select_rows(test) })
    }

    fn check_rows(&self, data: &Dataset<'_>, rows: &[usize]) -> Result<()> {
        let row_count = data.n_rows();
        let check_indices = |indices: &[usize]| match indices.iter().find(|&&row| row >= row_count)
        {
            Some(&row) => Err(Error::RowOutOfRange { row, rows: row_count }),
            None => Ok(()),
        };
        check_indices(rows)?;
        match &self.strategy {
            Strategy::Stratified => Ok(()),
            Strategy::Grouped(ranks) => Error::require_length("group_by", row_count, ranks.len()),
            Strategy::Ordered(ranks) => Error::require_length("order_by", row_count, ranks.len()),
            Strategy::Explicit(splits) => (splits.iter())
                .try_for_each(|split| check_indices(&split.train).and(check_indices(&split.test))),
        }
    }
}

/// The splits that [`Folds`] gives for a dataset. Each is built on request, so that leave-one-out
/// cross-validation takes linear memory.
#[derive(Clone, Debug)]
pub struct Splits {
    count: usize,
    source: Source,
}

#[derive(Clone, Debug)]
enum Source {
    /// `blocks[index]` is the block of `rows[index]`. If `is_expanding`, a fold trains only on the
    /// blocks before its test block.
    Blocks {
        rows: Vec<usize>,
        blocks: Vec<usize>,
        is_expanding: bool,
    },
    List(Vec<Split>),
}

impl Splits {
    /// The number of splits, which is at least 1.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The split at index `fold`, as row indices of the dataset.
    ///
    /// # Panics
    ///
    /// If `fold` is out of range.
    pub fn get_split(&self, fold: usize) -> Split {
        assert!(fold < self.count, "there is no fold {fold}");
        match &self.source {
            Source::List(splits) => splits[fold].clone(),
            Source::Blocks { rows, blocks, is_expanding } => {
                let test_block = fold + usize::from(*is_expanding);
                let mut split = Split { train: Vec::new(), test: Vec::new() };
                for (&row, &block) in rows.iter().zip(blocks) {
                    if block == test_block {
                        split.test.push(row);
                    } else if block < test_block || !is_expanding {
                        split.train.push(row);
                    }
                }
                split
            }
        }
    }
}

/// The index of each row's value among the sorted distinct values of `column`.
fn compute_ranks(column: &Column, parameter: &'static str) -> Result<Arc<[usize]>> {
    if let Some(row) = (0..column.len()).find(|&row| column.is_missing(row)) {
        let value = format_args!("missing in row {row}");
        Error::require(false, parameter, value, "present in every row")?;
    }
    let mut rows = Vec::from_iter(0..column.len());
    rows.sort_unstable_by(|&a, &b| column.get_value(a).total_cmp(&column.get_value(b)));
    let mut ranks = vec![0; rows.len()];
    let tied_rows = rows.chunk_by(|&a, &b| column.get_value(a) == column.get_value(b));
    for (rank, tied) in tied_rows.enumerate() {
        tied.iter().for_each(|&row| ranks[row] = rank);
    }
    Ok(ranks.into())
}

/// For each distinct rank in ascending order, the indices into `rows` that have it. There must be
/// at least two.
fn list_groups(
    ranks: &[usize],
    rows: &[usize],
    parameter: &'static str,
) -> Result<Vec<Vec<usize>>> {
    let mut groups = vec![Vec::new(); ranks.iter().max().map_or(0, |rank| rank + 1)];
    rows.iter().enumerate().for_each(|(index, &row)| groups[ranks[row]].push(index));
    groups.retain(|group| !group.is_empty());
    let expected = "a column with at least 2 distinct values";
    Error::require(groups.len() >= 2, parameter, "constant", expected)?;
    Ok(groups)
}

/// The fold of each row. Each group, from the largest down, joins the fold with the fewest rows.
fn assign_groups(mut groups: Vec<Vec<usize>>, count: usize, row_count: usize) -> Vec<usize> {
    groups.sort_by_key(|group| Reverse(group.len()));
    let mut sizes =
        BinaryHeap::from_iter((0..count.min(groups.len())).map(|fold| Reverse((0, fold))));
    let mut folds = vec![0; row_count];
    for group in groups {
        let mut smallest = sizes.peek_mut().expect("there are at least 2 folds");
        let Reverse((size, fold)) = &mut *smallest;
        *size += group.len();
        group.into_iter().for_each(|index| folds[index] = *fold);
    }
    folds
}

/// The block of each row, numbered from 0 without gaps. The last `count` blocks have equal sizes,
/// except that a group of equal times goes to the block of its middle row.
fn assign_periods(groups: &[Vec<usize>], count: usize, row_count: usize) -> Vec<usize> {
    let count = count.min(row_count - 1);
    let block_size = row_count / (count + 1);
    let (mut blocks, mut block, mut start, mut previous) = (vec![0; row_count], 0, 0, None);
    for (index, group) in groups.iter().enumerate() {
        let later_row_count = row_count - 1 - (start + group.len() / 2);
        let later_block_count = (later_row_count / block_size).min(count);
        let is_boundary = previous.is_some_and(|previous| previous != later_block_count);
        // The last group starts a block if no other has, so that there is a fold.
        block += usize::from(is_boundary || (block == 0 && index + 1 == groups.len()));
        group.iter().for_each(|&index| blocks[index] = block);
        (start, previous) = (start + group.len(), Some(later_block_count));
    }
    blocks
}

/// `splits` without the indices that `rows` lacks, and without the splits that then lack a part.
fn restrict_splits(splits: &[Split], rows: &[usize], row_count: usize) -> Result<Splits> {
    let mut is_included = vec![false; row_count];
    rows.iter().for_each(|&row| is_included[row] = true);
    let restrict = |part: &[usize]| part.iter().copied().filter(|&row| is_included[row]).collect();
    let splits: Vec<_> = (splits.iter())
        .map(|split| Split { train: restrict(&split.train), test: restrict(&split.test) })
        .filter(|split| !split.train.is_empty() && !split.test.is_empty())
        .collect();
    let name = "the number of splits with training and test rows of positive weight";
    Error::require(!splits.is_empty(), name, 0, "at least 1")?;
    Ok(Splits { count: splits.len(), source: Source::List(splits) })
}
