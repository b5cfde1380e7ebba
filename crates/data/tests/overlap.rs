//! Row sketches and duplicate rows, against tables whose overlap is known by construction.

use std::convert::Infallible;

use arboret_data::overlap::{DuplicateRows, FeatureSource, Overlap, OverlapKind, RowSketch};
use arboret_data::{Column, Dataset, Random, Rows, Table};
use ndarray::Array2;

/// Features with `value_count` values each, and a coin flip as the class.
fn generate_table(seed: u64, shape: (usize, usize), value_count: usize) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let x = Array2::from_shape_simple_fn(shape, || random.below(value_count) as f64 / 10.0);
    Dataset::classification(x, (0..shape.0).map(|_| random.below(2))).unwrap()
}

const CONTINUOUS: usize = 1 << 22;

fn select_rows(data: &Dataset<'_>, rows: impl IntoIterator<Item = usize>) -> Dataset<'static> {
    data.select(&Vec::from_iter(rows)).unwrap()
}

fn measure_overlap(training: &Dataset<'_>, data: &Dataset<'_>) -> Overlap {
    RowSketch::new(training).measure_overlap(training.schema(), data).unwrap()
}

#[test]
fn the_overlap_with_a_small_table_is_counted_exactly() {
    let data = generate_table(1, (2_500, 3), CONTINUOUS);
    let training = select_rows(&data, 0..2_048);
    for (rows, kind, matched_row_count) in [
        (1..2_048, OverlapKind::Overlapping, 2_047),
        (7..8, OverlapKind::Overlapping, 1),
        (2_038..2_500, OverlapKind::Overlapping, 10),
        (2_048..2_500, OverlapKind::HeldOut, 0),
        (2_048..2_049, OverlapKind::HeldOut, 0),
    ] {
        let overlap = measure_overlap(&training, &select_rows(&data, rows.clone().rev()));
        assert_eq!(
            (overlap.kind, overlap.checked_row_count, overlap.matched_row_count),
            (kind, rows.len(), matched_row_count)
        );
    }
}

#[test]
fn the_overlap_with_a_large_table_is_estimated_from_a_sample() {
    // With 2 or 30 values per feature, the key needs more than its first two features.
    for (feature_count, value_count) in [(4, CONTINUOUS), (10, 30), (36, 2)] {
        let data = generate_table(1, (40_000, feature_count), value_count);
        let sketch = RowSketch::new(&select_rows(&data, 0..30_000));
        assert!((2_048..=2_560).contains(&sketch.row_hashes.len()));
        let measure =
            |rows| sketch.measure_overlap(data.schema(), &select_rows(&data, rows)).unwrap();
        let half = measure(20_000..40_000);
        let fraction = half.matched_row_count as f64 / half.checked_row_count as f64;
        assert!(half.kind == OverlapKind::Overlapping && (fraction - 0.5).abs() < 0.05, "{half}");
        assert_eq!(measure(0..100).kind, OverlapKind::Overlapping);
        assert!(measure(30_000..40_000).is_disjoint());
        assert_eq!(measure(30_000..30_020).kind, OverlapKind::Unverified);
    }
}

#[test]
fn the_sketch_does_not_depend_on_order_weights_precision_or_threads() {
    let data = generate_table(1, (70_000, 3), CONTINUOUS);
    let expected = RowSketch::new(&data);
    let weights: Vec<_> = (1..=70_000).map(f64::from).collect();
    let narrow = Array2::from_shape_fn((70_000, 3), |(row, feature)| {
        data.features().get(row, feature) as f32
    });
    for variant in [
        select_rows(&data, (0..70_000).rev()),
        data.clone().with_weights(weights).unwrap(),
        Dataset::classification(narrow, data.target().codes().unwrap()).unwrap(),
    ] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        assert!(pool.install(|| RowSketch::new(&variant)) == expected);
    }
}

#[test]
fn rows_of_weight_zero_are_not_training_rows() {
    let data = generate_table(1, (100, 2), CONTINUOUS);
    let mask_rows = |parity| {
        data.clone()
            .with_weights(Vec::from_iter((0..100).map(|row| f64::from(row % 2 == parity))))
            .unwrap()
    };
    assert!(measure_overlap(&mask_rows(0), &mask_rows(1)).is_disjoint());
}

