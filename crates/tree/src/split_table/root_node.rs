//! Computes the statistics of branches directly from the rows, without the search kernels.

use arboret_data::{Dataset, Levels, to_sort_key};
use arboret_impurity::{
    Branch, Median, MedianMoments, PoissonMoments, gain_ratio, split_impurity, split_information,
};
use arboret_model::{Criterion, Split, Stats, Summary};

use super::types::{BranchStats, Candidate};
use crate::{Grower, MaxFeatures, Result, TreeParams};

/// A grower of trees of depth 1 that searches every feature.
pub fn create_stump_grower<'a>(params: &TreeParams, data: &'a Dataset<'_>) -> Result<Grower<'a>> {
    data.schema().require_single_target("a table of splits")?;
    Grower::new(&params.clone().max_depth(1).max_features(MaxFeatures::All), data, &())
}

/// All the rows of a dataset that have a positive weight.
pub struct RootNode<'a> {
    data: &'a Dataset<'a>,
    weights: Vec<f64>,
    criterion: &'a Criterion,
}

/// The rows of a node, by branch.
pub struct Partition {
    pub branches: Vec<BranchStats>,
    /// The rows that are in no branch.
    pub unassigned: BranchStats,
}

impl<'a> RootNode<'a> {
    pub fn new(
        params: &TreeParams,
        data: &'a Dataset<'_>,
        criterion: &'a Criterion,
    ) -> Result<Self> {
        Ok(Self { data, weights: params.row_weights(data)?, criterion })
    }

    pub fn list_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.weights.len()).filter(|&row| self.weights[row] > 0.0)
    }

    pub fn create_empty_branch(&self) -> BranchStats {
        let classes = vec![0.0; self.data.schema().classes().map_or(0, Levels::len)];
        BranchStats { classes, ..BranchStats::default() }
    }

    pub fn summarize_rows(&self) -> BranchStats {
        self.with_impurity(self.partition_rows(0, 0, |_| None).unassigned)
    }

    /// Sums the rows by `get_branch` of their value of `feature`.
    pub fn partition_rows(
        &self,
        feature: usize,
        branch_count: usize,
        get_branch: impl Fn(f64) -> Option<usize>,
    ) -> Partition {
        let mut branches = vec![self.create_empty_branch(); branch_count];
        let mut unassigned = self.create_empty_branch();
        // For medians, the weighted targets of the unassigned rows and then of each branch.
        let has_medians = *self.criterion == Criterion::AbsoluteError;
        let mut pairs = vec![Vec::new(); if has_medians { branch_count + 1 } else { 0 }];
        let features = self.data.features();
        let sparse_column =
            features.as_sparse().map(|matrix| matrix.get_column(feature).to_dense(matrix.n_rows()));
        for row in self.list_rows() {
            let branch = get_branch(
                sparse_column
                    .as_ref()
                    .map_or_else(|| features.get(row, feature), |column| column[row]),
            );
            let stats = branch.map_or(&mut unassigned, |branch| &mut branches[branch]);
            let value = self.data.target().numbers().map_or(0.0, |values| values[row]);
            stats.rows += 1;
            if let Some(pairs) = pairs.get_mut(branch.map_or(0, |branch| branch + 1)) {
                pairs.push((value, self.weights[row]));
            }
            self.add_moments(stats, PoissonMoments::of_value(value, self.weights[row]));
            if let Some(codes) = self.data.target().codes() {
                stats.classes[codes[row] as usize] += self.weights[row];
            }
        }
        for (stats, mut pairs) in std::iter::once(&mut unassigned).chain(&mut branches).zip(pairs) {
            pairs.sort_by_key(|pair| to_sort_key(pair.0));
            stats.median = Some(Median::from_sorted(pairs.into_iter()));
        }
        Partition { branches, unassigned }
    }

    /// The union of two branches, without its impurity or median.
    pub fn merge_branches(&self, a: &BranchStats, b: &BranchStats) -> BranchStats {
        let classes = a.classes.iter().zip(&b.classes).map(|(a, b)| a + b).collect();
        let mut union =
            BranchStats { rows: a.rows + b.rows, classes, impurity: 0.0, median: None, ..*a };
        self.add_moments(&mut union, to_poisson_moments(b));
        union
    }

    pub fn merge_all<'b>(
        &self,
        branches: impl IntoIterator<Item = &'b BranchStats>,
    ) -> BranchStats {
        let branches = branches.into_iter();
        branches
            .fold(self.create_empty_branch(), |union, branch| self.merge_branches(&union, branch))
    }

    fn add_moments(&self, stats: &mut BranchStats, added: PoissonMoments) {
        if *self.criterion == Criterion::Poisson {
            stats.half_deviance = to_poisson_moments(stats).merge(added).half_deviance;
        }
        stats.moments = stats.moments.merge(added.moments);
    }

    fn with_impurity(&self, branch: BranchStats) -> BranchStats {
        let present = (0..).zip(&branch.classes).filter(|&(_, &weight)| weight > 0.0);
        let (codes, weights): (Vec<u32>, Vec<f64>) = present.unzip();
        let stats = match self.criterion {
            Criterion::Poisson => Stats::Poisson(to_poisson_moments(&branch)),
            _ if let Some(median) = branch.median => {
                Stats::Median(MedianMoments { moments: branch.moments, median })
            }
            _ if branch.classes.is_empty() => Stats::Numbers(branch.moments),
            _ => Stats::Classes { codes: &codes, weights: &weights },
        };
        BranchStats {
            impurity: Summary { rows: branch.rows, stats }.impurity(self.criterion),
            ..branch
        }
    }

    /// Scores `split`. `fractional_weight` is that of the rows that are in none of `branches`.
    pub fn score_split(
        &self,
        split: Split,
        branches: Vec<BranchStats>,
        fractional_weight: f64,
        penalty: f64,
    ) -> Candidate {
        let branches: Vec<_> =
            branches.into_iter().map(|branch| self.with_impurity(branch)).collect();
        // Medians do not merge, but under absolute error every row is in a branch.
        let known = match self.criterion {
            Criterion::AbsoluteError => self.summarize_rows(),
            _ => self.with_impurity(self.merge_all(&branches)),
        };
        let to_branch =
            |stats: &BranchStats| Branch { weight: stats.moments.weight, impurity: stats.impurity };
        let impurity = split_impurity(branches.iter().map(to_branch));
        let known_fraction = known.moments.weight / (known.moments.weight + fractional_weight);
        let gain = known_fraction * (known.impurity - impurity).max(0.0);
        let weights =
            branches.iter().map(|branch| branch.moments.weight).chain([fractional_weight]);
        let split_information = split_information(&weights.collect::<Vec<_>>());
        let gain_ratio = gain_ratio(gain - penalty, split_information);
        Candidate {
            split,
            branches,
            shared_weight: fractional_weight,
            impurity,
            gain,
            penalty,
            split_information,
            gain_ratio,
        }
    }
}

fn to_poisson_moments(stats: &BranchStats) -> PoissonMoments {
    PoissonMoments { moments: stats.moments, half_deviance: stats.half_deviance }
}
