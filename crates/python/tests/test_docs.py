"""The Python examples in the docs run."""

import re
import subprocess
import sys

import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/intervals.md"])
def test_the_examples_run(page, datasets, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (datasets.parent / page).read_text(), re.DOTALL)
    (tmp_path / "datasets").symlink_to(datasets)
    command = [sys.executable, "-c", "".join(blocks)]
    assert subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout
