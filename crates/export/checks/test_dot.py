"""Graphviz accepts the DOT, and both drawings show users' text as it was written."""

import csv
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

DATASETS = Path(__file__).parents[3] / "datasets"
SVG = "{http://www.w3.org/2000/svg}"


def render_drawings(arboret, model, *flags):
    """The SVG that Graphviz renders from the DOT export, and the SVG export."""
    dot = arboret("export", model, "--format", "dot", *flags)
    process = subprocess.run(
        ["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True
    )
    assert process.stderr == b""
    native_svg = arboret("export", model, "--format", "svg", *flags)
    return [ElementTree.fromstring(svg) for svg in (process.stdout, native_svg)]


@pytest.mark.parametrize(
    ("table", "target", "kind"),
    [
        ("penguins", "species", "cart"),
        ("watermelon", "好瓜", "id3"),
        ("soybean", "class", "c45"),
        ("concrete", "compressive_strength", "forest"),
    ],
)
def test_both_drawings_have_the_same_nodes(arboret, tmp_path, table, target, kind):
    model, data = tmp_path / "model", DATASETS / f"{table}.csv"
    arboret("train", data, "--target", target, "--model", kind, "-o", model)
    graphviz_svg, native_svg = render_drawings(arboret, model, "--rotate")
    nodes = graphviz_svg.findall(f".//{SVG}g[@class='node']/{SVG}title")
    assert len(nodes) > 1
    assert {f"node-{title.text}" for title in nodes} == {
        group.get("id") for group in native_svg.iter(f"{SVG}g")
    }


@pytest.mark.parametrize(
    "name", ['a"b', "a\\", "\\N\\l", "&amp;", "<b>x</b>", "it's", "=1+1", "好瓜"]
)
def test_names_are_escaped(arboret, tmp_path, name):
    model, data = tmp_path / "model", tmp_path / "data.csv"
    rows = [[f"{name}f", "y"], *[[f"{name}l", name], ["other", "rest"]] * 3]
    with data.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    arboret("train", data, "--target", "y", "--model", "cart", "-o", model)
    for svg in render_drawings(arboret, model, "--data", data):
        lines = {text.text for text in svg.iter(f"{SVG}text")}
        assert {name, f"{name}f", f"= {name}l"} <= lines
