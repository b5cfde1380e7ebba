"""Decides whether scikit-learn can read a model's features, and encodes its categories."""

from functools import partial
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder
from sklearn.tree._tree import NODE_DTYPE
from sklearn.utils import check_array

from ._export_json import Record, TreeDescription

#: A split has a bitset of 256 codes. The code after the last category is for unknown categories.
MAX_CATEGORIES = 255
SUPPORTS_CATEGORIES = "left_cat_bitset" in NODE_DTYPE.names


def create_conversion_error(reason: str) -> ValueError:
    """The error for a model that scikit-learn cannot express."""
    return ValueError(f"scikit-learn {sklearn.__version__} cannot express this model: {reason}")


def is_categorical(feature: Record) -> bool:
    """Whether scikit-learn must read `feature` as categories. It reads booleans as 0 and 1."""
    categories = {category.lower() for category in feature.get("levels", [])}
    return "levels" in feature and not ("boolean" in feature and categories <= {"false", "true"})


def check_features(description: TreeDescription) -> None:
    """Raises `ValueError` if scikit-learn cannot read a feature as the model does."""
    numeric_markers = [
        marker for marker in description.markers["declared"] if _parse_number(marker) is not None
    ]
    for feature in description.features:
        name, kind = feature["name"], feature["kind"]
        if kind in ("date", "date-time", "time"):
            raise create_conversion_error(
                f"feature {name!r} is a {kind}; convert it to numbers and refit"
            )
        if kind == "number" and numeric_markers:
            raise create_conversion_error(
                f"it would read missing_values={numeric_markers} as numbers in feature {name!r}; "
                "replace them with NaN and refit"
            )
        if is_categorical(feature) and not SUPPORTS_CATEGORIES:
            raise create_conversion_error(
                f"feature {name!r} is categorical; install scikit-learn 1.10 or later, or encode "
                "the feature as numbers and refit"
            )
        if len(feature.get("levels", [])) > MAX_CATEGORIES:
            raise create_conversion_error(
                f"feature {name!r} has {len(feature['levels'])} categories, and the limit is "
                f"{MAX_CATEGORIES}; encode it as numbers and refit"
            )


def create_preprocessor(description: TreeDescription, mask: NDArray[np.bool_]) -> Any:
    """The transformer that gives the features in `mask` the model's category codes.

    scikit-learn's own would encode an unknown category as missing, and a marker such as "?" as a
    category. This one converts each value to text, finds the text's index among the known
    spellings, and reads its code from a table. It refers only to NumPy and scikit-learn, so it
    unpickles without arboret.
    """
    features = [description.features[index] for index in np.flatnonzero(mask)]
    codes = [_map_spellings(feature["levels"], description.markers) for feature in features]
    # An unknown spelling has index -1, which selects the last row.
    table = np.empty((max(map(len, codes)) + 1, len(features)), np.float32)
    for column, (feature, codes_by_spelling) in enumerate(zip(features, codes, strict=True)):
        table[:, column] = len(feature["levels"])
        table[: len(codes_by_spelling), column] = list(codes_by_spelling.values())
    encode_categories = make_pipeline(
        FunctionTransformer(np.asarray, kw_args={"dtype": object}),
        FunctionTransformer(np.asarray, kw_args={"dtype": str}),
        FunctionTransformer(np.char.strip),
        FunctionTransformer(np.asarray, kw_args={"dtype": object}),
        OrdinalEncoder(
            categories=[list(codes_by_spelling) for codes_by_spelling in codes],
            dtype=np.intp,
            handle_unknown="use_encoded_value",
            unknown_value=-1,
        ),
        FunctionTransformer(partial(np.take_along_axis, table, axis=0)),
    )
    convert_numbers = FunctionTransformer(
        check_array, kw_args={"dtype": np.float32, "ensure_all_finite": False}
    )
    preprocessor = ColumnTransformer(
        [("categorical", encode_categories, mask), ("numerical", convert_numbers, ~mask)]
    )
    # Every step is fixed above, so the fit needs only the number of columns.
    return preprocessor.set_output(transform="default").fit(np.zeros((1, len(mask))))


def _map_spellings(categories: list[str], markers: dict[str, list[str]]) -> dict[str, float]:
    """The code of each `str` of a value. The code of a missing value is NaN."""
    missing = {*markers["standard"], *markers["declared"]} - {*markers["excluded"]}
    exact = dict.fromkeys(["", "None", "nan", *sorted(missing)], np.nan)
    exact |= {category.strip(): code for code, category in enumerate(categories)}
    # The category "1" also matches the float 1.0.
    numbers = {
        str(number): code
        for spelling, code in exact.items()
        if (number := _parse_number(spelling)) is not None
    }
    if "0.0" in numbers:
        numbers["-0.0"] = numbers["0.0"]
    return numbers | exact


def _parse_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return None if np.isnan(number) else number
