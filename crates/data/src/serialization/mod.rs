//! `Serialize` and `Deserialize` for [`Schema`](crate::Schema), [`Field`](crate::Field) and
//! [`Encoder`](crate::encoder::Encoder), and helpers for the records of other crates.
//!
//! A *record* is the serialised form of a type. The model file stores these records, so the order
//! of their fields and variants is fixed. Deserialisation calls the checked constructors.
//!
//! bincode allocates the length that its input declares for a `String`. Configure it `with_limit`
//! for untrusted input.

mod costs;
mod encoder;
mod float;
mod schema;

pub use float::{ExactFloat, exact_float};

/// Defines the record of an enum, and the conversions in both directions. The list fixes the
/// variant indices, and omitting a variant is a compile error. The calling crate needs `serde`.
#[macro_export]
macro_rules! define_enum_record {
    ($record:ident of $original:ident: $($variant:ident $(($value:ident: $field:ty))?),*) => {
        #[derive(Clone, Copy, Debug, ::serde::Serialize, ::serde::Deserialize)]
        enum $record {
            $($variant $(($field))?),*
        }

        impl From<$original> for $record {
            fn from(original: $original) -> Self {
                match original {
                    $($original::$variant $(($value))? => Self::$variant $(($value.into()))?),*
                }
            }
        }

        impl From<$record> for $original {
            fn from(record: $record) -> Self {
                match record {
                    $($record::$variant $(($value))? => Self::$variant $(($value.into()))?),*
                }
            }
        }
    };
}
