"""One tree for each input type. Run this file with arboret 0.1.0 to record them."""

import pickle
from datetime import time, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from released_cases import DIRECTORY

import arboret

PATH = DIRECTORY / "input_types.pickle"
LABELS = [0, 1, 2]
BYTES = [b"a", b"b", b"\xff"]
DURATIONS = [timedelta(days) for days in (1, 2, 3)]
NANOSECONDS = np.array(DURATIONS, "m8[ns]")
PANDAS_COLUMNS = {
    "bytes": BYTES,
    "bytes with null": [b"a", None, b"c"],
    "timedelta": pd.Series(DURATIONS, dtype=object),
    "timedelta64 objects": pd.Series(list(NANOSECONDS), dtype=object),
    "timedelta64": NANOSECONDS,
    "categorical timedelta": pd.Categorical(DURATIONS),
    "categorical bytes": pd.Categorical(BYTES),
    "period": pd.period_range("2020-01-06", periods=3, freq="W"),
    "time": [time(hour, tzinfo=timezone(timedelta(hours=5))) for hour in (6, 7, 8)],
}
INPUTS = {
    "timedelta64 array": NANOSECONDS.reshape(-1, 1),
    "timedelta64 list": [[value] for value in NANOSECONDS],
    "datetime64 array": np.array(["2020", "2021", "2022"], "M8[ns]").reshape(-1, 1),
    "polars bytes": pl.DataFrame({"x": BYTES}),
    "arrow bytes": pa.table({"x": BYTES}),
    **{f"pandas {name}": pd.DataFrame({"x": values}) for name, values in PANDAS_COLUMNS.items()},
}

if __name__ == "__main__":
    trees = {name: arboret.DecisionTreeClassifier().fit(X, LABELS) for name, X in INPUTS.items()}
    for name, tree in trees.items():
        assert tree.predict(INPUTS[name]).tolist() == LABELS, name
    PATH.write_bytes(pickle.dumps(trees, protocol=4))
