"""Exact, fast decision trees and random forests, with scikit-learn's interface."""

from ._core import __version__
from ._export import export_graphviz, export_text
from ._forests import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from ._load import load
from ._plot import plot_tree
from ._quantile_forests import ExtraTreesQuantileRegressor, RandomForestQuantileRegressor
from ._trees import (
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
    ID3Classifier,
)
from ._warnings import DataWarning

__all__ = [
    "C45Classifier",
    "DataWarning",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreeClassifier",
    "ExtraTreeRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesQuantileRegressor",
    "ExtraTreesRegressor",
    "ID3Classifier",
    "RandomForestClassifier",
    "RandomForestQuantileRegressor",
    "RandomForestRegressor",
    "__version__",
    "export_graphviz",
    "export_text",
    "load",
    "plot_tree",
]
