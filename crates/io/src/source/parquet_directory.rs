//! A directory of Parquet files with one schema, as Dask and Spark write a table.

use std::fs::File;
use std::path::{Path, PathBuf};

use arrow_schema::Schema;

use super::parquet::{Parquet, open_parquet};
use super::{Block, Layout, Source, Table};
use crate::{Error, ErrorKind, ReadOptions, Result};

/// The first file that has rows determines the notation and the declared types.
pub(crate) fn open_directory(directory: &Path, options: &ReadOptions) -> Result<Table> {
    let paths = list_data_files(directory)?;
    let Some(first_path) = paths.first() else {
        return Err(ErrorKind::InvalidDirectory("the directory has no Parquet files".into()).into());
    };
    let schema = open_part(first_path, 0)?.schema().clone();
    let (mut parts, mut row_count) = (Vec::new(), 0_usize);
    for path in &paths {
        let part = open_part(path, 0)?;
        require_same_columns(part.schema(), &schema, first_path).map_err(locate_in(path))?;
        if let Some(count @ 1..) = part.get_row_count() {
            parts.push((path.clone(), row_count as u64));
            row_count = row_count.saturating_add(count);
        }
    }
    let sample_path = parts.first().map_or(first_path, |(path, _)| path).clone();
    let table = File::open(&sample_path).map_err(Error::from);
    let table =
        table.and_then(|file| open_parquet(file, options)).map_err(locate_in(&sample_path))?;
    let current = Some((sample_path, table.source));
    let mut remaining = parts.into_iter();
    remaining.next();
    Ok(Table { source: Box::new(Directory { current, remaining, schema, row_count }), ..table })
}

fn locate_in(path: &Path) -> impl Fn(Error) -> Error {
    move |error| error.in_file(path.display())
}

fn open_part(path: &Path, first_row: u64) -> Result<Parquet> {
    let file = File::open(path).map_err(Error::from);
    file.and_then(|file| Parquet::open(file, first_row)).map_err(locate_in(path))
}

/// The files in natural order, in which `part.2` precedes `part.10`, without hidden files, checksums
/// and those such as `_SUCCESS` and `_metadata`.
fn list_data_files(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in directory.read_dir()? {
        paths.push(entry?.path());
    }
    alphanumeric_sort::sort_path_slice(&mut paths);
    let mut data_paths = Vec::new();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_partition = name.contains('=') && path.is_dir();
        let is_auxiliary = name.starts_with(['.', '_']) || name.ends_with(".crc");
        let reason = if is_partition {
            "is a Hive partition, which is not supported; write the table without partitioning"
        } else if is_auxiliary {
            continue;
        } else if path.is_file() {
            data_paths.push(path);
            continue;
        } else {
            "is not a file; the directory must hold only Parquet files"
        };
        return Err(ErrorKind::InvalidDirectory(format!("{name:?} {reason}")).into());
    }
    Ok(data_paths)
}

/// Compares the names and the types in which the columns are read, whether or not they are nullable.
fn require_same_columns(found: &Schema, expected: &Schema, expected_path: &Path) -> Result<()> {
    let describe_column = |schema: &Schema, index: usize| match schema.fields().get(index) {
        // A nested column is never read, and writers name its children differently.
        Some(field) if field.data_type().is_nested() => format!("{:?} (nested)", field.name()),
        Some(field) => format!("{:?} ({})", field.name(), field.data_type()),
        None => "absent".into(),
    };
    for index in 0..found.fields().len().max(expected.fields().len()) {
        let (found, expected) = (describe_column(found, index), describe_column(expected, index));
        if found != expected {
            let (number, path) = (index + 1, expected_path.display());
            let reason = format!(
                "column {number} is {found}, but is {expected} in {path}; all files of a directory \
                 must have the same columns"
            );
            return Err(ErrorKind::InvalidDirectory(reason).into());
        }
    }
    Ok(())
}

/// It holds one file open at a time. Row numbers continue from one file to the next.
struct Directory {
    current: Option<(PathBuf, Box<dyn Source>)>,
    /// Each later file that has rows, and the number of rows before it.
    remaining: std::vec::IntoIter<(PathBuf, u64)>,
    schema: Schema,
    row_count: usize,
}

impl Source for Directory {
    fn next_block(&mut self, columns: &[usize]) -> Result<Option<Box<dyn Block>>> {
        while let Some((path, source)) = &mut self.current {
            if let Some(block) = source.next_block(columns).map_err(locate_in(path))? {
                return Ok(Some(block));
            }
            self.current = None;
            if let Some((path, first_row)) = self.remaining.next() {
                let part = open_part(&path, first_row)?;
                require_same_columns(part.schema(), &self.schema, &path)
                    .map_err(|_| locate_in(&path)(ErrorKind::InputChanged.into()))?;
                self.current = Some((path, Box::new(part)));
            }
        }
        Ok(None)
    }

    fn layout(&self) -> Layout {
        Layout::Parquet
    }

    fn get_row_count(&self) -> Option<usize> {
        Some(self.row_count)
    }

    fn estimate_buffer_bytes(&self, column: usize) -> usize {
        self.current.as_ref().map_or(0, |(_, source)| source.estimate_buffer_bytes(column))
    }
}
