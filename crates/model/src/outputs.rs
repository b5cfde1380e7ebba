use std::ops::Range;

use arboret_data::metrics::{DecisionRule, argmax};
use arboret_data::{Column, Error as DataError, Levels, Schema};
use ndarray::{Array2, s};
use rayon::prelude::*;

use crate::{Calibration, Result};

/// The subject of the error that `predict` returns for several targets.
pub(crate) const PREDICT: &str = "predict (unlike predict_targets)";

const MIN_VALUES_PER_TASK: usize = 20_000;

/// The class probabilities or the regression value of each row and target, averaged over trees. A
/// row that no tree predicted, such as one that is never out of bag, holds NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Outputs {
    /// The classes of each target. Empty for regression.
    classes: Vec<Levels>,
    /// In row-major order.
    values: Array2<f64>,
    /// Valid for `classes`, of which there is then one entry.
    decision_rule: Option<DecisionRule>,
}

impl Outputs {
    /// The outputs of a model of `schema`, from `values` in row-major order.
    ///
    /// # Errors
    ///
    /// If the number of `values` is not a multiple of [`Schema::n_outputs`].
    pub fn new(schema: &Schema, values: Vec<f64>) -> Result<Self> {
        let (len, width) = (values.len(), schema.n_outputs());
        let expected = format_args!("a multiple of {width}");
        DataError::require(len.is_multiple_of(width), "the number of values", len, expected)?;
        Ok(Self::from_values(schema, values))
    }

    /// Wraps row-major `values`, with `schema.n_outputs()` for each row.
    pub(crate) fn from_values(schema: &Schema, values: Vec<f64>) -> Self {
        let shape = (values.len() / schema.n_outputs(), schema.n_outputs());
        let values = Array2::from_shape_vec(shape, values).expect("`values` holds whole rows");
        let classes = schema.targets().iter().filter_map(|target| target.kind.levels());
        Self { classes: classes.cloned().collect(), values, decision_rule: None }
    }

    /// `rule` must be valid for the schema of these outputs.
    pub(crate) fn with_checked_rule(self, rule: Option<DecisionRule>) -> Self {
        Self { decision_rule: rule, ..self }
    }

    /// Replaces the rule by which [`predictions`](Self::predictions) selects a class. `schema` is
    /// that of the model.
    ///
    /// # Errors
    ///
    /// If `rule` does not suit `schema`, or the outputs are of another schema.
    pub fn with_decision_rule(self, schema: &Schema, rule: Option<DecisionRule>) -> Result<Self> {
        self.check_schema(schema)?;
        rule.as_ref().map_or(Ok(()), |rule| rule.check(schema))?;
        Ok(self.with_checked_rule(rule))
    }

    /// The rule by which [`predictions`](Self::predictions) selects a class.
    pub fn decision_rule(&self) -> Option<&DecisionRule> {
        self.decision_rule.as_ref()
    }

    pub(crate) fn check_schema(&self, schema: &Schema) -> Result<()> {
        let classes = schema.targets().iter().filter_map(|target| target.kind.levels());
        let is_match = self.values.ncols() == schema.n_outputs() && classes.eq(&self.classes);
        let expected = "that of the model that gave the outputs";
        Ok(DataError::require(is_match, "the target", &schema.target().name, expected)?)
    }

    pub(crate) fn calibrate(&mut self, calibration: Calibration) {
        let width = self.values.ncols();
        let values = self.values.as_slice_mut().expect("`values` is in row-major order");
        if values.len() <= MIN_VALUES_PER_TASK {
            return values.chunks_mut(width).for_each(|row| calibration.apply(row));
        }
        let rows = values.par_chunks_mut(width).with_min_len(MIN_VALUES_PER_TASK.div_ceil(width));
        rows.for_each(|row| calibration.apply(row));
    }

