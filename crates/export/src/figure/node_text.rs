//! Formats the statistics of a node.

use arboret_data::metrics::DecisionRule;
use arboret_tree::model::LeafValue;

use super::Figure;
use crate::words::{counted, grouped, rounded};

/// The maximum number of classes that a node lists.
pub(super) const MAX_CLASSES: usize = 5;

/// One line of a node's class distribution. `class` is `None` for the total of the unlisted classes.
pub(super) struct ClassCount {
    pub class: Option<usize>,
    pub name: String,
    pub amount: String,
    pub fraction: f64,
}

/// Formats `fraction` as `43.6%`, without rounding to `0%` or `100%`.
pub(super) fn format_percent(fraction: f64) -> String {
    match 100.0 * fraction {
        value if value > 0.0 && value < 0.05 => "<0.1%".into(),
        value if (99.95..100.0).contains(&value) => ">99.9%".into(),
        value => format!("{value:.1}").trim_end_matches(".0").to_owned() + "%",
    }
}

impl Figure<'_> {
    pub(super) fn format_number(&self, value: f64) -> String {
        self.options
            .precision
            .map_or_else(|| rounded(value), |decimals| format!("{value:.decimals$}"))
    }

    /// Formats an impurity or its decrease. In classification it is of order 1, so it has 3 decimals.
    pub(super) fn format_impurity_value(&self, value: f64) -> String {
        match (self.tree.schema().classes(), self.options.precision) {
            (Some(_), None) => format!("{:.3}", value.abs()),
            _ => self.format_number(value),
        }
    }

    pub(super) fn format_impurity(&self, node: usize) -> Option<String> {
        let summary = self.summaries.get(node);
        (summary.rows > 0)
            .then(|| self.format_impurity_value(summary.impurity(self.tree.criterion())))
    }

    pub(super) fn format_decrease(&self, node: usize) -> Option<String> {
        (!self.tree.is_leaf(node)).then(|| self.format_impurity_value(self.decreases[node]))
    }

    pub(super) fn get_value(&self, node: usize) -> LeafValue<'_> {
        self.tree.get_node_value(node, &self.summaries)
    }

    pub(super) fn format_prediction(&self, node: usize, target: usize) -> String {
        let value = self.get_value(node).select_target(target);
        match self.model.select_leaf_class(value) {
            Some(class) => self.format_class_name(target, class),
            None => self.format_number(value.number().unwrap_or(f64::NAN)),
        }
    }

    /// `name = prediction` for each target.
    pub(super) fn list_predictions(&self, node: usize) -> impl ExactSizeIterator<Item = String> {
        let names = self.list_target_names().enumerate();
        names
            .map(move |(target, name)| format!("{name} = {}", self.format_prediction(node, target)))
    }

    /// A node's fraction of the root's rows or, if the figure shows weights, of its weight.
    pub(super) fn compute_fraction(&self, node: usize) -> f64 {
        self.weighting.compute_support(self.summaries.get(node), self.summaries.get(0))
    }

    /// The label of [`compute_fraction`](Self::compute_fraction).
    pub(super) fn get_fraction_label(&self) -> &'static str {
        if self.weighting.has_weight_amounts() { "weighted fraction" } else { "fraction" }
    }

    pub(super) fn format_weight(&self, weight: f64) -> String {
        match self.options.precision {
            _ if weight.fract() == 0.0 && weight < 1e15 => grouped(weight as usize),
            None if (0.01..1e6).contains(&weight) => format!("{weight:.2}"),
            _ => self.format_number(weight),
        }
    }

    /// Whether some row has a weight other than 1.
    pub(super) fn is_weighted(&self) -> bool {
        self.weighting.is_weighted()
    }

    /// Whether row counts are shown. Each fractional instance counts as a row, so with fractional
    /// splits only weights are additive.
    pub(super) fn shows_row_counts(&self) -> bool {
        !(self.tree.has_fractional_splits() && self.weighting.has_weight_amounts())
    }

    /// `12 rows`, `12 rows, weight 19` or `weight 11.5`.
    pub(super) fn format_size(&self, node: usize) -> String {
        let summary = self.summaries.get(node);
        let rows = self.shows_row_counts().then(|| counted(summary.rows, "row"));
        let weight =
            self.is_weighted().then(|| format!("weight {}", self.format_weight(summary.weight())));
        rows.into_iter().chain(weight).collect::<Vec<_>>().join(", ")
    }

    /// Formats `part` of the rows or weight of `node`, as a count or a percentage.
    pub(super) fn format_amount(&self, part: f64, node: usize) -> String {
        let total = self.weighting.get_total(self.summaries.get(node));
        if self.options.proportion && total > 0.0 {
            format_percent(part / total)
        } else {
            self.format_weight(part)
        }
    }

    /// The classes of `node` in schema order or, above [`MAX_CLASSES`], by descending amount with the
    /// smallest combined.
    pub(super) fn list_class_counts(&self, node: usize) -> Vec<ClassCount> {
        let summary = self.summaries.get(node);
        let create_entry = |class, name, weight| ClassCount {
            class,
            name,
            amount: self.format_amount(weight, node),
            fraction: weight / self.weighting.get_total(summary),
        };
        let (mut classes, mut others) = (self.weighting.list_amounts(summary), None);
        if self.tree.schema().n_outputs() > MAX_CLASSES {
            classes.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        if classes.len() > MAX_CLASSES {
            let rest = classes.split_off(MAX_CLASSES - 2);
            let weight = rest.iter().map(|class| class.1).sum();
            others = Some(create_entry(None, counted(rest.len(), "other"), weight));
        }
        let create_class_entry =
            |(class, weight)| create_entry(Some(class), self.format_class_name(0, class), weight);
        classes.into_iter().map(create_class_entry).chain(others).collect()
    }

    pub(super) fn format_decision_note(&self) -> Option<String> {
        Some(match *self.model.decision_rule()? {
            DecisionRule::Threshold { class, probability } => {
                let (class, threshold) = (self.format_class_name(0, class), rounded(probability));
                format!("A node predicts {class} if its probability is at least {threshold}.")
            }
            DecisionRule::Costs(_) => {
                "A node predicts the class of the lowest expected cost.".into()
            }
        })
    }

    pub(super) fn format_fractional_note(&self) -> Option<String> {
        let note =
            "A row that lacks a tested value is split into fractional instances, by branch weight.";
        let has_missing = |node| !self.tree.is_leaf(node) && self.has_missing_values[node];
        (self.tree.has_fractional_splits() && (0..self.tree.n_nodes()).any(has_missing))
            .then(|| note.into())
    }
}
