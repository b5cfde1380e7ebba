use std::ops::Range;
use std::sync::Arc;

use arboret_data::cancellation::unwind_if_cancelled;
use arboret_data::memory::{try_reserve, try_vec};
use arboret_data::metrics::DecisionRule;
use arboret_data::{Column, Error as DataError, Rows, Schema};

use crate::kernel::{KeyBlock, MAX_TRAVERSALS, SparseBlock};
use crate::outputs::select_class;
use crate::task_queue::run_tasks;
use crate::{Calibration, Error, Outputs, Result, RowBlock, Tree};

/// Predicts many rows with many trees, in parallel over blocks of rows.
///
/// Outputs are summed in tree order, so they do not depend on the number of threads.
/// [`compute_outputs`](Self::compute_outputs) and [`predict`](Self::predict) average all trees.
/// [`aggregate_blocks`](Self::aggregate_blocks) and [`load_block`](Self::load_block) support other
/// aggregations, such as out-of-bag prediction.
///
/// ```
/// use arboret_model::data::{Dataset, Input};
/// use arboret_model::{BatchPredictor, Criterion, Stats, Summary, TreeBuilder};
///
/// let data = Dataset::classification(ndarray::array![[1.0], [2.0]], ["a", "b"])?;
/// let mut builder = TreeBuilder::new(data.schema().clone(), Criterion::Gini)?;
/// let stats = Stats::Classes { codes: &[0, 1], weights: &[1.0, 3.0] };
/// builder.leaf(0, Summary { rows: 4, stats })?;
/// let trees = [builder.finish()?];
///
/// let rows = data.rows(data.schema())?;
/// let predictor = BatchPredictor::new(&trees, &rows)?;
/// assert_eq!(predictor.predict()?.label(0), Some("b"));
///
/// // Apply tree 0 to row 1 only.
/// let mut sums = [0.0; 4];
/// predictor.load_block(0..2)?.add_outputs(0, &[1], &mut sums)?;
/// assert_eq!(sums, [0.0, 0.0, 0.25, 0.75]);
/// # Ok::<(), arboret_model::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BatchPredictor<'a> {
    schema: &'a Schema,
    /// At least one, all of `schema`.
    trees: &'a [Tree],
    /// With the feature count of `schema`.
    rows: Rows<'a>,
}

impl<'a> BatchPredictor<'a> {
    /// A predictor of `rows`, as [`Input::rows`](arboret_data::Input::rows) returns them for the
    /// schema of `trees`.
    ///
    /// # Errors
    ///
    /// If `trees` is empty, their schemas differ, or `rows` has another number of features.
    pub fn new(trees: &'a [Tree], rows: &'a Rows<'_>) -> Result<Self> {
        let schema = Tree::get_common_schema(trees)?;
        schema.check_width(rows.n_features())?;
        Ok(Self { schema, trees, rows: rows.view() })
    }

    /// The mean output of the trees for each row.
    ///
    /// # Errors
    ///
    /// If the outputs cannot be allocated.
    pub fn compute_outputs(&self) -> Result<Outputs> {
        self.compute_calibrated_outputs(None)
    }

    /// The [`predictions`](Outputs::predictions) of [`compute_outputs`](Self::compute_outputs).
    /// It is faster, as a row skips the remaining trees once they cannot change its class.
    ///
    /// # Errors
    ///
    /// If the outputs cannot be allocated.
    pub fn predict(&self) -> Result<Column> {
        self.predict_with(None, None)
    }

    /// As [`predict`](Self::predict), after `calibration` and by `rule`, which must be valid for
    /// the schema. Each thread holds the probabilities of one block at a time.
    pub(crate) fn predict_with(
        &self,
        calibration: Option<Calibration>,
        rule: Option<&DecisionRule>,
    ) -> Result<Column> {
        let levels = self.schema.classes().filter(|_| !self.schema.is_multi_output());
        let Some(levels) = levels else {
            return Ok(self.compute_calibrated_outputs(calibration)?.into_predictions());
        };
        let width = levels.len();
        let codes = self.fill_blocks(1, |block, sums, codes| {
            sums.clear();
            try_reserve(sums, codes.len() * width, "the predictions")?;
            sums.resize(codes.len() * width, 0.0);
            match rule {
                Some(_) => block.keys.add_outputs(self.trees, 0..codes.len(), sums),
                None => self.add_votes(&mut block.keys, sums),
            }
            // Division and calibration keep the order of the classes, but can round two to a tie.
            self.finish_sums(sums, calibration);
            for (code, probabilities) in codes.iter_mut().zip(sums.chunks_exact(width)) {
                *code = select_class(probabilities, rule) as u32;
            }
            Ok::<_, Error>(())
        })?;
        Ok(Column::Categorical { codes, levels: levels.clone() })
    }

