//! Unnamed temporary files.

#[cfg(unix)]
use std::fs::File;
use std::io;
#[cfg(unix)]
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;

#[cfg(not(unix))]
use crate::locked_file::LockedFile as File;
use crate::{Error, Result};

/// The bytes that were transferred to and from scratch files, whether or not the page cache held them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct IoCounts {
    /// The total of all reads.
    pub read_bytes: u64,
    /// The total of all writes.
    pub written_bytes: u64,
}

/// The directory of a job's scratch files, and their combined counters.
#[derive(Debug)]
pub(crate) struct ScratchDirectory {
    pub path: PathBuf,
    read_bytes: AtomicU64,
    written_bytes: AtomicU64,
}

impl ScratchDirectory {
    pub fn new(path: PathBuf) -> Arc<Self> {
        Arc::new(Self { path, read_bytes: 0.into(), written_bytes: 0.into() })
    }

    pub fn get_io_counts(&self) -> IoCounts {
        let (read_bytes, written_bytes) = (&self.read_bytes, &self.written_bytes);
        IoCounts {
            read_bytes: read_bytes.load(Relaxed),
            written_bytes: written_bytes.load(Relaxed),
        }
    }

    pub fn convert_error(&self, error: io::Error) -> Error {
        Error::Scratch { directory: self.path.clone(), source: error.into() }
    }
}

/// A file that has no name, so no other user can open it, and the operating system deletes it when
/// it is dropped or the process ends in any way. Any number of threads can use it at once.
#[derive(Debug)]
pub struct ScratchFile {
    file: File,
    directory: Arc<ScratchDirectory>,
    /// The offset of the next [`append`](Self::append).
    end: AtomicU64,
}

impl ScratchFile {
    pub(crate) fn create(directory: Arc<ScratchDirectory>) -> Result<Self> {
        let file = tempfile::tempfile_in(&directory.path);
        #[cfg(not(unix))]
        let file = file.map(File::from);
        Ok(Self {
            file: file.map_err(|error| directory.convert_error(error))?,
            directory,
            end: 0.into(),
        })
    }

    /// Writes `items` after those of earlier calls, and returns their offset in bytes.
    ///
    /// # Errors
    ///
    /// If the disk is full or fails.
    pub fn append<T: Pod>(&self, items: &[T]) -> Result<u64> {
        let offset = self.reserve(size_of_val(items));
        self.write_at(offset, items).map(|()| offset)
    }

    /// As [`append`](Self::append), for `byte_count` bytes that are written later.
    pub fn reserve(&self, byte_count: usize) -> u64 {
        self.end.fetch_add(byte_count as u64, Relaxed)
    }

    /// Writes `items` at `offset` bytes. It does not affect where [`append`](Self::append) writes.
    ///
    /// # Errors
    ///
    /// If the disk is full or fails.
    pub fn write_at<T: Pod>(&self, offset: u64, items: &[T]) -> Result<()> {
        self.directory.written_bytes.fetch_add(size_of_val(items) as u64, Relaxed);
        let result = self.file.write_all_at(bytemuck::cast_slice(items), offset);
        result.map_err(|error| self.directory.convert_error(error))
    }

    /// Fills `items` from `offset` bytes.
    ///
    /// # Errors
    ///
    /// If the file ends before that, or the disk fails.
    pub fn read_at<T: Pod>(&self, offset: u64, items: &mut [T]) -> Result<()> {
        self.directory.read_bytes.fetch_add(size_of_val(items) as u64, Relaxed);
        let result = self.file.read_exact_at(bytemuck::cast_slice_mut(items), offset);
        result.map_err(|error| self.directory.convert_error(error))
    }
}
