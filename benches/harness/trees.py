"""The trees suite: single trees and pruning."""

import re
import shutil
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from .cases import Case
from .libraries import ARBORET, Library
from .markdown import print_note
from .report import print_ratios, select_measurement
from .sources import Csv
from .speed import Measurements, RunOptions, compare, create_job, run_interleaved

CRITERIA = {"Gini": "gini", "entropy": "entropy"}
WEKA = Path("/usr/share/java/weka.jar")


def run(cases: list[Case], libraries: list[Library], run_options: RunOptions) -> None:
    jobs = {case.name: create_job(case) | {"measure": "tree"} for case in cases}
    for title, criterion in CRITERIA.items():
        fits = {}
        for name, job in jobs.items():
            job["criterion"] = criterion if job["task"] == "classification" else "squared-error"
            fits[name] = select_measurement(
                compare(f"{name}, {title}", libraries, job, run_options), "fit", 1000
            )
        heading = f"One CART tree with {title} (squared error for regression), milliseconds"
        print_ratios(heading, fits, {case.name: case.group for case in cases})

    if "housing" in jobs:
        paths = compare("housing, path", libraries, jobs["housing"] | {"path": "yes"}, run_options)
        rows = {
            "Fit and path (cost_complexity_pruning_path refits)": select_measurement(
                paths, "fit_and_path", 1000
            ),
            "Path of a fitted tree": select_measurement(paths, "path", 1000),
        }
        print_ratios("The pruning path of housing's full tree, milliseconds", rows)

    for case in cases:
        if case.name == "adult" and isinstance(case.source, Csv):
            _compare_c45(case.source, libraries[0], run_options)


def _compare_c45(source: Csv, arboret: Library, run_options: RunOptions) -> None:
    if not (WEKA.exists() and shutil.which("java")):
        print_note("Skipping C4.5: weka is not installed")
        return
    job = {"measure": "c45", "csv": source.path, "target": source.target}
    with TemporaryDirectory() as directory:
        # Weka expects the class in the last column, and `?` for a missing value.
        table, copy = pd.read_csv(source.path), Path(directory, "table.csv")
        table[source.target] = table.pop(source.target)
        table.to_csv(copy, index=False, na_rep="?")
        workers = {
            ARBORET: partial(arboret.run_job, job, run_options.threads),
            "J48": partial(_measure_j48, copy),
        }
        results = run_interleaved("adult, C4.5", workers, run_options.rounds)
    leaves = " and ".join(
        f"{count:.0f}" for count in select_measurement(results, "leaves").values()
    )
    print_ratios(
        f"Pruned C4.5 ({leaves} leaves), milliseconds",
        {"adult": select_measurement(results, "fit", 1000)},
    )


def _measure_j48(table: Path) -> Measurements:
    command = ["java", "-cp", str(WEKA), "weka.classifiers.trees.J48", "-no-cv", "-t", str(table)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    found = re.search(
        r"Number of Leaves\s*:\s*(\d+).*build model: ([\d.]+)", done.stdout, re.DOTALL
    )
    if not found:
        raise SystemExit(f"J48 reported no build time: {done.stderr}")
    return {"leaves": int(found[1]), "fit": float(found[2])}
