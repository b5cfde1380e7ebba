//! Splits are partitions, stratified and repeatable.

use arboret_data::folds::{Folds, Split, k_folds, train_test};
use arboret_data::{Column, Dataset, Random};
use ndarray::Array2;

/// Imbalanced classes, at every small size.
fn generate_targets() -> impl Iterator<Item = Column> {
    let mut random = Random::new(0);
    (2..80).map(move |rows| Column::categorical((0..rows).map(|_| Some(random.below(17).isqrt()))))
}

fn assert_stratified(target: &Column, split: &Split, fraction: f64) {
    assert!(split.train.is_sorted() && split.test.is_sorted());
    assert!(!split.train.is_empty() && !split.test.is_empty());
    assert_each_row_once([&split.train[..], &split.test].concat(), target.len());
    let codes = target.codes().unwrap();
    for class in codes {
        let class_count = codes.iter().filter(|code| *code == class).count();
        let test_count = split.test.iter().filter(|&&row| codes[row] == *class).count();
        assert!(
            (test_count as f64 - fraction * class_count as f64).abs() < 1.0,
            "{test_count} of {class_count} at {fraction}"
        );
    }
}

fn assert_each_row_once(mut rows: Vec<usize>, n_rows: usize) {
    rows.sort_unstable();
    assert_eq!(rows, (0..n_rows).collect::<Vec<_>>());
}

#[test]
fn a_test_set_keeps_the_class_proportions() {
    for target in generate_targets() {
        for fraction in [0.001, 0.2, 0.5, 0.77, 0.999] {
            let split = train_test(&target, fraction, 1).unwrap();
            let (test_count, rows) = (split.test.len() as f64, target.len() as f64);
            assert!((test_count - (fraction * rows).clamp(1.0, rows - 1.0)).abs() <= 0.5);
            assert_stratified(&target, &split, test_count / rows);
        }
    }
}

#[test]
fn folds_have_equal_sizes_and_test_each_row_once() {
    for target in generate_targets() {
        for k in [2, 3, 10, target.len()].into_iter().filter(|&k| k <= target.len()) {
            let splits: Vec<Split> = k_folds(&target, k, 1).unwrap().collect();
            assert_eq!(splits.len(), k);
            for split in &splits {
                assert_stratified(&target, split, 1.0 / k as f64);
                assert!(split.test.len() <= target.len().div_ceil(k));
            }
            assert_each_row_once(
                splits.into_iter().flat_map(|split| split.test).collect(),
                target.len(),
            );
        }
    }
}

#[test]
fn splits_depend_on_the_seed_and_are_unbiased() {
    let numbers = Column::Numeric((0..20).map(f64::from).collect());
    let classes = Column::categorical((0..20).map(|row| Some(row < 8)));
    for target in [numbers, classes] {
        assert_eq!(train_test(&target, 0.25, 3), train_test(&target, 0.25, 3));
        let first_fold = |seed| k_folds(&target, 4, seed).unwrap().next();
        assert_eq!(first_fold(3), first_fold(3));
        assert_ne!(first_fold(3), first_fold(4));
        let mut test_counts = [0; 20];
        for row in (0..1000).flat_map(|seed| train_test(&target, 0.25, seed).unwrap().test) {
            test_counts[row] += 1;
        }
        assert!(test_counts.iter().all(|count| (200..300).contains(count)), "{test_counts:?}");
    }
}

#[test]
fn invalid_split_parameters_are_rejected() {
    let rows = |count| Column::Numeric(vec![0.0; count]);
    for fraction in [0.0, 1.0, -0.5, f64::NAN] {
        let message = train_test(&rows(5), fraction, 0).unwrap_err().to_string();
        assert!(message.starts_with(&format!("test_fraction is {fraction}")), "{message}");
    }
    for k in [0, 1, 6] {
        let message = k_folds(&rows(5), k, 0).err().unwrap().to_string();
        assert!(message.starts_with(&format!("the number of folds is {k}")), "{message}");
    }
    assert!(
        train_test(&rows(1), 0.5, 0)
            .unwrap_err()
            .to_string()
            .starts_with("the number of rows is 1")
    );
}

