"""From an answer in any language, or in several, to its claims."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import regex

from .blocks import CODE, HEADING, ITEM, PROSE, ROW, blocks_between
from .labels import REFERENCE
from .passages import sentences_of
from .sentences import has_words
from .text_markup import LIST_MARK, MARK_WITH_NUMBERS, Citation, citations_in, numbers_in, tidied, without_markup
from .text_multilingual_answers import with_answers_read
from .text_multilingual_chatter import clauses_of, without_chatter
from .text_multilingual_lists import join_lists, mark_headings, names_sources
from .text_probe import Probe
from .text_statement import Statement
from .wording import written_out
from .words import blanked
from .words_multilingual import length_in_words

_NUMERAL = r"(?:\d{1,3}|[一二三四五六七八九十]{1,3})"
_MORE_LIST_MARKS = regex.compile(
    rf"(?:[・･·●○■□◆※•①-⑳]|[(（]{_NUMERAL}[)）]|{_NUMERAL}[、）]|\d{{1,3}}(?:．(?!\d{{1,2}}(?!\d))|[.)](?=\p{{Lo}})))[^\S\n]*"
)
_ORDINAL = regex.compile(r"^[ \t]*(\d{1,3})\.(?!\d)", regex.MULTILINE)
_ASKS = regex.compile(r"¿|[?？؟](?=\s*$)")  # in a question that is a claim
_ONLY_A_LINK = re.compile(r"\W*+(?:(?:source|see|link)s?: *+)?(?:https?://\S++\W*+)*+", re.IGNORECASE)
_MAX_BARE_WORDS = 4


def statements_in_any_language(text: str, question: str | None, language: str, probe: Probe) -> list[Statement]:
    """Each sentence, row, heading and block of code, with what it claims or why it is skipped."""
    statements = list(_laid_out(text, language, probe))
    words = [statement.own_words for statement in statements]
    probe.prepare(clause.words for clauses in map(clauses_of, words) for clause in clauses[:1] + clauses[-1:])
    for statement in statements:
        if not statement.skipped:
            _read(statement, text, probe)
    mark_headings(statements, probe)
    statements = list(with_answers_read(statements, words, text, question or "", language, probe))
    join_lists(statements, text, probe)
    return statements


def _laid_out(text: str, language: str, probe: Probe) -> Iterator[Statement]:
    """Each sentence with its role, its citations and its words. A bold or underlined line may still be a claim."""
    ordinals = Counter(map(int, _ORDINAL.findall(text)))
    last_end = 0
    for start, end in sentences_of(text, language):
        block = blocks_between(text, start, end)[0]
        sentence = text[start:end]
        if not has_words(sentence):
            continue
        statement = Statement(start, end, role=block.role)
        if block.role == CODE or (block.role == HEADING and text[block.start] == "#"):
            statement.skipped, statement.is_sentence = block.role, False
        elif block.row and not block.row.reading:
            statement.skipped = HEADING
        _, line_break, indentation = text[last_end:start].rpartition("\n")
        statement.indent = len(indentation) if line_break or not last_end else None
        mark = _list_mark(sentence, ordinals)
        if block.role not in (CODE, ROW):
            is_item = mark or (line_break and MARK_WITH_NUMBERS.match(sentence))
            statement.role = ITEM if is_item else PROSE
        if block.role != CODE:
            citations = _citations(blanked(sentence, [(0, mark)]), probe)
            statement.citations = [replace(citation, language=language) for citation in citations]
            marks = [(0, mark), *((citation.start, citation.end) for citation in statement.citations)]
            statement.own_words = without_markup(blanked(sentence, marks), may_be_item=False)
        last_end = end
        yield statement


def _list_mark(sentence: str, ordinals: Counter[int]) -> int:
    """Its length. The "3." of "3. Oktober" is none, unless the lines around it count along."""
    if ordinal := _ORDINAL.match(sentence):
        number = int(ordinal[1])
        if not (ordinals[number - 1] or ordinals[number + 1] or ordinals[number] > 1):
            return 0
    mark = LIST_MARK.match(sentence) or _MORE_LIST_MARKS.match(sentence)
    return mark.end() if mark else 0


def _citations(sentence: str, probe: Probe) -> list[Citation]:
    citations = citations_in(sentence)
    rest = blanked(sentence, [(citation.start, citation.end) for citation in citations])
    for found in MARK_WITH_NUMBERS.finditer(rest):
        is_code = sentence.count("`", 0, found.start()) % 2
        if not is_code and (not found["label"] or names_sources(found["label"], probe)):
            citations.append(Citation(*found.span(), numbers_in(found[0])))
    return sorted(citations, key=lambda citation: citation.start)


def _read(statement: Statement, text: str, probe: Probe) -> None:
    words = statement.own_words
    if statement.role == ROW:
        statement.own_words = words.replace("|", " ")
        row = written_out(text, statement.start, statement.end).text
        statement.readings = [tidied(without_markup(row.removesuffix(".")))]
        return
    if _ONLY_A_LINK.fullmatch(words) or _only_names_sources(statement, probe):
        statement.skipped = REFERENCE
    elif statement.role != ITEM or length_in_words(words) > _MAX_BARE_WORDS:  # "Help" may be a part of a plan
        statement.own_words, statement.skipped = without_chatter(words, probe)
    statement.readings = [tidied(_ASKS.sub(lambda found: "" if found[0] == "¿" else ".", statement.own_words))]


def _only_names_sources(statement: Statement, probe: Probe) -> bool:
    """As "Quellen: [1], [2]" does. In "Dokument [2] irrt", there is more than a label."""
    label, *rest = regex.split("[:：]", statement.own_words, maxsplit=1)
    has_sources = bool(statement.citations) or "http" in statement.own_words
    return has_sources and bool(rest and _ONLY_A_LINK.fullmatch(rest[0])) and names_sources(label, probe)
