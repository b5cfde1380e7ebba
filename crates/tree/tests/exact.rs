//! Every split of every tree is compared with brute force.

mod common;

use arboret_tree::data::{Column, Dataset, Random, Table};
use arboret_tree::{Criterion, Grower, Rule, Splitter, TreeParams};
use common::{
    Oracle, Weights, assert_exact, generate_count_table, generate_table, list_rows_by_node,
};

const WEIGHTS: [Weights; 4] = [Weights::Unit, Weights::Small, Weights::Large, Weights::Real];
const TASKS: [(usize, Criterion); 6] = [
    (0, Criterion::SquaredError),
    (2, Criterion::Gini),
    (2, Criterion::Entropy),
    (3, Criterion::Gini),
    (4, Criterion::Entropy),
    (19, Criterion::Gini),
];

fn check_seeded_tree(
    seed: u64,
    n_rows: usize,
    max_depth: usize,
    min_rows: usize,
    min_fraction: f64,
) {
    let (n_classes, criterion) = TASKS[seed as usize % TASKS.len()].clone();
    let weights = WEIGHTS[seed as usize / TASKS.len() % WEIGHTS.len()];
    let data = generate_table(Random::derive(seed, n_rows as u64), n_rows, n_classes, weights);
    let params = TreeParams::cart().criterion(criterion.clone()).max_depth(max_depth);
    let params = params.min_samples_leaf(min_rows).min_weight_fraction_leaf(min_fraction);
    let min_weight = min_fraction * (0..n_rows).map(|row| data.weight(row)).sum::<f64>();
    let oracle = Oracle { data: &data, criterion, min_rows, min_weight };
    let case = format!("seed {seed}, {n_rows} rows, {n_classes} classes, {weights:?}");
    assert_exact(&params.fit(&data).unwrap(), &oracle, max_depth, &case);
}

#[test]
fn whole_trees_match_brute_force() {
    (0..48).for_each(|seed| check_seeded_tree(seed, 90, 100, 1, 0.0));
}

#[test]
fn sizes_around_every_vector_and_kernel_match_brute_force() {
    let edges = [2, 8, 16, 24, 32, 48, 64, 96, 128, 256];
    for n_rows in edges.into_iter().flat_map(|edge| edge - 1..=edge + 1) {
        (0..24)
            .step_by(1 + n_rows / 64 * 4)
            .for_each(|seed| check_seeded_tree(seed, n_rows, 1, 1, 0.0));
    }
}

#[test]
fn large_nodes_match_brute_force() {
    (0..24).for_each(|seed| check_seeded_tree(seed, 400 + 10 * seed as usize, 2, 1, 0.0));
}

/// Such nodes try only the thresholds beside the rare rows, and stay with the small kernel for longer.
#[test]
fn nearly_pure_nodes_match_brute_force() {
    for (seed, n_rows) in (0..).zip([17, 40, 65, 130, 300, 511, 512, 513].repeat(9)) {
        let mut random = Random::new(seed);
        let (n_classes, criterion) = TASKS[1 + random.below(5)].clone();
        let weights = WEIGHTS[random.below(4)];
        let mixed = generate_table(seed, 5_000, n_classes, weights);
        let classes = mixed.target().codes().unwrap();
        let (common, rare): (Vec<usize>, Vec<usize>) = (0..mixed.n_rows())
            .filter(|&row| mixed.weight(row) > 0.0)
            .partition(|&row| classes[row] == classes[0]);
        let rows = rare[..1 + random.below(12)].iter().chain(common.iter().cycle());
        let data = mixed.select(&Vec::from_iter(rows.copied().take(n_rows))).unwrap();
        let min_rows = if seed % 5 == 0 { 3 } else { 1 };
        let params = TreeParams::cart().criterion(criterion.clone()).min_samples_leaf(min_rows);
        let oracle = Oracle { data: &data, criterion, min_rows, min_weight: 0.0 };
        assert_exact(&params.max_depth(2).fit(&data).unwrap(), &oracle, 2, &format!("seed {seed}"));
    }
}

#[test]
fn many_classes_match_brute_force() {
    for seed in 0..16 {
        let data = generate_table(seed, 300, 9 + 3 * seed as usize, WEIGHTS[seed as usize % 4]);
        let min_rows = 1 + seed as usize % 3;
        let tree = TreeParams::cart().max_depth(3).min_samples_leaf(min_rows).fit(&data).unwrap();
        let oracle = Oracle { data: &data, criterion: Criterion::Gini, min_rows, min_weight: 0.0 };
        assert_exact(&tree, &oracle, 3, &format!("seed {seed}"));
    }
}

