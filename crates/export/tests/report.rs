//! The HTML report.

use arboret_data::metrics::{CostMatrix, DecisionRule, Metric};
use arboret_data::{Column, Dataset, Random, Table};
use arboret_explain::analysis::AnalysisOptions;
use arboret_export::report::Report;
use arboret_forest::{ForestParams, Training};
use arboret_impurity::PoissonMoments;
use arboret_tree::model::{Calibration, Ensemble};
use arboret_tree::{Criterion, Stats, Summary, TreeBuilder, TreeParams};

fn create_dataset(x: impl IntoIterator<Item = f64>, y: Column) -> Dataset<'static> {
    let x = Column::Numeric(x.into_iter().collect());
    Table::new([("x", x), ("y", y)]).unwrap().target("y").unwrap()
}

fn create_labels<L: ToString>(labels: impl IntoIterator<Item = L>) -> Column {
    Column::categorical(labels.into_iter().map(|label| Some(label.to_string())))
}

fn create_noisy_dataset(rows: usize, seed: u64) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let x: Vec<f64> = (0..rows).map(|_| random.unit()).collect();
    let y = create_labels(x.iter().map(|x| *x > random.unit()));
    create_dataset(x, y)
}

fn render_tree_page(training: &Dataset<'_>, data: &Dataset<'_>) -> String {
    let tree = TreeParams::cart().fit(training).unwrap();
    Report::of_tree(&tree, &Training::of(training)).html(Some(data)).unwrap()
}

#[track_caller]
fn assert_contains_text(page: &str, parts: &[&str]) {
    let texts = page.split('<').filter_map(|tag| Some(tag.split_once('>')?.1));
    let text = texts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[test]
fn held_out_scores_match_a_worked_example() {
    let training = create_dataset([0.0, 1.0], create_labels(["a", "b"]));
    let data =
        create_dataset([0.0, 0.0, 1.0, 1.0, 1.0], create_labels(["a", "a", "a", "b", "new"]));
    let rows = "a 2 1 0 66.7% 100.0% 3 b 0 1 0 100.0% 33.3% 1 new 0 1 0 0.0% – 1";
    assert_contains_text(
        &render_tree_page(&training, &data),
        &[
            "Held-out balanced accuracy 55.6% chance: 33.3%",
            "Accuracy 60.0% majority class: 60.0%",
            rows,
            "b: AUC 0.750",
        ],
    );
}

/// 20 rows with x = `offset` and 1 `bad`, and 10 with x = 1 + `offset` and 4 `bad`. A tree gives
/// `bad` the probabilities 0.05 and 0.4.
fn create_rare_class_dataset(offset: f64) -> Dataset<'static> {
    let labels = (0..30).map(|row| if (19..24).contains(&row) { "bad" } else { "good" });
    create_dataset((0..30).map(|row| f64::from(row / 20) + offset), create_labels(labels))
}

/// The page of held-out rows, for a tree of the rare class that `configure` has changed.
fn render_rare_class_page(options: AnalysisOptions, configure: impl Fn(&mut Ensemble)) -> String {
    let data = create_rare_class_dataset(0.0);
    let mut ensemble = Ensemble::from(TreeParams::cart().fit(&data).unwrap());
    configure(&mut ensemble);
    let training = Training::of(&data);
    let report = Report::of_tree_ensemble(&ensemble, &training).with_options(options);
    report.html(Some(&create_rare_class_dataset(0.25))).unwrap()
}

#[test]
fn a_rare_class_that_is_never_predicted_matches_a_worked_example() {
    assert_contains_text(
        &render_rare_class_page(AnalysisOptions::default(), |_| {}),
        &[
            "Shrinkage none Calibration none Decision rule most probable class",
            // The average precision is 0.8 × 0.4 + 0.2 / 6, and the AUC is (0.8 + 0.76) / 2.
            "Held-out balanced accuracy 50.0% chance: 50.0% Average precision of bad 0.353 \
             base rate: 0.167 ROC AUC 0.780 chance: 0.500 Recall of bad 0.0% never predicted \
             Accuracy 83.3% majority class: 83.3%",
            "The class &quot;bad&quot; (16.7% of the rows) is never predicted; lower its threshold",
            "bad 0 5 0.0% – 5",
            "0.05 100.0% 100.0% 16.7% 100.0% 0.1 33.3% 80.0% 40.0% 24.0%",
            "0.5 in use 0.0% 0.0% – 0.0% Precision-recall curve",
            "hold 24.0% of bad : a lift of 2.4",
        ],
    );
}

