//! Growing and pruning in one step: small tables, weights and errors.

use std::sync::Mutex;

use arboret_data::{Column, Dataset, Table};
use arboret_prune::{self as prune, Alpha, Choice, Cost, Error, Pruning};
use arboret_tree::{ClassWeight, Observer, TreeParams};

use crate::common::{TestCase, create_sequence, load_dataset};

fn list_methods() -> [Pruning; 8] {
    [
        Pruning::None,
        Pruning::cost_complexity(),
        Pruning::reduced_error(),
        Pruning::pre_validation(),
        Pruning::Collapse,
        Pruning::error_based(),
        Pruning::Mdl,
        Pruning::MergeSiblings,
    ]
}

fn get_error_message(
    pruning: Pruning,
    data: &Dataset<'_>,
    validation: Option<&Dataset<'_>>,
) -> String {
    pruning.fit(&TreeParams::cart(), data, validation, &()).unwrap_err().to_string()
}

#[test]
fn tiny_tables_keep_every_class() {
    let mostly_zero_weights =
        create_sequence("abababab").with_weights([1., 1., 0., 0., 0., 0., 0., 0.]).unwrap();
    let tables = [
        (create_sequence("a"), 1),
        (create_sequence("ab"), 2),
        (create_sequence("abc"), 3),
        (create_sequence("aaaaabc"), 3),
    ];
    for (data, n_classes) in tables.into_iter().chain([(mostly_zero_weights, 2)]) {
        for pruning in list_methods() {
            let tree = pruning.fit(&TreeParams::cart(), &data, None, &()).unwrap().tree;
            assert_eq!(tree.summaries().get(0).classes().count(), n_classes, "{pruning:?}");
        }
    }
    let curve = prune::depth_curve(&TreeParams::cart(), &create_sequence("aabb"), 10, &()).unwrap();
    assert_eq!(curve.simplest().setting, 1);
}

#[test]
fn small_weights_prune_as_unit_weights_do() {
    let data = TestCase::new(0).generate_dataset(256);
    let scaled = data.clone().with_weights(vec![1.0 / 1024.0; 256]).unwrap();
    for pruning in list_methods() {
        let size = |data| pruning.fit(&TreeParams::cart(), data, None, &()).unwrap().tree.n_nodes();
        assert_eq!(size(&scaled), size(&data), "{pruning:?}");
    }
}

#[test]
fn class_weights_prune_as_row_weights_do() {
    let data = TestCase::new(0).generate_dataset(300);
    let params = TreeParams::cart().class_weight(ClassWeight::Given(vec![("1".into(), 8.0)]));
    let weighted = data.clone().with_weights(params.row_weights(&data).unwrap()).unwrap();
    for pruning in list_methods() {
        let fit = |params, data| pruning.fit(params, data, None, &()).unwrap().tree;
        let unweighted = TreeParams::cart();
        assert_eq!(fit(&params, &data), fit(&unweighted, &weighted), "{pruning:?}");
    }
}

#[test]
fn the_chosen_alpha_gives_the_same_tree_again() {
    for data in [load_dataset("iris"), create_sequence("abababababababababab")] {
        let fit = |pruning: Pruning| pruning.fit(&TreeParams::cart(), &data, None, &()).unwrap();
        let chosen = fit(Pruning::cost_complexity());
        assert!(chosen.tree.n_leaves() < fit(Pruning::None).tree.n_leaves());
        assert_eq!(fit(Pruning::ccp_alpha(chosen.alpha.unwrap())).tree, chosen.tree);
    }
}

#[test]
fn validation_classes_are_matched_by_text() {
    let tree = TreeParams::cart().fit(&create_sequence("bbcc")).unwrap();
    assert_eq!(prune::reduced_error(&tree, &create_sequence("abcc")).unwrap().n_leaves(), 2);
    assert_eq!(prune::reduced_error(&tree, &create_sequence("aabb")).unwrap().n_leaves(), 1);
}

