"""Dates as files have them, turned into ISO 8601. One that could be two different days is never guessed."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from ...inference.dates import iso_date
from ...inference.errors import InputError

# In seconds, or in milliseconds as pandas writes them. One that starts with a 2 is more likely 202405311200.
_SINCE_1970 = re.compile(r"(1\d{9}|[3-9]\d{8})(?:\d{3})?(?:\.\d+)?")
_SHEET_DAY = re.compile(r"([2-5]\d{4})(?:\.\d+)?")  # a spreadsheet's count of days, from 1954 to 2064
_DIGITS_ALONE = re.compile(r"[\d.]*\d{5}[\d.]*|\d\d-\d\d-\d\d(?!\d).*")  # of which any two could be the year
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|2[01])\d\d(?!\d)")
_IN_NUMBERS = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?!\d)")
_MAX_CHARS = 60


def is_day_first(values: Iterable[object]) -> bool | None:
    """Whether a column writes the day before the month, if its dates show that, as 25/12/2024 does."""
    found = filter(None, (_IN_NUMBERS.match(value.strip()) for value in values if isinstance(value, str)))
    orders = {int(date[1]) > 12 for date in found if max(int(date[1]), int(date[3])) > 12}
    return orders.pop() if len(orders) == 1 else None


def written_date(value: object, day_first: bool | None = None) -> str:
    if isinstance(value, dict) and len(value) == 1:  # such as MongoDB's {"$date": ...}
        (value,) = value.values()
    text = str(value).strip().removesuffix(".0")  # a data frame's column of years with a gap in it
    iso = iso_date(value) or iso_date(text) or _in_another_form(text[: _MAX_CHARS + 1], day_first)
    if iso is None:
        raise InputError(f"its date {text!r:.60} cannot be read: write it as 2024-05-31")
    return iso


@lru_cache(maxsize=4_096)
def _in_another_form(text: str, day_first: bool | None) -> str | None:
    seconds = _SINCE_1970.fullmatch(text)
    if seconds:
        return datetime.fromtimestamp(int(seconds[1]), UTC).isoformat()
    days = _SHEET_DAY.fullmatch(text)
    if days:
        return (datetime(1899, 12, 30) + timedelta(int(days[1]))).date().isoformat()
    if _DIGITS_ALONE.fullmatch(text):
        return None
    numbers = _IN_NUMBERS.match(text)
    if numbers and day_first is None:
        day_first = numbers[2] == "."  # only those who put the day first write it with stops
        if not day_first and int(numbers[1]) != int(numbers[3]) and max(int(numbers[1]), int(numbers[3])) <= 12:
            raise InputError(f"its date {text!r} may have the day or the month first: write it as 2024-05-31")
    with suppress(ArithmeticError, ValueError):
        return _parsed(text, bool(numbers and day_first)) if len(text) <= _MAX_CHARS else None
    return None


def _parsed(text: str, day_first: bool) -> str | None:
    """The parser fills in what is missing, so only the parts on which two different fillings agree were written."""
    from dateutil import parser

    with warnings.catch_warnings(action="ignore"):  # on a time zone's name that it does not know
        one, other = (parser.parse(text, dayfirst=day_first, default=datetime(2000 + 4 * n, n, n, n)) for n in (1, 3))
    if one.year != other.year or one.month != other.month:
        return None
    years = _YEAR.findall(text)
    if years and str(one.year) not in years:  # the parser takes "1-3 May 2024" for a day in 2001
        return None
    if not years and one.year > datetime.now().year + 1:  # and "65" for 2065
        one = one.replace(year=one.year - 100)
    if one.day != other.day:
        return one.isoformat()[:7]
    return one.isoformat() if one.hour == other.hour else one.date().isoformat()
