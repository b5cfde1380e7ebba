//! `FromStr` and `Display` for the options of pruning.

use std::fmt;
use std::str::FromStr;

use arboret_data::define_option_names;
use arboret_data::option_names::{ParseOptionError, parse_choice};

use crate::{Choice, Cost, Pruning};

define_option_names!(Cost { Impurity: "impurity", Error: "error" });
define_option_names!(Choice { OneStandardError: "one-standard-error", Minimum: "minimum" });

/// The method of that name, with its default parameters.
impl FromStr for Pruning {
    type Err = ParseOptionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let methods = [
            Self::None,
            Self::cost_complexity(),
            Self::reduced_error(),
            Self::pre_validation(),
            Self::error_based(),
            Self::Mdl,
            Self::MergeSiblings,
        ];
        parse_choice(text, methods.map(|method| (method.name(), method)), None)
    }
}

impl fmt::Display for Pruning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
