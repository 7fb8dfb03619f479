"""A PDF's footnotes, and whether a raised number is the mark of one or a power."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import count, dropwhile, takewhile

from ..notation import SUPERSCRIPT_MARK, superscript_mark
from .feet import (
    LABEL,
    RAISED_TEXT,
    SMALL_DIGITS,
    is_at_foot,
    is_unmarked_note,
    mark_small_print,
    mark_under_rules,
    take_note,
)
from .lines import RAISED, RAISED_END, Box, Line, Role

_AS_DIGITS = str.maketrans(f"{SMALL_DIGITS}∗", "0123456789*", f"{RAISED}{RAISED_END}()[]. ")
_MARK = re.compile(RAISED_TEXT)
_BETWEEN_MARKS = re.compile(r",|(?<=\d)[-–]")
_NOTES_HEADING = re.compile(r"(end ?|foot ?)?notes:?|references|sources", re.IGNORECASE)
_BASE = re.compile(r"(?<![\w.,])(10|\d|[^\W\d]|[kcdmµμn]m|ft|yd|mi|sec)$")
_NO_BASE = re.compile(r"[.,;:!?”\"%] ?$")
_PRICE = re.compile(r"[$€£](?!10\^1)[\d,]+\^\d\d$")  # with raised cents, unlike "$10^12"
_ELEMENT = re.compile(r"[A-Z][a-z]?\b")  # after the raised number of an isotope
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|o|a")
_MAX_NOTES = 200  # on a page


def mark_notes(pages: list[list[Line]], rules: list[list[Box]], body_size: float) -> None:
    """Give the lines of footnotes their role, remove the marks and labels, and write what else is raised."""
    endnotes: set[str] = set()
    numbered: set[str] = set()  # the labels of any lines from this page on
    for lines, page_rules in zip(reversed(pages), reversed(rules), strict=True):
        mark_under_rules(lines, page_rules, body_size)
        marks = _marks(lines)
        labels = set()
        for place, label in list(_labelled(lines))[-_MAX_NOTES:]:
            line, name = lines[place], label.translate(_AS_DIGITS)
            is_raised = bool(_MARK.match(label))
            numbered.add(name)
            if name in marks and name not in labels and _is_note(lines, place, is_raised, marks[name]):
                labels.add(name)
                line.text = line.text.removeprefix(label)
                take_note(lines, place)
            elif is_raised and line.text[len(label)].isupper():
                endnotes.add(name)
            elif is_unmarked_note(lines, place, body_size):
                take_note(lines, place)
        endnotes.update(_listed(lines, numbered))
        mark_small_print(lines, body_size)
        # Where a page has both "m²" and "homes²", the second is the mark of note 2.
        on_bases = {name for name in labels if all(has_base for _, has_base in marks[name])}
        known = labels | endnotes if marks else labels
        for line in lines:
            if not line.text.isascii():
                line.text = _MARK.sub(partial(_written, known, on_bases), line.text).strip()


def _listed(lines: list[Line], numbered: set[str]) -> set[str]:
    """The labels under a heading such as "References". The list may go on over the page."""
    under = dropwhile(lambda line: not _NOTES_HEADING.fullmatch(line.text), lines)
    labels = filter(None, (LABEL.match(line.text) for line in under))
    names = {label[0].translate(_AS_DIGITS) for label in labels}
    if "1" in names:
        names.update(takewhile(numbered.__contains__, map(str, count(1))))
    return names


def _marks(lines: list[Line]) -> dict[str, list[tuple[Line, bool]]]:
    """For each raised label, the lines that have it, and whether it follows what often has a power."""
    marks = defaultdict(list)
    for line in lines:
        if not line.text.isascii():
            for found in _MARK.finditer(line.text, 1):
                for name in _BETWEEN_MARKS.split(found[0].translate(_AS_DIGITS)):
                    marks[name].append((line, bool(_BASE.search(_before(found)))))
    return marks


def _before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - 8) : found.start()]


def _labelled(lines: list[Line]) -> Iterator[tuple[int, str]]:
    for place, line in enumerate(lines):
        found = LABEL.match(line.text)
        if found and found.end() < len(line.text) and line.role is not Role.ROW:
            yield place, found[0]


def _is_note(lines: list[Line], place: int, is_raised: bool, marks: list[tuple[Line, bool]]) -> bool:
    line = lines[place]
    if is_raised:
        return any(marked is not line for marked, _ in marks)
    marked = marks[0][0]
    if marked.y >= line.y or not is_at_foot(lines, line):
        return False
    above = lines[place - 1]
    is_apart = Role.NOTE in (above.role, line.role) or line.y - above.y > 2 * line.size
    is_plain_mark = not all(has_base for _, has_base in marks)
    return line.size < 0.95 * marked.size or (is_apart and is_plain_mark and line.size < 1.02 * marked.size)


def _written(labels: set[str], on_bases: set[str], found: re.Match[str]) -> str:
    raised, before = found[0].strip(RAISED + RAISED_END), _before(found)
    names = _BETWEEN_MARKS.split(raised.translate(_AS_DIGITS))
    after = found.string[found.end() : found.end() + 1]
    if not before:
        return raised + " " * (after.isupper() and found.string[found.end() + 1 :][:1].islower())
    if before[-1] in " (/" and _ELEMENT.match(found.string, found.end()):
        return raised
    if all(name in (on_bases if _BASE.search(before) else labels) for name in names):
        return ""
    if RAISED not in found[0]:
        return raised
    if _PRICE.search(f"{before}^{raised}"):
        return f".{raised}"
    if superscript_mark(raised) and _NO_BASE.search(before):
        return ""  # it cites something
    if before.endswith(" "):
        return raised
    if raised[:1] == "–":
        raised = "-" + raised[1:]
    is_letter_power = before[-1].isdigit() and raised[:1].isalpha() and not _ORDINAL.fullmatch(raised.lower())
    mark = SUPERSCRIPT_MARK if is_letter_power else superscript_mark(raised)
    return mark + raised + " " * (bool(mark) and after.isdigit())
