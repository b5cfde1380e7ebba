"""Converts a fitted estimator to scikit-learn's, by restoring the pickled state of its trees."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
import sklearn.ensemble
import sklearn.tree
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier
from sklearn.tree._tree import NODE_DTYPE, Tree

from . import _core
from ._export_json import Record, TreeDescription, describe_tree, route_categories
from ._to_sklearn_input import (
    SUPPORTS_CATEGORIES,
    check_features,
    create_conversion_error,
    create_preprocessor,
    is_categorical,
)
from ._to_sklearn_thresholds import convert_thresholds, find_collapsed_split

_COPIED_ATTRIBUTES = (
    "n_features_in_",
    "feature_names_in_",
    "n_outputs_",
    "classes_",
    "n_classes_",
    "max_features_",
    "oob_score_",
    "oob_prediction_",
    "oob_decision_function_",
)
#: Parameter values that scikit-learn lacks. They affect only a refit, which gets its default.
_ARBORET_OPTIONS = ("weighted_gini", "multiway", "gain_ratio")
#: The values of a node's `split_kind`.
_LEAF, _NUMERIC_SPLIT, _BITSET_SPLIT = -1, 0, 1


def convert_estimator(estimator: Any) -> Any:
    """The scikit-learn estimator that predicts as the fitted `estimator` does."""
    model = estimator._get_fitted_model()
    _check_outputs(model)
    description = describe_tree(model)
    check_features(description)
    category_counts = np.array(
        [len(item["levels"]) if is_categorical(item) else -1 for item in description.features],
        np.intp,
    )
    is_forest = hasattr(type(estimator), "estimators_")
    trees = []
    # A tree's JSON export is slow, and only categories and fractional instances need it.
    has_binary_splitter = model.settings.get("splitter") in ("best", "random")
    needs_descriptions = (category_counts >= 0).any() or not has_binary_splitter
    _check_splits(description)
    for index, tree in enumerate(estimator.estimators_ if is_forest else [estimator]):
        if index > 0 and needs_descriptions:
            description = describe_tree(model, index)
            _check_splits(description)
        # The copy keeps `tree` from caching its arrays.
        arrays = copy.copy(tree).tree_
        if linear := model.calibration:
            arrays = replace(arrays, value=linear["intercept"] + linear["slope"] * arrays.value)
        trees.append(_convert_tree(arrays, description, category_counts))

    converted = _create_estimator(estimator, sklearn.ensemble if is_forest else sklearn.tree)
    _set_categories(converted, category_counts)
    if is_forest:
        _set_members(converted, estimator.estimators_, trees, category_counts)
    else:
        converted.tree_ = trees[0]
    if (category_counts >= 0).any():
        converted._preprocessor = create_preprocessor(description, converted.is_categorical_)
    return converted


def _create_estimator(estimator: Any, module: Any) -> Any:
    """The class of `module` that corresponds to `estimator`, with all but its trees."""
    family = "DecisionTree"
    if module is sklearn.ensemble:
        family = "ExtraTrees" if estimator._preset == "extra-trees" else "RandomForest"
    default_name = family + ("Classifier" if is_classifier(estimator) else "Regressor")
    names = (base.__name__ for base in type(estimator).__mro__)
    converted = getattr(module, next(filter(module.__all__.__contains__, names), default_name))()
    accepted = converted.get_params(deep=False).keys() - {"categorical_features"}
    for name, value in estimator.get_params(deep=False).items():
        if name in accepted and not (isinstance(value, str) and value in _ARBORET_OPTIONS):
            setattr(converted, name, copy.deepcopy(value))
    for name in _COPIED_ATTRIBUTES:
        if hasattr(estimator, name):
            setattr(converted, name, copy.deepcopy(getattr(estimator, name)))
    return converted


def _set_categories(converted: Any, category_counts: NDArray[np.intp]) -> None:
    if SUPPORTS_CATEGORIES:
        mask = category_counts >= 0 if (category_counts >= 0).any() else None
        converted.categorical_features = converted.is_categorical_ = mask
        converted._categorical_counts = None if mask is None else category_counts
        converted._preprocessor = converted._categorical_encoder = None


def _set_members(
    forest: Any, members: list[Any], trees: list[Any], category_counts: NDArray[np.intp]
) -> None:
    """Sets `estimators_`. As in scikit-learn, a member predicts class indices from an array."""
    forest.n_estimators, forest.estimator_, forest.estimators_ = len(trees), forest.estimator, []
    parameters = {name: getattr(forest, name) for name in forest.estimator_params}
    template = clone(forest.estimator).set_params(**parameters)
    for source, tree in zip(members, trees, strict=True):
        member = copy.copy(template)
        member.tree_, member.n_outputs_ = tree, tree.n_outputs
        member.n_features_in_ = tree.n_features
        if hasattr(source, "max_features_"):
            member.max_features_ = source.max_features_
        if is_classifier(forest):
            classes = [np.arange(count, dtype=np.float64) for count in tree.n_classes]
            member.classes_ = classes if tree.n_outputs > 1 else classes[0]
            member.n_classes_ = tree.n_classes if tree.n_outputs > 1 else tree.n_classes[0]
        _set_categories(member, category_counts)
        forest.estimators_.append(member)


def _check_outputs(model: _core.Model) -> None:
    if model.calibration and model.calibration["kind"] != "linear":
        raise create_conversion_error(
            "calibrate=True raises the trees' mean probabilities to a power, and its forests only "
            "average them; refit with calibrate=False"
        )
    for name in _core.describe_decision_rule(model):
        raise create_conversion_error(
            f"{name} selects the predicted class, and its classifiers select the most probable "
            f"one; refit with {name}=None"
        )


def _check_splits(description: TreeDescription) -> None:
    for node in description.nodes:
        if len(node.get("children", [])) > 2:
            raise create_conversion_error(
                f"a split on feature {node['feature']!r} has {len(node['children'])} branches, "
                "and its splits have two"
            )
        if "children" in node and node["missing_child"] is None:
            raise create_conversion_error(
                f"a missing value of feature {node['feature']!r} takes every branch as a "
                "fractional instance, and its rows take one"
            )


def _convert_tree(
    arrays: Any, description: TreeDescription, category_counts: NDArray[np.intp]
) -> Any:
    """scikit-learn's `Tree` with the nodes of arboret's `tree_`, at the same indices."""
    nodes = np.zeros(arrays.node_count, NODE_DTYPE)
    nodes["left_child"], nodes["right_child"] = arrays.children_left, arrays.children_right
    for name in ("feature", "impurity", "n_node_samples", "weighted_n_node_samples"):
        nodes[name] = getattr(arrays, name)
    nodes["missing_go_to_left"] = arrays.missing_go_to_left
    nodes["threshold"] = thresholds = convert_thresholds(arrays.threshold)
    if collapsed := find_collapsed_split(arrays, thresholds):
        name = description.features[arrays.feature[collapsed[0]]]["name"]
        low, high = sorted(arrays.threshold[list(collapsed)].tolist())
        raise create_conversion_error(
            f"it rounds features to float32, which has no value between the thresholds {low} and "
            f"{high} of feature {name!r}; convert the feature to float32 and refit"
        )
    arguments = [arrays.n_features, np.array(arrays.n_classes, np.intp), arrays.n_outputs]
    if SUPPORTS_CATEGORIES:
        arguments.append(category_counts)
        is_split = arrays.children_left >= 0
        nodes["split_kind"] = np.where(is_split, _NUMERIC_SPLIT, _LEAF)
        for index in np.flatnonzero(is_split & (category_counts[arrays.feature * is_split] >= 0)):
            feature = description.features[arrays.feature[index]]
            _set_bitset(nodes[index], description.nodes[index], feature)
    tree = Tree(*arguments)
    state = {"max_depth": arrays.max_depth, "node_count": arrays.node_count, "nodes": nodes}
    tree.__setstate__(state | {"values": np.array(arrays.value, order="C")})
    return tree


def _set_bitset(record: Any, node: Record, feature: Record) -> None:
    """Makes `record`, a view of one of scikit-learn's nodes, the categorical split of `node`."""
    children = [*route_categories(node, feature["levels"]), node["unknown_child"]]
    bits = np.zeros(256, np.bool_)
    bits[: len(children)] = np.equal(children, record["left_child"])
    record["left_cat_bitset"] = np.packbits(bits, bitorder="little").view("<u4")
    record["split_kind"], record["threshold"] = _BITSET_SPLIT, -np.inf
