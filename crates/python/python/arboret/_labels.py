"""Class labels, to and from the names that a model file stores."""

import reprlib
from collections.abc import Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_sample_weight

from ._targets import stack_labels

ClassWeight: TypeAlias = dict[Any, float] | list[dict[Any, float]] | str | None

_LABEL_TYPES = {"b": "boolean", "i": "integer", "u": "integer", "f": "float"}


def format_label(label: Any) -> str:
    """The name of a label. 1.0 and 1 have the same name."""
    is_integer = isinstance(label, float | np.floating) and float(label).is_integer()
    return str(int(label) if is_integer else label)


def factorize_text(array: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]] | None:
    """`np.unique(array, return_inverse=True)` by hashing; None unless `array` holds `str` objects.

    NumPy sorts every row of such an array, which takes ten times as long.
    """
    if array.dtype != object or set(map(type, values := array.tolist())) != {str}:
        return None
    labels = sorted(set(values))
    codes_by_label = {label: code for code, label in enumerate(labels)}
    codes = np.fromiter(map(codes_by_label.__getitem__, values), np.intp, len(values))
    return np.array(labels, object), codes


def get_label_type(labels: NDArray[Any]) -> str:
    """The native module's name for the type of `labels`."""
    return _LABEL_TYPES.get(labels.dtype.kind, "text")


def parse_labels(names: list[str], label_type: str | None) -> NDArray[Any]:
    """The labels of these class `names`, in the same order."""
    match label_type:
        case "boolean":
            return np.array([name.strip().lower() == "true" for name in names])
        case "integer":
            integers = [int(name) for name in names]
            return np.array(integers, np.int64 if max(integers) < 2**63 else np.uint64)
        case "float":
            return np.array([float(name) for name in names])
    return np.array(names, object)


def find_class_name(label: Any, names_by_label: Mapping[Any, str]) -> str:
    """The name of an equal label, as 1 equals True, or else `label` as a name."""
    return names_by_label.get(label, format_label(label))


def name_class_weights(
    weights: Mapping[Any, float], labels_by_name: Mapping[str, Any]
) -> list[tuple[str, float]]:
    """`weights` by class name."""
    names_by_label = {label: name for name, label in labels_by_name.items()}
    named = {find_class_name(key, names_by_label): value for key, value in weights.items()}
    # A fold may lack a class, so an unknown key is an error only if some class has no weight.
    is_complete = labels_by_name.keys() <= named.keys()
    return [item for item in named.items() if item[0] in labels_by_name or not is_complete]


def compute_row_factors(class_weight: list[Any], targets: list[NDArray[Any]]) -> NDArray[Any]:
    """The product, over the `targets`, of the weight that `class_weight` gives each row's class."""
    for weights in class_weight:
        values = weights.values() if isinstance(weights, dict) else [None]
        if not all(isinstance(value, Real) and 0 <= float(value) < np.inf for value in values):
            raise ValueError(
                f"class_weight lists {reprlib.repr(weights)}, but each item must be a dict of "
                "finite, non-negative numbers"
            )
    if len(targets) > 1:
        return compute_sample_weight(class_weight, stack_labels(targets))
    if len(class_weight) != 1:
        raise ValueError(f"class_weight has {len(class_weight)} dicts, but y has one target")
    return compute_sample_weight(class_weight[0], targets[0])
