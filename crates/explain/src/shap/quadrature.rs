use std::f64::consts::PI;

/// The points and weights that integrate any polynomial of degree below `2 * count` from 0 to 1.
pub fn compute_gauss_legendre(count: usize) -> Vec<(f64, f64)> {
    /// The initial estimate has about two correct digits, and each Newton step doubles them.
    const NEWTON_STEPS: usize = 6;
    let compute_point = |index: usize| {
        let mut x = compute_cosine(PI * (index as f64 + 0.75) / (count as f64 + 0.5));
        for _ in 0..NEWTON_STEPS {
            let (value, derivative) = evaluate_legendre(count, x);
            x -= value / derivative;
        }
        let (_, derivative) = evaluate_legendre(count, x);
        ((1.0 - x) / 2.0, 1.0 / ((1.0 - x) * (1.0 + x) * derivative * derivative))
    };
    (0..count).map(compute_point).collect()
}

/// Uses the Taylor series, because the last bits of `f64::cos` differ among platforms.
fn compute_cosine(angle: f64) -> f64 {
    (1..=16).rev().fold(1.0, |rest, n| 1.0 - rest * angle * angle / f64::from(2 * n * (2 * n - 1)))
}

/// The value and derivative at `x` of the Legendre polynomial of `degree`.
fn evaluate_legendre(degree: usize, x: f64) -> (f64, f64) {
    let (value, previous) = (1..degree).fold((x, 1.0), |(value, previous), n| {
        let n = n as f64;
        (((2.0 * n + 1.0) * x * value - n * previous) / (n + 1.0), value)
    });
    (value, degree as f64 * (previous - x * value) / ((1.0 - x) * (1.0 + x)))
}
