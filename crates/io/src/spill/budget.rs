//! Estimates of the memory and the disk space that reading and fitting take.

use std::iter::Sum;

use arboret_data::encoder::{Value, is_number};
use arboret_data::memory::get_resident_bytes;
use arboret_disk::{DiskCost, Error as DiskError, FitCost, Resources, TableShape};

use crate::gather::{Parsed, Part, ROW_OVERHEAD};
use crate::{Result, Task};

/// A listed value and the header of its allocation.
const VALUE_BYTES: usize = size_of::<Value>() + 24;
/// What inference adds to each listed value of the columns that it is processing.
const INFERENCE_VALUE_BYTES: usize = 200;
/// The minimum buffers of reading, and those of each thread.
const BUFFER_BYTES: usize = 6 << 20;
const THREAD_BUFFER_BYTES: usize = 1 << 20;
/// Added to a reported minimum for the code and the free blocks that stay resident after reading.
const MINIMUM_MARGIN_BYTES: usize = 16 << 20;

/// What is known of a job before any row is read.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub cost: &'a dyn FitCost,
    pub feature_count: usize,
    pub target_count: usize,
    pub has_weights: bool,
    pub has_fold_keys: bool,
    /// The task if the options imply it.
    pub task: Option<Task>,
    pub prefers_regression: bool,
}

impl Job<'_> {
    /// The number of classes that the `first` rows of a target suggest; `None` for regression.
    fn guess_class_count(&self, first: &Part) -> Option<usize> {
        const MAX_NUMERIC_CLASSES: usize = 30;
        let is_regression = match (self.task, first) {
            (Some(task), _) => task == Task::Regression,
            (None, Part::Numbers(numbers)) => {
                let present = numbers.iter().filter(|number| !number.is_nan());
                let distinct = foldhash::HashSet::from_iter(present.map(|number| number.to_bits()));
                self.prefers_regression || distinct.len() > 2
            }
            (None, Part::Dictionary(dictionary)) => {
                let numbers = dictionary.values().iter().filter_map(Value::as_text);
                numbers.filter(|text| is_number(text)).count() > MAX_NUMERIC_CLASSES
            }
        };
        (!is_regression).then(|| match first {
            Part::Numbers(_) => 2,
            Part::Dictionary(dictionary) => dictionary.values().len().max(2),
        })
    }
}

/// The memory of parsed blocks.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub row_count: usize,
    /// The parts and the line numbers.
    parsed_bytes: usize,
    pub retained_bytes: usize,
    inference_bytes: usize,
}

impl Usage {
    pub fn measure(block: &Parsed) -> Self {
        let row_count = block.lines.len();
        let (mut parsed_bytes, mut value_counts) =
            (8 * row_count * (block.parts.len() + 1), Vec::new());
        for part in &block.parts {
            if let Part::Dictionary(dictionary) = part {
                let values = dictionary.values().iter();
                parsed_bytes +=
                    values.map(|value| VALUE_BYTES + value.count_text_bytes()).sum::<usize>();
                value_counts.push(dictionary.values().len());
            }
        }
        value_counts.sort_unstable();
        let concurrent_counts = value_counts.iter().rev().take(rayon::current_num_threads());
        Self {
            row_count,
            parsed_bytes,
            retained_bytes: block.block.as_ref().map_or(0, |_| block.stored_bytes),
            inference_bytes: INFERENCE_VALUE_BYTES * concurrent_counts.sum::<usize>(),
        }
    }

    /// The usage of `row_count` similar rows.
    pub fn scale(self, row_count: usize) -> Self {
        let scale = |bytes: usize| bytes.div_ceil(self.row_count.max(1)).saturating_mul(row_count);
        Self {
            row_count,
            parsed_bytes: scale(self.parsed_bytes),
            retained_bytes: scale(self.retained_bytes),
            inference_bytes: scale(self.inference_bytes),
        }
    }

    pub fn count_held_bytes(&self) -> usize {
        self.parsed_bytes.saturating_add(self.retained_bytes)
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), |total, usage| Self {
            row_count: total.row_count + usage.row_count,
            parsed_bytes: total.parsed_bytes + usage.parsed_bytes,
            retained_bytes: total.retained_bytes + usage.retained_bytes,
            inference_bytes: total.inference_bytes + usage.inference_bytes,
        })
    }
}

/// The memory of the process before reading. Later measurements would include the buffers of
/// reading, whose size depends on the limit.
#[derive(Clone, Copy)]
pub(super) struct Baseline {
    resident_bytes: usize,
    free_bytes: usize,
    pub working_bytes: usize,
    allows_memory: bool,
}

impl Baseline {
    pub fn measure(resources: &Resources) -> Self {
        Self {
            resident_bytes: get_resident_bytes(),
            free_bytes: resources.get_free_bytes(),
            working_bytes: resources.get_working_bytes(),
            allows_memory: resources.fits_in_memory(0),
        }
    }
}

pub(super) struct Budget<'a> {
    job: Job<'a>,
    resources: &'a Resources,
    baseline: Baseline,
    class_count: Option<usize>,
    /// The buffers of the file's decoder.
    decoder_bytes: usize,
    /// The mean for the first block.
    scratch_cell_bytes: f64,
}

