"""The numbers, measures, times and dates in a text."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from .languages import ENGLISH, language_of, likely_languages
from .measures import (
    AMOUNT,
    DATE,
    TIME,
    UNIT_NAME,
    UNITS,
    WEEKDAY,
    YEAR,
    Quantity,
    Unit,
    converted,
    inside,
    units_named,
)
from .powers import POWER, value_of_power
from .words import FUNCTION_WORDS, blanked, on_one_line, stem

_listed = str.split
_MONTHS = _listed("January February March April May June July August September October November December")
_ALSO_OTHER_WORDS = ("March", "April", "May", "June", "August")
_WEEKDAYS = _listed("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
_SMALL = _listed(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen"""
)
_TENS = _listed("twenty thirty forty fifty sixty seventy eighty ninety")
_NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
_SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_SHORT_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "tn": 1e12}
_MONTH = "|".join([*_MONTHS, r"Sept\b\.?", *(rf"{month[:3]}\b\.?" for month in _MONTHS if month != "May")])
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?\b"
_DATE = re.compile(
    rf"\b(?P<iso>\d{{4}}-(?:0\d|1[0-2])-[0-3]\d)(?!\d)"
    r"|\b(?P<slashed>[0-3]?\d[/.][0-3]?\d[/.]\d{4})\b"
    rf"|\b(?:(?P<before>{_DAY})(?: of)? )?(?P<month>{_MONTH})(?![a-z])"
    rf"(?(before)|(?: (?P<after>{_DAY})(?![:,.]\d))?)(?: ?,? (?:of )?(?P<year>\d{{4}})\b)?",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(rf"\b({'|'.join(_WEEKDAYS)})s?\b")
_TIME = re.compile(
    r"(?:(?<![\w:.])|(?<=[\d ]T))(?P<hour>[01]?\d|2[0-4])(?:(?::(?P<minute>[0-5]?\d)(?::\d\d)?|\.(?P<dotted>[0-5]\d))?"
    r" ?(?P<half>[ap])\.?m\b|:(?P<minutes>[0-5]\d|0)(?::\d\d)?(?!\d))|\b(?P<name>noon|midnight)\b",
    re.IGNORECASE,
)
_WORD_NUMBER = "|".join(sorted(_NUMBER_WORDS, key=len, reverse=True))
_SCALE = "|".join(_SCALES)
_PART = "|".join(_PARTS)
_NAME = rf"(?:{UNIT_NAME})(?![a-z]|['’][a-z]{{2}})"
_MEASURE = rf"(?:{_SCALE}|(?!(?:a|ha)\b){_NAME})"
# Other pairs with a slash are more often dates, scores or ratios.
_SLASHED = (
    r"(?:(?<!\bon )(?<!until )(?<!since )(?<!ratio of )(?:1/2|[12]/3|[13]/4)|(?<=\d[ -])[1357]/8|\d+⁄[1-9]\d?"
    rf"|(?:[1-4]/5|[15]/6|[1357]/8|1/10|[12]?[13579]/(?:16|32|64))(?= of\b|[ -]?{_MEASURE}))(?![/\d]|\.\d| ratio)"
)
_SPELLED_PART = (  # but not "the first three quarters of 2020" or "a third year"
    r"(?<!the )(?<!first )(?<!second )(?<!last )(?<!past )(?<!other )(?<!latter )(?:"
    rf"(?:one|two|three|four|five|seven|nine)(?:-(?:{_PART})s?\b| (?:thirds?|fifths?|tenths?)\b)"
    rf"|(?:(?:a|{_WORD_NUMBER}) (?:{_PART})s?|half)(?= of (?!\d{{4}}))"
    rf"|(?:(?:a|one) (?:half|quarter)|half)(?=(?: an?)?[ -]{_MEASURE}))"
)
_FRACTION = (
    rf"(?:(?P<whole>\d{{1,3}}|(?:(?:{'|'.join(_TENS)})[ -])?(?:{_WORD_NUMBER}))(?:[ -]and[ -]|(?<=\d)[ -]?))?"
    rf"(?P<part>[¼-¾⅐-⅞]|(?<!\d){_SLASHED}|(?<=and[ -])(?(whole)|(?!))(?:a|one|two|three)[ -](?:{_PART})s?\b"
    rf"|(?(whole)(?!)){_SPELLED_PART})(?:(?: of)? an?(?= {_MEASURE}))?"
)
_MINUS = "[-−–‐‑‒﹣－]"
_NUMBER = re.compile(
    rf"(?P<minus>(?<![^\s(\[=:~≈<>*|\"“]){_MINUS})?"
    rf"(?:(?P<currency>[$€£¥]|\b(?:USD|EUR|GBP)) ?(?P<inner_minus>{_MINUS})?|(?<![\w.\[^/]))"
    rf"(?:(?P<power>{POWER})|(?:{_FRACTION}"
    r"|(?P<digits>\d{1,3}(?:[, ]\d{3}){1,6}(?!\d)(?:\.\d{1,12})?|\d{1,18}(?:\.\d{1,12})?|(?<![)\]%\"”])\.\d{1,12})"
    r"(?!\d)(?: (?=(?(currency)(?:k|mn?|bn|tn)|bn)\b))?"
    rf"(?P<suffix>(?:st|nd|rd|th|'?s|k|mn?|bn?|tn)\b)?)(?P<scales>(?:[ -](?:{_SCALE})\b){{0,2}})"
    rf"|(?P<words>(?:{_WORD_NUMBER}|an?(?= (?:{_SCALE})\b| {_NAME} and a half))\b"
    rf"(?:(?:[ -]|(?<=hundred) and )(?:{_WORD_NUMBER}|{_SCALE})\b){{0,8}}))",
    re.IGNORECASE,
)
# The dash of "5 -10" and "5 kg -10 kg", but not that of "in 2020 -5%"
_RANGE_DASH = re.compile(rf"(\d(?: ?(?i:{_NAME}))?)(?:(?<!\b(?:19|20)\d\d)|(?= .\d{{4}})) ([-–])(?=[$€£¥]?\.?\d)")
_UNIT = re.compile(
    r"[ -]?(?:(?:working|business|calendar|degrees?|(?P<square>square|sq\.?)|(?P<cubic>cubic|cu\b\.?))[ -]?)?"
    rf"(?:(?P<bits>[kmgt]b)ps\b|(?P<name>{_NAME})(?P<exponent>\^?[23]\b|[²³])?)(?P<half> and a half\b)?",
    re.IGNORECASE,
)
_PERIODS = {"night": "day", "annum": "year", "d": "day", "mo": "month"}
_PER = re.compile(
    rf"(?:[ -](?:per|an?|each|every)[ -]| ?/ ?)((?:{'|'.join(_PERIODS)})\b|{_NAME})(?! ago| earlier| later| more)",
    re.IGNORECASE,
)
_UNIT_GOES_ON = re.compile(rf"[\w^·⋅]|-[a-z]| ?/| (?:per|in an?|hourly|squared?|cubed)\b| {_MEASURE}", re.IGNORECASE)
_LETTER_OF_A_NAME = re.compile(r"(?<=\d)[ACFGc]|(?<=\d{3})p")  # as in "Table 2A", "seat 12C", "5G" and "1080p"
_NEXT_WORDS = re.compile(r"[ -]([^\W\d_]+)(?: ([^\W\d_]+))?")
_PLURAL = re.compile(r" (?:people|(?!across|is|was|as)[a-z]+s)\b")
_FIELD = re.compile(r"([^\W\d_]+)(?: ([^\W\d_]+))?: $")
_ORDERS_TEXT = re.compile(r"\b(?:passages?|steps?|option|method|question|tip) (?:\d+(?:,| and) )*$", re.IGNORECASE)
_IDIOM = re.compile(r"24/7|(?:seven|7) days a week|one day\b|(?<=out of )(?:5|five|10|ten) stars", re.IGNORECASE)
_RANGE = re.compile(r" ?(?:[-–]|to|and|or) ?")
_SPAN = re.compile(r" ?(?:[-–]|to|through|until) ?")
_HEDGE = re.compile(
    r"(?:\b(?P<about>about|around|approximately|approx\.|roughly|nearly|almost|some|circa|close to|estimated|"
    r"just (?:over|under))|(?P<tilde>~)|\b(?P<above>over|above|(?:more|greater|longer|higher|older) than|at least|"
    r"exceed\w*|after|no (?:less|fewer) than)|\b(?P<below>under|below|(?:less|fewer|shorter|lower|younger) than|"
    r"at most|before|prior to|no more than)) ?(?:the |an? )?$",
    re.IGNORECASE,
)
_NOT_ENGLISH = re.compile(r"[^\D0-9]|\d,\d\d?(?!\d)|\d\.\d{3}[.,]\d|\d['’]\d{3}|[\u0400-\u1dff\u3040-\ud7ff]")
_POSSIBLE = 0.15
_FRACTION_POINTS = 2  # how far a percentage may lie from the fraction that stands for it: 34% is "a third"
_ABOUT_SHARES = (0.05, 0.15)  # "about" allows the rounding that its zeros suggest, within these shares of the value


@lru_cache(maxsize=512)
def quantities_in(text: str, language: str = ENGLISH) -> tuple[Quantity, ...]:
    """A line break, or the gap that markup leaves, may stand between a number and its unit."""
    codes = _languages_to_read(text, language)
    if codes:
        from .quantities_other import quantities_in_other

        return quantities_in_other(text, codes)
    line, offsets = on_one_line(text)
    return tuple(replace(own, start=offsets[own.start], end=offsets[own.end - 1] + 1) for own in _in_line(line))


def _languages_to_read(text: str, chosen: str) -> tuple[str, ...]:
    """None for English. A short text is easily mistaken, so the names of the runners-up are known too."""
    if chosen == ENGLISH:
        return ()
    code = language_of(text, chosen)
    if code == ENGLISH and (FUNCTION_WORDS.intersection(text.split()) or not _NOT_ENGLISH.search(text)):
        return ()
    runners_up = [other for other, probability in likely_languages(text).items() if probability >= _POSSIBLE]
    return tuple(dict.fromkeys([code, *runners_up, chosen]))


def _in_line(text: str) -> tuple[Quantity, ...]:
    found: list[Quantity] = []
    rest = text = _RANGE_DASH.sub(r"\1\2 ", text)
    for read in (_dates, _times, _numbers):
        new = list(read(rest))
        found += new
        rest = blanked(rest, [(quantity.start, quantity.end) for quantity in new])
    found.sort(key=lambda quantity: quantity.start)
    implied: list[Quantity] = []
    for position in reversed(range(len(found) - 1)):
        first, second = found[position : position + 2]
        between = text[first.end : second.start]
        if _RANGE.fullmatch(between):
            ranges = [_as_range(first, reading) for reading in second.readings]
            found[position : position + 2] = [own.or_else(*others) for own, *others in zip(*ranges, strict=True)]
        if _SPAN.fullmatch(between):
            implied += inside(first, second)
            found[position : position + 2] = [replace(end, ends_range=True) for end in found[position : position + 2]]
        if between in (" ", " and ") and first.unit and second.unit and first.unit.dimension == second.unit.dimension:
            value = first.value + converted(second.value, second.unit, first.unit)  # "1 hour 30 minutes"
            implied.append(replace(first, end=second.end, value=value, is_implied=True, other_readings=()))
            found[position : position + 2] = [replace(part, is_part=True) for part in found[position : position + 2]]
    return (*(_hedged(quantity, text) for quantity in found), *(own for own in implied if own.fits(own)))


def _dates(text: str) -> Iterator[Quantity]:
    for found in _WEEKDAY.finditer(text):
        yield Quantity(WEEKDAY, *found.span(), _WEEKDAYS.index(found[1]))
    for found in _DATE.finditer(text):
        if found["slashed"]:
            yield from _either_order(found)
            continue
        year: int | None
        day: int | None
        if found["iso"]:
            year, month, day = map(int, found["iso"].split("-"))
        else:
            month = [name[:3] for name in _MONTHS].index(found["month"][:3].title()) + 1
            year = int(found["year"]) if found["year"] else None
            day = int((found["before"] or found["after"] or "0").lower().rstrip("stndrh")) or None
            follows_preposition = re.search(
                r"\b(?:[Ii]n|of|since|until|by|from|to|last|next|early|late) $", _before(text, found.start())
            )
            is_named = found["month"][0].isupper() or found["month"] not in ("may", "march", "mar")
            is_plain = found["month"] in _MONTHS and found["month"] not in _ALSO_OTHER_WORDS
            if not (year or is_plain or (is_named and (day or follows_preposition))):
                continue
        yield Quantity(DATE, *found.span(), year or math.nan, date=(year, month, day))


def _either_order(found: re.Match[str]) -> Iterator[Quantity]:
    """Whether 3/4/1932 is in March or in April depends on the writer, so it bears out both."""
    first, second, year = map(int, re.split("[/.]", found[0]))
    orders = [(month, day) for month, day in ((second, first), (first, second)) if 1 <= month <= 12 and day]
    for number, (month, day) in enumerate(orders):
        yield Quantity(DATE, *found.span(), year, date=(year, month, day), is_implied=number > 0)


def _times(text: str) -> Iterator[Quantity]:
    for found in _TIME.finditer(text):
        hour = int(found["hour"]) if found["hour"] else 12 * (found["name"].lower() == "noon")
        if found["half"] and hour <= 12:
            hour = hour % 12 + 12 * (found["half"].lower() == "p")
        minute = int(found["minute"] or found["dotted"] or found["minutes"] or 0)
        is_ambiguous = bool(found["minutes"]) and 1 <= hour <= 12 and not found["hour"].startswith("0")
        yield Quantity(TIME, *found.span(), hour % 24 * 60 + minute, slack=is_ambiguous)


def _numbers(text: str) -> Iterator[Quantity]:
    for found in _NUMBER.finditer(text):
        start, end = found.span()
        if _ORDERS_TEXT.search(_before(text, start)) or _IDIOM.match(text, start):
            continue
        suffix = (found["suffix"] or "").lower()
        is_year = re.fullmatch(r"(?:1[0-9]|20)\d\d(?:'?s|st|nd|rd|th)?", found[0], re.IGNORECASE)
        likeliest, *others = _amounts(text, found, suffix, end)
        if is_year and (not likeliest.unit or re.match(" (?:[ACFV]|[Cc]up)\\b", text[end : end + 5])):
            year = int(found["digits"])
            span = 0 if not suffix.endswith("s") else 99 if year % 100 == 0 else 9  # the 1930s
            counts = _counted(text, start, end)
            yield Quantity(YEAR, start, end, year + span / 2, span / 2, counts=counts, date=(year, None, None))
        elif found["suffix"] == "m" and not found["currency"]:  # million, metres or minutes
            metres = _amounts(text, found, "", found.start("suffix"))[0]
            if _PLURAL.match(text, end) or found["scales"] or not metres.unit:
                yield likeliest.or_else(*others, replace(metres, needs_unit=True))
            else:
                yield metres.or_else(likeliest, *others, replace(metres, unit=UNITS["min"], needs_unit=True))
        elif found["part"] and not likeliest.unit and likeliest.value < 1:
            share = replace(likeliest, value=100 * likeliest.value, slack=_FRACTION_POINTS, unit=UNITS["%"])
            yield likeliest.or_else(replace(share, needs_unit=True))
        else:  # a bare "one" is seldom a count in a claim
            yield replace(likeliest.or_else(*others), is_implied=found[0].lower() == "one" and not likeliest.unit)


def _amounts(text: str, found: re.Match[str], suffix: str, end: int) -> list[Quantity]:
    """A number with the unit that starts at `end`, once for each meaning of that unit."""
    start = found.start()
    value, slack = _value_of(found, suffix)
    is_negative = found["minus"] or found["inner_minus"] or re.search("(?i)(?<!or )minus $", _before(text, start))
    after = None if suffix in ("st", "nd", "rd", "th") else _UNIT.match(text, end)
    units = _units_of(after) if after else []
    if after and units and (not found["currency"] or units[0].dimension == "money"):
        end, value = after.end(), value + 0.5 * bool(after["half"])
    units = [UNITS[found["currency"].lower()]] if found["currency"] else units
    counts = _counted(text, start, end)
    rate = _PER.match(text, end) if units else None
    divisors = units_named(_PERIODS.get(rate[1].lower(), rate[1])) if rate else []
    per = "sec" if units and after and after["bits"] else ""
    if rate and divisors:
        end, per = rate.end(), divisors[0].name
    if per in ("h", "sec") and units[0].dimension == "length":
        name = f"{units[0].name}/{per}"
        units, per = [UNITS.get(name) or Unit("speed", name, 3.6 * units[0].size / UNITS[per].size)], ""
    amount = Quantity(AMOUNT, start, end, -value if is_negative else value, slack, counts=counts)
    may_be_name = bool(after and _LETTER_OF_A_NAME.fullmatch(text, *after.span()))
    amount = replace(amount, per=per, is_partly_read=may_be_name or bool(_UNIT_GOES_ON.match(text, end)))
    return [replace(amount, unit=unit) for unit in units] or [amount]


def _units_of(found: re.Match[str]) -> list[Unit]:
    if found["bits"]:  # only "MBps" is in bytes
        return [UNITS[found["bits"].lower() + ("" if "Bps" in found[0] else "it")]]
    units = units_named(found["name"])
    power = 2 if found["square"] else 3 if found["cubic"] else unicodedata.digit((found["exponent"] or "1")[-1])
    if power == 1:
        return units
    dimension, mark, size = ("area", "²", 1) if power == 2 else ("volume", "³", 1e3)
    return [Unit(dimension, own.name + mark, size * own.size**power) for own in units if own.dimension == "length"]


def _value_of(found: re.Match[str], suffix: str) -> tuple[float, float]:
    """The value, and the rounding that its form implies: "4.2 million" may be 4,230,000, and "1,100" is exact."""
    if found["words"] or found["power"]:
        return _value_of_words(found["words"]) if found["words"] else value_of_power(found["power"]), 0
    scale = _SHORT_SCALES.get(suffix, 1) * math.prod(_SCALES[w] for w in re.findall("[a-z]+", found["scales"].lower()))
    if found["part"]:
        above, below = re.split("[/⁄ -]", "one " + unicodedata.normalize("NFKC", found["part"]).lower())[-2:]
        part = _value_of_words(above) / (_PARTS.get(below.rstrip("s")) or int(below))
        slack = 0 if round(part, 6) == part else 0.005  # a third is written 0.33
        return (_value_of_words(found["whole"] or "") + part) * scale, slack * scale
    decimals = len(found["digits"].partition(".")[2])
    slack = scale * 10**-decimals / 2 if decimals or scale > 12 else 0
    return float(re.sub(r"[^\d.]", "", found["digits"])) * scale, slack


def _value_of_words(words: str) -> float:
    total = group = 0.0
    for word in re.findall(r"\w+", words.lower()):
        scale = _SCALES.get(word)
        if scale is None:
            group += int(word) if word.isdecimal() else _NUMBER_WORDS.get(word, word in ("a", "an"))
        elif scale <= 100:
            group *= scale
        else:
            total, group = total + group * scale, 0
    return total + group


def _counted(text: str, start: int, end: int) -> frozenset[str]:
    found = _FIELD.search(_before(text, start)) or _NEXT_WORDS.match(text, end)
    words = []
    for word in filter(None, found.groups() if found else ()):
        if word.lower() in FUNCTION_WORDS:
            break
        words.append(stem(word))
    return frozenset(words)


def _as_range(first: Quantity, second: Quantity) -> list[Quantity]:
    """One end of a range says what both are: "5 to 10 minutes", "$4-5 million", "3 to 5 June", "1939-45"."""
    is_bare = first.kind == AMOUNT and not first.unit
    is_small = second.kind == AMOUNT and not second.unit and second.value < 100
    if is_bare and second.kind == TIME and first.value <= 12:
        first = Quantity(TIME, first.start, first.end, first.value * 60, slack=1)
    elif is_bare and second.date[2] and first.value <= 31:
        first = replace(second, start=first.start, end=first.end, date=(*second.date[:2], int(first.value)))
    elif first.date[2] and is_small and not second.counts:
        second = replace(first, start=second.start, end=second.end, date=(*first.date[:2], int(second.value)))
    elif first.kind == YEAR and is_small and second.start == first.end + 1:
        year = int(first.value // 100 * 100 + second.value)
        second = Quantity(YEAR, second.start, second.end, year, date=(year, None, None))
    elif first.kind == second.kind == AMOUNT and not (first.unit and second.unit):
        first = replace(first, per=first.per or second.per, is_partly_read=second.is_partly_read)
        scale = next((scale for scale in (1e12, 1e9, 1e6) if first.value < 1e3 and second.value >= scale), 1)
        unit = first.unit or second.unit
        first = replace(first, value=first.value * scale, unit=unit, counts=second.counts)
        second = replace(second, unit=unit) if unit and unit.dimension == "money" else second
    return [first, second]


def _hedged(quantity: Quantity, text: str) -> Quantity:
    quantity = replace(quantity, other_readings=tuple(_hedged(own, text) for own in quantity.other_readings))
    hedge = _HEDGE.search(_before(text, quantity.start))
    if hedge is None or quantity.kind == WEEKDAY:
        return quantity
    if hedge["above"] or hedge["below"]:
        is_of_time = hedge[0].lower().startswith(("after", "before", "prior"))
        is_bound = is_of_time == (quantity.kind != AMOUNT) and not math.isnan(quantity.value)  # not "after six years"
        return replace(quantity, side=1 if hedge["above"] else -1) if is_bound else quantity
    if quantity.kind != AMOUNT:
        return replace(quantity, slack=max(quantity.slack, 2)) if quantity.kind == YEAR else quantity
    size = abs(quantity.value)
    whole = f"{size:.0f}"
    rounding = max(quantity.slack, 10 ** (len(whole) - len(whole.rstrip("0"))) / 2)
    least, most = _ABOUT_SHARES
    return replace(quantity, slack=min(max(rounding, least * size), most * size))


def without_last_hedge(text: str) -> str:
    """For the text before a rounded number that is to give way to the exact one."""
    hedge = _HEDGE.search(text)
    return text[: hedge.start()] if hedge and (hedge["about"] or hedge["tilde"]) else text


def _before(text: str, offset: int) -> str:
    return text[max(0, offset - 40) : offset]
