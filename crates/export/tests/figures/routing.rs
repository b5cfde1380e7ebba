//! Parsed rules and JSON route each row to the same leaf as the model.

use arboret_data::{Column, Dataset, Schema, Table};
use arboret_export::{Figure, to_json};
use arboret_tree::{Tree, TreeParams};
use serde_json::Value;

use crate::{
    assert_contains_all, create_categorical, create_dataset, create_full_depth_options,
    format_rules, generate_mixed_dataset,
};

fn evaluate_condition(condition: &str, schema: &Schema, row: &[f64]) -> bool {
    let inner = condition.strip_prefix('(').and_then(|rest| rest.strip_suffix(" or missing)"));
    let parts: Vec<_> = inner
        .or_else(|| condition.strip_prefix('(')?.strip_suffix(" or unknown)"))
        .unwrap_or(condition)
        .split([' ', ',', '{', '}'])
        .filter(|part| !part.is_empty())
        .collect();
    let feature = schema.feature_index(parts[if parts[1] == "<" { 2 } else { 0 }]).unwrap();
    let (value, number) = (row[feature], |text: &str| text.parse::<f64>().unwrap());
    match parts[..] {
        [_, "is", "missing"] => value.is_nan(),
        [_, "is", "unknown"] => false,
        _ if value.is_nan() => inner.is_some(),
        [_, "is", "not", "missing"] => true,
        [_, "<=", high] => value <= number(high),
        [_, ">", low] => value > number(low),
        [low, "<", _, "<=", high] => number(low) < value && value <= number(high),
        [_, "=" | "in", ref levels @ ..] => {
            levels.contains(&&*schema.features()[feature].kind.format(value))
        }
        _ => panic!("{condition}"),
    }
}

/// Asserts that each row satisfies exactly one rule: that of its leaf.
fn assert_routes(rules: &str, tree: &Tree, rows: impl Iterator<Item = Vec<f64>>) {
    let (mut leaves, mut stack) = (Vec::new(), vec![0]);
    while let Some(node) = stack.pop() {
        leaves.extend(tree.is_leaf(node).then_some(node));
        stack.extend(tree.children(node).rev());
    }
    assert_eq!(rules.lines().count(), leaves.len());
    for row in rows {
        let is_satisfied = |rule: &str| {
            let conditions = rule["if ".len()..].split_once(" then ").unwrap().0;
            conditions
                .split(" and ")
                .all(|condition| evaluate_condition(condition, tree.schema(), &row))
        };
        let matched_leaves: Vec<_> = rules
            .lines()
            .zip(&leaves)
            .filter(|pair| is_satisfied(pair.0))
            .map(|pair| *pair.1)
            .collect();
        assert_eq!(
            matched_leaves,
            [tree.decision_path(&row).unwrap().pop().unwrap()],
            "{row:?}\n{rules}"
        );
    }
}

fn iter_rows<'a>(data: &'a Dataset<'_>) -> impl Iterator<Item = Vec<f64>> + 'a {
    (0..data.n_rows()).map(|row| data.features().row(row))
}

#[test]
fn rules_send_training_rows_to_their_leaves() {
    for seed in 0..8 {
        let data = generate_mixed_dataset(seed);
        for params in [TreeParams::cart(), TreeParams::id3()] {
            let tree = params.fit(&data).unwrap();
            assert_routes(&format_rules(&tree), &tree, iter_rows(&data));
            let shortened = Figure::new(&tree, &create_full_depth_options())
                .unwrap()
                .for_rows(&data)
                .unwrap()
                .rules();
            assert_routes(&shortened, &tree, iter_rows(&data));
            assert!(shortened.len() < format_rules(&tree).len());
        }
    }
}

#[test]
fn rules_route_missing_values_and_categories_absent_from_a_node() {
    let (data, other) = (generate_mixed_dataset(1), generate_mixed_dataset(2));
    let tree = TreeParams::cart().fit(&data).unwrap();
    let rows =
        iter_rows(&data).zip(iter_rows(&other)).enumerate().map(|(index, (mut row, other))| {
            row[2..].copy_from_slice(&other[2..]);
            row[index % 4] = f64::NAN;
            // Avoid exact midpoints, where rounding in the last bit decides the branch.
            row[..2].iter_mut().for_each(|value| *value += 1e-9);
            row
        });
    assert_routes(&format_rules(&tree), &tree, rows);
}

#[test]
fn unknown_branch_is_marked_only_if_it_differs_from_the_missing_branch() {
    let fit_tree = |labels| {
        let x = Column::categorical([Some("red"), Some("red"), Some("red"), Some("blue"), None]);
        TreeParams::cart().fit(&create_dataset("x", x, create_categorical(labels))).unwrap()
    };
    let format_text = |tree: &Tree| Figure::new(tree, &create_full_depth_options()).unwrap().text();

    let tree = fit_tree(["a", "a", "a", "b", "b"]);
    let expected = ["if (x = blue or missing) then y = b", "if (x = red or unknown) then y = a"];
    assert_contains_all(&format_rules(&tree), &expected);
    assert_contains_all(&format_text(&tree), &["= blue or missing", "= red or unknown"]);

    let tree = fit_tree(["a", "a", "a", "b", "a"]);
    assert!(!(format_rules(&tree) + &format_text(&tree)).contains("unknown"));

    let tree = fit_tree(["a", "a", "a", "a", "b"]);
    assert_contains_all(&format_rules(&tree), &["if (x is not missing, or unknown) then y = a"]);
}