fn create_dataset(row_count: usize) -> Dataset<'static> {
    Dataset::regression(Array2::<f64>::zeros((row_count, 1)), &vec![0.0; row_count]).unwrap()
}

fn list_splits(folds: &Folds, row_count: usize) -> Vec<Split> {
    let splits =
        folds.split_rows(&create_dataset(row_count), &Vec::from_iter(0..row_count), 0).unwrap();
    (0..splits.count()).map(|fold| splits.get_split(fold)).collect()
}

#[test]
fn ordered_folds_have_expanding_windows() {
    // The splits of scikit-learn's `TimeSeriesSplit(3)`.
    let times = Column::Numeric((0..11).map(f64::from).collect());
    let expected =
        [5, 7, 9].map(|end| Split { train: (0..end).collect(), test: vec![end, end + 1] });
    assert_eq!(list_splits(&Folds::ordered(3, &times).unwrap(), 11), expected);
}

#[test]
fn groups_and_times_never_cross_a_split() {
    let mut random = Random::new(0);
    for row_count in 2..60 {
        let (count, bound) = (2 + random.below(6), 1 + random.below(12));
        let keys = Vec::from_iter(
            (0..row_count).map(|row| if row < 2 { row } else { random.below(bound) } as f64),
        );
        let (column, data) = (Column::Numeric(keys.clone()), create_dataset(row_count));
        let (grouped, ordered) =
            (Folds::grouped(count, &column).unwrap(), Folds::ordered(count, &column).unwrap());
        let tests = list_splits(&grouped, row_count).into_iter().flat_map(|split| split.test);
        assert_each_row_once(tests.collect(), row_count);
        for (folds, is_valid) in [(grouped, f64::ne as fn(&f64, &f64) -> bool), (ordered, f64::lt)]
        {
            let mut splits = list_splits(&folds, row_count);
            assert!((1..=count).contains(&splits.len()));
            splits
                .push(folds.split_hold_out(&data, &Vec::from_iter(0..row_count), 0.3, 0).unwrap());
            for Split { train, test } in splits {
                assert!(!train.is_empty() && !test.is_empty());
                assert!(train.iter().all(|&a| test.iter().all(|&b| is_valid(&keys[a], &keys[b]))));
            }
        }
    }
}

#[test]
fn explicit_folds_omit_excluded_rows() {
    let splits = vec![
        Split { train: vec![2, 0, 1], test: vec![3] },
        Split { train: vec![0], test: vec![1] },
    ];
    let splits =
        Folds::explicit(splits).unwrap().split_rows(&create_dataset(4), &[0, 2, 3], 0).unwrap();
    assert_eq!(
        (splits.count(), splits.get_split(0)),
        (1, Split { train: vec![0, 2], test: vec![3] })
    );
}

#[test]
fn invalid_folds_are_rejected() {
    let create_groups = |values: &[f64]| Folds::grouped(2, &Column::Numeric(values.to_vec()));
    let cases = [
        (Ok(Folds::stratified(0)), "folds is 0"),
        (create_groups(&[1.0, f64::NAN]), "group_by is missing in row 1"),
        (create_groups(&[1.0, 1.0]), "group_by is constant"),
        (create_groups(&[1.0, 2.0, 3.0]), "group_by has length 3"),
        (Folds::explicit(vec![Split { train: vec![0], test: vec![] }]), "no test rows in split 0"),
        (Folds::explicit(vec![Split { train: vec![0], test: vec![5] }]), "row 5"),
    ];
    for (folds, expected) in cases {
        let result = folds.and_then(|folds| folds.split_rows(&create_dataset(2), &[0, 1], 0));
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
