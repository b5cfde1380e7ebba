//! Files assembled by hand from `docs/model-file.md`.

use arboret::data::Kind;
use arboret::data::encoder::UnknownRouting;
use arboret::impurity::{Moments, PoissonMoments};
use arboret::tree::{Missing, Rule, Split, Stats, Summary, TreeBuilder};
use arboret::{Forest, ForestParams, Model, Pruning, Sampling};

use crate::random::{create_categorical_kind, create_schema};
use crate::{
    OPTIONAL, REQUIRED, create_model, encode_file, encode_format_2_file, encode_section,
    get_load_error, get_payload,
};

const NO_FOREST: [u8; 1] = [0];
const NO_PRUNING: [u8; 1] = [0];
const TRAINING_RECORD: [u8; 4] = [5, 7, 1, 0];
const DEFAULT_ENCODER: [u8; 5] = [0; 5];
const NO_MARKERS: [u8; 1] = [0];
const EMPTY_TABLES: [u8; 3] = [1, 0, 0];

/// One feature and a target.
fn encode_schema(feature: &[u8], target: &[u8]) -> Vec<u8> {
    [b"\x01\x02x0", feature, b"\x01y", target].concat()
}

/// The parameters of `TreeParams::cart`, with no limit in `many_levels`.
fn encode_tree_parameters() -> Vec<u8> {
    let many_levels = [&[253][..], &u64::MAX.to_le_bytes()].concat();
    [&[0, 0, 0, 0, 2, 0, 1][..], &[0; 16], &[0, 0, 0], &many_levels, &[0]].concat()
}

/// A file of a single tree, given as its criterion and nodes.
fn encode_format_2(feature: &[u8], target: &[u8], tree: &[u8]) -> Vec<u8> {
    let sections = [
        ("schema", encode_schema(feature, target)),
        ("encoder", DEFAULT_ENCODER.to_vec()),
        ("tree-parameters", encode_tree_parameters()),
        ("training", TRAINING_RECORD.to_vec()),
        ("tables", EMPTY_TABLES.to_vec()),
        ("trees", [&[1, 0], tree].concat()),
    ];
    encode_format_2_file(&sections.map(|(tag, body)| encode_section(tag, REQUIRED, &body)).concat())
}

fn encode_format_1(feature: &[u8], target: &[u8], tree: &[u8]) -> Vec<u8> {
    let (schema, parameters) = (encode_schema(feature, target), encode_tree_parameters());
    let fields = [
        &schema[..],
        &NO_MARKERS,
        &parameters,
        &NO_FOREST,
        &TRAINING_RECORD,
        &EMPTY_TABLES,
        &[1],
        tree,
        &NO_PRUNING,
    ];
    encode_file(1, &fields.concat())
}

fn encode_length(count: usize) -> Vec<u8> {
    [&[252][..], &(count as u32).to_le_bytes()].concat()
}

fn encode_categorical(count: usize) -> Vec<u8> {
    let text = |name: String| [vec![name.len() as u8], name.into_bytes()].concat();
    let names = (0..count).flat_map(|level| text(format!("l{level}")));
    [vec![4], encode_length(count), names.collect()].concat()
}

fn encode_gini_file(feature: &[u8], target: &[u8], nodes: &[u8]) -> Vec<u8> {
    encode_format_2(feature, target, &[&[0][..], &encode_length(nodes.len()), nodes].concat())
}

#[test]
fn the_documented_example_has_the_documented_bytes() {
    let schema = create_schema([Kind::Numeric], create_categorical_kind(2));
    let mut builder = TreeBuilder::new(schema, arboret::Criterion::Gini).unwrap();
    let split = Split { feature: 0, rule: Rule::Threshold(2.5), missing: Missing::Branch(1) };
    builder.split(0, &split).unwrap();
    let left = Stats::Classes { codes: &[0], weights: &[2.0] };
    let right = Stats::Classes { codes: &[0, 1], weights: &[1.0, 2.0] };
    builder.leaf(1, Summary { rows: 2, stats: left }).unwrap();
    builder.leaf(2, Summary { rows: 3, stats: right }).unwrap();
    let params = arboret::TreeParams::cart().many_levels(usize::MAX);
    let model = Model::from_tree(params, builder.finish().unwrap(), crate::TRAINING);

    let nodes = [0x03, 0x0a, 0x11, 0x00, 0x08, 0x18, 0x02, 0x00, 0x01, 0x04, 0x08];
    let (target, tree) = (b"\x04\x02\x02l0\x02l1", [&[0, 11][..], &nodes].concat());
    let migrated = Model::from_bytes(&encode_format_1(&[0], target, &tree)).unwrap();
    assert_eq!((migrated.params(), migrated.trees()), (model.params(), model.trees()));
    assert_eq!(migrated.schema().encoder().unknown_routing, UnknownRouting::AsMissing);
    let expected = encode_format_2(&[0], target, &tree);
    assert_eq!(model.to_bytes().unwrap(), expected);
    assert_eq!(Model::from_bytes(&expected).unwrap(), model);
}

