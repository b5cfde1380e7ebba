"""Tables of costs, and the report of the speed suite."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from statistics import geometric_mean

from .cases import Case
from .libraries import ARBORET
from .markdown import DASH, format_number, print_table
from .speed import RAW, BestResult, Measurements

Results = dict[Case, dict[str, BestResult]]


def print_report(results: Results, peers: list[str]) -> None:
    _print_costs("Fit, seconds", results, peers, lambda best: best.fit)
    _print_costs("Batch prediction, milliseconds", results, peers, lambda best: best.predict_ms)
    names = [ARBORET, *peers]
    rows = [
        [case.name, *(f"{row[name].score:.4f}" if name in row else DASH for name in names)]
        for case, row in results.items()
    ]
    print_table("Score on the test rows: accuracy, or R² for regression", ["Input", *names], rows)
    title = "Peak resident memory of the whole process, with its data and any interpreter, MB"
    _print_costs(title, results, peers, lambda best: best.megabytes)
    _print_raw_results(results)


def compute_speedup(costs: Mapping[str, float]) -> float | None:
    """The best peer's cost over arboret's, if any peer ran."""
    peers = [cost for name, cost in costs.items() if name != ARBORET]
    return min(peers) / costs[ARBORET] if peers else None


def print_ratios(
    title: str, costs: Mapping[str, Mapping[str, float]], groups: Mapping[str, str] | None = None
) -> None:
    """Each row's cost for each library, and arboret's speedup. Each group has a geometric mean."""
    if not costs:
        return
    names = list(dict.fromkeys(name for row in costs.values() for name in row))
    rows = []
    speedups = defaultdict(list)
    for label, row in costs.items():
        ratio = compute_speedup(row)
        if groups and ratio:
            speedups[groups[label]].append(ratio)
        figures = (format_number(row[name]) if name in row else DASH for name in names)
        rows.append([label, *figures, f"{ratio:.2f}×" if ratio else DASH])
    for group, ratios in speedups.items():
        label = f"Geometric mean of {len(ratios)} {group}"
        rows.append([label, *("" for _ in names), f"{geometric_mean(ratios):.2f}×"])
    peer = "Best peer" if len(names) > 2 else names[-1]
    print_table(title, ["Input", *names, f"{peer} ÷ arboret"], rows)


def select_measurement(
    results: Mapping[str, Measurements], key: str, scale: float = 1
) -> Measurements:
    """Each library's measurement `key`, multiplied by `scale`."""
    return {name: figures[key] * scale for name, figures in results.items()}


def _print_costs(
    title: str, results: Results, peers: list[str], cost: Callable[[BestResult], float]
) -> None:
    costs = {
        case.name: {name: cost(row[name]) for name in [ARBORET, *peers] if name in row}
        for case, row in results.items()
    }
    print_ratios(title, costs, {case.name: case.group for case in results})


def _print_raw_results(results: Results) -> None:
    pairs = [(case.name, row[RAW], row[ARBORET]) for case, row in results.items() if RAW in row]
    rows = [
        [
            name,
            format_number(raw.fit),
            f"{raw.fit / numeric.fit:.2f}×",
            format_number(raw.predict_ms),
            f"{raw.predict_ms / numeric.predict_ms:.2f}×",
            f"{raw.score:.4f}",
        ]
        for name, raw, numeric in pairs
    ]
    if rows:
        header = ["Input", "Fit, s", "÷ all-numeric", "Prediction, ms", "÷ all-numeric", "Score"]
        print_table("arboret with real categories and missing values", header, rows)
