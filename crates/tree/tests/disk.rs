//! Trees that are grown on disk equal those that are grown in memory.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arboret_tree::data::{Column, Random, Table};
use arboret_tree::disk::{self, DiskDataset, Resources};
use arboret_tree::{
    ClassWeight, Criterion, Dataset, DiskGrower, Error, Grower, MaxFeatures, Monotonicity,
    Observer, Splitter, TreeParams,
};

/// A column of one of several distributions, with or without missing values.
fn generate_column(random: &mut Random, row_count: usize) -> (Column, Vec<f64>) {
    let (kind, missing_fraction) = (random.below(9), [0.0, 0.0, 0.05, 0.5][random.below(4)]);
    let cardinality = [2, 9, 40, 300, 2 * row_count][random.below(5)];
    let signals = Vec::from_iter((0..row_count).map(|_| random.unit()));
    let values = signals.iter().map(|&signal| {
        let value = match kind {
            0 => signal,
            1 => f64::from(signal as f32) - 0.5,
            2 => 1.7e9 + signal,
            3 => (signal - 0.6).max(0.0),
            4 => [f64::NEG_INFINITY, -0.0, 0.0, 1.0, f64::INFINITY][(signal * 5.0) as usize],
            _ => (signal * cardinality as f64).floor(),
        };
        (random.unit() >= missing_fraction).then_some(value)
    });
    let column = match kind {
        0..7 => Column::Numeric(values.map(|value| value.unwrap_or(f64::NAN)).collect()),
        _ => Column::categorical(values.map(|value| value.map(|value| value as usize))),
    };
    (column, signals)
}

/// `class_count` is 0 for regression.
fn generate_dataset(random: &mut Random, class_count: usize) -> Dataset<'static> {
    let (row_count, noise) = (1_200 + random.below(3_000), [0.0, 0.3, 30.0][random.below(3)]);
    let (mut columns, mut scores) = (Vec::new(), vec![0.0; row_count]);
    for index in 0..1 + random.below(10) {
        let (column, signals) = generate_column(random, row_count);
        scores
            .iter_mut()
            .zip(signals)
            .for_each(|(score, signal)| *score += signal / (1 + index) as f64);
        columns.push((format!("x{index}"), column));
    }
    let scores = Vec::from_iter(scores.into_iter().map(|score| score + noise * random.unit()));
    let target = match class_count {
        0 if random.below(2) == 0 => Column::Numeric(scores),
        0 => Column::Numeric(scores.iter().map(|score| (score * 2.0).floor()).collect()),
        _ => Column::categorical(
            scores.iter().map(|score| Some((score * 3.0) as usize % class_count)),
        ),
    };
    columns.push(("y".into(), target));
    let data = Table::new(columns).unwrap().target("y").unwrap();
    match random.below(3) {
        0 => data,
        1 => data
            .with_weights(Vec::from_iter((0..row_count).map(|_| random.below(4) as f64)))
            .unwrap(),
        _ => data
            .with_weights(Vec::from_iter((0..row_count).map(|_| 0.01 + random.unit().powi(3))))
            .unwrap(),
    }
}

fn generate_params(random: &mut Random, class_count: usize) -> TreeParams {
    let mut params = TreeParams::cart().seed(random.bits()).min_samples_split(40);
    params.splitter = [Splitter::Best, Splitter::Best, Splitter::Random][random.below(3)];
    params.max_features = [None, Some(MaxFeatures::Sqrt)][random.below(2)];
    params.max_depth = [None, None, Some(1), Some(3)][random.below(4)];
    params.min_impurity_decrease = [0.0, 0.0, 1e-3][random.below(3)];
    params.min_weight_fraction_leaf = [0.0, 0.0, 0.1][random.below(3)];
    let params = params.min_samples_leaf([1, 1, 7, 400][random.below(4)]);
    match (class_count, random.below(5)) {
        (0, 0 | 1) => params.criterion(Criterion::Poisson),
        (0, _) | (_, 0) => params,
        (_, 1) => params.criterion(Criterion::Entropy),
        (3.., 2) => params.criterion(Criterion::WeightedGini(vec![("1".into(), 2.5)])),
        (_, 3) => params.class_weight(ClassWeight::Balanced),
        _ => params.class_weight(ClassWeight::BalancedSubsample),
    }
}

