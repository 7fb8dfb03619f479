"""Whether a claim's quotations are in the source, word for word and, in a transcript, from the right speaker."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from .comparison_speakers import speaker_findings, speaker_of
from .interfaces import Finding, Span
from .labels import QUOTE
from .languages import ENGLISH, MULTILINGUAL
from .quotation_languages import (
    Customs,
    Passage,
    customs_at,
    differ_in_endings,
    differ_in_spaces,
    foreign_passages,
    is_interrupted,
    is_question,
    lacks_affix,
    language_at,
    language_inside,
    may_be_term,
)
from .quotation_marks import quotations_in, stands_apart
from .quotation_words import OMISSION, count_words, word_spans, words_at
from .sentences import has_words
from .words import blanked

_LEAST_WORDS = 4  # fewer are a name or a term
_LEAST_WORDS_OF_SPEAKER = 2  # unless someone is said to have spoken them
_LEAST_SHARE = 0.5  # of a quotation's words, that a passage must have to be taken for its original
_PLAIN_SHARE = 0.7  # with fewer, a title or a translation may match by chance
_SLACK_WORDS = 3


@dataclass(frozen=True)
class Source:
    text: str
    spans: list[Span]
    words: list[str]


@dataclass(frozen=True)
class Original:
    """The passage that is most like a quotation."""

    source: Source
    offset: int  # in the source's words
    matcher: SequenceMatcher[str]
    share: float


def quotation_findings(claim: str, texts: Sequence[str], in_text: bool, language: str = ENGLISH) -> list[Finding]:
    """Marks around the whole of a claim that is not `in_text` say that someone made it, not that a source has it."""
    quotations = quotations_in(claim, language)
    if not quotations:
        return []
    sources = [source for text in texts for source in _sources(text, language)]
    findings = []
    for quotation in quotations:
        speaker = speaker_of(claim, quotation)
        parts = list(_parts(claim, quotation))
        wordings = [words_at(claim, part) for part in parts]
        if sum(map(count_words, wordings)) < (_LEAST_WORDS_OF_SPEAKER if speaker else _LEAST_WORDS):
            continue
        places = [list(_places(wording, sources)) for wording in wordings]
        if speaker and all(places):
            findings += speaker_findings(claim, speaker, places[0], language)
        code, customs = language_inside(claim, quotation, language), customs_at(claim, quotation, language)
        for part, wording, found in zip(parts, wordings, places, strict=True):
            if found or any(is_interrupted(wording, own.text, own.spans, own.words, customs.aside) for own in sources):
                continue
            original = _original(wording, sources, customs)
            is_translated = _may_be_translated(foreign_passages(texts, code, language), code, original)
            if is_translated or _may_be_no_speech(claim, quotation, original, customs):
                continue
            if original:
                differences = _differences(part, original)
                findings += [own for own in differences if not _is_grammar(claim, quotation, part, own, customs)]
            elif in_text or has_words(blanked(claim, [quotation])):
                findings.append(Finding(kind=QUOTE, start=part[0][0], end=part[-1][1], expected=None))
    return findings


def _may_be_translated(foreign: Sequence[Passage], code: str, original: Original | None) -> bool:
    """Even a close match in its own language may be a second translation of what another source quotes."""
    if not foreign or original is None or original.share < _PLAIN_SHARE:
        return bool(foreign)
    start, _ = original.source.spans[original.offset + original.matcher.find_longest_match().b]
    return language_at(original.source.text, start) != code or any(passage.is_quoted for passage in foreign)


def _may_be_no_speech(claim: str, quotation: Span, original: Original | None, customs: Customs) -> bool:
    """A title, a term or the question that was asked."""
    if is_question(claim, quotation):
        return not (original and quotations_in(original.source.text, MULTILINGUAL))
    is_close = original and original.share >= _PLAIN_SHARE
    return not is_close and may_be_term(claim, quotation, customs.shortest_speech)


def _is_grammar(claim: str, quotation: Span, part: list[Span], finding: Finding, customs: Customs) -> bool:
    """Whether the difference is one that fitting the quotation into a sentence makes."""
    if finding["expected"] is None:
        return False
    texts = claim[finding["start"] : finding["end"]], finding["expected"]
    ours, theirs = (words_at(text, word_spans(text)) for text in texts)
    is_first, is_last = finding["start"] == part[0][0], finding["end"] == part[-1][1]
    if len(ours) == len(theirs) == 1 and lacks_affix(ours[0], theirs[0], is_first, is_last):
        return True
    is_declined = customs.declines and not stands_apart(claim, quotation) and differ_in_endings(ours, theirs)
    return is_declined or differ_in_spaces(ours, theirs)


def _sources(text: str, language: str) -> Iterator[Source]:
    """The text, and its quotations alone, since a source may break one with "she said"."""
    quoted = [span for quotation in quotations_in(text, language) for span in word_spans(text, *quotation)]
    return (Source(text, spans, words_at(text, spans)) for spans in (word_spans(text), quoted))


def _parts(claim: str, quotation: Span) -> Iterator[list[Span]]:
    """The words between its ellipses and bracketed insertions."""
    start = quotation[0]
    for end, resume in [*(gap.span() for gap in OMISSION.finditer(claim, *quotation)), (quotation[1], 0)]:
        if spans := word_spans(claim, start, end):
            yield spans
        start = resume


def _places(wording: list[str], sources: Sequence[Source]) -> Iterator[tuple[str, int]]:
    for source in sources:
        for position, word in enumerate(source.words):
            if word == wording[0] and source.words[position : position + len(wording)] == wording:
                yield source.text, source.spans[position][0]


def _original(wording: list[str], sources: Sequence[Source], customs: Customs) -> Original | None:
    """Any passage has an "of the" here and a word of the subject there, so the most similar one may be none."""
    slack = round(_SLACK_WORDS * len(wording) / count_words(wording))
    aligned = [(source, *_align(wording, source.words, slack)) for source in sources]
    source, _, offset, matcher = max(aligned, key=lambda found: found[1], default=(None, 0, 0, None))
    if source is None or matcher is None:
        return None
    runs = (wording[block.a : block.a + block.size] for block in matcher.get_matching_blocks())
    shared = [word for run in runs if count_words(run) >= 1 for word in run]  # a lone character matches by chance
    is_telling = not all(map(customs.is_small, shared)) or all(map(customs.is_small, wording))
    share = len(shared) / len(wording)
    is_original = is_telling and count_words(shared) >= 2 and share >= _LEAST_SHARE
    return Original(source, offset, matcher, share) if is_original else None


def _align(wording: list[str], source: list[str], slack: int) -> tuple[int, int, SequenceMatcher[str]]:
    """How many words match near the longest common run, where that stretch of `source` starts, and the alignment."""
    longest = SequenceMatcher(None, wording, source, autojunk=False).find_longest_match()
    offset = max(0, longest.b - longest.a - slack)
    stretch = source[offset : longest.b - longest.a + len(wording) + slack]
    matcher = SequenceMatcher(None, wording, stretch, autojunk=False)
    return sum(block.size for block in matcher.get_matching_blocks()), offset, matcher


def _differences(spans: list[Span], original: Original) -> Iterator[Finding]:
    """Each run of words that differs from the original."""
    source, offset = original.source, original.offset
    for action, first, last, their_first, their_last in _changes(original):
        if action == "insert" and first in (0, len(spans)):
            continue
        if action != "replace":  # words were left out or put in, which the words on either side show
            first, last = (first - 1, last + 1) if action == "insert" else (first, last)
            their_first, their_last = (their_first - 1, their_last + 1) if action == "insert" else (0, 0)
        elif first == 0:
            their_first = max(their_first, their_last - last)
        elif last == len(spans):
            their_last = min(their_last, their_first + last - first)
        theirs = source.spans[offset + their_first : offset + their_last]
        expected = source.text[theirs[0][0] : theirs[-1][1]] if theirs else None
        yield Finding(kind=QUOTE, start=spans[first][0], end=spans[last - 1][1], expected=expected)


def _changes(original: Original) -> list[tuple[str, int, int, int, int]]:
    """Two that have less than a word between them are one."""
    changes: list[tuple[str, int, int, int, int]] = []
    theirs = original.source.words[original.offset :]
    for change in original.matcher.get_opcodes():
        action, _, last, their_first, their_last = change
        if action == "equal":
            continue
        if changes and count_words(theirs[changes[-1][4] : their_first]) < 1:
            _, first, _, their_first, _ = changes.pop()
            changes.append(("replace", first, last, their_first, their_last))
        else:
            changes.append(change)
    return changes
