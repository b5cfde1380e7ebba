//! Depth-first growth splits the smallest nodes in the lane kernel, and delegates subtrees. Best-first
//! growth does neither, and must give the same tree.

mod common;

use arboret_tree::data::{Column, Dataset, Random, Table};
use arboret_tree::{Criterion, Grower, MaxFeatures, TreeParams};
use common::{Weights, generate_table};

/// A smaller classification does not use the lane kernel.
const ROW_COUNT: usize = 800;

fn draw_counts(row_count: usize, seed: u64) -> Vec<u32> {
    let (mut counts, mut random) = (vec![0; row_count], Random::new(seed));
    (1..row_count).for_each(|_| counts[random.below(row_count)] += 1);
    // The first row has a positive weight.
    counts[0] += 1;
    counts
}

fn assert_orders_agree(params: &TreeParams, data: &Dataset<'_>, seed: u64) {
    let best_first = params.clone().max_leaf_nodes(2 * data.n_rows());
    assert!(params.fit(data).unwrap() == best_first.fit(data).unwrap(), "{seed} {params:?}");
    let counts = draw_counts(data.n_rows(), seed);
    let [actual, expected] = [params, &best_first].map(|params| {
        let grower = Grower::new(params, data, &()).unwrap();
        grower.enable_subtree_tasks();
        grower.grow_sample(&counts, seed).unwrap()
    });
    assert!(actual == expected, "sample {seed} {params:?}");
}

fn draw_params(class_count: usize, feature_count: usize, seed: u64) -> TreeParams {
    let mut random = Random::new(seed);
    let mut params = TreeParams::cart().seed(seed).many_levels([2, 4, 1_000][random.below(3)]);
    params = params.max_features(MaxFeatures::Count(1 + random.below(feature_count)));
    if class_count > 0 && random.below(3) == 0 {
        params = params.criterion(Criterion::Entropy);
    }
    if random.below(4) == 0 { params.max_depth(12) } else { params }
}

#[test]
fn small_nodes_of_every_kind_have_the_splits_of_the_general_search() {
    for seed in 0..60 {
        let class_count = [0, 2, 3, 0, 2, 12][seed as usize % 6];
        let weights = [Weights::Unit, Weights::Small, Weights::Unit, Weights::Large, Weights::Unit];
        let data = generate_table(seed, ROW_COUNT, class_count, weights[seed as usize % 5]);
        assert_orders_agree(&draw_params(class_count, 7, seed), &data, seed);
    }
}

/// Few distinct values and targets make many gains and category means equal.
#[test]
fn ties_among_categories_have_the_splits_of_the_general_search() {
    for seed in 0..60 {
        let (mut random, class_count) = (Random::new(seed), [0, 2, 3][seed as usize % 3]);
        let mut draw_codes = |count: usize| -> Vec<Option<usize>> {
            (0..ROW_COUNT).map(|_| (random.unit() > 0.1).then(|| random.below(count))).collect()
        };
        let to_numbers = |codes: Vec<Option<usize>>| {
            Column::Numeric(codes.iter().map(|code| code.unwrap_or(0) as f64).collect())
        };
        let mut columns = Vec::new();
        for count in [2, 3, 6, 20, 100] {
            columns.push((format!("category{count}"), Column::categorical(draw_codes(count))));
        }
        // With 12 more columns, a row of ranks is too long for one shuffle.
        for index in 0..[0, 1, 12, 2][seed as usize % 4] {
            columns.push((format!("number{index}"), to_numbers(draw_codes(2))));
        }
        let (feature_count, y) = (columns.len(), draw_codes(class_count.max(2)));
        let target = match class_count {
            0 => to_numbers(y),
            _ => Column::categorical(y.iter().map(|code| Some(code.unwrap_or(0)))),
        };
        columns.push(("y".into(), target));
        let data = Table::new(columns).unwrap().target("y").unwrap();
        assert_orders_agree(&draw_params(class_count, feature_count, seed), &data, seed);
    }
}

#[test]
fn delegated_subtrees_of_a_sample_form_the_same_tree() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let data = generate_table(1, 20_000, 2, Weights::Unit);
    let params = TreeParams::cart().max_features(MaxFeatures::Count(6));
    pool.install(|| assert_orders_agree(&params, &data, 0));
}
