"""A document's metadata: a JSON object, kept as its text, and the fields in it that a filter can name."""

import json
import unicodedata
from collections.abc import Iterator, KeysView, Mapping, ValuesView
from datetime import date
from itertools import islice

from .errors import InputError

MAX_METADATA_CHARS = 100_000


def metadata_text(value: object) -> str | None:
    """None if it is empty. What JSON has no form for becomes text, and NaN becomes null."""
    try:
        value = json.loads(value) if isinstance(value, str) else value
        if not isinstance(value, Mapping):
            raise ValueError(f"it is {type(value).__name__}")
        text = json.dumps(json.loads(json.dumps(dict(value), default=_plain), parse_constant=lambda _: None))
    except (RecursionError, TypeError, ValueError) as error:
        raise InputError(f"it is not a JSON object ({error})") from None
    if len(text) > MAX_METADATA_CHARS:
        raise InputError(f"it has more than the limit of {MAX_METADATA_CHARS:,} characters")
    return text if value else None


def fields_of(metadata: str | None) -> set[tuple[str, str]]:
    """Each key with each of its values, in the form in which they are compared.

    A sheet and a command line have only text, so 2024 equals "2024". A nested key is written "author.name".
    """
    return {(key, comparable(value)) for key, value in fields_as_typed(json.loads(metadata or "{}"))}


def comparable(text: str) -> str:
    """The same for texts that look alike: with an accent as a character of its own, or with a no-break space."""
    return unicodedata.normalize("NFKC", text)


def fields_as_typed(record: object) -> Iterator[tuple[str, str]]:
    pending: list[tuple[str, object]] = [("", record)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{path}.{field_name(key)}", inner) for key, inner in value.items()]
        elif isinstance(value, list):
            pending += [(path, inner) for inner in value]
        elif value is not None:
            text = _storable(str(int(value) if isinstance(value, float) and value.is_integer() else value).strip())
            yield path[1:], text.lower() if text.lower() in ("true", "false") else text


def field_name(key: str) -> str:
    return _storable(comparable(key).strip().casefold()[:200])


def _storable(text: str) -> str:
    """SQLite takes no broken character, and its JSON functions stop at a zero."""
    return text.encode(errors="replace").decode().replace("\0", "?")


def _plain(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, range | KeysView | ValuesView):
        return list(islice(value, MAX_METADATA_CHARS))
    return value.tolist() if hasattr(value, "tolist") else str(value)
