//! Reading a cost matrix: a row for each actual class, and a column for each predicted class.

use std::path::Path;

use arboret_data::Levels;
use arboret_data::encoder::{CategoryMatch, CategoryMatcher, Inference, Notation, Value};
use arboret_data::encoder::{fold_spelling, truncate_for_message};
use arboret_data::metrics::CostMatrix;

use crate::column_error::locate_column_error;
use crate::gather::{ColumnRequest, Gathered};
use crate::{CostError, ErrorKind, ReadOptions, Reader, Result};

/// Reads the cost matrix of `classes` from a table in any supported format.
///
/// One column holds the actual classes, and one is named after each predicted class. Rows and
/// columns may be in any order, and further columns are ignored. An empty cell on the diagonal is 0.
///
/// ```text
/// actual,bad,good
/// bad,0,5
/// good,1,0
/// ```
///
/// # Errors
///
/// If the file cannot be read, a class is unknown, absent or repeated, or a cost is invalid.
pub fn read_cost_matrix(path: impl AsRef<Path>, classes: &Levels) -> Result<CostMatrix> {
    // A class may be named "total". A row of totals is rejected as an unknown class.
    let mut reader = ReadOptions { no_totals: true, ..ReadOptions::default() }.open(path)?;
    reader.read_costs(classes).map_err(|error| reader.locate(error))
}

/// Assigns each class to the one row, or the one column, that names it.
struct ClassPositions<'a> {
    classes: &'a Levels,
    matcher: CategoryMatcher,
    notation: &'a Notation,
    /// "row" or "column".
    axis: &'static str,
    positions: Vec<Option<usize>>,
}

impl<'a> ClassPositions<'a> {
    fn new(classes: &'a Levels, notation: &'a Notation, axis: &'static str) -> Self {
        let (matcher, positions) = (CategoryMatcher::new(classes), vec![None; classes.len()]);
        Self { classes, matcher, notation, axis, positions }
    }

    fn find_class(&self, label: &Value) -> Option<usize> {
        match self.matcher.match_value(label, self.notation) {
            CategoryMatch::Known(code) => Some(code as usize),
            CategoryMatch::Missing | CategoryMatch::Unknown => None,
        }
    }

    fn insert(&mut self, label: &Value, position: usize) -> Result<(), ErrorKind> {
        let (name, axis) = (truncate_for_message(&label.to_text()), self.axis);
        let Some(class) = self.find_class(label) else {
            let known = self.classes.names().to_vec();
            return Err(
                CostError::UnknownClass(arboret_data::Error::UnknownClass { name, known }).into()
            );
        };
        match self.positions[class].replace(position) {
            Some(_) => Err(CostError::RepeatedClass { name, axis }.into()),
            None => Ok(()),
        }
    }

    /// The position of each class, in the order of the classes.
    fn into_positions(self) -> Result<Vec<usize>, CostError> {
        let axis = self.axis;
        let require_position = |(position, name): (&Option<usize>, &String)| {
            position
                .ok_or_else(|| CostError::AbsentClass { name: truncate_for_message(name), axis })
        };
        self.positions.iter().zip(self.classes.names()).map(require_position).collect()
    }
}

impl Reader {
    fn read_costs(&mut self, classes: &Levels) -> Result<CostMatrix> {
        let (notation, names) = (self.take_notation(), self.names().to_vec());
        let mut columns = ClassPositions::new(classes, &notation, "column");
        let mut requests = Vec::new();
        for (column, name) in names.iter().enumerate() {
            let name = Value::Text(name.as_str().into());
            let is_class = columns.find_class(&name).is_some();
            if is_class {
                columns.insert(&name, column).map_err(|kind| self.locate_in_header(kind))?;
            }
            requests.push(ColumnRequest::new(column, !is_class));
        }
        let column_positions = columns.into_positions()?;
        let Gathered { columns, lines } = self.gather_all(&requests, &notation)?;

        // The other columns may be a saved index or remarks, besides the actual classes.
        let mut rows = ClassPositions::new(classes, &notation, "row");
        let others = (0..names.len()).rev().filter(|&column| requests[column].needs_dictionary);
        let (label_column, labels) = others
            .map(|column| (column, columns[column].clone().into_dictionary()))
            .max_by_key(|(column, labels)| {
                let matches = labels.values().iter().filter_map(|label| rows.find_class(label));
                (matches.count(), !self.is_unnamed(*column))
            })
            .ok_or(CostError::NoActualClasses)?;
        if fold_spelling(&names[label_column]).starts_with("pred") {
            let kind = CostError::Transposed(truncate_for_message(&names[label_column]));
            return Err(self.locate_in_header(kind.into()));
        }
        for (row, &line) in lines.iter().enumerate() {
            rows.insert(labels.get(row), row).map_err(|kind| kind.on_line(line))?;
        }
        let row_positions = rows.into_positions()?;

        let parse_column = |&column: &usize| {
            let mut values = columns[column].clone();
            let parsed = Inference::new(&notation).require_numbers(&names[column], &mut values);
            let parsed = parsed.map_err(|error| locate_column_error(error, &lines, false))?;
            Ok(Vec::from_iter(parsed.numbers.iter()))
        };
        let cells: Vec<_> = column_positions.iter().map(parse_column).collect::<Result<_>>()?;
        let mut costs = vec![Vec::new(); classes.len()];
        for (actual, &row) in row_positions.iter().enumerate() {
            for (predicted, &column) in column_positions.iter().enumerate() {
                let cost = cells[predicted][row];
                let cost = if cost.is_nan() && actual == predicted { 0.0 } else { cost };
                let error = match cost {
                    0.0.. => None,
                    ..0.0 => Some(CostError::NegativeCost(cost)),
                    _ => Some(CostError::MissingCost),
                };
                if let Some(kind) = error.map(ErrorKind::from) {
                    return Err(kind.on_line(lines[row]).in_column(&names[column]));
                }
                costs[actual].push(cost);
            }
        }
        Ok(CostMatrix::new(costs)?)
    }
}
