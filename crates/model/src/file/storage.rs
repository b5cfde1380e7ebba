//! Reading and replacing model files on disk.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::error::{FileError, StreamError};

/// Opens the file at `path`, and passes it to `read`.
///
/// # Errors
///
/// If the file cannot be opened, or `read` fails.
pub fn read_file<T>(
    path: &Path,
    read: impl FnOnce(&mut File) -> Result<T, StreamError>,
) -> Result<T, FileError> {
    let result = File::open(path).map_err(Into::into).and_then(|mut file| read(&mut file));
    result.map_err(|error| match error {
        StreamError::Io(source) => FileError::Read { path: path.into(), source },
        StreamError::Format(source) => FileError::Decode { path: path.into(), source },
    })
}

/// Replaces the file at `path` atomically by the output of `write`, and keeps its permissions. A
/// symbolic link is followed, and a device or a pipe is written directly.
///
/// # Errors
///
/// If the file or its directory is not writable, or `write` fails. An existing file is then
/// unchanged.
pub fn write_file(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), StreamError>,
) -> Result<(), FileError> {
    replace_file(path, write).map_err(|error| match error {
        StreamError::Io(source) => FileError::Write { path: path.into(), source },
        StreamError::Format(source) => source.into(),
    })
}

fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), StreamError>,
) -> Result<(), StreamError> {
    match File::options().write(true).open(path) {
        Ok(mut file) if !file.metadata()?.is_file() => return write(&mut file),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
        _ => {}
    }
    // The loop terminates, because `open` fails on a cycle of links.
    let mut destination = std::path::absolute(path)?;
    while let Ok(target) = fs::read_link(&destination) {
        destination.pop();
        destination.push(target);
    }
    // On Linux the file has no name until `commit`, so a process that is killed leaves nothing.
    let mut file = atomic_write_file::AtomicWriteFile::open(destination)?;
    write(file.as_file_mut())?;
    // `commit` also syncs, but does not remove a named temporary file if that fails.
    file.sync_all()?;
    Ok(file.commit()?)
}
