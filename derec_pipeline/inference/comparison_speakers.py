"""Who is said to have spoken a quotation, and whether a transcript gives it to someone else."""

import re
from collections.abc import Sequence

import regex

from .interfaces import Finding, Span
from .labels import SPEAKER
from .languages import ENGLISH
from .quotation_marks import quotations_in, stands_apart
from .words import on_one_line

_NAME = r"\p{Lu}[\w.'’-]{0,40}(?: \p{Lu}[\w.'’-]{0,40}){0,3}"
_TURN = regex.compile(
    rf"^(?:\[[\d:]+\] )?\**(?P<who>{_NAME}|\p{{Han}}{{2,4}})(?: ?[(,（][^:：\n]{{1,40}})?\**(?: ?:\**\s|：)",
    regex.MULTILINE,
)

# In these, a NUL and a space stand for the quotation.
_WHO = rf"(?P<who>{_NAME})(?<!['’]s|\.)(?![\w'’])"
_WORD = r"\p{Ll}[\w'’-]*"
_TITLE = r"(?:,[^,.\0]{1,80},)?"  # "Ann Lee, the mayor, said"
_AFTER = r"\0 ,? ?[—–]? ?"
# Among more words than these, a name may be that of who was spoken to or contradicted.
_PLAIN_ATTRIBUTIONS = (
    rf"^\W*{_AFTER}(?:{_WORD} {_WHO}|{_WHO}{_TITLE} {_WORD})",  # "...," said Ann Lee
    rf"^\W*{_AFTER}(?P<who>{_WORD} {_WORD} {_WORD})\W*$",  # "...," the customer said
    rf"^\W*{_WHO}(?:{_TITLE}(?: a)? {_WORD} ?[:,]| ?:) ?\0",  # Ann Lee said: "..."
    rf"^\W*(?P<who>\p{{Lu}}\w* {_WORD}) {_WORD} ?[:,] ?\0",  # The customer said, "..."
    rf"^\W*(?=\S+ \p{{Lu}}){_WHO}(?: {_WORD}){{2,4}}, ?\0",  # Ann Lee told the council, "..."
    r"^(?P<who>\p{Han}{2,4}?)(?:说|說|表示)[：:，]?\0",
)
_LIKELY_ATTRIBUTIONS = (
    rf"(?<=(?:^|[.!?]|, \w+)\W*){_AFTER}(?:(?:{_WORD} ){{0,4}}{_WHO}|(?P<who>{_WORD}(?: {_WORD}){{1,7}})\W*$)",
    rf"{_WHO}(?: {_WORD})? ?[:,] ?\0",
)
_ATTRIBUTION_CHARS = 200


def speakers_in(sentence: str, language: str = ENGLISH) -> list[Span]:
    """The spans of whom a sentence's quotations seem to be attributed to: a name, or else the clause beside one."""
    attributions = (*_PLAIN_ATTRIBUTIONS, *_LIKELY_ATTRIBUTIONS)
    speakers = (speaker_of(sentence, quotation, attributions) for quotation in quotations_in(sentence, language))
    return list(dict.fromkeys(filter(None, speakers)))


def speaker_of(claim: str, quotation: Span, attributions: Sequence[str] = _PLAIN_ATTRIBUTIONS) -> Span | None:
    """Who spoke, by the claim's capitals and punctuation. Nothing after a quotation's own full stop belongs to it."""
    if not stands_apart(claim, quotation):
        return None
    start, end = quotation
    first = max(0, start - _ATTRIBUTION_CHARS)
    after = "" if claim[end - 2] == "." else claim[end : end + _ATTRIBUTION_CHARS]
    line, offsets = on_one_line(claim[first:start] + "\0".ljust(end - start) + after)
    found = next(filter(None, (regex.search(attribution, line) for attribution in attributions)), None)
    return (first + offsets[found.start("who")], first + offsets[found.end("who") - 1] + 1) if found else None


def speaker_findings(claim: str, speaker: Span, places: Sequence[tuple[str, int]], language: str) -> list[Finding]:
    """A finding if each of the `places` that have the quotation, a text and an offset, is in someone else's turn."""
    start, end = speaker
    name = " ".join(claim[start:end].split())
    others = [_other_turn(name, text, offset, language) for text, offset in places]
    return [Finding(kind=SPEAKER, start=start, end=end, expected=others[0])] if all(others) else []


def _other_turn(speaker: str, text: str, offset: int, language: str) -> str | None:
    """Whose turn this offset is in, if the speaker has other turns. Without those, "Note:" may be no one."""
    turns = list(_TURN.finditer(text))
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
