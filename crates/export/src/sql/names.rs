//! The identifiers that come from the user.

use std::collections::HashMap;

use super::literal::quote_name;
use super::{Dialect, Error};

/// PostgreSQL truncates an identifier to this length.
const MAX_POSTGRES_NAME_BYTES: usize = 63;

pub fn is_valid_name(name: &str) -> bool {
    !name.is_empty() && !name.contains('\0')
}

/// The first two `names` that the database treats as equal.
pub fn find_duplicate<'a>(
    names: impl IntoIterator<Item = &'a String>,
    dialect: Option<Dialect>,
) -> Option<(String, String)> {
    let mut seen = HashMap::new();
    names.into_iter().find_map(|name| {
        let key = match dialect {
            Some(Dialect::Postgres) => {
                name[..name.floor_char_boundary(MAX_POSTGRES_NAME_BYTES)].to_owned()
            }
            _ => name.to_ascii_lowercase(),
        };
        seen.insert(key, name).map(|earlier| (earlier.clone(), name.clone()))
    })
}

/// Quotes each part of `name`, `schema.name` or `catalog.schema.name`.
pub fn quote_table(table: &str) -> Result<String, Error> {
    let parts = split_table_name(table)
        .filter(|parts| parts.len() <= 3 && parts.iter().all(|part| is_valid_name(part)))
        .ok_or_else(|| Error::InvalidTable(table.into()))?;
    Ok(parts.iter().map(|part| quote_name(part)).collect::<Vec<_>>().join("."))
}

/// Splits at the full stops outside double quotes; `None` if a quoted part is malformed.
fn split_table_name(table: &str) -> Option<Vec<String>> {
    let mut parts = Vec::new();
    let mut characters = table.chars().peekable();
    loop {
        let mut part = String::new();
        if characters.next_if_eq(&'"').is_some() {
            loop {
                let character = characters.next()?;
                if character == '"' && characters.next_if_eq(&'"').is_none() {
                    break;
                }
                part.push(character);
            }
        } else {
            part.extend(std::iter::from_fn(|| characters.next_if(|&next| next != '.')));
        }
        parts.push(part);
        match characters.next() {
            None => return Some(parts),
            Some('.') => {}
            Some(_) => return None,
        }
    }
}
