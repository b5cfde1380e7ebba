//! Reads a table both ways, and writes the files of the tests.

use std::fs::File;
use std::path::Path;

use arboret_data::Labels;
use arboret_disk::{AnyDataset, DiskCost, FitCost, Resources, TableShape};
use arboret_io::{Reader, Result, Summary, TrainOptions};
use arrow_array::RecordBatch;
use parquet::arrow::ArrowWriter;

/// The bytes that a fit takes for each row.
#[derive(Default)]
pub struct RowCost {
    pub in_memory: usize,
    pub on_disk: usize,
    pub scratch: usize,
}

impl FitCost for RowCost {
    fn estimate_in_memory(&self, shape: &TableShape) -> usize {
        self.in_memory * shape.row_count
    }

    fn estimate_on_disk(&self, shape: &TableShape) -> arboret_disk::Result<DiskCost> {
        let row_count = shape.row_count;
        Ok(DiskCost {
            memory_bytes: self.on_disk * row_count,
            tree_bytes: 0,
            scratch_bytes: self.scratch * row_count,
        })
    }
}

pub fn write_parquet(path: &Path, batch: &RecordBatch) {
    let mut writer =
        ArrowWriter::try_new(File::create(path).unwrap(), batch.schema(), None).unwrap();
    writer.write(batch).unwrap();
    writer.close().unwrap();
}

fn list_label_bits(labels: &Labels) -> Vec<Vec<u64>> {
    let to_bits = |numbers: &[f64]| Vec::from_iter(numbers.iter().map(|number| number.to_bits()));
    let targets = labels.targets().iter().map(|target| match target.codes() {
        Some(codes) => codes.iter().map(|&code| code.into()).collect(),
        None => to_bits(target.numbers().unwrap()),
    });
    targets.chain(labels.weights().map(to_bits)).collect()
}

#[track_caller]
pub fn assert_same_dataset(found: &AnyDataset<'_>, expected: &AnyDataset<'_>) {
    let [labels, expected_labels] = [found, expected].map(|data| data.view().labels());
    assert_eq!(labels.schema(), expected_labels.schema());
    assert!(list_label_bits(labels) == list_label_bits(expected_labels), "the labels differ");
    let [rows, expected_rows] =
        [found, expected].map(|data| data.view().read_rows(0..labels.n_rows()).unwrap());
    for (feature, field) in labels.schema().features().iter().enumerate() {
        for row in 0..labels.n_rows() {
            let (found, expected) = (rows.get(row, feature), expected_rows.get(row, feature));
            let is_same =
                found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
            assert!(is_same, "{} has {found} in row {row}, but expected {expected}", field.name);
        }
    }
}

/// Checks that the table gives the same dataset and summary, or the same error, on disk as in memory.
#[track_caller]
pub fn compare_storages(
    open_table: impl Fn() -> Result<Reader> + Sync,
    options: &TrainOptions,
    working_bytes: usize,
    thread_count: usize,
) -> Result<Summary, String> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
    let resources = Resources::new().with_working_bytes(working_bytes);
    let found = pool.install(|| {
        open_table()?.read_training_within(options, &resources, &RowCost::default(), &())
    });
    match (found, open_table().and_then(|reader| reader.training(options))) {
        (Ok((data, summary)), Ok((expected_data, expected_summary))) => {
            assert!(matches!(data, AnyDataset::Disk(_)));
            assert_eq!(summary, expected_summary);
            assert_same_dataset(&data, &AnyDataset::Memory(expected_data));
            Ok(summary)
        }
        (found, expected) => {
            let [found, expected] =
                [found.err(), expected.err()].map(|error| error.map(|error| error.to_string()));
            assert_eq!(found, expected);
            Err(found.unwrap())
        }
    }
}
