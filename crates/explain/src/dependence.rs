use std::ops::Range;
use std::rc::Rc;

use arboret_data::cancellation::unwind_if_cancelled;
use arboret_data::memory::require_available;
use arboret_data::{Error as DataError, Float, Input, Rows, with_array};
use arboret_forest::Result;
use arboret_tree::model::{Calibration, EnsembleView, LeafValue};
use arboret_tree::{Tree, WeightedRow};
use ndarray::Array2;
use rayon::prelude::*;

/// The limits of a block of rows under a power calibration. They do not depend on the number of
/// threads, so neither does the order of summation.
const MAX_BLOCK_VALUES: usize = 1 << 17;
const MAX_BLOCK_ROWS: usize = 1024;
const TERMS_PER_BATCH: usize = 64;

/// The mean prediction at several values of one feature.
#[derive(Clone, Debug, PartialEq)]
pub struct PartialDependence {
    /// The feature's values, ascending, or the code of each category. Empty if it has no value.
    pub grid: Vec<f64>,
    /// A row for each point of the grid, and for each target, a column for each class or one for
    /// the value.
    pub values: Array2<f64>,
}

/// The mean calibrated output over the rows of `input`, with `feature` set to each point of a grid.
/// `model` is an ensemble or a slice of trees.
///
/// A categorical feature takes every category. Any other takes its distinct finite values in `input`
/// or, if there are more than `grid_size`, that many quantiles. Every row counts once.
///
/// # Errors
///
/// If there are no trees or their schemas differ, `input` is empty or does not match them, `feature`
/// is out of range, or `grid_size` is less than 2.
pub fn partial_dependence<'a>(
    model: impl Into<EnsembleView<'a>>,
    input: &impl Input,
    feature: usize,
    grid_size: usize,
) -> Result<PartialDependence> {
    let model = model.into();
    let trees = model.trees();
    let schema = Tree::get_common_schema(trees)?;
    let feature_count = schema.features().len();
    DataError::require(
        feature < feature_count,
        "feature",
        feature,
        format!("below {feature_count}"),
    )?;
    DataError::require(grid_size >= 2, "grid_size", grid_size, "at least 2")?;
    let rows = input.rows(schema)?;
    if rows.n_rows() == 0 {
        return Err(DataError::NoRows.into());
    }
    // A thread holds up to four lists of weighted rows, which also covers sorting the feature.
    let row_bytes = 4 * size_of::<WeightedRow>() * trees.len().min(rayon::current_num_threads());
    require_available(rows.n_rows() * row_bytes, "the rows of a partial dependence")?;
    let grid: Vec<f64> = match schema.features()[feature].kind.categories() {
        Some(categories) => (0..categories.len()).map(|code| code as f64).collect(),
        None => {
            compute_quantile_grid((0..rows.n_rows()).map(|row| rows.get(row, feature)), grid_size)
        }
    };
    let (row_count, shape) = (rows.n_rows(), (grid.len(), schema.n_outputs()));
    let query = Query { rows: &rows.view(), feature, grid: &grid, width: schema.n_outputs() };
    let term_bytes = shape.0 * shape.1 * size_of::<f64>();
    let is_by_rows = matches!(model.calibration(), Some(Calibration::Power(_)));
    let term_count = TERMS_PER_BATCH.min(if is_by_rows { row_count } else { trees.len() });
    require_available((term_count + 1) * term_bytes, "the grid of a partial dependence")?;
    let mut values;
    if let Some(calibration @ Calibration::Power(_)) = model.calibration() {
        // A power does not commute with the mean over rows, so each row needs its own outputs.
        let block_size = (MAX_BLOCK_VALUES / (shape.0 * shape.1).max(1)).clamp(1, MAX_BLOCK_ROWS);
        values = sum_in_order(row_count.div_ceil(block_size), shape.0 * shape.1, |block| {
            let range = block * block_size..row_count.min((block + 1) * block_size);
            query.sum_calibrated_outputs(trees, calibration, range)
        });
        values.iter_mut().for_each(|sum| *sum /= row_count as f64);
    } else {
        values = sum_in_order(trees.len(), shape.0 * shape.1, |tree| {
            query.sum_tree_outputs(&trees[tree])
        });
        values.iter_mut().for_each(|sum| *sum /= row_count as f64 * trees.len() as f64);
        if let Some(calibration) = model.calibration() {
            calibration.apply(&mut values);
        }
    }
    let values = Array2::from_shape_vec(shape, values).expect("`values` has this shape");
    Ok(PartialDependence { grid, values })
}

