//! The Gini impurity or the entropy of class counts, term by term.

use arboret::Criterion;
use arboret::data::metrics::argsort_descending;

use crate::show::text::{counted, rounded};

/// The maximum display width of the class terms of one formula.
const MAX_TERMS_WIDTH: usize = 100;
/// The display width that is reserved for the sum of the elided terms.
const REMAINDER_WIDTH: usize = 28;

/// The term of one class, which the formula subtracts.
struct ClassTerm {
    text: String,
    value: f64,
}

/// The right-hand side of the formula of `criterion` for the class `counts`, without its result.
/// Classes of count 0 are omitted. If the terms exceed [`MAX_TERMS_WIDTH`], those of the largest
/// classes are shown and the others are summed, so that the formula still evaluates to the impurity.
///
/// Returns `None` unless `criterion` is Gini or entropy and some count is positive.
pub fn format_impurity_formula(criterion: &Criterion, counts: &[f64]) -> Option<String> {
    let is_gini = match criterion {
        Criterion::Gini => true,
        Criterion::Entropy => false,
        _ => return None,
    };
    let counts: Vec<f64> = counts.iter().copied().filter(|&count| count > 0.0).collect();
    (!counts.is_empty()).then_some(())?;
    let total: f64 = counts.iter().sum();
    let create_term = |&count: &f64| {
        let (fraction, p) = (format!("({}/{})", rounded(count), rounded(total)), count / total);
        match is_gini {
            true => ClassTerm { text: format!(" − {fraction}²"), value: p * p },
            false => {
                ClassTerm { text: format!(" − {fraction} log2{fraction}"), value: p * p.log2() }
            }
        }
    };
    let terms: Vec<ClassTerm> = counts.iter().map(create_term).collect();
    let get_width = |index: usize| terms[index].text.chars().count();

    let mut shown = Vec::from_iter(0..terms.len());
    let mut elided = Vec::new();
    if terms.len() > 3 && (0..terms.len()).map(get_width).sum::<usize>() > MAX_TERMS_WIDTH {
        shown = argsort_descending(&counts);
        let mut width = REMAINDER_WIDTH;
        let fitting = shown.iter().take_while(|&&index| {
            width += get_width(index);
            width <= MAX_TERMS_WIDTH
        });
        let shown_count = fitting.count().max(2);
        elided = shown.split_off(shown_count);
    }
    let mut formula: String = shown.iter().map(|&index| terms[index].text.as_str()).collect();
    if !elided.is_empty() {
        let sum: f64 = elided.iter().map(|&index| terms[index].value).sum();
        let (sign, classes) =
            (if is_gini { '−' } else { '+' }, counted(elided.len(), "more class"));
        formula += &format!(" {sign} {:.4} [{classes}]", sum.abs());
    }
    Some(if is_gini { format!("1{formula}") } else { formula.replacen(" − ", "−", 1) })
}
