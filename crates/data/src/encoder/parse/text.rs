use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// The text in Unicode normalization form C.
pub fn compose_accents(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

/// The text without surrounding white space and the trailing NULs of fixed-width exports.
pub fn trim_padding(text: &str) -> &str {
    text.trim_end_matches(|character: char| character == '\0' || character.is_whitespace())
        .trim_start()
}

/// The text without its letter case, white space, final full stop and invisible characters. Two
/// spellings of one name have the same result.
pub fn fold_spelling(text: &str) -> String {
    let text = text.trim_end();
    let text = text.strip_suffix('.').unwrap_or(text);
    if text.is_ascii() {
        let visible = text.chars().filter(char::is_ascii_graphic);
        return visible.map(|character| character.to_ascii_lowercase()).collect();
    }
    text.nfkc().filter(|&character| is_visible(character)).flat_map(char::to_lowercase).collect()
}

fn is_visible(character: char) -> bool {
    // Soft hyphens, zero-width spaces and joiners, direction marks, variation selectors and BOMs.
    let is_format = matches!(character, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180e}'
        | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
        | '\u{fe00}'..='\u{fe0f}' | '\u{feff}');
    !(is_format || character.is_whitespace() || character.is_control())
}

/// The first 60 characters of a value, for a message.
pub fn truncate_for_message(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