#[test]
fn poisson_leaves_have_the_documented_bytes() {
    // A split, a pure leaf of weight 2 and mean 0, and a leaf of weight 3, mean 2, squares 2 and
    // half deviance 0.5.
    let nodes = [0x03, 0x0a, 0x11, 0x08, 0x00, 0x18, 0x0c, 0x08, 0x08, 0x02];
    let bytes = encode_format_2(&[0], &[0], &[&[4, 10][..], &nodes].concat());
    let model = Model::from_bytes(&bytes).unwrap();
    let tree = &model.trees()[0];
    assert_eq!(tree.criterion(), &arboret::Criterion::Poisson);
    for (node, weight, mean, squares, half_deviance) in
        [(1, 2.0, 0.0, 0.0, 0.0), (2, 3.0, 2.0, 2.0, 0.5)]
    {
        let expected = PoissonMoments { moments: Moments { weight, mean, squares }, half_deviance };
        assert_eq!(tree.leaf_summary(node).unwrap().stats, Stats::Poisson(expected));
    }
    assert_eq!(model.to_bytes().unwrap(), bytes);
}

#[test]
fn several_targets_and_medians_have_the_documented_bytes() {
    // A split with (median, deviation) of (1, 3) and (5, 0).
    let split = [0x03, 0x0a, 4, 12, 20, 0];
    // One row of weight 1, and pure targets 0 and 5.
    let left = [0x08, 1, 4, 0, 1, 4, 20];
    // Two rows. Weight 2, mean 2, squares 2, median 2 and deviation 2; and a pure target 5.
    let right = [0x10, 0, 8, 8, 8, 8, 8, 1, 8, 20];
    let sections = [
        ("schema", encode_schema(&[0], &[0])),
        ("targets", b"\x01\x01z\x00".to_vec()),
        ("encoder", DEFAULT_ENCODER.to_vec()),
        ("tree-parameters", encode_tree_parameters()),
        ("training", TRAINING_RECORD.to_vec()),
        ("tables", EMPTY_TABLES.to_vec()),
        ("trees", [&[1, 0, 5, 23][..], &split, &left, &right].concat()),
    ];
    let bytes = encode_format_2_file(
        &sections.map(|(tag, body)| encode_section(tag, REQUIRED, &body)).concat(),
    );
    let model = Model::from_bytes(&bytes).unwrap();
    let outputs = model.outputs(&arboret::ndarray::array![[0.0], [3.0]]).unwrap();
    assert_eq!(outputs.values(), arboret::ndarray::array![[0.0, 5.0], [2.0, 5.0]]);
    assert_eq!(model.schema().targets()[1].name, "z");
    let summaries = model.trees()[0].summaries();
    assert_eq!(summaries.get(0).impurity(&arboret::Criterion::AbsoluteError), 0.5);
    assert_eq!(model.to_bytes().unwrap(), bytes);
}

#[test]
fn forest_and_pruning_sections_have_the_documented_bytes_in_both_formats() {
    let (schema, parameters) = (encode_schema(&[0], b"\x04\x01\x02l0"), encode_tree_parameters());
    let (forest, tree) = ([1, 1, 0, 9, 0], [0, 3, 9, 0, 4]);
    let pruning = [&[2, 0, 0][..], &0.25f64.to_le_bytes()].concat();
    let sections = [
        encode_section("schema", REQUIRED, &schema),
        encode_section("encoder", REQUIRED, &[0, 0, 0, 0, 1]),
        encode_section("tree-parameters", REQUIRED, &parameters),
        encode_section("training", REQUIRED, &TRAINING_RECORD),
        encode_section("forest-parameters", REQUIRED, &forest),
        encode_section("pruning", OPTIONAL, &pruning),
        encode_section("tables", REQUIRED, &EMPTY_TABLES),
        encode_section("trees", REQUIRED, &[&[1, 0][..], &tree].concat()),
    ];
    let fields = [
        &schema[..],
        &NO_MARKERS,
        &parameters,
        &[1],
        &forest,
        &TRAINING_RECORD,
        &EMPTY_TABLES,
        &[1],
        &tree,
        &pruning,
    ];
    let format_2 = encode_format_2_file(&sections.concat());
    let params =
        ForestParams::new().n_trees(1).sampling(Sampling::Balanced).max_samples(9).oob(false);
    let params = params.many_levels(usize::MAX).shrinkage(arboret::Shrinkage::None);
    for bytes in [encode_file(1, &fields.concat()), format_2.clone()] {
        let model = Model::from_bytes(&bytes).unwrap();
        assert_eq!(model.params().forest(), Some(&params));
        assert_eq!(model.params().pruning(), Pruning::ccp_alpha(0.25));
        assert_eq!(model.to_bytes().unwrap(), format_2);
        assert_eq!(model.forest(), Some(&Forest::from_bytes(&bytes).unwrap()));
    }
}

