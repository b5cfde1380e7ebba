"""The base class of the forest estimators."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from numbers import Integral
from typing import Any, Self, SupportsIndex, TypeAlias, overload

import joblib
import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier

from . import _core
from ._classifier import Classifier
from ._decision import DECISION_PARAMETERS
from ._estimator_list import EstimatorList
from ._extras import Extras
from ._input import Floats, Job, TrainingData
from ._paths import Indicator, find_paths
from ._proximities import Proximities
from ._sampling import SamplingRecord, draw_samples, record_sampling
from ._tables import create_unsupported_error, is_streamed, split_named_columns
from ._targets import list_output_slices, stack_outputs
from ._tree import CORE_COUNT, SingleTree
from ._trees import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)
from ._warnings import raise_warning

Metric: TypeAlias = Callable[[Any, Any], float]
_INHERITED_ATTRIBUTES = {
    "classes_",
    "n_features_in_",
    "feature_names_in_",
    "_class_codes",
    "_is_loaded",
}
_OOB_ATTRIBUTES = ("oob_score_", "oob_decision_function_", "oob_prediction_")


def _show_progress(done: int, total: int) -> None:
    end = "\n" if done == total else ""
    print(f"\rGrown {done} of {total} trees", end=end, file=sys.stderr, flush=True)


def split_tree_indices(tree_count: int, max_range_count: int) -> list[tuple[int, int]]:
    """Consecutive ranges of nearly equal length that cover the indices of `tree_count` trees."""
    range_count = max(1, min(tree_count, max_range_count))
    return list(pairwise(tree_count * index // range_count for index in range(range_count + 1)))


def _squeeze_targets(values: Floats) -> Floats:
    """Removes the last axis, which is that of the targets, if there is only one."""
    return values[..., 0] if values.shape[-1] == 1 else values


class Forest(Proximities, Extras):
    """A model of many trees."""

    n_estimators: int
    bootstrap: bool
    oob_score: bool | Metric
    n_jobs: int | None
    verbose: int
    warm_start: bool
    #: One for each fit that grew trees; None if the forest came from a model file.
    _sampling_records: list[SamplingRecord] | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grows the forest or, under `warm_start`, the trees that it lacks.

        `X` is an array, a sparse matrix or a data frame, or else a path or an Arrow stream, in
        which `y` and `sample_weight` name columns.
        """
        X, y, sample_weight = split_named_columns(X, y, sample_weight)
        if self.warm_start and is_streamed(X, y):
            raise create_unsupported_error("warm_start")
        progress = _show_progress if self.verbose else None
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            job = self._create_job(X, y, sample_weight)
            return self._finish_fit(_core.fit(job, progress), job)
        job, parts = self._create_job(X, y, sample_weight, reset=False), [self._model]
        n_grown = self._model.n_trees
        if self.n_estimators < n_grown:
            raise ValueError(f"n_estimators is {self.n_estimators}, but {n_grown} trees are grown")
        if not isinstance(self.get_params()["random_state"], Integral):
            job.settings["random_state"] = self._model.settings["random_state"]
        if self.n_estimators == n_grown:
            warnings.warn("warm_start grows no trees unless n_estimators increases", stacklevel=2)
        else:
            start = max(self._model.tree_indices) + 1
            indices = start, start + self.n_estimators - n_grown
            parts.append(_core.fit_part(job, indices, self._model, progress))
        return self._finish_fit(_core.merge(job, parts, self._model), job)

    def __len__(self) -> int:
        """The number of fitted trees."""
        return self._get_fitted_model().n_trees

    def __bool__(self) -> bool:
        # The default calls `__len__`, which raises before `fit`.
        return True

    @overload
    def __getitem__(self, index: SupportsIndex) -> SingleTree: ...
    @overload
    def __getitem__(self, index: slice) -> list[SingleTree]: ...
    def __getitem__(self, index: SupportsIndex | slice) -> SingleTree | list[SingleTree]:
        """The tree at `index` of `estimators_`."""
        return self.estimators_[index]

    def __iter__(self) -> Iterator[SingleTree]:
        """Iterates over `estimators_`."""
        return iter(self.estimators_)

    @property
    def estimator(self) -> SingleTree:
        """A tree of the class of `estimators_`, with default parameters."""
        if self._preset == "extra-trees":
            return ExtraTreeClassifier() if is_classifier(self) else ExtraTreeRegressor()
        return DecisionTreeClassifier() if is_classifier(self) else DecisionTreeRegressor()

    @property
    def estimator_(self) -> SingleTree:
        """As `estimator`, once the forest is fitted."""
        self._get_fitted_model()
        return self.estimator

    @property
    def estimators_(self) -> list[SingleTree]:
        """The trees, each as a fitted estimator that takes the forest's input.

        Removing or reordering trees changes the forest. No other tree can be added.
        """
        if "_cache" not in vars(self):
            model = self._get_fitted_model()
            self._cache = [self._create_estimator(index) for index in range(model.n_trees)]
            if self._sampling_records is not None:
                samples = draw_samples(model, self._sampling_records)
                for tree, (_, seed) in zip(self._cache, samples, strict=True):
                    tree.random_state = seed
        return EstimatorList(self._cache, self._select_trees)

    @estimators_.setter
    def estimators_(self, trees: Iterable[SingleTree]) -> None:
        self._select_trees(list(trees))

    @property
    def shrinkage_(self) -> float:
        """The strength of hierarchical shrinkage in the trees' values; 0 if there is none."""
        return self._get_fitted_model().shrinkage

    @property
    def calibration_(self) -> dict[str, Any] | None:
        """The `kind` and coefficients of the calibration of the trees' mean output, or None."""
        return self._get_fitted_model().calibration

    @property
    def estimators_samples_(self) -> list[NDArray[np.int32]]:
        """For each tree, the sorted indices of its training rows, repeated as often as drawn."""
        model = self._get_fitted_model()
        if self._sampling_records is None:
            raise AttributeError(
                "estimators_samples_ is unavailable: a model file or an earlier version's pickle "
                "does not store the training weights"
            )
        return [
            np.repeat(np.arange(len(counts), dtype=np.int32), counts)
            for counts, _ in draw_samples(model, self._sampling_records)
        ]

    def _select_trees(self, trees: list[SingleTree]) -> None:
        positions = {id(tree): position for position, tree in enumerate(self.estimators_)}
        if not trees or any(id(tree) not in positions for tree in trees):
            raise ValueError("estimators_ must hold at least one tree, and only this forest's own")
        self._set_model(self._model.select_trees([positions[id(tree)] for tree in trees]))
        self._cache = trees
        self._discard_oob_results()

    def _discard_oob_results(self) -> None:
        for name in _OOB_ATTRIBUTES:
            self.__dict__.pop(name, None)

    def apply(self, X: Any) -> NDArray[np.intp]:
        """The leaf index of each row in each tree, with shape (n_samples, n_estimators)."""
        return self._find_leaves(X)

    def decision_path(self, X: Any) -> tuple[Indicator, NDArray[np.intp]]:
        """The indicator matrix of the nodes that each row visits, and each tree's column offset."""
        return find_paths(self._get_fitted_model(), self._convert_features(X))

    def _create_estimator(self, index: int) -> SingleTree:
        model, tree = self._model.extract_tree(index), self.estimator
        for name in _INHERITED_ATTRIBUTES & vars(self).keys():
            setattr(tree, name, getattr(self, name))
        # The decision rule applies to the mean of the trees, not to each.
        parameters = model.settings | self.get_params() | dict.fromkeys(DECISION_PARAMETERS)
        return tree._set_supported_parameters(parameters)._set_model(model)

    def _record_sampling(self, model: _core.Model, job: Job) -> None:
        """Records how `job` sampled the trees that `model` adds to the fitted ones."""
        if not self.__sklearn_is_fitted__():
            self._sampling_records = [record_sampling(model, job, 0)]
        elif self._sampling_records is not None and model.n_trees > self._model.n_trees:
            start = max(self._model.tree_indices) + 1
            kept = [record for record in self._sampling_records if record.first_tree_index < start]
            self._sampling_records = [*kept, record_sampling(model, job, start)]

    def _finish_fit(self, model: _core.Model, job: Job) -> Self:
        self._record_sampling(model, job)
        self._discard_oob_results()
        outputs = model.get_oob_outputs()
        if outputs is None and model.oob_score is not None:
            outputs = _core.compute_oob_outputs(job, model, vars(self).get("_model"))
        if outputs is not None:
            if unscored_count := int(np.isnan(outputs[:, 0]).sum()):
                # Programs filter this warning by the words before the colon.
                message = (
                    f"Some inputs do not have OOB scores: {unscored_count} of {len(outputs)} rows "
                    f"are in the sample of every tree; increase n_estimators={model.n_trees}"
                )
                raise_warning(UserWarning(message))
            if isinstance(self, Classifier):
                stacked = stack_outputs(self._sort_classes(outputs), model.output_widths)
                self.oob_decision_function_ = _squeeze_targets(stacked.swapaxes(1, 2))
            else:
                self.oob_prediction_ = _squeeze_targets(outputs)
            self._update_oob_score(model, job.data)
            self.__dict__.setdefault("oob_score_", np.nan)
        return self._set_model(model)

    def _update_oob_score(self, model: _core.Model, data: TrainingData) -> None:
        if model.oob_score is None:
            self.__dict__.pop("oob_score_", None)
        elif callable(self.oob_score) and (outputs := self._find_oob_outputs(model)) is not None:
            self.oob_score_ = self.oob_score(*self._list_oob_results(model, data, outputs))
        else:
            self.oob_score_ = model.oob_score

    def _find_oob_outputs(self, model: _core.Model) -> Floats | None:
        """The outputs that `model` keeps, or else those of the attributes, in the model's order."""
        if (outputs := model.get_oob_outputs()) is not None:
            return outputs
        if (values := vars(self).get("oob_prediction_")) is not None:
            return values.reshape(len(values), -1)
        if (values := vars(self).get("oob_decision_function_")) is None:
            return None
        stacked, widths = np.atleast_3d(values), model.output_widths
        outputs = np.hstack([stacked[:, :width, index] for index, width in enumerate(widths)])
        return outputs[:, np.argsort(self._sort_classes(np.arange(sum(widths), dtype=float)))]

    def _list_oob_results(
        self, model: _core.Model, data: TrainingData, outputs: Floats
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """The true and the predicted target of each row that was out of bag."""
        is_out_of_bag = ~np.isnan(outputs[:, 0])
        truth, outputs = data.encode_targets(model)[is_out_of_bag], outputs[is_out_of_bag]
        if not isinstance(self, Classifier):
            return _squeeze_targets(truth), _squeeze_targets(outputs)
        if _core.describe_decision_rule(model):
            predicted = [np.array(_core.select_classes(model, outputs), np.intp)]
        else:
            slices = list_output_slices(model.output_widths)
            predicted = [outputs[:, columns].argmax(axis=1) for columns in slices]
        return self._decode_labels(truth.astype(np.intp).T), self._decode_labels(predicted)

    def _collect_settings(self) -> dict[str, Any]:
        settings = super()._collect_settings()
        for name in ("n_jobs", "verbose", "warm_start"):
            del settings[name]
        return settings | {"oob_score": callable(self.oob_score) or self.oob_score}

    def _count_threads(self) -> int:
        if self.n_jobs is not None and self.n_jobs > 0:
            return self.n_jobs
        if self.n_jobs is not None and self.n_jobs < 0:
            return max(CORE_COUNT + 1 + self.n_jobs, 1)
        return joblib.effective_n_jobs(self.n_jobs)
