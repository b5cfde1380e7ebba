"""The estimator methods that scikit-learn does not have."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any, Literal, Self, overload

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils import Bunch

from . import _core
from ._base import Estimator
from ._classifier import Classifier
from ._columns import get_column_names
from ._decision import Costs, Threshold
from ._input import Floats
from ._labels import format_label, parse_labels
from ._matching import find_feature_indices
from ._scoring import create_shuffled_splits, resolve_folds, resolve_metric, select_fold_rows
from ._shap_values import ShapValues
from ._tables import create_unsupported_error, is_streamed

_TUNED_PARAMETERS = ("max_depth", "max_features", "min_samples_leaf", "shrinkage", "calibrate")
PRUNING_PARAMETERS = ("pruning", "ccp_alpha", "confidence", "subtree_raising")
TextFormat = Literal["text", "rules", "dot", "svg", "json"]


class Extras(Estimator):
    """Tuning, explanations and exports."""

    def tune(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        scoring: str | None = None,
        cv: Any = None,
        groups: Any = None,
    ) -> Self:
        """Selects parameters, sets them and fits. `tuning_` lists the trials.

        A tree gets `max_depth` and `min_samples_leaf` by cross-validation, in place of pruning.
        A forest gets `max_features`, `min_samples_leaf`, `calibrate` and, unless it is already a
        number, `shrinkage`. It is scored out of bag unless `cv` is given.

        `scoring` is the name of a metric, such as "auc" or "neg_log_loss". `cv` is a number of
        shuffled folds, a splitter, which takes `groups`, or pairs of training and test indices.
        """
        if is_streamed(X, y):
            raise create_unsupported_error("tune")
        if self.memory_limit is not None:
            raise ValueError(f"memory_limit is {self.memory_limit!r}, but must be None for tune")
        metric, folds = resolve_metric(scoring), resolve_folds(cv, X, y, groups)
        has_threshold = getattr(self, "decision_threshold", None) is not None
        if has_threshold and metric in ("accuracy", "balanced_accuracy"):
            raise ValueError(
                f"scoring is {scoring!r}, which scores the most probable class and would ignore "
                'decision_threshold; use "brier" or "auc", and then choose_threshold'
            )
        job = replace(self._create_job(X, y, sample_weight), metric=metric, folds=folds)
        if job.settings.get("shrinkage", 0) is None:
            job.settings["shrinkage"] = "auto"
        if isinstance(folds, int) and "n_estimators" in job.settings:
            # Given only a number of folds, the library scores a forest out of bag.
            seed = job.settings["random_state"]
            job.folds = create_shuffled_splits(folds, y, is_classifier(self), seed)
        settings, trials = _core.tune(job)
        sign = -1 if scoring is not None and scoring.startswith("neg") else 1
        self.tuning_ = [
            {key: value for key, value in trial.items() if value is not None}
            | {"score": sign * trial["score"]}
            for trial in trials
        ]
        selected = {
            name: settings[name]
            for name in (*_TUNED_PARAMETERS, *PRUNING_PARAMETERS)
            if name in settings
        }
        return self._set_supported_parameters(selected).fit(X, y, sample_weight)

    def to_sklearn(self) -> Any:
        """The fitted scikit-learn estimator with the same trees and predictions.

        shap, treelite, skl2onnx and dtreeviz accept it. A `ValueError` gives the reason if the
        installed scikit-learn cannot express the model. A quantile forest becomes an ordinary
        forest, which predicts the mean.
        """
        # Importing scikit-learn's ensembles is slow, and only this method needs them.
        from ._to_sklearn import convert_estimator

        return convert_estimator(self)

    def shap_values(self, X: Any) -> ShapValues:
        """Exact TreeSHAP `contributions` by row, feature and output, and the `base` they add to.

        An output is a class or a numeric target. A regressor of one target has no such axis.
        The result's `to_explanation()` gives a `shap.Explanation`. A calibrated classifier's
        contributions explain the trees' mean probability, before calibration.
        """
        x = self._convert_features(X)
        base, values = _core.shap(self._model, x, self._count_threads())
        result = ShapValues(
            base=self._arrange_outputs(np.array(base)), contributions=self._arrange_outputs(values)
        )
        names = get_column_names(X) if self._is_loaded else None
        columns = None if names is None else find_feature_indices(self._model, names)
        feature_names = [name for name, _ in self._model.features]
        return result._describe(X, columns, feature_names, self._list_output_names())

    def find_leading_reasons(self, X: Any, top: int = 3, *, positive_class: Any = None) -> Bunch:
        """Each row's `top` features by SHAP value, for a single target.

        `features`, `feature_values` and `contributions` have a column for each reason, in
        descending order of contribution to a class, or of its magnitude in regression. A missing
        value is None. A row's `total` is its `base` plus the contributions of all features.
        A classifier's `classes` has each row's explained class: `positive_class`, or else
        `positive_class_`, or else the predicted class.
        """
        x, name = self._convert_features(X), self._find_class_name(positive_class)
        rows = _core.find_leading_reasons(self._model, x, name, top, self._count_threads())
        features = self._model.features
        names = np.array([name for name, _ in features], object)
        is_number = np.array([kind == "number" for _, kind in features])
        cells = np.array([row[3] for row in rows], object)
        cells = cells.reshape(len(rows), min(top, len(features)), 4)
        indices, numbers, texts, contributions = np.moveaxis(cells, 2, 0)
        indices = indices.astype(np.intp)
        result = Bunch(
            features=names[indices],
            feature_values=np.where(is_number[indices] & texts.astype(bool), numbers, texts),
            contributions=contributions.astype(np.float64),
            base=np.array([row[1] for row in rows]),
            total=np.array([row[2] for row in rows]),
        )
        if isinstance(self, Classifier):
            result.classes = self._decode_labels([np.array([row[0] for row in rows], np.intp)])
        return result

    def importances(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        method: Literal["permutation", "oob_permutation", "corrected"] = "permutation",
        n_repeats: int = 5,
        random_state: int = 0,
        scoring: str | None = None,
        cv: Any = None,
        groups: Any = None,
    ) -> Bunch:
        """Each feature's `mean` importance and its `spread`, and the kind of `rows` scored.

        `permutation` is out of bag on a forest's training table, and warns if it must score
        training rows. The other methods take only a forest's training table.

        A permutation importance is how much worse the metric `scoring` becomes. With `cv` and
        `groups`, as in `tune`, a clone is fitted for each fold and scored on its test rows, and
        `spread` is the standard deviation over the folds.
        """
        options = method, resolve_metric(scoring), n_repeats, random_state
        if (folds := resolve_folds(cv, X, y, groups)) is None:
            data = self._convert_labelled(X, y, sample_weight)
            mean, spread, rows = _core.importances(
                self._model, data, options, self._count_threads()
            )
            return Bunch(mean=np.array(mean), spread=np.array(spread), rows=rows)
        if method != "permutation":
            raise ValueError(f"method is {method!r}, but must be 'permutation' with cv")
        if isinstance(folds, int):
            folds = create_shuffled_splits(folds, y, is_classifier(self), random_state)
        means = []
        for training, test in select_fold_rows(folds, X, y, sample_weight):
            fitted = clone(self).fit(*training)
            data = fitted._convert_labelled(*test)
            means.append(_core.importances(fitted._model, data, options, self._count_threads())[0])
        return Bunch(mean=np.mean(means, 0), spread=np.std(means, 0), rows="cross-validated")

    def partial_dependence(self, X: Any, feature: str | int, grid_resolution: int = 20) -> Bunch:
        """The `average` output over X at each point of a feature's `grid`."""
        x = self._convert_features(X)
        kinds = dict(self._model.features)
        name = feature if isinstance(feature, str) else list(kinds)[feature]
        grid, labels, average = _core.partial_dependence(
            self._model, x, name, grid_resolution, self._count_threads()
        )
        points = np.array(grid if kinds[name] == "number" else labels)
        if kinds[name] == "boolean" and {label.lower() for label in labels} <= {"false", "true"}:
            points = parse_labels(labels, "boolean")
        return Bunch(grid=points, average=self._arrange_outputs(average))

    @overload
    def export(
        self,
        format: TextFormat,
        *,
        tree: int | None = ...,
        max_depth: int | None = ...,
        decision_threshold: Threshold = ...,
        costs: Costs = ...,
    ) -> str: ...
    @overload
    def export(
        self,
        format: Literal["sql"],
        *,
        tree: int | None = ...,
        proba: bool = ...,
        keep: Iterable[str] | None = ...,
        table: str | None = ...,
        dialect: Literal["sqlite", "duckdb", "postgres"] | None = ...,
        report_unknown: bool = ...,
        decision_threshold: Threshold = ...,
        costs: Costs = ...,
    ) -> str: ...
    @overload
    def export(
        self,
        format: Literal["onnx"],
        *,
        tree: int | None = ...,
        decision_threshold: Threshold = ...,
        costs: Costs = ...,
    ) -> bytes: ...
    def export(
        self,
        format: str,
        *,
        tree: int | None = None,
        max_depth: int | None = None,
        proba: bool = False,
        keep: Iterable[str] | None = None,
        table: str | None = None,
        dialect: str | None = None,
        report_unknown: bool = False,
        decision_threshold: Threshold = None,
        costs: Costs = None,
    ) -> str | bytes:
        """The model, or its `tree` of this index, in another format.

        `max_depth` truncates a drawing, and `decision_threshold` or `costs` replaces the
        estimator's decision rule. The other options are those of the SQL query.
        """
        options: dict[str, Any] = {
            "max_depth": max_depth,
            "proba": proba or None,
            "keep": None if keep is None else [keep] if isinstance(keep, str) else list(keep),
            "table": table,
            "dialect": dialect,
            "report_unknown": report_unknown or None,
        }
        options = {name: value for name, value in options.items() if value is not None}
        exported = _core.export(
            self._override_decision(decision_threshold, costs), format, tree, options
        )
        return exported if format == "onnx" else exported.decode()

    def report(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        positive_class: Any = None,
        scoring: str | None = None,
        decision_threshold: Threshold = None,
        costs: Costs = None,
    ) -> str:
        """An HTML page on the model, scored out of bag on its training rows or on other rows.

        The curves describe `positive_class`, and the metric `scoring` leads the scores.
        `decision_threshold` or `costs` replaces the estimator's decision rule.
        """
        if positive_class is not None and isinstance(decision_threshold, Real):
            decision_threshold = {positive_class: float(decision_threshold)}
        model = self._override_decision(decision_threshold, costs)
        if self.n_outputs_ > 1:
            raise ValueError(
                f"report needs a single target, but n_outputs_ is {self.n_outputs_}; fit an "
                "estimator on one column of y"
            )
        data = None if X is None else self._convert_labelled(X, y, sample_weight)
        name, metric = self._find_class_name(positive_class), resolve_metric(scoring)
        return _core.report(model, data, name, metric, self._count_threads())

    def _arrange_outputs(self, values: Floats) -> Any:
        """Orders the last axis as `classes_`, or removes it for a regressor of one target."""
        if is_classifier(self):
            return self._sort_classes(values)
        return values if self.n_outputs_ > 1 else values.T[0].T

    def _list_output_names(self) -> list[str] | None:
        """A name for each index of the last axis of `_arrange_outputs`."""
        targets = self._model.target_names
        if not isinstance(self, Classifier):
            return targets if len(targets) > 1 else None
        prefixes = [f"{target}=" for target in targets] if len(targets) > 1 else [""]
        pairs = zip(prefixes, self._list_classes(), strict=True)
        return [prefix + format_label(label) for prefix, labels in pairs for label in labels]
