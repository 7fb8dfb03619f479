"""A JSON record as rows, each of which can be understood on its own."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from .errors import InputError
from .languages import ENGLISH
from .sentences import split_sentences, unwrap

MAX_DEPTH = 50
_MAX_ROW_CHARS = 300  # an object or a list that would be longer is written field by field
_MAX_PATH_CHARS = 200
_NAMING_KEYS = ("title", "name")
_WORD_BOUNDARY = re.compile(r"_+|(?<=[a-z]{2})(?=[A-Z][a-z])")

Row = tuple[str, str]  # its start, and then a value that is long enough to be split into sentences, if it has one


def parse_record(text: str) -> object | None:
    """The object or list that a whole text holds as JSON, or None. Numbers keep their digits as written."""
    text = text.strip().removeprefix("```json").removesuffix("```").strip()
    if text[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            record: object = json.loads(text, parse_float=str, parse_int=str)
            return record
    return None


def record_title(record: object) -> str | None:
    fields = record.items() if isinstance(record, Mapping) else ()
    names = (value for key, value in fields if str(key).lower() in _NAMING_KEYS and isinstance(value, str))
    return next((name for name in names if len(name) <= _MAX_PATH_CHARS), None)


def record_rows(record: object) -> Iterator[Row]:
    return _rows(record, "", 0)


def row_sentences(rows: Iterable[Row], language: str = ENGLISH) -> Iterator[str]:
    """Such as "status: shipped" and "items: name: desk lamp; quantity: 2"."""
    for path, text in rows:
        parts = [text[start:end] for start, end in split_sentences(text, language)] if text else []
        yield from [path + "".join(parts[:1]), *parts[1:]]


def _rows(value: object, path: str, depth: int) -> Iterator[Row]:
    if depth > MAX_DEPTH:
        raise InputError(f"the record is nested more than {MAX_DEPTH} levels deep")
    path = path[-_MAX_PATH_CHARS:]
    if isinstance(value, Mapping):
        yield from _object_rows(value, path, depth)
    elif not isinstance(value, list | tuple):
        text = _scalar(value)
        yield (path, text) if len(text) > _MAX_ROW_CHARS else (path + text, "")
    elif (joined := _on_one_row(value)) is not None:
        yield path + joined, ""
    else:
        for item in value:
            yield from _rows(item, path, depth + 1)


def _object_rows(record: Mapping[object, object], path: str, depth: int) -> Iterator[Row]:
    """The record's own fields get a row each. The short fields of an object inside it share one, as in a table."""
    short = {key: _on_one_row(value) for key, value in record.items()} if depth else {}
    cells = [f"{_header(key)}: {text}" for key, text in short.items() if text is not None]
    shares_row = bool(cells) and sum(map(len, cells)) <= _MAX_ROW_CHARS
    if shares_row:
        yield path + "; ".join(cells), ""
    name = record_title(record) if depth else None
    for key, value in record.items():
        if not (shares_row and short[key] is not None):
            yield from _rows(value, f"{path}{name + ': ' if name else ''}{_header(key)}: ", depth + 1)


def _on_one_row(value: object) -> str | None:
    items = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, Mapping | list | tuple) for item in items):
        return None
    text = ", ".join(map(_scalar, items)) or "none"
    return text if len(text) <= (_MAX_ROW_CHARS if items is value else _MAX_ROW_CHARS // 3) else None


def _scalar(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "unknown" if value is None else unwrap(str(value))


def _header(key: object) -> str:
    return unwrap(_WORD_BOUNDARY.sub(" ", str(key)))
