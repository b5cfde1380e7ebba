"""Python objects in the forms that the native module reads."""

import sys
from collections.abc import Hashable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Complex, Integral, Real
from typing import Any, TypeAlias

import numpy as np

#: A built-in value, or a type tag with a payload. Dates are in days and times in microseconds.
Scalar: TypeAlias = None | bool | int | float | str | tuple[str, Any]

#: The units of `datetime64` that have no time of day.
DATE_UNITS = ("Y", "M", "W", "D")
_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)
_EPOCH_ORDINAL = _EPOCH.toordinal()
_MICROSECOND = timedelta(microseconds=1)


def normalize_scalar(value: Any) -> Scalar:
    """Converts an object whose type is not built in. An unknown type is named by its `str`."""
    if type(value) is date:
        return "date", value.toordinal() - _EPOCH_ORDINAL
    if pandas := sys.modules.get("pandas"):
        if value is pandas.NA or value is pandas.NaT:
            return None
        if isinstance(value, pandas.Period):
            value = value.start_time
        if isinstance(value, pandas.Timestamp):
            return "timestamp" if value.tz is None else "utc", _count_units(value.asm8, "us")
    match value:
        case datetime() if value.utcoffset() is None:
            return "timestamp", (value - _EPOCH) // _MICROSECOND
        case datetime():
            return "utc", (value - _UTC_EPOCH) // _MICROSECOND
        case date():
            return "date", value.toordinal() - _EPOCH_ORDINAL
        case time():
            seconds = (value.hour * 60 + value.minute) * 60 + value.second
            offset = (value.utcoffset() or timedelta()) // _MICROSECOND
            return "time", (seconds * 10**6 + value.microsecond - offset) % (86_400 * 10**6)
        case timedelta():
            return value.total_seconds()
        case np.datetime64() | np.timedelta64() if np.isnat(value):
            return None
        case np.datetime64() if np.datetime_data(value.dtype)[0] in DATE_UNITS:
            return "date", _count_units(value, "D")
        case np.datetime64():
            return "timestamp", _count_units(value, "us")
        case np.timedelta64():
            return float(value / np.timedelta64(1, "s"))
        case np.bool_():
            return bool(value)
        case np.floating() if value.itemsize <= 4:
            return "float32", float(value)
        case Decimal():
            return None if value.is_nan() else ("decimal", value)
        case Integral():
            return int(value)
        case Real():
            return float(value)
        case bytes():
            try:
                return value.decode()
            except UnicodeDecodeError as error:
                raise TypeError(f"{value[:20]!r} is not UTF-8; decode the column") from error
        case Hashable() if not isinstance(value, Complex):
            return str(value)
    raise TypeError(
        f"each argument must be a string, a number, a boolean or a date, not {type(value).__name__}"
    )


def _count_units(timestamp: np.datetime64, unit: str) -> int:
    return int(timestamp.astype(f"datetime64[{unit}]").astype(np.int64))
