//! The memory and the disk space that a job may use.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arboret_data::memory::{get_available_bytes, get_resident_bytes};

use crate::scratch_file::ScratchDirectory;
use crate::{ByteSize, DiskCost, Error, IoCounts, Result, ScratchFile};

/// Added to a reported minimum, as the resident memory differs slightly between runs.
const MINIMUM_MARGIN_BYTES: usize = 4 << 20;

/// The allocator keeps freed blocks resident, which no estimate includes. So one part in this many of
/// a limit is not used, up to [`MAX_RESERVE_BYTES`]: larger blocks return to the system at once.
const RESERVE_DIVISOR: usize = 8;
const MAX_RESERVE_BYTES: usize = 48 << 20;

/// A limit on the resident memory of the whole process, and a directory for scratch files. Neither
/// affects any result. A clone adds to the same [`IoCounts`].
#[derive(Clone, Debug)]
pub struct Resources {
    memory_limit: Option<ByteSize>,
    working_bytes: Option<usize>,
    directory: Arc<ScratchDirectory>,
}

impl Default for Resources {
    fn default() -> Self {
        Self::new()
    }
}

impl Resources {
    /// The memory that is available to the process, and the system's temporary directory. On Linux
    /// that is `/var/tmp` unless `TMPDIR` is set, because `/tmp` is often in memory.
    pub fn new() -> Self {
        let large_directory = Path::new("/var/tmp");
        let uses_large_directory = cfg!(target_os = "linux")
            && std::env::var_os("TMPDIR").is_none()
            && large_directory.is_dir();
        let path = if uses_large_directory { large_directory.into() } else { std::env::temp_dir() };
        Self { memory_limit: None, working_bytes: None, directory: ScratchDirectory::new(path) }
    }

    /// Sets the limit. The memory that is available still applies if it is less.
    #[must_use]
    pub fn with_memory_limit(self, limit: ByteSize) -> Self {
        Self { memory_limit: Some(limit), ..self }
    }

    /// Sets the directory of the scratch files.
    #[must_use]
    pub fn with_temp_dir(self, directory: impl Into<PathBuf>) -> Self {
        Self { directory: ScratchDirectory::new(directory.into()), ..self }
    }

    /// Puts every table on disk, and limits the buffers of each phase to about `bytes`, whatever
    /// else the process holds.
    #[must_use]
    pub fn with_working_bytes(self, bytes: usize) -> Self {
        Self { working_bytes: Some(bytes), ..self }
    }

    /// The limit, if one was set.
    pub fn memory_limit(&self) -> Option<ByteSize> {
        self.memory_limit
    }

    /// The directory of the scratch files.
    pub fn temp_dir(&self) -> &Path {
        &self.directory.path
    }

    /// The memory that the process may still allocate.
    pub fn get_free_bytes(&self) -> usize {
        let to_free_bytes = |limit: ByteSize| {
            let reserve_bytes = (limit.0 / RESERVE_DIVISOR).min(MAX_RESERVE_BYTES);
            (limit.0 - reserve_bytes).saturating_sub(get_resident_bytes())
        };
        self.memory_limit.map_or(usize::MAX, to_free_bytes).min(get_available_bytes())
    }

    /// The memory that the buffers of a phase may take, which is measured anew on each call.
    pub fn get_working_bytes(&self) -> usize {
        self.working_bytes.unwrap_or_else(|| self.get_free_bytes())
    }

    /// The number of rows to process at once if each takes `row_bytes`: a multiple of 64 that uses at
    /// most half of the working memory, and no more than is efficient.
    pub fn count_block_rows(&self, row_bytes: usize) -> usize {
        const MAX_BLOCK_ROWS: usize = 1 << 16;
        (self.get_working_bytes() / 2 / row_bytes.max(1) / 64 * 64).clamp(64, MAX_BLOCK_ROWS)
    }

    /// Whether a job that needs `bytes` more can run without scratch files.
    pub fn fits_in_memory(&self, bytes: usize) -> bool {
        /// Measuring the available memory would slow a smaller job down.
        const MIN_CHECKED_BYTES: usize = 8 << 20;
        let is_small = self.memory_limit.is_none() && bytes < MIN_CHECKED_BYTES;
        self.working_bytes.is_none() && (is_small || bytes <= self.get_free_bytes())
    }

    /// Checks that the process may allocate `bytes` more.
    ///
    /// # Errors
    ///
    /// [`Error::LimitTooLow`], with the limit that would suffice.
    pub fn require_memory(&self, bytes: usize) -> Result<()> {
        self.require_fit_memory(DiskCost { memory_bytes: bytes, ..DiskCost::default() })
    }

    /// As [`require_memory`](Self::require_memory), for the memory of `cost`.
    ///
    /// # Errors
    ///
    /// As `require_memory`.
    pub fn require_fit_memory(&self, cost: DiskCost) -> Result<()> {
        let DiskCost { memory_bytes: bytes, tree_bytes, .. } = cost;
        let (free_bytes, resident_bytes) = (self.get_free_bytes(), get_resident_bytes());
        (bytes <= free_bytes).ok_or_else(|| {
            self.create_limit_error(
                bytes.saturating_add(resident_bytes + MINIMUM_MARGIN_BYTES),
                tree_bytes,
            )
        })
    }

    /// The [`Error::LimitTooLow`] of a job whose peak resident memory is `peak_bytes`.
    pub fn create_limit_error(&self, peak_bytes: usize, tree_bytes: usize) -> Error {
        let available = ByteSize(get_resident_bytes().saturating_add(get_available_bytes()));
        let limit = self.memory_limit.map_or(available, |limit| limit.min(available));
        let reserve_bytes = peak_bytes.div_ceil(RESERVE_DIVISOR - 1).min(MAX_RESERVE_BYTES);
        let minimum = ByteSize(peak_bytes.saturating_add(reserve_bytes));
        Error::LimitTooLow { limit, minimum, tree_bytes }
    }

    /// Checks that the scratch directory has `bytes` free.
    ///
    /// # Errors
    ///
    /// If it has less, or cannot be read.
    pub fn require_disk_space(&self, bytes: usize) -> Result<()> {
        let available = fs4::available_space(self.temp_dir());
        let available = available.map_err(|error| self.directory.convert_error(error))?;
        (bytes as u64 <= available).ok_or_else(|| Error::DiskSpace {
            directory: self.temp_dir().into(),
            required: ByteSize(bytes),
            available: ByteSize(available as usize),
        })
    }

    /// Creates an empty scratch file.
    ///
    /// # Errors
    ///
    /// If the scratch directory does not exist or is not writable.
    pub fn create_file(&self) -> Result<ScratchFile> {
        ScratchFile::create(self.directory.clone())
    }

    /// The traffic of all scratch files so far.
    pub fn get_io_counts(&self) -> IoCounts {
        self.directory.get_io_counts()
    }
}
