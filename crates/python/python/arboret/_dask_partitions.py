"""A Dask frame as an Arrow stream that holds one partition at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import dask.dataframe
import pandas as pd
import pyarrow as pa
from dask.optimization import cull
from dask.utils import key_split
from distributed import Client


class PartitionedFrame:
    """The task graph of a frame, from which each partition can be computed alone."""

    def __init__(self, frame: Any, client: Client) -> None:
        frame = frame.optimize()
        if any(key_split(key) == "shuffle-barrier" for key in frame.__dask_graph__()):
            # Each partition would repeat the shuffle, whose row order differs between runs.
            frame = client.persist(frame).optimize()
        self.graph, self.partition_keys = dict(frame.__dask_graph__()), frame.__dask_keys__()

    def open_stream(
        self, client: Client, address: str, check_cancellation: Callable[[], None]
    ) -> pa.RecordBatchReader:
        """The rows in order, computed on the worker at `address` where possible.

        The first partition that has rows determines the schema, as Dask's own may be a guess.
        """

        def read_tables() -> Iterator[pa.Table]:
            for index in range(len(self.partition_keys)):
                check_cancellation()
                table = self._compute_partition(client, address, index)
                if table.num_rows:
                    yield table
                del table

        tables = read_tables()
        if (first_table := next(tables, None)) is None:
            raise ValueError("X has no rows")
        schema = pa.schema(
            [field.with_type(_widen_type(field.type)) for field in first_table.schema]
        )

        def read_batches(table: pa.Table | None) -> Iterator[pa.RecordBatch]:
            while table is not None:
                yield from table.cast(schema).to_batches()
                del table
                table = next(tables, None)

        return pa.RecordBatchReader.from_batches(schema, read_batches(first_table))

    def _compute_partition(self, client: Client, address: str, index: int) -> pa.Table:
        key = self.partition_keys[index]
        graph, _ = cull(self.graph, [key])
        frame = client.get(graph, key, workers=[address], allow_other_workers=True)
        for name, dtype in frame.dtypes.items():
            if isinstance(dtype, pd.PeriodDtype):
                frame = frame.assign(**{name: frame[name].dt.to_timestamp()})
        return pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)


def _widen_type(data_type: pa.DataType) -> pa.DataType:
    """A type that also holds the values of the later partitions."""
    if pa.types.is_dictionary(data_type):
        return pa.dictionary(pa.int32(), _widen_type(data_type.value_type), data_type.ordered)
    return pa.large_string() if pa.types.is_null(data_type) else data_type


def partition_arguments(
    X: Any, y: Any, sample_weight: Any, client: Client
) -> tuple[Any, Any, Any] | None:
    """The arguments of `fit` as a `PartitionedFrame` and column names; None if `X` is not streamed.

    It is streamed if it is a Dask frame, and the others are column names or aligned series.
    """
    if not isinstance(X, dask.dataframe.DataFrame):
        return None
    is_named = [_is_column_names(argument, X) for argument in (y, sample_weight)]
    if not all(isinstance(name, str) for name in X.columns):
        if any(is_named):
            raise ValueError("y or sample_weight names a column, so all names in X must be strings")
        return None
    columns: dict[str, Any] = {}
    arguments = []
    for argument, default_name in [(y, "y"), (sample_weight, "sample_weight")]:
        if _is_aligned_series(argument, X):
            name = argument.name if isinstance(argument.name, str) else default_name
            while name in X.columns or name in columns:
                name += "_target"
            columns[name], argument = argument, name
        elif not (is_named[0] or argument is None):
            return None
        arguments.append(argument)
    # Arrow has no column of mixed types, which an object column may be.
    if not is_named[0] and any(map(pd.api.types.is_object_dtype, X.dtypes)):
        return None
    if columns:
        meta = X._meta.assign(**{name: series._meta for name, series in columns.items()})
        X = X.map_partitions(
            _append_columns,
            *columns.values(),
            names=list(columns),
            meta=meta,
            align_dataframes=False,
        )
    return PartitionedFrame(X, client), arguments[0], arguments[1]


def _append_columns(frame: pd.DataFrame, *columns: pd.Series, names: list[str]) -> pd.DataFrame:
    for name, column in zip(names, columns, strict=True):
        if not column.index.equals(frame.index):
            raise ValueError(f"a partition of the series {name!r} has another index than that of X")
        frame = frame.assign(**{name: column.array})
    return frame


def _is_column_names(argument: Any, frame: Any) -> bool:
    """Whether `argument` is a name, or a list of column names and not of class labels."""
    if isinstance(argument, list | tuple):
        return all(isinstance(name, str) and name in frame.columns for name in argument)
    return isinstance(argument, str)


def _is_aligned_series(argument: Any, frame: Any) -> bool:
    """Whether `argument` is a Dask series with the partitions of `frame`, of a type for labels."""
    if not isinstance(argument, dask.dataframe.Series) or argument.divisions != frame.divisions:
        return False
    dtype = argument.dtype
    return dtype.kind in "biuf" or isinstance(dtype, pd.StringDtype | pd.CategoricalDtype)
