"""The forest-accuracy suite: defaults on raw files, beside other forests' recorded scores."""

import csv
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np

from .libraries import ARBORET, Library, compute_score
from .markdown import print_note, print_table
from .paths import BENCHES
from .sources import Csv

FOLDS = 5
PEERS = ["scikit-learn", "ydf", "ranger"]


def read_peer_scores() -> dict[str, dict[str, str]]:
    """The rows of `peer_scores.csv`, by the name of their file."""
    with open(BENCHES / "peer_scores.csv", newline="") as file:
        return {row["data"]: row for row in csv.DictReader(file)}


def cross_validate(arboret: Library, source: Csv, threads: int, tuned: bool) -> float:
    """One score of all rows, each predicted by the forest that did not see its fold."""
    truth = source.read_target_text()
    fold_by_row = np.arange(len(truth)) % FOLDS
    predictions = []
    with TemporaryDirectory() as directory:
        job = {
            "directory": directory,
            "csv": source.path,
            "target": source.target,
            "defaults": "yes",
        }
        if tuned:
            job["tuned"] = "yes"
        for fold in range(FOLDS):
            np.save(Path(directory, "train_rows.npy"), np.flatnonzero(fold_by_row != fold))
            np.save(Path(directory, "test_rows.npy"), np.flatnonzero(fold_by_row == fold))
            predictions.append(arboret.run(job, threads).predictions)
    return compute_score(truth[np.argsort(fold_by_row, kind="stable")], np.concatenate(predictions))


def run(arboret: Library, sources: dict[str, Csv], threads: int, tuned: bool) -> None:
    peers = read_peer_scores()
    scores = {}
    for name, source in sources.items():
        print_note(f"{name}: {FOLDS} folds")
        own = cross_validate(arboret, source, threads, tuned)
        scores[f"{name} ({peers[name]['metric']})"] = [
            own,
            *(float(peers[name][peer]) for peer in PEERS),
        ]
    scores["Mean"] = [fmean(column) for column in zip(*scores.values(), strict=True)]
    rows = [
        [name, *(f"{value:.4f}" for value in row), f"{row[0] - max(row[1:]):+.4f}"]
        for name, row in scores.items()
    ]
    header = ["Input", ARBORET, *PEERS, "arboret − best peer"]
    settings = "tuned within each training fold" if tuned else "with default settings"
    print_table(f"Five-fold scores {settings}; the peers' are recorded", header, rows)
