"""From an answer in any language, or in several, to its claims."""

import re
from dataclasses import replace

import regex

from .blocks import CODE, HEADING, ITEM, ROW
from .labels import REFERENCE
from .text_layout import Part
from .text_markup import tidied as tidied_in_english
from .text_markup import without_markup
from .text_multilingual_answers import answer_questions, last_question
from .text_multilingual_chatter import clauses_of, without_chatter
from .text_multilingual_layout import Layout
from .text_multilingual_lists import is_source_label, join_lists, mark_headings
from .text_multilingual_markup import citations_in_any_language, tidied
from .text_probe import Probe
from .text_statement import Statement
from .words import blanked
from .words_multilingual import length_in_words

_ASKS = regex.compile(r"¿|[?？؟](?=\s*$)")  # in a question that is a claim
_ONLY_A_LINK = re.compile(r"\W*+(?:(?:source|see|link)s?: *+)?(?:https?://\S++\W*+)*+", re.IGNORECASE)
_MAX_BARE_WORDS = 4


def statements_in_any_language(text: str, question: str | None, language: str, probe: Probe) -> list[Statement]:
    """Each sentence, row, heading and block of code, with what it claims or why it is skipped."""
    parts = Layout(text, language).parts()
    statements = [Statement(part.start, part.end, is_sentence=part.is_sentence) for part in parts]
    words = []
    for statement, part in zip(statements, parts, strict=True):
        sentence = blanked(text[part.start : part.end], [(0, part.mark)])
        sentence = "" if part.role == CODE else sentence
        citations = citations_in_any_language(sentence, probe)
        statement.citations = [replace(citation, language=language) for citation in citations]
        words.append(_without_markup(sentence, statement))
    probe.prepare(clause.words for clauses in map(clauses_of, words) for clause in clauses[:1] + clauses[-1:])
    for statement, part, sentence in zip(statements, parts, words, strict=True):
        _read(statement, part, sentence, probe)
    mark_headings(statements, parts, text, probe)
    answer_questions(statements, words, last_question(question or "", language), language, probe)
    join_lists(statements, parts, words, text, probe)
    return statements


def _without_markup(sentence: str, statement: Statement) -> str:
    """The layout has seen to list marks, and English's would take the day out of "3. Oktober"."""
    plain = blanked(sentence, [(citation.start, citation.end) for citation in statement.citations])
    return without_markup(plain, may_be_item=False)


def _read(statement: Statement, part: Part, words: str, probe: Probe) -> None:
    if part.role in (CODE, HEADING):
        statement.skipped = part.role
        return
    if part.role == ROW:
        statement.own_words = without_markup(words).replace("|", " ")
        statement.readings = [tidied_in_english(without_markup(part.row))]
        return
    if _ONLY_A_LINK.fullmatch(words) or _only_names_sources(statement, words, probe):
        statement.own_words, statement.skipped = words, REFERENCE
    elif part.role == ITEM and length_in_words(words) <= _MAX_BARE_WORDS:  # "Help" may be a part of a plan
        statement.own_words = words
    else:
        statement.own_words, statement.skipped = without_chatter(words, probe)
    statement.readings = [tidied(_ASKS.sub(lambda found: "" if found[0] == "¿" else ".", statement.own_words))]


def _only_names_sources(statement: Statement, words: str, probe: Probe) -> bool:
    """As "Quellen: [1], [2]" does. In "Dokument [2] irrt", there is more than a label."""
    label, *rest = regex.split("[:：]", words, maxsplit=1)
    has_sources = bool(statement.citations) or "http" in words
    return has_sources and bool(rest and _ONLY_A_LINK.fullmatch(rest[0])) and is_source_label(label, probe)
