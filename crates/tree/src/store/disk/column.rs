use std::sync::Arc;

use arboret_disk::ScratchFile;
use bytemuck::Pod;

use crate::Result;

/// An array of items of 1, 2, 4 or 8 bytes in a scratch file. The file is deleted with its last column.
#[derive(Clone)]
pub struct StoredColumn {
    file: Arc<ScratchFile>,
    offset: u64,
    pub item_size: usize,
    /// The ascending indices of the items that [`Self::read`] sees, if not all.
    selected_rows: Option<Arc<Vec<u32>>>,
}

impl StoredColumn {
    pub fn allocate(file: &Arc<ScratchFile>, item_size: usize, row_count: usize) -> Self {
        Self {
            file: file.clone(),
            offset: file.reserve(item_size * row_count),
            item_size,
            selected_rows: None,
        }
    }

    /// A read-only view of `rows`, which ascend.
    pub fn select_rows(&self, rows: &Arc<Vec<u32>>) -> Self {
        Self { selected_rows: Some(rows.clone()), ..self.clone() }
    }

    /// Fills `items` from the row `start`.
    pub fn read<T: Pod>(&self, start: usize, items: &mut [T]) -> Result<()> {
        const BLOCK_ROWS: u32 = 1 << 15;
        let Some(rows) = &self.selected_rows else {
            return Ok(self.file.read_at(self.get_offset::<T>(start), items)?);
        };
        let (rows, mut block, mut index) = (&rows[start..start + items.len()], Vec::new(), 0);
        while let Some(&first) = rows.get(index) {
            let end = rows.partition_point(|&row| row < first + BLOCK_ROWS);
            block.resize((rows[end - 1] - first) as usize + 1, T::zeroed());
            self.file.read_at(self.get_offset::<T>(first as usize), &mut block)?;
            for (item, row) in items[index..end].iter_mut().zip(&rows[index..end]) {
                *item = block[(row - first) as usize];
            }
            index = end;
        }
        Ok(())
    }

    /// Writes `items` from the row `start`.
    pub fn write<T: Pod>(&self, start: usize, items: &[T]) -> Result<()> {
        Ok(self.file.write_at(self.get_offset::<T>(start), items)?)
    }

    /// As [`Self::read`], for ranks of any width.
    pub fn read_ranks(&self, start: usize, ranks: &mut [i32]) -> Result<()> {
        match self.item_size {
            1 => self.read_widened::<u8, _>(start, ranks),
            2 => self.read_widened::<u16, _>(start, ranks),
            _ => self.read(start, ranks),
        }
    }

    /// As [`Self::read`], for values of either precision.
    pub fn read_values(&self, start: usize, values: &mut [f64]) -> Result<()> {
        match self.item_size {
            4 => self.read_widened::<f32, _>(start, values),
            _ => self.read(start, values),
        }
    }

    fn read_widened<T: Pod + Into<U>, U>(&self, start: usize, outputs: &mut [U]) -> Result<()> {
        let mut items = vec![T::zeroed(); outputs.len()];
        self.read(start, &mut items)?;
        outputs.iter_mut().zip(items).for_each(|(output, item)| *output = item.into());
        Ok(())
    }

    fn get_offset<T>(&self, row: usize) -> u64 {
        assert_eq!(size_of::<T>(), self.item_size, "the item type does not match the column");
        self.offset + (row * self.item_size) as u64
    }
}
