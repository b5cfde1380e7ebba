"""Times one Python peer on one input. Only that peer is imported, as memory is measured."""

import json
import pickle
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median_high
from typing import Any

import numpy as np

from .peers import PEERS, Array, Job, Peer, UnsupportedJob
from .searches import list_settings, run_search


def measure_time(task: Callable[[], object]) -> float:
    start = time.perf_counter()
    _kept = task()  # Freeing it is not timed.
    return time.perf_counter() - start


def load_arrays(job: Job, *names: str) -> list[Array]:
    loaded = [load_array(job, name) for name in names]
    if job["library"] == "python" and "categories" in job:
        return [convert_to_frame(x, int(job["categories"])) if x.ndim == 2 else x for x in loaded]
    return loaded


def load_array(job: Job, name: str) -> Any:
    if "sparse" in job and name.endswith("_x"):
        from scipy.sparse import load_npz

        return load_npz(Path(job["directory"], f"{name}.npz"))
    return np.load(Path(job["directory"], f"{name}.npy"))


def convert_to_frame(x: Array, categories: int) -> Any:
    """arboret's Python package takes categories from a table's column types."""
    import pandas

    table = pandas.DataFrame(x)
    for column in range(categories):
        table[column] = table[column].astype(int).astype("category")
    return table


def create_peer(job: Job) -> Peer:
    return PEERS[job["library"]](job)


def fit_peer(job: Job) -> tuple[Peer, float]:
    """The job's model, and the seconds to fit it."""
    data = load_arrays(job, "train_x", "train_y", *(["train_weights"] if "weighted" in job else []))
    one_tree = {key: job[key] for key in job.keys() - {"oob", "defaults"}} | {"trees": "1"}
    create_peer(one_tree).fit(*(array[: int(job["warm_up_rows"])] for array in data))
    peer = create_peer(job)
    return peer, measure_time(lambda: peer.fit(*data))


def measure_forest(job: Job) -> dict[str, Any]:
    [test], (peer, fit) = load_arrays(job, "test_x"), fit_peer(job)
    predictions = peer.predict(test).tolist()
    predict = min(measure_time(lambda: peer.predict(test)) for _ in range(int(job["batches"])))
    result = {"fit": fit, "predict": predict, "predictions": predictions}
    if "pickle" in job:
        result["bytes"] = len(pickle.dumps(peer.model, pickle.HIGHEST_PROTOCOL))
    return result


def measure_batches(job: Job) -> dict[str, Any]:
    [test], (peer, fit) = load_arrays(job, "test_x"), fit_peer(job)
    calls: dict[str, Callable[[Array], object]] = {"labels": peer.predict}
    if job["task"] == "classification":
        calls["probabilities"] = peer.predict_proba
    peer.predict(test)
    result = {"fit": fit}
    for size in map(int, job["sizes"].split(",")):
        # Random row order keeps the branch predictor from memorising the traversals.
        draws = np.random.default_rng(0).integers(len(test), size=size)
        rows = test[draws] if size > len(test) else test
        inputs = [rows[start : start + size] for start in range(0, len(rows) - size + 1, size)]
        for kind, call in calls.items():
            result[f"{kind} {size}"] = measure_median_time(inputs, float(job["seconds"]), call)
    return result


def measure_median_time(
    inputs: list[Array], budget: float, call: Callable[[Array], object]
) -> float:
    """The median duration of `call` in seconds, cycling through `inputs` for `budget` seconds."""
    times, input_cycle = [], cycle(inputs)
    while budget > 0:
        times.append(measure_time(partial(call, next(input_cycle))))
        budget -= times[-1]
    return median_high(times)


def measure_tree(job: Job) -> dict[str, Any]:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
    from sklearn.tree._tree import ccp_pruning_path

    x, y = load_arrays(job, "train_x", "train_y")
    kind = DecisionTreeClassifier if job["task"] == "classification" else DecisionTreeRegressor
    model = kind(criterion=job["criterion"].replace("-", "_"), random_state=0)
    rows = int(job["warm_up_rows"])
    model.fit(x[:rows], y[:rows])
    result = {"fit": measure_time(lambda: model.fit(x, y)), "leaves": int(model.get_n_leaves())}
    if "path" in job:
        result["path"] = measure_time(lambda: ccp_pruning_path(model.tree_))
        result["fit_and_path"] = measure_time(lambda: model.cost_complexity_pruning_path(x, y))
    return result


def measure_file(job: Job) -> dict[str, Any]:
    peer, path = create_peer(job), Path(job["model"])
    peer.fit(*load_arrays(job, "train_x", "train_y"))
    save, load = measure_time(lambda: peer.save(path)), measure_time(lambda: peer.load(path))
    size = sum(part.stat().st_size for part in (path.iterdir() if path.is_dir() else [path]))
    return {"save": save, "load": load, "bytes": size}


def measure_explain(job: Job) -> dict[str, Any]:
    import shap
    from sklearn.inspection import permutation_importance

    x, y, test_x, test_y = load_arrays(job, "train_x", "train_y", "test_x", "test_y")
    peer = create_peer(job)
    peer.fit(x, y)
    explainer = shap.TreeExplainer(peer.model, feature_perturbation="tree_path_dependent")
    rows, repeats = test_x[: int(job["explained_rows"])], int(job["repeats"])
    return {
        "shap": measure_time(lambda: explainer.shap_values(rows, check_additivity=False)),
        "permutation": measure_time(
            lambda: permutation_importance(peer.model, test_x, test_y, n_repeats=repeats)
        ),
        "leaves": sum(int(tree.get_n_leaves()) for tree in peer.model.estimators_),
    }


def list_search_settings(job: Job) -> dict[str, Any]:
    return {"grid": list_settings(job, *load_arrays(job, "train_x", "train_y"))}


def measure_search(job: Job) -> dict[str, Any]:
    x, y, test_x, test_y = load_arrays(job, "train_x", "train_y", "test_x", "test_y")
    # The warm-up starts the worker processes of `GridSearchCV`.
    row_count = int(job["warm_up_rows"])
    run_search(job | {"trees": "1"}, x[:row_count], y[:row_count])
    start = time.perf_counter()
    model = run_search(job, x, y)
    return {"search": time.perf_counter() - start, "score": float(model.score(test_x, test_y))}


def measure_frames(job: Job) -> dict[str, Any]:
    from . import frames_worker

    return frames_worker.measure_frames(job)


def measure_read(job: Job) -> dict[str, Any]:
    import polars

    return {"read": measure_time(lambda: polars.read_csv(job["csv"]))}


MEASURES = {
    "forest": measure_forest,
    "batches": measure_batches,
    "tree": measure_tree,
    "file": measure_file,
    "read": measure_read,
    "explain": measure_explain,
    "settings": list_search_settings,
    "search": measure_search,
    "frames": measure_frames,
}


def main() -> None:
    job = dict(argument.split("=", 1) for argument in sys.argv[1:])
    try:
        result = MEASURES[job["measure"]](job)
    except UnsupportedJob as reason:
        result = {"unsupported": str(reason)}
    print(json.dumps(result), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
