//! Reading and writing tables of numbers and of words.

use std::fmt::Write;
use std::io::Cursor;
use std::sync::Arc;

use arboret_data::{Column, Random};
use arboret_io::{CsvWriter, ReadOptions};
use criterion::{Criterion, Throughput};

const COLUMN_COUNT: usize = 28;

fn generate_table(row_count: usize, cell: fn(f64) -> String) -> Arc<[u8]> {
    let mut random = Random::new(1);
    let mut text: String = (0..COLUMN_COUNT).map(|column| format!("x{column},")).collect();
    text.push_str("y\n");
    for _ in 0..row_count {
        for _ in 0..COLUMN_COUNT {
            text.push_str(&cell(random.unit()));
            text.push(',');
        }
        writeln!(text, "{}", random.below(2)).unwrap();
    }
    text.into_bytes().into()
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("csv");
    let number: fn(f64) -> String = |unit| format!("{:.6}", 8.0 * unit - 4.0);
    let word: fn(f64) -> String = |unit| format!("class {:.0}", 20.0 * unit);
    for (name, row_count, cell) in
        [("numbers", 10_000, number), ("numbers", 100_000, number), ("words", 100_000, word)]
    {
        let text = generate_table(row_count, cell);
        let open = || ReadOptions::default().read(name, Cursor::new(text.clone())).unwrap();
        let schema = open().target("y").unwrap().schema().clone();
        group.throughput(Throughput::Bytes(text.len() as u64));
        group.bench_function(format!("train/{name}/{row_count}"), |bencher| {
            bencher.iter(|| open().target("y").unwrap());
        });
        group.bench_function(format!("stream/{name}/{row_count}"), |bencher| {
            bencher.iter(|| open().batches(&schema, &[]).unwrap().map(Result::unwrap).count());
        });
    }
    let column = Column::Numeric((0..100_000).map(|row| f64::from(row) / 7.0).collect());
    group.throughput(Throughput::Elements(column.len() as u64));
    group.bench_function("write", |bencher| {
        bencher.iter(|| CsvWriter::new(std::io::sink(), ["prediction"]).write([&column]).unwrap());
    });
    group.finish();
    criterion.final_summary();
}
