"""The frames suite: pandas, polars and Arrow tables beside an array and oneDAL."""

from collections.abc import Mapping
from pathlib import Path

from .cases import find_known_csv
from .libraries import PYTHON, Library
from .markdown import DASH, format_number, print_table
from .sources import Csv, Synthetic
from .speed import Measurements, RunOptions, compare

#: The prefix of each measurement, with its title and the factor from seconds to its unit.
TABLES = {
    "batch": ("100 trees predict all rows, milliseconds", 1e3),
    "row": ("100 trees predict one row, microseconds", 1e6),
    "fit": ("10 trees are fitted, milliseconds", 1e3),
}


def list_sources(data_directory: Path | None) -> dict[str, Csv | Synthetic]:
    return {
        "adult": find_known_csv("adult", data_directory),
        "levels5000": Synthetic(categories=8, levels=5_000),
    }


def run_suite(
    sources: Mapping[str, Csv | Synthetic], libraries: list[Library], run_options: RunOptions
) -> None:
    """`libraries` are arboret's Python package and, optionally, oneDAL."""
    for name, source in sources.items():
        job: dict[str, object] = {"measure": "frames"}
        if isinstance(source, Csv):
            job |= {"csv": source.path, "target": source.target}
        else:
            job |= {"categories": source.categories, "levels": source.levels}
        results = compare(name, libraries, job, run_options)
        for prefix, (title, scale) in TABLES.items():
            arboret = _select_times(results[PYTHON], prefix)
            onedal = _select_times(results.get("onedal", {}), prefix).get("pandas, codes")
            rows = [
                [
                    label,
                    format_number(seconds * scale),
                    f"{seconds / arboret['array, codes']:.2f}×",
                    f"{onedal / seconds:.2f}×" if onedal else DASH,
                ]
                for label, seconds in arboret.items()
            ]
            header = ["Input", "Time", "÷ the array", "oneDAL ÷ arboret"]
            print_table(f"{name}: {title}", header, rows)


def _select_times(measurements: Measurements, prefix: str) -> Measurements:
    pairs = ((key.partition(" "), seconds) for key, seconds in measurements.items())
    return {label: seconds for (kind, _, label), seconds in pairs if kind == prefix}
