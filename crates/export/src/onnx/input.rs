//! The encoder as graph nodes: each input becomes a column of doubles.
//!
//! Categories are looked up in a table of their common spellings. Only a batch with a value that
//! is not in the table runs the regular expressions for the other spellings.

use arboret_data::encoder::{CategoryMatch, MissingMarkers};
use arboret_data::{Field, Levels};

use super::ensemble::{FIRST_CODE, UNKNOWN_CODE};
use super::error::Error;
use super::graph::GraphBuilder;
use super::patterns::{PatternTable, list_pattern_tables};
use super::proto::{Attribute, BOOL, DOUBLE, INT64, Tensor};
use crate::spellings::Spellings;

/// The maximum number of alternatives in one regular expression, which RE2 limits in memory. A longer table
/// only detects its spellings, and rejects them.
const MAX_ALTERNATIVES: usize = 1_000;
/// The code of a value that fails the run.
const REJECTED_CODE: i64 = 0;

/// Adds the nodes that encode `field`. A missing number is NaN; a missing category has the code
/// after the last category's.
pub fn encode_input(
    builder: &mut GraphBuilder,
    field: &Field,
    markers: &MissingMarkers,
) -> Result<String, Error> {
    let Field { name, kind } = field;
    match kind.categories() {
        Some(levels) if levels.code("").is_some() => Err(Error::EmptyLevel(name.clone())),
        Some(levels) => Ok(encode_categories(builder, name, levels, markers)),
        None => Ok(markers.list_values(kind).fold(name.clone(), |values, marker| {
            let [marker, missing] = [marker, f64::NAN].map(|value| builder.add_double(value));
            let is_marker = builder.apply("Equal", &[name, &marker], vec![]);
            builder.apply("Where", &[&is_marker, &missing, &values], vec![])
        })),
    }
}

fn encode_categories(
    builder: &mut GraphBuilder,
    input: &str,
    levels: &Levels,
    markers: &MissingMarkers,
) -> String {
    let to_code = |found: Option<CategoryMatch>| match found {
        Some(CategoryMatch::Known(code)) => FIRST_CODE + i64::from(code),
        Some(CategoryMatch::Missing) => FIRST_CODE + levels.len() as i64,
        Some(CategoryMatch::Unknown) => UNKNOWN_CODE,
        None => REJECTED_CODE,
    };
    let spellings = Spellings::new(levels, markers);
    let common = Spellings::list_common(levels, markers);
    let (keys, codes) =
        common.into_iter().map(|(text, found)| (text.into(), to_code(Some(found)))).unzip();
    let attributes = vec![
        Attribute::of_strings("keys_strings", keys),
        Attribute::of_ints("values_int64s", codes),
        Attribute::of_int("default_int64", UNKNOWN_CODE),
    ];
    let codes = builder.apply_ml("LabelEncoder", input, attributes);
    let unknown = builder.add_integer(UNKNOWN_CODE);
    let is_unmatched = builder.apply("Equal", &[&codes, &unknown], vec![]);
    let flags = builder.cast(&is_unmatched, INT64);
    let count = builder.apply("ReduceSum", &[&flags], vec![Attribute::of_int("keepdims", 0)]);
    let has_unmatched = builder.cast(&count, BOOL);

    let inexact = builder.build_branch(|builder| {
        let mut result = codes.clone();
        for table in list_pattern_tables(&spellings).iter().rev() {
            result = apply_table(builder, input, table, to_code, &result);
        }
        let result = builder.apply("Where", &[&is_unmatched, &result, &codes], vec![]);
        check_codes(builder, input, &result)
    });
    let exact = builder.build_branch(|_| codes.clone());
    let branches = vec![
        Attribute::of_graph("then_branch", inexact),
        Attribute::of_graph("else_branch", exact),
    ];
    let codes = builder.apply("If", &[&has_unmatched], branches);
    builder.cast(&codes, DOUBLE)
}

/// The code that `table` gives each value, or `default` where no pattern matches. The table's
/// distinct results are numbered from 1, and one regular expression computes each bit of that.
fn apply_table(
    builder: &mut GraphBuilder,
    input: &str,
    table: &PatternTable,
    to_code: impl Fn(Option<CategoryMatch>) -> i64,
    default: &str,
) -> String {
    let get_code =
        |found| if table.len() > MAX_ALTERNATIVES { REJECTED_CODE } else { to_code(found) };
    let mut codes: Vec<i64> = table.iter().map(|(_, found)| get_code(*found)).collect();
    codes.sort_unstable();
    codes.dedup();
    let get_number = |found| codes.partition_point(|&code| code <= get_code(found));
    let mut numbers = builder.add_integer(0);
    for bit in (0..=codes.len().ilog2()).map(|shift| 1 << shift) {
        let patterns: Vec<&str> = (table.iter())
            .filter(|(_, found)| get_number(*found) & bit != 0)
            .map(|(pattern, _)| pattern.as_str())
            .collect();
        let match_chunk = |chunk: &[&str]| {
            let pattern = Attribute::of_string("pattern", chunk.join("|"));
            builder.apply("RegexFullMatch", &[input], vec![pattern])
        };
        let matches: Vec<_> = patterns.chunks(MAX_ALTERNATIVES).map(match_chunk).collect();
        let is_set = (matches.into_iter())
            .reduce(|first, second| builder.apply("Or", &[&first, &second], vec![]))
            .expect("a number up to `codes.len()` has each bit");
        let [set, clear] = [bit as i64, 0].map(|value| builder.add_integer(value));
        let term = builder.apply("Where", &[&is_set, &set, &clear], vec![]);
        numbers = builder.apply("Add", &[&numbers, &term], vec![]);
    }
    codes.insert(0, UNKNOWN_CODE);
    let codes = builder.add_constant(Tensor::of_ints(&[codes.len()], codes));
    let found = builder.apply("Gather", &[&codes, &numbers], vec![]);
    let is_found = builder.cast(&numbers, BOOL);
    builder.apply("Where", &[&is_found, &found, default], vec![])
}

/// Returns `codes`, after a lookup that is out of range for a rejected value. ONNX has no
/// assertion, but the runtime's error names the node.
fn check_codes(builder: &mut GraphBuilder, input: &str, codes: &str) -> String {
    let rejected = builder.add_integer(REJECTED_CODE);
    let is_rejected = builder.apply("Equal", &[codes, &rejected], vec![]);
    let indices = builder.cast(&is_rejected, INT64);
    let zero = builder.add_constant(Tensor::of_ints(&[1], vec![0]));
    let zeros = builder.apply("Gather", &[&zero, &indices], vec![]);
    builder.get_last_node().name = format!(
        "the model cannot match a value of {input:?} to its categories; spell it as in training"
    );
    builder.apply("Add", &[codes, &zeros], vec![])
}
