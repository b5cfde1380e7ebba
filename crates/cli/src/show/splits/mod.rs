//! The arithmetic behind a node's split.

mod formula;
mod json;
mod report;

use arboret::tree::{BranchStats, Candidate, SplitTable};
use arboret::{Column, Criterion, Dataset, Result, Seen, TreeParams, describe_branches};

pub struct Splits<'a> {
    data: &'a Dataset<'a>,
    table: SplitTable,
    /// One feature, with all its two-way splits.
    listing: Option<(usize, Vec<Candidate>)>,
}

impl<'a> Splits<'a> {
    pub fn new(params: &TreeParams, data: &'a Dataset<'a>, feature: Option<usize>) -> Result<Self> {
        let table = params.split_table(data)?;
        let list = |index: usize| params.all_splits(data, &data.schema().features()[index].name);
        let listing = feature.zip(feature.map(list).transpose()?);
        Ok(Self { data, table, listing })
    }

    fn get_feature_name(&self, feature: usize) -> &str {
        &self.data.schema().features()[feature].name
    }

    /// The name of the statistic that a regression leaf predicts.
    fn get_value_name(&self) -> &'static str {
        if self.table.criterion == Criterion::AbsoluteError { "median" } else { "mean" }
    }

    fn collect_seen_values(&self, feature: usize) -> Seen {
        match self.data.features().as_sparse() {
            // Only a stored value can be missing, and the features of a sparse file are numeric.
            Some(matrix) => {
                let values = matrix.get_column(feature).iter().map(|(_, value)| value);
                Seen::in_column(&Column::Numeric(values.collect()))
            }
            None => Seen::in_column(&self.data.column(feature)),
        }
    }

    fn format_tests(&self, candidate: &Candidate, seen: &Seen) -> Vec<String> {
        describe_branches(self.data.schema(), &candidate.split, Some(seen))
    }
}

/// The prediction of a regression leaf with these `stats`.
fn get_leaf_value(stats: &BranchStats) -> f64 {
    stats.median.map_or(stats.moments.mean, |median| median.value)
}
