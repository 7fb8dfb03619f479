"""Headings and lead-ins in any language. A lead-in is skipped if its items are read with it, or it names nothing."""

from collections.abc import Iterator

import regex

from .blocks import HEADING, ITEM, PROSE
from .labels import LEAD_IN, REFERENCE
from .text_examples import CLAIM, TITLE
from .text_layout import Part
from .text_multilingual_chatter import bare
from .text_multilingual_layout import MARK_WITH_NUMBERS, STOP, ends_in_colon
from .text_multilingual_markup import names_sources
from .text_probe import Probe
from .text_statement import Statement
from .words_multilingual import length_in_words

MAX_LEAD_IN_CHARS = 300
_MAX_TITLE_WORDS, _MAX_LABEL_WORDS, _MAX_FRAGMENT_WORDS = 5, 2.5, 8
_LEAST_TITLE_SCORE = 0.45
_NO_TITLE = regex.compile(r"\p{N}|[:：]")
_FIGURE = regex.compile(r"\p{N}")
_LINK = regex.compile(r"https?://|www\.")


def mark_headings(statements: list[Statement], parts: list[Part], text: str, probe: Probe) -> None:
    """A heading is a short line without a stop or a figure that stands over more text, and reads like a topic."""
    for position, (statement, part) in enumerate(zip(statements[:-1], parts, strict=False)):
        before = parts[position - 1] if position else None
        starts_line = before is None or "\n" in text[before.end : part.start]
        is_line = starts_line and "\n" in text[part.end : parts[position + 1].start]
        if statement.skipped or part.role != PROSE or not is_line or statement.citations:
            continue
        words = statement.readings[0]
        if length_in_words(words) > _MAX_TITLE_WORDS or STOP.search(words) or _NO_TITLE.search(words):
            continue
        follows_lead_in = before is not None and ends_in_colon(text[before.start : before.end])
        if not follows_lead_in and probe.score(bare(words), (TITLE,), (CLAIM,)) >= _LEAST_TITLE_SCORE:
            statement.skipped = HEADING


def join_lists(statements: list[Statement], parts: list[Part], words: list[str], text: str, probe: Probe) -> None:
    """`words` has each statement without its markup."""
    for position, (statement, written) in enumerate(zip(statements, words, strict=True)):
        is_heading = statement.skipped == HEADING
        if not is_heading and not ends_in_colon(written):
            continue
        items = [statements[later] for later in _items_after(parts, position, text)]
        if is_source_label(written, probe):
            statement.skipped = statement.skipped if is_heading else LEAD_IN
            for item in items:
                item.skipped = item.skipped or (REFERENCE if _is_reference(item) else None)
            continue
        if is_heading:  # "49 €" needs the "Team plan" above it
            lead_in, items = f"{bare(written)}:", [item for item in items if _FIGURE.search(item.own_words)]
        else:
            lead_in = "" if statement.skipped else statement.readings[0]
        if not lead_in or len(lead_in) > MAX_LEAD_IN_CHARS:
            continue
        for item in items:
            if not item.skipped and _needs_lead_in(item):
                item.readings = [f"{lead_in} {reading}" for reading in item.readings]
                statement.skipped = statement.skipped or LEAD_IN


def _items_after(parts: list[Part], position: int, text: str) -> Iterator[int]:
    """The first sentence of each item of the list that a lead-in opens, or else the one sentence that follows it."""
    lead_in = parts[position]
    depth = None
    for later in range(position + 1, len(parts)):
        part = parts[later]
        starts_line = "\n" in text[parts[later - 1].end : part.start]
        if part.role == ITEM or (starts_line and MARK_WITH_NUMBERS.match(text, part.start)):
            is_sibling = part.depth <= lead_in.depth and text[part.start].isdigit() == text[lead_in.start].isdigit()
            if is_sibling and lead_in.role == ITEM:
                return
            depth = part.depth if depth is None else depth
            if part.depth < depth:
                return
            if part.depth == depth:
                yield later
        elif starts_line:
            if depth is None and ends_in_colon(text[lead_in.start : lead_in.end]):
                yield later
            return


def is_source_label(words: str, probe: Probe) -> bool:
    return length_in_words(words) <= _MAX_LABEL_WORDS and names_sources(bare(words), probe)


def _is_reference(item: Statement) -> bool:
    """What ends in a stop may be a claim."""
    return bool(_LINK.search(item.own_words)) or not STOP.search(item.readings[0])


def _needs_lead_in(item: Statement) -> bool:
    is_sentence = STOP.search(item.readings[0]) and not item.own_words.lstrip()[:1].islower()
    return not is_sentence or length_in_words(item.readings[0]) <= _MAX_FRAGMENT_WORDS
