use crate::memory::try_reserve;
use crate::{Column, Labels, Result};

/// Joins the predictions for consecutive blocks of a table's rows.
#[derive(Clone, Debug)]
pub struct PredictionList(Vec<Column>);

impl PredictionList {
    /// An empty list, with capacity for every row and target of `labels`.
    ///
    /// # Errors
    ///
    /// If that cannot be allocated.
    pub fn new(labels: &Labels) -> Result<Self> {
        const SUBJECT: &str = "the predictions";
        let mut columns = Vec::from_iter(labels.targets().iter().map(|target| target.select(&[])));
        for column in &mut columns {
            match column {
                Column::Numeric(values) => try_reserve(values, labels.n_rows(), SUBJECT)?,
                Column::Categorical { codes, .. } => try_reserve(codes, labels.n_rows(), SUBJECT)?,
            }
        }
        Ok(Self(columns))
    }

    /// Appends a `block` that has one column for each target, with that target's classes.
    pub fn append(&mut self, block: &[Column]) {
        for (column, block) in self.0.iter_mut().zip(block) {
            match column {
                Column::Numeric(values) => values.extend(block.numbers().unwrap_or_default()),
                Column::Categorical { codes, .. } => {
                    codes.extend(block.codes().unwrap_or_default())
                }
            }
        }
    }

    /// One column for each target.
    pub fn into_columns(self) -> Vec<Column> {
        self.0
    }
}
