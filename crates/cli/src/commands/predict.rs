use anyhow::Result;
use arboret::data::Rows;
use arboret::ndarray::Array2;
use arboret::{Column, Model};

use crate::args::{DecisionArgs, PerRowArgs, ResultColumns};
use crate::error::UsageError;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    columns: AddedColumnArgs,
    #[command(flatten)]
    rows: PerRowArgs,
    #[command(flatten)]
    decision: DecisionArgs,
}

/// The columns that follow the predictions.
#[derive(clap::Args)]
struct AddedColumnArgs {
    /// Add each class's probability, as p_<class>
    #[arg(long)]
    proba: bool,
    /// Add these quantiles, such as 0.05,0.95, as q_<quantile>; needs `train --quantile-forest`
    #[arg(long, value_name = "Q,Q", value_delimiter = ',', allow_hyphen_values = true)]
    quantiles: Vec<f64>,
    /// Add the node index of the row's leaf in each tree, as leaf_<tree>
    #[arg(long)]
    leaves: bool,
}

pub fn run(Args { columns, mut rows, decision }: Args) -> Result<()> {
    decision.reject_scoring_flags()?;
    let model = decision.load_model(&rows.model)?;
    let model = decision.resolve(model.schema())?.override_rule(model)?;
    if let Some(path) = decision.costs {
        rows = rows.with_input(path);
    }
    let names = columns.list_names(&model)?;
    let values_per_row = model.schema().n_outputs().max(names.len());
    rows.write(&model, ResultColumns { names, values_per_row }, |rows| {
        columns.compute_columns(&model, rows)
    })
}

impl AddedColumnArgs {
    fn list_names(&self, model: &Model) -> Result<Vec<String>, UsageError> {
        let targets = model.schema().targets();
        let format_suffix =
            |name: &str| if targets.len() > 1 { format!("_{name}") } else { String::new() };
        let mut names: Vec<_> = targets
            .iter()
            .map(|target| format!("prediction{}", format_suffix(&target.name)))
            .collect();
        for target in targets.iter().filter(|_| self.proba) {
            let message = "--proba needs a classification model, but this model is for regression";
            let classes = target.kind.levels().ok_or_else(|| UsageError(message.into()))?;
            let suffix = format_suffix(&target.name);
            names.extend(classes.names().iter().map(|class| format!("p{suffix}_{class}")));
        }
        for (index, quantile) in self.quantiles.iter().enumerate() {
            if self.quantiles[..index].contains(quantile) {
                return Err(UsageError(format!("--quantiles lists {quantile} twice")));
            }
            names.push(format!("q_{quantile}"));
        }
        if self.leaves {
            names.extend((0..model.trees().len()).map(|tree| format!("leaf_{tree}")));
        }
        Ok(names)
    }

    fn compute_columns(&self, model: &Model, rows: &Rows<'_>) -> Result<Vec<Column>> {
        let mut columns = if self.proba {
            let outputs = model.outputs(rows)?;
            [outputs.predict_targets(), split_columns(outputs.values())].concat()
        } else {
            model.predict_targets(rows)?
        };
        if !self.quantiles.is_empty() {
            columns.extend(split_columns(&model.predict_quantiles(rows, &self.quantiles)?));
        }
        if self.leaves {
            columns.extend(split_columns(&model.apply(rows)?.mapv(|node| node as f64)));
        }
        Ok(columns)
    }
}

fn split_columns(values: &Array2<f64>) -> Vec<Column> {
    values.columns().into_iter().map(|column| Column::Numeric(column.to_vec())).collect()
}
