"""Opens a model file as an estimator."""

import os
from typing import Any

from . import _core
from ._base import Estimator
from ._forests import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from ._matching import create_default_names
from ._quantile_forests import ExtraTreesQuantileRegressor, RandomForestQuantileRegressor
from ._trees import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier

_CLASSIFIERS: list[type[Estimator]] = [
    RandomForestClassifier,
    ExtraTreesClassifier,
    DecisionTreeClassifier,
    ID3Classifier,
    C45Classifier,
]
_REGRESSORS: list[type[Estimator]] = [RandomForestRegressor, ExtraTreesRegressor]
_QUANTILE_REGRESSORS: list[type[Estimator]] = [
    RandomForestQuantileRegressor,
    ExtraTreesQuantileRegressor,
]


def _find_estimator_type(model: _core.Model) -> type:
    """The class of `model`'s preset and task. One class serves every regression tree."""
    candidates = _REGRESSORS if model.classes is None else _CLASSIFIERS
    if model.settings.get("quantile_forest"):
        candidates = _QUANTILE_REGRESSORS
    types_by_preset = {candidate._preset: candidate for candidate in candidates}
    return types_by_preset.get(model.preset, DecisionTreeRegressor)


def load(path: str | os.PathLike[str]) -> Any:
    """The fitted estimator in a file from `save` or the command line.

    It finds its features in a data frame by name, and ignores other columns.
    """
    model = _core.Model.load(path)
    estimator = _find_estimator_type(model)()._set_model(model)
    names = [name for name, _ in model.features]
    estimator._describe_table(names, model.target_classes)
    if names == create_default_names(len(names)):
        del estimator.feature_names_in_
    if model.oob_score is not None:
        estimator.oob_score_ = model.oob_score
    return estimator._set_supported_parameters(
        estimator._read_model_parameters() | _core.get_declarations(model)
    )
