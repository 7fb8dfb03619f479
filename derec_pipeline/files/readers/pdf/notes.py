"""A PDF's footnotes, and whether a raised number is the mark of one or a power."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from ..notation import SUPERSCRIPT_MARK, superscript_mark
from .lines import RAISED, RAISED_END, Line, Role

_SMALL_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_AS_DIGITS = str.maketrans(f"{_SMALL_DIGITS}∗", "0123456789*", f"{RAISED}{RAISED_END}()[]. ")
_RAISED_TEXT = rf"{RAISED}[^{RAISED}{RAISED_END}]*{RAISED_END}|[{_SMALL_DIGITS}]+"
_MARK = re.compile(_RAISED_TEXT)
_LABEL = re.compile(rf"(?:{_RAISED_TEXT})[.)]? ?|(?:\d{{1,3}}[.)]?|\[\d{{1,3}}\]|[ivx]{{1,4}}|[a-z]\)?) |[*∗†‡§]+ ?")
_NOTES_HEADING = re.compile(r"(end ?|foot ?)?notes:?|references|sources", re.IGNORECASE)
_BASE = re.compile(r"(?<![\w.,])(10|\d|[^\W\d]|[kcdmµμn]m|ft|yd|mi|sec)$")
_NO_BASE = re.compile(r"([.,;:!?”\"%]|\d,\d{3}) ?$")
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|o|a")
_MAX_NOTES = 200  # on a page


def mark_notes(pages: list[list[Line]], body_size: float) -> None:
    """Give the lines of footnotes their role, remove the marks and labels, and write what else is raised."""
    endnotes: set[str] = set()
    for lines in reversed(pages):
        marks = _marks(lines)
        labels = set()
        for place, label in list(_labelled(lines))[-_MAX_NOTES:]:
            line, name = lines[place], label.translate(_AS_DIGITS)
            is_raised = bool(_MARK.match(label))
            if name in marks and name not in labels and _is_note(lines, place, is_raised, marks[name]):
                labels.add(name)
                line.text = line.text.removeprefix(label)
                _take_note(lines, place)
            elif is_raised and line.text[len(label)].isupper():
                endnotes.add(name)
            elif label.startswith(("*", "∗", "†", "‡")) and line.size < 0.95 * body_size and _is_at_foot(lines, line):
                _take_note(lines, place)
        under_heading = False
        for line in lines:
            under_heading = under_heading or bool(_NOTES_HEADING.fullmatch(line.text))
            found = _LABEL.match(line.text) if under_heading else None
            if found:
                endnotes.add(found[0].translate(_AS_DIGITS))
        _mark_small_print(lines, body_size)
        # Where a page has both "m²" and "homes²", the second is the mark of note 2.
        on_bases = {name for name in labels if all(has_base for _, has_base in marks[name])}
        known = labels | endnotes if marks else labels
        for line in lines:
            if not line.text.isascii():
                line.text = _MARK.sub(partial(_written, known, on_bases), line.text).strip()


def _marks(lines: list[Line]) -> dict[str, list[tuple[Line, bool]]]:
    """For each raised label, the lines that have it, and whether it follows what often has a power."""
    marks = defaultdict(list)
    for line in lines:
        if not line.text.isascii():
            for found in _MARK.finditer(line.text, 1):
                for name in found[0].translate(_AS_DIGITS).split(","):
                    marks[name].append((line, bool(_BASE.search(_before(found)))))
    return marks


def _before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - 8) : found.start()]


def _labelled(lines: list[Line]) -> Iterator[tuple[int, str]]:
    for place, line in enumerate(lines):
        found = _LABEL.match(line.text)
        if found and found.end() < len(line.text) and line.role is not Role.ROW:
            yield place, found[0]


def _is_note(lines: list[Line], place: int, is_raised: bool, marks: list[tuple[Line, bool]]) -> bool:
    line = lines[place]
    if is_raised:
        return any(marked is not line for marked, _ in marks)
    marked = marks[0][0]
    if marked.y >= line.y or not _is_at_foot(lines, line):
        return False
    above = lines[place - 1]
    is_apart = above.role is Role.NOTE or line.y - above.y > 2 * line.size
    is_plain_mark = not all(has_base for _, has_base in marks)
    return line.size < 0.95 * marked.size or (is_apart and is_plain_mark and line.size < 1.02 * marked.size)


def _is_at_foot(lines: list[Line], line: Line) -> bool:
    """No larger text stands under it."""
    left, right = line.left, line.right
    under = (other for other in lines if other.y > line.y and other.size > 1.05 * line.size)
    return not any(other.role is not Role.MARGINAL and other.left < right and left < other.right for other in under)


def _take_note(lines: list[Line], place: int) -> None:
    first = last = lines[place]
    first.role, first.opens = Role.NOTE, True
    for line in lines[place + 1 : place + 60]:
        if line.role is Role.ROW or abs(line.size - first.size) > 0.3 or not 0 <= line.y - last.y < 1.7 * line.size:
            break
        line.role, last = Role.NOTE, line


def _mark_small_print(lines: list[Line], body_size: float) -> None:
    """Small lines at the foot may be a note without a label, such as the rest of one from the page before."""
    for line in reversed(lines):
        if line.role is Role.BODY:
            if line.size > 0.93 * body_size:
                break
            line.role = Role.MARGINAL


def _written(labels: set[str], on_bases: set[str], found: re.Match[str]) -> str:
    raised, before = found[0].strip(RAISED + RAISED_END), _before(found)
    names = raised.translate(_AS_DIGITS).split(",")
    after = found.string[found.end() : found.end() + 1]
    if not before:
        return raised + " " * (after.isupper() and found.string[found.end() + 1 :][:1].islower())
    if all(name in (on_bases if _BASE.search(before) else labels) for name in names):
        return ""
    if RAISED not in found[0]:
        return raised
    if superscript_mark(raised) and _NO_BASE.search(before):
        return ""  # it cites something
    if before.endswith(" "):
        return raised
    if raised[:1] == "–":
        raised = "-" + raised[1:]
    is_letter_power = before[-1].isdigit() and raised[:1].isalpha() and not _ORDINAL.fullmatch(raised.lower())
    mark = SUPERSCRIPT_MARK if is_letter_power else superscript_mark(raised)
    return mark + raised + " " * (bool(mark) and after.isdigit())
