"""Thresholds for scikit-learn, which rounds every feature value to `float32`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._input import Floats

#: These mantissa bits are zero in the midpoint of two `float32` values of similar magnitude.
_LOW_MANTISSA_BITS = np.uint64(2**20 - 1)


def convert_thresholds(thresholds: Floats) -> Floats:
    """Thresholds that route `float32(x)` as `thresholds` route `x`.

    Rounding moves `x` across a threshold only if both round to the same `float32`. That one value
    is assigned to the side of its shortest decimal, which is what a `float64` table most likely
    holds: 0.2 stays at or below the threshold 0.2, although `float32(0.2)` is above it. The
    midpoints of a `float32` table are kept, as its values are not rounded.
    """
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        previous = np.nextafter(nearest, np.float32(-np.inf))
    indices = np.flatnonzero(thresholds.view(np.uint64) & _LOW_MANTISSA_BITS)
    is_decimal_left = nearest[indices].astype(str).astype(np.float64) <= thresholds[indices]
    is_rounded_left = nearest[indices] <= thresholds[indices]
    converted = thresholds.copy()
    for replacements, is_replaced in (
        (nearest, is_decimal_left & ~is_rounded_left),
        (previous, is_rounded_left & ~is_decimal_left),
    ):
        converted[indices[is_replaced]] = replacements[indices[is_replaced]]
    return converted


def find_collapsed_split(tree: Any, converted: Floats) -> tuple[int, int] | None:
    """A node of `tree_` and an ancestor whose distinct thresholds have no `float32` between them.

    scikit-learn could not reach one child of such a node. `converted` holds the thresholds after
    `convert_thresholds`.
    """
    splits = np.flatnonzero(tree.children_left >= 0)
    parents = np.full(tree.node_count, -1)
    parents[tree.children_left[splits]] = parents[tree.children_right[splits]] = splits
    floors = _round_down(converted)
    nodes = splits[np.isfinite(converted[splits])]
    ancestors = parents[nodes]
    while len(nodes := nodes[ancestors >= 0]):
        ancestors = ancestors[ancestors >= 0]
        is_collapsed = (
            (floors[nodes] == floors[ancestors])
            & (tree.feature[nodes] == tree.feature[ancestors])
            & (tree.threshold[nodes] != tree.threshold[ancestors])
        )
        if is_collapsed.any():
            index = is_collapsed.argmax()
            return int(nodes[index]), int(ancestors[index])
        ancestors = parents[ancestors]
    return None


def _round_down(values: Floats) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        nearest = values.astype(np.float32)
        return np.where(nearest > values, np.nextafter(nearest, np.float32(-np.inf)), nearest)
