"""Threads, signals and forks."""

import multiprocessing
import os
import signal
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import arboret


def fit_and_predict(X, y):
    return arboret.RandomForestRegressor(20, n_jobs=2, random_state=0).fit(X, y).predict(X)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit(numbers):
    expected = fit_and_predict(*numbers[:2])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit_and_predict, numbers[:2]).get(60), expected)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit_a_large_table():
    X = pd.DataFrame(np.random.default_rng(0).integers(4, size=(40_000, 3)), columns=list("abc"))
    X["level"] = X["a"].astype(str)
    expected = fit_and_predict(X, X["b"])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit_and_predict, (X, X["b"])).get(60), expected)


def test_another_thread_runs_during_a_fit_and_ctrl_c_stops_it():
    # Uninterrupted, this fit would take hours.
    X = np.random.default_rng(0).random((200_000, 20))
    forest = arboret.RandomForestRegressor(500_000, max_depth=4)
    # A shell starts a background job with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        forest.fit(X, X[:, 0])
    assert not forest.__sklearn_is_fitted__()


def test_ctrl_c_is_not_lost_while_parameters_are_read(numbers):
    # Python raises a pending KeyboardInterrupt from the next repr.
    repr_calls = []

    class Interrupted(str):
        def __repr__(self):
            repr_calls.append(str(self))
            raise KeyboardInterrupt

    arboret.RandomForestRegressor(2, max_features=Interrupted("sqrt")).fit(*numbers[:2])
    assert not repr_calls
    with pytest.raises(KeyboardInterrupt):
        arboret.RandomForestRegressor(2, max_depth=Interrupted("deep")).fit(*numbers[:2])


@pytest.fixture(scope="module")
def large_forest():
    X = np.random.default_rng(0).random((30, 8))
    return arboret.ExtraTreesRegressor(6000, n_jobs=2, random_state=0).fit(X, X[:, 0])


@pytest.mark.parametrize(
    "call",
    [
        lambda forest, X: forest.predict(X),
        lambda forest, X: forest.shap_values(X),
        lambda forest, X: forest.importances(X, X[:, 0]),
        lambda forest, X: forest.partial_dependence(X, 0),
        lambda forest, X: forest.report(X, X[:, 0]),
    ],
    ids=["predict", "shap_values", "importances", "partial_dependence", "report"],
)
def test_ctrl_c_stops_the_work_of_a_fitted_model(large_forest, call):
    # Uninterrupted, each call takes half a minute of CPU time or more.
    X = np.random.default_rng(1).random((500_000, 8), dtype=np.float32)
    expected, signal_times = large_forest.predict(X[:5]), []

    def interrupt():
        signal_times.append(time.process_time())
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        call(large_forest, X)
    # CPU time does not depend on the machine's load. The bound allows for a debug build.
    assert time.process_time() - signal_times[0] < 10
    assert_array_equal(large_forest.predict(X[:5]), expected)


@pytest.mark.skipif(sys.platform != "linux", reason="counts the threads in /proc")
def test_idle_thread_pools_are_released(numbers):
    def count_threads():
        return len(os.listdir("/proc/self/task"))

    max_count = count_threads() + max(8, 2 * os.cpu_count())
    for n_jobs in range(1, 41):
        arboret.RandomForestRegressor(2, n_jobs=n_jobs).fit(*numbers[:2])
    # The threads of a released pool end asynchronously.
    deadline = time.monotonic() + 30
    while count_threads() > max_count and time.monotonic() < deadline:
        time.sleep(0.01)
    assert count_threads() <= max_count
