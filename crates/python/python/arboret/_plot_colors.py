"""The fill and text colors of a tree's nodes."""

import importlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from ._input import Floats

#: Black text has less contrast than white on a fill of lower relative luminance.
_MIN_LUMINANCE_FOR_BLACK_TEXT = 0.18


def import_matplotlib(module: str, caller: str) -> Any:
    """The `module` of matplotlib, or an `ImportError` that names `caller`."""
    try:
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise ImportError(f"{caller} requires matplotlib: pip install matplotlib") from error
    return importlib.import_module(f"matplotlib.{module}")


def compute_fills(tree: Any, fill_colors: Iterable[Any] | None, caller: str) -> Floats:
    """The RGB fill of each node of `tree_`, from white to the full color.

    The intensity is the predicted class's margin in classification, the value in regression, and
    the purity for several outputs.
    """
    palette = _create_palette(int(tree.n_classes[0]), fill_colors, caller)
    indices = np.zeros(tree.node_count, np.intp)
    if tree.n_outputs > 1:
        intensities = _normalize_range(-tree.impurity)
    elif tree.n_classes[0] == 1:
        intensities = _normalize_range(tree.value[:, 0, 0])
    else:
        indices = tree.value[:, 0].argmax(axis=1)
        second, first = np.partition(tree.value[:, 0], -2)[:, -2:].T
        intensities = (first - second) / (1 - second)
    return 1 + np.nan_to_num(intensities)[:, np.newaxis] * (palette[indices] - 1)


def format_color(rgb: Floats) -> str:
    """`rgb` as `#rrggbb`."""
    return "#" + bytes(round(channel * 255) for channel in rgb.tolist()).hex()


def select_text_color(fill: Floats) -> str:
    """Black or white, whichever has more contrast with `fill`."""
    luminance = fill**2.2 @ [0.2126, 0.7152, 0.0722]
    return "black" if luminance >= _MIN_LUMINANCE_FOR_BLACK_TEXT else "white"


def _create_palette(class_count: int, fill_colors: Iterable[Any] | None, caller: str) -> Floats:
    colors = import_matplotlib("colors", caller)
    if fill_colors is None:
        # Equally spaced hues, starting from orange.
        hues = (0.07 + np.arange(class_count) / class_count) % 1
        return colors.hsv_to_rgb([(hue, 0.7, 0.92) for hue in hues])
    if isinstance(fill_colors, str) or not isinstance(fill_colors, Iterable):
        raise TypeError(f"fill_colors is {fill_colors!r}, but must be a list of colors")
    fill_colors = list(fill_colors)
    if len(fill_colors) != class_count:
        raise ValueError(
            f"fill_colors has {len(fill_colors)} elements but must have {class_count}: one for "
            "each class, or one in regression"
        )
    for color in fill_colors:
        if not colors.is_color_like(color):
            raise ValueError(f"fill_colors has {color!r}, which is not a matplotlib color")
    return np.array([colors.to_rgb(color) for color in fill_colors])


def _normalize_range(values: Floats) -> Floats:
    low, high = np.nanmin(values), np.nanmax(values)
    return (values - low) / (high - low) if high > low else np.zeros(len(values))