    /// The predicted class or value of each row. The class is that of the
    /// [decision rule](Self::decision_rule), or else the most probable, the first in a tie.
    ///
    /// # Panics
    ///
    /// If there are several targets; use [`predict_targets`](Self::predict_targets) for those.
    pub fn predictions(&self) -> Column {
        assert!(self.count_targets() == 1, "there are several targets; call `predict_targets`");
        self.predict_target(0, 0..self.values.ncols())
    }

    /// As [`predictions`](Self::predictions), without copying regression values.
    pub(crate) fn into_predictions(self) -> Column {
        match self.classes.is_empty() && self.values.ncols() == 1 {
            true => Column::Numeric(self.values.into_raw_vec_and_offset().0),
            false => self.predictions(),
        }
    }

    /// The [`predictions`](Self::predictions) of each target.
    pub fn predict_targets(&self) -> Vec<Column> {
        let ranges = self.list_output_ranges().enumerate();
        ranges.map(|(index, outputs)| self.predict_target(index, outputs)).collect()
    }

    /// A copy of the outputs of the target at `index`.
    ///
    /// # Errors
    ///
    /// If `index` is out of range.
    pub fn select_target(&self, index: usize) -> Result<Self> {
        DataError::require_target_index(index, self.count_targets())?;
        let outputs = self.list_output_ranges().nth(index).unwrap_or_default();
        let values = self.values.slice(s![.., outputs]).as_standard_layout().into_owned();
        let classes = self.classes.get(index).into_iter().cloned().collect();
        Ok(Self { classes, values, decision_rule: self.decision_rule.clone() })
    }

    fn count_targets(&self) -> usize {
        if self.classes.is_empty() { self.values.ncols() } else { self.classes.len() }
    }

    fn list_output_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.count_targets()).scan(0, |end, index| {
            let start = *end;
            *end += self.classes.get(index).map_or(1, Levels::len);
            Some(start..*end)
        })
    }

    fn predict_target(&self, index: usize, outputs: Range<usize>) -> Column {
        let Some(levels) = self.classes.get(index).cloned() else {
            return Column::Numeric(self.values.column(index).to_vec());
        };
        let select_code = |row: &[f64]| match row[outputs.start].is_nan() {
            true => Levels::MISSING,
            false => select_class(&row[outputs.clone()], self.decision_rule.as_ref()) as u32,
        };
        let rows = self.values.as_slice().unwrap_or_default().par_chunks(self.values.ncols());
        let min_rows = MIN_VALUES_PER_TASK.div_ceil(levels.len());
        Column::Categorical {
            codes: rows.with_min_len(min_rows).map(select_code).collect(),
            levels,
        }
    }

    /// The index of the first maximum of `probabilities`.
    pub fn winner<'a>(probabilities: impl IntoIterator<Item = &'a f64>) -> usize {
        argmax(probabilities)
    }

    /// One row for each input row, and one column for each class or a single one for regression.
    /// Several targets have their columns [side by side](Schema::output_range).
    pub fn values(&self) -> &Array2<f64> {
        &self.values
    }

    /// As [`values`](Self::values), by value.
    pub fn into_values(self) -> Array2<f64> {
        self.values
    }

    /// The class probabilities, in the schema's order of classes.
    ///
    /// # Errors
    ///
    /// If the target is numeric, or there are several.
    pub fn into_probabilities(self) -> Result<Array2<f64>> {
        (!self.classes.is_empty()).ok_or(DataError::NeedsClasses("predicting probabilities"))?;
        let subject = "predict_proba (unlike outputs and predict_targets)";
        DataError::require_single_target(subject, self.classes.len())?;
        Ok(self.values)
    }
}

/// The class that `rule` selects for one target's `probabilities`, or else the most probable one.
#[inline]
pub(crate) fn select_class(probabilities: &[f64], rule: Option<&DecisionRule>) -> usize {
    rule.map_or_else(|| argmax(probabilities), |rule| rule.select_class(probabilities))
}
