//! The dictionary of a categorical column.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use crate::{Error, Result};

/// A dictionary of categories or classes. A name's code is its index. Clones are cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Levels(Arc<Dictionary>);

struct Dictionary {
    names: Vec<String>,
    codes: HashMap<String, u32>,
    fallback_indices: FallbackIndices,
}

impl PartialEq for Dictionary {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

impl Eq for Dictionary {}

impl std::fmt::Debug for Dictionary {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.names.fmt(formatter)
    }
}

/// Each key's category, or `None` where several categories have the key.
pub(crate) type CategoryIndex<K> = OnceLock<HashMap<K, Option<u32>>>;

/// The indices by which the encoder matches a value that is not the exact text of a name. It builds
/// each on first use, and they are kept here so that later predictions reuse them.
#[derive(Default)]
pub(crate) struct FallbackIndices {
    pub by_boolean: CategoryIndex<bool>,
    pub by_integer: CategoryIndex<i64>,
    pub by_number: CategoryIndex<u64>,
    pub by_timestamp: CategoryIndex<u64>,
    pub by_spelling: CategoryIndex<String>,
}

impl Levels {
    /// The code of a missing value.
    pub const MISSING: u32 = u32::MAX;

    /// The value in [`Rows`](crate::Rows) of a category that was absent from training.
    pub const UNKNOWN: f64 = -1.0;

    /// The categories in the order given.
    ///
    /// # Errors
    ///
    /// [`Error::DuplicateLevel`] if a name is repeated.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let levels = Self::from_names(names.into_iter().map(Into::into).collect());
        let repeated =
            (0..).zip(levels.names()).find(|(code, name)| levels.code(name) != Some(*code));
        match repeated {
            Some((_, name)) => Err(Error::DuplicateLevel(name.clone())),
            None => Ok(levels),
        }
    }

    /// The distinct names in sorted order: by value if all are numbers, otherwise as text.
    pub fn sorted(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut names: Vec<String> = names.into_iter().map(Into::into).collect();
        let values: Result<Vec<f64>, _> = names.iter().map(|name| name.parse()).collect();
        if let Ok(values) = values {
            let mut pairs: Vec<_> = values.into_iter().zip(names).collect();
            pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
            names = pairs.into_iter().map(|pair| pair.1).collect();
        } else {
            names.sort_unstable();
        }
        names.dedup();
        Self::from_names(names)
    }

    fn from_names(names: Vec<String>) -> Self {
        // Consecutive allocations tend to be contiguous, so iterating over the clones has better
        // cache locality.
        let ordered_names = names.clone();
        let codes = names.into_iter().zip(0..).collect();
        Self(Arc::new(Dictionary {
            names: ordered_names,
            codes,
            fallback_indices: FallbackIndices::default(),
        }))
    }

    pub(crate) fn get_fallback_indices(&self) -> &FallbackIndices {
        &self.0.fallback_indices
    }

    /// The names, in the order of their codes.
    pub fn names(&self) -> &[String] {
        &self.0.names
    }

    /// The name of a code, unless it is out of range or [`Self::MISSING`].
    pub fn name(&self, code: u32) -> Option<&str> {
        self.0.names.get(code as usize).map(String::as_str)
    }

    /// The code of a name.
    #[inline]
    pub fn code(&self, name: &str) -> Option<u32> {
        self.0.codes.get(name).copied()
    }

    /// The code of the class `name`.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownClass`], which lists the classes, if there is none of that name.
    pub fn class_code(&self, name: &str) -> Result<u32> {
        self.code(name)
            .ok_or_else(|| Error::UnknownClass { name: name.into(), known: self.names().to_vec() })
    }

    /// The code that a value of [`Rows`](crate::Rows) denotes among `n_levels` categories;
    /// `None` for a missing value or an unknown category.
    #[inline(always)]
    pub fn code_in(value: f64, n_levels: usize) -> Option<u32> {
        let code = value as u32;
        (f64::from(code) == value && (code as usize) < n_levels).then_some(code)
    }

    /// The number of categories.
    pub fn len(&self) -> usize {
        self.0.names.len()
    }

    /// Whether there are no categories.
    pub fn is_empty(&self) -> bool {
        self.0.names.is_empty()
    }

    /// Translates codes of this dictionary into `other`'s. Names that it lacks become missing.
    pub fn recode(&self, codes: &[u32], other: &Self) -> Vec<u32> {
        let table: Vec<u32> =
            self.codes_in(other).map(|code| code.unwrap_or(Self::MISSING)).collect();
        codes.iter().map(|&code| *table.get(code as usize).unwrap_or(&Self::MISSING)).collect()
    }

    /// The code that `other` has for each of these names.
    pub(crate) fn codes_in(&self, other: &Self) -> impl Iterator<Item = Option<u32>> {
        // The dictionaries usually have the same order, so try the next 3 codes before hashing.
        let mut next = 0;
        self.names().iter().map(move |name| {
            let code = (next..next + 3).find(|&code| other.name(code) == Some(name));
            let code = code.or_else(|| other.code(name));
            next = code.map_or(next, |code| code + 1);
            code
        })
    }
}
