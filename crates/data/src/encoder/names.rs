//! Finding columns by name.

use foldhash::HashMap;

use super::parse::{compose_accents, fold_spelling};

/// The names of a table's columns, in which `Body Mass` finds `body_mass`.
#[derive(Clone, Debug)]
pub struct ColumnNames {
    names: Vec<String>,
    indices_by_key: HashMap<String, Vec<usize>>,
}

impl ColumnNames {
    /// Indexes `names`, which are trimmed and may repeat.
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names: Vec<String> =
            names.into_iter().map(|name| compose_accents(name.as_ref().trim()).into()).collect();
        let mut indices_by_key: HashMap<_, Vec<_>> = HashMap::default();
        for (index, name) in names.iter().enumerate() {
            indices_by_key.entry(fold_name(name)).or_default().push(index);
        }
        Self { names, indices_by_key }
    }

    /// The names, in order.
    pub fn as_slice(&self) -> &[String] {
        &self.names
    }

    /// The indices of the columns of exactly this name or, if there are none, of those that differ
    /// only in case, spacing and underscores.
    pub fn find_all(&self, name: &str) -> Vec<usize> {
        let similar = self.indices_by_key.get(&fold_name(name)).map_or(&[][..], Vec::as_slice);
        let name = compose_accents(name.trim());
        let exact: Vec<usize> =
            similar.iter().copied().filter(|&index| self.names[index] == name).collect();
        if exact.is_empty() { similar.to_vec() } else { exact }
    }

    /// As [`find_all`](Self::find_all), for one of a model's columns. If the model has both `x`
    /// and `X`, neither is a substitute for the other.
    pub fn find_model_column(&self, name: &str, model_columns: &Self) -> Vec<usize> {
        let mut indices = self.find_all(name);
        let own_indices = model_columns.find_all(name);
        indices.retain(|&index| {
            model_columns.find_all(&self.names[index]).iter().any(|own| own_indices.contains(own))
        });
        indices
    }
}

fn fold_name(name: &str) -> String {
    fold_spelling(name).replace('_', "")
}
