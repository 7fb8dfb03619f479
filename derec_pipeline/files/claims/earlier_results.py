"""Claims from a file that DeReC wrote as results."""

from dataclasses import replace
from pathlib import Path

from ..columns import FORMULA, RESULT_PREFIX
from .rows import ClaimRow, columns_of


def is_result_column(key: str) -> bool:
    return key.strip().casefold().startswith(RESULT_PREFIX)


def without_apostrophes(rows: list[ClaimRow], file: Path) -> list[ClaimRow]:
    """Results in CSV have an apostrophe before any text that a spreadsheet would run as a formula."""
    if file.suffix.lower() not in (".csv", ".tsv") or not any(map(is_result_column, columns_of(rows))):
        return rows

    def typed(cell: str) -> str:
        return cell[1:] if cell.startswith("'") and FORMULA.match(cell, 1) else cell

    return [replace(row, claim=typed(row.claim), cells={k: typed(v) for k, v in row.cells.items()}) for row in rows]
