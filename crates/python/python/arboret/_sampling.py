"""The record from which the samples of a forest's trees are recomputed."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._input import Floats, Job

#: The parameters on which a sample depends.
_SAMPLING_PARAMETERS = ("bootstrap", "class_weight", "max_samples", "random_state", "sampling")


@dataclass
class SamplingRecord:
    """The inputs of sampling in one fit, which grew the trees from index `first_tree_index`.

    `class_codes` has an array for each target, or is None if the samples do not depend on them.
    """

    first_tree_index: int
    preset: str
    settings: dict[str, Any]
    row_count: int
    class_codes: list[NDArray[Any]] | None
    weights: Floats | None


def record_sampling(model: _core.Model, job: Job, first_tree_index: int) -> SamplingRecord:
    """The record of `job`, which grew the trees of `model` from `first_tree_index`."""
    settings = {name: job.settings[name] for name in _SAMPLING_PARAMETERS if name in job.settings}
    settings["oob_score"] = False
    class_codes = None
    if settings.get("class_weight") is not None or settings.get("sampling") is not None:
        codes = job.data.encode_targets(model).T
        class_codes = list(codes.astype(np.min_scalar_type(int(codes.max()))))
    weights = None if job.data.weights is None else job.data.weights.copy()
    row_count = job.data.count_rows()
    return SamplingRecord(first_tree_index, job.preset, settings, row_count, class_codes, weights)


def draw_samples(
    model: _core.Model, records: list[SamplingRecord]
) -> Iterator[tuple[NDArray[np.uint32], int]]:
    """For each tree, the number of copies of each row in its sample, and its seed.

    `records` starts at tree index 0, and is in ascending order of `first_tree_index`.
    """
    samplers = [_core.Sampler(model, record) for record in records]
    starts = [record.first_tree_index for record in records]
    for index in model.tree_indices:
        yield samplers[bisect_right(starts, index) - 1].draw(index)
