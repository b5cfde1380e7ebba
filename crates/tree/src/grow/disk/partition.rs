//! Finds the side of each row of a node on disk, with the test that [partitions](crate::grow::partition)
//! rows in memory.

use fearless_simd::dispatch;
use rayon::prelude::*;

use crate::Result;
use crate::grow::partition::{
    KeyScan, KeyTest, convert_to_key_test, convert_value_to_key, scan_keys,
};
use crate::search::{BestSplit, SplitCandidate, TreeContext};
use crate::simd::buffer::Buffer;
use crate::store::disk::{Records, ScanPlan, StoredColumn};

pub struct Sides {
    /// For each row of the node, 0 if it goes left and 1 if it goes right.
    pub branches: Vec<u8>,
    pub test: KeyTest,
    pub scan: KeyScan,
    /// As [`KeyTest::describe_split`] takes them.
    pub adjacent_rows: Option<[u32; 2]>,
}

/// The split `best` of a node, whose ranks or values of the feature are `column`.
pub struct DiskSplit<'a> {
    pub tree: &'a TreeContext<'a>,
    pub best: &'a BestSplit,
    pub column: &'a StoredColumn,
    pub plan: &'a ScanPlan<'a>,
}

#[derive(Default)]
struct KeyBuffers {
    keys: Buffer<i32>,
    values: Vec<f64>,
    bitmap: Buffer<u8>,
    is_right_category: Buffer<bool>,
}

impl DiskSplit<'_> {
    pub fn find_sides(&self, records: &Records) -> Result<Sides> {
        let mut branches = vec![0; records.row_count];
        let (test, scan) = self.write_branches(None, &mut branches)?;
        let adjacent_rows = match (test.find_adjacent_keys(scan), self.best.candidate) {
            (None, _) => {
                self.write_branches(Some(KeyTest::IS_MISSING), &mut branches).map(|_| None)?
            }
            (Some([low, high]), SplitCandidate::Rank { .. }) => {
                Some([self.find_row(records, low)?, self.find_row(records, high)?])
            }
            _ => Some([0; 2]),
        };
        Ok(Sides { branches, test, scan, adjacent_rows })
    }

    /// Applies `replacement`, or else the test of the split, which it returns.
    fn write_branches(
        &self,
        replacement: Option<KeyTest>,
        branches: &mut [u8],
    ) -> Result<(KeyTest, KeyScan)> {
        let Self { tree, best, column, plan } = *self;
        let scan_chunk = |buffers: &mut KeyBuffers, (index, branches): (usize, &mut [u8])| {
            let (start, len) = (index * plan.chunk_rows, branches.len());
            let keys = buffers.keys.ensure_capacity(len);
            if tree.policy.reads_ranks() {
                column.read_ranks(start, &mut keys[..len])?;
            } else {
                let cardinality = tree.get_cardinality(best.feature.column).unwrap_or(0);
                buffers.values.resize(len, 0.0);
                column.read_values(start, &mut buffers.values)?;
                for (key, &value) in keys.iter_mut().zip(&buffers.values) {
                    *key = convert_value_to_key(best.candidate, cardinality, value);
                }
            }
            let test = convert_to_key_test(tree, best, keys, len, &mut buffers.is_right_category);
            let bitmap = buffers.bitmap.ensure_capacity(len / 8);
            let scan = dispatch!(plan.instruction_set, simd => {
                scan_keys(simd, keys, len, replacement.unwrap_or(test), bitmap)
            });
            for (branches, byte) in branches.chunks_mut(8).zip(bitmap) {
                branches
                    .iter_mut()
                    .enumerate()
                    .for_each(|(bit, branch)| *branch = *byte >> bit & 1);
            }
            Ok((test, scan))
        };
        let chunks = branches.par_chunks_mut(plan.chunk_rows).enumerate();
        let scans = chunks.map_init(KeyBuffers::default, scan_chunk);
        scans.try_reduce_with(|(test, a), (_, b)| Ok((test, a.merge(b)))).expect("a node has rows")
    }

    /// The index in the dataset of the node's first row that has `rank`.
    fn find_row(&self, records: &Records, rank: i32) -> Result<u32> {
        let (mut ranks, mut id) = (Vec::new(), [0]);
        for chunk in self.plan.list_chunks(0..records.row_count) {
            ranks.resize(chunk.len(), 0);
            self.column.read_ranks(chunk.start, &mut ranks)?;
            if ranks.contains(&rank) {
                let index = ranks.iter().take_while(|&&other| other != rank).count();
                return records.get_ids().read(chunk.start + index, &mut id).map(|()| id[0]);
            }
        }
        unreachable!("a scan of the node found the rank {rank}")
    }
}
