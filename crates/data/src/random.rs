//! The seeded random number generator.

/// The project's one source of randomness: SplitMix64, with its own range sampling so that a
/// seed gives the same model in every release and on every platform.
// Every node seeds several generators. The constructor in `rand_xoshiro` is not inlined across crates,
// so that crate is only the reference in the tests.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// The seed used where none is given.
    pub const DEFAULT_SEED: u64 = 0;

    /// A generator that starts from `seed`.
    #[inline]
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The seed of the `index`th stream under `seed`. Streams of nearby seeds do not overlap.
    #[inline]
    pub fn derive(seed: u64, index: u64) -> u64 {
        Self::new(Self::new(seed).bits() ^ index).bits()
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    }

    /// A uniform integer in `0..bound`.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// A uniform float in `[0, 1)`.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Permutes `items` uniformly (Fisher–Yates).
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use rand_xoshiro::SplitMix64;
    use rand_xoshiro::rand_core::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn bits_equal_those_of_the_reference() {
        for seed in [0, 1, 0x0123_4567_89ab_cdef, u64::MAX] {
            let (mut random, mut reference) = (Random::new(seed), SplitMix64::seed_from_u64(seed));
            (0..100).for_each(|_| assert_eq!(random.bits(), reference.next_u64()));
        }
    }
}
