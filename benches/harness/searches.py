"""A parameter search by cross-validation, in arboret's Python package or in `GridSearchCV`."""

import importlib
import json
from typing import Any

import numpy as np

from .peers import Array, Job

GRID_PARAMETERS = ("max_depth", "max_features", "min_samples_leaf")


def create_estimator(job: Job) -> Any:
    """The estimator to tune. scikit-learn's uses one thread, as its search runs fits in parallel."""
    is_arboret, is_forest = job["library"] == "python", job["search"] == "forest"
    peer_module = "sklearn.ensemble" if is_forest else "sklearn.tree"
    module = importlib.import_module("arboret" if is_arboret else peer_module)
    task = "Classifier" if job["task"] == "classification" else "Regressor"
    estimator = getattr(module, ("RandomForest" if is_forest else "DecisionTree") + task)()
    if is_forest:
        estimator.set_params(n_estimators=int(job["trees"]), max_features=int(job["features"]))
    if is_arboret and is_forest:  # A single tree takes its threads from OMP_NUM_THREADS.
        estimator.set_params(n_jobs=int(job["threads"]))
    return estimator.set_params(random_state=0)


def run_search(job: Job, x: Array, y: Array) -> Any:
    """The estimator with the chosen setting, fitted on all rows."""
    from sklearn.model_selection import GridSearchCV, KFold

    estimator, folds = create_estimator(job), KFold(int(job["folds"]), shuffle=True, random_state=0)
    scoring = "accuracy" if job["task"] == "classification" else "r2"
    if job["library"] != "python":
        grid = json.loads(job["grid"])
        search = GridSearchCV(
            estimator, grid, scoring=scoring, cv=folds, n_jobs=int(job["threads"])
        )
        return search.fit(x, y)
    if job["search"] == "pruning":
        pruning = {"method": "cost_complexity", "scoring": scoring, "cv": folds}
        return estimator.set_params(pruning=pruning).fit(x, y)
    return estimator.tune(x, y, scoring=scoring, cv=folds)


def list_settings(job: Job, x: Array, y: Array) -> list[dict[str, list[float]]]:
    """The settings that arboret tries, as a `param_grid`. Of the alphas, only `job["alphas"]`."""
    if job["search"] == "pruning":
        alphas = create_estimator(job).cost_complexity_pruning_path(x, y).ccp_alphas
        # The sample is geometric in the number of remaining pruning steps.
        step_counts = np.unique(np.geomspace(1, len(alphas), int(job["alphas"])).round())
        return [{"ccp_alpha": [float(alphas[-int(count)])]} for count in step_counts]
    return [
        {name: [trial[name]] for name in GRID_PARAMETERS if name in trial}
        for trial in run_search(job, x, y).tuning_
        # scikit-learn rejects a depth of 0.
        if trial.get("max_depth") != 0
    ]
