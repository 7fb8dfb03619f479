"""Dates, weekdays and times in a folded text of any language."""

import math
from collections.abc import Iterator
from dataclasses import replace

import regex

from .measures import AMOUNT, DATE, TIME, UNITS, WEEKDAY, Quantity
from .quantities_folding import UNSPACED
from .quantities_names import Vocabulary, ends_word

# Arabic joins "and" and its prepositions to the next word.
WORD_START = regex.compile(rf"[{UNSPACED}]|(?:(?<![[\p{{L}}\p{{M}}]--[{UNSPACED}]])|(?<=\b[وبل]))\p{{L}}", regex.V1)

_OF = r"(?:del? |d'|of |من |năm )"
_COUNT = r"\d{1,2}|[一二三四五六七八九十]{1,3}"
_NUMERIC_DATE = regex.compile(
    r"(?<![\d.,/])(?:(?P<year>[12]\d{3})(?P<mark>[-/.]|\. )(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)"
    r"|(?P<day>\d\d?)(?P<mark>[-/.]|\. )(?P<month>\d\d?)(?P=mark)(?P<year>[12]\d{3}))(?!\d)"
    rf"|(?<!\d)(?:(?P<year>\d{{3,4}}) ?[年년] ?)?(?P<month>{_COUNT}) ?[月월](?: ?(?P<day>{_COUNT}) ?[日일号號])?"
)
_DAY_BEFORE = regex.compile(
    rf"(?r)(?:(?<![\d.,:])(?P<day>\d\d?)(?:\.|°|\.?-?\p{{L}}{{1,2}})? ?|\b(?P<word>\p{{L}}{{1,20}}) ){_OF}?"
)
_YEAR_BEFORE = regex.compile(r"(?r)(?<![\d.,])(?P<year>[12]\d{3})\. ")  # as in Hungarian
_DAY_AFTER = regex.compile(r" (?P<day>\d\d?)(?:,? (?P<year>[12]\d{3}))?(?!\d)")
_YEAR_AFTER = regex.compile(rf"\.?,? (?:{_OF}|[พค]\.ศ\. ?)?(?P<year>[12]\d{{3}})(?![.,]?\d)")
_ENDING = regex.compile(r"\p{L}{1,3}\b")
_CLOCK = regex.compile(
    r"(?<![\d.,:]|[a-su-z])(?P<hour>[01]?\d|2[0-4])"
    r"(?:(?P<mark>:|\.| ?h ?| heures? )(?P<minute>[0-5]\d)(?::\d\d)?"
    r"| ?(?P<mark>[时時点點시]) ?(?:(?P<minute>[0-5]?\d) ?[分분]|[半반]))?"
    r"(?![.,]?\d)(?: ?(?P<half>[ap])(?:\. ?m\.|m\b))?"
)
_BUDDHIST_ERA = 543


def numeric_dates(text: str, names: Vocabulary) -> Iterator[Quantity]:
    for found in _NUMERIC_DATE.finditer(text):
        year, month, day = (_count(found[part], names) for part in ("year", "month", "day"))
        may_be_american = found["mark"] in ("/", "-") and found.start("year") > found.start()
        orders = [(month, day), (day, month)] if may_be_american else [(month, day)]
        dates = [_date(*found.span(), year, month, day) for month, day in orders if 1 <= month <= 12 and day <= 31]
        if dates:
            yield dates[0].or_else(*dates[1:])


def named_dates(text: str, names: Vocabulary) -> Iterator[Quantity]:
    """A month that stands alone may be another word, such as "Mars" or "ekim", so it is only implied."""
    for word in WORD_START.finditer(text):
        start = word.start()
        weekday = names.weekdays.at(text, start)
        if weekday:
            yield Quantity(WEEKDAY, start, weekday.end, weekday.meaning, is_implied=bool(weekday.ending))
        month = names.months.at(text, start)
        if month and not month.ending:
            yield _around_month(text, start, month.end, month.meaning, names)
            continue
        stem = next(names.month_stems.opening(text, start), None)  # "в октябре", "w maju 1932"
        ending = _ENDING.match(text, stem.end) if stem else None
        if stem and ending:
            year = _YEAR_AFTER.match(text, ending.end())
            if year or stem.end - start > 4:
                date = _date(start, ending.end(), int(year["year"]) if year else 0, stem.meaning, 0)
                yield replace(date, is_implied=True)


def _around_month(text: str, start: int, end: int, month: int, names: Vocabulary) -> Quantity:
    year = day = 0
    day_before = _DAY_BEFORE.match(text, max(0, start - 30), start)
    if day_before:
        word = day_before["word"] or ""
        day = int(day_before["day"] or 0) or names.possible_numbers.meanings.get(word, 0)
        if not 1 <= day <= 31 or names.numbers.meanings.get(word) == 1:  # an article
            day = 0
    day_after = _DAY_AFTER.match(text, end)
    year_before = _YEAR_BEFORE.match(text, max(0, start - 7), start)
    year_after = _YEAR_AFTER.match(text, end)
    if day and day_before:
        start = day_before.start()
    elif day_after and (day_after["year"] or year_before):
        dated = day_after if day_after["year"] or not year_before else year_before
        return _date(min(start, dated.start()), day_after.end(), int(dated["year"]), month, int(day_after["day"]))
    if year_after:
        year, end = int(year_after["year"]), year_after.end()
    return replace(_date(start, end, year, month, day), is_implied=not (year or day))


def _date(start: int, end: int, year: int, month: int, day: int) -> Quantity:
    year -= _BUDDHIST_ERA if 2400 <= year < 2700 else 0
    return Quantity(DATE, start, end, year or math.nan, date=(year or None, month, day or None))


def _count(written: str | None, names: Vocabulary) -> int:
    return int(written) if written and written.isdecimal() else names.numbers.meanings.get(written or "", 0)


def times(text: str, names: Vocabulary) -> Iterator[Quantity]:
    for found in _CLOCK.finditer(text):
        start, end = found.span()
        mark = (found["mark"] or "").strip()
        word = names.hour_words.at(text, end + text.startswith(" ", end))
        unit = names.units.at(text, end + text.startswith(" ", end))
        if word and not (unit and unit.end >= word.end + (bool(mark))):  # not the 時 of 時間
            end = word.end
        elif not (found["half"] or mark not in ("", ".")) or (mark == "h" and not ends_word(text, end)):
            continue
        hour = int(found["hour"])
        minute = int(found["minute"] or 0) if found["minute"] or not mark else 30
        is_ambiguous = 1 <= hour <= 12 and not found["half"] and not found["hour"].startswith("0")
        in_day = hour % 12 + 12 * (found["half"] == "p") if found["half"] and hour <= 12 else hour % 24
        time = Quantity(TIME, start, end, in_day * 60 + minute, slack=is_ambiguous)
        if mark.startswith("h"):
            time = time.or_else(Quantity(AMOUNT, start, end, hour + minute / 60, unit=UNITS["h"]))
        yield time if minute else time.or_else(Quantity(AMOUNT, start, end, in_day))  # "a las 9"
