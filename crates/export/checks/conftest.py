"""Checks that run exports in other programs. ARBORET names the binary under test."""

import os
import subprocess

import pytest
from engines import DATABASES, connect
from shipping import ExportedModel, write_rows


@pytest.fixture(scope="session")
def arboret():
    """A function that runs the binary with the given arguments and returns its output."""
    binary = os.environ.get("ARBORET")
    if not binary:
        pytest.fail("set ARBORET to the path of the arboret binary", pytrace=False)

    def run(*arguments):
        process = subprocess.run(
            [binary, *map(str, arguments)], capture_output=True, check=False
        )
        assert process.returncode == 0, process.stderr.decode()
        return process.stdout.decode()

    return run


@pytest.fixture(params=DATABASES)
def database(request):
    """An empty database of each engine."""
    with connect(request.param) as connection:
        yield connection


@pytest.fixture
def train(arboret, tmp_path):
    """A function that trains on rows, or on a file, with the target `y`."""

    def train_model(rows, *options):
        data = (
            write_rows(tmp_path / "train.csv", rows) if isinstance(rows, list) else rows
        )
        return ExportedModel.train(arboret, tmp_path, data, "--target", "y", *options)

    return train_model
