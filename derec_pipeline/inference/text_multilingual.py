"""From an answer in any language, or in several, to its claims. English sentences keep their own rules."""

from dataclasses import replace

import regex

from .labels import REFERENCE
from .languages import ENGLISH, identified, language_of, likely_languages
from .text_claims import ONLY_A_LINK, on_its_own, statements_in
from .text_layout import CODE, HEADING, ITEM, ROW, Part, parts_of
from .text_markup import without_markup
from .text_multilingual_answers import answer_questions, last_question
from .text_multilingual_chatter import clauses_of, without_chatter
from .text_multilingual_layout import Layout
from .text_multilingual_lists import is_source_label, join_lists, mark_headings
from .text_multilingual_markup import citations_in_any_language, tidied
from .text_phrases import NO, YES
from .text_probe import Probe
from .text_references import Referents
from .text_statement import Statement
from .words import blanked
from .words_multilingual import length_in_words

_PIECE = regex.compile(r"[^\n.!?]+")
_OTHER_SCRIPT = regex.compile(r"(?!\p{Latin})\p{L}")
_ASKS = regex.compile(r"¿|[?？؟](?=\s*$)")  # in a question that is a claim
_LATIN = regex.compile(r"\p{Latin}")
_SURELY_FOREIGN, _LEAST_FOREIGN_WORDS = 0.8, 3  # less may be a name
_MAX_BARE_WORDS = 4


def statements_in_any_language(text: str, question: str | None, language: str, probe: Probe) -> list[Statement]:
    if _is_english(text, question, language):
        statements = statements_in(text, question)
    else:
        statements = _statements_in(text, question, language, probe)
    for statement in statements:
        statement.citations = [replace(citation, language=language) for citation in statement.citations]
    return statements


def _is_english(text: str, question: str | None, language: str) -> bool:
    """A "No." or a "1932." is in the language of its question."""
    leans_on_question = length_in_words(text) <= _MAX_BARE_WORDS or YES.match(text) or NO.match(text)
    if language_of(text, language) != ENGLISH or (question and leans_on_question and identified(question) != ENGLISH):
        return False
    prose = (text[part.start : part.end] for part in parts_of(text) if part.role != CODE)
    return not any(_is_foreign(piece) for sentence in prose for piece in _PIECE.findall(sentence))


def _is_foreign(words: str) -> bool:
    others = len(_OTHER_SCRIPT.findall(words))
    if others >= _LEAST_FOREIGN_WORDS and others > len(_LATIN.findall(words)):
        return True
    code, probability = next(iter(likely_languages(words).items()))
    return code != ENGLISH and probability >= _SURELY_FOREIGN and length_in_words(words) >= _LEAST_FOREIGN_WORDS


def _statements_in(text: str, question: str | None, language: str, probe: Probe) -> list[Statement]:
    parts = Layout(text, language).parts()
    statements = [Statement(part.start, part.end, is_sentence=part.is_sentence) for part in parts]
    words = []
    for statement, part in zip(statements, parts, strict=True):
        sentence = blanked(text[part.start : part.end], [(0, part.mark)])
        sentence = "" if part.role == CODE else sentence
        statement.citations = citations_in_any_language(sentence, probe)
        words.append(_without_markup(sentence, statement))
    probe.prepare(clause.words for clauses in map(clauses_of, words) for clause in clauses[:1] + clauses[-1:])
    for statement, part, sentence in zip(statements, parts, words, strict=True):
        _read(statement, part, sentence, probe)
    mark_headings(statements, parts, text, probe)
    answer_questions(statements, words, last_question(question or "", language), language, probe)
    _resolve_english_pronouns(statements)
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
        row = on_its_own(part, words)
        statement.own_words, statement.readings = row.own_words, row.readings
        return
    if ONLY_A_LINK.fullmatch(words) or _only_names_sources(statement, words, probe):
        statement.own_words, statement.skipped = words, REFERENCE
    elif _is_english_sentence(words):
        english = on_its_own(part, words)
        statement.own_words, statement.skipped = english.own_words, english.skipped
    elif part.role == ITEM and length_in_words(words) <= _MAX_BARE_WORDS:  # "Help" may be a part of a plan
        statement.own_words = words
    else:
        statement.own_words, statement.skipped = without_chatter(words, probe)
    statement.readings = [tidied(_ASKS.sub(lambda found: "" if found[0] == "¿" else ".", statement.own_words))]


def _only_names_sources(statement: Statement, words: str, probe: Probe) -> bool:
    """As "Quellen: [1], [2]" does. In "Dokument [2] irrt", there is more than a label."""
    label, *rest = regex.split("[:：]", words, maxsplit=1)
    has_sources = bool(statement.citations) or "http" in words
    return has_sources and bool(rest and ONLY_A_LINK.fullmatch(rest[0])) and is_source_label(label, probe)


def _is_english_sentence(words: str) -> bool:
    return identified(words, otherwise="und") == ENGLISH and not _OTHER_SCRIPT.search(words)


def _resolve_english_pronouns(statements: list[Statement]) -> None:
    """Within each run of English sentences."""
    referents = Referents("")
    for statement in statements:
        if not statement.skipped and _is_english_sentence(statement.readings[0]):
            statement.readings = referents.readings(statement.readings[0])
        elif not statement.skipped:
            referents = Referents("")
