//! `predict --leaves` and `neighbors`.

use crate::{TestDirectory, parse_column};

const IRIS: &str = "@datasets/iris.csv";

#[test]
fn neighbors_are_the_rows_with_the_most_leaves_in_common() {
    let directory = TestDirectory::with_model(&format!(
        "train {IRIS} --target petal_width --trees 8 --max-samples 1.5"
    ));
    let csv = directory.run(&format!("predict model {IRIS} --leaves --keep sepal_length"));
    let leaves: Vec<_> = (0..8).map(|tree| parse_column(&csv, &format!("leaf_{tree}"))).collect();
    let lengths = parse_column(&csv, "sepal_length");
    let nearest = directory.run(&format!(
        "neighbors model {IRIS} --reference {IRIS} --count 3 --reference-keep sepal_length"
    ));
    let [numbers, proximities, kept] = ["neighbor_3", "proximity_3", "neighbor_3_sepal_length"]
        .map(|name| parse_column(&nearest, name));
    for row in 0..lengths.len() {
        let count_matches =
            |other: usize| leaves.iter().filter(|tree| tree[row] == tree[other]).count();
        let mut order = Vec::from_iter(0..lengths.len());
        order.sort_by_key(|&other| std::cmp::Reverse(count_matches(other)));
        let expected =
            ((order[2] + 1) as f64, count_matches(order[2]) as f64 / 8.0, lengths[order[2]]);
        assert_eq!((numbers[row], proximities[row], kept[row]), expected);
    }
}

#[test]
fn invalid_flags_are_rejected() {
    let directory = TestDirectory::new();
    directory
        .write("t.csv", "x,y\n1,a\n2,b\n")
        .write("new.csv", "x\n1\n")
        .run("train t.csv --target y -o model");
    for count in ["0", "3", "99999999999"] {
        let line = format!("neighbors model new.csv --reference t.csv --count {count}");
        directory.assert_fails(&line, 2, &format!("--count is {count}, but must be from 1 to 2"));
    }
    directory.assert_fails(
        "neighbors model new.csv --reference t.csv -o t.csv",
        1,
        "would replace the input",
    );
}
