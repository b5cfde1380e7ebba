//! Reading for a fitted model, whose schema decides each column's type.

use arboret_data::encoder::{ColumnNames, Note, TableEncoder, Values};
use arboret_data::{Column, Dataset, Field, Kind, Rows, Schema};

use crate::column_error::{ErrorList, locate_data_error};
use crate::gather::{ColumnRequest, Gathered};
use crate::labelled::{DatasetParts, LabelledRows, require_targets};
use crate::raw_column::RawColumn;
use crate::source::SparseBlock;
use crate::sparse_rows::{FeatureMap, KeptColumn};
use crate::{ErrorKind, Layout, Reader, Result};

/// About 8 MB of text. It is constant, so that the formats inferred from a batch do not depend on
/// the thread count.
const BLOCKS_PER_BATCH: usize = 32;

/// How a table was matched to a model's schema.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MatchSummary {
    /// How the file is written.
    pub layout: Layout,
    /// Unknown categories and classes, placeholders, and formats that differ from training.
    pub notes: Vec<Note>,
    /// The rows left out because they have no target, if the target was read.
    pub rows_without_target: usize,
    /// The rows of bare delimiters below the table, which get no prediction.
    pub padding_rows: usize,
    /// The non-zero values of a libsvm file whose index is not a feature of the model.
    pub ignored_value_count: usize,
}

/// Consecutive rows of a table, at least one.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The features, in the order and coding of the schema.
    pub rows: Rows<'static>,
    /// The text of each kept column.
    pub kept: Vec<Column>,
}

/// A table's rows a [`Batch`] at a time, in memory that does not grow with the file. It ends
/// after the first error.
pub struct Batches {
    reader: Reader,
    encoder: TableEncoder,
    /// The features, followed by the kept columns.
    requests: Vec<ColumnRequest>,
    /// Replaces `requests` for a libsvm file.
    sparse_request: Option<SparseRequest>,
    feature_count: usize,
    has_rows: bool,
    has_ended: bool,
}

/// The features and the kept columns of a libsvm file.
struct SparseRequest {
    feature_map: FeatureMap,
    kept: Vec<KeptColumn>,
}

impl SparseRequest {
    fn new(schema: &Schema, encoder: &TableEncoder, keep: &[String]) -> Result<Self> {
        let kept = keep.iter().map(|name| KeptColumn::find(name, schema)).collect::<Result<_>>()?;
        Ok(Self { feature_map: FeatureMap::new(schema.features(), encoder.notation())?, kept })
    }

    fn create_batch(&mut self, blocks: Vec<SparseBlock>) -> Result<Batch> {
        let kept = self.kept.iter().map(|column| column.read_text(&blocks)).collect();
        Ok(Batch { rows: self.feature_map.create_rows(blocks, |_| true)?, kept })
    }
}

