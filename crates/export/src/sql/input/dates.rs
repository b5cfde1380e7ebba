//! Columns of dates, timestamps and times of day.
//!
//! Values are parsed from their text, with its UTC offset, so that no result depends on the
//! connection's time zone.

use std::cmp::Reverse;

use arboret_data::Kind;
use arboret_data::encoder::{ColumnFormat, list_date_patterns};

use super::field::{DIGITS, FieldWriter, Stage};
use crate::sql::literal::cast_to_double;

const MONTH_NAMES: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const MICROSECONDS_PER_DAY: i64 = 86_400_000_000;

/// The stages give: the text in lower case, or NULL for a marker; the text with its date as
/// `YYYYMMMDD`; its year, month, day, clock and zone; and the feature value.
pub fn write_stages(input: &FieldWriter<'_>) -> Vec<Stage> {
    let FieldWriter { column, syntax, prefix, field, .. } = input;
    let trimmed = format!("TRIM({})", syntax.cast_date_to_text(column));
    // An ISO date skips the list of standard markers.
    let declared = input.write_is_declared(&trimmed);
    let text = format!(
        "CASE{} WHEN {trimmed} LIKE '____-__-__%' THEN LOWER({trimmed})\
         \n    WHEN {} THEN NULL ELSE LOWER({trimmed}) END",
        declared.map_or_default(|test| format!(" WHEN {test} THEN NULL")),
        input.write_is_standard(&trimmed),
    );
    let [sortable, year, month, day, clock, zone] =
        ["text", "year", "month", "day", "clock", "zone"].map(|part| format!("{prefix}{part}"));
    let reordered = match field.kind {
        Kind::Time => format!("'197000101 ' || {column}"),
        _ => write_reordered_date(input),
    };

    let time = format!("LTRIM(SUBSTR({sortable}, 10), 't ,')");
    let suffix = format!("LTRIM({time}, ':.0123456789')");
    let digits = format!("SUBSTR({time}, 1, LENGTH({time}) - LENGTH({suffix}))");
    let write_month_arm = |(index, word): (usize, &&str)| {
        format!(" WHEN '{0:03}' THEN {0} WHEN '{word}' THEN {0}", index + 1)
    };
    let month_arms: String = MONTH_NAMES.iter().enumerate().map(write_month_arm).collect();
    let year_and_day = format!("SUBSTR({sortable}, 1, 4) || SUBSTR({sortable}, 8, 2)");
    let write_integer = |start: usize, length: usize| {
        format!(
            "CASE WHEN LTRIM({year_and_day}, {DIGITS}) = '' THEN CAST(SUBSTR({sortable}, {start}, {length}) AS BIGINT) END"
        )
    };
    let parts = vec![
        input.select(column),
        format!("{} AS {year}", write_integer(1, 4)),
        format!("CASE SUBSTR({sortable}, 5, 3){month_arms} END AS {month}"),
        format!("{} AS {day}", write_integer(8, 2)),
        format!("CASE WHEN {time} LIKE '_:%' THEN '0' ELSE '' END || {digits} AS {clock}"),
        format!("REPLACE(LTRIM({suffix}), ':', '') AS {zone}"),
    ];

    let days = write_day_count(&year, &month, &day);
    let microseconds = write_microseconds(&clock, &zone);
    let value = match field.kind {
        // With an offset, the time is between -1 and 2 days.
        Kind::Date => format!(
            "{days} + CASE WHEN {clock} = '' THEN 0 WHEN {microseconds} < 0 THEN -1 \
             WHEN {microseconds} < {MICROSECONDS_PER_DAY} THEN 0 ELSE 1 END"
        ),
        Kind::Time => format!("({microseconds} + {MICROSECONDS_PER_DAY}) % {MICROSECONDS_PER_DAY}"),
        _ => format!("CAST({days} AS BIGINT) * {MICROSECONDS_PER_DAY} + {microseconds}"),
    };
    let divisor = if field.kind == Kind::Date { "" } else { " / 1e6" };
    let mut is_valid = write_is_valid_date(&year, &month, &day);
    if let Some(first_year) = input.format.first_year {
        // An importer that typed the two-digit years chose its own century.
        is_valid += &format!(" AND {year} BETWEEN {first_year} AND {}", i32::from(first_year) + 99);
    }
    let value = format!(
        "CASE WHEN {column} IS NULL THEN NULL\n    WHEN {is_valid}\n      AND {}\
         \n    THEN {}{divisor}\n    ELSE {} END",
        write_is_valid_time(&clock, &zone),
        cast_to_double(&value),
        input.write_failure(column),
    );
    let mut stages = vec![
        vec![input.select(&text)],
        vec![input.select(column), format!("{reordered} AS {sortable}")],
        parts,
        vec![input.select(&value)],
    ];
    if input.markers.list_values(&field.kind).next().is_some() {
        stages.push(vec![input.select(&input.replace_marker_values(column))]);
    }
    stages
}

