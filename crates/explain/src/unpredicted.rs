//! Detects classes that occur in the data but not in the predictions.

use arboret_data::Column;
use arboret_data::metrics::ConfusionMatrix;
use arboret_forest::Result;

/// The classes of a model that some scored rows have, but that no scored row is predicted as.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct UnpredictedClasses {
    /// Their names, in schema order. There is at least one.
    pub names: Vec<String>,
    /// Their total fraction of the weight of the scored rows.
    pub fraction: f64,
}

impl UnpredictedClasses {
    /// Compares `truth` with a model's `predicted` classes. It is `None` if every class that occurs
    /// is predicted, and for regression. A class that the model does not have is ignored.
    ///
    /// # Errors
    ///
    /// As [`ConfusionMatrix::new`].
    pub fn find(
        truth: &Column,
        predicted: &Column,
        weights: Option<&[f64]>,
    ) -> Result<Option<Self>> {
        let Column::Categorical { levels, codes } = predicted else { return Ok(None) };
        let matrix = ConfusionMatrix::new(truth, predicted, weights)?;
        let mut is_predicted = vec![false; levels.len()];
        for (row, &code) in codes.iter().enumerate() {
            if let Some(is_predicted) = is_predicted.get_mut(code as usize) {
                *is_predicted |= weights.is_none_or(|weights| weights[row] > 0.0);
            }
        }
        let is_unpredicted = |&class: &usize| !is_predicted[class] && matrix.support(class) > 0.0;
        let classes = Vec::from_iter((0..levels.len()).filter(is_unpredicted));
        let support: f64 = classes.iter().map(|&class| matrix.support(class)).sum();
        Ok((!classes.is_empty()).then(|| Self {
            names: classes.iter().map(|&class| levels.names()[class].clone()).collect(),
            fraction: support / matrix.supports().iter().sum::<f64>(),
        }))
    }

    /// A message for users. The arguments are an interface's spellings of the three remedies, such
    /// as `--threshold auto`, `--costs FILE` and `--class-weight balanced`. A threshold favours only
    /// one class, so it is not suggested for several.
    pub fn format_message(&self, threshold: &str, costs: &str, class_weight: &str) -> String {
        const MAX_LISTED: usize = 5;
        let percent = match 100.0 * self.fraction {
            ..0.05 => "under 0.1%".into(),
            percent => format!("{percent:.1}%"),
        };
        if let [name] = &self.names[..] {
            return format!(
                "the class {name:?} ({percent} of the rows) is never predicted; lower its threshold \
                 with {threshold}, give the costs of errors with {costs}, or train with {class_weight}"
            );
        }
        let listed = self.names.iter().take(MAX_LISTED).map(|name| format!("{name:?}"));
        let mut names = Vec::from_iter(listed).join(", ");
        if self.names.len() > MAX_LISTED {
            names += &format!(" and {} more", self.names.len() - MAX_LISTED);
        }
        format!(
            "the classes {names} ({percent} of the rows) are never predicted; give the costs of \
             errors with {costs}, or train with {class_weight}"
        )
    }
}
