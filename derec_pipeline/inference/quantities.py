"""The numbers, measures, times and dates in a text.

Every language takes the same steps, with a `Vocabulary` of its own. An ambiguous form keeps its other readings. What
may be no quantity at all is only implied: it can bear a claim out, and is never held against one.
"""

import math
import re
from dataclasses import replace
from functools import lru_cache

from .languages import ENGLISH, language_of, likely_languages
from .measures import AMOUNT, TIME, WEEKDAY, YEAR, Quantity, Unit, converted, inside
from .quantities_amounts import amounts
from .quantities_calendar import named_dates, numeric_dates, times
from .quantities_english import ENGLISH_VOCABULARY
from .quantities_folding import folded
from .quantities_forms import Forms, compiled, form_at
from .quantities_vocabulary import Vocabulary
from .words import FUNCTION_WORDS

_NOT_ENGLISH = re.compile(r"[^\D0-9]|\d,\d\d?(?!\d)|\d\.\d{3}[.,]\d|\d['’]\d{3}|[\u0400-\u1dff\u3040-\ud7ff]")
_POSSIBLE = 0.15  # the probability from which a language's names are looked for
_ABOUT_SHARES = (0.05, 0.15)  # "about" allows the rounding that its zeros suggest, within these shares of the value
_ABOUT_YEARS = 2
_MAX_READINGS = 4  # that one end of a range hands on, since they would multiply along a list
_TAKEN = "\ufffc"


@lru_cache(maxsize=512)
def quantities_in(text: str, language: str = ENGLISH) -> tuple[Quantity, ...]:
    """Those that the text states, in its order, and then those that it implies.

    >>> [(own.value, own.unit.name) for own in quantities_in("4 to 5 million euros")]
    [(4000000.0, '€'), (5000000.0, '€')]
    """
    return quantities_by(_vocabulary_for(text, language), text)


def _vocabulary_for(text: str, chosen: str) -> Vocabulary:
    """A short text is easily mistaken, so the names of the runners-up are known too."""
    code = language_of(text, chosen)
    looks_english = FUNCTION_WORDS.intersection(text.split()) or not _NOT_ENGLISH.search(text)
    if chosen == ENGLISH or (code == ENGLISH and looks_english):
        return ENGLISH_VOCABULARY
    from .quantities_cldr import vocabulary_of, with_scripts

    runners_up = [other for other, probability in likely_languages(text).items() if probability >= _POSSIBLE]
    return vocabulary_of(with_scripts((code, *runners_up, chosen), text))


def quantities_by(names: Vocabulary, text: str) -> tuple[Quantity, ...]:
    line, spans = folded(text)
    found = [_hedged(own, line, names.forms) for own in _joined(_read(line, names), line, names)]
    placed = [replace(own, start=spans[own.start][0], end=spans[own.end - 1][1]) for own in found]
    return tuple(sorted(placed, key=lambda own: (own.is_implied, own.start)))


def _read(text: str, names: Vocabulary) -> list[Quantity]:
    """Each step reads what the steps before it have left."""
    found: list[Quantity] = []
    rest = list(compiled(names.forms.no_quantity).sub(lambda idiom: _TAKEN * len(idiom[0]), text))
    for read in (numeric_dates, named_dates, times, amounts):
        for own in read("".join(rest), names):
            if _TAKEN not in rest[own.start : own.end]:
                found.append(own)
                if not own.is_implied:
                    rest[own.start : own.end] = _TAKEN * (own.end - own.start)
    return sorted(found, key=lambda own: own.start)


