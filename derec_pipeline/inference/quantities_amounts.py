"""The numbers in a folded text, each with its sign, its unit and what it counts."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from .measures import AMOUNT, CENTURY, CURRENCY_SIGNS, DATE, TIME, UNITS, YEAR, Quantity, Unit
from .quantities_forms import WORD_START, compiled, end_of, form_at, part_of
from .quantities_numerals import Numeral, numeral_at
from .quantities_vocabulary import Found, Vocabulary
from .words import FUNCTION_WORDS, stem

_MINUS = r"(?<=(?<![^\s(\[=:~≈<>*|\"“])[-–])"
_YEAR = re.compile(r"(?:1\d|20)\d\d")
_DECADE = (
    r"(?P<year>(?:1\d|20)\d0)'?s\b|(?P<year>(?:1\d|20)\d0|[2-9]0)(?:年代|er|'l[ae]r|-tal|-[хе]\b)"
    r"|(?<=\b(?:años|anos|anni|années|jaren) )(?P<year>(?:1\d|20)\d0|[2-9]0)\b"
)
_BITS_PER_SECOND = r"[ -]?(?P<unit>[kmgt]b)ps\b"
_NO_UNIT = r"\p{L}'\p{L}{2}|(?<= )\p{Sc}\d"  # "2 l'année", "two $5 coins"
_EXPONENT = r"\^?[23]\b|[²³]"
_LETTER_OF_A_NAME = r"(?-i:(?<=\d[ACFGc]|\d{3}p))"  # as in "Table 2A", "seat 12C", "5G" and "1080p"
_WITH_HOURS = {"km": "km/h", "mi": "mph", "kw": "kwh", "mw": "mwh", "gw": "gwh"}
_LONGEST_SIGN = 10  # characters of a unit that stands before its number
_NEAR_CHARS = 25
_FRACTION_POINTS = 2  # how far a percentage may lie from the fraction that stands for it: 34% is "a third"


def amounts(text: str, names: Vocabulary) -> Iterator[Quantity]:
    """What may be no quantity at all, such as an article or an ordinal, is only implied."""
    last = Quantity(YEAR, 0, 0)
    for found in compiled(names.forms.number_start).finditer(text):
        start = found.start()
        if start < last.end or names.units_before.at(text, start):
            continue
        numeral = numeral_at(text, start, names)
        possible = names.possible_numbers.at(text, start)
        if possible and possible.ending <= 1 and not (numeral and numeral.end >= possible.end):
            last = Quantity(AMOUNT, start, possible.end, possible.meaning, is_implied=True)
            yield last
        elif numeral:
            last = _decade(text, start) or _amount(text, start, numeral, last, names)
            yield last


def _decade(text: str, start: int) -> Quantity | None:
    """As in "the 1930s" and "los años 80". The 1800s are a century."""
    decade = form_at(_DECADE, text, start)
    if decade is None or text[start - 1 : start] in CURRENCY_SIGNS:
        return None
    year = int(decade["year"] if len(decade["year"]) == 4 else "19" + decade["year"])
    years = 99 if year % 100 == 0 else 9
    return Quantity(YEAR, start, decade.end(), year + years / 2, years / 2, date=(year, None, None))


def _amount(text: str, start: int, numeral: Numeral, last: Quantity, names: Vocabulary) -> Quantity:
    """A number in all of its readings. `last` is the one before it."""
    written = text[start : numeral.end].lower()
    begin, currency, sign = _before(text, start, last, names)
    after = _unit_after(text, numeral.end, names)
    if after and currency and (after.meaning[0].dimension != "money" or not text[after.end - 1].isalpha()):
        after = None
    is_sure = bool(currency or (after and after.ending <= 1))
    is_word = numeral.parts == 1 and written[0].isalpha() and not numeral.is_fraction
    may_be_no_count = form_at(names.forms.no_count, text, start) or written in names.other_words
    if (after and after.meaning == [CENTURY]) or (may_be_no_count and not is_sure):
        return Quantity(AMOUNT, start, numeral.end, numeral.values[0][0], is_implied=True)

    end = after.end if after else end_of(names.forms.suffix, text, numeral.end)
    values, end = _with_half(text, start, end, numeral, names)
    bare = Quantity(AMOUNT, begin, end, scale=numeral.scale, counts=_counted(text, begin, end, names))
    units = [currency] if currency else after.meaning if after else []
    measures = [_measure(text, replace(bare, unit=unit), names) for unit in units] + [bare] * (not is_sure)
    amount, *others = [replace(own, value=sign * value, slack=slack) for own in measures for value, slack in values]
    amount = amount.or_else(*others, *_other_readings(text, amount, numeral, names))
    if begin == start and _YEAR.fullmatch(written):
        year = Quantity(YEAR, start, numeral.end, int(written), date=(int(written), None, None))
        if not units:
            return replace(year, counts=bare.counts)
        is_doubtful = compiled(names.forms.doubtful_after_year).fullmatch(text, numeral.end, end)
        if not is_sure or units[0].name == "yr" or is_doubtful:
            return year.or_else(amount)
    if not currency and numeral.parts == 2 and text[numeral.end - 1] == "m" and written[-2].isdigit():
        return _millions_or_metres(text, amount, numeral, names)
    if is_word and (numeral.scale or (written in names.articles and amount.value == 1)):  # "un jour", "cientos"
        return replace(amount, is_implied=True, counts=frozenset())
    return replace(amount, is_implied=is_word and amount.value == 1 and not units)  # a bare "one" is seldom a count


def _before(text: str, start: int, last: Quantity, names: Vocabulary) -> tuple[int, Unit | None, int]:
    """Where the amount starts with its currency and its minus, that currency, and its sign."""
    gap = text[start - 1 : start]
    end = start - (gap in (" ", "-", "–") and start > 0)
    unit = None
    for begin in range(max(last.end, end - _LONGEST_SIGN), end):
        unit = names.units_before.meanings.get(text[begin:end].lower())
        if unit and (not text[begin].isalpha() or form_at(WORD_START, text, begin)):
            break
    else:
        begin, unit = start, None
    is_range = last.end == begin - 2 and (last.kind == AMOUNT or bool(_YEAR.match(text, start)))  # "5 kg -10 kg"
    if form_at(_MINUS, text, begin) and not is_range:
        return begin - 1, unit, -1
    is_negative = (unit and gap in ("-", "–")) or form_at(names.forms.minus, text, begin)
    return begin, unit, -1 if is_negative else 1


def _unit_after(text: str, end: int, names: Vocabulary) -> Found[list[Unit]] | None:
    """A unit that may be another word is given a long ending."""
    if bits := form_at(_BITS_PER_SECOND, text, end):  # only "MBps" is in bytes
        return Found([UNITS[bits["unit"].lower() + ("" if "Bps" in bits[0] else "it")]], bits.end())
    gap = form_at(names.forms.before_unit, text, end)
    found = gap and not form_at(_NO_UNIT, text, gap.end()) and names.units.at(text, gap.end())
    if not (gap and found):
        return None
    end = end_of(_EXPONENT, text, found.end)
    exponent = unicodedata.digit(text[end - 1]) if end > found.end else 1
    power = 2 if part_of(gap, "square") else 3 if part_of(gap, "cubic") else exponent
    if power == 1:
        return replace(found, ending=2) if text[gap.end() : end].lower() in names.other_words else found
    dimension, mark, size = ("area", "²", 1) if power == 2 else ("volume", "³", 1e3)
    lengths = [own for own in found.meaning if own.dimension == "length"]
    return (
        Found([Unit(dimension, own.name + mark, size * own.size**power) for own in lengths], end) if lengths else None
    )


def _with_half(
    text: str, start: int, end: int, numeral: Numeral, names: Vocabulary
) -> tuple[list[tuple[float, float]], int]:
    """The values and the end of "an hour and a half" and "dos millones y medio". A 半 may also open the next word."""
    half = form_at(names.forms.and_a_half, text, end)
    if not (half or text.endswith("साढे ", 0, start)):
        return list(numeral.values), end
    step = 1 if half and end > numeral.end else numeral.scale or 1
    values = [(value + step / 2, slack / 10) for value, slack in numeral.values]
    return [*values, *(numeral.values if text.startswith("半", end) else ())], half.end() if half else end


def _measure(text: str, amount: Quantity, names: Vocabulary) -> Quantity:
    """Adds the "per month" that follows a unit. A length per hour or per second is a speed."""
    unit, end = amount.unit, amount.end
    per = UNITS["sec"] if form_at("(?<=[kmgt]bps)", text, end) else None
    if (word := form_at(names.forms.per, text, end)) and (rate := names.rates.at(text, word.end())):
        per, end = rate.meaning, rate.end
    if unit and per and per.name in ("h", "sec") and unit.dimension == "length":
        name = f"{unit.name}/{per.name}"
        unit, per = UNITS.get(name) or Unit("speed", name, UNITS["m/s"].size * unit.size / per.size), None
    next_unit = text.startswith(" ", end) and not form_at(" h?a", text, end) and names.units.at(text, end + 1)
    goes_on = next_unit or form_at(names.forms.unit_goes_on, text, end) or form_at(_LETTER_OF_A_NAME, text, end)
    return replace(amount, end=end, unit=unit, per=per, is_partly_read=bool(goes_on))


def _other_readings(text: str, amount: Quantity, numeral: Numeral, names: Vocabulary) -> Iterator[Quantity]:
    """What a number may also be: "5 °C bajo cero", "50 Kilometer in der Stunde", "à 9 heures" or "am 12.03."."""
    forms, start, end, unit = names.forms, amount.start, amount.end, amount.unit
    near = text[max(0, start - _NEAR_CHARS) : end + _NEAR_CHARS].lower()
    if unit and unit.name in _WITH_HOURS and any(name in near for name in names.hours):
        yield replace(amount, unit=UNITS[_WITH_HOURS[unit.name]], per=None)
    if form_at(forms.below_zero, text, start):
        yield replace(amount, value=-abs(amount.value))
    if numeral.is_fraction and not unit and amount.value < 1:
        yield replace(amount, value=100 * amount.value, slack=_FRACTION_POINTS, unit=UNITS["%"], needs_unit=True)
    time = form_at(forms.possible_time, text, start)
    tells_time = time or (unit and names.hours) or names.hour_words.at(text, end_of(" ", text, end))
    if tells_time and unit in (None, UNITS["h"]) and amount.value <= 24:
        minutes = int(time["hour"]) * 60 + int(time["minute"]) if time and time["hour"] else amount.value % 24 * 60
        yield Quantity(TIME, start, end, minutes, slack=amount.value < 13)
    if date := form_at(forms.possible_date, text, start):
        yield Quantity(DATE, start, end, math.nan, date=(None, int(date["month"] or 0) or None, int(date["day"])))


def _millions_or_metres(text: str, millions: Quantity, numeral: Numeral, names: Vocabulary) -> Quantity:
    """The "m" of "40m" may also be metres or minutes. Before a plural, millions are likeliest."""
    metres = replace(millions, end=numeral.end, value=millions.value / numeral.scale, scale=0, other_readings=())
    slack = millions.slack / numeral.scale if metres.value % 1 else 0
    metres = _measure(text, replace(metres, slack=slack, unit=UNITS["m"]), names)
    if form_at(names.forms.plural, text, numeral.end):
        return millions.or_else(replace(metres, needs_unit=True))
    return metres.or_else(millions, replace(metres, unit=UNITS["min"], needs_unit=True))


def _counted(text: str, start: int, end: int, names: Vocabulary) -> frozenset[str]:
    """The stems of what is counted, as in "15 seats" or "seats: 15"."""
    found = form_at(names.forms.field, text, start) or form_at(names.forms.nouns, text, end)
    nouns = [text[first:last] for first, last in sorted(found.spans("noun"))] if found else []
    return frozenset(map(stem, takewhile(lambda noun: noun.lower() not in FUNCTION_WORDS, nouns)))
