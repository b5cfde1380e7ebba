use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use same_file::Handle;

use crate::{Error, ErrorKind, Result};

/// A file that is replaced atomically.
///
/// Create it before the work starts, to find an unwritable path early. What is written goes to a
/// temporary file beside it, until [`commit`](Self::commit). On Linux that file has no name if the
/// file system allows it, so a process that is killed leaves nothing. Devices, pipes and standard output
/// (`-`) are written directly. Writes are not buffered.
///
/// ```
/// use std::io::Write;
///
/// let directory = tempfile::tempdir()?;
/// let path = directory.path().join("out.txt");
/// let mut output = arboret_io::OutputFile::create(&path, ["input.csv"])?;
/// output.write_all(b"done")?;
/// assert!(!path.exists());
/// output.commit()?;
/// assert_eq!(std::fs::read(&path)?, b"done");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct OutputFile {
    name: String,
    sink: Sink,
}

#[derive(Debug)]
enum Sink {
    Stdout(io::Stdout),
    Device(File),
    /// `temporary` is created at the first write, so that an earlier interruption leaves no file.
    Replacement {
        destination: PathBuf,
        temporary: Option<AtomicWriteFile>,
    },
}

impl OutputFile {
    /// Checks that `path` can be written and is none of the `inputs`, under any name. A symbolic
    /// link is followed.
    ///
    /// # Errors
    ///
    /// If `path` is not writable, or is the same file as one of `inputs`.
    pub fn create(
        path: impl AsRef<Path>,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let sink = Sink::open(path.as_ref(), inputs).map_err(|error| error.in_file(&name))?;
        Ok(Self { name, sink })
    }

    /// Standard output.
    pub fn stdout() -> Self {
        Self { name: "standard output".into(), sink: Sink::Stdout(io::stdout()) }
    }

    /// Syncs the temporary file and renames it to the destination. Without this call, the
    /// destination is unchanged.
    ///
    /// # Errors
    ///
    /// If flushing, syncing or renaming fails.
    pub fn commit(self) -> Result<()> {
        self.sink.commit().map_err(|error| Error::from(error).in_file(self.name))
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    fn add_name_to_error(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("{}: {error}", self.name))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sink
            .get_writer()
            .and_then(|out| out.write(bytes))
            .map_err(|error| self.add_name_to_error(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink
            .get_writer()
            .and_then(|out| out.flush())
            .map_err(|error| self.add_name_to_error(error))
    }
}

/// Only a temporary file can seek. Standard output may be in append mode.
impl Seek for OutputFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        let result = self.sink.get_writer().map(drop).and_then(|()| match &mut self.sink {
            Sink::Replacement { temporary: Some(temporary), .. } => {
                temporary.as_file_mut().seek(position)
            }
            _ => Err(io::ErrorKind::NotSeekable.into()),
        });
        result.map_err(|error| self.add_name_to_error(error))
    }
}

impl Sink {
    fn open(path: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stdout(io::stdout()));
        }
        match File::options().write(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() => return Ok(Self::Device(file)),
            Ok(file) => {
                let existing = Some(Handle::from_file(file)?);
                if let Some(input) =
                    inputs.into_iter().find(|input| open_handle(input.as_ref()) == existing)
                {
                    return Err(
                        ErrorKind::ReplacesInput(input.as_ref().display().to_string()).into()
                    );
                }
                // `path` may be /dev/stdout redirected by `>> log`: append, and do not replace.
                if Handle::stdout().ok() == existing {
                    return Ok(Self::Stdout(io::stdout()));
                }
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                if path.to_string_lossy().ends_with(std::path::is_separator) {
                    return Err(error.into());
                }
            }
            Err(error) => return Err(error.into()),
        }
        // Resolve symbolic links. This terminates, since a cycle would have failed to open.
        let mut destination = std::path::absolute(path)?;
        while let Ok(target) = fs::read_link(&destination) {
            destination.pop();
            destination.push(target);
        }
        // Check that the directory is writable. The file is deleted at once.
        AtomicWriteFile::open(&destination)?.discard()?;
        Ok(Self::Replacement { destination, temporary: None })
    }

    fn get_writer(&mut self) -> io::Result<&mut dyn Write> {
        Ok(match self {
            Self::Stdout(out) => out,
            Self::Device(out) => out,
            Self::Replacement { temporary: Some(temporary), .. } => temporary.as_file_mut(),
            Self::Replacement { destination, temporary } => {
                temporary.insert(AtomicWriteFile::open(destination)?).as_file_mut()
            }
        })
    }

    fn commit(mut self) -> io::Result<()> {
        self.get_writer()?.flush()?;
        if let Self::Replacement { temporary: Some(temporary), .. } = self {
            // `commit` also syncs, but does not remove a named temporary file if that fails.
            temporary.sync_all()?;
            temporary.commit()?;
        }
        Ok(())
    }
}

/// The identity of an input that is an ordinary file. Opening a pipe could block.
fn open_handle(input: &Path) -> Option<Handle> {
    if input == Path::new("-") {
        return Handle::stdin().ok();
    }
    input.is_file().then(|| Handle::from_path(input).ok())?
}
