//! The metrics of class probabilities, which do not depend on the decision rule.

use arboret::metrics::Metric;
use serde_json::Value;

use super::text::format_name;

pub const PROBABILITY_METRICS: [Metric; 4] =
    [Metric::Auc, Metric::AveragePrecision, Metric::LogLoss, Metric::Brier];

/// Stands for a metric that the scored rows do not define.
pub const UNDEFINED: &str = "n/a";

pub struct ProbabilityScores {
    /// Each metric that was computed, with `None` if it is undefined.
    pub values: Vec<(Metric, Option<f64>)>,
    /// Of two classes, the one whose average precision was computed.
    pub positive_class: Option<String>,
}

impl ProbabilityScores {
    pub fn add_json(&self, object: &mut Value) {
        for metric in PROBABILITY_METRICS {
            let value =
                self.values.iter().find(|entry| entry.0 == metric).and_then(|entry| entry.1);
            object[metric.name().replace('-', "_")] = value.into();
        }
        object["positive_class"] = self.positive_class.as_deref().into();
    }

    /// The title and the value of each metric.
    pub fn list_cells(&self) -> impl Iterator<Item = [String; 2]> {
        self.values.iter().map(|&(metric, value)| {
            let title = match (metric, &self.positive_class) {
                (Metric::AveragePrecision, Some(class)) => {
                    format!("{} of {}", metric.get_title(), format_name(class))
                }
                _ => metric.get_title().into(),
            };
            [title, value.map_or(UNDEFINED.into(), |value| format!("{value:.4}"))]
        })
    }
}
