use arboret_data::Random;
#[cfg(feature = "serde")]
use arboret_data::serialization::exact_float;
use arboret_model::Criterion;

use super::options::{Amount, ClassWeight, MaxFeatures, Monotonicity, Splitter};

/// How to grow a tree. Each field has a setter of the same name; ranges are checked on fitting.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TreeParams {
    /// By default squared error for regression, and Gini for classification (entropy if splits
    /// are multiway).
    pub criterion: Option<Criterion>,
    /// How the split on each feature is found.
    pub splitter: Splitter,
    /// The maximum number of splits on a path. No limit by default.
    pub max_depth: Option<usize>,
    /// The minimum number of distinct rows in a node that is split: 2 by default.
    pub min_samples_split: Amount,
    /// The minimum number of distinct rows in a leaf: 1 by default.
    pub min_samples_leaf: Amount,
    /// The minimum fraction of the total weight in a leaf: 0 by default, at most 0.5.
    #[cfg_attr(feature = "serde", serde(with = "exact_float"))]
    pub min_weight_fraction_leaf: f64,
    /// The minimum impurity decrease of a split, weighted by its node's fraction of the total weight.
    #[cfg_attr(feature = "serde", serde(with = "exact_float"))]
    pub min_impurity_decrease: f64,
    /// The features sampled at each node. By default all for a single tree; in a forest the square root
    /// for classification and a third for regression. More are sampled until one has a valid split.
    pub max_features: Option<MaxFeatures>,
    /// The maximum number of leaves. If set, the split with the largest decrease is always made next.
    pub max_leaf_nodes: Option<usize>,
    /// Factors for the classes.
    pub class_weight: ClassWeight,
    /// A categorical feature whose cardinality exceeds this competes with its gain minus the gain
    /// that it would have on pure noise. By default 16 for CART, 2 in a forest, and no limit
    /// (`usize::MAX`) for ID3. It does not apply to [`Splitter::Random`], which searches no subsets,
    /// or to C4.5.
    pub many_levels: usize,
    /// Constraints by feature name, on the regression value or, with two classes, on the probability
    /// of the second. They need one target, two-way splits, and numeric or ordinal features.
    pub monotonic: Vec<(String, Monotonicity)>,
    /// The seed of every random choice.
    pub seed: u64,
}

/// Defines a setter for each field, which converts its argument with the given function.
macro_rules! define_setters {
    ($($name:ident: $argument:ty => $convert:expr,)*) => {$(
        #[doc = concat!("Sets [`", stringify!($name), "`](field@Self::", stringify!($name), ").")]
        #[must_use]
        pub fn $name(self, value: $argument) -> Self {
            Self { $name: ($convert)(value), ..self }
        }
    )*};
}

impl TreeParams {
    /// A fully grown CART tree: two-way splits, for classification or regression.
    pub fn cart() -> Self {
        Self {
            criterion: None,
            splitter: Splitter::Best,
            max_depth: None,
            min_samples_split: Amount::Count(2),
            min_samples_leaf: Amount::Count(1),
            min_weight_fraction_leaf: 0.0,
            min_impurity_decrease: 0.0,
            max_features: None,
            max_leaf_nodes: None,
            class_weight: ClassWeight::Uniform,
            many_levels: 16,
            monotonic: Vec::new(),
            seed: Random::DEFAULT_SEED,
        }
    }

    /// A fully grown ID3 tree: information gain and multiway splits.
    pub fn id3() -> Self {
        Self { splitter: Splitter::Multiway, many_levels: usize::MAX, ..Self::cart() }
    }

    /// A C4.5 tree as it is before any pruning.
    pub fn c45() -> Self {
        Self { splitter: Splitter::GainRatio, ..Self::id3() }.min_samples_leaf(2)
    }

    /// Sets [`monotonic`](field@Self::monotonic).
    ///
    /// ```
    /// use arboret_tree::{Dataset, Monotonicity, TreeParams};
    /// use ndarray::array;
    ///
    /// let data = Dataset::regression(array![[1.0], [2.0], [3.0]], &[1.0, 5.0, 3.0])?;
    /// let tree = TreeParams::cart().monotonic([("x0", Monotonicity::Increasing)]).fit(&data)?;
    /// assert_eq!(tree.predict(&data)?.numbers(), Some(&[1.0, 4.0, 4.0][..]));
    /// # Ok::<(), arboret_tree::Error>(())
    /// ```
    #[must_use]
    pub fn monotonic(
        self,
        constraints: impl IntoIterator<Item = (impl Into<String>, Monotonicity)>,
    ) -> Self {
        let constraints = constraints.into_iter();
        let monotonic = constraints.map(|(name, monotonicity)| (name.into(), monotonicity));
        Self { monotonic: monotonic.collect(), ..self }
    }

    define_setters! {
        criterion: Criterion => Some,
        max_depth: usize => Some,
        min_samples_split: impl Into<Amount> => Into::into,
        min_samples_leaf: impl Into<Amount> => Into::into,
        min_weight_fraction_leaf: f64 => Into::into,
        min_impurity_decrease: f64 => Into::into,
        max_features: impl Into<MaxFeatures> => |value| Some(Into::into(value)),
        max_leaf_nodes: usize => Some,
        class_weight: ClassWeight => Into::into,
        many_levels: usize => Into::into,
        seed: u64 => Into::into,
    }
}

impl Default for TreeParams {
    fn default() -> Self {
        Self::cart()
    }
}
