"""The table files of the memory suite, cached as in `cache`."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars
from numpy.typing import NDArray

from .markdown import print_note
from .paths import CACHE
from .sources import Dense, Synthetic

BLOCK = Dense(250_000, 0)
REGRESSION_FEATURES = 11
MAX_TEST_ROWS = 100_000


class BlockRandomState(np.random.RandomState):
    """Makes `make_classification` draw new rows from one distribution for each `block_index`.

    Only the rows come from `standard_normal`. The clusters, their covariances and the column order
    come from the other methods, whose seed is fixed.
    """

    def __init__(self, block_index: int) -> None:
        super().__init__(0)
        self.row_generator = np.random.default_rng(block_index)

    def standard_normal(self, size: Any = None) -> Any:
        return self.row_generator.standard_normal(size)


def prepare_classification(row_count: int) -> Path:
    """The directory of `train.parquet` and `test.parquet`, and of the same rows as arrays."""
    return _prepare_directory("classification", row_count, _write_classification)


def prepare_regression(row_count: int) -> Path:
    """The directory of `train.csv`, `test.csv` and `test_y.npy`."""
    return _prepare_directory("regression", row_count, _write_regression)


def _prepare_directory(task: str, row_count: int, write: Callable[[Path, int], None]) -> Path:
    directory = CACHE / f"memory-{task}-{row_count}"
    generator_files = [Path(__file__), Path(__file__).with_name("sources.py")]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in generator_files)).hexdigest()
    stamp = directory / "stamp"
    if not stamp.exists() or stamp.read_text() != digest:
        print_note(f"Generating {row_count:,} {task} rows")
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        write(directory, row_count)
        stamp.write_text(digest)
    return directory


def _create_frame(x: NDArray[Any], y: NDArray[Any]) -> polars.DataFrame:
    return polars.DataFrame(x, orient="row").with_columns(y=polars.Series(y))


def _generate_block(block_index: int, row_count: int) -> tuple[NDArray[Any], NDArray[Any]]:
    x, y, _ = BLOCK.load(BlockRandomState(block_index))
    return np.ascontiguousarray(x[:row_count], np.float32), y[:row_count]


def _write_classification(directory: Path, row_count: int) -> None:
    test_x, test_y = _generate_block(0, min(row_count // 10, MAX_TEST_ROWS))
    _create_frame(test_x, test_y).write_parquet(directory / "test.parquet")
    np.save(directory / "test_x.npy", test_x)
    np.save(directory / "test_y.npy", test_y)
    create_array = np.lib.format.open_memmap
    train_x = create_array(directory / "train_x.npy", "w+", np.float32, (row_count, BLOCK.features))
    train_y = create_array(directory / "train_y.npy", "w+", np.int32, (row_count,))
    with TemporaryDirectory(dir=directory) as block_directory:
        paths = []
        for block_index, start in enumerate(range(0, row_count, BLOCK.train_rows), 1):
            x, y = _generate_block(block_index, row_count - start)
            train_x[start : start + len(y)], train_y[start : start + len(y)] = x, y
            paths.append(Path(block_directory, f"{block_index}.arrow"))
            _create_frame(x, y).write_ipc(paths[-1])
        polars.scan_ipc(paths).sink_parquet(directory / "train.parquet", compression="snappy")
    train_x.flush()
    train_y.flush()


def _write_regression(directory: Path, row_count: int) -> None:
    test_row_count = min(row_count // 10, MAX_TEST_ROWS)
    x, y, _ = Synthetic(row_count, test_row_count, REGRESSION_FEATURES, classes=0).load()
    frame = _create_frame(np.asarray(x), y)
    frame[:row_count].write_csv(directory / "train.csv", float_precision=4)
    frame[row_count:].write_csv(directory / "test.csv", float_precision=4)
    np.save(directory / "test_y.npy", y[row_count:])
