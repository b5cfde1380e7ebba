//! Axes and paths. A chart is a square of side 100 that the browser stretches; its labels are
//! HTML, so that they keep their size on a phone.

use arboret_data::Kind;
use serde_json::{Value, json};

use super::format::to_length;

pub type Point = (f64, f64);

#[derive(Clone)]
pub struct Axis {
    low: f64,
    high: f64,
    kind: Kind,
}

impl Axis {
    /// An axis that spans the finite `values`.
    pub fn from_values(values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = find_extent(values).unwrap_or((0.0, 1.0));
        let margin = if high > low { 0.0 } else { (low.abs() / 10.0).max(0.5) };
        Self { low: low - margin, high: high + margin, kind: Kind::Numeric }
    }

    /// Adds a margin at both ends.
    pub fn with_padding(self) -> Self {
        let margin = (self.high - self.low) * 0.06;
        Self { low: self.low - margin, high: self.high + margin, ..self }
    }

    pub fn with_kind(self, kind: &Kind) -> Self {
        Self { kind: kind.clone(), ..self }
    }

    pub fn to_position(&self, value: f64) -> f64 {
        to_length((value - self.low) / (self.high - self.low))
    }

    /// Ticks at round values. Dates and times have long labels, so they get two integer ticks.
    pub fn render_ticks(&self) -> Value {
        let span = self.high - self.low;
        let values: Vec<f64> = if self.kind == Kind::Numeric {
            let unit = 10f64.powf((span / 5.0).log10().floor());
            let steps = [1.0, 2.0, 5.0].map(|factor| factor * unit);
            let step = steps.into_iter().find(|step| span / step <= 5.5).unwrap_or(10.0 * unit);
            let round_tick = |value: f64| format!("{value:.13e}").parse().unwrap_or(value) + 0.0;
            (0..7)
                .map(|index| round_tick(((self.low / step).ceil() + f64::from(index)) * step))
                .collect()
        } else {
            [0.2, 0.8].map(|fraction| (self.low + fraction * span).round()).to_vec()
        };
        let within = values.into_iter().filter(|value| (self.low..=self.high).contains(value));
        within.map(|tick| json!({ "position": self.to_position(tick), "label": self.kind.format(tick) })).collect()
    }
}

/// The minimum and the maximum of the finite `values`.
pub fn find_extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

pub struct Chart {
    x: Axis,
    y: Axis,
    marks: Vec<Value>,
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, marks: Vec::new() }
    }

    /// A line through the points, in the legend if it has a name.
    pub fn add_line(
        &mut self,
        name: Option<&str>,
        colour: &str,
        points: impl Iterator<Item = Point>,
    ) {
        let path = format!("M{}", self.format_points(points).join(" "));
        self.marks.push(json!({ "style": "line", "name": name, "colour": colour, "path": path }));
    }

    /// Small translucent dots, for a scatter plot.
    pub fn add_dots(&mut self, colour: &str, points: impl Iterator<Item = Point>) {
        self.add_points("dots", colour, points);
    }

    /// Large opaque dots, for points on a line.
    pub fn add_markers(&mut self, colour: &str, points: impl Iterator<Item = Point>) {
        self.add_points("markers", colour, points);
    }

    fn add_points(&mut self, style: &str, colour: &str, points: impl Iterator<Item = Point>) {
        let path: String =
            self.format_points(points).iter().map(|point| format!("M{point}h.001")).collect();
        self.marks.push(json!({ "style": style, "colour": colour, "path": path }));
    }

    /// A dashed reference line.
    pub fn add_reference_line(&mut self, ends: [Point; 2]) {
        let path = format!("M{}", self.format_points(ends.into_iter()).join(" "));
        self.marks.push(json!({ "style": "guide", "colour": "#8a94a0", "path": path }));
    }

    pub fn finish(self, x_title: &str, y_title: &str) -> Value {
        json!({
            "x": self.x.render_ticks(),
            "y": self.y.render_ticks(),
            "x_title": x_title,
            "y_title": y_title,
            "marks": self.marks,
        })
    }

    /// Drops consecutive points with equal coordinates, which bounds the size of a long curve.
    fn format_points(&self, points: impl Iterator<Item = Point>) -> Vec<String> {
        let format_point =
            |(x, y)| format!("{:.1},{:.1}", self.x.to_position(x), 100.0 - self.y.to_position(y));
        let mut coordinates: Vec<_> = points.map(format_point).collect();
        coordinates.dedup();
        coordinates
    }
}
