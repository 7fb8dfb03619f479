"""Who is said to have spoken a quotation, and whether a transcript gives it to someone else."""

import re
from collections.abc import Sequence

import regex

from .interfaces import Finding, Span
from .labels import SPEAKER
from .languages import ENGLISH
from .quotation_marks import quotations_in
from .words import on_one_line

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
_NAME = r"\p{Lu}[\w.'’-]*(?: \p{Lu}[\w.'’-]*){0,3}"
_TURN = regex.compile(
    rf"^(?:\[[\d:]+\] )?\**(?P<who>{_NAME}|\p{{Han}}{{2,4}})(?: ?[(,（][^:：\n]{{1,40}})?\**(?: ?:\**\s|：)",
    regex.MULTILINE,
)
# A name and one word, which can only be a verb of saying. With more, the name may be that of who was spoken to.
_NAME_AND_VERB = regex.compile(
    rf" ?(?P<who>{_NAME})(?: a)? \p{{Ll}}+ ?: ?\0+[. ]*| ?\0+,? [—–]? ?\p{{Ll}}+ (?P<who>{_NAME})(?<!\.)[. ]*"
    r"|(?P<who>\p{Han}{2,4}?)(?:说|說|表示)[：:，]?\0+。?"
)
_ATTRIBUTION_CHARS = 200


def speakers_in(sentence: str) -> list[Span]:
    """The spans of who the quotations of an English sentence are attributed to."""
    speakers = (speaker_of(sentence, *quotation) for quotation in quotations_in(sentence, ENGLISH))
    return list(dict.fromkeys(filter(None, speakers)))


def speaker_of(text: str, start: int, end: int) -> Span | None:
    """Who the quotation between these offsets is attributed to."""
    if not text[:end].rstrip("\"”’'»").endswith("."):
        after = _who(_AFTER_QUOTE, text, end, end + _ATTRIBUTION_CHARS)
        if after:
            return after
    first = start - _ATTRIBUTION_CHARS
    on_its_line = max(first, text.rfind("\n", 0, start) + 1)
    return _who([_BEFORE_QUOTE], text, first, start) or _who([_NAMED_BEFORE], text, on_its_line, start)


def _who(patterns: Sequence[re.Pattern[str]], text: str, start: int, end: int) -> Span | None:
    start = max(0, start)
    line, offsets = on_one_line(text[start:end])
    found = next(filter(None, (pattern.search(line) for pattern in patterns)), None)
    return None if found is None else (start + offsets[found.start("who")], start + offsets[found.end("who") - 1] + 1)


def plain_speaker_of(claim: str, start: int, end: int) -> Span | None:
    """`speaker_of` for a claim in any language, if it has only a name and a verb beside its quotation."""
    line, offsets = on_one_line(claim[:start] + "\0" * (end - start) + claim[end:])
    found = _NAME_AND_VERB.fullmatch(line)
    return None if found is None else (offsets[found.start("who")], offsets[found.end("who") - 1] + 1)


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
