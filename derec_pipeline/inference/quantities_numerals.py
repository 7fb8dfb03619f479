"""The value of a number: "12,5 Mio.", "1,25,00,000", "3万5千", "two-thirds" or "dos mil quinientos"."""

import re
import unicodedata
from dataclasses import dataclass, replace

import regex

from .quantities_forms import end_of, form_at, part_of
from .quantities_vocabulary import Found, Vocabulary, ends_word
from .scripts import KANA

# Small digits after any other number than ten are more often a footnote's mark.
_POWER = re.compile(
    r"(?:(?P<factor>\d{1,6}(?:[.,]\d{1,12})?) ?[×xX*·] ?(?=10\D))?(?P<base>[1-9]\d{0,2})"
    r"(?P<exponent>\^[-+]?\d{1,2}(?!\d)|(?<=10)(?<!\d10)⁻?[⁰¹²³⁴-⁹]{1,2})"
)
_MAX_PARTS = 12
_RECURRING_SLACK = 0.005  # a third is written 0.33
_DIGITS_NEXT = re.compile(r" ?\d")
_AND_MORE = re.compile("[多余餘](?=[万萬亿億])")  # "3000多万"
_LAST_DIGIT = re.compile("(?<=[百千万萬亿億])[1-9一二三四五六七八九]")


@dataclass(frozen=True)
class Numeral:
    values: tuple[tuple[float, float], ...]  # each reading's value and the rounding that it implies, likeliest first
    end: int
    parts: int = 1
    scale: int = 0  # the last one
    is_fraction: bool = False


def numeral_at(text: str, start: int, names: Vocabulary) -> Numeral | None:
    """The longest number that starts here, in digits or in words."""
    return (
        _power(text, start)
        or _fraction(text, start, names)
        or _in_digits(text, start, names)
        or _continued(text, start, [], 0, names)
    )


def _power(text: str, start: int) -> Numeral | None:
    """As 10^6, 10⁶, 12^3 and 2.5 x 10^-3 are."""
    power = _POWER.match(text, start)
    if power is None:
        return None
    factor = float((power["factor"] or "1").replace(",", "."))
    exponent = int(unicodedata.normalize("NFKC", power["exponent"].lstrip("^")).replace("−", "-"))
    return Numeral(((float(f"{factor * float(power['base']) ** exponent:.12g}"), 0),), power.end())


def _fraction(text: str, start: int, names: Vocabulary) -> Numeral | None:
    """One that the form calls `doubtful`, as it does "3/8" and "half", counts only before a unit or a scale."""
    found = form_at(names.forms.fraction, text, start)
    if found is None:
        return None
    after = end_of(r"(?: of\b)?(?: an?\b)?[ -]?", text, found.end())
    is_measure = names.scales.at(text, after) or names.units.at(text, after)
    if part_of(found, "doubtful") and not is_measure:
        return None
    above, below = re.split("[/⁄ -]", "1 " + unicodedata.normalize("NFKC", found["part"]).lower())[-2:]
    part = count_of(above, names) / (names.parts.meanings.get(below) or int(below))
    value, slack = count_of(found["whole"] or "", names) + part, _RECURRING_SLACK * (round(part, 6) != part)
    end = end_of("(?: of)? an?(?= )", text, found.end()) if is_measure else found.end()
    return _continued(text, end, [value], slack, names) or Numeral(((value, slack),), end, is_fraction=True)


def count_of(written: str, names: Vocabulary) -> int:
    """The value of a few digits or of one name, and otherwise zero."""
    return int(written) if written.isdecimal() else names.numbers.meanings.get(written.lower(), 0)


def _in_digits(text: str, start: int, names: Vocabulary) -> Numeral | None:
    """With the rounding that its form implies: "4.2 million" may be 4,230,000, and "1,100" is exact."""
    digits = form_at(names.forms.digits, text, start)
    if digits is None:
        return None
    readings = []
    for value, decimals in _readings(digits, names.decimal_mark):
        alone = Numeral(((value, 10**-decimals / 2 if decimals else 0),), digits.end())
        readings.append(_continued(text, digits.end(), [value], 10**-decimals / 2, names) or alone)
    return replace(readings[0], values=tuple(value for own in readings for value in own.values))


def _readings(digits: regex.Match[str], decimal_mark: str) -> list[tuple[float, int]]:
    """Each value with its count of decimals. Where writers borrow each other's marks, "3,142" has two."""
    whole, decimals, mark = re.sub(r"\D", "", digits["whole"]), digits["decimals"] or "", part_of(digits, "mark")
    grouped = (float(f"{whole}.{decimals}"), len(decimals))
    if not (mark and re.fullmatch(r"[1-9]\d{0,2}[.,](?!000)\d{3}", digits[0])):
        return [grouped]
    fraction = (float(digits[0].replace(",", ".")), 3)
    if mark == decimal_mark:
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
            start = end_of(" ", text, joiner.end)
        scale = _scale_at(text, start, names, opens_with_digits)
        if scale and terms and (room or not last_scale) and _opens_unit(text, start, scale, names):
            break
        term = _term_at(text, start, names, start == end, opens_with_digits) if room else None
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
    bare = next(iter(names.scales.opening(text, start)), None)
    if bare is None or form_at(names.forms.no_scale, text, bare.end):
        return None
    found = names.scales.at(text, start)
    if found and found.ending and text[start].isascii() and found.end - found.ending - start < 6:
        found = None  # "milyondan" has a scale, and "centres" has none
    if found is None or text[bare.end : found.end].lower() in names.numbers.meanings:  # "tausendelf"
        found = bare
    if text[start].isascii() and (found.meaning == 100 if follows_digits else found.end - start <= 2):
        return None  # "50 cents", and the "k" of "keine"
    return found


def _term_at(text: str, start: int, names: Vocabulary, is_joined: bool, has_digits: bool) -> Found[float] | None:
    """With digits, one after a gap needs a scale: "2 millones 500 mil" is one number, and "2 Mio 2019" is two."""
    term: Found[float]
    if digits := form_at(names.forms.digits, text, start):
        term = Found(_readings(digits, names.decimal_mark)[0][0], digits.end())
    elif words := names.numbers.opening(text, start):
        term = Found(words[0].meaning, words[0].end)
    else:
        return None
    needs_scale = not is_joined and (has_digits or digits)
    return None if needs_scale and not names.scales.at(text, end_of(" ", text, term.end)) else term
