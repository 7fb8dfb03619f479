"""From an answer or a draft to its claims, each worded to stand alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .grammar import can_be_verb, is_sentence, tokens
from .labels import GREETING, LEAD_IN, QUESTION, REFERENCE
from .sentences import has_words, split_sentences
from .text_chatter import without_chatter
from .text_layout import CODE, HEADING, ITEM, ROW, Part, parts_of, sentences_as_written
from .text_markup import CITATION, Citation, citations_in, tidied, without_markup
from .text_references import Referents, as_statement, short_answer
from .words import AUXILIARIES, PREPOSITIONS, blanked, stems

_ANNOUNCES = re.compile(
    r"\b(?:here(?: is| are|['’]s)|the following|as follows|below|(?:these|the) (?:\w+ )?(?:steps|instructions|tips))\b",
    re.IGNORECASE,
)
_PRESENTS = re.compile(r"(?:\w+[,!] )?Here(?: is| are|['’]s) (?:\w+ ){1,3}(?:answer|summary|overview|steps)\b[^\d:;,]*")
_NAMES_NOTHING = re.compile(
    r"\W*(?:(?:key|main|final|short) )?(?:(?:passage|source|document|option|method|step|part)s?(?: \d+)?|summary|"
    r"answer|overview|details|points|facts|notes?|conclusion|references|citations|instructions)\W*",
    re.IGNORECASE,
)
_NAMES_STEPS = re.compile(r"^To |\b(?:steps|instructions|how to)\b", re.IGNORECASE)
_SOURCE_LIST = re.compile(r"\W*(?:sources?|references?|citations?)\W*", re.IGNORECASE)
_ONLY_A_LINK = re.compile(r"\W*(?:(?:source|see|link)s?: *)?(?:https?://\S+\W*)*", re.IGNORECASE)
_MAX_LABEL_WORDS = 5
_MAX_LEAD_IN_CHARS = 300
_MAX_FRAGMENT_WORDS = 8


@dataclass
class Statement:
    """A sentence of a text, and either what it claims or why it is skipped."""

    start: int
    end: int
    skipped: str | None = None
    own_words: str = ""  # the sentence, with spaces in place of its markup and chatter
    readings: list[str] = field(default_factory=list)  # what it may mean, likeliest first
    denies: bool = False  # it is a "No", and its reading is what "Yes" would have said
    citations: list[Citation] = field(default_factory=list)
    is_sentence: bool = True


def statements_as_written(text: str) -> list[Statement]:
    return [
        Statement(start, end, None, text[start:end], [text[start:end]]) for start, end in sentences_as_written(text)
    ]


def statements_in(text: str, question: str | None = None) -> list[Statement]:
    parts = parts_of(text)
    statements = [_on_its_own(part, text[part.start : part.end]) for part in parts]
    _answer_questions(statements, text, question)
    _resolve_pronouns(statements, question)
    _join_lists(statements, parts, text)
    return statements


def _on_its_own(part: Part, sentence: str) -> Statement:
    statement = Statement(part.start, part.end, is_sentence=part.is_sentence)
    if part.role in (HEADING, CODE):
        statement.skipped = part.role
        return statement
    statement.citations = citations_in(sentence)
    words = without_markup(sentence)
    if part.role == ROW:
        statement.own_words, statement.readings = words.replace("|", " "), [tidied(without_markup(part.row))]
    elif _ONLY_A_LINK.fullmatch(words) or (_SOURCE_LIST.fullmatch(words) and statement.citations):
        statement.skipped = REFERENCE
    else:
        statement.own_words, statement.skipped = without_chatter(words)
        if short_answer(words) and not stems(statement.own_words):  # "Yes, of course!"
            statement.own_words, statement.skipped = words, None
        statement.readings = [tidied(statement.own_words)]
    return statement


def _answer_questions(statements: list[Statement], text: str, question: str | None) -> None:
    """ "Yes" and "In 1932" answer the last question that was asked, by the user or in the text."""
    asked = _last_question(question or "")
    for statement in statements:
        if statement.skipped == QUESTION:
            asked = _last_question(without_markup(text[statement.start : statement.end]))
        if statement.skipped:
            continue
        answer = short_answer(statement.own_words)
        if answer:
            agrees, end = answer
            rest, _ = without_chatter(blanked(statement.own_words, [(0, end)]))
            if stems(rest) or re.search(r"\d", rest):
                statement.own_words, statement.readings = rest, [tidied(rest)]
            elif asked:
                statement.readings = [as_statement(asked) or f"{asked} Yes."]
                statement.own_words, statement.denies = " " * len(rest), not agrees
            else:
                statement.skipped = GREETING
        reading = statement.readings[0]
        is_fragment = not is_sentence(reading) and len(reading.split()) <= _MAX_FRAGMENT_WORDS
        if (
            asked
            and is_fragment
            and not _NAMES_STEPS.search(asked)
            and statement.own_words.strip()
            and not reading.endswith(":")
            and not _PRESENTS.match(reading)
        ):
            statement.readings = [f"{asked} {reading}"]
        asked = ""


def _last_question(text: str) -> str:
    sentences = [" ".join(text[start:end].split()) for start, end in split_sentences(text)]
    asked = next(
        (sentence for sentence in reversed(sentences) if sentence.endswith("?")), sentences[-1] if sentences else ""
    )
    asked = re.sub(r"^(?:Q|Question|Hi|Hello|Hey|And|So)[:,]? ", "", asked)
    return "" if not has_words(asked) or len(asked) > _MAX_LEAD_IN_CHARS else asked.rstrip("?.") + "?"


def _resolve_pronouns(statements: list[Statement], question: str | None) -> None:
    referents = Referents(_last_question(question or ""))
    for statement in statements:
        if not statement.skipped:
            statement.readings = referents.readings(re.sub(r"\?$", ".", statement.readings[0]))


def _join_lists(statements: list[Statement], parts: list[Part], text: str) -> None:
    for position, (statement, part) in enumerate(zip(statements, parts, strict=True)):
        written = tidied(without_markup(text[part.start : part.end].lstrip("# ")))
        if part.role != HEADING and not written.endswith(":"):
            if not statement.skipped and _PRESENTS.fullmatch(statement.readings[0]):
                statement.skipped = LEAD_IN
            continue
        items = [statements[later] for later in _items_after(parts, position, text)]
        if _SOURCE_LIST.fullmatch(written):
            for item in items:
                item.skipped = item.skipped or (None if is_sentence(item.readings[0]) else REFERENCE)
        lead_in = written if part.role == HEADING else "" if statement.skipped else statement.readings[0]
        carried = False
        for item in items:
            if not item.skipped and _needs(item.readings[0], lead_in):
                is_lower = item.own_words.lstrip()[:1].islower()
                item.readings = [_joined(lead_in, reading, is_lower) for reading in item.readings]
                carried = True
        is_last = position == len(parts) - 1
        if not statement.skipped and (carried or not _claims_something(lead_in, is_last)):
            statement.skipped = LEAD_IN


def _items_after(parts: list[Part], position: int, text: str) -> Iterator[int]:
    """The first sentence of each item of the list that a lead-in opens. Items of items have their own lead-in."""
    lead_in = parts[position]
    depth = None
    for later in range(position + 1, len(parts)):
        part = parts[later]
        starts_line = "\n" in text[parts[later - 1].end : part.start]
        if part.role == ITEM or (starts_line and CITATION.match(text, part.start)):
            if (
                lead_in.role == ITEM
                and part.depth <= lead_in.depth
                and text[part.start].isdigit() == text[lead_in.start].isdigit()
            ):
                return
            depth = part.depth if depth is None else depth
            if part.depth == depth:
                yield later
        elif starts_line:
            if depth is None and text[lead_in.start : lead_in.end].rstrip("*").endswith(":"):
                yield later
            return


def _needs(item: str, lead_in: str) -> bool:
    """Whether an item would lose its subject or its meaning without its lead-in."""
    if not lead_in or _NAMES_NOTHING.fullmatch(lead_in) or len(lead_in) > _MAX_LEAD_IN_CHARS:
        return False
    if _NAMES_STEPS.search(lead_in):  # an instruction is a sentence, though it has no subject
        return False
    is_label = len(lead_in.split()) <= _MAX_LABEL_WORDS and not _ANNOUNCES.search(lead_in)
    if is_sentence(item):
        return is_label and not is_sentence(lead_in) and lead_in.endswith(":")
    return is_label or not _ANNOUNCES.search(lead_in) or len(item.split()) <= _MAX_FRAGMENT_WORDS // 2


def _joined(lead_in: str, item: str, is_lower: bool) -> str:
    opening = re.sub(r"^Here(?: is| are|['’]s) |,? (?:the following|as follows)(?=:)", "", lead_in).rstrip(":")
    words = tokens(opening)
    ends_in_verb = bool(words) and words[-1].endswith(("s", "ed")) and can_be_verb(words[-1])
    is_open = lead_in.endswith(":") and (ends_in_verb or any(word in AUXILIARIES | PREPOSITIONS for word in words[-1:]))
    if is_lower or (is_open and re.match("(?:An?|The) ", item)):
        item = item[0].lower() + item[1:]
    return f"{opening}{'' if is_open else ':'} {item}"


def _claims_something(lead_in: str, is_last: bool) -> bool:
    if _NAMES_NOTHING.fullmatch(lead_in):
        return False
    if is_last:
        return not _ANNOUNCES.search(lead_in)
    has_figure = bool(re.search(r"\d{3,}(?! words)\b|[$€£%]", lead_in))
    words = tokens(lead_in.rstrip(":"))
    is_open = bool(words) and words[-1] in AUXILIARIES | PREPOSITIONS | {"include", "includes", "that"}
    return has_figure or (is_sentence(lead_in.rstrip(":")) and not _ANNOUNCES.search(lead_in) and not is_open)
