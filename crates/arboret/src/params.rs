use arboret_data::folds::Folds;
use arboret_data::metrics::{CostMatrix, Metric};
use arboret_forest::ForestParams;
use arboret_prune::{Pruning, Scoring};
use arboret_tree::{Splitter, TreeParams};

/// A kind of model, with its default parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// [`ForestParams::new`].
    #[default]
    Forest,
    /// [`ForestParams::extra_trees`].
    ExtraTrees,
    /// [`TreeParams::cart`].
    Cart,
    /// [`TreeParams::id3`].
    Id3,
    /// [`TreeParams::c45`], with error-based pruning.
    C45,
}

arboret_data::define_option_names!(Preset {
    Forest: "forest",
    ExtraTrees: "extra-trees",
    Cart: "cart",
    Id3: "id3",
    C45: "c45",
});

impl Preset {
    /// The model's name in a heading.
    pub fn title(self) -> &'static str {
        match self {
            Self::Forest => "Random forest",
            Self::ExtraTrees => "Extra trees",
            Self::Cart => "CART",
            Self::Id3 => "ID3",
            Self::C45 => "C4.5",
        }
    }
}

/// How to make a [`Model`](crate::Model). It converts from a [`Preset`], or with no pruning from
/// [`TreeParams`] or [`ForestParams`].
#[derive(Clone, Debug, PartialEq)]
pub struct ModelParams {
    learner: LearnerParams,
    pub(crate) pruning: Pruning,
    scoring: Scoring,
}

#[derive(Clone, Debug, PartialEq)]
enum LearnerParams {
    Tree(TreeParams),
    Forest(ForestParams),
}

impl ModelParams {
    /// How the tree, or each tree of the forest, is grown.
    pub fn tree(&self) -> &TreeParams {
        match &self.learner {
            LearnerParams::Tree(tree) | LearnerParams::Forest(ForestParams { tree, .. }) => tree,
        }
    }

    /// As [`tree`](Self::tree), to change it.
    pub fn tree_mut(&mut self) -> &mut TreeParams {
        match &mut self.learner {
            LearnerParams::Tree(tree) | LearnerParams::Forest(ForestParams { tree, .. }) => tree,
        }
    }

    /// The forest's parameters; `None` for a single tree.
    pub fn forest(&self) -> Option<&ForestParams> {
        match &self.learner {
            LearnerParams::Tree(_) => None,
            LearnerParams::Forest(forest) => Some(forest),
        }
    }

    /// As [`forest`](Self::forest), to change them.
    pub fn forest_mut(&mut self) -> Option<&mut ForestParams> {
        match &mut self.learner {
            LearnerParams::Tree(_) => None,
            LearnerParams::Forest(forest) => Some(forest),
        }
    }

    /// The kind of model that these parameters make.
    pub fn preset(&self) -> Preset {
        match (&self.learner, self.tree().splitter) {
            (LearnerParams::Tree(_), Splitter::Best | Splitter::Random) => Preset::Cart,
            (LearnerParams::Tree(_), Splitter::Multiway) => Preset::Id3,
            (LearnerParams::Tree(_), Splitter::GainRatio) => Preset::C45,
            (LearnerParams::Forest(_), Splitter::Random) => Preset::ExtraTrees,
            (LearnerParams::Forest(_), _) => Preset::Forest,
        }
    }

    /// Whether [`many_levels`](TreeParams#structfield.many_levels) applies. C4.5 corrects for
    /// cardinality by the gain ratio, and a random splitter does not search the category subsets.
    pub fn uses_many_levels(&self) -> bool {
        !matches!(self.tree().splitter, Splitter::GainRatio | Splitter::Random)
    }

    /// How the tree, or each tree of the forest, is pruned.
    pub fn pruning(&self) -> Pruning {
        self.pruning
    }

    /// Sets the pruning. A forest takes only cost-complexity at a fixed alpha. For a C4.5 tree,
    /// [`Pruning::None`] becomes [`Pruning::Collapse`], which C4.5 counts as part of growing.
    #[must_use]
    pub fn with_pruning(self, pruning: Pruning) -> Self {
        let collapses = pruning == Pruning::None && self.preset() == Preset::C45;
        Self { pruning: if collapses { Pruning::Collapse } else { pruning }, ..self }
    }

    /// The metric, costs and folds of pruning and tuning.
    ///
    /// A fitted single tree records the metric and the costs. Folds belong to the rows of one
    /// dataset, so they are neither recorded nor serialised.
    pub fn scoring(&self) -> &Scoring {
        &self.scoring
    }

    /// Replaces the [`scoring`](Self::scoring).
    #[must_use]
    pub fn with_scoring(self, scoring: Scoring) -> Self {
        Self { scoring, ..self }
    }

    /// Sets the metric of [tuning](Self::tune), and of pruning that
    /// [holds out rows](Pruning::holds_out_rows).
    #[must_use]
    pub fn with_metric(mut self, metric: impl Into<Option<Metric>>) -> Self {
        self.scoring.metric = metric.into();
        self
    }

    /// Sets the folds of [tuning](Self::tune), and of pruning that
    /// [holds out rows](Pruning::holds_out_rows). They take precedence over a number of folds.
    #[must_use]
    pub fn with_folds(mut self, folds: impl Into<Option<Folds>>) -> Self {
        self.scoring.folds = folds.into();
        self
    }

    /// Sets the misclassification costs, which become the fitted model's decision rule. A single
    /// tree is also tuned by them, and pruned by them if the method [uses costs](Pruning::uses_costs).
    #[must_use]
    pub fn with_costs(mut self, costs: impl Into<Option<CostMatrix>>) -> Self {
        self.scoring.costs = costs.into();
        self
    }
}

impl From<TreeParams> for ModelParams {
    fn from(params: TreeParams) -> Self {
        Self {
            learner: LearnerParams::Tree(params),
            pruning: Pruning::None,
            scoring: Scoring::default(),
        }
    }
}

impl From<ForestParams> for ModelParams {
    fn from(params: ForestParams) -> Self {
        Self {
            learner: LearnerParams::Forest(params),
            pruning: Pruning::None,
            scoring: Scoring::default(),
        }
    }
}

impl From<Preset> for ModelParams {
    fn from(preset: Preset) -> Self {
        match preset {
            Preset::Forest => ForestParams::new().into(),
            Preset::ExtraTrees => ForestParams::extra_trees().into(),
            Preset::Cart => TreeParams::cart().into(),
            Preset::Id3 => TreeParams::id3().into(),
            Preset::C45 => Self::from(TreeParams::c45()).with_pruning(Pruning::error_based()),
        }
    }
}
