//! ID3 and C4.5 growth, and the table of splits, against brute force.

mod common;

use approx::assert_relative_eq;
use arboret_tree::data::{Column, Table};
use arboret_tree::{Candidate, Criterion, Missing, Rule, TreeParams};
use common::{Oracle, Weights, generate_table, list_rows_by_node};

/// The best gain of a branch for each level, over the branches that missing values could join.
fn find_multiway_gain(
    oracle: &Oracle<'_>,
    rows: &[usize],
    feature: usize,
    n_levels: usize,
) -> Option<f64> {
    let value = |row| oracle.data.features().get(row, feature);
    let present = |level: &usize| rows.iter().any(|&row| value(row) == *level as f64);
    let present: Vec<usize> = (0..n_levels).filter(present).collect();
    let gain = |&joined: &usize| {
        let branch = |row| if value(row).is_nan() { joined } else { value(row) as usize };
        let of =
            |level| rows.iter().copied().filter(|&row| branch(row) == level).collect::<Vec<_>>();
        let branches: Vec<_> = present.iter().map(|&level| of(level)).collect();
        let allowed =
            branches.len() > 1 && branches.iter().all(|rows| rows.len() >= oracle.min_rows);
        allowed.then(|| {
            oracle.compute_total_impurity(rows)
                - branches.iter().map(|rows| oracle.compute_total_impurity(rows)).sum::<f64>()
        })
    };
    present.iter().filter_map(gain).reduce(f64::max)
}

#[test]
fn id3_matches_brute_force() {
    let tasks = [
        (0, Criterion::SquaredError),
        (2, Criterion::Entropy),
        (2, Criterion::Gini),
        (4, Criterion::Gini),
        (4, Criterion::Entropy),
    ];
    for (seed, (n_classes, criterion)) in (0..30).zip(tasks.into_iter().cycle()) {
        let data = generate_table(
            seed,
            120,
            n_classes,
            [Weights::Small, Weights::Real][seed as usize % 2],
        );
        let min_rows = 1 + seed as usize % 3;
        let params = TreeParams::id3().criterion(criterion.clone()).min_samples_leaf(min_rows);
        let (tree, oracle) = (
            params.fit(&data).unwrap(),
            Oracle { data: &data, criterion, min_rows, min_weight: 0.0 },
        );
        let (rows, summaries) = (list_rows_by_node(&tree, &data), tree.summaries());
        for (node, node_rows) in rows.iter().enumerate() {
            assert_eq!(summaries.get(node).rows, node_rows.len());
            if summaries.get(node).impurity(tree.criterion()) == 0.0 {
                continue;
            }
            let best_on =
                |(feature, field): (usize, &arboret_tree::data::Field)| match field.kind.levels() {
                    Some(levels) => find_multiway_gain(&oracle, node_rows, feature, levels.len()),
                    None => oracle.find_best_gain(node_rows, feature),
                };
            let best =
                data.schema().features().iter().enumerate().filter_map(best_on).reduce(f64::max);
            assert_eq!(best.is_none(), tree.is_leaf(node), "seed {seed}");
            let below: f64 =
                tree.children(node).map(|child| oracle.compute_total_impurity(&rows[child])).sum();
            if let Some(best) = best {
                assert_relative_eq!(
                    oracle.compute_total_impurity(node_rows) - below,
                    best,
                    max_relative = 1e-9,
                    epsilon = 1e-10
                );
            }
        }
    }
}

#[test]
fn the_limit_on_leaves_counts_every_branch() {
    let data = generate_table(1, 300, 3, Weights::Unit);
    for limit in 2..30 {
        let n_leaves = TreeParams::id3().max_leaf_nodes(limit).fit(&data).unwrap().n_leaves();
        assert!(n_leaves <= limit && n_leaves + 4 > limit);
    }
}

#[test]
fn c45_divides_a_missing_value_by_the_weight_of_the_branches() {
    let x = Column::categorical("aaaaaabb?".chars().map(|level| (level != '?').then_some(level)));
    let y = Column::categorical("ppppppqqq".chars().map(Some));
    let data = Table::new([("x", x), ("y", y)]).unwrap().target("y").unwrap();
    let tree = TreeParams::c45().fit(&data).unwrap();
    let weights = |node| tree.summaries().get(node).class_weights(2);
    assert_eq!(tree.split(0).unwrap().missing, Missing::Fractional);
    assert_eq!((weights(1), weights(2)), (vec![6.0, 0.75], vec![0.0, 2.25]));
    assert_relative_eq!(tree.predict_proba(&data).unwrap()[[8, 0]], 6.0 / 9.0);
    let normalized = data.with_weights([0.125; 9]).unwrap();
    assert_eq!(TreeParams::c45().fit(&normalized).unwrap(), tree);
}

