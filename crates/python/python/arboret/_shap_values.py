"""The result of `shap_values`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.utils import Bunch, _safe_indexing

from ._columns import get_column_names
from ._input import preserve_types


class ShapValues(Bunch):
    """A `Bunch` of `contributions` and `base`, which also converts to a `shap.Explanation`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), vars(self), None, iter(self.items())

    def __setstate__(self, state: dict[str, Any]) -> None:
        # `Bunch` discards its attributes, as it stores everything as items.
        self.__dict__.update(state)

    def _describe(
        self,
        X: Any,
        columns: list[int] | None,
        feature_names: list[str],
        output_names: list[str] | None,
    ) -> "ShapValues":
        """Keeps `X`, whose `columns` are the features, and the names. None of them is an item."""
        self.__dict__.update(
            _X=X, _columns=columns, _feature_names=feature_names, _output_names=output_names
        )
        return self

    def to_explanation(self) -> Any:
        """The `shap.Explanation` that shap's plots take, with feature names, values and classes."""
        try:
            import shap
        except ImportError as error:
            raise ImportError("to_explanation requires shap: pip install shap") from error
        base_values = np.repeat([self.base], len(self.contributions), axis=0)
        return shap.Explanation(
            self.contributions,
            base_values=base_values,
            data=self._convert_rows(),
            feature_names=self._feature_names,
            output_names=self._output_names,
        )

    def _convert_rows(self) -> NDArray[Any]:
        """The features as an array: `float64` if they are all numbers, and otherwise objects."""
        X = self._X
        if issparse(X):
            # `contributions` is dense, and at least as large.
            return X.toarray()
        if get_column_names(X) is None:
            return np.asarray(preserve_types(X))
        indices = self._columns or range(len(self._feature_names))
        columns = [np.asarray(_safe_indexing(X, index, axis=1)) for index in indices]
        is_numeric = all(column.dtype.kind in "biuf" for column in columns)
        return np.column_stack(
            [column.astype(float if is_numeric else object) for column in columns]
        )