    /// [`compute_outputs`](Self::compute_outputs), after a `calibration` that suits the schema.
    pub(crate) fn compute_calibrated_outputs(
        &self,
        calibration: Option<Calibration>,
    ) -> Result<Outputs> {
        self.aggregate_blocks(|block, sums| {
            block.keys.add_outputs(self.trees, 0..block.range().len(), sums);
            self.finish_sums(sums, calibration);
            Ok(())
        })
    }

    /// Adds the trees' class probabilities for the rows of `block` to `sums`. A row whose most
    /// probable class is certain skips the remaining trees.
    fn add_votes(&self, block: &mut KeyBlock<'_>, sums: &mut [f64]) {
        /// With fewer rows, interleaving many trees gains more than stopping early.
        const MIN_ROWS: usize = 8;
        let (trees, width, rows) = (self.trees, self.schema.n_outputs(), 0..block.range().len());
        // The trees between two checks. A check costs about one traversal for every 16 classes.
        let interval = (trees.len() / 16).max(width.div_ceil(16));
        // No row can be decided by fewer than half of the trees.
        let first_count = trees.len() / 2 + interval;
        if self.rows.n_rows() < MIN_ROWS || first_count >= trees.len() {
            return block.add_outputs(trees, rows, sums);
        }
        let (first, mut remaining) = trees.split_at(first_count);
        block.add_outputs(first, rows.clone(), sums);
        let mut undecided = Vec::from_iter(rows);
        while !remaining.is_empty() && !undecided.is_empty() {
            retain_undecided(&mut undecided, sums, width, remaining.len());
            let next;
            (next, remaining) = remaining.split_at(interval.min(remaining.len()));
            block.add_outputs(next, undecided.iter().copied(), sums);
        }
    }

    /// Divides the `sums` of whole rows by the number of trees, and calibrates them.
    fn finish_sums(&self, sums: &mut [f64], calibration: Option<Calibration>) {
        sums.iter_mut().for_each(|sum| *sum /= self.trees.len() as f64);
        if let Some(calibration) = calibration {
            sums.chunks_exact_mut(self.schema.n_outputs()).for_each(|row| calibration.apply(row));
        }
    }

    /// The leaf of `tree`, an index into the trees, that each row reaches.
    ///
    /// # Errors
    ///
    /// If `tree` is out of range, or the result cannot be allocated.
    pub fn find_leaves(&self, tree: usize) -> Result<Vec<usize>> {
        let expected = format_args!("less than {}", self.trees.len());
        DataError::require(tree < self.trees.len(), "tree", tree, expected)?;
        self.fill_blocks(1, |block, _, leaves| {
            leaves.iter_mut().zip(block.find_leaves(tree)?).for_each(|(slot, leaf)| *slot = leaf);
            Ok(())
        })
    }

    /// Calls `aggregate` on each block of rows in parallel, with that block's zeroed outputs in
    /// row-major order. Block boundaries depend on the number of threads.
    ///
    /// # Errors
    ///
    /// If `aggregate` fails, or the outputs cannot be allocated.
    pub fn aggregate_blocks<E: From<Error> + Send>(
        &self,
        aggregate: impl Fn(&mut RowBlock<'_>, &mut [f64]) -> Result<(), E> + Sync,
    ) -> Result<Outputs, E> {
        let values =
            self.fill_blocks(self.schema.n_outputs(), |block, _, sums| aggregate(block, sums))?;
        Ok(Outputs::from_values(self.schema, values))
    }

    /// Converts the rows in `range`, for use on the calling thread. A few thousand rows are fastest.
    ///
    /// # Errors
    ///
    /// If `range` is not within the rows, or has over 2²⁴ rows or 2³² − 1 values.
    pub fn load_block(&self, range: Range<usize>) -> Result<RowBlock<'_>> {
        let row_count = self.rows.n_rows();
        let keys_per_row = self.select_sparse_block_size().map_or(self.rows.n_features(), |_| 1);
        let max_length = MAX_TRAVERSALS.min(u32::MAX as usize / keys_per_row);
        DataError::require(
            range.start <= range.end && range.end <= row_count && range.len() <= max_length,
            "range",
            format_args!("{range:?}"),
            format_args!("within 0..{row_count}, with a length of at most {max_length}"),
        )?;
        unwind_if_cancelled();
        let mut block = self.create_block();
        block.keys.load(range);
        Ok(block)
    }