#[test]
fn c45_takes_the_best_ratio_among_gains_of_at_least_the_average() {
    for seed in 0..40 {
        let data = generate_table(seed, 300, 3, Weights::Small);
        let table = TreeParams::c45().split_table(&data).unwrap();
        let net = |found: &Candidate| found.gain - found.penalty;
        let valid = || {
            table
                .features
                .iter()
                .flatten()
                .filter(|found| net(found) > 0.0 || found.split.rule == Rule::EachLevel)
        };
        let average = valid().map(net).sum::<f64>() / valid().count() as f64;
        let eligible = valid().filter(|found| net(found) >= average - 1e-3);
        let best = eligible.max_by(|a, b| a.gain_ratio.total_cmp(&b.gain_ratio)).unwrap();
        assert_relative_eq!(table.average_gain.unwrap(), average);
        assert_eq!(table.best, Some(best.split.feature), "seed {seed}");
        assert_eq!(TreeParams::c45().fit(&data).unwrap().split(0).as_ref(), Some(&best.split));
    }
}

#[test]
fn the_table_and_the_full_lists_match_brute_force() {
    for (seed, n_classes) in (0..18).zip([0, 2, 3].into_iter().cycle()) {
        let data = generate_table(seed, 80, n_classes, Weights::Real);
        let table = TreeParams::cart().split_table(&data).unwrap();
        let oracle = Oracle {
            data: &data,
            criterion: table.criterion.clone(),
            min_rows: 1,
            min_weight: 0.0,
        };
        let rows: Vec<usize> = (0..80).filter(|&row| data.weight(row) > 0.0).collect();
        for (feature, field) in data.schema().features().iter().enumerate() {
            let expected = oracle.find_best_gain(&rows, feature).unwrap() / oracle.weight(&rows);
            let all = TreeParams::cart().all_splits(&data, &field.name).unwrap();
            let listed = all.iter().map(|found| found.gain).fold(0.0, f64::max);
            for gain in [listed, table.features[feature].as_ref().unwrap().gain] {
                assert_relative_eq!(gain, expected, max_relative = 1e-9, epsilon = 1e-13);
            }
        }
    }
}

#[test]
fn id3_grows_in_proportion_to_the_rows_on_high_cardinality_features() {
    const ROW_COUNT: usize = 3000;
    const CARDINALITY: usize = 500;
    let mut random = arboret_tree::data::Random::new(1);
    let mut draw_column = || {
        Column::categorical(
            (0..ROW_COUNT).map(|_| (random.below(50) > 0).then(|| random.below(CARDINALITY))),
        )
    };
    let (a, b) = (draw_column(), draw_column());
    let y = Column::Numeric((0..ROW_COUNT).map(|_| random.unit()).collect());
    let data = Table::new([("a", a), ("b", b), ("y", y)]).unwrap().target("y").unwrap();
    let tree = TreeParams::id3().fit(&data).unwrap();
    assert!(tree.n_nodes() < 2 * ROW_COUNT, "{} nodes", tree.n_nodes());

    let (summaries, rows_by_node) = (tree.summaries(), list_rows_by_node(&tree, &data));
    let mut listed_count = 0;
    for (node, rows) in rows_by_node.iter().enumerate() {
        assert_eq!(summaries.get(node).rows, rows.len());
        let Some(split) = tree.split(node) else { continue };
        let Rule::EachListedLevel(codes) = split.rule else { continue };
        let values = rows.iter().map(|&row| data.features().get(row, split.feature));
        let present = std::collections::BTreeSet::from_iter(
            values.filter(|value| !value.is_nan()).map(|value| value as u32),
        );
        assert!(present.iter().eq(&codes));
        // A category without rows predicts as the node does.
        let absent = (0..).find(|code| !present.contains(code)).unwrap();
        let child = tree.child_for(node, absent.into());
        assert_eq!(tree.leaf_value(child).unwrap().number(), summaries.get(node).mean());
        listed_count += 1;
    }
    assert!(listed_count > CARDINALITY / 2);
}
