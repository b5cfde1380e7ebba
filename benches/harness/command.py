"""A job through the command line, on CSV files."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars

from .speed import Measurements

COMMAND = "command line"
FLAGS = {
    "task": "--task",
    "model": "--model",
    "features": "--max-features",
    "criterion": "--criterion",
    "max_depth": "--max-depth",
    "class_weight": "--class-weight",
}


@contextmanager
def create_worker(
    program: str, job: dict[str, Any], threads: int
) -> Iterator[Callable[[], Measurements]]:
    """A call that gives the seconds of the `fit`, and of the whole `train` and `predict`."""
    with TemporaryDirectory() as name:
        write_tables(job, Path(name))
        yield partial(_train_and_predict, program, job, Path(name), threads)


def write_tables(job: dict[str, Any], directory: Path) -> None:
    for part in ("train", "test"):
        x, y = (np.load(job["directory"] / f"{part}_{name}.npy") for name in "xy")
        table = polars.DataFrame(x, orient="row").with_columns(y=polars.Series(y))
        if part == "train" and "weighted" in job:
            weights = np.load(job["directory"] / "train_weights.npy")
            table = table.with_columns(weight=polars.Series(weights))
        table.write_csv(directory / f"{part}.csv")


def _format_flags(job: dict[str, Any]) -> str:
    flags = [f"{flag} {job[key]}" for key, flag in FLAGS.items() if key in job]
    if job.get("model") != "cart":
        flags.append(f"--trees {job['trees']}")
        if "defaults" not in job:
            flags.append("--shrinkage none" + ("" if "oob" in job else " --no-oob"))
    if "weighted" in job:
        flags.append("--weight weight")
    if "categories" in job:
        names = ",".join(f"column_{index}" for index in range(job["categories"]))
        flags.append(f"--categorical {names}")
    return " ".join(flags)


def _train_and_predict(
    program: str, job: dict[str, Any], directory: Path, threads: int
) -> Measurements:
    def run_timed(arguments: str) -> tuple[bytes, float]:
        command = [program, *arguments.split(), f"--threads={threads}"]
        start = time.perf_counter()
        output = subprocess.check_output(command, cwd=directory)
        return output, time.perf_counter() - start

    report, train = run_timed(f"train train.csv --target y {_format_flags(job)} --json -o model")
    _, predict = run_timed("predict model test.csv")
    return {"fit": json.loads(report)["fit_seconds"], "train": train, "predict": predict}
