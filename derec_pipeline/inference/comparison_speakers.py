"""Who is said to have spoken a quotation, and whether the source gives it to someone else."""

import re
from collections.abc import Sequence

import regex

from .grammar import may_be_person, objects_of, subject_of
from .interfaces import Finding, Span
from .labels import SPEAKER
from .languages import ENGLISH, MULTILINGUAL
from .quotation_marks import quotations_in
from .sentences import has_words, split_sentences
from .text_markup import QUOTED
from .words import blanked, content_words, on_one_line, stems, vocabulary

_SAYS = (
    r"(?:said|says|told|tells|added|adds|wrote|writes|stated|states|explained|explains|warned|warns|noted|notes|asked|"
    r"replied|argued|insisted|declared|announced|admitted|recalled|remarked|claimed|commented|tweeted|promised|"
    r"cautioned|stressed|observed|concluded|continued|complained|responded|acknowledged|conceded|emphasi[sz]ed|vowed)"
)
_NAME_WORD = r"(?:(?:[A-Z]\.)+|(?:Dr|Mrs?|Ms|Prof|Gov|Sen|Rep|Gen|St)\.|[\w'’-]+)"
_AFTER_NAME = r"(?:in|on|at|to|and|after|during)\b"
_WHO = rf"(?P<who>(?=[^\W\d]){_NAME_WORD}(?: (?!{_AFTER_NAME}){_NAME_WORD}){{0,6}}?)"
_AFTER_QUOTE = [
    re.compile(rf"^ ?,? ?(?:{_SAYS}|according to) {_WHO}(?= ?[,;:]|(?<!\b[A-Z]) ?\.| ?$| {_AFTER_NAME})"),
    re.compile(rf"^ ?,? ?{_WHO}(?: ?,[^,.\"“]{{1,80}},)? {_SAYS}\b"),
]
_BEFORE_QUOTE = re.compile(
    rf"(?:^ *|[.!?,;] +){_WHO}(?: ?,[^,.\"“]{{1,80}},)? (?:ha[sd] )?{_SAYS}\b(?: [\w'’-]+){{0,5}}[,:]? *$"
)
_NAMED_BEFORE = re.compile(rf"(?:^ *|[.!?] +)(?:[Aa]ccording to (?=.*, *$)|(?=.*: *$)){_WHO} ?[,:] *$")
_TURN = re.compile(
    r"^(?:\[[\d:]+\] )?\**(?P<who>[A-Z][\w.'’-]*(?: [A-Z][\w.'’-]*){0,3})(?: ?[(,][^:\n]{1,40})?\**:\**\s", re.MULTILINE
)
_NAME = r"\p{Lu}[\w.'’-]*(?: \p{Lu}[\w.'’-]*){0,3}"
_TURN_IN_ANY_SCRIPT = regex.compile(
    rf"^(?:\[[\d:]+\] )?\**(?P<who>{_NAME}|\p{{Han}}{{2,4}})(?: ?[(,（][^:：\n]{{1,40}})?\**(?: ?:\**\s|：)",
    regex.MULTILINE,
)
# A name and one word, which can only be a verb of saying. With more, the name may be that of who was spoken to.
_NAME_AND_VERB = regex.compile(
    rf" ?(?P<who>{_NAME})(?: a)? \p{{Ll}}+ ?: ?\0+[. ]*| ?\0+,? [—–]? ?\p{{Ll}}+ (?P<who>{_NAME})(?<!\.)[. ]*"
    r"|(?P<who>\p{Han}{2,4}?)(?:说|說|表示)[：:，]?\0+。?"
)
_ORGANISATION = stems("company firm spokesperson spokesman spokeswoman statement agency group organisation official")
_PRONOUN = re.compile("he|she|they|it", re.IGNORECASE)
_ATTRIBUTION_CHARS = 200
_LOOK_AROUND_CHARS = 600


def speaker_of(text: str, start: int, end: int) -> Span | None:
    """Who the quotation between these offsets is attributed to."""
    if not text[:end].rstrip("\"”’'»").endswith("."):
        after = _who(_AFTER_QUOTE, text, end, end + _ATTRIBUTION_CHARS)
        if after:
            return after
    return _who([_BEFORE_QUOTE], text, start - _ATTRIBUTION_CHARS, start) or _named_before(text, start)


def _who(patterns: Sequence[re.Pattern[str]], text: str, start: int, end: int) -> Span | None:
    start = max(0, start)
    line, offsets = on_one_line(text[start:end])
    found = next(filter(None, (pattern.search(line) for pattern in patterns)), None)
    return None if found is None else (start + offsets[found.start("who")], start + offsets[found.end("who") - 1] + 1)


def _named_before(text: str, start: int) -> Span | None:
    line_start = text.rfind("\n", 0, start) + 1
    return _who([_NAMED_BEFORE], text, max(line_start, start - _ATTRIBUTION_CHARS), start)


def turn_findings(claim: str, quotation: Span, places: Sequence[tuple[str, int]]) -> list[Finding]:
    """Without English grammar, only a transcript makes plain who spoke."""
    start, end = quotation
    line, offsets = on_one_line(claim[:start] + "\0" * (end - start) + claim[end:])
    found = _NAME_AND_VERB.fullmatch(line)
    if not found:
        return []
    others = [_other_turn(found["who"], text, offset, MULTILINGUAL) for text, offset in places]
    first, last = offsets[found.start("who")], offsets[found.end("who") - 1] + 1
    return [Finding(kind=SPEAKER, start=first, end=last, expected=others[0])] if all(others) else []


def _other_turn(speaker: str, text: str, offset: int, language: str = ENGLISH) -> str | None:
    """Whose turn this offset is in, if the speaker has other turns. Without those, "Note:" may be no one."""
    turns: list[re.Match[str] | regex.Match[str]]
    turns = [*_TURN.finditer(text)] if language == ENGLISH else [*_TURN_IN_ANY_SCRIPT.finditer(text)]
    names = [turn["who"] for turn in turns]
    last = next((turn["who"] for turn in reversed(turns) if turn.end() <= offset), None)
    if last is None or (" " not in last and names.count(last) == 1):  # as "First:" is, within a turn
        return None
    is_reported = any(start < offset < end for start, end in quotations_in(text, language))
    takes_part = any(_is_same_name(speaker, name) for name in names)
    return last if takes_part and not is_reported and not _is_same_name(speaker, last) else None


def _is_same_name(speaker: str, label: str) -> bool:
    """Ann Lee may be labelled "LEE", "Ann", "Mayor Lee" or "AL", and not "Ann Park"."""
    ours, theirs = (re.findall(r"\w+", name.casefold()) for name in (speaker, label))
    initials = "".join(word[0] for word in ours)
    return ours[-1] == theirs[-1] or {*ours} <= {*theirs} or {*theirs} <= {*ours} or initials.endswith("".join(theirs))


def speaker_findings(claim: str, speaker: Span, places: Sequence[tuple[str, int]]) -> list[Finding]:
    named = stems(claim[slice(*speaker)])
    expected = None
    for text, offset in places:
        expected = _other_turn(claim[slice(*speaker)], text, offset)
        if expected:
            continue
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
    speaker = speaker_of(text, start, end)
    if (
        speaker is None
        and len(quotations) > 1
        and re.fullmatch(r"[^.\n]{1,80}[.,] *", text[quotations[-2].end() : start])
    ):
        start, end = quotations[-2].span()  # it goes on after "she said."
        speaker = speaker_of(text, start, end)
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
