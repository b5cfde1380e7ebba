use arboret::data::Random;
use arboret::data::encoder::{ColumnFormat, DateOrder, Decimal, Encoder, LabelType};
use arboret::data::encoder::{MissingMarkers, UnknownRouting};
use arboret::ndarray::Array2;
use arboret::tree::{Missing, Rule, Split, Stats, Summary, TreeBuilder};
use arboret::{
    ClassWeight, Column, Criterion, Dataset, ForestParams, MaxFeatures, Model, ModelParams,
    Monotonicity, Sampling, Splitter, Table, Tree, TreeParams,
};

use crate::serde_formats::assert_round_trips;
use crate::{create_model, random};

pub fn reload_model(model: &Model) -> Model {
    let bytes = model.to_bytes().unwrap();
    let loaded = Model::from_bytes(&bytes).unwrap();
    assert!(loaded == *model);
    assert!(loaded.to_bytes().unwrap() == bytes);
    loaded
}

pub fn generate_noisy_dataset(n_rows: usize) -> Dataset<'static> {
    let mut random = Random::new(3);
    let x = Array2::from_shape_simple_fn((n_rows, 5), || random.below(200) as f64 / 10.0);
    let labels: Vec<_> = x.column(0).iter().map(|x| (x / 8.0 + random.unit()) as u8).collect();
    Dataset::classification(x, labels).unwrap()
}

#[test]
fn every_form_of_split_and_leaf_is_kept_bit_for_bit() {
    // Unlike `==`, the text of a float distinguishes −0 from 0.
    let format_nodes = |model: &Model| -> Vec<String> {
        let node = |tree: &Tree, index| {
            format!("{:?} {:?}", tree.split(index), tree.leaf_prediction(index))
        };
        let nodes = |tree| (0..Tree::n_nodes(tree)).map(move |index| node(tree, index));
        model.trees().iter().flat_map(nodes).collect()
    };
    for seed in 0..200 {
        let model = random::generate_forest(seed);
        assert_eq!(format_nodes(&reload_model(&model)), format_nodes(&model), "seed {seed}");
    }
}

/// The fields of a struct, each as `name: value`, from its derived `Debug` output.
fn list_fields(value: &impl std::fmt::Debug) -> Vec<String> {
    let mut fields: Vec<String> = Vec::new();
    for line in format!("{value:#?}").lines().filter_map(|line| line.strip_prefix("    ")) {
        match fields.last_mut() {
            Some(field) if !line.starts_with(char::is_alphabetic) => field.push_str(line),
            _ => fields.push(line.into()),
        }
    }
    fields
}

/// Fails for a new parameter until the round trip below gives it a value other than its default.
#[track_caller]
fn assert_every_field_differs<T: std::fmt::Debug>(value: &T, default: &T) {
    let (fields, defaults) = (list_fields(value), list_fields(default));
    assert!(!fields.is_empty() && fields.len() == defaults.len());
    for (field, default) in fields.iter().zip(&defaults) {
        assert_ne!(field, default, "set this parameter, so that the test checks that it is saved");
    }
}

#[test]
fn every_parameter_is_kept() {
    let mut tree = TreeParams::cart()
        .criterion(Criterion::Entropy)
        .max_depth(7)
        .min_samples_split(5)
        .min_samples_leaf(0.01)
        .min_weight_fraction_leaf(0.002)
        .min_impurity_decrease(0.0003)
        .max_features(MaxFeatures::Log2)
        .max_leaf_nodes(30)
        .class_weight(ClassWeight::Given(vec![("1".into(), 2.5)]))
        .many_levels(40)
        .monotonic([("x3", Monotonicity::Decreasing), ("x0", Monotonicity::Increasing)])
        .seed(u64::MAX);
    tree.splitter = Splitter::Random;
    let mut forest =
        ForestParams::new().n_trees(3).sampling(Sampling::Balanced).max_samples(0.5).oob(false);
    (forest.tree, forest.shrinkage, forest.calibrate) = (tree.clone(), 2.5.into(), true);
    assert_every_field_differs(&tree, &TreeParams::cart());
    // `quantile_forest` excludes class weights, so the tests of quantile forests save it.
    assert_every_field_differs(&forest.clone().quantile_forest(true), &ForestParams::new());
    assert_round_trips(&forest.clone().quantile_forest(true));
    for params in [ModelParams::from(tree), forest.into()] {
        let params = params
            .with_pruning(arboret::Pruning::ccp_alpha(0.001))
            .with_metric(arboret::metrics::Metric::Auc);
        assert_every_field_differs(&params, &arboret::Preset::Cart.into());
        let mut encoder = Encoder {
            markers: MissingMarkers::new(["-999"], ["NA"]),
            label_type: Some(LabelType::Float),
            unknown_routing: UnknownRouting::AsMissing,
            ..Encoder::default()
        };
        let format = ColumnFormat {
            decimal: Some(Decimal::Comma),
            date_order: Some(DateOrder::MonthFirst),
            first_year: Some(1927),
            unit: Some("kg".into()),
            has_time_zone: Some(true),
        };
        encoder.set_format("x0", format);
        let noisy = generate_noisy_dataset(200);
        let labels = noisy.target().codes().unwrap().iter().map(|code| code.min(&1));
        let data = Dataset::classification(noisy.features().view(), labels).unwrap();
        let model = params.fit(&data.with_encoder(encoder.clone())).unwrap();
        assert_round_trips(&params);
        assert_round_trips(&model);
        let loaded = reload_model(&model);
        // A forest uses its metric only in tuning, and does not record it.
        let expected = if params.forest().is_some() { params.with_metric(None) } else { params };
        assert_eq!(loaded.params(), &expected);
        assert_eq!(loaded.schema().encoder(), &encoder);
    }
}

