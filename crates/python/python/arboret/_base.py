"""The base classes of the estimators: input conversion, fitting and prediction."""

import inspect
import os
import warnings
from numbers import Integral
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import sklearn
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin, is_classifier
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._columns import Column, convert_array, convert_frame, get_column_names, is_instance
from ._constraints import name_constraints
from ._decision import DECISION_PARAMETERS, Costs, Decision, Threshold, read_decision
from ._declarations import PARAMETER_NAMES, read_declarations
from ._input import (
    NATIVE_DTYPES,
    Description,
    Directory,
    Features,
    Floats,
    Job,
    Labelled,
    Limits,
    MemoryLimit,
    Table,
    TrainingData,
    convert_matrix,
    preserve_types,
)
from ._labels import find_class_name
from ._legacy import convert_legacy_frame, convert_legacy_matrix
from ._matching import create_default_names, find_feature_indices
from ._sparse import convert_sparse
from ._tables import create_request, is_streamed, name_categorical_features
from ._targets import name_targets, split_targets

#: The target columns, and for a new classifier the class names of each and their label type.
Targets: TypeAlias = tuple[list[Column], list[list[str]] | None, str | None]

#: The class names and the label type of each target.
ClassNames: TypeAlias = list[tuple[list[str], str]]
#: scikit-learn 1.11 removes this deprecated name of "squared_error".
_ACCEPTS_FRIEDMAN_MSE = [int(part) for part in sklearn.__version__.split(".")[:2]] < [1, 11]