#[test]
fn columns_are_matched_by_name_and_categories_by_text() {
    let build_table = |rows: std::ops::Range<usize>, is_reversed| {
        let mut columns = vec![
            ("x", Column::Numeric(rows.clone().map(|row| row as f64).collect())),
            ("group", Column::categorical(rows.clone().map(|row| Some(row / 10)))),
            ("y", Column::categorical(rows.map(|row| Some(row / 30)))),
        ];
        if is_reversed {
            columns.reverse();
        }
        Table::new(columns).unwrap().target("y").unwrap()
    };
    let overlap = measure_overlap(&build_table(0..60, false), &build_table(45..100, true));
    assert_eq!((overlap.matched_row_count, overlap.row_count), (15, 55));
}

#[test]
fn new_rows_of_features_with_few_values_are_rarely_reported() {
    for (shape, value_count) in
        [((14, 4), 2), ((14, 4), 3), ((300, 10), 2), ((3_000, 4), 10), ((500, 3), 2)]
    {
        let is_reported = |&seed: &u64| {
            let [training, new] =
                [2 * seed, 2 * seed + 1].map(|seed| generate_table(seed, shape, value_count));
            measure_overlap(&training, &new).has_training_rows()
        };
        assert!((0..50).filter(is_reported).count() <= 2, "{shape:?}");
    }
}

#[test]
fn training_rows_are_never_held_out() {
    for value_count in [1, 2, 5, 30, CONTINUOUS] {
        let training = generate_table(1, (5_000, 3), value_count);
        assert!(
            measure_overlap(&training, &select_rows(&training, (0..5_000).rev()))
                .has_training_rows()
        );
        for row_count in [1, 3, 50, 4_999] {
            let overlap = measure_overlap(&training, &select_rows(&training, 0..row_count));
            assert_ne!(overlap.kind, OverlapKind::HeldOut, "{value_count} {row_count}");
        }
    }
}

#[test]
fn duplicates_are_reported_unless_chance_explains_them() {
    let find_fraction =
        |data: &Dataset<'_>| DuplicateRows::find_in(data).map(|found| found.fraction);
    for (row_count, value_count) in [(300, CONTINUOUS), (300, 100), (9_000, CONTINUOUS)] {
        let data = generate_table(1, (row_count, 2), value_count);
        assert_eq!(find_fraction(&data), None);
        assert_eq!(
            find_fraction(&select_rows(&data, (0..3 * row_count).map(|row| row / 3))),
            Some(1.0)
        );
    }
    let data = generate_table(1, (900, 2), CONTINUOUS);
    assert_eq!(find_fraction(&select_rows(&data, (0..900).chain(0..100))), Some(0.2));
    assert_eq!(find_fraction(&select_rows(&data, (0..900).chain(0..10))), None);
    for (shape, value_count) in [((1_000, 3), 2), ((1_000, 10), 2), ((20_000, 2), 100), ((1, 1), 1)]
    {
        assert_eq!(find_fraction(&generate_table(1, shape, value_count)), None, "{shape:?}");
    }
}

/// Features that are uniform in −2..2 and mapped by `convert`, and a coin flip as the class.
fn generate_fractions(shape: (usize, usize), convert: fn(f64) -> f64) -> Dataset<'static> {
    let mut random = Random::new(1);
    let x = Array2::from_shape_simple_fn(shape, || {
        convert(random.bits() as f64 / u64::MAX as f64 * 4.0 - 2.0)
    });
    Dataset::classification(x, (0..shape.0).map(|_| random.below(2))).unwrap()
}

#[test]
fn copied_training_rows_do_not_raise_the_chance_rate() {
    let repeated = Vec::from_iter((0..300).chain(0..300));
    let oversampled = Vec::from_iter((0..300).chain((0..240).map(|row| row % 30)));
    for (feature_count, rows) in [(1, &repeated), (3, &repeated), (3, &oversampled)] {
        let data = generate_fractions((450, feature_count), |value| value);
        let training = data.select(rows).unwrap();
        assert!(measure_overlap(&training, &data).has_training_rows());
        let test = select_rows(&data, (0..30).chain(300..450));
        assert!(measure_overlap(&training, &test).has_training_rows());
        assert_eq!(
            measure_overlap(&training, &select_rows(&data, 300..450)).kind,
            OverlapKind::HeldOut
        );
    }
}

#[test]
fn chance_duplicates_still_raise_the_chance_rate() {
    for (shape, value_count, repetition_count) in
        [((600, 10), 2, 2), ((600, 1), 500, 1), ((300_000, 2), 700, 1)]
    {
        let [training, new] = [1, 2].map(|seed| generate_table(seed, shape, value_count));
        let rows = (0..repetition_count * shape.0).map(|row| row % shape.0);
        let overlap = measure_overlap(&select_rows(&training, rows), &new);
        assert!(!overlap.has_training_rows(), "{shape:?}: {overlap}");
    }
}

