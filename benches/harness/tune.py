"""The tune suite: arboret's searches beside scikit-learn's `GridSearchCV`."""

import json

from .cases import Case
from .libraries import ARBORET, Library
from .markdown import print_table
from .report import print_ratios, select_measurement
from .speed import RunOptions, compare, create_job

INPUTS = ["spam", "housing"]
# With more trees, arboret would still use 32 in each fold, and so do less work than the peer.
JOB = {"trees": 32, "folds": 5, "alphas": 20}
SEARCHES = {
    "forest": "a forest's tune",
    "tree": "a tree's tune",
    "pruning": "cross-validated pruning",
}


def run_suite(cases: list[Case], arboret: Library, peer: Library, run_options: RunOptions) -> None:
    """`arboret` is the Python package, which lists the settings that `peer` then tries."""
    results, rows = {}, []
    for case in cases:
        for search, description in SEARCHES.items():
            label, job = f"{case.name}, {description}", create_job(case) | JOB | {"search": search}
            settings = arboret.run_job(job | {"measure": "settings"}, run_options.threads)["grid"]
            job |= {"measure": "search", "grid": json.dumps(settings)}
            result = compare(label, [arboret, peer], job, run_options)
            result = {ARBORET: result[arboret.name], peer.name: result[peer.name]}
            results[label] = select_measurement(result, "search")
            scores = (f"{score:.4f}" for score in select_measurement(result, "score").values())
            rows.append([label, str(len(settings)), *scores])
    groups = dict.fromkeys(results, "searches")
    print_ratios("The search and the final fit, seconds", results, groups)
    header = ["Input", "Settings", ARBORET, peer.name]
    print_table("Score of the chosen model on the test rows: accuracy, or R²", header, rows)
