use arboret::{Column, Folds, Result};

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Folds")]
pub struct FoldArgs {
    /// Keep the rows that share a value of COL in one fold. COL is then not a feature, unless
    /// --include names it
    #[arg(long, value_name = "COL")]
    pub group_by: Option<String>,
    /// Score each fold on rows that come after its training rows in COL. COL is then not a
    /// feature, unless --include names it
    #[arg(long, value_name = "COL", conflicts_with = "group_by")]
    pub order_by: Option<String>,
}

impl FoldArgs {
    pub fn find_given_flag(&self) -> Option<&'static str> {
        let group_by = self.group_by.as_ref().map(|_| "--group-by");
        group_by.or(self.order_by.as_ref().map(|_| "--order-by"))
    }

    /// `count` folds by the `keys` that were read for these flags; `None` if there are no keys.
    pub fn create_folds(&self, count: usize, keys: Option<Vec<f64>>) -> Result<Option<Folds>> {
        let create = if self.group_by.is_some() { Folds::grouped } else { Folds::ordered };
        Ok(keys.map(|keys| create(count, &Column::Numeric(keys))).transpose()?)
    }
}