/// Counts travel beside each row's class while they fit in 16 bits, and weights never do.
#[test]
fn counts_grow_the_tree_that_equal_weights_do() {
    for seed in 0..24 {
        let data = generate_table(seed, 400, [0, 2, 5][seed as usize % 3], Weights::Unit);
        let (mut random, limit) = (Random::new(seed), [4, 300, 65_536, 70_000][seed as usize % 4]);
        let counts: Vec<u32> = (0..400).map(|_| random.below(limit) as u32).collect();
        let weights: Vec<f64> = counts.iter().map(|&count| count.into()).collect();
        let grow = |data: &Dataset<'_>, counts: &[u32]| {
            Grower::new(&TreeParams::cart(), data, &()).unwrap().grow_sample(counts, seed).unwrap()
        };
        let weighted = data.clone().with_weights(weights).unwrap();
        assert_eq!(grow(&data, &counts), grow(&weighted, &[1; 400]), "seed {seed}");
    }
}

#[test]
fn weighted_gini_matches_brute_force() {
    let criterion = Criterion::WeightedGini(vec![("2".into(), 0.1), ("0".into(), 0.6)]);
    for seed in 0..12 {
        let data = generate_table(seed, 200, 3 + seed as usize % 3, WEIGHTS[seed as usize % 4]);
        let tree = TreeParams::cart().criterion(criterion.clone()).fit(&data).unwrap();
        let oracle =
            Oracle { data: &data, criterion: criterion.clone(), min_rows: 1, min_weight: 0.0 };
        assert_exact(&tree, &oracle, usize::MAX, &format!("seed {seed}"));
    }
    let two_classes =
        TreeParams::cart().criterion(criterion).fit(&generate_table(0, 50, 2, Weights::Unit));
    assert!(two_classes.unwrap_err().to_string().contains("class_weight"));
}

#[test]
fn limits_on_leaves_match_brute_force() {
    (0..24).for_each(|seed| check_seeded_tree(seed, 150, 100, 2 + seed as usize % 7, 0.0));
    (0..24).for_each(|seed| check_seeded_tree(seed, 150, 100, 1, 0.0437));
}

/// On pure noise, many bins come close to the best, so a bound that is too tight shows.
#[test]
fn the_best_of_many_thresholds_on_noise_is_found() {
    for seed in 0..40 {
        let (mut random, n) = (Random::new(seed), 20_000);
        let y: Vec<f64> =
            (0..n).map(|_| (random.unit() < 0.1 + seed as f64 / 100.0).into()).collect();
        let x = ndarray::Array2::from_shape_fn((n, 1), |(row, _)| row as f64);
        let (total, mut left, mut best) = (y.iter().sum::<f64>(), 0.0, (0.0, 0.0));
        for (count, value) in (1..n).map(|count| count as f64).zip(&y) {
            left += value;
            let score = left * left / count + (total - left).powi(2) / (n as f64 - count);
            best = if score > best.0 { (score, count - 0.5) } else { best };
        }
        let classes = Dataset::classification(x.view(), y.iter().map(|&y| y as u8));
        for data in [classes, Dataset::regression(x.view(), &y)] {
            let tree = TreeParams::cart().max_depth(1).fit(&data.unwrap()).unwrap();
            assert_eq!(tree.split(0).unwrap().rule, Rule::Threshold(best.1), "seed {seed}");
        }
    }
}

#[test]
fn a_tie_goes_to_the_lowest_threshold() {
    for n in [4, 40, 4_000] {
        let x = ndarray::Array2::from_shape_fn((n, 1), |(row, _)| row as f64);
        let data =
            Dataset::classification(x.view(), (0..n).map(|row| (n / 4..n * 3 / 4).contains(&row)));
        let tree = TreeParams::cart().fit(&data.unwrap()).unwrap();
        assert_eq!(tree.split(0).unwrap().rule, Rule::Threshold((n / 4) as f64 - 0.5));
    }
}

#[test]
fn a_thousand_levels_are_grouped_in_one_split() {
    let class = |level: u64, n_classes: u64| Random::derive(1, level) % n_classes;
    for (n_classes, n_leaves) in [(2, 2), (4, 4)] {
        let levels = || (0..5_000).map(|row| row % 1_000);
        let x = Column::categorical(levels().map(Some));
        let y = Column::categorical(levels().map(|level| Some(class(level, n_classes))));
        let data = Table::new([("x", x), ("y", y)]).unwrap().target("y").unwrap();
        let tree = TreeParams::cart().fit(&data).unwrap();
        assert_eq!((tree.n_leaves(), tree.score(&data).unwrap()), (n_leaves, 1.0));
    }
}

#[test]
fn poisson_trees_match_brute_force() {
    for (seed, (n_rows, max_depth)) in
        (0..60).zip([(90, 100), (40, 100), (65, 3), (9, 100), (600, 2)].into_iter().cycle())
    {
        let data = generate_count_table(seed, n_rows, WEIGHTS[seed as usize % 4]);
        let min_rows = if seed % 7 == 0 { 4 } else { 1 };
        let params = TreeParams::cart().criterion(Criterion::Poisson).min_samples_leaf(min_rows);
        let oracle =
            Oracle { data: &data, criterion: Criterion::Poisson, min_rows, min_weight: 0.0 };
        let tree = params.max_depth(max_depth).fit(&data).unwrap();
        assert_exact(&tree, &oracle, max_depth, &format!("seed {seed}"));
    }
}

