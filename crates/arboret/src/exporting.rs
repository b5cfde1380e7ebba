//! The formats of `arboret-export`, on a [`Model`].

use std::fmt::{self, Write};
use std::path::Path;

use arboret_data::memory::{require_available, try_reserve};
use arboret_data::option_names::ParseOptionError;
use arboret_data::{Dataset, Error as DataError};
use arboret_explain::estimate_node_statistics_bytes;
use arboret_export::working_memory::{
    estimate_figure_bytes, estimate_onnx_bytes, estimate_sql_bytes,
};
use arboret_export::{Figure, Json, Options, onnx, sql};
use arboret_model::EnsembleView;

use crate::{Model, Result};

/// A format that [`Model::export`] can write. All but ONNX are UTF-8 text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// An indented table of one tree.
    Text,
    /// One if-then rule for each leaf of one tree.
    Rules,
    /// A drawing of one tree, for Graphviz.
    Dot,
    /// A drawing of one tree.
    Svg,
    /// A dump of every node.
    Json,
    /// A query that predicts.
    Sql,
    /// A model for ONNX Runtime.
    Onnx,
}

impl Format {
    /// The format that the extension of `path` names, in any letter case. `gv` is
    /// [`Dot`](Self::Dot); `txt`, `log`, `out` and no extension are [`Text`](Self::Text).
    ///
    /// # Errors
    ///
    /// If the extension names no format.
    pub fn from_path(path: &Path) -> Result<Self, ParseOptionError> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        match extension.to_ascii_lowercase().as_str() {
            "" | "txt" | "log" | "out" => Ok(Self::Text),
            "gv" => Ok(Self::Dot),
            name => name.parse(),
        }
    }

    /// Whether it renders one tree for reading, and so takes [`Options`].
    pub fn is_figure(self) -> bool {
        matches!(self, Self::Text | Self::Rules | Self::Dot | Self::Svg)
    }
}

arboret_data::define_option_names!(Format {
    Text: "text",
    Rules: "rules",
    Dot: "dot",
    Svg: "svg",
    Json: "json",
    Sql: "sql",
    Onnx: "onnx",
});

