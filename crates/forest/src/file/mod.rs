//! Saving and loading a [`Forest`], and the sections of the model file that describe training.
//!
//! The free functions are for crates that store further sections, or a single tree, in a file.

pub(crate) mod leaf_targets;
pub(crate) mod params;
pub(crate) mod training;

use std::path::Path;

use arboret_model::Ensemble;
use arboret_model::file::Necessity::{Optional, Required};
use arboret_model::file::{self, FileError, FormatError, SectionWriter, Sections};
use arboret_tree::TreeParams;

use self::leaf_targets::LeafTargetsRecord;
use self::params::{ForestRecord, SmoothingRecord};
pub use self::params::{MonotonicRecord, TreeParamsRecord};
use self::training::{SketchRecord, TrainingRecord};
use crate::{Forest, Training};

const TREE_PARAMETERS: &str = "tree-parameters";
const FOREST_PARAMETERS: &str = "forest-parameters";
const SMOOTHING_PARAMETERS: &str = "smoothing-parameters";
const MONOTONIC: &str = "monotonic";
const LEAF_TARGETS: &str = "leaf-targets";
const TRAINING: &str = "training";
const ROW_SKETCHES: &str = "row-sketches";

/// The tags of the sections that this crate decodes.
pub const KNOWN_TAGS: &[&str] = &[
    TREE_PARAMETERS,
    FOREST_PARAMETERS,
    SMOOTHING_PARAMETERS,
    MONOTONIC,
    LEAF_TARGETS,
    TRAINING,
    ROW_SKETCHES,
];

/// Whether `sections` belong to a forest, and not to a single tree.
pub fn contains_forest(sections: &Sections) -> bool {
    sections.contains(FOREST_PARAMETERS)
}

/// Encodes the sections that both a single tree and a forest have.
pub fn encode_training_sections(params: &TreeParams, training: &Training) -> SectionWriter {
    let mut writer = SectionWriter::default();
    let (record, monotonic) = TreeParamsRecord::from(params).replace_monotonic(());
    writer.write_section(TREE_PARAMETERS, Required, &record);
    if !params.monotonic.is_empty() {
        writer.write_section(MONOTONIC, Required, &monotonic);
    }
    writer.write_section(TRAINING, Required, &TrainingRecord::from(training));
    if !training.sketches.is_empty() {
        writer.write_section(ROW_SKETCHES, Optional, &SketchRecord::encode_all(training));
    }
    writer
}

/// The inverse of [`encode_training_sections`].
///
/// # Errors
///
/// If a section is missing or invalid.
pub fn decode_training_sections(
    sections: &Sections,
) -> Result<(TreeParams, Training), FormatError> {
    let params: TreeParamsRecord<()> = sections.decode_section(TREE_PARAMETERS)?;
    let monotonic: MonotonicRecord = sections.decode_if_present(MONOTONIC)?.unwrap_or_default();
    let (params, ()) = params.replace_monotonic(monotonic);
    let training: TrainingRecord = sections.decode_section(TRAINING)?;
    let sketches = sections.decode_if_present(ROW_SKETCHES)?.unwrap_or_default();
    Ok((params.into(), training.into_training(sketches)))
}

/// Encodes every section of `forest` other than those of its ensemble.
pub fn encode_forest_sections(forest: &Forest) -> SectionWriter {
    let mut writer = encode_training_sections(&forest.params().tree, forest.training());
    writer.write_section(FOREST_PARAMETERS, Required, &ForestRecord::from(forest.params()));
    if let Some(record) = SmoothingRecord::from_params(forest.params()) {
        writer.write_section(SMOOTHING_PARAMETERS, Required, &record);
    }
    if let Some(record) = LeafTargetsRecord::from_forest(forest) {
        writer.write_section(LEAF_TARGETS, Optional, &record);
    }
    writer
}

/// The forest of a decoded `ensemble`, and of `sections` from [`encode_forest_sections`].
///
/// # Errors
///
/// If a section is missing or invalid.
pub fn decode_forest(ensemble: Ensemble, sections: &Sections) -> Result<Forest, FormatError> {
    let (tree_params, training) = decode_training_sections(sections)?;
    let record: ForestRecord = sections.decode_section(FOREST_PARAMETERS)?;
    let smoothing = sections.decode_if_present(SMOOTHING_PARAMETERS)?.unwrap_or_default();
    let forest =
        Forest::from_ensemble(record.into_params(tree_params, smoothing), ensemble, training);
    match sections.decode_if_present::<LeafTargetsRecord>(LEAF_TARGETS)? {
        Some(record) => record.attach_to_forest(forest).map_err(FormatError::from_invalid_value),
        None => Ok(forest),
    }
}

impl Forest {
    /// The bytes of the model file, which `arboret::Model` and the command line also read.
    ///
    /// # Errors
    ///
    /// [`FormatError::TooDeep`] if loading a tree would take memory out of proportion to the file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, FormatError> {
        file::encode_model(self.ensemble(), encode_forest_sections(self))
    }

    /// Decodes and validates a model file. If the trees were pruned, they stay so, but the pruning
    /// method is not loaded and does not apply to added trees.
    ///
    /// # Errors
    ///
    /// If `bytes` is not a valid model file, or holds a single tree.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        Self::from_decoded(file::decode_model(bytes, KNOWN_TAGS)?)
    }

    fn from_decoded((ensemble, sections): (Ensemble, Sections)) -> Result<Self, FormatError> {
        if !contains_forest(&sections) && ensemble.trees().len() == 1 {
            return Err(FormatError::WrongKind { found: "a single tree", expected: "a forest" });
        }
        decode_forest(ensemble, &sections)
    }

    /// Writes the model file. An existing file is replaced atomically.
    ///
    /// ```
    /// use arboret_forest::{Dataset, Forest, ForestParams, ndarray::array};
    ///
    /// let data = Dataset::regression(array![[0.0], [1.0], [2.0]], &[5.0, 7.0, 9.0])?;
    /// let forest = ForestParams::new().fit(&data)?;
    /// # let directory = tempfile::tempdir()?;
    /// # let path = directory.path().join("forest.arboret");
    /// forest.save(&path)?;
    /// assert_eq!(Forest::load(&path)?.predict(&data)?, forest.predict(&data)?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If [`to_bytes`](Self::to_bytes) or writing fails. An existing file is then unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        file::write_file(path.as_ref(), |output| {
            file::write_model(output, self.ensemble(), encode_forest_sections(self))
        })
    }

    /// Reads a model file.
    ///
    /// # Errors
    ///
    /// If reading or [`from_bytes`](Self::from_bytes) fails.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, FileError> {
        file::read_file(path.as_ref(), |source| {
            Ok(Self::from_decoded(file::read_model(source, KNOWN_TAGS)?)?)
        })
    }
}
