//! Scores a classifier without holding the probabilities of all rows.

use arboret_data::metrics::BlockScorer;
use arboret_data::{Column, Dataset, Input};

use crate::{Model, Result};

/// 8 MiB of probabilities.
const BLOCK_VALUES: usize = 1 << 20;
const MIN_BLOCK_ROWS: usize = 256;

impl Model {
    /// The [predictions](Self::predict_targets) for `data`, and the metrics of their probabilities.
    /// Each row is predicted twice, and the memory does not grow with rows times classes.
    ///
    /// # Errors
    ///
    /// If `data` does not match the schema, or the model is for regression.
    pub fn score_in_blocks<'a>(
        &self,
        data: &'a Dataset<'_>,
    ) -> Result<(Vec<Column>, BlockScorer<'a>)> {
        let (schema, row_count) = (self.schema(), data.n_rows());
        let targets = data.match_targets(schema)?.into_iter().map(|index| &data.targets()[index]);
        let mut scorer = BlockScorer::new(schema, targets, data.weights())?;
        let rows = data.rows(schema)?;
        let block_size = (BLOCK_VALUES / schema.n_outputs()).max(MIN_BLOCK_ROWS);
        let starts = (0..row_count).step_by(block_size);
        let compute_outputs =
            |start: usize| self.outputs(&rows.slice_rows(start..row_count.min(start + block_size)));
        let mut predictions = self.predict_targets(&rows.slice_rows(0..0))?;
        for start in starts.clone() {
            let outputs = compute_outputs(start)?;
            scorer.add_losses(start, outputs.values().view())?;
            for (column, block) in predictions.iter_mut().zip(outputs.predict_targets()) {
                if let Column::Categorical { codes, .. } = column {
                    codes.extend(block.codes().unwrap_or_default());
                }
            }
        }
        for start in starts {
            scorer.add_ranks(start, compute_outputs(start)?.values().view())?;
        }
        Ok((predictions, scorer))
    }
}
