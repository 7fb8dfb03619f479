"""The numbers, measures, times and dates in a text that is not English.

A false mismatch fails a right answer. So an ambiguous form keeps its other readings, and what may be no quantity at
all, such as an article or an ordinal, is only implied: it can bear a claim out, and is never held against one.
"""

import math
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import regex

from .measures import AMOUNT, DATE, TIME, UNITS, YEAR, Quantity, Unit, inside
from .quantities_calendar import WORD_START, named_dates, numeric_dates, times
from .quantities_folding import UNSPACED, folded
from .quantities_names import CENTURY, Found, Vocabulary, script_of, vocabulary_of
from .quantities_numerals import Numeral, numeral_at

_ALSO_OTHER_WORDS = frozenset({"neuf", "sei", "yüz", "altı", "семью", "दो", "ha", "ton", "分", "天", "日", "周"})
_LETTER = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}]")
# After a letter, a digit or two belong to a name such as CO2, and more may follow a currency: "Rp12,5".
_START = regex.compile(
    rf"(?<![\d_\[^]|\d[.,])(?:(?<!{_LETTER.pattern})|(?=\d[.,]?\d[.,]?\d))\d|{WORD_START.pattern}", regex.V1
)
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_SCRIPTS = {
    code: regex.compile(rf"\p{{{script}}}")
    for code, script in {"zh": "Han", "ko": "Hangul", "hi": "Devanagari", "ar": "Arabic", "ru": "Cyrillic"}.items()
}
_YEAR = regex.compile(r"(?:1\d|20)\d\d")
_DECADE = regex.compile(
    r"(?<=\b(?:años|anos|anni|années|jaren) )(?P<year>\d\d\d0|[2-9]0)\b|(?P<year>\d\d\d0|[2-9]0)(?:年代|er|-[хе]\b)"
)
_AT_HOUR = regex.compile(r"(?<=\b(?:las|alle|às) )(?:1?\d|2[0-4])\b(?![.,]\d)")
_AND_A_HALF = regex.compile(r"半| (?:y medi[oa]|e mei[oa]|e mezz[oa]|et demie?|с половиной|و ?نصف)\b")
_BELOW_ZERO = regex.compile(
    r"(?<=(?:minus|moins|menos|meno|минус|माइनस|零下|点下|マイナス) ?)\d"
    r"|bajo cero|unter null|sotto (?:lo )?zero|abaixo de zero|sous zéro|ниже нуля|мороза|تحت الصفر"
)
# English rules read "kilowatt hours" as kilowatts and "miles an hour" as miles.
_WITH_HOURS = {
    UNITS[alone]: UNITS[joined]
    for alone, joined in {"km": "km/h", "mi": "mph", "kw": "kwh", "mw": "mwh", "gw": "gwh"}.items()
}
_WITHOUT_HOURS = {joined: alone for alone, joined in _WITH_HOURS.items()}
_NEAR_CHARS = 25
_DAY_AND_MONTH = regex.compile(r"([0-3]?\d)\.(0?[1-9]|1[0-2])\.(?!\d)")
_GAP = regex.compile(r"\.? ?(?:de |d'|di |من )?")  # after a scale, as in "Mio. Euro" and "millones de euros"
_ORDINAL_MARK = regex.compile(r"\. \p{L}|\.?[\p{Latin}\p{Devanagari}]|-\p{L}{1,3}\b|°(?! ?[cf])")
_ROMAN = regex.compile(r"\b(?=[IVX])(X{0,3})(IX|IV|V?I{0,3})(?=(?:e|er|ème)?\b)")
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_KEY = r"(?P<key>[\p{Han}\p{Hangul}\p{Katakana}]|[^\P{L}\p{Hiragana}][\p{L}\p{M}]{3}|\p{Devanagari}{3}(?<=\p{L}))"
_NOUN = regex.compile(rf"\.?[ -]?(?:de |d'|di |[个個])?{_KEY}")
_FIELD = regex.compile(rf"\b{_KEY}\w* ?: ?$")
_LINK = regex.compile(rf"\.?(?: ?[-–—~〜/] ?| [\p{{L}}\p{{M}}]{{1,5}} (?:\p{{L}}{{2,3}} )?|[{UNSPACED}]{{1,2}})")
_DIGITS = regex.compile(r"\d[\d.,]*")
_TAKEN = "\ufffc"


