"""The proximity methods of the forest estimators."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from . import _core
from ._base import Estimator
from ._input import Floats


class Proximities(Estimator):
    """Similarity of rows, as the fraction of the trees in which they reach the same leaf."""

    def proximities(self, X: Any, X_reference: Any = None) -> Floats:
        """The fraction of the trees in which each pair of rows reaches the same leaf.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            The query rows.

        X_reference : as `X`, of shape (n_references, n_features), default=None
            The rows to compare with, such as the training rows. None means `X`.

        Returns
        -------
        ndarray of shape (n_samples, n_references)
            Proximities from 0 to 1. Over 500,000,000 of them raise a `ValueError`.
        """
        x = self._convert_features(X)
        reference = x if X_reference is None else self._convert_features(X_reference)
        return _core.compute_proximities(self._model, x, reference, self._count_threads())

    def nearest_rows(self, X: Any, X_reference: Any, n_neighbors: int = 5) -> Bunch:
        """The reference rows with the highest proximity to each row, without the full matrix.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            The query rows.

        X_reference : as `X`, of shape (n_references, n_features)
            The rows to search, such as the training rows.

        n_neighbors : int, default=5
            The number of rows to return for each query row, from 1 to `n_references`.

        Returns
        -------
        Bunch
            `indices` into `X_reference` and their `proximities`, both of shape (n_samples,
            n_neighbors), in descending order of proximity. A tie goes to the lower index.
        """
        x, reference = self._convert_features(X), self._convert_features(X_reference)
        indices, proximities = _core.find_nearest_rows(
            self._model, x, reference, n_neighbors, self._count_threads()
        )
        return Bunch(indices=indices.view(np.intp), proximities=proximities)
