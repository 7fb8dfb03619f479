"""A workbook as evidence. A sheet with a text column is a table of documents, and any other is data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path

from ....inference.errors import InputError
from ...office import open_package
from ...sheets import Row, Sheet, Style, Workbook
from ...tables import find_header, unique_keys
from ...text import MAX_FILE_BYTES, require_size
from ...workbook import ROWS_ABOVE_RESULTS, count_result_columns, require_filled, starts_with_results
from ..article import Article, NoDocumentsError, find_title, require_length
from ..rows import CLAIM_COLUMNS
from ..table_headers import Cell
from .data import require_few_cells, sheet_paragraphs
from .numbers import as_shown

_CLAIM_NAMES = (*CLAIM_COLUMNS, "claim_text", "claim text")
_CLAIMS = "holds claims or answers, which are no evidence: to use it, give their column another heading"
_RESULTS = "it holds results, not documents"
_SPELLED = re.compile("_x(00[01][0-9A-Fa-f])_")  # a control character, which XML cannot hold
_PROSE = re.compile(r".{30}|[.!?。]$")
_WORDS = re.compile(r"[^\W\d_]")
# Unlike a reference or a label, it has a full stop or three words. Some scripts leave no spaces.
_SENTENCE = re.compile(r" \S+[.!?]\W?$|。|( \S+){2}|[\u0e00-\u9fff]{12}")
_ROWS_TO_JUDGE, _MAX_REMARKS = 50, 5


@dataclass(frozen=True)
class Spreadsheet:
    rows: list[tuple[str, dict[str, str]]]  # of the tables of documents: a place, and the cells by their headings
    article: Article | None  # all the sheets of data. Its text is empty if it has only a remark on the other sheets


def read_spreadsheet(path: Path, text_names: Sequence[str]) -> Spreadsheet:
    with open_package(path, "xlsx") as package:
        workbook = Workbook(package)
        contents = _Contents(text_names)
        for sheet in workbook.sheets:
            rows = workbook.rows(sheet)
            top = list(islice(rows, ROWS_ABOVE_RESULTS))
            if starts_with_results(top):
                raise NoDocumentsError(_RESULTS)
            if sheet.is_visible:
                contents.add(sheet, _filled(chain(top, rows)))
        return contents.finish()


class _Contents:
    def __init__(self, text_names: Sequence[str]) -> None:
        self._text_names = text_names
        self._tables: dict[str, list[dict[str, str]]] = {}
        self._paragraphs: list[str] = []
        self._titles: list[list[str]] = []  # what could be one, for each sheet of data
        self._remarks: list[str] = []
        self._failure: InputError | None = None
        self._places = self._filled = self._size = 0  # in the tables of documents
        self._data_cells = self._data_chars = 0

    def add(self, sheet: Sheet, rows: Iterator[Row]) -> None:
        top = list(islice(rows, _ROWS_TO_JUDGE))
        header = _header(top, self._text_names, _WORDS)
        if header is not None:
            self._add_documents(sheet, top[header], chain(top[header + 1 :], rows))
        elif _header(top, _CLAIM_NAMES, _SENTENCE) is not None:
            self._remarks.append(f"the sheet {sheet.name!r} {_CLAIMS}")
        elif not self._failure:
            try:
                self._add_data(sheet, chain(top, rows))
            except NoDocumentsError:
                raise
            except InputError as error:  # the tables of documents may still be used
                self._failure = error
        if sheet.has_unsaved_formulas:
            self._remarks.append(f"the sheet {sheet.name!r} has formulas without a saved value: open it and save it")

    def finish(self) -> Spreadsheet:
        rows = []
        for name, table in self._tables.items():
            prefix = f"{name}!" if len(self._tables) > 1 else ""
            rows += [(f"{prefix}{number}", cells) for number, cells in enumerate(table, 1)]
        if self._failure and not rows:
            raise self._failure
        if self._failure:
            self._paragraphs = []
            self._remarks.insert(0, f"its sheets of data are left out, since {self._failure}")
        text = "\n\n".join(self._paragraphs)
        remark = "; ".join(self._remarks[:_MAX_REMARKS]) or None
        # A title is read with each sentence, so one sheet's must not stand over another's rows.
        has_title = len(self._titles) == 1 and not set(self._titles[0]).isdisjoint(self._paragraphs[:1])
        title = find_title(text) if has_title else None
        if not rows and not text:
            raise NoDocumentsError(remark or "it has no text")
        return Spreadsheet(rows, Article(text, title, remark=remark) if text or remark else None)

    def _add_documents(self, sheet: Sheet, header: Row, rows: Iterable[Row]) -> None:
        named = {column: _text(value, style.number_format) for column, (value, style) in header.cells.items()}
        keys = dict(zip(named, unique_keys(list(named.values())), strict=True))
        blank = dict.fromkeys(keys.values(), "")
        for row in rows:
            cells = {
                keys[column]: _field(value, style) for column, (value, style) in row.cells.items() if column in keys
            }
            self._places += len(keys)
            self._filled += len(cells)
            self._size += sum(map(len, cells.values()))  # many cells may share one stored string
            require_filled(self._places, self._filled)
            require_size(self._size, MAX_FILE_BYTES, unpacked=True)
            self._tables.setdefault(sheet.name, []).append(blank | cells)

    def _add_data(self, sheet: Sheet, rows: Iterable[Row]) -> None:
        stored = []
        characters = self._data_chars
        for row in rows:
            stored.append(row)
            self._data_cells += len(row.cells)
            characters += sum(len(value) for value, _ in row.cells.values() if isinstance(value, str))
            require_few_cells(self._data_cells)
            require_length(characters)
        grid = {}
        for number, cells, _ in stored:
            shown = ((column, _text(value, style.number_format), style) for column, (value, style) in cells.items())
            grid[number] = {column: Cell(text.strip(), style.stands_out) for column, text, style in shown}
        if grid:
            self._titles.append([sheet.name, *(cell.text for cell in grid[min(grid)].values())])
        for paragraph in sheet_paragraphs(sheet.name, grid, sheet.merges):
            self._paragraphs.append(paragraph)
            self._data_chars += len(paragraph) + 2
            require_length(self._data_chars)


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    """Without blank rows and cells. Sorting can move the header of a table of results to any row."""
    for row in rows:
        blank = [
            column
            for column, (value, _) in row.cells.items()
            if value == "" or (isinstance(value, str) and value.isspace())
        ]
        for column in blank:
            del row.cells[column]
        if len(row.cells) > 1 and count_result_columns(row) > 1:
            raise NoDocumentsError(_RESULTS)
        if row.cells:
            yield row


def _header(top: Sequence[Row], names: Sequence[str], kind: re.Pattern[str]) -> int | None:
    """Which row has one of these headings over cells of this kind. "Content" over numbers is data."""
    records = [unique_keys([_heading(value) for value, _ in row.cells.values()]) for row in top]
    found = find_header(enumerate(records), names)
    if found is None:
        return None
    position, headings, heading = found
    following = records[position + 1] if position + 1 < len(records) else []
    if len(headings) == 1 < len(following) and not any(map(_PROSE.search, following)):
        return None  # a title above another header
    column = list(top[position].cells)[headings.index(heading)]
    below = [row.cells[column][0] for row in top[position + 1 :] if column in row.cells]
    fitting = sum(isinstance(value, str) and bool(kind.search(value[:1_000].strip())) for value in below)
    return position if below and 2 * fitting >= len(below) else None


def _heading(value: object) -> str:
    return str(value)[:1_000].strip().casefold()


def _field(value: object, style: Style) -> str:
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(timespec="seconds")
    return _text(value, style.number_format)


def _text(value: object, number_format: str) -> str:
    if not isinstance(value, str):
        return as_shown(value, number_format)
    if "_x00" in value:
        value = _SPELLED.sub(" ", re.sub("_x000D_\n?|_x000A_", "\n", value))
    return value.replace("\r\n", "\n")
