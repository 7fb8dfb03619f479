"""Runs of characters joined into pieces, with their superscripts, subscripts and fractions."""

import re
from bisect import bisect_left
from collections import defaultdict
from itertools import chain, pairwise
from operator import attrgetter

from .lines import HYPHEN, RAISED, RAISED_END, Box, Piece

_WIDE_GAP = 0.7  # in font sizes. A monospaced space is 0.6
_CELL_GAP = 0.42  # where no space was typed
_MAX_STRAYS = 100
_MAX_BLANKS = 100
_BLANK = re.compile(r"_{3,}|\.{5,}")
_LEADER = "...."
_Y = attrgetter("y")
_SLASHED = re.compile(rf"(\d?){RAISED}(\d+){RAISED_END} ?[/⁄∕] ?(?=\d)")


def join_runs(runs: list[Piece], rules: list[Box]) -> list[Piece]:
    walls = [rule for rule in rules if rule.left == rule.right]
    pieces: list[Piece] = []
    drawn_line = number = 0
    longest = 0
    for run in _with_stacked_fractions(_with_scripts_in_place(_with_blanks_filled(runs))):
        same_line = run.line == drawn_line
        drawn_line = run.line
        length = len(run.text)
        if pieces and _extend(pieces[-1], run, same_line, walls):
            if run.font != pieces[-1].font:
                pieces[-1].font = b""
            if length > longest and not pieces[-1].text.endswith(RAISED_END):
                longest = length
                pieces[-1].height, pieces[-1].bold, pieces[-1].monospaced = run.height, run.bold, run.monospaced
        elif run.text:
            # PDFium takes a row of single digits for several lines.
            is_level = bool(pieces) and run.y == pieces[-1].y and run.left > pieces[-1].right
            number += not (same_line or is_level)
            run.line, longest = number, length
            pieces.append(run)
    pieces = _without_stretched_spaces(pieces)
    for order, piece in enumerate(pieces):
        piece.order = order
        if RAISED in piece.text:
            piece.text = _SLASHED.sub(_fraction, piece.text.replace(RAISED_END + RAISED, ""))
    return pieces


def _without_stretched_spaces(pieces: list[Piece]) -> list[Piece]:
    """In a justified line every space is as wide as the others, however wide that is."""
    groups: list[list[Piece]] = []
    for piece in pieces:
        if groups and not piece.parted and _is_evenly_after(groups[-1], piece):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    kept = []
    for group in groups:
        if len(group) > 2 and _is_prose([piece.text for piece in group]):
            group[0].text, group[0].right = " ".join(piece.text for piece in group), group[-1].right
            del group[1:]
        kept += group
    return kept


def _is_prose(words: list[str]) -> bool:
    return sum(word[0].islower() for word in words) >= len(words) / 3 and sum(word[0].isalpha() for word in words) > 1


def _is_evenly_after(words: list[Piece], word: Piece) -> bool:
    last = words[-1]
    if word.line != last.line or word.y != last.y or " " in word.text or " " in last.text:
        return False
    gap = word.left - last.right
    return 0 < gap < 6 * word.size and (len(words) < 2 or abs(gap - (words[1].left - words[0].right)) < 1)


def _fraction(found: re.Match[str]) -> str:
    return f"{found[1]} {found[2]}/" if found[1] else f"{found[2]}/"


def _extend(piece: Piece, run: Piece, same_line: bool, walls: list[Box]) -> bool:
    """Add the run to the piece, if it carries on from it."""
    size = piece.size if piece.size > run.size else run.size
    gap, rise = run.left - piece.right, piece.y - run.y
    if piece.askew or run.askew:
        if not (same_line and piece.askew and run.askew):
            return False
        text = run.space + run.text
    elif (
        gap > (_CELL_GAP if run.parted else _WIDE_GAP) * size
        or (run.starts_cell and not rise)
        or abs(rise) > 0.75 * size
        or piece.text.endswith((HYPHEN, _LEADER))
        or run.right < piece.left - _WIDE_GAP * size
        or (gap < -1.5 * size and not same_line)
        or (gap > 1.5 and any(piece.right - 1 < x < run.left + 1 and top < run.y < foot for x, top, _, foot in walls))
    ):
        return False
    else:
        # PDFium starts a new line at some scripts, so there only the gap tells whether a space was meant.
        space = run.space if same_line else " " * (gap > 0.15 * size)
        if abs(rise) < 0.12 * size:
            text = space + run.text
            if len(run.text) > len(piece.text):
                piece.size = run.size
        else:
            text = _script(piece, run, space)
            if not text:
                return False
    piece.text += text
    piece.left, piece.right = min(piece.left, run.left), max(piece.right, run.right)
    return True


