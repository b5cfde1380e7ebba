"""The predict suite: labels and probabilities, from one row to a million."""

from functools import partial
from typing import Any

import numpy as np

from .cases import Case
from .libraries import ARBORET, ONNX, SNAP_ML, Library
from .report import print_ratios, select_measurement
from .speed import Measurements, RunOptions, create_job, run_interleaved

SMALL = ["letter", "adult", "spam", "housing"]
SIZES = [1, 16, 1_000]
MILLION, MILLION_INPUT = 1_000_000, "spam"
SECONDS_PER_MEASUREMENT = 0.15
KINDS = {"labels": "Labels or numbers", "probabilities": "Probabilities"}


def count_test_rows(job: dict[str, Any]) -> int:
    return len(np.load(job["directory"] / "test_y.npy"))


def create_batch_job(job: dict[str, Any], sizes: list[int]) -> dict[str, Any]:
    """The job that times batches of these sizes, and of all the test rows."""
    text = ",".join(map(str, [*sizes, count_test_rows(job)]))
    return job | {"measure": "batches", "sizes": text, "seconds": SECONDS_PER_MEASUREMENT}


def run(
    cases: list[Case], libraries: list[Library], run_options: RunOptions, uses_all_inputs: bool
) -> None:
    """Peers that are slow to fit run on the large inputs only if `uses_all_inputs`."""
    results, test_row_counts = {}, {}
    for case in cases:
        job = create_job(case)
        test_row_counts[case.name] = count_test_rows(job)
        job = create_batch_job(job, SIZES + [MILLION] * (case.name == MILLION_INPUT))
        workers = {
            library.name: partial(library.run_job, job, run_options.threads)
            for library in libraries
            if case.name in SMALL
            or library.name in (ARBORET, "onedal", SNAP_ML)
            or (uses_all_inputs and library.name != ONNX)
        }
        results[case.name] = run_interleaved(case.name, workers, run_options.rounds)

    groups = {case.name: case.group for case in cases}
    for kind, title in KINDS.items():
        for size in [*SIZES, MILLION, None]:
            unit, scale = ("microseconds", 1e6) if size in SIZES else ("milliseconds", 1e3)
            costs = {
                name: select_measurement(result, key, scale)
                for name, result in results.items()
                if (key := f"{kind} {size or test_row_counts[name]}") in result[ARBORET]
            }
            batch = f"a batch of {size:,}" if size else "all the test rows"
            print_ratios(f"{title} for {batch}, {unit}", costs, groups if len(costs) > 1 else None)
    rows = {name: _select_row_latency(result) for name, result in results.items() if ONNX in result}
    print_ratios("One row from Rust with predict_row, microseconds", rows, groups)


def _select_row_latency(result: dict[str, Measurements]) -> Measurements:
    onnx = min(result[ONNX].get(f"{kind} 1", np.inf) for kind in KINDS)
    return {ARBORET: result[ARBORET]["row"] * 1e6, ONNX: onnx * 1e6}
