//! The columns of a training table before and after inference, in memory or on disk.

use std::cell::RefCell;

use arboret_data::encoder::{
    ChunkedColumn, ColumnError, ColumnErrorKind, DeclaredType, Dictionary,
};
use arboret_data::encoder::{Inference, InferredColumn, Value, Values};
use arboret_data::{Kind, Schema};

use crate::column_error::locate_column_error;
use crate::gather::Gathered;
use crate::identifiers::{are_mostly_distinct, is_identifier_text};
use crate::lines::Lines;
use crate::number_sequence::NumberSequence;
use crate::spill::dictionaries::SpilledDictionaries;
use crate::spill::numbers::SpilledNumbers;
use crate::{Error, Result};

/// The requested columns of all rows.
pub(crate) struct RawTable<'a> {
    pub columns: Vec<RawColumn<'a>>,
    pub lines: Box<dyn Lines>,
    pub row_count: usize,
    pub is_spilled: bool,
}

impl From<Gathered> for RawTable<'_> {
    fn from(Gathered { columns, lines }: Gathered) -> Self {
        let columns = columns.into_iter().map(RawColumn::Memory).collect();
        Self { columns, row_count: lines.len(), lines: Box::new(lines), is_spilled: false }
    }
}

/// A column that has not been interpreted yet.
pub(crate) enum RawColumn<'a> {
    Memory(Values),
    /// `mask` selects the rows to read, if not all.
    Numbers {
        numbers: SpilledNumbers<'a>,
        mask: Option<&'a [bool]>,
    },
    Dictionaries(SpilledDictionaries<'a>),
}

pub(crate) struct EncodedColumn<'a> {
    /// It has no numbers if they are `spilled`.
    pub inferred: InferredColumn,
    pub spilled: Option<SpilledNumbers<'a>>,
}

impl From<InferredColumn> for EncodedColumn<'_> {
    fn from(inferred: InferredColumn) -> Self {
        Self { inferred, spilled: None }
    }
}

impl EncodedColumn<'_> {
    pub fn numbers(&self) -> &dyn NumberSequence {
        self.spilled.as_ref().map_or(&self.inferred.numbers, |numbers| numbers)
    }

    pub fn take_numbers(&mut self) -> Result<Vec<f64>> {
        let numbers = std::mem::take(&mut self.inferred.numbers);
        self.spilled.take().map_or_else(|| Ok(numbers.into_vec()), |spilled| spilled.read_all())
    }
}

/// How to interpret a column, and how to locate its errors.
#[derive(Clone, Copy)]
pub(crate) struct ColumnContext<'a> {
    pub name: &'a str,
    pub inference: &'a Inference<'a>,
    /// The lines of the selected rows.
    pub lines: &'a dyn Lines,
    pub is_target: bool,
}

impl ColumnContext<'_> {
    pub fn locate(&self, error: ColumnError) -> Error {
        locate_column_error(error, self.lines, self.is_target)
    }
}

impl<'a> RawColumn<'a> {
    /// All rows, if they are plain numbers.
    pub fn as_numbers(&self) -> Option<&dyn NumberSequence> {
        match self {
            Self::Memory(Values::Numbers(numbers)) => Some(numbers),
            Self::Numbers { numbers, .. } => Some(numbers),
            _ => None,
        }
    }

    /// The value of the first row, unless the column holds plain numbers.
    pub fn read_first_value(&self) -> Option<Value> {
        match self {
            Self::Memory(Values::Dictionary(dictionary)) => Some(dictionary.get(0).clone()),
            Self::Dictionaries(column) => {
                Some(column.read_chunks().find(|chunk| chunk.row_count() > 0)?.get(0).clone())
            }
            _ => None,
        }
    }

    /// The rows for which `mask` is true; all if there is none.
    pub fn filter_rows(self, mask: Option<&'a [bool]>) -> Self {
        match (self, mask) {
            (column, None) => column,
            (Self::Memory(values), Some(mask)) => Self::Memory(values.filter_rows(mask)),
            (Self::Numbers { numbers, .. }, mask) => Self::Numbers { numbers, mask },
            (Self::Dictionaries(mut column), mask) => {
                column.mask = mask;
                Self::Dictionaries(column)
            }
        }
    }