#[test]
fn thresholds_are_shortened_and_stay_between_their_neighbours() {
    for (low, high, without_rows, with_rows) in [
        (0.36, 0.403, "0.3815", "0.4"),
        (206.0, 207.0, "206.5", "206"),
        (-0.3, -0.2, "-0.25", "-0.3"),
        (-0.2, 0.7, "0.25", "0"),
        (1e-30, 4e-30, "2.5e-30", "3e-30"),
        (1.0f64.next_up(), 1.0f64.next_up().next_up(), "1.0000000000000002", "1.0000000000000002"),
    ] {
        let data =
            create_dataset("x", Column::Numeric(vec![low, high]), create_categorical(["a", "b"]));
        let tree = TreeParams::cart().fit(&data).unwrap();
        assert_contains_all(&format_rules(&tree), &[&format!("x <= {without_rows} ")]);
        let shortened = Figure::new(&tree, &create_full_depth_options())
            .unwrap()
            .for_rows(&data)
            .unwrap()
            .rules();
        assert_routes(&shortened, &tree, iter_rows(&data));
        let shown = shortened.split("x <= ").nth(1).unwrap().split(' ').next().unwrap();
        assert_eq!(shown.len(), with_rows.len(), "{shortened}");
    }
}

#[test]
fn a_threshold_of_c45_is_a_training_value_and_stays_exact() {
    let low = 0.1 + 0.2;
    let x = Column::Numeric(vec![low, low, low, 1.0, 1.0, 1.0]);
    let tree = TreeParams::c45().fit(&create_dataset(
        "x",
        x,
        create_categorical(["a", "a", "a", "b", "b", "b"]),
    ));
    assert_contains_all(
        &format_rules(&tree.unwrap()),
        &["if x <= 0.30000000000000004 then", "\n# A row that lacks"],
    );
}

#[test]
fn fractional_instances_limit_the_shortening_of_thresholds_in_every_branch() {
    // The row without `a` reaches the split on `b`, and its 0.35 is the lower neighbour there.
    let mut rows =
        [[(0.0, 0.1, "p"), (0.0, 0.9, "q"), (1.0, 0.1, "r"), (1.0, 0.9, "r")]; 6].concat();
    rows.push((f64::NAN, 0.35, "p"));
    let columns = [
        ("a", Column::Numeric(rows.iter().map(|row| row.0).collect())),
        ("b", Column::Numeric(rows.iter().map(|row| row.1).collect())),
        ("y", create_categorical(rows.iter().map(|row| row.2))),
    ];
    let data = Table::new(columns).unwrap().target("y").unwrap();
    let tree = TreeParams::c45().fit(&data).unwrap();
    assert_contains_all(&format_rules(&tree), &["a <= 0 and b <= 0.35 then y = p"]);
    let options = create_full_depth_options();
    let rules = Figure::new(&tree, &options).unwrap().for_rows(&data).unwrap().rules();
    assert_contains_all(&rules, &["a <= 0 and b <= 0.4 then y = p"]);
}

#[test]
fn json_holds_every_test_exactly() {
    for params in [TreeParams::cart(), TreeParams::id3()] {
        let tree = params.fit(&generate_mixed_dataset(3)).unwrap();
        let text = to_json(std::slice::from_ref(&tree));
        let dump: Value = serde_json::from_str(&text).unwrap();
        let lines: Vec<_> = text.lines().filter(|line| line.starts_with("{\"id\"")).collect();
        assert_eq!(lines.len(), tree.n_nodes());
        for (id, line) in lines.into_iter().enumerate() {
            let (node, Some(feature)) = (&dump["trees"][0]["nodes"][id], tree.feature(id)) else {
                continue;
            };
            let (children, field) = (&node["children"], &dump["features"][feature]);
            assert_eq!(node["feature"], field["name"]);
            assert_eq!(node["missing_child"], tree.child_for(id, f64::NAN));
            // serde_json reads floats only to within 1 ULP.
            if let Some((_, rest)) = line.split_once("\"threshold\":") {
                let threshold: f64 = rest.split(',').next().unwrap().parse().unwrap();
                assert_eq!(children[0], tree.child_for(id, threshold));
                assert_eq!(children[1], tree.child_for(id, threshold.next_up()));
            }
            for (code, level) in field["levels"].as_array().into_iter().flatten().enumerate() {
                let child = match node["levels"].as_array() {
                    None => &children[code],
                    Some(levels) if levels.contains(level) => &node["levels_child"],
                    Some(_) => &node["missing_child"],
                };
                assert_eq!(*child, tree.child_for(id, code as f64));
            }
        }
    }
}
