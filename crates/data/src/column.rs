//! One numeric or categorical column.

use std::hash::Hash;

use foldhash::HashMap;

use crate::{Error, Kind, Levels, Result};

/// One value per row: a feature, a target or a model's predictions.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// Numbers; NaN is missing.
    Numeric(Vec<f64>),
    /// Categories or classes.
    Categorical {
        /// The dictionary.
        levels: Levels,
        /// Each row's index into `levels`, or [`Levels::MISSING`].
        codes: Vec<u32>,
    },
}

impl Column {
    /// A categorical column with [sorted](Levels::sorted) categories; `None` is missing.
    pub fn categorical<L: ToString + Hash + Eq>(
        values: impl IntoIterator<Item = Option<L>>,
    ) -> Self {
        let (mut codes_by_value, mut names) = (HashMap::default(), Vec::new());
        let mut assign_code = |value: L| {
            *codes_by_value.entry(value).or_insert_with_key(|value| {
                names.push(value.to_string());
                names.len() as u32 - 1
            })
        };
        let mut codes: Vec<u32> = values
            .into_iter()
            .map(|value| value.map_or(Levels::MISSING, &mut assign_code))
            .collect();
        let levels = Levels::sorted(&names);
        let sorted: Vec<u32> = names.iter().filter_map(|name| levels.code(name)).collect();
        for code in &mut codes {
            *code = *sorted.get(*code as usize).unwrap_or(&Levels::MISSING);
        }
        Self::Categorical { levels, codes }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Numeric(values) => values.len(),
            Self::Categorical { codes, .. } => codes.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What the column holds.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Numeric(_) => Kind::Numeric,
            Self::Categorical { levels, .. } => Kind::Categorical(levels.clone()),
        }
    }

    /// The values of a numeric column.
    pub fn numbers(&self) -> Option<&[f64]> {
        match self {
            Self::Numeric(values) => Some(values),
            Self::Categorical { .. } => None,
        }
    }

    /// The codes of a categorical column.
    pub fn codes(&self) -> Option<&[u32]> {
        match self {
            Self::Numeric(_) => None,
            Self::Categorical { codes, .. } => Some(codes),
        }
    }

    /// The number in a row, or its category code as a number.
    ///
    /// # Panics
    ///
    /// If `row` is out of range.
    #[inline]
    pub fn get_value(&self, row: usize) -> f64 {
        match self {
            Self::Numeric(values) => values[row],
            Self::Categorical { codes, .. } => codes[row].into(),
        }
    }

    /// The category in a row of a categorical column, unless it is missing.
    pub fn label(&self, row: usize) -> Option<&str> {
        match self {
            Self::Numeric(_) => None,
            Self::Categorical { levels, codes } => levels.name(*codes.get(row)?),
        }
    }

    /// Whether a row has no value.
    ///
    /// # Panics
    ///
    /// If `row` is out of range.
    pub fn is_missing(&self, row: usize) -> bool {
        match self {
            Self::Numeric(values) => values[row].is_nan(),
            Self::Categorical { codes, .. } => codes[row] == Levels::MISSING,
        }
    }

    /// The given rows, in the given order.
    ///
    /// # Panics
    ///
    /// If an index in `rows` is out of range.
    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Numeric(values) => Self::Numeric(rows.iter().map(|&row| values[row]).collect()),
            Self::Categorical { levels, codes } => Self::Categorical {
                levels: levels.clone(),
                codes: rows.iter().map(|&row| codes[row]).collect(),
            },
        }
    }

    pub(crate) fn check_codes(&self, name: &str) -> Result<()> {
        let Self::Categorical { levels, codes } = self else { return Ok(()) };
        let is_out_of_range =
            |code: &&u32| **code != Levels::MISSING && **code as usize >= levels.len();
        match codes.iter().find(is_out_of_range) {
            Some(&code) => {
                Err(Error::CodeOutOfRange { name: name.into(), code, levels: levels.len() })
            }
            None => Ok(()),
        }
    }
}
