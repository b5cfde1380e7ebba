//! A tree's nodes, in level order so that children need no index. Each node starts with
//! `8 × operand + form`, where the operand is a leaf's row count or a split's feature.

use std::ops::Range;
use std::sync::Arc;

use arboret_data::{Kind, Levels, Schema};
use arboret_impurity::{Median, MedianMoments, Moments, PoissonMoments};

use super::error::{Damage, FormatError};
use super::numbers::{NumberSink, ReadError, Reader, Table, narrow_to_u32};
use crate::{Criterion, Missing, Rule, Split, Stats, Summary, SummaryBuffer, Tree, TreeBuilder};

const FORM_COUNT: u64 = 8;
const LEAF: u64 = 0;
/// A leaf of one class, or with zero variance.
const PURE_LEAF: u64 = 1;
const MISSING_LEFT: u64 = 2;
const MISSING_RIGHT: u64 = 3;
const MISSING_FRACTIONAL: u64 = 4;
const IS_MISSING: u64 = 5;
const CATEGORY_SUBSET: u64 = 6;
const MULTIWAY: u64 = 7;
/// Added to the missing branch of a multiway split whose categories are listed.
const LISTED_BRANCHES: u64 = 1 << 32;
/// The header of a leaf with no rows. No data follows it.
const EMPTY_LEAF: u64 = LEAF;

/// Counts the nodes of a tree in level order, to bound the memory that loading it takes.
///
/// For a tree with empty leaves or fractional instances, the builder computes the class weights of
/// every internal node. Their number is at most the sum over leaves of class count × depth, which
/// can be quadratic in the size of the file.
#[derive(Default)]
struct Shape {
    node_count: usize,
    child_count: usize,
    depth: u64,
    /// The index of the last node at `depth`.
    level_end: usize,
    split_count: u64,
    /// The sum over leaves of classes × depth.
    classes_on_paths: u64,
    needs_internal_weights: bool,
}

impl Shape {
    const MAX_WEIGHTS_PER_BYTE: u64 = 64;

    /// The number of nodes that have a parent, but have not been added.
    fn count_pending_nodes(&self) -> usize {
        1 + self.child_count - self.node_count
    }

    fn add_split(&mut self, split: &Split, child_count: usize) {
        self.needs_internal_weights |= split.missing == Missing::Fractional;
        self.split_count += 1;
        self.child_count += child_count;
        self.advance_node();
    }

    fn add_leaf(&mut self, summary: Option<Summary<'_>>) {
        self.needs_internal_weights |= summary.is_none();
        let class_count = summary.map_or(0, |summary| match summary.stats {
            Stats::Classes { codes, .. } => codes.len(),
            Stats::Targets(_) => summary.targets().map(|target| target.classes().count()).sum(),
            _ => 0,
        });
        self.classes_on_paths += class_count as u64 * self.depth;
        self.advance_node();
    }

    fn advance_node(&mut self) {
        if self.node_count == self.level_end {
            (self.depth, self.level_end) = (self.depth + 1, self.child_count);
        }
        self.node_count += 1;
    }

    fn check_memory(&self, schema: &Schema, byte_count: usize) -> Result<(), FormatError> {
        let weights = self.classes_on_paths.min(self.split_count * schema.n_outputs() as u64);
        // Even a node without rows has statistics for each target.
        let weights = weights.max(self.node_count as u64 * schema.targets().len() as u64);
        match self.needs_internal_weights
            && weights > Self::MAX_WEIGHTS_PER_BYTE * byte_count as u64
        {
            true => Err(FormatError::TooDeep),
            false => Ok(()),
        }
    }
}

/// Applies the memory limit of loading to `tree`, whose nodes take `byte_count` bytes, so that every
/// saved tree can be loaded.
pub fn check_loadable(tree: &Tree, byte_count: usize) -> Result<(), FormatError> {
    if !tree.has_fractional_splits() && !tree.has_empty_leaves() {
        return Ok(());
    }
    let mut shape = Shape::default();
    for node in 0..tree.n_nodes() {
        match tree.split(node) {
            Some(split) => shape.add_split(&split, tree.children(node).len()),
            None => shape.add_leaf(tree.leaf_summary(node)),
        }
    }
    shape.check_memory(tree.schema(), byte_count)
}

