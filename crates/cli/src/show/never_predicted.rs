//! The note on classes that a model never, or almost never, predicts.

use arboret::metrics::ConfusionMatrix;
use arboret::{ModelInfo, UnpredictedClasses};

use super::print::print_note;

/// Below this recall, one of two classes counts as rarely predicted.
const MIN_RECALL: f64 = 0.05;

/// The flags that set a threshold for `model`. `is_training` is true in `train` and `tune`.
fn format_threshold_flags(model: ModelInfo<'_>, class: &str, is_training: bool) -> String {
    let is_positive = |classes: &arboret::Levels| {
        model.ensemble.positive_class.is_some_and(|index| classes.names()[index] == class)
    };
    let class_flag = match model.schema().classes().is_some_and(is_positive) {
        true => String::new(),
        false => format!("--class {class:?} "),
    };
    match is_training && model.training.oob_score.is_some() {
        true => {
            format!("{class_flag}--threshold P (or --threshold auto --metric balanced-accuracy)")
        }
        false => format!("{class_flag}--threshold P"),
    }
}

pub fn note_never_predicted(classes: &UnpredictedClasses, model: ModelInfo<'_>, is_training: bool) {
    let threshold = format_threshold_flags(model, &classes.names[0], is_training);
    print_note(&classes.format_message(&threshold, "--costs FILE", "--class-weight balanced"));
}

/// Prints a note if `model` has two classes, and predicts one for nearly all the rows of both.
pub fn note_rarely_predicted(matrix: &ConfusionMatrix, model: ModelInfo<'_>, is_training: bool) {
    let is_rarely_predicted = |&class: &usize| {
        matrix.support(class) > 0.0
            && matrix.recall(class) < MIN_RECALL
            && matrix.recall(1 - class) > 1.0 - MIN_RECALL
    };
    let mut classes = (0..2).filter(|_| model.schema().n_outputs() == 2);
    let Some(class) = classes.find(is_rarely_predicted) else { return };
    let name = &matrix.classes().names()[class];
    print_note(&format!(
        "the class {name:?} is almost never predicted (recall {:.3}); lower its threshold with {}, \
         or give the costs of errors with --costs FILE",
        matrix.recall(class),
        format_threshold_flags(model, name, is_training)
    ));
}
