//! A tree as an SVG image.

use unicode_width::UnicodeWidthChar;

use super::Figure;
use super::layout::compute_centres;
use super::node_box::NodeBox;
use super::node_text::ClassCount;
use crate::palette::class_colour;
use crate::words::printable;

const MARGIN: f64 = 16.0;
const PADDING: f64 = 9.0;
/// The space between adjacent boxes in a row.
const GAP: f64 = 12.0;
/// The space between rows in which edges curve.
const CURVE_LENGTH: f64 = 34.0;
/// The space between an edge's label and its node.
const LABEL_GAP: f64 = 7.0;
const LINE_HEIGHT: f64 = 15.0;
const BAR_HEIGHT: f64 = 13.0;
const SWATCH_WIDTH: f64 = 13.0;
const FONT_SIZE: f64 = 11.5;
const TITLE_FONT_SIZE: f64 = 12.5;

/// A width and a height, or a point.
type Pair = [f64; 2];

#[derive(Clone, Copy)]
struct Bounds {
    centre: Pair,
    size: Pair,
}

/// The positions of a node's box and of the edge from its parent.
struct Placement {
    node_box: Bounds,
    label: Bounds,
    /// The start and end of the edge's curve, along the depth axis.
    curve: Pair,
}

impl Figure<'_> {
    /// A self-contained SVG image. An edge's width grows with the fraction of the rows that take it.
    pub fn svg(&self) -> String {
        let (node_boxes, notes) = self.build_boxes();
        let placements = self.compute_placements(&node_boxes);
        let extent = |axis: usize| {
            let boxes =
                placements.iter().flat_map(|placement| [placement.node_box, placement.label]);
            boxes.map(|Bounds { centre, size }| centre[axis] + size[axis] / 2.0).fold(0.0, f64::max)
        };
        let width = (extent(0).max(MARGIN + measure_max_width(&notes, FONT_SIZE)) + MARGIN).ceil();
        let height = (extent(1) + MARGIN + notes.len() as f64 * (LINE_HEIGHT + 4.0)).ceil();
        let mut out = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"{}, Arial, sans-serif\" \
             font-size=\"{FONT_SIZE}\" fill=\"#1b2128\" text-anchor=\"middle\">\n\
             <title>Decision tree for {}</title>\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n",
            escape_xml(&printable(&self.options.fontname)),
            escape_xml(&Vec::from_iter(self.list_target_names()).join(", ")),
        );
        for (node_box, placement) in node_boxes.iter().zip(&placements) {
            out.extend(
                node_box
                    .visible
                    .parent
                    .map(|parent| self.write_edge(node_box, &placements[parent], placement)),
            );
        }
        for (node_box, placement) in node_boxes.iter().zip(&placements) {
            out += &write_label(&node_box.edge, placement.label);
            out += &self.write_node(node_box, placement.node_box);
        }
        for (index, note) in notes.iter().enumerate() {
            let y = extent(1) + (index + 1) as f64 * (LINE_HEIGHT + 4.0) + 4.0;
            out += &write_text(note, [MARGIN, y], " text-anchor=\"start\" fill=\"#59626d\"");
        }
        out + "</svg>\n"
    }

    /// The indices of the breadth axis and the depth axis.
    fn get_axes(&self) -> [usize; 2] {
        if self.options.rotate { [1, 0] } else { [0, 1] }
    }

    fn orient_point(&self, across: f64, along: f64) -> Pair {
        self.get_axes().map(|axis| [across, along][axis])
    }

    fn compute_placements(&self, node_boxes: &[NodeBox]) -> Vec<Placement> {
        let ([across, along], parallel) = (self.get_axes(), self.options.leaves_parallel);
        let last = node_boxes.iter().map(|node_box| node_box.visible.depth).max().unwrap_or(0);
        let row = |node_box: &NodeBox| {
            if parallel && node_box.is_terminal { last } else { node_box.visible.depth }
        };
        let sizes: Vec<_> = node_boxes
            .iter()
            .map(|node_box| (measure_box(node_box), measure_label(&node_box.edge)))
            .collect();
        let parents: Vec<_> = node_boxes.iter().map(|node_box| node_box.visible.parent).collect();
        let widths: Vec<_> = sizes
            .iter()
            .map(|(node_box, label)| node_box[across].max(label[across]) + GAP)
            .collect();
        let centres = compute_centres(&parents, &widths, parallel);

        let mut thickness = vec![(0f64, 0f64); last + 1];
        for (node_box, (size, label)) in node_boxes.iter().zip(&sizes) {
            let maximum = &mut thickness[row(node_box)];
            *maximum = (maximum.0.max(size[along]), maximum.1.max(label[along] + LABEL_GAP));
        }
        // The start of each row's curves and of its boxes.
        let (mut starts, mut end) = (Vec::new(), MARGIN);
        for (row, (node_boxes, labels)) in thickness.into_iter().enumerate() {
            let start = if row == 0 { end } else { end + CURVE_LENGTH + labels };
            starts.push((end, start));
            end = start + node_boxes;
        }
        let create_placement =
            |((node_box, (size, label)), centre): ((&NodeBox, (Pair, Pair)), f64)| {
                let (centre, start) = (centre + MARGIN - GAP / 2.0, starts[row(node_box)].1);
                let curve = starts[node_box.visible.depth].0;
                Placement {
                    node_box: Bounds {
                        centre: self.orient_point(centre, start + size[along] / 2.0),
                        size,
                    },
                    label: Bounds {
                        centre: self.orient_point(centre, start - LABEL_GAP - label[along] / 2.0),
                        size: label,
                    },
                    curve: [curve, curve + CURVE_LENGTH],
                }
            };
        node_boxes.iter().zip(sizes).zip(centres).map(create_placement).collect()
    }

    fn write_edge(&self, node_box: &NodeBox, parent: &Placement, child: &Placement) -> String {
        let ([across, along], [start, end]) = (self.get_axes(), child.curve);
        let (from, to, middle) =
            (parent.node_box.centre, child.node_box.centre, (start + end) / 2.0);
        let format_point = |centre: Pair, along| {
            let [x, y] = self.orient_point(centre[across], along);
            format!("{x:.1} {y:.1}")
        };
        let thickness = 1.2 + 7.0 * self.compute_fraction(node_box.visible.node);
        format!(
            "<path d=\"M{}L{}C{} {} {}L{}\" fill=\"none\" stroke=\"#b9c1cb\" stroke-width=\"{thickness:.1}\"/>\n",
            format_point(from, from[along]),
            format_point(from, start),
            format_point(from, middle),
            format_point(to, middle),
            format_point(to, end),
            format_point(to, to[along]),
        )
    }

    fn write_node(&self, node_box: &NodeBox, Bounds { centre: [x, y], size }: Bounds) -> String {
        let corner = [x - size[0] / 2.0, y - size[1] / 2.0];
        let radius = if self.options.rounded { 7 } else { 0 };
        let dashes = if node_box.visible.hidden > 0 { " stroke-dasharray=\"4 3\"" } else { "" };
        let style = format!(
            "class=\"node\" rx=\"{radius}\" fill=\"{}\" stroke=\"#7b8591\"{dashes}",
            node_box.fill
        );
        let mut out = format!(
            "<g id=\"node-{}\">\n{}",
            node_box.visible.node,
            write_rect(corner, size, &style)
        );
        let (left, inner, mut y) =
            (corner[0] + PADDING, size[0] - 2.0 * PADDING, corner[1] + PADDING - 4.0);
        for line in &node_box.title {
            y += LINE_HEIGHT;
            out += &write_text(
                line,
                [x, y],
                &format!(" font-size=\"{TITLE_FONT_SIZE}\" font-weight=\"bold\""),
            );
        }
        y += 2.0;
        for line in &node_box.statistics {
            y += LINE_HEIGHT;
            out += &write_text(line, [x, y], "");
        }
        if !node_box.counts.is_empty() {
            let mut start = left;
            for count in &node_box.counts {
                out += &write_rect(
                    [start, y + 7.0],
                    [inner * count.fraction, 6.0],
                    &format_swatch_style(count),
                );
                start += inner * count.fraction;
            }
            y += BAR_HEIGHT;
        }
        for count in &node_box.counts {
            y += LINE_HEIGHT;
            out += &write_rect([left, y - 8.5], [9.0, 9.0], &format_swatch_style(count));
            out += &write_text(&count.name, [left + SWATCH_WIDTH, y], " text-anchor=\"start\"");
            out += &write_text(&count.amount, [left + inner, y], " text-anchor=\"end\"");
        }
        out.extend(
            node_box
                .visible
                .format_hidden_count()
                .map(|line| write_text(&line, [x, y + LINE_HEIGHT], " font-style=\"italic\"")),
        );
        out + "</g>\n"
    }
}

