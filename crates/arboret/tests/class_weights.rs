//! A fitted tree's class weights, in pruning and in figures.

use arboret::data::Random;
use arboret::ndarray::{Array2, array};
use arboret::tree::ClassFactors;
use arboret::{ClassWeight, Dataset, Model, ModelParams, Pruning, TreeParams};

fn generate_imbalanced(seed: u64, row_count: usize) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let x = Array2::from_shape_simple_fn((row_count, 2), || random.unit());
    let choose_class = |row| (x[[row, 0]] * random.unit().powi(2) * 3.5).min(2.0) as u8;
    let classes: Vec<_> = (0..row_count).map(choose_class).collect();
    Dataset::classification(x, classes).unwrap()
}

fn add_row_weights(data: &Dataset<'static>) -> Dataset<'static> {
    let weights = (0..data.n_rows()).map(|row| 0.7 + (row % 3) as f64);
    data.clone().with_weights(Vec::from_iter(weights)).unwrap()
}

fn reload_model(model: &Model) -> Model {
    Model::from_bytes(&model.to_bytes().unwrap()).unwrap()
}

/// The model as a format 1 file has it: with no recorded class factors.
fn drop_class_factors(model: &Model) -> Model {
    Model::from_tree(
        model.params().tree().clone(),
        model.trees()[0].clone(),
        model.training().clone(),
    )
}

#[test]
fn a_split_that_only_the_class_weight_justifies_is_kept() {
    let x = array![[0.0], [0.0], [1.0], [1.0], [1.0]];
    let data = Dataset::classification(x, ["a", "a", "a", "a", "b"]).unwrap();
    let params = TreeParams::cart().class_weight(ClassWeight::Given(vec![("b".into(), 3.0)]));
    let (pruning, model) =
        (Pruning::reduced_error(), ModelParams::from(params).fit(&data).unwrap());
    // The root misclassifies a weight of 3, and its children a weight of 2.
    assert_eq!(model.prune(pruning, Some(&data)).unwrap().trees()[0].n_leaves(), 2);
    assert_eq!(pruning.apply(&model.trees()[0], Some(&data)).unwrap().n_leaves(), 2);
}

#[test]
fn pruning_a_fitted_tree_equals_pruning_during_the_fit() {
    let (training, validation) = (generate_imbalanced(1, 400), generate_imbalanced(2, 300));
    let mut changed_tree_count = 0;
    for class_weight in [ClassWeight::Balanced, ClassWeight::Given(vec![("1".into(), 5.5)])] {
        for pruning in [Pruning::reduced_error(), Pruning::pre_validation()] {
            let params = TreeParams::cart().min_samples_leaf(5).class_weight(class_weight.clone());
            for (training, validation) in [
                (training.clone(), validation.clone()),
                (add_row_weights(&training), add_row_weights(&validation)),
            ] {
                let expected =
                    pruning.fit(&params, &training, Some(&validation), &()).unwrap().tree;
                let model =
                    reload_model(&ModelParams::from(params.clone()).fit(&training).unwrap());
                assert_eq!(model.prune(pruning, Some(&validation)).unwrap().trees()[0], expected);
                let unweighted = pruning.apply_with_class_factors(
                    &model.trees()[0],
                    Some(&validation),
                    &ClassFactors::Uniform,
                );
                changed_tree_count += usize::from(unweighted.unwrap() != expected);

                let migrated = drop_class_factors(&model).prune(pruning, Some(&validation));
                if class_weight == ClassWeight::Balanced && training.weights().is_some() {
                    assert!(migrated.unwrap_err().to_string().contains("train it again"));
                } else {
                    assert_eq!(migrated.unwrap().trees()[0], expected);
                }
            }
        }
    }
    assert!(changed_tree_count >= 4, "the class weights changed only {changed_tree_count} trees");
}

#[cfg(feature = "export")]
mod figures {
    use arboret::export::Options;
    use arboret::{ForestParams, Format};

    use super::*;

    fn export_text(model: &Model, format: Format) -> String {
        let bytes = model.export(format, None, &Options::default(), None).unwrap();
        String::from_utf8(bytes).unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// At x = 0, 59 rows of a and 1 of b. At x = 1, 31 of a and 9 of b. Balanced weights are 5/9
    /// and 5, so b has 45 of the weight of 62.2 at x = 1.
    fn build_table() -> Dataset<'static> {
        let x = Array2::from_shape_fn((100, 1), |(row, _)| f64::from(row >= 60));
        let classes = (0..100).map(|row| if row == 0 || row > 90 { "b" } else { "a" });
        Dataset::classification(x, classes).unwrap()
    }

    #[test]
    fn figures_show_row_counts_and_label_weighted_values() {
        let factors = vec![("a".into(), 5.0 / 9.0), ("b".into(), 5.0)];
        for class_weight in [ClassWeight::Balanced, ClassWeight::Given(factors)] {
            let params = ModelParams::from(TreeParams::cart().class_weight(class_weight));
            let model = params.fit(&build_table()).unwrap();
            for model in [reload_model(&model), drop_class_factors(&model)] {
                let rule =
                    "y = b [support 40 rows, 40%; confidence 22.5%; weighted confidence 72.3%]";
                for (text, expected) in [
                    (export_text(&model, Format::Rules), rule),
                    (export_text(&model, Format::Text), "b 40 62.22 0.400 31 9"),
                    (export_text(&model, Format::Svg), "Class counts are rows"),
                    (export_text(&model, Format::Dot), "Class counts are rows"),
                    (model.report(None).unwrap(), "<b>b</b> 22.5%"),
                ] {
                    assert!(text.contains(expected), "{expected:?} is not in:\n{text}");
                }
            }
        }
    }

    #[test]
    fn values_are_labelled_where_row_counts_are_unknown() {
        let params = TreeParams::cart().class_weight(ClassWeight::Balanced);
        let doubled = build_table().with_weights(vec![2.0; 100]).unwrap();
        let tree = ModelParams::from(params.clone()).fit(&doubled).unwrap();
        let expected = "62.2% of the weight; confidence without class weights 22.5%; weighted confidence 72.3%";
        assert!(export_text(&tree, Format::Rules).contains(expected));

        let root_only = ModelParams::from(params.min_samples_leaf(60)).fit(&build_table()).unwrap();
        let forest = ForestParams::new().n_trees(1).class_weight(ClassWeight::Balanced);
        for model in [drop_class_factors(&root_only), forest.fit(&build_table()).unwrap().into()] {
            let rules = export_text(&model, Format::Rules);
            assert!(
                rules.contains("; weighted confidence") && !rules.contains("; confidence"),
                "{rules}"
            );
            for text in [export_text(&model, Format::Text), model.report(None).unwrap()] {
                assert!(text.contains("Class counts and percentages are weighted"), "{text}");
            }
        }
    }
}
