//! Reference values from a textbook, scikit-learn 1.9.1, rpart and Weka's J48.

use approx::assert_relative_eq;
use arboret_data::Dataset;
use arboret_io::TrainOptions;
use arboret_prune::{self as prune, Cost, Path, Pruning};
use arboret_tree::{Tree, TreeParams};

use crate::common::{load_dataset, open_dataset};

fn count_correct(tree: &Tree, data: &Dataset<'_>) -> usize {
    (tree.score(data).unwrap() * data.n_rows() as f64).round() as usize
}

#[test]
fn watermelon_pruning_matches_the_textbook() {
    let mut options = TrainOptions::new("好瓜");
    options.classes = vec!["是".into(), "否".into()];
    let [data, validation] = ["watermelon_train", "watermelon_validation"]
        .map(|name| open_dataset(name).training(&options).unwrap().0);
    let tree = TreeParams::id3().fit(&data).unwrap();
    let pre_pruned = prune::pre_validation(&tree, &validation).unwrap();
    let post_pruned = prune::reduced_error(&tree, &validation).unwrap();
    assert_eq!(
        [&tree, &pre_pruned, &post_pruned].map(|tree| count_correct(tree, &validation)),
        [3, 5, 5]
    );
    assert_eq!(
        (pre_pruned.depth(), pre_pruned.feature(0)),
        (1, data.schema().feature_index("脐部").ok())
    );
    let fitted = Pruning::pre_validation().fit(&TreeParams::id3(), &data, Some(&validation), &());
    assert_eq!(fitted.unwrap().tree, pre_pruned);
}

fn assert_path(name: &str, alphas: &[f64], impurities: &[f64]) {
    let tree =
        TreeParams::cart().max_depth(4).min_samples_leaf(20).fit(&load_dataset(name)).unwrap();
    let path = Path::new(&tree, Cost::Impurity);
    assert_relative_eq!(path.alphas(), alphas, max_relative = 1e-6);
    assert_relative_eq!(path.costs(), impurities, max_relative = 1e-6);
}

#[test]
fn paths_match_scikit_learn() {
    assert_path(
        "spam",
        &[
            0.0,
            0.00046172315,
            0.000663887297,
            0.00154881541,
            0.00371589106,
            0.00562036206,
            0.0100788242,
            0.0139090184,
            0.0198516232,
            0.0376559707,
            0.0720109226,
            0.155220545,
        ],
        &[
            0.156809397,
            0.15727112,
            0.157935008,
            0.159483823,
            0.163199714,
            0.168820076,
            0.1788989,
            0.192807919,
            0.212659542,
            0.250315513,
            0.322326435,
            0.47754698,
        ],
    );
    assert_path(
        "concrete",
        &[
            0.0,
            0.992826436,
            1.78255664,
            2.09316447,
            2.14055892,
            2.67724623,
            3.14601537,
            5.5286074,
            6.06831728,
            10.9032811,
            11.1052695,
            17.9930095,
            19.0681845,
            47.790053,
            69.1680413,
        ],
        &[
            78.3537296, 79.346556, 81.1291127, 83.2222771, 85.362836, 88.0400823, 91.1860976,
            96.714705, 102.783022, 113.686303, 124.791573, 142.784582, 161.852767, 209.64282,
            278.810861,
        ],
    );
}

/// Each row is `cp`, the number of splits, and the error relative to the root's.
fn assert_cp_table(name: &str, table: &[(f64, usize, f64)]) {
    let params = TreeParams::cart().min_samples_split(20).min_samples_leaf(7);
    let tree = params.fit(&load_dataset(name)).unwrap();
    let path = Path::new(&tree, Cost::Error);
    let root = path.costs()[path.costs().len() - 1];
    for (step, &(cp, splits, error)) in (0..path.costs().len()).rev().zip(table) {
        // The table stops at rpart's default `cp`.
        assert_relative_eq!((path.alphas()[step] / root).max(0.01), cp, max_relative = 1e-6);
        assert_eq!(path.leaves()[step], splits + 1);
        assert_relative_eq!(path.costs()[step] / root, error, max_relative = 1e-6);
    }
    assert_eq!(path.prune(0.01 * root).unwrap().n_leaves(), table[table.len() - 1].1 + 1);
}

#[test]
fn cp_tables_match_rpart() {
    assert_cp_table("iris", &[(0.5, 0, 1.0), (0.44, 1, 0.5), (0.01, 2, 0.06)]);
    assert_cp_table(
        "spam",
        &[
            (0.4765581908, 0, 1.0),
            (0.1489244346, 1, 0.523441809),
            (0.0430226145, 2, 0.374517375),
            (0.0308880309, 4, 0.288472146),
            (0.0104798676, 5, 0.257584115),
            (0.01, 6, 0.247104247),
        ],
    );
    assert_cp_table(
        "concrete",
        &[
            (0.2480823057, 0, 1.0),
            (0.1714067121, 1, 0.751917694),
            (0.0683911107, 2, 0.580510982),
            (0.0645348229, 3, 0.512119872),
            (0.0398308353, 4, 0.447585049),
            (0.0391063715, 5, 0.407754213),
            (0.0260849636, 6, 0.368647842),
            (0.021764996, 7, 0.342562878),
            (0.019835122, 8, 0.320797882),
            (0.0198292397, 9, 0.30096276),
            (0.0112836901, 10, 0.281133521),
            (0.0101590492, 11, 0.26984983),
            (0.01, 12, 0.259690781),
        ],
    );
}

#[test]
fn c45_has_the_counts_of_j48() {
    // Leaves, nodes and correctly classified training rows: pruned, then unpruned.
    for (name, expected) in [
        ("weather", [(5, 8, 14), (5, 8, 14)]),
        ("weather_numeric", [(5, 8, 14), (5, 8, 14)]),
        ("iris", [(5, 9, 147), (5, 9, 147)]),
        ("vote", [(6, 11, 423), (19, 37, 426)]),
        ("german_credit", [(98, 135, 855), (334, 441, 940)]),
        ("soybean", [(60, 92, 658), (120, 174, 668)]),
    ] {
        let data = load_dataset(name);
        let counts = [Pruning::error_based(), Pruning::Collapse].map(|pruning| {
            let tree = pruning.fit(&TreeParams::c45(), &data, None, &()).unwrap().tree;
            (tree.n_leaves(), tree.n_nodes(), count_correct(&tree, &data))
        });
        assert_eq!(counts, expected, "{name}");
    }
}
