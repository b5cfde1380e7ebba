"""The speed suite: every library on every case, in interleaved runs."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cache import prepare
from .cases import Case
from .libraries import ARBORET, PYTHON, Library, Run, Unsupported, compute_score
from .markdown import print_note
from .sources import Csv, OneHotCsv, SparseSynthetic, Synthetic

RAW = "arboret, raw"
TIME_BUDGET_SECONDS = 20
BATCHES = 2
WARM_UP_ROWS = 200

Measurements = dict[str, float]


@dataclass(frozen=True)
class RunOptions:
    threads: int
    rounds: int


@dataclass(frozen=True)
class BestResult:
    """A library's best measurements on a case."""

    fit: float
    predict_ms: float
    score: float
    megabytes: float

    @staticmethod
    def from_runs(runs: list[Run], truth: NDArray[Any]) -> "BestResult":
        return BestResult(
            min(run.fit for run in runs),
            min(run.predict for run in runs) * 1000,
            compute_score(truth, runs[0].predictions),
            min(run.megabytes for run in runs),
        )


def create_job(case: Case) -> dict[str, Any]:
    """The `key=value` arguments with which a worker fits `case`."""
    directory = prepare(case)
    is_sparse = isinstance(case.source, OneHotCsv | SparseSynthetic)
    if is_sparse:
        width = int(np.load(directory / "test_x.npz")["shape"][1])
    else:
        width = np.load(directory / "test_x.npy", mmap_mode="r").shape[1]
    targets = np.load(directory / "test_y.npy")
    classify = targets.dtype.kind == "i"
    job = {
        "directory": directory,
        "task": "classification" if classify else "regression",
        "features": math.isqrt(width) if classify else max(1, width // 3),
        "warm_up_rows": WARM_UP_ROWS,
        "batches": BATCHES,
    }
    if is_sparse:
        job["sparse"] = True
    if targets.ndim > 1:
        job["targets"] = targets.shape[1]
    if isinstance(case.source, Synthetic) and case.source.categories:
        job["categories"] = case.source.categories
    return job | {key: value for key, value in asdict(case.parameters).items() if value}


def run_interleaved(
    label: str, workers: Mapping[str, Callable[[], Measurements]], rounds: int
) -> dict[str, Measurements]:
    """The minimum of each measurement of each worker, over several rounds."""
    runs: dict[str, list[Measurements]] = {name: [] for name in workers}
    spent = dict.fromkeys(workers, 0.0)
    for _ in range(rounds):
        for name, work in workers.items():
            if spent[name] < TIME_BUDGET_SECONDS:
                print_note(f"{label}: {name}")
                start = time.perf_counter()
                runs[name].append(work())
                spent[name] += time.perf_counter() - start
    return {
        name: {key: min(run[key] for run in own) for key in own[0]} for name, own in runs.items()
    }


def compare(
    label: str, libraries: list[Library], job: Mapping[str, object], run_options: RunOptions
) -> dict[str, Measurements]:
    """Each library's best measurements on one job."""
    workers = {
        library.name: partial(library.run_job, job, run_options.threads) for library in libraries
    }
    return run_interleaved(label, workers, run_options.rounds)


def measure(
    case: Case,
    libraries: list[Library],
    run_options: RunOptions,
    repeats_fastest_only: bool = False,
) -> dict[str, BestResult]:
    """With `repeats_fastest_only`, only the fastest peers to fit or predict run again."""
    job = create_job(case)
    directory = job["directory"]
    truth = np.load(directory / "test_y.npy")
    participants = {library.name: (library, job, truth) for library in libraries}
    if case.also_raw and ARBORET in participants:
        assert isinstance(case.source, Csv)
        raw_job = job | {"csv": case.source.path, "target": case.source.target}
        raw_truth = case.source.read_target_text()[np.load(directory / "test_rows.npy")]
        participants[RAW] = (participants[ARBORET][0], raw_job, raw_truth)

    runs: dict[str, list[Run]] = {name: [] for name in participants}
    active = list(participants)
    for _ in range(run_options.rounds):
        for name in active:
            library, library_job, _truth = participants[name]
            try:
                runs[name].append(library.run(library_job, run_options.threads))
                print_note(f"{case.name}: {name} fitted in {runs[name][-1].fit:.3f} s")
            except Unsupported:
                del runs[name]
        active = [
            name
            for name in (_select_fastest(runs) if repeats_fastest_only else runs)
            if sum(run.fit for run in runs[name]) < TIME_BUDGET_SECONDS
        ]
    return {name: BestResult.from_runs(own, participants[name][2]) for name, own in runs.items()}


def _select_fastest(runs: Mapping[str, list[Run]]) -> list[str]:
    peers = {name: own[0] for name, own in runs.items() if name not in (ARBORET, PYTHON)}
    fitting = min(peers, key=lambda name: peers[name].fit, default=None)
    predicting = min(peers, key=lambda name: peers[name].predict, default=None)
    return [name for name in runs if name in (ARBORET, PYTHON, fitting, predicting)]
