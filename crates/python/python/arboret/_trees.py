"""The single trees and their parameters."""

from typing import Any

from sklearn.utils import Tags

from ._constraints import Constraints
from ._decision import Costs, Threshold
from ._declarations import CategoricalFeatures, Markers
from ._docstrings import document_estimator
from ._input import Directory, MemoryLimit
from ._labels import ClassWeight
from ._tree import TreeClassifier, TreeRegressor


@document_estimator
class DecisionTreeClassifier(TreeClassifier):
    """A CART classification tree, with the parameters of scikit-learn's.

    Examples
    --------
    >>> from arboret import DecisionTreeClassifier
    >>> X, y = [[0, 1], [1, 0], [2, 1], [7, 8], [8, 9], [9, 8]], ["a", "a", "a", "b", "b", "b"]
    >>> model = DecisionTreeClassifier(random_state=0).fit(X, y)
    >>> model.predict([[0, 0], [9, 9]]).tolist()
    ['a', 'b']
    """

    _preset = "cart"

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: ClassWeight = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Constraints = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        gini_weights: dict[Any, float] | None = None,
        many_levels: int | None = None,
        pruning: str | dict[str, Any] | None = None,
        missing_values: Markers = None,
        non_missing_values: Markers = None,
        decision_threshold: Threshold = None,
        costs: Costs = None,
        memory_limit: MemoryLimit = None,
        temp_dir: Directory = None,
    ) -> None:
        self._store_parameters(locals())


@document_estimator
class DecisionTreeRegressor(TreeRegressor):
    """A CART regression tree, with the parameters of scikit-learn's.

    Examples
    --------
    >>> from arboret import DecisionTreeRegressor
    >>> X, y = [[0], [1], [2], [7], [8], [9]], [1.0, 1.0, 1.0, 3.0, 3.0, 3.0]
    >>> model = DecisionTreeRegressor(random_state=0).fit(X, y)
    >>> model.predict([[0], [9]]).round().tolist()
    [1.0, 3.0]
    """

    _preset = "cart"

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Constraints = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        many_levels: int | None = None,
        pruning: str | dict[str, Any] | None = None,
        missing_values: Markers = None,
        non_missing_values: Markers = None,
        memory_limit: MemoryLimit = None,
        temp_dir: Directory = None,
    ) -> None:
        self._store_parameters(locals())


@document_estimator
class ExtraTreeClassifier(DecisionTreeClassifier):
    """A classification tree that takes the best of one random split per sampled feature.

    Examples
    --------
    >>> from arboret import ExtraTreeClassifier
    >>> X, y = [[0, 1], [1, 0], [2, 1], [7, 8], [8, 9], [9, 8]], ["a", "a", "a", "b", "b", "b"]
    >>> model = ExtraTreeClassifier(random_state=0).fit(X, y)
    >>> model.predict([[0, 0], [9, 9]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "random",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: ClassWeight = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Constraints = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        gini_weights: dict[Any, float] | None = None,
        pruning: str | dict[str, Any] | None = None,
        missing_values: Markers = None,
        non_missing_values: Markers = None,
        decision_threshold: Threshold = None,
        costs: Costs = None,
        memory_limit: MemoryLimit = None,
        temp_dir: Directory = None,
    ) -> None:
        self._store_parameters(locals())


@document_estimator
class ExtraTreeRegressor(DecisionTreeRegressor):
    """A regression tree that takes the best of one random split per sampled feature.

    Examples
    --------
    >>> from arboret import ExtraTreeRegressor
    >>> X, y = [[0], [1], [2], [7], [8], [9]], [1.0, 1.0, 1.0, 3.0, 3.0, 3.0]
    >>> model = ExtraTreeRegressor(random_state=0).fit(X, y)
    >>> model.predict([[0], [9]]).round().tolist()
    [1.0, 3.0]
    """

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "random",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        random_state: Any = None,
        min_impurity_decrease: float = 0.0,
        max_leaf_nodes: int | None = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Constraints = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        pruning: str | dict[str, Any] | None = None,
        missing_values: Markers = None,
        non_missing_values: Markers = None,
        memory_limit: MemoryLimit = None,
        temp_dir: Directory = None,
    ) -> None:
        self._store_parameters(locals())


class MultiwayClassifier(TreeClassifier):
    """A tree of multiway splits, which takes one target."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = tags.classifier_tags.multi_label = False
        return tags


@document_estimator
class ID3Classifier(MultiwayClassifier):
    """An ID3 tree: information gain, and a branch for each category of a feature.

    It takes one target.

    Examples
    --------
    >>> from arboret import ID3Classifier
    >>> X, y = [[0, 1], [1, 0], [2, 1], [7, 8], [8, 9], [9, 8]], ["a", "a", "a", "b", "b", "b"]
    >>> model = ID3Classifier(random_state=0).fit(X, y)
    >>> model.predict([[0, 0], [9, 9]]).tolist()
    ['a', 'b']
    """

    _preset = "id3"

    def __init__(
        self,
        *,
        criterion: str = "entropy",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: ClassWeight = None,
        ccp_alpha: float = 0.0,
        gini_weights: dict[Any, float] | None = None,
        many_levels: int | None = None,
        pruning: str | dict[str, Any] | None = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        missing_values: Markers = None,
        non_missing_values: Markers = None,
        decision_threshold: Threshold = None,
        costs: Costs = None,
        memory_limit: MemoryLimit = None,
        temp_dir: Directory = None,
    ) -> None:
        self._store_parameters(locals())


@document_estimator
class C45Classifier(MultiwayClassifier):
    """A C4.5 tree: gain ratio, fractional instances for missing values and error-based pruning.

    It takes one target. Two branches of a split need a weight of `min_samples_leaf`.

    Examples
    --------
    >>> from arboret import C45Classifier
    >>> X, y = [[0, 1], [1, 0], [2, 1], [7, 8], [8, 9], [9, 8]], ["a", "a", "a", "b", "b", "b"]
    >>> model = C45Classifier(random_state=0).fit(X, y)
    >>> model.predict([[0, 0], [9, 9]]).tolist()
    ['a', 'b']
    """

    _preset = "c45"

    def __init__(
        self,
        *,
        confidence: float | None = 0.25,
        subtree_raising: bool = True,
        max_depth: int | None = None,
        min_samples_leaf: float = 2,
        class_weight: ClassWeight = None,
        min_samples_split: float = 2,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Any = 0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        pruning: str | dict[str, Any] | None = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        missing_values: Markers = None,
        non_missing_values: Markers = None,
        decision_threshold: Threshold = None,
        costs: Costs = None,
        memory_limit: MemoryLimit = None,
        temp_dir: Directory = None,
    ) -> None:
        self._store_parameters(locals())