impl Model {
    /// The model in another format, or only the tree at the zero-based position `tree`. A
    /// [figure](Format::is_figure) shows the first tree by default, and has shorter thresholds
    /// if it is given the `training` table. The calibration and the decision rule of a forest apply
    /// to its mean output, so the export of one of its trees has neither.
    ///
    /// ```
    /// use arboret::{Dataset, Format, ModelParams, TreeParams, export::Options, ndarray::array};
    ///
    /// let data = Dataset::classification(array![[1.21], [1.52]], ["a", "b"])?;
    /// let model = ModelParams::from(TreeParams::cart()).fit(&data)?;
    /// let rules = model.export(Format::Rules, None, &Options::default(), Some(&data))?;
    /// assert!(String::from_utf8_lossy(&rules).contains("x0 <= 1.4"));
    /// # Ok::<(), arboret::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `tree` is out of range, `training` is another table, or `format` cannot express the model.
    pub fn export(
        &self,
        format: Format,
        tree: Option<usize>,
        options: &Options,
        training: Option<&Dataset<'_>>,
    ) -> Result<Vec<u8>> {
        let model = self.select_exported_trees(tree)?;
        let figure = || -> Result<Figure<'_>> {
            // By default, rules show every node, and the other figures a few dozen.
            let default_depth = if format == Format::Rules { usize::MAX } else { 0 };
            let max_depth = options.max_depth.unwrap_or(default_depth);
            require_available(estimate_figure_bytes(&model.trees()[0], max_depth), "the export")?;
            let figure = Figure::new(&model.trees()[0], options)?
                .with_class_factors(self.resolve_class_factors())
                .with_decision_rule(model.decision_rule().filter(|_| self.forest().is_none()))?;
            let Some(data) = training else { return Ok(figure) };
            self.check_training_table(data)?;
            Ok(figure.for_rows(data)?)
        };
        Ok(match format {
            Format::Text => figure()?.text().into(),
            Format::Rules => figure()?.rules().into(),
            Format::Dot => figure()?.dot().into(),
            Format::Svg => figure()?.svg().into(),
            Format::Json => {
                let json = self.export_json(tree)?;
                let mut buffer = TextBuffer::new(estimate_largest_tree_bytes(model));
                _ = write!(buffer, "{json}");
                buffer.bytes?
            }
            Format::Sql => self.export_sql(tree, &sql::Options::default())?.into(),
            Format::Onnx => self.export_onnx(tree, &onnx::Options::default())?,
        })
    }

    /// The model, or only its `tree` of this index, as JSON that `write!` streams.
    ///
    /// # Errors
    ///
    /// If `tree` is out of range, or there is no memory for the statistics of one tree.
    pub fn export_json(&self, tree: Option<usize>) -> Result<Json<'_>> {
        let model = self.select_exported_trees(tree)?;
        require_available(estimate_largest_tree_bytes(model), "the JSON export")?;
        Ok(Json::new(model))
    }

    /// The model, or only its `tree` of this index, as a SQL query with the given `options`.
    ///
    /// ```
    /// use arboret::{Dataset, ModelParams, TreeParams, export::sql, ndarray::array};
    ///
    /// let data = Dataset::classification(array![[1.0], [2.0]], ["a", "b"])?;
    /// let model = ModelParams::from(TreeParams::cart()).fit(&data)?;
    /// let options = sql::Options { probabilities: true, ..sql::Options::default() };
    /// assert!(model.export_sql(None, &options)?.contains("AS \"p_b\""));
    /// # Ok::<(), arboret::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `tree` is out of range, or the model or `options` cannot be expressed in SQL.
    pub fn export_sql(&self, tree: Option<usize>, options: &sql::Options) -> Result<String> {
        let model = self.select_exported_trees(tree)?;
        require_available(estimate_sql_bytes(model.trees()), "the SQL export")?;
        Ok(sql::to_sql_with(model, options)?)
    }

    /// The model, or only its `tree` of this index, as an ONNX file with the given `options`.
    ///
    /// # Errors
    ///
    /// If `tree` is out of range, or the model cannot be expressed in ONNX.
    pub fn export_onnx(&self, tree: Option<usize>, options: &onnx::Options) -> Result<Vec<u8>> {
        let model = self.select_exported_trees(tree)?;
        require_available(estimate_onnx_bytes(model.trees()), "the ONNX export")?;
        Ok(onnx::to_onnx_with(model, options)?)
    }

    /// Checks that `data` is valid as the `training` argument of [`export`](Self::export).
    ///
    /// # Errors
    ///
    /// [`NotTrainingData`](arboret_forest::Error::NotTrainingData) unless `data` has the training
    /// rows, in the same order and with the same weights.
    pub fn check_training_table(&self, data: &Dataset<'_>) -> Result<()> {
        match self.training().matches(data) {
            true => Ok(()),
            false => Err(arboret_forest::Error::NotTrainingData.into()),
        }
    }

    fn select_exported_trees(&self, tree: Option<usize>) -> Result<EnsembleView<'_>> {
        let trees = self.trees();
        let Some(index) = tree else { return Ok(self.ensemble().into()) };
        let range = format!("from 0 to {}", trees.len() - 1);
        DataError::require(index < trees.len(), "tree", index, range)?;
        Ok(if trees.len() == 1 { self.ensemble().into() } else { trees[index..=index].into() })
    }
}

fn estimate_largest_tree_bytes(model: EnsembleView<'_>) -> usize {
    model.trees().iter().map(estimate_node_statistics_bytes).max().unwrap_or(0)
}

/// Collects text, or else the error that ended its growth.
struct TextBuffer {
    bytes: Result<Vec<u8>, DataError>,
    /// The memory that must remain available to the code that writes the text.
    reserved_bytes: usize,
}

impl TextBuffer {
    fn new(reserved_bytes: usize) -> Self {
        Self { bytes: Ok(Vec::new()), reserved_bytes }
    }
}

impl Write for TextBuffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        const WHAT: &str = "the JSON export";
        let Ok(bytes) = &mut self.bytes else { return Err(fmt::Error) };
        if bytes.capacity() - bytes.len() < text.len()
            && let Err(error) = try_reserve(bytes, text.len(), WHAT)
                .and_then(|()| require_available(self.reserved_bytes, WHAT))
        {
            self.bytes = Err(error);
            return Err(fmt::Error);
        }
        bytes.extend_from_slice(text.as_bytes());
        Ok(())
    }
}
