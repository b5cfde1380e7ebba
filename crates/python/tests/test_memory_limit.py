"""`memory_limit`, and training from a path or an Arrow stream."""

import os
import pickle
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import arboret


def serialize_model(estimator):
    return pickle.dumps(estimator._model)


def create_stream(frame):
    return pa.Table.from_pandas(frame, preserve_index=False).to_reader(max_chunksize=50)


@pytest.fixture
def table(penguins):
    X, y = penguins
    return X.assign(species=y, weight=np.linspace(0.5, 2, len(y)).round(2))


@pytest.mark.parametrize("kind", ["csv", "parquet", "directory"])
def test_a_path_gives_the_model_of_the_command_line(kind, table, command_line, tmp_path):
    path = tmp_path / f"table.{kind}"
    table.insert(0, "id", range(len(table)))
    if kind == "directory":
        path.mkdir()
        table[:200].to_parquet(path / "0.parquet", index=False)
        table[200:].to_parquet(path / "1.parquet", index=False)
    else:
        getattr(table, f"to_{kind}")(path, index=False)
    flags = "--target species --weight weight --trees 30 --seed 3 --class-weight Gentoo=2"
    flags += " --criterion gini --max-features sqrt"
    command_line("train", path, *flags.split(), "-o", tmp_path / "expected")
    expected = arboret.load(tmp_path / "expected")
    forest = clone(expected).set_params(memory_limit="64G", temp_dir=tmp_path)
    with pytest.warns(arboret.DataWarning, match='left out column "id"'):
        forest.fit(path, "species", "weight")
    forest.save(tmp_path / "actual")
    assert (tmp_path / "actual").read_bytes() == (tmp_path / "expected").read_bytes()
    assert list(forest.feature_names_in_) == list(table.columns[1:-2])
    assert forest.oob_score_ == expected.oob_score_
    assert_array_equal(forest.predict(table), expected.predict(table))
    assert arboret.load(tmp_path / "actual").memory_limit is None


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (
            arboret.RandomForestClassifier(30, oob_score=True, decision_threshold={"Gentoo": 0.2}),
            "species",
        ),
        (arboret.RandomForestClassifier(5, class_weight={"Adelie": 3}), "species"),
        (
            arboret.RandomForestRegressor(30, oob_score=lambda a, b: abs(a - b).mean()),
            "body_mass_g",
        ),
        (
            arboret.DecisionTreeClassifier(categorical_features={"sex": ["male", "female"]}),
            "island",
        ),
        (arboret.ExtraTreeRegressor(missing_values=181, ccp_alpha=0.1), "body_mass_g"),
    ],
)
def test_a_stream_gives_the_model_of_its_frame(estimator, target, table):
    table = table.dropna(subset=[target]).assign(row=lambda frame: range(len(frame)))
    estimator = clone(estimator).set_params(random_state=0)
    X = table.drop(columns=[target, "weight"])
    expected = clone(estimator).fit(X, table[target], table.weight)
    for source in (create_stream(table), table, pa.table(table.reset_index(drop=True))):
        estimator.fit(source, target, "weight")
        assert serialize_model(estimator) == serialize_model(expected)
        for name in vars(expected).keys() | {"feature_importances_"}:
            if name.endswith("_"):
                assert_array_equal(getattr(estimator, name), getattr(expected, name))
        if hasattr(expected, "estimators_"):
            assert_array_equal(estimator.estimators_samples_[3], expected.estimators_samples_[3])


@pytest.mark.parametrize(
    "labels", [[10, 9, -1], [2.0, 10.0], [True, False], ["10", "9"], ["b", "A"], ["true", "false"]]
)
def test_classes_keep_the_stored_type(labels, tmp_path):
    frame = pd.DataFrame({"x": np.tile(np.arange(len(labels)) / 2, 4), "y": labels * 4})
    frame.to_parquet(tmp_path / "table.parquet")
    for source in (tmp_path / "table.parquet", create_stream(frame)):
        tree = arboret.DecisionTreeClassifier(class_weight={labels[0]: 2}).fit(source, "y")
        assert [*map(repr, tree.classes_.tolist())] == [*map(repr, sorted(labels))]
        assert tree.predict(frame).tolist() == labels * 4


