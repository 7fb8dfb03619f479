"""Footnotes, tables, captions and headers are moved out of the sentences that they interrupt."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby, pairwise

from ....inference.sentences import split_sentences
from ..article import ends_sentence
from .lines import CAPTION, HYPHEN, Line, Role

_OPEN_END = re.compile(r"( [a-z]+|,)$")
_REACH = 12  # lines in which a sentence's start or end is looked for


def with_whole_sentences(
    lines: list[Line], ends_paragraph: Callable[[Line, Line], bool]
) -> tuple[list[Line], set[Line]]:
    """The lines in their new order, and those at which a sentence resumes.

    An aside goes before the sentence if it is on the page where that starts, and else after it, so it keeps its page.
    """
    lines = _with_whole_notes(lines)
    captions = _captions(lines, ends_paragraph)
    done: list[Line] = []
    resumed: set[Line] = set()
    waiting = lines[::-1]
    while waiting:
        asides = []
        while waiting and (waiting[-1].role is not Role.BODY or waiting[-1] in captions):
            asides.append(waiting.pop())
        if asides and done and waiting and _interrupt(done[-1], asides, waiting[-1], ends_paragraph):
            start = _take_sentence(done, ends_paragraph, backwards=True)
            end = _take_sentence(waiting, ends_paragraph, backwards=False)
            early = [line for line in asides if line.page <= start[0].page]
            late = asides[len(early) :]
            for part in (early, start, late):
                if part and (early or part is late):
                    part[0].opens = True
            resumed.add(end[0])
            if late and waiting:
                waiting[-1].opens = True
            done += [*early, *start, *end, *late]
        else:
            done += asides
            if waiting:
                done.append(waiting.pop())
    return done, resumed


def _with_whole_notes(lines: list[Line]) -> list[Line]:
    """A note that breaks off takes the rest of its sentence from the foot of the next column or page."""
    note = None
    done: list[Line] = []
    for is_body, group in groupby(lines, lambda line: line.role in (Role.BODY, Role.ROW)):
        run = list(group)
        if not is_body:
            if note and _resumes(note, done[-1], run[0]):
                run.reverse()
                rest = _take_sentence(run, _stand_apart, backwards=False)
                run.reverse()
                note.text = note.text[:-1] + HYPHEN if note.text.endswith("-") else note.text + "\n"
                note.text += "\n".join(line.text for line in rest)
                note = None
            note = next((line for line in reversed(run) if line.role is Role.NOTE), note)
        done += run
    return done


def _stand_apart(line: Line, after: Line) -> bool:
    return not 0 < after.y - line.last_y < 1.7 * line.size


def _resumes(note: Line, above: Line, line: Line) -> bool:
    is_next = line.page == note.page + 1 or (line.page == note.page and line.left > note.right)
    is_at_next_foot = is_next and line.page == above.page and line.y > above.y
    if not is_at_next_foot or line.opens or ends_sentence(note.text) or abs(line.size - note.size) > 0.3:
        return False
    is_full = note.right - note.left > 20 * note.size  # a short note may just lack its stop
    return line.text[0].islower() or (is_full and bool(_OPEN_END.search(note.text[-30:])))


def _captions(lines: list[Line], ends_paragraph: Callable[[Line, Line], bool]) -> set[Line]:
    captions: set[Line] = set()
    for before, line in pairwise(lines):
        is_near = line.page == before.page and 0 < line.y - before.last_y < 1.6 * line.size
        if (before in captions and is_near and not ends_paragraph(before, line)) or (
            CAPTION.match(line.text) and not is_near and ends_paragraph(before, line) | (line.page > before.page)
        ):
            captions.add(line)
    return captions


def _interrupt(line: Line, asides: list[Line], after: Line, ends_paragraph: Callable[[Line, Line], bool]) -> bool:
    if line.role is not Role.BODY or abs(line.size - after.size) > 0.06 * line.size:
        return False
    if line.page == after.page and after.y > line.y and any(aside.role is Role.ROW for aside in asides):
        return False  # the table stands where its writer put it
    joined = f"{line.text} {after.text}"
    if any(end == len(line.text) for _, end in split_sentences(joined)) or line.text.endswith(":"):
        return False
    # A heading or a paragraph's first line may also stand apart at a page's edge.
    is_small = all(aside.role is Role.NOTE or aside.size < 0.95 * line.size for aside in asides)
    if after.text[:1].islower():
        last = asides[-1]
        is_continued = (
            last.role is Role.MARGINAL and last.size > 0.95 * line.size and len(last.text) > 0.8 * len(line.text)
        )
        return is_small or not is_continued
    is_full = line.length > 0.75 * after.length and not ends_paragraph(line, replace(after, y=line.last_y))
    is_running = all(aside.role is not Role.ROW and not aside.pieces[0].bold for aside in asides)
    return is_full and not ends_sentence(line.text.rstrip(",;")) and (is_small or is_running)


def _take_sentence(stack: list[Line], ends_paragraph: Callable[[Line, Line], bool], backwards: bool) -> list[Line]:
    """Take from the stack the lines up to the nearest end of a sentence, cutting the line in which that falls."""
    taken = [stack.pop()]
    while stack and len(taken) < _REACH and stack[-1].role is taken[0].role:
        first, second = (stack[-1], taken[-1]) if backwards else (taken[-1], stack[-1])
        if second.opens or ends_paragraph(first, second):
            break
        taken.append(stack.pop())
    if backwards:
        taken.reverse()
    spans = list(split_sentences(" ".join(line.text for line in taken))) or [(0, 0)]
    before, after = _cut(taken, spans[-1][0] if backwards else spans[0][1])
    if not before or not after:
        return taken
    stack += before if backwards else after[::-1]
    return after if backwards else before


def _cut(lines: list[Line], offset: int) -> tuple[list[Line], list[Line]]:
    for place, line in enumerate(lines):
        if offset <= len(line.text):
            head, tail = line.text[:offset].rstrip(), line.text[offset:].lstrip()
            if not head or not tail:
                return lines[: place + bool(head)], lines[place + bool(head) :]
            rest = replace(line, text=tail, opens=False, cut_off=line.length - len(tail))
            line.text = head
            return lines[: place + 1], [rest, *lines[place + 1 :]]
        offset -= len(line.text) + 1
    return lines, []
