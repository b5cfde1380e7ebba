use arboret::ReadOptions;
use arboret::io::{DateOrder, Decimal};

use super::Names;

/// Overrides for the properties that are otherwise detected from a file.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Reading (found from the file unless given)")]
pub struct ReadArgs {
    /// The sheet of an .xlsx workbook [default: the first visible one]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Text encoding, such as utf-8, utf-16le, windows-1252 or gbk
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The character between cells, "tab" or "space"
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter)]
    delimiter: Option<char>,
    /// The decimal mark: point or comma
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// How to read 01/02/2024: day-first or month-first
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// The line of the column names, counted from 1
    #[arg(long, value_name = "N")]
    header_line: Option<u64>,
    /// The table has no header; its columns are named 1, 2 and so on
    #[arg(long)]
    no_header: bool,
    /// The name of each column of a table that has no header
    #[arg(long, value_name = "A,B")]
    names: Vec<Names>,
    /// A cell that means a missing value, such as -999; may be repeated
    #[arg(long, value_name = "CELL", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// A standard marker of a missing value, such as NA, to read as a category; may be repeated
    #[arg(long, value_name = "CELL", allow_hyphen_values = true)]
    not_missing: Vec<String>,
    /// The last row is data, even if it is labelled like a row of totals
    #[arg(long)]
    no_totals: bool,
}

fn parse_delimiter(text: &str) -> Result<char, &'static str> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        "space" => Ok(' '),
        _ => text.parse().map_err(|_| "expected one character, \"tab\" or \"space\""),
    }
}

impl ReadArgs {
    pub fn open(
        self,
        path: impl AsRef<std::path::Path>,
    ) -> arboret::io::Result<arboret::io::Reader> {
        ReadOptions::from(self).open(path)
    }
}

impl From<ReadArgs> for ReadOptions {
    fn from(args: ReadArgs) -> Self {
        Self {
            sheet: args.sheet,
            encoding: args.encoding,
            delimiter: args.delimiter,
            decimal: args.decimal,
            date_order: args.date_order,
            header_line: args.header_line,
            no_header: args.no_header,
            names: Names::flatten(&args.names),
            missing: args.missing,
            not_missing: args.not_missing,
            no_totals: args.no_totals,
        }
    }
}
