//! `--monotonic`.

use crate::{PENGUINS, TestDirectory, assert_contains, generate_table, parse_column};

#[test]
fn the_probability_of_the_second_class_is_constrained() {
    let directory = TestDirectory::new();
    let format_row =
        |row: usize| format!("{row}.5,{}", if row * 37 % 100 < row { "yes" } else { "no" });
    directory.write("t.csv", generate_table("rate,y", 100, format_row));
    let predict = |flags: &str, column: &str| {
        let report = directory.run(&format!("train t.csv --target y --trees 5 -o model {flags}"));
        (report, parse_column(&directory.run("predict model t.csv --proba"), column))
    };
    assert!(!predict("", "p_yes").1.is_sorted());
    let (report, probabilities) = predict("--monotonic rate=increasing", "p_yes");
    assert!(probabilities.is_sorted() && probabilities[0] < probabilities[99]);
    assert_contains(&report, &["the probability of class \"yes\" is increasing in rate"]);
    let (report, probabilities) = predict("--monotonic rate=decreasing --classes yes,no", "p_yes");
    assert!(probabilities.is_sorted() && probabilities[0] < probabilities[99]);
    assert_contains(&report, &["class \"no\" is decreasing"]);
}

#[test]
fn rejections_name_the_flag_and_the_value() {
    let directory = TestDirectory::new();
    let vote = "train @datasets/vote.csv --target Class --monotonic";
    directory.assert_fails(&format!("{vote} crime"), 2, "'crime' for '--monotonic");
    directory.assert_fails(&format!("{vote} crime=up"), 2, "'crime=up' for '--monotonic");
    directory.assert_fails(
        &format!("{vote} nope=increasing"),
        2,
        "--monotonic nope=increasing: there is no column",
    );
    directory.assert_fails(
        &format!("{vote} crime=increasing"),
        2,
        "--monotonic is increasing for \"crime\"",
    );
    directory.assert_fails(
        &format!("{PENGUINS} --monotonic body_mass_g=increasing"),
        2,
        "--monotonic body_mass_g=increasing: ",
    );
}
