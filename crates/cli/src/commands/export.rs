use std::io::{BufWriter, IsTerminal, Write};
use std::num::ParseIntError;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use arboret::export::{Options, onnx, sql};
use arboret::io::OutputFile;
use arboret::{Error, Format};

use crate::args::{DecisionArgs, Names, ReadArgs, SavedModelArgs};
use crate::error::UsageError;
use crate::show;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: SavedModelArgs,
    /// text, rules, dot, svg, json, sql or onnx [default: the extension of --output, or else text]
    #[arg(long)]
    format: Option<Format>,
    /// Only this tree of a forest, counted from 0 [default: 0 for text, rules and drawings]
    #[arg(long, value_name = "N")]
    tree: Option<usize>,
    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// For sql and onnx: add an output that reports the categories absent from training
    #[arg(long)]
    report_unknown: bool,
    #[command(flatten)]
    decision: DecisionArgs,
    #[command(flatten)]
    figure: FigureArgs,
    #[command(flatten)]
    sql: SqlArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Text, rules and drawings")]
struct FigureArgs {
    /// The maximum depth to show, or "all" [default: all for rules; else a depth that is legible]
    #[arg(long, value_name = "N", value_parser = parse_depth)]
    max_depth: Option<usize>,
    /// The training table, for the shortest thresholds that route its rows the same way
    #[arg(long, value_name = "FILE", conflicts_with = "target")]
    data: Option<PathBuf>,
    /// The column of row weights that the model was trained with
    #[arg(long, value_name = "COL", requires = "data")]
    weight: Option<String>,
    /// Show each node's number
    #[arg(long)]
    node_ids: bool,
    /// Show rows and classes as percentages
    #[arg(long)]
    proportion: bool,
    /// Draw from left to right
    #[arg(long)]
    rotate: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "SQL")]
struct SqlArgs {
    /// sqlite, duckdb or postgres [default: one query for all three]
    #[arg(long)]
    dialect: Option<sql::Dialect>,
    /// The table or view to read, as NAME or SCHEMA.NAME [default: data]
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// Columns of the table to return before the prediction, such as its key
    #[arg(long, value_name = "A,B")]
    keep: Vec<Names>,
    /// Also return each class's probability
    #[arg(long)]
    proba: bool,
}

/// The format of the output file `path`, or text for standard output.
fn infer_format(path: Option<&Path>) -> Result<Format, UsageError> {
    let Some(path) = path else { return Ok(Format::Text) };
    Format::from_path(path).map_err(|error| {
        let extension = path.extension().unwrap_or_default().display();
        UsageError(format!(
            "cannot write a .{extension} file: {error}; change the extension or give --format"
        ))
    })
}

/// Names the flag that a SQL error is about.
fn map_sql_error_to_flag(error: Error) -> anyhow::Error {
    let flag = match &error {
        Error::Sql(sql::Error::InvalidTable(_)) => "--table",
        Error::Sql(sql::Error::InvalidKeptColumn(_)) => "--keep",
        Error::Sql(sql::Error::NoClasses) => "--proba",
        _ => return error.into(),
    };
    UsageError(format!("{flag}: {error}")).into()
}

fn parse_depth(text: &str) -> Result<usize, ParseIntError> {
    if text == "all" { Ok(usize::MAX) } else { text.parse() }
}

pub fn run(args: Args) -> Result<()> {
    let path = args.output.as_deref().filter(|path| *path != Path::new("-"));
    let format = args.format.map_or_else(|| infer_format(path), Ok)?;
    let SqlArgs { dialect, table, keep, proba: probabilities } = args.sql;
    let sql_options = sql::Options {
        dialect,
        table,
        keep: Names::flatten(&keep),
        probabilities,
        report_unknown: false,
    };
    if format != Format::Sql && sql_options != sql::Options::default() {
        bail!(UsageError("--dialect, --table, --keep and --proba need --format sql".into()));
    }
    let report_unknown = args.report_unknown;
    if report_unknown && !matches!(format, Format::Sql | Format::Onnx) {
        bail!(UsageError("--report-unknown needs --format sql or --format onnx".into()));
    }
    if !format.is_figure() && args.figure != FigureArgs::default() {
        bail!(UsageError(
            "json, sql and onnx are complete and exact; --max-depth, --data, --node-ids, \
             --proportion and --rotate are for text, rules and drawings"
                .into()
        ));
    }
    args.decision.reject_scoring_flags()?;
    if format == Format::Onnx && path.is_none() && std::io::stdout().is_terminal() {
        bail!(UsageError("ONNX is not text; give -o FILE.onnx".into()));
    }
    let FigureArgs { max_depth, data, weight, node_ids, proportion, rotate } = args.figure;
    let inputs = data.iter().chain(&args.decision.costs).chain([&args.model.path]);
    let file = path.map(|path| OutputFile::create(path, inputs));
    let mut output = file.transpose()?.unwrap_or_else(OutputFile::stdout);
    let model = args.decision.load_model(&args.model)?;
    if let Some(flag) = args.decision.find_given_flag()
        && model.forest().is_some()
        && (format.is_figure() || args.tree.is_some())
    {
        bail!(UsageError(format!(
            "{flag} applies to a whole forest, not to one of its trees; give --format sql, onnx or \
             json, without --tree"
        )));
    }
    let model = args.decision.resolve(model.schema())?.override_rule(model)?;

    let mut training = None;
    if let Some(path) = data {
        let table = args.reading.open(&path)?;
        let (rows, _) = table.labelled(model.schema(), weight.as_deref())?;
        if model.check_training_table(&rows).is_err() {
            bail!(
                "{} is not the table that the model was trained on; give that table, with any \
                 --weight, or leave out --data",
                path.display()
            );
        }
        training = Some(rows);
    }
    let options = Options { max_depth, node_ids, proportion, rotate, ..Options::default() };
    match format {
        Format::Json => {
            let mut buffered = BufWriter::with_capacity(1 << 16, &mut output);
            write!(buffered, "{}", model.export_json(args.tree)?)?;
            buffered.flush()?;
        }
        Format::Sql => {
            let options = sql::Options { report_unknown, ..sql_options };
            let query = model.export_sql(args.tree, &options).map_err(map_sql_error_to_flag)?;
            output.write_all(query.as_bytes())?;
        }
        Format::Onnx => {
            output.write_all(&model.export_onnx(args.tree, &onnx::Options { report_unknown })?)?;
        }
        _ => output.write_all(&model.export(format, args.tree, &options, training.as_ref())?)?,
    }
    output.commit()?;
    if dialect == Some(sql::Dialect::Postgres) && keep.is_empty() {
        show::print_note(
            "PostgreSQL has no stable row order, so the query returns each row's ctid as row_id; \
             for a view or a lasting key, give --keep",
        );
    }
    if let (true, None, last @ 1..) = (format.is_figure(), args.tree, model.trees().len() - 1) {
        show::print_note(&format!("this is tree 0 of a forest; --tree chooses from 0 to {last}"));
    }
    Ok(())
}