def quantities_in_other(text: str, codes: tuple[str, ...]) -> tuple[Quantity, ...]:
    """`codes` are the languages that the text may be in, likeliest first."""
    names = vocabulary_of(_with_scripts(codes, text))
    line, spans = folded(text)
    found = _joined(_read(line, names), line, names)
    placed = [replace(own, start=spans[own.start][0], end=spans[own.end - 1][1]) for own in found]
    return tuple(sorted([*placed, *_roman_numerals(text)], key=lambda own: (own.is_implied, own.start)))


def _with_scripts(codes: tuple[str, ...], text: str) -> tuple[str, ...]:
    """The identifier makes little of "3万5千", whose script says enough."""
    by_script = [code for code, script in _SCRIPTS.items() if script.search(text)]
    is_mistaken = script_of(codes[0]) == "Latn" and not regex.search(r"\p{Latin}{3}", text)
    return tuple(dict.fromkeys([*by_script, *codes] if is_mistaken else [*codes, *by_script]))


def _read(text: str, names: Vocabulary) -> list[Quantity]:
    found: list[Quantity] = []
    for read in (numeric_dates, named_dates, times, _amounts):
        rest = list(text)
        for own in read(text, names):
            if _TAKEN not in rest[own.start : own.end]:
                found.append(own)
                if not own.is_implied:
                    rest[own.start : own.end] = _TAKEN * (own.end - own.start)
        text = "".join(rest)
    return sorted(found, key=lambda own: own.start)


def _amounts(text: str, names: Vocabulary) -> Iterator[Quantity]:
    end = 0
    for found in _START.finditer(text):
        start = found.start()
        if start < end or names.units_before.at(text, start):
            continue
        numeral = numeral_at(text, start, names)
        possible = names.possible_numbers.at(text, start)
        if possible and possible.ending <= 1 and not (numeral and numeral.end >= possible.end):
            end = possible.end
            yield Quantity(AMOUNT, start, end, possible.meaning, is_implied=True)
        elif numeral:
            quantity = _amount(text, start, numeral, _unit_before(text, end, start, names), names)
            end = quantity.end
            yield quantity


def _amount(text: str, start: int, numeral: Numeral, before: tuple[int, Unit] | None, names: Vocabulary) -> Quantity:
    written = text[start : numeral.end]
    after = None if before else _unit_after(text, numeral, names)
    unit = before[1] if before else after.meaning if after else None
    is_sure = bool(before or (after and after.ending <= 1))
    begin, end = before[0] if before else start, after.end if after else numeral.end
    if unit == CENTURY or (not is_sure and _may_be_no_count(text, start, numeral, names)):
        implied = Quantity(AMOUNT, start, numeral.end, numeral.values[0][0], is_implied=True)
        return implied.or_else(*_decade(text, start, numeral.end))

    values, end = _with_half(text, start, end, numeral)
    counts = _counted(text, begin, end)
    period = names.periods.at(text, end + text.startswith(" ", end)) if unit else None
    end, per = (period.end, period.meaning) if period else (end, "")
    amounts = [Quantity(AMOUNT, begin, end, *value, unit=unit, counts=counts, per=per) for value in values]
    if _YEAR.fullmatch(written) and not before:
        year = Quantity(YEAR, start, numeral.end, int(written), counts=counts, date=(int(written), None, None))
        has_ending = not unit and written.endswith("0") and _ORDINAL_MARK.match(text, end) and text[end] != "."
        if has_ending or _DECADE.match(text, start):  # "1990er"
            return replace(year, value=year.value + 4.5, slack=4.5).or_else(year)
        if not unit:
            return year
        if not is_sure or unit.name == "yr" or regex.fullmatch(r" ?[^a-z%\p{Sc}]", text[numeral.end : end]):
            return replace(year, counts=frozenset()).or_else(*amounts)  # "1932年", "1990م"
    if text[max(0, begin - 2) : begin] in ("-", " -", "(-") and not text[begin - 3 : begin - 2].isdigit():
        amounts.insert(0, replace(amounts[0], start=begin - 1, value=-amounts[0].value))  # or it is a dash
    if unit and not is_sure:
        amounts += [replace(own, unit=None) for own in amounts]
    is_vague = numeral.parts == 1 and not written[0].isdigit() and (numeral.is_scaled or amounts[0].value == 1)
    others = [*_in_other_units(amounts[0], text, names), *_as_time(amounts[0], text, written)]
    amount = amounts[0].or_else(*amounts[1:], *others, *_decade(text, start, end), *_as_date(text, start, end))
    return replace(amount, is_implied=True, counts=frozenset()) if is_vague else amount  # "un jour", "cientos"