fn measure_box(node_box: &NodeBox) -> Pair {
    let hidden = Vec::from_iter(node_box.visible.format_hidden_count());
    let measure_count = |count: &ClassCount| {
        SWATCH_WIDTH
            + measure_text_width(&count.name, FONT_SIZE)
            + 10.0
            + measure_text_width(&count.amount, FONT_SIZE)
    };
    let bold = 1.12 * measure_max_width(&node_box.title, TITLE_FONT_SIZE);
    let width = node_box.counts.iter().map(measure_count).chain([
        measure_max_width(&node_box.statistics, FONT_SIZE),
        measure_max_width(&hidden, FONT_SIZE),
    ]);
    let lines =
        node_box.title.len() + node_box.statistics.len() + node_box.counts.len() + hidden.len();
    let bar = if node_box.counts.is_empty() { 0.0 } else { BAR_HEIGHT };
    [
        width.fold(bold, f64::max).ceil() + 2.0 * PADDING,
        lines as f64 * LINE_HEIGHT + bar + 2.0 * PADDING,
    ]
}

fn measure_label(lines: &[String]) -> Pair {
    if lines.is_empty() {
        [0.0; 2]
    } else {
        [measure_max_width(lines, FONT_SIZE) + 8.0, lines.len() as f64 * LINE_HEIGHT + 2.0]
    }
}

