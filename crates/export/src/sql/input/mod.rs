//! The encoder in SQL: each column becomes a number, whatever type the database gave it.
//!
//! A number, date or time becomes its feature value, a category its code, an unknown category -1
//! and a missing value NULL. A value that these expressions cannot prove to have the encoder's
//! result fails the query. They use only the functions that all three databases have, and never
//! cast text outside a `CASE` arm that has validated it.

mod categories;
mod dates;
mod field;
mod numbers;

use arboret_data::encoder::Encoder;
use arboret_data::{Field, Kind};

use super::dialect::Syntax;
use super::literal::quote_name;
use field::FieldWriter;

/// The layers that encode `fields`, innermost first. The last has a column named after each.
/// No field's name may start with `prefix`.
pub fn write_layers(
    fields: &[&Field],
    encoder: &Encoder,
    syntax: Syntax,
    prefix: &str,
) -> Vec<Vec<String>> {
    let create_input = |(index, &field): (usize, &&'_ Field)| {
        let alias = quote_name(&field.name);
        let input = FieldWriter {
            field,
            format: encoder.get_format(&field.name),
            markers: &encoder.markers,
            syntax,
            column: format!("data.{alias}"),
            alias,
            prefix: format!("{prefix}{index}_"),
        };
        let stages = match &field.kind {
            Kind::Numeric => numbers::write_stages(&input),
            Kind::Categorical(levels) | Kind::Ordinal(levels) => {
                categories::write_stages(&input, levels)
            }
            Kind::Date | Kind::DateTime | Kind::Time => dates::write_stages(&input),
        };
        (input.select(&input.column), stages)
    };
    let columns: Vec<_> = fields.iter().enumerate().map(create_input).collect();
    let layer_count = columns.iter().map(|(_, stages)| stages.len()).fold(1, usize::max);
    let mut layers = vec![Vec::new(); layer_count];
    for (unchanged, stages) in columns {
        // All fields end in the last layer, which leaves the most stack to SQLite's parser.
        let padding = std::iter::repeat_n(vec![unchanged], layer_count - stages.len());
        layers.iter_mut().zip(padding.chain(stages)).for_each(|(layer, stage)| layer.extend(stage));
    }
    layers
}
