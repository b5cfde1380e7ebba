//! A node whose rows are on disk, and which the kernels read one chunk at a time.

use std::cell::OnceCell;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use super::category_sums::{CategorySums, CategoryTotals};
use super::context::TreeContext;
use crate::Result;
use crate::node_rows::NodeRows;
use crate::objective::{AnyObjective, NodeScale, Scorer, TargetOrigin, TargetRange, ValueFrame};
use crate::simd::buffer::Buffer;
use crate::simd::lanes::sum_lanes;
use crate::store::disk::{Records, ScanPlan};

/// What decides whether a node is searched.
pub struct RowsSummary {
    pub total_weight: f64,
    /// Whether all rows have the same target.
    pub is_pure: bool,
    /// The classes that occur, in ascending order. In regression it is `[0]`.
    pub classes: Vec<u32>,
}

impl RowsSummary {
    pub fn new(records: &Records, plan: &ScanPlan<'_>) -> Result<Self> {
        dispatch!(plan.instruction_set, simd => Self::scan_rows(simd, records, plan))
    }

    #[inline(always)]
    fn scan_rows<S: Simd>(simd: S, records: &Records, plan: &ScanPlan<'_>) -> Result<Self> {
        let (mut rows, mut weights) = (NodeRows::default(), f64x8::splat(simd, 0.0));
        let (mut classes, mut first_value, mut is_constant) = (Vec::new(), None, true);
        for chunk in plan.list_chunks(0..records.row_count) {
            records.read_rows(chunk, &mut rows)?;
            weights = rows.add_weights(simd, weights);
            let mut words = &rows.packed_class_counts[..rows.len];
            while let Some(class) = words.first().map(|word| word >> 16) {
                classes.push(class);
                words = &words[words.partition_point(|word| word >> 16 == class)..];
            }
            classes.dedup();
            if rows.optional_columns.has_values && is_constant {
                is_constant =
                    rows.is_pure() && *first_value.get_or_insert(rows.values[0]) == rows.values[0];
            }
        }
        Ok(Self {
            total_weight: sum_lanes(weights),
            is_pure: is_constant && classes.len() == 1,
            classes,
        })
    }
}

pub struct StreamedNode<'a> {
    pub records: &'a Records,
    pub plan: &'a ScanPlan<'a>,
    objective: &'a AnyObjective,
    scale: NodeScale<'a>,
}

/// One worker's current chunk of a node.
pub struct Chunk {
    /// Its rows in the node.
    pub range: Range<usize>,
    /// Loaded with those rows.
    pub scorer: Scorer,
    pub ranks: Buffer<i32>,
    pub values: Buffer<f64>,
    rows: NodeRows,
}

impl<'a> StreamedNode<'a> {
    pub fn new(
        tree: &TreeContext<'_>,
        objective: &'a AnyObjective,
        records: &'a Records,
        summary: &'a RowsSummary,
        plan: &'a ScanPlan<'a>,
    ) -> Result<Self> {
        let (origin, total_weight) =
            (objective.select_origin(records.row_count), summary.total_weight);
        let frame = records.optional_columns.has_values.then(|| {
            dispatch!(plan.instruction_set, simd => {
                compute_frame(simd, records, origin, total_weight, plan)
            })
        });
        let scale = NodeScale {
            row_count: records.row_count,
            total_weight,
            has_integer_weights: tree.has_integer_weights,
            classes: &summary.classes,
            frame: frame.transpose()?,
            limits: tree.get_leaf_limits(),
        };
        Ok(Self { records, plan, objective, scale })
    }

    /// The scorer of the whole node.
    pub fn create_scorer(&self) -> Result<Scorer> {
        let totals = self.fold_chunks(Vec::new, |totals, Chunk { scorer, .. }| {
            add_sums(totals, &scorer.targets.totals[..scorer.targets.channel_count]);
            Ok(())
        })?;
        let mut rows = NodeRows::default();
        self.records.read_rows(0..1, &mut rows)?;
        let mut scorer = self.load_scorer(&mut rows);
        scorer.load_node_totals(&self.scale, &add_all_sums(totals));
        Ok(scorer)
    }

