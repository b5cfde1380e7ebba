//! Out-of-bag outputs, block by block.
//!
//! Each row's outputs are added in tree order. If the trees are loaded in groups, a scratch file
//! carries the sums from one group to the next, so no result depends on the blocks or the groups.

use std::ops::Range;

use arboret_data::metrics::PredictionList;
use arboret_data::{Column, Labels, metrics};
use arboret_disk::{DatasetRef, Resources, ScratchFile, split_range};
use arboret_model::{BatchPredictor, Outputs, Tree};
use arboret_tree::Observer;

use crate::oob_rows::OobRowStore;
use crate::sampling::Sampler;
use crate::spilled::SpilledTrees;
use crate::{Error, Forest, Result};

pub(crate) struct OobPredictor<'a> {
    forest: &'a Forest,
    data: DatasetRef<'a>,
    oob_rows: OobRowStore,
    observer: &'a dyn Observer,
}

impl<'a> OobPredictor<'a> {
    /// `data` must be the training table.
    pub fn new(
        forest: &'a Forest,
        data: DatasetRef<'a>,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let sampler = Sampler::from_labels(&forest.params, data.labels(), forest.training.scheme)?;
        let oob_rows = OobRowStore::draw(&sampler, forest.tree_indices(), data, observer)?;
        Ok(Self { forest, data, oob_rows, observer })
    }

    /// The calibrated outputs of `rows`, for a forest whose trees are in memory.
    pub fn predict_block(&self, rows: Range<usize>) -> Result<Outputs> {
        let trees = self.forest.trees();
        Ok(self.forest.ensemble.finish_outputs(self.add_trees(
            0..trees.len(),
            trees,
            rows,
            &[],
        )?)?)
    }

    /// Writes the mean outputs of every row to a scratch file.
    pub fn write_means(&self, spilled: &SpilledTrees) -> Result<ScratchFile> {
        let (forest, resources) = (self.forest, &spilled.resources);
        let width = forest.schema().n_outputs();
        resources.require_disk_space(8 * width * self.data.labels().n_rows())?;
        let file = resources.create_file()?;
        spilled.visit_groups(
            forest.trees().len(),
            forest.ensemble.shrinkage(),
            1,
            0,
            |positions, trees| {
                for rows in forest.list_oob_blocks(self.data, Some(resources)) {
                    let carried_rows = if positions.start == 0 { 0..0 } else { rows.clone() };
                    let sums = read_values(&file, carried_rows, width)?;
                    let offset = (8 * width * rows.start) as u64;
                    let sums = self.add_trees(positions.clone(), trees, rows, &sums)?;
                    file.write_at(offset, sums.values().as_slice().unwrap_or_default())?;
                }
                Ok(())
            },
        )?;
        Ok(file)
    }

    /// Adds the outputs of `trees`, which are at `positions`, to the `earlier_sums` of `rows`. Those
    /// are empty for the first group. After the last group, the sums are divided into means.
    fn add_trees(
        &self,
        positions: Range<usize>,
        trees: &[Tree],
        rows: Range<usize>,
        earlier_sums: &[f64],
    ) -> Result<Outputs> {
        let (width, is_last) =
            (self.forest.schema().n_outputs(), positions.end == self.forest.trees().len());
        let earlier_positions = 0..if is_last { positions.start } else { 0 };
        let earlier_rows = self.oob_rows.read_block(earlier_positions, rows.clone())?;
        let oob_rows = self.oob_rows.read_block(positions, rows.clone())?;
        let features = self.data.read_rows(rows)?;
        let outputs =
            BatchPredictor::new(trees, &features)?.aggregate_blocks::<Error>(|block, sums| {
                let range = block.range();
                if !earlier_sums.is_empty() {
                    sums.copy_from_slice(&earlier_sums[range.start * width..range.end * width]);
                }
                let trees = (0..trees.len()).take_while(|_| !self.observer.is_cancelled());
                let mut tree_counts = vec![0; range.len()];
                oob_rows.accumulate_outputs(block, trees, sums, &mut tree_counts)?;
                if is_last {
                    earlier_rows.add_tree_counts(range.start, &mut tree_counts);
                    for (sums, count) in sums.chunks_mut(width).zip(tree_counts) {
                        sums.iter_mut().for_each(|sum| *sum /= f64::from(count));
                    }
                }
                Ok(())
            })?;
        self.observer.check()?;
        Ok(outputs)
    }
}

