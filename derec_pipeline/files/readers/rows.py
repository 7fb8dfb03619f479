"""The documents in the rows of a table, or in JSON's records. A row's other columns are its metadata."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...inference.dates import date_field
from ...inference.documents import CheckedDocument, as_document
from ...inference.errors import InputError
from ...inference.metadata import metadata_text
from ...inference.records import parse_record
from ..columns import RESULT_PREFIX, find_column
from ..json_rows import JSON_SUFFIXES, json_rows
from ..parquet import parquet_rows
from ..tables import NoHeaderError, parse_table
from ..text import read_text
from .article import NoDocumentsError
from .written_dates import is_day_first, written_date

Report = Callable[[str], None]
Rows = Sequence[tuple[int | str, Any]]  # each with its place in the file

TEXT_COLUMNS = ["text", "content", "body", "article"]
MAX_CELL_CHARS = 2_000  # a longer one, such as a page's HTML or a vector, is no metadata

_FIELDS = {
    "text": TEXT_COLUMNS,
    "title": ["title", "headline"],
    **{name: [name] for name in ("sentences", "record", "source", "id")},
}
_TEXT_NAMES = [*TEXT_COLUMNS, "sentences", "record"]
CLAIM_COLUMNS = ("claim", "claims", "statement", "response", "actual_output", "contexts")
_NO_EVIDENCE = {*CLAIM_COLUMNS, "actualoutput", f"{RESULT_PREFIX}label"}


def read_rows(file: Path) -> Rows:
    suffix = file.suffix.lower()
    if suffix == ".parquet":
        return list(enumerate(parquet_rows(file, _document_columns, others_within=MAX_CELL_CHARS), 1))
    text = read_text(file)
    if not text.strip():
        return []
    if suffix in JSON_SUFFIXES:
        return _as_records(text, json_rows(text, suffix, _TEXT_NAMES)[1])
    try:
        rows = parse_table(text, suffix, TEXT_COLUMNS).rows
    except NoHeaderError as error:
        raise InputError(f"{error}: give the documents' column that heading") from None
    return [(number, InputError(error) if error else cells) for number, (_, cells, error) in enumerate(rows, 1)]


def row_documents(rows: Rows, name: str, report: Report) -> Iterator[tuple[str, CheckedDocument]]:
    """Yield each document with its place in the file. A row that cannot be used is reported."""
    if len(rows) > 1 and all(isinstance(row, dict) and not _has_text(row) for _, row in rows):
        raise _no_text_column(list(rows[0][1]))
    records = (row for _, row in rows if isinstance(row, dict))
    day_first = is_day_first(row.get(date_field(row)) for row in records)
    for number, row in rows:
        place = f"{name}#{number}"
        try:
            document, others = _row_document(row, name, number)
        except InputError as error:
            report(f"Skipped {place}: {error}")
        else:
            yield place, with_details(document, others, date_field(others), place, report, day_first)


def with_details(
    document: CheckedDocument,
    fields: Mapping[str, object],
    date_key: str | None,
    place: str,
    report: Report,
    day_first: bool | None = None,
) -> CheckedDocument:
    """`fields` become its date and its metadata. A date that cannot be read stays among the metadata."""
    fields = dict(fields)
    date = metadata = None
    if date_key in fields:
        try:
            date = written_date(fields[date_key], day_first)
            del fields[date_key]
        except InputError as error:
            report(f"Read {place} without a date: {error}")
    try:
        metadata = metadata_text(fields) if fields else None
    except InputError as error:
        report(f"Read {place} without its metadata: {error}")
    return replace(document, date=date, metadata=metadata) if date or metadata else document


def require_words(document: CheckedDocument) -> CheckedDocument:
    if not document.text.strip():
        raise NoDocumentsError("it has no text")
    return document


def _document_columns(columns: list[str]) -> list[str]:
    if not _has_text(columns):
        raise _no_text_column(columns)
    known = {name for names in _FIELDS.values() for name in names}
    return [column for column in columns if column.strip().casefold() in known]


def _as_records(text: str, rows: list[tuple[int, Any]]) -> Rows:
    """JSON with several fields and no text is data, and each object is a record. Claims and answers are no evidence."""
    objects = [row for _, row in rows if isinstance(row, dict)]
    columns = {key.strip().casefold() for row in objects for key in row}
    if len(columns) < 2 or any(isinstance(row, str) for _, row in rows) or _has_text(columns) or columns & _NO_EVIDENCE:
        return rows
    whole = parse_record(text)
    if isinstance(whole, dict):
        return [(1, {"record": whole, "date": whole.get(date_field(whole))})]
    return [
        (
            number,
            {"record": row, "id": row.get("id"), "date": row.get(date_field(row))} if isinstance(row, dict) else row,
        )
        for number, row in rows
    ]


def _has_text(columns: Iterable[str]) -> bool:
    return any(key.strip().casefold() in _TEXT_NAMES for key in columns)


def _no_text_column(columns: list[str]) -> InputError:
    return InputError(f"it has no 'text' among {columns!r:.200}: give the documents' column that name")


def _row_document(row: object, name: str, number: int | str) -> tuple[CheckedDocument, dict[str, object]]:
    """The document, and the cells that it does not use."""
    if isinstance(row, InputError):
        raise row
    if isinstance(row, str):
        row = {"text": row}
    if not isinstance(row, dict):
        raise InputError("it is not a JSON object: write an object with 'text'")
    row = {key: value for key, value in row.items() if value is not None}
    columns = dict(_known_columns(tuple(row)))
    if not isinstance(row.get(columns.get("title"), ""), str | int | float):  # feeds give several forms of a headline
        del columns["title"]
    elif isinstance(row.get(columns.get("title")), str):
        row[columns["title"]] = row[columns["title"]].strip()
    if "text" in columns and isinstance(row.get(columns.get("sentences")), str | int):  # a table's count, not a list
        del columns["sentences"]
    source = row.get(columns.get("source"), "")
    if source == "" or isinstance(source, dict):  # feeds describe the publisher so
        columns.pop("source", None)
        own_id = row.get(columns.get("id"), "")
        source = f"{name}#{number if own_id == '' else own_id}"
    else:
        columns.pop("id", None)
    document = as_document({field: row[column] for field, column in columns.items()} | {"source": source})
    return require_words(document), _other_cells({key: row[key] for key in row if key not in columns.values()})


def _other_cells(cells: dict[str, object]) -> dict[str, object]:
    """A column that is itself named `metadata` gives its keys."""
    nested: object = None
    for key in [key for key in cells if key.strip().casefold() in ("metadata", "meta")]:
        cell = cells[key]
        with suppress(RecursionError, ValueError):
            nested = json.loads(cell) if isinstance(cell, str) else cell
        if isinstance(nested, dict):
            cells = nested | {other: cells[other] for other in cells if other != key}
            break
    kept = {key.strip(): cell for key, cell in cells.items() if key.strip() and _is_worth_keeping(cell)}
    return {key: cell.strip() if isinstance(cell, str) else cell for key, cell in kept.items()}


def _is_worth_keeping(cell: object) -> bool:
    if cell is None or cell != cell or isinstance(cell, bytes):
        return False
    return 0 < len(str(cell).strip()) <= MAX_CELL_CHARS


@lru_cache(maxsize=64)
def _known_columns(columns: tuple[str, ...]) -> Mapping[str, str]:
    found = {field: find_column(columns, names) for field, names in _FIELDS.items()}
    return {field: column for field, column in found.items() if column is not None}
