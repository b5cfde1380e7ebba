//! A colour-blind-safe palette.

use std::fmt;

use arboret_tree::model::LeafValue;

/// Red, green and blue. It is displayed as `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Colour([u8; 3]);

/// Okabe and Ito's seven, then five of Paul Tol's muted scheme.
const CLASS_COLOURS: [u32; 12] = [
    0xe69f00, 0x56b4e9, 0x009e73, 0xcc79a7, 0xf0e442, 0x0072b2, 0xd55e00, 0x332288, 0x999933,
    0x882255, 0x44aa99, 0x777777,
];

/// The maximum intensity of a fill, which keeps enough contrast with dark text.
const MAX_INTENSITY: f64 = 0.55;

impl Colour {
    pub(crate) const WHITE: Self = Self([255; 3]);

    fn from_hex(hex: u32) -> Self {
        let [_, red, green, blue] = hex.to_be_bytes();
        Self([red, green, blue])
    }

    /// Interpolates linearly from `self` at `fraction` 0 to `other` at 1. NaN counts as 0.
    pub(crate) fn interpolate(self, other: Self, fraction: f64) -> Self {
        let fraction = if fraction.is_nan() { 0.0 } else { fraction.clamp(0.0, 1.0) };
        Self(std::array::from_fn(|channel| {
            (f64::from(self.0[channel]) * (1.0 - fraction) + f64::from(other.0[channel]) * fraction)
                .round() as u8
        }))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "#{:02x}{:02x}{:02x}", self.0[0], self.0[1], self.0[2])
    }
}

/// The colour of `class`. The hues repeat every twelve classes, alternating with a lighter tint.
pub(crate) fn class_colour(class: usize) -> Colour {
    let tint = [0.0, 0.45][class / CLASS_COLOURS.len() % 2];
    Colour::from_hex(CLASS_COLOURS[class % CLASS_COLOURS.len()]).interpolate(Colour::WHITE, tint)
}

/// The colour of the predicted `class`, with an intensity proportional to its margin over the next
/// class. A less probable class, which a decision rule can select, has a fixed light tint.
pub(crate) fn compute_class_fill(value: LeafValue<'_>, class: Option<usize>) -> Colour {
    const LESS_PROBABLE_MARGIN: f64 = 0.15;
    let Some(class) = class else { return Colour::WHITE };
    let (weights, total): (Vec<_>, _) = match value {
        LeafValue::Default(summary) => (summary.classes().collect(), summary.weight()),
        _ => (value.outputs().collect(), 1.0),
    };
    let (mut first, mut second) = (0.0, 0.0);
    for (index, weight) in weights {
        if index == class { first = weight } else { second = weight.max(second) }
    }
    let margin =
        if first < second { LESS_PROBABLE_MARGIN } else { (first - second) / (total - second) };
    Colour::WHITE.interpolate(class_colour(class), MAX_INTENSITY * margin)
}

/// The sequential colour scale, from the minimum at `fraction` 0 to the maximum at 1.
pub(crate) fn compute_value_fill(fraction: f64) -> Colour {
    Colour::from_hex(0xfdfaf0).interpolate(Colour::from_hex(0x62a9d8), fraction)
}
