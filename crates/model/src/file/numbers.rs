//! The primitives of the node encoding: variable-length integers and exact floats.
//!
//! A float is encoded as one integer code. An even code is four times the value, which covers most
//! weights and thresholds because they are multiples of 0.5. An odd code indexes a table of the
//! floats that are repeated, except that [`LITERAL`] is followed by the float's eight bytes.

use std::cmp::Reverse;

use arboret_data::memory::try_reserve;
use arboret_data::serialization::ExactFloat;
use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::error::{Damage, FormatError};

const TABLES_SUBJECT: &str = "the float tables of the model file";
const LITERAL: u64 = 1;
/// Larger multiples of a half would take more than four bytes.
const MAX_HALVES: u64 = (1 << 27) - 1;

/// Which table a float belongs in.
#[derive(Clone, Copy)]
pub enum Table {
    Thresholds(u32),
    Leaves,
}

impl Table {
    /// The index into [`FloatSample`] and [`FloatCodes`].
    #[inline(always)]
    fn to_index(self) -> usize {
        match self {
            Self::Leaves => 0,
            Self::Thresholds(feature) => feature as usize + 1,
        }
    }
}

/// The repeated floats of a model, in descending order of frequency so that their codes are the shortest.
#[derive(Default, Serialize, Deserialize)]
pub struct Tables {
    thresholds: Vec<Vec<ExactFloat>>,
    leaves: Vec<ExactFloat>,
}

/// `2 × value`, if that is an integer from 0 to [`MAX_HALVES`].
#[inline]
fn count_halves(value: f64) -> Option<u64> {
    let halves = u64::from((value * 2.0) as u32);
    (halves <= MAX_HALVES && (halves as f64 / 2.0).to_bits() == value.to_bits()).then_some(halves)
}

/// Receives the numbers that encode nodes.
pub trait NumberSink {
    /// Whether [`write_varint`](Self::write_varint) has any effect.
    const USES_INTEGERS: bool;

    fn write_varint(&mut self, value: u64);

    /// Receives a float that has no even code.
    fn write_float_bits(&mut self, table: Table, bits: u64);

    #[inline(always)]
    fn write_float(&mut self, table: Table, value: f64) {
        match count_halves(value) {
            Some(halves) => self.write_varint(2 * halves),
            None => self.write_float_bits(table, value.to_bits()),
        }
    }
}

/// The table and the bits of each float that has no even code.
#[derive(Default)]
pub struct FloatCollector(Vec<(Table, u64)>);

impl NumberSink for FloatCollector {
    const USES_INTEGERS: bool = false;

    #[inline(always)]
    fn write_varint(&mut self, _: u64) {}

    #[inline(always)]
    fn write_float_bits(&mut self, table: Table, bits: u64) {
        self.0.push((table, bits));
    }
}

/// For each table, the bits of the floats from which its entries are selected.
pub struct FloatSample(Vec<Vec<u64>>);

impl FloatSample {
    pub fn new(feature_count: usize) -> Self {
        Self(vec![Vec::new(); feature_count + 1])
    }

    pub fn add_floats(&mut self, collector: &FloatCollector) -> Result<(), FormatError> {
        for &(table, bits) in &collector.0 {
            let floats = &mut self.0[table.to_index()];
            try_reserve(floats, 1, TABLES_SUBJECT).map_err(FormatError::OutOfMemory)?;
            floats.push(bits);
        }
        Ok(())
    }

    /// The tables of the floats that occur more than once, and the code of each entry.
    pub fn build_tables(self) -> (Tables, FloatCodes) {
        let build_table = |mut floats: Vec<u64>| {
            floats.sort_unstable();
            let runs = floats.chunk_by(u64::eq).filter(|run| run.len() > 1);
            let mut repeated = Vec::from_iter(runs.map(|run| (Reverse(run.len()), run[0])));
            drop(floats);
            repeated.sort_unstable();
            let entries = repeated.iter().map(|&(_, bits)| ExactFloat(f64::from_bits(bits)));
            let codes = repeated.iter().enumerate();
            let codes = codes.map(|(index, &(_, bits))| (bits, 2 * index as u64 + 3));
            (Vec::from_iter(entries), HashMap::from_iter(codes))
        };
        let (mut thresholds, codes): (Vec<_>, _) = self.0.into_par_iter().map(build_table).unzip();
        let leaves = thresholds.remove(Table::Leaves.to_index());
        (Tables { thresholds, leaves }, FloatCodes(codes))
    }
}

/// For each table, the code of each entry by its bits. By default, every float is a literal.
#[derive(Default)]
pub struct FloatCodes(Vec<HashMap<u64, u64>>);

pub struct Writer<'a> {
    pub bytes: Vec<u8>,
    pub codes: &'a FloatCodes,
}

impl NumberSink for Writer<'_> {
    const USES_INTEGERS: bool = true;

    /// LEB128, which holds up to 16,383 in two bytes where bincode's integers take three.
    #[inline(always)]
    fn write_varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }

    #[inline]
    fn write_float_bits(&mut self, table: Table, bits: u64) {
        let code = self.codes.0.get(table.to_index()).and_then(|codes| codes.get(&bits));
        self.write_varint(code.copied().unwrap_or(LITERAL));
        if code.is_none() {
            self.bytes.extend(bits.to_le_bytes());
        }
    }
}

/// Why a tree's bytes could not be read. It takes one byte, to keep the result of each read small.
#[derive(Clone, Copy)]
pub enum ReadError {
    Truncated,
    OutOfRange,
}

impl From<ReadError> for FormatError {
    #[cold]
    fn from(error: ReadError) -> Self {
        Self::Damaged(match error {
            ReadError::Truncated => Damage::TruncatedTree,
            ReadError::OutOfRange => Damage::NumberOutOfRange,
        })
    }
}

pub struct Reader<'a> {
    bytes: &'a [u8],
    tables: &'a Tables,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8], tables: &'a Tables) -> Self {
        Self { bytes, tables }
    }

    pub fn count_remaining_bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Reads a LEB128 integer of at most five bytes.
    #[inline(always)]
    pub fn read_varint(&mut self) -> Result<u64, ReadError> {
        let mut value = 0;
        for shift in [0, 7, 14, 21, 28] {
            let &byte = self.bytes.split_off_first().ok_or(ReadError::Truncated)?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(ReadError::OutOfRange)
    }

    #[inline(always)]
    pub fn read_float(&mut self, table: Table) -> Result<f64, ReadError> {
        let code = self.read_varint()?;
        if code % 2 == 0 {
            return Ok(code as f64 / 4.0);
        }
        if code == LITERAL {
            let (literal, rest) = self.bytes.split_first_chunk().ok_or(ReadError::Truncated)?;
            self.bytes = rest;
            return Ok(f64::from_le_bytes(*literal));
        }
        let floats = match table {
            Table::Thresholds(feature) => self.tables.thresholds.get(feature as usize),
            Table::Leaves => Some(&self.tables.leaves),
        };
        let position = narrow_to_u32(code / 2 - 1)? as usize;
        floats
            .and_then(|floats| floats.get(position))
            .map(|float| float.0)
            .ok_or(ReadError::OutOfRange)
    }
}

#[inline]
pub fn narrow_to_u32(value: u64) -> Result<u32, ReadError> {
    value.try_into().map_err(|_| ReadError::OutOfRange)
}
