//! Python's names for the options that a reader's errors and notes refer to.

use arboret::io::{OptionName, OptionRef};

/// The parameter that sets `option`, or else the command line's flag.
pub fn format_reader_option(option: &OptionRef) -> String {
    let name = match option.name {
        OptionName::Target => "y",
        OptionName::Weight => "sample_weight",
        OptionName::Missing => "missing_values",
        OptionName::Categorical | OptionName::Ordinal => "categorical_features",
        name => {
            let value = option.value.as_ref().map_or_else(String::new, |value| format!(" {value}"));
            return format!("the command line's --{}{value}", name.name().replace('_', "-"));
        }
    };
    option.value.as_ref().map_or_else(|| name.into(), |value| format!("{name}={value}"))
}
