"""The accuracy suite: the default and the tuned forest, beside the defaults of each peer."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from .accuracy_peers import CONSTRUCTORS
from .accuracy_tables import AccuracyTable
from .libraries import ARBORET, Library
from .markdown import format_number, print_table
from .peers import Array
from .speed import WARM_UP_ROWS, Measurements, RunOptions, run_interleaved

FOLD_COUNT = 5
TUNED = "arboret, tuned"
CODE_PREFIX = "code"


@dataclass(frozen=True)
class Fold:
    x: pd.DataFrame
    y: pd.Series
    is_regression: bool
    train_rows: Array
    test_rows: Array


@dataclass(frozen=True)
class Fit:
    """`outputs` are the test rows' values, or their probabilities of each of `class_codes`."""

    seconds: float
    outputs: Array
    class_codes: list[int]


def list_folds(x: pd.DataFrame, y: pd.Series, is_regression: bool) -> list[Fold]:
    """The folds that are run: fewer on a larger table, whose score varies less."""
    fold_by_row = np.arange(len(y)) % FOLD_COUNT
    run_count = 4 if len(y) <= 2_500 else 2 if len(y) <= 8_000 else 1
    test_masks = [fold_by_row == fold for fold in range(run_count)]
    return [
        Fold(x, y, is_regression, np.flatnonzero(~is_test), np.flatnonzero(is_test))
        for is_test in test_masks
    ]


def compute_fold_score(fold: Fold, fit: Fit) -> float:
    """R², or the Brier skill score against the class proportions of the test rows."""
    truth = fold.y.to_numpy()[fold.test_rows]
    if fold.is_regression:
        return float(r2_score(truth, fit.outputs.ravel()))
    indicators = np.eye(int(fold.y.max()) + 1)[truth]
    probabilities = np.zeros_like(indicators)
    probabilities[:, fit.class_codes] = fit.outputs
    baseline = np.sum((indicators - indicators.mean(axis=0)) ** 2)
    return float(1 - np.sum((indicators - probabilities) ** 2) / baseline)


def fit_arboret(arboret: Library, job: dict[str, object], threads: int, fold: Fold) -> Fit:
    for name, rows in (("train_rows", fold.train_rows), ("test_rows", fold.test_rows)):
        np.save(f"{job['directory']}/{name}.npy", rows)
    result = arboret.run_job(job, threads)
    class_codes = [int(name.removeprefix(CODE_PREFIX)) for name in result["classes"] or []]
    return Fit(result["fit"], np.reshape(result["outputs"], (len(fold.test_rows), -1)), class_codes)


def fit_peer(name: str, threads: int, fold: Fold) -> Fit:
    x, y = fold.x.iloc[fold.train_rows], fold.y.to_numpy()[fold.train_rows]
    class_codes = []
    if not fold.is_regression:
        # XGBoost requires consecutive codes, and a class can be absent from the training rows.
        distinct_codes, y = np.unique(y, return_inverse=True)
        class_codes = distinct_codes.tolist()
    model = CONSTRUCTORS[name](fold.is_regression, threads)
    start = time.perf_counter()
    model.fit(x, y)
    seconds = time.perf_counter() - start
    predict = model.predict if fold.is_regression else model.predict_proba
    return Fit(seconds, np.asarray(predict(fold.x.iloc[fold.test_rows])), class_codes)


def warm_up_peer(name: str, threads: int) -> None:
    """An untimed fit, which pays for imports and for starting the threads."""
    x = pd.DataFrame({"x": np.arange(WARM_UP_ROWS, dtype=float)})
    fit_peer(name, threads, list_folds(x, x["x"], is_regression=True)[0])


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Names each category by its code, so that arboret infers the column types of `table`."""
    columns = {}
    for name, column in table.select_dtypes("category").items():
        category_names = [f"{CODE_PREFIX}{code:06}" for code in range(len(column.cat.categories))]
        columns[name] = column.cat.rename_categories(category_names)
    table.assign(**columns).to_csv(path, index=False)


def measure_table(
    table: AccuracyTable, arboret: Library, peers: list[str], run_options: RunOptions
) -> dict[str, Measurements]:
    """Each library's `score` and `fit` time, as means over the folds."""
    (x, y), is_regression, threads = table.load(), table.is_regression(), run_options.threads
    folds = list_folds(x, y, is_regression)
    with TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        write_csv(x.assign(**{table.target: y if is_regression else y.astype("category")}), path)
        job: dict[str, object] = {
            "measure": "outputs",
            "directory": directory,
            "csv": path,
            "target": table.target,
            "defaults": True,
            "warm_up_rows": WARM_UP_ROWS,
        }
        fitters: dict[str, Callable[[Fold], Fit]] = {
            ARBORET: partial(fit_arboret, arboret, job, threads),
            TUNED: partial(fit_arboret, arboret, job | {"tuned": True}, threads),
            **{name: partial(fit_peer, name, threads) for name in peers},
        }
        workers = {name: partial(cross_validate, folds, fit) for name, fit in fitters.items()}
        return run_interleaved(table.name, workers, run_options.rounds)


def cross_validate(folds: list[Fold], fit_fold: Callable[[Fold], Fit]) -> Measurements:
    fits = [fit_fold(fold) for fold in folds]
    return {
        "score": fmean(map(compute_fold_score, folds, fits)),
        "fit": fmean(fit.seconds for fit in fits),
    }


def print_scores(results: dict[str, dict[str, Measurements]], peers: list[str]) -> None:
    names = [ARBORET, TUNED, *peers]
    scores = {table: [row[name]["score"] for name in names] for table, row in results.items()}
    scores["Mean"] = [fmean(column) for column in zip(*scores.values(), strict=True)]
    rows = []
    for table, row in scores.items():
        margins = [f"{own - max(row[2:]):+.4f}" for own in row[:2] if peers]
        rows.append([table, *(f"{score:.4f}" for score in row), *margins])
    margin_names = ["Default − best peer", "Tuned − best peer"] if peers else []
    print_table("R², or the Brier skill score", ["Input", *names, *margin_names], rows)


def print_times(results: dict[str, dict[str, Measurements]], peers: list[str]) -> None:
    names = [ARBORET, TUNED, *peers]
    times = {table: [row[name]["fit"] for name in names] for table, row in results.items()}
    columns = list(zip(*times.values(), strict=True))
    times["Mean"] = list(map(fmean, columns))
    times["Geometric mean"] = list(map(geometric_mean, columns))
    rows = [
        [table, *map(format_number, row), f"{row[1] / row[0]:.2f}×"] for table, row in times.items()
    ]
    header = ["Input", *names, "Tuned ÷ default"]
    print_table("Fit, seconds; tuned is the search and the final fit", header, rows)


def run_suite(
    tables: list[AccuracyTable], arboret: Library, peers: list[str], run_options: RunOptions
) -> None:
    for name in peers:
        warm_up_peer(name, run_options.threads)
    results = {table.name: measure_table(table, arboret, peers, run_options) for table in tables}
    print_scores(results, peers)
    print_times(results, peers)
