"""Decision paths as sparse indicator matrices."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix
from sklearn import get_config

from . import _core
from ._input import Features

Indicator: TypeAlias = csr_matrix | csr_array


def find_paths(model: _core.Model, x: Features) -> tuple[Indicator, NDArray[np.intp]]:
    """The indicator matrix of the nodes that each row visits, and each tree's column offset.

    scikit-learn's `sparse_interface` setting selects the class of the matrix.
    """
    (nodes, starts), offsets = model.find_paths(x)
    parts = np.ones(len(nodes), np.intp), nodes.view(np.intp), starts.view(np.intp)
    container = csr_array if get_config()["sparse_interface"] == "sparray" else csr_matrix
    return container(parts, shape=(len(starts) - 1, offsets[-1])), np.array(offsets)
