import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

DATASETS = Path(__file__).parents[3] / "datasets"


@pytest.fixture
def datasets():
    return DATASETS


@pytest.fixture
def penguins():
    X = pd.read_csv(DATASETS / "penguins.csv")
    return X, X.pop("species")


@pytest.fixture
def numbers():
    """Features, a numeric target and three classes."""
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 6))
    y = X[:, 0] * X[:, 1] + X[:, 2] + random.normal(size=400) / 2
    return X, y, np.digitize(y, [-0.5, 1.0])


@pytest.fixture
def command_line():
    def run(*arguments):
        command = [os.environ["ARBORET"], *map(str, arguments)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    return run
