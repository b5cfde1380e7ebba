//! The part of a dataset that stays in memory when its feature values do not.

use std::sync::Arc;

use crate::encoder::Encoder;
use crate::{Column, Error, Field, Levels, Result, Schema};

/// Targets and weights are squared and summed; within this magnitude nothing overflows.
const MAX_MAGNITUDE: f64 = 1e100;
pub(crate) const MAX_ROWS: usize = 500_000_000;

/// The schema, the targets and the row weights of a [`Dataset`](crate::Dataset): everything but the
/// feature values.
#[derive(Clone, Debug)]
pub struct Labels {
    schema: Arc<Schema>,
    /// One for each target of `schema`.
    targets: Vec<Column>,
    weights: Option<Vec<f64>>,
}

impl Labels {
    /// The labels of a table with these `features`, `row_count` rows and named `targets`.
    ///
    /// # Errors
    ///
    /// As [`Dataset::with_targets`](crate::Dataset::with_targets).
    pub fn new(
        features: Vec<Field>,
        row_count: usize,
        targets: impl IntoIterator<Item = (impl Into<String>, Column)>,
    ) -> Result<Self> {
        let (fields, targets) = validate_targets(targets, row_count)?;
        Ok(Self { schema: Schema::with_targets(features, fields)?.into(), targets, weights: None })
    }

    pub(crate) fn replace_targets(
        self,
        targets: impl IntoIterator<Item = (impl Into<String>, Column)>,
    ) -> Result<Self> {
        let (fields, targets) = validate_targets(targets, self.n_rows())?;
        Ok(Self { schema: Arc::new(self.schema.replace_targets(fields)?), targets, ..self })
    }

    pub(crate) fn select_target(&self, index: usize) -> Result<Self> {
        Ok(Self {
            schema: Arc::new(self.schema.select_target(index)?),
            targets: vec![self.targets[index].clone()],
            weights: self.weights.clone(),
        })
    }

    /// As [`Dataset::with_encoder`](crate::Dataset::with_encoder).
    #[must_use]
    pub fn with_encoder(mut self, encoder: Encoder) -> Self {
        self.schema = Arc::new(Arc::unwrap_or_clone(self.schema).with_encoder(encoder));
        self
    }

    /// Gives each row a weight.
    ///
    /// # Errors
    ///
    /// As [`Dataset::with_weights`](crate::Dataset::with_weights).
    pub fn with_weights(mut self, weights: impl Into<Vec<f64>>) -> Result<Self> {
        let weights = weights.into();
        check_weights(&weights, self.n_rows())?;
        if weights.iter().all(|&weight| weight == 0.0) {
            return Err(Error::ZeroWeights);
        }
        self.weights = Some(weights);
        Ok(self)
    }

    /// Reorders the classes of the target at `index`.
    ///
    /// # Errors
    ///
    /// As [`Dataset::with_target_classes`](crate::Dataset::with_target_classes).
    pub fn with_target_classes(mut self, index: usize, order: Levels) -> Result<Self> {
        Error::require_target_index(index, self.targets.len())?;
        let mut fields = self.schema.targets().to_vec();
        let Column::Categorical { levels, codes } = &self.targets[index] else {
            let name = fields.swap_remove(index).name;
            return Err(Error::WrongKind { name, expected: "categorical to have classes" });
        };
        for class in levels.names() {
            order.class_code(class)?;
        }
        let codes = levels.recode(codes, &order);
        self.targets[index] = Column::Categorical { codes, levels: order };
        fields[index].kind = self.targets[index].kind();
        self.schema = Arc::new(self.schema.replace_targets(fields)?);
        Ok(self)
    }

    /// A copy of the given rows, with the same schema.
    ///
    /// # Errors
    ///
    /// As [`Dataset::select`](crate::Dataset::select).
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        if rows.is_empty() {
            return Err(Error::NoRows);
        }
        if let Some(&row) = rows.iter().find(|&&row| row >= self.n_rows()) {
            return Err(Error::RowOutOfRange { row, rows: self.n_rows() });
        }
        let targets = self.targets.iter().map(|target| target.select(rows)).collect();
        let subset = Self { schema: self.schema.clone(), targets, weights: None };
        match &self.weights {
            Some(weights) => {
                subset.with_weights(Vec::from_iter(rows.iter().map(|&row| weights[row])))
            }
            None => Ok(subset),
        }
    }

    /// The names and kinds of the features and the targets.
    #[inline]
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The target, or the first of several [`targets`](Self::targets).
    #[inline]
    pub fn target(&self) -> &Column {
        &self.targets[0]
    }

    /// The targets, in the order of the schema. They have no missing values.
    #[inline]
    pub fn targets(&self) -> &[Column] {
        &self.targets
    }

    /// The row weights, if any were given.
    #[inline]
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The weight of a row: one, unless weights were given.
    ///
    /// # Panics
    ///
    /// If there are weights and `row` is out of range.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The number of rows.
    #[inline]
    pub fn n_rows(&self) -> usize {
        self.targets[0].len()
    }
}

pub(crate) fn is_weight(weight: f64) -> bool {
    weight == 0.0 || (1.0 / MAX_MAGNITUDE..=MAX_MAGNITUDE).contains(&weight)
}

pub(crate) fn check_weights(weights: &[f64], row_count: usize) -> Result<()> {
    Error::require_length("the list of weights", row_count, weights.len())?;
    let invalid_row = weights.iter().position(|&weight| !is_weight(weight));
    invalid_row.map_or(Ok(()), |row| Err(Error::BadWeight { row, value: weights[row] }))
}

/// Checks named `targets` of `row_count` rows, and returns their fields and columns.
fn validate_targets(
    targets: impl IntoIterator<Item = (impl Into<String>, Column)>,
    row_count: usize,
) -> Result<(Vec<Field>, Vec<Column>)> {
    let to_field = |(name, target): (String, Column)| {
        Error::require_length("the target", row_count, target.len())?;
        if target.is_empty() {
            return Err(Error::NoRows);
        }
        Error::require_at_most("rows", row_count, MAX_ROWS)?;
        target.check_codes(&name)?;
        if let Some(row) = (0..row_count).find(|&row| target.is_missing(row)) {
            return Err(Error::MissingTarget { row });
        }
        let numbers = target.numbers().unwrap_or_default();
        if let Some(row) = numbers.iter().position(|value| value.abs() > MAX_MAGNITUDE) {
            return Err(Error::TargetOutOfRange { row, value: numbers[row] });
        }
        Ok((Field { name, kind: target.kind() }, target))
    };
    targets.into_iter().map(|(name, target)| (name.into(), target)).map(to_field).collect()
}