def _joined(found: list[Quantity], text: str, names: Vocabulary) -> list[Quantity]:
    """Reads neighbours together: the ends of a range, and the parts of "1 hour 30 minutes"."""
    implied: list[Quantity] = []
    for position in reversed(range(len(found) - 1)):
        first, second = ends = found[position : position + 2]
        between = text[first.end : second.start] if first.end <= second.start else _TAKEN
        is_pair, may_be_pair, is_span = (
            compiled(form).fullmatch(between)
            for form in (names.forms.pair, names.forms.possible_pair, names.forms.span)
        )
        is_sum = may_be_pair or not between.strip() or between.strip() in names.joiners.meanings
        if is_sum and first.unit and second.unit and _is_larger(first.unit, second.unit):
            value = first.value + converted(second.value, second.unit, first.unit)
            ends = [
                replace(part, is_part=True).or_else(replace(first, value=value, other_readings=())) for part in ends
            ]
        elif is_pair:
            ends = _as_range(first, second)
        elif may_be_pair and not second.is_implied:
            both = zip(ends, _as_range(first, second), strict=True)
            ends = [ranged.or_else(own) if ranged.kind == own.kind else own.or_else(ranged) for own, ranged in both]
        if is_span and first.kind != AMOUNT:
            implied += inside(first, second)
            ends = [replace(end, ends_range=not end.is_implied) for end in ends]
        found[position : position + 2] = ends
    return found + implied


def _is_larger(first: Unit, second: Unit) -> bool:
    return first.dimension == second.dimension != "temperature" and converted(1, first, second) > 1


def _as_range(first: Quantity, second: Quantity) -> list[Quantity]:
    """Both ends, in each reading of the second."""
    ranges = [_as_ends(first, replace(reading, other_readings=())) for reading in second.readings[:_MAX_READINGS]]
    return [own.or_else(*others) for own, *others in zip(*ranges, strict=True)]


def _as_ends(first: Quantity, second: Quantity) -> list[Quantity]:
    """One end of a range says what both are: "5 to 10 minutes", "$4-5 million", "3 to 5 June", "1939-45"."""
    is_bare = first.kind == AMOUNT and not first.unit
    is_small = second.kind == AMOUNT and not second.unit and 0 <= second.value < 100
    if is_bare and second.kind == TIME and first.value <= 24:
        first = Quantity(TIME, first.start, first.end, first.value * 60, slack=first.value <= 12)
    elif is_bare and second.date[2] and first.value <= 31:
        first = replace(second, start=first.start, end=first.end, date=(*second.date[:2], int(first.value)))
    elif first.date[2] and is_small and not second.counts:
        second = replace(first, start=second.start, end=second.end, date=(*first.date[:2], int(second.value)))
    elif first.kind == YEAR and is_small and second.start == first.end + 1:
        year = int(first.value // 100 * 100 + second.value)
        second = Quantity(YEAR, second.start, second.end, year, date=(year, None, None))
    elif first.kind == second.kind == AMOUNT and not (first.unit and second.unit):
        is_closed = first.scale or (first.unit and first.unit.dimension != "money")  # "3 days and 20 million views"
        if not is_closed and 0 < first.value * second.scale < second.value:
            first = replace(first, value=first.value * second.scale, scale=second.scale)
        unit, per = first.unit or second.unit, first.per or second.per
        first = replace(first, unit=unit, per=per, counts=second.counts, is_partly_read=second.is_partly_read)
        second = replace(second, unit=unit) if unit and unit.dimension == "money" else second
    return [first, second]


def _hedged(quantity: Quantity, text: str, forms: Forms) -> Quantity:
    """Widens a quantity after "about", and makes it a bound after "over" or "before"."""
    hedge = form_at(forms.hedge, text, quantity.start)
    if hedge is None or quantity.kind == WEEKDAY:
        return quantity
    quantity = replace(quantity, other_readings=tuple(_hedged(own, text, forms) for own in quantity.other_readings))
    if not hedge["about"]:
        more, less = ("above", "below") if quantity.kind == AMOUNT else ("after", "before")  # not "after six years"
        return replace(quantity, side=0 if math.isnan(quantity.value) else bool(hedge[more]) - bool(hedge[less]))
    if quantity.kind != AMOUNT:
        return replace(quantity, slack=max(quantity.slack, _ABOUT_YEARS)) if quantity.kind == YEAR else quantity
    size = abs(quantity.value)
    whole = f"{size:.0f}"
    rounding = max(quantity.slack, 10 ** (len(whole) - len(whole.rstrip("0"))) / 2)
    least, most = _ABOUT_SHARES
    return replace(quantity, slack=min(max(rounding, least * size), most * size))