def _with_half(text: str, start: int, end: int, numeral: Numeral) -> tuple[list[tuple[float, float]], int]:
    """The values and the end of "dos millones y medio" and "2年半". A 半 may also open the next word."""
    half = _AND_A_HALF.match(text, end)
    if not (half or text.endswith("साढे ", 0, start)):
        return list(numeral.values), end
    step = 1 if half and end > numeral.end else numeral.scale or 1
    values = [(value + step / 2, slack / 10) for value, slack in numeral.values]
    return [*values, *(numeral.values if text.startswith("半", end) else ())], half.end() if half else end


def _in_other_units(amount: Quantity, text: str, names: Vocabulary) -> Iterator[Quantity]:
    """What completes a unit may stand apart from it, as in "50 Kilometer in der Stunde" and "5 °C bajo cero"."""
    near = text[max(0, amount.start - _NEAR_CHARS) : amount.end + _NEAR_CHARS]
    if amount.unit in _WITH_HOURS and (amount.per == "hour" or any(name in near for name in names.hours)):
        yield replace(amount, unit=_WITH_HOURS[amount.unit], per="")
    elif amount.unit in _WITHOUT_HOURS:
        yield replace(amount, unit=_WITHOUT_HOURS[amount.unit], per="hour")
    elif amount.per == "day":  # CLDR has no "per night"
        yield replace(amount, per="night")
    elif _BELOW_ZERO.search(near) and (amount.unit is None or amount.unit.dimension == "temperature"):
        yield replace(amount, value=-abs(amount.value))


def _as_time(amount: Quantity, text: str, written: str) -> Iterator[Quantity]:
    if amount.unit in (None, UNITS["h"]) and regex.fullmatch(r"(?:[01]?\d|2[0-3])\.[0-5]\d", written):
        yield Quantity(TIME, amount.start, amount.end, int(written[:-3]) * 60 + int(written[-2:]), slack=1)
    elif (amount.unit == UNITS["h"] or _AT_HOUR.match(text, amount.start)) and amount.value <= 24:  # "à 9 heures"
        yield Quantity(TIME, amount.start, amount.end, amount.value % 24 * 60, slack=amount.value <= 12)


def _decade(text: str, start: int, end: int) -> Iterator[Quantity]:
    """As in "los años 80"."""
    decade = _DECADE.match(text, start)
    if decade:
        year = int(decade["year"]) + (1900 if len(decade["year"]) == 2 else 0)
        yield from (Quantity(YEAR, start, end, year + 4.5, 4.5), Quantity(YEAR, start, end, year))


def _as_date(text: str, start: int, end: int) -> Iterator[Quantity]:
    """A day and its month, as in "am 12.03. kam", or a day alone, as in "15日"."""
    if regex.fullmatch(r"[0-3]?\d[日일]", text[start:end]):
        yield Quantity(DATE, start, end, math.nan, date=(None, None, int(text[start : end - 1])))
    date = _DAY_AND_MONTH.match(text, start)
    if date:
        yield Quantity(DATE, start, end, math.nan, date=(None, int(date[2]), int(date[1])))


def _may_be_no_count(text: str, start: int, numeral: Numeral, names: Vocabulary) -> bool:
    """An ordinal, a part of a name, a bare "millions", or a number word that is also another word or a part of one."""
    written = text[start : numeral.end]
    if text[start - 1 : start] in ("/", "第", "제"):
        return not _YEAR.fullmatch(written)
    if written[0].isdigit():
        if _LETTER.match(text[start - 1 : start]):
            return True
        return written.isdigit() and len(written) <= 2 and bool(_ORDINAL_MARK.match(text, numeral.end))
    if _UNSPACED.match(written):
        return len(written) == 1 or not regex.fullmatch(
            r"[二两兩三四五六七八九十]\p{Han}+|一[百千万萬亿億]\p{Han}*", written
        )
    is_in_compound = "-" in (text[start - 1 : start], text[numeral.end : numeral.end + 1])
    is_other_word = written in _ALSO_OTHER_WORDS or written in names.units.meanings  # Vietnamese "năm" is also a year
    return numeral.parts == 1 and (numeral.is_scaled or is_in_compound or is_other_word)


