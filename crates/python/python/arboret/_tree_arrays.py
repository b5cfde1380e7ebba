"""The class of `tree_`: a tree's nodes in scikit-learn's array layout."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._input import Floats, convert_unnamed
from ._paths import Indicator, find_paths


@dataclass(frozen=True, eq=False)
class Tree:
    """A tree's nodes as read-only arrays, in breadth-first order.

    A multiway node's children run from `children_left` to `children_right`. A split on unordered
    categories has a threshold of NaN. Ordered categories are their indices, and booleans 0 and 1.
    The methods take the columns of `X` by position.
    """

    node_count: int
    n_features: int
    max_depth: int
    n_leaves: int
    children_left: NDArray[np.intp]
    children_right: NDArray[np.intp]
    feature: NDArray[np.intp]
    threshold: Floats
    missing_go_to_left: NDArray[np.uint8]
    impurity: Floats
    n_node_samples: NDArray[np.intp]
    weighted_n_node_samples: Floats
    value: Floats
    n_classes: NDArray[np.intp]
    _model: _core.Model = field(repr=False)

    @property
    def capacity(self) -> int:
        """The length of the arrays, which is `node_count`."""
        return self.node_count

    @property
    def n_outputs(self) -> int:
        """The number of targets."""
        return len(self.n_classes)

    @property
    def max_n_classes(self) -> int:
        """The length of the last axis of `value`."""
        return int(self.n_classes.max())

    def apply(self, X: Any) -> NDArray[np.intp]:
        """The leaf index of each row."""
        return self._model.apply(convert_unnamed(X), 1).view(np.intp)[:, 0]

    def decision_path(self, X: Any) -> Indicator:
        """The indicator matrix of the nodes that each row visits."""
        return find_paths(self._model, convert_unnamed(X))[0]

    def predict(self, X: Any) -> Floats:
        """The `value` of each row's leaf, without the axis of targets if there is only one."""
        values = self.value[self.apply(X)]
        return values[:, 0] if self.n_outputs == 1 else values

    def compute_node_depths(self) -> NDArray[np.int64]:
        """The depth of each node. As in scikit-learn, that of the root is 1."""
        depths = np.ones(self.node_count, np.int64)
        for node in np.flatnonzero(self.feature >= 0):
            depths[self._list_children(node)] = depths[node] + 1
        return depths

    def compute_feature_importances(self, normalize: bool = True) -> Floats:
        """Each feature's weighted impurity decrease. With `normalize`, they sum to 1."""
        if normalize:
            return np.array(self._model.compute_importances(1))
        is_split = self.feature >= 0
        decreases = _core.compute_impurity_decreases(self._model)[is_split]
        return np.bincount(self.feature[is_split], decreases, self.n_features).astype(np.float64)

    def compute_partial_dependence(
        self, X: ArrayLike, target_features: ArrayLike, out: Floats
    ) -> None:
        """Adds to `out` the expected `value[:, 0, 0]` at each row of the grid `X`.

        `X` has a column for each index in `target_features`, in the units of `threshold`. A split
        on any other feature divides a row in proportion to its children's training weight.
        """
        columns = dict(zip(np.ravel(target_features), np.asarray(X).T, strict=True))
        stack = [(0, np.ones(len(out)))]
        while stack:
            node, fractions = stack.pop()
            if (feature := self.feature[node]) < 0:
                out += fractions * self.value[node, 0, 0]
            elif feature not in columns:
                children = self._list_children(node)
                weights = self.weighted_n_node_samples[children]
                stack += zip(children, np.outer(weights / weights.sum(), fractions), strict=True)
            elif np.isnan(self.threshold[node]):
                raise ValueError(
                    f"target_features lists {feature}, which has unordered categories; use the "
                    "estimator's partial_dependence"
                )
            else:
                values, is_missing_left = columns[feature], self.missing_go_to_left[node]
                is_left = np.where(
                    np.isnan(values), is_missing_left, values <= self.threshold[node]
                )
                stack.append((self.children_left[node], fractions * is_left))
                stack.append((self.children_right[node], fractions * (1 - is_left)))

    def _list_children(self, node: int | np.intp) -> list[int]:
        first, last = sorted((self.children_left[node], self.children_right[node]))
        return list(range(first, last + 1))
