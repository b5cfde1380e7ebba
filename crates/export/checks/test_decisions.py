"""Shrinkage, calibration and decision rules, in each database and in ONNX Runtime."""

import random

import pytest
from shipping import write_rows

FOREST = ("--trees", 12, "--shrinkage", 3)
MODELS = {
    "tree": ("--model", "cart", "--min-samples-leaf", 4),
    # Pure leaves make many probabilities equal the threshold, and many costs tie.
    "votes": ("--trees", 8, "--shrinkage", "none"),
    "shrunk": FOREST,
    "calibrated": (*FOREST, "--calibrate"),
}


def create_rows(class_count):
    """Rows with a numeric target if `class_count` is 0."""
    generator, rows = random.Random(class_count), []
    for _ in range(240):
        a, b = generator.random(), generator.choice("pqrstuv")
        signal = (a + (b in "pq") / 2 + generator.random() / 3) / 1.84
        y = "ABC"[int(signal * class_count)] if class_count else signal
        rows.append({"a": a, "b": b, "c": generator.randrange(9), "y": y})
    return rows


def write_costs(path, classes):
    costs = {"A": [0, 3, 3], "B": [1, 0, 0.1], "C": [1, 0.7, 0]}
    rows = [
        {"actual": name, **dict(zip(classes, costs[name], strict=False))}
        for name in classes
    ]
    return write_rows(path, rows)


@pytest.mark.parametrize("rule", ["none", "threshold", "costs"])
@pytest.mark.parametrize("classes", ["AB", "ABC"])
@pytest.mark.parametrize("kind", MODELS)
def test_classes_and_probabilities_are_the_native_ones(
    train, database, tmp_path, kind, classes, rule
):
    flags = {
        "none": (),
        "threshold": ("--class", "B", "--threshold", 0.25),
        "costs": ("--costs", write_costs(tmp_path / "costs.csv", classes)),
    }
    rows = create_rows(len(classes))
    model = train(rows, *MODELS[kind], *flags[rule])
    description = model.export_json()
    assert (description["decision_rule"] or {"kind": "none"})["kind"] == rule
    assert (description["calibration"] is not None) == (kind == "calibrated")

    native = model.predict_file(tmp_path / "train.csv", "--proba")
    expected = [[row[0], *map(float, row[1:])] for row in native]
    follows_maximum = all(
        row[1 + classes.index(row[0])] == max(row[1:]) for row in expected
    )
    assert follows_maximum == (rule == "none")
    database.import_csv(tmp_path / "train.csv")
    for dialect in [(), ("--dialect", database.engine)]:
        result = database.run_query(
            model.export_sql("--proba", "--keep", "c", *dialect)
        )
        assert [list(row.values())[1:] for row in result] == expected
    model.assert_matches_native(rows, ("onnx", database.engine))


def test_a_calibrated_regression_is_the_native_value(train):
    rows = create_rows(0)
    model = train(rows, *MODELS["calibrated"])
    assert model.export_json()["calibration"]["kind"] == "linear"
    model.assert_matches_native(rows + model.create_probes(rows)[:200])
