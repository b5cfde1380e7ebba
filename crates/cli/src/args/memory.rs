//! The flags that limit the memory of training.

use std::path::PathBuf;

use arboret::disk::{self, DiskCost, FitCost, TableShape};
use arboret::{ByteSize, Dataset, DatasetRef, ModelParams, Resources};

#[derive(clap::Args)]
#[command(next_help_heading = "Memory")]
pub struct MemoryArgs {
    /// The most resident memory to use, such as 512M or 2G. `train` keeps what does not fit in
    /// scratch files, and gives the same model [default: the available memory]
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<ByteSize>,
    /// The directory of the scratch files [default: $TMPDIR; else /var/tmp on Linux, or the system's]
    #[arg(long, value_name = "DIR")]
    temp_dir: Option<PathBuf>,
}

impl MemoryArgs {
    /// Checks any `--temp-dir` before the work, whether or not it will be needed.
    pub fn create_resources(&self) -> arboret::Result<Resources> {
        let mut resources = Resources::new();
        if let Some(limit) = self.memory_limit {
            resources = resources.with_memory_limit(limit);
        }
        if let Some(directory) = &self.temp_dir {
            resources = resources.with_temp_dir(directory);
            resources.create_file()?;
        }
        Ok(resources)
    }
}

/// The table, which `option` needs in memory.
pub fn require_in_memory<'a>(
    data: DatasetRef<'a>,
    option: &'static str,
) -> arboret::Result<&'a Dataset<'a>> {
    match data {
        DatasetRef::Memory(data) => Ok(data),
        DatasetRef::Disk(_) => Err(disk::Error::Unsupported(option).into()),
    }
}

/// The cost of a command that fits `params`.
pub struct CommandCost<'a> {
    pub params: &'a ModelParams,
    /// A part of the command that needs the table in memory.
    pub in_memory_option: Option<&'static str>,
}

impl FitCost for CommandCost<'_> {
    fn estimate_in_memory(&self, shape: &TableShape) -> usize {
        self.params.estimate_in_memory(shape)
    }

    fn estimate_on_disk(&self, shape: &TableShape) -> disk::Result<DiskCost> {
        match self.in_memory_option {
            Some(name) => Err(disk::Error::Unsupported(name)),
            None => self.params.estimate_on_disk(shape),
        }
    }
}
