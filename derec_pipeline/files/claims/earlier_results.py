"""Claims from a file that DeReC wrote as results."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..columns import RESULT_PREFIX
from .rows import ClaimRow

_BEFORE_FORMULA = re.compile(r"^'(?=\s*[=+\-@]|[\t\r])")


def columns_of(rows: Iterable[ClaimRow]) -> set[str]:
    return {key.strip().casefold() for row in rows for key in row.cells}


def is_result_column(key: str) -> bool:
    return key.strip().casefold().startswith(RESULT_PREFIX)


def without_apostrophes(rows: list[ClaimRow], file: Path) -> list[ClaimRow]:
    """Results in CSV have an apostrophe before any text that a spreadsheet would run as a formula."""
    if file.suffix.lower() not in (".csv", ".tsv") or not any(map(is_result_column, columns_of(rows))):
        return rows

    def typed(cell: str) -> str:
        return _BEFORE_FORMULA.sub("", cell)

    return [replace(row, claim=typed(row.claim), cells={k: typed(v) for k, v in row.cells.items()}) for row in rows]
