"""Which lines at the foot of a PDF's page or column are notes, as far as their place and size tell."""

import re
from itertools import pairwise

from .lines import RAISED, RAISED_END, Box, Line, Role

SMALL_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
RAISED_TEXT = rf"{RAISED}[^{RAISED}{RAISED_END}]*{RAISED_END}|[{SMALL_DIGITS}]+"
LABEL = re.compile(
    rf"(?:{RAISED_TEXT})[.)]? ?|(?:\d{{1,3}}[.)]?|\[\d{{1,3}}\]|[ivx]{{1,4}}|[a-z]\)?) |[*∗†‡§]+ ?"
    r"|\d{1,3}(?=[^\W\d]{3}|[A-Z][a-z.]|[AI] |[“‘„«\"])"  # LibreOffice sets no space after it. Not "2nd" or "3D"
)
_MAX_RULES = 20  # the lowest on a page


def mark_under_rules(lines: list[Line], rules: list[Box], body_size: float) -> None:
    """A short rule under a column's prose sets off its notes, even those in the size of the prose."""
    short = [rule for rule in rules if 3 * body_size < rule.right - rule.left < 18 * body_size]
    for rule in short[-_MAX_RULES:]:
        for place, (above, line) in enumerate(pairwise(lines), 1):
            if _parts(rule, above, line) and abs(above.size - body_size) < 0.3 and _ends_column(lines, place):
                if LABEL.match(line.text):
                    take_note(lines, place)
                elif line.size < 0.95 * body_size:
                    take_note(lines, place, Role.MARGINAL)  # the rest of a note from the foot before
                break


def _parts(rule: Box, above: Line, line: Line) -> bool:
    """Unlike an underline, the bar of a fraction or the rule over a heading."""
    is_between = above.y + 0.3 * above.size < rule.top and 0.5 * line.size < line.y - rule.top < 2.5 * line.size
    if not is_between or above.role is not Role.BODY or line.role is Role.ROW or line.pieces[0].bold:
        return False
    return line.size < 1.02 * above.size and -2 < line.left - rule.left < 3 * line.size


def _ends_column(lines: list[Line], place: int) -> bool:
    """Only more notes stand under it, each with a label where it stands apart."""
    first = lines[place]
    left, right = first.left, first.right
    under = (line for line in lines if line.y >= first.y and line.left < right and left < line.right)
    notes = [line for line in under if line.role is not Role.MARGINAL]
    follow = all(line.y - above.y < 1.7 * line.size or LABEL.match(line.text) for above, line in pairwise(notes))
    return follow and len(notes) < 15 and is_at_foot(lines, first)


def is_unmarked_note(lines: list[Line], place: int, body_size: float) -> bool:
    """Whether a line with a label is a note, though no mark of it was found."""
    line, above = lines[place], lines[place - 1]
    if line.size >= 0.95 * body_size:
        return False
    is_apart = abs(above.size - body_size) < 0.3 and not above.pieces[0].bold and line.y - above.y > 3 * line.size
    return is_at_foot(lines, line) if line.text[0] in "*∗†‡" else is_apart and _ends_column(lines, place)


def is_at_foot(lines: list[Line], line: Line) -> bool:
    """No larger text stands under it."""
    left, right = line.left, line.right
    under = (other for other in lines if other.y > line.y and other.size > 1.05 * line.size)
    return not any(other.role is not Role.MARGINAL and other.left < right and left < other.right for other in under)


def take_note(lines: list[Line], place: int, role: Role = Role.NOTE) -> None:
    first = last = lines[place]
    first.role, first.opens = role, role is Role.NOTE
    for line in lines[place + 1 : place + 60]:
        if line.role is Role.ROW or abs(line.size - first.size) > 0.3 or not 0 <= line.y - last.y < 1.7 * line.size:
            break
        line.role, last = role, line


def mark_small_print(lines: list[Line], body_size: float) -> None:
    """Small lines at the foot may be a note without a label, such as the rest of one from the page before."""
    for line in reversed(lines):
        if line.role is Role.BODY:
            if line.size > 0.93 * body_size:
                break
            line.role = Role.MARGINAL