#[test]
fn a_huge_string_length_is_rejected_before_allocation() {
    let schema = [&[1, 253][..], &(1u64 << 45).to_le_bytes()].concat();
    let sections =
        [encode_section("schema", REQUIRED, &schema), encode_section("trees", REQUIRED, &[0])];
    for bytes in [encode_file(1, &schema), encode_format_2_file(&sections.concat())] {
        assert!(get_load_error(&bytes).contains("cannot be decoded"));
    }
}

#[test]
fn invalid_nodes_are_rejected() {
    let leaf = [9, 0, 4];
    let stump = |split: &[u8]| [split, &leaf, &leaf].concat();
    assert!(
        Model::from_bytes(&encode_gini_file(&[0], &encode_categorical(2), &stump(&[2, 10])))
            .is_ok()
    );
    for (nodes, expected) in [
        (vec![], "truncated"),
        (vec![2, 10, 9, 0, 4], "truncated"),
        (vec![9, 0, 4, 0], "bytes after"),
        (vec![0], "node 0"),
        (vec![9, 2, 4], "node 0"),
        (vec![9, 0, 0], "node 0"),
        (vec![9, 0, 3], "out of range"),
        (vec![8, 0xff, 0xff, 0xff, 0xff, 0x7f], "truncated"),
        (vec![0xff; 12], "out of range"),
        (stump(&[10, 10]), "node 0"),
        (stump(&[6, 2, 0]), "node 0"),
        (stump(&[7, 0]), "node 0"),
        (stump(&[&[2, 1][..], &f64::NAN.to_le_bytes()].concat()), "node 0"),
    ] {
        let message = get_load_error(&encode_gini_file(&[0], &encode_categorical(2), &nodes));
        assert!(message.contains(expected), "{nodes:?}: {message}");
    }
}

#[test]
fn multiway_splits_cannot_make_more_nodes_than_the_file_has_bytes() {
    // Two billion children, if they were made.
    let nodes = [7, 0].repeat(100_000);
    assert!(
        get_load_error(&encode_gini_file(
            &encode_categorical(20_000),
            &encode_categorical(2),
            &nodes
        ))
        .contains("truncated")
    );
}

#[test]
fn a_long_chain_above_many_classes_is_rejected_in_loading_and_in_saving() {
    // "Is missing" splits, each with an empty leaf, above one leaf of 10,000 classes.
    let leaf = [&[8, 0x90, 0x4e, 0][..], &[1; 9_999], &[4; 10_000]].concat();
    let chain = |depth| {
        encode_gini_file(
            &[0],
            &encode_categorical(10_000),
            &[[5, 0].repeat(depth), leaf.clone()].concat(),
        )
    };
    assert!(get_load_error(&chain(100_000)).contains("too deep"));

    let shallow = Model::from_bytes(&chain(100)).unwrap();
    let tree = &shallow.trees()[0];
    let mut builder = TreeBuilder::new(tree.schema().clone(), tree.criterion().clone()).unwrap();
    let deepen = |node, _| builder.split(node, &tree.split(0).unwrap()).unwrap().end - 1;
    let last = (0..200).fold(0, deepen);
    builder.leaf(last, tree.leaf_summary(tree.n_nodes() - 1).unwrap()).unwrap();
    let error = create_model(builder.finish().unwrap()).to_bytes().unwrap_err();
    assert!(error.to_string().contains("too deep"), "{error}");
}

#[test]
fn a_huge_length_is_rejected_at_every_offset() {
    for (version, encode) in
        [(1, encode_format_1 as fn(&[u8], &[u8], &[u8]) -> _), (2, encode_format_2)]
    {
        let valid = encode(&encode_categorical(3), &encode_categorical(2), &[0, 3, 9, 0, 4]);
        assert!(Model::from_bytes(&valid).is_ok());
        let (valid, huge) =
            (get_payload(&valid), [&[253][..], &(1u64 << 60).to_le_bytes()].concat());
        for offset in 0..valid.len() {
            let mut crafted = [&valid[..offset], &huge].concat();
            assert!(get_load_error(&encode_file(version, &crafted)).contains("damaged"));
            // With the section lengths intact, the value reaches the decoder of a body, where it may
            // be valid, for example as a seed.
            crafted.extend(valid.iter().skip(crafted.len()));
            if let Ok(model) = Model::from_bytes(&encode_file(version, &crafted)) {
                assert_eq!(model.trees().len(), 1);
            }
        }
    }
}

#[test]
fn weighted_gini_cannot_copy_the_classes_for_each_tree_at_no_cost_in_bytes() {
    let listing = |classes: &[u8]| {
        let factor = |&class: &u8| [&[2, b'l', class][..], &2f64.to_le_bytes()].concat();
        let factors: Vec<u8> = classes.iter().flat_map(factor).collect();
        let tree = [&[3, classes.len() as u8][..], &factors, &[3, 9, 0, 4]].concat();
        encode_format_2(&[0], &encode_categorical(3), &tree)
    };
    assert!(Model::from_bytes(&listing(b"012")).is_ok());
    for classes in [&b""[..], b"01", b"021", b"000"] {
        assert!(get_load_error(&listing(classes)).contains("every class"));
    }
}
