"""The parameters `decision_threshold` and `costs`, with classes by label or by name."""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._columns import is_instance
from ._labels import find_class_name

Threshold: TypeAlias = float | Mapping[Any, float] | None
Costs: TypeAlias = ArrayLike | Mapping[tuple[Any, Any], float] | None

DECISION_PARAMETERS = ("decision_threshold", "costs")


@dataclass
class Decision:
    """A decision rule by class name. With neither field, the most probable class is selected."""

    #: The class, or None for the positive class, and its minimum probability.
    threshold: tuple[str | None, float] | None = None
    #: The true class, the predicted class and the cost of each listed pair.
    costs: list[tuple[str, str, float]] | None = None


def read_decision(
    threshold: Threshold, costs: Costs, names_by_label: Mapping[Any, str]
) -> Decision:
    """The rule of the two parameters. `names_by_label` is in the order of `classes_`."""
    if threshold is not None and costs is not None:
        raise ValueError("decision_threshold and costs cannot both be set")
    return Decision(
        None if threshold is None else _read_threshold(threshold, names_by_label),
        None if costs is None else _read_costs(costs, names_by_label),
    )


def describe_decision(model: _core.Model, labels_by_name: Mapping[str, Any]) -> dict[str, Any]:
    """The values of the two parameters that give the rule of `model`."""
    named, parameters = _core.describe_decision_rule(model), dict.fromkeys(DECISION_PARAMETERS)
    if "decision_threshold" in named:
        name, probability = named["decision_threshold"]
        parameters["decision_threshold"] = {labels_by_name[name]: probability}
    if "costs" in named:
        parameters["costs"] = {
            (labels_by_name[truth], labels_by_name[predicted]): cost
            for truth, predicted, cost in named["costs"]
        }
    return parameters


def _read_threshold(threshold: Any, names_by_label: Mapping[Any, str]) -> tuple[str | None, float]:
    name, probability = None, threshold
    if isinstance(threshold, Mapping) and len(threshold) == 1:
        [(label, probability)] = threshold.items()
        name = find_class_name(label, names_by_label)
    if isinstance(probability, Real):
        return name, float(probability)
    raise ValueError(
        f"decision_threshold is {reprlib.repr(threshold)}, but must be a probability, or a dict "
        "of one class label and its probability"
    )


def _read_costs(costs: Any, names_by_label: Mapping[Any, str]) -> list[tuple[str, str, float]]:
    labels = list(names_by_label)
    try:
        if isinstance(costs, Mapping):
            # A string of two characters would otherwise unpack as a pair.
            if not all(isinstance(pair, tuple) for pair in costs):
                raise TypeError("a key is not a tuple")
            entries = list(costs.items())
        else:
            has_labels = is_instance(costs, "pandas", "DataFrame")
            rows, columns = (costs.index, costs.columns) if has_labels else (labels, labels)
            entries = [
                ((truth, predicted), cost)
                for truth, row in zip(rows, np.asarray(costs, np.float64), strict=True)
                for predicted, cost in zip(columns, row, strict=True)
            ]
        return [
            (
                find_class_name(truth, names_by_label),
                find_class_name(predicted, names_by_label),
                float(cost),
            )
            for (truth, predicted), cost in entries
        ]
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"costs is {reprlib.repr(costs)}, but must be a matrix of shape ({len(labels)}, "
            f"{len(labels)}), or a dict of numbers by (true label, predicted label)"
        ) from error
