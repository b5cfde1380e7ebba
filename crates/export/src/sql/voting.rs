//! The expressions that combine the trees' votes, in the order that prediction adds them.

use arboret_tree::Tree;
use arboret_tree::model::EnsembleView;

use super::case::CaseWriter;
use super::dialect::Syntax;
use super::literal::{cast_to_double, write_number};
use crate::votes::{Votes, compute_vote};

/// The class or value that `model`, whose only tree is `tree`, predicts in `leaf`.
pub fn write_leaf_prediction(
    model: EnsembleView<'_>,
    tree: &Tree,
    leaf: usize,
    syntax: Syntax,
) -> String {
    let value = tree.leaf_value(leaf).expect("`leaf` is a leaf");
    match tree.schema().classes().zip(model.select_leaf_class(value)) {
        Some((classes, class)) => syntax.quote_text(&classes.names()[class]),
        None => write_number(model.compute_leaf_outputs(value)[0]),
    }
}

/// Whether `tree` has shrinkage and two classes, and in every leaf the first probability is
/// exactly 1 minus the second. Its leaves are nearly all distinct, so a table of votes would double
/// the size of the query.
fn has_complementary_votes(tree: &Tree) -> bool {
    let is_complementary = |node| {
        let [first, second] = compute_binary_vote(tree, node);
        first == 1.0 - second
    };
    let schema = tree.schema();
    tree.shrinkage() > 0.0
        && schema.n_outputs() == 2
        && !schema.is_multi_output()
        && (0..tree.n_nodes()).filter(|&node| tree.is_leaf(node)).all(is_complementary)
}

fn compute_binary_vote(tree: &Tree, leaf: usize) -> [f64; 2] {
    let mut outputs = [0.0; 2];
    compute_vote(tree, leaf).into_iter().for_each(|(output, value)| outputs[output] = value);
    outputs
}

/// A layer with a column `tree<index>` for each tree, then one with a column `mean<index>` for
/// each output. A tree's column holds its value, its second probability if its votes are
/// complementary, or else the index of its vote.
pub fn write_vote_layers(trees: &[Tree], writer: &CaseWriter) -> [Vec<String>; 2] {
    let schema = trees[0].schema();
    let mut tree_columns = Vec::new();
    let mut terms = vec![Vec::new(); schema.n_outputs()];
    for (index, tree) in trees.iter().enumerate() {
        let case = if schema.classes().is_none() && !schema.is_multi_output() {
            terms[0].push(format!("tree{index}"));
            cast_to_double(
                &writer.write_case(tree, |leaf| write_number(compute_vote(tree, leaf)[0].1)),
            )
        } else if has_complementary_votes(tree) {
            terms[0].push(format!("(1 - tree{index})"));
            terms[1].push(format!("tree{index}"));
            cast_to_double(
                &writer.write_case(tree, |leaf| write_number(compute_binary_vote(tree, leaf)[1])),
            )
        } else {
            let mut votes = Votes::default();
            let case =
                writer.write_case(tree, |leaf| votes.intern(compute_vote(tree, leaf)).to_string());
            let outputs = write_vote_outputs(index, &votes, schema.n_outputs());
            terms.iter_mut().zip(outputs).for_each(|(terms, term)| terms.push(term));
            case
        };
        tree_columns.push(format!("{case} AS tree{index}"));
    }
    let write_mean = |(output, terms): (usize, &Vec<String>)| {
        format!("({}) / {}e0 AS mean{output}", terms.join("\n    + "), trees.len())
    };
    [tree_columns, terms.iter().enumerate().map(write_mean).collect()]
}

/// Each output of one tree. The `ELSE` arm makes it a double in PostgreSQL, which
/// reads the literals as decimals.
fn write_vote_outputs(
    tree_index: usize,
    votes: &Votes,
    output_count: usize,
) -> impl Iterator<Item = String> {
    let mut arms = vec![String::new(); output_count];
    for (index, vote) in votes.list.iter().enumerate() {
        for &(output, value) in vote {
            arms[output] += &format!(" WHEN {index} THEN {}", write_number(value));
        }
    }
    arms.into_iter().map(move |arms| match arms.is_empty() {
        true => cast_to_double("0"),
        false => format!("CASE tree{tree_index}{arms} ELSE {} END", cast_to_double("0")),
    })
}
