//! scikit-learn's parameters, to and from the library's.

use std::collections::BTreeMap;

use arboret::data::option_names::ParseOptionError;
use arboret::tree::Monotonicity;
use arboret::{
    Amount, ClassWeight, Criterion, MaxFeatures, ModelParams, Preset, Sampling, Shrinkage, Splitter,
};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::{Result, create_value_error};
use crate::pruning::{self, read_pruning, write_pruning};
use crate::setting::{Setting, format_option};

fn read_amount(setting: &Setting<'_>) -> Result<Amount> {
    match setting.value.extract::<i128>() {
        Ok(_) => setting.extract_count::<usize>().map(Amount::from),
        Err(_) => setting.extract::<f64>("a count or a fraction").map(Amount::from),
    }
}

fn read_max_features(setting: &Setting<'_>) -> Result<MaxFeatures> {
    if setting.value.is_none() {
        return Ok(MaxFeatures::All);
    } else if setting.value.extract::<String>().is_ok() {
        return setting.parse_option();
    }
    Ok(match read_amount(setting)? {
        Amount::Count(count) => count.into(),
        Amount::Share(fraction) => fraction.into(),
    })
}

/// Accepts only Python's spelling of a name, in any letter case.
fn read_splitter(setting: &Setting<'_>) -> Result<Splitter> {
    let name: String = setting.extract("a name")?;
    let expected = match name.parse::<Splitter>() {
        Ok(splitter) if format_option(splitter).eq_ignore_ascii_case(&name) => return Ok(splitter),
        Ok(splitter) => format!("spelled {:?}", format_option(splitter)),
        Err(ParseOptionError { expected, .. }) => format!("one of {}", format_option(expected)),
    };
    Err(create_value_error(format!("splitter is {name:?}, but must be {expected}")))
}

fn read_class_weight(setting: &Setting<'_>) -> Result<ClassWeight> {
    match setting.value.extract() {
        _ if setting.value.is_none() => Ok(ClassWeight::Uniform),
        Ok(factors) => Ok(ClassWeight::Given(factors)),
        Err(_) => setting.parse_option(),
    }
}

fn read_shrinkage(setting: &Setting<'_>) -> Result<Shrinkage> {
    if setting.value.is_none() {
        return Ok(Shrinkage::None);
    } else if setting.value.extract::<String>().is_ok() {
        return setting.parse_option();
    }
    let expected = "None, \"auto\" or a number";
    match setting.value.extract::<bool>() {
        Ok(_) => Err(create_value_error(format!(
            "shrinkage is {}, but must be {expected}",
            setting.value
        ))),
        Err(_) => setting.extract(expected).map(Shrinkage::Fixed),
    }
}

/// Reads a dict of 1 or -1 by feature name.
fn read_constraints(setting: &Setting<'_>) -> Result<Vec<(String, Monotonicity)>> {
    let signs: BTreeMap<String, i8> = setting.extract("a dict of signs by feature name")?;
    let to_monotonicity =
        |sign| if sign > 0 { Monotonicity::Increasing } else { Monotonicity::Decreasing };
    Ok(signs.into_iter().map(|(name, sign)| (name, to_monotonicity(sign))).collect())
}

/// The parameters of `preset`, with each of `settings` applied. An unknown name is an error.
pub fn from_python(preset: &str, settings: &Bound<'_, PyDict>) -> Result<ModelParams> {
    let mut params = ModelParams::from(preset.parse::<Preset>()?);
    if let Some(forest) = params.forest_mut() {
        // scikit-learn's forests have no shrinkage.
        forest.shrinkage = arboret::Shrinkage::None;
    }
    let pruning = read_pruning(settings, params.pruning())?;
    let (mut sampling, mut gini_weights) = (None, None);
    for (name, value) in settings {
        let setting = Setting { name: name.extract()?, value };
        match (setting.name.as_str(), params.forest_mut()) {
            (name, _) if pruning::PARAMETER_NAMES.contains(&name) => {}
            ("sampling" | "gini_weights" | "max_samples" | "many_levels", _)
                if setting.value.is_none() => {}
            ("gini_weights", _) => {
                gini_weights = Some(setting.extract("a dict of weights by class")?)
            }
            ("sampling", Some(_)) => sampling = Some(setting.parse_option()?),
            ("n_estimators", Some(forest)) => forest.n_trees = setting.extract_count()?,
            ("bootstrap", Some(forest)) => {
                forest.sampling =
                    if setting.extract_bool()? { Sampling::Bootstrap } else { Sampling::All };
            }
            ("oob_score", Some(forest)) => forest.oob = setting.extract_bool()?,
            ("quantile_forest", Some(forest)) => forest.quantile_forest = setting.extract_bool()?,
            ("shrinkage", Some(forest)) => forest.shrinkage = read_shrinkage(&setting)?,
            ("calibrate", Some(forest)) => forest.calibrate = setting.extract_bool()?,
            ("max_samples", Some(forest)) => forest.max_samples = Some(read_amount(&setting)?),
            _ => apply_tree_setting(&setting, params.tree_mut())?,
        }
    }
    if let Some(forest) = params.forest_mut() {
        forest.sampling = sampling.unwrap_or(forest.sampling);
        if forest.oob && forest.sampling == Sampling::All {
            return Err(create_value_error(
                "oob_score needs bootstrap=True: otherwise no row is out of bag",
            ));
        }
    }
    let has_many_levels = settings.get_item("many_levels")?.is_some_and(|value| !value.is_none());
    if has_many_levels && !params.uses_many_levels() {
        return Err(create_value_error("many_levels has no effect with splitter=\"random\""));
    }
    if !has_many_levels {
        params.tree_mut().many_levels = get_default_many_levels(&params);
    }
    match (gini_weights, &mut params.tree_mut().criterion) {
        (Some(weights), Some(Criterion::WeightedGini(factors))) => *factors = weights,
        (Some(_), _) => {
            return Err(create_value_error("gini_weights needs criterion=\"weighted_gini\""));
        }
        (None, _) => {}
    }
    Ok(params.with_pruning(pruning))
}

