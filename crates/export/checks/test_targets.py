"""Exports of models with several targets, medians or clipped leaves."""

import csv
import io
import json
import random

import pytest
from shipping import write_rows

MODELS = [("--model", "cart"), ("--trees", 7)]


def generate_rows(has_classes):
    """Rows with missing values. `y` has two classes and `z` has three, or both are numbers."""
    generator, rows = random.Random(0), []
    for _ in range(150):
        x, colour = generator.random(), generator.randrange(4)
        y, z = x + generator.random(), colour - 2 + generator.random()
        rows.append(
            {
                "x": repr(x) if generator.random() > 0.1 else "",
                "colour": ["red", "green", "blue", ""][colour],
                "y": "ab"[int(y)] if has_classes else repr(y),
                "z": "pqr"[int(z + 2) % 3] if has_classes else repr(z),
            }
        )
    return rows


def predict_natively(model, path, options):
    """The columns that `arboret predict` writes, by name, with numbers as floats."""
    output = model.arboret("predict", model.model, path, *options)
    header, *rows = csv.reader(io.StringIO(output))
    columns = zip(header, zip(*rows, strict=True), strict=True)
    return {
        name: [cell if cell.isalpha() else float(cell) for cell in cells]
        for name, cells in columns
    }


@pytest.mark.parametrize("has_classes", [False, True])
@pytest.mark.parametrize("options", MODELS)
def test_sql_predicts_every_target(train, database, tmp_path, has_classes, options):
    rows = generate_rows(has_classes)
    model = train(rows, "--target", "z", *options)
    path = write_rows(tmp_path / "probes.csv", model.create_probes(rows))
    flags = ["--proba"] * has_classes
    database.import_csv(path)
    actual = database.run_query(model.export_sql(*flags))
    columns = {name: [row[name] for row in actual] for name in actual[0]}
    assert columns == predict_natively(model, path, flags)


@pytest.mark.parametrize("has_classes", [False, True])
@pytest.mark.parametrize("options", MODELS)
def test_onnx_predicts_every_target(train, tmp_path, has_classes, options):
    rows = generate_rows(has_classes)
    model = train(rows, "--target", "z", *options)
    path = write_rows(tmp_path / "probes.csv", model.create_probes(rows))
    expected = predict_natively(model, path, ["--proba"] * has_classes)
    outputs = model.predict_in_onnx(path)
    actual = [column for output in outputs for column in output.T.tolist()]
    assert actual == list(expected.values())
    metadata = {item.key: json.loads(item.value) for item in model.graph.metadata_props}
    classes = {"classes": [["a", "b"], ["p", "q", "r"]]} if has_classes else {}
    assert metadata == {"targets": ["y", "z"], **classes}


@pytest.mark.parametrize(
    "options", [("--criterion", "absolute-error"), ("--monotonic", "x=increasing")]
)
def test_medians_and_clipped_leaves_match(train, options):
    rows = generate_rows(has_classes=False)
    model = train(rows, "--trees", 5, *options)
    model.assert_matches_native(model.create_probes(rows))
