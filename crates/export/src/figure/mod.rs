//! Human-readable renderings of one tree.

mod domain;
mod dot;
mod layout;
mod node_box;
mod node_text;
mod options;
mod outline;
mod rules;
mod svg;
mod text;

use arboret_data::metrics::DecisionRule;
use arboret_data::{Error as DataError, Input, Kind, Levels};
use arboret_explain::Weighting;
use arboret_tree::model::EnsembleView;
use arboret_tree::{ClassFactors, Rule, Summaries, Tree, WeightedRow};

pub use options::{Labels, Options};

use crate::thresholds::{find_shortest_decimal, without_rounding_error};
use crate::words::printable;

/// Why a tree cannot be rendered with the given options or rows.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option is out of range, or the rows do not match the tree's schema.
    #[error(transparent)]
    Data(#[from] DataError),
    /// A list of names has the wrong length.
    #[error("{option} has {found} names, but the tree needs {expected}")]
    Names {
        /// The field of [`Options`] that holds the list.
        option: &'static str,
        /// The length of the list.
        found: usize,
        /// The number of features or classes.
        expected: usize,
    },
}

/// A tree that is ready to be written as [text](Self::text), [rules](Self::rules),
/// [DOT](Self::dot) or [SVG](Self::svg).
#[derive(Debug)]
pub struct Figure<'a> {
    tree: &'a Tree,
    /// `tree`, with the rule that selects each node's class.
    model: EnsembleView<'a>,
    options: &'a Options,
    summaries: Summaries,
    weighting: Weighting,
    decreases: Vec<f64>,
    /// Each node's threshold as it is shown; NaN where it has none.
    thresholds: Vec<f64>,
    /// Whether a missing value may reach each node's test.
    has_missing_values: Vec<bool>,
}

impl<'a> Figure<'a> {
    /// Validates `options` against `tree`.
    ///
    /// # Errors
    ///
    /// If `feature_names` or `class_names` has the wrong length, or `spacing` or `precision` is out
    /// of range. `class_names` needs a single target.
    pub fn new(tree: &'a Tree, options: &'a Options) -> Result<Self, Error> {
        let schema = tree.schema();
        if options.class_names.is_some() && schema.classes().is_some() {
            schema.require_single_target("class_names")?;
        }
        for (option, names, expected) in [
            ("feature_names", &options.feature_names, Some(schema.features().len())),
            ("class_names", &options.class_names, schema.classes().map(Levels::len)),
        ] {
            if let Some((names, expected)) = names.as_ref().zip(expected)
                && names.len() != expected
            {
                return Err(Error::Names { option, found: names.len(), expected });
            }
        }
        let (spacing, precision) = (options.spacing, options.precision.unwrap_or(0));
        DataError::require((1..=16).contains(&spacing), "spacing", spacing, "from 1 to 16")?;
        DataError::require(precision <= 100, "precision", precision, "at most 100")?;
        let get_threshold = |node| {
            let split = tree.split(node)?;
            let Rule::Threshold(exact) = split.rule else { return None };
            Some(without_rounding_error(exact, &split))
        };
        Ok(Self {
            tree,
            model: std::slice::from_ref(tree).into(),
            options,
            summaries: tree.summaries(),
            weighting: Weighting::new(tree, ClassFactors::infer_from(tree)),
            decreases: tree.compute_split_gains(),
            thresholds: (0..tree.n_nodes())
                .map(|node| get_threshold(node).unwrap_or(f64::NAN))
                .collect(),
            has_missing_values: vec![true; tree.n_nodes()],
        })
    }

    /// Sets the class factors that the tree was grown with, by which row counts are recovered from
    /// its weights. By default they are [inferred](ClassFactors::infer_from).
    #[must_use]
    pub fn with_class_factors(self, factors: ClassFactors) -> Self {
        Self { weighting: Weighting::new(self.tree, factors), ..self }
    }

    /// Shows the class that `rule` selects in each node, instead of the most probable one.
    ///
    /// # Errors
    ///
    /// If `rule` does not suit the tree's schema.
    pub fn with_decision_rule(self, rule: Option<&'a DecisionRule>) -> Result<Self, Error> {
        rule.map_or(Ok(()), |rule| rule.check(self.tree.schema()))?;
        let model = self.model.with_decision_rule(rule).expect("the rule was checked");
        Ok(Self { model, ..self })
    }

    /// Shortens each threshold to the fewest decimals that preserve the path of every row of `input`.
    /// Text and drawings then show `or missing` only at nodes where a row has a missing value.
    ///
    /// # Errors
    ///
    /// If `input` does not match the tree's schema.
    pub fn for_rows(mut self, input: &impl Input) -> Result<Self, Error> {
        let (tree, rows) = (self.tree, input.rows(self.tree.schema())?);
        let all_rows = (0..rows.n_rows()).map(|row| WeightedRow { row, weight: 1.0 });
        let mut stack = vec![(0, all_rows.collect::<Vec<_>>())];
        while let Some((node, node_rows)) = stack.pop() {
            let Some(split) = tree.split(node) else { continue };
            let get_value = |row| rows.get(row, split.feature);
            let categories = self.get_kind(split.feature).levels();
            let is_missing = |value: f64| match categories {
                Some(categories) => Levels::code_in(value, categories.len()).is_none(),
                None => value.is_nan(),
            };
            self.has_missing_values[node] =
                node_rows.iter().any(|instance| is_missing(get_value(instance.row)));
            let branches = tree.partition_rows(node, &node_rows, get_value);
            if let Rule::Threshold(exact) = split.rule {
                let iter_values = |branch: usize| {
                    let values = branches[branch].iter().map(|instance| get_value(instance.row));
                    values.filter(|&value| !tree.is_fractional(node, value))
                };
                // `f64::max` and `f64::min` ignore NaN.
                let low = iter_values(0).fold(f64::NAN, f64::max);
                let high = iter_values(1).fold(f64::NAN, f64::min);
                self.thresholds[node] = find_shortest_decimal(low, exact, high);
            }
            stack.extend(tree.children(node).zip(branches));
        }
        Ok(self)
    }

    fn get_kind(&self, feature: usize) -> &'a Kind {
        &self.tree.schema().features()[feature].kind
    }

    fn format_feature_name(&self, feature: usize) -> String {
        let custom_name = self.options.feature_names.as_ref().map(|names| &names[feature]);
        printable(custom_name.unwrap_or(&self.tree.schema().features()[feature].name))
    }

    fn format_class_name(&self, target: usize, class: usize) -> String {
        let classes = self.tree.schema().targets()[target].kind.levels();
        let schema_names = classes.map_or(&[][..], Levels::names);
        printable(&self.options.class_names.as_deref().unwrap_or(schema_names)[class])
    }

    fn list_target_names(&self) -> impl ExactSizeIterator<Item = String> {
        self.tree.schema().targets().iter().map(|target| printable(&target.name))
    }

    /// Whether the amount of each class is shown, which needs a single target.
    fn shows_class_counts(&self) -> bool {
        let schema = self.tree.schema();
        self.options.show_weights && schema.classes().is_some() && !schema.is_multi_output()
    }

    fn format_threshold(&self, feature: usize, threshold: f64) -> String {
        match (self.get_kind(feature), self.options.precision) {
            (Kind::Numeric, Some(decimals)) => format!("{threshold:.decimals$}"),
            (kind, _) => kind.format(threshold),
        }
    }
}
