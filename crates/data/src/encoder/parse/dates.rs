use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;

use crate::Kind;
use crate::calendar::{MICROSECONDS_PER_DAY, count_days};
use crate::encoder::{ColumnFormat, DateOrder, Value};

const MAX_TEXT_BYTES: usize = 48;
const YEAR_FIRST: [&str; 4] = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日"];
const DAY_FIRST: [&str; 5] = ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y"];
const MONTH_FIRST: [&str; 5] = ["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", "%m/%d/%y", "%m.%d.%y"];
#[rustfmt::skip]
const NAMED_MONTH: [&str; 10] = [
    "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %y", "%d%b%Y",
    "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y",
];
#[rustfmt::skip]
const YEAR_AND_MONTH: [&str; 14] = [
    "%Y-%m", "%Y/%m", "%YM%m", "%Y年%m月", "%m/%Y", "%m-%Y", "%Y-%b", "%Y %b", "%Y %B",
    "%b-%Y", "%B-%Y", "%b %Y", "%B %Y", "%b-%y",
];
/// Outside these years, `4711-01` is more likely a part number than a month.
const YEARS_OF_MONTHS: std::ops::RangeInclusive<i16> = 1600..=2200;
const CLOCKS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
const OFFSETS: [&str; 3] = ["%:z", "%z", "%:::z"];

/// A date, a time of day or both. A month or a quarter is its first day.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Temporal {
    /// Days since 1970-01-01.
    day: Option<i64>,
    /// Microseconds since midnight. Subtracting a UTC offset can move it outside the day.
    time: Option<i64>,
    has_time_zone: bool,
    /// The year, if it was written with two digits.
    pub abbreviated_year: Option<i16>,
}

impl Temporal {
    /// Converts a typed value or parses text. Two-digit years start at `first_year`.
    pub fn from_value(value: &Value, order: DateOrder, first_year: i16) -> Option<Self> {
        match *value {
            Value::Date(day) => Some(Self { day: Some(day.into()), ..Self::default() }),
            Value::Time(time) => Some(Self { time: Some(time), ..Self::default() }),
            Value::Timestamp { microseconds, has_time_zone } => Some(Self {
                day: Some(microseconds.div_euclid(MICROSECONDS_PER_DAY)),
                time: Some(microseconds.rem_euclid(MICROSECONDS_PER_DAY)),
                has_time_zone,
                abbreviated_year: None,
            }),
            _ => Self::parse(value.as_text()?, order, first_year),
        }
    }

    pub fn parse(text: &str, order: DateOrder, first_year: i16) -> Option<Self> {
        if text.len() > MAX_TEXT_BYTES || text.bytes().filter(u8::is_ascii_digit).count() < 2 {
            return None;
        }
        // A failed pattern allocates its error, which would dominate a column of `SKU-1234`.
        if !has_temporal_prefix(text) {
            return None;
        }
        let numeric = if order == DateOrder::DayFirst { &DAY_FIRST } else { &MONTH_FIRST };
        let mut patterns = YEAR_FIRST.iter().chain(numeric).chain(&NAMED_MONTH);
        let parse_month = |pattern: &&str| Self::parse_month(text, pattern, first_year);
        (patterns.find_map(|pattern| Self::parse_date(text, pattern, first_year)))
            .or_else(|| Self::default().with_time(text))
            .or_else(|| YEAR_AND_MONTH.iter().find_map(parse_month))
            .or_else(|| Self::parse_quarter(text))
    }

    fn parse_date(text: &str, pattern: &str, first_year: i16) -> Option<Self> {
        let (parts, length) = BrokenDownTime::parse_prefix(pattern, text).ok()?;
        // `%Y` accepts a year of any length, but `1.2.10` is more likely a version number.
        let is_iso = pattern == YEAR_FIRST[0] && text.starts_with('0') && length == 10;
        if (parts.year()? < 1000 && !is_iso) || (pattern.contains('.') && length < 8) {
            return None;
        }
        let temporal = Self::from_parts(&parts, parts.day()?, pattern, first_year)?;
        match text.get(length..)? {
            "" => Some(temporal),
            rest => temporal.with_time(rest.strip_prefix(['T', ' ', ','])?.trim_start()),
        }
    }

