"""The memory suite: training within a memory limit, through the command line."""

import hashlib
import json
import math
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from .libraries import Library, compute_score
from .markdown import DASH, format_number, print_note, print_table
from .memory_inputs import BLOCK, REGRESSION_FEATURES, prepare_classification, prepare_regression
from .paths import CACHE
from .speed import WARM_UP_ROWS, RunOptions

PARTS = LIMIT, CGROUP, PEERS, GROWTH, DEFAULTS, REGRESSION = (
    "limit",
    "cgroup",
    "peers",
    "growth",
    "defaults",
    "regression",
)
DEFAULT_ROWS, MIN_ROWS = 20_000_000, 1_000
DEFAULT_LIMIT = "512M"
TREES = 10
ADDRESS_SPACE_BYTES = 6_000_000_000
MEBIBYTE = 1 << 20


@dataclass(frozen=True)
class Usage:
    """The output of `launcher`."""

    status: int
    output: str
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    device_read_bytes: int
    device_written_bytes: int


@dataclass(frozen=True)
class Training:
    """The settings of one `train` command on the classification table."""

    row_count: int
    memory_limit: str | None = None
    cgroup: Path | None = None
    uses_defaults: bool = False

    def format_name(self) -> str:
        name = f"--memory-limit {self.memory_limit}" if self.memory_limit else "No limit"
        return f"{name}, in {describe_cgroup(self.cgroup)}" if self.cgroup else name


@dataclass(frozen=True)
class TrainingResult:
    usage: Usage
    report: dict[str, Any]
    score: float
    model_digest: bytes

    def get_scratch_bytes(self, key: str) -> int:
        return int((self.report.get("scratch") or {}).get(key, 0))


def describe_cgroup(cgroup: Path) -> str:
    for name in ("memory.max", "memory.limit_in_bytes"):
        if (path := cgroup / name).exists() and (text := path.read_text().strip()).isdigit():
            return f"a cgroup of {int(text) // MEBIBYTE}M"
    return "a cgroup with no memory.max"


def evict_file(path: Path) -> None:
    """Removes `path` from the page cache, whose pages are charged to the cgroup that read them."""
    with path.open("rb") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def format_mebibytes(byte_count: float) -> str:
    return f"{byte_count / MEBIBYTE:,.0f}"


