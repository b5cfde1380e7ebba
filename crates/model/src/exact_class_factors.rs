//! Serialises factors by class name with each factor as an [`ExactFloat`], by
//! `#[serde(with = "exact_class_factors")]`.

use arboret_data::serialization::ExactFloat;
use serde::{Deserialize, Deserializer, Serializer};

/// Serialises `factors`.
///
/// # Errors
///
/// If `serializer` fails.
pub fn serialize<S: Serializer>(
    factors: &[(String, f64)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(factors.iter().map(|(class, factor)| (class, ExactFloat(*factor))))
}

/// Deserialises factors.
///
/// # Errors
///
/// If the input is not a sequence of pairs of a class name and a float.
pub fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<(String, f64)>, D::Error> {
    let factors = Vec::<(String, ExactFloat)>::deserialize(deserializer)?;
    Ok(factors.into_iter().map(|(class, factor)| (class, factor.into())).collect())
}
