//! The defaults and applicability rules that interfaces share.

use arboret::ndarray::{Array2, array};
use arboret::tree::{Ineligibility, SplitTable};
use arboret::{Criterion, Dataset, ImportanceMethod, Model, ModelParams, Preset, TreeParams};

fn generate_classes(class_count: usize) -> Dataset<'static> {
    let features = Array2::from_shape_fn((12, 1), |(row, _)| row as f64);
    Dataset::classification(features, (0..12).map(|row| row % class_count)).unwrap()
}

fn create_regression() -> Dataset<'static> {
    Dataset::regression(array![[0.0], [1.0], [2.0]], &[0.0, 1.0, 0.0]).unwrap()
}

fn fit_cart(data: &Dataset<'_>) -> Model {
    ModelParams::from(Preset::Cart).fit(data).unwrap()
}

#[test]
fn is_regression_agrees_with_training() {
    for name in ["gini", "entropy", "weighted-gini", "squared-error", "poisson"] {
        let criterion: Criterion = name.parse().unwrap();
        let result = TreeParams::cart().criterion(criterion.clone()).fit(&create_regression());
        assert_eq!(criterion.is_regression(), result.is_ok(), "{name}");
    }
}

#[test]
fn c45_reports_why_a_feature_is_ineligible() {
    // The features are separating, constant, and different in one row only.
    let features =
        Array2::from_shape_fn((8, 3), |(row, feature)| [row / 4, 0, row / 7][feature] as f64);
    let data = Dataset::classification(features, (0..8).map(|row| row / 4)).unwrap();
    let table = TreeParams::c45().split_table(&data).unwrap();
    let expected = [None, Some(Ineligibility::NoSplit), Some(Ineligibility::BranchesTooSmall)];
    assert_eq!([0, 1, 2].map(|feature| table.find_ineligibility(feature)), expected);
    assert!(table.features[2].is_none() && table.get_candidate(2).is_some());
    assert_eq!(TreeParams::cart().split_table(&data).unwrap().find_ineligibility(2), None);
}

#[test]
fn the_first_of_tied_gains_is_the_highest() {
    let mut candidates = TreeParams::cart().all_splits(&create_regression(), "x0").unwrap();
    for (relative_increase, expected) in [(1e-12, 0), (1e-6, 1)] {
        candidates[1].gain = candidates[0].gain * (1.0 + relative_increase);
        assert_eq!(SplitTable::find_highest_gain(&candidates), Some(expected));
    }
    assert_eq!(SplitTable::find_highest_gain(&[]), None);
}

#[test]
fn the_default_shap_output_depends_on_the_class_count() {
    let [binary, multiclass] = [2, 3].map(|class_count| fit_cart(&generate_classes(class_count)));
    assert_eq!(binary.select_shap_output(None).unwrap(), Some(1));
    assert_eq!(multiclass.select_shap_output(None).unwrap(), None);
    assert_eq!(multiclass.select_shap_output(Some("2")).unwrap(), Some(2));
    assert!(multiclass.select_shap_output(Some("3")).is_err());
    let regression = fit_cart(&create_regression());
    assert_eq!(regression.select_shap_output(None).unwrap(), Some(0));
    assert!(regression.select_shap_output(Some("0")).is_err());
}

#[test]
fn the_default_importance_method_depends_on_the_dataset() {
    let expected = [ImportanceMethod::Impurity, ImportanceMethod::Permutation];
    assert_eq!([false, true].map(ImportanceMethod::select_default), expected);
}

#[test]
fn the_default_of_many_levels_depends_on_the_preset() {
    let get_default = |preset| ModelParams::from(preset).tree().many_levels;
    assert_eq!([Preset::Forest, Preset::Cart, Preset::Id3].map(get_default), [2, 16, usize::MAX]);
}

#[test]
fn many_levels_applies_only_to_an_exhaustive_search_by_gain() {
    let uses_many_levels = |preset| ModelParams::from(preset).uses_many_levels();
    assert_eq!([Preset::Forest, Preset::Cart, Preset::Id3].map(uses_many_levels), [true; 3]);
    assert_eq!([Preset::ExtraTrees, Preset::C45].map(uses_many_levels), [false; 2]);
}

#[cfg(feature = "export")]
#[test]
fn the_extension_selects_the_export_format() {
    use arboret::Format;
    let infer_format = |path: &str| Format::from_path(path.as_ref()).ok();
    assert_eq!(["tree", "tree.TXT"].map(infer_format), [Some(Format::Text); 2]);
    let expected = [Some(Format::Dot), Some(Format::Onnx), None];
    assert_eq!(["tree.gv", "tree.Onnx", "tree.png"].map(infer_format), expected);
}

#[cfg(feature = "export")]
#[test]
fn only_the_training_table_passes_the_check() {
    let model = fit_cart(&generate_classes(2));
    assert!(model.check_training_table(&generate_classes(2)).is_ok());
    assert!(model.check_training_table(&generate_classes(3)).is_err());
}