#[test]
fn the_scores_follow_the_decision_rule() {
    let costs = CostMatrix::new([[0.0, 3.0], [1.0, 0.0]]).unwrap();
    for (rule, description) in [
        (DecisionRule::Threshold { class: 0, probability: 0.25 }, "bad if its probability ≥ 0.25"),
        (DecisionRule::Threshold { class: 1, probability: 0.75 }, "good if its probability ≥ 0.75"),
        (DecisionRule::Costs(costs.clone()), "lowest expected cost"),
    ] {
        let options =
            AnalysisOptions { positive_class: Some(0), metric: None, costs: Some(costs.clone()) };
        let page = render_rare_class_page(options, |ensemble| {
            ensemble.set_decision_rule(Some(rule.clone())).unwrap();
        });
        // One false negative costs 3, and 6 false positives cost 1 each.
        let expected = [
            description,
            "Held-out balanced accuracy 78.0%",
            "Mean cost 0.300 best constant: 0.500",
            "0.25 in use 33.3% 80.0% 40.0% 24.0% 0.300 0.3 ",
        ];
        assert_contains_text(&page, &expected);
        assert!(!page.contains("never predicted"));
    }
}

#[test]
fn the_requested_metric_leads_and_is_computed_after_calibration() {
    let options = AnalysisOptions { metric: Some(Metric::Brier), ..AnalysisOptions::default() };
    let page = render_rare_class_page(options, |ensemble| {
        ensemble.set_calibration(Some(Calibration::Power(2.0))).unwrap();
    });
    let (low, high): (f64, f64) = (1.0 / 362.0, 4.0 / 13.0);
    let sum =
        (1.0 - low).powi(2) + 19.0 * low * low + 4.0 * (1.0 - high).powi(2) + 6.0 * high * high;
    let expected = format!("Held-out Brier score {:.4} Balanced accuracy", sum / 30.0);
    assert_contains_text(&page, &["Calibration power 2", &expected]);
}

#[test]
fn of_three_classes_only_a_requested_one_has_a_threshold_table() {
    let create_rows = |offset: f64| {
        let x = (0..30).map(|row| f64::from(row / 10) + offset);
        create_dataset(x, create_labels((0..30).map(|row| row / 10)))
    };
    let (data, held_out) = (create_rows(0.0), create_rows(0.25));
    let (tree, training) = (TreeParams::cart().fit(&data).unwrap(), Training::of(&data));
    let render_page = |positive_class| {
        let options = AnalysisOptions { positive_class, ..AnalysisOptions::default() };
        Report::of_tree(&tree, &training).with_options(options).html(Some(&held_out))
    };
    let page = render_page(None).unwrap();
    assert_contains_text(
        &page,
        &["Held-out accuracy 100.0% majority class: 33.3%", "2: AUC 1.000"],
    );
    assert!(!page.contains("Thresholds"));
    assert_contains_text(&render_page(Some(1)).unwrap(), &["Rule in use 33.3% 100.0% 100.0% 0.0%"]);
    assert!(render_page(Some(3)).unwrap_err().to_string().contains("positive_class"));
}

#[test]
fn the_error_curve_ends_at_the_out_of_bag_score() {
    for (rows, trees) in [(5000, 4), (100, 203)] {
        let data = create_noisy_dataset(rows, 1);
        let forest = ForestParams::new().n_trees(trees).fit(&data).unwrap();
        let score = 100.0 * forest.oob_score().unwrap();
        let page = Report::of_forest(&forest).html(Some(&data)).unwrap();
        let end = format!("It ends at {:.1}%", 100.0 - score);
        assert_contains_text(&page, &[&format!("Out-of-bag accuracy {score:.1}%"), &end]);
    }
}

#[test]
fn a_saved_accuracy_is_shown_beside_the_majority_class() {
    let forest = ForestParams::new().n_trees(300).fit(&create_rare_class_dataset(0.0)).unwrap();
    let page = Report::of_forest(&forest).html(None).unwrap();
    let (_, baseline) = page.split_once("majority class: about ").unwrap();
    assert!((baseline[..4].parse::<f64>().unwrap() - 83.3).abs() < 1.5, "{}", &baseline[..4]);
}

#[test]
fn reordered_or_extended_training_rows_are_not_held_out() {
    let all = create_noisy_dataset(400, 2);
    let data = all.select(&Vec::from_iter(0..300)).unwrap();
    let forest = ForestParams::new().n_trees(10).fit(&data).unwrap();
    let page = |data| Report::of_forest(&forest).html(Some(&data)).unwrap();
    for overlapping in [data.select(&Vec::from_iter((0..300).rev())).unwrap(), all] {
        assert_contains_text(&page(overlapping), &["seems to hold the training rows"]);
    }
    for rows in [100, 300, 400, 3000] {
        assert_contains_text(&page(create_noisy_dataset(rows, 3)), &["Held-out accuracy"]);
    }
}

#[test]
fn single_leaves_and_extreme_values_render_no_nan() {
    let x = [f64::NAN, f64::INFINITY, -1e308, 1e308];
    for y in [
        create_labels(["a"; 4]),
        Column::Numeric(vec![7.0; 4]),
        create_labels(["a", "b", "a", "b"]),
    ] {
        let training = create_dataset(x, y);
        for rows in [&[0][..], &[1, 2, 3], &[0, 1, 2, 3]] {
            let page = render_tree_page(&training, &training.select(rows).unwrap());
            assert_contains_text(&page, &["All rows"]);
            assert!(!page.contains("NaN") && !page.contains("None"), "{page}");
        }
    }
}

