//! Finds equal values by sorting their hashes. Unlike a hash table, this runs in parallel, and its
//! memory accesses are mostly sequential however many distinct values there are.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::quality::RandomState;
use rayon::prelude::*;

/// For each of `values`, the index of the first one that equals it. It uses rayon's current pool.
pub(super) fn find_first_occurrences<T: Hash + Eq + Sync>(values: &[T]) -> Vec<usize> {
    // A key has the index in its low bits, and the hash in the others.
    let (index_mask, hasher) =
        (values.len().next_power_of_two() as u64 - 1, RandomState::default());
    let create_key = |(index, value)| hasher.hash_one(value) & !index_mask | index as u64;
    let mut keys: Vec<u64> = values.par_iter().enumerate().map(create_key).collect();
    keys.par_sort_unstable();
    let first_indices: Vec<_> = (0..values.len()).into_par_iter().map(AtomicUsize::new).collect();
    let groups = keys.par_chunk_by(|left, right| left ^ right <= index_mask);
    groups.filter(|group| group.len() > 1).for_each_init(Vec::new, |distinct, group| {
        distinct.clear();
        for index in group.iter().map(|key| (key & index_mask) as usize) {
            match distinct.iter().find(|&&earlier| values[earlier] == values[index]) {
                Some(&earlier) => first_indices[index].store(earlier, Relaxed),
                None => distinct.push(index),
            }
        }
    });
    first_indices.into_iter().map(AtomicUsize::into_inner).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    /// A value that has the same hash as two others.
    #[derive(PartialEq, Eq)]
    struct Colliding(usize);

    impl Hash for Colliding {
        fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
            (self.0 / 3).hash(state);
        }
    }

    #[test]
    fn first_occurrences_match_a_linear_search() {
        let mut random = Random::new(1);
        for length in [0, 1, 2, 64, 65, 1000] {
            let values = Vec::from_iter((0..length).map(|_| Colliding(random.below(200))));
            let find_first = |value| values.iter().position(|other| other == value).unwrap();
            let expected = Vec::from_iter(values.iter().map(find_first));
            assert_eq!(find_first_occurrences(&values), expected);
        }
    }
}
