use std::fmt;

use console::{Alignment, measure_text_width, pad_str, style};

const GAP: &str = "  ";

/// Rows of cells in columns that line up on a terminal, where a Chinese character has width 2.
pub struct Grid {
    alignments: Vec<Alignment>,
    rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new(alignments: impl IntoIterator<Item = Alignment>) -> Self {
        Self { alignments: alignments.into_iter().collect(), rows: Vec::new() }
    }

    pub fn header(mut self, titles: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        self.push(titles.into_iter().map(|title| style(title).dim().to_string()));
        self
    }

    /// Adds a row. Users' text in it must have passed through
    /// [`format_name`](super::text::format_name).
    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub fn width(&self) -> usize {
        self.measure_columns().iter().map(|width| GAP.len() + width).sum()
    }

    fn measure_columns(&self) -> Vec<usize> {
        let mut widths = vec![0; self.alignments.len()];
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = measure_text_width(cell).max(*width);
            }
        }
        widths
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths = self.measure_columns();
        for row in &self.rows {
            let columns = row.iter().zip(&widths).zip(&self.alignments);
            let cells: Vec<_> =
                columns.map(|((cell, &width), &side)| pad_str(cell, width, side, None)).collect();
            writeln!(out, "{GAP}{}", cells.join(GAP).trim_end())?;
        }
        Ok(())
    }
}
