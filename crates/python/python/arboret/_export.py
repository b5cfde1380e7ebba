"""scikit-learn's two export functions."""

import os
import re
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import IO, Any

from sklearn.base import is_classifier

from . import _core
from ._plot_colors import compute_fills, format_color, select_text_color
from ._tree import SingleTree

#: A node's line of DOT. The label is one quoted string, so the last `fillcolor` is the attribute.
_NODE_FILL = re.compile(r'^((\d+) \[label=.*, )fillcolor="#[0-9a-f]{6}"', re.MULTILINE)


def export_graphviz(
    decision_tree: SingleTree,
    out_file: str | os.PathLike[str] | IO[str] | None = None,
    *,
    max_depth: int | None = None,
    feature_names: Iterable[Any] | None = None,
    class_names: Iterable[Any] | bool | None = None,
    label: str = "all",
    filled: bool = False,
    leaves_parallel: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rotate: bool = False,
    rounded: bool = False,
    special_characters: bool = False,
    precision: int = 3,
    fontname: str = "helvetica",
    fill_colors: Iterable[Any] | None = None,
) -> str | None:
    """The tree in DOT, written to `out_file` or else returned.

    With `filled`, `fill_colors` gives a matplotlib color for each of `classes_`, or one color in
    regression. The other parameters are those of `plot_tree` and of scikit-learn's function.
    """
    options = dict(locals())
    del options["out_file"], options["special_characters"], options["fill_colors"]
    # The graph has the name that scikit-learn gives it.
    dot = _export_figure("dot", **options).replace("digraph tree", "digraph Tree", 1)
    if filled and fill_colors is not None:
        dot = _replace_fills(dot, decision_tree, fill_colors)
    if special_characters:
        # An entity, so that the file's encoding does not matter.
        dot = dot.replace("<=", "&le;").replace("&lt;=", "&le;")
    if out_file is None:
        return dot
    if isinstance(out_file, str | os.PathLike):
        Path(out_file).write_text(dot, encoding="utf-8")
    else:
        out_file.write(dot)
    return None


def export_text(
    decision_tree: SingleTree,
    *,
    feature_names: Iterable[Any] | None = None,
    class_names: Iterable[Any] | None = None,
    max_depth: int | None = 10,
    spacing: int = 3,
    decimals: int = 2,
    show_weights: bool = False,
) -> str:
    """The tree as indented text, with the branches of the nodes down to `max_depth`."""
    options = dict(locals())
    if isinstance(max_depth, Integral) and int(max_depth) >= 0:
        options["max_depth"] = int(max_depth) + 1
    return _export_figure("text", **options)


def check_single_tree(decision_tree: Any) -> None:
    """Raises unless `decision_tree` is a fitted single tree."""
    if not isinstance(decision_tree, SingleTree):
        raise TypeError(
            f"decision_tree is a {type(decision_tree).__module__}."
            f"{type(decision_tree).__qualname__}, but must be a single tree of arboret, such as "
            "one of a forest's estimators_"
        )
    decision_tree._get_fitted_model()


def list_names(parameter: str, names: Iterable[Any] | bool | None, count: int) -> list[str] | None:
    """`names` as `count` strings; None if it is None or a boolean."""
    if names is None or isinstance(names, bool):
        return None
    strings = [str(name) for name in names]
    if len(strings) != count:
        raise ValueError(f"{parameter} has {len(strings)} names, but the tree needs {count}")
    return strings


def _export_figure(format: str, decision_tree: SingleTree, **options: Any) -> str:
    check_single_tree(decision_tree)
    feature_count = decision_tree.n_features_in_
    options["feature_names"] = list_names("feature_names", options["feature_names"], feature_count)
    names = None
    # As in scikit-learn, class names apply only to a classifier with one output.
    if is_classifier(decision_tree) and decision_tree.n_outputs_ == 1:
        names = list_names("class_names", options["class_names"], len(decision_tree.classes_))
    if names and (codes := getattr(decision_tree, "_class_codes", None)) is not None:
        names = [names[index] for index in codes.argsort()]
    options["class_names"] = names
    return _core.export(decision_tree._get_fitted_model(), format, None, options).decode()


def _replace_fills(dot: str, decision_tree: SingleTree, fill_colors: Iterable[Any]) -> str:
    fills = compute_fills(decision_tree.tree_, fill_colors, "export_graphviz with fill_colors")

    def replace_fill(match: re.Match[str]) -> str:
        fill = fills[int(match[2])]
        return f'{match[1]}fillcolor="{format_color(fill)}", fontcolor={select_text_color(fill)}'

    return _NODE_FILL.sub(replace_fill, dot)
