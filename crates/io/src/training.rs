//! Reading for training, where the values decide each column's type.

use arboret_data::encoder::{
    DeclaredType, Inference, InferredTable, Notation, Note, SimilarSpellings,
};
use arboret_data::{Dataset, Field, Kind};
use arboret_disk::{AnyDataset, DiskDataset, FitCost, Resources};
use rayon::prelude::*;

use crate::column_error::ErrorList;
use crate::gather::ColumnRequest;
use crate::identifiers::{
    classify_numbers, is_generated_name, is_r_generated_name, is_row_number_subset,
};
use crate::labelled::{LabelledRows, require_targets};
use crate::raw_column::{ColumnContext, EncodedColumn, RawColumn, RawTable};
use crate::roles::Role;
use crate::spill::budget::Job;
use crate::spill::workspace::Workspace;
use crate::target::{TargetReader, require_one_task};
use crate::{ErrorKind, Layout, LeftOut, ReadObserver, Reader, Result, Task, TrainOptions};

/// How a training table was interpreted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// How the file is written.
    pub layout: Layout,
    /// The text encoding, if it is a legacy encoding that was detected and not given.
    pub detected_encoding: Option<&'static str>,
    /// The features, in the order of the schema.
    pub features: Vec<ColumnSummary>,
    /// The columns that are not used, in file order.
    pub left_out: Vec<(String, LeftOut)>,
    /// The rows left out because they have no target.
    pub rows_without_target: usize,
    /// Units, placeholders, centuries and merged spellings that the encoder applied.
    pub notes: Vec<Note>,
    /// The declared missing markers that match no cell.
    pub unmatched_markers: Vec<String>,
    /// For each row of the dataset, the index of its group under
    /// [`group_by`](TrainOptions::group_by), or its sort key under
    /// [`order_by`](TrainOptions::order_by). No key is NaN.
    pub fold_keys: Option<Vec<f64>>,
}

/// How a feature was interpreted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColumnSummary {
    /// Its name.
    pub name: String,
    /// What it holds, with its categories.
    pub kind: Kind,
    /// The rows in which it has no value.
    pub missing: usize,
}

/// A column that may become a feature.
struct Candidate {
    column: usize,
    declared: DeclaredType,
    is_excludable: bool,
    /// Whether it has the name and the position of an index that R saved and read again.
    may_be_r_index: bool,
}

enum Outcome<'a> {
    Feature { column: Box<EncodedColumn<'a>>, missing_count: usize },
    LeftOut(LeftOut),
}

