//! Gini impurity or squared error of several targets, with one channel in each lane of a vector.
//!
//! Adding a row to its group is a load and a store that depend on earlier ones, and that dominates
//! the search. One vector holds a row's weight and several of its channels, so they share that cost.
//! A *block* is the channels of one vector. Lane 0 of every block holds the weight and lane 1, if
//! the leaves have a minimum size, a 1. All lanes hold integers, so their sums are exact. In
//! classification they have 16 bits if the node's weight fits, and are otherwise floats.

use std::array::from_fn;
use std::hint::select_unpredictable;
use std::ops::{Add, Range};

use arboret_data::{Column, Schema};
use arboret_impurity::scan::PrefixSum;

use super::candidate_lists::{CandidateList, CandidateLists, Enumeration};
use super::category_keys::CategoryKeys;
use crate::node_rows::NodeRows;
use crate::objective::targets::{FIXED_POINT_SCALE, Targets};
use crate::simd::buffer::Buffer;
use crate::simd::lanes::round_to_integer;

/// With more classes than this, visiting only the classes of each node is faster.
const MAX_CLASS_CHANNELS: usize = 33;

#[derive(Clone, Copy)]
struct Lane {
    target: usize,
    /// 0 in regression.
    class: u32,
    /// 0 for a lane that is not a channel, and 2 for the second of two classes, which stands for both.
    factor: f64,
}

/// The results for each candidate.
pub struct LeftSums<'a> {
    pub weights: &'a mut [f64],
    pub row_counts: &'a mut [f64],
    /// The sum of the channels' squared deviations, which is added to the initial value.
    pub squares: &'a mut [f64],
}

pub struct TargetVectors {
    has_classes: bool,
    /// The number of lanes in a block: 4, 8 or 12.
    width: usize,
    /// The lanes of all blocks.
    lanes: Vec<Lane>,
    /// The node's sum of each of `lanes`.
    totals: Vec<f64>,
    /// For each block and each row of the dataset, a bit for each lane that holds the row's weight.
    class_bits: Vec<u16>,
    row_count: usize,
    /// Whether the node is in `narrow`, and not in `wide`.
    is_narrow: bool,
    narrow: Amounts<u16>,
    wide: Amounts<f64>,
}

#[derive(Default)]
struct Amounts<T> {
    /// For each block, one vector for each row.
    rows: Buffer<T>,
    /// One vector for each group. All zero between lists.
    groups: Buffer<T>,
}

/// The type of a lane.
trait Amount: Copy + Default + Add<Output = Self> + Into<f64> {}
impl Amount for u16 {}
impl Amount for f64 {}

/// Calls a method whose constant parameter is the width of a block.
macro_rules! with_width {
    ($vectors:expr, $method:ident($($argument:expr),*)) => {
        match $vectors.width {
            4 => $vectors.$method::<4>($($argument),*),
            8 => $vectors.$method::<8>($($argument),*),
            _ => $vectors.$method::<12>($($argument),*),
        }
    };
}

impl TargetVectors {
    /// `None` if there are too many classes.
    pub fn new(schema: &Schema, counts_rows: bool) -> Option<Self> {
        let mut channels = Vec::new();
        for (target, field) in schema.targets().iter().enumerate() {
            match field.kind.levels().map(|classes| classes.len() as u32) {
                None => channels.push(Lane { target, class: 0, factor: 1.0 }),
                Some(2) => channels.push(Lane { target, class: 1, factor: 2.0 }),
                Some(count) => {
                    channels.extend((0..count).map(|class| Lane { target, class, factor: 1.0 }))
                }
            }
        }
        let has_classes = schema.classes().is_some();
        if channels.len() > MAX_CLASS_CHANNELS.max(4 * schema.targets().len()) {
            return None;
        }
        let reserved_count = 1 + usize::from(counts_rows);
        let width = (channels.len() + reserved_count).next_multiple_of(4).min(12);
        let (mut lanes, unused) = (Vec::new(), Lane { target: 0, class: u32::MAX, factor: 0.0 });
        for block in channels.chunks(width - reserved_count) {
            lanes.extend(std::iter::repeat_n(unused, reserved_count).chain(block.iter().copied()));
            lanes.resize(lanes.len().next_multiple_of(width), unused);
        }
        let (totals, (class_bits, row_count, is_narrow, narrow, wide)) =
            (vec![0.0; lanes.len()], Default::default());
        Some(Self {
            has_classes,
            width,
            lanes,
            totals,
            class_bits,
            row_count,
            is_narrow,
            narrow,
            wide,
        })
    }

