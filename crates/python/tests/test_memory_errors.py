"""Calls that exceed the address-space limit raise MemoryError, and the process survives."""

import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")

LIMIT_HEADROOM = """
import resource, sys
import numpy as np
import arboret

def limit_headroom(mebibytes):
    with open("/proc/self/statm") as statm:
        size = int(statm.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + (mebibytes << 20), resource.RLIM_INFINITY))

def expect_memory_errors(*calls):
    for call in calls:
        print(call, file=sys.stderr)
        try:
            eval(call)
        except MemoryError as error:
            assert "give the process more memory" in str(error), (call, error)
        else:
            raise AssertionError(f"{call} fits the limit")
"""


def run_script(script, *arguments):
    command = [sys.executable, "-c", LIMIT_HEADROOM + textwrap.dedent(script), *arguments]
    completed = subprocess.run(command, capture_output=True, text=True, check=False)
    assert completed.returncode == 0, completed.stderr


def test_large_results_raise_memory_error():
    run_script("""
        X = np.random.default_rng(0).random((200_000, 2))
        y = np.arange(len(X)) % 500
        forest = arboret.RandomForestClassifier(200, max_depth=2).fit(X[:1000], y[:1000])
        expected = forest.predict_proba(X[:500])
        limit_headroom(100)
        expect_memory_errors(
            "forest.predict_proba(X)",
            "forest.shap_values(X)",
            "forest.apply(X)",
            "forest.decision_path(X)",
            "forest.proximities(X[:10_000], X[:10_000])",
            "forest.nearest_rows(X, X[:1000], 500)",
            "forest.report(X, y)",
            "forest.importances(X, y, scoring='roc_auc')",
        )
        assert (forest.predict_proba(X[:500]) == expected).all()
    """)


def test_a_large_model_raises_memory_error(tmp_path):
    run_script(
        """
        X = np.random.default_rng(0).random((8000, 2))
        forest = arboret.ExtraTreesRegressor(25, n_jobs=-1).fit(X, X[:, 0])
        forest.save(sys.argv[1])
        limit_headroom(20)
        expect_memory_errors(
            "[arboret.load(sys.argv[1]) for _ in range(1000)]",
            "forest.export('sql')",
            "forest.export('onnx')",
            "forest.export('svg', max_depth=100)",
            "forest.shap_values(X[:1])",
            "forest.export('json')",
        )
        """,
        tmp_path / "model",
    )


def test_input_that_cannot_be_copied_raises_memory_error():
    run_script("""
        import pandas as pd
        X = np.zeros((100_000, 100), dtype=np.int32)
        frame = pd.DataFrame(X)
        tree = arboret.DecisionTreeRegressor().fit(frame[:2], [0, 1])
        limit_headroom(60)
        expect_memory_errors("tree.predict(X)", "tree.predict(frame)")
    """)


def test_threads_that_cannot_start_raise_memory_error():
    run_script("""
        X = np.arange(20.0).reshape(10, 2)
        limit_headroom(40)
        expect_memory_errors("arboret.RandomForestRegressor(5, n_jobs=200).fit(X, X[:, 0])")
    """)
