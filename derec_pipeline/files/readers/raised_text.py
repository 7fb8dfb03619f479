"""Join the runs of an Office paragraph or cell, so that raised and lowered numbers stay apart from their neighbours."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from .notation import superscript_mark

Run = tuple[str, str]  # its text, and one of these
LEVEL, RAISED, LOWERED = "", "superscript", "subscript"
NOTE_MARK = "note"  # raised, in the style of a footnote's mark

_NOTE_NUMBERS = re.compile(r"\d+(?:[,–−-] ?\d+)*,?")
_SHORT_NOTE_NUMBERS = re.compile(r"[1-9]\d?(?:, ?\d\d?)*\s*")
_AFTER_PUNCTUATION = tuple(".!?,;:”")
# Nobody raises a year, a percentage, a sum of money or a number with thousands to a power.
_NEVER_A_BASE = re.compile(r"(?:(?<![\d.,])(?:1[5-9]|20)\d\d(?<!2048)|\d,\d{3}|\d ?%|[$€£]\d[\d,.]*)$")
_OFTEN_A_BASE = re.compile(r"(?:(?<![\d.,])10|(?<![^\W\d])(?:[kcdm]?m|ft))$")
_DENOMINATOR = re.compile(r"[/⁄]\d*")
_LOOK_BACK = 20


def join_runs(runs: Iterable[Run]) -> str:
    """Ten with a raised six gives "10^6", however many runs it is stored in. A footnote's number is left out."""
    groups = groupby(filter(itemgetter(0), runs), itemgetter(1))
    joined = [("".join(map(itemgetter(0), group)), height) for height, group in groups]
    pieces = []
    before, after_script = "", False
    for position, (text, height) in enumerate(joined):
        if height == LOWERED:
            text = f"_{text}" if before[-1:].isdigit() and text[0].isdigit() else text
        elif height == LEVEL:
            text = f" {text}" if after_script and before[-1:].isdigit() and text[0].isdigit() else text
        elif text.isdigit() and _is_denominator(joined[position + 1 : position + 3]):
            text = f" {text}" if before[-1:].isdigit() else text
        else:
            text = _raised(text, before, height == NOTE_MARK)
        pieces.append(text)
        before = (before + text[-_LOOK_BACK:])[-_LOOK_BACK:]
        after_script = height != LEVEL
    return "".join(pieces)


def _raised(text: str, before: str, in_note_style: bool) -> str:
    numbers = _NOTE_NUMBERS.match(text)
    if in_note_style and not before.strip():  # the number before a note's own text
        return text
    if numbers and before.endswith(_AFTER_PUNCTUATION):
        return text[numbers.end() :]
    if numbers and in_note_style and not _OFTEN_A_BASE.search(before):
        return text[numbers.end() :]
    if numbers and _SHORT_NOTE_NUMBERS.fullmatch(text) and _NEVER_A_BASE.search(before):
        return text[numbers.end() :]
    if text[0] in "–‑" and text[1:2].isdigit():  # dashes that are typed for a minus
        text = f"−{text[1:]}"
    return superscript_mark(text) + text


def _is_denominator(following: list[Run]) -> bool:
    """A fraction is often typed as a raised number, a slash and a lowered number."""
    if not following or not _DENOMINATOR.fullmatch(following[0][0]):
        return False
    return following[-1][1] == LOWERED or following[0][1] == LOWERED
