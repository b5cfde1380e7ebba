//! The parameters `pruning`, `ccp_alpha`, `confidence` and `subtree_raising`.

use arboret::prune::{Alpha, Cost};
use arboret::{ModelParams, Preset, Pruning};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::{Result, create_value_error};
use crate::setting::{Setting, format_option};

/// The names that [`read_pruning`] reads.
pub const PARAMETER_NAMES: [&str; 4] = ["pruning", "ccp_alpha", "confidence", "subtree_raising"];

/// The options that Python converts to the metric and the folds of a job.
const SCORING_OPTIONS: [&str; 2] = ["scoring", "cv"];

fn get_setting<'py>(settings: &Bound<'py, PyDict>, name: &str) -> PyResult<Option<Setting<'py>>> {
    Ok(settings.get_item(name)?.map(|value| Setting { name: name.into(), value }))
}

/// The pruning that `settings` specify, or else `pruning`, which is the preset's.
pub fn read_pruning(settings: &Bound<'_, PyDict>, mut pruning: Pruning) -> Result<Pruning> {
    let alpha =
        get_setting(settings, "ccp_alpha")?.map(|alpha| alpha.extract_number()).transpose()?;
    // scikit-learn does not prune at zero.
    let alpha = alpha.filter(|&alpha| alpha != 0.0);
    match (get_setting(settings, "pruning")?.filter(|setting| !setting.value.is_none()), alpha) {
        (Some(_), Some(_)) => {
            return Err(create_value_error("pruning and ccp_alpha cannot both be set"));
        }
        (Some(setting), None) => return read_method(&setting),
        (None, Some(alpha)) => return Ok(Pruning::ccp_alpha(alpha)),
        (None, None) => {}
    }
    for name in ["subtree_raising", "confidence"] {
        match get_setting(settings, name)? {
            Some(setting) if name == "confidence" && setting.value.is_none() => {
                pruning = Pruning::None
            }
            Some(setting) => apply_option(&setting, &mut pruning)?,
            None => {}
        }
    }
    Ok(pruning)
}

/// Reads a method's name, or a dict of `method` and its options.
fn read_method(setting: &Setting<'_>) -> Result<Pruning> {
    let Ok(options) = setting.value.cast::<PyDict>() else {
        // `Pruning::from_str` omits `Collapse`, which only a loaded model has.
        let is_collapse = setting.value.eq(Pruning::Collapse.name())?;
        return if is_collapse { Ok(Pruning::Collapse) } else { setting.parse_option() };
    };
    let method = options.get_item("method")?;
    let method =
        method.ok_or_else(|| create_value_error("pruning is a dict without the key \"method\""))?;
    let mut pruning = Setting { name: "pruning".into(), value: method }.parse_option()?;
    for (name, value) in options.iter() {
        let option = Setting { name: name.extract()?, value };
        if option.name != "method" && !SCORING_OPTIONS.contains(&option.name.as_str()) {
            apply_option(&option, &mut pruning)?;
        }
    }
    for name in SCORING_OPTIONS {
        if options.contains(name)? {
            check_holds_out_rows(name, pruning)?;
        }
    }
    Ok(pruning)
}

/// Checks that `pruning` uses the scoring option `name`.
pub fn check_holds_out_rows(name: &str, pruning: Pruning) -> Result<()> {
    pruning.holds_out_rows().ok_or_else(|| {
        create_value_error(format!(
            "{name} needs pruning that holds out rows: cost_complexity without alpha, \
             reduced_error or pre_validation"
        ))
    })
}

fn apply_option(option: &Setting<'_>, pruning: &mut Pruning) -> Result<()> {
    use Pruning::{CostComplexity, ErrorBased, PreValidation, ReducedError};
    match (option.name.as_str(), pruning) {
        ("cost", CostComplexity { cost, .. }) => *cost = option.parse_option()?,
        ("alpha", CostComplexity { alpha, .. }) => *alpha = Alpha::Fixed(option.extract_number()?),
        ("folds", CostComplexity { alpha: Alpha::CrossValidated { folds, .. }, .. }) => {
            *folds = option.extract_count()?;
        }
        ("rule", CostComplexity { alpha: Alpha::CrossValidated { choice, .. }, .. }) => {
            *choice = option.parse_option()?;
        }
        ("hold_out", ReducedError { hold_out } | PreValidation { hold_out }) => {
            *hold_out = option.extract_number()?;
        }
        ("confidence", ErrorBased { confidence, .. }) => *confidence = option.extract_number()?,
        ("subtree_raising", ErrorBased { raising, .. }) => *raising = option.extract_bool()?,
        (name, pruning) => {
            return Err(create_value_error(format!(
                "{name} is not an option of {} pruning",
                pruning.name()
            )));
        }
    }
    Ok(())
}

/// Writes the settings from which [`read_pruning`] gives the pruning of `params`.
pub fn write_pruning(settings: &Bound<'_, PyDict>, params: &ModelParams) -> PyResult<()> {
    let (py, pruning, is_c45) = (settings.py(), params.pruning(), params.preset() == Preset::C45);
    settings.set_item("pruning", py.None())?;
    settings.set_item("confidence", py.None())?;
    settings.set_item("ccp_alpha", 0.0)?;
    let options = PyDict::new(py);
    let method = format_option(pruning);
    options.set_item("method", &method)?;
    if let Some(metric) = params.scoring().metric.filter(|_| pruning.holds_out_rows()) {
        options.set_item("scoring", format_option(metric))?;
    }
    match pruning {
        Pruning::None => return Ok(()),
        Pruning::Collapse if is_c45 => return Ok(()),
        Pruning::Collapse | Pruning::Mdl | Pruning::MergeSiblings => {
            return settings.set_item("pruning", method);
        }
        Pruning::CostComplexity { cost: Cost::Impurity, alpha: Alpha::Fixed(alpha) }
            if alpha > 0.0 && !is_c45 =>
        {
            return settings.set_item("ccp_alpha", alpha);
        }
        Pruning::CostComplexity { cost, alpha } => {
            options.set_item("cost", format_option(cost))?;
            match alpha {
                Alpha::Fixed(alpha) => options.set_item("alpha", alpha)?,
                Alpha::CrossValidated { folds, choice } => {
                    options.set_item("folds", folds)?;
                    options.set_item("rule", format_option(choice))?;
                }
            }
        }
        Pruning::ReducedError { hold_out } | Pruning::PreValidation { hold_out } => {
            options.set_item("hold_out", hold_out)?;
        }
        Pruning::ErrorBased { confidence, raising } => {
            let destination = if is_c45 { settings } else { &options };
            destination.set_item("confidence", confidence)?;
            destination.set_item("subtree_raising", raising)?;
            if is_c45 {
                return Ok(());
            }
        }
    }
    settings.set_item("pruning", options)
}
