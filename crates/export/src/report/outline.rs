//! Renders a tree as nested, collapsible lines.

use std::collections::HashMap;

use arboret_data::metrics::select_largest;
use arboret_data::{Dataset, Field, Levels};
use arboret_explain::Weighting;
use arboret_tree::model::{EnsembleView, LeafValue};
use arboret_tree::{Missing, Split};
use serde_json::{Value, json};

use super::chart::{Axis, find_extent};
use super::format::{ACCENT_COLOUR, format_colour, format_percent, grouped, rounded, to_length};
use crate::branches::{Seen, describe};
use crate::thresholds::without_rounding_error;
use crate::weighting::format_weighting_caption;

const MAX_NODES: usize = 500;
const MAX_DEPTH: usize = 10;
/// The depths that fit in this many lines are initially expanded.
const MAX_EXPANDED_NODES: usize = 24;
const MAX_CATEGORIES: usize = 20;
const MAX_SEGMENTS: usize = 8;

/// A node whose line is not yet rendered.
#[derive(Default)]
struct PendingLine<'a> {
    node: usize,
    /// The name of the feature that the parent tests.
    feature: &'a str,
    test: String,
    /// The features whose unknown categories cannot reach the node.
    features_without_unknown: Vec<usize>,
}

/// The lines in preorder. A line that `opens` is closed by a later null, so nothing recurses.
/// They show the first tree of `model`, with its decision rule if it has no other tree.
pub fn render_section(
    model: EnsembleView<'_>,
    weighting: &Weighting,
    training_table: Option<&Dataset<'_>>,
) -> Value {
    let tree = &model.trees()[0];
    let model = if model.trees().len() == 1 { model } else { model.trees().into() };
    let (schema, summaries, depths) = (tree.schema(), tree.summaries(), tree.depths());
    // Nodes are in breadth-first order, so a prefix is the top of the tree.
    let shown_count = depths.partition_point(|&depth| depth <= MAX_DEPTH).min(MAX_NODES);
    let expanded_depth =
        depths.get(MAX_EXPANDED_NODES).map_or(usize::MAX, |depth| (depth - 1).max(1));
    let get_value = |node| tree.get_node_value(node, &summaries);
    let nonempty_nodes = (0..shown_count).filter(|&node| summaries.get(node).rows > 0);
    let value_axis = find_extent(nonempty_nodes.filter_map(|node| get_value(node).number()))
        .map(|extent| Axis::from_values(<[f64; 2]>::from(extent)).with_padding());

    let (mut lines, mut seen_by_feature) = (Vec::new(), HashMap::new());
    let mut stack = vec![Some(PendingLine { test: "All rows".into(), ..PendingLine::default() })];
    while let Some(entry) = stack.pop() {
        let Some(PendingLine { node, feature, test, features_without_unknown }) = entry else {
            lines.push(Value::Null);
            continue;
        };
        let (summary, children) = (summaries.get(node), tree.children(node));
        let shown = children.start..children.end.min(shown_count);
        let mut line = render_value(model, weighting, get_value(node), value_axis.as_ref());
        line["feature"] = feature.into();
        line["test"] = test.into();
        line["rows"] = grouped(summary.rows).into();
        line["impurity"] =
            json!((summary.rows > 0).then(|| rounded(summary.impurity(tree.criterion()))));
        line["hidden"] = (children.len() - shown.len()).into();
        line["opens"] = (!shown.is_empty()).into();
        line["is_open"] = (depths[node] < expanded_depth).into();
        lines.push(line);
        let Some(split) = tree.split(node).filter(|_| !shown.is_empty()) else { continue };
        let find_seen = |data: &Dataset<'_>| Seen::in_column(&data.column(split.feature));
        let seen =
            seen_by_feature.entry(split.feature).or_insert_with(|| training_table.map(find_seen));
        let Field { name, kind } = &schema.features()[split.feature];
        let format_threshold = |threshold| kind.format(without_rounding_error(threshold, &split));
        let mut tests = describe(kind, &split, seen.as_ref(), format_threshold, MAX_CATEGORIES);
        let routes_unknown = kind.categories().is_some()
            && !features_without_unknown.contains(&split.feature)
            && !tree.is_fractional(node, Levels::UNKNOWN);
        let unknown_branch = routes_unknown.then(|| tree.get_unknown_branch(node));
        if let Some(branch) = unknown_branch {
            append_unknown(&mut tests[branch], &split, branch);
        }
        stack.push(None);
        for (branch, (node, test)) in shown.zip(tests).enumerate().rev() {
            let mut features_without_unknown = features_without_unknown.clone();
            features_without_unknown
                .extend(unknown_branch.filter(|&other| other != branch).map(|_| split.feature));
            stack.push(Some(PendingLine { node, feature: name, test, features_without_unknown }));
        }
    }
    let legend = schema.classes().filter(|classes| classes.len() <= MAX_SEGMENTS).map(|classes| {
        let render_entry = |(class, name)| json!({ "name": name, "colour": format_colour(class) });
        Value::from_iter(classes.names().iter().enumerate().map(render_entry))
    });
    json!({
        "lines": lines,
        "legend": legend,
        "caption": schema.classes().and(format_weighting_caption(weighting)),
        "shown": grouped(shown_count),
        "nodes": grouped(tree.n_nodes()),
    })
}

/// Marks the `test` of the `branch` that unknown categories take, unless missing values take it.
fn append_unknown(test: &mut String, split: &Split, branch: usize) {
    if split.missing != Missing::Branch(branch) {
        // Without the comma, `not` would appear to negate both terms.
        *test += if test.ends_with("is not missing") { ", or unknown" } else { " or unknown" };
    }
}

/// A node's prediction, with a bar of its class proportions or of its value on `value_axis`.
fn render_value(
    model: EnsembleView<'_>,
    weighting: &Weighting,
    value: LeafValue<'_>,
    value_axis: Option<&Axis>,
) -> Value {
    let Some((classes, predicted)) =
        model.trees()[0].schema().classes().zip(model.select_leaf_class(value))
    else {
        let number = value.number().unwrap_or_default();
        let length = value_axis.map_or(0.0, |axis| axis.to_position(number));
        let segments = json!([{ "length": length, "colour": ACCENT_COLOUR }]);
        return json!({ "predicts": rounded(number), "segments": segments });
    };
    let (amounts, total) = match value {
        LeafValue::Default(summary) => {
            (weighting.list_amounts(summary), weighting.get_total(summary))
        }
        _ => (value.outputs().collect(), 1.0),
    };
    let predicted_amount =
        amounts.iter().find(|entry| entry.0 == predicted).map_or(0.0, |entry| entry.1);
    let (codes, amounts): (Vec<_>, Vec<_>) = amounts.into_iter().unzip();
    let render_segment = |index: usize| json!({ "length": to_length(amounts[index] / total), "colour": format_colour(codes[index]) });
    let segments = select_largest(&amounts, MAX_SEGMENTS).into_iter().map(render_segment);
    json!({
        "predicts": classes.names()[predicted],
        "proportion": format_percent(predicted_amount / total),
        "segments": Value::from_iter(segments),
    })
}