impl Reader {
    /// A dataset that predicts this column from the others. Identifiers and rows without a
    /// target are left out; [`training`](Self::training) reports them.
    ///
    /// # Errors
    ///
    /// As [`training`](Self::training).
    pub fn target(self, name: &str) -> Result<Dataset<'static>> {
        Ok(self.training(&TrainOptions::new(name))?.0)
    }

    /// A dataset for training, and how the table was interpreted.
    ///
    /// # Errors
    ///
    /// If the rows cannot be read or parsed, `options` names an unknown column or gives one two
    /// roles, or the task or a column's type is ambiguous. [`ErrorKind::Several`] lists the errors
    /// of several columns.
    pub fn training(mut self, options: &TrainOptions) -> Result<(Dataset<'static>, Summary)> {
        let notation = self.take_notation();
        match self.read_training(options, &notation, None).map_err(|error| self.locate(error))? {
            (AnyDataset::Memory(data), summary) => Ok((data, summary)),
            (AnyDataset::Disk(_), _) => unreachable!("only a table with a limit is spilled"),
        }
    }

    /// As [`training`](Self::training), within the memory limit of `resources`. If the table and the
    /// fit that `cost` describes exceed it, the features are written to scratch files. The schema,
    /// the values and the summary are the same either way.
    ///
    /// # Errors
    ///
    /// As [`training`](Self::training). [`ErrorKind::Disk`] if the limit or the free disk space is
    /// too low for the job, or if the job does not fit in memory and cannot run on disk.
    /// [`ErrorKind::Cancelled`] if `observer` cancels.
    pub fn read_training_within(
        mut self,
        options: &TrainOptions,
        resources: &Resources,
        cost: &dyn FitCost,
        observer: &dyn ReadObserver,
    ) -> Result<(AnyDataset<'static>, Summary)> {
        let (notation, workspace) = (self.take_notation(), Workspace::new(resources, observer));
        let result = self.read_training(options, &notation, Some((&workspace, cost)));
        workspace.check().and(result).map_err(|error| self.locate(error))
    }

    fn read_training(
        &mut self,
        options: &TrainOptions,
        notation: &Notation,
        limit: Option<(&Workspace<'_>, &dyn FitCost)>,
    ) -> Result<(AnyDataset<'static>, Summary)> {
        if self.is_sparse() {
            let max_bytes =
                limit.map_or(usize::MAX, |(workspace, _)| workspace.resources.get_working_bytes());
            let (data, summary) = self.read_sparse_training(options, notation, max_bytes)?;
            return Ok((AnyDataset::Memory(data), summary));
        }
        self.verify_header(options.list_targets(), false)?;
        let (roles, task) = self.assign_roles(options)?;
        let target_columns = self.find_targets(options)?;
        let has_declared_classes = (target_columns.iter())
            .any(|&column| self.get_declared_type(column) != DeclaredType::Inferred);
        let task = task.or(has_declared_classes.then_some(Task::Classification));
        let weight_column = options.weight.as_ref().map(|name| self.find(name)).transpose()?;
        let mut left_out = Vec::new();
        let fold_column = self.find_fold_column(options, &roles)?;
        let key_only_column = fold_column.as_ref().filter(|fold| !fold.is_included);
        let key_only_column = key_only_column.map(|fold| fold.request.column);
        let candidates = self.list_candidates(options, &roles, key_only_column, &mut left_out)?;
        let requests: Vec<ColumnRequest> = (candidates.iter())
            .map(|feature| (feature.column, feature.declared != DeclaredType::Inferred))
            .chain(weight_column.map(|column| (column, false)))
            .chain(
                target_columns.iter().map(|&column| (column, task == Some(Task::Classification))),
            )
            .map(|(column, needs_dictionary)| ColumnRequest::new(column, needs_dictionary))
            .chain(fold_column.as_ref().map(|fold| fold.request))
            .collect();
        let RawTable { mut columns, lines, row_count, is_spilled } = match limit {
            None => self.gather_all(&requests, notation)?.into(),
            Some((workspace, cost)) => {
                let job = Job {
                    cost,
                    feature_count: candidates.len(),
                    target_count: target_columns.len(),
                    has_weights: weight_column.is_some(),
                    has_fold_keys: fold_column.is_some(),
                    task,
                    prefers_regression: options.prefers_regression,
                };
                self.gather_within(requests, notation, job, workspace)?
            }
        };

        let (names, mut errors) = (self.names(), ErrorList::default());
        let mut inference = Inference::new(notation);
        if options.merge_spellings {
            inference.similar_spellings = SimilarSpellings::Merge;
        } else if options.report_spellings {
            inference.similar_spellings = SimilarSpellings::Report;
        }
        let fold_values = fold_column.as_ref().and_then(|_| columns.pop());
        let target_values = columns.split_off(columns.len() - target_columns.len());
        let (mut targets, mut formats, mut target_notes) = (Vec::new(), Vec::new(), Vec::new());
        for (&column, values) in target_columns.iter().zip(target_values) {
            let (name, prefers_regression) = (names[column].as_str(), options.prefers_regression);
            let context =
                ColumnContext { name, inference: &inference, lines: &*lines, is_target: true };
            let target = TargetReader { context, prefers_regression }
                .read(values, task, &options.classes)
                .and_then(|target| require_targets(name, &target.column).map(|()| target));
            if let Some(target) = errors.record(target.map_err(|error| error.in_column(name))) {
                targets.push((name, target.column));
                formats.push((name, target.format));
                target_notes.extend(target.notes);
            }
        }
        errors.record(require_one_task(&targets));
        let labelled = LabelledRows::new(&targets, row_count, &*lines);
        labelled.require_rows()?;
        let weights = weight_column.and_then(|column| {
            let values = columns.pop().expect("the column was requested");
            errors.record(labelled.read_weights(&names[column], values, notation))
        });
        let fold_keys = fold_column.zip(fold_values).and_then(|(fold, values)| {
            let RawColumn::Memory(values) = values else {
                unreachable!("fold keys are not spilled")
            };
            errors.record(fold.read_keys(
                &names[fold.request.column],
                values,
                &labelled,
                &inference,
            ))
        });
        let read = |(values, candidate): (_, &Candidate)| {
            read_feature(&names[candidate.column], values, candidate, &labelled, &inference)
        };
        let outcomes: Vec<_> = columns.into_par_iter().zip(&candidates).map(read).collect();
        let (mut features, mut inferred, mut disk_columns) = (Vec::new(), Vec::new(), Vec::new());
        for (outcome, candidate) in outcomes.into_iter().zip(&candidates) {
            match errors.record(outcome) {
                Some(Outcome::LeftOut(reason)) => left_out.push((candidate.column, reason)),
                Some(Outcome::Feature { column, missing_count }) => {
                    let Field { name, kind } = column.inferred.field.clone();
                    features.push(ColumnSummary { name, kind, missing: missing_count });
                    inferred.push(column.inferred);
                    disk_columns.extend(column.spilled.map(|numbers| numbers.column));
                }
                None => {}
            }
        }
        errors.into_result()?;

        left_out.sort_by_key(|(column, _)| *column);
        let left_out: Vec<_> =
            left_out.into_iter().map(|(column, reason)| (names[column].clone(), reason)).collect();
        if let ([], [(name, reason), ..]) = (&features[..], &left_out[..]) {
            return Err(ErrorKind::NoFeatures(format!("{name:?} ({reason})")).into());
        }
        let InferredTable { features: fields, mut encoder, rows, mut notes } =
            inference.assemble(inferred, if is_spilled { 0 } else { labelled.row_count })?;
        formats.into_iter().for_each(|(name, format)| encoder.set_format(name, format));
        notes.extend(target_notes);
        let labels = labelled.create_labels(fields, encoder, targets, weights)?;
        let data = match limit.filter(|_| is_spilled) {
            Some((workspace, _)) => {
                AnyDataset::Disk(DiskDataset::new(labels, disk_columns, workspace.resources)?)
            }
            None => AnyDataset::Memory(Dataset::from_parts(labels, rows)?),
        };
        let summary = Summary {
            layout: self.layout(),
            detected_encoding: self.get_detected_encoding(),
            features,
            left_out,
            rows_without_target: labelled.count_dropped(),
            notes,
            unmatched_markers: notation.list_unmatched_markers(),
            fold_keys,
        };
        Ok((data, summary))
    }

    /// The columns to read as features. Those that need not be read are added to `left_out`.
    fn list_candidates(
        &self,
        options: &TrainOptions,
        roles: &[Role],
        key_only_column: Option<usize>,
        left_out: &mut Vec<(usize, LeftOut)>,
    ) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        // Each `write.csv` puts one more index before the other columns.
        let index_column_count = (self.names().iter().enumerate())
            .take_while(|&(column, name)| {
                self.is_unnamed(column) || self.is_saved_index(column) || is_r_generated_name(name)
            })
            .count();
        for (column, (role, name)) in roles.iter().zip(self.names()).enumerate() {
            match role {
                Role::Target | Role::Weight => {}
                Role::Ignored => left_out.push((column, LeftOut::Ignored)),
                _ if key_only_column == Some(column) => left_out.push((column, LeftOut::FoldKey)),
                Role::Inferred if self.is_unnamed(column) && !options.include_all => {
                    left_out.push((column, LeftOut::Unnamed));
                }
                Role::Inferred
                    if (is_generated_name(name) && !options.include_all)
                        || self.is_saved_index(column) =>
                {
                    left_out.push((column, LeftOut::SavedIndex));
                }
                _ => {
                    self.find(name)?;
                    let declared_by_file =
                        (!options.ignore_declared_types).then(|| self.get_declared_type(column));
                    let declared = role.get_declared_type(declared_by_file.unwrap_or_default());
                    candidates.push(Candidate {
                        column,
                        declared,
                        is_excludable: *role == Role::Inferred && !options.include_all,
                        may_be_r_index: column < index_column_count,
                    });
                }
            }
        }
        Ok(candidates)
    }
}

