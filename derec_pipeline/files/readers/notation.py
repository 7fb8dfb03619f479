"""How tables and superscripts are written in plain text, whatever format they come from."""

from collections.abc import Iterable

SUPERSCRIPT_MARK = "^"


def flatten_row(cells: Iterable[str]) -> str:
    """A table's row is one paragraph, so that its cells are retrieved and read together."""
    return " | ".join(cells)


def without_empty_last_cells(paragraph: str) -> str:
    return paragraph.rstrip("| ")


def superscript_mark(raised: str) -> str:
    """What goes before raised text. A number gets a mark, or ten to the sixth would read as 106. "1st" gets none."""
    return SUPERSCRIPT_MARK if raised.lstrip("-−+")[:1].isdigit() else ""
