//! Exports and the HTML report.

use arboret::explain::analysis::AnalysisOptions;
use arboret::export::{Options, sql};
use arboret::{Format, OverlapKind, Sampling};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::deciding::find_class;
use crate::errors::{Result, copy_to_bytes, create_value_error};
use crate::labelled::Labelled;
use crate::model::Model;
use crate::setting::Setting;
use crate::threads;
use crate::warnings::{Warning, emit_warnings};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(export, module)?)?;
    module.add_function(wrap_pyfunction!(report, module)?)
}

#[pyfunction]
fn export<'py>(
    model: &Model,
    format: &str,
    tree: Option<usize>,
    options: &Bound<'py, PyDict>,
) -> Result<Bound<'py, PyBytes>> {
    let (py, format, mut figure_options) =
        (options.py(), format.parse::<Format>()?, Options::default());
    let mut sql_options = sql::Options::default();
    for (name, value) in options {
        let setting = Setting { name: name.extract()?, value };
        match setting.name.as_str() {
            name @ ("proba" | "keep" | "table" | "dialect" | "report_unknown")
                if format != Format::Sql =>
            {
                return Err(create_value_error(format!("{name} is only for the format sql")));
            }
            "proba" => sql_options.probabilities = setting.extract_bool()?,
            "keep" => sql_options.keep = setting.extract("a list of column names")?,
            "table" => sql_options.table = setting.extract("a name")?,
            "dialect" => sql_options.dialect = Some(setting.parse_option()?),
            "report_unknown" => sql_options.report_unknown = setting.extract_bool()?,
            name if !format.is_figure() => {
                return Err(create_value_error(format!("{name} is only for drawings and rules")));
            }
            "max_depth" => {
                figure_options.max_depth =
                    Some(setting.extract_count::<Option<_>>()?.unwrap_or(usize::MAX))
            }
            "feature_names" => figure_options.feature_names = setting.extract("a list of names")?,
            "class_names" => figure_options.class_names = setting.extract("a list of names")?,
            "precision" | "decimals" => figure_options.precision = setting.extract_count()?,
            "impurity" => figure_options.impurity = setting.extract_bool()?,
            "show_weights" => figure_options.show_weights = setting.extract_bool()?,
            "node_ids" => figure_options.node_ids = setting.extract_bool()?,
            "proportion" => figure_options.proportion = setting.extract_bool()?,
            "spacing" => figure_options.spacing = setting.extract_count()?,
            "filled" => figure_options.filled = setting.extract_bool()?,
            "rounded" => figure_options.rounded = setting.extract_bool()?,
            "rotate" => figure_options.rotate = setting.extract_bool()?,
            "leaves_parallel" => figure_options.leaves_parallel = setting.extract_bool()?,
            "label" => figure_options.label = setting.parse_option()?,
            "fontname" => figure_options.fontname = setting.extract("a name")?,
            name => return Err(create_value_error(format!("{name} is not supported"))),
        }
    }
    let bytes = threads::run_on_all_cores(py, || match format {
        Format::Sql => Ok(model.0.export_sql(tree, &sql_options)?.into_bytes()),
        _ => Ok(model.0.export(format, tree, &figure_options, None)?),
    })?;
    copy_to_bytes(py, &bytes)
}

#[pyfunction]
fn report(
    py: Python<'_>,
    model: &Model,
    data: Option<Labelled<'_>>,
    class: Option<&str>,
    metric: Option<&str>,
    threads: usize,
) -> Result<String> {
    let options = AnalysisOptions {
        positive_class: find_class(model.0.schema(), "positive_class", class)?,
        metric: metric.map(str::parse).transpose()?,
        ..AnalysisOptions::default()
    };
    let data = data.as_ref().map(|data| data.encode_and_warn(Some(model.0.schema()), threads));
    let data = data.transpose()?;
    let (page, overlap) = threads::run(py, threads, || {
        let overlap = data.as_ref().map(|data| model.0.training_overlap(data)).transpose()?;
        Ok((model.0.report_with(data.as_ref(), options)?, overlap))
    })?;
    let is_bagged =
        model.0.params().forest().is_some_and(|forest| forest.sampling != Sampling::All);
    let overlap = overlap.filter(|overlap| match overlap.kind {
        OverlapKind::HeldOut => false,
        OverlapKind::Training => !is_bagged,
        _ => true,
    });
    emit_warnings(py, overlap.map(Warning::new))?;
    Ok(page)
}
