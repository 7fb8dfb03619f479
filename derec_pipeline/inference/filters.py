"""Which documents a search may draw on: `after`, `before` and `where`."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import TypedDict

from .dates import days_of, iso_date
from .documents import CheckedDocument
from .errors import InputError
from .metadata import comparable, field_name, fields_as_typed, fields_of, metadata_text

SOURCE = "source"  # the one key of `where` that also looks outside the metadata
_MAX_KEYS = 100
NO_LIMITS = _EARLIEST, _LATEST = ("0000-01-01", "9999-12-31")


class FilterOptions(TypedDict, total=False):
    after: str | date | None
    before: str | date | None
    where: Mapping[str, object] | None


@dataclass(frozen=True)
class Filter:
    days: tuple[str, str] | None  # the first and the last that are allowed
    fields: tuple[tuple[str, tuple[str, ...]], ...]  # each key with the values that it may have

    def admits(self, document: CheckedDocument) -> bool:
        """`index_details.py` asks the same of a stored index."""
        if self.days:
            if document.date is None:
                return False
            first, last = days_of(document.date)
            if first < self.days[0] or last > self.days[1]:
                return False
        own = fields_of(document.metadata) if self.fields else set()

        def has(key: str, value: str) -> bool:
            # A remark in brackets tells apart documents that share a source, and a "#" the rows of a file.
            is_its_source = document.source == value or document.source.startswith((f"{value} (", f"{value}#"))
            return (key, comparable(value)) in own or (key == SOURCE and is_its_source)

        return all(any(has(key, value) for value in values) for key, values in self.fields)

    def admits_any(self, documents: Iterable[CheckedDocument]) -> bool:
        return any(map(self.admits, documents))

    def slips(self, has_match: Callable[["Filter"], bool], among: str = "") -> list[str]:
        """Name each value that no document has, and say if none passes. Either would look like a lack of evidence."""
        pairs = dict.fromkeys((key, value) for key, values in self.fields for value in values)
        unmatched = [f"{key} “{value}”" for key, value in pairs if not has_match(Filter(None, ((key, (value,)),)))]
        said = [f"No document matches {' or '.join(unmatched)}{among}"] if unmatched else []
        if not has_match(self):
            undated = ". A document without a date matches neither after nor before" if self.days else ""
            said.append(f"No document matches the filter{among}, so there is no evidence{undated}")
        return said


def warn_of_slips(wanted: Filter | None, has_match: Callable[[Filter], bool], among: str = "") -> None:
    for slip in wanted.slips(has_match, among) if wanted else []:
        warnings.warn(slip, stacklevel=3)


def as_filter(after: object = None, before: object = None, where: object = None) -> Filter | None:
    """None if they narrow nothing."""
    days = None
    if after is not None or before is not None:
        first = _EARLIEST if after is None else _days(after, "after")[0]
        last = _LATEST if before is None else _days(before, "before")[1]
        if first > last:
            raise InputError(f"No day is both after {after} and before {before}: swap the two.")
        days = first, last
    fields = () if where is None else _wanted_fields(where)
    return Filter(days, fields) if days or fields else None


def _days(value: object, name: str) -> tuple[str, str]:
    iso = iso_date(value)
    if iso is None:
        raise InputError(f"{name} must be an ISO date such as 2024-05-31, 2024-05 or 2024, not {value!r:.60}.")
    return days_of(iso)


def _wanted_fields(where: object) -> tuple[tuple[str, tuple[str, ...]], ...]:
    example = 'as in {"outlet": "Courier"} or {"outlet": ["Courier", "Post"]}'
    if not isinstance(where, Mapping):
        raise InputError(f"where must give keys and their values, {example}, not {where!r:.60}.")
    try:
        given = json.loads(metadata_text(where) or "{}")
    except InputError as error:
        raise InputError(f"Cannot use where: {error}.") from None
    wanted: dict[str, list[str]] = {}
    for key, value in given.items():
        fields = sorted(set(fields_as_typed({key: value})))
        if not fields and value != []:  # an empty list of choices matches nothing
            raise InputError(f"where has no value for {key!r:.60}: give one, {example}.")
        if any(".$" in name for name, _ in fields):
            raise InputError(f"where takes no operators: give a value or a list of them, {example}.")
        for name, text in fields:
            wanted.setdefault(name, []).append(text)
        if not fields:
            wanted.setdefault(field_name(key), [])
    if len(wanted) > _MAX_KEYS:
        raise InputError(f"where has more than the limit of {_MAX_KEYS} keys: give fewer.")
    return tuple((key, tuple(values)) for key, values in sorted(wanted.items()))
