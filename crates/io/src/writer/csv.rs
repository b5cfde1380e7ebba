use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use arboret_data::encoder::is_number;
use arboret_data::{Column, Kind};
use rayon::prelude::*;

/// The approximate number of cells that one task formats.
const CHUNK_CELLS: usize = 1 << 12;
/// The number of chunks whose text is in memory at once.
const MAX_PENDING_CHUNKS: usize = 128;

/// Writes batches of columns as UTF-8 CSV.
///
/// Numbers read back exactly, and missing values are empty. Text that a spreadsheet would run
/// as a formula gets a leading `'`.
///
/// ```
/// use arboret_data::Column;
///
/// let mut writer = arboret_io::CsvWriter::new(Vec::new(), ["prediction", "p"]);
/// writer.write(&[Column::categorical([Some("=1+1"), Some("-1")]), Column::Numeric(vec![0.5, 1.0])])?;
/// assert_eq!(writer.finish()?, b"prediction,p\n'=1+1,0.5\n-1,1\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct CsvWriter<W: Write> {
    out: W,
    width: usize,
    /// Deferred until the first batch, so that nothing is written if the input is rejected.
    header: Option<Vec<String>>,
}

impl<W: Write> CsvWriter<W> {
    /// A writer of columns with these names.
    pub fn new(out: W, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let header: Vec<String> =
            names.into_iter().map(|name| escape_formula(name.as_ref()).into()).collect();
        Self { out, width: header.len(), header: Some(header) }
    }

    /// Appends rows: one column for each name, all of one length. A large batch is formatted on
    /// rayon's current pool.
    ///
    /// # Errors
    ///
    /// If the number or the lengths of `columns` are wrong, or writing fails.
    pub fn write<'a>(&mut self, columns: impl IntoIterator<Item = &'a Column>) -> io::Result<()> {
        let columns: Vec<&Column> = columns.into_iter().collect();
        let row_count = columns.first().map_or(0, |column| column.len());
        if columns.len() != self.width || columns.iter().any(|column| column.len() != row_count) {
            let message = format!("a batch must have {} columns of equal length", self.width);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        self.write_header()?;
        let chunk_rows = CHUNK_CELLS.div_ceil(self.width.max(1));
        if row_count <= chunk_rows {
            return self.out.write_all(&format_rows(&columns, 0..row_count)?);
        }
        let format_chunk =
            |&start: &usize| format_rows(&columns, start..row_count.min(start + chunk_rows));
        for starts in Vec::from_iter((0..row_count).step_by(chunk_rows)).chunks(MAX_PENDING_CHUNKS)
        {
            let chunks: Vec<_> = starts.par_iter().map(format_chunk).collect::<io::Result<_>>()?;
            chunks.iter().try_for_each(|text| self.out.write_all(text))?;
        }
        Ok(())
    }

    /// Flushes, and returns the output.
    ///
    /// # Errors
    ///
    /// If writing fails.
    pub fn finish(mut self) -> io::Result<W> {
        self.write_header()?;
        self.out.flush()?;
        Ok(self.out)
    }

    fn write_header(&mut self) -> io::Result<()> {
        let Some(names) = self.header.take() else { return Ok(()) };
        self.out.write_all(&format_records(|writer| writer.write_record(names))?)
    }
}

/// The CSV text of the records that `write` produces.
fn format_records(
    write: impl FnOnce(&mut csv::Writer<Vec<u8>>) -> csv::Result<()>,
) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    write(&mut writer)?;
    writer.into_inner().map_err(|error| error.into_error())
}

fn format_rows(columns: &[&Column], rows: Range<usize>) -> io::Result<Vec<u8>> {
    format_records(|writer| {
        for row in rows {
            for column in columns {
                let cell = match column.numbers() {
                    Some(numbers) => Kind::Numeric.format(numbers[row]).into(),
                    None => escape_formula(column.label(row).unwrap_or_default()),
                };
                writer.write_field(cell.as_bytes())?;
            }
            writer.write_record(None::<&[u8]>)?;
        }
        Ok(())
    })
}

/// Prefixes `'` to text that a spreadsheet would evaluate as a formula.
fn escape_formula(text: &str) -> Cow<'_, str> {
    let start = text.trim_start();
    let is_formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        && !is_number(start)
        && !matches!(start, "+" | "-");
    if is_formula { format!("'{text}").into() } else { text.into() }
}