fn move_to_disk(data: &Dataset<'_>, working_bytes: usize) -> DiskDataset {
    DiskDataset::from_dataset(data, &Resources::new().with_working_bytes(working_bytes)).unwrap()
}

#[test]
fn single_and_sampled_trees_equal_those_of_memory() {
    let case_count =
        std::env::var("ARBORET_DISK_CASES").map_or(120, |count| count.parse().unwrap());
    let mut split_count = 0;
    for seed in 0..case_count {
        let mut random = Random::new(seed);
        let class_count = [0, 0, 2, 2, 3, 12][random.below(6)];
        let data = generate_dataset(&mut random, class_count);
        let params = generate_params(
            &mut random,
            data.schema().classes().map_or(0, |classes| classes.len()),
        );
        let on_disk = move_to_disk(&data, [1, 100_000, 600_000][random.below(3)]);
        let counts = Vec::from_iter((0..data.n_rows()).map(|_| random.below(3) as u32));
        let copy_weights = Vec::from_iter(counts.iter().map(|_| 0.5 + random.unit()));
        let grower = Grower::new(&params, &data, &()).unwrap();
        let expected = [
            params.fit(&data),
            grower.grow_sample(&counts, seed),
            grower.grow_weighted_sample(&counts, &copy_weights, seed),
        ];
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(1 + random.below(4)).build().unwrap();
        let trees = pool.install(|| {
            let grower = DiskGrower::new(&params, &on_disk, &()).unwrap();
            [
                grower.grow_single_tree(params.seed),
                grower.grow_sample(counts.clone(), None, seed),
                grower.grow_sample(counts, Some(&|row| copy_weights[row]), seed),
            ]
        });
        assert!(trees == expected, "seed {seed}: {params:?}");
        split_count += u64::from(trees[0].as_ref().unwrap().n_leaves() > 2);
    }
    assert!(2 * split_count > case_count, "most trees must have several splits");
}

#[test]
fn a_chain_of_more_splits_than_there_are_tags_equals_that_of_memory() {
    // With alternating classes, each split removes one row.
    let x = ndarray::Array2::from_shape_fn((1_200, 1), |(row, _)| row as f64);
    let data = Dataset::classification(x, (0..1_200).map(|row| row % 2)).unwrap();
    let (params, on_disk) = (TreeParams::cart(), move_to_disk(&data, 1));
    let tree = DiskGrower::new(&params, &on_disk, &()).unwrap().grow_single_tree(0).unwrap();
    assert_eq!(tree.depth(), 1_199);
    assert!(tree == params.fit(&data).unwrap());
}

#[test]
fn unsupported_parameters_are_rejected_by_name() {
    let data = generate_dataset(&mut Random::new(0), 0);
    let (cart, on_disk) = (TreeParams::cart, move_to_disk(&data, 1));
    let cases = [
        (TreeParams::id3(), "ID3"),
        (TreeParams::c45(), "C4.5"),
        (cart().criterion(Criterion::AbsoluteError), "absolute-error"),
        (cart().monotonic([("x0", Monotonicity::Increasing)]), "monotonic"),
        (cart().max_leaf_nodes(9), "number of leaves"),
    ];
    for (params, name) in cases {
        let error = DiskGrower::new(&params, &on_disk, &()).err().unwrap();
        assert!(
            matches!(error, Error::Disk(disk::Error::Unsupported(option)) if option.contains(name))
        );
    }
}

#[test]
fn cancellation_ends_every_phase() {
    struct Countdown(AtomicUsize);
    impl Observer for Countdown {
        fn is_cancelled(&self) -> bool {
            self.0.try_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_err()
        }
    }
    let on_disk = move_to_disk(&generate_dataset(&mut Random::new(1), 2), 1);
    let grow_tree = |observer: &Countdown| {
        DiskGrower::new(&TreeParams::cart(), &on_disk, observer)?.grow_single_tree(0)
    };
    let unlimited = Countdown(usize::MAX.into());
    grow_tree(&unlimited).unwrap();
    let poll_count = usize::MAX - unlimited.0.into_inner();
    for tenths in 0..10 {
        assert_eq!(grow_tree(&Countdown((poll_count * tenths / 10).into())), Err(Error::Cancelled));
    }
}
