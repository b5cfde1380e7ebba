//! Parsing options from text.

use arboret_forest::Sampling;
use arboret_prune::{Choice, Cost, Pruning};
use arboret_tree::{Amount, ClassWeight, Criterion, MaxFeatures, Monotonicity, Splitter};

use crate::{Preset, Result};

/// An option that can be read from text. Names ignore letter case, and `_` stands for `-`.
/// Ranges are checked on fitting.
///
/// ```
/// use arboret::{Amount, ClassWeight, Criterion, FromText, MaxFeatures};
///
/// assert_eq!(Criterion::from_text("squared_error")?, Criterion::SquaredError);
/// assert_eq!(MaxFeatures::from_text("sqrt")?, MaxFeatures::Sqrt);
/// assert_eq!(Amount::from_text("1")?, Amount::Count(1));
/// assert_eq!(Amount::from_text("1.0")?, Amount::Share(1.0));
/// assert_eq!(ClassWeight::from_text("bad=5")?, ClassWeight::Given(vec![("bad".into(), 5.0)]));
/// # Ok::<(), arboret::Error>(())
/// ```
pub trait FromText: Sized {
    /// Parses the option that `text` names.
    ///
    /// # Errors
    ///
    /// If `text` is not a value of the option. The message lists the accepted values.
    fn from_text(text: &str) -> Result<Self>;
}

macro_rules! forward_to_from_str {
    ($($option:ty),*) => {$(
        impl FromText for $option {
            fn from_text(text: &str) -> Result<Self> {
                Ok(text.parse::<Self>()?)
            }
        }
    )*};
}
forward_to_from_str!(Preset, Criterion, Splitter, Pruning, Cost, Choice, Sampling);
forward_to_from_str!(Amount, MaxFeatures, ClassWeight, Monotonicity);
#[cfg(feature = "export")]
forward_to_from_str!(crate::Format, arboret_export::Labels, arboret_export::sql::Dialect);

/// Factors by class, such as `yes=5,no=1`.
impl FromText for Vec<(String, f64)> {
    fn from_text(text: &str) -> Result<Self> {
        Ok(arboret_tree::parse_class_factors(text)?)
    }
}
