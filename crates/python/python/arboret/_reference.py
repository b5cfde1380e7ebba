"""The type and description of each estimator parameter and fitted attribute."""

from typing import NamedTuple


class Entry(NamedTuple):
    """One item of a numpydoc section."""

    type: str
    text: str


PARAMETERS = {
    "n_estimators": Entry("int", "The number of trees."),
    "splitter": Entry(
        "{'best', 'random', 'multiway', 'gain_ratio'}",
        "The split search: the best binary split, the best of one random split per feature, ID3's "
        "branch for each category, or C4.5's gain ratio, which is for classification only.",
    ),
    "max_depth": Entry(
        "int or None", "The maximum number of splits from the root to a leaf. None is no limit."
    ),
    "min_samples_split": Entry(
        "int or float",
        "The minimum number of rows in a node that is split. A float is a fraction of the "
        "training rows, rounded up.",
    ),
    "min_samples_leaf": Entry(
        "int or float",
        "The minimum number of rows in a leaf. A float is a fraction of the training rows, "
        "rounded up.",
    ),
    "min_weight_fraction_leaf": Entry(
        "float", "The minimum weight of a leaf, as a fraction of the total weight, up to 0.5."
    ),
    "max_features": Entry(
        "int, float, {'sqrt', 'log2', 'third'} or None",
        "The number of features sampled at each node: a count, a fraction or a function of the "
        "number of features, rounded down to at least 1. None is every feature.",
    ),
    "max_leaf_nodes": Entry(
        "int or None",
        "The maximum number of leaves. If set, the node with the largest impurity decrease is "
        "split first.",
    ),
    "min_impurity_decrease": Entry(
        "float",
        "The minimum impurity decrease of a split, after multiplying it by the node's fraction of "
        "the total weight.",
    ),
    "bootstrap": Entry(
        "bool", "Whether each tree is grown on rows drawn with replacement, or on every row."
    ),
    "oob_score": Entry(
        "bool or callable",
        "Whether to score each training row with the trees that did not sample it. A callable "
        "`metric(y_true, y_pred)` replaces accuracy or R². It requires `bootstrap`.",
    ),
    "n_jobs": Entry(
        "int or None",
        "The number of threads for fitting and prediction; -1 is every core. None is 1, unless "
        "`joblib.parallel_config` sets it. The result does not depend on it.",
    ),
    "random_state": Entry(
        "int, RandomState instance or None",
        "The seed of row sampling, feature sampling, random splits and pruning folds. None draws "
        "one from NumPy's global generator.",
    ),
    "verbose": Entry("int", "If positive, `fit` prints its progress to standard error."),
    "warm_start": Entry(
        "bool", "Whether `fit` keeps the fitted trees, and adds trees up to `n_estimators`."
    ),
    "ccp_alpha": Entry(
        "float", "The cost of a leaf in minimal cost-complexity pruning. 0 does not prune."
    ),
    "max_samples": Entry(
        "int, float or None",
        "The number of rows drawn for each tree, which may exceed the number of training rows. A "
        "float is a multiple of that number, rounded up, and None is 1.0. It requires `bootstrap`.",
    ),
    "monotonic_cst": Entry(
        "array-like of shape (n_features,), dict or None",
        "For each feature, 1 if the prediction must not decrease with it, -1 if it must not "
        "increase, and 0 for no constraint. A dict gives these by feature name. A classifier "
        "constrains the probability of `classes_[1]`. It requires one target and at most two "
        "classes.",
    ),
    "categorical_features": Entry(
        "'from_dtype', array-like, dict or None",
        "The columns to read as categories, besides those of text. 'from_dtype' is those with a "
        "category dtype, and None ignores that dtype. Names, indices or a boolean mask declare "
        "more columns. A dict maps each to its categories in order, or to None if unordered.",
    ),
    "many_levels": Entry(
        "int or None",
        "The number of categories above which a feature's gain is corrected for chance. None is "
        "2 in a forest, 16 in a CART tree, and no limit in an ID3 tree.",
    ),
    "pruning": Entry(
        "str, dict or None",
        "A pruning method: 'cost_complexity', 'reduced_error', 'pre_validation', 'error_based', "
        "'mdl' or 'merge_siblings'. A dict has the key 'method' and its options: 'alpha', 'cost', "
        "'folds', 'rule', 'hold_out', 'confidence' or 'subtree_raising', and 'scoring' and 'cv' as "
        "in `tune`. It excludes `ccp_alpha`. A forest takes only cost-complexity at a given "
        "alpha.",
    ),
    "shrinkage": Entry(
        "float, 'auto' or None",
        "The strength of hierarchical shrinkage, in units of row weight, which moves each leaf's "
        "value towards those of its ancestors and changes no split. 'auto' chooses it out of bag, "
        "and is 0 without `bootstrap` or above 10 classes.",
    ),
    "calibrate": Entry(
        "bool",
        "Whether the trees' mean output is calibrated out of bag: by a power of the probabilities, "
        "or linearly under squared error. It requires `bootstrap` and one target.",
    ),
    "missing_values": Entry(
        "scalar, list or None", "Further values to read as missing, such as -999."
    ),
    "non_missing_values": Entry(
        "str, list or None", "Standard missing markers to read as categories, such as 'NA'."
    ),
    "memory_limit": Entry(
        "int, str or None",
        "The maximum resident memory of the whole process during `fit`, in bytes or as a size such "
        "as '2G'. None is the memory that is available. A table that exceeds it is trained on disk, "
        "and gives the same model.",
    ),
    "temp_dir": Entry("str, path or None", "The directory of scratch files. None is the system's."),
}

