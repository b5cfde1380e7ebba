//! Parses the declarations of an ARFF file, Weka's format.

use arboret_data::Schema;
use arboret_data::encoder::{DateOrder, MissingMarkers, truncate_for_message};

use super::records::Dialect;
use super::segments::{Segment, Segmenter};
use super::tokens::{Syntax, read_token};
use crate::{ErrorKind, ReadOptions, Result};

const SEGMENT_BYTES: usize = 256 << 10;

/// The attributes of an ARFF file.
#[derive(Default)]
pub(super) struct Attributes {
    pub names: Vec<String>,
    /// The indices of the nominal attributes.
    pub nominal_columns: Vec<usize>,
    /// The standard missing markers, other than `?`, that are declared as nominal values.
    nominal_markers: Vec<String>,
    /// The order of each date format that starts with a day or a month.
    date_orders: Vec<DateOrder>,
}

/// Whether the first line of `text` that is not a comment declares a relation.
pub(super) fn is_arff(text: &[u8]) -> bool {
    let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"%"));
    let keyword = first.and_then(|line| line.split(u8::is_ascii_whitespace).next());
    keyword.is_some_and(|keyword| keyword.eq_ignore_ascii_case(b"@relation"))
}

/// Reads up to the `@data` line. Returns the attributes, and the first segment of the rows.
pub(super) fn read_attributes(segmenter: &mut Segmenter) -> Result<(Attributes, Segment)> {
    let mut attributes = Attributes::default();
    while let Some(mut segment) = segmenter.read_segment(SEGMENT_BYTES, Dialect::ARFF)? {
        let mut offset = 0;
        for (line, text) in (segment.first_line..).zip(segment.text.split_inclusive('\n')) {
            offset += text.len();
            if attributes.parse_line(text.trim()).map_err(|kind| kind.on_line(line))? {
                segment.text.drain(..offset);
                segment.first_line = line + 1;
                return Ok((attributes, segment));
            }
        }
    }
    Err(ErrorKind::InvalidArff("there is no @data line".into()).into())
}

/// The order of a Java date `format` such as `dd/MM/yyyy`, if it starts with a day or a month.
fn parse_date_order(format: &str) -> Option<DateOrder> {
    match format.chars().find(|letter| matches!(letter, 'd' | 'M' | 'y'))? {
        'd' => Some(DateOrder::DayFirst),
        'M' => Some(DateOrder::MonthFirst),
        _ => None,
    }
}

impl Attributes {
    /// `options`, with the declared date order and nominal values where it does not override them.
    /// Both apply to the whole table, so date formats of different orders are ignored.
    pub fn complete_options(&self, options: &ReadOptions) -> ReadOptions {
        let mut options = options.clone();
        let is_unanimous = |first: &DateOrder| self.date_orders.iter().all(|order| order == first);
        let declared_order = self.date_orders.first().copied().filter(is_unanimous);
        options.date_order = options.date_order.or(declared_order);
        let markers = self.nominal_markers.iter();
        options
            .not_missing
            .extend(markers.filter(|marker| !options.missing.contains(marker)).cloned());
        options
    }

    /// Records the missing markers in one line of a `list` of nominal values.
    fn record_nominal_markers(&mut self, list: &str) {
        let list = list.replace(['{', '}'], " ");
        let (mut rest, mut value) = (list.as_str(), String::new());
        while let Ok(Some(next)) = read_token(rest, Syntax::Arff, &mut value) {
            let is_marker = value != "?" && MissingMarkers::STANDARD.contains(&value.as_str());
            if is_marker && !self.nominal_markers.contains(&value) {
                self.nominal_markers.push(value.clone());
            }
            rest = next;
        }
    }

    /// Parses one declaration, and returns whether it is `@data`.
    fn parse_line(&mut self, line: &str) -> Result<bool, ErrorKind> {
        let mut keyword = String::new();
        let Some(rest) = read_token(line, Syntax::Arff, &mut keyword)? else { return Ok(false) };
        match keyword.to_ascii_lowercase().as_str() {
            "@relation" => Ok(false),
            "@attribute" => self.parse_attribute(rest.trim_start()).map(|()| false),
            "@data" if self.names.is_empty() => {
                Err(ErrorKind::InvalidArff("no @attribute precedes @data".into()))
            }
            "@data" => Ok(true),
            // The continuation of a list of nominal values.
            _ if !keyword.starts_with('@')
                && self.nominal_columns.last().is_some_and(|last| last + 1 == self.names.len()) =>
            {
                self.record_nominal_markers(line);
                Ok(false)
            }
            _ => Err(ErrorKind::InvalidArff(format!(
                "expected @attribute or @data, found {:?}",
                truncate_for_message(&keyword)
            ))),
        }
    }

    fn parse_attribute(&mut self, declaration: &str) -> Result<(), ErrorKind> {
        if self.names.len() == Schema::MAX_FEATURES {
            let limit = Schema::MAX_FEATURES;
            return Err(ErrorKind::TooLarge { what: "table", limit, unit: "columns" });
        }
        // The list of nominal values may follow the name without a space.
        let name_end = match declaration.chars().next() {
            Some(quote @ ('"' | '\'')) => declaration[1..].find(quote).unwrap_or(0),
            _ => 0,
        };
        let mut declaration = declaration.to_owned();
        if let Some(brace) = declaration.bytes().skip(name_end + 1).position(|byte| byte == b'{') {
            declaration.insert(name_end + 1 + brace, ' ');
        }
        let (mut name, mut type_name) = (String::new(), String::new());
        let rest = read_token(&declaration, Syntax::Arff, &mut name)?.unwrap_or_default();
        let after_type = read_token(rest, Syntax::Arff, &mut type_name)?.unwrap_or_default();
        match type_name.to_ascii_lowercase().split('[').next().unwrap_or_default() {
            "numeric" | "real" | "integer" | "string" => {}
            "date" => {
                let mut format = String::new();
                read_token(after_type, Syntax::Arff, &mut format)?;
                self.date_orders.extend(parse_date_order(&format));
            }
            "relational" => return Err(ErrorKind::OtherFormat("a relational ARFF file")),
            list if list.starts_with('{') => {
                self.nominal_columns.push(self.names.len());
                self.record_nominal_markers(rest);
            }
            _ => {
                let (name, type_name) =
                    (truncate_for_message(&name), truncate_for_message(&type_name));
                let cause = format!("attribute {name:?} has the unknown type {type_name:?}");
                return Err(ErrorKind::InvalidArff(cause));
            }
        }
        self.names.push(name.trim().into());
        Ok(())
    }
}
