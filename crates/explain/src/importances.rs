use arboret_data::{Dataset, Error as DataError};
use arboret_forest::{Forest, Result};
use rayon::prelude::*;

/// The importance of each feature, in schema order.
#[derive(Clone, Debug, PartialEq)]
pub struct Importances {
    /// The mean over the repeats or the trees. Noise scores about zero, and can be negative.
    pub mean: Vec<f64>,
    /// The standard deviation over repeats, or the standard error of the mean over trees.
    pub spread: Vec<f64>,
}

impl Importances {
    /// The mean and standard deviation of `samples`, which must not be empty.
    pub(crate) fn from_samples(samples: &[Vec<f64>]) -> Self {
        let count = samples.len() as f64;
        let summarize_feature = |feature: usize| {
            let values = samples.iter().map(|sample| sample[feature]);
            let mean = values.clone().sum::<f64>() / count;
            (mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
        };
        let (mean, spread) = (0..samples[0].len()).map(summarize_feature).unzip();
        Self { mean, spread }
    }

    /// Averages `score_tree`, which takes a tree's position and its out-of-bag rows, over the trees.
    pub(crate) fn average_out_of_bag(
        forest: &Forest,
        data: &Dataset<'_>,
        score_tree: impl Fn(usize, &[usize]) -> Result<Vec<f64>> + Sync,
    ) -> Result<Self> {
        let out_of_bag = forest.out_of_bag(data)?;
        let compute_sample = |tree| {
            let mut rows = out_of_bag.rows(tree, 0..data.n_rows());
            rows.retain(|&row| data.weight(row) > 0.0);
            (!rows.is_empty()).then(|| score_tree(tree, &rows))
        };
        let trees = (0..forest.trees().len()).into_par_iter();
        let samples = trees.filter_map(compute_sample).collect::<Result<Vec<_>>>()?;
        Self::from_tree_samples(&samples)
    }

    /// The mean and its standard error, from one sample for each tree that has out-of-bag rows.
    pub(crate) fn from_tree_samples(samples: &[Vec<f64>]) -> Result<Self> {
        let expected = "at least 1; train the forest with the bootstrap";
        DataError::require(!samples.is_empty(), "the number of out-of-bag rows", 0, expected)?;
        let mut importances = Self::from_samples(samples);
        let degrees_of_freedom = (samples.len() - 1).max(1) as f64;
        importances.spread.iter_mut().for_each(|spread| *spread /= degrees_of_freedom.sqrt());
        Ok(importances)
    }
}
