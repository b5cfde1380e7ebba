"""The parameter `monotonic_cst`."""

import reprlib
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

Constraints: TypeAlias = ArrayLike | Mapping[str, int] | None


def name_constraints(constraints: Any, feature_names: list[str]) -> dict[str, int]:
    """The sign of each constrained feature, by name."""
    is_by_name = isinstance(constraints, Mapping)
    signs = np.asarray(list(constraints.values()) if is_by_name else constraints)
    if signs.ndim != 1 or signs.dtype.kind not in "biuf" or not np.isin(signs, (-1, 0, 1)).all():
        raise ValueError(
            f"monotonic_cst is {reprlib.repr(constraints if is_by_name else signs.tolist())}, but "
            "must be None, or an array-like or dict of -1, 0 and 1"
        )
    names = [str(name) for name in constraints] if is_by_name else feature_names
    if is_by_name and (unknown_names := set(names) - set(feature_names)):
        raise ValueError(f"monotonic_cst lists {min(unknown_names)!r}, which is not a feature of X")
    if len(signs) != len(names):
        raise ValueError(f"monotonic_cst has length {len(signs)}, but X has {len(names)} features")
    return {names[index]: int(signs[index]) for index in np.flatnonzero(signs)}
