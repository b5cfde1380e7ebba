//! The types of the parameters of a tree.

use arboret_data::Error as DataError;
#[cfg(feature = "serde")]
use arboret_data::serialization::exact_float;
#[cfg(feature = "serde")]
use arboret_model::exact_class_factors;

use crate::Result;

/// A number of rows: a count, or a fraction of the training rows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Amount {
    /// This many.
    Count(usize),
    /// This fraction, above 0 and at most 1, rounded up.
    Share(#[cfg_attr(feature = "serde", serde(with = "exact_float"))] f64),
}

impl From<usize> for Amount {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl From<f64> for Amount {
    fn from(fraction: f64) -> Self {
        Self::Share(fraction)
    }
}

impl Amount {
    /// The count out of `total`, and at least `min_count`.
    ///
    /// # Errors
    ///
    /// If a count is below `min_count`, or a fraction is out of range. The error names the
    /// parameter `name`.
    pub fn resolve(self, name: &'static str, min_count: usize, total: usize) -> Result<usize> {
        match self {
            Self::Count(count) => {
                DataError::require(
                    count >= min_count,
                    name,
                    count,
                    format!("at least {min_count}"),
                )?;
                Ok(count)
            }
            Self::Share(fraction) => {
                check_fraction(name, fraction)?;
                Ok(min_count.max((fraction * total as f64).ceil() as usize))
            }
        }
    }
}

fn check_fraction(name: &'static str, fraction: f64) -> Result<()> {
    let is_valid = fraction > 0.0 && fraction <= 1.0;
    Ok(DataError::require(
        is_valid,
        name,
        fraction,
        "a count, or a fraction above 0 and at most 1",
    )?)
}

/// The number of features that are sampled at each node. All are rounded down, to at least one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum MaxFeatures {
    /// Every feature.
    All,
    /// The square root of their number.
    Sqrt,
    /// The base-2 logarithm of their number.
    Log2,
    /// A third of them.
    Third,
    /// This many.
    Count(usize),
    /// This fraction, above 0 and at most 1.
    Share(#[cfg_attr(feature = "serde", serde(with = "exact_float"))] f64),
}

impl From<usize> for MaxFeatures {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl From<f64> for MaxFeatures {
    fn from(fraction: f64) -> Self {
        Self::Share(fraction)
    }
}

impl MaxFeatures {
    /// The count out of `total` features.
    ///
    /// # Errors
    ///
    /// If a count or a fraction is out of range.
    pub fn resolve(self, total: usize) -> Result<usize> {
        let count = match self {
            Self::All => total,
            Self::Sqrt => total.isqrt(),
            Self::Log2 => total.max(1).ilog2() as usize,
            Self::Third => total / 3,
            Self::Count(count) => {
                let expected = format!("from 1 to {total}, the number of features");
                DataError::require((1..=total).contains(&count), "max_features", count, expected)?;
                count
            }
            Self::Share(fraction) => {
                check_fraction("max_features", fraction)?;
                (fraction * total as f64) as usize
            }
        };
        Ok(count.max(1))
    }
}

/// A factor for each class, which multiplies its rows' weights. A forest samples by the product.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum ClassWeight {
    /// One for every class.
    Uniform,
    /// Factors that give every class the same total weight.
    Balanced,
    /// As `Balanced`, within each tree's own sample of the rows.
    BalancedSubsample,
    /// Factors by class name; one for a class that is not listed.
    Given(#[cfg_attr(feature = "serde", serde(with = "exact_class_factors"))] Vec<(String, f64)>),
}

/// How a prediction may change when one feature increases and all others stay the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Monotonicity {
    /// It never decreases.
    Increasing,
    /// It never increases.
    Decreasing,
}

/// How the split on each feature is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Splitter {
    /// The best two-way split, as in CART.
    Best,
    /// One two-way split at random, as in extra trees.
    Random,
    /// One branch per category, and the best midpoint of a number, as in ID3.
    Multiway,
    /// C4.5's rules: multiway splits chosen by gain ratio, with fractional instances for
    /// missing values. `min_samples_leaf` is the weight that at least two branches must have.
    GainRatio,
}

impl Splitter {
    /// Whether a categorical feature is split into one branch per category.
    pub fn is_multiway(self) -> bool {
        matches!(self, Self::Multiway | Self::GainRatio)
    }
}
