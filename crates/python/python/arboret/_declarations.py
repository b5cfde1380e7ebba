"""The parameters that declare column types and missing markers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from ._columns import Column
from ._labels import format_label

CategoricalFeatures: TypeAlias = (
    str | Iterable[str | int | bool] | Mapping[Any, Iterable[Any] | None] | None
)
Markers: TypeAlias = str | float | Iterable[Any] | None

PARAMETER_NAMES = ("categorical_features", "missing_values", "non_missing_values")


@dataclass
class Declarations:
    """`categorical` maps a column's index to its ordered categories, or to None if unordered."""

    uses_dtypes: bool
    categorical: dict[int, Column | None]
    missing_values: list[str]
    non_missing_values: list[str]


def read_declarations(parameters: Mapping[str, Any], feature_names: list[str]) -> Declarations:
    """The declarations in an estimator's `parameters`."""
    categorical, missing_values, non_missing_values = (parameters[key] for key in PARAMETER_NAMES)
    return Declarations(
        categorical is not None,
        _resolve_categorical(categorical, feature_names),
        list_markers(missing_values),
        list_markers(non_missing_values),
    )


def list_markers(markers: Markers) -> list[str]:
    """The text of each of `markers`."""
    if markers is None:
        return []
    if isinstance(markers, str) or not isinstance(markers, Iterable):
        markers = [markers]
    return [format_label(marker) for marker in markers]


def _resolve_categorical(features: Any, names: list[str]) -> dict[int, Column | None]:
    if features is None or (isinstance(features, str) and features == "from_dtype"):
        return {}
    if isinstance(features, str) or not isinstance(features, Iterable):
        raise ValueError(  # noqa: TRY004
            f"categorical_features is {features!r}, but must be 'from_dtype', None, a boolean "
            "mask, or a list or dict of names or indices"
        )
    if isinstance(features, Mapping):
        return {
            _find_index(feature, names): None if order is None else Column("objects", list(order))
            for feature, order in features.items()
        }
    features = list(features)
    if features and all(isinstance(item, bool | np.bool_) for item in features):
        if len(features) != len(names):
            raise ValueError(
                f"categorical_features has length {len(features)}, but a boolean mask must have "
                f"shape ({len(names)},), the number of features"
            )
        features = np.flatnonzero(features).tolist()
    return {_find_index(feature, names): None for feature in features}


def _find_index(feature: Any, names: list[str]) -> int:
    if isinstance(feature, Integral):
        if 0 <= int(feature) < len(names):
            return int(feature)
        reason = f"an index must be in [0, n_features - 1], and X has {len(names)} features"
    elif isinstance(feature, str):
        # A model from the command line has trimmed names.
        for candidates in (names, [name.strip() for name in names]):
            if feature in candidates:
                return candidates.index(feature)
        reason = "X has no column of that name"
    else:
        reason = "must be an array-like of bool, int or str"
    raise ValueError(f"categorical_features lists {feature!r}, but {reason}")
