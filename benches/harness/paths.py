"""The directories of the harness, its inputs and its build output."""

from pathlib import Path

BENCHES = Path(__file__).resolve().parents[1]
DATASETS = BENCHES.parent / "datasets"
TARGET = BENCHES.parent / "target"
CACHE = TARGET / "benches" / "inputs"
