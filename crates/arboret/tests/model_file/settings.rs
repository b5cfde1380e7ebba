//! The sections of shrinkage, calibration, the decision rule and the minority class.

use arboret::forest::Training;
use arboret::metrics::{CostMatrix, DecisionRule};
use arboret::ndarray::Array2;
use arboret::{Calibration, Dataset, Ensemble, Forest, ForestParams, Model, TreeParams};

use crate::{REQUIRED, encode_format_2_file, encode_section, get_load_error, get_payload};

fn create_model(has_classes: bool, edit: impl FnOnce(&mut Ensemble)) -> Model {
    let x = Array2::from_shape_fn((30, 1), |(row, _)| row as f64);
    let y = Vec::from_iter((0..30).map(|row| f64::from(row % 3 == 0)));
    let data = match has_classes {
        true => Dataset::classification(x, y.iter().map(f64::to_string)).unwrap(),
        false => Dataset::regression(x, &y).unwrap(),
    };
    let trees = [2, 5].map(|depth| TreeParams::cart().max_depth(depth).fit(&data).unwrap());
    let mut ensemble = Ensemble::new(trees.into()).unwrap();
    edit(&mut ensemble);
    Forest::from_ensemble(ForestParams::new(), ensemble, Training::of(&data)).into()
}

#[test]
fn each_setting_changes_the_model_and_survives_saving_and_serde() {
    type Edit = fn(&mut Ensemble);
    let edits: [(bool, Edit); 7] = [
        (true, |model| model.set_shrinkage(0.1 + 0.2).unwrap()),
        (false, |model| {
            let mut trees = model.trees().to_vec();
            let leaf = trees[1].n_nodes() - 1;
            trees[1].set_leaf_value(leaf, &[9.0]).unwrap();
            trees[1].set_shrinkage(3.0).unwrap();
            *model = Ensemble::new(trees).unwrap();
        }),
        (true, |model| model.set_calibration(Some(Calibration::Power(1.375))).unwrap()),
        (false, |model| {
            let calibration = Calibration::Linear { intercept: 0.1 + 0.2, slope: 1.0 / 3.0 };
            model.set_calibration(Some(calibration)).unwrap();
        }),
        (true, |model| {
            let rule = DecisionRule::Threshold { class: 1, probability: 1.0 / 7.0 };
            model.set_decision_rule(Some(rule)).unwrap();
        }),
        (true, |model| {
            let costs = CostMatrix::new([[0.0, 1.0], [5.0, 0.5]]).unwrap();
            model.set_decision_rule(Some(DecisionRule::Costs(costs))).unwrap();
        }),
        (true, |model| model.set_minority_class(0).unwrap()),
    ];
    for (has_classes, edit) in edits {
        let model = create_model(has_classes, edit);
        assert_ne!(model, create_model(has_classes, |_| ()));
        assert_eq!(Model::from_bytes(&model.to_bytes().unwrap()).unwrap(), model);
        let json = serde_json::to_string(&model).unwrap();
        assert_eq!(serde_json::from_str::<Model>(&json).unwrap(), model);
    }
}

#[test]
fn sections_have_the_specified_bytes_and_are_validated() {
    let file = create_model(true, |_| ()).to_bytes().unwrap();
    let add_section = |tag, prefix: &[u8], numbers: &[f64]| {
        let body = prefix.iter().copied().chain(numbers.iter().flat_map(|x| x.to_le_bytes()));
        let section = encode_section(tag, REQUIRED, &Vec::from_iter(body));
        encode_format_2_file(&[&section, get_payload(&file)].concat())
    };
    let load = |file: Vec<u8>| Model::from_bytes(&file).unwrap().ensemble().clone();
    assert_eq!(load(add_section("shrinkage", &[1], &[3.0])).trees()[1].shrinkage(), 3.0);
    let calibration = load(add_section("calibration", &[0], &[1.5])).calibration();
    assert_eq!(calibration, Some(Calibration::Power(1.5)));
    let rule = DecisionRule::Threshold { class: 1, probability: 0.25 };
    assert_eq!(load(add_section("decision-rule", &[0, 1], &[0.25])).decision_rule(), Some(&rule));
    for (file, expected) in [
        (add_section("shrinkage", &[0], &[]), "strengths is 0"),
        (add_section("shrinkage", &[3], &[1.0; 3]), "strengths is 3"),
        (add_section("shrinkage", &[1], &[f64::NAN]), "shrinkage is NaN"),
        (add_section("calibration", &[0], &[-1.0]), "exponent is -1"),
        (add_section("calibration", &[1], &[0.0, 1.0]), "needs a numeric target"),
        (add_section("decision-rule", &[0, 2], &[0.5]), "class index is 2"),
        (add_section("decision-rule", &[0, 1], &[1.5]), "threshold is 1.5"),
        (add_section("minority-class", &[2], &[]), "minority class is 2"),
    ] {
        let message = get_load_error(&file);
        assert!(message.contains("damaged") && message.contains(expected), "{message}");
    }
}