@dataclass
class Suite:
    program: str
    row_count: int
    memory_limit: str
    cgroup: Path | None
    run_options: RunOptions
    #: Parts share the runs that they have in common.
    results: dict[Training, TrainingResult] = field(default_factory=dict)

    def run_parts(self, parts: list[str], peers: list[Library]) -> None:
        trainings = self.list_trainings(self.row_count) if LIMIT in parts else []
        if CGROUP in parts:
            trainings.append(Training(self.row_count, self.memory_limit, self.cgroup))
        title = f"{TREES} trees on {self.row_count:,} × {BLOCK.features}"
        if trainings or peers:
            self.compare_trainings(title, trainings, peers)
        if GROWTH in parts:
            self.measure_growth()
        if DEFAULTS in parts:
            trainings = self.list_trainings(self.row_count, uses_defaults=True)
            self.compare_trainings(f"{title}, with out-of-bag scoring and shrinkage", trainings, [])
        if REGRESSION in parts:
            self.measure_regression()

    def list_trainings(self, row_count: int, uses_defaults: bool = False) -> list[Training]:
        limits = [None, self.memory_limit]
        return [Training(row_count, limit, uses_defaults=uses_defaults) for limit in limits]

    def run_command(self, arguments: list[object], limits: list[str]) -> Usage:
        """The usage of `arboret ARGUMENTS` under `limits`, which are options of `launcher`."""
        command = [self.program, *map(str, arguments), f"--threads={self.run_options.threads}"]
        print_note(" ".join([*limits, *command]))
        launcher = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py"))]
        usage = Usage(**json.loads(subprocess.check_output([*launcher, *limits, "--", *command])))
        if usage.status:
            raise SystemExit(
                f"arboret {arguments[0]} exited with status {usage.status} after "
                f"{usage.seconds:.1f} s, at a peak of {format_mebibytes(usage.peak_bytes)} MiB"
            )
        print_note(f"{usage.seconds:.1f} s, {format_mebibytes(usage.peak_bytes)} MiB")
        return usage

    def measure_training(self, training: Training) -> TrainingResult:
        """The fastest run of `training`."""
        if training not in self.results:
            runs = [self.run_training(training) for _ in range(self.run_options.rounds)]
            self.results[training] = min(runs, key=lambda run: run.usage.seconds)
        return self.results[training]

    def run_training(self, training: Training) -> TrainingResult:
        directory = prepare_classification(training.row_count)
        flags = ["--target=y", "--task=classification", f"--trees={TREES}", "--json"]
        if not training.uses_defaults:
            flags += ["--no-oob", "--shrinkage=none"]
        if training.memory_limit:
            flags.append(f"--memory-limit={training.memory_limit}")
        if training.cgroup:
            evict_file(directory / "train.parquet")
        limits = [f"--cgroup={training.cgroup}"] if training.cgroup else []
        with TemporaryDirectory(dir=CACHE) as output_directory:
            model = Path(output_directory, "model")
            usage = self.run_command(
                ["train", directory / "train.parquet", *flags, "-o", model], limits
            )
            evaluation = self.run_command(
                ["evaluate", model, directory / "test.parquet", "--json"], []
            )
            with model.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").digest()
        score = json.loads(evaluation.output)["accuracy"]
        return TrainingResult(usage, json.loads(usage.output), score, digest)

    def run_peer(self, peer: Library) -> list[str]:
        """The peer's row of the table of `compare_trainings`."""
        directory = prepare_classification(self.row_count)
        job = {
            "directory": directory,
            "task": "classification",
            "trees": TREES,
            "features": math.isqrt(BLOCK.features),
            "warm_up_rows": WARM_UP_ROWS,
            "batches": 1,
        }
        print_note(f"Fitting with {peer.name}")
        runs = [peer.run(job, self.run_options.threads) for _ in range(self.run_options.rounds)]
        best = min(runs, key=lambda run: run.fit)
        score = compute_score(np.load(directory / "test_y.npy"), best.predictions)
        costs = [format_number(best.fit), DASH, format_mebibytes(best.megabytes * 1e6)]
        return [f"{peer.name}, in memory", DASH, DASH, *costs, f"{score:.4f}", DASH]

    def compare_trainings(
        self, title: str, trainings: list[Training], peers: list[Library]
    ) -> None:
        """Prints the costs of `trainings`, each compared with the first."""
        results = {item.format_name(): self.measure_training(item) for item in trainings}
        costs, traffic = [], []
        for name, result in results.items():
            usage, baseline = result.usage, next(iter(results.values()))
            is_identical = "yes" if result.model_digest == baseline.model_digest else "NO"
            costs.append(
                [
                    name,
                    format_number(usage.seconds),
                    f"{usage.seconds / baseline.usage.seconds:.2f}×",
                    format_number(result.report["fit_seconds"]),
                    format_number(usage.cpu_seconds),
                    format_mebibytes(usage.peak_bytes),
                    f"{result.score:.4f}",
                    DASH if result is baseline else is_identical,
                ]
            )
            scratch = map(result.get_scratch_bytes, ["read_bytes", "written_bytes"])
            byte_counts = [*scratch, usage.device_read_bytes, usage.device_written_bytes]
            traffic.append([name, *map(format_mebibytes, byte_counts)])
        header = ["Run", "Total, s", "Ratio", "Fit, s", "CPU, s", "Peak memory, MiB", "Score"]
        print_table(title, [*header, "Identical model"], costs + [*map(self.run_peer, peers)])
        if traffic:
            header = ["Run", "Scratch read", "Scratch written", "Device read", "Device written"]
            print_table("Traffic, MiB", header, traffic)

    def measure_growth(self) -> None:
        row_counts = [self.row_count // 10, self.row_count]
        rows = []
        for trainings in zip(*map(self.list_trainings, row_counts), strict=True):
            small, large = results = [*map(self.measure_training, trainings)]
            times = [
                format_number(result.usage.seconds)
                + (" on disk" if result.get_scratch_bytes("written_bytes") else " in memory")
                for result in results
            ]
            ratio = f"{large.usage.seconds / small.usage.seconds:.1f}×"
            rows.append([trainings[0].format_name(), *times, ratio])
        header = ["Run", *(f"{count:,} rows" for count in row_counts), "Ratio"]
        print_table("Ten times the rows, seconds", header, rows)

    def measure_regression(self) -> None:
        row_count = self.row_count // 20
        directory = prepare_regression(row_count)
        limits = [f"--address-space={ADDRESS_SPACE_BYTES}"]
        with TemporaryDirectory(dir=CACHE) as output_directory:
            model = Path(output_directory, "model")
            flags = ["--target=y", "--task=regression", "--json"]
            train = self.run_command(
                ["train", directory / "train.csv", *flags, "-o", model], limits
            )
            predict = self.run_command(["predict", model, directory / "test.csv"], limits)
            model_bytes = model.stat().st_size
        leaf_count = json.loads(train.output)["leaves"]
        predictions = np.array(predict.output.split()[1:], float)
        score = compute_score(np.load(directory / "test_y.npy"), predictions)
        rows = [
            [
                name,
                format_number(usage.seconds),
                format_mebibytes(usage.peak_bytes),
                format_number(usage.peak_bytes / leaf_count),
            ]
            for name, usage in [("Train and save", train), ("Load and predict", predict)]
        ]
        title = (
            f"The default regression forest on {row_count:,} × {REGRESSION_FEATURES}, in an "
            f"address space of {ADDRESS_SPACE_BYTES / 1e9:.0f} GB"
        )
        print_table(title, ["Command", "Seconds", "Peak memory, MiB", "Bytes a leaf"], rows)
        print(
            f"{leaf_count:,} leaves, a file of {format_mebibytes(model_bytes)} MiB, and R² of "
            f"{score:.4f} on {len(predictions):,} test rows.\n"
        )
