"""The value of a number in any language: "12,5 Mio.", "1,25,00,000", "3万5千" or "dos mil quinientos"."""

import re
import unicodedata
from dataclasses import dataclass, replace

from .powers import POWER, value_of_power
from .quantities_names import Found, Vocabulary, ends_word
from .scripts import KANA

_POWER = re.compile(POWER)
_DIGITS = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<mark>[., '])\d{3}(?:(?P=mark)\d{3}){0,5}|[1-9]\d?(?:,\d\d){1,6},\d{3})"
    r"(?:(?!(?P=mark))[.,](?P<decimals>\d{1,12}))?(?!\d)"
    r"|(?P<plain>\d{1,18})(?:[.,](?P<fraction>\d{1,12}))?(?!\d)"
)
_MAX_PARTS = 12
_DIGITS_NEXT = re.compile(r" ?\d")
_OWNER = re.compile("n?[aäæ]i?r|er|ер|पति|富翁|長者|ير")  # after a scale, as in "Millionär"
_AND_MORE = re.compile("[多余餘](?=[万萬亿億])")  # "3000多万"
_LAST_DIGIT = re.compile("(?<=[百千万萬亿億])[1-9一二三四五六七八九]")


@dataclass(frozen=True)
class Numeral:
    values: tuple[tuple[float, float], ...]  # each reading's value and the rounding that it implies, likeliest first
    end: int
    parts: int = 1
    scale: int = 0  # the last one

    @property
    def is_scaled(self) -> bool:
        return bool(self.scale)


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
    return replace(readings[0], values=tuple(value for own in readings for value in own.values))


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
    longest: Numeral | None = None
    joined: Numeral | None = None  # what stood before an "and"
    opens_with_digits = bool(terms)
    room = 0.0 if terms else float("inf")  # a further term must be smaller than this
    last_scale = 0
    for parts in range(len(terms) + 1, _MAX_PARTS):
        has_gap = text.startswith(" ", end) or (text.startswith("-", end) and not text[end + 1 : end + 2].isdigit())
        start = end + (bool(terms) and (has_gap or bool(_AND_MORE.match(text, end))))
        joiner = _joiner_at(text, start, names) if terms and room else None
        if joiner and opens_with_digits and not _DIGITS_NEXT.match(text, joiner.end):
            break  # "2 milhões e 500 mil" is one number, "2 milhões e dois filhos" is two
        if joiner:
            joined = longest if longest and longest.scale > 100 else joined
            start = joiner.end + text.startswith(" ", joiner.end)
        scale = _scale_at(text, start, names, opens_with_digits)
        if scale and terms and (room or not last_scale) and _opens_unit(text, start, scale, names):
            break
        term = _term_at(text, start, names, is_joined=start == end) if room else None
        if term and term.meaning < room and not (scale and scale.end >= term.end):
            terms.append(term.meaning)
            end = term.end
            slack = 0.5 if opens_with_digits else 0
            if term.meaning or len(terms) == 1:  # the zero of 一百零五 only holds a place
                room = 100 if term.meaning >= 200 and not text[start].isdigit() else 0
        elif scale and joiner:  # "ألف ومائة"
            if scale.meaning >= room:
                break
            terms.append(scale.meaning)
            end, room = scale.end, scale.meaning
        elif scale and joined and _is_range(joined.scale, scale.meaning, opens_with_digits):
            return joined
        elif scale and (not last_scale or terms[-1] < scale.meaning or scale.meaning < room):
            smaller = [own for own in terms if own < scale.meaning or not last_scale]
            terms = [*terms[: len(terms) - len(smaller)], (sum(smaller) if smaller else 1) * scale.meaning]
            end, room, last_scale = scale.end, scale.meaning, scale.meaning
            slack *= scale.meaning
        else:
            break
        if ends_word(text, end):
            longest = Numeral(((sum(terms), slack),), end, parts, last_scale)
    return _with_short_form(text, longest) if longest else None


def _with_short_form(text: str, numeral: Numeral) -> Numeral:
    """Chinese leaves out the last scale, so that "1万2" is 12,000. In Japanese, "百五" is 105."""
    if not _LAST_DIGIT.match(text, numeral.end - 1):
        return numeral
    ((value, _),), place = numeral.values, unicodedata.numeric(text[numeral.end - 2]) / 10
    values = (value + value % 10 * (place - 1), place / 2), numeral.values[0]
    return replace(numeral, values=values[::-1] if KANA.search(text, numeral.end, numeral.end + 10) else values)


def _opens_unit(text: str, start: int, scale: Found[int], names: Vocabulary) -> bool:
    """The 千 of 千瓦 is a "kilo"."""
    unit = names.units.at(text, start)
    return bool(unit and unit.end > scale.end and not text[start].isascii())


def _is_range(first_scale: int, second_scale: int, has_digits: bool) -> bool:
    """As "200 mil e 300 mil" and "500 mil e 2 milhões" are, and "mil e quinhentos milhões" is not."""
    return second_scale == first_scale or (has_digits and second_scale > first_scale)


def _joiner_at(text: str, start: int, names: Vocabulary) -> Found[bool] | None:
    """Arabic writes its "and" as part of the next word."""
    return Found(True, start + 1) if text.startswith("و", start) else names.joiners.at(text, start)


def _scale_at(text: str, start: int, names: Vocabulary, follows_digits: bool) -> Found[int] | None:
    """In a compound such as "zweihundertzehn", no word ends with the scale."""
    bare = next(names.scales.opening(text, start), None)
    if bare is None or _OWNER.match(text, bare.end):
        return None
    found = names.scales.at(text, start)
    if found and found.ending and text[start].isascii() and found.end - found.ending - start < 6:
        found = None  # "milyondan" has a scale, and "centres" has none
    if found is None or text[bare.end : found.end] in names.numbers.meanings:  # "tausendelf"
        found = bare
    if text[start].isascii() and (found.meaning == 100 if follows_digits else found.end - start <= 2):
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
