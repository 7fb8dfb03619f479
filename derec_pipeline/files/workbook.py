"""Excel workbooks: cells in as they are shown, and out as they were typed."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from datetime import datetime, time
from pathlib import Path
from typing import TYPE_CHECKING

from .office import open_office_file
from .text import require_size

if TYPE_CHECKING:
    from openpyxl.cell import Cell


MAX_CELL_CHARS, MAX_ROWS = 32_767, 1_048_576  # Excel's own
# XML cannot hold control characters, so a workbook spells them as _x001B_.
_NEEDS_SPELLING = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class Typed(str):
    """The text of a cell that holds a number, a date or a truth value, which a workbook of results gets back."""

    value: object
    number_format: str


def read_sheets(path: Path, limit: int) -> dict[str, list[list[str]]]:
    """Visible sheets by name. A formula gives the value that was saved with it."""
    import openpyxl

    sheets: dict[str, list[list[str]]] = {}
    size = 0
    with open_office_file(path, "xlsx", limit) as file:
        archive = zipfile.ZipFile(file)
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs state too few rows, and the rest would be lost
                rows = sheets[sheet.title] = []
                for cells in sheet.iter_rows():
                    rows.append(list(map(_as_shown, cells)))
                    # Many cells may share one stored string, and empty ones are not stored at all.
                    size += sum(map(len, rows[-1])) + 8 * len(cells) + 8
                    require_size(size, limit, unpacked=True)
        if any(_has_lost_parts(archive, name) for name in archive.namelist() if name.startswith("xl/worksheets/")):
            message = f"{path.name} has links, or formulas without a saved value: results keep only the cells' values"
            warnings.warn(message, stacklevel=2)
    return sheets


def _has_lost_parts(archive: zipfile.ZipFile, name: str) -> bool:
    return bool(re.search(rb"<hyperlink |</f>(<v ?/>|<v></v>|</c>)", archive.read(name)))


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


def _as_shown(cell: Cell) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return (value or "").replace("_x000D_\n", "\n").replace("\r\n", "\n")
    if isinstance(value, bool):
        text = str(value).upper()
    elif isinstance(value, int) and re.fullmatch("0+", cell.number_format):
        text = str(value).zfill(len(cell.number_format))
    elif isinstance(value, int | float) and cell.number_format.endswith("%"):
        text = f"{value * 100:.12g}%"
    else:
        text = str(value.date() if isinstance(value, datetime) and value.time() == time() else value)
    typed = Typed(text)
    typed.value, typed.number_format = value, cell.number_format
    return typed
