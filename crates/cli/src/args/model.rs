use arboret::data::option_names::{ParseOptionError, parse_choice};
use arboret::forest::Shrinkage;
use arboret::tree::parse_class_factors;
use arboret::{
    Amount, ClassWeight, Criterion, ForestParams, MaxFeatures, ModelParams, Monotonicity, Preset,
    Sampling, Splitter, TreeParams,
};

use crate::error::UsageError;

/// The kind of model and its parameters. A flag that is absent leaves the library's default.
#[derive(clap::Args)]
#[command(next_help_heading = "Model", allow_negative_numbers = true)]
pub struct ModelArgs {
    /// forest (the default), extra-trees, or a single tree: cart, id3 or c45
    #[arg(long, value_name = "KIND")]
    model: Option<Preset>,
    #[arg(long, value_name = "N")]
    #[arg(help = append_default("The seed of all random choices", TreeParams::cart().seed))]
    seed: Option<u64>,
    #[command(flatten)]
    forest: ForestArgs,
    #[command(flatten)]
    growth: GrowthArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Forests")]
struct ForestArgs {
    #[arg(long = "trees", value_name = "N")]
    #[arg(help = append_default("The number of trees", ForestParams::new().n_trees))]
    n_trees: Option<usize>,
    /// Each tree's rows: bootstrap (the default for forest), balanced, or all (for extra-trees)
    #[arg(long, value_name = "HOW")]
    sampling: Option<Sampling>,
    /// The rows drawn for each tree: a count, or a fraction such as 0.5 or 1.5
    #[arg(long, value_name = "N")]
    max_samples: Option<Amount>,
    /// Pull each leaf's value towards its ancestors': auto (the default; chosen out of bag), none,
    /// or a strength such as 10
    #[arg(long, value_name = "X")]
    shrinkage: Option<Shrinkage>,
    /// Calibrate the probabilities or values out of bag, as `tune` does
    #[arg(long)]
    calibrate: bool,
    /// Skip the out-of-bag score and the corrected importances; the trees are the same
    #[arg(long)]
    no_oob: bool,
    /// For regression: store the targets of each leaf, for `predict --quantiles`
    #[arg(long, conflicts_with = "monotonic")]
    quantile_forest: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Growing each tree")]
struct GrowthArgs {
    /// gini, entropy or weighted-gini for classification; squared-error, absolute-error or
    /// poisson for regression
    #[arg(long, value_name = "NAME")]
    criterion: Option<Criterion>,
    /// The class factors of weighted-gini, such as a=5,b=2; others are 1
    #[arg(long, value_name = "FACTORS", value_parser = parse_class_factors, allow_hyphen_values = true)]
    gini_weights: Option<Factors>,
    /// A CART tree's split on each feature: best or random
    #[arg(long, value_name = "HOW", value_parser = parse_splitter)]
    splitter: Option<Splitter>,
    /// The maximum depth
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// The maximum number of leaves; the best split is always made next
    #[arg(long, value_name = "N")]
    max_leaf_nodes: Option<usize>,
    /// The minimum number of rows in a node that is split: a count or a fraction
    #[arg(long, value_name = "N")]
    min_samples_split: Option<Amount>,
    /// The minimum number of rows in a leaf: a count or a fraction
    #[arg(long, value_name = "N")]
    min_samples_leaf: Option<Amount>,
    /// The minimum fraction of the total weight in a leaf
    #[arg(long, value_name = "FRACTION")]
    min_weight_fraction_leaf: Option<f64>,
    /// The minimum impurity decrease of a split, times its node's fraction of the total weight
    #[arg(long, value_name = "X")]
    min_impurity_decrease: Option<f64>,
    /// Features drawn at each node: all, sqrt, log2, third, a count or a fraction
    #[arg(long, value_name = "N")]
    max_features: Option<MaxFeatures>,
    /// uniform, balanced, balanced-subsample, or factors such as yes=5,no=1
    #[arg(long, value_name = "HOW")]
    #[arg(allow_hyphen_values = true)]
    class_weight: Option<ClassWeight>,
    /// Above this many categories, a feature's gain is corrected for chance [default: 2 for forest,
    /// 16 for cart, no limit for id3]
    #[arg(long, value_name = "N")]
    many_levels: Option<usize>,
    /// Constrain the prediction to be increasing or decreasing in a feature; may be repeated. Of
    /// two classes, it constrains the probability of the second
    #[arg(long, value_name = "COL=DIRECTION", value_parser = parse_constraint)]
    monotonic: Vec<(String, Monotonicity)>,
}

/// An alias, so that clap takes it as one value.
type Factors = Vec<(String, f64)>;

/// Accepts the splitters of CART. `--model` selects the others.
fn parse_splitter(text: &str) -> Result<Splitter, ParseOptionError> {
    let splitters = [Splitter::Best, Splitter::Random];
    parse_choice(text, splitters.map(|splitter| (splitter.name(), splitter)), None)
}

fn parse_constraint(text: &str) -> Result<(String, Monotonicity), String> {
    let expected = "expected a feature and a direction, such as rate=increasing";
    let (name, direction) = text.rsplit_once('=').ok_or(expected)?;
    let monotonicity =
        direction.trim().parse().map_err(|error: ParseOptionError| error.to_string())?;
    Ok((name.trim().into(), monotonicity))
}

pub fn append_default(help: &str, default: impl std::fmt::Display) -> String {
    format!("{help} [default: {default}]")
}

/// Overwrites each named parameter whose flag was given.
macro_rules! overwrite {
    ($params:ident from $args:ident: $($name:ident),*) => {
        $(if let Some(value) = $args.$name {
            $params.$name = value.into();
        })*
    };
}

impl ModelArgs {
    pub fn into_params(self) -> Result<ModelParams, UsageError> {
        let mut params = ModelParams::from(self.model.unwrap_or_default());
        if self.growth.splitter.is_some() && params.preset() != Preset::Cart {
            let remedy = "a forest with random splits is --model extra-trees";
            return Err(UsageError(format!("--splitter applies only to --model cart; {remedy}")));
        }
        match params.forest_mut() {
            Some(forest) => self.forest.apply(forest),
            None => self.forest.reject_all()?,
        }
        let (tree, growth) = (params.tree_mut(), self.growth);
        overwrite!(tree from self: seed);
        overwrite!(tree from growth: criterion, splitter, max_depth, max_leaf_nodes);
        overwrite!(tree from growth: min_samples_split, min_samples_leaf, min_weight_fraction_leaf);
        overwrite!(tree from growth: min_impurity_decrease, max_features, class_weight);
        overwrite!(tree from growth: many_levels);
        tree.monotonic = growth.monotonic;
        if growth.many_levels.is_some() && !params.uses_many_levels() {
            let models = match params.preset() {
                Preset::C45 => "c45, which uses gain ratio",
                _ => {
                    "extra-trees or --splitter random, which draw one grouping of the categories \
                     instead of searching for the best"
                }
            };
            return Err(UsageError(format!("--many-levels does not apply to {models}")));
        }
        match (&mut params.tree_mut().criterion, growth.gini_weights) {
            (Some(Criterion::WeightedGini(factors)), Some(given)) => *factors = given,
            (Some(Criterion::WeightedGini(_)), None) | (_, Some(_)) => {
                let message =
                    "--criterion weighted-gini and --gini-weights A=5,B=2 need each other";
                return Err(UsageError(message.into()));
            }
            _ => {}
        }
        Ok(params)
    }
}

impl ForestArgs {
    fn apply(self, forest: &mut ForestParams) {
        overwrite!(forest from self: n_trees, sampling, max_samples, shrinkage);
        forest.calibrate |= self.calibrate;
        forest.oob &= !self.no_oob;
        forest.quantile_forest |= self.quantile_forest;
    }

    fn reject_all(self) -> Result<(), UsageError> {
        let flags = [
            ("--trees", self.n_trees.is_some()),
            ("--sampling", self.sampling.is_some()),
            ("--max-samples", self.max_samples.is_some()),
            ("--shrinkage", self.shrinkage.is_some()),
            ("--calibrate", self.calibrate),
            ("--no-oob", self.no_oob),
            ("--quantile-forest", self.quantile_forest),
        ];
        let Some((flag, _)) = flags.iter().find(|(_, given)| *given) else { return Ok(()) };
        Err(UsageError(format!(
            "{flag} applies only to forests; drop it, or choose --model forest"
        )))
    }
}
