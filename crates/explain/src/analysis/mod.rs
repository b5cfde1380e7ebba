//! The statistics of a model and a table that a report shows.
//!
//! ```
//! use arboret_data::{Column, Table};
//! use arboret_explain::analysis::{Analysis, AnalysisOptions, AnalyzedModel, Evaluation};
//! use arboret_forest::ForestParams;
//!
//! let x = Column::Numeric((0..40).map(f64::from).collect());
//! let data = Table::new([("x", x.clone()), ("y", x)])?.target("y")?;
//! let forest = ForestParams::new().n_trees(10).fit(&data)?;
//! let options = AnalysisOptions::default();
//! let analysis = Analysis::compute(AnalyzedModel::Forest(&forest), Some(&data), &options)?;
//! assert!(matches!(analysis.evaluation, Evaluation::OutOfBag { .. }));
//! assert_eq!(analysis.scores.map(|scores| scores.score), forest.oob_score());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod classification;
mod columns;
mod evaluation;
mod options;
mod sample;
mod scores;
mod thresholds;

use arboret_data::memory::require_available;
use arboret_data::metrics::{Metric, argsort_descending};
use arboret_data::{Dataset, Input, Random};
use arboret_forest::{OobCurvePoint, Result};
use arboret_tree::Criterion;
use arboret_tree::model::Ensemble;

use crate::working_memory::{estimate_concurrent_bytes, estimate_node_statistics_bytes};
use crate::{
    DEFAULT_REPEATS, Importances, PartialDependence, oob_permutation_importance_by,
    partial_dependence, permutation_importance_by,
};
pub use classification::{ClassCurves, ClassificationScores, MeanCost};
pub use columns::{ColumnSummary, Distribution, FeatureSummary};
pub use evaluation::{AnalyzedModel, Evaluation};
pub use options::AnalysisOptions;
pub use scores::{MetricScore, RegressionScores, Residual, Scores, TaskScores};
pub use thresholds::ThresholdRow;

const MAX_CURVE_STEPS: usize = 100;
const MAX_PERMUTED_ROWS: usize = 5000;
const MAX_DEPENDENCE_FEATURES: usize = 6;
const MAX_DEPENDENCE_ROWS: usize = 500;
const GRID_SIZE: usize = 30;
const MAX_SUMMARIZED_FEATURES: usize = 100;

/// Scores, importances, partial dependence and column summaries. Every sample is deterministic.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Analysis {
    /// The options, with the model's positive class and costs where they give none.
    pub options: AnalysisOptions,
    /// How the model was scored, or why it was not.
    pub evaluation: Evaluation,
    /// The scores, if the evaluation gives any.
    pub scores: Option<Scores>,
    /// Without `scores`, the baseline of a saved out-of-bag accuracy: the proportion of the heaviest
    /// class in the trees' training samples, which includes any class weights.
    pub sampled_majority_proportion: Option<f64>,
    /// The loss as trees are added. Empty unless the evaluation is out of bag.
    pub oob_curve: Vec<OobCurvePoint>,
    /// Mean decrease in impurity (MDI), in schema order.
    pub impurity_importances: Vec<f64>,
    /// Permutation importances, if there are scores: out of bag, or on up to 5,000 rows.
    pub permutation_importances: Option<Importances>,
    /// The metric of `permutation_importances`.
    pub permutation_metric: Metric,
    /// The partial dependence on up to 6 of the most important features, on up to 500 rows.
    pub dependences: Vec<FeatureDependence>,
    /// The number of rows that `dependences` averages over.
    pub dependence_row_count: usize,
    /// The target column, if there is a table.
    pub target: Option<ColumnSummary>,
    /// The 100 features with the largest MDI, in schema order.
    pub features: Vec<FeatureSummary>,
}

/// The partial dependence on one feature.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FeatureDependence {
    /// The index of the feature.
    pub feature: usize,
    /// The mean outputs on a grid of its values.
    pub dependence: PartialDependence,
    /// For an unordered categorical feature, the number of sampled rows in each category.
    pub category_counts: Vec<f64>,
}

