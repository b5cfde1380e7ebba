//! The fast path of prediction: one pass from Arrow arrays to feature values, with no dictionary.
//!
//! It encodes plain numbers, and values that are exactly a category. All other values, which
//! include those that cause a warning or an error, are left to the `TableEncoder`.

use arboret::Levels;
use arboret::data::encoder::{CategoryMatch, CategoryMatcher, Encoder, MissingMarkers, Notation};
use arboret::data::{Field, Kind};
use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowDictionaryKeyType, Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, DictionaryArray, UInt64Array};
use arrow_array::{downcast_dictionary_array, downcast_integer_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;
use arrow_select::{dictionary::garbage_collect_any_dictionary, take::take};
use rayon::prelude::*;

/// A longer array is divided among threads. It must be at least `encoding::MIN_POOLED_CELLS`.
const BLOCK_ROWS: usize = 1 << 14;
/// The output for a value that is not exactly a category.
const UNMATCHED: f64 = Levels::UNKNOWN;

/// The rows of a column that [`encode_column`] did not encode.
#[derive(Default)]
pub struct Remainder {
    /// Their indices, in ascending order.
    pub rows: Vec<usize>,
    /// Their values.
    pub chunks: Vec<ArrayRef>,
}

/// Writes the feature values of `chunks` to `output`, without replacing numeric missing markers.
/// It returns `None` if the whole column needs the `TableEncoder`.
pub fn encode_column(
    chunks: &[ArrayRef],
    field: &Field,
    encoder: &Encoder,
    mut output: &mut [f64],
) -> Option<Remainder> {
    let matcher = match field.kind.categories() {
        Some(levels) => {
            Some(ExactMatcher { matcher: CategoryMatcher::new(levels), markers: &encoder.markers })
        }
        // The encoder warns of plain numbers in a column of percentages.
        None if field.kind == Kind::Numeric && encoder.get_format(&field.name).unit.is_none() => {
            None
        }
        None => return None,
    };
    let (mut remainder, mut first_row) = (Remainder::default(), 0);
    for chunk in chunks {
        let output = output.split_off_mut(..chunk.len())?;
        let Some(matcher) = &matcher else {
            write_blocks(chunk, output, write_numbers)?;
            continue;
        };
        matcher.write_matches(chunk, output)?;
        if output.contains(&UNMATCHED) {
            let rows = Vec::from_iter((0..output.len()).filter(|&row| output[row] == UNMATCHED));
            let indices = UInt64Array::from_iter_values(rows.iter().map(|&row| row as u64));
            let mut values = take(chunk, &indices, None).ok()?;
            if let Some(dictionary) = values.as_any_dictionary_opt() {
                // A warning's examples follow the order of the dictionaries, unused values included.
                if chunks.len() > 1 {
                    return None;
                }
                values = garbage_collect_any_dictionary(dictionary).ok()?;
            }
            remainder.rows.extend(rows.iter().map(|row| first_row + row));
            remainder.chunks.push(values);
        }
        first_row += chunk.len();
    }
    Some(remainder)
}

/// Calls `write` on blocks of `array` and `output`, and then sets the null rows to NaN.
fn write_blocks(
    array: &dyn Array,
    output: &mut [f64],
    write: impl Fn(&dyn Array, &mut [f64]) -> Option<()> + Sync,
) -> Option<()> {
    let write_block = |array: &dyn Array, output: &mut [f64]| {
        write(array, output)?;
        if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
            (!nulls.inner()).set_indices().for_each(|row| output[row] = f64::NAN);
        }
        Some(())
    };
    if output.len() <= BLOCK_ROWS {
        return write_block(array, output);
    }
    let blocks = output.par_chunks_mut(BLOCK_ROWS).enumerate();
    blocks.try_for_each(|(index, block)| {
        write_block(&array.slice(index * BLOCK_ROWS, block.len()), block)
    })
}

fn fill<T>(output: &mut [f64], values: impl IntoIterator<Item = T>, convert: impl Fn(T) -> f64) {
    output.iter_mut().zip(values).for_each(|(feature, value)| *feature = convert(value));
}

fn get_values<T: ArrowPrimitiveType>(array: &dyn Array) -> impl Iterator<Item = T::Native> {
    array.as_primitive::<T>().values().iter().copied()
}

