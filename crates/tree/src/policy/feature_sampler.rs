use arboret_data::Random;

/// The order in which a node searches its features. A tie goes to the earlier feature.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FeatureOrder {
    /// The order of sampling.
    Sampled,
    /// The sampled features, by column index.
    Column,
    /// Only this feature, whatever its gain.
    Only(u32),
}

/// Samples a node's features without replacement, by a partial Fisher–Yates shuffle. The shuffle is
/// undone for each node, so a sample depends only on the node's seed.
#[derive(Debug, Default)]
pub struct FeatureSampler {
    features: Vec<u32>,
    /// For each sampled position, the position that it was swapped with.
    swaps: Vec<u32>,
    sampled_count: usize,
    sorted: Vec<u32>,
}

impl FeatureSampler {
    pub fn new(feature_count: usize) -> Self {
        let (features, swaps) = ((0..feature_count as u32).collect(), vec![0; feature_count]);
        Self { features, swaps, ..Self::default() }
    }

    /// Restores the identity permutation.
    #[inline(always)]
    pub fn reset(&mut self) {
        let (features, count) = (&mut self.features[..], std::mem::take(&mut self.sampled_count));
        for (position, &other) in self.swaps[..count].iter().enumerate() {
            features[position] = position as u32;
            features[other as usize] = other;
        }
    }

    /// Up to `count` more features, in the order of sampling.
    #[inline(always)]
    pub fn sample_features(&mut self, count: usize, random: &mut Random) -> &[u32] {
        let (start, features) = (self.sampled_count, &mut self.features[..]);
        let end = features.len().min(start + count);
        for (position, swap) in (start..end).zip(&mut self.swaps[start..]) {
            let other = position + random.below(features.len() - position);
            features.swap(position, other);
            *swap = other as u32;
        }
        self.sampled_count = end;
        &features[start..end]
    }

    /// Up to `count` more features, in the order in which they are searched.
    #[inline(always)]
    pub fn sample_in_order<'a>(
        &'a mut self,
        order: &'a FeatureOrder,
        count: usize,
        random: &mut Random,
    ) -> &'a [u32] {
        match order {
            FeatureOrder::Sampled => self.sample_features(count, random),
            FeatureOrder::Column => self.sample_sorted_features(count, random),
            FeatureOrder::Only(feature) => std::slice::from_ref(feature),
        }
    }

    /// As [`Self::sample_features`], sorted by column index.
    fn sample_sorted_features(&mut self, count: usize, random: &mut Random) -> &[u32] {
        if count == self.features.len() && self.sampled_count == 0 {
            return &self.features;
        }
        let mut sorted = std::mem::take(&mut self.sorted);
        self.sample_features(count, random).clone_into(&mut sorted);
        sorted.sort_unstable();
        self.sorted = sorted;
        &self.sorted
    }
}
