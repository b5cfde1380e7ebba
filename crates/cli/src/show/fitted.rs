use anyhow::Result;
use arboret::explain::{Importances, estimate_corrected_importance_bytes};
use arboret::forest::ForestSize;
use arboret::io::Summary;
use arboret::metrics::{PredictionList, QuantileScores};
use arboret::{DatasetRef, Model, ModelInfo, Resources, Sampling, StoredModel, UnpredictedClasses};
use serde_json::{Map, Value, json};

use super::decision;
use super::importances::format_importances;
use super::never_predicted::note_never_predicted;
use super::oob_scores::score_out_of_bag;
use super::quantiles::{convert_interval_to_json, format_interval};
use super::scores::{ScoreOptions, Scores};
use super::text::{counted, format_heading, format_name};

/// The bounds of the interval that is scored out of bag.
const INTERVAL_QUANTILES: [f64; 2] = [0.05, 0.95];

/// The size, scores and importances of a newly fitted model.
pub struct FitReport<'a> {
    model: ModelInfo<'a>,
    seconds: f64,
    size: ForestSize,
    importances: Vec<f64>,
    out_of_bag: Option<Scores>,
    out_of_bag_quantiles: Option<QuantileScores>,
    corrected_importances: Option<Importances>,
    /// The classes that a single tree predicts for none of its training rows.
    unpredicted: Option<UnpredictedClasses>,
    /// How the threshold was chosen, if it was not given.
    pub threshold_origin: Option<String>,
}

impl<'a> FitReport<'a> {
    pub fn new(
        stored: &'a StoredModel,
        data: DatasetRef<'_>,
        options: ScoreOptions<'_>,
        resources: &Resources,
        seconds: f64,
    ) -> Result<Self> {
        let (model, size) = (stored.get_info(), stored.measure_size());
        let (is_scored, loaded) =
            (model.training.oob_score.is_some(), stored.as_fit().map(|fit| &fit.model));
        let (mut out_of_bag_quantiles, mut corrected_importances) = (None, None);
        if let (Some(model), DatasetRef::Memory(data), true) = (loaded, data, is_scored)
            && let Some(forest) = model.forest()
        {
            if forest.params().quantile_forest {
                let predicted = model.oob_quantiles(data, &INTERVAL_QUANTILES)?;
                out_of_bag_quantiles = Some(QuantileScores::new(
                    data.target(),
                    &INTERVAL_QUANTILES,
                    &predicted,
                    data.weights(),
                )?);
            }
            if resources.fits_in_memory(estimate_corrected_importance_bytes(forest)) {
                corrected_importances = Some(model.corrected_importance(data)?);
            }
        }
        Ok(Self {
            model,
            seconds,
            size,
            importances: stored.compute_importances(),
            out_of_bag: is_scored
                .then(|| score_out_of_bag(stored, data, options, resources))
                .transpose()?,
            out_of_bag_quantiles,
            corrected_importances,
            unpredicted: loaded.map_or(Ok(None), |model| find_unpredicted_classes(model, data))?,
            threshold_origin: None,
        })
    }

    /// Prints a note if a class is never predicted.
    pub fn note_never_predicted(&self) {
        if let Some(scores) = &self.out_of_bag {
            scores.note_never_predicted(self.model, true);
        } else if let Some(classes) = &self.unpredicted {
            note_never_predicted(classes, self.model, true);
        }
    }

    pub fn to_json(&self, summary: &Summary) -> Value {
        let rank_features = |values: &[f64]| -> Map<_, _> {
            let ranked = self.model.schema().ranked(values).into_iter();
            ranked.map(|(name, value)| (name.into(), value.into())).collect()
        };
        let corrected = self.corrected_importances.as_ref();
        let left_out = summary.left_out.iter().map(|(name, reason)| (name, reason.to_string()));
        json!({
            "rows": self.model.training.n_rows,
            "features": self.model.schema().features().len(),
            "trees": self.model.ensemble.tree_count,
            "nodes": self.size.node_count,
            "leaves": self.size.leaf_count,
            "depth": self.size.max_depth,
            "fit_seconds": self.seconds,
            "oob_score": self.model.training.oob_score,
            "oob": self.out_of_bag.as_ref().map(Scores::to_json),
            "oob_interval": self.out_of_bag_quantiles.as_ref().map(convert_interval_to_json),
            "importances": rank_features(&self.importances),
            "corrected_importances": corrected.map(|corrected| rank_features(&corrected.mean)),
            "shrinkage": self.model.ensemble.shrinkage,
            "calibration": decision::convert_calibration_to_json(self.model),
            "decision_rule": decision::convert_rule_to_json(self.model),
            "left_out": Value::from_iter(left_out),
            "rows_without_target": summary.rows_without_target,
        })
    }

    /// `details` follow the line on the model's size.
    pub fn format_report(&self, details: &str) -> String {
        let size = format!(
            "{}, {}, {}, depth {}; fitted in {:.3} s",
            counted(self.model.ensemble.tree_count, "tree"),
            counted(self.size.node_count, "node"),
            counted(self.size.leaf_count, "leaf"),
            self.size.max_depth,
            self.seconds,
        );
        let scores = match &self.out_of_bag {
            Some(scores) => scores.format_report("Out-of-bag"),
            None => format_heading("No out-of-bag score", self.explain_missing_score()),
        };
        let model = format_heading(self.model.params.preset().title(), &size);
        let interval =
            self.out_of_bag_quantiles.as_ref().map(|scores| format_interval(scores, "Out-of-bag"));
        format!(
            "{model}{}{}{}{}{details}\n{scores}{}\n{}",
            self.format_constraints(),
            decision::format_shrinkage(self.model),
            decision::format_calibration(self.model),
            decision::format_rule(self.model, self.threshold_origin.as_deref()),
            interval.unwrap_or_default(),
            format_importances(self.model, &self.importances, self.corrected_importances.as_ref())
        )
    }

    /// The monotonic constraints, with the output that they constrain.
    fn format_constraints(&self) -> String {
        let constraints: Vec<_> = (self.model.params.tree().monotonic.iter())
            .map(|(name, direction)| format!("{direction} in {}", format_name(name)))
            .collect();
        if constraints.is_empty() {
            return String::new();
        }
        let output = match self.model.schema().classes().and_then(|classes| classes.names().last())
        {
            Some(class) => format!("the probability of class \"{}\"", format_name(class)),
            None => "the prediction".into(),
        };
        format_heading("Monotonic", &format!("{output} is {}", constraints.join(", ")))
    }

    fn explain_missing_score(&self) -> &'static str {
        match self.model.params.forest() {
            None => "a single tree has none; run `arboret evaluate` on other rows",
            Some(forest) if !forest.oob => "skipped by --no-oob",
            Some(forest) if forest.sampling == Sampling::All => {
                "every tree saw every row; pass --sampling bootstrap, or run `arboret evaluate`"
            }
            Some(_) => "every tree drew every row",
        }
    }
}

/// The classes that a single tree predicts for none of its training rows.
fn find_unpredicted_classes(
    model: &Model,
    data: DatasetRef<'_>,
) -> arboret::Result<Option<UnpredictedClasses>> {
    let (schema, labels) = (model.schema(), data.labels());
    if model.forest().is_some() || schema.classes().is_none() || schema.is_multi_output() {
        return Ok(None);
    }
    let mut predictions = PredictionList::new(labels)?;
    for rows in data.list_blocks(8 * schema.n_outputs()) {
        predictions.append(&[model.predict(&data.read_rows(rows)?)?]);
    }
    Ok(UnpredictedClasses::find(labels.target(), &predictions.into_columns()[0], labels.weights())?)
}
