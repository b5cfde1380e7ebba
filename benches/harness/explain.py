"""The explain suite: SHAP values and permutation importance."""

from .cases import Case
from .libraries import Library
from .markdown import format_number, print_note, print_table
from .report import print_ratios, select_measurement
from .speed import RunOptions, compare, create_job

INPUTS = ["spam", "adult", "housing"]
JOB = {"measure": "explain", "trees": 50, "explained_rows": 32, "repeats": 5}
DEFAULT_FOREST_INPUT = "housing"
DEFAULT_FOREST_ROWS = 1000
TABLES = {
    "shap": "SHAP values, beside the shap package on scikit-learn's forest, milliseconds",
    "permutation": "Permutation importance, milliseconds",
}


def run(cases: list[Case], libraries: list[Library], run_options: RunOptions) -> None:
    results = {
        case.name: compare(case.name, libraries, create_job(case) | JOB, run_options)
        for case in cases
    }
    for key, title in TABLES.items():
        print_ratios(
            title, {name: select_measurement(result, key, 1000) for name, result in results.items()}
        )
    sizes = [
        [name, *(f"{count:,.0f}" for count in select_measurement(result, "leaves").values())]
        for name, result in results.items()
    ]
    print_table("Leaves in the forest", ["Input", *(library.name for library in libraries)], sizes)
    for case in cases:
        if case.name == DEFAULT_FOREST_INPUT:
            _measure_default_forest(case, libraries[0], run_options.threads)


def _measure_default_forest(case: Case, arboret: Library, threads: int) -> None:
    print_note(f"{case.name}, default forest: {arboret.name}")
    job = {key: value for key, value in create_job(case).items() if key in ("directory", "task")}
    job |= {"measure": "explain", "defaults": True}
    result = arboret.run_job(job | {"explained_rows": DEFAULT_FOREST_ROWS, "repeats": 1}, threads)
    row_time = format_number(result["shap"] * 1000 / DEFAULT_FOREST_ROWS)
    print_table(
        f"SHAP values of {DEFAULT_FOREST_ROWS:,} rows, in arboret's default forest",
        ["Input", "Leaves", "Milliseconds per row"],
        [[case.name, f"{result['leaves']:,}", row_time]],
    )
