//! `FromStr` and `Display` for the parameters of a tree. Ranges are checked on fitting.

use std::fmt;
use std::str::FromStr;

use arboret_data::define_option_names;
use arboret_data::option_names::{ParseOptionError, parse_choice};

use super::options::{Amount, ClassWeight, MaxFeatures, Monotonicity, Splitter};

const AMOUNT_SYNTAX: &str = "a count such as 5, or a fraction such as 0.1";
const MAX_FEATURES_NAMES: [(&str, MaxFeatures); 4] = [
    ("all", MaxFeatures::All),
    ("sqrt", MaxFeatures::Sqrt),
    ("log2", MaxFeatures::Log2),
    ("third", MaxFeatures::Third),
];
const CLASS_WEIGHT_NAMES: [(&str, ClassWeight); 3] = [
    ("uniform", ClassWeight::Uniform),
    ("balanced", ClassWeight::Balanced),
    ("balanced-subsample", ClassWeight::BalancedSubsample),
];

define_option_names!(Splitter {
    Best: "best",
    Random: "random",
    Multiway: "multiway",
    GainRatio: "gain-ratio",
});

define_option_names!(Monotonicity { Increasing: "increasing", Decreasing: "decreasing" });

fn find_name<T: PartialEq>(names: &[(&'static str, T)], value: &T) -> &'static str {
    names.iter().find(|(_, named)| named == value).expect("every unit variant has a name").0
}

/// An integer is a count, and a number with a decimal point is a fraction.
impl FromStr for Amount {
    type Err = ParseOptionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.trim();
        let amount = number.parse().map(Self::Count).or_else(|_| number.parse().map(Self::Share));
        amount.map_err(|_| ParseOptionError { found: text.into(), expected: AMOUNT_SYNTAX.into() })
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(formatter, "{count}"),
            // `Debug` keeps the decimal point of 1.0.
            Self::Share(fraction) => write!(formatter, "{fraction:?}"),
        }
    }
}

impl FromStr for MaxFeatures {
    type Err = ParseOptionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            Ok(Amount::Count(count)) => Ok(count.into()),
            Ok(Amount::Share(fraction)) => Ok(fraction.into()),
            Err(_) => parse_choice(text, MAX_FEATURES_NAMES, Some(AMOUNT_SYNTAX)),
        }
    }
}

impl fmt::Display for MaxFeatures {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Count(count) => Amount::from(count).fmt(formatter),
            Self::Share(fraction) => Amount::from(fraction).fmt(formatter),
            _ => formatter.pad(find_name(&MAX_FEATURES_NAMES, self)),
        }
    }
}

impl FromStr for ClassWeight {
    type Err = ParseOptionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse_class_factors(text).map(Self::Given).or_else(|_| {
            parse_choice(text, CLASS_WEIGHT_NAMES, Some("or factors such as yes=5,no=1"))
        })
    }
}

impl fmt::Display for ClassWeight {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Given(factors) = self else {
            return formatter.pad(find_name(&CLASS_WEIGHT_NAMES, self));
        };
        let entries = factors.iter().map(|(class, factor)| format!("{class}={factor}"));
        formatter.pad(&entries.collect::<Vec<_>>().join(","))
    }
}

/// Parses factors by class, such as `yes=5,no=1`. A class name may contain `,` and `=`: it ends at
/// the next `=number`.
///
/// # Errors
///
/// If the text does not end with `=number`.
pub fn parse_class_factors(text: &str) -> Result<Vec<(String, f64)>, ParseOptionError> {
    let (mut factors, mut start, mut end) = (Vec::new(), 0, 0);
    for field in text.split(',') {
        end += field.len();
        if let Some((class, factor)) = text[start..end].rsplit_once('=')
            && let Ok(factor) = factor.trim().parse()
        {
            factors.push((class.trim().into(), factor));
            start = end + 1;
        }
        end += 1;
    }
    let expected = "factors such as a=5,b=1".into();
    if start == end { Ok(factors) } else { Err(ParseOptionError { found: text.into(), expected }) }
}
