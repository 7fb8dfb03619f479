"""From an answer or a draft to its claims, each worded to stand alone."""

import re

from .grammar import is_sentence
from .labels import GREETING, QUESTION, REFERENCE, REFUSAL
from .measures import WEEKDAY
from .quantities import quantities_in
from .sentences import has_words, split_sentences
from .text_chatter import without_chatter
from .text_layout import CODE, HEADING, ROW, Part, parts_of, sentences_as_written
from .text_lists import MAX_FRAGMENT_WORDS, MAX_LEAD_IN_CHARS, NAMES_STEPS, PRESENTS, SOURCE_LIST, join_lists
from .text_markup import citations_in, tidied, without_markup
from .text_phrases import ASSENT, NO, YES
from .text_references import Referents, as_statement
from .text_statement import Opening, Statement
from .words import blanked, stems

_NOT_PLAIN = re.compile(r"\b(?:no|not|never|or)\b|n['’]t\b", re.IGNORECASE)
ONLY_A_LINK = re.compile(r"\W*+(?:(?:source|see|link)s?: *+)?(?:https?://\S++\W*+)*+", re.IGNORECASE)


def statements_as_written(text: str, language: str) -> list[Statement]:
    spans = sentences_as_written(text, language)
    return [Statement(start, end, None, text[start:end], [text[start:end]]) for start, end in spans]


def statements_in(text: str, question: str | None = None) -> list[Statement]:
    parts = parts_of(text)
    statements = [on_its_own(part, text[part.start : part.end]) for part in parts]
    _answer_questions(statements, text, question)
    _resolve_pronouns(statements, question)
    join_lists(statements, parts, text)
    return statements


def asks_yes_or_no(question: str) -> bool:
    return as_statement(_last_question(question)) is not None


def on_its_own(part: Part, sentence: str) -> Statement:
    statement = Statement(part.start, part.end, is_sentence=part.is_sentence)
    if part.role == CODE or (part.role == HEADING and not part.is_sentence):
        statement.skipped = part.role
        return statement
    statement.citations = citations_in(sentence)
    words = without_markup(sentence)
    if part.role == ROW:
        statement.own_words, statement.readings = words.replace("|", " "), [tidied(without_markup(part.row))]
    elif ONLY_A_LINK.fullmatch(words) or (SOURCE_LIST.fullmatch(words) and statement.citations):
        statement.skipped = REFERENCE
    else:
        statement.own_words, statement.skipped = without_chatter(words)
        statement.skipped = statement.skipped or (HEADING if part.role == HEADING else None)
        if (YES.match(words) or NO.match(words)) and (statement.skipped or not stems(statement.own_words)):
            statement.own_words, statement.skipped = words, None  # "Yes, of course!"
        statement.readings = [tidied(statement.own_words)]
    return statement


def _answer_questions(statements: list[Statement], text: str, question: str | None) -> None:
    """A "Yes" or an "In 1932" answers the last question that was asked, by the user or in the text."""
    asked = _last_question(question or "")
    questions = max((question or "").count("?"), bool(asked))  # since the last claim
    if asked and statements and all(statement.skipped for statement in statements):
        _take_as_answer(statements[0], text, asked)
    for statement in statements:
        if statement.skipped == QUESTION:
            asked = _last_question(without_markup(text[statement.start : statement.end]))
            questions += 1
        if statement.skipped:
            continue
        denial = NO.match(statement.own_words)
        answer = denial or YES.match(statement.own_words) or ASSENT.fullmatch(statement.own_words)
        if answer:
            rest, reason = without_chatter(blanked(statement.own_words, [answer.span()]))
            if not reason and (stems(rest) or re.search(r"\d", rest)):
                statement.own_words, statement.readings = rest, [tidied(rest)]
                statement.opening = _opening(answer, asked, bool(denial)) if questions == 1 else None
            elif asked and reason != REFUSAL:
                statement.readings = [as_statement(asked) or f"{asked} Yes."]
                statement.own_words, statement.denies = " " * len(rest), bool(denial)
            else:
                statement.skipped = REFUSAL if reason == REFUSAL else GREETING
        if asked and statement.own_words.strip() and _is_bare_answer(statement.readings[0], asked):
            statement.readings = [f"{asked} {statement.readings[0]}"]
        asked, questions = "", 0


def _opening(answer: re.Match[str], asked: str, denies: bool) -> Opening | None:
    """None where it is unclear what is meant, as after "Is it not free?", or where it takes arithmetic to tell."""
    reading = as_statement(asked)
    has_figures = any(quantity.kind != WEEKDAY for quantity in quantities_in(asked))
    if reading is None or _NOT_PLAIN.search(asked) or has_figures or "indeed" in answer[0].lower():
        return None
    words = [word.span() for word in re.finditer(r"\w+", answer[0])]
    return Opening(words[0][0], words[-1][1], reading, denies)


def _take_as_answer(statement: Statement, text: str, asked: str) -> None:
    """In a reply that says nothing else, "Of course!" is no courtesy, and a line without a stop is no heading."""
    words = without_markup(text[statement.start : statement.end])
    if (statement.skipped == HEADING and statement.readings) or (ASSENT.fullmatch(words) and as_statement(asked)):
        statement.skipped, statement.own_words, statement.readings = None, words, [tidied(words)]


def _is_bare_answer(reading: str, asked: str) -> bool:
    is_fragment = not is_sentence(reading) and len(reading.split()) <= MAX_FRAGMENT_WORDS
    return is_fragment and not (NAMES_STEPS.search(asked) or reading.endswith(":") or PRESENTS.match(reading))


def _last_question(text: str) -> str:
    sentences = [" ".join(text[start:end].split()) for start, end in split_sentences(text)]
    asked = next(
        (sentence for sentence in reversed(sentences) if sentence.endswith("?")), sentences[-1] if sentences else ""
    )
    asked = re.sub(r"^(?:Q|Question|Hi|Hello|Hey|And|So)[:,]? ", "", asked)
    return "" if not has_words(asked) or len(asked) > MAX_LEAD_IN_CHARS else asked.rstrip("?.") + "?"


def _resolve_pronouns(statements: list[Statement], question: str | None) -> None:
    referents = Referents(_last_question(question or ""))
    for statement in statements:
        if not statement.skipped:
            statement.readings = referents.readings(re.sub(r"\?$", ".", statement.readings[0]))
