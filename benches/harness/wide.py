"""The wide suite: other shapes of data and kinds of forest, through every interface."""

from . import command
from .cases import Case
from .command import COMMAND
from .libraries import ARBORET, PYTHON, Library, build_program, install_python
from .markdown import DASH, format_number, print_table
from .report import print_report
from .speed import BestResult, Measurements, RunOptions, create_job, measure, run_interleaved


def run(cases: list[Case], rust: Library, peers: list[Library], run_options: RunOptions) -> None:
    program, python = build_program("arboret-cli", "arboret"), install_python()
    libraries = [rust, python, *peers] if python else [rust, *peers]
    results, rows = {}, []
    for case in cases:
        results[case] = measure(case, libraries, run_options, repeats_fastest_only=True)
        with command.create_worker(program, create_job(case), run_options.threads) as commands:
            timed = run_interleaved(case.name, {COMMAND: commands}, run_options.rounds)[COMMAND]
        rows.append([case.name, *_format_interfaces(results[case], timed)])

    print_report(results, [peer.name for peer in peers])
    fits = ["Fit: Rust", "Python", "Command line"]
    header = ["Input", *fits, "Batch: Rust", "Python", "Whole train, s", "Whole predict, s"]
    print_table("The best peer's time ÷ arboret's, through each interface", header, rows)


def _format_interfaces(result: dict[str, BestResult], commands: Measurements) -> list[str]:
    own = [result.get(name) for name in (ARBORET, PYTHON)]
    peers = [best for name, best in result.items() if name not in (ARBORET, PYTHON)]
    fits = [*(best.fit if best else None for best in own), commands["fit"]]
    batches = [best.predict_ms if best else None for best in own]
    return [
        *_format_speedups([peer.fit for peer in peers], fits),
        *_format_speedups([peer.predict_ms for peer in peers], batches),
        *(format_number(commands[key]) for key in ("train", "predict")),
    ]


def _format_speedups(peers: list[float], own: list[float | None]) -> list[str]:
    return [f"{min(peers) / cost:.2f}×" if peers and cost else DASH for cost in own]
