"""The command line."""

import argparse
import os
from collections.abc import Mapping
from pathlib import Path

from . import (
    accuracy,
    accuracy_peers,
    capabilities,
    chart,
    explain,
    files,
    forest_accuracy,
    frames,
    imbalance,
    interfaces,
    memory,
    predict,
    scale,
    serial,
    speed,
    trees,
    tune,
    wide,
)
from .accuracy_tables import AccuracyTable, list_tables
from .cases import WIDE, Case, find_known_csv, list_capability_cases, list_cases
from .libraries import (
    ONNX,
    PACKAGES,
    PEERS,
    SNAP_ML,
    Library,
    build_arboret,
    build_program,
    describe_arboret,
    find_peer,
    install_python,
)
from .markdown import print_note
from .report import print_report
from .sources import Source
from .speed import RunOptions

ROUNDS = {
    "wide": 2,
    "capabilities": 2,
    "predict": 1,
    "accuracy": 2,
    "memory": 1,
    "tune": 1,
    "frames": 1,
}
DEFAULT_ROUNDS = 3
SUITES_WITH_PEERS = ("speed", "wide", "capabilities", "predict", "files", "accuracy", "memory")


def parse_names(text: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in text.split(",")))


def parse_target(text: str) -> tuple[str, str]:
    file, column = text.split("=", 1)
    return file.removesuffix(".csv"), column


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "benches/run", description="Benchmarks arboret beside its peers."
    )
    add = parser.add_argument
    add("suite", nargs="?", choices=list(SUITES), default="speed", help="default: speed")
    add("--data", type=lambda text: Path(text).resolve(), metavar="DIR", help="more CSV files")
    add(
        "--only",
        type=parse_names,
        metavar="NAMES",
        help="inputs, separated by commas; default: all",
    )
    add("--tuned", action="store_true", help="forest-accuracy: tune within each training fold")
    add(
        "--peers",
        type=parse_names,
        metavar="NAMES",
        help="separated by commas; default: those of the suite's peers that are installed",
    )
    add(
        "--target",
        type=parse_target,
        action="append",
        default=[],
        metavar="FILE=COLUMN",
        help="an extra file's target; default: its last column",
    )
    add(
        "--threads",
        type=int,
        default=len(os.sched_getaffinity(0)),
        metavar="N",
        help="default: all cores",
    )
    add(
        "--rounds",
        type=int,
        metavar="N",
        help="the maximum number of runs of each library on each input",
    )
    add("--chart", type=Path, metavar="FILE", help="speed: draw the fit-time ratios as SVG")
    add("--rows", type=int, metavar="N", help=f"memory: default {memory.DEFAULT_ROWS}")
    add("--memory-limit", metavar="SIZE", help=f"memory: default {memory.DEFAULT_LIMIT}")
    add("--cgroup", type=Path, metavar="DIR", help="memory: also train in this memory cgroup")
    arguments = parser.parse_args()
    for option in ("rows", "memory_limit", "cgroup"):
        if getattr(arguments, option) is not None and arguments.suite != "memory":
            parser.error(f"--{option.replace('_', '-')} applies only to the memory suite")
    if arguments.rows is not None and arguments.rows < memory.MIN_ROWS:
        parser.error(f"--rows is {arguments.rows}, but must be at least {memory.MIN_ROWS}")
    if arguments.cgroup and not os.access(arguments.cgroup / "cgroup.procs", os.W_OK):
        parser.error(f"--cgroup: {arguments.cgroup} has no writable cgroup.procs")
    if arguments.rounds is None:
        arguments.rounds = ROUNDS.get(arguments.suite, DEFAULT_ROUNDS)
    if arguments.data and not arguments.data.is_dir():
        parser.error(f"--data: {arguments.data} is not a directory")
    for option in ("threads", "rounds"):
        if (value := getattr(arguments, option)) < 1:
            parser.error(f"--{option} is {value}, but must be at least 1")
    if arguments.chart and arguments.suite != "speed":
        parser.error("--chart applies only to the speed suite")
    if arguments.chart and not arguments.chart.parent.is_dir():
        parser.error(f"--chart: {arguments.chart.parent} is not a directory")
    if arguments.tuned and arguments.suite != "forest-accuracy":
        parser.error("--tuned applies only to the forest-accuracy suite")
    if arguments.peers and arguments.suite not in SUITES_WITH_PEERS:
        parser.error(f"--peers applies only to the suites {', '.join(SUITES_WITH_PEERS)}")
    arguments.run_options = RunOptions(arguments.threads, arguments.rounds)
    return arguments


def choose(
    kind: str, requested: list[str] | None, skip_reasons: Mapping[str, str | None]
) -> list[str]:
    """The `requested` names, or else all names whose entry in `skip_reasons` is None."""
    for name in requested or []:
        if name not in skip_reasons:
            raise SystemExit(f"There is no {kind} named {name!r}, only {', '.join(skip_reasons)}")
        if skip_reasons[name]:
            raise SystemExit(f"Cannot run {name}: {skip_reasons[name]}")
    if requested:
        return requested
    for name, reason in skip_reasons.items():
        if reason:
            print_note(f"Skipping {name}: {reason}")
    return [name for name, reason in skip_reasons.items() if not reason]


