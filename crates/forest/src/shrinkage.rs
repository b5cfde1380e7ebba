//! The parameter that sets a forest's hierarchical shrinkage.

use std::fmt;
use std::str::FromStr;

use arboret_data::Schema;
use arboret_data::option_names::{ParseOptionError, parse_choice};

/// How far each leaf's value is pulled towards those of its ancestors. See
/// [`Tree::set_shrinkage`](arboret_model::Tree::set_shrinkage).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shrinkage {
    /// The strength of the lowest out-of-bag loss. It is 0 if no row is out of bag, or if there are
    /// more than [`MAX_AUTO_CLASSES`](Self::MAX_AUTO_CLASSES) classes.
    Auto,
    /// Leaves keep their own values.
    None,
    /// This strength, in units of row weight.
    Fixed(f64),
}

impl Shrinkage {
    /// With more classes, a probability for each class in each node would slow prediction down and
    /// multiply the memory of the forest.
    pub const MAX_AUTO_CLASSES: usize = 10;

    /// The strength for a forest of `schema`, unless it is chosen out of bag.
    pub(crate) fn get_fixed_strength(self, schema: &Schema) -> Option<f64> {
        let class_count = schema.classes().map_or(0, |_| schema.n_outputs());
        match self {
            Self::Auto if class_count <= Self::MAX_AUTO_CLASSES => None,
            Self::Auto | Self::None => Some(0.0),
            Self::Fixed(strength) => Some(strength),
        }
    }
}

impl From<f64> for Shrinkage {
    fn from(strength: f64) -> Self {
        Self::Fixed(strength)
    }
}

impl FromStr for Shrinkage {
    type Err = ParseOptionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let choices = [("auto", Self::Auto), ("none", Self::None)];
        let strength = text.trim().parse().map(Self::Fixed);
        strength.or_else(|_| parse_choice(text, choices, Some("or a strength such as 10")))
    }
}

impl fmt::Display for Shrinkage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => formatter.pad("auto"),
            Self::None => formatter.pad("none"),
            Self::Fixed(strength) => strength.fmt(formatter),
        }
    }
}