/// The sample of features is not visible, but it holds `sample_size` of them. So the chosen split
/// is the best of its feature, and that many features have no higher gain.
#[test]
fn bootstrap_trees_with_sampled_features_match_brute_force() {
    for seed in 0..42 {
        let (n_classes, criterion) =
            TASKS.get(seed as usize % 7).cloned().unwrap_or((0, Criterion::Poisson));
        let (n_rows, max_depth) = if seed < 35 { (120, 100) } else { (900, 2) };
        let data = match criterion {
            Criterion::Poisson => generate_count_table(seed, n_rows, Weights::Unit),
            _ => generate_table(seed, n_rows, n_classes, Weights::Unit),
        };
        let (mut random, mut counts) = (Random::new(seed), vec![0; n_rows]);
        (0..n_rows).for_each(|_| counts[random.below(n_rows)] += 1);
        let sample_size = [1, 3, 7][seed as usize % 3];
        let params = TreeParams::cart().criterion(criterion.clone()).max_features(sample_size);
        let grower = Grower::new(&params.max_depth(max_depth), &data, &()).unwrap();
        let tree = grower.grow_sample(&counts, seed).unwrap();

        let sample =
            data.clone().with_weights(Vec::from_iter(counts.into_iter().map(f64::from))).unwrap();
        let oracle = Oracle { data: &sample, criterion, min_rows: 1, min_weight: 0.0 };
        let (rows, depths) = (list_rows_by_node(&tree, &sample), tree.depths());
        for (node, node_rows) in
            rows.iter().enumerate().filter(|&(node, _)| depths[node] < max_depth)
        {
            let gains: Vec<_> =
                (0..7).map(|feature| oracle.find_best_gain(node_rows, feature)).collect();
            let Some(feature) = tree.feature(node) else {
                let is_pure = tree.leaf_summary(node).unwrap().impurity(tree.criterion()) == 0.0;
                assert!(is_pure || gains.iter().all(Option::is_none), "seed {seed}, node {node}");
                continue;
            };
            let left = &rows[tree.children(node).start];
            let chosen =
                oracle.compute_gain(node_rows, |row| left.binary_search(&row).is_ok()).unwrap();
            let limit = chosen * (1.0 + 1e-9) + 1e-12 * oracle.compute_total_impurity(node_rows);
            assert!(gains[feature].unwrap() <= limit, "seed {seed}, node {node}");
            let dominated_count =
                gains.iter().filter(|gain| gain.is_none_or(|gain| gain <= limit)).count();
            assert!(dominated_count >= sample_size, "seed {seed}, node {node}");
        }
    }
}

/// A feature of two values has one split, whatever threshold or subset is drawn. So an extra tree
/// must choose the feature of maximum gain.
#[test]
fn extra_trees_on_binary_features_match_brute_force() {
    for seed in 0..28 {
        let (n_classes, criterion) =
            TASKS.get(seed as usize % 7).cloned().unwrap_or((0, Criterion::Poisson));
        let weights = WEIGHTS[seed as usize % 4];
        let source = match criterion {
            Criterion::Poisson => generate_count_table(seed, 200, weights),
            _ => generate_table(seed, 200, n_classes, weights),
        };
        let mut random = Random::new(seed);
        let generate_feature = |feature: usize| {
            let bits: Vec<_> = (0..200).map(|_| random.below(3).min(1)).collect();
            let column = match feature % 3 {
                0 => Column::categorical(bits.into_iter().map(Some)),
                _ => Column::Numeric(bits.into_iter().map(|bit| bit as f64).collect()),
            };
            (feature.to_string(), column)
        };
        let columns = (0..8).map(generate_feature).chain([("y".into(), source.target().clone())]);
        let data = Table::new(columns).unwrap().target("y").unwrap();
        let data =
            data.with_weights(Vec::from_iter((0..200).map(|row| source.weight(row)))).unwrap();
        let min_rows = 1 + seed as usize % 3;
        let mut params = TreeParams::cart().criterion(criterion.clone()).min_samples_leaf(min_rows);
        params.splitter = Splitter::Random;
        let (tree, oracle) = (
            params.fit(&data).unwrap(),
            Oracle { data: &data, criterion, min_rows, min_weight: 0.0 },
        );
        let rows = list_rows_by_node(&tree, &data);
        assert!(tree.n_leaves() > 1, "seed {seed}");
        for (node, node_rows) in rows.iter().enumerate().filter(|&(node, _)| !tree.is_leaf(node)) {
            let best = (0..8)
                .filter_map(|feature| oracle.find_best_gain(node_rows, feature))
                .fold(0.0, f64::max);
            let left = &rows[tree.children(node).start];
            let chosen =
                oracle.compute_gain(node_rows, |row| left.binary_search(&row).is_ok()).unwrap();
            let tolerance = 1e-9 * oracle.compute_total_impurity(node_rows);
            assert!(chosen >= best - tolerance, "seed {seed}, node {node}: {chosen} < {best}");
        }
    }
}
