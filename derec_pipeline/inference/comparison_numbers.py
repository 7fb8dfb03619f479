"""A claim's numbers, measures and dates, set against those of its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .measures import AMOUNT, WEEKDAY, Quantity
from .quantities import quantities_in

Ranked = Sequence[tuple[float, str]]  # the evidence's sentences, each with the share of the claim's words that it has

_CLOSE_SHARE = 0.5  # from here, a sentence is about the same thing
_SURE_SHARE, _PLAIN_GAP = 0.7, 0.2
_MAX_TALLY = 5


@dataclass(frozen=True)
class Mismatch:
    """A quantity of the claim that the sentence which is most like the claim does not bear out."""

    quantity: Quantity
    expected: str | None  # what a close sentence has in its place
    is_absent: bool  # nothing in the surroundings bears it out either
    is_of_unit: bool = False  # only its unit differs
    same_quantity: str | None = None  # the only figure of the evidence that could be meant


def mismatches_of(claim: str, closest_first: Ranked, surroundings: Sequence[str], language: str) -> Iterator[Mismatch]:
    ours = [quantity for quantity in quantities_in(claim, language) if not quantity.is_implied]
    texts = [*surroundings, *(text for _, text in closest_first)]
    for quantity in ours:
        is_absent = not any(quantity.fits(other) for text in texts for other in quantities_in(text, language))
        rivals = [
            (share, text, other)
            for share, text in closest_first
            for other in _counterparts(quantity, quantities_in(text, language), ours)
        ]
        best_share = rivals[0][0] if rivals else 0
        # A figure that the evidence has elsewhere is misplaced only if that place is plainly about something else.
        share_with_it = max((share for share, _, other in rivals if quantity.fits(other)), default=0)
        if best_share >= (_CLOSE_SHARE if is_absent else max(_SURE_SHARE, share_with_it + _PLAIN_GAP)):
            nearest = [(text, other) for share, text, other in rivals if share == best_share]
            text, other = max(nearest, key=lambda rival: len(rival[1].counts & quantity.counts))
            of_unit = is_absent and quantity.differs_in_unit(other)
            yield Mismatch(quantity, text[other.start : other.end], is_absent, of_unit, _only_one(quantity, nearest))
        elif is_absent and not _may_be_implied(quantity, claim):
            # No sentence is close to a claim that joins the facts of several.
            of_the_same = [(text, other) for _, text, other in rivals if other.counts & quantity.counts]
            yield Mismatch(quantity, None, is_absent, same_quantity=_only_one(quantity, of_the_same))


def _counterparts(quantity: Quantity, theirs: Sequence[Quantity], ours: Sequence[Quantity]) -> list[Quantity]:
    """Those of a sentence's quantities that stand where this one does. `ours` are all of the claim's."""
    comparable = [other for other in theirs if quantity.is_comparable(other) and (other.counts or not other.is_implied)]
    fitting = [other for other in theirs if quantity.fits(other)]
    if quantity.kind != AMOUNT:
        return fitting or [other for other in comparable if not any(own.fits(other) for own in ours)]
    free = [other for other in comparable if not any(own.fits(other) and own.is_comparable(other) for own in ours)]
    # In "9 cranes and 7 trucks", the 9 is not borne out by "9 trucks".
    is_of_another = all(other.counts and other not in comparable for other in fitting)
    return free if free and is_of_another else fitting


def _only_one(quantity: Quantity, rivals: Sequence[tuple[str, Quantity]]) -> str | None:
    """Not "30 metres high" for "840 metres long", and not one of several that would do as well."""
    if not rivals:
        return None
    text, chosen = max(rivals, key=lambda rival: len(rival[1].counts & quantity.counts))
    shared = len(chosen.counts & quantity.counts)
    if quantity.kind == AMOUNT and quantity.counts and chosen.counts and not shared:
        return None
    as_likely = (other for _, other in rivals if len(other.counts & quantity.counts) == shared)
    return text[chosen.start : chosen.end] if all(own is chosen or chosen.fits(own) for own in as_likely) else None


def _may_be_implied(quantity: Quantity, claim: str) -> bool:
    """A source names the "two brothers" without counting them, and "weekdays" without naming them."""
    is_tally = quantity.kind == AMOUNT and not quantity.unit and quantity.value <= _MAX_TALLY
    return quantity.kind == WEEKDAY or (is_tally and claim[quantity.start].isalpha())
