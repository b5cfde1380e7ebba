"""Finds a loaded model's features in a data frame by name, as the command line does."""

import re
from functools import lru_cache
from typing import Any

from . import _core


def find_feature_indices(model: _core.Model, column_names: list[Any]) -> list[int] | None:
    """The index of each feature's column; None if columns must be taken by position."""
    feature_names = model.feature_names
    if column_names == feature_names:
        return list(range(len(feature_names)))
    if not all(isinstance(name, str) for name in column_names):
        return None
    indices = _match_names(tuple(feature_names), tuple(model.target_names), tuple(column_names))
    return None if indices is None else list(indices)


@lru_cache(maxsize=16)
def _match_names(
    feature_names: tuple[str, ...], target_names: tuple[str, ...], column_names: tuple[str, ...]
) -> tuple[int, ...] | None:
    """The result depends only on the arguments, so a cached one is never stale."""
    known_names = set(feature_names)
    names = [
        name if name in known_names else _rename_unnamed(name, index)
        for index, name in enumerate(column_names)
    ]
    matches = _core.find_columns(feature_names, target_names, names)
    if all(len(indices) == 1 for indices in matches):
        return tuple(index for [index] in matches)
    if list(feature_names) == create_default_names(len(feature_names)):
        return None
    errors = [
        f"{'several columns' if indices else 'no column'} named {name!r}"
        for name, indices in zip(feature_names, matches, strict=True)
        if len(indices) != 1
    ]
    raise ValueError(f"X has {', and '.join(errors)}; the model needs one for each feature")


def _rename_unnamed(name: str, index: int) -> str:
    """The command line's name for a column whose header cell is empty; any other name as it is."""
    if match := re.fullmatch(r"Unnamed: (\d+)", name):
        return f"column {int(match[1]) + 1}"
    return name or f"column {index + 1}"


def create_default_names(feature_count: int) -> list[str]:
    """The feature names of a model that was fitted without any."""
    return [f"x{index}" for index in range(feature_count)]
