//! The `arboret` command. It converts arguments, calls the library and prints the results.
//! Defaults and range checks belong in the library.

mod allocator;
mod args;
mod commands;
mod error;
mod flags;
mod progress;
mod show;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    evaluate, explain, export, importance, neighbors, predict, report, splits, train, tune,
};

#[global_allocator]
static ALLOCATOR: allocator::ExitingAllocator = allocator::ExitingAllocator;

/// Exact, fast decision trees and random forests
#[derive(Parser)]
#[command(name = "arboret", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use; no result depends on it [default: all cores]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<usize>,
}

const EXAMPLES: &str = "Examples:
  arboret train penguins.csv --target species -o penguins.arboret
  arboret predict penguins.arboret new.csv --proba
  arboret evaluate penguins.arboret test.csv
  arboret splits penguins.csv --target species --where island=Dream
  arboret tune penguins.csv --target species --model cart";

#[derive(Subcommand)]
enum Command {
    /// Train a model on a table, and report on it
    Train(Box<train::Args>),
    /// Predict each row of a table, as CSV
    Predict(predict::Args),
    /// Score a model on a table that has the target
    Evaluate(evaluate::Args),
    /// Show the arithmetic behind a node's split
    Splits(Box<splits::Args>),
    /// Choose a model's size or its features at each node, and train it
    Tune(Box<tune::Args>),
    /// Rank the features of a model
    Importance(importance::Args),
    /// Split each row's prediction among its features, as CSV of SHAP values
    Explain(explain::Args),
    /// Find each row's nearest reference rows by proximity in a forest, as CSV
    Neighbors(neighbors::Args),
    /// Write a model as text, rules, a drawing, JSON, SQL or ONNX
    Export(export::Args),
    /// Write an HTML report on a model
    Report(report::Args),
}

fn main() -> ExitCode {
    let Cli { command, threads } = Cli::parse();
    let run = || match command {
        Command::Train(args) => train::run(*args),
        Command::Predict(args) => predict::run(args),
        Command::Evaluate(args) => evaluate::run(args),
        Command::Splits(args) => splits::run(*args),
        Command::Tune(args) => tune::run(*args),
        Command::Importance(args) => importance::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Neighbors(args) => neighbors::run(args),
        Command::Export(args) => export::run(args),
        Command::Report(args) => report::run(args),
    };
    let started = if threads.is_none() { arboret::start_global_pool() } else { Ok(()) };
    let outcome = started.and_then(|()| arboret::with_threads(threads, run));
    let outcome = outcome.unwrap_or_else(|error| Err(error.into()));
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => error::report_error(&error, &Cli::command()),
    }
}
