use arboret_forest::{Error, ForestParams};
use ndarray::Array2;

use crate::{generate_dataset, traverse_rows};

#[test]
fn apply_gives_the_leaf_of_the_general_traversal() {
    let forest = ForestParams::new().n_trees(3).fit(&generate_dataset(100, 0)).unwrap();
    for row_count in [1, 33, 9_000] {
        let data = generate_dataset(row_count, 1);
        let leaves = forest.apply(&data).unwrap();
        assert_eq!(leaves.dim(), (row_count, 3));
        for (tree, leaves) in forest.trees().iter().zip(leaves.columns()) {
            assert_eq!(leaves.to_vec(), traverse_rows(tree, &data));
        }
    }
}

#[test]
fn the_sampler_gives_the_rows_that_each_leaf_was_grown_on() {
    let data = generate_dataset(80, 0);
    let forest = ForestParams::new().n_trees(5).max_samples(1.5).fit(&data).unwrap();
    let forest = forest.select_trees(&[4, 2]).unwrap();
    let sampler = forest.create_sampler(&data).unwrap();
    for (tree, &index) in forest.trees().iter().zip(forest.tree_indices()) {
        let mut weights = vec![0.0; tree.n_nodes()];
        for (leaf, count) in traverse_rows(tree, &data).into_iter().zip(sampler.draw_counts(index))
        {
            weights[leaf] += f64::from(count);
        }
        assert_eq!(weights.iter().sum::<f64>(), 120.0);
        for (node, weight) in weights.into_iter().enumerate() {
            assert_eq!(tree.leaf_summary(node).map_or(0.0, |summary| summary.weight()), weight);
        }
    }
    let error = forest.create_sampler(&generate_dataset(80, 1)).unwrap_err();
    assert_eq!(error, Error::NotTrainingData);
}

#[test]
fn proximities_and_nearest_rows_equal_brute_force() {
    let (reference, queries) = (generate_dataset(90, 0), generate_dataset(70, 1));
    for params in [ForestParams::new(), ForestParams::extra_trees().max_depth(3)] {
        let forest = params.n_trees(7).fit(&reference).unwrap();
        let mut expected = Array2::<f64>::zeros((70, 90));
        for tree in forest.trees() {
            let (left, right) = (traverse_rows(tree, &queries), traverse_rows(tree, &reference));
            for ((row, column), count) in expected.indexed_iter_mut() {
                *count += f64::from(left[row] == right[column]);
            }
        }
        expected /= 7.0;
        assert_eq!(forest.proximities(&queries, &reference).unwrap(), expected);
        for neighbor_count in [1, 5, 90] {
            let nearest = forest.find_nearest_rows(&queries, &reference, neighbor_count).unwrap();
            for (row, expected) in expected.rows().into_iter().enumerate() {
                let mut order = Vec::from_iter(0..90);
                order.sort_by(|&left, &right| expected[right].total_cmp(&expected[left]));
                order.truncate(neighbor_count);
                assert_eq!(nearest.indices.row(row).to_vec(), order);
                let proximities = Vec::from_iter(order.iter().map(|&index| expected[index]));
                assert_eq!(nearest.proximities.row(row).to_vec(), proximities);
            }
        }
    }
}

#[test]
fn empty_tables_give_empty_results_and_invalid_sizes_are_rejected() {
    let data = generate_dataset(20, 0);
    let forest = ForestParams::new().n_trees(2).fit(&data).unwrap();
    let (empty, large) = (Array2::<f64>::zeros((0, 4)), Array2::<f64>::zeros((30_000, 4)));
    assert_eq!(forest.apply(&empty).unwrap().dim(), (0, 2));
    assert_eq!(forest.proximities(&data, &empty).unwrap().dim(), (20, 0));
    assert_eq!(forest.find_nearest_rows(&empty, &data, 3).unwrap().indices.dim(), (0, 3));
    for (error, expected) in [
        (forest.proximities(&large, &large).err(), "proximities is 30000 × 30000"),
        (forest.find_nearest_rows(&large, &large, 20_000).err(), "is 30000 × 20000"),
        (forest.find_nearest_rows(&data, &data, 0).err(), "neighbor_count is 0"),
        (forest.find_nearest_rows(&data, &data, 21).err(), "neighbor_count is 21"),
        (forest.proximities(&data, &Array2::<f64>::zeros((1, 3))).err(), "features should be 4"),
    ] {
        let message = error.unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