#[test]
fn a_rounded_copy_overlaps_the_training_rows() {
    let conversions: [fn(f64) -> f64; 2] = [
        |value| format!("{value:.6}").parse().unwrap(),
        |value| format!("{value:.5e}").parse().unwrap(),
    ];
    for shape in [(300, 1), (300, 2), (300, 3), (5_000, 10), (100, 64), (100, 500)] {
        let training = generate_fractions(shape, |value| value);
        for convert in conversions {
            let overlap = measure_overlap(&training, &generate_fractions(shape, convert));
            assert!(overlap.has_training_rows(), "{shape:?}: {overlap}");
        }
    }
}

#[test]
fn new_rows_of_few_continuous_features_are_not_reported() {
    let conversions: [fn(f64) -> f64; 2] = [|value| value, |value| 40.7 + value / 10.0];
    for (row_count, feature_count) in [(600, 1), (600, 2), (40_000, 1), (40_000, 2)] {
        for convert in conversions {
            let data = generate_fractions((row_count, feature_count), convert);
            let training = select_rows(&data, 0..row_count / 2);
            let overlap = measure_overlap(&training, &select_rows(&data, row_count / 2..row_count));
            assert!(!overlap.has_training_rows(), "{row_count} {feature_count}: {overlap}");
        }
        let data = generate_fractions((row_count, feature_count), |value| value);
        assert_eq!(DuplicateRows::find_in(&data), None);
    }
}

/// Saved models hold these values. They were computed by a separate implementation of the hash.
#[test]
fn row_hashes_are_stable() {
    let x = Array2::from_shape_fn((110_000, 5), |(row, feature)| row as f64 * 0.1 + feature as f64);
    let sketch =
        RowSketch::new(&Dataset::classification(x, (0..110_000).map(|row| row % 3)).unwrap());
    assert_eq!(
        (sketch.key_feature_count, sketch.max_key, sketch.hash_sum),
        (2, 0x9a6_7ef5_1c53_560e, 0xb3df_7c8b_e86f_662f)
    );
}

#[test]
fn copies_in_a_wide_training_table_are_not_taken_for_chance() {
    let data = generate_table(1, (1_500, 60), CONTINUOUS);
    let training = select_rows(&data, (0..2_000).map(|row| row / 2));
    assert_eq!(measure_overlap(&training, &data).kind, OverlapKind::Overlapping);
    assert_eq!(
        measure_overlap(&training, &select_rows(&data, 1_000..1_500)).kind,
        OverlapKind::HeldOut
    );
}

/// The features of a dataset, in blocks of a given number of rows.
struct BlockSource<'a>(&'a Rows<'a>, usize);

impl FeatureSource for BlockSource<'_> {
    type Error = Infallible;

    fn visit_blocks(&self, mut visit: impl FnMut(usize, &Rows<'_>)) -> Result<(), Infallible> {
        let Self(rows, block_len) = *self;
        for start in (0..rows.n_rows()).step_by(block_len) {
            visit(start, &rows.slice_rows(start..rows.n_rows().min(start + block_len)));
        }
        Ok(())
    }

    fn copy_rows(&self, rows: &[usize]) -> Result<Rows<'static>, Infallible> {
        Ok(self.0.select(rows))
    }
}

#[test]
fn blocks_give_the_sketch_and_the_duplicates_of_the_whole_table() {
    const ROW_COUNT: usize = 12_000;
    let mut key_lengths = Vec::new();
    // The fewer values a feature has, the more features a key needs.
    for (value_count, distinct_count) in
        [(1000, ROW_COUNT), (40, ROW_COUNT), (2, ROW_COUNT), (1000, 5000)]
    {
        let get_value = |(row, feature): (usize, usize)| {
            (Random::derive((row % distinct_count) as u64, feature as u64) % value_count) as f32
        };
        let features = Array2::from_shape_fn((ROW_COUNT, 48), get_value);
        let data = Dataset::classification(features, (0..ROW_COUNT).map(|row| row % 2)).unwrap();
        let weights = Vec::from_iter((0..ROW_COUNT).map(|row| f64::from(row % 29 != 0)));
        let data = data.with_weights(weights).unwrap();
        let (source, expected) = (BlockSource(data.features(), 700), RowSketch::new(&data));
        key_lengths.push(expected.key_feature_count);
        assert_eq!(RowSketch::from_source(data.labels(), &source), Ok(expected));
        let duplicates = DuplicateRows::find_in(&data);
        assert_eq!(duplicates.is_some(), distinct_count < ROW_COUNT);
        assert_eq!(DuplicateRows::find_in_source(data.labels(), &source), Ok(duplicates));
    }
    assert_eq!(key_lengths, [2, 8, 32, 2]);
}
