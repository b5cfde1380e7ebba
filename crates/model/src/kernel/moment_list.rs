//! The summaries of regression leaves, most of which take 9 bytes.
//!
//! A leaf of a fully grown tree has few rows, a small integer weight and zero variance. One byte,
//! its **form**, encodes those. The form of any other summary locates a full record.

use arboret_impurity::Moments;

use crate::capacity::{count_bytes, try_copy, try_reserve_if_used};
use crate::{Result, Stats, Summary};

/// A form below this is `(weight − rows) × MAX_ROWS + rows − 1`. Any other is this plus the number
/// of earlier full records in its block, which is this many consecutive summaries.
const BLOCK_LENGTH: usize = 128;
const MAX_ROWS: usize = 8;

#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
struct FullRecord {
    weight: f64,
    squares: f64,
    rows: u32,
}

/// A lossless list of summaries with [`Stats::Numbers`].
#[derive(Clone, Debug, Default)]
pub struct MomentList {
    means: Vec<f64>,
    forms: Vec<u8>,
    /// For each block, the index of its first full record.
    block_starts: Vec<u32>,
    records: Vec<FullRecord>,
}

impl MomentList {
    #[inline]
    pub fn means(&self) -> &[f64] {
        &self.means
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Summary<'static> {
        let form = usize::from(self.forms[index]);
        let (rows, weight, squares) = match form.checked_sub(BLOCK_LENGTH) {
            None => {
                let rows = form % MAX_ROWS + 1;
                (rows, f64::from((rows + form / MAX_ROWS) as u8), 0.0)
            }
            Some(offset) => {
                let start = self.block_starts[index / BLOCK_LENGTH] as usize;
                let FullRecord { weight, squares, rows } = self.records[start + offset];
                (rows as usize, weight, squares)
            }
        };
        Summary {
            rows,
            stats: Stats::Numbers(Moments { weight, mean: self.means[index], squares }),
        }
    }

    /// Appends a summary and returns its index.
    #[inline(always)]
    pub fn push(&mut self, rows: usize, Moments { weight, mean, squares }: Moments) -> usize {
        let index = self.means.len();
        if index.is_multiple_of(BLOCK_LENGTH) {
            self.block_starts.push(self.records.len() as u32);
        }
        let integer_weight = weight as u8;
        let excess = usize::from(integer_weight).wrapping_sub(rows);
        let is_short = (1..=MAX_ROWS).contains(&rows)
            && excess < BLOCK_LENGTH / MAX_ROWS
            && f64::from(integer_weight) == weight
            && squares.to_bits() == 0;
        let form = if is_short {
            excess * MAX_ROWS + rows - 1
        } else {
            let offset = self.records.len() - self.block_starts[index / BLOCK_LENGTH] as usize;
            let rows = u32::try_from(rows).unwrap_or(u32::MAX);
            self.records.push(FullRecord { weight, squares, rows });
            BLOCK_LENGTH + offset
        };
        self.forms.push(form as u8);
        self.means.push(mean);
        index
    }

    /// Reserves capacity for one more summary.
    #[inline]
    pub fn try_reserve(&mut self) -> Result<()> {
        try_reserve_if_used(&mut self.means, 1)?;
        try_reserve_if_used(&mut self.forms, 1)?;
        try_reserve_if_used(&mut self.records, 1)
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            means: try_copy(&self.means)?,
            forms: try_copy(&self.forms)?,
            block_starts: try_copy(&self.block_starts)?,
            records: try_copy(&self.records)?,
        })
    }

    pub fn shrink_to_fit(&mut self) {
        self.means.shrink_to_fit();
        self.forms.shrink_to_fit();
        self.block_starts.shrink_to_fit();
        self.records.shrink_to_fit();
    }

    pub fn count_heap_bytes(&self) -> usize {
        let Self { means, forms, block_starts, records } = self;
        count_bytes(means) + count_bytes(forms) + count_bytes(block_starts) + count_bytes(records)
    }

    pub fn clear(&mut self) {
        self.means.clear();
        self.forms.clear();
        self.block_starts.clear();
        self.records.clear();
    }
}