def describe_missing_file(source: Source | AccuracyTable) -> str | None:
    absent = (path.name for path in source.list_files() if not path.exists())
    return next((f"{name} was not found; see benches/README.md" for name in absent), None)


def choose_cases(arguments: argparse.Namespace, only: list[str] | None) -> list[Case]:
    cases = {case.name: case for case in list_cases(arguments.data, dict(arguments.target))}
    skip_reasons = {name: describe_missing_file(case.source) for name, case in cases.items()}
    return [cases[name] for name in choose("input", only, skip_reasons)]


def choose_peers(requested: list[str] | None, known: list[str] = PEERS) -> list[Library]:
    found = {name: peer for name in known if (peer := find_peer(name))}
    skip_reasons = {name: None if name in found else "it is not installed" for name in known}
    return [found[name] for name in choose("peer", requested, skip_reasons)]


def print_configuration(libraries: list[Library], run_options: RunOptions) -> None:
    versions = ", ".join(f"{library.name} {library.version}" for library in libraries)
    print(
        f"{versions}. Threads: {run_options.threads}. Runs: the best of up to {run_options.rounds}.\n"
    )


def run_speed(arguments: argparse.Namespace) -> None:
    cases = choose_cases(arguments, arguments.only)
    peers = choose_peers(arguments.peers, [*PEERS, SNAP_ML])
    libraries = [build_arboret(), *peers]
    results = {case: speed.measure(case, libraries, arguments.run_options) for case in cases}
    print_configuration(libraries, arguments.run_options)
    print_report(results, [peer.name for peer in peers])
    if arguments.chart:
        arguments.chart.write_text(chart.draw(results), encoding="utf-8")


def run_wide(arguments: argparse.Namespace) -> None:
    known = {case.name: case for case in WIDE}
    cases = [known[name] for name in choose("input", arguments.only, dict.fromkeys(known))]
    peers = choose_peers(arguments.peers, list(PACKAGES))
    arboret = build_arboret()
    print_configuration([arboret, *peers], arguments.run_options)
    wide.run(cases, arboret, peers, arguments.run_options)


def run_capabilities(arguments: argparse.Namespace) -> None:
    known = {case.name: case for case in list_capability_cases(arguments.data)}
    skip_reasons = {name: describe_missing_file(case.source) for name, case in known.items()}
    cases = [known[name] for name in choose("input", arguments.only, skip_reasons)]
    peers = choose_peers(arguments.peers, [*PACKAGES, capabilities.QUANTILE_FOREST])
    arboret = install_python()
    if arboret is None:
        raise SystemExit("The capabilities suite needs arboret's Python package")
    print_configuration([arboret, *peers], arguments.run_options)
    capabilities.run_suite(cases, arboret, peers, arguments.run_options)


def run_predict(arguments: argparse.Namespace) -> None:
    cases = choose_cases(arguments, arguments.only)
    cases = [case for case in cases if arguments.only or case.group == "standard"]
    libraries = [build_arboret(), *choose_peers(arguments.peers, [*PACKAGES, SNAP_ML, ONNX])]
    print_configuration(libraries, arguments.run_options)
    predict.run(cases, libraries, arguments.run_options, uses_all_inputs=bool(arguments.peers))


def run_interfaces(arguments: argparse.Namespace) -> None:
    cases = choose_cases(arguments, arguments.only)
    cases = [case for case in cases if case.name in (arguments.only or interfaces.INPUTS)]
    arboret = build_arboret()
    print_configuration([arboret], arguments.run_options)
    interfaces.run(cases, arboret, arguments.run_options)


def run_scale(arguments: argparse.Namespace) -> None:
    parts = choose("part", arguments.only or scale.DEFAULT_PARTS, dict.fromkeys(scale.PARTS))
    arboret, peers = build_arboret(), choose_peers(None, ["onedal", "scikit-learn"])
    print_configuration([arboret, *peers], arguments.run_options)
    scale.measure_sizes(
        parts, [arboret, *(peer for peer in peers if peer.name == "onedal")], arguments.run_options
    )
    if scale.THREADS in parts:
        scale.measure_threads(choose_cases(arguments, None), arboret, arguments.run_options)
    if scale.MEMORY in parts:
        scale.measure_memory([arboret, peers[-1]], arguments.run_options)
    if scale.SERIAL in parts:
        serial.run_suite(build_program("arboret-cli", "arboret"), arguments.run_options)


def run_trees(arguments: argparse.Namespace) -> None:
    cases = choose_cases(arguments, arguments.only)
    libraries = [build_arboret(), *choose_peers(["scikit-learn"], ["scikit-learn"])]
    print_configuration(libraries, arguments.run_options)
    trees.run(cases, libraries, arguments.run_options)