/// The sum of `count` vectors of `length`, which are computed in parallel and added in order.
fn sum_in_order(
    count: usize,
    length: usize,
    compute_term: impl Fn(usize) -> Vec<f64> + Sync,
) -> Vec<f64> {
    let mut sums = vec![0.0; length];
    for start in (0..count).step_by(TERMS_PER_BATCH) {
        let indices = (start..count.min(start + TERMS_PER_BATCH)).into_par_iter();
        for term in indices.map(&compute_term).collect::<Vec<_>>() {
            sums.iter_mut().zip(term).for_each(|(sum, value)| *sum += value);
        }
    }
    sums
}

/// The distinct finite `values` or, if there are over `count`, their quantiles at the midpoints of
/// `count` equal intervals, which exclude outliers.
fn compute_quantile_grid(values: impl Iterator<Item = f64>, count: usize) -> Vec<f64> {
    let mut sorted: Vec<f64> = values.filter(|value| value.is_finite()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    if sorted.chunk_by(|a, b| a == b).count() > count {
        let get_quantile = |index| sorted[(2 * index + 1) * sorted.len() / (2 * count)];
        sorted = (0..count).map(get_quantile).collect();
    }
    sorted.dedup();
    sorted
}

/// Rows in which `feature` takes each value of `grid`.
struct Query<'a> {
    rows: &'a Rows<'a>,
    feature: usize,
    grid: &'a [f64],
    /// The number of outputs.
    width: usize,
}

impl Query<'_> {
    /// One tree's outputs at each point of the grid, summed over the rows.
    fn sum_tree_outputs(&self, tree: &Tree) -> Vec<f64> {
        let mut sums = vec![0.0; self.grid.len() * self.width];
        self.visit_leaves(tree, 0..self.rows.n_rows(), |value, rows, points| {
            let weight: f64 = rows.iter().map(|row| row.weight).sum();
            for point in points {
                value.add_to(weight * point.weight, &mut sums[point.row * self.width..]);
            }
        });
        sums
    }

    /// The calibrated outputs at each point of the grid, summed over the rows in `range`.
    fn sum_calibrated_outputs(
        &self,
        trees: &[Tree],
        calibration: Calibration,
        range: Range<usize>,
    ) -> Vec<f64> {
        let length = self.grid.len() * self.width;
        let (mut outputs, mut sums) = (vec![0.0; range.len() * length], vec![0.0; length]);
        for tree in trees {
            self.visit_leaves(tree, range.clone(), |value, rows, points| {
                for row in rows {
                    let outputs = &mut outputs[(row.row - range.start) * length..];
                    for point in points {
                        let scale = row.weight * point.weight / trees.len() as f64;
                        value.add_to(scale, &mut outputs[point.row * self.width..]);
                    }
                }
            });
        }
        outputs.chunks_mut(self.width).for_each(|outputs| calibration.apply(outputs));
        outputs.iter().enumerate().for_each(|(index, output)| sums[index % length] += output);
        sums
    }

    /// Calls `visit` with each reached leaf's value, its rows of `range`, and its points of the
    /// grid. Both descend the tree together: a split on the feature partitions the points, and any
    /// other split partitions the rows.
    fn visit_leaves(
        &self,
        tree: &Tree,
        range: Range<usize>,
        mut visit: impl FnMut(LeafValue<'_>, &[WeightedRow], &[WeightedRow]),
    ) {
        let Self { rows, feature, grid, .. } = *self;
        let list_all = |range: Range<usize>| {
            Rc::new(Vec::from_iter(range.map(|row| WeightedRow { row, weight: 1.0 })))
        };
        let mut stack = vec![(0, list_all(range), list_all(0..grid.len()))];
        while let Some((node, node_rows, points)) = stack.pop() {
            if let Some(value) = tree.leaf_value(node) {
                visit(value, &node_rows, &points);
            }
            let Some(tested) = tree.feature(node) else { continue };
            unwind_if_cancelled();
            let branches = match tested == feature {
                true => tree.partition_rows(node, &points, |point| grid[point]),
                false => with_array!(rows, array => {
                let column = array.column(tested);
                tree.partition_rows(node, &node_rows, |row| Float::widen(column[row]))
            }, matrix => tree.partition_rows(node, &node_rows, |row| matrix.get(row, tested))),
            };
            for (child, part) in
                tree.children(node).zip(branches).filter(|(_, part)| !part.is_empty())
            {
                stack.push(match tested == feature {
                    true => (child, node_rows.clone(), Rc::new(part)),
                    false => (child, Rc::new(part), points.clone()),
                });
            }
        }
    }
}
