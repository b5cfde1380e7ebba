//! The encoder settings that training infers and a model saves.

use std::collections::BTreeMap;

use super::{ColumnFormat, LabelType, MissingMarkers};

/// The part of a [`Schema`](crate::Schema) that specifies how to read values. The column types and
/// categories are in the schema's fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Encoder {
    /// The values that mean a missing value.
    pub markers: MissingMarkers,
    /// The formats that are not the default, by the name of a feature or of the target.
    pub formats: BTreeMap<String, ColumnFormat>,
    /// The type of the class labels, if it is not the one that [`LabelType::infer`] gives.
    pub label_type: Option<LabelType>,
    /// The child that a category absent from training goes to.
    pub unknown_routing: UnknownRouting,
}

impl Encoder {
    /// The format of the column of this name.
    pub fn get_format(&self, name: &str) -> &ColumnFormat {
        self.formats.get(name).unwrap_or(&ColumnFormat::DEFAULT)
    }

    /// Records the format of the column of this name.
    pub fn set_format(&mut self, name: &str, format: ColumnFormat) {
        if format == ColumnFormat::DEFAULT {
            self.formats.remove(name);
        } else {
            self.formats.insert(name.into(), format);
        }
    }
}

/// The child of a split that takes a category absent from training.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnknownRouting {
    /// The child with the largest training weight; the first, in a tie.
    #[default]
    HeaviestChild,
    /// As a missing value. Models trained in format 1 use this.
    AsMissing,
}

crate::define_option_names!(UnknownRouting {
    HeaviestChild: "heaviest-child",
    AsMissing: "as-missing",
});
