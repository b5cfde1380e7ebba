/// The pairs of words for false and true, which match in any letter case.
pub const BOOLEAN_SPELLINGS: [[&str; 2]; 4] =
    [["false", "true"], ["f", "t"], ["no", "yes"], ["n", "y"]];

/// The index of the word's pair in [`BOOLEAN_SPELLINGS`], and its value.
pub fn parse_boolean(text: &str) -> Option<(usize, bool)> {
    let text = text.trim();
    BOOLEAN_SPELLINGS.iter().enumerate().find_map(|(pair, words)| {
        Some((pair, words.iter().position(|word| word.eq_ignore_ascii_case(text))? == 1))
    })
}

/// Parses only `true` and `false`: `N` or `T` among numbers is more likely a code.
pub fn parse_true_or_false(text: &str) -> Option<bool> {
    parse_boolean(text).and_then(|(pair, value)| (pair == 0).then_some(value))
}

/// The value of each category, if they are different words of one pair.
pub fn parse_boolean_categories(names: &[String]) -> Option<Vec<bool>> {
    match names {
        [only] => Some(vec![parse_boolean(only)?.1]),
        [first, second] => {
            let (first, second) = (parse_boolean(first)?, parse_boolean(second)?);
            (first.0 == second.0 && first.1 != second.1).then(|| vec![first.1, second.1])
        }
        _ => None,
    }
}
