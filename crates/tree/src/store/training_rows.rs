use arboret_data::{Error as DataError, Labels};

use crate::Result;

/// The rows of a dataset that a tree is trained on: all of them, or those of a fold.
pub struct TrainingRows<'a> {
    pub labels: &'a Labels,
    /// `None` if every row is selected.
    is_selected: Option<Vec<bool>>,
}

impl<'a> TrainingRows<'a> {
    pub fn select_all(labels: &'a Labels) -> Self {
        Self { labels, is_selected: None }
    }

    pub fn select(labels: &'a Labels, rows: &[usize]) -> Result<Self> {
        let mut is_selected = vec![false; labels.n_rows()];
        for &row in rows {
            let Some(entry) = is_selected.get_mut(row) else {
                return Err(DataError::RowOutOfRange { row, rows: labels.n_rows() }.into());
            };
            *entry = true;
        }
        Ok(Self { labels, is_selected: Some(is_selected) })
    }

    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.is_selected.as_ref().is_none_or(|is_selected| is_selected[row])
    }

    /// The row's weight, or 0 if it is not selected.
    #[inline]
    pub fn get_weight(&self, row: usize) -> f64 {
        if self.contains(row) { self.labels.weight(row) } else { 0.0 }
    }

    /// The selected rows that have a positive weight.
    pub fn list_weighted_rows(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.labels.n_rows()).filter(|&row| self.get_weight(row) > 0.0)
    }
}
