use approx::assert_abs_diff_eq;
use arboret_data::Column;
use arboret_explain::analysis::{
    Analysis, AnalysisOptions, AnalyzedModel, ColumnSummary, Distribution,
};
use arboret_forest::ForestParams;

use crate::create_dataset;

#[test]
fn each_point_of_the_oob_curve_is_the_loss_of_a_smaller_forest() {
    let data = create_dataset(0, 150, 3);
    let forest = ForestParams::new().shrinkage(3.0).n_trees(8).fit(&data).unwrap();
    let curve = forest.compute_oob_curve(&data, 3).unwrap();
    assert_eq!(Vec::from_iter(curve.iter().map(|point| point.tree_count)), [1, 4, 7, 8]);
    for point in curve {
        let smaller = forest.params().clone().n_trees(point.tree_count).fit(&data).unwrap();
        assert_abs_diff_eq!(point.mean_loss, 1.0 - smaller.oob_score().unwrap(), epsilon = 1e-12);
    }
    assert!(forest.compute_oob_curve(&data, 0).is_err());
}

#[test]
fn an_analysis_without_data_counts_every_split() {
    let forest = ForestParams::new().n_trees(3).fit(&create_dataset(0, 50, 0)).unwrap();
    let analysis =
        Analysis::compute(AnalyzedModel::Forest(&forest), None, &AnalysisOptions::default())
            .unwrap();
    let expected: usize = forest.trees().iter().map(|tree| tree.n_nodes() - tree.n_leaves()).sum();
    assert_eq!(
        analysis.features.iter().map(|feature| feature.split_count).sum::<usize>(),
        expected
    );
    assert!(analysis.scores.is_none() && analysis.dependences.is_empty());
}

#[test]
fn column_summaries_match_worked_examples() {
    let summary = ColumnSummary::new(&Column::Numeric(vec![4.0, 1.0, f64::NAN, 1.0, 2.0]));
    assert_eq!(summary.distribution, Distribution::Numeric { min: 1.0, median: 1.5, max: 4.0 });
    assert_eq!((summary.missing_count, summary.histogram), (1, vec![2.0, 1.0, 0.0, 1.0]));

    let summary = ColumnSummary::new(&Column::categorical([Some("a"), Some("b"), None, Some("b")]));
    let expected = vec![("b".into(), 0.5), ("a".into(), 0.25)];
    assert_eq!(summary.distribution, Distribution::Categorical(expected));
}
