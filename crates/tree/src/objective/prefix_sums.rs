//! The interface through which kernels pass their sums to an objective.

use fearless_simd::{Simd, f64x8};

use crate::simd::buffer::load;

/// For each candidate in a list, the sum of each channel over the rows that go left. If the scorer
/// counts rows, the row counts follow as one more channel.
pub trait PrefixSums<S: Simd>: Copy {
    /// A view in which `channel` is channel 0. It hoists the lookup out of a loop.
    fn select_channel(self, channel: usize) -> Self;
    /// The sums of the eight candidates from `index`.
    fn load_sums(self, channel: usize, index: usize) -> f64x8<S>;
}

/// The sum of `channel` for candidate `index` is `sums[channel * stride + index]`.
#[derive(Clone, Copy)]
pub struct StridedSums<'a, S> {
    pub simd: S,
    pub sums: &'a [f64],
    pub stride: usize,
}

impl<S: Simd> PrefixSums<S> for StridedSums<'_, S> {
    #[inline(always)]
    fn select_channel(self, channel: usize) -> Self {
        Self { sums: &self.sums[channel * self.stride..], ..self }
    }

    #[inline(always)]
    fn load_sums(self, channel: usize, index: usize) -> f64x8<S> {
        load(self.simd, self.sums, channel * self.stride + index)
    }
}
