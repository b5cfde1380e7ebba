//! Parsers of single text values. None of them looks at the rest of a column.

mod booleans;
mod dates;
mod numbers;
mod short_decimal;
mod text;
mod units;

pub use booleans::BOOLEAN_SPELLINGS;
pub(crate) use booleans::parse_boolean_categories;
pub(super) use booleans::{parse_boolean, parse_true_or_false};
pub(super) use dates::{Temporal, choose_first_year, is_season};
pub use dates::{list_date_patterns, parse_date_or_time};
pub use numbers::is_number;
pub(super) use numbers::{parse_number, parse_plain_number, parse_unambiguous_number};
pub(super) use short_decimal::parse_short_decimal;
pub(super) use text::compose_accents;
pub(super) use text::trim_padding;
pub use text::{fold_spelling, truncate_for_message};
pub use units::list_unit_spellings;
pub(super) use units::{Quantity, is_currency, normalize_unit};
