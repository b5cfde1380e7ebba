//! The features that contribute most to each prediction.

use arboret_data::memory::require_available;
use arboret_data::metrics::argsort_descending;
use arboret_data::{Error as DataError, Input, Levels};
use arboret_forest::Result;
use arboret_tree::Tree;
use arboret_tree::model::EnsembleView;
use ndarray::s;

use crate::shap::shap;

/// One feature's contribution to one prediction.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reason {
    /// The index of the feature in the schema.
    pub feature: usize,
    /// The feature's encoded value: a number or a category code, and NaN if it is missing.
    pub value: f64,
    /// The value as text: a category's name, a date in ISO 8601, or a number. It is `None` if the
    /// value is missing, and `(unknown)` for a category that was absent from training.
    pub text: Option<String>,
    /// The feature's [SHAP value](crate::shap()).
    pub contribution: f64,
}

/// The leading reasons for one row's prediction.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RowReasons {
    /// The index of the explained output: a class, or 0 for a single numeric target.
    pub output: usize,
    /// The mean of that output in training.
    pub base: f64,
    /// The base plus the contributions of all features: the explained value or probability.
    pub total: f64,
    /// In descending order of contribution for a class, and of its magnitude for regression. Ties
    /// are in schema order.
    pub reasons: Vec<Reason>,
}

/// For each row of `input`, the `count` features that contribute most to the output that
/// `select_output` returns for its index, or all features if there are fewer.
///
/// # Errors
///
/// As [`shap`], or if `count` is 0 or an output is out of range.
pub fn find_leading_reasons<'a>(
    model: impl Into<EnsembleView<'a>>,
    input: &impl Input,
    select_output: impl Fn(usize) -> usize,
    count: usize,
) -> Result<Vec<RowReasons>> {
    DataError::require(count > 0, "top", count, "at least 1")?;
    let model = model.into();
    let schema = Tree::get_common_schema(model.trees())?;
    let rows = input.rows(schema)?;
    let explained = shap(model, &rows)?;
    /// With the text of its value.
    const BYTES_PER_REASON: usize = size_of::<Reason>() + 32;
    let row_bytes = size_of::<RowReasons>() + count.min(rows.n_features()) * BYTES_PER_REASON;
    require_available(rows.n_rows() * row_bytes, "the reasons")?;
    let explain_row = |row| {
        let (output, output_count) = (select_output(row), schema.n_outputs());
        let expected = format_args!("less than {output_count}");
        DataError::require(output < output_count, "the explained output", output, expected)?;
        let contributions = explained.values.slice(s![row, .., output]);
        let get_rank_key =
            |value: &f64| if schema.classes().is_some() { value + 0.0 } else { value.abs() };
        let order = argsort_descending(&Vec::from_iter(contributions.iter().map(get_rank_key)));
        let create_reason = |feature: usize| {
            let (kind, value) = (&schema.features()[feature].kind, rows.get(row, feature));
            let text = (!value.is_nan()).then(|| match kind.categories() {
                Some(_) if value == Levels::UNKNOWN => "(unknown)".into(),
                _ => kind.format(value),
            });
            Reason { feature, value, text, contribution: contributions[feature] }
        };
        let (base, reasons) =
            (explained.base[output], order.into_iter().take(count).map(create_reason));
        Ok(RowReasons {
            output,
            base,
            total: base + contributions.sum(),
            reasons: reasons.collect(),
        })
    };
    (0..rows.n_rows()).map(explain_row).collect()
}
