"""The measurements of the frames suite, for arboret's Python package or for oneDAL."""

import math
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import median
from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa

from .peers import PEERS, Array, Job
from .sources import Synthetic

TRAINING_FRACTION = 0.8
PREDICTION_TREES, FIT_TREES = 100, 10
BATCH_CALLS, ROW_CALLS, FIT_CALLS = 5, 100, 3


def load_table(job: Job) -> tuple[pd.DataFrame, Array]:
    """The features, with categories as text, and the class codes."""
    if "csv" in job:
        frame = pd.read_csv(job["csv"])
        return frame, pd.factorize(frame.pop(job["target"]))[0]
    category_count = int(job["categories"])
    x, y, _ = Synthetic(categories=category_count, levels=int(job["levels"])).load()
    frame = pd.DataFrame(x).add_prefix("x")
    for name in frame.columns[:category_count]:
        frame[name] = f"{name}-" + frame[name].astype(int).astype(str)
    return frame, y


def create_inputs(frame: pd.DataFrame) -> dict[str, Any]:
    """The same rows in each container. Those labelled `codes` hold categories as numbers."""
    names = frame.select_dtypes(exclude="number").columns
    categories = frame.astype(dict.fromkeys(names, "category"))
    codes = categories.assign(**{name: categories[name].cat.codes for name in names})
    return {
        "array, codes": codes.to_numpy("float32").copy(order="C"),
        "pandas, codes": codes,
        "pandas, categories": categories,
        "pandas, text": frame,
        "pandas, objects": categories.astype(dict.fromkeys(names, object)),
        "polars, categories": pl.from_pandas(categories),
        "polars, text": pl.from_pandas(frame),
        "Arrow, categories": pa.table(categories),
        "Arrow, text": pa.table(frame),
    }


def measure_calls(calls: Mapping[str, Sequence[Callable[[], object]]]) -> dict[str, float]:
    """The median seconds of each list of calls. The lists are interleaved."""
    times: dict[str, list[float]] = {label: [] for label in calls}
    for round_calls in zip(*calls.values(), strict=True):
        for label, call in zip(calls, round_calls, strict=True):
            start = time.perf_counter()
            call()
            times[label].append(time.perf_counter() - start)
    return {label: median(seconds) for label, seconds in times.items()}


def measure_frames(job: Job) -> dict[str, float]:
    frame, y = load_table(job)
    inputs, row_count = create_inputs(frame), int(len(y) * TRAINING_FRACTION)
    if job["library"] != "python":
        inputs = {"pandas, codes": inputs["pandas, codes"]}
    training = {label: x[:row_count] for label, x in inputs.items()}
    settings = job | {"task": "classification", "features": str(math.isqrt(frame.shape[1]))}

    def fit_peer(label: str, tree_count: int) -> Any:
        peer = PEERS[job["library"]](settings | {"trees": str(tree_count)})
        peer.fit(training[label], y[:row_count])
        return peer

    # Warnings about unknown categories are created, but not printed.
    warnings.simplefilter("ignore")
    # Every input with real categories gives the same forest.
    training_labels = {label: label if "codes" in label else "pandas, text" for label in inputs}
    peers = {label: fit_peer(label, PREDICTION_TREES) for label in set(training_labels.values())}
    predictors = {label: peers[training_labels[label]].predict for label in inputs}
    batches = {
        f"batch {label}": [partial(predictors[label], x)] * BATCH_CALLS
        for label, x in inputs.items()
    }
    times = measure_calls(batches)
    for label, x in inputs.items():
        # These are not interleaved, as another input's call would evict this one's from the cache.
        rows = [x[row : row + 1] for row in range(row_count, row_count + ROW_CALLS)]
        times |= measure_calls({f"row {label}": [partial(predictors[label], row) for row in rows]})
    fits = {f"fit {label}": [partial(fit_peer, label, FIT_TREES)] * FIT_CALLS for label in inputs}
    return times | measure_calls(fits)
