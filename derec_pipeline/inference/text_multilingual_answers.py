"""A "Ja", a "不是" or a "1932" means something only with the question that it answers."""

from collections.abc import Iterator
from dataclasses import replace

import regex

from .blocks import PROSE
from .labels import GREETING, QUESTION, REFERENCE, REFUSAL
from .sentences import has_words, split_sentences
from .text_examples import ASSENT, NEGATED_QUESTION, NO, OPEN_QUESTION, PLAIN_QUESTION, YES
from .text_markup import tidied
from .text_multilingual_chatter import QUESTION_MARK, bare, clauses_of, without_chatter
from .text_multilingual_lists import MAX_LEAD_IN_CHARS, ends_in_colon
from .text_probe import Probe
from .text_statement import Statement
from .words import blanked
from .words_multilingual import length_in_words

_LEAST_NEARNESS = 0.82  # to a "Yes" or a "No"
_LEAST_NEGATED, _CLOSED, _CLOSED_IF_ANSWERED_SO = 0.35, 0.15, -0.25
_MAX_YES_CLAUSES, _MAX_YES_WORDS, _MAX_BARE_WORDS = 3, 3, 4
_ASKING_PARTICLE = regex.compile(r"(?:吗|嗎|(?<=[すたんう])か|ไหม|หรือไม่)$|^(?:هل|क्या|Est-ce que|Czy) ")
_IS_OR_IS_NOT = regex.compile(r"(\p{Han})[不没沒]\1")  # 是不是 asks, and 是 states


def _last_question(text: str, language: str) -> str:
    sentences = [" ".join(text[start:end].split()) for start, end in split_sentences(text, language)]
    asked = next(filter(QUESTION_MARK.search, reversed(sentences)), sentences[-1] if sentences else "")
    return asked if has_words(asked) and len(asked) <= MAX_LEAD_IN_CHARS else ""


def asks_yes_or_no(question: str, language: str, probe: Probe) -> bool:
    return _closedness(_last_question(question, language), probe) >= _CLOSED


def _closedness(asked: str, probe: Probe) -> float:
    """Positive where it seems to ask for a yes or a no, and negative where it asks for more."""
    opened, closed = (OPEN_QUESTION,), (PLAIN_QUESTION, NEGATED_QUESTION)
    return probe.score(asked, closed, opened) - probe.score(asked, opened, closed)


def with_answers_read(
    statements: list[Statement], words: list[str], text: str, question: str, language: str, probe: Probe
) -> Iterator[Statement]:
    """`words` has each statement without its markup. What is answered is the user's question, or the text's last."""
    asked = _last_question(question, language)
    only_chats = all(statement.skipped for statement in statements)
    for statement, sentence in zip(statements, words, strict=True):
        if statement.skipped == QUESTION:
            asked = _last_question(sentence, language)
        elif statement.readings and statement.skipped != REFERENCE:
            kind, end = _yes_or_no(sentence, probe)
            is_alone = kind and not has_words(sentence[end:])
            if kind == ASSENT and not (asked and (only_chats or len(statements) == 1)):
                statement.skipped = GREETING if is_alone else statement.skipped  # "Of course!", before more is said
            elif kind and (asked or (is_alone and len(statements) == 1)):
                if _read_as_answer(statement, sentence, end, kind == NO, asked, probe):
                    yield replace(_split_off(statement, text, end), readings=[_affirmed(asked)], denies=kind == NO)
            elif asked and not statement.skipped and _is_bare(statement.readings[0]):
                statement.readings = [f"{asked} {statement.readings[0]}"]
        asked = asked if statement.skipped else ""
        yield statement


def _yes_or_no(sentence: str, probe: Probe) -> tuple[str | None, int]:
    """The kind and the end of its first clauses, as in "No, not at all", or of those after a "Sorry"."""
    answer, end = None, 0
    for clause in clauses_of(sentence)[:_MAX_YES_CLAUSES]:
        if not 0 < length_in_words(clause.words) <= _MAX_YES_WORDS or ends_in_colon(sentence[: clause.end]):
            break
        nearness = {kind: probe.nearness(clause.words, kind) for kind in (YES, NO, ASSENT)}
        kind = max(nearness, key=nearness.__getitem__)
        if nearness[kind] >= _LEAST_NEARNESS and (answer is None or (kind == NO) == (answer == NO)):
            answer, end = answer if answer and kind == ASSENT else kind, clause.end
        elif answer or probe.nearness(clause.words, GREETING) < _LEAST_NEARNESS:
            break
    return answer, end


def _read_as_answer(statement: Statement, sentence: str, end: int, denies: bool, asked: str, probe: Probe) -> bool:
    """Read it as what follows its "Yes", or else as that. Returns whether the "Yes" is still to be checked."""
    rest, reason = without_chatter(blanked(sentence, [(0, end)]), probe)
    statement.skipped = REFUSAL if reason == REFUSAL else None
    if statement.skipped:
        return False
    is_to_the_point = bool(asked) and _closedness(asked, probe) >= _CLOSED_IF_ANSWERED_SO
    # Languages differ in what a "Yes" to "Is it not free?" means.
    is_negated = probe.score(bare(asked), (NEGATED_QUESTION,), (PLAIN_QUESTION,)) >= _LEAST_NEGATED
    statement.is_unclear = is_negated if is_to_the_point else bool(reason)
    if statement.is_unclear:
        statement.own_words, statement.readings = sentence, [tidied(sentence)]
    elif reason:
        statement.own_words, statement.readings, statement.denies = " " * len(sentence), [_affirmed(asked)], denies
    else:
        statement.own_words, statement.readings = rest, [tidied(rest)]
    return is_to_the_point and not is_negated and not reason


def _split_off(statement: Statement, text: str, end: int) -> Statement:
    """The statement's first `end` characters, with no words of their own. It is itself left with the rest."""
    before = [own for own in statement.citations if own.start < end]
    opening = replace(statement, end=statement.start + end, own_words=" " * end, citations=before, is_opening=True)
    statement.start = statement.end - len(text[opening.end : statement.end].lstrip())
    shift = statement.start - opening.start
    after = statement.citations[len(before) :]
    statement.citations = [replace(own, start=own.start - shift, end=own.end - shift) for own in after]
    statement.own_words, statement.role, statement.indent = statement.own_words[shift:], PROSE, None
    return opening


def _affirmed(asked: str) -> str:
    """What "Yes" says. The classifier minds a question mark more than it does the order of the words."""
    words = _ASKING_PARTICLE.sub("", bare(asked.rpartition("¿")[2]))
    return _IS_OR_IS_NOT.sub(r"\1", words) + "."


def _is_bare(reading: str) -> bool:
    return length_in_words(reading) <= _MAX_BARE_WORDS and not ends_in_colon(reading)
