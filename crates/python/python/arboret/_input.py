"""The arguments of the native module."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.utils import check_array

from . import _core
from ._columns import Column, FeatureColumn, convert_array
from ._decision import Decision
from ._declarations import Declarations
from ._scoring import Splits
from ._sparse import CompressedMatrix, convert_sparse

Floats: TypeAlias = NDArray[np.float64]
MemoryLimit: TypeAlias = int | str | None
Directory: TypeAlias = str | os.PathLike[str] | None

#: The dtypes of the two-dimensional arrays that the native module reads as they are.
NATIVE_DTYPES = [
    np.dtype(code)
    for code in ["f8", "f4", "f2", "?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
]


@dataclass
class Table:
    """Columns of equal length, one for each feature."""

    columns: Sequence[FeatureColumn]
    is_pandas: bool = False


Features: TypeAlias = NDArray[Any] | CompressedMatrix | Table


@dataclass
class Description:
    """The part of a new model's schema that its training table does not determine."""

    feature_names: list[str]
    target_names: list[str]
    classes: list[list[str]] | None
    label_type: str | None
    declarations: Declarations


@dataclass
class Labelled:
    """Features with targets. If `description` has classes, `targets` hold indices into them."""

    x: Features
    targets: list[Column]
    weights: Floats | None
    description: Description | None

    def count_rows(self) -> int:
        """The length of each target."""
        return len(self.targets[0].values)

    def encode_targets(self, model: _core.Model) -> Floats:
        """Each row's number or class code in `model`, with a column for each target."""
        if self.description is not None and self.description.classes is not None:
            return np.column_stack([target.values for target in self.targets])
        return _core.encode_targets(model, self.targets)


TrainingData: TypeAlias = "Labelled | _core.TrainingTable"


@dataclass
class Limits:
    """The parameters that affect no model."""

    memory_limit: MemoryLimit
    temp_dir: Directory


@dataclass
class Job:
    """The preset, parameters, training data, resources and decision rule of a fit."""

    preset: str
    settings: dict[str, Any]
    data: TrainingData
    threads: int
    limits: Limits
    decision: Decision
    #: The metric and the folds by which pruning or tuning scores held-out rows.
    metric: str | None = None
    folds: int | Splits | None = None


def preserve_types(X: Any) -> Any:
    """Makes nested lists an array. NumPy alone would print the numbers if any value is text."""
    if not isinstance(X, list | tuple):
        return X
    array = np.asarray(X)
    return np.array(X, object) if array.dtype.kind in "SU" else array


def convert_matrix(array: NDArray[Any]) -> Features:
    """A two-dimensional array of any dtype."""
    if array.dtype in NATIVE_DTYPES:
        return array
    if array.dtype.kind in "iuf":
        return array.astype(f"{array.dtype.kind}8")
    return Table([convert_array(column) for column in array.T])


def convert_unnamed(X: Any) -> Features:
    """Any two-dimensional input, whose columns are taken by position."""
    if issparse(X):
        return convert_sparse(X)
    return convert_matrix(check_array(preserve_types(X), dtype=None, ensure_all_finite=False))
