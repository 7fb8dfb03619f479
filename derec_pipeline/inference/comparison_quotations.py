"""Whether a claim's quotations are in the source, word for word and from the right speaker."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from .grammar import may_be_person, objects_of, subject_of
from .interfaces import Finding, Span
from .labels import QUOTE, SPEAKER
from .sentences import has_words, split_sentences
from .text_markup import QUOTED
from .words import blanked, content_words, stems, vocabulary

_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")
_OMISSION = re.compile(r"\.\.\.|…|\. \. \.|\[[^\]]*\]")
_SAYS = (
    r"(?:said|says|told|tells|added|adds|wrote|writes|stated|states|explained|explains|warned|warns|noted|notes|asked|"
    r"replied|argued|insisted|declared|announced|admitted|recalled|remarked|claimed|commented|tweeted|promised|"
    r"cautioned|stressed|observed|concluded|continued|complained|responded|acknowledged|conceded|emphasi[sz]ed|vowed)"
)
_NAME_WORD = r"(?:(?:[A-Z]\.)+|(?:Dr|Mrs?|Ms|Prof|Gov|Sen|Rep|Gen|St)\.|[\w'’-]+)"
_AFTER_NAME = r"(?:in|on|at|to|and|after|during)\b"
_WHO = rf"(?P<who>(?=[^\W\d]){_NAME_WORD}(?: (?!{_AFTER_NAME}){_NAME_WORD}){{0,6}}?)"
_AFTER_QUOTE = [
    re.compile(rf",? ?(?:{_SAYS}|according to) {_WHO}(?= ?[,;:]|(?<!\b[A-Z])\.|$| {_AFTER_NAME})"),
    re.compile(rf",? ?{_WHO}(?:,[^,.\"“]{{1,80}},)? {_SAYS}\b"),
]
_BEFORE_QUOTE = re.compile(
    rf"(?:^ *|[.!?,;] +){_WHO}(?:,[^,.\"“]{{1,80}},)? (?:ha[sd] )?{_SAYS}\b(?: [\w'’-]+){{0,5}}[,:]? *$"
)
_NAMED_BEFORE = re.compile(rf"(?:^ *|\n|[.!?] +)(?:[Aa]ccording to (?=.*, *$)|(?=.*: *$)){_WHO}[,:] *$")
_ORGANISATION = stems("company firm spokesperson spokesman spokeswoman statement agency group organisation official")
_PRONOUN = re.compile("he|she|they|it", re.IGNORECASE)
_LEAST_WORDS = 4  # fewer are a name or a term, unless someone is said to have spoken them
_LEAST_SHARE = 0.4  # of a quotation's words, that a passage must have to be taken for its original
_LOOK_AROUND_CHARS = 600


@dataclass(frozen=True)
class Source:
    text: str
    spans: list[Span]
    words: list[str]


def quotation_findings(claim: str, texts: Sequence[str]) -> list[Finding]:
    quotations = list(QUOTED.finditer(claim))
    sources = [source for text in texts for source in _sources(text)] if quotations else []
    findings = []
    for quotation in quotations:
        if claim[: quotation.start()].rstrip(" ,:").endswith("question"):
            continue
        speaker = _speaker(claim, *quotation.span())
        parts = list(_parts(quotation))
        if sum(map(len, parts)) < (2 if speaker else _LEAST_WORDS):
            continue
        places = [list(_places(_words(claim, part), sources)) for part in parts]
        for part, found in zip(parts, places, strict=True):
            if not found:
                findings += _differences(claim, part, sources)
        if speaker and all(places):
            findings += _other_speaker(claim, speaker, places[0])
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


def _differences(claim: str, spans: list[Span], sources: Sequence[Source]) -> list[Finding]:
    """Each run of words that differs from the most similar passage, or the whole if none is similar."""
    words = _words(claim, spans)
    aligned = [(source, *_align(words, source.words)) for source in sources]
    source, matched, offset, matcher = max(aligned, key=lambda found: found[1], default=(None, 0, 0, None))
    if source is None or matcher is None or matched < max(2, _LEAST_SHARE * len(words)):
        return [Finding(kind=QUOTE, start=spans[0][0], end=spans[-1][1], expected=None)]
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


def _align(words: list[str], source: list[str]) -> tuple[int, int, SequenceMatcher[str]]:
    """How many words match near the longest common run, where that stretch of `source` starts, and the alignment."""
    longest = SequenceMatcher(None, words, source, autojunk=False).find_longest_match()
    offset = max(0, longest.b - longest.a - 3)
    matcher = SequenceMatcher(None, words, source[offset : longest.b - longest.a + len(words) + 3], autojunk=False)
    return sum(block.size for block in matcher.get_matching_blocks()), offset, matcher


def _speaker(text: str, start: int, end: int) -> Span | None:
    """Who the quotation between these offsets is attributed to."""
    if not text[:end].rstrip("\"”’'»").endswith("."):
        for pattern in _AFTER_QUOTE:
            found = pattern.match(text, end)
            if found:
                return found.span("who")
    offset = max(0, start - 200)
    found = _BEFORE_QUOTE.search(text[offset:start]) or _NAMED_BEFORE.search(text[offset:start])
    return None if found is None else (offset + found.start("who"), offset + found.end("who"))


def _other_speaker(claim: str, speaker: Span, places: Sequence[tuple[str, int]]) -> list[Finding]:
    named = stems(claim[slice(*speaker)])
    expected = None
    for text, offset in places:
        expected, description = _speaker_in_source(text, offset)
        if not named or expected is None or _may_be(claim[slice(*speaker)], description, expected, text):
            return []
    return [Finding(kind=SPEAKER, start=speaker[0], end=speaker[1], expected=expected)]


def _may_be(speaker: str, description: str, expected: str, text: str) -> bool:
    named, theirs = stems(speaker), stems(expected)
    if named & stems(description):  # but the health minister is not the finance minister
        are_titles = speaker.lower().startswith("the ") and speaker[4:].islower() and expected[4:].islower()
        return not (are_titles and named - stems(description) and theirs - named and len(named) == len(theirs) == 2)
    is_abbreviated = any(word.isupper() for word in f"{speaker} {expected}".split()) and not named <= vocabulary(text)
    return is_abbreviated or named <= _ORGANISATION or _are_one(named, theirs, text)


def _speaker_in_source(text: str, offset: int) -> tuple[str | None, str]:
    """The speaker's name, if the source makes it plain, and the words that describe them."""
    quotations = [found for found in QUOTED.finditer(text) if found.start() <= offset]
    if not quotations or quotations[-1].end() < offset:
        return None, ""
    start, end = quotations[-1].span()
    speaker = _speaker(text, start, end)
    if (
        speaker is None
        and len(quotations) > 1
        and re.fullmatch(r"[^.\n]{1,80}[.,] *", text[quotations[-2].end() : start])
    ):
        start, end = quotations[-2].span()  # it goes on after "she said."
        speaker = _speaker(text, start, end)
    if speaker is None:
        return None, ""
    name = text[slice(*speaker)]
    if not _PRONOUN.fullmatch(name):
        apposition = re.match(r",[^,.\"“]*", text[speaker[1] :])
        return name, name + (apposition[0] if apposition else "")
    first = max(0, min(start, speaker[0]) - _LOOK_AROUND_CHARS)
    before = blanked(text, [found.span() for found in quotations])[first : min(start, speaker[0])]
    for span in reversed(list(split_sentences(before))):
        sentence = before[slice(*span)]
        subject = subject_of(sentence)
        if subject and name.lower() in ("he", "she") and not may_be_person(subject):
            continue
        if subject:
            copied = re.search(re.escape(subject.removeprefix("the ")), sentence, re.IGNORECASE)
            names = [phrase for phrase in objects_of(sentence) if phrase[0].isupper()]  # "she" may be one of these too
            return copied[0] if copied else None, " ".join([subject, *names])
        if not _PRONOUN.fullmatch(sentence.strip(" ,").partition(" ")[0]) and has_words(sentence):
            break
    return None, ""


def _are_one(named: frozenset[str], theirs: frozenset[str], text: str) -> bool:
    """Whether the source sets the two side by side, as in "Mayor Ann Lee" and "Ann Lee, the mayor"."""
    words = content_words(text)
    for position, word in enumerate(words):
        for other in words[position + 1 : position + 5]:
            between = text[word.end : other.start]
            if re.search(r"[.;\"“”\n]|\b(?:and|or|with|to|by|met|told)\b", between):
                break
            if {word.stem, other.stem} & named and {word.stem, other.stem} & theirs:
                return True
    return False
