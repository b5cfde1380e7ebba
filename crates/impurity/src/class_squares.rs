/// The classes' sum of squared [deviations](crate::scan::PrefixSum::compute_deviation) during a
/// sweep, updated in constant time per row.
///
/// With `Lₖ` and `Tₖ` the left and total weights of class `k`, the sum `Σ (Lₖ·n − Tₖ·nL)²` expands to
/// `n²·Σ Lₖ² − 2·n·nL·Σ Lₖ·Tₖ + nL²·Σ Tₖ²`. Those terms nearly cancel, so they are kept as integers.
///
/// ```
/// use arboret_impurity::scan::ClassSquares;
///
/// let mut squares = ClassSquares::default();
/// squares.reset([7, 5]);
/// squares.add_weight(0, 5);
/// squares.add_weight(1, 1);
/// assert_eq!(squares.get_weight_and_squares(), (6.0, 18.0 * 18.0 * 2.0));
/// ```
#[derive(Clone, Debug, Default)]
pub struct ClassSquares {
    /// `(Lₖ, Tₖ)` of each class.
    classes: Vec<(i64, i64)>,
    /// `nL`.
    left: i64,
    /// `n`.
    total: i64,
    /// `Σ Lₖ²`.
    left_by_left: i64,
    /// `Σ Lₖ·Tₖ`.
    left_by_total: i64,
    /// `Σ Tₖ²`.
    total_by_total: i64,
}

impl ClassSquares {
    /// The total weight must be below this, or the sums overflow.
    pub const MAX_WEIGHT: f64 = (1u32 << 31) as f64;

    /// Starts a sweep over classes with these total weights, and an empty left side.
    pub fn reset(&mut self, totals: impl IntoIterator<Item = i64>) {
        let mut classes = std::mem::take(&mut self.classes);
        classes.clear();
        classes.extend(totals.into_iter().map(|total| (0, total)));
        let total = classes.iter().map(|class| class.1).sum();
        let total_by_total = classes.iter().map(|class| class.1 * class.1).sum();
        *self = Self { classes, total, total_by_total, ..Self::default() };
    }

    /// Moves `weight` of `class` to the left side, or to the right if it is negative.
    ///
    /// # Panics
    ///
    /// If `class` is out of range.
    #[inline(always)]
    pub fn add_weight(&mut self, class: usize, weight: i64) {
        let (left, total) = &mut self.classes[class];
        self.left_by_left += (2 * *left + weight) * weight;
        self.left_by_total += *total * weight;
        (*left, self.left) = (*left + weight, self.left + weight);
    }

    /// The left weight, and the sum of squared deviations.
    #[inline(always)]
    pub fn get_weight_and_squares(&self) -> (f64, f64) {
        let multiply = |a: i64, b: i64| i128::from(a) * i128::from(b);
        let squares = multiply(self.total * self.total, self.left_by_left)
            - multiply(2 * self.total * self.left, self.left_by_total)
            + multiply(self.left * self.left, self.total_by_total);
        // Converting two halves avoids the library call of `i128 as f64`.
        let (high, low) = ((squares >> 63) as i64, squares as i64 & i64::MAX);
        (self.left as f64, high as f64 * (1u64 << 63) as f64 + low as f64)
    }
}