    /// Prepares the node's `scorer` to correct gains for chance.
    pub fn load_chance_inputs(&self, scorer: &Scorer) -> Result<()> {
        let error = OnceCell::new();
        scorer.load_chance_rows(self.records.list_items(self.plan, &error, |rows| {
            let targets = self.load_scorer(rows).targets;
            let amounts = (0..targets.len).map(|index| targets.get_row_amounts(index));
            amounts.map(|[weight, value]| (weight as f64, value as f64)).collect()
        }));
        error.into_inner().map_or(Ok(()), Err)
    }

    /// Visits every chunk. Returns the state of each worker, in the order of their rows.
    pub fn fold_chunks<T: Send>(
        &self,
        create_state: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, &mut Chunk) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        self.plan.map_workers(self.records.row_count, |worker_rows| {
            let (range, ranks, values, rows) = Default::default();
            let mut chunk =
                Chunk { range, scorer: Scorer::new(self.objective.clone()), ranks, values, rows };
            let mut state = create_state();
            for range in self.plan.list_chunks(worker_rows) {
                self.plan.observer.check()?;
                self.records.read_rows(range.clone(), &mut chunk.rows)?;
                self.load_chunk(&mut chunk.scorer, &mut chunk.rows);
                chunk.range = range;
                visit(&mut state, &mut chunk)?;
            }
            Ok(state)
        })
    }

    /// The node's sums by category. `load_ranks` writes a chunk's `ranks`.
    pub fn sum_categories(
        &self,
        cardinality: usize,
        load_ranks: impl Fn(&mut Chunk) -> Result<()> + Sync,
    ) -> Result<CategorySums> {
        let states = self.fold_chunks(
            <(CategoryTotals, CategorySums)>::default,
            |(totals, sums), chunk| {
                load_ranks(chunk)?;
                sums.sum_all_rows(&chunk.scorer, cardinality, &chunk.ranks[..chunk.range.len()]);
                totals.add_categories(sums.list_categories());
                Ok(())
            },
        )?;
        let totals = states.into_iter().map(|(totals, _)| totals).reduce(CategoryTotals::merge);
        Ok(CategorySums::from_totals(
            totals.expect("a node has rows"),
            cardinality,
            self.records.row_count,
        ))
    }

    fn load_scorer(&self, rows: &mut NodeRows) -> Scorer {
        let mut scorer = Scorer::new(self.objective.clone());
        self.load_chunk(&mut scorer, rows);
        scorer
    }

    fn load_chunk(&self, scorer: &mut Scorer, rows: &mut NodeRows) {
        dispatch!(self.plan.instruction_set, simd => scorer.load_chunk(simd, rows, &self.scale));
    }
}

/// Adds `terms` to `sums`, which is empty or has the same length. Floats must be integers whose sums
/// are exact.
pub fn add_sums<T: Copy + Default + std::ops::AddAssign>(sums: &mut Vec<T>, terms: &[T]) {
    sums.resize(terms.len(), T::default());
    sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += term);
}

/// As [`add_sums`], over the sums of all workers.
pub fn add_all_sums<T: Copy + Default + std::ops::AddAssign>(
    terms: impl IntoIterator<Item = Vec<T>>,
) -> Vec<T> {
    let mut sums = Vec::new();
    terms.into_iter().for_each(|terms| add_sums(&mut sums, &terms));
    sums
}

/// The sums of floats depend on their order, so both passes are sequential.
#[inline(always)]
fn compute_frame<S: Simd>(
    simd: S,
    records: &Records,
    origin: TargetOrigin,
    total_weight: f64,
    plan: &ScanPlan<'_>,
) -> Result<ValueFrame> {
    let (mut rows, chunks) = (NodeRows::default(), plan.list_chunks(0..records.row_count));
    records.read_rows(0..1, &mut rows)?;
    let mut range = TargetRange::new(simd, rows.values[0], origin);
    for chunk in chunks.clone() {
        records.read_rows(chunk, &mut rows)?;
        range.add_rows(simd, &rows);
    }
    let (frame, mut magnitudes) = (range.finish(total_weight), f64x8::splat(simd, 0.0));
    for chunk in chunks {
        records.read_rows(chunk, &mut rows)?;
        magnitudes = frame.add_magnitudes(simd, &rows, magnitudes);
    }
    Ok(ValueFrame { magnitude: sum_lanes(magnitudes), ..frame })
}
