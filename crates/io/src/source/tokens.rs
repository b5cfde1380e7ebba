//! Splits a line at runs of separators, which CSV parsers cannot do.

use csv::ByteRecord;

use crate::ErrorKind;

/// The lexical rules of a line.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// Spaces and tabs separate. Within double quotes, `""` and R's `\"` are a quote.
    Whitespace,
    /// Commas separate too, either quote is used, `\` escapes, and `%` starts a comment.
    Arff,
}

impl Syntax {
    fn is_separator(self, character: char) -> bool {
        matches!(character, ' ' | '\t') || (self == Self::Arff && character == ',')
    }

    fn is_quote(self, character: char) -> bool {
        character == '"' || (self == Self::Arff && character == '\'')
    }
}

/// Replaces the fields of `record` with the tokens of `line`.
pub(super) fn split_tokens(
    mut line: &str,
    syntax: Syntax,
    record: &mut ByteRecord,
) -> Result<(), ErrorKind> {
    record.clear();
    let mut token = String::new();
    while let Some(rest) = read_token(line, syntax, &mut token)? {
        record.push_field(token.as_bytes());
        line = rest;
    }
    Ok(())
}

/// Stores the first token of `line` in `token`, without its quotes, and returns the text after it.
/// Returns `None` if the line has no token.
pub(super) fn read_token<'a>(
    line: &'a str,
    syntax: Syntax,
    token: &mut String,
) -> Result<Option<&'a str>, ErrorKind> {
    token.clear();
    let mut rest = line.trim_start_matches(|character| syntax.is_separator(character));
    match rest.chars().next() {
        None => return Ok(None),
        Some('%') if syntax == Syntax::Arff => return Ok(None),
        Some(quote) if syntax.is_quote(quote) => {
            rest = read_quoted(&rest[1..], quote, syntax, token)?;
        }
        Some(_) => {}
    }
    let end = rest.find(|character| syntax.is_separator(character)).unwrap_or(rest.len());
    token.push_str(&rest[..end]);
    Ok(Some(&rest[end..]))
}

/// Appends the text up to the closing `quote` to `token`, and returns the text after that quote.
fn read_quoted<'a>(
    text: &'a str,
    quote: char,
    syntax: Syntax,
    token: &mut String,
) -> Result<&'a str, ErrorKind> {
    let mut characters = text.chars();
    loop {
        let character = characters.next().ok_or(ErrorKind::OpenQuote)?;
        let precedes_quote = characters.as_str().starts_with(quote);
        let is_escape = match character {
            '\\' => precedes_quote || syntax == Syntax::Arff,
            _ => character == quote && precedes_quote,
        };
        if is_escape {
            token.push(match characters.next().ok_or(ErrorKind::OpenQuote)? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                escaped => escaped,
            });
        } else if character == quote {
            return Ok(characters.as_str());
        } else {
            token.push(character);
        }
    }
}
