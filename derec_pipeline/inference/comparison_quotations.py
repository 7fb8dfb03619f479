"""Whether a claim's quotations are in the source, word for word and from the right speaker."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from .comparison_speakers import speaker_findings, speaker_of
from .interfaces import Finding, Span
from .labels import QUOTE
from .languages import ENGLISH
from .sentences import has_words
from .text_markup import QUOTED
from .words import FUNCTION_WORDS, blanked

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")
_OMISSION = re.compile(r"\.\.\.|…|\. \. \.|\[[^\]]*\]")
_LEAST_WORDS = 4  # fewer are a name or a term, unless someone is said to have spoken them
_LEAST_SHARE = 0.5  # of a quotation's words, that a passage must have to be taken for its original


@dataclass(frozen=True)
class Source:
    text: str
    spans: list[Span]
    words: list[str]


def quotation_findings(claim: str, texts: Sequence[str], in_text: bool, language: str = ENGLISH) -> list[Finding]:
    """Marks around the whole of a claim that is not `in_text` say that someone made it, not that a source has it."""
    quotations = list(QUOTED.finditer(claim))
    sources = [source for text in texts for source in _sources(text)] if quotations else []
    findings = []
    for quotation in quotations:
        if claim[: quotation.start()].rstrip(" ,:").endswith("question"):
            continue
        speaker = speaker_of(claim, *quotation.span())
        parts = list(_parts(quotation))
        if sum(map(len, parts)) < (2 if speaker else _LEAST_WORDS):
            continue
        places = [list(_places(_words(claim, part), sources)) for part in parts]
        for part, found in zip(parts, places, strict=True):
            differences = [] if found else _differences(claim, part, sources)
            if differences is not None:
                findings += differences
            elif in_text or has_words(blanked(claim, [quotation.span()])):
                findings.append(Finding(kind=QUOTE, start=part[0][0], end=part[-1][1], expected=None))
        if speaker and all(places):
            findings += speaker_findings(claim, speaker, places[0])
    return findings


def _sources(text: str) -> Iterator[Source]:
    """The text, and its quotations alone, since a source may break one with "she said"."""
    spans = [word.span() for word in _WORD.finditer(text)]
    yield Source(text, spans, _words(text, spans))
    quoted = [word.span() for found in QUOTED.finditer(text) for word in _WORD.finditer(text, *found.span())]
    yield Source(text, quoted, _words(text, quoted))


def _words(text: str, spans: Sequence[Span]) -> list[str]:
    return [text[start:end].casefold().replace("’", "'") for start, end in spans]


def _parts(quotation: re.Match[str]) -> Iterator[list[Span]]:
    """The words between its ellipses and bracketed insertions."""
    text, start = quotation.string, quotation.start()
    for end, resume in [*(gap.span() for gap in _OMISSION.finditer(text, *quotation.span())), (quotation.end(), 0)]:
        words = [word.span() for word in _WORD.finditer(text, start, end)]
        if words:
            yield words
        start = resume


def _places(words: list[str], sources: Sequence[Source]) -> Iterator[tuple[str, int]]:
    for source in sources:
        for position, word in enumerate(source.words):
            if word == words[0] and source.words[position : position + len(words)] == words:
                yield source.text, source.spans[position][0]


def _differences(claim: str, spans: list[Span], sources: Sequence[Source]) -> list[Finding] | None:
    """Each run of words that differs from the most similar passage, or None if none is similar."""
    words = _words(claim, spans)
    aligned = [(source, *_align(words, source.words)) for source in sources]
    source, _, offset, matcher = max(aligned, key=lambda found: found[1], default=(None, 0, 0, None))
    if source is None or matcher is None or not _is_original(words, matcher):
        return None
    findings = []
    for action, first, last, their_first, their_last in matcher.get_opcodes():
        if action == "equal" or (action == "insert" and first in (0, len(words))):
            continue
        if action != "replace":  # words were left out or put in, which the words on either side show
            first, last = (first - 1, last + 1) if action == "insert" else (first, last)
            their_first, their_last = (their_first - 1, their_last + 1) if action == "insert" else (0, 0)
        elif first == 0:
            their_first = max(their_first, their_last - last)
        elif last == len(words):
            their_last = min(their_last, their_first + last - first)
        theirs = source.spans[offset + their_first : offset + their_last]
        expected = source.text[theirs[0][0] : theirs[-1][1]] if theirs else None
        findings.append(Finding(kind=QUOTE, start=spans[first][0], end=spans[last - 1][1], expected=expected))
    return findings


def _is_original(words: list[str], matcher: SequenceMatcher[str]) -> bool:
    """Any passage has an "of the" here and a word of the subject there."""
    shared = [word for block in matcher.get_matching_blocks() for word in words[block.a : block.a + block.size]]
    is_telling = not FUNCTION_WORDS.issuperset(shared) or FUNCTION_WORDS.issuperset(words)
    return is_telling and len(shared) >= max(2, _LEAST_SHARE * len(words))


def _align(words: list[str], source: list[str]) -> tuple[int, int, SequenceMatcher[str]]:
    """How many words match near the longest common run, where that stretch of `source` starts, and the alignment."""
    longest = SequenceMatcher(None, words, source, autojunk=False).find_longest_match()
    offset = max(0, longest.b - longest.a - 3)
    matcher = SequenceMatcher(None, words, source[offset : longest.b - longest.a + len(words) + 3], autojunk=False)
    return sum(block.size for block in matcher.get_matching_blocks()), offset, matcher
