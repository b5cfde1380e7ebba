"""The peers of the accuracy suite, with default parameters. Each is imported on first use."""

import os
from collections.abc import Callable
from typing import Any


def create_lightgbm(is_regression: bool, threads: int) -> Any:
    import lightgbm

    kind = lightgbm.LGBMRegressor if is_regression else lightgbm.LGBMClassifier
    return kind(n_jobs=threads, verbose=-1)


def create_xgboost(is_regression: bool, threads: int) -> Any:
    import xgboost

    kind = xgboost.XGBRegressor if is_regression else xgboost.XGBClassifier
    return kind(n_jobs=threads, enable_categorical=True)


def create_fastforest(is_regression: bool, threads: int) -> Any:
    # It has no parameter for threads, and reads this variable at its first fit.
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    import fastforest

    kind = fastforest.FastForest if is_regression else fastforest.FastForestClassifier
    return kind(seed=0, allow_new_missing=True)


CONSTRUCTORS: dict[str, Callable[[bool, int], Any]] = {
    "lightgbm": create_lightgbm,
    "xgboost": create_xgboost,
    "fastforest": create_fastforest,
}
