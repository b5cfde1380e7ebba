"""Reads one tree of a model from its JSON export, which has the categories that `tree_` lacks."""

import json
from dataclasses import dataclass
from typing import Any, TypeAlias

from . import _core

#: A column or a node, with the keys that docs/exporting.md lists.
Record: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class TreeDescription:
    """A tree's features, missing markers and nodes. Nodes have the indices of `tree_`."""

    features: list[Record]
    markers: dict[str, list[str]]
    nodes: list[Record]


def describe_tree(model: _core.Model, index: int = 0) -> TreeDescription:
    """The tree at `index` of `model`."""
    document = json.loads(_core.export(model, "json", index, {}))
    [tree] = document["trees"]
    return TreeDescription(document["features"], document["encoder"]["markers"], tree["nodes"])


def route_categories(node: Record, categories: list[str]) -> list[int]:
    """The child of `node` that each of its feature's `categories` reaches."""
    children = node["children"]
    match node["test"]:
        case "each-level":
            return children
        case "each-listed-level":
            listed_children = dict(zip(node["levels"], children[:-1], strict=True))
            return [listed_children.get(category, children[-1]) for category in categories]
        case "threshold":
            return [children[code > node["threshold"]] for code in range(len(categories))]
        case "levels":
            listed, child = set(node["levels"]), node["levels_child"]
            other_child = children[child == children[0]]
            return [child if category in listed else other_child for category in categories]
    return [children[0]] * len(categories)
