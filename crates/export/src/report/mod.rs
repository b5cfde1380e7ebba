//! One HTML page about a model, with no script and nothing to fetch.
//!
//! [`Analysis`] computes the statistics. Each section here converts some of them to plain values,
//! which the templates escape.
//!
//! ```
//! use arboret_data::{Column, Table};
//! use arboret_export::report::Report;
//! use arboret_forest::ForestParams;
//!
//! let x = Column::Numeric((0..40).map(f64::from).collect());
//! let data = Table::new([("x", x.clone()), ("y", x)])?.target("y")?;
//! let forest = ForestParams::new().n_trees(10).fit(&data)?;
//! let page = Report::of_forest(&forest).html(Some(&data))?;
//! assert!(page.contains("Out-of-bag R²"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chart;
mod columns;
mod curves;
mod decision;
mod dependence;
mod format;
mod importance;
mod oob_curve;
mod outline;
mod scores;
mod tiles;

use std::borrow::Cow;

use arboret_data::Dataset;
use arboret_explain::Weighting;
use arboret_explain::analysis::{Analysis, AnalysisOptions, AnalyzedModel};
use arboret_forest::{Forest, Result, Training};
use arboret_tree::model::Ensemble;
use arboret_tree::{ClassFactors, ClassWeight, Tree};
use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::{Value, json};

use format::{format_percent, format_score, get_score_name, grouped};
use importance::{describe_metric_change, render_bars};

/// A name that ends in `.html` turns escaping on.
const TEMPLATES: [(&str, &str); 5] = [
    ("curves.html", include_str!("templates/curves.html")),
    ("page.html", include_str!("templates/page.html")),
    ("parts.html", include_str!("templates/parts.html")),
    ("scores.html", include_str!("templates/scores.html")),
    ("style.css", include_str!("templates/style.css")),
];

/// A model to report on.
#[derive(Clone, Debug)]
pub struct Report<'a> {
    source: ModelSource<'a>,
    options: AnalysisOptions,
    class_factors: ClassFactors,
    title: &'a str,
    settings: Vec<(&'a str, String)>,
}

/// As [`AnalyzedModel`], but it can own the ensemble of a bare tree.
#[derive(Clone, Debug)]
enum ModelSource<'a> {
    Tree(Cow<'a, Ensemble>, &'a Training),
    Forest(&'a Forest),
}

impl<'a> Report<'a> {
    /// A report on one tree. [`Training::of`] gives the record for its training data.
    pub fn of_tree(tree: &'a Tree, training: &'a Training) -> Self {
        let source = ModelSource::Tree(Cow::Owned(tree.clone().into()), training);
        Self::from_source(source, ClassFactors::infer_from(tree), "Decision tree")
    }

    /// As [`of_tree`](Self::of_tree), for the `ensemble` of one tree, with its decision rule.
    pub fn of_tree_ensemble(ensemble: &'a Ensemble, training: &'a Training) -> Self {
        let source = ModelSource::Tree(Cow::Borrowed(ensemble), training);
        Self::from_source(source, ClassFactors::infer_from(&ensemble.trees()[0]), "Decision tree")
    }

    /// A report on a forest.
    pub fn of_forest(forest: &'a Forest) -> Self {
        let class_factors = match forest.params().tree.class_weight {
            ClassWeight::Uniform => ClassFactors::Uniform,
            _ => ClassFactors::Unknown,
        };
        Self::from_source(ModelSource::Forest(forest), class_factors, "Forest")
    }

    fn from_source(source: ModelSource<'a>, class_factors: ClassFactors, title: &'a str) -> Self {
        let options = AnalysisOptions::default();
        Self { source, options, class_factors, title, settings: Vec::new() }
    }

    /// Selects the positive class, the metric and the costs.
    #[must_use]
    pub fn with_options(self, options: AnalysisOptions) -> Self {
        Self { options, ..self }
    }

    /// As [`Figure::with_class_factors`](crate::Figure::with_class_factors).
    #[must_use]
    pub fn with_class_factors(self, class_factors: ClassFactors) -> Self {
        Self { class_factors, ..self }
    }

