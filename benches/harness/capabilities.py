"""The capabilities suite: sparse input, constraints, criteria, several targets and quantiles."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import d2_absolute_error_score, d2_tweedie_score

from .cases import Case
from .libraries import ARBORET, Library, Run, Unsupported, compute_score
from .markdown import DASH, format_number, print_note, print_table
from .speed import TIME_BUDGET_SECONDS, RunOptions, create_job

QUANTILE_FOREST = "quantile-forest"
SCORERS = {"poisson": partial(d2_tweedie_score, power=1), "absolute_error": d2_absolute_error_score}


@dataclass(frozen=True)
class Result:
    """A library's best measurements on a case. The last two are those of a quantile forest."""

    fit_seconds: float
    predict_seconds: float
    megabytes: float
    score: float
    coverage: float | None = None
    model_bytes: int | None = None


def run_suite(
    cases: list[Case], arboret: Library, peers: list[Library], run_options: RunOptions
) -> None:
    results = {}
    for case in cases:
        is_quantile = case.parameters.quantiles is not None
        libraries = {ARBORET: arboret} | {
            peer.name: peer for peer in peers if (peer.name == QUANTILE_FOREST) == is_quantile
        }
        results[case.name] = _measure_case(case, libraries, run_options)
    _print_measurements(results)
    _print_ratios(results)


def _measure_case(
    case: Case, libraries: dict[str, Library], run_options: RunOptions
) -> dict[str, Result]:
    """The result of each library that supports `case`, from interleaved runs."""
    job = create_job(case)
    runs: dict[str, list[Run]] = {name: [] for name in libraries}
    for _ in range(run_options.rounds):
        for name in list(runs):
            if sum(run.fit for run in runs[name]) >= TIME_BUDGET_SECONDS:
                continue
            try:
                runs[name].append(libraries[name].run(job, run_options.threads))
                print_note(f"{case.name}: {name} fitted in {runs[name][-1].fit:.3f} s")
            except Unsupported:
                del runs[name]

    truth, results = np.load(job["directory"] / "test_y.npy"), {}
    for name, library_runs in runs.items():
        predictions, coverage, model_bytes = library_runs[0].predictions, None, None
        if "quantiles" in job:
            low, predictions, high = predictions.T
            coverage = float(np.mean((low <= truth) & (truth <= high)))
            # Pickling would add to the peak memory, so it has a run of its own.
            size_job = job | {"measure": "forest", "pickle": True, "batches": 1}
            model_bytes = libraries[name].run_job(size_job, run_options.threads)["bytes"]
        results[name] = Result(
            min(run.fit for run in library_runs),
            min(run.predict for run in library_runs),
            min(run.megabytes for run in library_runs),
            _score_predictions(case, truth, predictions),
            coverage,
            model_bytes,
        )
    return results


def _score_predictions(case: Case, truth: NDArray[Any], predictions: NDArray[Any]) -> float:
    return float(SCORERS.get(case.parameters.criterion or "", compute_score)(truth, predictions))


def _print_measurements(results: dict[str, dict[str, Result]]) -> None:
    header = ["Input", "Library", "Fit, s", "Predict, ms", "Score", "Peak MB"]
    rows = [
        [
            case_name,
            name,
            format_number(result.fit_seconds),
            format_number(result.predict_seconds * 1e3),
            f"{result.score:.4f}",
            format_number(result.megabytes),
            DASH if result.model_bytes is None else format_number(result.model_bytes / 1e6),
            DASH if result.coverage is None else f"{result.coverage:.2%}",
        ]
        for case_name, results_by_library in results.items()
        for name, result in results_by_library.items()
    ]
    print_table("Measurements", [*header, "Model MB", "90% coverage"], rows)


def _print_ratios(results: dict[str, dict[str, Result]]) -> None:
    rows = []
    for case_name, results_by_library in results.items():
        peers = [result for name, result in results_by_library.items() if name != ARBORET]
        cells = [case_name]
        for field in ("fit_seconds", "predict_seconds", "megabytes", "model_bytes"):
            own = getattr(results_by_library[ARBORET], field)
            best = min((getattr(peer, field) for peer in peers), default=None) if own else None
            cells.append(DASH if best is None else f"{best / own:.2f}×")
        rows.append(cells)
    header = ["Input", "Fit", "Predict", "Peak memory", "Model size"]
    print_table("The best peer ÷ arboret; above 1, arboret is faster or smaller", header, rows)
