//! Blocks of sparse rows to a matrix. The feature at index 7 of a file is named `x7`, whichever
//! other indices the file has.

use arboret_data::encoder::Notation;
use arboret_data::{Column, Field, Kind, Rows, Schema, SparseMatrix};

use crate::source::{LABEL_NAME, QUERY_ID_NAME, SparseBlock};
use crate::{Error, ErrorKind, Result};

pub(crate) fn format_feature_name(index: u32) -> String {
    format!("x{index}")
}

/// The inverse of [`format_feature_name`], for an index within the feature limit.
pub(crate) fn parse_feature_name(name: &str) -> Option<u32> {
    let index: u32 = name.strip_prefix('x')?.parse().ok()?;
    (index as usize <= Schema::MAX_FEATURES && format_feature_name(index) == name).then_some(index)
}

/// Maps the indices of a file to the features of a schema.
pub(crate) struct FeatureMap {
    /// The feature of each index.
    features: Vec<Option<u32>>,
    feature_count: usize,
    /// The number of non-zero values so far whose index has no feature.
    pub ignored_value_count: usize,
}

impl FeatureMap {
    /// Rejects `fields` that are not numeric, or not named after an index.
    pub fn new(fields: &[Field], notation: &Notation) -> Result<Self> {
        if notation.markers().list_values(&Kind::Numeric).any(|marker| marker == 0.0) {
            return Err(ErrorKind::ZeroMarkerInLibsvm.into());
        }
        let mut features = Vec::new();
        for (feature, Field { name, kind }) in (0..).zip(fields) {
            let index = parse_feature_name(name).filter(|_| *kind == Kind::Numeric);
            let index =
                index.ok_or_else(|| Error::from(ErrorKind::NotInLibsvm).in_column(name))? as usize;
            features.resize(features.len().max(index + 1), None);
            features[index] = Some(feature);
        }
        Ok(Self { features, feature_count: fields.len(), ignored_value_count: 0 })
    }

    /// A CSR matrix of the rows of `blocks` whose index `is_selected`. Each block is dropped once
    /// it is copied.
    pub fn create_rows(
        &mut self,
        blocks: Vec<SparseBlock>,
        is_selected: impl Fn(usize) -> bool,
    ) -> Result<Rows<'static>> {
        let capacity = blocks.iter().map(|block| block.entries.len()).sum();
        let (mut indices, mut values) =
            (Vec::with_capacity(capacity), Vec::with_capacity(capacity));
        let (mut offsets, mut first_row) = (vec![0_usize], 0);
        for block in blocks {
            for row in (0..block.lines.len()).filter(|row| is_selected(first_row + row)) {
                for &(index, value) in block.get_row(row).iter().filter(|entry| entry.1 != 0.0) {
                    match self.features.get(index as usize) {
                        Some(&Some(feature)) => {
                            indices.push(feature);
                            values.push(value);
                        }
                        _ => self.ignored_value_count += 1,
                    }
                }
                offsets.push(indices.len());
            }
            first_row += block.lines.len();
        }
        let shape = (offsets.len() - 1, self.feature_count);
        Ok(SparseMatrix::from_csr(shape, &offsets, indices, values)?.into())
    }
}

/// A part of a sparse row that prediction can copy to its output.
#[derive(Clone, Copy)]
pub(crate) enum KeptColumn {
    Label,
    QueryId,
    Feature(u32),
}

impl KeptColumn {
    /// The column `name`. The label also has the name of the target of `schema`.
    pub fn find(name: &str, schema: &Schema) -> Result<Self> {
        match (name, parse_feature_name(name), schema.targets()) {
            (_, Some(index), _) => Ok(Self::Feature(index)),
            (QUERY_ID_NAME, ..) => Ok(Self::QueryId),
            (LABEL_NAME, ..) => Ok(Self::Label),
            (.., [target]) if target.name == name => Ok(Self::Label),
            _ => Err(Error::from(ErrorKind::NotInLibsvm).in_column(name)),
        }
    }

    /// The column's text in each row of `blocks`.
    pub fn read_text(self, blocks: &[SparseBlock]) -> Column {
        let format_number = |value: f64| (!value.is_nan()).then(|| Kind::Numeric.format(value));
        let rows =
            blocks.iter().flat_map(|block| (0..block.lines.len()).map(move |row| (block, row)));
        Column::categorical(rows.map(|(block, row)| match self {
            Self::Label => format_number(block.labels[row]),
            Self::QueryId => block.query_ids[row].map(|id| id.to_string()),
            Self::Feature(index) => {
                let entry = block.get_row(row).iter().find(|entry| entry.0 == index);
                format_number(entry.map_or(0.0, |entry| entry.1))
            }
        }))
    }
}
