"""The base class of the single-tree estimators."""

import copy
import os
from numbers import Integral
from typing import Any, Self

import joblib
import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import Bunch
from sklearn.utils.metadata_routing import UNUSED

from . import _core
from ._base import Regressor
from ._classifier import Classifier
from ._decision import Costs, Threshold
from ._extras import PRUNING_PARAMETERS, Extras
from ._input import Floats
from ._paths import Indicator, find_paths
from ._scoring import resolve_folds, resolve_metric
from ._tables import create_unsupported_error, is_streamed, split_named_columns
from ._targets import stack_outputs
from ._tree_arrays import Tree

#: Cached, as `cpu_count` takes longer than predicting a row.
CORE_COUNT: int = joblib.cpu_count()


class SingleTree(Extras):
    """A model of one tree.

    Its methods accept scikit-learn's `check_input`, and validate the input whatever its value.
    """

    __metadata_request__fit = {"check_input": UNUSED}  # noqa: RUF012
    __metadata_request__predict = {"check_input": UNUSED}  # noqa: RUF012
    __metadata_request__predict_proba = {"check_input": UNUSED}  # noqa: RUF012

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        check_input: bool = True,
        *,
        groups: Any = None,
    ) -> Self:
        """Grows the tree on an array, a sparse matrix or a data frame.

        `X` may also be a path or an Arrow stream, in which `y` and `sample_weight` name columns.
        `groups` is for the splitter that `pruning` has as its option "cv".
        """
        X, y, sample_weight = split_named_columns(X, y, sample_weight)
        options = pruning if isinstance(pruning := vars(self).get("pruning"), dict) else {}
        if is_streamed(X, y) and not isinstance(options.get("cv"), Integral | None):
            raise create_unsupported_error('a splitter as the option "cv" of pruning')
        job = self._create_job(X, y, sample_weight)
        job.metric = resolve_metric(options.get("scoring"))
        job.folds = resolve_folds(options.get("cv"), X, y, groups)
        return self._set_model(_core.fit(job, None))

    @property
    def tree_(self) -> Tree:
        """The nodes, in scikit-learn's array layout."""
        if "_cache" not in vars(self):
            arrays = _core.tree_arrays(self._get_fitted_model())
            widths = self._model.output_widths
            arrays["value"] = stack_outputs(self._sort_classes(arrays["value"]), widths)
            node_count, arrays["n_classes"] = len(arrays["value"]), np.array(widths)
            for array in arrays.values():
                if isinstance(array, np.ndarray):
                    array.setflags(write=False)
            self._cache = Tree(node_count, self.n_features_in_, **arrays, _model=self._model)
        return self._cache

    def get_depth(self) -> int:
        """The number of splits on the longest path."""
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self.tree_.n_leaves

    def apply(self, X: Any, check_input: bool = True) -> NDArray[np.intp]:
        """The leaf that each row reaches."""
        return self._find_leaves(X)[:, 0]

    def decision_path(self, X: Any, check_input: bool = True) -> Indicator:
        """The indicator matrix of the nodes that each row visits."""
        return find_paths(self._get_fitted_model(), self._convert_features(X))[0]

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Grows an unpruned tree, and gives its `ccp_alphas` and their `impurities`."""
        grown = (
            clone(self)
            ._set_supported_parameters({"ccp_alpha": 0.0, "pruning": None})
            .fit(X, y, sample_weight)
        )
        alphas, impurities = _core.pruning_path(grown._model)
        return Bunch(ccp_alphas=np.array(alphas), impurities=np.array(impurities))

    def prune(
        self,
        method: str = "cost_complexity",
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        alpha: float | None = None,
        confidence: float | None = None,
        scoring: str | None = None,
    ) -> Self:
        """A pruned copy of this fitted tree, with no refit. Its parameters name the pruning.

        `cost_complexity` takes `alpha`. `reduced_error` and `pre_validation` take validation
        rows and `scoring`, and `error_based` the training rows. `mdl` and `merge_siblings` take
        nothing.
        """
        data = None if X is None else self._convert_labelled(X, y, sample_weight)
        model = _core.prune(
            self._get_fitted_model(), method, data, alpha, confidence, resolve_metric(scoring)
        )
        settings = model.settings
        pruning = {name: settings[name] for name in PRUNING_PARAMETERS if name in settings}
        return copy.copy(self)._set_model(model)._set_supported_parameters(pruning)

    def split_table(
        self, X: Any, y: Any, sample_weight: Any = None, *, feature: str | None = None
    ) -> list[dict[str, Any]]:
        """The best split of these rows on each feature, or every split on one, with its scores."""
        return _core.split_table(clone(self)._create_job(X, y, sample_weight), feature)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "image/svg+xml": self.export("svg")}

    def _repr_html_inner(self) -> str:
        is_fitted = self.__sklearn_is_fitted__()
        return self.export("svg") if is_fitted else super()._repr_html_inner()

    def _count_threads(self) -> int:
        # joblib sets this limit in its workers, to prevent oversubscription.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return max(int(limit), 1) if limit.isdigit() else CORE_COUNT


class TreeClassifier(Classifier, SingleTree):
    """A classifier of one tree."""

    def predict(
        self,
        X: Any,
        check_input: bool = True,
        *,
        decision_threshold: Threshold = None,
        costs: Costs = None,
    ) -> NDArray[Any]:
        """The class of each row, with a column for each target if several.

        It is the most probable class, unless the estimator has a `decision_threshold` or `costs`.
        The arguments of those names replace the estimator's rule for this call.
        """
        # `super()` slows the prediction of one row.
        return Classifier.predict(self, X, decision_threshold=decision_threshold, costs=costs)

    def predict_proba(self, X: Any, check_input: bool = True) -> Any:
        """The probability of each of `classes_` for each row; with several targets, a list."""
        return Classifier.predict_proba(self, X)


class TreeRegressor(Regressor, SingleTree):
    """A regressor of one tree."""

    def predict(self, X: Any, check_input: bool = True) -> Floats:
        """The predicted value of each row, with a column for each target if several."""
        return Regressor.predict(self, X)
