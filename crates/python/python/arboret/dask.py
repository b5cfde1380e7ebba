"""Forests on a Dask cluster."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import dask
import dask.array
import dask.dataframe
import distributed
import numpy as np
import pandas as pd
from distributed import Client, get_client

from . import _core
from ._base import Estimator
from ._classifier import Classifier
from ._dask_partitions import partition_arguments
from ._dask_streaming import fit_streamed
from ._forest import Forest, split_tree_indices
from ._input import Job
from ._tables import is_path, is_streamed, split_named_columns
from ._targets import list_output_slices, stack_labels
from ._warnings import warning_handler

__all__ = ["fit", "predict", "predict_proba"]

F = TypeVar("F", bound=Forest)
_Method: TypeAlias = Callable[[Any, Any], Any]

#: Several tree ranges per thread limit the delay that a slow or failed worker causes.
_RANGES_PER_THREAD = 4
_MAX_ATTEMPTS = 3


def fit(forest: F, X: Any, y: Any, sample_weight: Any = None, *, client: Client | None = None) -> F:
    """Fits `forest` as its own `fit` would, with each worker growing some of the trees.

    `X` may exceed the memory of the client and of each worker if it is a path that the workers
    share or a Dask frame, and `y` and `sample_weight` are column names or series with the frame's
    partitions. Other Dask collections are gathered first. `client` is by default the current one.
    """
    if not isinstance(forest, Forest):
        raise TypeError(f"only a forest can be fitted on a cluster, not {type(forest).__name__}")
    if forest.warm_start:
        raise ValueError("warm_start is not supported on a cluster")
    client = client or get_client()
    arguments = (
        (X, y, sample_weight) if is_path(X) else partition_arguments(X, y, sample_weight, client)
    )
    if arguments is not None:
        fit_streamed(forest, *arguments, client)
        return forest
    if is_streamed(X, y):
        raise TypeError("X is an Arrow stream, which only one worker could read; pass a Dask frame")
    job = forest._create_job(
        *split_named_columns(*dask.compute(X, y, sample_weight, scheduler=client))
    )
    thread_count = sum(client.nthreads().values())
    ranges = split_tree_indices(forest.n_estimators, _RANGES_PER_THREAD * thread_count)
    parts: dict[tuple[int, int], _core.Model] = {}
    for _ in range(_MAX_ATTEMPTS):
        parts |= _grow_ranges(client, job, [trees for trees in ranges if trees not in parts])
        if len(parts) == len(ranges):
            return forest._finish_fit(
                _core.merge(job, [parts[trees] for trees in ranges], None), job
            )
    raise RuntimeError(f"the cluster lost the training table {_MAX_ATTEMPTS} times")


def _grow_ranges(
    client: Client, job: Job, ranges: list[tuple[int, int]]
) -> dict[tuple[int, int], _core.Model]:
    """The parts that were grown. Dask repeats a lost task, unless the table is lost with it."""
    [scattered] = client.scatter([_OpaqueJob(job)], broadcast=True, hash=False)
    futures = {trees: client.submit(_grow_range, scattered, trees, pure=False) for trees in ranges}
    parts = {}
    for trees, future in futures.items():
        with suppress(CancelledError):
            parts[trees] = future.result()
    return parts


class _OpaqueJob:
    """Wraps a job, as Dask would otherwise traverse the fields of the dataclass."""

    def __init__(self, job: Job) -> None:
        self.job = job


def _grow_range(wrapper: _OpaqueJob, trees: tuple[int, int]) -> _core.Model:
    # Dask runs a task on each of the worker's threads.
    return _core.fit_part(replace(wrapper.job, threads=1), trees, None, None)


def predict(estimator: Estimator, X: Any) -> Any:
    """The lazy predictions for a Dask array or frame, with a column for each target if several."""
    estimator._get_fitted_model()
    labels = [np.empty(0)] * estimator.n_outputs_
    if isinstance(estimator, Classifier):
        labels = estimator._list_classes()
    empty = stack_labels([column[:0] for column in labels])
    return _map_partitions(estimator, type(estimator).predict, X, empty)


def predict_proba(estimator: Classifier, X: Any) -> Any:
    """As `predict`, with a column for each class. With several targets, it returns a list."""
    widths, classes = estimator._get_fitted_model().output_widths, estimator._list_classes()
    outputs = _map_partitions(estimator, _predict_sorted_outputs, X, np.empty((0, sum(widths))))
    results = [
        outputs[:, columns]
        if isinstance(outputs, dask.array.Array)
        else outputs.map_partitions(_select_classes, columns, pd.Index(labels))
        for columns, labels in zip(list_output_slices(widths), classes, strict=True)
    ]
    return results if len(results) > 1 else results[0]


def _predict_sorted_outputs(estimator: Estimator, X: Any) -> Any:
    return estimator._sort_classes(estimator._predict_outputs(X))


def _select_classes(outputs: pd.DataFrame, columns: slice, labels: pd.Index) -> pd.DataFrame:
    return outputs.iloc[:, columns].set_axis(labels, axis=1)


def _map_partitions(estimator: Estimator, method: _Method, X: Any, empty: Any) -> Any:
    # As one task, the model is sent once and not with every partition.
    model = dask.delayed(estimator, traverse=False)
    if isinstance(X, dask.dataframe.DataFrame):
        meta = _predict_frame(X._meta, estimator, method, empty)
        return X.map_partitions(_predict_frame, model, method, empty, meta=meta)
    if not isinstance(X, dask.array.Array) or X.ndim != 2:
        raise TypeError("X must be a Dask frame or a two-dimensional Dask array")
    X = X.rechunk({1: -1})
    shape = {"drop_axis": 1} if empty.ndim == 1 else {"chunks": (X.chunks[0], empty.shape[1:])}
    return X.map_blocks(
        _predict_block, model, method, [empty], meta=empty, dtype=empty.dtype, **shape
    )


def _predict_block(block: Any, estimator: Estimator, method: _Method, empty: list[Any]) -> Any:
    # On a worker, `distributed.warn` forwards a warning to the client.
    token = warning_handler.set(distributed.warn)
    try:
        return method(estimator, block) if block.shape[0] else empty[0]
    finally:
        warning_handler.reset(token)


def _predict_frame(frame: pd.DataFrame, estimator: Estimator, method: _Method, empty: Any) -> Any:
    values = _predict_block(frame, estimator, method, [empty])
    if values.ndim == 1:
        return pd.Series(values, frame.index, values.dtype, "prediction")
    return pd.DataFrame(values, frame.index, dtype=values.dtype)
