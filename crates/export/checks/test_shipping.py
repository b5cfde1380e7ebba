"""SQL in each database, and ONNX in ONNX Runtime, predict what arboret does."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from shipping import ExportedModel, read_rows, write_rows

DATASETS = Path(__file__).parents[3] / "datasets"
CART = ("--model", "cart")


@pytest.fixture
def assert_exports_match(arboret, tmp_path):
    """Trains on rows with the target `y`, then checks them and `others`, or else the probes."""

    def check(rows, *options, others=None):
        data = write_rows(tmp_path / "train.csv", rows)
        model = ExportedModel.train(arboret, tmp_path, data, "--target", "y", *options)
        model.assert_matches_native(
            rows + (model.create_probes(rows) if others is None else others)
        )

    return check


@pytest.mark.parametrize(
    ("name", "target", "options"),
    [
        ("penguins", "species", ()),
        ("penguins", "body_mass_g", ("--trees", 20)),
        ("soybean", "class", CART),
        ("soybean", "class", ("--model", "id3")),
        ("soybean", "class", ("--trees", 20)),
        ("german_credit", "class", ("--trees", 6, "--min-samples-leaf", 3)),
        ("concrete", "compressive_strength", ("--trees", 10)),
        ("letter", "letter", CART),
        ("weather", "play", ("--trees", 700)),
    ],
)
def test_datasets(arboret, tmp_path, name, target, options):
    data = DATASETS / f"{name}.csv"
    model = ExportedModel.train(arboret, tmp_path, data, "--target", target, *options)
    model.assert_matches_native(read_rows(data) + model.create_probes(read_rows(data)))


def test_thresholds_of_every_magnitude(assert_exports_match):
    generator = random.Random(2)
    values = [
        generator.uniform(-1, 1) * 10.0 ** generator.randint(-320, 308)
        for _ in range(1000)
    ]
    values += [round(generator.random(), generator.randint(3, 17)) for _ in range(2000)]
    values += [1 + 2**-52, 1 + 2**-51, 2.0**24, 2.0**24 + 1]
    rows = [
        {"x": repr(x), "y": index + 0.5} for index, x in enumerate(sorted(set(values)))
    ]
    assert_exports_match(rows, *CART)


def test_id3_branches_that_several_absent_categories_share(assert_exports_match):
    generator = random.Random(4)

    def draw_category():
        return f"v{generator.randrange(400)}" if generator.random() > 0.03 else ""

    rows = [
        {"a": draw_category(), "b": draw_category(), "y": generator.choice("ABC")}
        for _ in range(900)
    ]
    others = [
        row | {name: value}
        for row in rows[:200]
        for name in "ab"
        for value in (draw_category(), "", "unseen")
    ]
    assert_exports_match(rows, "--model", "id3", others=others)


def test_tied_and_nearly_tied_votes(assert_exports_match):
    generator = random.Random(3)
    rows = [
        {
            "a": generator.randrange(9),
            "b": generator.choice("pqrstuv"),
            "y": generator.choice("ABC"),
        }
        for _ in range(150)
    ]
    for trees in (2, 3, 6):
        assert_exports_match(rows, "--trees", trees)


def test_dates_and_times(assert_exports_match):
    start = datetime(1969, 12, 30, tzinfo=UTC)
    for step, pattern in [
        (timedelta(days=1), "%Y-%m-%d"),
        (timedelta(milliseconds=250), "%Y-%m-%d %H:%M:%S.%f"),
        (timedelta(seconds=61), "%H:%M:%S"),
        (timedelta(hours=5), "%Y-%m-%dT%H:%M:%S"),
    ]:
        cells = [(start + step * index).strftime(pattern) for index in range(60)] + [""]
        rows = [
            {"x": x, "k": "constant", "y": "abc"[index % 3]}
            for index, x in enumerate(cells)
        ]
        assert_exports_match(
            [row for index, row in enumerate(rows) if index % 5 in (0, 2)],
            *CART,
            others=rows,
        )


def test_names_and_categories_are_escaped(assert_exports_match):
    texts = ['a"b', "it's", "back\\", "=1+1", "<&>", "x'); --", "西瓜", "a,b"]
    names = [
        'say "x"',
        "o'clock; --",
        "prediction",
        "row_order",
        "tree0",
        "mean0",
        "value_1",
    ]
    generator = random.Random(4)
    assert_exports_match(
        [{n: generator.choice(texts) for n in [*names, "y"]} for _ in range(80)],
        "--trees",
        3,
    )


def test_high_cardinality_with_numeric_categories(assert_exports_match):
    generator = random.Random(5)
    rows = [
        {"x": index % 400, "k": "constant", "y": generator.choice("ab")}
        for index in range(1200)
    ]
    assert_exports_match(
        rows,
        *CART,
        "--categorical",
        "x",
        others=[{"x": "0.5", "k": "constant", "y": "a"}],
    )


def test_missing_value_split(assert_exports_match):
    assert_exports_match(
        [
            {"x": x, "k": "constant", "y": y}
            for x, y in zip([0, 0, "", ""], "aabb", strict=True)
        ],
        *CART,
    )


@pytest.mark.parametrize("options", [CART, ("--trees", 3)])
def test_a_single_leaf(assert_exports_match, options):
    assert_exports_match([{"x": 1, "y": y} for y in "ba"], *options)


def test_a_chain_near_the_depth_limit(assert_exports_match):
    assert_exports_match(
        [{"x": 2 * index + 5, "y": "ab"[index % 2]} for index in range(5000)],
        *CART,
        others=[],
    )