def _script(piece: Piece, run: Piece, space: str) -> str:
    """What a run off the piece's baseline adds to it. Nothing, if it is no part of it."""
    rise = piece.y - run.y
    is_smaller = run.size < 0.92 * piece.size
    is_close = run.left - piece.right < 0.15 * piece.size
    is_label = len(piece.text) <= 3 and (piece.size < 0.92 * run.size or (len(run.text) > 3 and not is_smaller))
    if rise < 0 and is_label and run.size < 2 * piece.size and RAISED not in piece.text:
        piece.text = RAISED + piece.text + RAISED_END
        piece.y, piece.size = run.y, run.size
    elif rise > 0 and (is_smaller or (is_close and run.size < 1.05 * piece.size and len(run.text) < 9)):
        return RAISED + run.text + RAISED_END if is_close else space + RAISED + run.text + RAISED_END
    elif is_smaller and is_close:
        return "_" * (piece.text[-1].isdigit() and run.text[:1].isdigit()) + run.text
    elif abs(rise) > 0.4 * piece.size and not is_close:
        return ""
    return space + run.text


def _with_blanks_filled(runs: list[Piece]) -> list[Piece]:
    """A flattened form draws its values over the rows of underscores or dots that were left for them."""
    hosts = [run for run in runs if "___" in run.text or "....." in run.text][:_MAX_BLANKS]
    rows = sorted(runs, key=_Y) if hosts else []
    moved: set[Piece] = set()
    for host in hosts:
        start, end = (bisect_left(rows, host.y + n * host.size, key=_Y) for n in (-0.6, 0.2))
        over = [run for run in rows[start:end][:_MAX_BLANKS] if host.left - 1 < run.left < host.right - host.size]
        values = [run for run in over if run not in moved and not run.askew and not _BLANK.search(run.text)]
        if values and _BLANK.fullmatch(host.text):
            moved.add(host)  # it only underlines them
            continue
        blanks = list(_BLANK.finditer(host.text))
        filled = defaultdict(list)
        for value in sorted(values, key=attrgetter("left")):
            offset = len(host.text) * (value.left - host.left) / (host.right - host.left)
            filled[min(blanks, key=lambda blank: abs(sum(blank.span()) / 2 - offset))].append(value.text)
        for blank in reversed(blanks):
            if blank in filled:
                before, after = host.text[: blank.start()].rstrip(), host.text[blank.end() :]
                host.text = " ".join([before, *filled[blank]]).lstrip() + " " * after[:1].isalnum() + after
        moved.update(values)
    return [run for run in runs if run not in moved] if moved else runs


def _with_scripts_in_place(runs: list[Piece]) -> list[Piece]:
    """Raised text may be drawn long after the text that it follows."""
    strays = [run for before, run in pairwise(runs) if len(run.text) < 5 and _is_stray(before, run)]
    if not strays:
        return runs
    ending_at = defaultdict(list)
    for run in runs:
        ending_at[round(run.right)].append(run)
    after: dict[Piece, Piece] = {}
    for stray in strays[:_MAX_STRAYS]:
        for host in chain.from_iterable(ending_at[round(stray.left) + n] for n in (-1, 0, 1)):
            if stray.size < 0.9 * host.size and 0.15 * host.size < host.y - stray.y < 0.6 * host.size:
                if after.setdefault(host, stray) is stray:
                    stray.line, stray.space, stray.parted = host.line, "", False
                break
    moved = set(after.values())
    if moved & after.keys():
        return runs
    return [piece for run in runs if run not in moved for piece in (run, after.get(run)) if piece]


def _is_stray(before: Piece, run: Piece) -> bool:
    return run.y != before.y and (abs(run.y - before.y) > before.size or abs(run.left - before.right) > before.size)


def _with_stacked_fractions(runs: list[Piece]) -> list[Piece]:
    """Two numbers, one over the other and hard by the text of a line, become one run on that line."""
    kept: list[Piece] = []
    for place, below in enumerate(runs):
        above = kept[-1] if kept else below
        is_stacked = (
            0.6 * below.size < below.y - above.y < 1.6 * below.size
            and (above.text + below.text).isdecimal()
            and abs(above.centre - below.centre) < 0.1 * below.size
        )
        hosts = is_stacked and [
            run for run in (*kept[-2:-1], *runs[place + 1 : place + 2]) if _is_beside(run, above, below)
        ]
        if not hosts:
            kept.append(below)
            continue
        host = hosts[0]
        is_after = host.left < above.left
        if is_after and host.text[-1:].isalpha() and above.left - host.right < 0.15 * host.size:
            kept.append(below)  # a variable with an index and a power
            continue
        above.text = f"{above.text}/{below.text}"
        above.left, above.right = min(above.left, below.left), max(above.right, below.right)
        above.y, above.size, above.height, above.space = host.y, host.size, host.height, " "
        if is_after:
            above.line = host.line
    return kept


def _is_beside(run: Piece, above: Piece, below: Piece) -> bool:
    gap = max(above.left - run.right, run.left - above.right)
    return -1 < gap < _WIDE_GAP * run.size and above.y + 0.15 * run.size < run.y < below.y + 0.1 * run.size
