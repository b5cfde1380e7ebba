//! The class weights or the moments of a leaf.

use std::ops::Range;

use arboret_impurity::Moments;
use arboret_model::Stats;

use crate::node_rows::NodeRows;

/// The storage that a leaf's [`Stats`] borrows.
#[derive(Default)]
pub struct LeafBuffers {
    codes: Vec<u32>,
    weights: Vec<f64>,
}

impl LeafBuffers {
    /// The weight of each class in `range` of `rows`.
    #[inline(always)]
    pub fn sum_class_weights(&mut self, rows: &NodeRows, range: Range<usize>) -> Stats<'_> {
        let class = rows.get_class(range.start);
        if range.len() >= rows.len && class == rows.get_class(range.end - 1) {
            return self.sum_sorted_classes([(class, rows.total_weight)].into_iter());
        }
        self.sum_sorted_classes(range.map(|index| (rows.get_class(index), rows.get_weight(index))))
    }

    /// The weight of each class in at least one `(class, weight)` pair, sorted by class.
    #[inline(always)]
    pub fn sum_sorted_classes(&mut self, mut pairs: impl Iterator<Item = (u32, f64)>) -> Stats<'_> {
        let Self { codes, weights } = self;
        codes.clear();
        weights.clear();
        let (mut class, mut sum) = pairs.next().unwrap_or_default();
        for (row_class, weight) in pairs {
            if row_class != class {
                codes.push(std::mem::replace(&mut class, row_class));
                weights.push(std::mem::take(&mut sum));
            }
            sum += weight;
        }
        codes.push(class);
        weights.push(sum);
        Stats::Classes { codes, weights }
    }
}

/// The moments of at least one `(value, weight)` pair. Most leaves have only one, which takes no
/// division.
#[inline(always)]
pub fn accumulate_moments(mut pairs: impl Iterator<Item = (f64, f64)>) -> Moments {
    let (mean, weight) = pairs.next().unwrap_or_default();
    let mut moments = Moments { weight, mean, squares: 0.0 };
    pairs.for_each(|(value, weight)| moments.add(value, weight));
    moments
}
