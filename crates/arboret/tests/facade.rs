//! Models, option names and errors.

use approx::assert_relative_eq;
use arboret::ndarray::array;
use arboret::{
    ClassWeight, Dataset, Error, ForestParams, FromText, MaxFeatures, Model, ModelParams, Observer,
    Preset, Pruning, Sampling,
};

const PRESETS: [Preset; 5] =
    [Preset::Forest, Preset::ExtraTrees, Preset::Cart, Preset::Id3, Preset::C45];

fn generate_step() -> Dataset<'static> {
    let x =
        arboret::ndarray::Array2::from_shape_fn((40, 2), |(row, index)| (row / 20 * index) as f64);
    Dataset::classification(x, (0..40).map(|row| row / 20)).unwrap()
}

#[test]
fn every_preset_learns_a_step() {
    for preset in PRESETS {
        let model = ModelParams::from(preset).fit(&generate_step()).unwrap();
        assert_eq!(model.params().preset(), preset);
        assert_eq!(model.trees().len(), if model.forest().is_some() { 100 } else { 1 });
        assert_eq!(model.training().oob_score.is_some(), preset == Preset::Forest);
        assert!(model.training().matches(&generate_step()));
        assert_relative_eq!(model.score(&generate_step()).unwrap(), 1.0);
        assert_relative_eq!(model.importances()[..], [0.0, 1.0]);
        assert_eq!(model.feature_importances()[0].0, "x1");
        assert_relative_eq!(model.predict_proba(&array![[0.0, 1.0]]).unwrap()[[0, 1]], 1.0);
    }
}

#[test]
fn an_observer_cancels_every_preset() {
    struct Stop;
    impl Observer for Stop {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    for preset in PRESETS {
        let outcome = ModelParams::from(preset).fit_observed(&generate_step(), &Stop);
        assert!(matches!(outcome, Err(Error::Tree(arboret::tree::Error::Cancelled))));
    }
}

#[test]
fn a_parameter_error_is_found_under_the_crate_that_raised_it() {
    let outcome = ModelParams::from(ForestParams::new().max_features(3)).fit(&generate_step());
    let Err(Error::Data(arboret::data::Error::Parameter { name, .. })) = outcome else {
        panic!("{outcome:?}");
    };
    assert_eq!(name, "max_features");
}

#[test]
fn work_runs_on_the_requested_thread_count() {
    assert_eq!(arboret::with_threads(Some(3), rayon::current_num_threads).unwrap(), 3);
    let error = arboret::with_threads(Some(0), || ()).unwrap_err();
    assert!(error.to_string().starts_with("threads is 0"));
}

#[test]
fn options_are_read_from_text() {
    assert_eq!(Preset::from_text("Extra_Trees").unwrap(), Preset::ExtraTrees);
    assert_eq!(MaxFeatures::from_text("0.5").unwrap(), MaxFeatures::Share(0.5));
    assert_eq!(MaxFeatures::from_text("3").unwrap(), MaxFeatures::Count(3));
    let given = [("<=50K", 2.0), ("a,b", 0.5), ("c", 3.0)].map(|(name, x)| (name.into(), x));
    let parsed = ClassWeight::from_text("<=50K=2,a,b=0.5, c = 3").unwrap();
    assert_eq!(parsed, ClassWeight::Given(given.into()));
    for text in ["", "a", "a=", "a=1,b"] {
        assert!(ClassWeight::from_text(text).is_err(), "{text:?}");
    }
    let error = Sampling::from_text("some").unwrap_err();
    assert_eq!(error.to_string(), "expected bootstrap, balanced or all, but found \"some\"");
}

#[test]
fn trees_added_to_a_loaded_forest_are_pruned_like_the_rest() {
    let x = arboret::ndarray::Array2::from_shape_fn((60, 1), |(row, _)| row as f64);
    let data = Dataset::classification(x, (0..60).map(|row| (row < 30) != (row % 7 == 0))).unwrap();
    let fit = |trees, pruning| {
        ModelParams::from(ForestParams::new().n_trees(trees))
            .with_pruning(pruning)
            .fit(&data)
            .unwrap()
    };
    let mut model =
        Model::from_bytes(&fit(3, Pruning::ccp_alpha(0.05)).to_bytes().unwrap()).unwrap();
    model.add_trees(&data, 4, &()).unwrap();
    assert_eq!(model, fit(7, Pruning::ccp_alpha(0.05)));
    assert!(model.trees()[6].n_leaves() < fit(7, Pruning::None).trees()[6].n_leaves());
}
