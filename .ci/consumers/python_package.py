"""Uses the installed wheel with only its declared dependencies.

The arguments are the expected version, and a model that the command line trained on penguins.csv.
"""

import pickle
import sys
from importlib import metadata

import arboret
from sklearn.datasets import load_iris

expected_version, model_path = sys.argv[1:]
assert arboret.__version__ == metadata.version("arboret") == expected_version
assert metadata.metadata("arboret").json["description"].startswith("# arboret")
file_names = {path.name for path in metadata.files("arboret")}
assert {"LICENSE-APACHE", "LICENSE-MIT", "py.typed", "_core.pyi"} <= file_names

X, y = load_iris(return_X_y=True)
forest = arboret.RandomForestClassifier(10, random_state=0).fit(X, y)
assert pickle.loads(pickle.dumps(forest)).score(X, y) > 0.95
assert arboret.load(model_path).classes_.tolist() == ["Adelie", "Chinstrap", "Gentoo"]