impl Reader {
    /// All rows, in the order and coding of a model's schema. [`batches`](Self::batches) also
    /// reports unknown categories.
    ///
    /// # Errors
    ///
    /// If a feature's column is absent or duplicated, the rows cannot be read or parsed, or a value
    /// does not have its feature's type.
    pub fn rows(self, schema: &Schema) -> Result<Rows<'static>> {
        let mut all = self.batches(schema, &[])?;
        let batch = match &mut all.sparse_request {
            Some(request) => {
                (all.reader.read_all_sparse_blocks(all.encoder.notation(), usize::MAX))
                    .and_then(|blocks| request.create_batch(blocks))
            }
            None => (all.reader.gather_all(&all.requests, all.encoder.notation()))
                .and_then(|gathered| all.encode_batch(gathered)),
        };
        Ok(batch.map_err(|error| all.reader.locate(error))?.rows)
    }

    /// Streams the rows in a model's schema, with the text of the columns to `keep`.
    ///
    /// # Errors
    ///
    /// If the column of a feature or of a name in `keep` is absent or duplicated. Errors in the
    /// rows are returned by the iterator.
    pub fn batches(mut self, schema: &Schema, keep: &[String]) -> Result<Batches> {
        self.prepare_prediction(schema.features().iter().map(|field| field.name.as_str()));
        let encoder = TableEncoder::new(schema, self.take_notation());
        let create_requests = || {
            if self.is_sparse() {
                return Ok((Vec::new(), Some(SparseRequest::new(schema, &encoder, keep)?)));
            }
            let mut requests = self.request_fields(schema, &encoder, false)?;
            for name in keep {
                requests.push(ColumnRequest::new(self.find(name)?, true));
            }
            Ok((requests, None))
        };
        let (requests, sparse_request) = create_requests().map_err(|error| self.locate(error))?;
        Ok(Batches {
            requests,
            sparse_request,
            reader: self,
            encoder,
            feature_count: schema.features().len(),
            has_rows: false,
            has_ended: false,
        })
    }

    /// The rows that have every target, with the features of a model's schema and the weights in
    /// the column `weight`: what a model is scored or pruned on.
    ///
    /// The classes are the model's, with the same codes, followed by any that it never saw. It
    /// cannot predict those, so their rows count as wrong.
    ///
    /// # Errors
    ///
    /// As [`rows`](Self::rows), and if the target or `weight` column is absent or invalid.
    pub fn labelled(
        mut self,
        schema: &Schema,
        weight: Option<&str>,
    ) -> Result<(Dataset<'static>, MatchSummary)> {
        self.read_labelled(schema, weight).map_err(|error| self.locate(error))
    }

    fn read_labelled(
        &mut self,
        schema: &Schema,
        weight: Option<&str>,
    ) -> Result<(Dataset<'static>, MatchSummary)> {
        if self.is_sparse() {
            return self.read_sparse_labelled(schema, weight);
        }
        let mut encoder = TableEncoder::new(schema, self.take_notation());
        let mut requests = self.request_fields(schema, &encoder, true)?;
        if let Some(name) = weight {
            requests.push(ColumnRequest::new(self.find(name)?, false));
        }
        let Gathered { mut columns, lines } = self.gather_all(&requests, encoder.notation())?;
        let weight = weight.map(|name| (name, columns.pop().expect("the column was requested")));
        let target_values = columns.split_off(schema.features().len());

        let (mut targets, mut errors) = (Vec::new(), ErrorList::default());
        for (index, (field, values)) in schema.targets().iter().zip(target_values).enumerate() {
            let target = (encoder.encode_target_at(index, values))
                .map_err(|error| locate_data_error(error, &lines, true))
                .and_then(|target| require_targets(&field.name, &target).map(|()| target));
            targets.extend(errors.record(target).map(|target| (field.name.as_str(), target)));
        }
        let labelled = LabelledRows::new(&targets, lines.len(), &lines);
        labelled.require_rows()?;
        let weights = weight.and_then(|(name, values)| {
            errors.record(labelled.read_weights(
                name,
                RawColumn::Memory(values),
                encoder.notation(),
            ))
        });
        for (field, values) in schema.features().iter().zip(&columns) {
            let read_first_value = || match values {
                Values::Dictionary(dictionary) => Some(dictionary.get(0).clone()),
                _ => None,
            };
            let error = labelled.find_units_row(&field.name, read_first_value, encoder.notation());
            errors.record(error.filter(|_| field.kind.categories().is_none()).map_or(Ok(()), Err));
        }
        let columns = columns.into_iter().map(|values| values.filter_rows(&labelled.mask));
        let rows = encoder.encode(columns.collect());
        let rows = errors.record(rows.map_err(|error| locate_data_error(error, &labelled, false)));
        errors.into_result()?;

        let rows = rows.expect("its error would have been returned");
        let data = labelled.create_dataset(DatasetParts {
            features: schema.features().to_vec(),
            encoder: schema.encoder().clone(),
            rows,
            targets,
            weights,
        })?;
        let (notes, rows_without_target) = (encoder.collect_notes(), labelled.count_dropped());
        Ok((
            data,
            MatchSummary {
                layout: self.layout(),
                notes,
                rows_without_target,
                padding_rows: 0,
                ignored_value_count: 0,
            },
        ))
    }

    /// A request for each feature of the schema and, if `includes_targets`, then for its targets.
    fn request_fields(
        &self,
        schema: &Schema,
        encoder: &TableEncoder,
        includes_targets: bool,
    ) -> Result<Vec<ColumnRequest>> {
        let all_fields = || schema.features().iter().chain(schema.targets());
        self.verify_header(all_fields().map(|field| field.name.as_str()), true)?;
        let model_names = ColumnNames::new(all_fields().map(|field| &field.name));
        let request = |(index, Field { name, kind }): (usize, &Field)| {
            let column = self.find_model_column(name, &model_names)?;
            let (needs_dictionary, decimal) = (*kind != Kind::Numeric, encoder.get_decimal(index));
            Ok(ColumnRequest { column, needs_dictionary, decimal })
        };
        let field_count = if includes_targets { usize::MAX } else { schema.features().len() };
        all_fields().take(field_count).enumerate().map(request).collect()
    }
}

impl Batches {
    /// How the rows read so far were matched to the schema.
    pub fn summary(&self) -> MatchSummary {
        let (layout, notes) = (self.reader.layout(), self.encoder.collect_notes());
        MatchSummary {
            layout,
            notes,
            rows_without_target: 0,
            padding_rows: self.reader.count_padding_rows(),
            ignored_value_count: (self.sparse_request.as_ref())
                .map_or(0, |request| request.feature_map.ignored_value_count),
        }
    }

    fn read_batch(&mut self) -> Result<Option<Batch>> {
        let batch = if self.reader.is_sparse() {
            self.read_sparse_batch()?
        } else {
            self.read_dense_batch()?
        };
        self.has_rows |= batch.is_some();
        if self.has_rows { Ok(batch) } else { Err(ErrorKind::NoRows.into()) }
    }

    fn read_sparse_batch(&mut self) -> Result<Option<Batch>> {
        while let Some(request) = &mut self.sparse_request
            && let blocks =
                self.reader.read_sparse_blocks(BLOCKS_PER_BATCH, self.encoder.notation())?
            && !blocks.is_empty()
        {
            if blocks.iter().any(|block| !block.lines.is_empty()) {
                return request.create_batch(blocks).map(Some);
            }
        }
        Ok(None)
    }

    fn read_dense_batch(&mut self) -> Result<Option<Batch>> {
        for (index, request) in self.requests[..self.feature_count].iter_mut().enumerate() {
            request.decimal = self.encoder.get_decimal(index);
        }
        while let Some(gathered) =
            self.reader.gather(&self.requests, self.encoder.notation(), BLOCKS_PER_BATCH)?
        {
            if !gathered.lines.is_empty() {
                return self.encode_batch(gathered).map(Some);
            }
        }
        Ok(None)
    }

    fn encode_batch(&mut self, Gathered { mut columns, lines }: Gathered) -> Result<Batch> {
        let kept = columns.split_off(self.feature_count).into_iter();
        let kept = kept.map(|values| values.into_dictionary().into_text_column());
        let rows = self
            .encoder
            .encode(columns)
            .map_err(|error| locate_data_error(error, &lines, false))?;
        Ok(Batch { rows, kept: kept.collect::<Result<_, _>>()? })
    }
}

impl Iterator for Batches {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        if self.has_ended {
            return None;
        }
        let batch = self.read_batch().map_err(|error| self.reader.locate(error)).transpose();
        self.has_ended = !matches!(batch, Some(Ok(_)));
        batch
    }
}
