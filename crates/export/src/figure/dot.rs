//! A tree in Graphviz's language.

use super::Figure;
use crate::words::printable;

impl Figure<'_> {
    /// A graph for Graphviz's `dot`. Its nodes are named by their numbers in the tree.
    pub fn dot(&self) -> String {
        let ((node_boxes, notes), options) = (self.build_boxes(), self.options);
        let font = format!("fontname={}", quote_lines([&printable(&options.fontname)]));
        let direction = if options.rotate { "LR" } else { "TB" };
        let style = if options.rounded { "filled,rounded" } else { "filled" };
        let mut out = format!(
            "digraph tree {{\n\
             graph [rankdir={direction}, ordering=out, nodesep=0.4, {font}, fontsize=11, label={}];\n\
             node [shape=box, style=\"{style}\", color=\"#8a939e\", margin=\"0.15,0.08\", {font}, fontsize=12];\n\
             edge [color=\"#8a939e\", arrowsize=0.7, {font}, fontsize=11];\n",
            quote_lines(&notes),
        );
        for node_box in &node_boxes {
            let (node, hidden) = (node_box.visible.node, node_box.visible.format_hidden_count());
            let counts: Vec<_> = node_box
                .counts
                .iter()
                .map(|count| format!("{}: {}", count.name, count.amount))
                .collect();
            let label = quote_lines(
                node_box.title.iter().chain(&node_box.statistics).chain(&counts).chain(&hidden),
            );
            let dashes = hidden.map_or(String::new(), |_| format!(", style=\"{style},dashed\""));
            out += &format!("{node} [label={label}, fillcolor=\"{}\"{dashes}];\n", node_box.fill);
            if let Some(parent) = node_box.visible.parent {
                let parent = node_boxes[parent].visible.node;
                out += &format!("{parent} -> {node} [label={}];\n", quote_lines(&node_box.edge));
            }
        }
        if options.leaves_parallel {
            out += "{rank=same;";
            out.extend(
                node_boxes
                    .iter()
                    .filter(|node_box| node_box.is_terminal)
                    .map(|node_box| format!(" {};", node_box.visible.node)),
            );
            out += "}\n";
        }
        out + "}\n"
    }
}

/// Joins `lines` into a quoted label. Graphviz reads both backslash escapes and HTML entities in a label.
fn quote_lines<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    let escape =
        |line: &String| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.into_iter().map(escape).collect::<Vec<_>>().join("\\n"))
}
