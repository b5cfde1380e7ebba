"""Each Python library behind one interface. Only the one in use is imported."""

import importlib
import logging
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Job = dict[str, str]


class UnsupportedJob(Exception):
    """The library does not support the job, or would delegate it to another library."""


class ScikitLearn:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.predict_options: dict[str, Any] = {}
        family = "ExtraTrees" if job.get("model") == "extra-trees" else "RandomForest"
        task = "Classifier" if job["task"] == "classification" else "Regressor"
        if "quantiles" in job:
            task = "QuantileRegressor"
        self.model = getattr(self.import_module(), family + task)(
            n_estimators=int(job["trees"]),
            max_features=int(job["features"]),
            max_depth=int(job["max_depth"]) if "max_depth" in job else None,
            min_samples_leaf=int(job.get("min_samples_leaf", 1)),
            bootstrap="model" not in job,
            oob_score="oob" in job,
            n_jobs=int(job["threads"]),
            random_state=0,
            **{key: job[key] for key in ("criterion", "class_weight") if key in job},
        )
        if "monotonic" in job:
            self.model.set_params(monotonic_cst=list(map(int, job["monotonic"].split(","))))
        if "quantiles" in job:
            self.predict_options = {"quantiles": list(map(float, job["quantiles"].split(",")))}

    def import_module(self) -> Any:
        from sklearn import ensemble

        return ensemble

    def fit(self, x: Array, y: Array, weights: Array | None = None) -> None:
        self.model.fit(x, y, sample_weight=weights)

    def predict_proba(self, x: Array) -> object:
        return self.model.predict_proba(x)

    def predict(self, x: Array) -> Array:
        return np.asarray(self.model.predict(x, **self.predict_options))

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            pickle.dump(self.model, file, pickle.HIGHEST_PROTOCOL)

    def load(self, path: Path) -> object:
        with path.open("rb") as file:
            return pickle.load(file)


class Arboret(ScikitLearn):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        if job.get("model") == "cart":
            self.model = self.import_module().DecisionTreeClassifier(random_state=0)
        if "defaults" in job:
            self.model.set_params(shrinkage="auto", oob_score=True)

    def import_module(self) -> Any:
        return importlib.import_module("arboret")


class QuantileForest(ScikitLearn):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        # By default a leaf keeps one row, which equals Meinshausen's method only in a full tree.
        if "min_samples_leaf" in job:
            self.model.set_params(max_samples_leaf=None)

    def import_module(self) -> Any:
        return importlib.import_module("quantile_forest")