    fn parse_month(text: &str, pattern: &str, first_year: i16) -> Option<Self> {
        let parts = BrokenDownTime::parse(pattern, text).ok()?;
        YEARS_OF_MONTHS.contains(&parts.year()?).then_some(())?;
        Self::from_parts(&parts, 1, pattern, first_year)
    }

    /// Parses `2015Q1`, `2015-Q1`, `2015 Q1` and `Q1 2015`.
    fn parse_quarter(text: &str) -> Option<Self> {
        let (year, quarter) = match text.split_once('Q')? {
            ("", rest) => rest.split_once([' ', '-']).map(|(quarter, year)| (year, quarter))?,
            (year, quarter) => (year.strip_suffix([' ', '-']).unwrap_or(year), quarter),
        };
        let year = year.parse().ok().filter(|year| YEARS_OF_MONTHS.contains(year))?;
        let quarter: i8 = quarter.parse().ok().filter(|quarter| (1..=4).contains(quarter))?;
        let date = Date::new(year, 3 * quarter - 2, 1).ok()?;
        Some(Self { day: Some(count_days(date)), ..Self::default() })
    }

    fn from_parts(parts: &BrokenDownTime, day: i8, pattern: &str, first_year: i16) -> Option<Self> {
        let (parsed_year, first_year) = (i32::from(parts.year()?), i32::from(first_year));
        let abbreviated_year = match pattern.contains("%y") {
            true => i16::try_from(first_year + (parsed_year - first_year).rem_euclid(100)).ok(),
            false => None,
        };
        let date = Date::new(abbreviated_year.or(parts.year())?, parts.month()?, day).ok()?;
        Some(Self { day: Some(count_days(date)), abbreviated_year, ..Self::default() })
    }

    fn with_time(self, text: &str) -> Option<Self> {
        // The minutes need two digits: `2:1` is a score or a ratio.
        text.split(':').nth(1)?.as_bytes().get(1).filter(|digit| digit.is_ascii_digit())?;
        let parse_clock = |pattern| BrokenDownTime::parse_prefix(pattern, text).ok();
        // A failed pattern allocates its error, so those that cannot match are skipped.
        let may_match = |pattern: &&&str| !pattern.ends_with("%p") || text.contains(['M', 'm']);
        let (parts, length) = CLOCKS.iter().filter(may_match).find_map(parse_clock)?;
        let zone = text.get(length..)?.trim_start();
        let offset_seconds = match zone {
            "" | "Z" | "UTC" | "GMT" => 0,
            // In `10:00-11:00` the second time is not an offset.
            _ if parts.second().is_none() && zone.starts_with('-') => return None,
            _ => {
                let parse_offset = |pattern| BrokenDownTime::parse(pattern, zone).ok()?.offset();
                OFFSETS.iter().find_map(parse_offset)?.seconds()
            }
        };
        let local = parts.to_time().ok()?.duration_since(Time::midnight()).as_micros() as i64;
        let time = Some(local - i64::from(offset_seconds) * 1_000_000);
        Some(Self { time, has_time_zone: !zone.is_empty(), ..self })
    }

    /// Whether a time zone was given; `None` if there is no time of day for it to affect.
    pub fn has_time_zone(self) -> Option<bool> {
        self.time.map(|_| self.has_time_zone)
    }

    /// The narrowest kind that represents all `temporals`.
    pub fn infer_kind(temporals: impl Iterator<Item = Self>) -> Kind {
        let mut dated = temporals.filter(|temporal| temporal.day.is_some()).peekable();
        match dated.peek().copied() {
            None => Kind::Time,
            _ if dated.all(|temporal| temporal.time.unwrap_or(0) % MICROSECONDS_PER_DAY == 0) => {
                Kind::Date
            }
            _ => Kind::DateTime,
        }
    }

