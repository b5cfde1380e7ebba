//! Sizes, limits, and reading back what was written to scratch files.

use std::sync::Arc;

use arboret_data::{Dataset, Random};
use arboret_disk::{ByteSize, DatasetRef, DiskColumn, DiskDataset, Error, Resources};
use ndarray::Array2;

fn to_bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|value| if value.is_nan() { u64::MAX } else { value.to_bits() }).collect()
}

#[test]
fn sizes_are_parsed_with_binary_or_decimal_units() {
    let cases = [
        ("512M", 512 << 20),
        (" 2g", 2 << 30),
        ("1.5GiB", 3 << 29),
        ("300 MB", 300_000_000),
        ("7", 7),
    ];
    for (text, bytes) in cases {
        assert_eq!(text.parse(), Ok(ByteSize(bytes)), "{text}");
    }
    for text in ["", "M", "-1G", "lots", "5 parsecs"] {
        assert!(text.parse::<ByteSize>().unwrap_err().to_string().contains("such as 512M"));
    }
}

#[test]
fn a_displayed_size_is_rounded_up_by_at_most_a_tenth() {
    let mut random = Random::new(0);
    for _ in 0..1_000 {
        let size = ByteSize(1 + (random.bits() >> (24 + random.below(40))) as usize);
        let parsed: ByteSize = size.to_string().parse().unwrap();
        assert!((size.0..=size.0 + size.0 / 10).contains(&parsed.0), "{size:?} as {size}");
    }
    assert_eq!(
        [ByteSize(512 << 20), ByteSize(2 << 30)].map(|size| size.to_string()),
        ["512M", "2G"]
    );
}

#[test]
fn a_column_returns_exactly_the_values_that_were_appended() {
    let (mut random, resources) = (Random::new(1), Resources::new());
    let file = Arc::new(resources.create_file().unwrap());
    let (mut column, mut expected) = (DiskColumn::new(file.clone()), Vec::new());
    for len in [5, 0, 40_000, 1, 300, 20_000] {
        let special = [f64::NAN, -0.0, f64::INFINITY, 0.5];
        let mut values = Vec::from_iter((0..len).map(|_| special[random.below(4)]));
        values.extend((len % 200 != 0).then(|| random.unit()));
        let mut part = DiskColumn::new(file.clone());
        part.append(&values).unwrap();
        assert_eq!(part.is_single_precision(), len % 200 == 0);
        column.extend(part);
        expected.extend(values);
    }
    assert_eq!(resources.get_io_counts().written_bytes, 4 * 60_000 + 8 * (6 + 2 + 301));
    for _ in 0..50 {
        let start = random.below(expected.len());
        let mut values = vec![0.0; random.below(expected.len() - start + 1)];
        column.read(start, &mut values).unwrap();
        assert_eq!(to_bits(&values), to_bits(&expected[start..start + values.len()]));
        let rows = Vec::from_iter((0..30).map(|_| random.below(expected.len())));
        let mut values = [0.0; 30];
        column.read_selected(&rows, &mut values).unwrap();
        assert_eq!(
            to_bits(&values),
            to_bits(&Vec::from_iter(rows.iter().map(|&row| expected[row])))
        );
    }
}

#[test]
fn the_blocks_of_a_disk_dataset_hold_the_rows_of_its_source() {
    let directory = tempfile::tempdir().unwrap();
    let resources = Resources::new().with_temp_dir(directory.path()).with_working_bytes(10_000);
    let x = Array2::from_shape_fn((1_000, 3), |(row, feature)| row as f64 / (feature + 1) as f64);
    let data = Dataset::regression(x.view(), x.column(0)).unwrap();
    let on_disk = DiskDataset::from_dataset(&data, &resources).unwrap();
    let mut rows = Vec::new();
    for range in DatasetRef::Disk(&on_disk).list_blocks(0) {
        assert!(range.len() * 24 <= 10_000);
        let block = on_disk.read_rows(range).unwrap();
        rows.extend((0..block.n_rows()).flat_map(|row| block.row(row)));
    }
    assert_eq!(rows, x.as_slice().unwrap());
    assert_eq!(directory.path().read_dir().unwrap().count(), 0, "scratch files have no names");
}

#[test]
fn errors_name_the_minimum_or_the_directory() {
    let resources = Resources::new().with_memory_limit(ByteSize(1 << 20));
    let Err(Error::LimitTooLow { limit, minimum, .. }) = resources.require_memory(50 << 20) else {
        panic!("50M exceeds the limit");
    };
    assert_eq!(limit, ByteSize(1 << 20));
    assert!(minimum > ByteSize(50 << 20));
    assert!(matches!(resources.require_disk_space(usize::MAX), Err(Error::DiskSpace { .. })));
    let error = resources.with_temp_dir("no/such/directory").create_file().unwrap_err();
    assert!(error.to_string().contains("no/such/directory"), "{error}");
}
