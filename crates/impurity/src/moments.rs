//! The impurity of weighted numbers.

/// The weight, mean and squared deviations of some numbers.
///
/// Only differences between values are squared, so a large common offset costs no precision.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Moments {
    /// The sum of the weights.
    pub weight: f64,
    /// The weighted mean.
    pub mean: f64,
    /// The sum of `weight · (value − mean)²`.
    pub squares: f64,
}

impl Moments {
    /// Adds one more value.
    #[inline]
    pub fn add(&mut self, value: f64, weight: f64) {
        *self = self.merge(Self { weight, mean: value, squares: 0.0 });
    }

    /// The moments of both sets together. An empty side changes nothing, and two equal means give
    /// exactly that mean.
    #[inline]
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        if other.weight == 0.0 {
            return self;
        }
        if self.weight == 0.0 {
            return other;
        }
        // Updating the heavier mean keeps its precision when the lighter one is distant.
        let (heavy, light) =
            if self.weight >= other.weight { (self, other) } else { (other, self) };
        let weight = heavy.weight + light.weight;
        let difference = light.mean - heavy.mean;
        let step = difference * (light.weight / weight);
        Self {
            weight,
            mean: heavy.mean + step,
            squares: heavy.squares + light.squares + heavy.weight * step * difference,
        }
    }

    /// The weighted mean of the squared distances from the mean.
    #[inline]
    pub fn variance(&self) -> f64 {
        if self.weight > 0.0 { self.squares / self.weight } else { 0.0 }
    }
}

/// Collects `(value, weight)` pairs.
impl FromIterator<(f64, f64)> for Moments {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(pairs: I) -> Self {
        // A running mean is rounded at every step: keep it small by measuring from the first value.
        let mut pairs = pairs.into_iter().filter(|&(_, weight)| weight > 0.0).peekable();
        let origin = pairs.peek().map_or(0.0, |&(value, _)| value);
        let mut moments = Self::default();
        for (value, weight) in pairs {
            moments.add(value - origin, weight);
        }
        moments.mean += origin;
        moments
    }
}

/// The weighted variance of `(value, weight)` pairs, divided by the total weight.
pub fn variance(pairs: impl IntoIterator<Item = (f64, f64)>) -> f64 {
    Moments::from_iter(pairs).variance()
}
