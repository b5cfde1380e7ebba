//! Training data: features, targets and weights.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use crate::encoder::Encoder;
use crate::labels::{self, Labels};
use crate::{Column, Error, Field, Float, Kind, Levels, Result, Rows, Schema};

/// Features, targets and optional row weights: what a model is trained and scored on.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    labels: Labels,
    rows: Rows<'a>,
}

impl<'a> Dataset<'a> {
    /// The maximum number of rows in a dataset.
    pub const MAX_ROWS: usize = labels::MAX_ROWS;

    /// Numeric features `x0`, `x1`, … with a class label per row. Classes are sorted, numbers by
    /// value.
    ///
    /// # Errors
    ///
    /// As [`Dataset::new`].
    pub fn classification<L: ToString + Hash + Eq>(
        x: impl Into<Rows<'a>>,
        labels: impl IntoIterator<Item = L>,
    ) -> Result<Self> {
        Self::with_default_names(x.into(), Column::categorical(labels.into_iter().map(Some)))
    }

    /// Numeric features `x0`, `x1`, … with a numeric target per row.
    ///
    /// # Errors
    ///
    /// As [`Dataset::new`].
    pub fn regression<'y, T: Float>(
        x: impl Into<Rows<'a>>,
        y: impl IntoIterator<Item = &'y T>,
    ) -> Result<Self> {
        Self::with_default_names(
            x.into(),
            Column::Numeric(y.into_iter().map(|y| y.widen()).collect()),
        )
    }

    fn with_default_names(rows: Rows<'a>, target: Column) -> Result<Self> {
        let field = |index| Field { name: format!("x{index}"), kind: Kind::Numeric };
        Self::new((0..rows.n_features()).map(field).collect(), rows, "y", target)
    }

    /// A dataset from its parts. In training, a value of a categorical feature that is not a
    /// code counts as missing.
    ///
    /// # Errors
    ///
    /// If `rows` is empty, exceeds [`MAX_ROWS`](Self::MAX_ROWS), or differs from `target` in length
    /// or from `features` in width; if a target is missing, beyond ±1e100 or not a valid code; or
    /// if [`Schema::new`] rejects the fields.
    pub fn new(
        features: Vec<Field>,
        rows: Rows<'a>,
        target_name: &str,
        target: Column,
    ) -> Result<Self> {
        Self::with_targets(features, rows, [(target_name, target)])
    }

    /// A dataset with one or more named `targets`, which are all numeric or all categorical.
    ///
    /// # Errors
    ///
    /// As [`Dataset::new`] for each target, and if [`Schema::with_targets`] rejects the fields.
    pub fn with_targets(
        features: Vec<Field>,
        rows: Rows<'a>,
        targets: impl IntoIterator<Item = (impl Into<String>, Column)>,
    ) -> Result<Self> {
        Self::from_parts(Labels::new(features, rows.n_rows(), targets)?, rows)
    }

    /// A dataset of `labels` and the feature values of the same rows.
    ///
    /// # Errors
    ///
    /// If `rows` differs from `labels` in the number of rows or of features.
    pub fn from_parts(labels: Labels, rows: Rows<'a>) -> Result<Self> {
        Error::require_length("the target", rows.n_rows(), labels.n_rows())?;
        labels.schema().check_width(rows.n_features())?;
        Ok(Self { labels, rows })
    }

    /// The inverse of [`from_parts`](Self::from_parts).
    pub fn into_parts(self) -> (Labels, Rows<'a>) {
        (self.labels, self.rows)
    }

    /// The same features, encoder and weights, with other named `targets`.
    ///
    /// # Errors
    ///
    /// As [`with_targets`](Self::with_targets).
    pub fn replace_targets(
        self,
        targets: impl IntoIterator<Item = (impl Into<String>, Column)>,
    ) -> Result<Self> {
        Ok(Self { labels: self.labels.replace_targets(targets)?, ..self })
    }

    /// A dataset that borrows the features, and has only the target at `index`.
    ///
    /// # Errors
    ///
    /// If `index` is out of range.
    pub fn select_target(&self, index: usize) -> Result<Dataset<'_>> {
        Ok(Dataset { labels: self.labels.select_target(index)?, rows: self.rows.view() })
    }

    /// For each target of a model's `schema`, the index of the corresponding target of this dataset.
    /// Targets are matched by name if all names occur in both, and otherwise by position.
    ///
    /// # Errors
    ///
    /// If the numbers of targets differ, or only one side has classes.
    pub fn match_targets(&self, schema: &Schema) -> Result<Vec<usize>> {
        let (count, expected) = (self.targets().len(), schema.targets().len());
        let description = format_args!("{expected}, as in the model");
        Error::require(count == expected, "the number of targets", count, description)?;
        if self.schema().classes().is_some() != schema.classes().is_some() {
            let expected = if schema.classes().is_some() { "categorical" } else { "numeric" };
            return Err(Error::WrongKind { name: self.schema().target().name.clone(), expected });
        }
        let names = self.schema().targets().iter().map(|field| &field.name);
        let indices: HashMap<_, _> = names.zip(0..).collect();
        let by_name = schema.targets().iter().map(|field| indices.get(&field.name).copied());
        Ok(by_name.collect::<Option<_>>().unwrap_or_else(|| (0..count).collect()))
    }

    /// The targets [that match](Self::match_targets) those of `schema`, with its class codes. A class
    /// that `schema` lacks is [`Levels::MISSING`].
    ///
    /// # Errors
    ///
    /// As [`match_targets`](Self::match_targets).
    pub fn encode_targets(&self, schema: &Schema) -> Result<Vec<Cow<'_, Column>>> {
        let encode =
            |(index, field): (usize, &Field)| match (&self.targets()[index], field.kind.levels()) {
                (Column::Categorical { levels, codes }, Some(classes)) if levels != classes => {
                    let codes = levels.recode(codes, classes);
                    Cow::Owned(Column::Categorical { levels: classes.clone(), codes })
                }
                (target, _) => Cow::Borrowed(target),
            };
        Ok(self.match_targets(schema)?.into_iter().zip(schema.targets()).map(encode).collect())
    }

    /// Records how the rows were read, so that a model reads later tables in the same way.
    #[must_use]
    pub fn with_encoder(self, encoder: Encoder) -> Self {
        Self { labels: self.labels.with_encoder(encoder), ..self }
    }

    /// Gives each row a weight. A row of weight zero is excluded from training.
    ///
    /// # Errors
    ///
    /// If there is not one weight per row, if a weight fails [`is_weight`](Self::is_weight), or if
    /// all are zero.
    pub fn with_weights(self, weights: impl Into<Vec<f64>>) -> Result<Self> {
        Ok(Self { labels: self.labels.with_weights(weights)?, ..self })
    }

    /// Whether a number can be a weight: zero, or from 1e-100 to 1e100.
    pub fn is_weight(weight: f64) -> bool {
        labels::is_weight(weight)
    }

    /// Reorders the classes. A tied prediction goes to the first class in `order`.
    ///
    /// # Errors
    ///
    /// If there are several targets or the target is numeric, or if `order` lacks a class or
    /// exceeds [`Schema::MAX_CLASSES`].
    pub fn with_classes(self, order: Levels) -> Result<Self> {
        self.schema().require_single_target("with_classes (unlike with_target_classes)")?;
        self.with_target_classes(0, order)
    }

    /// As [`with_classes`](Self::with_classes), for the target at `index`.
    ///
    /// # Errors
    ///
    /// If `index` is out of range or the target is numeric, or if `order` lacks a class or exceeds
    /// [`Schema::MAX_CLASSES`].
    pub fn with_target_classes(self, index: usize, order: Levels) -> Result<Self> {
        Ok(Self { labels: self.labels.with_target_classes(index, order)?, ..self })
    }

    /// A copy of the given rows, with the same schema.
    ///
    /// # Errors
    ///
    /// If `rows` is empty, has an index out of range, or selects only rows of weight zero.
    pub fn select(&self, rows: &[usize]) -> Result<Dataset<'static>> {
        Ok(Dataset { labels: self.labels.select(rows)?, rows: self.rows.select(rows) })
    }

    /// Everything but the feature values.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The names and kinds of the features and the target.
    pub fn schema(&self) -> &Arc<Schema> {
        self.labels.schema()
    }

    /// The feature values.
    pub fn features(&self) -> &Rows<'a> {
        &self.rows
    }

    /// The target, or the first of several [`targets`](Self::targets).
    pub fn target(&self) -> &Column {
        self.labels.target()
    }

    /// The targets, in the order of the schema. They have no missing values.
    pub fn targets(&self) -> &[Column] {
        self.labels.targets()
    }

    /// The row weights, if any were given.
    pub fn weights(&self) -> Option<&[f64]> {
        self.labels.weights()
    }

    /// The weight of a row: one, unless weights were given.
    ///
    /// # Panics
    ///
    /// If the dataset has weights and `row` is out of range.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.labels.weight(row)
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.labels.n_rows()
    }

    /// A copy of one feature.
    ///
    /// # Panics
    ///
    /// If `feature` is out of range.
    pub fn column(&self, feature: usize) -> Column {
        self.copy_column(feature, self.schema().features()[feature].kind.levels())
    }

    /// The feature as codes of `levels`, or as numbers if `levels` is `None`.
    pub(crate) fn copy_column(&self, feature: usize, levels: Option<&Levels>) -> Column {
        let values = (0..self.n_rows()).map(|row| self.rows.get(row, feature));
        let Some(levels) = levels else {
            return Column::Numeric(values.collect());
        };
        let code = |value| Levels::code_in(value, levels.len()).unwrap_or(Levels::MISSING);
        Column::Categorical { levels: levels.clone(), codes: values.map(code).collect() }
    }
}