pub fn write_nodes<S: NumberSink>(tree: &Tree, nodes: Range<usize>, writer: &mut S) {
    let fields = tree.schema().features();
    for node in nodes {
        let Some(feature) = tree.feature(node) else {
            match tree.leaf_summary(node) {
                Some(summary) => write_leaf(summary, writer),
                None => writer.write_varint(EMPTY_LEAF),
            }
            continue;
        };
        // Listing the categories of a split is slow, and gives no floats.
        if (S::USES_INTEGERS || !matches!(fields[feature].kind, Kind::Categorical(_)))
            && let Some(split) = tree.split(node)
        {
            write_split(&split, writer);
        }
        tree.get_medians(node).iter().for_each(|&median| write_median(median, writer));
    }
}

pub fn read_nodes(
    mut reader: Reader<'_>,
    schema: &Arc<Schema>,
    criterion: Criterion,
) -> Result<Tree, FormatError> {
    // The builder would add omitted classes, allocating their names per tree at no cost in bytes.
    if let (Criterion::WeightedGini(factors), Some(classes)) = (&criterion, schema.classes())
        && !factors.iter().map(|(class, _)| class).eq(classes.names())
    {
        return Err(Damage::IncompleteCriterion.into());
    }
    let median_count =
        if criterion == Criterion::AbsoluteError { schema.targets().len() } else { 0 };
    let mut builder = TreeBuilder::new(schema.clone(), criterion.clone())
        .map_err(FormatError::from_invalid_value)?;
    let (mut shape, byte_count, mut buffers) =
        (Shape::default(), reader.count_remaining_bytes(), ClassBuffers::default());
    let (mut targets, mut medians) = (SummaryBuffer::new(schema.clone()), Vec::new());
    while shape.count_pending_nodes() > 0 {
        let (node, header) = (shape.node_count, reader.read_varint()?);
        let (operand, form) = (narrow_to_u32(header / FORM_COUNT)?, header % FORM_COUNT);
        if header == EMPTY_LEAF {
            shape.add_leaf(None);
        } else if let LEAF | PURE_LEAF = form {
            let rows = operand as usize;
            let summary = if schema.is_multi_output() {
                (form == LEAF).ok_or(ReadError::OutOfRange)?;
                targets.clear();
                for _ in schema.targets() {
                    let form = reader.read_varint()?;
                    matches!(form, LEAF | PURE_LEAF).ok_or(ReadError::OutOfRange)?;
                    targets.push(buffers.read_stats(&mut reader, form, &criterion)?);
                }
                targets.to_summary(rows)
            } else {
                Summary { rows, stats: buffers.read_stats(&mut reader, form, &criterion)? }
            };
            builder.leaf(node, summary).map_err(FormatError::from_invalid_value)?;
            // The builder treats a leaf with zero rows and zero weight as empty.
            shape.add_leaf(Some(summary).filter(|summary| summary.rows > 0));
        } else {
            let split = read_split(&mut reader, form, operand)?;
            shape.add_split(&split, count_branches(&split, schema));
            // Each node takes at least one byte. Check that before allocating the children.
            if shape.count_pending_nodes() > reader.count_remaining_bytes() {
                return Err(ReadError::Truncated.into());
            }
            builder.split(node, &split).map_err(FormatError::from_invalid_value)?;
            if median_count > 0 {
                medians.clear();
                for _ in 0..median_count {
                    medians.push(read_median(&mut reader)?);
                }
                builder.set_medians(node, &medians).map_err(FormatError::from_invalid_value)?;
            }
        }
    }
    if reader.count_remaining_bytes() > 0 {
        return Err(Damage::TrailingTreeBytes.into());
    }
    shape.check_memory(schema, byte_count)?;
    builder.finish().map_err(FormatError::from_invalid_value)
}

fn count_branches(split: &Split, schema: &Schema) -> usize {
    if let Rule::EachListedLevel(codes) = &split.rule {
        return codes.len() + 1;
    } else if split.rule != Rule::EachLevel {
        return 2;
    }
    let field = schema.features().get(split.feature);
    field.and_then(|field| field.kind.levels()).map_or(0, Levels::len)
}