def test_a_stream_has_several_targets_and_no_saved_index(table):
    table = table.dropna()
    tree = arboret.DecisionTreeClassifier().fit(pa.table(table).to_reader(), ["species", "sex"])
    assert list(tree.feature_names_in_) == list(table.columns.drop(["species", "sex"]))
    assert_array_equal(tree.predict(table), table[["species", "sex"]])


def test_similar_spellings_in_a_stream_only_warn(table):
    stream = create_stream(table.assign(island=table.island.replace("Dream", "BISCOE")))
    with pytest.warns(arboret.DataWarning, match="similar spellings"):
        arboret.DecisionTreeClassifier().fit(stream, "species")


@pytest.mark.parametrize(
    ("parameters", "arguments", "error", "message"),
    [
        ({}, [[0, 1]], ValueError, "y is .* must be a column name"),
        ({}, ["species", [1.0]], ValueError, "sample_weight is .* must be a column name"),
        ({}, ["kind"], ValueError, '"kind"'),
        ({"warm_start": True}, ["species"], ValueError, "warm_start is not supported"),
        ({"class_weight": [{}]}, ["species"], ValueError, "class_weight is not supported"),
        ({"categorical_features": ["a"]}, ["species"], ValueError, "lists 'a'"),
        ({"memory_limit": "much"}, ["species"], ValueError, 'memory_limit: "much" is not a size'),
        ({"memory_limit": -1}, ["species"], ValueError, "memory_limit is -1"),
        ({"memory_limit": 0.5}, ["species"], TypeError, "memory_limit is 0.5"),
        ({"memory_limit": "1M"}, ["species"], MemoryError, r"needs at least \d+[MG]"),
        ({"temp_dir": 3.5}, ["species"], TypeError, "temp_dir is 3.5"),
    ],
)
def test_invalid_arguments_are_named(parameters, arguments, error, message, datasets):
    forest = arboret.RandomForestClassifier(2, **parameters)
    with pytest.raises(error, match=message):
        forest.fit(datasets / "penguins.csv", *arguments)
    assert not forest.__sklearn_is_fitted__()


def test_failures_of_the_source_are_raised(table, tmp_path):
    def read_batches():
        yield from create_stream(table)
        raise RuntimeError("connection lost")

    tree = arboret.DecisionTreeClassifier()
    with pytest.raises(FileNotFoundError, match="absent.csv"):
        tree.fit(tmp_path / "absent.csv", "y")
    stream = pa.RecordBatchReader.from_batches(create_stream(table).schema, read_batches())
    with pytest.raises(OSError, match="connection lost"):
        tree.fit(stream, "species")
    with pytest.raises(TypeError, match="not a table"):
        tree.fit(ColumnStream(), "y")


class ColumnStream:
    def __arrow_c_stream__(self, requested_schema=None):
        return pa.chunked_array([[1, 2]]).__arrow_c_stream__()


def test_tune_needs_a_table_in_memory(penguins, datasets):
    with pytest.raises(ValueError, match="tune is not supported"):
        arboret.DecisionTreeClassifier().tune(datasets / "penguins.csv", "species")
    with pytest.raises(ValueError, match="memory_limit is '9G'"):
        arboret.DecisionTreeClassifier(memory_limit="9G").tune(*penguins)


#: The limit applies to the whole process, so these fits run in one of their own.
PRELUDE = """
import os, pickle, re, signal, sys, time
import numpy as np, pyarrow as pa, pyarrow.parquet as pq
from sklearn.base import clone
import arboret

def read_status(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024

def list_scratch_files():
    links = [f"/proc/self/fd/{name}" for name in os.listdir("/proc/self/fd")]
    return [link for link in links if os.path.realpath(link).startswith(directory)]

path, directory = sys.argv[1:]
forest = arboret.RandomForestClassifier(2, max_depth=4, oob_score=True, random_state=0)
forest.set_params(temp_dir=directory, n_jobs=2)
"""
ROW_COUNT, FEATURE_COUNT, HEADROOM_BYTES = 200_000, 48, 64 << 20