CLASSIFIER_PARAMETERS = {
    "criterion": Entry(
        "{'gini', 'entropy', 'log_loss', 'weighted_gini'}",
        "The impurity that splits minimise. 'log_loss' is 'entropy', and 'weighted_gini' takes "
        "`gini_weights`. With several targets, it is the mean over them.",
    ),
    "class_weight": Entry(
        "dict, list of dicts, {'balanced', 'balanced_subsample'} or None",
        "A factor of `sample_weight` for each class label. 'balanced' gives the classes equal "
        "total weight, and 'balanced_subsample' does so in each tree's sample. With several "
        "targets, a list has a dict for each, and a row's factors are multiplied.",
    ),
    "gini_weights": Entry(
        "dict or None", "The factor of each class label in `criterion='weighted_gini'`."
    ),
    "decision_threshold": Entry(
        "float, dict or None",
        "The probability from which the minority of two classes is predicted. A dict "
        "`{label: probability}` names the class, among any number. It requires one target, and "
        "excludes `costs`.",
    ),
    "costs": Entry(
        "array-like of shape (n_classes, n_classes), dict or None",
        "The cost of each prediction, with a row for each true class, in the order of `classes_`. "
        "A dict maps `(true label, predicted label)` to a cost, and other errors cost 1. The class "
        "of minimum expected cost is predicted, and a tree's pruning minimises these costs.",
    ),
    "sampling": Entry(
        "'balanced' or None",
        "'balanced' draws equally many rows from each class. It overrides `bootstrap`.",
    ),
    "confidence": Entry(
        "float or None",
        "The confidence factor of error-based pruning. A lower value prunes more, and None does "
        "not prune.",
    ),
    "subtree_raising": Entry(
        "bool", "Whether pruning may replace a node with its largest child's subtree."
    ),
}

REGRESSOR_PARAMETERS = {
    "default_quantiles": Entry(
        "float, list of float or 'mean'",
        "What `predict` returns without `quantiles`, and so what `score` and a pipeline use.",
    ),
    "criterion": Entry(
        "{'squared_error', 'absolute_error', 'poisson'}",
        "The impurity that splits minimise. A leaf predicts its weighted mean, or its weighted "
        "median under 'absolute_error'. 'poisson' is the half Poisson deviance, and requires "
        "non-negative targets with a positive weighted sum. With several targets, the impurity is "
        "the mean over them.",
    ),
}

ATTRIBUTES = {
    "n_features_in_": Entry("int", "The number of features."),
    "feature_names_in_": Entry(
        "ndarray of shape (n_features_in_,)",
        "The feature names. Set only if all column names of `X` were strings.",
    ),
    "is_categorical_": Entry(
        "ndarray of shape (n_features_in_,) or None",
        "Whether each feature was read as categories, ordered or not. None if none was.",
    ),
    "n_outputs_": Entry("int", "The number of targets."),
    "max_features_": Entry("int", "`max_features` as a count."),
    "feature_importances_": Entry(
        "ndarray of shape (n_features_in_,)",
        "Each feature's fraction of the impurity decrease. It favours features with many distinct "
        "values, which the method `importances` does not.",
    ),
    "tuning_": Entry("list of dict", "The parameters and score of each trial. Set only by `tune`."),
}

CLASSIFIER_ATTRIBUTES = {
    "classes_": Entry(
        "ndarray of shape (n_classes,), or a list of them",
        "The sorted class labels. With several targets, an array for each.",
    ),
    "n_classes_": Entry(
        "int or list of int", "The number of classes. With several targets, that of each."
    ),
    "positive_class_": Entry(
        "label or None",
        "The class of `decision_threshold`, or else the minority of two classes in training.",
    ),
}

TREE_ATTRIBUTES = {
    "tree_": Entry(
        "Tree", "The nodes in scikit-learn's array layout, read-only and in breadth-first order."
    ),
}

FOREST_ATTRIBUTES = {
    "estimator_": Entry("estimator", "An unfitted tree of the class of `estimators_`."),
    "estimators_": Entry(
        "list of estimators",
        "The fitted trees, which `len`, indexing and iteration of the forest also give. Removing "
        "or reordering them changes the forest.",
    ),
    "estimators_samples_": Entry(
        "list of ndarray",
        "For each tree, the sorted indices of its training rows, repeated as often as each was "
        "drawn. It is recomputed on each access.",
    ),
    "shrinkage_": Entry("float", "The strength of shrinkage in the trees' values; 0 if none."),
    "calibration_": Entry(
        "dict or None",
        "The calibration: the 'kind' 'power' with an 'exponent', or 'linear' with an 'intercept' "
        "and a 'slope'. `estimators_` are not calibrated.",
    ),
    "oob_score_": Entry(
        "float", "The score of the out-of-bag predictions. Set only with `oob_score`."
    ),
    "oob_decision_function_": Entry(
        "ndarray of shape (n_samples, n_classes) or (n_samples, n_classes, n_outputs_)",
        "The out-of-bag class probabilities; NaN for a row that every tree sampled. Set only with "
        "`oob_score`.",
    ),
    "oob_prediction_": Entry(
        "ndarray of shape (n_samples,) or (n_samples, n_outputs_)",
        "The out-of-bag predictions; NaN for a row that every tree sampled. Set only with "
        "`oob_score`.",
    ),
}
