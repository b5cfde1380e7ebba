"""Inputs on disk, so that every library reads the same bytes.

An input's directory holds `train_x.npy` and `test_x.npy` (row-major float32), `train_y.npy` and
`test_y.npy` (int32 classes or float64 numbers), and `train_rows.npy` and `test_rows.npy` (int64
row indices in the source). A weighted case also has `train_weights.npy` (float64). Sparse features
are in `train_x.npz` and `test_x.npz` (CSR, float32), and several targets have a column each.
"""

import hashlib
from pathlib import Path

import numpy as np
from scipy import sparse

from .cases import Case
from .paths import CACHE


def prepare(case: Case) -> Path:
    """The directory of a case's input, regenerated if its source or generator has changed."""
    directory = CACHE / case.name
    generator_files = [Path(__file__), Path(__file__).with_name("sources.py")]
    digest = hashlib.sha256(repr((case.source, case.parameters.weighted)).encode())
    for path in case.source.list_files() + generator_files:
        digest.update(path.read_bytes())
    stamp = directory / "stamp"
    if stamp.exists() and stamp.read_text() == digest.hexdigest():
        return directory

    directory.mkdir(parents=True, exist_ok=True)
    for stale in [stamp, *directory.glob("*.onnx")]:
        stale.unlink(missing_ok=True)
    x, y, train_rows = case.source.load()
    order = np.random.default_rng(0).permutation(len(y))
    for part, rows in (("train", order[:train_rows]), ("test", order[train_rows:])):
        if isinstance(x, np.ndarray):
            np.save(directory / f"{part}_x.npy", np.ascontiguousarray(x[rows], np.float32))
        else:
            features = x[rows].astype(np.float32)
            sparse.save_npz(directory / f"{part}_x.npz", features, compressed=False)
        np.save(directory / f"{part}_y.npy", y[rows])
        np.save(directory / f"{part}_rows.npy", rows)
    if case.parameters.weighted:
        np.save(
            directory / "train_weights.npy", np.random.default_rng(1).lognormal(size=train_rows)
        )
    stamp.write_text(digest.hexdigest())
    return directory
