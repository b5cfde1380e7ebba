//! The choice between memory and disk, and the rejection of jobs that fit neither.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arboret_disk::{AnyDataset, ByteSize, Error as DiskError, Resources};
use arboret_io::{ErrorKind, ReadObserver, Reader, Result, TrainOptions, read_csv};
use arrow_array::{ArrayRef, Float32Array, RecordBatch};
use tempfile::NamedTempFile;

use crate::common::{assert_rejected, open};
use crate::comparison::{RowCost, assert_same_dataset, write_parquet};

#[derive(Default)]
struct Recorder {
    spill_count: AtomicUsize,
    row_count: AtomicUsize,
    cancels: bool,
}

impl ReadObserver for Recorder {
    fn start_spilling(&self) {
        self.spill_count.fetch_add(1, Relaxed);
    }

    fn report_rows(&self, row_count: usize) {
        self.row_count.store(row_count, Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.cancels && self.row_count.load(Relaxed) > 0
    }
}

const ROW_COUNT: usize = 4000;

/// About 1.6 MB, in which `x` is a number until its last rows.
fn create_text() -> String {
    let padding = "p".repeat(400);
    let format_row = |row| {
        let x = if row < ROW_COUNT - 500 { format!("0{}", row % 3) } else { "other".into() };
        format!("{x},{},{padding},{}\n", row % 11, row % 2)
    };
    "x,z,padding,y\n".to_owned() + &(0..ROW_COUNT).map(format_row).collect::<String>()
}

fn create_parquet() -> NamedTempFile {
    let create_column = |period| {
        Arc::new(Float32Array::from_iter_values((0..ROW_COUNT).map(|row| (row % period) as f32)))
            as ArrayRef
    };
    let file = NamedTempFile::new().unwrap();
    write_parquet(
        file.path(),
        &RecordBatch::try_from_iter([("x", create_column(7)), ("y", create_column(2))]).unwrap(),
    );
    file
}

fn read_within(
    reader: Result<Reader>,
    resources: &Resources,
    cost: &RowCost,
    recorder: &Recorder,
) -> Result<AnyDataset<'static>> {
    Ok(reader?.read_training_within(&TrainOptions::new("y"), resources, cost, recorder)?.0)
}

#[test]
fn a_stream_moves_to_disk_only_when_it_outgrows_the_limit() {
    let text = create_text();
    let expected = AnyDataset::Memory(open(&text).unwrap().target("y").unwrap());
    // With the second cost, the first block fits and half of the rows do not.
    for (in_memory, spill_count) in [(0, 0), (Resources::new().get_free_bytes() / 2000, 1)] {
        let (cost, recorder) = (RowCost { in_memory, ..RowCost::default() }, Recorder::default());
        let data = read_within(open(&text), &Resources::new(), &cost, &recorder).unwrap();
        assert_eq!(matches!(data, AnyDataset::Disk(_)), spill_count == 1);
        assert_eq!(recorder.spill_count.into_inner(), spill_count);
        assert_eq!(recorder.row_count.into_inner(), spill_count * ROW_COUNT);
        assert_same_dataset(&data, &expected);
    }
}

#[test]
fn plain_numbers_are_written_once() {
    let (file, resources) = (create_parquet(), Resources::new().with_working_bytes(1 << 20));
    read_within(read_csv(file.path()), &resources, &RowCost::default(), &Recorder::default())
        .unwrap();
    assert_eq!(resources.get_io_counts().written_bytes, 2 * 4 * ROW_COUNT as u64);
}

#[test]
fn a_low_limit_is_rejected_before_spilling_with_the_minimum_of_the_fit() {
    let (file, recorder) = (create_parquet(), Recorder::default());
    let cost = RowCost { in_memory: 1 << 30, on_disk: 100_000, scratch: 0 };
    let read = |limit| {
        read_within(
            read_csv(file.path()),
            &Resources::new().with_memory_limit(limit),
            &cost,
            &recorder,
        )
    };
    let ErrorKind::Disk(DiskError::LimitTooLow { limit, minimum, .. }) =
        *read(ByteSize(1 << 20)).unwrap_err().kind
    else {
        panic!("expected LimitTooLow");
    };
    assert_eq!((limit, recorder.spill_count.load(Relaxed)), (ByteSize(1 << 20), 0));
    assert!(minimum.0 > cost.on_disk * ROW_COUNT);
    // The other tests of this process change its resident memory.
    assert!(matches!(read(ByteSize(minimum.0 + (200 << 20))), Ok(AnyDataset::Disk(_))));
}

#[test]
fn too_little_disk_space_is_rejected_before_writing() {
    let (file, resources) = (create_parquet(), Resources::new().with_working_bytes(1));
    let cost = RowCost { scratch: usize::MAX / 2 / ROW_COUNT, ..RowCost::default() };
    assert_rejected(
        read_within(read_csv(file.path()), &resources, &cost, &Recorder::default()),
        &["scratch files need"],
    );
    assert_eq!(resources.get_io_counts().written_bytes, 0);
}

#[test]
fn cancellation_stops_reading_before_the_last_row() {
    let (resources, recorder) =
        (Resources::new().with_working_bytes(1), Recorder { cancels: true, ..Recorder::default() });
    let error =
        read_within(open(create_text()), &resources, &RowCost::default(), &recorder).unwrap_err();
    assert!(matches!(*error.kind, ErrorKind::Cancelled));
    assert!(recorder.row_count.into_inner() < ROW_COUNT);
}

#[test]
fn fold_keys_and_libsvm_are_rejected_only_if_they_do_not_fit() {
    let grouped = TrainOptions { group_by: Some("g".into()), ..TrainOptions::new("y") };
    for (text, options, name) in [
        ("x,g,y\n1.5,a,0\n2.5,b,1\n", grouped, "fold keys"),
        ("0 1:1.5 2:3\n1 1:2.5\n", TrainOptions::new("label"), "libsvm"),
    ] {
        let read = |resources| {
            open(text)?.read_training_within(&options, &resources, &RowCost::default(), &())
        };
        assert!(matches!(read(Resources::new()), Ok((AnyDataset::Memory(_), _))));
        assert_rejected(read(Resources::new().with_working_bytes(1)), &["does not support", name]);
    }
}
