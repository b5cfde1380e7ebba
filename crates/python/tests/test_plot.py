"""`plot_tree`, and the options that it has in common with the export functions."""

import inspect
import itertools
import re

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import arboret


def draw_tree(tree, plot=arboret.plot_tree, **options):
    """The annotations of `tree`, after rendering."""
    canvas = FigureCanvasAgg(Figure(figsize=(12, 7)))
    annotations = plot(tree, ax=canvas.figure.subplots(), **options)
    canvas.draw()
    return annotations


def list_texts(tree, **options):
    return [annotation.get_text() for annotation in draw_tree(tree, **options)]


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_depth": 1, "class_names": True, "node_ids": True},
        {"label": "root", "feature_names": list("abcdef"), "class_names": list("pqr")},
        {"label": "none", "proportion": True, "impurity": False, "precision": 2},
    ],
)
def test_the_texts_are_those_of_scikit_learn(name, options, numbers):
    X, values, classes = numbers
    y = classes if name.endswith("Classifier") else values
    tree = getattr(arboret, name)(max_depth=3).fit(X, y)
    expected = list_texts(tree.to_sklearn(), plot=sklearn.tree.plot_tree, **options)

    def normalize_texts(texts):
        # scikit-learn prints a count as a float where it has a rounding error.
        return [re.sub(r"\.0\b(?=[],])", "", text.strip()) for text in texts]

    assert normalize_texts(list_texts(tree, **options)) == normalize_texts(expected)


def test_the_signature_is_that_of_scikit_learn():
    actual, expected = (
        [(name, item.kind, item.default) for name, item in inspect.signature(f).parameters.items()]
        for f in (arboret.plot_tree, sklearn.tree.plot_tree)
    )
    assert actual[: len(expected)] == expected


def test_boxes_are_inside_the_axes_and_do_not_overlap(penguins):
    annotations = draw_tree(arboret.DecisionTreeClassifier().fit(*penguins), rounded=True)
    patches = filter(None, (annotation.get_bbox_patch() for annotation in annotations))
    extents = [patch.get_window_extent() for patch in patches]
    assert len(extents) > 15
    assert not any(first.overlaps(second) for first, second in itertools.combinations(extents, 2))
    axes = annotations[0].axes.get_window_extent()
    assert all(axes.contains(*corner) for extent in extents for corner in extent.corners())


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["a", "b", "c", "d"], ["x in {a, b}", "x in {c, d}"]),
        (["a", "a", "b", "b"], ["x = a", "x = b"]),
        ([True, True, False, False], ["x = false"]),
        (pd.Categorical(list("SMLX"), list("SMLX"), ordered=True), ["x <= M"]),
        ([1, 2, np.nan, np.nan], ["x is not missing"]),
        (
            pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-04", "2020-01-05"]),
            ["x <= 2020-01-03"],
        ),
    ],
)
def test_each_kind_of_split_is_named(column, expected):
    tree = arboret.DecisionTreeClassifier().fit(pd.DataFrame({"x": column}), [0, 0, 1, 1])
    root, left, *_ = list_texts(tree)
    assert root.splitlines()[0] in expected
    first_row_is_left = root.splitlines()[0] not in ("x in {c, d}", "x = b", "x = false")
    assert left.endswith("[2, 0]" if first_row_is_left else "[0, 2]")


def test_the_edges_of_a_multiway_split_name_their_categories():
    tree = arboret.ID3Classifier().fit(pd.DataFrame({"x": list("abbccc")}), [0, 1, 1, 2, 2, 2])
    texts = list_texts(tree, impurity=False, label="none")
    assert texts == [
        "x\n6\n[1, 2, 3]",
        "1\n[1, 0, 0]",
        "a",
        "2\n[0, 2, 0]",
        "b",
        "3\n[0, 0, 3]",
        "c",
    ]


def test_fractional_instances_are_shown_as_weights(penguins):
    root = list_texts(arboret.C45Classifier().fit(*penguins), max_depth=0)[0]
    assert f"weight = {len(penguins[0])}\n" in root


def test_several_outputs_have_a_value_each():
    X = [[0], [1], [2]]
    classifier = arboret.DecisionTreeClassifier().fit(X, [[0, 5], [0, 6], [1, 7]])
    assert list_texts(classifier, filled=True)[0].endswith("value = [[2, 1]\n[1, 1, 1]]")
    regressor = arboret.DecisionTreeRegressor().fit(X, [[0, 5], [0, 6], [3, 7]])
    assert list_texts(regressor, filled=True)[0].endswith("value = [1.0, 6.0]")


def test_names_are_not_parsed_as_formulas():
    tree = arboret.DecisionTreeClassifier().fit([[0], [1]], [0, 1])
    # Rendering raises if matplotlib parses these invalid formulas.
    texts = list_texts(tree, feature_names=["$\\bad{$"], class_names=["$^$", "a\nb"])
    assert texts[0].startswith("$\\bad{$ <= 0.5")
    assert texts[3].endswith("class = a\\nb")


def test_fill_colors_follow_the_classes():
    tree = arboret.DecisionTreeClassifier().fit([[0], [1]], ["b", "a"])
    options = {"filled": True, "fill_colors": ["yellow", (0, 0, 1)]}
    expected = [("#ffffff", "black"), ("#0000ff", "white"), ("#ffff00", "black")]
    boxes = [item for item in draw_tree(tree, **options) if item.get_bbox_patch()]
    assert [(to_hex(box.get_bbox_patch().get_fc()), box.get_color()) for box in boxes] == expected
    dot = arboret.export_graphviz(tree, **options)
    assert re.findall(r'fillcolor="(#\w+)", fontcolor=(\w+)', dot) == expected
    assert arboret.export_graphviz(tree, fill_colors=["red"]) == arboret.export_graphviz(tree)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_depth": -1}, "max_depth is -1"),
        ({"precision": 1.5}, "precision is 1.5"),
        ({"fontsize": 0}, "fontsize is 0"),
        ({"label": "some"}, "label is 'some'"),
        ({"feature_names": ["a", "b"]}, "feature_names has 2 names"),
        ({"class_names": []}, "class_names has 0 names"),
        ({"filled": True, "fill_colors": ["red"]}, "fill_colors has 1 elements"),
        ({"filled": True, "fill_colors": ["red", "bleu"]}, "fill_colors has 'bleu'"),
    ],
)
def test_an_invalid_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        draw_tree(arboret.DecisionTreeClassifier().fit([[0], [1]], [0, 1]), **options)


def test_a_forest_is_rejected():
    with pytest.raises(TypeError, match="RandomForestClassifier, but must be a single tree"):
        draw_tree(arboret.RandomForestClassifier(2).fit([[0], [1]], [0, 1]))


@pytest.mark.parametrize("max_depth", [0, 1, 2])
def test_export_text_shows_the_same_splits_as_scikit_learn(max_depth, numbers):
    X, y, _ = numbers
    tree = arboret.DecisionTreeRegressor().fit(X, y)
    actual = arboret.export_text(tree, max_depth=max_depth)
    expected = sklearn.tree.export_text(tree.to_sklearn(), max_depth=max_depth)
    assert re.findall(r"<= (\S+)", actual) == re.findall(r"<= (\S+)", expected)