impl<'a> Budget<'a> {
    /// The parts of the `first` block end with a target, or with it and the fold keys.
    pub fn new(
        job: Job<'a>,
        resources: &'a Resources,
        baseline: Baseline,
        decoder_bytes: usize,
        first: &Parsed,
    ) -> Self {
        let target = first.parts.iter().nth_back(usize::from(job.has_fold_keys));
        let class_count = target.and_then(|target| job.guess_class_count(target));
        let count_scratch_bytes = |part: &Part| match part {
            Part::Numbers(numbers) => {
                let is_single =
                    |&number: &f64| number.is_nan() || f64::from(number as f32) == number;
                numbers.len() * if numbers.iter().all(is_single) { 4 } else { 8 }
            }
            Part::Dictionary(dictionary) => {
                let text_bytes: usize =
                    dictionary.values().iter().map(Value::count_text_bytes).sum();
                8 * dictionary.row_count() + text_bytes
            }
        };
        let scratch_bytes: usize = first.parts.iter().map(count_scratch_bytes).sum();
        let cell_count = (first.lines.len() * first.parts.len()).max(1);
        let scratch_cell_bytes = scratch_bytes as f64 / cell_count as f64;
        Self { job, resources, baseline, class_count, decoder_bytes, scratch_cell_bytes }
    }

    fn get_shape(&self, row_count: usize) -> TableShape {
        let Job { feature_count, has_weights, .. } = self.job;
        let (row_count, feature_count) = (row_count.max(1), feature_count.max(1));
        TableShape { row_count, feature_count, class_count: self.class_count, has_weights }
    }

    fn count_columns(&self) -> usize {
        self.job.feature_count + self.job.target_count + usize::from(self.job.has_weights)
    }

    /// Whether a table with this `usage` can be read and fitted in memory.
    pub fn fits_in_memory(&self, usage: &Usage) -> bool {
        let shape = self.get_shape(usage.row_count);
        let matrix_bytes = 8 * usage.row_count * self.count_columns();
        let read_bytes =
            [self.decoder_bytes, usage.parsed_bytes, usage.retained_bytes, usage.inference_bytes]
                .into_iter()
                .fold(8 * ROW_OVERHEAD * usage.row_count, usize::saturating_add);
        // If more rows follow, the first batches are written while these blocks are still held.
        let batch_bytes = 2 * self.get_batch_bytes().min(usage.count_held_bytes());
        let read_bytes = read_bytes.saturating_add(batch_bytes);
        let fit_bytes = self.job.cost.estimate_in_memory(&shape);
        self.baseline.allows_memory
            && matrix_bytes.saturating_add(read_bytes.max(fit_bytes)) <= self.baseline.free_bytes
    }

    /// Fails if the job cannot run on disk.
    pub fn estimate_on_disk(&self, row_count: usize) -> Result<DiskCost, DiskError> {
        if self.job.has_fold_keys {
            return Err(DiskError::Unsupported("a column of fold keys (group by or order by)"));
        }
        self.job.cost.estimate_on_disk(&self.get_shape(row_count))
    }

    /// The memory of a batch of parsed blocks. One is written while the next is read.
    pub fn get_batch_bytes(&self) -> usize {
        const MIN_EFFICIENT_BYTES: usize = 16 << 20;
        const COLUMN_BYTES: usize = 32 << 10;
        let efficient_bytes = MIN_EFFICIENT_BYTES
            .max(COLUMN_BYTES * self.count_columns())
            .max(2 * THREAD_BUFFER_BYTES * rayon::current_num_threads());
        efficient_bytes.min(self.baseline.working_bytes / 10)
    }

    /// Checks that the limit suffices to read `row_count` rows and to fit them on disk.
    pub fn require_memory(&self, row_count: usize) -> Result<()> {
        /// A number and its class, the mask of rows with a target, and the sets of identifiers.
        const ROW_BYTES: usize = 8 + 4 + 1 + 1;
        const EXTENT_BYTES: usize = 48;
        let shape = self.get_shape(row_count);
        let buffer_bytes = BUFFER_BYTES + THREAD_BUFFER_BYTES * rayon::current_num_threads();
        let pass_bytes = buffer_bytes + buffer_bytes.max(self.decoder_bytes);
        let inference_bytes =
            buffer_bytes + row_count * (ROW_BYTES + 4 * usize::from(shape.has_weights));
        let DiskCost { memory_bytes, tree_bytes, .. } = self.estimate_on_disk(row_count)?;
        let fit_bytes = memory_bytes.saturating_add(shape.count_label_bytes());
        let phase_bytes = pass_bytes.max(inference_bytes).max(fit_bytes);
        // Each batch adds an extent to each column, and takes a tenth of the memory at most.
        let extent_bytes = (EXTENT_BYTES * self.count_columns()) as f64
            * (8 * row_count * self.count_columns()) as f64;
        let bytes = phase_bytes.max((10.0 * extent_bytes).sqrt() as usize * 2);
        let Baseline { resident_bytes, free_bytes, .. } = self.baseline;
        if bytes <= free_bytes {
            return Ok(());
        }
        let peak_bytes = bytes.saturating_add(resident_bytes + MINIMUM_MARGIN_BYTES);
        Err(self.resources.create_limit_error(peak_bytes, tree_bytes).into())
    }

    /// Checks that the disk has space for `row_count` rows and for the fit.
    pub fn require_disk_space(&self, row_count: usize) -> Result<()> {
        let table_bytes = (row_count * self.count_columns()) as f64 * self.scratch_cell_bytes;
        let fit_bytes = self.estimate_on_disk(row_count)?.scratch_bytes;
        Ok(self.resources.require_disk_space(fit_bytes.saturating_add(table_bytes as usize))?)
    }
}
