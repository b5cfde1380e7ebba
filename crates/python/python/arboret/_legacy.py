"""Input for models trained by version 0.1.0, converted as it was in their training.

Such a model does not record its columns' source types, so its categories and thresholds cannot be
migrated.
"""

from collections.abc import Sequence
from datetime import time
from typing import Any

import numpy as np

from . import _core
from ._columns import Column, FeatureColumn, convert_frame, is_instance


def convert_legacy_matrix(X: Any, model: _core.Model) -> Any:
    """Casts `datetime64` and `timedelta64` values in an array or list to counts of their unit."""
    if any(kind != "number" for _, kind in model.features):
        return X
    array = np.asarray(X)
    if array.dtype.kind in "mM":
        return array.astype(np.float64)
    if array.dtype.kind == "O" and array.ndim == 2:
        return np.frompyfunc(_convert_numpy_time, 1, 1)(array)
    return X


def convert_legacy_frame(X: Any, indices: Sequence[int], model: _core.Model) -> list[FeatureColumn]:
    """`convert_frame`, with the category names and units of version 0.1.0."""
    kinds = [kind for _, kind in model.features]
    other_indices = [
        index for index, kind in zip(indices, kinds, strict=True) if kind != "category"
    ]
    other_columns = map(_convert_objects, convert_frame(X, other_indices))
    return [
        _convert_categories(X, index) if kind == "category" else next(other_columns)
        for index, kind in zip(indices, kinds, strict=True)
    ]


def _convert_categories(X: Any, index: int) -> Column:
    if is_instance(X, "pandas", "DataFrame"):
        codes, distinct = X.iloc[:, index].array.factorize()
        names = [_format_category(value) for value in distinct.tolist()]
        return Column("codes", codes, None, Column("objects", names))
    is_polars = is_instance(X, "polars", "DataFrame")
    values = X.to_series(index).to_list() if is_polars else X.column(index).to_pylist()
    names_by_value = {value: _format_category(value) for value in dict.fromkeys(values)}
    return Column("objects", [names_by_value[value] for value in values])


def _format_category(value: Any) -> str | None:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return None if value is None else str(value)


def _convert_objects(column: FeatureColumn) -> FeatureColumn:
    """Removes the UTC offset of each `time`, and casts NumPy times to counts of their unit."""
    if not isinstance(column, Column) or column.storage != "objects":
        return column
    values = [
        value.replace(tzinfo=None) if isinstance(value, time) else value for value in column.values
    ]
    return column._replace(values=[_convert_numpy_time(value, np.timedelta64) for value in values])


def _convert_numpy_time(value: Any, types: Any = (np.datetime64, np.timedelta64)) -> Any:
    is_converted = isinstance(value, types) and not np.isnat(value)
    return float(value.astype(np.float64)) if is_converted else value
