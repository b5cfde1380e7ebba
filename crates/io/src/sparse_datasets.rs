//! Reading a libsvm file as a dataset: for training, or in a model's schema.

use std::collections::HashSet;

use arboret_data::encoder::{Encoder, Inference, Notation, TableEncoder, Values};
use arboret_data::{Dataset, Field, Kind, Schema};

use crate::column_error::locate_data_error;
use crate::labelled::{DatasetParts, LabelledRows, require_targets};
use crate::raw_column::{ColumnContext, RawColumn};
use crate::source::SparseBlock;
use crate::sparse_rows::{FeatureMap, format_feature_name, parse_feature_name};
use crate::target::TargetReader;
use crate::{ColumnSummary, Error, ErrorKind, LeftOut, MatchSummary, OptionName, Reader, Result};
use crate::{Summary, Task, TrainOptions};

impl Reader {
    pub(crate) fn read_sparse_training(
        &mut self,
        options: &TrainOptions,
        notation: &Notation,
        max_bytes: usize,
    ) -> Result<(Dataset<'static>, Summary)> {
        let (target_name, task) = (options.target.as_str(), validate_options(options)?);
        let blocks = self.read_all_sparse_blocks(notation, max_bytes)?;
        let (labels, lines) = collect_labels(&blocks);
        let inference = &Inference::new(notation);
        let context =
            ColumnContext { name: target_name, inference, lines: &lines, is_target: true };
        let target = TargetReader { context, prefers_regression: options.prefers_regression }
            .read(RawColumn::Memory(labels), task, &options.classes)
            .map_err(|error| error.in_column(target_name))?;
        require_targets(target_name, &target.column)?;
        let targets = vec![(target_name, target.column)];
        let labelled = LabelledRows::new(&targets, lines.len(), &lines);

        let (features, left_out) = list_features(&blocks, &options.ignore)?;
        let mut feature_map = FeatureMap::new(&features, notation)?;
        let rows = feature_map.create_rows(blocks, |row| labelled.mask[row])?;
        let summarize = |Field { name, kind }: &Field| ColumnSummary {
            name: name.clone(),
            kind: kind.clone(),
            missing: 0,
        };
        let mut summaries: Vec<_> = features.iter().map(summarize).collect();
        let matrix = rows.as_sparse().expect("`create_rows` returns sparse rows");
        for (feature, value) in (0..matrix.n_rows()).flat_map(|row| matrix.get_row(row).iter()) {
            summaries[feature].missing += usize::from(value.is_nan());
        }
        let encoder = Encoder { markers: notation.markers().clone(), ..Encoder::default() };
        let data = labelled.create_dataset(DatasetParts {
            features,
            encoder,
            rows,
            targets,
            weights: None,
        })?;
        let summary = Summary {
            layout: self.layout(),
            // Only comments can hold text that depends on the encoding.
            detected_encoding: None,
            features: summaries,
            left_out,
            rows_without_target: labelled.count_dropped(),
            notes: target.notes,
            unmatched_markers: notation.list_unmatched_markers(),
            fold_keys: None,
        };
        Ok((data, summary))
    }

    pub(crate) fn read_sparse_labelled(
        &mut self,
        schema: &Schema,
        weight: Option<&str>,
    ) -> Result<(Dataset<'static>, MatchSummary)> {
        reject_option(OptionName::Weight, weight)?;
        let [Field { name: target_name, .. }] = schema.targets() else {
            return Err(Error::from(ErrorKind::NotInLibsvm).in_column(&schema.targets()[1].name));
        };
        let mut encoder = TableEncoder::new(schema, self.take_notation());
        let mut feature_map = FeatureMap::new(schema.features(), encoder.notation())?;
        let blocks = self.read_all_sparse_blocks(encoder.notation(), usize::MAX)?;
        let (labels, lines) = collect_labels(&blocks);
        let target = encoder
            .encode_target(labels)
            .map_err(|error| locate_data_error(error, &lines, true))?;
        require_targets(target_name, &target)?;
        let targets = vec![(target_name.as_str(), target)];
        let labelled = LabelledRows::new(&targets, lines.len(), &lines);
        let data = labelled.create_dataset(DatasetParts {
            features: schema.features().to_vec(),
            encoder: schema.encoder().clone(),
            rows: feature_map.create_rows(blocks, |row| labelled.mask[row])?,
            targets,
            weights: None,
        })?;
        let summary = MatchSummary {
            layout: self.layout(),
            notes: encoder.collect_notes(),
            rows_without_target: labelled.count_dropped(),
            padding_rows: 0,
            ignored_value_count: feature_map.ignored_value_count,
        };
        Ok((data, summary))
    }
}

/// Rejects the options that do not apply to a libsvm file, and returns the task that they imply.
fn validate_options(options: &TrainOptions) -> Result<Option<Task>> {
    reject_option(OptionName::Weight, options.weight.as_deref())?;
    reject_option(OptionName::GroupBy, options.group_by.as_deref())?;
    reject_option(OptionName::OrderBy, options.order_by.as_deref())?;
    reject_option(OptionName::Categorical, options.categorical.first().map(String::as_str))?;
    reject_option(OptionName::Ordinal, options.ordinal.first().map(|column| column.name.as_str()))?;
    let feature_target = Some(&options.target).filter(|name| parse_feature_name(name).is_some());
    if let Some(name) = feature_target.or(options.additional_targets.first()) {
        let expected = "one name for the label, which is the only target of a libsvm file";
        return Err(ErrorKind::InvalidOption {
            option: OptionName::Target,
            value: name.clone(),
            expected,
        }
        .into());
    }
    options.resolve_task(!options.classes.is_empty())
}

fn reject_option(option: OptionName, value: Option<&str>) -> Result<()> {
    let Some(value) = value else { return Ok(()) };
    let expected = "omitted for a libsvm file, which has only a label and numeric features";
    Err(ErrorKind::InvalidOption { option, value: value.into(), expected }.into())
}

/// The label and the line of each row.
fn collect_labels(blocks: &[SparseBlock]) -> (Values, Vec<u64>) {
    let labels: Vec<f64> = blocks.iter().flat_map(|block| &block.labels).copied().collect();
    (labels.into(), blocks.iter().flat_map(|block| &block.lines).copied().collect())
}

/// The columns that are not used, as in [`Summary::left_out`].
type ExcludedColumns = Vec<(String, LeftOut)>;

/// A feature for each index up to the largest, except the `ignored` ones. The indices start at 0
/// if that index occurs, and otherwise at 1.
fn list_features(
    blocks: &[SparseBlock],
    ignored: &[String],
) -> Result<(Vec<Field>, ExcludedColumns)> {
    let indices = blocks.iter().flat_map(|block| &block.entries).map(|&(index, _)| index);
    let (first, last) =
        indices.fold((1, 0), |(first, last), index| (index.min(first), index.max(last)));
    let find_index = |name: &String| {
        let index = parse_feature_name(name).filter(|index| (first..=last).contains(index));
        let expected = "a feature of the libsvm file, such as x1 for index 1";
        index.ok_or_else(|| ErrorKind::InvalidOption {
            option: OptionName::Ignore,
            value: name.clone(),
            expected,
        })
    };
    let ignored: HashSet<u32> = ignored.iter().map(find_index).collect::<Result<_, _>>()?;
    let (mut features, mut left_out) = (Vec::new(), Vec::new());
    for index in first..=last {
        let name = format_feature_name(index);
        match ignored.contains(&index) {
            true => left_out.push((name, LeftOut::Ignored)),
            false => features.push(Field { name, kind: Kind::Numeric }),
        }
    }
    Ok((features, left_out))
}
