"""Add comments to a Word document, beside those that it has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count, islice

from lxml.etree import _Element as Element

from ....inference.sentences import unwrap
from ...office import local_name
from ...readers.word.styles import attribute
from .anchors import Anchor
from .markup import append, set_text, tag, xml_text
from .ranges import mark_ranges
from .runs import split_runs

_MAX_QUOTE_CHARS = 1_000
_AUTHOR = "DeReC"
_OUT_OF_DATE = "Out of date:"


@dataclass(frozen=True)
class Comment:
    """On `draft[start:end]`. The text may have several lines."""

    start: int
    end: int
    text: str
    author: str = _AUTHOR

    def quoting(self, sentence: str) -> "Comment":
        quote = unwrap(sentence)
        if len(quote) > _MAX_QUOTE_CHARS:
            quote = quote[:_MAX_QUOTE_CHARS] + "…"
        return replace(self, text=f"“{quote}”\n{self.text}") if quote else self


def add_comments(document: Element, listing: Element, placed: Sequence[tuple[Anchor, Comment]]) -> int:
    """Returns how many have changed. One is not new if the same author has said the same in the same place."""
    ids = list(islice(_free_ids(document, listing), len(placed)))
    marks = mark_ranges(document, split_runs([anchor for anchor, _ in placed]), ids)
    places = _places(document)
    earlier = defaultdict(list)
    for entry in listing:
        earlier[_identity(entry, places)].append(entry)
    discussed = {place for author, _, place in earlier if author != _AUTHOR}  # a reply has its comment's place
    date = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    added = 0
    for (_, comment), identifier, own_marks in zip(placed, ids, marks, strict=True):
        entry = _add_entry(listing, comment, identifier, date)
        identity = _identity(entry, places)
        if earlier[identity]:
            earlier[identity].pop(0)
            for element in (entry, *own_marks):
                element.getparent().remove(element)
        else:
            added += 1
    outdated = [(entry, place) for (author, _, place), own in earlier.items() if author == _AUTHOR for entry in own]
    _remove(document, [entry for entry, place in outdated if place not in discussed])
    return added + sum(place not in discussed or _label_outdated(entry) for entry, place in outdated)


def _remove(document: Element, entries: Sequence[Element]) -> None:
    ids = {attribute(entry, "id") for entry in entries}
    marks = document.iter("{*}commentRangeStart", "{*}commentRangeEnd", "{*}commentReference")
    for element in [*entries, *(mark for mark in marks if attribute(mark, "id") in ids)]:
        element.getparent().remove(element)


def _label_outdated(entry: Element) -> bool:
    """Returns whether it had no such label yet."""
    first = entry.find(".//{*}t")
    if first is None or (first.text or "").startswith(_OUT_OF_DATE):
        return False
    set_text(first, f"{_OUT_OF_DATE} {first.text or ''}")
    return True


def _add_entry(listing: Element, comment: Comment, identifier: str, date: str) -> Element:
    author = xml_text(comment.author)
    initials = "".join(word[0] for word in author.split())
    entry = append(listing, "comment", id=identifier, author=author, date=date, initials=initials)
    for number, line in enumerate(comment.text.splitlines() or [""]):
        paragraph = append(entry, "p")
        if number == 0:
            append(append(paragraph, "r"), "annotationRef")
        set_text(append(append(paragraph, "r"), "t"), xml_text(line).replace("\t", " "))
    return entry


def _free_ids(*roots: Element) -> Iterator[str]:
    """Bookmarks and tracked changes draw on the same numbers."""
    name = tag(roots[0], "id")
    used = {element.get(name) for root in roots for element in root.iter("{*}*")}
    return (number for number in map(str, count()) if number not in used)


def _places(document: Element) -> dict[str, int]:
    """How much text comes before each comment's reference."""
    places, position = {}, 0
    for element in document.iter("{*}t", "{*}commentReference"):
        if local_name(element.tag) == "t":
            position += len(element.text or "")
        else:
            places[attribute(element, "id")] = position
    return places


def _identity(entry: Element, places: dict[str, int]) -> tuple[str, str, int | None]:
    """Without white space, which a word processor may have changed on saving."""
    text = "".join(element.text or "" for element in entry.iter("{*}t"))
    return attribute(entry, "author"), "".join(text.split()), places.get(attribute(entry, "id"))
