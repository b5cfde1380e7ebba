//! Text descriptions of the branches of a split.

use arboret_data::{Column, Kind, Levels, Schema};
use arboret_tree::{Missing, Rule, Split};

use crate::thresholds::without_rounding_error;

/// The categories of a feature that occur in a node, and whether missing values occur.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seen {
    /// Category codes, ascending.
    pub(crate) levels: Vec<u32>,
    pub(crate) missing: bool,
}

impl Seen {
    /// Scans `column`, which holds the node's rows.
    pub fn in_column(column: &Column) -> Self {
        let mut is_present = vec![false; column.kind().levels().map_or(0, Levels::len)];
        for &code in column.codes().unwrap_or_default() {
            if let Some(entry) = is_present.get_mut(code as usize) {
                *entry = true;
            }
        }
        let levels =
            (0..).zip(is_present).filter_map(|(code, seen)| seen.then_some(code)).collect();
        Self { levels, missing: (0..column.len()).any(|row| column.is_missing(row)) }
    }
}

/// The condition of each branch, without the feature's name: `<= 2.45`, `= sunny`, `in {a, b}` or
/// `is missing`. The branch that takes missing values ends in `or missing`. With `seen`, a
/// binary split mentions only the values that occur in the node. Category names are not escaped.
///
/// # Panics
///
/// If `split` has a feature, category or branch that is out of range for `schema`.
///
/// # Examples
///
/// ```
/// use arboret_tree::{Missing, Rule, Split};
///
/// let data = arboret_data::Dataset::classification(ndarray::array![[1.0]], ["a"])?;
/// let split = Split { feature: 0, rule: Rule::Threshold(2.45), missing: Missing::Branch(1) };
/// let conditions = arboret_export::describe_branches(data.schema(), &split, None);
/// assert_eq!(conditions, ["<= 2.45", "> 2.45 or missing"]);
/// # Ok::<(), arboret_data::Error>(())
/// ```
pub fn describe_branches(schema: &Schema, split: &Split, seen: Option<&Seen>) -> Vec<String> {
    let kind = &schema.features()[split.feature].kind;
    let format_threshold = |threshold| kind.format(without_rounding_error(threshold, split));
    describe(kind, split, seen, format_threshold, usize::MAX)
}

/// As [`describe_branches`], with a custom threshold format and lists truncated to `max_categories`.
pub(crate) fn describe(
    kind: &Kind,
    split: &Split,
    seen: Option<&Seen>,
    format_threshold: impl Fn(f64) -> String,
    max_categories: usize,
) -> Vec<String> {
    let levels = kind.levels().map_or(&[][..], Levels::names);
    let order_branches = |listed: String, rest: String| match split.missing {
        Missing::Branch(0) => vec![rest, listed],
        _ => vec![listed, rest],
    };
    let describe_missing_test = || order_branches("is not missing".into(), "is missing".into());
    let mut conditions = match &split.rule {
        Rule::Threshold(threshold) => {
            let threshold = format_threshold(*threshold);
            vec![format!("<= {threshold}"), format!("> {threshold}")]
        }
        Rule::EachLevel => levels.iter().map(|level| format!("= {level}")).collect(),
        Rule::EachListedLevel(codes) => {
            let listed = Vec::from_iter(codes.iter().map(|&code| &*levels[code as usize]));
            let rest = format_membership(&listed, NOT_IN, max_categories);
            listed.iter().map(|level| format!("= {level}")).chain([rest]).collect()
        }
        Rule::IsMissing => return describe_missing_test(),
        Rule::Levels(codes) => {
            let occurs =
                |code: &u32| seen.is_none_or(|seen| seen.levels.binary_search(code).is_ok());
            let unlisted =
                (0..levels.len() as u32).filter(|code| codes.binary_search(code).is_err());
            let name = |code: u32| &*levels[code as usize];
            let listed: Vec<_> = codes.iter().copied().map(name).collect();
            let rest: Vec<_> = unlisted.filter(occurs).map(name).collect();
            let rest = match rest.len() {
                0 => return describe_missing_test(),
                count if count > listed.len().max(MAX_LISTED_COMPLEMENT) => {
                    format_membership(&listed, NOT_IN, max_categories)
                }
                _ => format_membership(&rest, IN, max_categories),
            };
            order_branches(format_membership(&listed, IN, max_categories), rest)
        }
    };
    if let (Missing::Branch(branch), true) = (split.missing, seen.is_none_or(|seen| seen.missing)) {
        conditions[branch] += " or missing";
    }
    conditions
}

/// A complement of up to this many categories is listed, instead of being written as a negation.
const MAX_LISTED_COMPLEMENT: usize = 3;

/// The operators that compare a feature with one category and with a set.
#[derive(Clone, Copy)]
pub(crate) struct SetOperator {
    single: &'static str,
    multiple: &'static str,
}

pub(crate) const IN: SetOperator = SetOperator { single: "=", multiple: "in" };
const NOT_IN: SetOperator = SetOperator { single: "!=", multiple: "not in" };

/// `= a` or `in {a, b}`. If two or more `names` exceed `max_count`, they are replaced by their count.
pub(crate) fn format_membership(names: &[&str], operator: SetOperator, max_count: usize) -> String {
    let SetOperator { single, multiple } = operator;
    match names {
        [name] => format!("{single} {name}"),
        _ if names.len().saturating_sub(1) > max_count => {
            let (listed, omitted) = names.split_at(max_count);
            format!("{multiple} {{{}, … {} more}}", listed.join(", "), omitted.len())
        }
        _ => format!("{multiple} {{{}}}", names.join(", ")),
    }
}
