"""The date of a PDF or a Word file: the one that is printed at its top, or else the day on which it was made."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta

from ...inference.errors import InputError
from .written_dates import written_date

_STAMP = re.compile(r"(?:D:)?(\d{4})-?(\d\d)-?(\d\d)")  # in PDF's own form, or in ISO 8601
_PLACEHOLDERS = ("20000101", "20131223231500")  # of reportlab's invariant mode, and of python-docx's template
_EARLIEST_STAMP = date(1990, 1, 1)  # a clock that was never set gives 1970 or 1980
_DATELINE = re.compile(
    r"(?:(?i:date|dated|issued|published|posted|released)(?: on)?:? |(?:[A-Z][^\W\d]+ ?){1,3}, )?(?:[A-Z][a-z]+day,? )?"
    r"((?:\d\d?(?:st|nd|rd|th)? )?[A-Z][A-Za-z]{2,8}\.?(?: \d\d?(?:st|nd|rd|th)?)?,? \d{4}"
    r"|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})"
)
_TOP_LINES = 12  # room for a letterhead and an address
_PAGE_CHARS = 3_000
_MAX_LINE_CHARS = 80


def own_date(first_page: str, stamps: Iterable[str | None]) -> str | None:
    """`stamps` are the times at which the file says that it was made and saved, in that order.

    They give only a day, so that of two files that were printed in one sitting neither is the later source.
    """
    days = list(filter(None, map(_stamped_day, stamps)))
    printed = _dateline(first_page)
    if printed is None or printed > max(days, default=date.today().isoformat()):  # it tells of something to come
        return days[0] if days else None
    return next((day for day in days if day.startswith(printed)), printed)


def _stamped_day(stamp: str | None) -> str | None:
    found = _STAMP.match((stamp or "").strip())
    if found and not re.sub(r"\D", "", found.string).startswith(_PLACEHOLDERS):
        with suppress(ValueError):
            day = date(*map(int, found.groups()))
            if _EARLIEST_STAMP <= day <= date.today() + timedelta(1):  # time zones differ by a day
                return day.isoformat()
    return None


def _dateline(first_page: str) -> str | None:
    """A line near the top that is only a date, perhaps after a label or a place. Of a timeline's, none counts."""
    dates: dict[str, int] = {}
    for number, line in enumerate(filter(None, map(str.strip, first_page[:_PAGE_CHARS].splitlines()))):
        found = _DATELINE.fullmatch(line) if len(line) <= _MAX_LINE_CHARS else None
        if found:
            with suppress(InputError):
                dates.setdefault(written_date(found[1]), number)
    return next(iter(dates)) if len(dates) == 1 and min(dates.values()) < _TOP_LINES else None
