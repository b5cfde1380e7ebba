//! Each method against its definition, on every kind of tree.

mod analysis;
mod dependence;
mod importance;
mod shap;

use arboret_data::{Column, Dataset, Random, Table};
use arboret_forest::ForestParams;
use arboret_tree::{Outputs, Tree, TreeParams};
use ndarray::Array2;

/// Weighted rows of numbers and categories, with missing values. The target is numeric if
/// `n_classes` is 0.
fn create_dataset(seed: u64, n_rows: usize, n_classes: usize) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let sizes = [30, 5, 4, 70, 3];
    let mut cells = |size| -> Vec<_> {
        (0..n_rows).map(|_| (random.unit() > 0.15).then(|| random.below(size))).collect()
    };
    let cells = sizes.map(&mut cells);
    let signal = |row: usize| [0, 1, 2].map(|index| cells[index][row].unwrap_or(1));
    let y = (0..n_rows).map(signal).map(|[a, b, c]| a / 10 + b * c / 4 + random.below(5) / 4);
    let target = match n_classes {
        0 => Column::Numeric(y.map(|y| y as f64).collect()),
        _ => Column::categorical(y.map(|y| Some(y % n_classes))),
    };
    let column = |(index, cells): (usize, &Vec<Option<usize>>)| match index {
        0 | 1 => {
            Column::Numeric(cells.iter().map(|cell| cell.map_or(f64::NAN, |x| x as f64)).collect())
        }
        _ => Column::categorical(cells.iter().copied()),
    };
    let columns = cells.iter().enumerate().map(column).chain([target]);
    let table = Table::new(["a", "b", "c", "d", "e", "y"].into_iter().zip(columns)).unwrap();
    let weights: Vec<f64> = (0..n_rows).map(|_| 0.5 + random.unit()).collect();
    table.target("y").unwrap().with_weights(weights).unwrap()
}

/// Data, and trees of every kind that were grown on half of it.
fn create_cases() -> Vec<(Dataset<'static>, Vec<Tree>)> {
    let mut cases = Vec::new();
    for (seed, n_classes) in (0..).zip([0, 2, 4, 0, 2, 3]) {
        let data = create_dataset(seed, 160, n_classes);
        let half = data.select(&Vec::from_iter(0..80)).unwrap();
        let kinds = [
            TreeParams::cart(),
            TreeParams::cart().max_depth(2),
            TreeParams::id3(),
            TreeParams::c45(),
        ];
        for params in &kinds[..if n_classes == 0 { 2 } else { 4 }] {
            cases.push((data.clone(), vec![params.fit(&half).unwrap()]));
        }
        // Explicit leaf values, including classes that are absent from the leaf.
        let mut tree =
            kinds[if n_classes == 0 { 0 } else { 2 + seed as usize % 2 }].fit(&half).unwrap();
        let leaves = Vec::from_iter((0..tree.n_nodes()).filter(|&node| tree.is_leaf(node)));
        for node in leaves.into_iter().step_by(2) {
            let mut value = vec![0.0; n_classes.max(1)];
            value[node % n_classes.max(1)] += 0.75;
            value[0] += 0.25;
            tree.set_leaf_value(node, &value).unwrap();
        }
        cases.push((data.clone(), vec![tree]));
        for params in [ForestParams::new(), ForestParams::extra_trees()] {
            cases.push((data.clone(), params.n_trees(3).fit(&half).unwrap().trees().to_vec()));
        }
    }
    let is_empty = |tree: &Tree, node| tree.is_leaf(node) && tree.leaf_summary(node).is_none();
    let mut first_trees = cases.iter().map(|(_, trees)| &trees[0]);
    assert!(first_trees.clone().any(Tree::has_fractional_splits));
    assert!(first_trees.any(|tree| (0..tree.n_nodes()).any(|node| is_empty(tree, node))));
    cases
}

fn copy_features(data: &Dataset<'_>) -> Array2<f64> {
    let rows = data.features();
    Array2::from_shape_fn((rows.n_rows(), rows.n_features()), |(row, index)| rows.get(row, index))
}

fn compute_outputs(trees: &[Tree], x: &Array2<f64>) -> Outputs {
    Outputs::mean(trees[0].schema(), trees, &x.view().into()).unwrap()
}

#[test]
fn the_number_of_threads_changes_nothing() {
    use arboret_explain::*;
    let data = create_dataset(0, 200, 3);
    let forest = ForestParams::new().n_trees(20).fit(&data).unwrap();
    let run_methods = || {
        let importances = [
            permutation_importance(forest.trees(), &data, 2, 0).unwrap(),
            oob_permutation_importance(&forest, &data, 0).unwrap(),
            corrected_importance(&forest, &data).unwrap(),
        ];
        let dependence = partial_dependence(forest.trees(), &data, 0, 9).unwrap();
        (importances, dependence, shap(forest.trees(), &data).unwrap())
    };
    let run_on_threads = |count| {
        rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(run_methods)
    };
    assert_eq!(run_on_threads(1), run_on_threads(3));
}

#[test]
fn invalid_arguments_are_rejected() {
    use arboret_explain::*;
    let (data, other) = (create_dataset(0, 50, 2), create_dataset(0, 50, 0));
    let forest = ForestParams::new().n_trees(2).fit(&data).unwrap();
    let without_bootstrap = ForestParams::extra_trees().n_trees(2).fit(&data).unwrap();
    let (trees, regression) = (forest.trees(), TreeParams::cart().fit(&other).unwrap());
    for (error, expected) in [
        (shap(&[], &data).err(), "number of trees"),
        (shap(&[trees[0].clone(), regression], &data).err(), "same features"),
        (permutation_importance(trees, &data, 0, 0).err(), "repeats"),
        (partial_dependence(trees, &data, 5, 9).err(), "feature"),
        (partial_dependence(trees, &data, 0, 1).err(), "grid_size"),
        (corrected_importance(&forest, &other).err(), "trained on"),
        (oob_permutation_importance(&without_bootstrap, &data, 0).err(), "bootstrap"),
    ] {
        assert!(error.unwrap().to_string().contains(expected), "{expected}");
    }
    assert!(permutation_importance(trees, &other, 1, 0).is_err());
}