    /// Loads the `columns` of a node whose weights are in `targets`, and sets its `value_scale`.
    #[inline(always)]
    pub fn load_node(&mut self, rows: &NodeRows, columns: &[Column], targets: &mut Targets) {
        self.row_count = rows.len;
        self.is_narrow = self.has_classes && targets.total_weight <= u16::MAX.into();
        match self.has_classes {
            true => with_width!(self, load_classes(rows, columns, targets)),
            false => with_width!(self, load_values(rows, columns, targets)),
        }
    }

    #[cold]
    fn compute_class_bits(&mut self, columns: &[Column]) {
        let row_count = columns[0].len();
        // Lane 0 has the weight of every row.
        self.class_bits = vec![1; self.lanes.len() / self.width * row_count];
        for (index, lane) in self.lanes.iter().enumerate() {
            let bits = self.class_bits[index / self.width * row_count..].iter_mut();
            for (bits, &code) in bits.zip(columns[lane.target].codes().unwrap_or_default()) {
                *bits |= u16::from(code == lane.class) << (index % self.width);
            }
        }
    }

    #[inline(always)]
    fn load_classes<const N: usize>(
        &mut self,
        rows: &NodeRows,
        columns: &[Column],
        targets: &Targets,
    ) {
        if self.class_bits.is_empty() {
            self.compute_class_bits(columns);
        }
        let (ids, weights) = (&rows.ids[..rows.len], &targets.weights[..rows.len]);
        let blocks =
            self.class_bits.chunks(columns[0].len()).zip(self.totals.as_chunks_mut::<N>().0);
        let (capacity, counts_rows) = (self.lanes.len() * rows.len, self.lanes[1].factor == 0.0);
        for (block, (bits, totals)) in blocks.enumerate() {
            let rows = ids.iter().zip(weights).map(|(&id, &weight)| (bits[id as usize], weight));
            let start = block * N * ids.len();
            *totals = if self.is_narrow {
                let output = &mut self.narrow.rows.ensure_capacity(capacity)[start..];
                write_class_vectors(rows, counts_rows, |weight| weight as u16, output)
            } else {
                let output = &mut self.wide.rows.ensure_capacity(capacity)[start..];
                write_class_vectors(rows, counts_rows, |weight| weight as f64, output)
            };
        }
    }

    /// Loads `weight × (target − origin)` of each target, all at one scale. The origin is the first
    /// row's target, or in a large node, where precision needs it, the mean.
    #[inline(always)]
    fn load_values<const N: usize>(
        &mut self,
        rows: &NodeRows,
        columns: &[Column],
        targets: &mut Targets,
    ) {
        const MAX_UNCENTERED_ROWS: usize = 256;
        let (ids, mut max_magnitude) = (&rows.ids[..rows.len], 0.0f64);
        let amounts = self.wide.rows.ensure_capacity(self.lanes.len() * rows.len);
        let blocks = amounts.as_chunks_mut::<N>().0.chunks_mut(rows.len);
        for (lanes, amounts) in self.lanes.as_chunks::<N>().0.iter().zip(blocks) {
            let values: [&[f64]; N] =
                from_fn(|lane| columns[lanes[lane].target].numbers().unwrap_or_default());
            // Subtracting one of the targets first preserves the precision of large ones.
            let base: [f64; N] = from_fn(|lane| values[lane][ids[0] as usize]);
            let (mut moments, mut magnitudes) = ([0.0; N], [0.0; N]);
            for (index, (amount, &id)) in amounts.iter_mut().zip(ids).enumerate() {
                let weight = rows.get_weight(index);
                for lane in 0..N {
                    amount[lane] = weight * (values[lane][id as usize] - base[lane]);
                    moments[lane] += amount[lane];
                    magnitudes[lane] += amount[lane].abs();
                }
            }
            if rows.len > MAX_UNCENTERED_ROWS {
                let means: [f64; N] = from_fn(|lane| moments[lane] / rows.total_weight);
                magnitudes = [0.0; N];
                for (index, amount) in amounts.iter_mut().enumerate() {
                    let weight = rows.get_weight(index);
                    for lane in 0..N {
                        amount[lane] -= weight * means[lane];
                        magnitudes[lane] += amount[lane].abs();
                    }
                }
            }
            max_magnitude =
                magnitudes.into_iter().fold(max_magnitude, |max, x| if x > max { x } else { max });
        }
        targets.value_scale = (FIXED_POINT_SCALE / max_magnitude).min(f64::MAX);
        let blocks = amounts.as_chunks_mut::<N>().0.chunks_mut(rows.len);
        let totals = self.totals.as_chunks_mut::<N>().0;
        for ((lanes, amounts), totals) in
            self.lanes.as_chunks::<N>().0.iter().zip(blocks).zip(totals)
        {
            let scales: [f64; N] = from_fn(|lane| targets.value_scale * lanes[lane].factor);
            let ones: [f64; N] = from_fn(|lane| f64::from(lane == 1 && lanes[1].factor == 0.0));
            let first: [f64; N] = from_fn(|lane| f64::from(lane == 0));
            let mut sums = [0.0; N];
            for (amount, &weight) in amounts.iter_mut().zip(&*targets.weights) {
                for lane in 0..N {
                    let reserved = ones[lane] + first[lane] * weight as f64;
                    amount[lane] = round_to_integer(amount[lane] * scales[lane]) + reserved;
                    sums[lane] += amount[lane];
                }
            }
            *totals = sums;
        }
    }

