//! Conversions between civil dates and counts since 1970-01-01 00:00:00.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};

pub const MICROSECONDS_PER_DAY: i64 = 86_400_000_000;
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

pub fn count_days(date: Date) -> i64 {
    date.duration_since(EPOCH.date()).as_hours() / 24
}

/// Applies a `strftime` pattern; `None` outside the years -9999 to 9999. It goes through a civil
/// time because `jiff::Timestamp` ends before the common sentinel 9999-12-31.
pub fn format_microseconds(microseconds: i64, pattern: &str) -> Option<String> {
    let time = EPOCH.checked_add(SignedDuration::from_micros(microseconds)).ok()?;
    Some(time.strftime(pattern).to_string())
}
