"""The records of a JSON or JSONL file."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ..inference.errors import InputError
from .columns import find_column
from .text import numbered_lines

JSONL_SUFFIXES = (".jsonl", ".ndjson")
JSON_SUFFIXES = (".json", *JSONL_SUFFIXES)


class BadLine(InputError):
    line = ""


def parse_json(line: str) -> Any:
    try:
        return json.loads(line.lstrip("\ufeff"), strict=False)  # joined files bring their byte-order marks along
    except (ValueError, RecursionError) as error:
        raise BadLine(f"it is not JSON ({getattr(error, 'msg', error)}): write one whole object on each line") from None


def json_rows(text: str, suffix: str, names: Sequence[str]) -> tuple[str, list[tuple[int, Any]]]:
    """What a row is called, and the numbered rows. A line that is not JSON keeps its place, as a `BadLine`.

    The content decides between the two formats, which often bear each other's suffix. A record has one of `names`.
    """
    try:
        whole = json.loads(text.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError) as error:
        rows = list(_lines(text))
        if suffix == ".json" and not (rows and isinstance(rows[0][1], dict)):
            raise InputError(f"it is not JSON ({error}): mend it") from None
        return "line", rows
    if suffix != ".json" and not isinstance(whole, list) and "\n" not in text.strip():
        return "line", list(_lines(text))
    return "record", list(enumerate(_records(whole, names), 1))


def _lines(text: str) -> Iterator[tuple[int, Any]]:
    for number, line in numbered_lines(text):
        try:
            yield number, parse_json(line)
        except BadLine as error:
            error.line = line
            yield number, error.with_traceback(None)


def _records(whole: object, names: Sequence[str]) -> list[Any]:
    """A list, one record, or an object around one list, as in {"articles": [...]}."""
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else [whole]
    key = find_column(whole, names)
    if key is not None:
        return whole[key] if isinstance(whole[key], list) and key.casefold() != "sentences" else [whole]
    lists = {key: value for key, value in whole.items() if isinstance(value, list) and value}
    of_records = {key: value for key, value in lists.items() if isinstance(value[0], dict)}
    if of_records or len(whole) > 1:  # beside other keys, a list of strings may as well be one record's tags
        lists = of_records
    if len(lists) > 1:
        raise InputError(f"it has several lists, {list(lists)!r:.200}: save the one that you want in a file of its own")
    return next(iter(lists.values()), [whole])