fn read_values(file: &ScratchFile, rows: Range<usize>, width: usize) -> Result<Vec<f64>> {
    let mut values = vec![0.0; rows.len() * width];
    file.read_at((8 * width * rows.start) as u64, &mut values)?;
    Ok(values)
}

impl Forest {
    /// Calls `visit` with the calibrated out-of-bag outputs of consecutive blocks of the rows of
    /// `data`.
    ///
    /// # Errors
    ///
    /// If `data` is not the training table, or the disk or `visit` fails.
    pub fn visit_oob_outputs<E: From<Error>>(
        &self,
        data: DatasetRef<'_>,
        mut visit: impl FnMut(Range<usize>, &Outputs) -> Result<(), E>,
    ) -> Result<(), E> {
        self.require_training_table(data)?;
        match &self.oob {
            Some(outputs) => visit(0..self.training.n_rows, outputs),
            None => self.stream_oob_outputs(data, None, &(), visit),
        }
    }

    pub(crate) fn stream_oob_outputs<E: From<Error>>(
        &self,
        data: DatasetRef<'_>,
        spilled: Option<&SpilledTrees>,
        observer: &dyn Observer,
        mut visit: impl FnMut(Range<usize>, &Outputs) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(spilled) = spilled else {
            let predictor = OobPredictor::new(self, data, observer)?;
            let mut blocks = self.list_oob_blocks(data, None);
            return blocks
                .try_for_each(|rows| visit(rows.clone(), &predictor.predict_block(rows)?));
        };
        let file = match &spilled.oob_means {
            Some(file) => file,
            None => &OobPredictor::new(self, data, observer)?.write_means(spilled)?,
        };
        let read_outputs = |rows| -> Result<Outputs> {
            observer.check()?;
            let means = read_values(file, rows, self.schema().n_outputs())?;
            Ok(self.ensemble.finish_outputs(Outputs::new(self.schema(), means)?)?)
        };
        let mut blocks = self.list_oob_blocks(data, Some(&spilled.resources));
        blocks.try_for_each(|rows| visit(rows.clone(), &read_outputs(rows)?))
    }

    /// Consecutive ranges of the rows, which start at multiples of 64.
    fn list_oob_blocks(
        &self,
        data: DatasetRef<'_>,
        resources: Option<&Resources>,
    ) -> impl Iterator<Item = Range<usize>> + use<> {
        const MAX_OUTPUT_CELLS: usize = 1 << 21;
        let (row_count, width) = (data.labels().n_rows(), self.schema().n_outputs());
        let (resources, feature_count) = match data {
            DatasetRef::Memory(_) => (resources, 0),
            DatasetRef::Disk(data) => (Some(data.resources()), data.columns().len()),
        };
        let row_bytes = 8 * (feature_count + 2 * width + 1) + self.trees().len().div_ceil(8);
        let max_len =
            resources.map_or(usize::MAX, |resources| resources.count_block_rows(row_bytes));
        let len = (MAX_OUTPUT_CELLS / width).next_multiple_of(64).clamp(64, max_len);
        split_range(0..row_count, len)
    }

    /// Computes the out-of-bag score without keeping the outputs. `data` must be the training table.
    pub(crate) fn score_oob_blocks(
        &mut self,
        data: DatasetRef<'_>,
        spilled: Option<&SpilledTrees>,
        observer: &dyn Observer,
    ) -> Result<()> {
        let labels = data.labels();
        let mut predictions = PredictionList::new(labels)?;
        self.stream_oob_outputs::<Error>(data, spilled, observer, |_, outputs| {
            predictions.append(&outputs.predict_targets());
            Ok(())
        })?;
        self.store_oob_score(labels, &predictions.into_columns());
        Ok(())
    }

    /// Stores the out-of-bag `outputs` of the training table, and their score.
    pub(crate) fn store_oob_outputs(&mut self, labels: &Labels, outputs: Outputs) {
        self.store_oob_score(labels, &outputs.predict_targets());
        self.oob = Some(outputs);
    }

    fn store_oob_score(&mut self, labels: &Labels, predictions: &[Column]) {
        // There is no score if no row of positive weight is out of bag.
        let score = metrics::score_targets(labels.targets(), predictions, labels.weights());
        self.training.oob_score = score.ok().filter(|score| !score.is_nan());
    }

    pub(crate) fn require_training_table(&self, data: DatasetRef<'_>) -> Result<()> {
        let is_match =
            data.labels().schema() == self.schema() && self.training.matches_dataset(data)?;
        is_match.ok_or(Error::NotTrainingData)
    }
}
