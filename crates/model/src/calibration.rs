//! Transformations of the mean output of an ensemble.

use arboret_data::{Error as DataError, Schema};

use crate::Result;

/// A monotonic transformation of the mean output of the trees, for a single target.
///
/// ```
/// use arboret_model::Calibration;
///
/// let mut probabilities = [0.25, 0.75];
/// Calibration::Power(2.0).apply(&mut probabilities);
/// assert_eq!(probabilities, [0.1, 0.9]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Calibration {
    /// Raises each class probability to this exponent, and divides it by the sum of the powers.
    /// The classes keep their order, although probabilities that differ only by rounding error
    /// can become equal.
    ///
    /// The exponent is a multiple of 1/8. A power is then a product of square roots, which has the
    /// same bits on every platform and in every export.
    Power(f64),
    /// Replaces a regression value `x` with `intercept + slope * x`.
    Linear {
        /// The calibrated value of 0.
        intercept: f64,
        /// Positive, so that monotonic constraints still hold.
        slope: f64,
    },
}

impl Calibration {
    /// Checks that a model of `schema` can have this calibration.
    ///
    /// # Errors
    ///
    /// If there are several targets, the variant does not suit the target, an exponent is not a
    /// multiple of 1/8 from 0.125 to 8, a slope is not from 1e-100 to 1e100, or an intercept is
    /// not within ±1e120.
    pub fn check(&self, schema: &Schema) -> Result<()> {
        schema.require_single_target("calibration")?;
        match *self {
            Self::Power(exponent) => {
                schema.classes().ok_or(DataError::NeedsClasses("power calibration"))?;
                let is_valid = (0.125..=8.0).contains(&exponent) && exponent % 0.125 == 0.0;
                let expected = "a multiple of 0.125 from 0.125 to 8";
                DataError::require(is_valid, "the calibration exponent", exponent, expected)?;
            }
            Self::Linear { intercept, slope } => {
                schema.classes().is_none().ok_or(DataError::NeedsNumbers("linear calibration"))?;
                let (is_valid, name) = ((1e-100..=1e100).contains(&slope), "the calibration slope");
                DataError::require(is_valid, name, slope, "from 1e-100 to 1e100")?;
                let (is_valid, name) = (intercept.abs() <= 1e120, "the calibration intercept");
                DataError::require(is_valid, name, intercept, "within ±1e120")?;
            }
        }
        Ok(())
    }

    /// Calibrates the `outputs` of one row. NaN stays NaN.
    #[inline]
    pub fn apply(&self, outputs: &mut [f64]) {
        match *self {
            Self::Power(exponent) => {
                let mut sum = 0.0;
                for output in outputs.iter_mut() {
                    let multiply = |left: &f64, right: &f64| left * right;
                    *output = Self::compute_power(*output, exponent, |x| x.sqrt(), multiply);
                    sum += *output;
                }
                outputs.iter_mut().for_each(|output| *output /= sum);
            }
            Self::Linear { intercept, slope } => {
                outputs.iter_mut().for_each(|output| *output = intercept + slope * *output);
            }
        }
    }

    /// `base` to the `exponent` of a valid [`Power`](Self::Power), in any arithmetic. An export
    /// passes operations that write expressions, and so rounds exactly as [`apply`](Self::apply).
    #[inline]
    pub fn compute_power<T: Clone>(
        base: T,
        exponent: f64,
        sqrt: impl Fn(&T) -> T,
        multiply: impl Fn(&T, &T) -> T,
    ) -> T {
        let eighths = (exponent * 8.0) as u32;
        let mut product = None;
        let mut add_factor = |factor: &T| {
            let next = product.as_ref().map(|product| multiply(product, factor));
            product = Some(next.unwrap_or_else(|| factor.clone()));
        };
        (0..eighths / 8).for_each(|_| add_factor(&base));
        let mut root = base;
        // Bits 2, 1 and 0 of `eighths` select the square, fourth and eighth root.
        for bit in (eighths.trailing_zeros()..3).rev() {
            root = sqrt(&root);
            if eighths >> bit & 1 == 1 {
                add_factor(&root);
            }
        }
        product.unwrap_or(root)
    }
}
