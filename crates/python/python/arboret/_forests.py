"""The forests and their parameters."""

from typing import Any

from ._base import Regressor
from ._classifier import Classifier
from ._constraints import Constraints
from ._decision import Costs, Threshold
from ._declarations import CategoricalFeatures, Markers
from ._docstrings import document_estimator
from ._forest import Forest, Metric
from ._input import Directory, MemoryLimit
from ._labels import ClassWeight


@document_estimator
class RandomForestClassifier(Classifier, Forest):
    """A random forest classifier, with the parameters of scikit-learn's.

    It averages the class probabilities of CART trees that are grown on bootstrap samples.

    Examples
    --------
    >>> from arboret import RandomForestClassifier
    >>> X, y = [[0, 1], [1, 0], [2, 1], [7, 8], [8, 9], [9, 8]], ["a", "a", "a", "b", "b", "b"]
    >>> model = RandomForestClassifier(random_state=0).fit(X, y)
    >>> model.predict([[0, 0], [9, 9]]).tolist()
    ['a', 'b']
    """

    _preset = "forest"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: ClassWeight = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Constraints = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        splitter: str = "best",
        sampling: str | None = None,
        gini_weights: dict[Any, float] | None = None,
        many_levels: int | None = None,
        pruning: str | dict[str, Any] | None = None,
        missing_values: Markers = None,
        non_missing_values: Markers = None,
        shrinkage: float | str | None = None,
        calibrate: bool = False,
        decision_threshold: Threshold = None,
        costs: Costs = None,
        memory_limit: MemoryLimit = None,
        temp_dir: Directory = None,
    ) -> None:
        self._store_parameters(locals())


@document_estimator
class RandomForestRegressor(Regressor, Forest):
    """A random forest regressor, with the parameters of scikit-learn's.

    It averages the predictions of CART trees that are grown on bootstrap samples.

    Examples
    --------
    >>> from arboret import RandomForestRegressor
    >>> X, y = [[0], [1], [2], [7], [8], [9]], [1.0, 1.0, 1.0, 3.0, 3.0, 3.0]
    >>> model = RandomForestRegressor(random_state=0).fit(X, y)
    >>> model.predict([[0], [9]]).round().tolist()
    [1.0, 3.0]
    """

    _preset = "forest"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Constraints = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        splitter: str = "best",
        many_levels: int | None = None,
        pruning: str | dict[str, Any] | None = None,
        missing_values: Markers = None,
        non_missing_values: Markers = None,
        shrinkage: float | str | None = None,
        calibrate: bool = False,
        memory_limit: MemoryLimit = None,
        temp_dir: Directory = None,
    ) -> None:
        self._store_parameters(locals())


@document_estimator
class ExtraTreesClassifier(Classifier, Forest):
    """An extra-trees classifier, with the parameters of scikit-learn's.

    It averages the class probabilities of trees that draw one random split per sampled feature.

    Examples
    --------
    >>> from arboret import ExtraTreesClassifier
    >>> X, y = [[0, 1], [1, 0], [2, 1], [7, 8], [8, 9], [9, 8]], ["a", "a", "a", "b", "b", "b"]
    >>> model = ExtraTreesClassifier(random_state=0).fit(X, y)
    >>> model.predict([[0, 0], [9, 9]]).tolist()
    ['a', 'b']
    """

    _preset = "extra-trees"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: ClassWeight = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Constraints = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        sampling: str | None = None,
        gini_weights: dict[Any, float] | None = None,
        pruning: str | dict[str, Any] | None = None,
        missing_values: Markers = None,
        non_missing_values: Markers = None,
        shrinkage: float | str | None = None,
        calibrate: bool = False,
        decision_threshold: Threshold = None,
        costs: Costs = None,
        memory_limit: MemoryLimit = None,
        temp_dir: Directory = None,
    ) -> None:
        self._store_parameters(locals())


@document_estimator
class ExtraTreesRegressor(Regressor, Forest):
    """An extra-trees regressor, with the parameters of scikit-learn's.

    It averages the predictions of trees that draw one random split per sampled feature.

    Examples
    --------
    >>> from arboret import ExtraTreesRegressor
    >>> X, y = [[0], [1], [2], [7], [8], [9]], [1.0, 1.0, 1.0, 3.0, 3.0, 3.0]
    >>> model = ExtraTreesRegressor(random_state=0).fit(X, y)
    >>> model.predict([[0], [9]]).round().tolist()
    [1.0, 3.0]
    """

    _preset = "extra-trees"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = False,
        oob_score: bool | Metric = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Constraints = None,
        categorical_features: CategoricalFeatures = "from_dtype",
        pruning: str | dict[str, Any] | None = None,
        missing_values: Markers = None,
        non_missing_values: Markers = None,
        shrinkage: float | str | None = None,
        calibrate: bool = False,
        memory_limit: MemoryLimit = None,
        temp_dir: Directory = None,
    ) -> None:
        self._store_parameters(locals())
