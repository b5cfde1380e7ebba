//! A spilled column of any values, as a dictionary for each chunk of rows.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, MutexGuard};

use arboret_data::encoder::{ChunkedColumn, Dictionary, DistinctValues, Inference};
use arboret_disk::{DiskColumn, ScratchFile};

use super::numbers::SpilledNumbers;
use super::value_codec::{decode_value, encode_value};
use super::workspace::Workspace;
use crate::Result;
use crate::number_sequence::NumberSequence;

/// The distinct values of any column may take this much. It holds every two-letter code, of which
/// [`Inference::list_present`] takes no account.
const MIN_DISTINCT_BYTES: usize = 512 << 10;

struct Chunk {
    row_count: usize,
    values_offset: u64,
    values_len: usize,
    /// `None` if there is a value for each row.
    codes_offset: Option<u64>,
}

pub(crate) struct SpilledDictionaries<'a> {
    pub workspace: &'a Workspace<'a>,
    /// The rows to read, if not all.
    pub mask: Option<&'a [bool]>,
    file: Arc<ScratchFile>,
    chunks: Vec<Chunk>,
    row_count: usize,
}

/// The values of a column that are not missing among categories.
pub(crate) struct PresentValues {
    pub distinct_count: usize,
    pub row_count: usize,
    /// The memory that inferring their categories takes.
    pub bytes: usize,
}

impl<'a> SpilledDictionaries<'a> {
    pub fn new(file: Arc<ScratchFile>, workspace: &'a Workspace<'a>) -> Self {
        Self { workspace, mask: None, file, chunks: Vec::new(), row_count: 0 }
    }

    /// The number of rows, whether or not `mask` selects them.
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    pub fn append(&mut self, dictionary: &Dictionary) -> Result<()> {
        let mut values = Vec::new();
        dictionary.values().iter().for_each(|value| encode_value(value, &mut values));
        let codes_offset = self.file.append(dictionary.codes())?;
        self.append_chunk(&values, dictionary.row_count(), Some(codes_offset))
    }

    /// Appends `row_count` rows, given the encoded value of each.
    pub fn append_cells(&mut self, values: &[u8], row_count: usize) -> Result<()> {
        self.append_chunk(values, row_count, None)
    }

    fn append_chunk(
        &mut self,
        values: &[u8],
        row_count: usize,
        codes_offset: Option<u64>,
    ) -> Result<()> {
        let (values_offset, values_len) = (self.file.append(values)?, values.len());
        self.chunks.push(Chunk { row_count, values_offset, values_len, codes_offset });
        self.row_count += row_count;
        Ok(())
    }

    fn read_chunk(&self, chunk: &Chunk) -> arboret_disk::Result<Dictionary> {
        let mut bytes = vec![0_u8; chunk.values_len];
        self.file.read_at(chunk.values_offset, &mut bytes)?;
        let mut unread = &bytes[..];
        let values = std::iter::from_fn(|| decode_value(&mut unread));
        let Some(codes_offset) = chunk.codes_offset else { return Ok(values.collect()) };
        let mut codes = vec![0_u32; chunk.row_count];
        self.file.read_at(codes_offset, &mut codes)?;
        Ok(Dictionary::new(values.collect(), codes))
    }

    /// The distinct values, if they fit in this column's fraction of the memory.
    pub fn collect_few_distinct(&self) -> Option<DistinctValues> {
        DistinctValues::collect(self, self.workspace.get_column_bytes().max(MIN_DISTINCT_BYTES))
    }

    /// The distinct values, which need `bytes` of memory, and the reservation of that memory.
    pub fn collect_many_distinct(
        &self,
        bytes: usize,
    ) -> Result<(DistinctValues, MutexGuard<'a, ()>)> {
        let reservation = self.workspace.reserve_memory(bytes)?;
        let distinct = DistinctValues::collect(self, usize::MAX).expect("the size is not limited");
        Ok((distinct, reservation))
    }

    /// Counts distinct values by their 62-bit hashes, without holding them.
    pub fn count_present(&self, inference: &Inference<'_>) -> Result<PresentValues> {
        let file = Arc::new(self.workspace.resources.create_file()?);
        let mut hashes = SpilledNumbers::new(DiskColumn::new(file), self.workspace);
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let (mut row_count, mut bytes) = (0, 0);
        for chunk in self.read_chunks() {
            hashes.append(&Vec::from_iter(inference.list_present(&chunk).map(|(value, count)| {
                row_count += count;
                bytes += DistinctValues::estimate_bytes(value);
                // Without its two highest bits, no hash is a NaN.
                f64::from_bits(hasher.hash_one(value) >> 2)
            })));
        }
        let distinct_count = hashes.count_distinct(usize::MAX);
        let bytes = bytes.div_ceil(hashes.row_count().max(1)) * distinct_count;
        self.workspace.check()?;
        Ok(PresentValues { distinct_count, row_count, bytes })
    }
}

impl ChunkedColumn for SpilledDictionaries<'_> {
    fn read_chunks(&self) -> Box<dyn Iterator<Item = Dictionary> + '_> {
        let mut mask = self.mask;
        Box::new(self.chunks.iter().map_while(move |chunk| {
            let dictionary = self.workspace.run(|| self.read_chunk(chunk))?;
            Some(match mask.as_mut().and_then(|mask| mask.split_off(..chunk.row_count)) {
                Some(chunk_mask) => dictionary.filter_rows(chunk_mask),
                None => dictionary,
            })
        }))
    }
}
