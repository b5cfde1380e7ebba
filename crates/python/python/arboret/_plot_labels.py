"""The text of the nodes and edges that `plot_tree` draws."""

import textwrap
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np

from ._export_json import Record, TreeDescription, route_categories

_MAX_LISTED_CATEGORIES = 6
_LINE_WIDTH = 36
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Branch:
    """An edge to a child, and the categories of each tested feature that can reach the child."""

    child: int
    label: str
    categories: dict[int, list[str]]


@dataclass(frozen=True)
class Labeler:
    """Formats the nodes of `tree`, a `tree_`. The last fields are options of `plot_tree`."""

    tree: Any
    description: TreeDescription
    criterion: str
    is_classifier: bool
    feature_names: list[str]
    class_names: list[str] | None
    #: The index of the class that each node predicts.
    class_indices: Any
    label: str
    impurity: bool
    node_ids: bool
    proportion: bool
    precision: int

    def describe_split(
        self, index: int, categories: dict[int, list[str]]
    ) -> tuple[str | None, list[Branch]]:
        """The test and the branches of a node. Only the branches of a multiway split have labels.

        `categories` holds those that can reach the node, for each feature that an ancestor tests.
        """
        node = self.description.nodes[index]
        if "children" not in node:
            return None, []
        feature_index = int(self.tree.feature[index])
        feature = self.description.features[feature_index]
        name = _escape_text(self.feature_names[feature_index])
        children = node["children"]
        if len(children) == 2:
            children = [int(self.tree.children_left[index]), int(self.tree.children_right[index])]
        if "levels" not in feature:
            test = self._format_threshold_test(name, node, feature["kind"])
            return test, [Branch(child, "", categories) for child in children]

        reachable = {*categories.get(feature_index, list(feature["levels"]))}
        groups: dict[int, list[str]] = {child: [] for child in children}
        routes = route_categories(node, feature["levels"])
        for category, child in zip(feature["levels"], routes, strict=True):
            if category in reachable:
                groups[child].append(category)
        is_multiway = len(children) > 2
        branches = [
            Branch(
                child,
                _list_categories(group) if is_multiway else "",
                categories | {feature_index: group},
            )
            for child, group in groups.items()
        ]
        left, right = groups[children[0]], groups[children[1]]
        if is_multiway:
            return name, branches
        if not left or not right:
            return f"{name} is {'not ' if left else ''}missing", branches
        if feature["kind"] == "ordinal" and node["test"] == "threshold":
            return f"{name} <= {_escape_text(left[-1])}", branches
        if len(left) == 1:
            return f"{name} = {_escape_text(left[0])}", branches
        if len(right) == 1:
            return f"{name} != {_escape_text(right[0])}", branches
        operator, listed = ("not in", right) if len(right) < len(left) else ("in", left)
        return _wrap_text(f"{name} {operator} {{{_list_categories(listed)}}}"), branches

    def format_node(self, index: int, test: str | None) -> str:
        """The text of a node's box."""
        has_labels = self.label == "all" or (self.label == "root" and index == 0)
        tree, lines = self.tree, []

        def add_line(prefix: str, text: str) -> None:
            lines.append(prefix + text if has_labels else text)

        if self.node_ids:
            add_line("node ", f"#{index}")
        if test is not None:
            lines.append(test)
        if self.impurity and tree.n_node_samples[index] > 0:
            add_line(f"{self.criterion} = ", self._format_number(tree.impurity[index]))
        name, sizes = self._node_sizes
        size = self._format_number(sizes[index]).removesuffix(".0")
        add_line(f"{name} = ", f"{100 * sizes[index] / sizes[0]:.1f}%" if self.proportion else size)
        add_line("value = ", self._format_value(index))
        if self.class_names is not None:
            add_line("class = ", _escape_text(self.class_names[self.class_indices[index]]))
        return "\n".join(lines)

    @cached_property
    def _node_sizes(self) -> tuple[str, Any]:
        """Row counts, or weights where the counts would include each fractional instance."""
        rows, weights = self.tree.n_node_samples, self.tree.weighted_n_node_samples
        is_fractional = self.description.nodes[0].get("missing_child", 0) is None
        if is_fractional and not np.array_equal(rows, weights):
            return "weight", weights
        return "samples", rows

    def _format_value(self, index: int) -> str:
        """Class weights or proportions, with a line for each output; or the predicted values."""
        values = self.tree.value[index]
        if not self.is_classifier:
            text = ", ".join(map(self._format_number, values[:, 0]))
            return text if len(values) == 1 else _wrap_text(f"[{text}]")
        if not self.proportion:
            values = values * self.tree.weighted_n_node_samples[index]
        is_integral = not self.proportion and np.allclose(values, values.round(), 1e-12, 1e-9)
        format_amount = "{:.0f}".format if is_integral else self._format_number
        lines = [
            _wrap_text(f"[{', '.join(map(format_amount, row[:class_count]))}]")
            for row, class_count in zip(values, self.tree.n_classes, strict=True)
        ]
        return lines[0] if len(lines) == 1 else "[" + "\n".join(lines) + "]"

    def _format_threshold_test(self, name: str, node: Record, kind: str) -> str:
        if node["test"] == "is-missing":
            return f"{name} is not missing"
        threshold = node["threshold"]
        if kind == "number":
            return f"{name} <= {self._format_number(threshold)}"
        instant = _EPOCH + timedelta(**{"days" if kind == "date" else "seconds": threshold})
        value = {"date": instant.date(), "time": instant.time()}.get(kind, instant)
        return f"{name} <= {value}"

    def _format_number(self, value: float) -> str:
        # Adding 0.0 converts -0.0 to 0.0.
        return str(round(float(value), self.precision) + 0.0)


def _list_categories(categories: list[str]) -> str:
    names = [_escape_text(category) for category in categories]
    if len(names) > _MAX_LISTED_CATEGORIES:
        shown_count = _MAX_LISTED_CATEGORIES - 1
        names[shown_count:] = [f"… {len(names) - shown_count} more"]
    return ", ".join(names)


def _escape_text(text: str) -> str:
    """Replaces each control character with its escape sequence, such as `\\n`."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _wrap_text(text: str) -> str:
    return textwrap.fill(text, _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
