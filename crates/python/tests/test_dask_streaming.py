"""A table that exceeds each worker's memory gives the forest of one machine."""

import os
import pickle
import signal

import dask
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_array_equal
from sklearn.base import clone

import arboret
import arboret.dask
from arboret import _core

WORKER_MEMORY_BYTES = 620 << 20
PARTITION_ROWS, FEATURE_COUNT = 10_000, 48


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(
            n_workers=2, processes=True, memory_limit=WORKER_MEMORY_BYTES, **options
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def serialize_model(forest):
    return pickle.dumps(forest._model)


def create_large_frame(partition_count):
    def create_partition(index):
        random = np.random.default_rng(index)
        values = random.integers(99, size=(PARTITION_ROWS, FEATURE_COUNT)) / 7
        frame = pd.DataFrame(values).add_prefix("x")
        return frame.assign(y=frame.x0 + frame.x1 > random.normal(14, 2, PARTITION_ROWS))

    return dask.dataframe.from_map(create_partition, range(partition_count))


def list_scratch_files(client, directory):
    def list_own_files():
        links = [f"/proc/self/fd/{name}" for name in os.listdir("/proc/self/fd")]
        return [link for link in links if os.path.realpath(link).startswith(str(directory))]

    return [link for links in client.run(list_own_files).values() for link in links]


def test_a_frame_gives_the_forest_of_its_rows(client, penguins):
    X, y = penguins
    table = X.assign(species=y, weight=np.linspace(1, 2, len(y))).astype({"island": "category"})
    forest = arboret.RandomForestClassifier(5, oob_score=True, shrinkage="auto", random_state=3)
    forest.set_params(class_weight={"Gentoo": 2}, costs={("Chinstrap", "Adelie"): 4})
    with pytest.warns(UserWarning, match="do not have OOB scores"):
        expected = clone(forest).fit(table, "species", "weight")
    frame = dask.dataframe.from_pandas(table, npartitions=3)
    for arguments in [
        (frame.persist(), "species", "weight"),
        (frame[list(X.columns)], frame.species, frame.weight),
    ]:
        with pytest.warns(UserWarning, match="do not have OOB scores"):
            arboret.dask.fit(forest, *arguments)
        assert serialize_model(forest) == serialize_model(expected)
        assert forest.get_params() == expected.get_params()
        assert_array_equal(forest.classes_, expected.classes_)
        assert_array_equal(forest.oob_decision_function_, expected.oob_decision_function_)
        assert_array_equal(forest.estimators_samples_[4], expected.estimators_samples_[4])
    assert_array_equal(
        arboret.dask.predict(forest, frame).compute(), expected.predict(table[X.columns])
    )


def test_a_shuffled_frame_keeps_its_targets_aligned(client):
    table = pd.DataFrame({"x": np.arange(300.0), "y": np.arange(300) % 7})
    frame = dask.dataframe.from_pandas(table, npartitions=3).shuffle("x")
    forest = arboret.dask.fit(arboret.ExtraTreesClassifier(2), frame[["x"]], frame.y)
    assert_array_equal(forest.predict(table), table.y)
    assert forest.random_state is None


def test_errors_reach_the_client(client, datasets):
    forest = arboret.RandomForestClassifier(4)
    with pytest.raises(ValueError, match='"kind"'):
        arboret.dask.fit(forest, datasets / "penguins.csv", "kind")
    with pytest.raises(MemoryError, match="needs at least"):
        arboret.dask.fit(
            clone(forest).set_params(memory_limit="1M"), datasets / "penguins.csv", "sex"
        )


def test_trees_of_different_rows_are_not_joined(numbers):
    X, _, y = numbers
    forest = arboret.RandomForestClassifier(2, random_state=0)
    jobs = [forest._create_job(rows, y, None) for rows in (X, X[::-1])]
    parts = [_core.fit_part(job, (index, index + 1), None, None) for index, job in enumerate(jobs)]
    with pytest.raises(ValueError, match="different rows"):
        _core.merge(jobs[0], parts, None)


@pytest.mark.skipif(not os.path.exists("/proc/self/fd"), reason="needs Linux")
@pytest.mark.parametrize("kind", ["frame", "parquet"])
def test_a_killed_worker_does_not_change_a_forest_on_disk(kind, client, tmp_path):
    marker, scratch_directory = tmp_path / "killed", tmp_path / "scratch"

    class KillWorkerOnce(WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "memory" and "grow" in str(key):
                links = [f"/proc/self/fd/{name}" for name in os.listdir("/proc/self/fd")]
                paths = "\n".join(map(os.path.realpath, links))
                try:
                    with marker.open("x") as file:
                        file.write(paths)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    # The table exceeds a worker's free memory or, with ARBORET_LARGE_TESTS, its whole limit.
    frame = create_large_frame(170 if os.environ.get("ARBORET_LARGE_TESTS") else 30)
    frame.to_parquet(tmp_path / "table", write_index=False)
    scratch_directory.mkdir()
    forest = arboret.RandomForestClassifier(4, max_depth=3, shrinkage="auto", random_state=0)
    expected = clone(forest).set_params(n_jobs=2).fit(tmp_path / "table", "y")
    client.wait_for_workers(2)
    client.register_plugin(KillWorkerOnce(), name="kill")
    forest.set_params(temp_dir=scratch_directory)
    arboret.dask.fit(forest, frame if kind == "frame" else tmp_path / "table", "y")
    assert serialize_model(forest) == serialize_model(expected)
    assert str(scratch_directory) in marker.read_text()
    assert not list_scratch_files(client, scratch_directory)
