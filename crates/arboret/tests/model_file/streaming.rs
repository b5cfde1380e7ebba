//! Writing and reading a model a few trees at a time.

use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};

use arboret::data::{Kind, Random};
use arboret::impurity::Moments;
use arboret::model::file::{
    self, EnsembleHeader, SectionWriter, StreamError, decode_tree, encode_model, encode_tree,
};
use arboret::model::{Stats, Summary, TreeBuilder, combine_importances};
use arboret::{Criterion, Ensemble, Tree};

use crate::random::{create_schema, generate_forest};

/// Two trees, each of several segments and of more bytes than the reader's buffer.
fn generate_large_ensemble() -> Ensemble {
    const SPLIT_COUNT: usize = 12_000;
    let (schema, mut random) = (create_schema([Kind::Numeric], Kind::Numeric), Random::new(0));
    let mut builder = TreeBuilder::new(schema, Criterion::SquaredError).unwrap();
    let trees = (0..2).map(|_| {
        for node in 0..SPLIT_COUNT {
            builder.push_threshold_split(node, 0, random.unit(), false);
        }
        for node in SPLIT_COUNT..=2 * SPLIT_COUNT {
            let moments =
                Moments { weight: 1.0, mean: random.below(999) as f64 / 7.0, squares: 0.0 };
            builder.push_leaf(node, Summary { rows: 1, stats: Stats::Numbers(moments) });
        }
        builder.take()
    });
    Ensemble::new(trees.collect()).unwrap()
}

/// A stream that cannot seek, and that fails after `capacity` bytes.
struct Pipe {
    bytes: Vec<u8>,
    capacity: usize,
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.bytes.len() + bytes.len() <= self.capacity).ok_or(io::ErrorKind::StorageFull)?;
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Pipe {
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Err(io::ErrorKind::NotSeekable.into())
    }
}

struct FailingReader;

impl Read for FailingReader {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::TimedOut.into())
    }
}

#[test]
fn stored_trees_give_the_bytes_and_importances_of_their_ensemble() {
    let ensembles = (0..30).map(|seed| generate_forest(seed).ensemble().clone());
    for mut ensemble in ensembles.chain([generate_large_ensemble()]) {
        let stored = Vec::from_iter(ensemble.trees().iter().map(|tree| encode_tree(tree).unwrap()));
        if Tree::check_shrinkage(3.0, ensemble.schema()).is_ok() {
            ensemble.set_shrinkage(3.0).unwrap();
        }
        let load_tree = |position: usize| Ok(decode_tree(&stored[position], ensemble.schema())?);
        let (header, mut output) = (EnsembleHeader::from(&ensemble), Cursor::new(Vec::new()));
        file::write_stored_model(&mut output, &header, load_tree, SectionWriter::default())
            .unwrap();
        assert!(output.into_inner() == encode_model(&ensemble, SectionWriter::default()).unwrap());

        let trees = (0..stored.len()).map(|position| load_tree(position).unwrap());
        let to_bits = |values: Vec<f64>| Vec::from_iter(values.into_iter().map(f64::to_bits));
        let importances = combine_importances(trees.map(|tree| tree.importances()));
        assert_eq!(to_bits(importances), to_bits(ensemble.importances()));
    }
}

#[test]
fn every_stream_has_the_same_bytes_and_reports_its_own_failure() {
    let ensemble = generate_large_ensemble();
    let expected = encode_model(&ensemble, SectionWriter::default()).unwrap();
    assert!(file::read_model(&mut &expected[..], &[]).unwrap().0 == ensemble);

    let mut cursor = Cursor::new(Vec::new());
    cursor.write_all(b"prefix").unwrap();
    file::write_model(&mut cursor, &ensemble, SectionWriter::default()).unwrap();
    cursor.write_all(b"suffix").unwrap();
    assert!(cursor.into_inner() == [b"prefix", &expected[..], b"suffix"].concat());

    let mut pipe = Pipe { bytes: Vec::new(), capacity: expected.len() };
    file::write_model(&mut pipe, &ensemble, SectionWriter::default()).unwrap();
    assert!(pipe.bytes == expected);
    let result = file::write_model(&mut pipe, &ensemble, SectionWriter::default());
    assert!(matches!(result, Err(StreamError::Io(_))));

    let first_part = &expected[..expected.len() * 3 / 4];
    let result = file::read_model(&mut first_part.chain(FailingReader), &[]);
    assert!(matches!(result, Err(StreamError::Io(_))));
    let message = file::decode_model(first_part, &[]).unwrap_err().to_string();
    assert!(message.contains("it is truncated"), "{message}");
}
