use anyhow::Result;
use arboret::export::{Figure, Options};
use arboret::{DatasetRef, Model};

/// The maximum node count of a tree that `train` prints.
const MAX_NODES: usize = 41;

/// A single tree in full, if it is small. Nothing for a forest.
pub fn format_small_tree(model: &Model, data: DatasetRef<'_>) -> Result<String> {
    Ok(match (model.forest(), model.trees()) {
        (None, [tree]) if tree.n_nodes() <= MAX_NODES => {
            let options = Options::default();
            let figure = Figure::new(tree, &options)?
                .with_class_factors(model.resolve_class_factors())
                .with_decision_rule(model.decision_rule())?;
            let figure = match data {
                DatasetRef::Memory(data) => figure.for_rows(data)?,
                DatasetRef::Disk(_) => figure,
            };
            format!("\n{}", figure.text())
        }
        (None, _) => "The tree is too large to show here; see `arboret export`.\n".into(),
        (Some(_), _) => String::new(),
    })
}
