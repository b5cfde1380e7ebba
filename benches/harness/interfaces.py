"""The interfaces suite: one forest through Rust, Python and the command line."""

from collections.abc import Callable
from functools import partial

from . import command
from .cases import Case
from .command import COMMAND
from .libraries import ARBORET, PYTHON, Library, build_program, install_python
from .markdown import format_number, print_table
from .predict import count_test_rows, create_batch_job
from .speed import Measurements, RunOptions, create_job, run_interleaved

INPUTS = ["letter", "adult", "housing", "dense200k", "diamonds", "gss_wages"]


def run(cases: list[Case], rust: Library, run_options: RunOptions) -> None:
    program, python = build_program("arboret-cli", "arboret"), install_python()
    libraries = [rust, python] if python else [rust]
    python_rows, command_rows = [], []
    for case in cases:
        job = create_batch_job(create_job(case), [1])
        workers: dict[str, Callable[[], Measurements]] = {
            library.name: partial(library.run_job, job, run_options.threads)
            for library in libraries
        }
        with command.create_worker(program, job, run_options.threads) as commands:
            result = run_interleaved(case.name, workers | {COMMAND: commands}, run_options.rounds)

        batch = f"labels {count_test_rows(job)}"
        if python:
            fits = _format_comparison(result[ARBORET]["fit"], result[PYTHON]["fit"])
            batches = _format_comparison(result[ARBORET][batch] * 1e3, result[PYTHON][batch] * 1e3)
            row = format_number(result[PYTHON]["labels 1"] * 1e6)
            python_rows.append([case.name, *fits, *batches, row])
        fits = _format_comparison(result[ARBORET]["fit"], result[COMMAND]["fit"])
        whole = (format_number(result[COMMAND][key]) for key in ("train", "predict"))
        command_rows.append([case.name, *fits, *whole])

    if python:
        header = ["Input", "Rust fit, s", "Python", "÷ Rust", "Rust batch, ms", "Python", "÷ Rust"]
        print_table("Python beside Rust", [*header, "One row from NumPy, µs"], python_rows)
    header = ["Input", "Rust fit", "fit_seconds", "÷ Rust", "Whole train", "Whole predict"]
    print_table("The command line beside Rust, seconds", header, command_rows)


def _format_comparison(rust: float, other: float) -> list[str]:
    return [format_number(rust), format_number(other), f"{other / rust:.2f}×"]
