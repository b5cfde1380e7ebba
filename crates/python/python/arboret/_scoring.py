"""The arguments `scoring`, `cv` and `groups`."""

from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import _num_samples

from . import _core

#: The training and the test row indices of each fold.
Splits: TypeAlias = list[tuple[NDArray[np.uintp], NDArray[np.uintp]]]

_METRICS_BY_SCORER = {
    "roc_auc": "auc",
    "roc_auc_ovr": "auc",
    "neg_log_loss": "log_loss",
    "neg_brier_score": "brier",
    "neg_mean_absolute_error": "mae",
    "neg_mean_poisson_deviance": "poisson_deviance",
}


def resolve_metric(scoring: Any) -> str | None:
    """arboret's name of the metric `scoring`, which may be scikit-learn's name of it."""
    if scoring is None:
        return None
    if isinstance(scoring, str):
        name = scoring.replace("-", "_")
        if (name := _METRICS_BY_SCORER.get(name, name)) in _core.METRIC_NAMES:
            return name
    names = ", ".join([*_core.METRIC_NAMES, *_METRICS_BY_SCORER])
    raise ValueError(f"scoring is {scoring!r}, but must be one of {names}")


def resolve_folds(cv: Any, X: Any, y: Any, groups: Any) -> int | Splits | None:
    """`cv` as a number of shuffled, stratified folds, or as explicit splits."""
    if not hasattr(cv, "get_n_splits") and groups is not None:
        raise ValueError(f"groups needs a splitter such as GroupKFold, but cv is {cv!r}")
    if cv is None:
        return None
    if isinstance(cv, Integral):
        if int(cv) < 2:
            raise ValueError(f"cv is {cv}, but must be at least 2")
        return int(cv)
    # Importing scikit-learn's splitters is slow, and few calls need them.
    from sklearn.model_selection import check_cv

    splits = _list_splits(check_cv(cv).split(X, y, groups))
    if not splits:
        raise ValueError("cv has no splits; a generator can be used only once")
    row_count = _num_samples(X)
    for split_index, split in enumerate(splits):
        if (max_index := max(rows.max() for rows in split)) >= row_count:
            raise ValueError(
                f"cv has the row index {max_index} in split {split_index}, but X has only "
                f"{row_count} rows"
            )
    return splits


def create_shuffled_splits(count: int, y: Any, is_classification: bool, seed: int) -> Splits:
    """`count` shuffled folds, which are stratified for a single class target."""
    from sklearn.model_selection import KFold, StratifiedKFold

    splitter_type = StratifiedKFold if is_classification and np.ndim(y) == 1 else KFold
    return _list_splits(splitter_type(count, shuffle=True, random_state=seed % 2**32).split(y, y))


def select_fold_rows(splits: Splits, X: Any, y: Any, sample_weight: Any) -> Iterator[list[Any]]:
    """For each fold, the three arguments at its training rows and at its test rows."""
    if isinstance(sample_weight, Real):
        sample_weight = np.full(len(y), sample_weight)
    arrays = indexable(X, y, sample_weight)
    for split in splits:
        yield [
            [
                None if array is None else _safe_indexing(array, rows.astype(np.intp))
                for array in arrays
            ]
            for rows in split
        ]


def _list_splits(pairs: Iterable[Any]) -> Splits:
    return [(_convert_indices(train), _convert_indices(test)) for train, test in pairs]


def _convert_indices(rows: Any) -> NDArray[np.uintp]:
    indices = np.asarray(rows)
    if indices.ndim == 1 and indices.dtype.kind == "b":
        indices = np.flatnonzero(indices)
    if indices.ndim != 1 or indices.dtype.kind not in "iu" or not indices.size or indices.min() < 0:
        raise ValueError(
            f"cv has the rows {np.array2string(indices, threshold=6)}, but each split must be two "
            "non-empty arrays of non-negative row indices"
        )
    return indices.astype(np.uintp)
