//! Identifiers and literals that every supported database parses identically.

pub fn quote_name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A finite double that reads back exactly. It always has an exponent, without which DuckDB
/// would read a DECIMAL.
pub fn write_number(value: f64) -> String {
    // SQLite misreads exponents near the end of the range, but scaling by 2^200 is exact.
    const SCALE: f64 = f64::from_bits((1023 + 200) << 52);
    if value != 0.0 && value.abs() < 1e-270 {
        return format!(
            "({} / {})",
            cast_to_double(&write_number(value * SCALE)),
            write_number(SCALE)
        );
    }
    match value.abs() {
        0.0 => "0e0".into(),
        magnitude if !is_safe_from_double_rounding(magnitude) => format!("{value:.17e}"),
        1e-4..1e15 => format!("{value}e0"),
        _ => format!("{value:e}"),
    }
}

/// Whether the shortest digits are far enough from the midpoint between two doubles. SQLite's parser
/// rounds twice, so it may round a value near the midpoint to the wrong double.
fn is_safe_from_double_rounding(magnitude: f64) -> bool {
    let short = format!("{magnitude:e}").replace('.', "");
    let (digits, exponent) = short.split_once('e').expect("the format has an exponent");
    let digits: u64 = format!("{digits:0<19}").parse().expect("19 digits fit");
    let exponent = exponent.parse::<i32>().expect("the exponent is an integer") - 18;
    let margin = digits / 200_000_000_000_000_000;
    [digits - margin, digits + margin]
        .iter()
        .all(|near| format!("{near}e{exponent}").parse() == Ok(magnitude))
}

/// Joins conditions with `AND` or `OR`, in brackets of 32 to keep the expression shallow.
pub fn join_terms(mut terms: Vec<String>, operator: &str) -> String {
    while terms.len() > 1 {
        terms = terms.chunks(32).map(|group| format!("({})", group.join(operator))).collect();
    }
    terms.pop().unwrap_or_else(|| "1 = 0".into())
}

pub fn cast_to_double(expression: &str) -> String {
    format!("CAST({expression} AS DOUBLE PRECISION)")
}
