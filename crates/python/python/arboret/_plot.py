"""`plot_tree`: a tree on matplotlib axes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from sklearn.base import is_classifier

from ._classifier import Classifier
from ._export import check_single_tree, list_names
from ._export_json import describe_tree
from ._input import Floats
from ._plot_colors import compute_fills, import_matplotlib, select_text_color
from ._plot_labels import Branch, Labeler
from ._tree import SingleTree

#: The horizontal space around a box's text, in font sizes.
_MARGIN = 1.5
#: The fraction of the distance between two depths that a box's text may take.
_MAX_TEXT_HEIGHT = 0.6
_MAX_FONT_SIZE = 14
#: Text stays text: neither `$` nor `\` starts a formula.
_PLAIN_TEXT = {"parse_math": False, "usetex": False}


@dataclass(eq=False)
class _Box:
    """A drawn node. `node` is None for a subtree below `max_depth`."""

    node: int | None
    text: str
    edge_label: str
    parent: "_Box | None"
    depth: int
    children: list["_Box"] = field(default_factory=list)
    #: The widths of the box and of its subtree, with margins, and the box's height, in font sizes.
    width: float = 0.0
    subtree_width: float = 0.0
    height: float = 0.0
    #: In fractions of the axes.
    center: tuple[float, float] = (0.0, 0.0)


def plot_tree(
    decision_tree: SingleTree,
    *,
    max_depth: int | None = None,
    feature_names: Iterable[Any] | None = None,
    class_names: Iterable[Any] | bool | None = None,
    label: str = "all",
    filled: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rounded: bool = False,
    precision: int = 3,
    ax: Any = None,
    fontsize: float | None = None,
    fill_colors: Iterable[Any] | None = None,
) -> list[Any]:
    """Draw a fitted tree with matplotlib.

    A row that passes a node's test goes left. The edges of a multiway split name their categories.

    Parameters
    ----------
    decision_tree : estimator
        A fitted single tree, such as one of a forest's `estimators_`.
    max_depth : int, default=None
        The depth of the last nodes to draw. By default every node is drawn.
    feature_names : array-like of str, default=None
        A name for each feature. The default is `feature_names_in_`, or else `x[0]`, `x[1]`, ...
    class_names : array-like of str or True, default=None
        A name for each of `classes_`, to show each node's predicted class. True shows `y[0]`,
        `y[1]`, ... It is ignored in regression and with several outputs.
    label : {"all", "root", "none"}, default="all"
        The nodes that name their statistics.
    filled : bool, default=False
        Color each node by its class and margin, by its value in regression, or by its purity with
        several outputs.
    impurity : bool, default=True
        Show each node's impurity.
    node_ids : bool, default=False
        Show each node's index in `tree_`.
    proportion : bool, default=False
        Show rows as a percentage, and class weights as proportions.
    rounded : bool, default=False
        Round the corners of the boxes.
    precision : int, default=3
        The number of decimals of thresholds, impurities and values.
    ax : matplotlib.axes.Axes, default=None
        The axes to clear and draw on. The default is the current axes.
    fontsize : float, default=None
        The font size in points. By default it is fitted to the axes.
    fill_colors : list, default=None
        With `filled`, a matplotlib color for each of `classes_`, or one color in regression.

    Returns
    -------
    annotations : list of matplotlib.text.Annotation
        The boxes in preorder, each followed by its edge's label if it has one.
    """
    import_matplotlib("text", "plot_tree")
    check_single_tree(decision_tree)
    if label not in ("all", "root", "none"):
        raise ValueError(f"label is {label!r}, but must be 'all', 'root' or 'none'")
    for name, value in (("max_depth", max_depth), ("precision", precision)):
        if value is not None and not (isinstance(value, Integral) and int(value) >= 0):
            raise ValueError(f"{name} is {value!r}, but must be a non-negative integer")
    if fontsize is not None and not fontsize > 0:
        raise ValueError(f"fontsize is {fontsize!r}, but must be positive")
    tree, model = decision_tree.tree_, decision_tree._get_fitted_model()
    labeler = Labeler(
        tree,
        describe_tree(model),
        getattr(decision_tree, "criterion", None) or model.settings["criterion"],
        is_classifier(decision_tree),
        _resolve_feature_names(decision_tree, feature_names),
        _resolve_class_names(decision_tree, class_names),
        decision_tree._select_class_indices(tree.value[:, 0])
        if isinstance(decision_tree, Classifier)
        else None,
        label,
        impurity,
        node_ids,
        proportion,
        precision or 0,
    )
    fills = compute_fills(tree, fill_colors, "plot_tree") if filled else None
    boxes = _list_boxes(labeler, max_depth)

    if ax is None:
        ax = import_matplotlib("pyplot", "plot_tree").gca()
    ax.clear()
    ax.set_axis_off()
    _measure_boxes(ax, boxes)
    _position_boxes(boxes)
    return _draw_boxes(ax, boxes, fills, rounded, fontsize or _fit_font_size(ax, boxes))


def _resolve_feature_names(estimator: SingleTree, names: Iterable[Any] | None) -> list[str]:
    count = estimator.n_features_in_
    if names is None:
        names = getattr(estimator, "feature_names_in_", None)
    return list_names("feature_names", names, count) or [f"x[{index}]" for index in range(count)]


def _resolve_class_names(
    estimator: SingleTree, names: Iterable[Any] | bool | None
) -> list[str] | None:
    if not is_classifier(estimator) or estimator.tree_.n_outputs > 1:
        return None
    count = int(estimator.tree_.n_classes[0])
    if names is True:
        return [f"y[{index}]" for index in range(count)]
    return list_names("class_names", names, count)


def _list_boxes(labeler: Labeler, max_depth: int | None) -> list[_Box]:
    """The boxes in preorder."""
    boxes: list[_Box] = []
    stack: list[tuple[Branch, _Box | None]] = [(Branch(0, "", {}), None)]
    while stack:
        branch, parent = stack.pop()
        depth = parent.depth + 1 if parent else 0
        box = _Box(None, "(...)", "", parent, depth)
        if max_depth is None or depth <= max_depth:
            test, branches = labeler.describe_split(branch.child, branch.categories)
            box.node, box.text = branch.child, labeler.format_node(branch.child, test)
            box.edge_label = branch.label
            stack += [(item, box) for item in reversed(branches)]
        if parent:
            parent.children.append(box)
        boxes.append(box)
    return boxes


def _measure_boxes(ax: Any, boxes: list[_Box]) -> None:
    """Sets the sizes of `boxes`, which are in preorder."""
    probe = ax.text(0, 0, "", fontsize=_MAX_FONT_SIZE, **_PLAIN_TEXT)
    pixels_per_font_size = _MAX_FONT_SIZE * ax.figure.dpi / 72

    def measure_text(text: str) -> Floats:
        probe.set_text(text)
        return probe.get_window_extent().size / pixels_per_font_size

    for box in reversed(boxes):
        width, box.height = measure_text(box.text)
        box.width = max(width, measure_text(box.edge_label)[0]) + _MARGIN
        box.subtree_width = max(box.width, sum(child.subtree_width for child in box.children))
    probe.remove()


def _position_boxes(boxes: list[_Box]) -> None:
    """Gives sibling subtrees adjacent intervals, and centers each parent over its children."""
    starts = {boxes[0]: 0.0}
    for box in boxes:
        children_width = sum(child.subtree_width for child in box.children)
        start = starts[box] + (box.subtree_width - children_width) / 2
        for child in box.children:
            starts[child] = start
            start += child.subtree_width
    total_width, depth_count = boxes[0].subtree_width, max(box.depth for box in boxes) + 1
    for box in reversed(boxes):
        # The range of centers that keep the box inside its subtree's interval.
        low = (starts[box] + box.width / 2) / total_width
        high = (starts[box] + box.subtree_width - box.width / 2) / total_width
        x = (box.children[0].center[0] + box.children[-1].center[0]) / 2 if box.children else low
        box.center = min(max(x, low), high), 1 - (box.depth + 0.5) / depth_count


def _fit_font_size(ax: Any, boxes: list[_Box]) -> float:
    """The largest font size in points at which the boxes fit the axes without overlapping."""
    width, height = ax.get_window_extent().size * 72 / ax.figure.dpi
    row_height = height / (max(box.depth for box in boxes) + 1)
    return min(
        width / boxes[0].subtree_width,
        _MAX_TEXT_HEIGHT * row_height / max(box.height for box in boxes),
        _MAX_FONT_SIZE,
    )


def _draw_boxes(
    ax: Any, boxes: list[_Box], fills: Floats | None, rounded: bool, fontsize: float
) -> list[Any]:
    options = {"xycoords": "axes fraction", "annotation_clip": False, "fontsize": fontsize}
    options |= _PLAIN_TEXT
    annotations, patches = [], dict[_Box, Any]()
    for box in boxes:
        fill, color = ax.get_facecolor(), None
        if fills is not None:
            fill = (0.85, 0.85, 0.85) if box.node is None else tuple(fills[box.node])
            color = "black" if box.node is None else select_text_color(fills[box.node])
        parent = box.parent or box
        arrow = {"arrowstyle": "<-", "color": "gray", "patchB": patches.get(parent), "shrinkB": 0}
        annotation = ax.annotate(
            box.text,
            parent.center,
            box.center,
            ha="center",
            va="center",
            color=color,
            bbox={"boxstyle": "round" if rounded else "square", "fc": fill, "ec": "gray"},
            arrowprops=arrow if box.parent else None,
            **options,
        )
        patches[box] = annotation.get_bbox_patch()
        annotations.append(annotation)
        if box.edge_label or box.depth == 1 and len(parent.children) == 2:
            annotations.append(_draw_edge_label(ax, box, parent, options))
    return annotations


def _draw_edge_label(ax: Any, box: _Box, parent: _Box, options: dict[str, Any]) -> Any:
    """The categories of a multiway branch, or else True or False."""
    if box.edge_label:
        # Edges converge at the parent, so the label is directly above the child's box.
        return ax.annotate(
            box.edge_label,
            box.center,
            (0, box.height / 2 + 1),
            textcoords="offset fontsize",
            ha="center",
            va="bottom",
            bbox={"fc": ax.get_facecolor(), "ec": "none", "pad": 0.5, "alpha": 0.85},
            **options,
        )
    text, side = ("True  ", "right") if box is parent.children[0] else ("  False", "left")
    middle = (box.center[0] + parent.center[0]) / 2, (box.center[1] + parent.center[1]) / 2
    return ax.annotate(text, middle, ha=side, va="bottom", **options)
