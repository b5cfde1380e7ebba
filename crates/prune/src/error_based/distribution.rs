//! Sparse class distributions.

/// The total weight of each class that is present, by ascending class code.
#[derive(Clone, Default)]
pub struct ClassDistribution(Vec<(u32, f64)>);

impl ClassDistribution {
    /// Each class code with its weight.
    pub fn iter(&self) -> impl Iterator<Item = (u32, f64)> {
        self.0.iter().copied()
    }

    pub fn sum_weights(&self) -> f64 {
        self.iter().map(|(_, weight)| weight).sum()
    }
}

impl FromIterator<(u32, f64)> for ClassDistribution {
    fn from_iter<I: IntoIterator<Item = (u32, f64)>>(entries: I) -> Self {
        let mut entries = Vec::from_iter(entries);
        merge_duplicates(&mut entries, |entry| entry.0, |first, next| first.1 += next.1);
        entries.shrink_to_fit();
        Self(entries)
    }
}

/// Stably sorts `entries` by key, and reduces each run of equal keys with `merge(first, next)`.
pub fn merge_duplicates<T, K: Ord>(
    entries: &mut Vec<T>,
    get_key: impl Fn(&T) -> K,
    merge: impl Fn(&mut T, &T),
) {
    entries.sort_by_key(&get_key);
    entries.dedup_by(|next, first| {
        let is_duplicate = get_key(next) == get_key(first);
        if is_duplicate {
            merge(first, next);
        }
        is_duplicate
    });
}