def _unit_before(text: str, earliest: int, start: int, names: Vocabulary) -> tuple[int, Unit] | None:
    end = start - (text[start - 1 : start] == " ")
    for begin in range(max(earliest, end - 10), end):
        unit = names.units_before.meanings.get(text[begin:end])
        if unit and (not text[begin].isalpha() or WORD_START.match(text, begin)):
            return begin, unit
    return None


def _unit_after(text: str, numeral: Numeral, names: Vocabulary) -> Found[Unit] | None:
    gap = _GAP.match(text, numeral.end) if numeral.is_scaled else None
    start = gap.end() if gap else numeral.end + text.startswith((" ", "-"), numeral.end)
    found = names.units.at(text, start)
    if found and text.startswith(("²", "³"), found.end):
        return None
    if found is None or (found.end == start + 1 and text[start].isalpha() and text.startswith("'", found.end)):
        return None  # the "l" of "l'année"
    return replace(found, ending=2) if text[start : found.end] in _ALSO_OTHER_WORDS else found


def _counted(text: str, start: int, end: int) -> frozenset[str]:
    """The noun's first letters, which inflection leaves alone. Shorter words are mostly prepositions."""
    found = _FIELD.search(text, max(0, start - 40), start) or _NOUN.match(text, end)
    if found is None or (found[0].startswith(".") and text[end - 1].isdigit()):
        return frozenset()
    return frozenset([regex.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", found["key"]))])  # Haus, Häuser


def _roman_numerals(text: str) -> Iterator[Quantity]:
    """The "XIX" of "siglo XIX" bears out "19. Jahrhundert"."""
    for found in _ROMAN.finditer(text):
        if found[0]:
            yield Quantity(AMOUNT, *found.span(), 10 * len(found[1]) + _ROMAN_UNITS.index(found[2]), is_implied=True)


def _joined(found: list[Quantity], text: str, names: Vocabulary) -> list[Quantity]:
    """Any short word may join the ends of a range, so each end keeps its own reading too."""
    implied: list[Quantity] = []
    for position, (first, second) in enumerate(pairwise(list(found))):
        between = text[first.end : second.start] if first.end <= second.start else _TAKEN
        is_linked = bool(_LINK.fullmatch(between))
        if first.unit and second.unit and first.unit.dimension == second.unit.dimension:
            if first.unit.size > second.unit.size and (is_linked or not between.strip()):  # "1 Stunde 30 Minuten"
                value = first.value + second.value * second.unit.size / first.unit.size
                whole = replace(first, value=value, other_readings=())
                found[position : position + 2] = [own.or_else(whole) for own in found[position : position + 2]]
        elif is_linked and first.kind == YEAR and regex.fullmatch(r"[-–/]\d\d", text[first.end : second.end]):
            year = int(first.value // 100 * 100 + second.value)
            found[position + 1] = Quantity(YEAR, second.start, second.end, year, date=(year, None, None)).or_else(
                second
            )
        elif is_linked and first.kind == AMOUNT:
            found[position] = _as_start_of_range(found[position], second, text, names)
        elif is_linked and not first.date[0]:
            implied += inside(first, second)
    return found + implied


def _as_start_of_range(first: Quantity, second: Quantity, text: str, names: Vocabulary) -> Quantity:
    """The first end is read with what follows the second: "4 bis 5 Mio. Euro", "du 3 au 5 juin", "9 bis 17 Uhr"."""
    ours = text[first.start : first.end]
    theirs = _DIGITS.search(text, second.start, second.end)
    if not (theirs and _DIGITS.fullmatch(ours)) or second.is_implied:
        return first
    whole = _read(text[second.start : theirs.start()] + ours + text[theirs.end() : second.end], names)
    if len(whole) != 1 or whole[0].kind != second.kind or (second.kind == AMOUNT and whole[0].value >= second.value):
        return first
    ranged = replace(whole[0], start=first.start, end=first.end, counts=second.counts)
    is_plain = second.start - first.end <= (1 if _UNSPACED.match(text, first.end) else len(". bis "))
    return ranged.or_else(first) if is_plain else first.or_else(ranged)
