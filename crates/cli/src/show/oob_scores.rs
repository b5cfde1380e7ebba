//! The out-of-bag scores of a newly fitted forest, within the memory limit.

use arboret::metrics::{BlockScorer, Metric, PredictionList};
use arboret::ndarray::Axis;
use arboret::ndarray::aview1;
use arboret::{DatasetRef, Resources, Result, StoredModel};

use super::scores::{ScoreOptions, Scores};

/// With more classes, AUC and average precision would take a large part of the time.
const MAX_RANKED_CLASSES: usize = 10;
/// The memory of the curve from which they are computed.
const RANKING_BYTES_PER_ROW: usize = 200;

/// Omits AUC and average precision if they exceed `resources`, unless one leads the report.
pub fn score_out_of_bag(
    stored: &StoredModel,
    data: DatasetRef<'_>,
    options: ScoreOptions<'_>,
    resources: &Resources,
) -> Result<Scores> {
    let (model, labels) = (stored.get_info(), data.labels());
    let (schema, row_count) = (model.schema(), labels.n_rows());
    let skips_ranking = schema.classes().is_none()
        || schema.n_outputs() > MAX_RANKED_CLASSES
        || !resources.fits_in_memory(RANKING_BYTES_PER_ROW * row_count);
    let options = ScoreOptions { skips_ranking, ..options };
    if let Some(outputs) = stored.as_fit().and_then(|fit| fit.model.forest()?.oob_outputs()) {
        return Scores::new(model, labels, outputs, options);
    }
    let needs_ranks = !skips_ranking || options.metric.is_some_and(Metric::is_ranking);
    let create_scorer = |_| BlockScorer::new(schema, labels.targets(), labels.weights());
    let scorer = schema.classes().map(create_scorer).transpose()?;
    let mut scorer = scorer.map(|scorer| if needs_ranks { scorer } else { scorer.without_ranks() });
    let mut predictions = PredictionList::new(labels)?;
    stored.visit_oob_outputs(data, |rows, outputs| {
        predictions.append(&outputs.predict_targets());
        Ok(scorer
            .as_mut()
            .map_or(Ok(()), |scorer| scorer.add_losses(rows.start, outputs.values().view()))?)
    })?;
    if let Some(scorer) = scorer.as_mut().filter(|_| needs_ranks) {
        stored.visit_oob_outputs(data, |rows, outputs| {
            Ok(scorer.add_ranks(rows.start, outputs.values().view())?)
        })?;
    }
    let predictions = predictions.into_columns();
    Scores::from_predictions(model, labels, &predictions, options, |metric, options| {
        if let Some(scorer) = &scorer {
            return scorer.compute(metric, options.positive_class);
        }
        // In regression, the predictions are the outputs.
        let compute_target = |index: usize| {
            let outputs =
                aview1(predictions[index].numbers().unwrap_or_default()).insert_axis(Axis(1));
            metric.compute(
                &schema.select_target(index)?,
                &labels.targets()[index..=index],
                outputs,
                labels.weights(),
            )
        };
        Ok((0..predictions.len()).map(compute_target).sum::<arboret::data::Result<f64>>()?
            / predictions.len() as f64)
    })
}
