"""The files suite: saving and loading models, and reading tables."""

import os
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars

from .cases import Case
from .libraries import Library
from .markdown import format_number, print_table
from .paths import CACHE
from .report import print_ratios, select_measurement
from .sources import Csv
from .speed import Measurements, RunOptions, compare, create_job, run_interleaved

MODELS = ["letter", "adult", "housing"]
MODEL_TABLES = [
    ("Saved size, MB", "bytes", 1e-6),
    ("Save, milliseconds; only arboret waits for the disk", "save", 1000),
    ("Save and wait for the disk, milliseconds", "synced", 1000),
    ("Load, milliseconds", "load", 1000),
]
CSV = "csv"
ROWS = [100_000, 1_000_000]
COLUMNS = 28
TEXT_COPY_COUNT = 30


def measure_models(cases: list[Case], libraries: list[Library], run_options: RunOptions) -> None:
    results = {}
    for case in cases:
        job = create_job(case) | {"measure": "file"}
        workers = {
            library.name: partial(_save_and_load, library, job, run_options.threads)
            for library in libraries
        }
        results[case.name] = run_interleaved(case.name, workers, run_options.rounds)
    for title, key, scale in MODEL_TABLES:
        costs = {name: select_measurement(result, key, scale) for name, result in results.items()}
        print_ratios(title, costs, {case.name: case.group for case in cases})


def _save_and_load(library: Library, job: dict[str, object], threads: int) -> Measurements:
    # The system's temporary directory may not be on a disk.
    with TemporaryDirectory(dir=CACHE) as directory:
        result = library.run_job(job | {"model": Path(directory, "model")}, threads)
        start = time.perf_counter()
        for path in filter(Path.is_file, Path(directory).rglob("*")):
            with path.open("rb") as file:
                os.fsync(file)
        return result | {"synced": result["save"] + time.perf_counter() - start}


def measure_tables(libraries: list[Library], text_source: Csv, run_options: RunOptions) -> None:
    """Times generated tables of numbers and, if its file exists, copies of `text_source`."""
    results = {}
    with TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        for rows in ROWS:
            label, job = f"{rows:,} × {COLUMNS}", {"measure": "read", "csv": path, "target": "y"}
            x = np.random.default_rng(0).normal(size=(rows, COLUMNS))
            table = polars.DataFrame(x).with_columns(y=polars.Series((x[:, 0] > 0).astype(int)))
            table.write_csv(path, float_precision=6)
            results[label] = compare(label, libraries, job, run_options)
        times = {name: select_measurement(result, "read", 1000) for name, result in results.items()}
        if text_source.path.exists():
            label = f"{TEXT_COPY_COUNT} copies of {text_source.path.stem}"
            polars.concat([polars.read_csv(text_source.path)] * TEXT_COPY_COUNT).write_csv(path)
            result = compare(label, libraries, job | {"target": text_source.target}, run_options)
            times[label] = select_measurement(result, "read", 1000)
    print_ratios("Reading a CSV file, milliseconds", times)

    small, large = (result[libraries[0].name] for result in results.values())
    growth = [
        [
            name,
            format_number(small[key]),
            format_number(large[key]),
            f"{large[key] / small[key]:.2f}×",
        ]
        for name, key in [("Seconds", "read"), ("Peak resident memory, MB", "megabytes")]
    ]
    print_table("arboret on ten times the rows", ["Cost", *results, "Ratio"], growth)