    /// Computes the sums of every candidate.
    #[inline(always)]
    pub fn compute_left_sums(&mut self, candidates: &CandidateLists, output: LeftSums<'_>) {
        with_width!(self, sum_blocks(candidates, output));
    }

    #[inline(always)]
    fn sum_blocks<const N: usize>(
        &mut self,
        candidates: &CandidateLists,
        mut output: LeftSums<'_>,
    ) {
        let blocks = self.lanes.as_chunks::<N>().0.iter().zip(self.totals.as_chunks::<N>().0);
        for (index, (lanes, &totals)) in blocks.enumerate() {
            let rows = index * self.row_count..(index + 1) * self.row_count;
            let block = Block { rows, totals, factors: from_fn(|lane| lanes[lane].factor) };
            match self.is_narrow {
                true => block.add_left_sums(&mut self.narrow, candidates, &mut output),
                false => block.add_left_sums(&mut self.wide, candidates, &mut output),
            }
        }
    }

    /// Each channel's lane, its total, and its amount in each row.
    fn list_channels(&self) -> impl Iterator<Item = (Lane, f64, impl Iterator<Item = f64>)> {
        let lanes = self.lanes.iter().enumerate().filter(|(_, lane)| lane.factor > 0.0);
        lanes.map(move |(index, &lane)| {
            let start = index / self.width * self.width * self.row_count + index % self.width;
            let get_amount = move |row: usize| match self.is_narrow {
                true => self.narrow.rows[start + row * self.width].into(),
                false => self.wide.rows[start + row * self.width],
            };
            (lane, self.totals[index], (0..self.row_count).map(get_amount))
        })
    }

    /// Offers each channel's mean in each category.
    pub fn offer_locations(&self, groups: &[u32], keys: &mut CategoryKeys<'_>) {
        let (weights, mut sums) = (keys.weights, vec![0.0; keys.weights.len()]);
        for (_, _, amounts) in self.list_channels() {
            sums.fill(0.0);
            groups.iter().zip(amounts).for_each(|(&group, amount)| sums[group as usize] += amount);
            keys.offer_locations(
                sums.iter().zip(weights).map(|(sum, &weight)| sum / weight as f64),
            );
        }
    }

    /// The number of dimensions that the node's targets can vary in.
    pub fn count_dimensions(&self) -> usize {
        let lanes = self.lanes.iter().zip(&self.totals).filter(|(lane, _)| lane.factor > 0.0);
        if !self.has_classes {
            return lanes.count();
        }
        // A target has one dimension fewer than it has classes. A lane of factor 2 is two classes.
        let (mut count, mut previous_target) = (0, usize::MAX);
        for (lane, _) in lanes.filter(|&(_, &total)| total > 0.0 && total < self.totals[0]) {
            count += usize::from(lane.factor == 2.0 || lane.target == previous_target);
            previous_target = lane.target;
        }
        count
    }

