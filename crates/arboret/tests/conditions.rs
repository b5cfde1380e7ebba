//! Branch descriptions, and the rows that they select as conditions.
#![cfg(feature = "io")]

use arboret::{Condition, Dataset, ReadOptions, TreeParams, describe_branches};

fn read_ambiguous_table() -> Dataset<'static> {
    let file = "a<b,balance,day,time,y\n\
        1,<0,2024-02-28,08:00,p\n\
        2,>=7,2024-02-29,09:30,p\n\
        3,\"x, y\",2024-03-05,12:00,q\n\
        ,missing,2024-03-06,18:00,q\n\
        5,,,,q\n";
    ReadOptions::default().read("t.csv", file.as_bytes()).unwrap().target("y").unwrap()
}

fn count_selected_rows(data: &Dataset<'_>, text: &str) -> usize {
    Condition::parse(text, data.schema()).unwrap().select(data).unwrap().n_rows()
}

#[test]
fn each_form_selects_its_rows() {
    for (text, rows) in [
        ("a<b<3", 2),
        ("a<b <= 3", 3),
        ("a<b>3", 1),
        ("a<b>=3", 2),
        ("a<b==3", 1),
        ("a<b!=3", 3),
        ("a<b != 3 or missing", 4),
        ("a<b is missing", 1),
        ("a<b is not missing", 4),
        ("balance=<0", 1),
        ("Balance = >=7", 1),
        ("balance!=<0", 3),
        ("balance=missing", 1),
        ("balance in {x, y, <0}", 2),
        ("balance not in {x, y}", 3),
        ("day<=2024-02-29", 2),
        ("time>09:30", 2),
    ] {
        assert_eq!(count_selected_rows(&read_ambiguous_table(), text), rows, "{text}");
    }
}

#[test]
fn the_description_of_a_branch_selects_the_rows_that_take_it() {
    let read = |name: &str, target| {
        let path = format!("{}/../../datasets/{name}.csv", env!("CARGO_MANIFEST_DIR"));
        arboret::read_csv(path).unwrap().target(target).unwrap()
    };
    for data in
        [read_ambiguous_table(), read("german_credit", "class"), read("penguins", "species")]
    {
        for params in [TreeParams::cart(), TreeParams::id3()] {
            for found in params.split_table(&data).unwrap().features.into_iter().flatten() {
                let name = &data.schema().features()[found.split.feature].name;
                let descriptions = describe_branches(data.schema(), &found.split, None);
                assert_eq!(descriptions.len(), found.branches.len());
                for (description, branch) in descriptions.iter().zip(&found.branches) {
                    assert_eq!(
                        count_selected_rows(&data, &format!("{name} {description}")),
                        branch.rows,
                        "{name} {description}"
                    );
                }
            }
        }
    }
}
