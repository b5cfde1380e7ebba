"""The serial fraction of the whole `train` and `predict` commands, from the time that cores idle.

If `serial` seconds of a command run on one thread and the rest on all, the cores are idle for
`(threads - 1) * serial` seconds. Waiting for the disk and unbalanced tasks count as serial too.
"""

import resource
import subprocess
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from .cases import SCALE, Case, Parameters
from .command import write_tables
from .markdown import format_number, print_table
from .sources import Synthetic
from .speed import Measurements, RunOptions, create_job, run_interleaved

CASES = [
    replace(SCALE["dense1m"], parameters=Parameters()),
    Case("regression200k", Synthetic(200_000, classes=0)),
]


def run_suite(program: str, run_options: RunOptions) -> None:
    if run_options.threads < 2:
        raise SystemExit("The serial part needs --threads of at least 2")
    rows = []
    for case in CASES:
        job = create_job(case)
        commands = {
            "train": f"train train.csv --target y --task {job['task']} -o model",
            "predict": "predict model train.csv",
        }
        with TemporaryDirectory() as name:
            write_tables(job, Path(name))
            workers = {
                key: partial(_measure, [program, *text.split()], Path(name), run_options.threads)
                for key, text in commands.items()
            }
            results = run_interleaved(case.name, workers, run_options.rounds)
        for key, result in results.items():
            rows.append([case.name, key, format_number(result["wall"]), f"{result['serial']:.1%}"])
    header = ["Input", "Command", "Seconds", "Serial fraction"]
    print_table("Whole commands with default settings", header, rows)


def _get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _measure(command: list[str], directory: Path, threads: int) -> Measurements:
    cpu_start, start = _get_child_cpu_seconds(), time.perf_counter()
    subprocess.run(
        [*command, f"--threads={threads}"], cwd=directory, stdout=subprocess.DEVNULL, check=True
    )
    wall, cpu = time.perf_counter() - start, _get_child_cpu_seconds() - cpu_start
    return {"wall": wall, "serial": (threads * wall - cpu) / (threads - 1) / cpu}
