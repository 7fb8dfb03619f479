"""A list's items are read with their lead-in, which is checked on its own only if it claims something itself."""

import re
from collections.abc import Iterator

from .grammar import can_be_verb, is_sentence, tokens
from .labels import LEAD_IN, REFERENCE
from .quantities import quantities_in
from .text_layout import HEADING, ITEM, Part
from .text_markup import CITATION, LIST_MARK, tidied, without_markup
from .text_statement import Statement
from .words import AUXILIARIES, PREPOSITIONS, content_words

_ANNOUNCES = re.compile(
    r"\b(?:here(?: is| are|['’]s)|the following|as follows|below|(?:these|the) (?:\w+ )?(?:steps|instructions|tips))\b"
    r"|^There are \w+ (?:\w+ )?(?:things|ways|options|points)\b",
    re.IGNORECASE,
)
PRESENTS = re.compile(
    r"(?:\w+[,!] )?(?:Here|Below)(?: is| are|['’]s) (?:\w+ ){1,3}(?:answer|summary|overview|steps)\b[^\d:;,]*"
)
_NAMES_NOTHING = re.compile(
    r"\W*(?:(?:key|main|final|short) )?(?:(?:passage|source|document|option|method|step|part)s?(?: \d+)?|summary|"
    r"answer|overview|details|points|facts|notes?|conclusion|references|citations|instructions)\W*",
    re.IGNORECASE,
)
NAMES_STEPS = re.compile(r"^To |\b(?:steps|instructions|how to)\b", re.IGNORECASE)
_POINTS_BELOW = re.compile(r" (?:for|in|on|with|because of) (?:the following|these) \w+:")
SOURCE_LIST = re.compile(r"\W*(?:sources?|references?|citations?)\W*", re.IGNORECASE)
_MAX_LABEL_WORDS = 5
MAX_LEAD_IN_CHARS = 300
MAX_FRAGMENT_WORDS = 8


def join_lists(statements: list[Statement], parts: list[Part], text: str) -> None:
    for position, (statement, part) in enumerate(zip(statements, parts, strict=True)):
        written = tidied(without_markup(text[part.start : part.end].lstrip("# ")))
        is_heading = statement.skipped == HEADING
        if not is_heading and not written.endswith(":"):
            if not statement.skipped and PRESENTS.fullmatch(statement.readings[0]):
                statement.skipped = LEAD_IN
            continue
        items = [statements[later] for later in _items_after(parts, position, text)]
        for item in items if written.endswith(":") and _is_open(written) else []:
            item.skipped = None if item.skipped == HEADING and item.readings else item.skipped
        if SOURCE_LIST.fullmatch(written):
            for item in items:
                item.skipped = item.skipped or (None if is_sentence(item.readings[0]) else REFERENCE)
        lead_in = written if is_heading else "" if statement.skipped else statement.readings[0]
        carried = False
        for item in items:
            if not item.skipped and _needs(item.readings[0], lead_in):
                is_lower = item.own_words.lstrip()[:1].islower()
                item.readings = [_joined(lead_in, reading, is_lower) for reading in item.readings]
                carried = True
        is_last = position == len(parts) - 1
        if not statement.skipped and (carried or not _claims_something(lead_in, is_last)):
            statement.skipped = LEAD_IN
        elif not statement.skipped and _POINTS_BELOW.search(lead_in):
            statement.own_words = _POINTS_BELOW.sub(lambda found: " " * len(found[0]), statement.own_words)
            statement.readings = [_POINTS_BELOW.sub(".", reading) for reading in statement.readings]


def _items_after(parts: list[Part], position: int, text: str) -> Iterator[int]:
    """The first sentence of each item of the list that a lead-in opens. Items of items have their own lead-in."""
    lead_in = parts[position]
    depth = None
    for later in range(position + 1, len(parts)):
        part = parts[later]
        starts_line = "\n" in text[parts[later - 1].end : part.start]
        if part.role == ITEM or (starts_line and CITATION.match(text, part.start)):
            is_sibling = part.depth <= lead_in.depth and text[part.start].isdigit() == text[lead_in.start].isdigit()
            if is_sibling and LIST_MARK.match(text, lead_in.start):
                return
            depth = part.depth if depth is None else depth
            if part.depth == depth:
                yield later
        elif starts_line:
            if depth is None and text[lead_in.start : lead_in.end].rstrip("*").endswith(":"):
                yield later
                if part.role == HEADING and part.is_sentence:  # a list without marks
                    continue
            return


def _needs(item: str, lead_in: str) -> bool:
    """Whether an item would lose its subject or its meaning without its lead-in."""
    if not lead_in or _NAMES_NOTHING.fullmatch(lead_in) or len(lead_in) > MAX_LEAD_IN_CHARS:
        return False
    if NAMES_STEPS.search(lead_in):  # an instruction is a sentence, though it has no subject
        return False
    is_label = len(lead_in.split()) <= _MAX_LABEL_WORDS and not _ANNOUNCES.search(lead_in)
    if is_sentence(item):
        names_something = any(word.is_name for word in content_words(lead_in))
        is_short = len(item.split()) <= MAX_FRAGMENT_WORDS  # "The price is $49", of what the heading names
        if is_label and not is_sentence(lead_in):
            return lead_in.endswith(":") or (is_short and bool(quantities_in(item)))
        return names_something and is_short and bool(quantities_in(item))
    return is_label or not _ANNOUNCES.search(lead_in) or len(item.split()) <= MAX_FRAGMENT_WORDS


def _joined(lead_in: str, item: str, is_lower: bool) -> str:
    opening = re.sub(r"^Here(?: is| are|['’]s) |,? (?:the following|as follows)(?=:)", "", lead_in).rstrip(":")
    is_open = lead_in.endswith(":") and _is_open(opening) and not opening.endswith(" include")
    if is_lower or (is_open and re.match("(?:An?|The) ", item)):
        item = item[0].lower() + item[1:]
    return f"{opening}{'' if is_open else ':'} {item}"


def _is_open(lead_in: str) -> bool:
    """Whether it stops in mid-sentence, as "The suite has" does."""
    last = "".join(tokens(lead_in.rstrip(":"))[-1:])
    return last in AUXILIARIES | PREPOSITIONS | {"include", "that"} or (
        last.endswith(("s", "ed")) and can_be_verb(last)
    )


def _claims_something(lead_in: str, is_last: bool) -> bool:
    if _NAMES_NOTHING.fullmatch(lead_in):
        return False
    if is_last:
        return not _ANNOUNCES.search(lead_in)
    has_figure = bool(re.search(r"\d{3,}(?! words)\b|[$€£%]", lead_in))
    rest = _POINTS_BELOW.sub("", lead_in).rstrip(":")
    return has_figure or (is_sentence(rest) and not _ANNOUNCES.search(rest) and not _is_open(lead_in))
