"""Dates, weekdays and times in a folded text."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from .measures import AMOUNT, DATE, TIME, UNITS, WEEKDAY, Quantity
from .quantities_forms import WORD_START, compiled, end_of, form_at, part_of
from .quantities_numerals import count_of
from .quantities_vocabulary import Found, Vocabulary

_COUNT = r"\d{1,2}|[一二三四五六七八九十]{1,3}"
_NUMERIC_DATE = (
    r"(?<![\d./])(?:(?P<year>[12]\d{3})(?P<mark>[-/.]|\. )(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)"
    r"|(?P<day>\d\d?)(?P<mark>[-/.]|\. )(?P<month>\d\d?)(?P=mark)(?P<year>[12]\d{3}))(?!\d)"
    rf"|(?<!\d)(?:(?P<year>\d{{3,4}}) ?[年년] ?)?(?P<month>{_COUNT}) ?[月월](?: ?(?P<day>{_COUNT}) ?[日일号號])?"
)
_CLOCK = (
    r"(?<![\d.:a-su-z]|\d,(?!\d\d?:))(?P<hour>[01]?\d|2[0-4])"
    r"(?:(?P<mark>:)(?P<minute>[0-5]\d|0)(?::\d\d)?(?!\d)"
    r"|(?:(?P<mark>\.| ?h ?| heures? )(?P<minute>[0-5]\d)(?! ?m(?:in\w*)?\b)"
    r"| ?(?P<mark>[时時点點시]) ?(?:(?P<minute>[0-5]?\d) ?[分분]|[半반]))?(?![.,]?\d))(?: ?(?P<half>[ap])(?:\. ?)?m\b)?"
)
_NAMED_HOURS = {"noon": 12, "midnight": 0}
_BUDDHIST_ERA, _BUDDHIST_YEARS = 543, range(2400, 2700)


def numeric_dates(text: str, names: Vocabulary) -> Iterator[Quantity]:
    """Whether 3/4/1932 is in March or in April depends on the writer, so it has both readings."""
    for found in compiled(_NUMERIC_DATE).finditer(text):
        year, month, day = (count_of(found[part] or "", names) for part in ("year", "month", "day"))
        may_be_american = found["mark"] in ("/", "-") and found.start("year") > found.start()
        orders = [(month, day), (day, month)] if may_be_american else [(month, day)]
        dates = [_date(*found.span(), year, month, day) for month, day in orders if 1 <= month <= 12 and day <= 31]
        if dates:
            yield dates[0].or_else(*dates[1:])


def named_dates(text: str, names: Vocabulary) -> Iterator[Quantity]:
    for word in compiled(WORD_START).finditer(text):
        start = word.start()
        if weekday := names.weekdays.at(text, start):
            yield Quantity(WEEKDAY, start, weekday.end, weekday.meaning, is_implied=bool(weekday.ending))
        if month := names.months.at(text, start):
            yield _around_month(text, start, month, names)


def _around_month(text: str, start: int, month: Found[int], names: Vocabulary) -> Quantity:
    """A month that stands alone or has an ending may be another word, as "Mars" is, so it is only implied."""
    forms, end = names.forms, month.end
    is_sure = form_at(forms.sure_month, text, start)
    before = form_at(forms.before_month, text, start)
    word = part_of(before, "word").lower()
    day = int(part_of(before, "day") or 0) or names.possible_numbers.meanings.get(word, 0)
    if day > 31 or word in names.articles:
        day = 0
    year = 0
    if not day and (after := form_at(forms.day_after_month, text, end)):
        year, day, end = int(part_of(before, "year") or 0), int(after["day"]), after.end()
    if year or (day and end == month.end):
        start -= len(part_of(before, "all"))
    if after := form_at(forms.year_after_month, text, end):
        year, end = int(after["year"]), after.end()
    is_implied = bool(month.ending) or not (year or day or is_sure)
    return replace(_date(start, end, year, month.meaning, day), is_implied=is_implied)


def _date(start: int, end: int, year: int, month: int, day: int) -> Quantity:
    year -= _BUDDHIST_ERA if year in _BUDDHIST_YEARS else 0
    return Quantity(DATE, start, end, year or math.nan, date=(year or None, month, day or None))


def times(text: str, names: Vocabulary) -> Iterator[Quantity]:
    for named in re.finditer(rf"\b(?:{'|'.join(_NAMED_HOURS)})\b", text.lower()):
        yield Quantity(TIME, *named.span(), 60 * _NAMED_HOURS[named[0]])
    for found in compiled(_CLOCK).finditer(text):
        start, end = found.span()
        mark, half = part_of(found, "mark").strip(), part_of(found, "half").lower()
        word = names.hour_words.at(text, end_of(" ", text, end))
        unit = word and names.units.at(text, end_of(" ", text, end))
        if word and not (unit and unit.end >= word.end + bool(mark)):  # not the 時 of 時間
            end = word.end
        elif not half and mark in ("", "."):
            continue
        hour = int(found["hour"])
        minute = int(found["minute"] or 0) if found["minute"] or not mark else 30
        is_ambiguous = 1 <= hour <= 12 and not half and not found["hour"].startswith("0")
        in_day = hour % 12 + 12 * (half == "p") if half and hour <= 12 else hour % 24
        time = Quantity(TIME, start, end, in_day * 60 + minute, slack=is_ambiguous)
        duration = Quantity(AMOUNT, start, end, hour + minute / 60, unit=UNITS["h"])
        yield time.or_else(duration) if mark.startswith("h") else time
