"""The base class of the classifiers, which maps labels to and from the model's class codes."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length

from . import _core
from ._base import ClassNames, Estimator, Targets
from ._columns import Column, convert_array
from ._decision import Costs, Threshold, describe_decision
from ._input import Floats
from ._labels import (
    ClassWeight,
    compute_row_factors,
    factorize_text,
    format_label,
    get_label_type,
    name_class_weights,
    parse_labels,
)
from ._scoring import resolve_metric
from ._targets import is_integer_vector, list_output_slices, split_targets, stack_labels

#: The parameters that map class labels to weights.
_WEIGHT_PARAMETERS = ("class_weight", "gini_weights")


class Classifier(ClassifierMixin, Estimator):
    """The methods of a classifier."""

    #: The sorted labels; with several targets, a list of those of each.
    classes_: Any
    class_weight: ClassWeight
    #: The model's output index for each label in `classes_`; None if the model's are sorted.
    _class_codes: NDArray[np.intp] | None = None
    #: The class names of each target of a path or a stream, in the model's order.
    _table_class_names: list[list[str]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_model" in state and "_class_codes" not in state:
            # Version 0.1.0 left `classes_` of a loaded model in the model's order.
            self._set_classes(self._list_classes())

    def predict(
        self, X: Any, *, decision_threshold: Threshold = None, costs: Costs = None
    ) -> NDArray[Any]:
        """The class of each row, with a column for each target if several.

        It is the most probable class, unless the estimator has a `decision_threshold` or `costs`.
        The arguments of those names replace the estimator's rule for this call.
        """
        x = self._convert_features(X)
        if decision_threshold is None and costs is None:
            codes = self._model.predict_codes(x, self._count_threads())
        else:
            decision = self._create_decision(decision_threshold, costs)
            codes = _core.predict_with_rule(self._model, x, decision, self._count_threads())
        if self.n_outputs_ == 1 and self._class_codes is None:
            return self.classes_[codes]
        return self._decode_labels(codes.reshape(self.n_outputs_, -1))

    def predict_proba(self, X: Any) -> Any:
        """The probability of each of `classes_` for each row; with several targets, a list."""
        probabilities = self._sort_classes(self._predict_outputs(X))
        if self.n_outputs_ == 1:
            return probabilities
        slices = list_output_slices(self._model.output_widths)
        return [probabilities[:, columns].copy() for columns in slices]

    def predict_log_proba(self, X: Any) -> Any:
        """The logarithm of `predict_proba`."""
        probabilities = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return np.log(probabilities) if self.n_outputs_ == 1 else [*map(np.log, probabilities)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The fraction of rows in which every target is correct.

        A loaded model reads the labels as the command line does.
        """
        model = self._get_fitted_model()
        if not self._is_loaded and self.n_outputs_ == 1:
            return super().score(X, y, sample_weight)
        x, arrays = self._convert_features(X), split_targets(y, self)
        codes = _core.encode_targets(model, self._convert_targets(arrays, reset=False)[0])
        predicted = model.predict_codes(x, self._count_threads()).reshape(self.n_outputs_, -1).T
        weights = super()._compute_weights(arrays, sample_weight)
        check_consistent_length(predicted, codes, weights)
        has_label = ~np.isnan(codes).any(axis=1)
        is_correct = (codes == predicted).all(axis=1)[has_label]
        weights = None if weights is None else weights[has_label]
        return accuracy_score(np.ones_like(is_correct), is_correct, sample_weight=weights)

    def choose_threshold(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        scoring: str | None = None,
        costs: Costs = None,
        positive_class: Any = None,
    ) -> Self:
        """Sets `decision_threshold` to the best one for these rows, with no refit.

        A forest scores its training table out of bag. Other rows must be held out from training.
        The objective is `scoring`, which is "accuracy" or "balanced_accuracy", or else the mean of
        `costs`. With neither, it is the estimator's own `costs`, which the threshold replaces, or
        else balanced accuracy. The threshold applies to `positive_class`, or to `positive_class_`.
        """
        if scoring is not None and costs is not None:
            raise ValueError("scoring and costs cannot both be set")
        if scoring is None and costs is None:
            costs = vars(self).get("costs")
        data = self._convert_labelled(X, y, sample_weight)
        model = _core.choose_threshold(
            self._model,
            data,
            self._find_class_name(positive_class),
            resolve_metric(scoring) or "balanced_accuracy",
            self._create_decision(None, costs),
            self._count_threads(),
        )
        self._update_oob_score(model, data)
        parameters = describe_decision(model, self._map_names_to_labels())
        return self._set_model(model)._set_supported_parameters(parameters)

    @property
    def positive_class_(self) -> Any:
        """The class of `decision_threshold`, or else the minority of two classes, or else None."""
        code = self._get_fitted_model().positive_class
        return None if code is None else self._list_labels_by_code()[0][code]

    @property
    def n_classes_(self) -> int | list[int]:
        """The number of classes; with several targets, that of each."""
        counts = [len(labels) for labels in self._list_classes()]
        return counts if len(counts) > 1 else counts[0]

    def _list_classes(self) -> list[NDArray[Any]]:
        """The sorted labels of each target."""
        return self.classes_ if isinstance(self.classes_, list) else [self.classes_]

    def _set_classes(self, labels_by_code: list[NDArray[Any]]) -> None:
        """Sorts each target's labels into `classes_`, as scikit-learn's scorers require."""
        orders = [np.argsort(labels) for labels in labels_by_code]
        classes = [labels[order] for labels, order in zip(labels_by_code, orders, strict=True)]
        self.classes_ = classes if len(classes) > 1 else classes[0]
        slices = list_output_slices([len(order) for order in orders])
        codes = np.concatenate(
            [order + outputs.start for order, outputs in zip(orders, slices, strict=True)]
        )
        if not np.array_equal(codes, np.arange(len(codes))):
            self._class_codes = codes

    def _describe_table(self, feature_names: list[str], classes: ClassNames) -> None:
        super()._describe_table(feature_names, classes)
        self._set_classes([parse_labels(*target) for target in classes])
        self._table_class_names = [names for names, _ in classes]

    def _list_labels_by_code(self) -> list[NDArray[Any]]:
        """The labels of each target, in the model's order."""
        classes, codes = self._list_classes(), self._class_codes
        if codes is None:
            return classes
        slices = list_output_slices([len(labels) for labels in classes])
        pairs = zip(classes, slices, strict=True)
        return [labels[np.argsort(codes[outputs])] for labels, outputs in pairs]

    def _decode_labels(self, codes_by_target: Iterable[NDArray[np.intp]]) -> NDArray[Any]:
        """The labels of the model's class codes, in the shape of `predict`."""
        pairs = zip(self._list_labels_by_code(), codes_by_target, strict=True)
        return stack_labels([labels[codes] for labels, codes in pairs])

    def _sort_classes(self, values: Floats) -> Floats:
        return values if self._class_codes is None else values[..., self._class_codes]

    def _list_class_names(self) -> list[list[str]]:
        """The name of each code of each target, in the model or in the one being fitted."""
        if self.__sklearn_is_fitted__():
            return [names for names, _ in self._model.target_classes]
        if self._is_loaded:
            return self._table_class_names
        return [[format_label(label) for label in labels] for labels in self._list_classes()]

    def _map_names_to_labels(self) -> dict[str, Any]:
        """The label of each class name of any target."""
        pairs = zip(self._list_class_names(), self._list_labels_by_code(), strict=True)
        return {
            name: label
            for names, labels in pairs
            for name, label in zip(names, labels.tolist(), strict=True)
        }

    def _map_labels_to_names(self) -> dict[Any, str]:
        names_by_label = {label: name for name, label in self._map_names_to_labels().items()}
        return {label: names_by_label[label] for label in self._list_classes()[0].tolist()}

    def _select_class_indices(self, probabilities: Floats) -> NDArray[np.intp]:
        """The index in `classes_` that the decision rule selects for each row of probabilities."""
        if not _core.describe_decision_rule(self._model):
            return probabilities.argmax(axis=1)
        indices_by_code = np.argsort(self._sort_classes(np.arange(len(self.classes_), dtype=float)))
        return indices_by_code[_core.select_classes(self._model, probabilities[:, indices_by_code])]

    def _read_model_parameters(self) -> dict[str, Any]:
        settings, labels_by_name = super()._read_model_parameters(), self._map_names_to_labels()
        for key in _WEIGHT_PARAMETERS:
            if isinstance(weights := settings.get(key), list):
                settings[key] = {labels_by_name[name]: weight for name, weight in weights}
        return self._align_constraints(settings) | describe_decision(self._model, labels_by_name)

    def _collect_settings(self) -> dict[str, Any]:
        settings = super()._collect_settings()
        if isinstance(self.class_weight, list):
            settings["class_weight"] = None  # `_compute_weights` has applied it.
        for key in _WEIGHT_PARAMETERS:
            if isinstance(weights := settings.get(key), dict):
                settings[key] = name_class_weights(weights, self._map_names_to_labels())
        return self._align_constraints(settings)

    def _align_constraints(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Reverses the constraints if the model's second class is not `classes_[1]`."""
        if self._class_codes is not None and (signs := settings.get("monotonic_cst")):
            settings["monotonic_cst"] = {name: -sign for name, sign in signs.items()}
        return settings

    def _compute_weights(self, arrays: list[NDArray[Any]], sample_weight: Any) -> Floats | None:
        """Multiplies in a `class_weight` that has a dict for each target, which no model stores."""
        weights = super()._compute_weights(arrays, sample_weight)
        if not isinstance(self.class_weight, list):
            return weights
        factors = compute_row_factors(self.class_weight, arrays)
        check_consistent_length(factors, weights)
        return factors if weights is None else factors * weights

    def _convert_targets(self, arrays: list[NDArray[Any]], reset: bool) -> Targets:
        text_targets = [factorize_text(array) for array in arrays]
        if not self._is_loaded:
            for array, text in zip(arrays, text_targets, strict=True):
                # Text labels are always discrete, so their codes give the same result sooner.
                values = array if text is None else text[1]
                # Of integers, the check only warns if over half of them are distinct.
                if not is_integer_vector(values) or 2 * len(np.unique(values)) > len(values):
                    check_classification_targets(values)
        if not reset:
            return [convert_array(array) for array in arrays], None, None
        encoded = [
            text or np.unique(array, return_inverse=True)
            for array, text in zip(arrays, text_targets, strict=True)
        ]
        self._set_classes([labels for labels, _ in encoded])
        # The encoder holds one label type. If they differ, each is inferred from the class names.
        label_type, *other_types = {get_label_type(labels) for labels, _ in encoded}
        columns = [Column("numpy", codes) for _, codes in encoded]
        return columns, self._list_class_names(), None if other_types else label_type
