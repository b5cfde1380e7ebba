//! A tree as an indented table.

use unicode_width::UnicodeWidthStr;

use super::Figure;
use super::node_text::{MAX_CLASSES, format_percent};
use super::outline::VisibleNode;
use crate::words::{grouped, impurity_name};

const MAX_TERMINAL_NODES: usize = 40;
const MAX_CATEGORIES: usize = 12;
/// Deeper lines print their depth instead, which keeps the output linear in the number of nodes.
const MAX_INDENT_DEPTH: usize = 50;
/// A wider cell does not widen its column, and shifts only the rest of its own line.
const MAX_COLUMN_WIDTH: usize = 72;

struct Column {
    /// The heading, then a cell for each node.
    cells: Vec<String>,
    is_number: bool,
}

impl Figure<'_> {
    /// A table with a line for each node, indented under its parent.
    pub fn text(&self) -> String {
        let max_depth = self.resolve_max_depth(MAX_TERMINAL_NODES);
        let visible_nodes = self.list_visible_nodes(max_depth, MAX_CATEGORIES);
        let columns = self.build_columns(&visible_nodes);
        let width = |column: &Column| {
            let widths = column.cells.iter().map(|cell| cell.width());
            widths.filter(|&width| width <= MAX_COLUMN_WIDTH).max().unwrap_or(0)
        };
        let widths: Vec<_> = columns.iter().map(width).collect();
        let mut out = String::new();
        for line in 0..=visible_nodes.len() {
            for (column, width) in columns.iter().zip(&widths) {
                let cell = &*column.cells[line];
                let padding = &*" ".repeat(width.saturating_sub(cell.width()));
                out.extend(if column.is_number {
                    [padding, cell, "  "]
                } else {
                    [cell, padding, "  "]
                });
            }
            out.truncate(out.trim_end().len());
            out.push('\n');
        }
        self.list_captions(max_depth).iter().fold(out, |out, note| out + note + "\n")
    }

    fn build_columns(&self, visible_nodes: &[VisibleNode]) -> Vec<Column> {
        let (options, schema) = (self.options, self.tree.schema());
        let mut columns =
            vec![Column { cells: self.format_branch_column(visible_nodes), is_number: false }];
        let mut add_column = |heading: &str, is_number, cell: &dyn Fn(usize) -> String| {
            let cells = visible_nodes.iter().map(|visible| cell(visible.node));
            columns.push(Column {
                cells: [heading.into()].into_iter().chain(cells).collect(),
                is_number,
            });
        };
        for (target, name) in self.list_target_names().enumerate() {
            add_column(&name, schema.classes().is_none(), &|node| {
                self.format_prediction(node, target)
            });
        }
        if options.node_ids {
            add_column("id", true, &|node| node.to_string());
        }
        if options.proportion {
            add_column(self.get_fraction_label(), true, &|node| {
                format_percent(self.compute_fraction(node))
            });
        }
        if !options.proportion && self.shows_row_counts() {
            add_column("rows", true, &|node| grouped(self.summaries.get(node).rows));
        }
        if !options.proportion && self.is_weighted() {
            add_column("weight", true, &|node| {
                self.format_weight(self.summaries.get(node).weight())
            });
        }
        if options.impurity {
            let name = impurity_name(self.tree.criterion());
            add_column(name, true, &|node| self.format_impurity(node).unwrap_or_default());
            add_column("decrease", true, &|node| self.format_decrease(node).unwrap_or_default());
        }
        match schema
            .classes()
            .filter(|_| self.shows_class_counts())
            .map_or(0, |classes| classes.len())
        {
            class_count @ 0..=MAX_CLASSES => (0..class_count).for_each(|class| {
                add_column(&self.format_class_name(0, class), true, &|node| {
                    self.format_amount(
                        self.weighting.get_amount(self.summaries.get(node), class),
                        node,
                    )
                });
            }),
            _ => add_column("classes", false, &|node| {
                let counts = self.list_class_counts(node).into_iter();
                counts.map(|count| count.name + " " + &count.amount).collect::<Vec<_>>().join(", ")
            }),
        }
        columns
    }

    /// The first column: the branch that leads to each node, after the tree's connector lines.
    fn format_branch_column(&self, visible_nodes: &[VisibleNode]) -> Vec<String> {
        let spacing = self.options.spacing;
        let (blank, dash) = (" ".repeat(spacing - 1), format!("{:─>1$}", " ", spacing - 1));
        let (mut cells, mut connectors) = (vec!["node".to_owned()], Vec::new());
        for visible in visible_nodes {
            let mut cell = String::from("root");
            if let Some(parent) = visible.parent.map(|index| visible_nodes[index].node) {
                let is_last = visible.node + 1 == self.tree.children(parent).end;
                connectors.truncate(visible.depth - 1);
                cell = connectors
                    .iter()
                    .take(MAX_INDENT_DEPTH)
                    .flat_map(|&connector| [connector, &*blank])
                    .collect();
                cell.extend([if is_last { "└" } else { "├" }, &dash]);
                connectors.push(if is_last { " " } else { "│" });
                if visible.depth > MAX_INDENT_DEPTH {
                    cell += &format!("[depth {}] ", visible.depth);
                }
                cell.extend(
                    self.tree.feature(parent).map(|feature| self.format_feature_name(feature)),
                );
                cell.extend([" ", &visible.branch]);
            }
            cell.extend(visible.format_hidden_count().map(|hidden| format!(" {hidden}")));
            cells.push(cell);
        }
        cells
    }
}
