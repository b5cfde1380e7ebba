//! The encoder: the only code that turns the values of a table into features.
//!
//! A source (a file, a data frame, a [`Table`](crate::Table)) delivers typed [`Values`] and
//! interprets nothing. In training, [`Inference`] decides each column's type, categories and text
//! format, and records them in the [`Schema`](crate::Schema) and its [`Encoder`]. In prediction,
//! [`TableEncoder`] applies that record, so that every source gives a model the same features.
//!
//! ```
//! use arboret_data::encoder::{DeclaredType, Dictionary, Inference, Notation, TableEncoder};
//! use arboret_data::{Column, Levels};
//!
//! let text = |cells: &[&str]| Dictionary::from_text(cells.iter().copied()).into();
//! let notation = Notation::default();
//! let table = Inference::new(&notation).infer_table(vec![
//!     ("price".into(), text(&["$1,200.50", "$80"]), DeclaredType::Inferred),
//!     ("colour".into(), text(&["red", "blue"]), DeclaredType::Inferred),
//! ])?;
//! let data = table.into_dataset("sold", Column::categorical([Some("yes"), Some("no")]))?;
//!
//! let mut encoder = TableEncoder::new(data.schema(), Notation::default());
//! let rows = encoder.encode(vec![text(&["$2,000", "-"]), text(&["RED", "green"])])?;
//! assert_eq!(rows.row(0), [2000.0, 1.0]);
//! assert_eq!(rows.get(1, 1), Levels::UNKNOWN);
//! assert!(encoder.collect_notes()[1].to_string().contains("\"green\""));
//! # Ok::<(), arboret_data::Error>(())
//! ```

mod categories;
mod chunks;
mod column_encoder;
mod column_type;
mod dictionary;
mod duplicates;
mod entries;
mod error;
mod format;
mod inference;
mod label_type;
mod markers;
mod matcher;
mod names;
mod notation;
mod note;
mod numbers;
mod ordered;
mod parse;
mod settings;
mod table_encoder;
mod timestamps;
mod value;
mod values;

pub use categories::{Categories, SimilarSpellings};
pub use chunks::{ChunkedColumn, DistinctValues};
pub use column_type::ColumnType;
pub use dictionary::Dictionary;
pub use error::{ColumnError, ColumnErrorKind};
pub use format::{ColumnFormat, DateOrder, Decimal};
pub use inference::{DeclaredType, Inference, InferredColumn, InferredTable};
pub use label_type::LabelType;
pub use markers::MissingMarkers;
pub use matcher::{CategoryMatch, CategoryMatcher};
pub use names::ColumnNames;
pub use notation::{Notation, NumberParser};
pub use note::{Note, NoteKind};
pub use numbers::Numbers;
pub(crate) use parse::parse_boolean_categories;
pub use parse::{BOOLEAN_SPELLINGS, fold_spelling, is_number, truncate_for_message};
pub use parse::{list_date_patterns, list_unit_spellings, parse_date_or_time};
pub use settings::{Encoder, UnknownRouting};
pub use table_encoder::TableEncoder;
pub use timestamps::Timestamps;
pub use value::Value;
pub use values::Values;