    /// Names the kind of model in the heading.
    #[must_use]
    pub fn title(self, title: &'a str) -> Self {
        Self { title, ..self }
    }

    /// Adds a training setting to the page's header.
    #[must_use]
    pub fn setting(mut self, name: &'a str, value: impl ToString) -> Self {
        self.settings.push((name, value.to_string()));
        self
    }

    /// Renders the page. A forest is scored out of bag if `data` is its training table, and any
    /// model is scored on other rows. If only training scores are possible, the page says why it
    /// shows none.
    ///
    /// # Errors
    ///
    /// If the model has several targets, or the options or the features or the target of `data` do
    /// not match it.
    pub fn html(&self, data: Option<&Dataset<'_>>) -> Result<String> {
        let model = self.get_model();
        let (ensemble, training) = (model.ensemble(), model.training());
        let (schema, trees) = (ensemble.schema(), ensemble.trees());
        let analysis = Analysis::compute(model, data, &self.options)?;
        let evaluation = &analysis.evaluation;
        let weighting = Weighting::new(&trees[0], self.class_factors.clone());
        let training_table = data.filter(|data| training.matches(data));
        let is_unweighted = matches!(self.class_factors, ClassFactors::Uniform);
        let saved_baseline = analysis.sampled_majority_proportion.filter(|_| is_unweighted);
        let permutation = analysis
            .permutation_importances
            .as_ref()
            .map(|values| render_bars(schema, &values.mean, Some(&values.spread)));
        Ok(render_page(&json!({
            "title": self.title,
            "target": schema.target().name,
            "is_regression": schema.classes().is_none(),
            "facts": self.list_facts(),
            "score_name": get_score_name(schema),
            "saved_score": training.oob_score.map(|score| format_score(schema, score)),
            "saved_baseline": saved_baseline.map(format_percent),
            "evaluation": scores::get_evaluation_name(evaluation),
            "identical_rows": scores::describe_identical_rows(evaluation),
            "scores": scores::render_section(schema, &analysis),
            "has_decision_rule": ensemble.decision_rule().is_some(),
            "curve": oob_curve::render_section(schema, &analysis),
            "impurity": render_bars(schema, &analysis.impurity_importances, None),
            "permutation": permutation,
            "metric_change": describe_metric_change(ensemble, analysis.permutation_metric),
            "dependence": data.map(|_| dependence::render_section(schema, &analysis)),
            "data": columns::render_section(schema, &analysis, data.map(Dataset::n_rows)),
            "impurity_name": crate::words::impurity_name(trees[0].criterion()),
            "tree": outline::render_section(ensemble.into(), &weighting, training_table),
            "n_trees": trees.len(),
            "version": env!("CARGO_PKG_VERSION"),
        })))
    }

    fn get_model(&self) -> AnalyzedModel<'_> {
        match &self.source {
            ModelSource::Tree(ensemble, training) => AnalyzedModel::Tree(ensemble, training),
            ModelSource::Forest(forest) => AnalyzedModel::Forest(forest),
        }
    }

    fn list_facts(&self) -> Vec<(&str, String)> {
        let ensemble = self.get_model().ensemble();
        let trees = || ensemble.trees().iter();
        let sizes = [
            ("Training rows", self.get_model().training().n_rows),
            ("Features", ensemble.schema().features().len()),
            ("Trees", ensemble.trees().len()),
            ("Leaves", trees().map(Tree::n_leaves).sum()),
            ("Depth", trees().map(Tree::depth).max().unwrap_or(0)),
        ];
        let mut facts = sizes.map(|(name, count)| (name, grouped(count))).to_vec();
        facts.push(("Criterion", ensemble.trees()[0].criterion().name().into()));
        facts.extend(self.settings.iter().cloned());
        facts.extend(decision::list_facts(ensemble));
        facts
    }
}

fn render_page(values: &Value) -> String {
    let mut environment = Environment::new();
    for (name, source) in TEMPLATES {
        environment.add_template(name, source).expect("the built-in templates parse");
    }
    let page = environment.get_template("page.html").and_then(|page| page.render(Serde(values)));
    page.expect("the built-in templates accept the values of every section")
}
