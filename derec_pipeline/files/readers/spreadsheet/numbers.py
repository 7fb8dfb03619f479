"""A cell's value as its number format shows it, but with a minus for red or brackets, and dates in ISO 8601."""

import math
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from operator import eq, ge, gt, le, lt, ne
from typing import NamedTuple

_TOKEN = re.compile(r'"[^"]*"?|\[[^\]]*\]|[\\_*].|general|e[+-]0+|[0#?,.]*[0#?][0#?,.]*|.', re.IGNORECASE | re.DOTALL)
_DIGITS = re.compile(r"[,.]*[0#?].*")
_EXPONENT = re.compile(r"e[+-]0+", re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_FRACTION = re.compile(r"(?:([#0?,]+) +)?[#0?]+ */ *([#0?]+|[1-9]\d*)")
_COMPARISONS = {"<=": le, ">=": ge, "<>": ne, "<": lt, ">": gt, "=": eq}
_MONTHS = "January February March April May June July August September October November December"
_ROUNDING = Context(prec=1_000, rounding=ROUND_HALF_UP)  # as Excel rounds, with room for any float in full


class _Section(NamedTuple):
    """The part of a format that is for positive numbers, negative ones or zero."""

    before: str
    digits: str  # from the first placeholder to the last, such as "#,##0.00"
    after: str
    hundreds: int  # how many percent signs multiply the value
    condition: re.Match[str] | None


def as_shown(value: object, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, number_format) if math.isfinite(value) else str(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
        return f"{'-' * (value < timedelta())}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, time):
        return _clock(value)
    return _date(value, number_format) if isinstance(value, date) else str(value)


def _clock(value: time) -> str:
    precision = "milliseconds" if value.microsecond else "seconds" if value.second else "minutes"
    return value.isoformat(precision)


def _date(value: date, number_format: str) -> str:
    """A month or year is stored as its first day, which the sheet does not claim."""
    letters = _date_letters(number_format)
    month = _MONTHS.split()[value.month - 1]
    partial = {"y": str(value.year), "my": f"{month} {value.year}", "m": month}
    if letters in partial:
        return partial[letters]
    day = value.isoformat()[:10]
    if not isinstance(value, datetime) or "h" not in letters:
        return day
    return f"{day} {_clock(value.time())}" if "d" in letters else _clock(value.time())


@lru_cache(maxsize=1_000)
def _date_letters(number_format: str) -> str:
    return "".join(sorted(set(_TOKEN.findall(number_format.lower())) & set("dhmsy")))


def _number(value: float, number_format: str) -> str:
    general = str(abs(value)) if isinstance(value, int) else f"{abs(value):.15g}"  # Excel keeps 15 digits
    sign = "-" * (value < 0)
    if number_format == "General":
        return sign + _general(general)
    before, digits, after, hundreds, _ = _choose(_sections(number_format), value)
    if not digits:  # a word in place of the number, or the dash that accountants write for 0
        return (before + after).strip() if any(map(str.isalnum, before + after)) else sign + _general(general)
    if sign:
        if before.count("(") == 1 == after.count(")"):
            before, after = before.replace("(", ""), after.replace(")", "")
        before, after = before.replace("-", "").replace("−", ""), after.rstrip(" -")
    shown = _digits(Decimal(general).scaleb(2 * hundreds), digits)
    if not shown.strip("0.,"):
        sign = ""
    return sign + f"{before.lstrip()}{shown}{after}".strip()


def _general(number: str) -> str:
    return f"{Decimal(number):f}" if number[-4:-1] == "e-0" else number.upper()


def _choose(sections: list[_Section], value: float) -> _Section:
    if not any(section.condition for section in sections):
        position = 1 if value < 0 else 2 if value == 0 else 0
        return sections[position if position < len(sections) else 0]
    for section in sections:
        if section.condition is None or _COMPARISONS[section.condition[1]](value, float(section.condition[2])):
            return section
    return _Section("", "General", "", 0, None)


@lru_cache(maxsize=1_000)
def _sections(number_format: str) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return [_section(tokens) for tokens in parts[:3]]


def _section(tokens: list[str]) -> _Section:
    places = [place for place, token in enumerate(tokens) if _is_placeholder(token)]
    first, end = (places[0], places[-1] + 1) if places else (0, 0)
    if places and "/" in tokens[first : end + 1]:  # a fixed denominator, as in "# ?/16"
        while end < len(tokens) and (tokens[end] == "/" or tokens[end].isdigit()):
            end += 1
    before, digits, after = ("".join(map(_literal, part)) for part in (tokens[:first], tokens[first:end], tokens[end:]))
    condition = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    return _Section(before, digits, after, min(tokens.count("%"), 2), condition)


def _is_placeholder(token: str) -> bool:
    return token.casefold() in ("general", "@") or bool(_DIGITS.fullmatch(token) or _EXPONENT.fullmatch(token))


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and its locale, as in [$€-407]
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":  # a colour, a condition or padding
        return ""
    return token.strip('"') if token[0] == '"' else token.removeprefix("\\")


def _digits(value: Decimal, pattern: str) -> str:
    fraction = _FRACTION.fullmatch(pattern)
    if fraction:
        return _fraction(Fraction(value), bool(fraction[1]), fraction[2])
    if not re.search("[0#?]", pattern) or ("/" in pattern and re.search("[#?]", pattern)):  # or an unusual fraction
        return _general(f"{float(value):.15g}")
    pattern, *exponent = _EXPONENT.split(pattern)
    whole, _, decimals = pattern.partition(".")
    thousands = len(whole) - len(whole.rstrip(",")) + decimals.count(",")  # each comma at the end divides by 1,000
    whole, places = whole.rstrip(","), sum(map(decimals.count, "0#?"))
    if exponent:
        return f"{float(value):.{places}E}"
    rounded = _ROUNDING.quantize(value.scaleb(-3 * thousands), Decimal(1).scaleb(-places))
    integer, _, rest = f"{rounded:f}".partition(".")
    rest = rest.rstrip("0").ljust(decimals.count("0"), "0")
    integer = integer.zfill(whole.count("0"))
    if "," in whole:
        integer = f"{int(integer):,}"
    elif whole.strip("0#?"):
        integer = _fill(integer, whole)
    return f"{integer}.{rest}" if rest else integer


def _fill(integer: str, pattern: str) -> str:
    """Digits with marks between them, as in a telephone number. The first place takes all that are left over."""
    pieces = []
    for character in reversed(pattern):
        if character in "0#?":
            character, integer = integer[-1:], integer[:-1]
        pieces.append(character)
    return integer + "".join(reversed(pieces)).lstrip(" -")


def _fraction(value: Fraction, is_mixed: bool, denominator: str) -> str:
    if denominator[0] in "0#?":
        value = value.limit_denominator(10 ** min(len(denominator), 9) - 1)
        below = value.denominator
    else:
        below = int(denominator)
    above = round(value * below)
    whole, above = divmod(above, below) if is_mixed else (0, above)
    if not above:
        return str(whole)
    return f"{whole} {above}/{below}" if whole else f"{above}/{below}"