#[inline]
fn write_split(split: &Split, writer: &mut impl NumberSink) {
    let header = FORM_COUNT * split.feature as u64;
    match (&split.rule, split.missing) {
        (Rule::Threshold(threshold), missing) => {
            let form = match missing {
                Missing::Branch(0) => MISSING_LEFT,
                Missing::Branch(_) => MISSING_RIGHT,
                Missing::Fractional => MISSING_FRACTIONAL,
            };
            writer.write_varint(header + form);
            writer.write_float(Table::Thresholds(split.feature as u32), *threshold);
        }
        (Rule::IsMissing, _) => writer.write_varint(header + IS_MISSING),
        (Rule::Levels(codes), missing) => {
            writer.write_varint(header + CATEGORY_SUBSET);
            writer.write_varint(2 * codes.len() as u64 + u64::from(missing == Missing::Branch(1)));
            write_codes(codes, writer);
        }
        (Rule::EachLevel, missing) => write_multiway_split(header, &[], missing, writer),
        (Rule::EachListedLevel(codes), missing) => {
            write_multiway_split(header, codes, missing, writer)
        }
    }
}

/// `codes` is empty if every category has a branch.
fn write_multiway_split(
    header: u64,
    codes: &[u32],
    missing: Missing,
    writer: &mut impl NumberSink,
) {
    let missing = match missing {
        Missing::Fractional => 0,
        Missing::Branch(branch) => branch as u64 + 1,
    };
    writer.write_varint(header + MULTIWAY);
    if codes.is_empty() {
        return writer.write_varint(missing);
    }
    writer.write_varint(LISTED_BRANCHES + missing);
    writer.write_varint(codes.len() as u64);
    write_codes(codes, writer);
}

#[inline]
fn read_split(reader: &mut Reader<'_>, form: u64, feature: u32) -> Result<Split, ReadError> {
    let (rule, missing) = match form {
        IS_MISSING => (Rule::IsMissing, Missing::Branch(1)),
        CATEGORY_SUBSET => {
            let (count_and_side, mut codes) = (reader.read_varint()?, Vec::new());
            read_codes(reader, count_and_side / 2, &mut codes)?;
            (Rule::Levels(codes), Missing::Branch((count_and_side % 2) as usize))
        }
        MULTIWAY => {
            let (mut missing, mut rule) = (reader.read_varint()?, Rule::EachLevel);
            if missing >= LISTED_BRANCHES {
                let (count, mut codes) = (reader.read_varint()?, Vec::new());
                read_codes(reader, count, &mut codes)?;
                (missing, rule) = (missing - LISTED_BRANCHES, Rule::EachListedLevel(codes));
            }
            let branch = (narrow_to_u32(missing)? as usize).checked_sub(1);
            (rule, branch.map_or(Missing::Fractional, Missing::Branch))
        }
        _ => {
            let missing = match form {
                MISSING_FRACTIONAL => Missing::Fractional,
                _ => Missing::Branch(usize::from(form == MISSING_RIGHT)),
            };
            (Rule::Threshold(reader.read_float(Table::Thresholds(feature))?), missing)
        }
    };
    Ok(Split { feature: feature as usize, rule, missing })
}

fn write_leaf(summary: Summary<'_>, writer: &mut impl NumberSink) {
    write_stats(FORM_COUNT * summary.rows as u64, summary.stats, writer);
}

/// Writes `header` plus the form of `stats`, and then `stats`.
fn write_stats(header: u64, stats: Stats<'_>, writer: &mut impl NumberSink) {
    let is_pure = match stats {
        Stats::Classes { codes, .. } => codes.len() == 1,
        Stats::Numbers(moments) => moments.squares.to_bits() == 0,
        Stats::Poisson(poisson) => {
            poisson.moments.squares.to_bits() | poisson.half_deviance.to_bits() == 0
        }
        Stats::Median(MedianMoments { moments, median }) => {
            moments.squares.to_bits() | median.deviation.to_bits() == 0
                && moments.mean.to_bits() == median.value.to_bits()
        }
        Stats::Targets(_) => false,
    };
    writer.write_varint(header + if is_pure { PURE_LEAF } else { LEAF });
    match stats {
        Stats::Targets(targets) => targets.iter().for_each(|stats| write_stats(0, stats, writer)),
        Stats::Median(MedianMoments { moments, median }) => {
            write_moments(moments, is_pure, writer);
            if !is_pure {
                write_median(median, writer);
            }
        }
        Stats::Classes { codes, weights } => {
            if !is_pure {
                writer.write_varint(codes.len() as u64);
            }
            write_codes(codes, writer);
            weights.iter().for_each(|&weight| writer.write_float(Table::Leaves, weight));
        }
        Stats::Numbers(moments) => write_moments(moments, is_pure, writer),
        Stats::Poisson(poisson) => {
            write_moments(poisson.moments, is_pure, writer);
            if !is_pure {
                writer.write_float(Table::Leaves, poisson.half_deviance);
            }
        }
    }
}

