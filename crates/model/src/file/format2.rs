//! The sections of format 2 that hold the ensemble.

use std::borrow::Borrow;

use arboret_data::{Field, Schema};

use super::codec::{check_length, encode_record};
use super::criterion::CriterionRecord;
use super::envelope::{Destination, PayloadReader, PayloadWriter};
use super::error::{FormatError, StreamError};
use super::header::EnsembleHeader;
use super::leaf_values::LeafValuesRecord;
use super::sections::Necessity::{Optional, Required};
use super::sections::{SectionWriter, Sections};
use super::segments::TreeSource;
use super::settings::SettingsRecord;
use super::trees::{NodeBytes, TreeRecord, decode_ensemble};
use crate::{Ensemble, Tree};

const SCHEMA: &str = "schema";
/// The targets after the first. Absent if there are none.
const TARGETS: &str = "targets";
const ENCODER: &str = "encoder";
/// Absent if every leaf has its default value.
const LEAF_VALUES: &str = "leaf-values";
const SHRINKAGE: &str = "shrinkage";
const CALIBRATION: &str = "calibration";
const DECISION_RULE: &str = "decision-rule";
const MINORITY_CLASS: &str = "minority-class";
const TABLES: &str = "tables";
/// The last section, so that a reader can decode each tree as its bytes arrive.
const TREES: &str = "trees";

const TREES_RECORD: &str = "section \"trees\"";

/// A [`TreeRecord`] up to its nodes: the index, the criterion and the length of the nodes.
type TreePrefix = (usize, CriterionRecord, u64);

pub fn write_ensemble(
    destination: &mut dyn Destination,
    ensemble: &Ensemble,
    other_sections: SectionWriter,
) -> Result<(), StreamError> {
    let settings = SettingsRecord::from_ensemble(ensemble);
    let get_tree = |position: usize| Ok(&ensemble.trees()[position]);
    write_file(destination, &ensemble.into(), settings, get_tree, other_sections)
}

/// Of `header`, only the schema and the trees are used.
pub fn write_file<T: Borrow<Tree> + Send + Sync>(
    destination: &mut dyn Destination,
    header: &EnsembleHeader,
    settings: SettingsRecord,
    load_tree: impl Fn(usize) -> Result<T, StreamError> + Sync,
    other_sections: SectionWriter,
) -> Result<(), StreamError> {
    let (schema, mut sections) = (&header.schema, SectionWriter::default());
    sections.write_section(SCHEMA, Required, &(schema.features(), schema.target()));
    if schema.is_multi_output() {
        sections.write_section(TARGETS, Required, &&schema.targets()[1..]);
    }
    sections.write_section(ENCODER, Required, schema.encoder());
    sections.append_sections(other_sections);
    let leaf_values =
        header.trees.iter().enumerate().map(|(position, tree)| match tree.has_leaf_values {
            true => load_tree(position).map(|tree| LeafValuesRecord::from_tree(tree.borrow())),
            false => Ok(LeafValuesRecord::default()),
        });
    let leaf_values = Some(leaf_values.collect::<Result<Vec<_>, _>>()?);
    let leaf_values = leaf_values.filter(|records| !records.iter().all(LeafValuesRecord::is_empty));
    sections.write_if_present(LEAF_VALUES, Required, leaf_values);
    let SettingsRecord { shrinkage, calibration, decision_rule, minority_class } = settings;
    sections.write_if_present(SHRINKAGE, Required, shrinkage);
    sections.write_if_present(CALIBRATION, Required, calibration);
    sections.write_if_present(DECISION_RULE, Required, decision_rule);
    sections.write_if_present(MINORITY_CLASS, Optional, minority_class);

    let node_counts = header.trees.iter().map(|tree| tree.node_count).collect();
    let source = TreeSource { node_counts, load_tree };
    let (tables, codes) = source.build_tables(schema.features().len())?;
    sections.write_section(TABLES, Required, &tables);
    drop(tables);
    let mut writer = PayloadWriter::new(destination, &sections.into_prefix(TREES, Required))?;
    let mut buffer = Vec::new();
    encode_record(&header.trees.len(), &mut buffer);
    source.encode_trees(&codes, |position, tree, nodes| {
        let prefix: TreePrefix =
            (header.trees[position].index, tree.criterion().into(), nodes.count_bytes() as u64);
        encode_record(&prefix, &mut buffer);
        writer.append(&buffer)?;
        buffer.clear();
        nodes.segments.iter().try_for_each(|segment| writer.append(segment))
    })?;
    writer.finish()
}

pub fn read_payload(
    reader: &mut PayloadReader<'_>,
    other_tags: &[&str],
) -> Result<(Ensemble, Sections), StreamError> {
    let setting_tags = [SHRINKAGE, CALIBRATION, DECISION_RULE, MINORITY_CLASS];
    let known_tags =
        [other_tags, &setting_tags, &[SCHEMA, TARGETS, ENCODER, LEAF_VALUES, TABLES]].concat();
    Sections::read(reader, &known_tags, TREES, read_ensemble)
}

/// Reads the body of the section of trees, which `end` bytes follow.
fn read_ensemble(
    sections: &Sections,
    reader: &mut PayloadReader<'_>,
    end: u64,
) -> Result<Ensemble, StreamError> {
    let (features, target): (Vec<Field>, Field) = sections.decode_section(SCHEMA)?;
    let other_targets = sections.decode_if_present(TARGETS)?.unwrap_or_default();
    let targets = [vec![target], other_targets].concat();
    let schema =
        Schema::with_targets(features, targets).map_err(FormatError::from_invalid_value)?;
    let schema = schema.with_encoder(sections.decode_section(ENCODER)?);
    let tables = sections.decode_section(TABLES)?;
    let leaf_values = sections.decode_if_present(LEAF_VALUES)?.unwrap_or_default();
    let settings = SettingsRecord {
        shrinkage: sections.decode_if_present(SHRINKAGE)?,
        calibration: sections.decode_if_present(CALIBRATION)?,
        decision_rule: sections.decode_if_present(DECISION_RULE)?,
        minority_class: sections.decode_if_present(MINORITY_CLASS)?,
    };
    let mut remaining_count: u64 = reader.read_record(end, TREES_RECORD)?;
    let records = std::iter::from_fn(|| {
        remaining_count = remaining_count.checked_sub(1)?;
        Some(read_tree_record(reader, end).inspect_err(|_| remaining_count = 0))
    });
    let mut ensemble = decode_ensemble(records, leaf_values, schema, &tables)?;
    check_length(0, reader.count_remaining_bytes() - end, TREES_RECORD)?;
    settings.apply_to_ensemble(&mut ensemble).map_err(FormatError::from_invalid_value)?;
    Ok(ensemble)
}

fn read_tree_record(
    reader: &mut PayloadReader<'_>,
    end: u64,
) -> Result<TreeRecord<'static>, StreamError> {
    let (index, criterion, length): TreePrefix = reader.read_record(end, TREES_RECORD)?;
    check_length(length, length.min(reader.count_remaining_bytes() - end), TREES_RECORD)?;
    Ok(TreeRecord { index, criterion, nodes: NodeBytes(reader.read_bytes(length)?.into()) })
}
