//! Decision rules and calibration through the facade.

use arboret::data::Random;
use arboret::metrics::{self, CostMatrix, DecisionRule, Metric};
use arboret::ndarray::{Array2, Axis};
use arboret::{
    Calibration, ClassWeight, Dataset, Forest, ForestParams, Model, ModelParams, Sampling,
    TreeParams, UnpredictedClasses,
};

fn create_features(seed: u64) -> Array2<f64> {
    let mut random = Random::new(seed);
    Array2::from_shape_simple_fn((200, 3), || random.unit())
}

/// The first class, "bad", has about 12% of the rows, and a probability below 0.4 in each.
fn create_dataset(seed: u64) -> Dataset<'static> {
    let (x, mut random) = (create_features(seed), Random::new(seed + 100));
    let is_bad = x.column(0).map(|x| random.unit() < 0.36 * x * x);
    Dataset::classification(x, is_bad.map(|&is_bad| if is_bad { "bad" } else { "good" })).unwrap()
}

fn create_forest_params() -> ForestParams {
    ForestParams::new().n_trees(15).min_samples_leaf(30)
}

fn calibrate(forest: &Forest, calibration: Calibration) -> Model {
    let mut ensemble = forest.ensemble().clone();
    ensemble.set_calibration(Some(calibration)).unwrap();
    Forest::from_ensemble(forest.params().clone(), ensemble, forest.training().clone()).into()
}

#[test]
fn an_out_of_bag_threshold_finds_the_rare_class_and_updates_the_score() {
    let data = create_dataset(1);
    let mut forest = create_forest_params().fit(&data).unwrap();
    let get_predictions = |forest: &Forest| forest.oob_outputs().unwrap().predictions();
    let find_unpredicted = |forest: &Forest| {
        UnpredictedClasses::find(data.target(), &get_predictions(forest), None).unwrap()
    };
    let message = find_unpredicted(&forest).unwrap().format_message("-t", "-c", "-w");
    assert!(message.starts_with("the class \"bad\" (") && message.contains("-t"), "{message}");

    let chosen = forest.choose_threshold(&data, None, Metric::BalancedAccuracy).unwrap();
    assert_eq!((chosen.class, find_unpredicted(&forest)), (0, None));
    let predicted = get_predictions(&forest);
    let balanced_accuracy = metrics::balanced_accuracy(data.target(), &predicted, None).unwrap();
    assert!((balanced_accuracy - chosen.score).abs() < 1e-12 && chosen.score > 0.55);
    assert_eq!(forest.oob_score(), metrics::accuracy(data.target(), &predicted, None).ok());
    let error_rate = forest.compute_oob_curve(&data, 1).unwrap().pop().unwrap().mean_loss;
    assert!((error_rate + forest.oob_score().unwrap() - 1.0).abs() < 1e-12);

    let mut forest = forest.with_decision_rule(None).unwrap();
    assert!(forest.oob_score().is_none() && find_unpredicted(&forest).is_some());
    forest.update_oob_score(&data).unwrap();
    assert_eq!(forest, create_forest_params().fit(&data).unwrap());
}

#[test]
fn a_model_without_out_of_bag_rows_needs_held_out_rows() {
    let (training, held_out) = (create_dataset(1), create_dataset(2));
    let costs = CostMatrix::new([[0.0, 9.0], [1.0, 0.0]]).unwrap();
    let forest_params = create_forest_params().sampling(Sampling::All);
    for params in [ModelParams::from(TreeParams::cart().min_samples_leaf(30)), forest_params.into()]
    {
        let mut model = params.fit(&training).unwrap();
        let message = model.choose_threshold(&training, None, &costs).unwrap_err().to_string();
        assert!(message.contains("held-out rows"), "{message}");
        let chosen = model.choose_threshold(&held_out, None, &costs).unwrap();
        let predicted = model.predict(&held_out).unwrap();
        let pairs = held_out.target().codes().unwrap().iter().zip(predicted.codes().unwrap());
        let total: f64 = pairs.map(|(&a, &b)| costs.get_cost(a as usize, b as usize)).sum();
        assert!((total / 200.0 - chosen.score).abs() < 1e-12);
    }
}

#[test]
fn the_positive_class_is_the_minority_whatever_the_class_weights() {
    let (data, weights) = (create_dataset(1), ClassWeight::Given(vec![("bad".into(), 50.0)]));
    for params in [
        ModelParams::from(TreeParams::cart()),
        TreeParams::cart().class_weight(weights.clone()).into(),
        create_forest_params().class_weight(weights).into(),
        create_forest_params().sampling(Sampling::Balanced).into(),
    ] {
        let model = Model::from_bytes(&params.fit(&data).unwrap().to_bytes().unwrap()).unwrap();
        assert_eq!(model.select_shap_output(None).unwrap(), Some(0));
        let rule = DecisionRule::Threshold { class: 1, probability: 0.9 };
        let model = model.with_decision_rule(Some(rule)).unwrap();
        assert_eq!(model.select_shap_output(None).unwrap(), Some(1));
    }
}