#[test]
fn deep_trees_and_thousands_of_classes_are_truncated_with_a_note() {
    let chain =
        create_dataset((0..20_000).map(f64::from), create_labels((0..20_000).map(|row| row % 2)));
    let page = render_tree_page(&chain, &chain);
    assert_contains_text(&page, &["of its 39,999 nodes", "2 hidden below"]);
    assert_eq!(page.matches("<details").count(), page.matches("</details>").count());

    let many = create_dataset((0..2000).map(f64::from), create_labels(0..2000));
    let tree = TreeParams::cart().max_depth(12).fit(&many).unwrap();
    let part = create_dataset((0..100).map(|row| f64::from(row) + 0.25), create_labels(0..100));
    let page = Report::of_tree(&tree, &Training::of(&many)).html(Some(&part)).unwrap();
    assert_contains_text(&page, &["30 commonest classes are shown and 1970 hidden"]);
    assert!(page.len() < 500_000);
}

#[test]
fn names_are_escaped() {
    let name = |end: usize| format!("=<q a=\"'&\\{{{{ 1 }}}}>{end}");
    let column = || create_labels((0..40).map(|row| name(row % 3)));
    let table = Table::new([(name(7), column()), (name(8), column())]).unwrap();
    let data = table.target(&name(8)).unwrap();
    let forest = ForestParams::new().n_trees(5).fit(&data).unwrap();
    let page = Report::of_forest(&forest).title("<q>").html(Some(&data)).unwrap();
    assert!(!page.contains("<q") && !page.contains("a=\"'"));
    assert_contains_text(&page, &["=&lt;q a=&quot;&#x27;&amp;\\{{ 1 }}&gt;7"]);
}

#[test]
#[ignore = "takes minutes and 2 GB without optimisation"]
fn a_table_of_over_2_to_the_24_rows_is_reported() {
    // Two different tables of one length: the block kernel indexes at most 2^24 rows at once.
    let [training, data] = [0.0, 0.5].map(|offset| {
        let x = ndarray::Array2::from_shape_fn(((1 << 24) + 1, 1), |(row, _)| {
            (row % 1000) as f32 + offset
        });
        Dataset::classification(x, (0..=1 << 24).map(|row| row % 1000 < 500)).unwrap()
    });
    let tree = TreeParams::cart().fit(&training.select(&Vec::from_iter(0..1000)).unwrap()).unwrap();
    let page = Report::of_tree(&tree, &Training::of(&training)).html(Some(&data)).unwrap();
    assert_contains_text(
        &page,
        &["These 16,777,217 rows are held out", "Held-out accuracy 100.0%"],
    );
}

#[test]
fn a_poisson_tree_shows_its_mean_deviance_and_explicit_values() {
    let data = create_dataset([0.0, 0.0], Column::Numeric(vec![1.0, 3.0]));
    let mut builder = TreeBuilder::new(data.schema().clone(), Criterion::Poisson).unwrap();
    builder.push_threshold_split(0, 0, 0.5, false);
    for (node, count) in [(1, 1.0), (2, 3.0)] {
        let poisson = PoissonMoments::of_value(count, 1.0);
        builder.leaf(node, Summary { rows: 1, stats: Stats::Poisson(poisson) }).unwrap();
    }
    let (mut tree, training) = (builder.finish().unwrap(), Training::of(&data));
    let held_out = create_dataset([0.25, 0.75], Column::Numeric(vec![2.0, 2.0]));
    let page = Report::of_tree(&tree, &training).html(Some(&held_out)).unwrap();
    // The root's half deviance is (ln(1/2) + 3 ln(3/2)) / 2.
    assert_contains_text(
        &page,
        &["Poisson deviance", "All rows 2 2 0.26162", "Mean absolute error 1 "],
    );

    tree.set_leaf_value(2, &[2.5]).unwrap();
    let page = Report::of_tree(&tree, &training).html(Some(&held_out)).unwrap();
    assert_contains_text(&page, &["0.5 2.5 1 0", "Mean absolute error 0.75"]);
}

#[test]
fn the_branch_of_unknown_categories_is_marked_unless_missing_values_take_it() {
    let render_page = |last: Option<&str>| {
        let x = Column::categorical([Some("red"), Some("red"), Some("red"), Some("blue"), last]);
        let y = create_labels(["a", "a", "a", "b", "b"]);
        let data = Table::new([("x", x), ("y", y)]).unwrap().target("y").unwrap();
        render_tree_page(&data, &data)
    };
    assert_contains_text(&render_page(None), &["= blue or missing", "= red or unknown"]);
    assert!(!render_page(Some("blue")).contains("or unknown"));
}
