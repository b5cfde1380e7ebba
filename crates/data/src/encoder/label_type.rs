//! The type of a classifier's labels.

use super::parse::{parse_boolean_categories, parse_true_or_false};
use crate::{Kind, Levels};

/// The type of the class labels, whose names a schema stores as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants name the types")]
pub enum LabelType {
    Text,
    Boolean,
    Integer,
    Float,
}

crate::define_option_names!(LabelType {
    Text: "text",
    Boolean: "boolean",
    Integer: "integer",
    Float: "float",
});

impl LabelType {
    /// The narrowest type that represents every class without loss.
    pub fn infer(classes: &Levels) -> Self {
        let names = classes.names();
        let is_integer = |name: &String| name.parse::<i64>().is_ok_and(|n| n.to_string() == *name);
        let is_float = |name: &String| {
            name.parse::<f64>().is_ok_and(|n| n.is_finite() && Kind::Numeric.format(n) == *name)
        };
        if parse_boolean_categories(names).is_some()
            && names.iter().all(|name| parse_true_or_false(name).is_some())
        {
            Self::Boolean
        } else if names.iter().all(is_integer) {
            Self::Integer
        } else if names.iter().all(is_float) {
            Self::Float
        } else {
            Self::Text
        }
    }
}
