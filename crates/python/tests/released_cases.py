"""The estimators in `fixtures/0.1.0`. Run this file with arboret 0.1.0 to record them."""

import datetime
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

import arboret

DIRECTORY = Path(__file__).parent / "fixtures" / "0.1.0"
FOREST = {"n_estimators": 5, "max_depth": 5, "random_state": 0, "bootstrap": True}
#: Each case's estimator class, parameters and variant.
CASES = {
    "cart": ("DecisionTreeClassifier", {"random_state": 0}, None),
    "cart_regressor": ("DecisionTreeRegressor", {"max_depth": 5, "random_state": 0}, None),
    "cart_pruned": ("DecisionTreeClassifier", {"random_state": 0}, "pruned"),
    "id3": ("ID3Classifier", {"max_depth": 3, "random_state": 0}, None),
    "c45": ("C45Classifier", {}, None),
    "forest": ("RandomForestClassifier", FOREST | {"oob_score": True}, None),
    "forest_array": ("RandomForestClassifier", FOREST, "array"),
    "forest_balanced": ("RandomForestClassifier", FOREST | {"class_weight": "balanced"}, None),
    "forest_class_weight": ("RandomForestClassifier", FOREST | {"class_weight": {"a": 4}}, None),
    "forest_loaded": ("RandomForestClassifier", FOREST, "loaded"),
    "forest_regressor_weighted": ("RandomForestRegressor", FOREST, "weighted"),
    "extra_trees": ("ExtraTreesClassifier", FOREST, None),
    "extra_trees_regressor": ("ExtraTreesRegressor", FOREST, None),
}


def create_frame(seed, extra_categories=()):
    random, row_count = np.random.RandomState(seed), 120

    def choose(*values):
        return random.choice(np.array([*values, *extra_categories], object), row_count)

    days = random.randint(0, 400, row_count)
    return pd.DataFrame(
        {
            "number": np.where(random.rand(row_count) < 0.1, np.nan, random.rand(row_count)),
            "colour": choose("red", " red", "blue", "NA", None),
            "code": pd.Categorical(choose(7, 30, 2)),
            "grade": pd.Categorical(choose("low", "mid", "high"), ordered=True),
            "digits": choose("20", "30", "060"),
            "flag": random.rand(row_count) < 0.5,
            "day": [datetime.date(2024, 1, 1) + datetime.timedelta(int(day)) for day in days],
            "timestamp": pd.to_datetime(random.randint(0, 10**9, row_count), unit="s", utc=True),
            "duration": pd.to_timedelta(random.randint(0, 10**6, row_count), unit="s"),
        }
    )


def create_data(estimator, variant):
    """The training arguments, and rows to predict that hold unknown categories."""
    X, new_rows = create_frame(0), create_frame(1, ["other"])
    y = X.number.fillna(1) + (X.colour == " red") + (X.code == 30) + (X.digits == "060") + X.flag
    y = y.to_numpy(float) + (X.day > datetime.date(2024, 6, 1)) + (X.grade == "mid")
    y = np.array(list("abc"))[np.digitize(y, [2, 3])] if is_classifier(estimator) else y.to_numpy()
    if variant == "array":
        X, new_rows = (frame[["number", "flag"]].to_numpy(float) for frame in (X, new_rows))
    return (X, y, np.linspace(0.2, 5, len(y)) if variant == "weighted" else None), new_rows


def compute_results(estimator, training, new_rows, **permutation_options):
    results = {"predict": estimator.predict(new_rows)}
    if is_classifier(estimator):
        results["predict_proba"] = estimator.predict_proba(new_rows)
    if hasattr(estimator, "n_estimators"):
        for method, options in (("oob_permutation", permutation_options), ("corrected", {})):
            results[method] = estimator.importances(*training, method=method, **options).mean
    return results


def record_case(name):
    class_name, parameters, variant = CASES[name]
    estimator = getattr(arboret, class_name)(**parameters)
    training, new_rows = create_data(estimator, variant)
    estimator.fit(*training)
    if variant == "pruned":
        estimator = estimator.prune("mdl")
    if variant == "loaded":
        with tempfile.TemporaryDirectory() as directory:
            estimator.save(Path(directory) / "model")
            estimator = arboret.load(Path(directory) / "model")
    record = estimator, estimator.get_params(), compute_results(estimator, training, new_rows)
    (DIRECTORY / f"{name}.pickle").write_bytes(pickle.dumps(record, protocol=4))


if __name__ == "__main__":
    DIRECTORY.mkdir(parents=True, exist_ok=True)
    for case_name in CASES:
        record_case(case_name)
