"""The warning about input data."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from contextvars import ContextVar


class DataWarning(UserWarning):
    """The data was usable, but may not mean what the caller expects.

    `column`, `row_count` and `examples` are None or empty where they do not apply.
    """

    def __init__(
        self,
        message: str,
        column: str | None = None,
        row_count: int | None = None,
        examples: Sequence[str] = (),
    ) -> None:
        super().__init__(message)
        self.column, self.row_count, self.examples = column, row_count, list(examples)


DataWarning.__module__ = "arboret"

#: If set, it receives each warning instead of `warnings.warn`.
warning_handler: ContextVar[Callable[[Warning], None] | None] = ContextVar(
    "warning_handler", default=None
)


def emit_warning(
    message: str, column: str | None, row_count: int | None, examples: list[str]
) -> None:
    """Raises a `DataWarning` of the native module."""
    raise_warning(DataWarning(message, column, row_count, examples))


def raise_warning(warning: Warning) -> None:
    """Raises `warning` at the first caller outside this package."""
    if handler := warning_handler.get():
        handler(warning)
        return
    frame, stack_level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, stack_level = frame.f_back, stack_level + 1
    warnings.warn(warning, stacklevel=stack_level)
