//! The columns that a model reads and predicts.

use std::collections::HashSet;
use std::ops::Range;

use crate::encoder::{Encoder, LabelType};
use crate::{Error, Field, Levels, Result};

/// The features and the targets that a model was trained on, and how their values are read.
#[derive(Clone, Debug)]
pub struct Schema {
    features: Vec<Field>,
    /// At least one; all numeric or all categorical.
    targets: Vec<Field>,
    /// The first output of each target, and then the number of outputs.
    output_starts: Vec<usize>,
    encoder: Encoder,
}

/// Schemas are equal if encoded rows mean the same in both, however their text was written.
impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        (&self.features, &self.targets) == (&other.features, &other.targets)
    }
}

impl Eq for Schema {}

impl Schema {
    /// The maximum number of features in a schema.
    pub const MAX_FEATURES: usize = 1_000_000;
    /// The maximum number of classes in a target.
    pub const MAX_CLASSES: usize = 10_000;
    /// The maximum number of categories in a categorical feature.
    pub const MAX_LEVELS: usize = 10_000_000;
    /// The maximum number of targets in a schema.
    pub const MAX_TARGETS: usize = 10_000;
    /// The maximum number of classes in all targets together.
    pub const MAX_OUTPUTS: usize = 100_000;

    /// A schema of at least one feature, all named differently.
    ///
    /// # Errors
    ///
    /// If `features` is empty or repeats a name, if a categorical `target` has no classes, or if a
    /// count exceeds [`MAX_FEATURES`](Self::MAX_FEATURES), [`MAX_LEVELS`](Self::MAX_LEVELS) or
    /// [`MAX_CLASSES`](Self::MAX_CLASSES).
    pub fn new(features: Vec<Field>, target: Field) -> Result<Self> {
        Self::with_targets(features, vec![target])
    }

    /// A schema of one or more `targets`, which are all numeric or all categorical.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new); and if `targets` is empty, repeats a name, mixes numeric and
    /// categorical fields, or exceeds [`MAX_TARGETS`](Self::MAX_TARGETS) or
    /// [`MAX_OUTPUTS`](Self::MAX_OUTPUTS).
    pub fn with_targets(features: Vec<Field>, targets: Vec<Field>) -> Result<Self> {
        if features.is_empty() {
            return Err(Error::NoFeatures);
        }
        Error::require_at_most("features", features.len(), Self::MAX_FEATURES)?;
        require_distinct(features.iter().map(|field| field.name.as_str()))?;
        for levels in features.iter().filter_map(|field| field.kind.categories()) {
            Error::require_at_most("categories", levels.len(), Self::MAX_LEVELS)?;
        }
        let output_starts = compute_output_starts(&targets)?;
        Ok(Self { features, targets, output_starts, encoder: Encoder::default() })
    }

    /// The same columns, read by this `encoder`.
    #[must_use]
    pub fn with_encoder(self, encoder: Encoder) -> Self {
        Self { encoder, ..self }
    }

    /// The missing markers and text formats of the training table.
    #[inline]
    pub fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    /// The type of the class labels of the first target; `None` for regression.
    pub fn label_type(&self) -> Option<LabelType> {
        self.get_label_type(0)
    }

    /// The type of the class labels of the target at `index`; `None` if there is no such
    /// categorical target. The [encoder's](Encoder::label_type), if set, applies to every target.
    pub fn get_label_type(&self, index: usize) -> Option<LabelType> {
        let classes = self.targets.get(index)?.kind.levels()?;
        Some(self.encoder.label_type.unwrap_or_else(|| LabelType::infer(classes)))
    }

    /// The features, in the order that models index them.
    pub fn features(&self) -> &[Field] {
        &self.features
    }

    /// The index of the feature `name`.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownColumn`] if there is no such feature.
    pub fn feature_index(&self, name: &str) -> Result<usize> {
        find_name_index(self.features.iter().map(|field| &field.name), name)
    }

