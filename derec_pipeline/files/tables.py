"""Rows under a header, from CSV, TSV or a workbook, for claims and documents alike."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..inference.errors import InputError
from .columns import find_column
from .text import MAX_FILE_BYTES, require_size
from .workbook import read_sheets, require_filled

Records = Iterable[tuple[int, list[str]]]  # the line on which each starts, and its cells

_ROWS_ABOVE_HEADER = 20
_SURPLUS = "surplus cells"


class NoHeaderError(InputError):
    """The table lacks the column that is wanted."""


@dataclass
class Table:
    headings: dict[str, str]  # as typed, by a key that is unique
    column: str  # the key of the column that was wanted
    delimiter: str
    rows: list[tuple[int, dict[str, str], str | None]]  # a line, its cells, and what is wrong with it


def parse_table(text: str, suffix: str, names: Sequence[str]) -> Table:
    csv.field_size_limit(MAX_FILE_BYTES)  # so that an over-long cell is one bad row, not a bad file
    delimiters = "\t,;" if suffix == ".tsv" else ",;\t"  # the first wins a tie
    tried = {mark: find_header(_records(text, mark, strict=False), names) for mark in delimiters}
    headers = {mark: header for mark, header in tried.items() if header}
    if not headers:
        raise _no_header(names, text.lstrip().partition("\n")[0])
    delimiter = max(headers, key=lambda mark: len(headers[mark][1]))
    try:
        return _table(_records(text, delimiter, strict=True), *headers[delimiter], delimiter)
    except InputError:
        if suffix != ".tsv":
            raise
    # Spreadsheets quote TSV cells, and most other programs leave quotes as they are.
    return _table(_records(text, delimiter, strict=True, quote=None), *headers[delimiter], delimiter)


def read_workbook_table(path: Path, names: Sequence[str], limit: int) -> Table:
    sheets = read_sheets(path, limit)
    tried = {name: find_header(enumerate(rows), names) for name, rows in sheets.items()}
    headers = {name: header for name, header in tried.items() if header}
    if len(headers) > 1:
        raise InputError(
            f"the sheets {' and '.join(map(repr, headers))} each hold claims: save one in a file of its own"
        )
    for name, header in headers.items():
        return _table(enumerate(sheets[name], 1), *header, ",")
    raise _no_header(names, next((",".join(row) for rows in sheets.values() for row in rows if any(row)), ""))


def _no_header(names: Sequence[str], first: str) -> InputError:
    return NoHeaderError(f"it has no {names[0]!r} column in {first!r:.200}") if first else InputError("it is empty")


def _table(records: Records, skip: int, header: list[str], column: str, delimiter: str) -> Table:
    keys = unique_keys(header)
    table = Table(dict(zip(keys, header, strict=True)), keys[header.index(column)], delimiter, [])
    stored = 0
    for line, cells in islice(records, skip + 1, None):
        if not any(map(str.strip, cells)):
            continue
        stored += len(cells)
        require_size(len(table.rows) * len(keys) * 4, MAX_FILE_BYTES, unpacked=True)
        require_filled(len(table.rows) * len(keys), stored)  # short rows are filled up
        record = dict(zip(keys, cells + [""] * len(keys), strict=False))
        error = None
        if any(cell.strip() for cell in cells[len(keys) :]):
            record[_SURPLUS] = delimiter.join(cells[len(keys) :])
            error = f"it has more cells than the header: put quotes around a cell that contains {delimiter!r}"
        table.rows.append((line, record, error))
    return table


def find_header(records: Records, names: Sequence[str]) -> tuple[int, list[str], str] | None:
    """The number of title rows, the header, and the wanted column."""
    found = None
    widest = 1
    for skip, (_, cells) in enumerate(islice(records, _ROWS_ABOVE_HEADER + 1)):
        filled = sum(bool(cell.strip()) for cell in cells)
        column = find_column(cells, names)
        # Below a row as wide as this one, "claim" is a value, not a heading.
        if column is not None and (filled > widest or (widest == 1 and found is None) or _has_usual_heading(cells)):
            found = skip, cells, column
            if filled > 1:
                break
        elif filled and found:  # a lone "Claims" is only a title if the real header comes next
            break
        widest = max(widest, filled)
    return found


def _has_usual_heading(cells: Sequence[str]) -> bool:
    return any(cell.strip().casefold() in ("id", "label", "title", "date", "source") for cell in cells)


def _records(text: str, delimiter: str, strict: bool, quote: str | None = '"') -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, quotechar=quote, strict=strict, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"line {line} has a stray quote ({error}): quote the cell and double the quotes in it"
        ) from None


def unique_keys(header: Sequence[str]) -> list[str]:
    keys: dict[str, None] = {}
    for position, heading in enumerate(header, 1):
        while heading in keys:
            heading = f"{heading} ({position})"
        keys[heading] = None
    return list(keys)