def run_files(arguments: argparse.Namespace) -> None:
    requested = arguments.only or []
    cases = choose_cases(arguments, [name for name in requested if name != files.CSV])
    cases = [case for case in cases if case.name in (requested or files.MODELS)]
    peers, [polars] = choose_peers(arguments.peers), choose_peers(["polars"], ["polars"])
    arboret = build_arboret()
    print_configuration([arboret, *peers, polars], arguments.run_options)
    files.measure_models(cases, [arboret, *peers], arguments.run_options)
    if not requested or files.CSV in requested:
        adult = find_known_csv("adult", arguments.data)
        files.measure_tables([arboret, polars], adult, arguments.run_options)


def run_explain(arguments: argparse.Namespace) -> None:
    cases = choose_cases(arguments, arguments.only)
    cases = [case for case in cases if case.name in (arguments.only or explain.INPUTS)]
    libraries = [build_arboret(), *choose_peers(["scikit-learn"], ["scikit-learn"])]
    print_configuration(libraries, arguments.run_options)
    explain.run(cases, libraries, arguments.run_options)


def run_tune(arguments: argparse.Namespace) -> None:
    cases = choose_cases(arguments, arguments.only)
    cases = [case for case in cases if case.name in (arguments.only or tune.INPUTS)]
    [peer], arboret = choose_peers(["scikit-learn"], ["scikit-learn"]), install_python()
    if arboret is None:
        raise SystemExit("The tune suite needs arboret's Python package")
    print_configuration([arboret, peer], arguments.run_options)
    tune.run_suite(cases, arboret, peer, arguments.run_options)


def run_frames(arguments: argparse.Namespace) -> None:
    known = frames.list_sources(arguments.data)
    skip_reasons = {name: describe_missing_file(source) for name, source in known.items()}
    sources = {name: known[name] for name in choose("input", arguments.only, skip_reasons)}
    peers, arboret = choose_peers(None, ["onedal"]), install_python()
    if arboret is None:
        raise SystemExit("The frames suite needs arboret's Python package")
    print_configuration([arboret, *peers], arguments.run_options)
    frames.run_suite(sources, [arboret, *peers], arguments.run_options)


def run_accuracy(arguments: argparse.Namespace) -> None:
    known = {table.name: table for table in list_tables(arguments.data)}
    skip_reasons = {name: describe_missing_file(table) for name, table in known.items()}
    tables = [known[name] for name in choose("input", arguments.only, skip_reasons)]
    peers = choose_peers(arguments.peers, list(accuracy_peers.CONSTRUCTORS))
    arboret = build_arboret()
    print_configuration([arboret, *peers], arguments.run_options)
    accuracy.run_suite(tables, arboret, [peer.name for peer in peers], arguments.run_options)


def run_forest_accuracy(arguments: argparse.Namespace) -> None:
    names = forest_accuracy.read_peer_scores()
    sources = {name: find_known_csv(name, arguments.data) for name in names}
    inputs = choose(
        "input",
        arguments.only,
        {name: describe_missing_file(source) for name, source in sources.items()},
    )
    chosen = {name: sources[name] for name in inputs}
    forest_accuracy.run(build_arboret(), chosen, arguments.threads, arguments.tuned)


def run_imbalance(arguments: argparse.Namespace) -> None:
    inputs = choose("input", arguments.only, dict.fromkeys(imbalance.INPUTS))
    imbalance.run_suite(build_program("arboret-cli", "arboret"), inputs)


def run_memory(arguments: argparse.Namespace) -> None:
    skip_reasons: dict[str, str | None] = dict.fromkeys(memory.PARTS)
    if not arguments.cgroup:
        skip_reasons[memory.CGROUP] = "--cgroup is not given"
    parts = choose("part", arguments.only, skip_reasons)
    peers = choose_peers(arguments.peers, ["onedal"]) if memory.PEERS in parts else []
    program = build_program("arboret-cli", "arboret")
    suite = memory.Suite(
        program,
        arguments.rows or memory.DEFAULT_ROWS,
        arguments.memory_limit or memory.DEFAULT_LIMIT,
        arguments.cgroup,
        arguments.run_options,
    )
    print_configuration([describe_arboret(program), *peers], arguments.run_options)
    suite.run_parts(parts, peers)


SUITES = {
    "speed": run_speed,
    "wide": run_wide,
    "capabilities": run_capabilities,
    "predict": run_predict,
    "interfaces": run_interfaces,
    "scale": run_scale,
    "memory": run_memory,
    "accuracy": run_accuracy,
    "forest-accuracy": run_forest_accuracy,
    "imbalance": run_imbalance,
    "trees": run_trees,
    "files": run_files,
    "explain": run_explain,
    "tune": run_tune,
    "frames": run_frames,
}

if __name__ == "__main__":
    arguments = parse_arguments()
    SUITES[arguments.suite](arguments)
