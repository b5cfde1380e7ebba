"""Runs the installed scikit-learn's tree and forest tests on the installed arboret.

Arguments go to pytest. The exit status is 1 if under 85% of the tests that exercise arboret pass.
"""

import functools
import importlib.util
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import arboret
import pytest
import sklearn
import sklearn.ensemble
import sklearn.tree

MIN_PASS_RATE = 0.85
TEST_FILES = (
    "tree/tests/test_tree.py",
    "tree/tests/test_export.py",
    "tree/tests/test_monotonic_tree.py",
    "ensemble/tests/test_forest.py",
)
SUBSTITUTED_NAMES = {
    sklearn.tree: (
        "DecisionTreeClassifier",
        "DecisionTreeRegressor",
        "ExtraTreeClassifier",
        "ExtraTreeRegressor",
        "export_graphviz",
        "export_text",
        "plot_tree",
    ),
    sklearn.ensemble: (
        "ExtraTreesClassifier",
        "ExtraTreesRegressor",
        "RandomForestClassifier",
        "RandomForestRegressor",
    ),
}


@dataclass
class TestResult:
    """The result of one test, over its setup, call and teardown."""

    module: str
    name: str
    uses_arboret: bool = False
    outcome: str = "passed"
    cause: str = ""

    @property
    def is_counted(self) -> bool:
        """A failure always counts, as the substitution can fail a test before it calls arboret."""
        return self.uses_arboret or self.outcome == "failed"


class UsageRecorder:
    """A pytest plugin that records each test's outcome, and whether the test called arboret."""

    def __init__(self) -> None:
        self.results: list[TestResult] = []

    def substitute_name(self, module: ModuleType, name: str) -> None:
        """Replace `module.name` with arboret's class or function of that name."""
        # An absent name must fail its tests; scikit-learn's own would exclude them from the count.
        substitute: Any = getattr(arboret, name, None) or create_placeholder(name)
        if isinstance(substitute, type):
            # A parametrized test may fit an estimator that was constructed during collection.
            for method in ("__init__", "fit"):
                setattr(substitute, method, self.record_calls(getattr(substitute, method)))
        else:
            substitute = self.record_calls(substitute)
        setattr(module, name, substitute)

    def record_calls(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap `function`, so that a call marks the current test as one that uses arboret."""

        @functools.wraps(function)
        def call_function(*args: Any, **kwargs: Any) -> Any:
            if self.results:
                self.results[-1].uses_arboret = True
            return function(*args, **kwargs)

        return call_function

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.results.append(TestResult(item.path.stem, item.name))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        result = self.results[-1]
        if result.outcome == "passed" and not report.passed:
            # An expected failure (xfail) is a failure here, although pytest reports it as skipped.
            is_skipped = report.skipped and not hasattr(report, "wasxfail")
            result.outcome = "skipped" if is_skipped else "failed"
            result.cause = describe_cause(call.excinfo.value if call.excinfo else None)
        return report


def create_placeholder(name: str) -> Any:
    """A substitute for a class or function that arboret lacks, which raises when it is used."""

    def raise_error(*args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(f"arboret has no {name}")

    if name.islower():
        return raise_error
    # Test modules construct estimators during collection, which must succeed.
    return type(name, (), {"__init__": lambda *args, **kwargs: None, "fit": raise_error})


def describe_cause(error: BaseException | None) -> str:
    """The type and first line of `error`, with numbers masked so that similar failures match."""
    if error is None:
        return "passed despite a strict xfail mark"
    first_line = next(iter(str(error).strip().splitlines()), "")
    if first_line.startswith("assert "):
        first_line = "a plain assertion failed"
    masked = re.sub(r"\b\d+(\.\d+)?(e[-+]?\d+)?\b", "N", first_line)
    return f"{type(error).__name__}: {masked}"[:160]


def print_failures(results: list[TestResult]) -> None:
    """Print the failed test functions under their causes, the most frequent cause first."""
    functions_by_cause: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for result in results:
        if result.outcome == "failed":
            functions_by_cause[result.cause][f"{result.module}::{result.name.split('[')[0]}"] += 1
    for cause, functions in sorted(functions_by_cause.items(), key=lambda pair: -pair[1].total()):
        print(f"\n{functions.total():4} {cause}")
        for function, count in functions.most_common():
            print(f"     {count:4} {function}")


def compute_pass_rate(results: list[TestResult]) -> float:
    """The fraction of `results` that passed. A skipped test counts as not passed."""
    return sum(result.outcome == "passed" for result in results) / max(len(results), 1)


def print_counts(results: list[TestResult]) -> None:
    """Print a Markdown table of the outcomes of each module, and their total."""
    groups = defaultdict(list)
    for result in results:
        groups[result.module].append(result)
    groups["Total"] = results
    print("\n| Module | Passed | Failed | Skipped | Pass rate |\n|---|---:|---:|---:|---:|")
    for name, group in groups.items():
        counts = Counter(result.outcome for result in group)
        cells = " | ".join(str(counts[outcome]) for outcome in ("passed", "failed", "skipped"))
        print(f"| {name} | {cells} | {compute_pass_rate(group):.1%} |")


def main() -> int:
    for package in ("matplotlib", "pandas"):
        if importlib.util.find_spec(package) is None:
            sys.exit(f"Install {package}: without it, scikit-learn skips some of its tests.")
    os.environ.setdefault("MPLBACKEND", "agg")

    recorder = UsageRecorder()
    for module, names in SUBSTITUTED_NAMES.items():
        for name in names:
            recorder.substitute_name(module, name)

    root = Path(sklearn.__file__).parent
    options = ["--quiet", "--tb=no", "-rN", "--disable-warnings", "-p", "no:cacheprovider"]
    options += ["-c", os.devnull, f"--rootdir={root}", f"--confcutdir={root}"]
    paths = [str(root / file) for file in TEST_FILES]
    status = pytest.main([*options, *paths, *sys.argv[1:]], plugins=[recorder])
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        sys.exit(f"pytest stopped with status {int(status)}; pass --tb=short for the details.")

    results = [result for result in recorder.results if result.is_counted]
    print_failures(results)
    print_counts(results)
    unrelated = Counter(result.outcome for result in recorder.results if not result.is_counted)
    print(
        f"\nscikit-learn {sklearn.__version__}. Not counted, because they never call arboret: "
        f"{unrelated['passed']} passed, {unrelated['skipped']} skipped."
    )
    return 0 if compute_pass_rate(results) >= MIN_PASS_RATE else 1


if __name__ == "__main__":
    sys.exit(main())