    /// As [`Inference::infer_ordered`].
    pub fn infer_ordered(
        &mut self,
        context: ColumnContext<'_>,
        may_be_classes: bool,
    ) -> Result<Option<EncodedColumn<'a>>> {
        let ColumnContext { name, inference, .. } = context;
        match self {
            Self::Memory(values) => {
                let inferred = inference.infer_ordered(name, values, may_be_classes);
                Ok(inferred.map_err(|error| context.locate(error))?.map(Into::into))
            }
            Self::Numbers { numbers, mask } => encode_numbers(numbers, *mask, context).map(Some),
            Self::Dictionaries(column) => {
                let (inferred, numbers) = write_encoded(column, context, |write_numbers| {
                    inference.infer_ordered_chunks(name, column, may_be_classes, write_numbers)
                })?;
                Ok(inferred.map(|inferred| EncodedColumn { inferred, spilled: Some(numbers) }))
            }
        }
    }

    /// As [`Inference::require_numbers`].
    pub fn require_numbers(&mut self, context: ColumnContext<'_>) -> Result<EncodedColumn<'a>> {
        let require_numbers = |values: &mut Values| {
            let inferred = context.inference.require_numbers(context.name, values);
            inferred.map(Into::into).map_err(|error| context.locate(error))
        };
        match self {
            Self::Memory(values) => require_numbers(values),
            _ => match self.infer_ordered(context, false)? {
                Some(column) if column.inferred.field.kind == Kind::Numeric => Ok(column),
                _ => require_numbers(&mut self.take_dictionary(context)?.into()),
            },
        }
    }

    /// The whole column in memory. It may leave `self` empty.
    pub fn take_dictionary(&mut self, context: ColumnContext<'_>) -> Result<Dictionary> {
        match self {
            Self::Memory(values) => {
                Ok(std::mem::replace(values, Vec::new().into()).into_dictionary())
            }
            Self::Numbers { numbers, mask } => Ok(Values::from(numbers.read_all()?)
                .filter_rows(mask.unwrap_or_default())
                .into_dictionary()),
            Self::Dictionaries(column) => {
                let distinct = match column.collect_few_distinct() {
                    Some(distinct) => distinct,
                    None => {
                        column
                            .collect_many_distinct(column.count_present(context.inference)?.bytes)?
                            .0
                    }
                };
                let dictionary = distinct.into_dictionary(column, column.row_count());
                column.workspace.check().map(|()| dictionary)
            }
        }
    }

    /// As [`Inference::infer_categorical`]; `None` if the column `may_be_identifier` and is one.
    pub fn infer_categorical(
        mut self,
        context: ColumnContext<'_>,
        declared: &DeclaredType,
        may_be_identifier: bool,
    ) -> Result<Option<EncodedColumn<'a>>> {
        let ColumnContext { name, inference, .. } = context;
        let Self::Dictionaries(column) = self else {
            let dictionary = self.take_dictionary(context)?;
            if may_be_identifier && is_identifier_text(&dictionary, inference) {
                return Ok(None);
            }
            let inferred = inference.infer_categorical(name, &dictionary, declared);
            return Ok(Some(inferred.map_err(|error| context.locate(error))?.into()));
        };
        let is_identifier = |(distinct_count, row_count)| {
            may_be_identifier && are_mostly_distinct(distinct_count, row_count)
        };
        let (distinct, _reservation) = match column.collect_few_distinct() {
            Some(distinct) if is_identifier(inference.count_present_distinct(&distinct)) => {
                return Ok(None);
            }
            Some(distinct) => (distinct, None),
            None => {
                let present = column.count_present(inference)?;
                if is_identifier((present.distinct_count, present.row_count)) {
                    return Ok(None);
                }
                if present.distinct_count > Schema::MAX_LEVELS {
                    let kind = ColumnErrorKind::TooManyCategories(Schema::MAX_LEVELS);
                    return Err(context.locate(ColumnError {
                        column: name.into(),
                        row: None,
                        kind,
                    }));
                }
                let (distinct, reservation) = column.collect_many_distinct(present.bytes)?;
                (distinct, Some(reservation))
            }
        };
        let (inferred, numbers) = write_encoded(&column, context, |write_numbers| {
            inference.infer_categorical_chunks(name, &column, &distinct, declared, write_numbers)
        })?;
        Ok(Some(EncodedColumn { inferred, spilled: Some(numbers) }))
    }
}

/// The result of `encode`, and the feature values that it passes to its argument.
fn write_encoded<'a, T>(
    column: &SpilledDictionaries<'a>,
    context: ColumnContext<'_>,
    encode: impl FnOnce(&dyn Fn(&[f64])) -> Result<T, ColumnError>,
) -> Result<(T, SpilledNumbers<'a>)> {
    let output = RefCell::new(SpilledNumbers::create_output(column.workspace)?);
    let result = encode(&|numbers| output.borrow_mut().append(numbers));
    column.workspace.check()?;
    Ok((result.map_err(|error| context.locate(error))?, output.into_inner()))
}

/// Takes `numbers` as they are, unless `mask` removes rows or a missing marker occurs among them.
fn encode_numbers<'a>(
    numbers: &mut SpilledNumbers<'a>,
    mask: Option<&[bool]>,
    context: ColumnContext<'_>,
) -> Result<EncodedColumn<'a>> {
    const BLOCK_ROWS: usize = 1 << 15;
    let encode_block = |block: Values| RawColumn::Memory(block).require_numbers(context);
    let markers =
        Vec::from_iter(context.inference.notation().markers().list_values(&Kind::Numeric));
    let mut output = SpilledNumbers::create_output(numbers.workspace)?;
    if mask.is_some()
        || !markers.is_empty() && numbers.iter().any(|number| markers.contains(&number))
    {
        for (start, block) in numbers.read_blocks(BLOCK_ROWS) {
            let block_mask = mask.map_or(&[][..], |mask| &mask[start..start + block.len()]);
            output.append(
                &encode_block(Values::from(block).filter_rows(block_mask))?.take_numbers()?,
            );
        }
    } else {
        std::mem::swap(numbers, &mut output);
    }
    numbers.workspace.check()?;
    Ok(EncodedColumn { inferred: encode_block(Vec::new().into())?.inferred, spilled: Some(output) })
}