@pytest.fixture(scope="module")
def large_file(tmp_path_factory):
    """A table of 77 MB, which exceeds `HEADROOM_BYTES`."""
    random, path = np.random.default_rng(0), tmp_path_factory.mktemp("large") / "table.parquet"
    columns = {
        f"x{index}": random.integers(99, size=ROW_COUNT) / 7 for index in range(FEATURE_COUNT)
    }
    y = columns["x0"] + columns["x1"] > random.normal(14, 2, ROW_COUNT)
    pq.write_table(pa.table(columns | {"y": y}), path, row_group_size=10_000)
    return path


@pytest.fixture
def run_script(large_file, tmp_path):
    if not os.path.exists("/proc/self/status"):
        pytest.skip("needs Linux")

    def run(script):
        command = [sys.executable, "-W", "ignore", "-c", PRELUDE + script, large_file, tmp_path]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        assert process.returncode == 0, process.stderr
        return process

    return run


@pytest.mark.parametrize(
    "arguments",
    [
        "path, 'y'",
        "pa.RecordBatchReader.from_batches(batch.schema, [batch] * 40), 'y'",
    ],
)
def test_a_large_table_is_trained_on_disk_within_the_limit(arguments, run_script):
    process = run_script(f"""
# The stream repeats one batch, as arboret cannot bound what its producer allocates.
batch = next(pq.ParquetFile(path, pre_buffer=False).iter_batches(5000))
forest.oob_score = lambda truth, predicted: np.mean(truth & predicted)
# An eighth of the limit is reserved for the allocator.
limit = (read_status("VmRSS") + {HEADROOM_BYTES}) * 8 // 7
limited = clone(forest).set_params(memory_limit=limit).fit({arguments})
assert read_status("VmHWM") <= limit, (read_status("VmHWM"), limit)
assert not list_scratch_files()
forest.fit({arguments})
assert pickle.dumps(limited._model) == pickle.dumps(forest._model)
np.testing.assert_array_equal(limited.oob_decision_function_, forest.oob_decision_function_)
assert limited.oob_score_ == forest.oob_score_ > 0.1
""")
    assert len(re.findall("training on disk", process.stderr)) == 1


def test_an_array_is_moved_to_disk(run_script):
    process = run_script("""
X = np.random.default_rng(0).integers(99, size=(200_000, 96), dtype=np.uint8).astype(np.float32)
y = X[:, 0] > X[:, 1]
forest.set_params(decision_threshold=0.3)
limited = clone(forest).set_params(memory_limit=1)
try:
    limited.fit(X, y)
except MemoryError as error:
    # The margin is for the pages of code that the first fit loads.
    limited.memory_limit = (int(re.search("at least ([0-9]+)M", str(error))[1]) + 12) << 20
assert pickle.dumps(limited.fit(X, y)._model) == pickle.dumps(forest.fit(X, y)._model)
try:
    arboret.C45Classifier(memory_limit=read_status("VmRSS") + (8 << 20)).fit(X, y)
except ValueError as error:
    print(error)
""")
    assert "training on disk" in process.stderr
    assert "does not support C4.5" in process.stdout


def test_an_interrupt_stops_reading_and_frees_the_scratch_files(run_script):
    process = run_script(f"""
batch = next(pq.ParquetFile(path).iter_batches(1000))

def read_batches():
    while not list_scratch_files():
        yield batch
    os.kill(os.getpid(), signal.SIGINT)
    for _ in range(1000):
        time.sleep(0.01)
        yield batch
    print("finished")

forest.memory_limit = (read_status("VmRSS") + {HEADROOM_BYTES}) * 8 // 7
try:
    forest.fit(pa.RecordBatchReader.from_batches(batch.schema, read_batches()), "y")
except KeyboardInterrupt:
    print("interrupted", list_scratch_files())
""")
    assert process.stdout == "interrupted []\n"