    /// The node's impurity times its weight, in the units of a gain.
    pub fn compute_total_impurity(&self, targets: &Targets) -> f64 {
        let terms = self.list_channels().map(|(lane, total, amounts)| {
            let mean = total / targets.total_weight as f64;
            let rows =
                amounts.zip(&*targets.weights).map(|(amount, &weight)| (amount, weight as f64));
            lane.factor
                * rows
                    .map(|(amount, weight)| (amount - mean * weight).powi(2) / weight)
                    .sum::<f64>()
        });
        terms.sum()
    }
}

/// Writes the vector of each of `rows`, given as class bits and a weight, and returns their sum.
#[inline(always)]
fn write_class_vectors<T: Amount, const N: usize>(
    rows: impl Iterator<Item = (u16, i64)>,
    counts_rows: bool,
    convert: impl Fn(i64) -> T,
    output: &mut [T],
) -> [f64; N] {
    let others: [T; N] = from_fn(|lane| convert((lane == 1 && counts_rows).into()));
    let mut sums = [T::default(); N];
    for ((bits, weight), amount) in rows.zip(output.as_chunks_mut::<N>().0) {
        let weight = convert(weight);
        for lane in 0..N {
            amount[lane] = select_unpredictable(bits & 1 << lane != 0, weight, others[lane]);
        }
        sums = add_vectors(sums, amount);
    }
    from_fn(|lane| sums[lane].into())
}

/// One block of a node.
struct Block<const N: usize> {
    /// Its vectors in [`Amounts::rows`].
    rows: Range<usize>,
    totals: [f64; N],
    factors: [f64; N],
}

impl<const N: usize> Block<N> {
    #[inline(always)]
    fn add_left_sums<T: Amount>(
        self,
        amounts: &mut Amounts<T>,
        candidates: &CandidateLists,
        output: &mut LeftSums<'_>,
    ) {
        let Self { rows, totals, factors } = self;
        let max_group_count = CandidateList::MAX_SUBSET_GROUPS.max(rows.len() + 1);
        let group_sums = amounts.groups.ensure_capacity(N * max_group_count).as_chunks_mut::<N>().0;
        let (amounts, zero) = (&amounts.rows.as_chunks::<N>().0[rows], [T::default(); N]);
        for (index, list) in candidates.lists.iter().enumerate() {
            for (&group, amount) in candidates.get_groups(index).iter().zip(amounts) {
                group_sums[group as usize] = add_vectors(group_sums[group as usize], amount);
            }
            let (range, mut left) = (list.get_range(), [0.0; N]);
            let outputs =
                output.weights[range.clone()].iter_mut().zip(&mut output.row_counts[range.clone()]);
            let outputs = outputs.zip(&mut output.squares[range]);
            if list.enumeration == Enumeration::Prefixes {
                for (((weight, row_count), squares), sums) in outputs.zip(&mut *group_sums) {
                    let sums = std::mem::replace(sums, zero);
                    for lane in 0..N {
                        left[lane] += sums[lane].into();
                    }
                    (*weight, *row_count) = (left[0], left[1]);
                    *squares += sum_squared_deviations(left, totals, factors);
                }
                continue;
            }
            for (((weight, row_count), squares), (group, sign)) in
                outputs.zip(list.list_subset_steps())
            {
                for lane in 0..N {
                    left[lane] += sign as f64 * group_sums[group][lane].into();
                }
                (*weight, *row_count) = (left[0], left[1]);
                *squares += sum_squared_deviations(left, totals, factors);
            }
            group_sums[..list.group_count].fill(zero);
        }
    }
}

#[inline(always)]
fn add_vectors<T: Amount, const N: usize>(mut sums: [T; N], amounts: &[T; N]) -> [T; N] {
    for lane in 0..N {
        sums[lane] = sums[lane] + amounts[lane];
    }
    sums
}

/// `Σ factor·d²` over the lanes, where `d` is a lane's [deviation](PrefixSum::compute_deviation).
#[inline(always)]
fn sum_squared_deviations<const N: usize>(
    left: [f64; N],
    totals: [f64; N],
    factors: [f64; N],
) -> f64 {
    let (weight, mut squares) = (PrefixSum { left: left[0], total: totals[0] }, [0.0; 4]);
    for lane in 0..N {
        let deviation =
            PrefixSum { left: left[lane], total: totals[lane] }.compute_deviation(weight);
        let square = deviation * deviation * factors[lane];
        squares[lane % 4] = if lane < 4 { square } else { squares[lane % 4] + square };
    }
    (squares[0] + squares[2]) + (squares[1] + squares[3])
}