fn write_label(lines: &[String], Bounds { centre: [x, y], size }: Bounds) -> String {
    let top = y - size[1] / 2.0;
    let background = (!lines.is_empty())
        .then(|| write_rect([x - size[0] / 2.0, top], size, "rx=\"4\" fill=\"#fff\""));
    let lines = lines.iter().zip(1..).map(|(line, number)| {
        write_text(line, [x, top + f64::from(number) * LINE_HEIGHT - 3.0], "")
    });
    background.into_iter().chain(lines).collect()
}

fn format_swatch_style(count: &ClassCount) -> String {
    let colour = count.class.map_or("#d5d9de".into(), |class| class_colour(class).to_string());
    format!("fill=\"{colour}\" stroke=\"#fff\" stroke-width=\"0.8\"")
}

fn write_rect([x, y]: Pair, [width, height]: Pair, style: &str) -> String {
    format!(
        "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" {style}/>\n"
    )
}

fn write_text(line: &str, [x, y]: Pair, style: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\"{style}>{}</text>\n", escape_xml(line))
}

fn escape_xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn measure_max_width(lines: &[String], font: f64) -> f64 {
    lines.iter().map(|line| measure_text_width(line, font)).fold(0.0, f64::max)
}

/// An upper estimate of the width of `line` in common fonts, since the viewer's font is unknown.
fn measure_text_width(line: &str, font: f64) -> f64 {
    let ems = |character: char| match character {
        'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | ' ' => 0.32,
        'f' | 'r' | 't' | '-' | '(' | ')' => 0.41,
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' => 0.98,
        'A'..='Z' | '<' | '=' | '>' | '+' | '&' | '#' => 0.8,
        _ if character.is_ascii() => 0.63,
        _ => [0.0, 0.8, 1.05][character.width().unwrap_or(0).min(2)],
    };
    font * line.chars().map(ems).sum::<f64>()
}
