//! Weighted sampling with replacement in constant time per draw, by Vose's alias method.

use arboret_data::memory::try_with_capacity;
use arboret_data::{Random, Result};

/// A bucket is chosen uniformly. It yields its own index with `probability`, and else `alias`.
#[derive(Clone, Debug)]
struct Bucket {
    probability: f32,
    alias: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct AliasTable {
    buckets: Vec<Bucket>,
}

impl AliasTable {
    pub const BYTES_PER_INDEX: usize = size_of::<Bucket>();

    /// A table that draws each index below `len` with a probability proportional to its rate. It uses
    /// only correctly rounded operations in a fixed order, so it is the same on every platform.
    pub fn new(len: usize, get_rate: impl Fn(usize) -> f64) -> Result<Self> {
        let mean_rate = (0..len).map(&get_rate).sum::<f64>() / len as f64;
        let mut buckets = try_with_capacity(len, "the sampling table")?;
        buckets.extend((0..len as u32).map(|alias| Bucket { probability: 1.0, alias }));
        // Two descending scans replace the usual work lists, as only the donor's mass changes.
        let masses = (0..len).rev().map(|index| (index, get_rate(index) / mean_rate));
        let mut underfull = masses.clone().filter(|&(_, mass)| mass < 1.0);
        let mut exhausted_donor = None;
        // Each step fills one underfull bucket from an overfull one. A bucket that remains has a
        // mass of 1 up to rounding, and keeps the probability 1.
        for (donor, mut mass) in masses.filter(|&(_, mass)| mass >= 1.0) {
            while mass >= 1.0 {
                let Some((receiver, receiver_mass)) =
                    exhausted_donor.take().or_else(|| underfull.next())
                else {
                    return Ok(Self { buckets });
                };
                buckets[receiver] =
                    Bucket { probability: receiver_mass as f32, alias: donor as u32 };
                mass = (mass + receiver_mass) - 1.0;
            }
            exhausted_donor = Some((donor, mass));
        }
        Ok(Self { buckets })
    }

    #[inline]
    pub fn draw_index(&self, random: &mut Random) -> usize {
        let index = random.below(self.buckets.len());
        let Bucket { probability, alias } = self.buckets[index];
        if random.unit() < f64::from(probability) { index } else { alias as usize }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_has_a_probability_proportional_to_its_rate() {
        let mut random = Random::new(0);
        for row_count in 1..40 {
            let rates: Vec<f64> = (0..row_count).map(|_| random.unit().powi(4) + 1e-9).collect();
            let table = AliasTable::new(rates.len(), |index| rates[index]).unwrap();
            let mut masses = vec![0.0; rates.len()];
            for (index, bucket) in table.buckets.iter().enumerate() {
                masses[index] += f64::from(bucket.probability);
                masses[bucket.alias as usize] += 1.0 - f64::from(bucket.probability);
            }
            let scale = f64::from(row_count) / rates.iter().sum::<f64>();
            for (mass, rate) in masses.into_iter().zip(rates) {
                approx::assert_relative_eq!(mass, rate * scale, max_relative = 1e-5);
            }
        }
    }
}
