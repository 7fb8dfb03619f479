"""Whether a later source gives another figure than the one that bears out a claim, as when a toll has risen."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .claims import Claim
from .dates import is_later
from .excerpts import Excerpt
from .interfaces import Result
from .labels import LATER_SOURCE, is_passing
from .measures import AMOUNT, DATE, WEEKDAY, YEAR, Quantity
from .passages import Passage
from .prediction import Predict, Prediction, likeliest
from .quantities import quantities_in
from .sentences import unwrap
from .settings import Settings
from .words import blanked, stems

_LEAST_SHARE = 0.25  # of the claim's words: reports often put the same thing another way
_LEAD_UP_CHARS = 300
_OF_A_GROUP = re.compile(r" of (?:the|them|these|those|whom|which)\b")  # "two of the injured" is no new count
_MOST_UPDATES_ASKED = 6  # about one claim, each a pass of the classifier


@dataclass(frozen=True)
class _Dated:
    position: int  # in the claim's evidence
    name: str | None  # of its document
    date: str
    text: str
    quantities: tuple[Quantity, ...]
    share: float  # of the claim that it has, with its title and what leads up to it

    def bears_out(self, figure: Quantity) -> bool:
        return any(map(figure.fits, self.quantities))


@dataclass(frozen=True)
class _Update:
    """A later sentence's figure that may stand where one of the claim's does."""

    source: _Dated
    figure: str
    updated_claim: str
    earlier: list[_Dated]  # the sentences that have the claim's own figure
    is_plain: bool  # the sentence is the updated claim word for word


def doubt_outdated(
    predictions: Sequence[Prediction], results: Sequence[Result], settings: Settings, predict: Predict
) -> None:
    """Add the doubt to each result, and `later_figure` to the evidence that raises it.

    "Eleven were evacuated" does not update "three were injured". So the later figure is put into the claim, and counts
    only if its sentence alone supports that. Without dates, nothing is asked.
    """
    likeliest_updates = (
        _likeliest_updates(own.claim, settings.language) if own.makes_claim else [] for own in predictions
    )
    updates = [(row, update) for row, own in enumerate(likeliest_updates) for update in own]
    unsure = [_as_question(predictions[row].claim, update) for row, update in updates if not update.is_plain]
    answers = iter(predict(unsure) if unsure else [])
    confirmed: dict[int, list[_Update]] = {}
    for row, update in updates:
        if update.is_plain or is_passing(likeliest(next(answers).scores)["label"]):
            confirmed.setdefault(row, []).append(update)

    for row, own in confirmed.items():
        updating = {(update.source.name, update.source.date) for update in own}  # which often recall the old figure
        for update in own:
            standing = [source for source in update.earlier if (source.name, source.date) not in updating]
            if standing and all(is_later(update.source.date, source.date) for source in standing):
                results[row]["evidence"][update.source.position].setdefault("later_figure", update.figure)
                if LATER_SOURCE not in results[row]["doubts"]:
                    results[row]["doubts"].append(LATER_SOURCE)


def _likeliest_updates(claim: Claim, language: str) -> list[_Update]:
    if len({item.get("date") for item in claim.evidence} - {None}) < 2:
        return []
    updates = sorted(_updates(claim, language), key=lambda update: (not update.is_plain, -update.source.share))
    return updates[:_MOST_UPDATES_ASKED]


def _updates(claim: Claim, language: str) -> Iterator[_Update]:
    text = claim.reading
    figures = [own for own in quantities_in(text, language) if _is_figure(own)]
    sources = list(_dated(claim, blanked(text, [(own.start, own.end) for own in figures]), language))
    for figure in figures:
        earlier = [source for source in sources if source.bears_out(figure)]
        for source in sources:
            older = [other for other in earlier if is_later(source.date, other.date)]
            for rival in filter(_is_figure, source.quantities if older else []):
                is_new = not any(own.fits(rival) for own in figures) and not all(o.bears_out(rival) for o in older)
                if is_new and _is_same_kind(figure, rival) and not _OF_A_GROUP.match(source.text, rival.end):
                    written = source.text[rival.start : rival.end]
                    updated = text[: figure.start] + written + text[figure.end :]
                    is_plain = unwrap(source.text).casefold().rstrip(".") == unwrap(updated).casefold().rstrip(".")
                    yield _Update(source, unwrap(written), updated, earlier, is_plain)


def _dated(claim: Claim, without_figures: str, language: str) -> Iterator[_Dated]:
    words = stems(without_figures, language)
    for position, item in enumerate(claim.evidence):
        if "date" in item and words:
            text, in_context = item["text"], f"{item['title'] or ''} {item['text']}"
            if claim.excerpts:
                excerpt = _with_lead_up(claim.excerpts[position], item["text"])
                text, in_context = excerpt.text, excerpt.in_context
            share = claim.share_in(position, words, in_context, language)
            if share >= _LEAST_SHARE:
                yield _Dated(position, item["source"], item["date"], text, quantities_in(text, language), share)


def _with_lead_up(excerpt: Excerpt, sentence: str) -> Excerpt:
    """A report names the event once, and then only says "the toll has risen"."""
    before, found, _ = excerpt.surroundings.partition(sentence)
    if excerpt.is_row or not found or not before.strip():
        return excerpt
    place = replace(excerpt.place, start=max(0, excerpt.place.start - _LEAD_UP_CHARS))
    return replace(excerpt, place=place, lead_in=unwrap(before[-_LEAD_UP_CHARS:]))


def _is_figure(quantity: Quantity) -> bool:
    """The "one" of "one person" is, though it is not held against a claim."""
    is_count = quantity.kind == AMOUNT and bool(quantity.counts)
    return quantity.kind != WEEKDAY and (is_count or not quantity.is_implied)


def _is_same_kind(figure: Quantity, rival: Quantity) -> bool:
    if figure.kind in (DATE, YEAR):
        return rival.kind in (DATE, YEAR) and figure.is_comparable(rival)
    dimensions = [quantity.unit and quantity.unit.dimension for quantity in (figure, rival)]
    return figure.kind == rival.kind and dimensions[0] == dimensions[1]


def _as_question(claim: Claim, update: _Update) -> Claim:
    alone = claim.with_only([update.source.position])
    excerpts = [_with_lead_up(excerpt, alone.evidence[0]["text"]) for excerpt in alone.excerpts]
    passage = alone.passage and replace(alone.passage, sentences=Passage.of_claim(update.updated_claim).sentences)
    return replace(alone, text=update.updated_claim, plain=None, bare=None, excerpts=excerpts, passage=passage)