impl Analysis {
    /// Analyzes `model`. It is scored only on rows that are not known to be in-bag.
    ///
    /// # Errors
    ///
    /// If the model has several targets, or `options` or the features or the target of `data` do
    /// not match it, or the requested metric is undefined for the rows.
    pub fn compute(
        model: AnalyzedModel<'_>,
        data: Option<&Dataset<'_>>,
        options: &AnalysisOptions,
    ) -> Result<Self> {
        let ensemble = model.ensemble();
        let options = options.resolve(ensemble)?;
        let criterion = ensemble.trees()[0].criterion();
        let default_metric = Criterion::select_default_metric(Some(criterion), ensemble.schema());
        require_available(estimate_bytes(ensemble, data), "the report")?;
        let impurity_importances = ensemble.importances();
        let mut ranked = argsort_descending(&impurity_importances);
        let summarized = &ranked[..ranked.len().min(MAX_SUMMARIZED_FEATURES)];
        let mut analysis = Self {
            permutation_metric: options.metric.unwrap_or(default_metric),
            options,
            evaluation: Evaluation::NoData,
            scores: None,
            sampled_majority_proportion: None,
            oob_curve: Vec::new(),
            permutation_importances: None,
            dependences: Vec::new(),
            dependence_row_count: 0,
            target: data.map(|data| ColumnSummary::new(data.target())),
            features: columns::summarize_features(ensemble.trees(), data, summarized),
            impurity_importances,
        };
        data.map_or(Ok(()), |data| analysis.add_scores(model, data))?;
        if analysis.scores.is_none() {
            analysis.sampled_majority_proportion =
                classification::estimate_majority_proportion(ensemble.trees());
        }
        let Some(data) = data else { return Ok(analysis) };
        ranked.retain(|&feature| analysis.impurity_importances[feature] > 0.0);
        if let Some(Importances { mean, .. }) = &analysis.permutation_importances {
            ranked.sort_by(|&a, &b| mean[b].total_cmp(&mean[a]));
        }
        ranked.truncate(MAX_DEPENDENCE_FEATURES);
        analysis.add_dependences(ensemble, data, &ranked)?;
        Ok(analysis)
    }

    fn add_scores(&mut self, model: AnalyzedModel<'_>, data: &Dataset<'_>) -> Result<()> {
        let outputs;
        (self.evaluation, outputs) = evaluation::evaluate(model, data)?;
        let Some(outputs) = outputs else { return Ok(()) };
        self.scores =
            Some(Scores::compute(model.ensemble().schema(), data, &outputs, &self.options)?);
        let (metric, seed) = (self.permutation_metric, Random::DEFAULT_SEED);
        self.permutation_importances = Some(match (&self.evaluation, model) {
            (Evaluation::OutOfBag { .. }, AnalyzedModel::Forest(forest)) => {
                self.oob_curve = forest.compute_oob_curve(data, MAX_CURVE_STEPS)?;
                oob_permutation_importance_by(forest, data, metric, seed)?
            }
            _ => {
                let sample = sample::sample_dataset(data, MAX_PERMUTED_ROWS)?;
                permutation_importance_by(model.ensemble(), &sample, metric, DEFAULT_REPEATS, seed)?
            }
        });
        Ok(())
    }

    /// Skips a feature that has no finite value in the sample.
    fn add_dependences(
        &mut self,
        ensemble: &Ensemble,
        data: &Dataset<'_>,
        features: &[usize],
    ) -> Result<()> {
        let (schema, sample) =
            (ensemble.schema(), sample::sample_dataset(data, MAX_DEPENDENCE_ROWS)?);
        let rows = sample.rows(schema)?;
        self.dependence_row_count = rows.n_rows();
        for &feature in features {
            let values = (0..rows.n_rows()).map(|row| rows.get(row, feature));
            if !values.clone().any(f64::is_finite) {
                continue;
            }
            let cardinality =
                schema.features()[feature].kind.levels().map_or(0, |levels| levels.len());
            let codes =
                values.filter_map(|value| arboret_data::Levels::code_in(value, cardinality));
            let category_counts = columns::count_categories(codes, cardinality);
            let dependence = partial_dependence(ensemble, &rows, feature, GRID_SIZE)?;
            self.dependences.push(FeatureDependence { feature, dependence, category_counts });
        }
        Ok(())
    }
}

/// The temporary memory of the importances, the outputs and the curves. Permutation importance and
/// partial dependence check their own.
fn estimate_bytes(ensemble: &Ensemble, data: Option<&Dataset<'_>>) -> usize {
    const SCORING_BYTES_PER_ROW: usize = 96;
    const CURVE_BYTES_PER_ROW: usize = 64;
    let schema = ensemble.schema();
    let curve_count =
        schema.classes().map_or(0, |classes| classes.len().min(classification::MAX_CURVE_CLASSES));
    let row_bytes = SCORING_BYTES_PER_ROW
        + curve_count * CURVE_BYTES_PER_ROW
        + schema.n_outputs() * size_of::<f64>();
    estimate_concurrent_bytes(ensemble.trees(), estimate_node_statistics_bytes)
        + data.map_or(0, Dataset::n_rows) * row_bytes
}
