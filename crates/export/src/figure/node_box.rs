//! The content of each node's box, which the DOT and SVG drawings have in common.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::node_text::{ClassCount, format_percent};
use super::outline::VisibleNode;
use super::{Figure, Labels};
use crate::palette::{Colour, compute_class_fill, compute_value_fill};
use crate::words::{counted, impurity_name};

const MAX_TERMINAL_NODES: usize = 16;
const MAX_CATEGORIES: usize = 8;
const MAX_TARGETS: usize = 8;
/// Lines wrap at a space after this many columns.
const TITLE_COLUMNS: usize = 30;
const EDGE_COLUMNS: usize = 20;
/// Hard limits on the width and height of a label.
const MAX_COLUMNS: usize = 44;
const MAX_LINES: usize = 10;

pub(super) struct NodeBox {
    pub visible: VisibleNode,
    /// Whether no child is drawn.
    pub is_terminal: bool,
    /// The label of the edge from the parent.
    pub edge: Vec<String>,
    /// The test, or a leaf's prediction.
    pub title: Vec<String>,
    /// The lines below the title, such as the row count and the impurity.
    pub statistics: Vec<String>,
    pub counts: Vec<ClassCount>,
    pub fill: Colour,
}

impl Figure<'_> {
    /// The boxes in preorder, and the lines of the caption.
    pub(super) fn build_boxes(&self) -> (Vec<NodeBox>, Vec<String>) {
        let max_depth = self.resolve_max_depth(MAX_TERMINAL_NODES);
        let visible_nodes = self.list_visible_nodes(max_depth, MAX_CATEGORIES);
        let values =
            || visible_nodes.iter().filter_map(|visible| self.get_fill_value(visible.node));
        let (low, high) = (values().fold(f64::NAN, f64::min), values().fold(f64::NAN, f64::max));
        let create_box = |visible: VisibleNode| {
            let (node, value) = (visible.node, self.get_value(visible.node));
            let inherits_value =
                self.summaries.get(node).rows == 0 && self.tree.get_explicit_value(node).is_none();
            let mut counts =
                if self.shows_class_counts() { self.list_class_counts(node) } else { Vec::new() };
            counts.iter_mut().for_each(|count| count.name = truncate_text(&count.name));
            NodeBox {
                is_terminal: self.tree.is_leaf(node) || visible.hidden > 0,
                edge: wrap_text(&visible.branch, EDGE_COLUMNS),
                title: self.list_title_lines(node),
                statistics: self.list_statistics(node),
                counts,
                fill: match self.get_fill_value(node) {
                    _ if !self.options.filled || inherits_value => Colour::WHITE,
                    Some(number) => compute_value_fill((number - low) / (high - low)),
                    None => compute_class_fill(value, self.model.select_leaf_class(value)),
                },
                visible,
            }
        };
        (visible_nodes.into_iter().map(create_box).collect(), self.list_captions(max_depth))
    }

    /// The number that a node's colour shows, unless it shows a class: the predicted value or,
    /// with several targets, the negated impurity.
    fn get_fill_value(&self, node: usize) -> Option<f64> {
        match self.tree.schema().is_multi_output() {
            true => Some(-self.summaries.get(node).impurity(self.tree.criterion())),
            false => self.get_value(node).number(),
        }
    }

    fn list_title_lines(&self, node: usize) -> Vec<String> {
        match self.tree.is_leaf(node) && self.tree.schema().is_multi_output() {
            true => self.list_prediction_lines(node),
            false => wrap_text(&self.format_title(node), TITLE_COLUMNS),
        }
    }

    /// A line for each of up to [`MAX_TARGETS`] targets, and the count of the others.
    fn list_prediction_lines(&self, node: usize) -> Vec<String> {
        let predictions = self.list_predictions(node);
        let omitted = predictions.len().saturating_sub(MAX_TARGETS);
        let note = (omitted > 0).then(|| format!("… {}", counted(omitted, "more target")));
        predictions.take(MAX_TARGETS).map(|line| truncate_text(&line)).chain(note).collect()
    }

    fn format_title(&self, node: usize) -> String {
        match (self.tree.feature(node), self.thresholds[node]) {
            (None, _) => self.format_prediction(node, 0),
            (Some(feature), threshold) if threshold.is_nan() => self.format_feature_name(feature),
            (Some(feature), threshold) => {
                format!(
                    "{} <= {}",
                    self.format_feature_name(feature),
                    self.format_threshold(feature, threshold)
                )
            }
        }
    }

    fn list_statistics(&self, node: usize) -> Vec<String> {
        let (options, summary) = (self.options, self.summaries.get(node));
        let has_labels = options.label == Labels::All || (options.label, node) == (Labels::Root, 0);
        let add_label = |name, value| if has_labels { format!("{name} {value}") } else { value };
        let mut statistics =
            Vec::from_iter(options.node_ids.then(|| add_label("node", format!("#{node}"))));
        let is_internal = !self.tree.is_leaf(node);
        if is_internal && self.tree.schema().is_multi_output() {
            statistics.extend(self.list_prediction_lines(node));
        } else if is_internal && summary.mean().is_some() {
            let name = match summary.median() {
                _ if self.get_value(node).number() != summary.predict_number() => "value",
                Some(_) => "median",
                None => "mean",
            };
            statistics.push(add_label(name, self.format_prediction(node, 0)));
        }
        statistics.push(match (options.proportion, has_labels) {
            (true, _) => {
                add_label(self.get_fraction_label(), format_percent(self.compute_fraction(node)))
            }
            (false, true) => self.format_size(node),
            (false, false) => self.format_weight(self.weighting.get_total(summary)),
        });
        if options.impurity {
            let name = impurity_name(self.tree.criterion());
            statistics.extend(self.format_impurity(node).map(|impurity| add_label(name, impurity)));
            statistics
                .extend(self.format_decrease(node).map(|decrease| add_label("decrease", decrease)));
        }
        statistics
    }
}

/// Splits `text` after its longest prefix of at most [`MAX_COLUMNS`].
fn split_at_max_width(text: &str) -> (&str, &str) {
    let mut width = 0;
    let overflows = |character: char| {
        width += character.width().unwrap_or(0).max(1);
        width > MAX_COLUMNS
    };
    text.split_at(text.find(overflows).unwrap_or(text.len()))
}

fn truncate_text(text: &str) -> String {
    let (start, rest) = split_at_max_width(text);
    if rest.is_empty() { start.into() } else { format!("{start}…") }
}

fn wrap_text(text: &str, columns: usize) -> Vec<String> {
    // Do not break a line between an operator and its operand, or between `or` and `missing`.
    let ends_with_operator =
        |line: &str| line.ends_with(['=', '>', '…']) || line == "in" || line == "not in";
    let (mut lines, mut words) = (Vec::<String>::new(), text.split(' ').peekable());
    while let Some(mut word) = words.next() {
        let next = words
            .peek()
            .filter(|_| word == "or" || word == "<=")
            .map_or(0, |next| next.width() + 1);
        if let Some(line) = lines.last_mut()
            && line.width() + word.width() + next
                < if ends_with_operator(line) { MAX_COLUMNS } else { columns }
        {
            line.extend([" ", word]);
            continue;
        }
        while !word.is_empty() {
            let (start, rest) = split_at_max_width(word);
            lines.push(start.into());
            word = rest;
        }
    }
    if lines.len() > MAX_LINES {
        lines.splice(MAX_LINES - 2..lines.len() - 1, ["…".into()]);
    }
    lines
}
