"""Training tables whose targets and weights are named by column: files, streams and frames."""

import os
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._columns import get_column_names, is_instance
from ._declarations import list_markers, read_declarations
from ._labels import format_label


@dataclass
class TableRequest:
    """A path or an Arrow stream, the roles of its columns, and its missing markers."""

    source: Any
    targets: list[str]
    weight: str | None
    is_classification: bool
    uses_dtypes: bool
    missing_values: list[str]
    non_missing_values: list[str]


@dataclass
class _NamedColumn:
    """A target with its name, which a column of an Arrow table lacks."""

    name: str
    values: Any

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype)


def is_path(X: Any) -> bool:
    """Whether `X` names a file or a directory."""
    return isinstance(X, str | os.PathLike)


def is_streamed(X: Any, y: Any) -> bool:
    """Whether `X` is read block by block, and not converted as a table in memory."""
    if is_path(X):
        return True
    is_stream = hasattr(X, "__arrow_c_stream__") and get_column_names(X) is None
    return is_stream and (isinstance(y, str) or not hasattr(X, "__array__"))


def split_named_columns(X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
    """Moves the columns that `y` and `sample_weight` name out of a table in memory."""
    if not isinstance(y, str) or (column_names := get_column_names(X)) is None:
        return X, y, sample_weight
    roles = {"y": y, "sample_weight": sample_weight} if isinstance(sample_weight, str) else {"y": y}
    for parameter, name in roles.items():
        if name not in column_names:
            raise ValueError(f"{parameter} is {name!r}, but X has no column of that name")
    feature_names = [name for name in column_names if name not in roles.values()]
    if isinstance(sample_weight, str):
        sample_weight = X[sample_weight]
    is_pandas = is_instance(X, "pandas", "DataFrame")
    features = X.drop(columns=[*roles.values()]) if is_pandas else X.select(feature_names)
    return features, X[y] if hasattr(X[y], "name") else _NamedColumn(y, X[y]), sample_weight


def create_request(
    X: Any, y: Any, sample_weight: Any, parameters: Mapping[str, Any], is_classification: bool
) -> TableRequest:
    """The request to read `X` for an estimator with these `parameters`."""
    targets = [y] if isinstance(y, str) else y
    is_list = isinstance(targets, list | tuple) and len(targets) > 0
    if not is_list or not all(isinstance(name, str) for name in targets):
        raise ValueError(
            f"y is {reprlib.repr(y)}, but must be a column name or a list of them if X is a path "
            "or a stream"
        )
    if not isinstance(sample_weight, str | None):
        raise ValueError(  # noqa: TRY004
            f"sample_weight is {reprlib.repr(sample_weight)}, but must be a column name if X is a "
            "path or a stream"
        )
    if isinstance(parameters.get("class_weight"), list):
        raise create_unsupported_error("a list as class_weight")
    markers = (list_markers(parameters[name]) for name in ("missing_values", "non_missing_values"))
    uses_dtypes = parameters["categorical_features"] is not None
    return TableRequest(X, list(targets), sample_weight, is_classification, uses_dtypes, *markers)


def name_categorical_features(
    parameters: Mapping[str, Any], feature_names: list[str]
) -> list[tuple[str, list[str] | None]]:
    """The name of each declared categorical feature, with its ordered categories if it has any."""
    return [
        (feature_names[index], None if order is None else [*map(format_label, order.values)])
        for index, order in read_declarations(parameters, feature_names).categorical.items()
    ]


def create_unsupported_error(subject: str) -> ValueError:
    """The error for a parameter or a method that needs `X` in memory."""
    return ValueError(f"{subject} is not supported if X is a path or a stream")
