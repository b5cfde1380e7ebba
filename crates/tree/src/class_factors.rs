//! The class weights that a fitted tree was grown with.

use crate::{Summary, Tree};

/// The tolerance on a row count that is recovered by division.
const ROW_COUNT_TOLERANCE: f64 = 1e-6;

/// What multiplied the weights of each class when a tree was grown. A tree stores only the products.
#[derive(Clone, Debug, PartialEq)]
pub enum ClassFactors {
    /// There were no class weights.
    Uniform,
    /// A factor for each class of the schema, in order.
    Known(Vec<f64>),
    /// There may have been class weights.
    Unknown,
}

impl ClassFactors {
    /// The factors that turn the class weights of every leaf into whole numbers that add up to its
    /// row count. They are unknown if there are none, as with row weights, or if several sets fit.
    pub fn infer_from(tree: &Tree) -> Self {
        if tree.schema().classes().is_none() || !has_weights(tree) {
            return Self::Uniform;
        }
        Self::solve_for(tree)
    }

    /// As [`infer_from`](Self::infer_from), for a tree that is known to have class weights.
    pub fn solve_for(tree: &Tree) -> Self {
        if tree.schema().is_multi_output() {
            return Self::Unknown;
        }
        let factors = solve_factors(tree).map_or(Self::Unknown, Self::Known);
        if factors.yields_row_counts(tree) { factors } else { Self::Unknown }
    }

    /// The factor of `class`: 1 unless it is known.
    pub fn get_factor(&self, class: usize) -> f64 {
        let Self::Known(factors) = self else { return 1.0 };
        factors.get(class).copied().unwrap_or(1.0)
    }

    /// Whether any weight in `tree` may differ from a row count.
    pub fn is_weighted(&self, tree: &Tree) -> bool {
        has_weights(tree)
            || match self {
                Self::Uniform => false,
                Self::Known(factors) => factors.iter().any(|&factor| factor != 1.0),
                Self::Unknown => true,
            }
    }

    /// Whether the factors are known, and dividing by them gives the row count of each class in
    /// each leaf of `tree`. Row weights and fractional rows prevent that.
    pub fn yields_row_counts(&self, tree: &Tree) -> bool {
        let is_consistent = |leaf: Summary<'_>| {
            let counts = leaf.classes().map(|(class, weight)| weight / self.get_factor(class));
            let is_whole =
                |count: f64| (count - count.round()).abs() <= ROW_COUNT_TOLERANCE * count;
            counts.clone().all(is_whole) && counts.map(f64::round).sum::<f64>() == leaf.rows as f64
        };
        matches!(self, Self::Known(_)) && iterate_leaves(tree).all(is_consistent)
    }
}

fn iterate_leaves(tree: &Tree) -> impl Iterator<Item = Summary<'_>> {
    (0..tree.n_nodes()).filter_map(|node| tree.leaf_summary(node))
}

fn has_weights(tree: &Tree) -> bool {
    iterate_leaves(tree).any(|leaf| leaf.weight() != leaf.rows as f64)
}

/// Solves for the row count `n[c]` of each class, by Gauss–Jordan elimination. A leaf that has the
/// fraction `p[c]` of the weight of class `c` gives the equation `Σ p[c] · n[c] = leaf.rows`.
fn solve_factors(tree: &Tree) -> Option<Vec<f64>> {
    /// Elimination takes up to the square of the class count for each leaf.
    const MAX_CLASSES: usize = 100;
    const MIN_RELATIVE_PIVOT: f64 = 1e-7;
    let class_count = tree.schema().classes()?.len();
    if class_count > MAX_CLASSES {
        return None;
    }
    let totals = tree.summaries().get(0).class_weights(class_count);
    let unknown_count = totals.iter().filter(|&&total| total > 0.0).count();
    let subtract_multiple = |equation: &mut [f64], basis: &[f64], pivot: usize| {
        let multiple = equation[pivot];
        if multiple != 0.0 {
            equation.iter_mut().zip(basis).for_each(|(term, basis)| *term -= multiple * basis);
        }
    };
    // Invariant: each equation has the coefficient 1 at its own pivot, and 0 at the other pivots.
    let mut reduced: Vec<(usize, Vec<f64>)> = Vec::new();
    for leaf in iterate_leaves(tree) {
        let mut equation = vec![0.0; class_count + 1];
        leaf.classes().for_each(|(class, weight)| equation[class] = weight / totals[class]);
        let magnitude: f64 = equation.iter().sum();
        equation[class_count] = leaf.rows as f64;
        reduced.iter().for_each(|(pivot, basis)| subtract_multiple(&mut equation, basis, *pivot));
        let pivot =
            (0..class_count).max_by(|&a, &b| equation[a].abs().total_cmp(&equation[b].abs()))?;
        let coefficient = equation[pivot];
        if coefficient.abs() <= MIN_RELATIVE_PIVOT * magnitude {
            continue;
        }
        equation.iter_mut().for_each(|term| *term /= coefficient);
        reduced.iter_mut().for_each(|(_, basis)| subtract_multiple(basis, &equation, pivot));
        reduced.push((pivot, equation));
        if reduced.len() == unknown_count {
            let mut factors = vec![1.0; class_count];
            for (class, equation) in reduced {
                factors[class] = totals[class] / equation[class_count].round();
            }
            return Some(factors);
        }
    }
    None
}
