"""Numbers, measures, times and dates in text, and whether two of them say the same."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from .words import FUNCTION_WORDS, blanked, stem

AMOUNT, YEAR, DATE, WEEKDAY, TIME = "amount", "year", "date", "weekday", "time"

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
_SHORT_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "tn": 1e12}
# For each dimension, the names of each unit and its size. Currencies have no size, since no rate is fixed.
_MEASURES: dict[str, dict[str, float]] = {
    "length": {
        "mm millimetre millimeter": 1e-3, "cm centimetre centimeter": 1e-2, "m metre meter": 1,
        "km kilometre kilometer": 1e3, "inch inches": 0.0254, "ft foot feet": 0.3048, "yard": 0.9144,
        "mi mile": 1609.34,
    },
    "mass": {
        "mcg µg μg microgram": 1e-6, "mg milligram": 1e-3, "g gram": 1, "kg kilo kilogram": 1e3, "ton tonne": 1e6,
        "oz ounce": 28.35, "lb pound": 453.6,
    },
    "volume": {"ml millilitre milliliter": 1e-3, "l litre liter": 1, "gallon": 3.785},
    "duration": {
        "ms millisecond": 1e-3, "sec second": 1, "min minute": 60, "h hr hour": 3600, "day": 86_400, "week": 604_800,
        "month": 2_629_800, "yr year": 31_557_600, "decade": 315_576_000,
    },
    "data": {"kb kilobyte": 1e3, "mb megabyte": 1e6, "gb gigabyte": 1e9, "tb terabyte": 1e12},
    "power": {"w watt": 1, "kw kilowatt": 1e3, "mw megawatt": 1e6, "gw gigawatt": 1e9},
    "speed": {"km/h kph": 1, "mph": 1.609},
    "temperature": {"°c celsius": math.nan, "°f fahrenheit": math.nan},
    "money": {"$ usd dollar": math.nan, "€ eur euro": math.nan, "£ gbp": math.nan, "¥ yen": math.nan},
    "share": {"% percent percentage": 1},
}  # fmt: skip


@dataclass(frozen=True)
class Unit:
    dimension: str
    name: str
    size: float


_UNITS = {
    name + plural: Unit(dimension, names.split()[0], size)
    for dimension, units in _MEASURES.items()
    for names, size in units.items()
    for name in names.split()
    for plural in (("", "s") if len(name) > 1 else ("",))
}

_MONTH = "|".join([*_MONTHS, r"Sept\b\.?", *(rf"{month[:3]}\b\.?" for month in _MONTHS if month != "May")])
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?\b"
_DATE = re.compile(
    rf"\b(?P<iso>\d{{4}}-(?:0\d|1[0-2])-[0-3]\d)(?!\d)"
    rf"|\b(?:(?P<before>{_DAY})(?: of)? )?(?P<month>{_MONTH})(?![a-z])"
    rf"(?(before)|(?: (?P<after>{_DAY})(?![:,.]\d))?)(?: ?,? (?:of )?(?P<year>\d{{4}})\b)?",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(rf"\b({'|'.join(_WEEKDAYS)})s?\b")
_TIME = re.compile(
    r"(?<![\w:.])(?P<hour>[01]?\d|2[0-4])(?:(?::(?P<minute>[0-5]?\d)(?::\d\d)?|\.(?P<dotted>[0-5]\d))?"
    r" ?(?P<half>[ap])\.?m\b|:(?P<minutes>[0-5]\d|0)(?::\d\d)?(?!\d))|\b(?P<name>noon|midnight)\b",
    re.IGNORECASE,
)
_WORD_NUMBER = "|".join(sorted(_NUMBER_WORDS, key=len, reverse=True))
_SCALE = "|".join(_SCALES)
_NUMBER = re.compile(
    rf"(?:(?P<currency>[$€£¥]|\b(?:USD|EUR|GBP)) ?|(?<![\w.\[^/]))(?P<minus>(?<![^\s(])[-−])?"
    rf"(?:(?P<digits>\d{{1,3}}(?:[,\u202f\u00a0]\d{{3}}){{1,6}}(?!\d)(?:\.\d{{1,12}})?|\d{{1,18}}(?:\.\d{{1,12}})?)(?!\d)"
    rf"(?P<suffix>(?:st|nd|rd|th|'?s|k|mn?|bn?|tn)\b)?(?P<scales>(?:[ -](?:{_SCALE})\b){{0,2}})"
    rf"|(?P<words>(?:{_WORD_NUMBER}|a(?= (?:{_SCALE})\b))\b"
    rf"(?:(?:[ -]|(?<=hundred) and )(?:{_WORD_NUMBER}|{_SCALE})\b){{0,8}}))",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[ -]?(?:(?:working|business|calendar|degrees?) )?(%|per cent\b|°\s?[CF]\b|km/h|[^\W\d_]+|[$€£¥])")
_NEXT_WORDS = re.compile(r"[ -]([^\W\d_]+)(?: ([^\W\d_]+))?")
_FIELD = re.compile(r"([^\W\d_]+)(?: ([^\W\d_]+))?: $")
_ORDERS_TEXT = re.compile(r"\b(?:passages?|steps?|option|method|question|tip) (?:\d+(?:,| and) )*$", re.IGNORECASE)
_IDIOM = re.compile(r"24/7|(?:seven|7) days a week|one day\b|(?<=out of )(?:5|five|10|ten) stars", re.IGNORECASE)
_RANGE = re.compile(r" ?(?:[-–]|to|and|or) ?")
_HEDGE = re.compile(
    r"(?:\b(?P<about>about|around|approximately|approx\.|roughly|nearly|almost|some|circa|close to|estimated|"
    r"just (?:over|under))|(?P<tilde>~)|\b(?P<above>over|above|(?:more|greater|longer|higher|older) than|at least|"
    r"exceed\w*|after|no (?:less|fewer) than)|\b(?P<below>under|below|(?:less|fewer|shorter|lower|younger) than|"
    r"at most|before|prior to|no more than)) ?(?:the |an? )?$",
    re.IGNORECASE,
)
_ABOUT_SHARES = (0.05, 0.15)  # "about" allows the rounding that its zeros suggest, within these shares of the value


@dataclass(frozen=True)
class Quantity:
    kind: str
    start: int
    end: int  # with its unit
    value: float = 0  # minutes for a time
    slack: float = 0  # how far a value may lie from this one and still be meant by it
    side: int = 0  # 1 for "more than" or "after", -1 for "less than" or "before"
    unit: Unit | None = None
    counts: frozenset[str] = frozenset()  # the stems of what is counted, as in "15 seats" or "seats: 15"
    date: tuple[int | None, int | None, int | None] = (None, None, None)  # year, month, day

    def fits(self, other: "Quantity") -> bool:
        """Whether `other`, from the evidence, bears this one out."""
        if self.kind == DATE and not self.side:
            has_finest_part = other.date[2 if self.date[2] else 1] is not None  # a source often leaves out the year
            return has_finest_part and not self._differs_in_date(other)
        if self.kind in (DATE, YEAR):
            is_year = other.kind in (DATE, YEAR) or (other.kind == AMOUNT and not self.side)
            return is_year and self._allows(other.value, self.slack)
        if self.kind != other.kind:
            return self.kind == AMOUNT and other.kind == YEAR and self.value == other.value
        if self.kind == TIME:  # without "am" or "pm", either half of the day may be meant
            either_half = self.slack or other.slack
            return self._allows(other.value, 0) or bool(either_half and (self.value - other.value) % 720 == 0)
        if self.unit and other.unit and self.unit.name != other.unit.name:
            if self.unit.dimension != other.unit.dimension:
                return self.value == other.value and {self.unit.name, other.unit.name} == {"£", "lb"}
            return self._allows(other.value * other.unit.size / self.unit.size, max(self.slack, 0.02 * self.value))
        if self.value != other.value and not self.is_comparable(other) and (self.side or self.unit or other.unit):
            return False
        return self._allows(other.value, self.slack)

    def is_comparable(self, other: "Quantity") -> bool:
        """Whether the two measure the same kind of thing, so that a difference between them is a mistake."""
        if self.kind in (DATE, YEAR):
            return self._differs_in_date(other)
        if self.kind != AMOUNT or other.kind != AMOUNT:
            return self.kind == other.kind
        if self.unit and other.unit:
            return self.unit.dimension == other.unit.dimension
        return bool(self.counts & other.counts)

    def _differs_in_date(self, other: "Quantity") -> bool:
        return any(ours and theirs and ours != theirs for ours, theirs in zip(self.date, other.date, strict=True))

    def _allows(self, value: float, slack: float) -> bool:
        return abs(value - self.value) <= slack + 1e-9 * abs(value) or (value - self.value) * self.side > 0


@lru_cache(maxsize=512)
def quantities_in(text: str) -> tuple[Quantity, ...]:
    found: list[Quantity] = []
    rest = text
    for read in (_dates, _times, _numbers):
        new = list(read(rest))
        found += new
        rest = blanked(rest, [(quantity.start, quantity.end) for quantity in new])
    found.sort(key=lambda quantity: quantity.start)
    for position in reversed(range(len(found) - 1)):
        first, second = found[position : position + 2]
        if first.kind == AMOUNT and not first.unit and _RANGE.fullmatch(text, first.end, second.start):
            found[position] = _as_start_of_range(first, second, text)
    return tuple(_hedged(quantity, text) for quantity in found)


def _dates(text: str) -> Iterator[Quantity]:
    for found in _WEEKDAY.finditer(text):
        yield Quantity(WEEKDAY, *found.span(), _WEEKDAYS.index(found[1]))
    for found in _DATE.finditer(text):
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
        if suffix == "m" and not found["currency"] and found["suffix"].islower():  # metres
            suffix, end = "", found.start("suffix")
        if found["words"]:
            value, slack = _value_of_words(found["words"].lower()), 0.0
        else:
            value, slack = _value_of_digits(found["digits"], suffix, found["scales"].lower())
        value *= -1 if found["minus"] else 1

        after = _UNIT.match(text, end)
        unit = _UNITS.get(after[1].lower().replace(" ", "").replace("percent", "%")) if after else None
        is_ordinal = suffix in ("st", "nd", "rd", "th")
        if after and unit and not is_ordinal and not (found["currency"] and unit.dimension != "money"):
            end = after.end()
        else:
            unit = None
        unit = _UNITS[found["currency"].lower()] if found["currency"] else unit
        if not unit and re.fullmatch(r"(?:1[0-9]|20)\d\d", found["digits"] or "") and not found["scales"]:
            span = 0 if not suffix.endswith("s") else 99 if value % 100 == 0 else 9  # the 1930s
            yield Quantity(
                YEAR,
                start,
                end,
                value + span / 2,
                span / 2,
                counts=_counted(text, start, end),
                date=(int(value), None, None),
            )
        elif unit or found[0].lower() != "one":  # which is seldom a count
            yield Quantity(AMOUNT, start, end, value, slack, unit=unit, counts=_counted(text, start, end))


def _value_of_digits(digits: str, suffix: str, scales: str) -> tuple[float, float]:
    """The value, and the rounding that its form implies: "4.2 million" may be 4,230,000, and "1,100" is exact."""
    scale = _SHORT_SCALES.get(suffix, 1) * math.prod(_SCALES[word] for word in re.findall("[a-z]+", scales))
    decimals = len(digits.partition(".")[2])
    slack = scale * 10**-decimals / 2 if decimals or scale > 12 else 0
    return float(re.sub(r"[^\d.]", "", digits)) * scale, slack


def _value_of_words(words: str) -> float:
    total = group = 0.0
    for word in re.findall("[a-z]+", words):
        scale = _SCALES.get(word)
        if scale is None:
            group += _NUMBER_WORDS.get(word, word == "a")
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


def _as_start_of_range(first: Quantity, second: Quantity, text: str) -> Quantity:
    """In "5 to 10 minutes" and "9 to 5 pm", the first number is of the second's kind."""
    if second.kind == TIME and first.value <= 12:
        return Quantity(TIME, first.start, first.end, first.value * 60, slack=1)
    return replace(first, unit=second.unit, counts=second.counts) if second.kind == AMOUNT else first


def _hedged(quantity: Quantity, text: str) -> Quantity:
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
