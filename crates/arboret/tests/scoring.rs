//! The metric, costs and folds of [`ModelParams`].

use arboret::data::Random;
use arboret::ndarray::Array2;
use arboret::prune::Measure;
use arboret::{
    Column, CostMatrix, Curves, Dataset, DecisionRule, Folds, ForestParams, Metric, Model,
    ModelParams, Preset, Pruning,
};

/// The class `true` has the probability 0.3 where the first feature is 0, and otherwise 0.02.
fn generate_rare_class(seed: u64) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let x = Array2::from_shape_fn((2000, 2), |_| random.below(8) as f64);
    let y = x.column(0).map(|&x| random.unit() < if x == 0.0 { 0.3 } else { 0.02 });
    Dataset::classification(x, y).unwrap()
}

fn create_costs() -> CostMatrix {
    CostMatrix::new([[0.0, 1.0], [10.0 / 1.1, 0.0]]).unwrap()
}

#[test]
fn a_tree_records_its_metric_and_costs_for_a_refit() {
    let data = generate_rare_class(0);
    let params = ModelParams::from(Preset::Cart).with_pruning(Pruning::cost_complexity());
    let params = params.with_metric(Metric::BalancedAccuracy).with_costs(create_costs());
    let model = params.with_folds(Folds::stratified(4)).fit(&data).unwrap();
    assert_eq!(model.trees()[0].n_leaves(), 2);
    assert_eq!(model.decision_rule(), Some(&DecisionRule::Costs(create_costs())));
    assert!(model.score_by(Metric::BalancedAccuracy, &generate_rare_class(1)).unwrap() > 0.7);

    let loaded = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(loaded, model);
    assert_eq!(loaded.params().fit(&data).unwrap(), model);
    assert_eq!(
        serde_json::from_str::<Model>(&serde_json::to_string(&model).unwrap()).unwrap(),
        model
    );
    let json = serde_json::to_string(model.params()).unwrap();
    assert_eq!(&serde_json::from_str::<ModelParams>(&json).unwrap(), model.params());
}

#[test]
fn a_forest_with_costs_is_scored_by_its_rule() {
    let (data, params) =
        (generate_rare_class(0), ModelParams::from(ForestParams::new().n_trees(20)));
    let model = params.clone().with_costs(create_costs()).fit(&data).unwrap();
    assert_eq!(model.decision_rule(), Some(&DecisionRule::Costs(create_costs())));
    let oob_scores =
        [model, params.fit(&data).unwrap()].map(|model| model.training().oob_score.unwrap());
    assert!(oob_scores[0] < oob_scores[1] - 0.02, "{oob_scores:?}");
}

#[test]
fn default_importances_detect_the_feature_of_a_rare_class() {
    let (training, held_out) = (generate_rare_class(0), generate_rare_class(1));
    let model = ModelParams::from(ForestParams::new().n_trees(10)).fit(&training).unwrap();
    assert_eq!(
        model.permutation_importance_by(&held_out, Metric::Accuracy, 2, 0).unwrap().mean,
        [0.0; 2]
    );
    for data in [&training, &held_out] {
        let result = model.measure_permutation_importance(data, 2, 0).unwrap();
        assert_eq!(result.metric, Metric::Brier);
        assert!(result.importances.mean[0] > 5.0 * result.importances.mean[1].abs());
    }
}

#[test]
fn tuning_uses_the_metric() {
    let data = generate_rare_class(0);
    for params in [Preset::Cart.into(), ModelParams::from(ForestParams::new().n_trees(8))] {
        let tuning = params.clone().with_metric(Metric::Auc).tune(&data).unwrap();
        assert_eq!(tuning.params.scoring().metric, Some(Metric::Auc));
        match tuning.curves {
            Curves::Tree { depth, .. } => assert_eq!(depth.measure(), Measure::Metric(Metric::Auc)),
            Curves::Forest(search) => {
                assert_eq!((search.metric, search.fold_count), (Metric::Auc, None))
            }
        }
        let error = params.with_metric(Metric::Mae).tune(&data).unwrap_err();
        assert!(error.to_string().starts_with("metric is mae"), "{error}");
    }
}

#[test]
fn grouped_folds_do_not_reward_a_forest_for_memorising_groups() {
    // Each group is four copies of one row, whose target is noise.
    let mut random = Random::new(0);
    let groups = Vec::from_iter((0..100).map(|_| [random.unit(), random.unit(), random.unit()]));
    let x = Array2::from_shape_fn((400, 2), |(row, feature)| groups[row / 4][feature]);
    let data = Dataset::regression(x, (0..400).map(|row| &groups[row / 4][2])).unwrap();
    let folds =
        Folds::grouped(3, &Column::Numeric((0..400).map(|row| f64::from(row / 4)).collect()));
    let params = ModelParams::from(ForestParams::new().n_trees(12));
    let [out_of_bag, grouped] = [params.clone(), params.with_folds(folds.unwrap())].map(|params| {
        let Curves::Forest(search) = params.tune(&data).unwrap().curves else { unreachable!() };
        (search.trials[search.chosen], search.fold_count)
    });
    assert!(out_of_bag.0.score > 0.5 && grouped.0.score < 0.1, "{out_of_bag:?} {grouped:?}");
    assert!(grouped.0.shrinkage > out_of_bag.0.shrinkage);
    assert_eq!(grouped.1, Some(3));
}
