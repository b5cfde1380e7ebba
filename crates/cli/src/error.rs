//! Converts errors to messages and exit codes, and names the flag that caused each.

use std::io;
use std::process::ExitCode;

use arboret::{Criterion, Error, ModelParams, Sampling, TreeParams, data, forest, tree};

use crate::flags::{find_flag, format_flag};
use crate::show;

/// Flags that are invalid or incompatible. The exit code is 2, as for clap's own errors.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

/// Prints `error`, in terms of the flags of `command`, and returns the exit code.
pub fn report_error(error: &anyhow::Error, command: &clap::Command) -> ExitCode {
    let library_error = error.downcast_ref::<Error>();
    let file_error = match library_error {
        Some(Error::Io(error)) => Some(error),
        _ => error.downcast_ref(),
    };
    let is_broken_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    if error.downcast_ref().is_some_and(is_broken_pipe)
        || file_error.is_some_and(arboret::io::Error::is_broken_pipe)
    {
        return ExitCode::SUCCESS;
    }
    let mapped = (file_error.and_then(map_file_error_to_flag))
        .or_else(|| map_error_to_flag(library_error?, command));
    if let Some(usage_error) = mapped.as_ref().or(error.downcast_ref()) {
        show::print_error(&usage_error.0);
        return ExitCode::from(2);
    }
    match file_error {
        Some(error) => print_file_error(error),
        None => show::print_error(&error.to_string()),
    }
    ExitCode::FAILURE
}

/// Prints one message for each invalid column.
fn print_file_error(error: &arboret::io::Error) {
    match &*error.kind {
        arboret::io::ErrorKind::Several(errors) => errors.iter().for_each(print_file_error),
        _ => show::print_error(&error.format_message(format_flag)),
    }
}

/// A usage error, if a flag and not the file caused `error`.
fn map_file_error_to_flag(error: &arboret::io::Error) -> Option<UsageError> {
    match &*error.kind {
        arboret::io::ErrorKind::DuplicateOutputName(name) => {
            Some(UsageError(format!("--keep would give the output two columns named {name:?}")))
        }
        kind => kind.is_invalid_option().then(|| UsageError(kind.format_message(format_flag))),
    }
}

/// Prefixes an error about a class or a monotonic constraint of `params` with its flag.
pub fn map_fit_error_to_flag(error: Error, params: &ModelParams) -> anyhow::Error {
    let TreeParams { criterion, monotonic, .. } = params.tree();
    let format_constraint =
        |(name, direction): &(String, _)| format!("--monotonic {name}={direction}");
    let flag = match (&error, criterion) {
        (
            Error::Data(data::Error::UnknownClass { name, .. }),
            Some(Criterion::WeightedGini(factors)),
        ) if factors.iter().any(|(class, _)| class == name) => Some("--gini-weights".into()),
        (Error::Data(data::Error::UnknownClass { .. }), _) => Some("--class-weight".into()),
        (Error::Data(data::Error::UnknownColumn { name, .. }), _) => {
            monotonic.iter().find(|(feature, _)| feature == name).map(format_constraint)
        }
        (Error::Tree(tree::Error::UnsupportedMonotonic(_)), _) => {
            monotonic.first().map(format_constraint)
        }
        _ => None,
    };
    match flag {
        Some(flag) => UsageError(format!("{flag}: {error}")).into(),
        None => error.into(),
    }
}

/// A usage error, if `error` is about a parameter that a flag of `command` sets.
fn map_error_to_flag(error: &Error, command: &clap::Command) -> Option<UsageError> {
    Some(UsageError(match error {
        Error::ForestPruning(_) | Error::OnlyForTree(_) => {
            format!("--prune: {error}; give --ccp-alpha, or choose --model cart, id3 or c45")
        }
        Error::Tree(tree::Error::Model(tree::model::Error::WeightedGiniOfTwo)) => {
            "with two classes, weighted Gini picks the same splits as plain Gini; use \
             --class-weight to favour a class"
                .into()
        }
        Error::Forest(forest::Error::NotAQuantileForest) => {
            "--quantiles needs a regression forest that was trained with --quantile-forest".into()
        }
        Error::Data(data::Error::NeedsSingleTarget { subject, target_count }) => format!(
            "{} needs a single target, but there are {target_count}; give one --target",
            find_subject_flag(command, subject).unwrap_or_else(|| (*subject).into())
        ),
        Error::Data(data::Error::Parameter { name: "calibrate", expected, .. }) => {
            format!("--calibrate does not apply{}", expected.trim_start_matches("false"))
        }
        Error::Data(error @ data::Error::Parameter { name, value, .. }) => {
            let flag = match *name {
                // The value is a class factor, and not the name of a criterion.
                "criterion" if value.parse::<Criterion>().is_err() => "--gini-weights".into(),
                name => find_flag(command, name)?,
            };
            error.format_with_subject(&flag)
        }
        Error::Data(
            error @ (data::Error::NeedsClasses(subject) | data::Error::NeedsNumbers(subject)),
        ) => error.format_with_subject(&find_subject_flag(command, subject)?),
        _ => return None,
    }))
}

/// The flag for the `subject` of a task mismatch: a criterion, a sampling method or a parameter.
fn find_subject_flag(command: &clap::Command, subject: &str) -> Option<String> {
    match subject.parse::<Criterion>() {
        Ok(criterion) => Some(format!("--criterion {criterion}")),
        _ if subject == "balanced sampling" => Some(format!("--sampling {}", Sampling::Balanced)),
        _ => find_flag(command, subject),
    }
}