#[test]
fn invalid_arguments_are_rejected_with_the_reason() {
    let (regression, classification) =
        (TestCase::new(3).generate_dataset(20), TestCase::new(0).generate_dataset(20));
    for pruning in &list_methods()[4..] {
        assert!(get_error_message(*pruning, &regression, None).contains("needs a class target"));
    }
    let one_fold = Alpha::CrossValidated { folds: 1, choice: Choice::Minimum };
    let columns = [("a", classification.column(0)), ("y", classification.target().clone())];
    let without_b = Table::new(columns).unwrap().target("y").unwrap();
    for (pruning, validation, reason) in [
        (Pruning::ccp_alpha(-1.0), None, "ccp_alpha is -1"),
        (Pruning::ccp_alpha(f64::NAN), None, "ccp_alpha is NaN"),
        (Pruning::CostComplexity { cost: Cost::Error, alpha: one_fold }, None, "folds is 1"),
        (Pruning::ReducedError { hold_out: 1.0 }, None, "hold_out is 1"),
        (Pruning::ErrorBased { confidence: 0.6, raising: true }, None, "confidence is 0.6"),
        (Pruning::Mdl, Some(&classification), "to use validation data"),
        (Pruning::reduced_error(), Some(&regression), "must be categorical"),
        (Pruning::reduced_error(), Some(&without_b), "no column named \"b\""),
        (Pruning::pre_validation(), Some(&create_sequence("yes")), "the class \"y\" is not among"),
    ] {
        let message = get_error_message(pruning, &classification, validation);
        assert!(message.contains(reason), "{message}");
    }
    let tree = TreeParams::cart().fit(&create_sequence("aabbab")).unwrap();
    let message =
        prune::error_based(&tree, &create_sequence("abab"), 0.25, true).unwrap_err().to_string();
    assert!(message.contains("the rows that the tree was grown on"), "{message}");
}

#[test]
fn apply_names_the_invalid_argument() {
    let data = create_sequence("aabbab");
    let tree = TreeParams::cart().fit(&data).unwrap();
    for (pruning, rows, expected) in [
        (Pruning::Mdl, Some(&data), "must be None: pruning method `mdl` does not accept a dataset"),
        (Pruning::reduced_error(), None, "pruning method `reduced-error` requires a dataset"),
        (Pruning::cost_complexity(), None, "alpha is not fixed, but must be a number"),
    ] {
        let message = pruning.apply(&tree, rows).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_constant_target_scores_one() {
    let columns =
        [("x", create_sequence("abcdef").column(0)), ("y", Column::Numeric(vec![0.1; 6]))];
    let data = Table::new(columns).unwrap().target("y").unwrap();
    let curve = prune::depth_curve(&TreeParams::cart(), &data, 3, &()).unwrap();
    approx::assert_relative_eq!(curve.best().score, 1.0);
}

#[test]
fn each_fold_is_grown_once_and_can_be_cancelled() {
    struct RecordingObserver(Mutex<Vec<(usize, usize)>>, bool);
    impl Observer for RecordingObserver {
        fn progress(&self, done: usize, total: usize) {
            self.0.lock().unwrap().push((done, total));
        }
        fn is_cancelled(&self) -> bool {
            self.1
        }
    }
    let (data, log) = (load_dataset("iris"), RecordingObserver(Mutex::default(), false));
    prune::depth_curve(&TreeParams::cart(), &data, 3, &log).unwrap();
    let mut seen = log.0.into_inner().unwrap();
    seen.sort_unstable();
    assert_eq!(seen, [(1, 3), (2, 3), (3, 3)]);
    let cancelled = prune::depth_curve(
        &TreeParams::cart(),
        &data,
        3,
        &RecordingObserver(Mutex::default(), true),
    );
    assert_eq!(cancelled, Err(Error::Cancelled));
}
