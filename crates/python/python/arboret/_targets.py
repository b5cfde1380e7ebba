"""The argument `y`, and the outputs of several targets."""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d

from ._columns import get_column_names, is_instance


def is_integer_vector(y: Any) -> bool:
    """Whether `y` is valid without scikit-learn's checks, which take as long as a small fit."""
    return type(y) is np.ndarray and y.ndim == 1 and y.size > 0 and y.dtype.kind in "biu"


def split_targets(y: Any, estimator: Any) -> list[NDArray[Any]]:
    """A validated array for each target. The columns of a data frame keep their own dtypes."""
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None")
    if isinstance(y, str):
        raise ValueError(  # noqa: TRY004
            f"y is {y!r}, but a column name is accepted only by fit, where X is a data frame, a "
            "path or an Arrow stream"
        )
    if is_integer_vector(y):
        return [np.ascontiguousarray(y)]
    if len(names := get_column_names(y) or []) > 1:
        is_pandas = is_instance(y, "pandas", "DataFrame")
        columns = [y.iloc[:, index] if is_pandas else y[name] for index, name in enumerate(names)]
        return [target for column in columns for target in split_targets(column, estimator)]
    array = check_array(y, ensure_2d=False, dtype=None, input_name="y", estimator=estimator)
    if array.ndim == 2 and array.shape[1] > 1:
        return list(array.T)
    return [column_or_1d(array, warn=True)]


def name_targets(y: Any, target_count: int) -> list[str]:
    """The names that `y` gives its targets, if they are distinct strings; otherwise defaults."""
    names = get_column_names(y) or [getattr(y, "name", None)]
    distinct_names = {name.strip() for name in names if isinstance(name, str)} - {""}
    if len(distinct_names) == target_count:
        return names
    return ["y"] if target_count == 1 else [f"y{index}" for index in range(target_count)]


def list_output_slices(widths: list[int]) -> list[slice]:
    """The outputs of each target, given how many each has."""
    return [slice(*bounds) for bounds in pairwise(accumulate(widths, initial=0))]


def stack_outputs(outputs: NDArray[np.float64], widths: list[int]) -> NDArray[np.float64]:
    """Reshapes (rows, outputs) to (rows, targets, maximum width), and pads with zeros."""
    if len(widths) == 1:
        return outputs[:, np.newaxis]
    stacked = np.zeros((len(outputs), len(widths), max(widths)))
    for target, columns in enumerate(list_output_slices(widths)):
        stacked[:, target, : widths[target]] = outputs[:, columns]
    return stacked


def stack_labels(columns: list[NDArray[Any]]) -> NDArray[Any]:
    """The only column, or a matrix of several. Labels of different kinds become objects."""
    if len(columns) == 1:
        return columns[0]
    has_one_kind = len({column.dtype.kind for column in columns}) == 1
    return np.stack(columns, axis=1, dtype=None if has_one_kind else object)
