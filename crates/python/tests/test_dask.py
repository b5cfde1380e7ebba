"""A cluster of separate processes gives the forest of one machine."""

import os
import pickle
import signal

import dask.array
import dask.dataframe
import numpy as np
import pytest
import scipy.sparse
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_array_equal
from sklearn.base import clone

import arboret
import arboret.dask


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


def serialize_model(forest):
    return pickle.dumps(forest._model)


@pytest.mark.parametrize(
    "parameters",
    [{}, {"shrinkage": "auto", "calibrate": True, "costs": 1 - np.eye(3) * [1, 0.5, 1]}],
)
def test_the_forest_is_byte_for_byte_the_same(client, penguins, parameters):
    X, y = penguins
    forest = arboret.RandomForestClassifier(21, oob_score=True, ccp_alpha=0.001, random_state=3)
    forest.set_params(**parameters)
    local_forest = clone(forest).fit(X, y)
    parts = dask.dataframe.from_pandas(X, npartitions=3)
    assert serialize_model(arboret.dask.fit(forest, parts, y, client=client)) == serialize_model(
        local_forest
    )
    assert_array_equal(forest.oob_decision_function_, local_forest.oob_decision_function_)
    heavy = parts[parts.body_mass_g > 5000]
    expected = X[X.body_mass_g > 5000]
    assert_array_equal(
        arboret.dask.predict(forest, heavy).compute(), local_forest.predict(expected)
    )
    probabilities = arboret.dask.predict_proba(forest, parts).compute()
    assert_array_equal(probabilities[list(local_forest.classes_)], local_forest.predict_proba(X))


def test_arrays_are_predicted_block_by_block(client, numbers):
    X, _, y = numbers
    forest = arboret.dask.fit(arboret.ExtraTreesClassifier(3), X, y)
    blocks = dask.array.from_array(X, chunks=(70, 4))
    assert_array_equal(arboret.dask.predict(forest, blocks).compute(), forest.predict(X))
    assert_array_equal(arboret.dask.predict_proba(forest, blocks), forest.predict_proba(X))


def test_several_targets_and_sparse_blocks(client, numbers):
    X, values, classes = numbers
    y, matrix = np.c_[classes, values > 0], scipy.sparse.csr_array(X)
    forest = arboret.RandomForestClassifier(3, max_depth=4, random_state=0)
    expected = clone(forest).fit(X, y)
    assert serialize_model(arboret.dask.fit(forest, matrix, y)) == serialize_model(expected)
    blocks = dask.array.from_array(X, chunks=(150, -1)).map_blocks(scipy.sparse.csr_array)
    frame = dask.dataframe.from_array(X, chunksize=150)
    for collection in (blocks, frame):
        assert_array_equal(arboret.dask.predict(forest, collection).compute(), expected.predict(X))
        probabilities = dask.compute(*arboret.dask.predict_proba(forest, collection))
        assert_array_equal(np.hstack(probabilities), np.hstack(expected.predict_proba(X)))
    assert [list(table.columns) for table in probabilities] == [[0, 1, 2], [0, 1]]
    regressor = arboret.ExtraTreesRegressor(3, criterion="absolute_error", max_depth=3)
    arboret.dask.fit(regressor, X, y)
    assert_array_equal(arboret.dask.predict(regressor, blocks).compute(), regressor.predict(X))


def test_a_killed_worker_does_not_change_the_forest(client, numbers, tmp_path):
    class KillWorkerOnce(WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "memory" and "grow" in str(key):
                try:
                    (tmp_path / "died").touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    X, y, _ = numbers
    client.register_plugin(KillWorkerOnce())
    forest = arboret.RandomForestRegressor(64, oob_score=True, random_state=0)
    weights = np.linspace(1, 2, len(y))
    assert serialize_model(arboret.dask.fit(forest, X, y, weights)) == serialize_model(
        clone(forest).fit(X, y, weights)
    )
    assert (tmp_path / "died").exists()


def test_warnings_reach_the_client(client, penguins):
    X, y = penguins
    forest = arboret.RandomForestClassifier(4, random_state=0)
    with pytest.warns(arboret.DataWarning, match="similar spellings"):
        arboret.dask.fit(forest, X.assign(island=X.island.replace("Dream", "BISCOE")), y)
    parts = dask.dataframe.from_pandas(X.assign(island="Atlantis"), npartitions=1)

    def predict():
        arboret.dask.predict(forest, parts).compute()
        # The scheduler sends events in order, so the warning precedes this result.
        client.submit(int).result()

    with pytest.warns(arboret.DataWarning, match="Atlantis") as caught:
        predict()
    assert (caught[0].message.column, caught[0].message.row_count) == ("island", len(X))
