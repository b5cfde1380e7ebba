"""The imbalance suite: minority recall with and without class weights, beside scikit-learn."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from .markdown import print_note, print_table
from .sources import read_r_table

FOLD_COUNT = 5
TARGET = "is_minority"
CLASS_WEIGHTS = [None, "balanced"]


@dataclass(frozen=True)
class Input:
    load_table: Callable[[], pd.DataFrame]
    leaf_size: int


def generate_normal_table() -> pd.DataFrame:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(20_000, 6))).add_prefix("x")
    table[TARGET] = table["x0"] + table["x1"] + random.normal(size=len(table)) > 3
    return table


def load_r_table(package: str, name: str, target: str, minority_class: str) -> pd.DataFrame:
    table = read_r_table(package, name)
    table[TARGET] = table.pop(target) == minority_class
    return table


INPUTS = {
    "normal": Input(generate_normal_table, 1),
    "default": Input(partial(load_r_table, "ISLR", "Default", "default", "Yes"), 1),
    "lending_club": Input(partial(load_r_table, "modeldata", "lending_club", "Class", "bad"), 5),
}


def measure_arboret(
    program: str, table: pd.DataFrame, fold: int, leaf_size: int, class_weight: str | None
) -> float:
    """The recall on the minority rows of `fold`, through the command line."""
    is_test = table.index % FOLD_COUNT == fold
    labelled = table.assign(**{TARGET: table[TARGET].map({False: "common", True: "rare"})})
    with TemporaryDirectory() as directory:
        labelled[~is_test].to_csv(Path(directory, "train.csv"), index=False)
        labelled[is_test & table[TARGET]].to_csv(Path(directory, "test.csv"), index=False)
        flags = f"--min-samples-leaf {leaf_size} --class-weight {class_weight or 'uniform'}"
        run_command = partial(subprocess.check_output, cwd=directory, stderr=subprocess.DEVNULL)
        run_command([program, *f"train train.csv --target {TARGET} {flags} -o model".split()])
        scores = json.loads(run_command([program, "evaluate", "model", "test.csv", "--json"]))
    return float(scores["accuracy"])


def measure_scikit_learn(
    table: pd.DataFrame, fold: int, leaf_size: int, class_weight: str | None
) -> float:
    """The recall on the minority rows of `fold`, with categories as ordinal codes."""
    is_test = table.index % FOLD_COUNT == fold
    x, y = table.drop(columns=TARGET), table[TARGET]
    for name in x.select_dtypes(exclude="number"):
        x[name] = x[name].astype("category").cat.codes
    forest = RandomForestClassifier(
        min_samples_leaf=leaf_size, class_weight=class_weight, random_state=0
    )
    return float(forest.fit(x[~is_test], y[~is_test]).predict(x[is_test & y]).mean())


def run_suite(program: str, names: list[str]) -> None:
    rows = []
    for name in names:
        print_note(f"{name}: {FOLD_COUNT} folds")
        table, leaf_size = INPUTS[name].load_table(), INPUTS[name].leaf_size
        recalls = [
            fmean(measure(table, fold, leaf_size, class_weight) for fold in range(FOLD_COUNT))
            for class_weight in CLASS_WEIGHTS
            for measure in (partial(measure_arboret, program), measure_scikit_learn)
        ]
        rows.append([name, str(leaf_size), *(f"{recall:.3f}" for recall in recalls)])
    libraries = ["arboret", "scikit-learn"]
    header = ["Input", "Leaf size", *libraries, *(f"{name}, balanced" for name in libraries)]
    print_table("Minority recall, the mean of five folds", header, rows)
