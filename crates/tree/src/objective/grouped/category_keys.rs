//! Chooses the order of the categories of a feature that has too many to enumerate their subsets.

/// Keeps, among the locations (means or medians) that the targets give to the categories, those of
/// the largest weighted variance.
pub struct CategoryKeys<'a> {
    /// The weight of each category.
    pub weights: &'a [i64],
    pub keys: Vec<f64>,
    variance: f64,
}

impl<'a> CategoryKeys<'a> {
    pub fn new(weights: &'a [i64]) -> Self {
        Self { weights, keys: vec![0.0; weights.len()], variance: 0.0 }
    }

    pub fn offer_locations(&mut self, locations: impl Iterator<Item = f64> + Clone) {
        let pairs = locations.clone().zip(self.weights).map(|(x, &weight)| (x, weight as f64));
        let variance = pairs.collect::<arboret_impurity::Moments>().variance();
        if variance > self.variance {
            self.variance = variance;
            self.keys.iter_mut().zip(locations).for_each(|(key, location)| *key = location);
        }
    }
}
