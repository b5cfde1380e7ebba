use std::path::{Path, PathBuf};

use anyhow::Result;
use arboret::io::OutputFile;

use crate::error::UsageError;
use crate::show;

/// Where a fitted model and its report go.
#[derive(clap::Args)]
pub struct OutputArgs {
    /// Save the model to this file
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Print one JSON object in place of the report
    #[arg(long)]
    pub json: bool,
}

impl OutputArgs {
    /// Opens the model file before the work, so that an invalid path is reported early.
    pub fn create<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Option<OutputFile>> {
        let Some(path) = &self.output else { return Ok(None) };
        if path == Path::new("-") {
            let message = "-o needs a file name: the report is written to standard output";
            return Err(UsageError(message.into()).into());
        }
        Ok(Some(OutputFile::create(path, inputs)?))
    }

    pub fn print_saved_note(&self) {
        if let Some(path) = &self.output {
            show::print_note(&format!("saved the model to {}", path.display()));
        }
    }
}
