use approx::assert_relative_eq;
use console::measure_text_width;

use crate::{TestDirectory, assert_contains, generate_table, to_number};

const CREDIT: &str = "splits @datasets/german_credit.csv --target class";

#[test]
fn the_report_shows_the_counts_and_the_sums() {
    let report =
        TestDirectory::new().run("splits @datasets/weekend.csv --target Decision --multiway");
    assert_contains(
        &report,
        &[
            "the root; 10 rows (Cinema: 6,",
            "* Parents = No 5 1 1 1 2 0.7200 0.3600 0.2200 1.0000 0.2200 = Yes 5 5 0 0 0 0.0000",
            "Gini = 1 − (6/10)² − (1/10)² − (1/10)² − (2/10)² = 0.5800",
            "Gini(Parents = No) = 1 − (1/5)² − (1/5)² − (1/5)² − (2/5)² = 0.7200",
            "Gini(Parents = Yes) = 1 − (5/5)² = 0.0000",
            "weighted Gini = 5/10 × 0.7200 + 5/10 × 0.0000 = 0.3600",
            "gain = 0.5800 − 0.3600 = 0.2200",
        ],
    );
}

/// Evaluates a printed formula, such as `1 − (1/4)² − 0.1 [5 more classes]`.
fn evaluate_formula(formula: &str) -> f64 {
    let formula = formula.split(" [").next().unwrap().replace('−', "+−");
    let evaluate_term = |term: &str| {
        let (sign, term) = term.strip_prefix('−').map_or((1.0, term), |rest| (-1.0, rest.trim()));
        let Some(fraction) = term.strip_prefix('(') else {
            return sign * term.parse::<f64>().unwrap();
        };
        let (count, total) = fraction.split(')').next().unwrap().split_once('/').unwrap();
        let p = count.parse::<f64>().unwrap() / total.parse::<f64>().unwrap();
        sign * p * if term.ends_with('²') { p } else { p.log2() }
    };
    formula.split('+').map(str::trim).filter(|term| !term.is_empty()).map(evaluate_term).sum()
}

#[test]
fn each_impurity_formula_is_short_and_evaluates_to_its_result() {
    let directory = TestDirectory::new();
    let format_row = |row: usize| {
        let x = if row.is_multiple_of(10) { "" } else { ["p", "q"][row % 40 / 20] };
        format!("{x},{},c{},c{}", 0.37 * (row % 7 + 1) as f64, row % 40, row % 40 / 15)
    };
    directory.write("t.csv", generate_table("x,w,many,few", 400, format_row));
    for (columns, is_elided) in [("many --ignore few", true), ("few --ignore many", false)] {
        for (criterion, expected_count) in [("gini", 3), ("entropy", 3), ("gain-ratio", 4)] {
            let report = directory.run(&format!(
                "splits t.csv --weight w --target {columns} --criterion {criterion}"
            ));
            let is_formula =
                |line: &&str| line.starts_with("  Gini") || line.starts_with("  entropy");
            let lines: Vec<_> = report.lines().filter(is_formula).collect();
            assert_eq!(lines.len(), expected_count, "{report}");
            assert_eq!(lines[0].contains("more classes]"), is_elided, "{report}");
            for line in lines {
                let parts: Vec<_> = line.rsplitn(3, " = ").collect();
                let expected: f64 = parts[0].parse().unwrap();
                assert_relative_eq!(evaluate_formula(parts[1]), expected, epsilon = 3e-4);
                assert!(measure_text_width(parts[1]) <= 120, "{line}");
            }
        }
    }
}

#[test]
fn columns_align_with_chinese_text() {
    let report = TestDirectory::new().run("splits @datasets/watermelon.csv --target 好瓜");
    let table = report.split("\n\n").nth(1).unwrap();
    let mut widths: Vec<_> = table.lines().map(measure_text_width).collect();
    widths.sort_unstable();
    widths.dedup();
    // A feature's first line ends with its scores, and its second with an impurity.
    assert_eq!(widths.len(), 2, "{table}");
    assert_contains(table, &["密度 <= 0.3815"]);
}

#[test]
fn a_grouping_names_only_the_categories_of_its_node() {
    let line = "splits @datasets/penguins.csv --target sex --where species!=Gentoo";
    let branches = &TestDirectory::new().run_json(line)["features"]["species"]["branches"];
    assert_eq!(
        [&branches[0]["test"], &branches[1]["test"]]
            .map(|test| test.as_str().unwrap().contains("Gentoo")),
        [false; 2]
    );
}

#[test]
fn numbers_are_split_by_variance() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "x,y\n1,1.5\n2,2.5\n3,9.5\n4,10.5\n");
    let report = directory.run("splits t.csv --target y");
    assert_contains(&report, &["(mean 6); variance 16.25", "x <= 2.5 2 2 0.25 0.25 16"]);
    directory.assert_fails(
        "splits t.csv --target y --criterion gain-ratio",
        1,
        "needs a class target",
    );
}

#[test]
fn c45_says_why_a_feature_is_not_eligible() {
    let line = "splits @datasets/weather_numeric.csv --target play --criterion gain-ratio";
    let table = TestDirectory::new().run_json(line);
    assert_eq!(table["best"], "outlook");
    // Nine thresholds leave two of the 14 rows on each side.
    assert_relative_eq!(
        to_number(&table["features"]["temperature"]["penalty"]),
        9f64.log2() / 14.0,
        epsilon = 1e-9
    );
    assert_contains(&TestDirectory::new().run(line), &["not eligible: penalty outweighs gain"]);
}

#[test]
fn c45_selects_fractional_instances_of_rows_with_a_missing_value() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "x,y\np,a\np,a\np,b\nq,b\n,a\n");
    assert_eq!(directory.run_json("splits t.csv --target y --where x=p")["rows"], 3);
    let node = directory.run_json("splits t.csv --target y --where x=p --criterion gain-ratio");
    assert_relative_eq!(
        to_number(&node["classes"]["a"]) / to_number(&node["classes"]["b"]),
        2.75,
        epsilon = 1e-9
    );
}

#[test]
fn a_test_that_cannot_select_is_rejected() {
    for (flags, message) in [
        ("--where checking_status<0", "write =<0"),
        ("--where housing>own", "levels have no order"),
        ("--where housing=tent", "not one of the levels"),
        ("--where age=old", "not a number"),
        ("--where height=2", "no column named \"height\""),
        ("--where age", "write COL=VALUE"),
        ("--where age>30 --where age<30", "no row is left"),
        ("--feature height", "--feature: there is no column"),
        ("--criterion weighted-gini", "expected gini"),
    ] {
        TestDirectory::new().assert_fails(&format!("{CREDIT} {flags}"), 2, message);
    }
}
