//! The names of options, as users type them. Parsing ignores letter case, and reads `_` as `-`.

/// Text that is not a value of an option.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected}, but found {found:?}")]
pub struct ParseOptionError {
    /// The text.
    pub found: String,
    /// The accepted values.
    pub expected: String,
}

/// The choice that `text` names. `other_forms` describes any further syntax, for the error.
///
/// # Errors
///
/// If no choice has that name. The message lists the names.
pub fn parse_choice<T>(
    text: &str,
    choices: impl IntoIterator<Item = (&'static str, T)>,
    other_forms: Option<&str>,
) -> Result<T, ParseOptionError> {
    let (normalized, mut names) = (text.trim().to_lowercase().replace('_', "-"), Vec::new());
    for (name, choice) in choices {
        if name == normalized {
            return Ok(choice);
        }
        names.push(name);
    }
    let expected = match other_forms {
        Some(other_forms) => format!("{}, {other_forms}", names.join(", ")),
        None => {
            let last = names.pop().unwrap_or_default();
            format!("{} or {last}", names.join(", "))
        }
    };
    Err(ParseOptionError { found: text.into(), expected })
}

/// Implements `FromStr`, `Display` and `name` for an enum of unit variants, from one list of names.
///
/// ```
/// #[derive(Debug, PartialEq)]
/// enum Order { DepthFirst, BestFirst }
/// arboret_data::define_option_names!(Order { DepthFirst: "depth-first", BestFirst: "best-first" });
///
/// assert_eq!("Best_First".parse(), Ok(Order::BestFirst));
/// assert_eq!(Order::DepthFirst.to_string(), "depth-first");
/// ```
#[macro_export]
macro_rules! define_option_names {
    ($option:ty { $($variant:ident: $name:literal),+ $(,)? }) => {
        impl $option {
            /// The name that `FromStr` parses and `Display` writes.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant => $name),+
                }
            }
        }

        impl ::std::str::FromStr for $option {
            type Err = $crate::option_names::ParseOptionError;

            fn from_str(text: &str) -> ::std::result::Result<Self, Self::Err> {
                $crate::option_names::parse_choice(text, [$(($name, Self::$variant)),+], None)
            }
        }

        impl ::std::fmt::Display for $option {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                formatter.pad(self.name())
            }
        }
    };
}
