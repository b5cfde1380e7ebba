//! `--quantile-forest` and `--quantiles`.

use crate::{CONCRETE, PENGUINS, TestDirectory, assert_contains, parse_column, to_number};

#[test]
fn evaluate_scores_the_interval_that_predict_writes() {
    let directory = TestDirectory::new();
    let train = format!("{CONCRETE} --quantile-forest --trees 30 --min-samples-leaf 3 -o model");
    assert_contains(&directory.run(&train), &["Out-of-bag 90% interval: coverage 0.9"]);
    let coverage = to_number(&directory.run_json(&train)["oob_interval"]["coverage"]);
    assert!((0.85..0.97).contains(&coverage), "{coverage}");

    let arguments = "model @datasets/concrete.csv --quantiles 0.75,0.25";
    let csv = directory.run(&format!("predict {arguments} --keep compressive_strength"));
    let [truth, lower, upper] =
        ["compressive_strength", "q_0.25", "q_0.75"].map(|name| parse_column(&csv, name));
    let compute_mean = |value: &dyn Fn(usize) -> f64| {
        (0..truth.len()).map(value).sum::<f64>() / truth.len() as f64
    };
    let object = directory.run_json(&format!("evaluate {arguments}"));
    for (actual, expected) in [
        (
            &object["interval"]["coverage"],
            compute_mean(&|row| (lower[row]..=upper[row]).contains(&truth[row]).into()),
        ),
        (&object["interval"]["mean_width"], compute_mean(&|row| upper[row] - lower[row])),
        (
            &object["quantiles"][0]["fraction_at_or_below"],
            compute_mean(&|row| (truth[row] <= upper[row]).into()),
        ),
    ] {
        assert!((to_number(actual) - expected).abs() < 1e-9, "{actual} {expected}");
    }
    assert_contains(
        &directory.run(&format!("evaluate {arguments}")),
        &["Training 50% interval", "pinball loss"],
    );
    for command in ["predict", "evaluate"] {
        for value in ["1.5", "-0.1"] {
            let line = format!("{command} model @datasets/concrete.csv --quantiles {value}");
            directory.assert_fails(
                &line,
                2,
                &format!("--quantiles is {value}, but must be from 0 to 1"),
            );
        }
    }
}

#[test]
fn quantiles_need_a_regression_quantile_forest() {
    let directory = TestDirectory::with_model(&format!("{CONCRETE} --trees 2"));
    directory.assert_fails(
        "predict model @datasets/concrete.csv --quantiles 0.5",
        2,
        "--quantile-forest",
    );
    directory.assert_fails(
        &format!("{CONCRETE} --quantile-forest --model cart"),
        2,
        "--quantile-forest applies only",
    );
    directory.assert_fails(
        &format!("{PENGUINS} --quantile-forest"),
        2,
        "--quantile-forest needs a numeric target",
    );
}
