//! One tree as a `CASE` expression.
//!
//! A split's largest branch comes last and continues its parent's `CASE`, so only the smaller
//! branches nest, and no path nests more often than log2 of the number of leaves.

use arboret_tree::{Missing, Rule, Split, Tree};

use super::literal::{join_terms, quote_name, write_number};

/// SQLite's parser holds 100 symbols, and a nested `CASE` takes six. Below this depth, the
/// tests are joined with `AND` instead.
const MAX_NESTING: usize = 6;

pub struct CaseWriter {
    /// Whether to indent the lines.
    pub indent: bool,
    /// Whether to write a threshold as `COALESCE(threshold, column)`. SQLite compares each
    /// constant operand with all before it, which takes hours on a large forest.
    pub hide_constants: bool,
}

enum Step {
    /// A subtree whose rows are those left in the open `CASE` that pass all the `tests`.
    Arms {
        node: usize,
        tests: Vec<String>,
        nesting: usize,
    },
    End,
}

impl CaseWriter {
    /// `write_leaf` returns the expression of a leaf.
    pub fn write_case(&self, tree: &Tree, mut write_leaf: impl FnMut(usize) -> String) -> String {
        if tree.is_leaf(0) {
            return write_leaf(0);
        }
        let mut sizes = vec![1; tree.n_nodes()];
        for node in (0..tree.n_nodes()).rev() {
            sizes[node] += sizes[tree.children(node)].iter().sum::<usize>();
        }
        let mut out = String::from("CASE");
        let mut steps = vec![Step::End, Step::Arms { node: 0, tests: Vec::new(), nesting: 1 }];
        while let Some(step) = steps.pop() {
            let Step::Arms { node, mut tests, mut nesting } = step else {
                out += " END";
                continue;
            };
            let line = format!("\n{}", "  ".repeat(if self.indent { nesting + 1 } else { 0 }));
            let Some(split) = tree.split(node) else {
                out += &match tests.is_empty() {
                    true => format!("{line}ELSE {}", write_leaf(node)),
                    false => {
                        format!("{line}WHEN {} THEN {}", tests.join(" AND "), write_leaf(node))
                    }
                };
                continue;
            };
            if !tests.is_empty() && nesting < MAX_NESTING {
                out += &format!("{line}WHEN {} THEN CASE", tests.join(" AND "));
                steps.push(Step::End);
                (tests, nesting) = (Vec::new(), nesting + 1);
            }
            let children = tree.children(node);
            let mut order: Vec<usize> = children.clone().collect();
            order.sort_by_key(|&child| sizes[child]);
            for (rank, &child) in order.iter().rev().enumerate() {
                let mut tests = tests.clone();
                tests.extend(
                    (rank > 0).then(|| self.write_test(tree, node, &split, child - children.start)),
                );
                steps.push(Step::Arms { node: child, tests, nesting });
            }
        }
        out
    }

    /// A condition that is true for the rows that take a branch, and otherwise false or NULL.
    fn write_test(&self, tree: &Tree, node: usize, split: &Split, branch: usize) -> String {
        let field = &tree.schema().features()[split.feature];
        let column = quote_name(&field.name);
        let takes_missing = split.missing == Missing::Branch(branch);
        let unknown_branch = field.kind.categories().map(|_| tree.get_unknown_branch(node));
        let test = match &split.rule {
            Rule::Levels(_) | Rule::EachLevel => {
                let Missing::Branch(missing) = split.missing else {
                    unreachable!("rejected by to_sql")
                };
                // The codes that do not go with missing values, or those of them that take `branch`.
                let is_listed =
                    |other: usize| if takes_missing { other != missing } else { other == branch };
                let mut codes: Vec<i64> = match &split.rule {
                    Rule::Levels(codes) => codes.iter().copied().map(i64::from).collect(),
                    _ if takes_missing => (0..tree.children(node).len() as i64)
                        .filter(|&code| code != branch as i64)
                        .collect(),
                    _ => vec![branch as i64],
                };
                if unknown_branch.is_some_and(is_listed) {
                    codes.insert(0, -1);
                }
                let test = write_membership(&column, &codes);
                if takes_missing { format!("NOT {test}") } else { test }
            }
            Rule::EachListedLevel(codes) => {
                // The last branch excludes the codes of the others.
                let is_last = branch == codes.len();
                let codes = if is_last { &codes[..] } else { &codes[branch..=branch] };
                let unknown = ((unknown_branch == Some(branch)) != is_last).then_some(-1);
                let codes = unknown.into_iter().chain(codes.iter().copied().map(i64::from));
                let test = write_membership(&column, &Vec::from_iter(codes));
                if is_last { format!("NOT {test}") } else { test }
            }
            Rule::IsMissing if unknown_branch.is_none_or(|unknown| unknown == 0) => {
                return format!("{column} IS {}NULL", ["NOT ", ""][branch]);
            }
            Rule::IsMissing => format!("{column} {} 0", [">=", "<"][branch]),
            Rule::Threshold(f64::NEG_INFINITY) if unknown_branch.is_none() => {
                format!("{column} {} {}", ["<", ">="][branch], write_number(f64::MIN))
            }
            &Rule::Threshold(threshold) => match unknown_branch {
                Some(unknown) => {
                    let (first, last) = (unknown as i64 - 1, threshold.floor().max(-1.0) as i64);
                    format!("{column} {}BETWEEN {first} AND {last}", ["", "NOT "][branch])
                }
                None => {
                    let bound = match self.hide_constants {
                        true => format!("COALESCE({}, {column})", write_number(threshold)),
                        false => write_number(threshold),
                    };
                    format!("{column} {} {bound}", ["<=", ">"][branch])
                }
            },
        };
        if takes_missing { format!("({column} IS NULL OR {test})") } else { test }
    }
}

/// A condition: `column` is one of the ascending `codes`. It avoids `IN`, because for each long
/// list SQLite builds a table, and DuckDB a join.
fn write_membership(column: &str, codes: &[i64]) -> String {
    let write_run = |run: &[i64]| match run {
        [first, .., last] => format!("{column} BETWEEN {first} AND {last}"),
        _ => format!("{column} = {}", run[0]),
    };
    join_terms(codes.chunk_by(|code, next| code + 1 == *next).map(write_run).collect(), " OR ")
}