    fn create_block(&self) -> RowBlock<'_> {
        let keys = KeyBlock::new(self.schema, &self.rows, self.trees.len());
        RowBlock { trees: self.trees, keys }
    }

    /// Returns `width` elements for each row, which `fill` writes block by block. Its second argument
    /// is a scratch buffer of the thread.
    fn fill_blocks<T: Clone + Default + Send, E: From<Error> + Send>(
        &self,
        width: usize,
        fill: impl Fn(&mut RowBlock<'_>, &mut Vec<f64>, &mut [T]) -> Result<(), E> + Sync,
    ) -> Result<Vec<T>, E> {
        let (row_count, block_size) = (self.rows.n_rows(), self.compute_block_size());
        let mut values = try_vec(row_count.saturating_mul(width), T::default(), "the predictions")
            .map_err(Error::from)?;
        let create_buffers = || (self.create_block(), Vec::new());
        let run = |buffers: &mut (RowBlock<'_>, _), (index, chunk): (usize, &mut [T])| {
            unwind_if_cancelled();
            let ((block, scratch), start) = (buffers, index * block_size);
            block.keys.load(start..start + chunk.len() / width);
            // A fresh page that is read before it is written faults twice, and the second fault
            // interrupts every other thread to flush its TLB.
            chunk.fill(T::default());
            fill(block, scratch, chunk)
        };
        if row_count <= block_size {
            run(&mut create_buffers(), (0, &mut values))?;
        } else {
            run_tasks(values.chunks_mut(block_size * width).enumerate(), create_buffers, run)?;
        }
        Ok(values)
    }

    /// `None` unless the rows are so sparse that they are routed without keys.
    fn select_sparse_block_size(&self) -> Option<usize> {
        self.rows.as_sparse().and_then(SparseBlock::select_size)
    }

    /// A number of rows whose keys and outputs fit in cache, and that balances the threads.
    fn compute_block_size(&self) -> usize {
        const CACHE_WORDS: usize = 48 * 1024;
        /// Fewer traversals take less time than waking a thread.
        const MIN_TRAVERSALS_PER_THREAD: usize = 2048;
        let row_count = self.rows.n_rows();
        let max_size = (CACHE_WORDS / (self.rows.n_features() + self.schema.n_outputs())).max(64);
        let max_size = self.select_sparse_block_size().unwrap_or(max_size);
        let max_thread_count =
            row_count.saturating_mul(self.trees.len()) / MIN_TRAVERSALS_PER_THREAD;
        if max_thread_count <= 1 {
            return max_size;
        }
        let thread_count = max_thread_count.min(rayon::current_num_threads());
        row_count.div_ceil(row_count.div_ceil(max_size).next_multiple_of(thread_count))
    }
}

impl Tree {
    /// The schema that all of `trees` have.
    ///
    /// # Errors
    ///
    /// If `trees` is empty, or their schemas differ.
    pub fn get_common_schema(trees: &[Self]) -> Result<&Arc<Schema>> {
        DataError::require(!trees.is_empty(), "the number of trees", 0, "at least 1")?;
        // Neighbours usually have the same `Arc`, even in a merged forest.
        let have_same_schema = |[first, second]: &[Self; 2]| {
            Arc::ptr_eq(first.schema(), second.schema()) || first.schema() == second.schema()
        };
        trees.array_windows().all(have_same_schema).ok_or(Error::MixedSchemas)?;
        Ok(trees[0].schema())
    }
}

/// Retains the `rows` whose leading class in `sums` can still change. Each of the
/// `remaining_count` trees adds at most 1 to the runner-up.
fn retain_undecided(rows: &mut Vec<usize>, sums: &[f64], width: usize, remaining_count: usize) {
    /// Exceeds the rounding error of a sum over any number of trees.
    const TOLERANCE: f64 = 1e-3;
    let is_undecided = |row: usize| {
        let (mut first, mut second) = (0.0, 0.0);
        for &sum in &sums[row * width..][..width] {
            let (high, low) = if sum > first { (sum, first) } else { (first, sum) };
            (first, second) = (high, if low > second { low } else { second });
        }
        first - second <= remaining_count as f64 + TOLERANCE
    };
    // With a mask in a register, no store address depends on a pending load. Where speculative store
    // bypass is disabled, as in many virtual machines, such a store would delay all later loads.
    let mut retained_count = 0;
    for start in (0..rows.len()).step_by(64) {
        let chunk = rows[start..].iter().take(64).enumerate();
        let mut mask =
            chunk.fold(0, |mask, (bit, &row)| mask | u64::from(is_undecided(row)) << bit);
        while mask != 0 {
            rows[retained_count] = rows[start + mask.trailing_zeros() as usize];
            (retained_count, mask) = (retained_count + 1, mask & (mask - 1));
        }
    }
    rows.truncate(retained_count);
}