class OnnxRuntime(ScikitLearn):
    """scikit-learn's forest, converted once and kept beside the input, as converting is slow."""

    def fit(self, x: Array, y: Array, weights: Array | None = None) -> None:
        import onnxruntime

        path = Path(self.job["directory"], f"{self.job['trees']}x{self.job['features']}.onnx")
        if not path.exists():
            from skl2onnx import to_onnx

            super().fit(x, y, weights)
            plain = {"zipmap": False} if self.job["task"] == "classification" else None
            temporary_path = path.with_suffix(".part")
            temporary_path.write_bytes(
                to_onnx(self.model, x[:1], options=plain).SerializeToString()
            )
            temporary_path.rename(path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(self.job["threads"])
        self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self.outputs = [output.name for output in self.session.get_outputs()]

    def predict_proba(self, x: Array) -> object:
        return self.session.run(self.outputs[1:], {"X": x})

    def predict(self, x: Array) -> Array:
        return np.asarray(self.session.run(self.outputs[:1], {"X": x})[0])


class OneDal(ScikitLearn):
    """The extension delegates unsupported jobs to scikit-learn, and only logs that."""

    def import_module(self) -> Any:
        from sklearnex import ensemble

        self.native_calls = 0
        log = logging.getLogger("sklearnex")
        log.setLevel(logging.INFO)
        log.filters = [self.inspect_log_record]
        return ensemble

    def inspect_log_record(self, record: logging.LogRecord) -> bool:
        if "fallback" in record.getMessage():
            raise UnsupportedJob(record.getMessage())
        self.native_calls += "running accelerated version" in record.getMessage()
        return False

    def predict(self, x: Array) -> Array:
        predictions = super().predict(x)
        if self.native_calls < 2:
            raise SystemExit("oneDAL did not report a native fit and prediction")
        # Logging every call would slow small batches.
        logging.getLogger("sklearnex").setLevel(logging.WARNING)
        return predictions


class Ydf:
    """Its only classification criterion is entropy."""

    def __init__(self, job: Job) -> None:
        if job.get("model") == "extra-trees":
            raise UnsupportedJob("it has no extra trees")
        if unsupported := sorted(job.keys() & {"sparse", "monotonic", "targets"}):
            raise UnsupportedJob(f"its random forest has no option {unsupported[0]!r}")
        if job.get("criterion") in ("poisson", "absolute_error"):
            raise UnsupportedJob(f"its random forest has no criterion {job['criterion']!r}")
        import ydf

        ydf.verbose(0)
        self.job = job
        self.classify = job["task"] == "classification"
        self.categories = int(job.get("categories", 0))
        self.learner = ydf.RandomForestLearner(
            label="y",
            task=ydf.Task.CLASSIFICATION if self.classify else ydf.Task.REGRESSION,
            weights="w" if job.keys() & {"weighted", "class_weight"} else None,
            features=[(f"c{index}", ydf.Semantic.CATEGORICAL) for index in range(self.categories)]
            or None,
            include_all_columns=True,
            max_vocab_count=-1,
            min_vocab_frequency=1,
            num_trees=int(job["trees"]),
            num_candidate_attributes=int(job["features"]),
            # In YDF the root has depth 1.
            max_depth=int(job["max_depth"]) + 1 if "max_depth" in job else -1,
            min_examples=int(job.get("min_samples_leaf", 1)),
            bootstrap_training_dataset="model" not in job,
            compute_oob_performances="oob" in job,
            num_threads=int(job["threads"]),
            random_seed=0,
        )

    def convert_columns(self, x: Array) -> dict[str, Array]:
        codes = {f"c{index}": x[:, index].astype(np.int32) for index in range(self.categories)}
        return codes | {"x": x[:, self.categories :]}

    def fit(self, x: Array, y: Array, weights: Array | None = None) -> None:
        if "class_weight" in self.job:
            weights = len(y) / np.bincount(y)[y]
        given = {"y": y} if weights is None else {"y": y, "w": weights}
        self.model: Any = self.learner.train(self.convert_columns(x) | given)

    def predict_proba(self, x: Array) -> object:
        return self.model.predict(self.convert_columns(x), num_threads=int(self.job["threads"]))

    def predict(self, x: Array) -> Array:
        outputs = np.asarray(self.predict_proba(x))
        if not self.classify:
            return outputs
        # Of two classes, only the second one's probability is given.
        class_indices = outputs.argmax(axis=1) if outputs.ndim == 2 else (outputs > 0.5).astype(int)
        return np.asarray(np.array(self.model.label_classes(), dtype=int)[class_indices])

    def save(self, path: Path) -> None:
        self.model.save(str(path))

    def load(self, path: Path) -> object:
        import ydf

        return ydf.load_model(str(path))


class SnapMl(ScikitLearn):
    """`compress_trees` selects its fastest prediction, and changes no result."""

    def __init__(self, job: Job) -> None:
        import snapml

        self.job, self.predict_options = job, {}
        task = "Classifier" if job["task"] == "classification" else "Regressor"
        self.model = getattr(snapml, f"RandomForest{task}")(
            n_estimators=int(job["trees"]),
            max_features=int(job["features"]),
            n_jobs=int(job["threads"]),
            random_state=0,
            compress_trees=True,
        )


Peer = ScikitLearn | Ydf
PEERS: dict[str, Callable[[Job], Peer]] = {
    "python": Arboret,
    "onnxruntime": OnnxRuntime,
    "onedal": OneDal,
    "quantile-forest": QuantileForest,
    "scikit-learn": ScikitLearn,
    "snapml": SnapMl,
    "ydf": Ydf,
}
