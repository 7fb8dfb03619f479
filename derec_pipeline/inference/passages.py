"""An answer or a draft as sentences, and as passages: runs of sentences that the checker reads together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .blocks import CODE, LIST_MARK, ROW, Block, blocks_between, blocks_of
from .interfaces import Span
from .languages import ENGLISH
from .quotation_words import length_in_words
from .sentences import MAX_SENTENCE_CHARS, has_words, split_evenly, split_sentences, unwrap
from .text_markup import CITATION, citations_in
from .wording import ADDED, Wording, written_out

_PASSAGE_CHARS = 1_500
_LEAD_UP_CHARS = 300
_QUESTION_CHARS = 800
_QUERY_CONTEXT_CHARS = 150
_LEAST_QUERY_WORDS = 4
_INSIDE_NAME = re.compile(r"[\w/][.?]\w")  # as in Ann.Lee@example.org, whose halves would be invented addresses
_CITATIONS_AFTER_STOP = re.compile(rf"(?:[ \t]*(?!\w)(?:{CITATION.pattern}))+[.。]?", re.IGNORECASE)


@dataclass(frozen=True)
class Passage:
    sentences: tuple[Wording, ...]
    lead_ups: tuple[str, ...]  # for each sentence, what is read before it if a pass starts there
    question: str = ""

    @classmethod
    def of_claim(cls, claim: str, before: str = "", question: str = "") -> "Passage":
        return cls((written_out(claim, 0, len(claim)),), (as_lead_up(before),), _shortened(unwrap(question)))

    def queries(self) -> Iterator[list[str]]:
        """What is searched for: each sentence, and that after what it may refer to. A "Yes" alone finds nothing."""
        for sentence, lead_up in zip(self.sentences, self.lead_ups, strict=True):
            context = f"{self.question[-_QUERY_CONTEXT_CHARS:]} {lead_up[-_QUERY_CONTEXT_CHARS:]}".strip()
            words = max(len(sentence.text.split()), length_in_words(sentence.text))
            stands_alone = not context or words >= _LEAST_QUERY_WORDS
            yield [sentence.text] * stands_alone + [f"{context} {sentence.text}"] * bool(context)

    def part(self, positions: range) -> "Passage":
        own = slice(positions.start, positions.stop)
        return replace(self, sentences=self.sentences[own], lead_ups=self.lead_ups[own])


def sentences_of(text: str, language: str = ENGLISH) -> list[Span]:
    """They cover every word, in headings, rows and code too. A sign that has a meaning counts as a word."""
    spans = (span for block in blocks_of(text) for span in _sentences(text, block, language))
    return [span for span in spans if has_words(text[slice(*span)]) or has_words(written_out(text, *span).text)]


def passages_of(text: str, sentences: Sequence[Span], question: str | None) -> list[Passage]:
    """About equally long. Their sentences, one after another, are `sentences`."""
    wordings = [_with_citations_aside(text, *span) for span in sentences]
    lead_ups = [_lead_up(text, sentences, position) for position in range(len(sentences))]
    whole = Passage(tuple(wordings), tuple(lead_ups), _shortened(unwrap(question or "")))
    return list(map(whole.part, even_runs([len(wording.text) for wording in wordings], _PASSAGE_CHARS)))


def as_lead_up(before: str) -> str:
    """The end of the text before a sentence, as the checker reads it."""
    return written_out(before, max(0, len(before) - 2 * _LEAD_UP_CHARS), len(before)).text if before else ""


def even_runs(sizes: Sequence[int], limit: int) -> Iterator[range]:
    """Runs of positions, of about equal size. Only a run of one can be over the limit."""
    total = sum(sizes)
    share = total / max(1, -(-total // limit))
    start = size = 0
    for position, own in enumerate(sizes):
        if position > start and (size + own > limit or size + own / 2 > share):
            yield range(start, position)
            start, size = position, 0
        size += own
    if sizes:
        yield range(start, len(sizes))


def _sentences(text: str, block: Block, language: str) -> list[Span]:
    if block.role in (CODE, ROW):
        parts = split_evenly(text[block.start : block.end], MAX_SENTENCE_CHARS // 2, language)
        return [(block.start + first, block.start + last) for first, last in parts]
    mark = LIST_MARK.match(text, block.start, block.end)
    body = mark.end() if mark else block.start
    spans: list[Span] = []
    for first, last in split_sentences(text[body : block.end], language):
        first, last = body + first if spans else block.start, body + last
        has_room = spans and first - spans[-1][0] <= MAX_SENTENCE_CHARS
        if has_room and first == spans[-1][1] and _INSIDE_NAME.match(text, first - 2):
            first = spans.pop()[0]
        elif has_room and (citations := _CITATIONS_AFTER_STOP.match(text, first, last)):  # of the sentence before
            spans[-1] = spans[-1][0], citations.end()
            first = last - len(text[citations.end() : last].lstrip())
        if first < last:
            spans.append((first, last))
    return spans


def _with_citations_aside(text: str, start: int, end: int) -> Wording:
    """Code checks a citation. The checker sees the mark, and is not asked about it."""
    wording = written_out(text, start, end)
    if blocks_between(text, start, end)[0].role == CODE:
        return wording
    marks = {at for citation in citations_in(text[start:end]) for at in range(citation.start, citation.end)}
    return replace(wording, origins=tuple(ADDED if origin in marks else origin for origin in wording.origins))


def _lead_up(text: str, sentences: Sequence[Span], position: int) -> str:
    """The headings above a sentence, and the two sentences before it."""
    before = sentences[max(0, position - 2) : position]
    start = before[0][0] if before else sentences[position][0]
    above = [span for span in blocks_between(text, *sentences[position])[0].under if span[1] <= start]
    spans = [(max(first, last - _LEAD_UP_CHARS), last) for first, last in [*above[-2:], *before]]
    return " ".join(written_out(text, *span).text for span in spans)


def _shortened(question: str) -> str:
    """A long question has the user's facts at its start, and what is asked at its end."""
    half = _QUESTION_CHARS // 2
    return question if len(question) <= _QUESTION_CHARS else f"{question[:half]} … {question[-half:]}"
