"""The manual's ONNX example, and the structure that runtimes require."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import onnxruntime
import pandas as pd
import pytest
from engines import create_feed
from shipping import ExportedModel, read_rows

ROOT = Path(__file__).parents[3]
# An overflow ends the process, so the model is loaded in another.
LOAD_ON_SMALL_STACK = """
import sys, threading, onnxruntime
from concurrent.futures import ThreadPoolExecutor
threading.stack_size(2 << 20)
ThreadPoolExecutor().submit(onnxruntime.InferenceSession, sys.argv[1]).result()
"""


@pytest.mark.parametrize(
    ("name", "target"), [("weather", "play"), ("penguins", "species")]
)
def test_the_manuals_example(arboret, tmp_path, name, target):
    data = ROOT / "datasets" / f"{name}.csv"
    model = ExportedModel.train(
        arboret, tmp_path, data, "--target", target, "--model", "id3"
    )
    manual = (ROOT / "docs/shipping.md").read_text(encoding="utf-8")
    code = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    code = code.replace('"datasets/penguins.csv"', repr(str(data)))
    code = code.replace('"penguins.onnx"', repr(str(tmp_path / "model.onnx")))
    variables = {}
    exec(code, variables)  # noqa: S102
    assert variables["labels"].tolist() == model.predict_labels(read_rows(data))


def test_booleans_as_python_objects(arboret, tmp_path):
    data = ROOT / "datasets/weather.csv"
    ExportedModel.train(arboret, tmp_path, data, "--target", "play", "--model", "id3")
    table = pd.read_csv(data)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    names = [column.name for column in session.get_inputs()]
    feed = {name: table[[name]].fillna("").to_numpy(object) for name in names}
    assert session.run(None, feed)[0].tolist() == table["play"].tolist()


def create_wide_splits(column_count):
    """Rows whose class depends on a random half of each column's 8,000 categories."""
    generator = random.Random(7)
    columns = [
        generator.sample(range(8000), 8000) + generator.sample(range(8000), 8000)
        for _ in range(column_count)
    ]
    return [
        {f"x{index}": f"v{code * 7919 % 8009}" for index, code in enumerate(codes)}
        | {"y": f"c{sum(code % 2 for code in codes)}"}
        for codes in zip(*columns, strict=True)
    ]


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        (create_wide_splits(1), "cart"),
        (create_wide_splits(1), "id3"),
        (create_wide_splits(2), "cart"),
        ([{"x": 2 * n + 5, "y": "ab"[n % 2]} for n in range(5000)], "cart"),
    ],
    ids=["one split", "one child a category", "several splits", "deep chain"],
)
def test_large_trees_load_on_a_small_stack(train, tmp_path, rows, kind):
    model = train(rows, "--model", kind)
    command = [sys.executable, "-c", LOAD_ON_SMALL_STACK, tmp_path / "model.onnx"]
    subprocess.run(command, check=True)
    if "x0" in rows[0]:
        rows = [*rows, rows[0] | {"x0": "unseen"}, rows[0] | {"x0": ""}]
    model.assert_matches_native(rows, engines=["onnx"])


def test_node_ids_are_sequential_in_each_tree(arboret, tmp_path):
    data = ROOT / "datasets/soybean.csv"
    model = ExportedModel.train(
        arboret, tmp_path, data, "--target", "class", "--trees", 3
    )
    nodes = model.graph.graph.node
    (ensemble,) = (node for node in nodes if node.op_type == "TreeEnsembleRegressor")
    lists = {attribute.name: list(attribute.ints) for attribute in ensemble.attribute}
    sizes = [lists["nodes_treeids"].count(tree) for tree in range(3)]
    assert lists["nodes_treeids"] == sorted(lists["nodes_treeids"])
    assert lists["nodes_nodeids"] == [node for size in sizes for node in range(size)]


def test_unknown_categories_are_an_optional_output(arboret, train, tmp_path):
    rows = [{"a": a, "n": n, "y": f"{a}{n}"} for a in "pq" for n in (1, 99)]
    model = train(rows, "--model", "cart")
    path = tmp_path / "reporting.onnx"
    arboret("export", model.model, "--report-unknown", "-o", path)
    session = onnxruntime.InferenceSession(path)
    frame = pd.DataFrame({"a": ["P.", "new", None], "n": 99})
    _, _, unknown = session.run(None, create_feed(session, frame))
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["unknown_columns"]) == ["a", "n"]
    assert unknown.tolist() == [[False, False], [True, False], [False, False]]
    assert len(session.run(None, create_feed(session, frame[:0]))[0]) == 0
