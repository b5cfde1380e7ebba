"""SciPy's sparse arrays and matrices. The native module checks their offsets and indices."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray


class CompressedMatrix(NamedTuple):
    """A CSR or CSC matrix. `offsets` and `values` are SciPy's `indptr` and `data`."""

    is_csr: bool
    shape: tuple[int, int]
    offsets: NDArray[np.int64]
    indices: NDArray[np.int32 | np.int64]
    values: NDArray[np.float32 | np.float64]

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_matrix, tuple(self)


def _restore_matrix(
    is_csr: bool, shape: tuple[int, int], *arrays: NDArray[Any]
) -> CompressedMatrix:
    """Realigns the arrays, which Dask unpickles at any byte of a network buffer."""
    return CompressedMatrix(is_csr, shape, *(_cast_array(array, array.dtype) for array in arrays))


def convert_sparse(X: Any) -> CompressedMatrix:
    """A matrix of any format. The indices and float values of CSR and CSC are not copied."""
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"sparse X has shape {X.shape}, but must have rows and columns")
    if X.dtype.kind not in "biuf":
        raise ValueError(f"sparse X has dtype {X.dtype}, but must hold real numbers")
    if X.format not in ("csr", "csc"):
        X = X.tocsr()
    for name in ("indptr", "indices"):
        if (dtype := getattr(X, name).dtype).kind not in "iu":
            raise ValueError(f"sparse X has {name} of dtype {dtype}, but they must be integers")
    return CompressedMatrix(
        X.format == "csr",
        X.shape,
        _cast_array(X.indptr, np.int64),
        _cast_array(X.indices, np.int32 if X.indices.dtype == np.int32 else np.int64),
        _cast_array(X.data, np.float32 if np.can_cast(X.dtype, np.float32) else np.float64),
    )


def _cast_array(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """A contiguous, aligned array of `dtype`, copied only if `array` is not one."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()
