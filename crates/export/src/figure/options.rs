/// The rendering options of a [`Figure`](crate::Figure). Names are those of scikit-learn's
/// `export_graphviz` and `export_text`. A format ignores the options that do not apply to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The maximum depth to show; `usize::MAX` shows all. By default rules are complete,
    /// and the other formats stop at the last depth with at most 40 (text) or 16 (drawings) leaves.
    pub max_depth: Option<usize>,
    /// A name for each feature, in place of the schema's.
    pub feature_names: Option<Vec<String>>,
    /// A name for each class, in place of the schema's.
    pub class_names: Option<Vec<String>>,
    /// Round every number to this many decimals, even where that moves a threshold past a row.
    pub precision: Option<usize>,
    /// Show impurity and its decrease. On by default.
    pub impurity: bool,
    /// Show the weight of each class of a single target. On by default.
    pub show_weights: bool,
    /// Show each node's number.
    pub node_ids: bool,
    /// Show rows and classes as percentages.
    pub proportion: bool,
    /// Columns of indentation per depth, in text: 1 to 16, and 3 by default.
    pub spacing: usize,
    /// Colour a drawing's nodes by class and purity, or by value; with several targets, by purity.
    /// On by default.
    pub filled: bool,
    /// Round the corners of a drawing's nodes. On by default.
    pub rounded: bool,
    /// Draw from left to right.
    pub rotate: bool,
    /// Draw all leaves in the last row.
    pub leaves_parallel: bool,
    /// Which nodes of a drawing label their statistics.
    pub label: Labels,
    /// A drawing's font; Helvetica by default.
    pub fontname: String,
}

/// Which nodes of a drawing show `Gini 0.5` rather than `0.5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Labels {
    /// Every node.
    All,
    /// Only the root.
    Root,
    /// No node.
    None,
}

arboret_data::define_option_names!(Labels { All: "all", Root: "root", None: "none" });

impl Default for Options {
    fn default() -> Self {
        Self {
            max_depth: None,
            feature_names: None,
            class_names: None,
            precision: None,
            impurity: true,
            show_weights: true,
            node_ids: false,
            proportion: false,
            spacing: 3,
            filled: true,
            rounded: true,
            rotate: false,
            leaves_parallel: false,
            label: Labels::All,
            fontname: "Helvetica".into(),
        }
    }
}
