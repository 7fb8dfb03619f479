"""The one place where a passage and its evidence become the checker's input, for verdicts and for training alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from .checker_evidence import Extract, Place, Source, nearest, whole
from .interfaces import ClassifierInput, Marker, Span
from .lettucedetect import numbered, prompt
from .measures import DATE, YEAR
from .passages import Passage, even_runs
from .quantities import quantities_in
from .sentences import has_words
from .token_types import Known, TokenType
from .wording import ADDED, Wording

# With retrieved evidence, a pass holds less of the text, so that each of its sentences has room for its own.
_TEXT_TOKENS_IF_RETRIEVED = 160
_CONTEXT_SHARE = 8  # the question, and what leads up to the text, each take at most this fraction of the window


@dataclass(frozen=True)
class Judged:
    """The tokens of a sentence that the checker is asked about."""

    positions: list[int]  # in the input
    spans: list[Span]  # in the sentence as it was written


@dataclass(frozen=True)
class Pass:
    input: ClassifierInput
    sentences: dict[int, Judged]  # by their position in the passage
    extract: Extract


def whole_pass(passage: Passage, documents: Sequence[Source], checker: Marker) -> Pass | None:
    """One pass over the passage and all of the documents, if they fit the window."""
    room = _room(passage, checker)
    extract = whole(documents, room)
    fits = extract is not None and len(checker.tokens(_joined(extract.documents(documents), checker))) <= room
    return _pass(passage, 0, extract, documents, checker) if extract and fits else None


def retrieved_passes(
    passage: Passage,
    rankings: Sequence[Sequence[Place]],
    documents: Sequence[Source],
    checker: Marker,
    with_lead_up: bool = True,
) -> list[Pass]:
    """`rankings` has each sentence's evidence, best first. `documents` are those that the caller numbered, if any."""
    sizes = [len(checker.tokens(sentence.text)) for sentence in passage.sentences]
    passes = []
    for run in even_runs(sizes, min(_TEXT_TOKENS_IF_RETRIEVED, checker.window // 4)):
        part, own = passage.part(run), rankings[run.start : run.stop]
        extract = nearest(
            own, _room(part, checker), lambda text: len(checker.tokens(text)), checker.language, with_lead_up
        )
        passes.append(_pass(part, run.start, extract, documents, checker))
    return passes


def _room(passage: Passage, checker: Marker) -> int:
    """For the evidence, in tokens."""
    text = sum(len(checker.tokens(f" {sentence.text}")) for sentence in passage.sentences)
    question, lead_up = _context(passage, checker)
    around = prompt("", 0, question) if checker.is_lettucedetect else question
    return checker.window - checker.frame[0] - text - len(checker.tokens(around)) - len(lead_up)


def _context(passage: Passage, checker: Marker) -> tuple[str, list[int]]:
    """The question, and the ids of the lead-up. A very long sentence leaves them less room."""
    spare = checker.window - sum(len(checker.tokens(sentence.text)) for sentence in passage.sentences)
    most = max(1, min(checker.window // _CONTEXT_SHARE, spare // 4))
    question = passage.question and f"{'' if checker.is_lettucedetect else ' Question: '}{passage.question}"
    starts = [start for _, (start, _) in checker.tokens(question)]
    if len(starts) > most:
        question = question[: starts[most // 2]] + question[starts[most // 2 - most] :]
    return question, [own for own, _ in checker.tokens(passage.lead_ups[0])][-most:]


def _given(
    documents: Sequence[tuple[str, str]], question: str, room: int, checker: Marker
) -> list[tuple[int, TokenType]]:
    """The first side of the input."""
    evidence = _joined(documents, checker)
    tokens, room = checker.tokens(evidence), max(0, room)
    if checker.is_lettucedetect:
        end = tokens[room][1][0] if len(tokens) > room else None
        return [
            (own, TokenType.EVIDENCE) for own, _ in checker.tokens(prompt(evidence[:end], len(documents), question))
        ]
    asked = [(own, TokenType.QUESTION) for own, _ in checker.tokens(question)]
    return [(own, TokenType.EVIDENCE) for own, _ in tokens[:room]] + asked


def _joined(documents: Sequence[tuple[str, str]], checker: Marker) -> str:
    """The evidence as one text, from each document's number and words."""
    if checker.is_lettucedetect:
        return numbered([text for _, text in documents])
    return " ".join(part for document in documents for part in document if part)


def _pass(passage: Passage, first: int, extract: Extract, documents: Sequence[Source], checker: Marker) -> Pass:
    # A document's date tells which source is the later. It is no evidence of when anything in it happened.
    kinds = {own.kind for sentence in passage.sentences for own in quantities_in(sentence.text, checker.language)}
    read = extract.documents(documents, with_dates=not checker.is_lettucedetect and kinds.isdisjoint([DATE, YEAR]))
    known = Known([text for _, text in read], passage.question, checker.language)
    question, lead_up = _context(passage, checker)
    given = _given(read, question, _room(passage, checker), checker)
    text = [(own, TokenType.TEXT) for own in lead_up]
    added, following = checker.frame
    sentences = {}
    for position, sentence in enumerate(passage.sentences, first):
        gap = int(bool(text))  # a space parts it from what went before
        tokens = [
            (own, (max(0, a - gap), max(0, b - gap))) for own, (a, b) in checker.tokens(" " * gap + sentence.text)
        ]
        sentences[position] = _judged(
            sentence, [span for _, span in tokens], len(given) + added - following + len(text)
        )
        types = known.types(sentence.text)
        for own, (_, end) in tokens:
            is_ours = end <= 0 or sentence.origins[end - 1] == ADDED
            text.append((own, TokenType.TEXT if is_ours else types[end - 1]))
    return Pass(checker.framed(given, text), sentences, extract)


def _judged(sentence: Wording, tokens: Sequence[Span], start: int) -> Judged:
    """Its words and figures. If it has none of its own, all of its tokens."""
    spans = {}
    for position, (first, last) in enumerate(tokens, start):
        origins = [
            at for n, at in enumerate(sentence.origins[first:last], first) if at != ADDED and sentence.text[n] != " "
        ]
        if origins and has_words(sentence.text[first:last]):
            spans[position] = min(origins), max(origins) + 1
    if not spans:
        spans = dict.fromkeys(range(start, start + len(tokens)), (0, max(sentence.origins, default=0) + 1))
    return Judged(list(spans), list(spans.values()))
