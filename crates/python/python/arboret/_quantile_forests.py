"""The quantile regression forests."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.utils import Tags

from . import _core
from ._base import Regressor
from ._declarations import CategoricalFeatures, Markers
from ._docstrings import document_estimator
from ._forest import Forest, Metric
from ._input import Directory, Floats, MemoryLimit

Quantiles: TypeAlias = float | Sequence[float] | Floats | Literal["mean"]


def _is_mean(quantiles: Quantiles) -> bool:
    return isinstance(quantiles, str) and quantiles == "mean"


def _convert_quantiles(quantiles: Quantiles) -> Floats:
    """An array of zero dimensions or one. The library checks the range."""
    array = np.asarray(quantiles)
    if array.ndim > 1 or array.dtype.kind not in "fiu":
        raise ValueError(f"quantiles is {quantiles!r}, but must be a number or a list of numbers")
    return array.astype(np.float64)


class QuantileForest(Regressor, Forest):
    """A regression forest that keeps the targets in its leaves."""

    default_quantiles: Quantiles

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags

    def predict(self, X: Any, quantiles: Quantiles | None = None) -> Floats:
        """The quantiles of the target for each row.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            The rows to predict.

        quantiles : float, list of float or "mean", default=None
            Numbers from 0 to 1. "mean" gives the prediction of an ordinary forest, and None means
            `default_quantiles`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_quantiles)
            For a list, one column for each quantile.
        """
        quantiles = self.default_quantiles if quantiles is None else quantiles
        if _is_mean(quantiles):
            return super().predict(X)
        x, array = self._convert_features(X), _convert_quantiles(quantiles)
        values = _core.predict_quantiles(
            self._model, x, array.ravel().tolist(), self._count_threads()
        )
        return values if array.ndim else values[:, 0]

    def oob_quantiles(
        self, X: Any, y: Any, sample_weight: Any = None, *, quantiles: Quantiles | None = None
    ) -> Floats:
        """The quantiles for each training row, from the trees that did not sample it.

        Parameters
        ----------
        X, y, sample_weight
            The arguments of `fit`, with the rows in the same order.

        quantiles : float or list of float, default=None
            Numbers from 0 to 1. None means `default_quantiles`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_quantiles)
            For a list, one column for each quantile. A row that every tree sampled holds NaN.
        """
        if not self._get_fitted_model().settings["bootstrap"]:
            raise ValueError("oob_quantiles needs bootstrap=True: otherwise no row is out of bag")
        array = _convert_quantiles(self.default_quantiles if quantiles is None else quantiles)
        data = self._convert_labelled(X, y, sample_weight)
        values = _core.predict_oob_quantiles(
            self._model, data, array.ravel().tolist(), self._count_threads()
        )
        return values if array.ndim else values[:, 0]

    def _collect_settings(self) -> dict[str, Any]:
        settings = super()._collect_settings()
        del settings["default_quantiles"]
        return settings | {"quantile_forest": True}


@document_estimator
class RandomForestQuantileRegressor(QuantileForest):
    """A random forest that predicts any quantiles of the target from one fit.

    It has the trees of `RandomForestRegressor`, and keeps the training targets in their leaves
    (Meinshausen, 2006). `oob_score`, `shrinkage`, `calibrate`, explanations and exports apply to
    the mean prediction only.

    Examples
    --------
    >>> from arboret import RandomForestQuantileRegressor
    >>> X, y = [[0]] * 40 + [[1]] * 40, [5.0] * 40 + [10.0, 20.0] * 20
    >>> model = RandomForestQuantileRegressor(random_state=0).fit(X, y)
    >>> model.predict([[0], [1]], quantiles=[0.05, 0.95]).tolist()
    [[5.0, 5.0], [10.0, 20.0]]
    """

    _preset = "forest"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        default_quantiles: Quantiles = 0.5,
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
class ExtraTreesQuantileRegressor(QuantileForest):
    """An extra-trees regressor that predicts any quantiles of the target from one fit.

    It has the trees of `ExtraTreesRegressor`, and keeps the training targets in their leaves
    (Meinshausen, 2006). `oob_score`, `shrinkage`, `calibrate`, explanations and exports apply to
    the mean prediction only.

    Examples
    --------
    >>> from arboret import ExtraTreesQuantileRegressor
    >>> X, y = [[0]] * 40 + [[1]] * 40, [5.0] * 40 + [10.0, 20.0] * 20
    >>> model = ExtraTreesQuantileRegressor(random_state=0).fit(X, y)
    >>> model.predict([[0], [1]], quantiles=[0.05, 0.95]).tolist()
    [[5.0, 5.0], [10.0, 20.0]]
    """

    _preset = "extra-trees"

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        default_quantiles: Quantiles = 0.5,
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