/// A date pattern in which every field has a fixed width.
#[derive(Clone, Default)]
struct Layout {
    /// The pattern for `LIKE`, in lower case.
    wildcards: String,
    /// The conversion letter, start and width of each field, in characters from 1.
    fields: Vec<(char, usize, usize)>,
}

/// Expands a `strftime` pattern into a layout for each combination of field widths.
fn expand_pattern(pattern: &str) -> Vec<Layout> {
    let mut layouts = vec![Layout::default()];
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        if character != '%' {
            layouts
                .iter_mut()
                .for_each(|layout| layout.wildcards.push(character.to_ascii_lowercase()));
            continue;
        }
        let conversion = characters.next().unwrap_or_default();
        let widths: &[usize] = match conversion {
            'Y' => &[4],
            'y' => &[2],
            'm' | 'd' => &[1, 2],
            'b' => &[3],
            // Month names in full are not parsed, so they fail the query.
            _ => &[],
        };
        let append_field = |layout: &Layout, width: usize| {
            let mut layout = layout.clone();
            layout.fields.push((conversion, layout.wildcards.chars().count() + 1, width));
            layout.wildcards += &"_".repeat(width);
            layout
        };
        layouts = (layouts.iter())
            .flat_map(|layout| widths.iter().map(|&width| append_field(layout, width)))
            .collect();
    }
    layouts
}

/// The text with its date as `YYYYMMMDD`, or NULL if it has no known layout.
fn write_reordered_date(input: &FieldWriter<'_>) -> String {
    let column = &input.column;
    let first_year = input.format.first_year.unwrap_or(ColumnFormat::DEFAULT_FIRST_YEAR);
    let century = first_year.div_euclid(100);
    let write_arm = |layout: &Layout| {
        let write_field = |&(conversion, start, width): &(char, usize, usize)| {
            let text = format!("SUBSTR({column}, {start}, {width})");
            match (conversion, width) {
                ('y', _) => format!(
                    "CASE WHEN {text} < '{:02}' THEN '{:02}' ELSE '{century:02}' END || {text}",
                    first_year.rem_euclid(100),
                    century + 1
                ),
                ('m', 1) => format!("'00' || {text}"),
                ('m', _) | ('d', 1) => format!("'0' || {text}"),
                _ => text,
            }
        };
        let [year, month, day] = ["Yy", "mb", "d"].map(|conversions| {
            let found = layout.fields.iter().find(|field| conversions.contains(field.0));
            found.map_or("'01'".into(), write_field)
        });
        let has_day = layout.fields.iter().any(|field| field.0 == 'd');
        format!(
            "\n    WHEN {column} || ' ' LIKE '{} {}' THEN {year} || {month} || {day} || SUBSTR({column}, {})",
            layout.wildcards,
            if has_day { "%" } else { "" },
            layout.wildcards.chars().count() + 1,
        )
    };
    let patterns = list_date_patterns(input.format.date_order);
    let mut layouts: Vec<_> = patterns.flat_map(expand_pattern).collect();
    // A wildcard also matches a separator, so the layouts with more separators come first.
    layouts.sort_by_key(|layout| {
        Reverse(layout.wildcards.chars().filter(|&symbol| symbol != '_').count())
    });
    // A typed date that PostgreSQL prints in another style could have the other order.
    let style_check = match input.syntax.write_has_other_date_style() {
        Some(test) => format!("\n    WHEN {test} THEN NULL"),
        None => String::new(),
    };
    format!(
        "CASE WHEN {column} LIKE '____-__-__%' AND SUBSTR({column}, 11, 1) IN ('', ' ', 't') \
         THEN SUBSTR({column}, 1, 4) || '0' || SUBSTR({column}, 6, 2) || SUBSTR({column}, 9){style_check}{} END",
        layouts.iter().map(write_arm).collect::<String>()
    )
}

