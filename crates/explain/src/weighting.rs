//! The class amounts of a node: row counts if they can be recovered, and otherwise weights.

use arboret_tree::{ClassFactors, Summary, Tree};

/// Converts the class weights of a tree's nodes to row counts, where its class factors allow it.
#[derive(Clone, Debug)]
pub struct Weighting {
    factors: ClassFactors,
    is_weighted: bool,
    has_row_counts: bool,
}

impl Weighting {
    /// The weighting of `tree`, which was grown with `factors`.
    pub fn new(tree: &Tree, factors: ClassFactors) -> Self {
        let is_weighted = factors.is_weighted(tree);
        Self {
            is_weighted,
            has_row_counts: is_weighted && factors.yields_row_counts(tree),
            factors,
        }
    }

    /// Whether weights differ from row counts.
    pub fn is_weighted(&self) -> bool {
        self.is_weighted
    }

    /// Whether the tree is weighted, and the row count of each class can be recovered.
    pub fn has_row_counts(&self) -> bool {
        self.has_row_counts
    }

    /// Whether the amounts of [`list_amounts`](Self::list_amounts) are weights.
    pub fn has_weight_amounts(&self) -> bool {
        self.is_weighted && !self.has_row_counts
    }

    /// Each class in a node, with its row count if that is known, and otherwise its weight.
    pub fn list_amounts(&self, summary: Summary<'_>) -> Vec<(usize, f64)> {
        let to_amount = |(class, weight): (usize, f64)| match self.has_row_counts {
            true => (class, (weight / self.factors.get_factor(class)).round()),
            false => (class, weight),
        };
        summary.classes().map(to_amount).collect()
    }

    /// The amount of one class, as in [`list_amounts`](Self::list_amounts).
    pub fn get_amount(&self, summary: Summary<'_>, class: usize) -> f64 {
        self.list_amounts(summary)
            .iter()
            .find(|entry| entry.0 == class)
            .map_or(0.0, |entry| entry.1)
    }

    /// The total of a node's amounts.
    pub fn get_total(&self, summary: Summary<'_>) -> f64 {
        if self.has_row_counts { summary.rows as f64 } else { summary.weight() }
    }

    /// The support of a node: its [total](Self::get_total) as a fraction of that of the `root`.
    pub fn compute_support(&self, summary: Summary<'_>, root: Summary<'_>) -> f64 {
        self.get_total(summary) / self.get_total(root)
    }

    /// The proportion of `class` in a node without the class weights, if they are known. Row weights
    /// still count.
    pub fn compute_unweighted_proportion(&self, summary: Summary<'_>, class: usize) -> Option<f64> {
        let ClassFactors::Known(_) = self.factors else { return None };
        let weights = summary
            .classes()
            .map(|(class, weight)| (class, weight / self.factors.get_factor(class)));
        let total: f64 = weights.clone().map(|entry| entry.1).sum();
        let own: f64 = weights.filter(|entry| entry.0 == class).map(|entry| entry.1).sum();
        Some(own / total).filter(|proportion| proportion.is_finite())
    }
}