/// The default of the preset that the splitter selects: a multiway CART tree is ID3.
fn get_default_many_levels(params: &ModelParams) -> usize {
    ModelParams::from(params.preset()).tree().many_levels
}

fn apply_tree_setting(setting: &Setting<'_>, tree: &mut arboret::TreeParams) -> Result<()> {
    match setting.name.as_str() {
        "criterion" if setting.value.eq("log_loss")? => tree.criterion = Some(Criterion::Entropy),
        "criterion" => tree.criterion = Some(setting.parse_option()?),
        "splitter" => tree.splitter = read_splitter(setting)?,
        "max_depth" => tree.max_depth = setting.extract_count()?,
        "max_leaf_nodes" => tree.max_leaf_nodes = setting.extract_count()?,
        "min_samples_split" => tree.min_samples_split = read_amount(setting)?,
        "min_samples_leaf" => tree.min_samples_leaf = read_amount(setting)?,
        "min_weight_fraction_leaf" => tree.min_weight_fraction_leaf = setting.extract_number()?,
        "min_impurity_decrease" => tree.min_impurity_decrease = setting.extract_number()?,
        "max_features" => tree.max_features = Some(read_max_features(setting)?),
        "class_weight" => tree.class_weight = read_class_weight(setting)?,
        "monotonic_cst" => tree.monotonic = read_constraints(setting)?,
        "random_state" => tree.seed = setting.extract_count()?,
        "many_levels" => tree.many_levels = setting.extract_count()?,
        name => {
            return Err(create_value_error(format!(
                "{name}={} is not supported here",
                setting.value.repr()?
            )));
        }
    }
    Ok(())
}

/// The value in `params` of every estimator parameter. Each estimator selects those that it has.
pub fn to_python<'py>(py: Python<'py>, params: &ModelParams) -> PyResult<Bound<'py, PyDict>> {
    let (settings, tree) = (PyDict::new(py), params.tree());
    let convert_amount = |amount| match amount {
        Amount::Count(count) => count.into_py_any(py),
        Amount::Share(fraction) => fraction.into_py_any(py),
    };
    if let Some(criterion) = &tree.criterion {
        settings.set_item("criterion", format_option(criterion.name()))?;
    }
    if let Some(Criterion::WeightedGini(factors)) = &tree.criterion {
        settings.set_item("gini_weights", factors)?;
    }
    settings.set_item("splitter", format_option(tree.splitter))?;
    let is_default =
        !params.uses_many_levels() || tree.many_levels == get_default_many_levels(params);
    settings.set_item("many_levels", (!is_default).then_some(tree.many_levels))?;
    settings.set_item("max_depth", tree.max_depth)?;
    settings.set_item("max_leaf_nodes", tree.max_leaf_nodes)?;
    settings.set_item("min_samples_split", convert_amount(tree.min_samples_split)?)?;
    settings.set_item("min_samples_leaf", convert_amount(tree.min_samples_leaf)?)?;
    settings.set_item("min_weight_fraction_leaf", tree.min_weight_fraction_leaf)?;
    settings.set_item("min_impurity_decrease", tree.min_impurity_decrease)?;
    settings.set_item("random_state", tree.seed)?;
    let signs = tree.monotonic.iter().map(|(name, monotonicity)| {
        (name, if *monotonicity == Monotonicity::Increasing { 1 } else { -1 })
    });
    let signs = Some(BTreeMap::from_iter(signs)).filter(|signs| !signs.is_empty());
    settings.set_item("monotonic_cst", signs)?;
    match tree.max_features {
        None | Some(MaxFeatures::All) => settings.set_item("max_features", py.None())?,
        Some(MaxFeatures::Count(count)) => settings.set_item("max_features", count)?,
        Some(MaxFeatures::Share(fraction)) => settings.set_item("max_features", fraction)?,
        Some(named) => settings.set_item("max_features", format_option(named))?,
    }
    match &tree.class_weight {
        ClassWeight::Uniform => {}
        ClassWeight::Given(factors) => settings.set_item("class_weight", factors)?,
        named => settings.set_item("class_weight", format_option(named))?,
    }
    write_pruning(&settings, params)?;
    if let Some(forest) = params.forest() {
        settings.set_item("n_estimators", forest.n_trees)?;
        settings.set_item("bootstrap", forest.sampling != Sampling::All)?;
        let is_balanced = forest.sampling == Sampling::Balanced;
        settings.set_item("sampling", is_balanced.then(|| format_option(forest.sampling)))?;
        settings.set_item("oob_score", forest.oob && forest.sampling != Sampling::All)?;
        settings.set_item("quantile_forest", forest.quantile_forest)?;
        settings.set_item("calibrate", forest.calibrate)?;
        match forest.shrinkage {
            Shrinkage::None => settings.set_item("shrinkage", py.None())?,
            Shrinkage::Fixed(strength) => settings.set_item("shrinkage", strength)?,
            named => settings.set_item("shrinkage", format_option(named))?,
        }
        settings.set_item("max_samples", forest.max_samples.map(convert_amount).transpose()?)?;
    }
    Ok(settings)
}
