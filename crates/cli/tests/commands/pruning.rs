//! The single-tree presets and the pruning flags.

use arboret::prune::{Alpha, Choice, Cost};
use arboret::{Criterion, Model, Pruning};

use crate::{CONCRETE, PENGUINS, TestDirectory, assert_contains, to_number};

const CREDIT: &str = "train @datasets/german_credit.csv --target class";

fn train_model(line: &str) -> Model {
    Model::from_bytes(&TestDirectory::with_model(line).read("model")).unwrap()
}

#[test]
fn each_flag_is_saved_and_gives_a_tree_of_its_own() {
    let validated = |cost, folds, choice| Pruning::CostComplexity {
        cost,
        alpha: Alpha::CrossValidated { folds, choice },
    };
    let on_error = Pruning::CostComplexity { cost: Cost::Error, alpha: Alpha::Fixed(0.002) };
    let mut seen: Vec<Model> = Vec::new();
    for (flags, pruning) in [
        ("cart", Pruning::None),
        ("id3", Pruning::None),
        ("id3 --criterion gini", Pruning::None),
        ("c45", Pruning::error_based()),
        ("c45 --prune none", Pruning::Collapse),
        ("c45 --confidence 0.05", Pruning::ErrorBased { confidence: 0.05, raising: true }),
        ("cart --prune error-based", Pruning::error_based()),
        ("cart --ccp-alpha 0.002", Pruning::ccp_alpha(0.002)),
        ("cart --ccp-alpha 0.002 --ccp-cost error", on_error),
        ("cart --prune cost-complexity", Pruning::cost_complexity()),
        (
            "cart --prune cost-complexity --ccp-rule minimum",
            validated(Cost::Impurity, 10, Choice::Minimum),
        ),
        (
            "cart --prune cost-complexity --folds 2",
            validated(Cost::Impurity, 2, Choice::OneStandardError),
        ),
        ("id3 --prune reduced-error", Pruning::reduced_error()),
        ("id3 --prune reduced-error --hold-out 0.1", Pruning::ReducedError { hold_out: 0.1 }),
        (
            "id3 --prune pre-validation --validation @datasets/german_credit.csv",
            Pruning::pre_validation(),
        ),
        ("cart --prune mdl", Pruning::Mdl),
        ("cart --max-depth 5", Pruning::None),
        ("cart --max-depth 5 --prune merge-siblings", Pruning::MergeSiblings),
    ] {
        let model = train_model(&format!("{CREDIT} --model {flags}"));
        assert_eq!(model.params().pruning(), pruning, "{flags}");
        assert!(seen.iter().all(|other| other.trees() != model.trees()), "{flags}");
        seen.push(model);
    }
}

#[test]
fn raising_can_be_turned_off() {
    let line = "train @datasets/soybean.csv --target class --model c45";
    let unraised = train_model(&format!("{line} --no-raising"));
    assert_eq!(
        unraised.params().pruning(),
        Pruning::ErrorBased { confidence: 0.25, raising: false }
    );
    assert!(unraised.trees() != train_model(line).trees());
}

#[test]
fn gini_weights_change_the_splits() {
    let line = format!("{PENGUINS} --model cart");
    let weighted =
        train_model(&format!("{line} --criterion weighted-gini --gini-weights Chinstrap=9"));
    let factors = vec![("Chinstrap".into(), 9.0)];
    assert_eq!(weighted.params().tree().criterion, Some(Criterion::WeightedGini(factors)));
    assert_ne!(weighted.trees()[0].split(0), train_model(&line).trees()[0].split(0));
}

#[test]
fn a_forest_is_pruned_before_it_is_scored() {
    let [full, stumps] = ["", "--ccp-alpha 1"]
        .map(|flags| TestDirectory::new().run_json(&format!("{PENGUINS} {flags}")));
    assert_eq!(stumps["leaves"], stumps["trees"]);
    assert!(to_number(&full["oob_score"]) > 0.95 && to_number(&stumps["oob_score"]) < 0.5);
}

#[test]
fn the_report_says_what_pruning_did_and_the_alpha_can_be_reused() {
    let (directory, cart) = (TestDirectory::new(), format!("{CREDIT} --model cart"));
    let (full, pruned) =
        (directory.run_json(&cart), directory.run_json(&format!("{cart} --prune cost-complexity")));
    let again = format!("{cart} --ccp-alpha {}", pruned["pruning"]["alpha"]);
    let sizes = format!("{} leaves, from {} as grown", pruned["leaves"], full["leaves"]);
    assert_contains(&directory.run(&again), &["Pruning: cost-complexity on impurity", &sizes]);
}

#[test]
fn a_flag_that_does_not_apply_is_rejected() {
    for flags in [
        "--prune mdl",
        "--prune cost-complexity",
        "--ccp-alpha -1",
        "--ccp-alpha 0.1 --model cart --prune mdl",
        "--ccp-cost error --model cart",
        "--ccp-rule minimum --model cart --ccp-alpha 0.1",
        "--folds 5 --model cart",
        "--folds 1 --model cart --prune cost-complexity",
        "--validation v.csv --model c45",
        "--hold-out 1 --model cart --prune reduced-error",
        "--hold-out 0.2 --model cart --prune reduced-error --validation v.csv",
        "--confidence 0.1 --model cart",
        "--confidence 0.9 --model c45",
        "--no-raising --model c45 --prune none",
        "--criterion gini --model c45",
        "--splitter random --model id3",
        "--many-levels 3 --model c45",
        "--criterion weighted-gini",
        "--gini-weights Adelie=2",
        "--gini-weights Emperor=2 --criterion weighted-gini",
        "--gini-weights Adelie=-1 --criterion weighted-gini",
    ] {
        TestDirectory::new().assert_fails(
            &format!("{PENGUINS} {flags}"),
            2,
            flags.split(' ').next().unwrap(),
        );
    }
}

#[test]
fn a_method_that_does_not_suit_the_table_is_rejected() {
    let directory = TestDirectory::new();
    let weighted = format!("{CREDIT} --criterion weighted-gini --gini-weights bad=2");
    directory.assert_fails(&weighted, 2, "use --class-weight");
    directory.assert_fails(&format!("{CONCRETE} --model c45"), 1, "C4.5 needs a class target");
    let validated = format!("{PENGUINS} --model cart --prune reduced-error --validation v.csv");
    directory.write("v.csv", "species,island\nAdelie,Dream\n");
    directory.assert_fails(&validated, 1, "no column named \"bill_length_mm\"");
    directory.assert_fails(&format!("{validated} -o v.csv"), 1, "would replace the input");
}
