//! Fits the calibration that minimises the out-of-bag squared error of one target.

use arboret_data::Column;
use arboret_model::Calibration;

use super::sample::Sample;

/// Exponents are multiples of 1/8, so that three square roots and products compute every power.
const STEPS_PER_UNIT: usize = 8;
/// The exponents from 0.5 to 4.
const FIRST_STEP: usize = 4;
const STEP_COUNT: usize = 29;
/// The range of a slope. It is positive, which keeps a forest monotonic.
const SLOPES: [f64; 2] = [0.5, 2.0];

/// The out-of-bag outputs of one row, in one lane.
#[derive(Clone, Copy)]
pub struct RowEstimate<'a, const N: usize> {
    pub row: usize,
    pub weight: f64,
    pub sums: &'a [[f64; N]],
    pub lane: usize,
    pub inverse_count: f64,
    /// The variance that the mean has beyond that of the final forest.
    pub excess_variance: f64,
}

impl<const N: usize> RowEstimate<'_, N> {
    /// The mean probability of each class, or the mean residual of each target.
    pub fn list_means(self) -> impl Iterator<Item = f64> {
        self.sums.iter().map(move |sums| sums[self.lane] * self.inverse_count)
    }
}

/// `None` if the outputs are best left as they are.
pub fn fit_calibration<'a, const N: usize>(
    sample: &Sample<'_>,
    estimates: impl Iterator<Item = RowEstimate<'a, N>> + Clone,
) -> Option<Calibration> {
    match &sample.targets[0] {
        Column::Numeric(values) => fit_line(values, sample.min_target, estimates),
        Column::Categorical { codes, .. } => fit_power(codes, estimates),
    }
}

/// Weighted least squares of the targets on the predictions, without their excess variance.
/// If `min_target` is not negative, neither is any prediction, as the trees predict at least that.
fn fit_line<'a, const N: usize>(
    targets: &[f64],
    min_target: f64,
    estimates: impl Iterator<Item = RowEstimate<'a, N>> + Clone,
) -> Option<Calibration> {
    let predict =
        |estimate: RowEstimate<'a, N>| targets[estimate.row] + estimate.list_means().sum::<f64>();
    let total_weight: f64 = estimates.clone().map(|estimate| estimate.weight).sum();
    let (mut mean_prediction, mut mean_target) = (0.0, 0.0);
    for estimate in estimates.clone() {
        mean_prediction += estimate.weight / total_weight * predict(estimate);
        mean_target += estimate.weight / total_weight * targets[estimate.row];
    }
    let (mut variance, mut covariance) = (0.0, 0.0);
    for estimate in estimates {
        let (deviation, fraction) =
            (predict(estimate) - mean_prediction, estimate.weight / total_weight);
        variance += fraction * (deviation * deviation - estimate.excess_variance);
        covariance += fraction * deviation * (targets[estimate.row] - mean_target);
    }
    let slope = (variance > 0.0).then(|| (covariance / variance).clamp(SLOPES[0], SLOPES[1]))?;
    let intercept = mean_target - slope * mean_prediction;
    if min_target < 0.0 || intercept + slope * min_target >= 0.0 {
        return Some(Calibration::Linear { intercept, slope });
    }
    // The best line through (`min_target`, 0).
    let offset = mean_prediction - min_target;
    let slope = ((covariance + offset * mean_target) / (variance + offset * offset))
        .clamp(SLOPES[0], SLOPES[1]);
    Some(Calibration::Linear { intercept: 0.0 - slope * min_target, slope })
}

/// With powers `q`, the Brier score of a row is `Σq² / (Σq)² − 2·q[class] / Σq + 1`.
fn fit_power<'a, const N: usize>(
    classes: &[u32],
    estimates: impl Iterator<Item = RowEstimate<'a, N>>,
) -> Option<Calibration> {
    let mut losses = [0.0; STEP_COUNT];
    for estimate in estimates {
        let [mut sums, mut squares, mut own] = [[0.0; STEP_COUNT]; 3];
        for (class, probability) in estimate.list_means().enumerate().filter(|mean| mean.1 > 0.0) {
            let mut powers = [probability.sqrt(); STEP_COUNT];
            let root = powers[0].sqrt().sqrt();
            (1..STEPS_PER_UNIT).for_each(|step| powers[step] = powers[step - 1] * root);
            for step in STEPS_PER_UNIT..STEP_COUNT {
                powers[step] = powers[step - STEPS_PER_UNIT] * probability;
            }
            for step in 0..STEP_COUNT {
                sums[step] += powers[step];
                squares[step] += powers[step] * powers[step];
            }
            if class == classes[estimate.row] as usize {
                own = powers;
            }
        }
        for step in 0..STEP_COUNT {
            let inverse = 1.0 / sums[step];
            losses[step] += estimate.weight * inverse * (squares[step] * inverse - 2.0 * own[step]);
        }
    }
    let identity = STEPS_PER_UNIT - FIRST_STEP;
    let best = (0..STEP_COUNT)
        .fold(identity, |best, step| if losses[step] < losses[best] { step } else { best });
    (best != identity)
        .then(|| Calibration::Power((FIRST_STEP + best) as f64 / STEPS_PER_UNIT as f64))
}
