//! Selects the storage of a tree's leaf statistics.

use std::sync::Arc;

use arboret_data::Schema;

use super::moment_list::MomentList;
use crate::{Criterion, Result, Summaries, Summary};

#[derive(Clone, Debug)]
pub enum LeafSummaries {
    /// For one target under squared error.
    Moments(MomentList),
    General(Summaries),
}

macro_rules! with_list {
    ($summaries:expr, $list:ident => $body:expr) => {
        match $summaries {
            LeafSummaries::Moments($list) => $body,
            LeafSummaries::General($list) => $body,
        }
    };
}

impl LeafSummaries {
    pub fn new(schema: &Arc<Schema>, criterion: &Criterion) -> Self {
        match *criterion == Criterion::SquaredError && !schema.is_multi_output() {
            true => Self::Moments(MomentList::default()),
            false => Self::General(Summaries::new(schema)),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Moments(list) => list.means().len(),
            Self::General(list) => list.len(),
        }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Summary<'_> {
        with_list!(self, list => list.get(index))
    }

    /// The mean or median of each target of each summary. Empty for classification.
    #[inline]
    pub fn numbers(&self) -> &[f64] {
        match self {
            Self::Moments(list) => list.means(),
            Self::General(list) => list.numbers(),
        }
    }

    /// Appends a summary and returns its index.
    #[inline(always)]
    pub fn push(&mut self, summary: Summary<'_>) -> usize {
        match self {
            Self::Moments(list) => list.push(summary.rows, summary.moments().unwrap_or_default()),
            Self::General(list) => list.push(summary),
        }
    }

    /// Appends a copy of the summary at `index`, and returns the index of the copy.
    pub fn push_copy(&mut self, index: usize) -> usize {
        match self {
            Self::Moments(list) => {
                let summary = list.get(index);
                self.push(summary)
            }
            Self::General(list) => list.push_copy(index),
        }
    }

    /// As [`Summaries::build_probability_table`].
    pub fn build_probability_table(&self, width: usize) -> Result<Vec<f64>> {
        match self {
            Self::Moments(_) => Ok(Vec::new()),
            Self::General(list) => list.build_probability_table(width),
        }
    }

    /// Reserves capacity for one more summary of `output_count` outputs, unless the list is small.
    #[inline]
    pub fn try_reserve(&mut self, output_count: usize) -> Result<()> {
        const MIN_CHECKED_LENGTH: usize = 1024;
        match self {
            Self::Moments(list) => list.try_reserve(),
            Self::General(list) if list.len() < MIN_CHECKED_LENGTH => Ok(()),
            Self::General(list) => list.try_reserve(output_count),
        }
    }

    /// A copy with no unused capacity.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(match self {
            Self::Moments(list) => Self::Moments(list.try_clone()?),
            Self::General(list) => Self::General(list.try_clone()?),
        })
    }

    pub fn shrink_to_fit(&mut self) {
        with_list!(self, list => list.shrink_to_fit());
    }

    pub fn count_heap_bytes(&self) -> usize {
        with_list!(self, list => list.count_heap_bytes())
    }

    pub fn clear(&mut self) {
        with_list!(self, list => list.clear());
    }
}
