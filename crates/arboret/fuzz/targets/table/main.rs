//! Any bytes are rejected, or are a table that a model reads in prediction as it did in training.
#![no_main]

mod typed;
mod workbook;

use std::io::Cursor;
use std::sync::LazyLock;

use arboret::data::Rows;
use arboret::io::{Reader, Result};
use arboret::{Dataset, ReadOptions, TrainOptions};
use libfuzzer_sys::fuzz_target;

/// Each type of column, under names that the weather tables in `datasets/` have.
const KNOWN_TABLE: &str = "outlook,temperature,humidity,windy,play
sunny,1.5 kg,31/01/55,TRUE,no
rainy,2.5 kg,01/02/75,FALSE,yes
";

static KNOWN: LazyLock<Dataset<'static>> = LazyLock::new(|| {
    open(KNOWN_TABLE.as_bytes(), &ReadOptions::default()).unwrap().target("play").unwrap()
});

fuzz_target!(
    init: {
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
        // libFuzzer's hook aborts on the panics of format libraries, which the reader turns into
        // errors. A panic that reaches the target still aborts.
        drop(std::panic::take_hook());
        if std::env::var_os("RUST_BACKTRACE").is_none() {
            std::panic::set_hook(Box::new(|_| {}));
        }
    },
    |bytes: &[u8]| match bytes {
        [typed::PREFIX, rest @ ..] => typed::check_encoder(rest),
        [b'<', ..] => check_file(&workbook::wrap_sheet(bytes), bytes.len()),
        _ => check_file(bytes, bytes.len()),
    }
);

fn open(bytes: &[u8], options: &ReadOptions) -> Result<Reader> {
    options.read("table", Cursor::new(bytes.to_vec()))
}

/// The bits of `selector` choose the options, so that the file's own bytes stay a plain seed.
fn check_file(bytes: &[u8], selector: usize) {
    // Sniffing builds a parser for each candidate dialect, which takes most of a run.
    let delimiter = bytes.iter().find(|byte| b",;\t| ".contains(byte)).map(|&byte| byte.into());
    let options = ReadOptions {
        delimiter: delimiter.filter(|_| !selector.is_multiple_of(13)),
        missing: if selector & 1 == 1 { vec!["-999".into(), "1900-01-01".into()] } else { vec![] },
        no_header: selector & 14 == 14,
        ..ReadOptions::default()
    };
    let Ok(table) = open(bytes, &options) else { return };
    let Some(target) = table.names().last() else { return };
    let roles = TrainOptions { merge_spellings: selector & 2 == 2, ..TrainOptions::new(target) };
    let trained = table.training(&roles).ok().map(|(data, _)| data);
    let schema = trained.as_ref().unwrap_or(&KNOWN).schema();
    let table = open(bytes, &options).expect("it opened before");
    match &trained {
        Some(data) if selector & 16 == 0 => {
            let (matched, _) = table.labelled(schema, None).expect("it was read in training");
            assert_same_rows(matched.features(), data.features());
        }
        _ => table.batches(schema, &[]).into_iter().flatten().for_each(drop),
    }
}

fn assert_same_rows(actual: &Rows<'_>, expected: &Rows<'_>) {
    assert_eq!(actual.n_rows(), expected.n_rows());
    for row in 0..actual.n_rows() {
        let (actual, expected) = (actual.row(row), expected.row(row));
        let is_equal = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan());
        assert!(
            actual.iter().zip(&expected).all(is_equal),
            "row {row}: {actual:?} != {expected:?}"
        );
    }
}