#[test]
fn pruning_keeps_the_rule_and_the_minority_class() {
    let params = TreeParams::cart().class_weight(ClassWeight::Given(vec![("bad".into(), 50.0)]));
    let rule = DecisionRule::Threshold { class: 0, probability: 0.9 };
    let model = ModelParams::from(params).fit(&create_dataset(1)).unwrap();
    let model = model.with_decision_rule(Some(rule.clone())).unwrap();
    let pruned = model.prune(arboret::Pruning::Mdl, None).unwrap();
    assert_eq!(
        (pruned.decision_rule(), pruned.ensemble().minority_class()),
        (Some(&rule), Some(0))
    );
}

#[test]
fn explanations_account_for_calibration() {
    let x = create_features(1);
    let regression = Dataset::regression(x.view(), x.column(0)).unwrap();
    for (data, calibration) in [
        (create_dataset(1), Calibration::Power(1.75)),
        (regression, Calibration::Linear { intercept: -2.0, slope: 1.5 }),
    ] {
        let forest = create_forest_params().fit(&data).unwrap();
        let model = calibrate(&forest, calibration);
        let dependence = model.partial_dependence(&x, "x0", 4).unwrap();
        for (&point, actual) in dependence.grid.iter().zip(dependence.values.rows()) {
            let mut rows = x.clone();
            rows.column_mut(0).fill(point);
            let expected = model.outputs(&rows).unwrap().values().mean_axis(Axis(0)).unwrap();
            assert!((expected - actual).iter().all(|error| error.abs() < 1e-12));
        }

        let (shap, is_power) = (model.shap(&x).unwrap(), data.schema().classes().is_some());
        assert_eq!([shap.is_before_calibration, model.get_shap_note().is_some()], [is_power; 2]);
        let expected = if is_power { forest.outputs(&x) } else { Ok(model.outputs(&x).unwrap()) };
        let expected = expected.unwrap().into_values();
        for (row, reasons) in model.find_leading_reasons(&x, None, 2).unwrap().iter().enumerate() {
            assert!((reasons.total - expected[[row, 0]]).abs() < 1e-12);
            let get_key = |value: f64| if is_power { value } else { value.abs() };
            let mut keys = [0, 1, 2].map(|feature| get_key(shap.values[[row, feature, 0]]));
            keys.sort_by(|a, b| b.total_cmp(a));
            let actual = reasons.reasons.iter().map(|reason| get_key(reason.contribution));
            assert_eq!(Vec::from_iter(actual), keys[..2]);
            assert!(reasons.reasons.iter().all(|reason| reason.value == x[[row, reason.feature]]));
        }
    }
}

#[cfg(feature = "export")]
#[test]
fn figures_and_json_show_the_rule() {
    use arboret::{Format, export::Options, ndarray::array};

    let x = array![[0.0], [0.0], [0.0], [0.0], [1.0]];
    let data = Dataset::classification(x, ["bad", "good", "good", "good", "good"]).unwrap();
    let rule = DecisionRule::Threshold { class: 0, probability: 0.25 };
    let model = ModelParams::from(TreeParams::cart()).fit(&data).unwrap();
    let model = model.with_decision_rule(Some(rule)).unwrap();
    let export = |format| {
        String::from_utf8(model.export(format, None, &Options::default(), None).unwrap()).unwrap()
    };
    let rules = export(Format::Rules);
    assert!(rules.contains("then y = bad  [support 4 rows, 80%; confidence 25%]"), "{rules}");
    assert!(rules.contains("# A node predicts bad if its probability is at least 0.25."));
    let json: serde_json::Value = serde_json::from_str(&export(Format::Json)).unwrap();
    let expected = serde_json::json!({"kind": "threshold", "class": "bad", "probability": 0.25});
    assert_eq!(json["decision_rule"], expected);
    assert_eq!(json["trees"][0]["nodes"][1]["prediction"], "bad");
}

#[cfg(feature = "export")]
#[test]
fn the_sql_of_a_shrunk_binary_forest_has_no_table_of_votes() {
    let model = Model::from(create_forest_params().shrinkage(3.0).fit(&create_dataset(1)).unwrap());
    let sql = model.export_sql(None, &Default::default()).unwrap();
    assert!(sql.contains("(1 - tree14)") && !sql.contains("CASE tree"));
}
