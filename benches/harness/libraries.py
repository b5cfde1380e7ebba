"""The libraries, and one run of one of them in a process of its own.

A worker takes `key=value` arguments, of which `measure` names the work. It prints one line of JSON
with its measurements (times are in seconds), or with why the job is `unsupported`. It then waits
for its standard input to close so that its peak memory can be read.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import r2_score

from .markdown import print_note
from .paths import BENCHES, TARGET

ARBORET = "arboret"
PYTHON = "python"
ONNX = "onnxruntime"
SNAP_ML = "snapml"
PACKAGES = {"onedal": "scikit-learn-intelex", "scikit-learn": "scikit-learn", "ydf": "ydf"}
PEERS = [*PACKAGES, "ranger"]
DISTRIBUTIONS = PACKAGES | {"xgboost": "xgboost-cpu"}
PREBUILT_VARIABLE = "ARBORET_PREBUILT"
THREAD_VARIABLES = ["RAYON_NUM_THREADS", "POLARS_MAX_THREADS", "OMP_NUM_THREADS"]


class Unsupported(Exception):
    """The library has no native implementation of the job."""


@dataclass(frozen=True)
class Run:
    fit: float
    predict: float
    predictions: NDArray[Any]
    megabytes: float


@dataclass(frozen=True)
class Library:
    name: str
    version: str
    command: list[str]

    def run(self, job: Mapping[str, object], threads: int) -> Run:
        """Fits a forest and predicts with it."""
        result = self.run_job({**job, "measure": "forest"}, threads)
        predictions = np.array(result["predictions"])
        return Run(result["fit"], result["predict"], predictions, result["megabytes"])

    def run_job(self, job: Mapping[str, object], threads: int) -> dict[str, Any]:
        """The worker's measurements, and its peak `megabytes`."""
        arguments = [f"{key}={value}" for key, value in {**job, "threads": threads}.items()]
        with subprocess.Popen(
            self.command + arguments,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads)),
        ) as worker:
            assert worker.stdout
            line = worker.stdout.readline()
            if not line:
                raise SystemExit(f"{self.name} failed with {' '.join(arguments)}")
            result = json.loads(line)
            if "unsupported" in result:
                print_note(f"{self.name} cannot run this: {result['unsupported']}")
                raise Unsupported
            return {**result, "megabytes": _read_peak_megabytes(worker.pid)}


def _read_peak_megabytes(pid: int) -> float:
    # The value from wait4 would include this process's own peak, which a child inherits.
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert peak
    return int(peak[1]) * 1024 / 1e6


def compute_score(truth: NDArray[Any], predictions: NDArray[Any]) -> float:
    """R² of numbers, or the accuracy of classes."""
    if predictions.dtype.kind == "f" or truth.dtype.kind == "f":
        return float(r2_score(truth.astype(float), predictions))
    return float(np.mean(truth.astype(str) == predictions.astype(str)))


def _run_build(command: list[str]) -> bool:
    """Runs a default build, whatever flags the caller's shell has set."""
    environment = {name: value for name, value in os.environ.items() if "RUSTFLAGS" not in name}
    return not subprocess.run(
        command, cwd=BENCHES, env=environment, stdout=sys.stderr, check=False
    ).returncode


def _find_prebuilt(name: str) -> Path | None:
    """The entry `name` of the directory in `ARBORET_PREBUILT`, if that variable is set."""
    if not (directory := os.environ.get(PREBUILT_VARIABLE)):
        return None
    path = Path(directory, name).absolute()
    if not path.exists():
        raise SystemExit(f"{PREBUILT_VARIABLE} is {directory!r}, but {path} does not exist")
    return path


def _describe_build() -> str:
    return "(prebuilt)" if os.environ.get(PREBUILT_VARIABLE) else "(this checkout)"


def build_program(package: str, program: str) -> str:
    if prebuilt := _find_prebuilt(program):
        return str(prebuilt)
    if not _run_build(["cargo", "build", "--release", "-p", package, "--target-dir", str(TARGET)]):
        raise SystemExit(f"{package} did not build")
    return str(TARGET / "release" / program)


def describe_arboret(program: str) -> Library:
    return Library(ARBORET, _describe_build(), [program])


def build_arboret() -> Library:
    return describe_arboret(build_program("arboret-benches", "arboret-benches"))


def install_python() -> Library | None:
    """The prebuilt Python package, or else this checkout's, if it installs."""
    if prebuilt := _find_prebuilt("py"):
        worker = _create_python_worker(PYTHON, _describe_build())
        search_path = f"PYTHONPATH={prebuilt}{os.pathsep}{BENCHES}"
        return replace(worker, command=["env", search_path, *worker.command])
    package = BENCHES.parent / "crates" / "python"
    print_note("Installing arboret's Python package")
    if _run_build([sys.executable, "-m", "pip", "install", "--quiet", str(package)]):
        return _create_python_worker(PYTHON, _describe_build())
    print_note("Skipping Python: the package did not install")
    return None


def _create_python_worker(name: str, version: str) -> Library:
    return Library(name, version, [sys.executable, "-m", "harness.worker", f"library={name}"])


def find_peer(name: str) -> Library | None:
    """The peer, if it is installed."""
    if name != "ranger":
        try:
            version = metadata.version(DISTRIBUTIONS.get(name, name))
        except metadata.PackageNotFoundError:
            return None
        return _create_python_worker(name, version)
    if not shutil.which("Rscript"):
        return None
    command = ["Rscript", "-e", "cat(format(packageVersion('ranger')))"]
    version = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return Library(name, version, ["Rscript", str(BENCHES / "ranger.R")]) if version else None
