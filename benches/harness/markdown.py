"""Results as Markdown."""

import sys

DASH = "–"


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    """Prints names on the left and numbers on the right, aligned for a terminal too."""
    lines = [[cell.replace("|", r"\|") for cell in row] for row in [header, *rows]]
    first, *rest = (max(3, *map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in rest)])
    print(f"### {title}\n")
    for name, *cells in lines:
        print("|", " | ".join([name.ljust(first), *map(str.rjust, cells, rest)]), "|")
    print()


def format_number(value: float) -> str:
    """Three significant digits, or the nearest integer where it has more."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def print_note(text: str) -> None:
    print(text, file=sys.stderr)