fn write_is_valid_date(year: &str, month: &str, day: &str) -> String {
    format!(
        "{year} > 0 AND {month} > 0 AND {day} BETWEEN 1 AND CASE WHEN {month} IN (4, 6, 9, 11) THEN 30 \
         WHEN {month} <> 2 THEN 31 WHEN {year} % 4 = 0 AND ({year} % 100 > 0 OR {year} % 400 = 0) THEN 29 ELSE 28 END"
    )
}

/// Days since 1970-01-01. Years start in March here, so that a leap day is a year's last.
fn write_day_count(year: &str, month: &str, day: &str) -> String {
    // DuckDB's `/` does not truncate, so the remainder is subtracted first.
    let divide =
        |dividend: &str, divisor: u32| format!("({dividend} - {dividend} % {divisor}) / {divisor}");
    let march_year = format!("({year} - CASE WHEN {month} < 3 THEN 1 ELSE 0 END)");
    let [fourths, centuries, eras] = [4, 100, 400].map(|divisor| divide(&march_year, divisor));
    let days_before_month = divide(&format!("(({month} + 9) % 12 * 153 + 2)"), 5);
    format!(
        "365 * {march_year} + {fourths} - {centuries} + {eras} + {days_before_month} + {day} - 719469"
    )
}

/// A condition: `clock` is empty or `hh:mm[:ss[.f]]`, and `zone` is empty, a name of UTC, `am`,
/// `pm` or an offset without colons.
fn write_is_valid_time(clock: &str, zone: &str) -> String {
    let [hour, minute, second] = [1, 4, 7].map(|start| format!("SUBSTR({clock}, {start}, 2)"));
    format!(
        "({clock} || {zone} = '' OR ({clock} LIKE '__:__' OR {clock} LIKE '__:__:__' OR {clock} LIKE '__:__:__._%') \
         AND LTRIM({hour} || {minute} || {second} || SUBSTR({clock}, 10), {DIGITS}) = '' \
         AND {hour} < '24' AND {minute} < '60' AND {second} < '60' \
         AND ({zone} IN ('', 'z', 'utc', 'gmt') OR {zone} IN ('am', 'pm') AND {hour} BETWEEN '01' AND '12' \
         OR ({zone} LIKE '+%' OR {zone} LIKE '-%' AND {second} <> '') AND LENGTH({zone}) IN (3, 5, 7) \
         AND SUBSTR({zone}, 2, 2) < '24' AND LTRIM(SUBSTR({zone}, 2), {DIGITS}) = ''))"
    )
}

/// Microseconds from the date's midnight in UTC.
fn write_microseconds(clock: &str, zone: &str) -> String {
    let write_seconds = |text: &str, starts: [usize; 3]| {
        let [hour, minute, second] =
            starts.map(|start| format!("CAST('0' || SUBSTR({text}, {start}, 2) AS BIGINT)"));
        format!("({hour} * 3600 + {minute} * 60 + {second})")
    };
    let (local, offset) = (write_seconds(clock, [1, 4, 7]), write_seconds(zone, [2, 4, 6]));
    format!(
        "(({local} + CASE WHEN {zone} = '' THEN 0 WHEN {zone} LIKE '+%' THEN -{offset} WHEN {zone} LIKE '-%' THEN {offset} \
         WHEN {zone} = 'am' AND {clock} LIKE '12%' THEN -43200 WHEN {zone} = 'pm' AND {clock} NOT LIKE '12%' THEN 43200 ELSE 0 END) \
         * 1000000 + CAST(SUBSTR(SUBSTR({clock}, 10) || '000000', 1, 6) AS BIGINT))"
    )
}
