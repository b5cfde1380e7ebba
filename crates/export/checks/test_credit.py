"""The commands in docs/credit.md run, print what it quotes, and agree with SQLite."""

import csv
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.usefixtures("arboret")
def test_commands_match_the_quoted_output_and_sqlite(tmp_path):
    (tmp_path / "datasets").symlink_to(ROOT / "datasets")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/arboret").symlink_to(Path(os.environ["ARBORET"]).resolve())
    environment = {**os.environ, "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    page = (ROOT / "docs/credit.md").read_text(encoding="utf-8")
    output = ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "sh":
            process = subprocess.run(
                ["/bin/sh", "-ec", block],
                cwd=tmp_path,
                env=environment,
                capture_output=True,
                encoding="utf-8",
                check=False,
            )
            assert process.returncode == 0, process.stderr
            output = " ".join((process.stdout + process.stderr).split())
        else:
            # A text block quotes lines from the output of the preceding commands.
            for line in block.splitlines():
                assert " ".join(line.split()) in output

    expected = read_rows(tmp_path / "decisions.csv")
    actual = read_rows(tmp_path / "sql_decisions.csv")
    assert len(expected) == 200
    assert {row["prediction"] for row in expected} == {"bad", "good"}
    for sql_row, row in zip(actual, expected, strict=True):
        assert sql_row["prediction"] == row["prediction"]
        for name in ("p_bad", "p_good"):
            assert float(sql_row[name]) == pytest.approx(float(row[name]), abs=1e-12)
        assert (row["prediction"] == "bad") == (float(row["p_bad"]) > 1 / 6)
    assert (tmp_path / "credit.html").stat().st_size > 0
