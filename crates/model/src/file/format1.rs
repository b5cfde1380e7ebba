//! The migration of format 1, whose payload is a sequence of records with no tags or lengths.
//!
//! Its records of training have the same encoding as the bodies of the format 2 sections that
//! replace them. They are parsed only to find where they end, and returned as those sections.

use arboret_data::Schema;
use arboret_data::encoder::{Encoder, MissingMarkers, UnknownRouting};
use serde::Deserialize;

use super::codec::{decode_prefix, decode_record};
use super::error::{Damage, FormatError};
use super::sections::Sections;
use super::trees::{TreeRecord, decode_ensemble};
use crate::Ensemble;

const RECORD_NAME: &str = "its format 1 payload";

pub fn decode_payload(mut payload: &[u8]) -> Result<(Ensemble, Sections), FormatError> {
    let (input, mut sections) = (&mut payload, Sections::default());
    let (features, target, markers): (_, _, Vec<&str>) = decode_prefix(input, RECORD_NAME)?;
    let encoder = Encoder {
        markers: MissingMarkers::new(markers, None::<&str>),
        unknown_routing: UnknownRouting::AsMissing,
        ..Encoder::default()
    };
    let schema = Schema::new(features, target).map_err(FormatError::from_invalid_value)?;

    sections.insert_body("tree-parameters", take_record::<layout::TreeParameters<'_>>(input)?);
    let is_forest: bool = decode_prefix(input, RECORD_NAME)?;
    if is_forest {
        sections.insert_body("forest-parameters", take_record::<layout::ForestParameters>(input)?);
    }
    sections.insert_body("training", take_record::<layout::Training>(input)?);
    let (tables, trees): (_, Vec<_>) = decode_prefix(input, RECORD_NAME)?;
    decode_record::<layout::Pruning>(input, RECORD_NAME)?;
    sections.insert_body("pruning", input);

    let trees = trees.into_iter().enumerate();
    let trees = trees.map(|(index, (criterion, nodes))| TreeRecord { index, criterion, nodes });
    let schema = schema.with_encoder(encoder);
    Ok((decode_ensemble(trees.map(Ok::<_, FormatError>), Vec::new(), schema, &tables)?, sections))
}

/// Advances `input` past a record of type `T`, and returns the record's bytes.
fn take_record<'a, T: Deserialize<'a>>(input: &mut &'a [u8]) -> Result<&'a [u8], Damage> {
    let start = *input;
    decode_prefix::<T>(input, RECORD_NAME)?;
    Ok(&start[..start.len() - input.len()])
}

/// The encodings of the records, whose fields `docs/model-file.md` names.
#[expect(dead_code, reason = "only the encoded length of each record is used")]
mod layout {
    use serde::Deserialize;

    use crate::file::criterion::CriterionRecord;

    /// The index of an enum variant that has no fields.
    type UnitVariant = u32;

    pub type TreeParameters<'a> = (
        (Option<CriterionRecord>, UnitVariant, Option<u64>),
        (Amount, Amount, f64, f64),
        (Option<MaxFeatures>, Option<u64>, ClassWeight<'a>, u64, u64),
    );
    pub type ForestParameters = (UnitVariant, Option<Amount>, bool);
    pub type Training = (u64, u64, u32, Option<f64>);

    #[derive(Deserialize)]
    pub enum Amount {
        Count(u64),
        Fraction(f64),
    }

    #[derive(Deserialize)]
    pub enum MaxFeatures {
        All,
        Sqrt,
        Log2,
        Third,
        Count(u64),
        Fraction(f64),
    }

    #[derive(Deserialize)]
    pub enum ClassWeight<'a> {
        Uniform,
        Balanced,
        BalancedSubsample,
        Given(#[serde(borrow)] Vec<(&'a str, f64)>),
    }

    #[derive(Deserialize)]
    pub enum Pruning {
        None,
        Collapse,
        CostComplexity(UnitVariant, Alpha),
        ReducedError(f64),
        PreValidation(f64),
        ErrorBased(f64, bool),
        Mdl,
        MergeSiblings,
    }

    #[derive(Deserialize)]
    pub enum Alpha {
        Fixed(f64),
        CrossValidated(u64, UnitVariant),
    }
}
