"""The value of a number in any language: "12,5 Mio.", "1,25,00,000", "3万5千" or "dos mil quinientos"."""

import re
from dataclasses import dataclass

from .powers import POWER, value_of_power
from .quantities_names import Found, Vocabulary, ends_word

_POWER = re.compile(POWER)
_DIGITS = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<mark>[., '])\d{3}(?:(?P=mark)\d{3}){0,5}|[1-9]\d?(?:,\d\d){1,6},\d{3})"
    r"(?:(?!(?P=mark))[.,](?P<decimals>\d{1,12}))?(?!\d)"
    r"|(?P<plain>\d{1,18})(?:[.,](?P<fraction>\d{1,12}))?(?!\d)"
)
_MAX_PARTS = 12


@dataclass(frozen=True)
class Numeral:
    values: tuple[tuple[float, float], ...]  # each reading's value and the rounding that it implies, likeliest first
    end: int
    parts: int = 1
    is_scaled: bool = False


def numeral_at(text: str, start: int, names: Vocabulary) -> Numeral | None:
    power = _POWER.match(text[start : start + 40].replace(",", "."))
    if power:
        return Numeral(((value_of_power(power[0]), 0),), start + power.end())
    digits = _DIGITS.match(text, start)
    if digits is None:
        return _continued(text, start, [], 0, names)
    readings = []
    for value, decimals in _readings(digits, names.decimal_mark):
        alone = Numeral(((value, 10**-decimals / 2 if decimals else 0),), digits.end())
        readings.append(_continued(text, digits.end(), [value], 10**-decimals / 2, names) or alone)
    first = readings[0]
    return Numeral(tuple(own.values[0] for own in readings), first.end, first.parts, first.is_scaled)


def _readings(digits: re.Match[str], decimal_mark: str) -> list[tuple[float, int]]:
    """Each value with its count of decimals. Writers borrow each other's marks, so "3,142" has two in any language."""
    whole = re.sub(r"\D", "", digits["whole"] or digits["plain"])
    decimals = digits["decimals"] or digits["fraction"] or ""
    grouped = (float(f"{whole}.{decimals}"), len(decimals))
    if not re.fullmatch(r"[1-9]\d{0,2}[.,](?!000)\d{3}", digits[0]):
        return [grouped]
    fraction = (float(digits[0].replace(",", ".")), 3)
    if digits["mark"] == decimal_mark:
        return [fraction, grouped]
    return [grouped] if whole.endswith("0") else [grouped, fraction]  # decimals seldom end in a zero


def _continued(text: str, end: int, terms: list[float], slack: float, names: Vocabulary) -> Numeral | None:
    """Adds the words and scales that follow. A scale multiplies the terms before it that are smaller than itself."""
    longest = None
    opens_with_digits = bool(terms)
    room = 0.0 if terms else float("inf")  # a further term must be smaller than this
    is_scaled = False
    for parts in range(len(terms) + 1, _MAX_PARTS):
        has_gap = text.startswith(" ", end) or (text.startswith("-", end) and not text[end + 1 : end + 2].isdigit())
        start = end + (has_gap and bool(terms))
        joiner = names.joiners.at(text, start) if terms and not opens_with_digits else None
        if joiner:
            start = joiner.end + text.startswith(" ", joiner.end)
        scale = None if joiner else _scale_at(text, start, names, opens_with_digits)
        term = _term_at(text, start, names, is_joined=start == end) if room else None
        if term and term.meaning < room and not (scale and scale.end >= term.end):
            terms.append(term.meaning)
            end = term.end
            slack = 0.5 if opens_with_digits else 0
            if term.meaning or not is_scaled:  # the zero of 一百零五 only holds a place
                room = 100 if term.meaning >= 200 and not text[start].isdigit() else 0
        elif scale and (not is_scaled or terms[-1] < scale.meaning or scale.meaning < room):
            smaller = [own for own in terms if own < scale.meaning or not is_scaled]
            terms = [*terms[: len(terms) - len(smaller)], (sum(smaller) if smaller else 1) * scale.meaning]
            end, room, is_scaled = scale.end, scale.meaning, True
            slack *= scale.meaning
        else:
            break
        if ends_word(text, end):
            longest = Numeral(((sum(terms), slack),), end, parts, is_scaled)
    return longest


def _scale_at(text: str, start: int, names: Vocabulary, follows_digits: bool) -> Found[int] | None:
    """In a compound such as "zweihundertzehn", no word ends with the scale."""
    found = names.scales.at(text, start)
    if found and found.ending and text[start].isascii() and found.end - found.ending - start < 6:
        found = None  # "milyondan" has a scale, and "centres" has none
    found = found or next(names.scales.opening(text, start), None)
    if found and text[start].isascii() and (found.meaning == 100 if follows_digits else found.end - start <= 2):
        return None  # "50 cents", and the "k" of "keine"
    return found


def _term_at(text: str, start: int, names: Vocabulary, is_joined: bool) -> Found[float] | None:
    """After a gap, digits need a scale of their own: "2 millones 500 mil" is one number, "2 Mio 2019" is two."""
    digits = _DIGITS.match(text, start)
    if digits is None:
        word = next(names.numbers.opening(text, start), None)
        return Found(word.meaning, word.end) if word else None
    if is_joined or names.scales.at(text, digits.end() + text.startswith(" ", digits.end())):
        return Found(_readings(digits, names.decimal_mark)[0][0], digits.end())
    return None
