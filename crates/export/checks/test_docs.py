"""The ONNX example in docs/shipping.md gives the labels of `arboret predict`."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
TABLES = {
    "categories": "x,y\nNone,a\nNone,a\nStone,b\nStone,b\n,c\n,c\n",
    "numbers": "x,y\n1.5,a\n2,a\n8,b\n9,b\nNA,c\n,c\n",
}


@pytest.mark.parametrize("name", TABLES)
def test_onnx_example_gives_the_native_labels(arboret, tmp_path, monkeypatch, name):
    manual = (ROOT / "docs/shipping.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "datasets/penguins.csv"
    path.parent.mkdir()
    path.write_text(TABLES[name])
    arboret("train", path, "--target", "y", "--model", "cart", "-o", "penguins.arb")
    arboret("export", "penguins.arb", "-o", "penguins.onnx")
    variables = {}
    exec(example, variables)  # noqa: S102
    expected = arboret("predict", "penguins.arb", path).split()[1:]
    assert variables["labels"].tolist() == expected == list("aabbcc")
