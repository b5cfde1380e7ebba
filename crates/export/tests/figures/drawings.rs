use arboret_data::Column;
use arboret_export::{Figure, Labels, Options};
use arboret_tree::TreeParams;

use crate::{
    assert_contains_all, create_categorical, create_dataset, create_full_depth_options,
    generate_mixed_dataset,
};

/// The left, top, right and bottom of each node.
fn parse_boxes(svg: &str) -> Vec<[f64; 4]> {
    let edges = |line: &str| {
        let values: Vec<f64> =
            line.split('"').skip(1).step_by(2).take(4).map(|x| x.parse().unwrap()).collect();
        [values[0], values[1], values[0] + values[2], values[1] + values[3]]
    };
    svg.lines().filter(|line| line.contains("class=\"node\"")).map(edges).collect()
}

#[test]
fn nodes_never_overlap() {
    for seed in 0..16 {
        let params = if seed & 4 == 0 { TreeParams::cart() } else { TreeParams::id3() };
        let tree = params.fit(&generate_mixed_dataset(seed)).unwrap();
        let options = Options {
            rotate: seed & 1 == 0,
            leaves_parallel: seed & 2 == 0,
            ..create_full_depth_options()
        };
        let boxes = parse_boxes(&Figure::new(&tree, &options).unwrap().svg());
        assert_eq!(boxes.len(), tree.n_nodes());
        for (index, a) in boxes.iter().enumerate() {
            assert!(a[0] >= 0.0 && a[1] >= 0.0);
            assert!(
                boxes[..index]
                    .iter()
                    .all(|b| a[2] < b[0] || b[2] < a[0] || a[3] < b[1] || b[3] < a[1])
            );
        }
    }
}

#[test]
fn a_box_has_an_em_for_each_chinese_character() {
    let data = create_dataset(
        &"瓜".repeat(20),
        create_categorical(["甲", "乙"]),
        create_categorical(["是", "否"]),
    );
    let tree = TreeParams::cart().fit(&data).unwrap();
    let root = parse_boxes(&Figure::new(&tree, &create_full_depth_options()).unwrap().svg())[0];
    assert!(root[2] - root[0] > 20.0 * 12.5);
}

#[test]
fn long_category_lists_are_truncated_except_in_rules() {
    let column = |count: u32| Column::categorical((0..100).map(|row| Some(row % count)));
    let tree = TreeParams::cart().fit(&create_dataset("x", column(100), column(2))).unwrap();
    let options = create_full_depth_options();
    let figure = Figure::new(&tree, &options).unwrap();
    assert_contains_all(&figure.text(), &["… 38 more}"]);
    assert_contains_all(&figure.svg(), &["… 42"]);
    assert_contains_all(&figure.rules(), &["96, 98}", "97, 99}"]);
}

#[test]
fn each_option_changes_only_its_formats() {
    let tree = TreeParams::cart().max_depth(5).fit(&generate_mixed_dataset(0)).unwrap();
    let render = |options: &Options| {
        let figure = Figure::new(&tree, options).unwrap();
        [figure.text(), figure.dot(), figure.svg()]
    };
    let names = |count| Some((0..count).map(|index| format!("name{index}")).collect());
    let (all, drawings) = ([true; 3], [false, true, true]);
    for (options, expected) in [
        (Options { max_depth: Some(0), ..create_full_depth_options() }, all),
        (Options { feature_names: names(4), ..create_full_depth_options() }, all),
        (Options { class_names: names(3), ..create_full_depth_options() }, all),
        (Options { precision: Some(1), ..create_full_depth_options() }, all),
        (Options { impurity: false, ..create_full_depth_options() }, all),
        (Options { show_weights: false, ..create_full_depth_options() }, all),
        (Options { node_ids: true, ..create_full_depth_options() }, all),
        (Options { proportion: true, ..create_full_depth_options() }, all),
        (Options { spacing: 1, ..create_full_depth_options() }, [true, false, false]),
        (Options { filled: false, ..create_full_depth_options() }, drawings),
        (Options { rounded: false, ..create_full_depth_options() }, drawings),
        (Options { rotate: true, ..create_full_depth_options() }, drawings),
        (Options { leaves_parallel: true, ..create_full_depth_options() }, drawings),
        (Options { label: Labels::Root, ..create_full_depth_options() }, drawings),
        (Options { fontname: "Times".into(), ..create_full_depth_options() }, drawings),
    ] {
        let (baseline, changed) = (render(&create_full_depth_options()), render(&options));
        assert_eq!(
            [0, 1, 2].map(|index| baseline[index] != changed[index]),
            expected,
            "{options:?}"
        );
    }
    let error =
        Figure::new(&tree, &Options { class_names: names(2), ..create_full_depth_options() })
            .unwrap_err();
    assert_eq!(error.to_string(), "class_names has 2 names, but the tree needs 3");
}
