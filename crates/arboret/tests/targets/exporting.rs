use arboret::data::{Column, Table};
use arboret::export::report::Report;
use arboret::export::{Figure, Options, to_json};
use arboret::forest::Training;
use arboret::{Criterion, Tree};
use serde_json::Value;

use crate::{assert_fails, build_tree, generate_cases};

/// A stump that halves six rows.
fn build_stump(criterion: &Criterion, targets: &[(&str, Column)]) -> Tree {
    let x = ("x", Column::Numeric(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
    let names = Vec::from_iter(targets.iter().map(|target| target.0));
    build_tree(
        &Table::new([&[x], targets].concat()).unwrap().targets(&names).unwrap(),
        criterion,
        1,
    )
}

#[test]
fn figures_show_every_target() {
    let create_classes = |text: &str| Column::categorical(text.chars().map(Some));
    let tree = build_stump(
        &Criterion::Gini,
        &[("u", create_classes("aaabbb")), ("v", create_classes("qqprrr"))],
    );
    let options = Options::default();
    let figure = Figure::new(&tree, &options).unwrap();
    let expected = "if x <= 3 then u = a and v = q  [support 3 rows, 50%; u: confidence 100%; v: confidence 66.7%]";
    assert_eq!(
        figure
            .rules()
            .lines()
            .next()
            .map(|line| line.replace("(x <= 3 or missing)", "x <= 3"))
            .unwrap(),
        expected
    );
    let last_line =
        figure.text().lines().last().map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
    assert_eq!(last_line.unwrap(), "└─ x > 3 b r 3 0.000");
    assert!(figure.dot().contains(r"u = b\nv = r\n3 rows"));
    assert!(figure.svg().contains(">v = q</text>"));
    let options = Options { class_names: Some(vec!["c".into(), "d".into()]), ..options };
    assert_fails(Figure::new(&tree, &options), "class_names needs a single target");
}

#[test]
fn figures_show_medians() {
    let y = Column::Numeric(vec![1.0, 2.0, 6.0, 10.0, 11.0, 90.0]);
    let (tree, options) = (build_stump(&Criterion::AbsoluteError, &[("y", y)]), Options::default());
    let figure = Figure::new(&tree, &options).unwrap();
    assert!(figure.dot().contains(r"median 8\n6 rows\nabsolute error 17\n"));
    assert!(
        figure.rules().contains("y = 11  [support 3 rows, 50%; mean absolute deviation 26.667]")
    );
}

#[test]
fn figures_show_the_clamped_value_of_an_internal_node() {
    let y = Column::Numeric(vec![1.0, 1.0, 1.0, 9.0, 9.0, 9.0]);
    let (mut tree, options) =
        (build_stump(&Criterion::SquaredError, &[("y", y)]), Options::default());
    tree.set_leaf_value(2, &[3.5]).unwrap();
    assert!(Figure::new(&tree, &options).unwrap().dot().contains(r"value 3.5\n6 rows"));
}

#[test]
fn json_has_an_element_for_each_target() {
    let parse = |tree: Tree| serde_json::from_str::<Value>(&to_json(&[tree])).unwrap();
    for (data, tree) in generate_cases().filter(|case| case.0.schema().is_multi_output()) {
        let actual = parse(tree.clone());
        assert_eq!(actual.get("target"), None);
        for index in 0..data.targets().len() {
            let expected = parse(tree.select_target(index).unwrap());
            assert_eq!(actual["targets"][index], expected["target"]);
            for node in 0..tree.n_nodes() {
                let [actual, expected] =
                    [&actual, &expected].map(|json| &json["trees"][0]["nodes"][node]);
                for key in ["prediction", "counts", "probabilities"] {
                    assert_eq!(actual[key][index], expected[key]);
                }
            }
        }
    }
}

#[test]
fn the_report_needs_a_single_target() {
    for (data, tree) in generate_cases() {
        let training = Training::of(&data);
        let page = Report::of_tree(&tree, &training).html(Some(&data));
        match data.schema().is_multi_output() {
            true => assert_fails(page, "the report needs a single target"),
            false => assert!(page.unwrap().contains(tree.criterion().name())),
        }
    }
}
