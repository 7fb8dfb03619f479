"""A document's date, in ISO 8601: a year, a month, a day or a moment."""

import calendar
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from typing import Any

_YEAR_OR_MONTH = re.compile(r"([12]\d{3})(?:-(0[1-9]|1[0-2]))?", re.ASCII)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_NO_DATE = ("", "none", "nan", "nat", "true", "false", "yes", "no", "0", "1")
_DATE_NAMES = (
    *("date", "published", "publishedat", "publishedon", "publisheddate", "publishdate", "publicationdate"),
    *("datepublished", "pubdate", "datetime", "timestamp", "createdat", "created"),
)


def iso_date(value: object) -> str | None:
    """The date as it was written, if that is ISO 8601. The form without hyphens gets them."""
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    if _YEAR_OR_MONTH.fullmatch(text):
        return text
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        if _DAY.match(text):
            return text
        if re.fullmatch(r"[12]\d{7}(T.*)?", text):  # Python would also take a count of seconds for a date
            return moment.isoformat() if "T" in text else moment.date().isoformat()
    return None


def days_of(iso: str) -> tuple[str, str]:
    """The first and the last day that it may mean. A moment's day is the one in its own time zone."""
    found = _YEAR_OR_MONTH.fullmatch(iso)
    if found is None:
        return iso[:10], iso[:10]
    if found[2] is None:
        return f"{iso}-01-01", f"{iso}-12-31"
    return f"{iso}-01", f"{iso}-{calendar.monthrange(int(found[1]), int(found[2]))[1]}"


def is_later(iso: str, other: str) -> bool:
    """Whether that is certain: noon on 1 May is not later than 1 May."""
    if len(iso) > 10 and len(other) > 10:
        with suppress(TypeError):  # only one has a time zone
            return datetime.fromisoformat(iso) > datetime.fromisoformat(other)
    return days_of(iso)[0] > days_of(other)[1]


def date_field(record: Mapping[Any, object]) -> str | None:
    """The key of its date, however that is spelled: "Published at", "publishedAt". "published: true" is none."""
    keys = (key for key in _date_keys(tuple(record)) if str(record[key]).strip().lower() not in _NO_DATE)
    return next(keys, None)


@lru_cache(maxsize=64)
def _date_keys(keys: tuple[object, ...]) -> list[str]:
    by_letters = {re.sub(r"[\W_]", "", key.casefold()): key for key in reversed(keys) if isinstance(key, str)}
    return [by_letters[name] for name in _DATE_NAMES if name in by_letters]


def earliest_first(date: str | None, source: str) -> tuple[bool, str, str]:
    """The order in which documents stand for a sentence that they share: the original comes before its reprints."""
    return date is None, date or "", source