class Estimator(BaseEstimator):
    """A tree or forest. A subclass gives the parameters, and a mixin the task."""

    _preset: ClassVar[str]
    _model: _core.Model
    #: True after `load`, or a fit on a path or a stream: columns and labels match as on the command
    #: line.
    _is_loaded = False
    memory_limit: MemoryLimit
    temp_dir: Directory
    n_features_in_: int
    n_outputs_: int

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.multi_output = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __getstate__(self) -> dict[str, Any]:
        # The model file's own version decides what can be opened, not scikit-learn's.
        return {name: value for name, value in vars(self).items() if name != "_cache"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Gives each parameter that the pickle lacks the model's value, or else its default."""
        parameters = inspect.signature(type(self)).parameters.values()
        defaults = {
            parameter.name: parameter.default
            for parameter in parameters
            if parameter.name not in state and parameter.default is not parameter.empty
        }
        self.__dict__.update(defaults | state)
        if defaults and self.__sklearn_is_fitted__():
            recorded = self._read_model_parameters()
            names = {*defaults, "ccp_alpha"} if recorded["pruning"] else defaults.keys()
            self._set_supported_parameters(
                {name: recorded[name] for name in names & recorded.keys()}
            )

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grows the model on an array, a sparse matrix, a data frame, a path or an Arrow stream."""
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file that `load` and the command line read."""
        self._get_fitted_model().save(path)

    @property
    def feature_importances_(self) -> Floats:
        """The mean decrease in impurity (MDI) of each feature, normalised to sum to 1."""
        return np.array(self._get_fitted_model().compute_importances(self._count_threads()))

    @property
    def max_features_(self) -> int:
        """The number of features that were sampled at each node."""
        return self._get_fitted_model().max_features

    @property
    def is_categorical_(self) -> NDArray[np.bool_] | None:
        """Whether each feature was read as categories; None if none was."""
        mask = self._get_fitted_model().categorical_mask
        return np.array(mask) if any(mask) else None

    def _get_fitted_model(self) -> _core.Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._model

    def _set_model(self, model: _core.Model) -> Self:
        self._model, self.n_outputs_ = model, len(model.output_widths)
        self.__dict__.pop("_cache", None)
        return self

    def _store_parameters(self, arguments: dict[str, Any]) -> None:
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})
        if self._uses_friedman_mse():
            message = 'criterion="friedman_mse" is a deprecated name of "squared_error"'
            warnings.warn(message, FutureWarning, stacklevel=3)

    def _uses_friedman_mse(self) -> bool:
        criterion = vars(self).get("criterion")
        return _ACCEPTS_FRIEDMAN_MSE and isinstance(criterion, str) and criterion == "friedman_mse"

    def _set_supported_parameters(self, settings: dict[str, Any]) -> Self:
        """Sets the entries of `settings` that are parameters of this estimator."""
        return self.set_params(
            **{name: settings[name] for name in self.get_params() & settings.keys()}
        )

    def _read_model_parameters(self) -> dict[str, Any]:
        """The parameters that the model records, as `set_params` takes them."""
        return self._model.settings

    def _count_threads(self) -> int:
        raise NotImplementedError

    def _convert_targets(self, arrays: list[NDArray[Any]], reset: bool) -> Targets:
        raise NotImplementedError

    def _compute_weights(self, arrays: list[NDArray[Any]], sample_weight: Any) -> Floats | None:
        """The weight of each row of the targets `arrays`."""
        weights = None if sample_weight is None else np.asarray(sample_weight, np.float64)
        if weights is None or weights.ndim == 1:
            return weights
        if weights.ndim > 1:
            raise ValueError("sample_weight must be one number, or one for each row")
        return np.full(len(arrays[0]), weights)

    def _convert_features(self, X: Any, reset: bool = False) -> Features:
        # `validate_data` takes far longer than predicting a row, so skip it for a valid array.
        if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in NATIVE_DTYPES:
            state = self.__dict__
            if reset:
                validate_data(self, X, skip_check_array=True)
            if reset or (
                "_model" in state
                and "feature_names_in_" not in state
                and X.shape[1] == state["n_features_in_"]
            ):
                return X
        if not reset:
            self._get_fitted_model()
        if issparse(X):
            matrix = convert_sparse(X)
            if reset or X.shape[1] != self.n_features_in_ or "feature_names_in_" in vars(self):
                validate_data(self, X, reset=reset, skip_check_array=True)
            return matrix
        names = get_column_names(X)
        is_legacy = not reset and self._model.is_legacy
        if names is None:
            if is_legacy:
                X = convert_legacy_matrix(X, self._model)
            array = validate_data(
                self, preserve_types(X), reset=reset, dtype=None, ensure_all_finite=False
            )
            return convert_matrix(array)
        is_by_name = self._is_loaded and not reset
        indices = find_feature_indices(self._model, names) if is_by_name else None
        if indices is None and (reset or not self._has_fitted_columns(names)):
            validate_data(self, X, reset=reset, skip_check_array=True)
        if is_legacy:
            columns = convert_legacy_frame(X, indices or range(len(names)), self._model)
        else:
            columns = convert_frame(X, indices or range(len(names)))
        return Table(columns, is_instance(X, "pandas", "DataFrame"))

    def _has_fitted_columns(self, names: list[Any]) -> bool:
        """Whether `validate_data` would certainly accept these column names without a warning."""
        if len(names) != self.n_features_in_:
            return False
        types, fitted_names = set(map(type, names)), vars(self).get("feature_names_in_")
        if fitted_names is None:
            return types == {int} and len(set(names)) == len(names)
        return types == {str} and names == list(fitted_names)

    def _convert_labelled(
        self, X: Any, y: Any, sample_weight: Any, reset: bool = False
    ) -> Labelled:
        arrays = split_targets(y, self)
        x = self._convert_features(X, reset)
        targets, classes, label_type = self._convert_targets(arrays, reset)
        weights = self._compute_weights(arrays, sample_weight)
        if not reset:
            return Labelled(x, targets, weights, None)
        names, target_names = self._get_feature_names(), name_targets(y, len(arrays))
        declarations = read_declarations(vars(self), names)
        description = Description(names, target_names, classes, label_type, declarations)
        return Labelled(x, targets, weights, description)

    def _get_feature_names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return create_default_names(self.n_features_in_)

    def _describe_table(self, feature_names: list[str], classes: ClassNames) -> None:
        """Sets the attributes that describe the input of a model whose table is not in memory."""
        self.n_features_in_, self._is_loaded = len(feature_names), True
        self.feature_names_in_ = np.array(feature_names, object)

    def _discard_model(self) -> None:
        """A fit that fails must not leave the old model under the new classes and names."""
        for name in ("_model", "_cache", "_is_loaded", "_class_codes", "_sampling_records"):
            self.__dict__.pop(name, None)

    def _create_job(self, X: Any, y: Any, sample_weight: Any, reset: bool = True) -> Job:
        if reset:
            self._discard_model()
        limits = Limits(self.memory_limit, self.temp_dir)
        data: TrainingData
        if is_streamed(X, y):
            data, settings = self._read_table(X, y, sample_weight, limits)
        else:
            data = self._convert_labelled(X, y, sample_weight, reset)
            settings = self._collect_settings()
        decision = self._create_decision(*map(vars(self).get, DECISION_PARAMETERS))
        return Job(self._preset, settings, data, self._count_threads(), limits, decision)

    def _read_table(
        self, X: Any, y: Any, sample_weight: Any, limits: Limits
    ) -> tuple[TrainingData, dict[str, Any]]:
        """The table of a path or a stream, and the settings of a fit on it."""
        request = create_request(X, y, sample_weight, vars(self), is_classifier(self))
        reader = _core.TableReader(request, self._count_threads())
        # The reader chooses memory or disk by the settings, before the classes are known.
        self._describe_table(reader.feature_names, [([], "text")])
        settings = self._collect_settings()
        categorical = name_categorical_features(vars(self), reader.feature_names)
        table = reader.read(categorical, self._preset, settings, limits)
        self._describe_table(table.feature_names, table.target_classes)
        return table, self._collect_settings() | {"random_state": settings["random_state"]}

    def _create_decision(self, threshold: Threshold, costs: Costs) -> Decision:
        if threshold is None and costs is None:
            return Decision()
        return read_decision(threshold, costs, self._map_labels_to_names())

    def _map_labels_to_names(self) -> dict[Any, str]:
        """The name of each of `classes_`, in that order."""
        raise ValueError(
            f"decision_threshold, costs and positive_class need a classifier, not "
            f"{type(self).__name__}"
        )

    def _find_class_name(self, label: Any) -> str | None:
        return None if label is None else find_class_name(label, self._map_labels_to_names())

    def _override_decision(self, threshold: Threshold, costs: Costs) -> _core.Model:
        """The fitted model, with this rule in place of its own if one is given."""
        model = self._get_fitted_model()
        if threshold is None and costs is None:
            return model
        return _core.replace_decision_rule(model, self._create_decision(threshold, costs))

    def _collect_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = self.get_params(deep=False)
        for name in (*PARAMETER_NAMES, *DECISION_PARAMETERS, "memory_limit", "temp_dir"):
            settings.pop(name, None)
        if (constraints := settings.pop("monotonic_cst", None)) is not None:
            settings["monotonic_cst"] = name_constraints(constraints, self._get_feature_names())
        if self._uses_friedman_mse():
            settings["criterion"] = "squared_error"
        return settings | {"random_state": self._draw_seed()}

    def _draw_seed(self) -> Any:
        """`random_state` if it is an integer, or else one that is drawn from it."""
        seed = vars(self)["random_state"]
        return seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1)

    def _update_oob_score(self, model: _core.Model, data: TrainingData) -> None:
        """Sets `oob_score_`, if there is one, to that of `model`, which has scored `data`."""

    def _sort_classes(self, values: Floats) -> Floats:
        """Reorders the last axis from the model's class order to that of `classes_`."""
        return values

    def _predict_outputs(self, X: Any) -> Floats:
        x = self._convert_features(X)
        return self._model.predict_outputs(x, self._count_threads())

    def _find_leaves(self, X: Any) -> NDArray[np.intp]:
        x = self._convert_features(X)
        leaves = self._model.apply(x, self._count_threads())
        return leaves.view(np.intp)


class Regressor(RegressorMixin, Estimator):
    """The methods of a regressor."""

    def predict(self, X: Any) -> Floats:
        """The predicted value of each row, with a column for each target if several."""
        outputs = self._predict_outputs(X)
        return outputs.reshape(-1) if self.n_outputs_ == 1 else outputs

    def _convert_targets(self, arrays: list[NDArray[Any]], reset: bool) -> Targets:
        arrays = [y if y.dtype.kind in "OSTU" else y.astype(np.float64) for y in arrays]
        return [convert_array(array) for array in arrays], None, None
