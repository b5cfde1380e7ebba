//! The typed columns that sources deliver.

use super::{Dictionary, Numbers, Timestamps, Value};
use crate::Column;

/// A column that has not been interpreted yet.
#[derive(Clone, Debug)]
pub enum Values {
    /// Doubles, which need no dictionary. NaN is missing.
    Numbers(Numbers),
    /// Typed timestamps.
    Timestamps(Timestamps),
    /// Values of any type.
    Dictionary(Dictionary),
}

impl Values {
    /// The number of rows.
    pub fn row_count(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.row_count(),
            Self::Timestamps(timestamps) => timestamps.microseconds.len(),
            Self::Dictionary(dictionary) => dictionary.row_count(),
        }
    }

    /// The rows for which `mask` is true.
    #[must_use]
    pub fn filter_rows(self, mask: &[bool]) -> Self {
        fn filter<T>(items: impl Iterator<Item = T>, mask: &[bool]) -> impl Iterator<Item = T> {
            items.zip(mask).filter_map(|(item, &is_selected)| is_selected.then_some(item))
        }
        match self {
            _ if !mask.contains(&false) => self,
            Self::Numbers(numbers) => Self::Numbers(filter(numbers.iter(), mask).collect()),
            Self::Timestamps(Timestamps { microseconds, has_time_zone }) => {
                let microseconds = filter(microseconds.into_iter(), mask).collect();
                Self::Timestamps(Timestamps { microseconds, has_time_zone })
            }
            Self::Dictionary(dictionary) => dictionary.filter_rows(mask).into(),
        }
    }

    /// The same column as a dictionary.
    pub fn into_dictionary(self) -> Dictionary {
        match self {
            Self::Dictionary(dictionary) => dictionary,
            Self::Timestamps(timestamps) => timestamps.to_dictionary(),
            Self::Numbers(numbers) => {
                let convert = |bits| Value::Float(f64::from_bits(bits));
                Dictionary::from_keys(numbers.iter().map(f64::to_bits), convert)
            }
        }
    }
}

impl From<Dictionary> for Values {
    fn from(dictionary: Dictionary) -> Self {
        Self::Dictionary(dictionary)
    }
}

impl From<Vec<f64>> for Values {
    fn from(numbers: Vec<f64>) -> Self {
        Self::Numbers(Numbers::from_chunks(vec![numbers]))
    }
}

impl From<&Column> for Values {
    fn from(column: &Column) -> Self {
        match column {
            Column::Numeric(numbers) => numbers.clone().into(),
            Column::Categorical { levels, codes } => {
                let values = levels.names().iter().map(|name| Value::Text(name.as_str().into()));
                Dictionary::new(values.collect(), codes.clone()).into()
            }
        }
    }
}