fn read_feature<'a>(
    name: &str,
    values: RawColumn<'a>,
    Candidate { declared, is_excludable, may_be_r_index, .. }: &Candidate,
    labelled: &'a LabelledRows<'_>,
    inference: &Inference<'_>,
) -> Result<Outcome<'a>> {
    // Test for a row counter before filtering: dropping rows without a target would leave gaps.
    if let (Some(numbers), true) = (values.as_numbers(), is_excludable)
        && let Some(reason) = classify_numbers(name, numbers).or_else(|| {
            (*may_be_r_index && is_row_number_subset(numbers)).then_some(LeftOut::SavedIndex)
        })
    {
        return Ok(Outcome::LeftOut(reason));
    }
    let context = ColumnContext { name, inference, lines: labelled, is_target: false };
    let units_row =
        labelled.find_units_row(name, || values.read_first_value(), inference.notation());
    let mut values = values.filter_rows(labelled.get_partial_mask());
    let ordered = match declared {
        DeclaredType::Inferred => values.infer_ordered(context, false)?,
        _ => None,
    };
    let may_be_identifier = *is_excludable && !matches!(declared, DeclaredType::Ordinal(_));
    let column = match ordered {
        None => values.infer_categorical(context, declared, may_be_identifier)?,
        column => column,
    };
    let Some(column) = column else { return Ok(Outcome::LeftOut(LeftOut::Identifier)) };
    let (kind, missing_count) = (&column.inferred.field.kind, column.numbers().count_missing());
    let is_empty = missing_count == labelled.row_count;
    if let Some(error) = units_row.filter(|_| !is_empty && kind.categories().is_none()) {
        return Err(error);
    }
    let reason = match kind {
        _ if !is_excludable => None,
        _ if is_empty => Some(LeftOut::Empty),
        Kind::Numeric if column.inferred.format.unit.is_none() => {
            classify_numbers(name, column.numbers())
        }
        _ => None,
    };
    Ok(reason.map_or_else(
        || Outcome::Feature { column: column.into(), missing_count },
        Outcome::LeftOut,
    ))
}
