"""Headings and lead-ins in any language. A lead-in is skipped if its items are read with it, or it names nothing."""

from collections.abc import Iterator

import regex

from .blocks import HEADING, ITEM, PROSE
from .labels import LEAD_IN, REFERENCE
from .text_examples import CLAIM, LABEL, SOURCE, TITLE
from .text_multilingual_chatter import bare
from .text_probe import Probe
from .text_statement import Statement
from .words_multilingual import length_in_words

MAX_LEAD_IN_CHARS = 300
_MAX_TITLE_WORDS, _MAX_LABEL_WORDS, _MAX_FRAGMENT_WORDS = 5, 2.5, 8
_LEAST_TITLE_SCORE, _LEAST_SOURCE_NEARNESS = 0.45, 0.8
_STOP = regex.compile(r"\p{Sentence_Terminal}[\p{P}\s]{0,20}$")
_NO_TITLE = regex.compile(rf"\p{{N}}|[:：]|{_STOP.pattern}")
_FIGURE = regex.compile(r"\p{N}")
_LINK = regex.compile(r"https?://|www\.")
# The embedder places these by another of their meanings.
_SOURCE_WORDS = {"quelle", "références", "fonti", "fuentes", "pasaje", "pasajes", "资料", "資料", "出典"}


def ends_in_colon(text: str) -> bool:
    return text.rstrip().endswith((":", "："))


def names_sources(label: str, probe: Probe) -> bool:
    """As "Quellen" and "来源" do, and "Abbildung" does not."""
    label = bare(label) if length_in_words(label) <= _MAX_LABEL_WORDS else ""
    least = max(_LEAST_SOURCE_NEARNESS, probe.nearness(label, LABEL))
    return label.lower() in _SOURCE_WORDS or probe.nearness(label, SOURCE) >= least


def mark_headings(statements: list[Statement], probe: Probe) -> None:
    """A heading is a short line without a stop or a figure that stands over more text, and reads like a topic."""
    for before, statement, after in zip([None, *statements], statements, statements[1:], strict=False):
        is_line = statement.role == PROSE and statement.indent is not None and after.indent is not None
        if statement.skipped or not is_line or statement.citations or (before and ends_in_colon(before.own_words)):
            continue
        words = statement.readings[0]
        may_be_title = length_in_words(words) <= _MAX_TITLE_WORDS and not _NO_TITLE.search(words)
        if may_be_title and probe.score(bare(words), (TITLE,), (CLAIM,)) >= _LEAST_TITLE_SCORE:
            statement.skipped = HEADING


def join_lists(statements: list[Statement], text: str, probe: Probe) -> None:
    """Put each lead-in before the readings of its items, and skip a list of sources."""
    for position, statement in enumerate(statements):
        is_heading = statement.skipped == HEADING
        if not is_heading and not ends_in_colon(statement.own_words):
            continue
        items = [item for item in _items_after(statements, position, text) if not item.skipped]
        if names_sources(statement.own_words, probe):
            statement.skipped = HEADING if is_heading else LEAD_IN
            for item in items:  # what ends in a stop may be a claim
                item.skipped = REFERENCE if _LINK.search(item.own_words) or not _STOP.search(item.readings[0]) else None
            continue
        if is_heading:  # "49 €" needs the "Team plan" above it
            lead_in, items = f"{bare(statement.own_words)}:", [own for own in items if _FIGURE.search(own.own_words)]
        else:
            lead_in = "" if statement.skipped else statement.readings[0]
        for item in filter(_needs_lead_in, items if 0 < len(lead_in) <= MAX_LEAD_IN_CHARS else []):
            item.readings = [f"{lead_in} {item.readings[0]}"]
            statement.skipped = statement.skipped or LEAD_IN


def _items_after(statements: list[Statement], position: int, text: str) -> Iterator[Statement]:
    """The first sentence of each item of the list that a lead-in opens, or else the one sentence that follows it."""
    lead_in = statements[position]
    depth = None
    for later in (statements[at] for at in range(position + 1, len(statements))):
        if later.role == ITEM:
            indent = later.indent or 0
            depth = indent if depth is None else depth
            is_sibling = (
                indent <= (lead_in.indent or 0) and text[later.start].isdigit() == text[lead_in.start].isdigit()
            )
            if indent < depth or (is_sibling and lead_in.role == ITEM):
                return
            if indent == depth:
                yield later
        elif later.indent is not None:
            if depth is None and ends_in_colon(lead_in.own_words):
                yield later
            return


def _needs_lead_in(item: Statement) -> bool:
    is_sentence = _STOP.search(item.readings[0]) and not item.own_words.lstrip()[:1].islower()
    return not is_sentence or length_in_words(item.readings[0]) <= _MAX_FRAGMENT_WORDS
