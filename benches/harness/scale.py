"""The scale suite: more rows, more threads, and the memory of a large forest."""

from dataclasses import replace
from functools import partial

from .cases import SCALE, SIZES, Case, Parameters
from .libraries import ARBORET, Library
from .markdown import format_number, print_table
from .predict import create_batch_job
from .report import print_ratios
from .speed import RunOptions, create_job, measure, run_interleaved

THREADS, MEMORY, SERIAL = "threads", "memory", "serial"
DEFAULT_PARTS = [*SCALE, THREADS]
PARTS = [*DEFAULT_PARTS, MEMORY, SERIAL]
THREAD_INPUTS = ["letter", "adult", "housing", "dense200k"]


def measure_sizes(parts: list[str], libraries: list[Library], run_options: RunOptions) -> None:
    results = {
        name: measure(SCALE[name], libraries, run_options) for name in parts if name in SCALE
    }
    if not results:
        return
    fits = {
        name: {library: best.fit for library, best in row.items()} for name, row in results.items()
    }
    print_ratios("Fit of 10 trees, seconds", fits)
    rows = []
    for name, row in results.items():
        own, count = row[ARBORET], SIZES[name]
        costs = [own.fit * 1e6 / count, own.megabytes, own.megabytes * 1e6 / count]
        rows.append([name, *map(format_number, costs), f"{own.score:.4f}"])
    header = ["Input", "Fit, µs a row", "Peak memory, MB", "Bytes a row", "Score"]
    print_table("arboret's costs; the input itself is 112 bytes a row", header, rows)


def measure_threads(cases: list[Case], arboret: Library, run_options: RunOptions) -> None:
    rows = []
    for case in cases:
        if case.name in THREAD_INPUTS:
            job = create_batch_job(create_job(case), [])
            workers = {f"{count} threads": partial(arboret.run_job, job, count) for count in (1, 2)}
            one, two = (
                result["fit"]
                for result in run_interleaved(case.name, workers, run_options.rounds).values()
            )
            rows.append([case.name, format_number(one), format_number(two), f"{one / two:.2f}×"])
    print_table("arboret's fit, seconds", ["Input", "One thread", "Two threads", "Gain"], rows)


def measure_memory(libraries: list[Library], run_options: RunOptions) -> None:
    case = replace(SCALE["dense1m"], parameters=Parameters(trees=100))
    result = measure(case, libraries, replace(run_options, rounds=1))
    peaks = {name: best.megabytes for name, best in result.items()}
    print_ratios("Peak resident memory with 100 trees, MB", {case.name: peaks})
