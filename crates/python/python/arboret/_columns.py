"""Typed columns from NumPy, pandas, polars and Arrow. The native encoder interprets them."""

import sys
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._scalars import DATE_UNITS


class Column(NamedTuple):
    """One column, as its source stores it.

    | `storage`          | `values`                                                        |
    | `numpy`            | An array of numbers or booleans                                 |
    | `date`             | An integer array of days since 1970                             |
    | `timestamp`, `utc` | An integer array of microseconds since 1970, naive or in UTC    |
    | `codes`            | An integer array of indices into `categories`; -1 is null       |
    | `arrow`            | An object with `__arrow_c_stream__`                             |
    | `objects`          | A list or an array of objects                                   |

    `null_mask` marks the nulls of integers, booleans and dates; a null timestamp has NaT's bits.
    `categories` and `is_ordered` are those of a categorical dtype.
    """

    storage: Literal["numpy", "date", "timestamp", "utc", "codes", "arrow", "objects"]
    values: Any
    null_mask: NDArray[np.bool_] | None = None
    categories: Any = None
    is_ordered: bool = False


#: An array of numbers or booleans needs no `Column`, which takes longer to create than to read.
FeatureColumn: TypeAlias = Column | NDArray[Any]


def convert_array(array: NDArray[Any]) -> Column:
    """A one-dimensional array of any dtype."""
    match array.dtype.kind:
        case "b" | "i" | "u" | "f":
            return Column("numpy", array)
        case "O" if type(array) is np.ndarray:
            return Column("objects", array)
        case "m":
            return Column("numpy", array / np.timedelta64(1, "s"))
        case "M":
            if np.datetime_data(array.dtype)[0] in DATE_UNITS:
                return Column("date", array.astype("M8[D]").view(np.int64), np.isnat(array))
            return Column("timestamp", array.astype("M8[us]", copy=False).view(np.int64))
    return Column("objects", array.tolist())


def is_instance(value: Any, module_name: str, *class_names: str) -> bool:
    """`isinstance` for the classes of an optional library, which is not imported."""
    if (module := sys.modules.get(module_name)) is not None:
        for name in class_names:
            if isinstance(value, getattr(module, name)):
                return True
    return False


def get_column_names(X: Any) -> list[Any] | None:
    """The column names of a pandas, polars or Arrow table; None for any other object."""
    if is_instance(X, "pandas", "DataFrame"):
        return X.columns.tolist()
    if is_instance(X, "polars", "DataFrame"):
        return X.columns
    return X.schema.names if is_instance(X, "pyarrow", "Table", "RecordBatch") else None


def convert_frame(X: Any, indices: Iterable[int]) -> list[FeatureColumn]:
    """The columns at `indices` of a pandas, polars or Arrow table."""
    if is_instance(X, "pandas", "DataFrame"):
        return [
            array
            if type(array) is np.ndarray and array.dtype.kind in "biuf"
            else _convert_pandas(array)
            for array in _list_pandas_arrays(X, indices)
        ]
    if is_instance(X, "polars", "DataFrame"):
        # The frame's own stream would rechunk it in place.
        return [_convert_polars(X.to_series(index)) for index in indices]
    if is_instance(X, "pyarrow", "RecordBatch"):
        X = sys.modules["pyarrow"].Table.from_batches([X])
    return [Column("arrow", X.column(index)) for index in indices]


def _list_pandas_arrays(frame: Any, indices: Iterable[int]) -> list[Any]:
    """The NumPy or extension array of each column at `indices`."""
    # The public accessors create a series, which takes 15 times as long as this private one.
    if get_array := getattr(type(frame), "_get_column_array", None):
        return [get_array(frame, index) for index in indices]
    return [frame.iloc[:, index].array for index in indices]


def _convert_pandas(array: Any) -> Column:
    """A NumPy or extension array. It imports pyarrow only for data that pyarrow already holds."""
    pandas, dtype = sys.modules["pandas"], array.dtype
    if isinstance(dtype, np.dtype):
        return convert_array(np.asarray(array))
    if isinstance(array, pandas.arrays.ArrowExtensionArray):
        return Column("arrow", array.__arrow_array__())
    if isinstance(array, pandas.Categorical):
        index = dtype.categories
        is_numpy = isinstance(index.dtype, np.dtype)
        categories = _convert_pandas(index.to_numpy() if is_numpy else index.array)
        return Column("codes", array.codes, None, categories, bool(dtype.ordered))
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return convert_array(array.tz_convert(None).to_numpy())._replace(storage="utc")
    if isinstance(dtype, pandas.PeriodDtype):
        return convert_array(array.to_timestamp().to_numpy())
    if isinstance(array, pandas.arrays.SparseArray | pandas.arrays.NumpyExtensionArray):
        return convert_array(np.asarray(array))
    if (numpy_dtype := getattr(dtype, "numpy_dtype", None)) and numpy_dtype.kind in "biuf":
        null = np.nan if numpy_dtype.kind == "f" else numpy_dtype.type(0)
        return Column("numpy", array.to_numpy(numpy_dtype, na_value=null), array.isna())
    return Column("objects", array.to_numpy(object, na_value=None))


def _convert_polars(series: Any) -> Column:
    dtype = series.dtype
    match type(dtype).__name__:
        case "Enum":
            categories = Column("arrow", dtype.categories)
            return Column("arrow", series, None, categories, is_ordered=True)
        # The Arrow C interface has no standard form of these types.
        case "Object" | "Null" | "Int128" | "UInt128":
            return Column("objects", series.to_list())
    return Column("arrow", series)