fn write_moments(moments: Moments, is_pure: bool, writer: &mut impl NumberSink) {
    writer.write_float(Table::Leaves, moments.weight);
    writer.write_float(Table::Leaves, moments.mean);
    if !is_pure {
        writer.write_float(Table::Leaves, moments.squares);
    }
}

/// Reusable buffers for the class weights of one leaf.
#[derive(Default)]
struct ClassBuffers {
    codes: Vec<u32>,
    weights: Vec<f64>,
}

impl ClassBuffers {
    /// Reads the statistics of one target, whose `form` is [`LEAF`] or [`PURE_LEAF`].
    #[inline(always)]
    fn read_stats(
        &mut self,
        reader: &mut Reader<'_>,
        form: u64,
        criterion: &Criterion,
    ) -> Result<Stats<'_>, ReadError> {
        if !criterion.is_regression() {
            return self.read_classes(reader, form);
        }
        let (moments, is_pure) = (read_moments(reader, form)?, form == PURE_LEAF);
        Ok(match criterion {
            Criterion::Poisson => {
                let half_deviance = if is_pure { 0.0 } else { reader.read_float(Table::Leaves)? };
                Stats::Poisson(PoissonMoments { moments, half_deviance })
            }
            Criterion::AbsoluteError => {
                let constant = Median { value: moments.mean, deviation: 0.0 };
                let median = if is_pure { constant } else { read_median(reader)? };
                Stats::Median(MedianMoments { moments, median })
            }
            _ => Stats::Numbers(moments),
        })
    }

    #[inline]
    fn read_classes(&mut self, reader: &mut Reader<'_>, form: u64) -> Result<Stats<'_>, ReadError> {
        let count = if form == PURE_LEAF { 1 } else { reader.read_varint()? };
        self.codes.clear();
        self.weights.clear();
        read_codes(reader, count, &mut self.codes)?;
        for _ in 0..count {
            self.weights.push(reader.read_float(Table::Leaves)?);
        }
        Ok(Stats::Classes { codes: &self.codes, weights: &self.weights })
    }
}

#[inline(always)]
fn read_moments(reader: &mut Reader<'_>, form: u64) -> Result<Moments, ReadError> {
    let (weight, mean) = (reader.read_float(Table::Leaves)?, reader.read_float(Table::Leaves)?);
    let squares = if form == PURE_LEAF { 0.0 } else { reader.read_float(Table::Leaves)? };
    Ok(Moments { weight, mean, squares })
}

fn write_median(median: Median, writer: &mut impl NumberSink) {
    writer.write_float(Table::Leaves, median.value);
    writer.write_float(Table::Leaves, median.deviation);
}

fn read_median(reader: &mut Reader<'_>) -> Result<Median, ReadError> {
    let value = reader.read_float(Table::Leaves)?;
    Ok(Median { value, deviation: reader.read_float(Table::Leaves)? })
}

/// Writes ascending codes as deltas.
#[inline]
fn write_codes(codes: &[u32], writer: &mut impl NumberSink) {
    let mut previous = 0;
    for &code in codes {
        writer.write_varint((code - std::mem::replace(&mut previous, code)).into());
    }
}

#[inline(always)]
fn read_codes(reader: &mut Reader<'_>, count: u64, codes: &mut Vec<u32>) -> Result<(), ReadError> {
    let mut code = 0;
    for _ in 0..count {
        code = narrow_to_u32(u64::from(code) + reader.read_varint()?)?;
        codes.push(code);
    }
    Ok(())
}
