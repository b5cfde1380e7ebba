use std::path::PathBuf;

use anyhow::Result;
use arboret::{Model, Schema, data};

use crate::error::UsageError;

/// A model file, and optionally one of its targets.
#[derive(clap::Args)]
pub struct SavedModelArgs {
    /// A model saved by `train`
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,
    /// Use only this target of a model that has several
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
}

impl SavedModelArgs {
    /// The model, with only the target that `--target` names, if any.
    pub fn load(&self) -> Result<Model> {
        let model = Model::load(&self.path)?;
        let Some(name) = &self.target else { return Ok(model) };
        let index = model.schema().targets().iter().position(|field| field.name == *name);
        let index = index.ok_or_else(|| {
            let (value, expected) = (format!("{name:?}"), format_target_choices(model.schema()));
            UsageError(data::Error::Parameter { name: "--target", value, expected }.to_string())
        })?;
        Ok(model.select_target(index)?)
    }

    /// As [`load`](Self::load), for a `command` that needs a single target.
    pub fn load_single_target(&self, command: &str) -> Result<Model> {
        let model = self.load()?;
        if !model.schema().is_multi_output() {
            return Ok(model);
        }
        let message = format!(
            "{command} needs a single target, but the model has {}; pass --target with {}",
            model.schema().targets().len(),
            format_target_choices(model.schema())
        );
        Err(UsageError(message).into())
    }
}

fn format_target_choices(schema: &Schema) -> String {
    const MAX_LISTED: usize = 20;
    let targets = schema.targets();
    let names: Vec<_> =
        targets.iter().take(MAX_LISTED).map(|field| format!("{:?}", field.name)).collect();
    format!("one of {}{}", names.join(", "), if targets.len() > MAX_LISTED { ", …" } else { "" })
}
