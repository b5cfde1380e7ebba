//! A column of numbers in memory or on disk, for the checks that only scan it.

use std::hash::BuildHasher;

use arboret_data::encoder::Numbers;

pub(crate) trait NumberSequence {
    fn row_count(&self) -> usize;

    fn count_missing(&self) -> usize;

    fn iter(&self) -> Box<dyn Iterator<Item = f64> + '_>;

    /// The number of passes among which a set of all values must be divided to fit in memory.
    fn count_set_passes(&self) -> u64;

    /// The number of distinct bit patterns. It is too low, and is returned early, once more than
    /// `max_repeat_count` rows repeat an earlier row.
    fn count_distinct(&self, max_repeat_count: usize) -> usize {
        let (pass_count, hasher) =
            (self.count_set_passes(), foldhash::quality::FixedState::default());
        let (mut seen, mut distinct_count, mut repeat_count) = (foldhash::HashSet::default(), 0, 0);
        for pass in 0..pass_count {
            let is_in_pass =
                |key: &u64| pass_count == 1 || hasher.hash_one(key) % pass_count == pass;
            for key in self.iter().map(f64::to_bits).filter(is_in_pass) {
                *(if seen.insert(key) { &mut distinct_count } else { &mut repeat_count }) += 1;
                if repeat_count > max_repeat_count {
                    return distinct_count;
                }
            }
            seen.clear();
        }
        distinct_count
    }
}

impl NumberSequence for Numbers {
    fn row_count(&self) -> usize {
        self.row_count()
    }

    fn count_missing(&self) -> usize {
        self.count_missing()
    }

    fn iter(&self) -> Box<dyn Iterator<Item = f64> + '_> {
        Box::new(self.iter())
    }

    fn count_set_passes(&self) -> u64 {
        1
    }
}
