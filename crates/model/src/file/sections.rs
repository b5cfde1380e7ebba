//! The framing of a format 2 payload: a list of tagged, length-prefixed sections.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::codec::{decode_record, encode_record};
use super::envelope::PayloadReader;
use super::error::{Damage, FormatError, StreamError};

/// What a reader does with a section whose tag it does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Necessity {
    /// It skips the section.
    Optional,
    /// It rejects the file.
    Required,
}

#[derive(Serialize, Deserialize)]
struct Header<T> {
    tag: T,
    necessity: Necessity,
    /// Fixed-width, so that it can be filled in after the body is written.
    body_length: [u8; 8],
}

/// Builds a payload, one section at a time.
#[derive(Debug, Default)]
pub struct SectionWriter {
    payload: Vec<u8>,
}

impl SectionWriter {
    /// Appends a section. `tag` must be unique in the file; `schema`, `targets`, `encoder`,
    /// `leaf-values`, `shrinkage`, `calibration`, `decision-rule`, `minority-class`, `tables` and
    /// `trees` are reserved.
    ///
    /// # Panics
    ///
    /// If bincode cannot serialise `body`, as with a sequence of unknown length.
    pub fn write_section(&mut self, tag: &str, necessity: Necessity, body: &impl Serialize) {
        encode_record(&Header { tag, necessity, body_length: [0; 8] }, &mut self.payload);
        let body_start = self.payload.len();
        encode_record(body, &mut self.payload);
        let body_length = ((self.payload.len() - body_start) as u64).to_le_bytes();
        self.payload[body_start - body_length.len()..body_start].copy_from_slice(&body_length);
    }

    pub(super) fn write_if_present(
        &mut self,
        tag: &str,
        necessity: Necessity,
        body: Option<impl Serialize>,
    ) {
        if let Some(body) = body {
            self.write_section(tag, necessity, &body);
        }
    }

    pub(super) fn append_sections(&mut self, other: Self) {
        self.payload.extend(other.payload);
    }

    /// The sections, and the header of a last one with this `tag`, up to its length field.
    pub(super) fn into_prefix(mut self, tag: &str, necessity: Necessity) -> Vec<u8> {
        self.write_section(tag, necessity, &());
        self.payload.truncate(self.payload.len() - size_of::<u64>());
        self.payload
    }
}

/// The undecoded bodies of the sections of a payload, by tag.
#[derive(Debug, Default)]
pub struct Sections {
    bodies: BTreeMap<String, Vec<u8>>,
}

impl Sections {
    /// Reads all sections. That of `streamed_tag` is not kept: `read_streamed` consumes its body,
    /// given the earlier sections and the number of bytes after it. No section of `known_tags` may
    /// follow it.
    pub(super) fn read<T>(
        reader: &mut PayloadReader<'_>,
        known_tags: &[&str],
        streamed_tag: &str,
        read_streamed: impl Fn(&Self, &mut PayloadReader<'_>, u64) -> Result<T, StreamError>,
    ) -> Result<(T, Self), StreamError> {
        let mut sections = Self::default();
        let (mut streamed, mut misordered_tag) = (None, None);
        while reader.count_remaining_bytes() > 0 {
            let Header::<String> { tag, necessity, body_length } =
                reader.read_record(0, "a section header")?;
            let body_length = u64::from_le_bytes(body_length);
            let Some(end) = reader.count_remaining_bytes().checked_sub(body_length) else {
                return Err(Damage::TruncatedSection(tag).into());
            };
            let is_known = tag == streamed_tag || known_tags.contains(&&*tag);
            if !is_known && necessity == Necessity::Required {
                return Err(FormatError::UnknownSection(tag).into());
            } else if sections.contains(&tag) {
                return Err(Damage::DuplicateSection(tag).into());
            } else if is_known && streamed.is_some() {
                misordered_tag.get_or_insert_with(|| tag.clone());
            }
            let body = if tag == streamed_tag {
                // An invalid body is reported last, as an error in a later header may explain it.
                streamed = Some(match read_streamed(&sections, reader, end) {
                    Err(StreamError::Io(error)) => return Err(error.into()),
                    result => result,
                });
                reader.skip_until(end)?;
                Vec::new()
            } else {
                reader.read_bytes(body_length)?
            };
            sections.bodies.insert(tag, body);
        }
        match (misordered_tag, streamed) {
            (Some(tag), _) => Err(Damage::MisorderedSection(tag).into()),
            (None, None) => Err(Damage::MissingSection(streamed_tag.into()).into()),
            (None, Some(result)) => Ok((result?, sections)),
        }
    }

    pub(super) fn insert_body(&mut self, tag: &str, body: &[u8]) {
        self.bodies.insert(tag.into(), body.into());
    }

    /// Whether the file has a section with this `tag`.
    pub fn contains(&self, tag: &str) -> bool {
        self.bodies.contains_key(tag)
    }

    /// Decodes a section that may be absent. No allocation is out of proportion to its length.
    ///
    /// # Errors
    ///
    /// If the body is not exactly one record of type `T`.
    pub fn decode_if_present<T: DeserializeOwned>(
        &self,
        tag: &str,
    ) -> Result<Option<T>, FormatError> {
        let decode_body = |body: &Vec<u8>| decode_record(body, format_args!("section {tag:?}"));
        Ok(self.bodies.get(tag).map(decode_body).transpose()?)
    }

    /// Decodes a section that must be present.
    ///
    /// # Errors
    ///
    /// If it is absent, or its body is not exactly one record of type `T`.
    pub fn decode_section<T: DeserializeOwned>(&self, tag: &str) -> Result<T, FormatError> {
        self.decode_if_present(tag)?.ok_or_else(|| Damage::MissingSection(tag.into()).into())
    }
}
