use std::fmt;
use std::str::FromStr;

use arboret_data::option_names::{ParseOptionError, parse_choice};
use arboret_data::{Error as DataError, Levels, Schema};

use crate::{Error, Result};

/// The measure of impurity that splits reduce.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Criterion {
    /// Gini impurity, `1 − Σ pᵢ²`.
    Gini,
    /// Entropy in bits, `−Σ pᵢ·log₂ pᵢ`.
    Entropy,
    /// The variance of a numeric target.
    SquaredError,
    /// `1 − Σ wᵢ·pᵢ²`, with factors by class name; one for a class that is not listed. It needs
    /// a single target of three classes or more. A fitted tree lists every class, in order.
    WeightedGini(
        #[cfg_attr(feature = "serde", serde(with = "crate::exact_class_factors"))]
        Vec<(String, f64)>,
    ),
    /// The mean half Poisson deviance of counts or rates. Targets must not be negative, and no
    /// split leaves a child whose targets are all zero.
    Poisson,
    /// The mean absolute deviation of a numeric target from its weighted median, which the leaves
    /// predict.
    AbsoluteError,
}

/// Weighted Gini is parsed with no factors.
impl FromStr for Criterion {
    type Err = ParseOptionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let weighted_gini = Self::WeightedGini(Vec::new());
        let choices = [
            Self::Gini,
            Self::Entropy,
            weighted_gini,
            Self::SquaredError,
            Self::Poisson,
            Self::AbsoluteError,
        ];
        parse_choice(text, choices.map(|criterion| (criterion.name(), criterion)), None)
    }
}

impl fmt::Display for Criterion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Criterion {
    /// The criterion's name.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Gini => "gini",
            Self::Entropy => "entropy",
            Self::SquaredError => "squared-error",
            Self::WeightedGini(_) => "weighted-gini",
            Self::Poisson => "poisson",
            Self::AbsoluteError => "absolute-error",
        }
    }

    /// Checks that the criterion suits a schema, and lists any factors in the order of its classes.
    ///
    /// # Errors
    ///
    /// If it does not suit the target, or a factor or class name is invalid.
    pub fn resolve(self, schema: &Schema) -> Result<Self> {
        if let Self::WeightedGini(_) = self {
            schema.require_single_target(self.name())?;
        }
        match (&self, schema.classes()) {
            (Self::SquaredError | Self::Poisson | Self::AbsoluteError, Some(_)) => {
                Err(DataError::NeedsNumbers(self.name()).into())
            }
            (Self::WeightedGini(_), Some(classes)) if classes.len() == 2 => {
                Err(Error::WeightedGiniOfTwo)
            }
            (Self::WeightedGini(given), Some(classes)) => {
                let factors = resolve_class_factors("criterion", given, classes)?;
                Ok(Self::WeightedGini(classes.names().iter().cloned().zip(factors).collect()))
            }
            (Self::SquaredError | Self::Poisson | Self::AbsoluteError, None) | (_, Some(_)) => {
                Ok(self)
            }
            (_, None) => Err(DataError::NeedsClasses(self.name()).into()),
        }
    }

    /// The factor of a class in a resolved criterion.
    #[inline]
    pub fn get_class_factor(&self, class: usize) -> f64 {
        let Self::WeightedGini(factors) = self else { return 1.0 };
        factors.get(class).map_or(1.0, |factor| factor.1)
    }
}

/// A factor for each class, from those given by name for `parameter`.
///
/// # Errors
///
/// If a class is unknown, or a factor is out of range.
pub fn resolve_class_factors(
    parameter: &'static str,
    given: &[(String, f64)],
    classes: &Levels,
) -> Result<Vec<f64>> {
    let mut factors = vec![1.0; classes.len()];
    for (name, factor) in given {
        let valid = *factor == 0.0 || (1e-12..=1e12).contains(factor);
        let value = format!("{factor} for {name:?}");
        DataError::require(valid, parameter, value, "0, or from 1e-12 to 1e12")?;
        factors[classes.class_code(name)? as usize] = *factor;
    }
    Ok(factors)
}
