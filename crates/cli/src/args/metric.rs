use arboret::Schema;
use arboret::metrics::Metric;

use crate::error::UsageError;

#[derive(clap::Args, Clone, Copy)]
pub struct MetricArgs {
    /// accuracy, balanced-accuracy, auc, average-precision, log-loss or brier for classification;
    /// r2, mae or poisson-deviance for regression
    #[arg(long, value_name = "NAME", help_heading = None)]
    pub metric: Option<Metric>,
}

impl MetricArgs {
    /// The metric, if it was given and suits the targets of `schema`.
    pub fn resolve(self, schema: &Schema) -> Result<Option<Metric>, UsageError> {
        let Some(metric) = self.metric else { return Ok(None) };
        metric.check(schema).map_err(|error| UsageError(error.format_with_subject("--metric")))?;
        Ok(Some(metric))
    }
}