    /// The feature value in a column of this `kind`, unless the two are incompatible.
    pub fn to_number(self, kind: &Kind) -> Option<f64> {
        let time = self.time.unwrap_or(0);
        match (kind, self.day) {
            (Kind::Date, Some(day)) => Some((day + time.div_euclid(MICROSECONDS_PER_DAY)) as f64),
            (Kind::DateTime, Some(day)) => {
                Some(day.checked_mul(MICROSECONDS_PER_DAY)?.checked_add(time)? as f64 / 1e6)
            }
            (Kind::Time, None) => Some(time.rem_euclid(MICROSECONDS_PER_DAY) as f64 / 1e6),
            _ => None,
        }
    }
}

/// False if `text` starts with a letter, but not with a month's name or the `Q` of a quarter.
fn has_temporal_prefix(text: &str) -> bool {
    const MONTHS: [&str; 12] =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let is_month = |prefix: &str| MONTHS.iter().any(|month| month.eq_ignore_ascii_case(prefix));
    !text.starts_with(|first: char| first.is_ascii_alphabetic() && first != 'Q')
        || text.get(..3).is_some_and(is_month)
}

/// The `strftime` patterns of the dates and months that the encoder parses. Without an `order`,
/// those that depend on it are omitted.
pub fn list_date_patterns(order: Option<DateOrder>) -> impl Iterator<Item = &'static str> {
    let numeric =
        order.map(|order| if order == DateOrder::DayFirst { DAY_FIRST } else { MONTH_FIRST });
    YEAR_FIRST
        .into_iter()
        .chain(numeric.into_iter().flatten())
        .chain(NAMED_MONTH)
        .chain(YEAR_AND_MONTH)
}

/// The kind and feature value of a date or time. An ambiguous date is read day first.
pub fn parse_date_or_time(text: &str) -> Option<(Kind, f64)> {
    let parse = |order| Temporal::parse(text, order, ColumnFormat::DEFAULT_FIRST_YEAR);
    let temporal = parse(DateOrder::DayFirst).or_else(|| parse(DateOrder::MonthFirst))?;
    let kind = Temporal::infer_kind(std::iter::once(temporal));
    temporal.to_number(&kind).map(|value| (kind, value))
}

/// The first year of the 100-year window that gives two-digit `years` the shortest range, or
/// `None` if the default window does. `years` were read in the default window.
///
/// The range starts after the largest cyclic gap between years, and is centred in the window so
/// that later data can extend it in both directions.
pub fn choose_first_year(years: impl Iterator<Item = i16>) -> Option<i16> {
    /// A few scattered years, such as 69 and 24, are weak evidence against the default.
    const MIN_SAVED_YEARS: i16 = 10;
    let mut years: Vec<i16> = years.collect();
    years.sort_unstable();
    years.dedup();
    let default_gap = years.first()? + 100 - years.last()?;
    let (gap, last_year) = (years.array_windows().map(|[year, next]| (next - year, *year)).max())
        .filter(|&(gap, _)| gap > default_gap + MIN_SAVED_YEARS)
        .unwrap_or((default_gap, *years.last()?));
    let shift = if last_year > ColumnFormat::MAX_LAST_YEAR { 100 } else { 0 };
    let last_year = last_year - shift;
    let default_window = ColumnFormat::DEFAULT_FIRST_YEAR..ColumnFormat::DEFAULT_FIRST_YEAR + 100;
    let is_default = default_window.contains(&(last_year + gap - 100));
    (!is_default).then(|| last_year + (gap - 1) / 2 - 99)
}

/// Whether the text is a pair of consecutive years such as `2008-09`, which can also be a month.
pub fn is_season(text: &str) -> bool {
    let years = text.split_once(['-', '/']).filter(|(first, _)| first.len() == 4);
    let years = years.and_then(|(first, next)| first.parse::<u32>().ok().zip(next.parse().ok()));
    years.is_some_and(|(first, next): (u32, u32)| (first + 1) % 100 == next)
}
