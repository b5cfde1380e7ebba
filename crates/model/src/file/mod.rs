//! The model file, as `docs/model-file.md` specifies it.
//!
//! This module encodes an [`Ensemble`] with its schema. Whatever else a model needs, such as its
//! training parameters, is stored in further tagged sections that hold serde records.
//!
//! ```
//! use arboret_model::file::{self, Necessity, SectionWriter};
//! # use arboret_model::{Criterion, Ensemble, Stats, Summary, TreeBuilder, data::Dataset};
//! # let data = Dataset::classification(ndarray::array![[0.0]], ["a"])?;
//! # let mut builder = TreeBuilder::new(data.schema().clone(), Criterion::Gini)?;
//! # builder.leaf(0, Summary { rows: 1, stats: Stats::Classes { codes: &[0], weights: &[1.0] } })?;
//! # let ensemble = Ensemble::from(builder.finish()?);
//!
//! let mut sections = SectionWriter::default();
//! sections.write_section("author", Necessity::Optional, &"Ada");
//! let bytes = file::encode_model(&ensemble, sections)?;
//!
//! let (loaded, sections) = file::decode_model(&bytes, &["author"])?;
//! assert_eq!(loaded, ensemble);
//! assert_eq!(sections.decode_section::<String>("author")?, "Ada");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod codec;
mod criterion;
mod envelope;
mod error;
mod format1;
mod format2;
mod header;
pub(crate) mod leaf_values;
mod nodes;
mod numbers;
mod sections;
mod segments;
pub(crate) mod settings;
mod storage;
pub(crate) mod trees;

use std::io::{Read, Seek, Write};

pub use self::criterion::CriterionRecord;
use self::envelope::{PayloadReader, Version, write_to_stream};
pub use self::error::{Damage, FileError, FormatError, StreamError};
pub use self::header::{EnsembleHeader, TreeHeader};
pub use self::sections::{Necessity, SectionWriter, Sections};
use self::settings::SettingsRecord;
pub use self::storage::{read_file, write_file};
pub use self::trees::{decode_tree, encode_tree};
use crate::{Ensemble, Tree};

/// The bytes of a model file that holds `ensemble` and the caller's `sections`. They do not depend
/// on the thread count.
///
/// # Errors
///
/// [`FormatError::TooDeep`] if loading a tree would take memory out of proportion to the file, and
/// [`FormatError::OutOfMemory`] if the bytes cannot be allocated.
pub fn encode_model(ensemble: &Ensemble, sections: SectionWriter) -> Result<Vec<u8>, FormatError> {
    let mut bytes = Vec::new();
    format2::write_ensemble(&mut bytes, ensemble, sections)
        .map_err(StreamError::into_format_error)?;
    Ok(bytes)
}

/// Writes the bytes of [`encode_model`] to `output`, a few trees at a time. It seeks backwards to
/// write two lengths, so a file must not be in append mode. If `output` cannot report its position,
/// as a pipe cannot, all bytes are buffered.
///
/// # Errors
///
/// As [`encode_model`], or if `output` fails.
pub fn write_model(
    output: &mut (impl Write + Seek),
    ensemble: &Ensemble,
    sections: SectionWriter,
) -> Result<(), StreamError> {
    write_to_stream(output, |destination| format2::write_ensemble(destination, ensemble, sections))
}

/// As [`write_model`], for trees that are not in memory. `load_tree` returns the tree at a position
/// of `header.trees`, and can be called several times for each. The shrinkage of its result is
/// ignored. Large trees are loaded one at a time.
///
/// # Errors
///
/// As [`write_model`], if `load_tree` fails, or if an ensemble cannot have that number of trees.
pub fn write_stored_model(
    output: &mut (impl Write + Seek),
    header: &EnsembleHeader,
    load_tree: impl Fn(usize) -> Result<Tree, StreamError> + Sync,
    sections: SectionWriter,
) -> Result<(), StreamError> {
    Ensemble::check_tree_count(header.trees.len()).map_err(FormatError::from_invalid_value)?;
    let settings = SettingsRecord::from_header(header, &load_tree(0)?);
    write_to_stream(output, |destination| {
        format2::write_file(destination, header, settings, load_tree, sections)
    })
}

/// The ensemble in a model file of any supported version, and the other sections, undecoded.
/// `known_tags` lists the sections that the caller can decode.
///
/// # Errors
///
/// If `bytes` is not a valid model file, has a required section that is not in `known_tags`, or
/// holds a model that cannot be allocated.
pub fn decode_model(
    mut bytes: &[u8],
    known_tags: &[&str],
) -> Result<(Ensemble, Sections), FormatError> {
    read_model(&mut bytes, known_tags).map_err(StreamError::into_format_error)
}

/// As [`decode_model`], from a stream. Each thread holds the bytes of one tree at a time.
///
/// # Errors
///
/// As [`decode_model`], or if `source` fails.
pub fn read_model(
    source: &mut (impl Read + Send),
    known_tags: &[&str],
) -> Result<(Ensemble, Sections), StreamError> {
    let (version, mut reader) = PayloadReader::open(source)?;
    let result = match version {
        Version::One => reader
            .read_bytes(reader.count_remaining_bytes())
            .and_then(|payload| Ok(format1::decode_payload(&payload)?)),
        Version::Two => format2::read_payload(&mut reader, known_tags),
    };
    // A wrong length or checksum is the cause of any error in the payload, so it takes precedence.
    if !matches!(result, Err(StreamError::Io(_))) {
        reader.finish()?;
    }
    result
}
