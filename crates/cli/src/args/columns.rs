use arboret::TrainOptions;
use arboret::io::{OrdinalColumn, Task};

use super::Names;

/// The role of each column of a training table.
#[derive(clap::Args)]
#[command(next_help_heading = "Columns")]
pub struct ColumnArgs {
    /// The column to predict; may be repeated. Required, except for a libsvm file
    #[arg(long, value_name = "COL")]
    pub target: Vec<String>,
    /// classification or regression; inferred if the target is unambiguous
    #[arg(long)]
    task: Option<Task>,
    /// Columns to leave out
    #[arg(long, value_name = "A,B")]
    ignore: Vec<Names>,
    /// Columns to keep although they look like identifiers
    #[arg(long, value_name = "A,B")]
    include: Vec<Names>,
    /// Columns to read as categories, whatever they hold, keeping "Aa" and "AA" apart
    #[arg(long, value_name = "A,B")]
    categorical: Vec<Names>,
    /// A column of ordered categories, lowest first; may be repeated
    #[arg(long, value_name = "COL=A,B", value_parser = parse_ordinal)]
    ordinal: Vec<OrdinalColumn>,
    /// Merge categories and classes that differ only in case, spacing or a final full stop
    #[arg(long)]
    merge_spellings: bool,
    /// Every class, in the order that decides tied votes [default: sorted]
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
    classes: Vec<Names>,
    /// The column of row weights
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
}

fn parse_ordinal(text: &str) -> Result<OrdinalColumn, &'static str> {
    let parts = text.split_once('=').filter(|(_, categories)| !categories.trim().is_empty());
    let (name, categories) =
        parts.ok_or("expected a column and its categories, such as size=low,mid,high")?;
    Ok(OrdinalColumn { name: name.into(), categories: Names::flatten(&[categories.into()]) })
}

impl From<ColumnArgs> for TrainOptions {
    fn from(args: ColumnArgs) -> Self {
        Self {
            task: args.task,
            ignore: Names::flatten(&args.ignore),
            include: Names::flatten(&args.include),
            categorical: Names::flatten(&args.categorical),
            ordinal: args.ordinal,
            merge_spellings: args.merge_spellings,
            classes: Names::flatten(&args.classes),
            weight: args.weight,
            ..Self::with_targets(args.target)
        }
    }
}
