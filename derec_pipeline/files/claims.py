"""Read claims, keeping every row and column for the results file."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from ..inference.claims import require_claim
from ..inference.errors import InputError
from .columns import find_column
from .spreadsheet import sheets_as_csv
from .text import JSONL_SUFFIXES, MAX_FILE_BYTES, numbered_lines, parse_json, read_text

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", *JSONL_SUFFIXES)
CLAIM_COLUMNS = ("claim", "claims", "statement", "text")
_DELIMITERS = ",;\t"
_ROWS_ABOVE_HEADER = 20
_LIST_START = re.compile(r"""\[\s*['"{]""")
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[{"])')


@dataclass
class ClaimRow:
    place: str  # how a message names it
    claim: str
    cells: dict[str, Any]
    error: str | None = None

    def cell(self, *names: str) -> Any:
        """The value in the first of these columns that the row has."""
        key = find_column(self.cells, names)
        return None if key is None else self.cells[key]

    def own(self, name: str) -> Any:
        """Its `evidence` or `documents`, which a CSV cell may hold as a JSON list."""
        cell = self.cell(name)
        if isinstance(cell, str) and cell.startswith("["):
            with suppress(InputError):
                return parse_json(cell)
            if _LIST_START.match(cell):
                raise InputError(f"its {name!r} is a list that is not JSON: write it with json.dumps, or use JSONL")
        return cell


@dataclass
class ClaimTable:
    rows: list[ClaimRow] = field(default_factory=list)
    headings: dict[str, str] = field(default_factory=dict)  # as typed, for cells whose key had to be made unique
    delimiter: str = ","


def read_claims(path: Path, column: str | None = None) -> ClaimTable:
    """A row that cannot be used keeps its place, with an error."""
    suffix = path.suffix.lower()
    try:
        if suffix not in ("", ".txt", *TABLE_SUFFIXES):
            raise InputError("save it as txt, CSV, xlsx or JSONL")
        if suffix == ".xlsx":
            return parse_claims(_claims_sheet(path, column), path.name, ".csv", column)
        return parse_claims(read_text(path), path.name, suffix, column)
    except InputError as error:
        raise InputError(f"Cannot read claims from {path}: {error}.") from None


def parse_claims(text: str, name: str, suffix: str = "", column: str | None = None) -> ClaimTable:
    """Without a suffix, text that starts like JSON is JSONL, and any other is CSV if a column is named, else lines."""
    names = [column] if column else CLAIM_COLUMNS
    if not text.strip():
        raise InputError("it is empty")
    if not suffix:
        suffix = ".jsonl" if _JSON_START.match(text) else ".csv" if column else ".txt"
    if suffix == ".csv":
        table = _parse_csv(text, name, names, _DELIMITERS)
    elif suffix == ".tsv":
        try:
            table = _parse_csv(text, name, names, "\t")
        except InputError:  # spreadsheets quote TSV cells, and most other programs leave quotes as they are
            table = _parse_csv(text, name, names, "\t", quote=None)
    elif suffix in JSONL_SUFFIXES:
        table = _parse_jsonl(text, name, names)
    else:
        table = ClaimTable([plain_claim(line.strip(), f"{name} line {n}") for n, line in numbered_lines(text)])
    if not table.rows:
        raise InputError("it has a header and no claims")
    return table


def _claims_sheet(path: Path, column: str | None) -> str:
    sheets = sheets_as_csv(path)
    found = [name for name, text in sheets.items() if _header(text, ",", [column] if column else CLAIM_COLUMNS)]
    if len(found) > 1:
        raise InputError(f"the sheets {' and '.join(map(repr, found))} each hold claims: save one in a file of its own")
    return sheets[found[0]] if found else next(iter(sheets.values()), "")


def plain_claim(text: str, place: str) -> ClaimRow:
    return _row(place, text, {"claim": text})


def _row(place: str, claim: Any, cells: dict[str, Any]) -> ClaimRow:
    try:
        return ClaimRow(place, require_claim(claim), cells)
    except InputError as error:
        return ClaimRow(place, claim if isinstance(claim, str) else "", cells, str(error))


def _parse_jsonl(text: str, name: str, names: Sequence[str]) -> ClaimTable:
    """One key serves the whole file, so that a row without its claim does not offer its `text` instead."""
    rows = [_json_row(line, f"{name} line {number}") for number, line in numbered_lines(text)]
    present = {key.strip().casefold() for row in rows for key in row.cells}
    column = next((key for key in names if key.casefold() in present), names[0])
    return ClaimTable([row if row.claim or row.error else _with_claim(row, column) for row in rows])


def _json_row(line: str, place: str) -> ClaimRow:
    """An object's row has neither a claim nor an error until the file's key is known."""
    try:
        value = parse_json(line)
        if not isinstance(value, str | dict):
            raise InputError("it is not a JSON object: write one object with 'claim' on each line")
    except InputError as error:
        return ClaimRow(place, "", {"line": line}, str(error))
    return plain_claim(value, place) if isinstance(value, str) else ClaimRow(place, "", value)


def _with_claim(row: ClaimRow, column: str) -> ClaimRow:
    try:
        if (key := find_column(row.cells, [column])) is None:
            raise InputError(f"it has no {column!r} among {list(row.cells)!r:.200}: name the key with --claim-column")
    except InputError as error:
        return replace(row, error=str(error))
    return _row(row.place, row.cells[key], row.cells)


def _parse_csv(text: str, name: str, names: Sequence[str], delimiters: str, quote: str | None = '"') -> ClaimTable:
    csv.field_size_limit(MAX_FILE_BYTES)  # so that an over-long claim is one bad row, not a bad file
    delimiter, skip, header, column = _find_header(text, names, delimiters)
    keys = _unique(header)
    table = ClaimTable(headings=dict(zip(keys, header, strict=True)), delimiter=delimiter)
    for line, cells in islice(_records(text, delimiter, strict=True, quote=quote), skip + 1, None):
        if not any(cell.strip() for cell in cells):
            continue
        place = f"{name} line {line}"
        surplus = cells[len(keys) :] if any(cell.strip() for cell in cells[len(keys) :]) else []
        record = dict(zip(keys, cells + [""] * len(keys), strict=False))
        row = _row(place, record[keys[header.index(column)]], record)
        if surplus:
            record["surplus cells"] = delimiter.join(surplus)
            row.error = f"it has more cells than the header: put quotes around a cell that contains {delimiter!r}"
        table.rows.append(row)
    return table


def _find_header(text: str, names: Sequence[str], delimiters: str) -> tuple[str, int, list[str], str]:
    """The delimiter, the number of title rows, the header, and its claim column."""
    found = [header for delimiter in delimiters if (header := _header(text, delimiter, names))]
    if not found:
        first = text.lstrip().partition("\n")[0]
        raise InputError(f"it has no {names[0]!r} column in {first!r:.200}: add a header, or use --claim-column")
    return max(found, key=lambda header: len(header[2]))


def _header(text: str, delimiter: str, names: Sequence[str]) -> tuple[str, int, list[str], str] | None:
    found = None
    widest = 1
    for skip, (_, cells) in enumerate(islice(_records(text, delimiter, strict=False), _ROWS_ABOVE_HEADER + 1)):
        filled = sum(bool(cell.strip()) for cell in cells)
        column = find_column(cells, names)
        # Below a row as wide as this one, "claim" is a value, not a heading.
        if column is not None and (filled > widest or (widest == 1 and found is None)):
            found = delimiter, skip, cells, column
            if filled > 1:
                break
        elif filled and found:  # a lone "Claims" is only a title if the real header comes next
            break
        widest = max(widest, filled)
    return found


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


def _unique(header: Sequence[str]) -> list[str]:
    keys: dict[str, None] = {}
    for position, heading in enumerate(header, 1):
        while heading in keys:
            heading = f"{heading} ({position})"
        keys[heading] = None
    return list(keys)
