//! Saving and loading a [`Model`]: the sections of `arboret-forest`, and three optional ones.

use std::path::Path;

use arboret_forest::file as forest_file;
use arboret_model::Ensemble;
use arboret_model::file::Necessity::Optional;
use arboret_model::file::{self, FormatError, SectionWriter, Sections};
use arboret_prune::Pruning;

use crate::pruning_record::{PruningRecord, ScoringRecord};
use crate::{Model, ModelParams, Result};

const PRUNING: &str = "pruning";
const SCORING: &str = "scoring";
const CLASS_FACTORS: &str = "class-factors";

impl ModelParams {
    /// Appends the sections of the pruning and the scoring.
    pub(crate) fn add_sections(&self, sections: &mut SectionWriter) {
        if self.pruning() != Pruning::None {
            sections.write_section(PRUNING, Optional, &PruningRecord(self.pruning()));
        }
        let scoring = ScoringRecord::from(self.scoring());
        if scoring != ScoringRecord::default() {
            sections.write_section(SCORING, Optional, &scoring);
        }
    }
}

impl Model {
    /// The bytes of the model file. The same model always gives the same bytes.
    ///
    /// # Errors
    ///
    /// [`FormatError::TooDeep`] if loading a tree would take memory out of proportion to the file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(file::encode_model(self.ensemble(), self.encode_sections())?)
    }

    /// Every section other than those of the ensemble.
    fn encode_sections(&self) -> SectionWriter {
        let mut sections = match self.forest() {
            Some(forest) => forest_file::encode_forest_sections(forest),
            None => forest_file::encode_training_sections(self.params().tree(), self.training()),
        };
        self.params().add_sections(&mut sections);
        if let Some(factors) = self.get_recorded_class_factors() {
            sections.write_section(CLASS_FACTORS, Optional, &factors);
        }
        sections
    }

    /// Decodes and validates a model file. It is safe to call on untrusted bytes.
    ///
    /// # Errors
    ///
    /// If `bytes` is not a valid model file of a supported version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(assemble_model(file::decode_model(bytes, &list_known_tags())?)?)
    }

    /// Writes the model file. An existing file is replaced atomically.
    ///
    /// # Errors
    ///
    /// If [`to_bytes`](Self::to_bytes) or writing fails. An existing file is then unchanged.
    #[cfg(feature = "io")]
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_to(arboret_io::OutputFile::create(path, None::<&Path>)?)
    }

    /// As [`save`](Self::save), to a file that was opened before training to validate its path.
    ///
    /// # Errors
    ///
    /// As [`save`](Self::save).
    #[cfg(feature = "io")]
    pub fn save_to(&self, mut file: arboret_io::OutputFile) -> Result<()> {
        file::write_model(&mut file, self.ensemble(), self.encode_sections())?;
        Ok(file.commit()?)
    }

    /// Reads a model file.
    ///
    /// # Errors
    ///
    /// If reading or [`from_bytes`](Self::from_bytes) fails.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Ok(file::read_file(path.as_ref(), |source| {
            Ok(assemble_model(file::read_model(source, &list_known_tags())?)?)
        })?)
    }
}

#[cfg(feature = "io")]
impl From<file::StreamError> for crate::Error {
    fn from(error: file::StreamError) -> Self {
        match error {
            file::StreamError::Io(error) => arboret_io::Error::from(error).into(),
            file::StreamError::Format(error) => error.into(),
        }
    }
}

fn list_known_tags() -> Vec<&'static str> {
    [forest_file::KNOWN_TAGS, &[PRUNING, SCORING, CLASS_FACTORS]].concat()
}

fn assemble_model((ensemble, sections): (Ensemble, Sections)) -> Result<Model, FormatError> {
    let PruningRecord(pruning) = sections.decode_if_present(PRUNING)?.unwrap_or_default();
    pruning.check().map_err(FormatError::from_invalid_value)?;
    let model = if forest_file::contains_forest(&sections) || ensemble.trees().len() > 1 {
        forest_file::decode_forest(ensemble, &sections)?.into()
    } else {
        let (params, training) = forest_file::decode_training_sections(&sections)?;
        let class_factors = sections.decode_if_present(CLASS_FACTORS)?;
        let scoring: ScoringRecord = sections.decode_if_present(SCORING)?.unwrap_or_default();
        Model::from_decoded_tree(params, ensemble, training, class_factors)
            .map_err(FormatError::from_invalid_value)?
            .with_recorded_scoring(scoring.into())
            .map_err(FormatError::from_invalid_value)?
    };
    Ok(model.with_recorded_pruning(pruning))
}
