//! The column that assigns the rows of a training table to cross-validation folds.

use arboret_data::Kind;
use arboret_data::encoder::{DeclaredType, Inference, Values};

use crate::column_error::locate_column_error;
use crate::gather::ColumnRequest;
use crate::labelled::LabelledRows;
use crate::lines::Lines;
use crate::roles::Role;
use crate::{Error, ErrorKind, OptionName, Reader, Result, TrainOptions};

/// The column of `group_by` or `order_by`.
pub(crate) struct FoldColumn {
    option: OptionName,
    declared: DeclaredType,
    pub request: ColumnRequest,
    /// Whether `include` makes it a feature too.
    pub is_included: bool,
}

impl Reader {
    pub(crate) fn find_fold_column(
        &self,
        options: &TrainOptions,
        roles: &[Role],
    ) -> Result<Option<FoldColumn>> {
        let (option, name) = match (&options.group_by, &options.order_by) {
            (None, None) => return Ok(None),
            (Some(name), None) => (OptionName::GroupBy, name),
            (None, Some(name)) => (OptionName::OrderBy, name),
            (Some(_), Some(name)) => {
                let (option, expected) = (OptionName::OrderBy, "omitted if the rows are grouped");
                return Err(
                    ErrorKind::InvalidOption { option, value: name.clone(), expected }.into()
                );
            }
        };
        let column = self.find(name)?;
        if roles[column] == Role::Target {
            let kind = ErrorKind::ConflictingRoles { first: option, second: OptionName::Target };
            return Err(Error::from(kind).in_column(name));
        }
        let declared = match roles[column].get_declared_type(self.get_declared_type(column)) {
            _ if option == OptionName::GroupBy => DeclaredType::Categorical,
            ordinal @ DeclaredType::Ordinal(_) => ordinal,
            _ => DeclaredType::Inferred,
        };
        let names_column =
            |name: &String| self.find_all(name).is_ok_and(|columns| columns.contains(&column));
        Ok(Some(FoldColumn {
            option,
            request: ColumnRequest::new(column, declared != DeclaredType::Inferred),
            declared,
            is_included: options.include.iter().any(names_column),
        }))
    }
}

impl FoldColumn {
    /// One key for each of the `labelled` rows: the index of its group, or its sort key.
    pub fn read_keys(
        &self,
        name: &str,
        values: Values,
        labelled: &LabelledRows<'_>,
        inference: &Inference<'_>,
    ) -> Result<Vec<f64>> {
        let column = inference
            .infer_column(name, values.filter_rows(&labelled.mask), &self.declared)
            .map_err(|error| locate_column_error(error, labelled, false))?;
        if self.option == OptionName::OrderBy && matches!(column.field.kind, Kind::Categorical(_)) {
            return Err(Error::from(ErrorKind::UnorderedFoldKeys).in_column(name));
        }
        let keys = Vec::from_iter(column.numbers.iter());
        let Some(row) = keys.iter().position(|key| key.is_nan()) else { return Ok(keys) };
        Err(ErrorKind::MissingFoldKey(self.option).on_line(labelled.get_line(row)).in_column(name))
    }
}
