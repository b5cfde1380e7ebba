//! Writes the records of a tree's sample.

use arboret_data::Labels;
use rayon::prelude::*;

use crate::Result;
use crate::grow::root::WeightedSample;
use crate::node_rows::{OptionalColumns, are_integers};
use crate::store::disk::{Records, ScanPlan, StoredColumn};

/// The tag of the rows of a table's own node.
pub const ROOT_TAG: u8 = 0;
/// The tag of the rows that are not in the sample.
pub const EXCLUDED_TAG: u8 = u8::MAX;

pub struct RootRecords {
    /// One for each row of the dataset.
    pub records: Records,
    pub tags: Vec<u8>,
    /// Whether the weights are integers; `None` if there are only counts.
    pub are_integers: Option<bool>,
}

/// `ids` holds the row indices of the dataset, sorted by class.
pub fn write_root_records(
    labels: &Labels,
    sample: &WeightedSample<'_, impl Fn(usize) -> u32 + Sync, impl Fn(usize) -> f64 + Sync>,
    ids: &StoredColumn,
    plan: &ScanPlan<'_>,
) -> Result<RootRecords> {
    let (row_count, file) = (labels.n_rows(), plan.create_file()?);
    let optional_columns @ OptionalColumns { has_weights, has_values } = sample.optional_columns;
    let allocate = |item_size| StoredColumn::allocate(&file, item_size, row_count);
    let (word_column, weight_column, value_column) =
        (allocate(4), has_weights.then(|| allocate(8)), has_values.then(|| allocate(8)));
    let (codes, mut tags) = (labels.target().codes(), vec![0; row_count]);
    let write_block = |(index, tags): (usize, &mut [u8])| -> Result<bool> {
        plan.observer.check()?;
        // Each row index is replaced by the row's word.
        let (start, mut words, mut weights) =
            (index * plan.block_rows, vec![0u32; tags.len()], Vec::new());
        ids.read(start, &mut words)?;
        for (word, tag) in words.iter_mut().zip(tags.iter_mut()) {
            let (row, weight, is_sampled);
            row = *word as usize;
            (*word, weight, is_sampled) =
                sample.describe_row(row, codes.map_or(0, |codes| codes[row]), has_weights);
            *tag = if is_sampled { ROOT_TAG } else { EXCLUDED_TAG };
            weights.extend(has_weights.then_some(weight));
        }
        word_column.write(start, &words)?;
        if let Some(column) = &weight_column {
            column.write(start, &weights)?;
        }
        if let (Some(column), Some(values)) = (&value_column, labels.target().numbers()) {
            column.write(start, &values[start..start + tags.len()])?;
        }
        Ok(are_integers(&weights))
    };
    let blocks = tags.par_chunks_mut(plan.block_rows).enumerate();
    let are_integers = blocks.map(write_block).try_reduce(|| true, |a, b| Ok(a && b))?;
    let columns =
        [ids.clone(), word_column].into_iter().chain(weight_column).chain(value_column).collect();
    let records = Records { row_count, optional_columns, columns };
    Ok(RootRecords { records, tags, are_integers: has_weights.then_some(are_integers) })
}