    /// Pairs each feature's name with its value, the largest value first.
    pub fn ranked(&self, values: &[f64]) -> Vec<(&str, f64)> {
        let names = self.features.iter().map(|field| field.name.as_str());
        let mut ranked: Vec<_> = names.zip(values.iter().copied()).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }

    /// The target, or the first of several [`targets`](Self::targets).
    #[inline]
    pub fn target(&self) -> &Field {
        &self.targets[0]
    }

    /// The targets. There is at least one.
    #[inline]
    pub fn targets(&self) -> &[Field] {
        &self.targets
    }

    /// Whether there is more than one target.
    #[inline]
    pub fn is_multi_output(&self) -> bool {
        self.targets.len() > 1
    }

    /// Checks that there is exactly one target. `subject` names the operation that needs it.
    ///
    /// # Errors
    ///
    /// [`Error::NeedsSingleTarget`] if there are several.
    pub fn require_single_target(&self, subject: &'static str) -> Result<()> {
        Error::require_single_target(subject, self.targets.len())
    }

    /// The same features and encoder, with only the target at `index`.
    ///
    /// # Errors
    ///
    /// If `index` is out of range.
    pub fn select_target(&self, index: usize) -> Result<Self> {
        Error::require_target_index(index, self.targets.len())?;
        self.replace_targets(vec![self.targets[index].clone()])
    }

    pub(crate) fn replace_targets(&self, targets: Vec<Field>) -> Result<Self> {
        let output_starts = compute_output_starts(&targets)?;
        let (features, encoder) = (self.features.clone(), self.encoder.clone());
        Ok(Self { features, targets, output_starts, encoder })
    }

    /// The classes of [`target`](Self::target); `None` for regression.
    #[inline]
    pub fn classes(&self) -> Option<&Levels> {
        self.target().kind.levels()
    }

    /// The number of outputs per row: one for each class of each target, or in regression, one
    /// for each target.
    #[inline]
    pub fn n_outputs(&self) -> usize {
        self.output_starts[self.targets.len()]
    }

    /// The outputs that belong to the target at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    #[inline]
    pub fn output_range(&self, index: usize) -> Range<usize> {
        self.output_starts[index]..self.output_starts[index + 1]
    }
}

/// Validates `targets`, and returns the value of `Schema::output_starts`.
fn compute_output_starts(targets: &[Field]) -> Result<Vec<usize>> {
    Error::require(!targets.is_empty(), "the number of targets", 0, "at least 1")?;
    Error::require_at_most("targets", targets.len(), Schema::MAX_TARGETS)?;
    require_distinct(targets.iter().map(|field| field.name.as_str()))?;
    let (mut starts, mut output_count) = (vec![0], 0);
    for Field { name, kind } in targets {
        if kind.levels().is_some() != targets[0].kind.levels().is_some() {
            let expected = match kind.levels() {
                Some(_) => "numeric, as the first target is",
                None => "categorical, as the first target is",
            };
            return Err(Error::WrongKind { name: name.clone(), expected });
        }
        let width = kind.levels().map_or(1, Levels::len);
        Error::require(width > 0, "the number of classes", 0, "at least 1")?;
        Error::require_at_most("classes", width, Schema::MAX_CLASSES)?;
        output_count += width;
        starts.push(output_count);
    }
    Error::require_at_most("classes of all targets", output_count, Schema::MAX_OUTPUTS)?;
    Ok(starts)
}

pub(crate) fn require_distinct<'a>(mut names: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut seen = HashSet::new();
    names
        .find(|name| !seen.insert(*name))
        .map_or(Ok(()), |name| Err(Error::DuplicateColumn(name.into())))
}

pub(crate) fn find_name_index<'a>(
    names: impl Iterator<Item = &'a String> + Clone,
    name: &str,
) -> Result<usize> {
    let found = names.clone().position(|known| known == name);
    found.ok_or_else(|| Error::UnknownColumn { name: name.into(), known: names.cloned().collect() })
}
