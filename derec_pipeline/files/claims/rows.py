"""Read claims, keeping every row and column for the results file."""

import json
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from ...inference.claims import Refusal, require_claim
from ...inference.errors import InputError
from ...inference.interfaces import Result, Span
from ..columns import BEFORE, CORRECTION, NOTE, find_column
from ..json_rows import JSON_SUFFIXES, BadLine, json_rows, parse_json
from ..tables import NoHeaderError, Table, parse_table, read_workbook_table
from ..text import MAX_FILE_BYTES, numbered_lines, read_text

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", *JSON_SUFFIXES)
CLAIM_COLUMNS = ("claim", "claims", "statement", "text", "claim_text", "claim text")
_LIST_START = re.compile(r"""\[\s*['"{]""")
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[{"])')
_NAME_IT = "add a header, or use --claim-column"


@dataclass
class ClaimRow:
    place: str  # how a message names it
    claim: str
    cells: dict[str, Any]
    error: str | None = None
    span: Span | None = None  # where it stands in a draft

    @property
    def correction(self) -> str:
        """An editor's verdict, if the row has one."""
        return self._own_text(CORRECTION)

    @property
    def note(self) -> str:
        return self._own_text(NOTE)

    @property
    def before(self) -> str:
        """What stood before it in its draft, if it is from a draft's results."""
        with suppress(InputError):
            if isinstance(text := parse_json(self._own_text(BEFORE)), str):
                return text
        return ""

    def put(self, column: str, cell: object) -> None:
        """Into the column of that name, however the file spells it."""
        self.cells[self._key_of(column)] = cell

    def _key_of(self, column: str) -> str:
        return next((key for key in self.cells if key.strip().casefold() == column), column)

    def _own_text(self, column: str) -> str:
        cell = self.cells.get(self._key_of(column))
        return "" if cell is None else str(cell).strip()

    def cell(self, *names: str) -> Any:
        """The value in the first of these columns that the row has."""
        key = find_column(self.cells, names)
        return None if key is None else self.cells[key]

    def refusal(self) -> Result | None:
        """The result of a row that has an error."""
        return Refusal(self.claim, None, self.error).result() if self.error else None

    def list_cell(self, *names: str) -> Any:
        """Its `evidence` or `documents`, which a CSV cell may hold as a JSON list."""
        cell = self.cell(*names)
        if isinstance(cell, str) and cell.startswith("["):
            with suppress(InputError):
                return parse_json(cell)
            if _LIST_START.match(cell):
                raise InputError(f"its {names[0]!r} is a list that is not JSON: write it with json.dumps, or use JSONL")
        return cell


@dataclass(frozen=True)
class Draft:
    text: str
    word_file: Path | None = None  # the docx that the text begins with
    question: str | None = None
    earlier: Sequence[ClaimRow] = ()  # the rows of results that it was put together from, each with its span in it


@dataclass
class ClaimTable:
    rows: list[ClaimRow] = field(default_factory=list)
    headings: dict[str, str] = field(default_factory=dict)  # as typed, for cells whose key had to be made unique
    delimiter: str = ","
    claim_key: str = "claim"  # the cell that holds a row's claim
    draft: Draft | None = None  # the text that the rows with a span are sentences of

    def put_first(self, rows: Sequence[ClaimRow]) -> None:
        """Add rows whose claims are under "claim". These go into the table's own column, and that keeps its place."""
        blank = dict.fromkeys(self.rows[0].cells if self.rows and self.claim_key in self.rows[0].cells else [])
        for row in rows:
            row.cells = blank | {self.claim_key if key == "claim" else key: cell for key, cell in row.cells.items()}
        self.rows[:0] = rows


def columns_of(rows: Iterable[ClaimRow]) -> set[str]:
    return {key.strip().casefold() for row in rows for key in row.cells}


def _warn_of_wrapping(finding: str) -> None:
    warnings.warn(f"{finding}: join wrapped lines, or check prose with --text", stacklevel=2)


def read_claims(
    path: Path,
    column: str | None = None,
    limit: int = MAX_FILE_BYTES,
    on_wrapping: Callable[[str], None] = _warn_of_wrapping,
) -> ClaimTable:
    """A row that cannot be used keeps its place, with an error."""
    suffix = path.suffix.lower()
    try:
        if suffix not in ("", ".txt", *TABLE_SUFFIXES):
            raise InputError("save it as txt, CSV, xlsx, JSON or JSONL")
        if suffix == ".xlsx":
            return _from_table(read_workbook_table(path, [column] if column else CLAIM_COLUMNS, limit), path.name)
        return parse_claims(read_text(path, limit), path.name, suffix, column, on_wrapping)
    except InputError as error:
        remedy = f": {_NAME_IT}" if isinstance(error, NoHeaderError) else ""
        raise InputError(f"Cannot read claims from {path}: {error}{remedy}.") from None


def parse_claims(
    text: str,
    name: str,
    suffix: str = "",
    column: str | None = None,
    on_wrapping: Callable[[str], None] = _warn_of_wrapping,
) -> ClaimTable:
    """Without a suffix, text that starts like JSON is JSON, and any other is CSV if a column is named, else lines."""
    names = [column] if column else CLAIM_COLUMNS
    if not text.strip():
        raise InputError("it is empty")
    if not suffix:
        suffix = ".jsonl" if _JSON_START.match(text) else ".csv" if column else ".txt"
    first = text.lstrip().partition("\n")[0].split("\t")
    if suffix == ".txt" and len(first) > 1 and find_column(first, names):  # a spreadsheet that was saved as text
        suffix = ".tsv"
    if suffix in (".csv", ".tsv"):
        return _from_table(parse_table(text, suffix, names), name)
    return _from_json(text, name, suffix, names) if suffix in JSON_SUFFIXES else _from_lines(text, name, on_wrapping)


def _from_lines(text: str, name: str, on_wrapping: Callable[[str], None]) -> ClaimTable:
    lines = [(number, line.strip()) for number, line in numbered_lines(text)]
    width = max(len(line) for _, line in lines)
    for (number, line), (later, rest) in pairwise(lines):
        broken_off = later == number + 1 and (line[-1].isalnum() or line[-1] == ",")
        if broken_off and len(line) >= 0.6 * width and (rest[0].islower() != line[0].islower() or rest[-1] == "."):
            on_wrapping(f"{name} line {later} may continue line {number}, but each line is taken as a claim")
            break
    return ClaimTable([plain_claim(line, f"{name} line {number}") for number, line in lines])


def _from_table(table: Table, name: str) -> ClaimTable:
    if not table.rows:
        raise InputError("it has a header and no claims")
    rows = []
    for line, cells, error in table.rows:
        rows.append(_row(f"{name} line {line}", str(cells[table.column]), cells))
        rows[-1].error = error or rows[-1].error
    return ClaimTable(rows, table.headings, table.delimiter, table.column)


def plain_claim(text: str, place: str) -> ClaimRow:
    return _row(place, text, {"claim": text})


def _row(place: str, claim: object, cells: dict[str, Any]) -> ClaimRow:
    try:
        return ClaimRow(place, require_claim(claim), cells)
    except InputError as error:
        return ClaimRow(place, claim if isinstance(claim, str) else "", cells, str(error))


def _from_json(text: str, name: str, suffix: str, names: Sequence[str]) -> ClaimTable:
    """One key serves the whole file, so that a row without its claim does not offer its `text` instead."""
    unit, values = json_rows(text, suffix, names)
    if not values:
        raise InputError("it is empty")
    placed = ((value, f"{name} {unit} {number}") for number, value in values)
    rows = [(plain_claim if isinstance(value, str) else json_row)(value, place) for value, place in placed]
    present = columns_of(rows)
    column = next((key for key in names if key.casefold() in present), names[0])
    spellings = (key for row in rows for key in row.cells if key.strip().casefold() == column.casefold())
    key = next(spellings, column)
    return ClaimTable([row if row.claim or row.error else _with_claim(row, column) for row in rows], claim_key=key)


def json_row(value: object, place: str) -> ClaimRow:
    """An object's row has neither a claim nor an error until the file's key is known."""
    if isinstance(value, BadLine):
        return ClaimRow(place, "", {"line": value.line}, str(value))
    if not isinstance(value, dict):
        return ClaimRow(place, "", {"line": json.dumps(value)}, "it is not a JSON object: write one with named fields")
    return ClaimRow(place, "", value)


def _with_claim(row: ClaimRow, column: str) -> ClaimRow:
    try:
        key = find_column(row.cells, [column])
        if key is None:
            raise InputError(f"it has no {column!r} among {list(row.cells)!r:.200}: name the key with --claim-column")
    except InputError as error:
        return replace(row, error=str(error))
    return _row(row.place, row.cells[key], row.cells)
