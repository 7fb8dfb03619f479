"""Excel workbooks: cells in as they are shown, and out as they were typed."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterable, Sequence
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..inference.errors import InputError
from .columns import RESULT_PREFIX
from .office import open_package
from .sheets import Row, Workbook
from .text import require_size

if TYPE_CHECKING:
    from openpyxl.cell import Cell

MAX_CELL_CHARS, MAX_ROWS = 32_767, 1_048_576  # Excel's own
MAX_BLANK_CELLS, _PLACES_PER_VALUE = 10_000_000, 20
_MAX_BLANK_WIDTH = 64
_BLANK_ROW: list[str] = []  # shared, since a sheet may have a million
ROWS_ABOVE_RESULTS = 100
_RESULT_COLUMN = re.compile(rf"\s*{RESULT_PREFIX}(label|passed|score\w*|evidence|doubts|findings|error)\s*$", re.I)
# XML cannot hold control characters, so a workbook spells them as _x001B_.
_NEEDS_SPELLING = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class Typed(str):
    """The text of a cell that holds a number, a date or a truth value, which a workbook of results gets back."""

    __slots__ = ("number_format", "value")
    value: object
    number_format: str


def read_sheets(path: Path, limit: int) -> dict[str, list[list[str]]]:
    """Visible sheets by name. A formula gives the value that was saved with it."""
    sheets: dict[str, list[list[str]]] = {}
    size = places = filled = 0
    with open_package(path, "xlsx", limit) as package:
        workbook = Workbook(package)
        for sheet in (sheet for sheet in workbook.sheets if sheet.is_visible):
            rows = sheets[sheet.name] = []
            for row in workbook.rows(sheet):
                skipped = max(0, row.number - 1 - len(rows))
                # Rows that are formatted to the sheet's edge would otherwise have thousands of blank cells each.
                width = max(min(row.width, _MAX_BLANK_WIDTH), max(row.cells, default=-1) + 1)
                places += skipped + (width if row.cells else 1)
                filled += len(row.cells)
                require_filled(places, filled)
                cells = [""] * width if row.cells else _BLANK_ROW
                for column, (value, style) in row.cells.items():
                    cells[column] = _as_shown(value, style.number_format)
                    size += len(cells[column]) + 8  # many cells may share one stored string
                require_size(size, limit, unpacked=True)
                rows += [_BLANK_ROW] * skipped
                rows.append(cells)
    if any(sheet.has_links or sheet.has_unsaved_formulas for sheet in workbook.sheets):
        message = f"{path.name} has links, or formulas without a saved value: results keep only the cells' values"
        warnings.warn(message, stacklevel=2)
    return sheets


def require_filled(places: int, filled: int) -> None:
    """A file does not store blank cells, so one far-away cell can make a table of any size."""
    if places > max(MAX_BLANK_CELLS, _PLACES_PER_VALUE * filled):
        raise InputError(
            f"it spreads over more than the limit of {MAX_BLANK_CELLS:,} cells, nearly all blank: "
            "delete the stray cells far from the table"
        )


def is_results_workbook(path: Path) -> bool:
    """Whether any sheet has columns that DeReC wrote, whatever was added or moved since. False if it is unreadable."""
    try:
        with open_package(path, "xlsx") as package:
            workbook = Workbook(package)
            return any(starts_with_results(workbook.rows(sheet)) for sheet in workbook.sheets)
    except InputError:
        return False


def starts_with_results(rows: Iterable[Row]) -> bool:
    widest = 0
    for row in islice(rows, ROWS_ABOVE_RESULTS):
        found = count_result_columns(row)
        # Below a row as wide as this one, a single such name is a value, not a heading.
        if found > 1 or (found and len(row.cells) > widest):
            return True
        widest = max(widest, len(row.cells))
    return False


def count_result_columns(row: Row) -> int:
    short = [value for value, _ in row.cells.values() if isinstance(value, str) and len(value) < 200]
    return len(list(filter(_RESULT_COLUMN.match, short)))


def workbook_bytes(header: Sequence[str], rows: Sequence[Sequence[object]]) -> bytes:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Results")
    sheet.freeze_panes = "A2"
    for number, column in enumerate(zip(header, *rows[:100], strict=True), 1):
        sheet.column_dimensions[get_column_letter(number)].width = 2 + min(80, max(len(str(c)) for c in column))
    layout = Alignment(vertical="top", wrap_text=True)

    def cell(value: object, bold: bool = False) -> Cell:
        made = WriteOnlyCell(sheet)
        if isinstance(value, Typed):
            made.value, made.number_format = value.value, value.number_format
        elif isinstance(value, str) and value:
            made.value = _NEEDS_SPELLING.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
            made.data_type, made.quotePrefix = "s", value[0] in "=+-@"  # never a formula, even once it is edited
        elif value != "":
            made.value = value
        made.alignment = layout
        if bold:
            made.font = Font(bold=True)
        return made

    sheet.append([cell(name, bold=True) for name in header])
    for row in rows:
        sheet.append(list(map(cell, row)))
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def _as_shown(value: object, number_format: str) -> str:
    if isinstance(value, str):
        return value.replace("_x000D_\n", "\n").replace("\r\n", "\n")
    if isinstance(value, bool):
        text = str(value).upper()
    elif isinstance(value, int) and re.fullmatch("0+", number_format):
        text = str(value).zfill(len(number_format))
    elif isinstance(value, int | float) and number_format.endswith("%"):
        text = f"{value * 100:.12g}%"
    else:
        text = str(value.date() if isinstance(value, datetime) and value.time() == time() else value)
    typed = Typed(text)
    typed.value, typed.number_format = value, number_format
    return typed
