//! The target of a training file: its task, and its classes or numbers.

use arboret_data::encoder::{ColumnFormat, DeclaredType, InferredColumn, Note, is_number};
use arboret_data::{Column, Kind, Levels, Schema};

use crate::raw_column::{ColumnContext, RawColumn};
use crate::{ErrorKind, Result, Task};

/// Up to this many distinct integers could be classes as well as quantities.
const MAX_AMBIGUOUS_VALUES: usize = 30;
/// More classes than this that are all numbers indicate a regression target.
const MAX_NUMERIC_CLASSES: usize = 1000;
/// From 2^53, consecutive integers have the same double.
const INEXACT_INTEGERS: std::ops::Range<f64> = (1_u64 << 53) as f64..f64::INFINITY;

/// A training target, which may still have missing values.
pub(crate) struct Target {
    pub column: Column,
    pub format: ColumnFormat,
    pub notes: Vec<Note>,
}

pub(crate) struct TargetReader<'a> {
    pub context: ColumnContext<'a>,
    /// See `TrainOptions::prefers_regression`.
    pub prefers_regression: bool,
}

impl TargetReader<'_> {
    /// `classes` lists every class, or is empty.
    pub fn read(
        &self,
        mut values: RawColumn<'_>,
        task: Option<Task>,
        classes: &[String],
    ) -> Result<Target> {
        let mut encoded = match task {
            Some(Task::Classification) if classes.is_empty() => return self.infer_classes(values),
            Some(Task::Classification) => return self.match_classes(values, classes),
            Some(Task::Regression) => values.require_numbers(self.context)?,
            None => match values.infer_ordered(self.context, true)? {
                Some(column) if column.inferred.field.kind == Kind::Numeric => column,
                Some(_) => return Err(ErrorKind::DateTarget.into()),
                None => return self.infer_classes(values),
            },
        };
        let numbers = encoded.take_numbers()?;
        let InferredColumn { format, notes, .. } = encoded.inferred;
        let may_be_classes = task.is_none() && !self.prefers_regression;
        let classes = if may_be_classes { convert_two_values(&numbers)? } else { None };
        match classes {
            // Classes are matched by their text, so they keep their unit.
            Some(column) if format.unit.is_some() => {
                drop((column, numbers));
                self.infer_classes(values)
            }
            Some(column) => Ok(Target { column, format: ColumnFormat::default(), notes }),
            None => Ok(Target { column: Column::Numeric(numbers), format, notes }),
        }
    }

    fn infer_classes(&self, mut values: RawColumn<'_>) -> Result<Target> {
        let ColumnContext { name, inference, .. } = self.context;
        let dictionary = values.take_dictionary(self.context)?;
        let categories = inference.infer_categories(name, &dictionary, &DeclaredType::Inferred);
        let categories = categories.map_err(|error| self.context.locate(error))?;
        let (levels, codes) = (categories.levels, categories.codes);
        let are_numbers = levels.names().iter().all(|name| is_number(name));
        let limit = if are_numbers { MAX_NUMERIC_CLASSES } else { Schema::MAX_CLASSES };
        if levels.len() > limit {
            return Err(ErrorKind::TooManyClasses { found: levels.len(), limit }.into());
        }
        let notes = categories.note.map(|kind| Note { column: name.into(), kind });
        let column = Column::Categorical { levels, codes };
        Ok(Target { column, format: ColumnFormat::default(), notes: Vec::from_iter(notes) })
    }

    fn match_classes(&self, mut values: RawColumn<'_>, classes: &[String]) -> Result<Target> {
        let levels = Levels::new(classes.iter().map(|class| class.trim()))?;
        let ColumnContext { name, inference, .. } = self.context;
        let codes = inference.match_listed(name, &values.take_dictionary(self.context)?, &levels);
        let codes = codes.map_err(|error| self.context.locate(error))?;
        let column = Column::Categorical { levels, codes };
        Ok(Target { column, format: ColumnFormat::default(), notes: Vec::new() })
    }
}

/// Rejects named `targets` of which some are numeric and others categorical.
pub(crate) fn require_one_task(targets: &[(&str, Column)]) -> Result<()> {
    let find_name = |is_numeric| {
        let target = targets.iter().find(|(_, column)| column.numbers().is_some() == is_numeric);
        target.map(|&(name, _)| name.to_owned())
    };
    match find_name(true).zip(find_name(false)) {
        Some((numeric, categorical)) => {
            Err(ErrorKind::MixedTargets { numeric, categorical }.into())
        }
        None => Ok(()),
    }
}

/// The classes of a target with at most two distinct numbers; `None` if it is to be regressed.
fn convert_two_values(numbers: &[f64]) -> Result<Option<Column>> {
    let (mut distinct, mut last_two) = (Vec::new(), [f64::NAN; 2]);
    let has_few_values = numbers.iter().all(|&value| {
        // These comparisons do not short-circuit, as the class of a row is unpredictable.
        let is_recent = (value == last_two[0]) | (value == last_two[1]) | value.is_nan();
        if !is_recent && !distinct.contains(&value) {
            // Adding zero turns -0 into 0.
            distinct.push(value + 0.0);
            last_two = [value, last_two[0]];
        }
        distinct.len() <= MAX_AMBIGUOUS_VALUES
    });
    let mut values = distinct.iter().copied();
    if distinct.len() > 2 {
        let is_ambiguous = has_few_values && values.all(|value| value.fract() == 0.0);
        return if is_ambiguous {
            Err(ErrorKind::AmbiguousTask(distinct.len()).into())
        } else {
            Ok(None)
        };
    }
    if values.clone().any(|value| INEXACT_INTEGERS.contains(&value.abs())) {
        return Err(ErrorKind::LongTarget.into());
    }
    let names = Vec::from_iter(values.map(|value| Kind::Numeric.format(value)));
    let levels = Levels::sorted(&names);
    // The levels are sorted by value.
    let minimum = last_two[0].min(last_two[1]);
    let to_code =
        |&value: &f64| if value.is_nan() { Levels::MISSING } else { u32::from(value > minimum) };
    Ok(Some(Column::Categorical { levels, codes: numbers.iter().map(to_code).collect() }))
}