/// Returns `None` unless `array` holds integers, or floats of 32 or 64 bits.
fn write_numbers(array: &dyn Array, output: &mut [f64]) -> Option<()> {
    downcast_integer_array!(
        array => fill(output, array.values(), |&integer| integer as f64),
        DataType::Float32 => fill(output, get_values::<Float32Type>(array), f64::from),
        DataType::Float64 => fill(output, get_values::<Float64Type>(array), f64::from),
        _ => return None,
    );
    Some(())
}

struct ExactMatcher<'a> {
    matcher: CategoryMatcher,
    markers: &'a MissingMarkers,
}

impl ExactMatcher<'_> {
    /// Writes each row's code, NaN or [`UNMATCHED`]. It returns `None` for an unsupported type.
    fn write_matches(&self, array: &dyn Array, output: &mut [f64]) -> Option<()> {
        downcast_dictionary_array!(
            array => self.write_dictionary_matches(array, output),
            _ => write_blocks(array, output, |array, output| self.write_flat_matches(array, output)),
        )
    }

    fn write_dictionary_matches<K: ArrowDictionaryKeyType>(
        &self,
        array: &DictionaryArray<K>,
        output: &mut [f64],
    ) -> Option<()> {
        let (keys, values) = (array.keys(), array.values());
        // Keys that came through the C interface are not validated, so each read is checked.
        if values.len() > keys.len() {
            let is_valid = |key: K::Native| key.to_usize().is_some_and(|key| key < values.len());
            keys.iter().flatten().all(is_valid).then_some(())?;
            return self.write_matches(&take(values, keys, None).ok()?, output);
        }
        let mut features = vec![0.0; values.len()];
        self.write_matches(values, &mut features)?;
        write_blocks(keys, output, |keys, output| {
            let get_feature = |key: K::Native| *features.get(key.as_usize()).unwrap_or(&f64::NAN);
            fill(output, get_values::<K>(keys), get_feature);
            Some(())
        })
    }

    fn write_flat_matches(&self, array: &dyn Array, output: &mut [f64]) -> Option<()> {
        let to_feature = |found: Option<_>| found.map_or(UNMATCHED, CategoryMatch::to_feature);
        let match_text = |text: Option<&str>| {
            text.map_or(f64::NAN, |text| {
                to_feature(self.matcher.match_exact_text(text, self.markers))
            })
        };
        let match_integer = |integer: Option<i64>| {
            to_feature(integer.and_then(|key| self.matcher.match_exact_integer(key, self.markers)))
        };
        let match_float = |float: f64| {
            // Up to this magnitude, an integral float of either width prints as its integer.
            const MAX_MAGNITUDE: f64 = (1 << f32::MANTISSA_DIGITS) as f64;
            let integer = float as i64;
            let is_exact =
                (integer as f64).to_bits() == float.to_bits() && float.abs() <= MAX_MAGNITUDE;
            if float.is_nan() { float } else { match_integer(is_exact.then_some(integer)) }
        };
        downcast_integer_array!(
            array => fill(output, array.values(), |integer| match_integer(integer.to_i64())),
            DataType::Float32 => {
                fill(output, get_values::<Float32Type>(array).map(f64::from), match_float);
            }
            DataType::Float64 => fill(output, get_values::<Float64Type>(array), match_float),
            DataType::Utf8 => fill(output, array.as_string::<i32>(), match_text),
            DataType::LargeUtf8 => fill(output, array.as_string::<i64>(), match_text),
            DataType::Utf8View => fill(output, array.as_string_view(), match_text),
            _ => return None,
        );
        Some(())
    }
}

/// The text in the first [`Notation::SAMPLE_ROWS`] rows of a column that was encoded directly.
pub fn sample_text(chunks: &[ArrayRef]) -> Box<dyn Iterator<Item = &str> + '_> {
    let rows = chunks.iter().flat_map(|chunk| (0..chunk.len()).map(move |row| (chunk, row)));
    let text_rows = rows.take_while(|(chunk, _)| !chunk.data_type().is_numeric());
    Box::new(text_rows.take(Notation::SAMPLE_ROWS).filter_map(|(chunk, row)| get_text(chunk, row)))
}

fn get_text(array: &dyn Array, row: usize) -> Option<&str> {
    if row >= array.len() || array.is_null(row) {
        return None;
    }
    downcast_dictionary_array!(
        array => get_text(array.values(), array.keys().value(row).as_usize()),
        DataType::Utf8 => Some(array.as_string::<i32>().value(row)),
        DataType::LargeUtf8 => Some(array.as_string::<i64>().value(row)),
        DataType::Utf8View => Some(array.as_string_view().value(row)),
        _ => None,
    )
}
