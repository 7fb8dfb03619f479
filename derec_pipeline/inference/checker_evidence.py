"""What the checker reads of the documents: all of them if they fit, and else the nearest sentences in their places."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from .blocks import ITEM, PROSE, blocks_between
from .documents import CheckedDocument
from .interfaces import Evidence, Span
from .sentences import split_sentences, unwrap
from .wording import written_out

_MAX_CHARS_PER_TOKEN = 12  # text beyond so many for each token of room is not even written out
_MAX_CONTEXT_CHARS = 300  # of a title, a heading or a sentence that leads up to the evidence
_NEAREST = 3  # so many of a claim's sentences are read with what leads up to them
_TOKENS_OF_A_NUMBER = 3  # as in [2]

CountTokens = Callable[[str], int]


@dataclass(frozen=True)
class Source:
    """A document, or a piece of evidence that came without one."""

    key: object
    text: str = field(compare=False, repr=False)
    title: str | None = field(default=None, compare=False)
    date: str | None = field(default=None, compare=False)

    def heading(self, start: int, with_date: bool = True) -> str:
        """For an extract that begins at `start`."""
        date = self.date if with_date else None
        title = unwrap(self.title or "")[:_MAX_CONTEXT_CHARS]
        first_line = self.text[: 2 * _MAX_CONTEXT_CHARS].lstrip("# ").partition("\n")[0].strip()
        repeats_itself = start == 0 and first_line == title
        parts = ["" if repeats_itself and not date else title, f"(dated {date[:10]})" if date else ""]
        return f"{' '.join(filter(None, parts))}:" if any(parts) else ""


@dataclass(frozen=True)
class Place:
    source: Source
    start: int
    end: int
    stands_alone: bool = field(default=False, compare=False)  # it is evidence that came without its document


@dataclass(frozen=True)
class Extract:
    """The parts of each source that are read."""

    spans: dict[Source, list[Span]]

    @classmethod
    def of(cls, places: Iterable[Place]) -> "Extract":
        spans: dict[Source, list[Span]] = {}
        for place in places:
            spans.setdefault(place.source, []).append((place.start, place.end))
        return cls({source: _merged(source.text, own) for source, own in spans.items()})

    def holds(self, place: Place) -> bool:
        return any(start <= place.start and place.end <= end for start, end in self.spans.get(place.source, ()))

    def touches(self, place: Place) -> bool:
        return any(start < place.end and place.start < end for start, end in self.spans.get(place.source, ()))

    def documents(self, numbered: Sequence[Source], with_dates: bool = True) -> list[tuple[str, str]]:
        """Each with its number, if it has one. Those that the caller gave keep theirs. Others go from the earliest."""
        order = numbered or sorted(self.spans, key=lambda source: source.date or "")
        numbers = {source: number for number, source in reversed(list(enumerate(order, 1)))}
        documents = []
        for source in sorted(self.spans, key=lambda source: numbers.get(source, 0)):
            number = f"[{numbers[source]}]" if len(order) > 1 and source in numbers else ""
            parts = [source.heading(self.spans[source][0][0], with_dates)]
            parts += [written_out(source.text, *span, is_evidence=True).text for span in self.spans[source]]
            documents.append((number, " ".join(filter(None, parts))))
        return documents


def sources_of(documents: Iterable[CheckedDocument]) -> list[Source]:
    return [Source(document, document.text, document.title, document.date) for document in documents]


def place_of(item: Evidence, key: object, document: str | None) -> Place:
    """`document` is the text that it is from. Evidence that is not found there stands alone."""
    text, start, about = item["text"], item["start"], (item["title"], item.get("date"))
    if document is not None and start is None:  # it came already split
        start = document.find(text)
    if document is None or start is None or start < 0 or not document.startswith(text, start):
        return Place(Source((key, text), text, *about), 0, len(text), stands_alone=True)
    return Place(Source(key, document, *about), start, start + len(text))


def whole(sources: Sequence[Source], room: int) -> Extract | None:
    """All of them, unless they are far too long for `room` tokens."""
    if sum(len(source.text) for source in sources) > room * _MAX_CHARS_PER_TOKEN:
        return None
    return Extract.of(Place(source, 0, len(source.text)) for source in sources if source.text)


def nearest(
    rankings: Sequence[Sequence[Place]], room: int, count: CountTokens, language: str, with_lead_up: bool = True
) -> Extract:
    """Each ranking's best in turn, under its headings, until `room` tokens are taken."""
    chosen: dict[Place, None] = {}
    sources: set[Source] = set()
    for rank, place in _in_turn(rankings):
        context = [*_headings(place), *(_lead_up(place, language) if with_lead_up and rank < _NEAREST else ())]
        new = [own for own in dict.fromkeys([place, *context]) if own not in chosen]
        heading = 0 if place.source in sources else count(place.source.heading(place.start)) + _TOKENS_OF_A_NUMBER
        cost = heading + sum(_tokens(own, room, count) for own in new)
        if cost > room:
            return Extract.of(chosen or [_cut(place, room - heading, count)])
        room -= cost
        chosen |= dict.fromkeys(new)
        sources.add(place.source)
    return Extract.of(chosen)


def _in_turn(rankings: Sequence[Sequence[Place]]) -> Iterator[tuple[int, Place]]:
    return ((rank, place) for rank, places in enumerate(zip_longest(*rankings)) for place in places if place)


def _tokens(place: Place, room: int, count: CountTokens) -> int:
    if place.end - place.start > room * _MAX_CHARS_PER_TOKEN:
        return room + 1
    return count(written_out(place.source.text, place.start, place.end, is_evidence=True).text)


def _cut(place: Place, room: int, count: CountTokens) -> Place:
    """As much of its start as fits."""
    length = min(place.end - place.start, max(0, room) * _MAX_CHARS_PER_TOKEN)
    while length and (tokens := _tokens(Place(place.source, place.start, place.start + length), room, count)) > room:
        length = min(length - 1, length * room // tokens)
    return Place(place.source, place.start, place.start + length)


def _headings(place: Place) -> list[Place]:
    blocks = blocks_between(place.source.text, place.start, place.end)
    spans = blocks[0].under if blocks else ()
    return [Place(place.source, max(start, end - _MAX_CONTEXT_CHARS), end) for start, end in spans]


def _lead_up(place: Place, language: str) -> list[Place]:
    """The sentence before it, and the first of its paragraph, which often names the subject or the speaker."""
    text = place.source.text
    blocks = blocks_between(text, place.start, place.end)
    if not blocks or blocks[0].role not in (PROSE, ITEM):
        return []
    start = blocks[0].start
    near = max(start, place.start - _MAX_CONTEXT_CHARS)
    opening = list(split_sentences(text[start : min(place.start, start + _MAX_CONTEXT_CHARS)], language))[:1]
    before = list(split_sentences(text[near : place.start], language))[-1:]
    spans = [(start + a, start + b) for a, b in opening] + [(near + a, near + b) for a, b in before]
    return [Place(place.source, *span) for span in spans]


def _merged(text: str, spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and (start <= merged[-1][1] or text[merged[-1][1] : start].isspace()):
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
