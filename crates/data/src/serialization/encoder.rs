//! The record of the encoder.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::encoder::{ColumnFormat, DateOrder, Decimal, Encoder, LabelType};
use crate::encoder::{MissingMarkers, UnknownRouting};
use crate::{Error, define_enum_record};

const MAX_FIRST_YEAR: u16 = 9900;

define_enum_record!(DecimalRecord of Decimal: Point, Comma);
define_enum_record!(DateOrderRecord of DateOrder: DayFirst, MonthFirst);
define_enum_record!(LabelTypeRecord of LabelType: Text, Boolean, Integer, Float);
define_enum_record!(UnknownRoutingRecord of UnknownRouting: HeaviestChild, AsMissing);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct EncoderRecord {
    declared_markers: Vec<String>,
    excluded_markers: Vec<String>,
    formats: Vec<FormatRecord>,
    label_type: Option<LabelTypeRecord>,
    unknown_routing: UnknownRoutingRecord,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FormatRecord {
    column: String,
    decimal: Option<DecimalRecord>,
    date_order: Option<DateOrderRecord>,
    first_year: Option<u16>,
    unit: Option<String>,
    has_time_zone: Option<bool>,
}

impl Serialize for Encoder {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { markers, formats, label_type, unknown_routing } = self;
        let formats = formats.iter().map(|(column, format)| {
            let ColumnFormat { decimal, date_order, first_year, unit, has_time_zone } = format;
            FormatRecord {
                column: column.clone(),
                decimal: decimal.map(Into::into),
                date_order: date_order.map(Into::into),
                first_year: first_year.map(i16::cast_unsigned),
                unit: unit.clone(),
                has_time_zone: *has_time_zone,
            }
        });
        let record = EncoderRecord {
            declared_markers: markers.declared().to_vec(),
            excluded_markers: markers.excluded().to_vec(),
            formats: formats.collect(),
            label_type: label_type.map(Into::into),
            unknown_routing: (*unknown_routing).into(),
        };
        record.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Encoder {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let record = EncoderRecord::deserialize(deserializer)?;
        let mut encoder = Self {
            markers: MissingMarkers::new(record.declared_markers, record.excluded_markers),
            label_type: record.label_type.map(Into::into),
            unknown_routing: record.unknown_routing.into(),
            ..Self::default()
        };
        for record in record.formats {
            let year = record.first_year.unwrap_or_default();
            let expected = format_args!("at most {MAX_FIRST_YEAR}");
            Error::require(year <= MAX_FIRST_YEAR, "first_year", year, expected)
                .map_err(D::Error::custom)?;
            let format = ColumnFormat {
                decimal: record.decimal.map(Into::into),
                date_order: record.date_order.map(Into::into),
                first_year: record.first_year.map(u16::cast_signed),
                unit: record.unit,
                has_time_zone: record.has_time_zone,
            };
            encoder.set_format(&record.column, format);
        }
        Ok(encoder)
    }
}