#[test]
fn a_loaded_forest_has_the_same_outputs_and_out_of_bag_rows() {
    let data = generate_noisy_dataset(300);
    let forest = ForestParams::new().n_trees(40).fit(&data).unwrap();
    let mut loaded = reload_model(&forest.clone().into()).into_forest().unwrap();
    assert_eq!(loaded.outputs(&data).unwrap(), forest.outputs(&data).unwrap());
    loaded.compute_oob(&data).unwrap();
    assert_eq!(loaded.oob_outputs().unwrap(), forest.oob_outputs().unwrap());
}

#[test]
fn forest_and_model_use_the_same_file() {
    let data = generate_noisy_dataset(60);
    let forest = ForestParams::new().n_trees(3).fit(&data).unwrap();
    assert_eq!(forest.to_bytes().unwrap(), Model::from(forest).to_bytes().unwrap());
    let tree = ModelParams::from(TreeParams::cart()).fit(&data).unwrap();
    let error = arboret::Forest::from_bytes(&tree.to_bytes().unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "the model is a single tree, but a forest was expected");
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let (data, params) =
        (generate_noisy_dataset(500), ModelParams::from(ForestParams::new().n_trees(8)));
    let [one, two, three] = [1, 2, 3].map(|threads| {
        arboret::with_threads(Some(threads), || params.fit(&data)?.to_bytes()).unwrap().unwrap()
    });
    assert!(one == two && one == three);
}

#[test]
fn a_node_takes_about_four_bytes() {
    let model = Model::from(ForestParams::new().fit(&generate_noisy_dataset(1000)).unwrap());
    let nodes: usize = model.trees().iter().map(Tree::n_nodes).sum();
    let per_node = model.to_bytes().unwrap().len() as f64 / nodes as f64;
    assert!(per_node < 4.5, "{per_node}");
}

#[test]
fn special_characters_in_names_round_trip() {
    let special = ["a,b", "say \"hi\"", "two\nlines", "", " ", "是", "\0"].map(String::from);
    let names: Vec<_> = special.into_iter().chain((7..65).map(|index| index.to_string())).collect();
    let level = Column::categorical(names.iter().map(Some));
    let class = Column::categorical((0..65).map(|row| Some(&names[row % 3])));
    let data = Table::new([("a,\"\n", level), ("y", class)]).unwrap().target("y").unwrap();
    let model = ModelParams::from(TreeParams::cart()).fit(&data).unwrap();
    assert_eq!(&reload_model(&model).predict(&data).unwrap(), data.target());
}

#[test]
fn a_chain_of_twenty_thousand_splits_is_saved_and_loaded() {
    let x = Array2::from_shape_fn((20_001, 1), |(row, _)| row as f64);
    let data = Dataset::classification(x.view(), (0..20_001).map(|row| row % 2)).unwrap();
    let mut builder = TreeBuilder::new(data.schema().clone(), Criterion::Gini).unwrap();
    let mut rest = 0;
    for row in 0..=20_000 {
        let mut leaf = rest;
        if row < 20_000 {
            let rule = Rule::Threshold(f64::from(row) + 0.5);
            let split = Split { feature: 0, rule, missing: Missing::Branch(1) };
            leaf = builder.split(rest, &split).unwrap().start;
            rest = leaf + 1;
        }
        let stats = Stats::Classes { codes: &[row % 2], weights: &[1.0] };
        builder.leaf(leaf, Summary { rows: 1, stats }).unwrap();
    }
    let loaded = reload_model(&create_model(builder.finish().unwrap()));
    assert_eq!(loaded.trees()[0].depth(), 20_000);
    let deepest = data.select(&[19_998, 19_999, 20_000]).unwrap();
    assert_eq!(&loaded.predict(&deepest).unwrap(), deepest.target());
}

#[cfg(feature = "io")]
#[test]
fn saving_replaces_a_file_and_leaves_nothing_else() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model");
    for model in [random::generate_forest(1), random::generate_forest(2)] {
        model.save(&path).unwrap();
        assert_eq!(Model::load(&path).unwrap(), model);
    }
    assert_eq!(directory.path().read_dir().unwrap().count(), 1);
    let error = random::generate_forest(1).save(directory.path().join("absent/model")).unwrap_err();
    assert!(error.to_string().contains("absent"), "{error}");
}
