"""Struck-out text. A PDF does not name it: it draws a line over the characters, or lays an annotation on them."""

import re
from collections.abc import Callable, Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .characters import Floats
from .drawing import Drawing
from .lines import RAISED, RAISED_END, Box, Line, Piece

STRUCK = "\ufdd2"  # it holds such a character's place while runs are joined, where a gap would start a column
_STRETCH = re.compile(f"{STRUCK}(?: *+{STRUCK})*+")
_WORD_GOES_ON = re.compile(r"\S?\w")
_DASH_GAP = 12  # in points. Strokes that are closer, on one level, may be the dashes of a long line
_SNAP = 3.5  # how far, in points, a rule may have moved when it was merged with others

# In font sizes:
_LOWEST, _HIGHEST = 0.1, 0.55  # over the baseline. An underline is below, and the bar of a root or a fraction above
_THICKEST = 0.3  # a highlight is thicker
_SCRIPT = 0.6  # how far a script's baseline is from its line's
_ROUNDING, _SPACE, _SPACES = 0.03, 0.3, 0.7  # by which a line may miss the end of its text
# As shares of the width of the characters:
_OVERSHOOT, _DRIFT = 0.15, 0.03  # by which a line that was drawn by eye may be too long, or too short


class Glyphs(NamedTuple):
    """The characters of a page that are not white space."""

    text: str  # the whole page's
    places: NDArray[np.intp]  # their offsets in it
    left: Floats
    top: Floats
    right: Floats
    bottom: Floats
    placing: Callable[[NDArray[np.intp]], tuple[Floats, Floats, NDArray[np.bool_]]]  # baselines, sizes, askew


class Cut(NamedTuple):
    """What was struck out in a piece, and between it and the next."""

    characters: int  # on the piece's own line
    last_y: float


def find_struck(glyphs: Glyphs, drawing: Drawing) -> NDArray[np.intp]:
    """The offsets of the struck-out characters. The lines that strike them are taken out of the drawing's rules."""
    x, y = (glyphs.left + glyphs.right) / 2, (glyphs.top + glyphs.bottom) / 2
    struck = np.zeros(len(x), bool)
    for box in drawing.struck_boxes:
        struck |= (box.left < x) & (x < box.right) & (box.top < y) & (y < box.bottom)
    starts, tops, ends, bottoms = np.array(drawing.rules).reshape(-1, 4).T
    is_rule = np.ones(len(starts), bool)
    for level, dashes in _lines(drawing.strokes):
        left, right = dashes[0].left, max(dash.right for dash in dashes)
        crossed = np.flatnonzero((left < x) & (x < right) & (glyphs.top < level) & (level < glyphs.bottom))
        if not len(crossed):
            continue
        baselines, sizes, askew = glyphs.placing(crossed)
        rise, thickness = (baselines - level) / sizes, (dashes[0].bottom - dashes[0].top) / sizes
        through = (rise > _LOWEST) & (rise < _HIGHEST) & (thickness < _THICKEST) & ~askew
        baseline, size = baselines[through.argmax()], sizes[through.argmax()]
        own = crossed[abs(baselines - baseline) < _SCRIPT * size]  # a font's boxes may reach over from another line
        if through.sum() > len(own) / 2 and _fits(left, right, glyphs, own, size):
            is_script = (abs(y - level) < _SCRIPT * size) & (glyphs.bottom - glyphs.top > size / 2)
            own = np.union1d(own, np.flatnonzero(is_script))
            for dash in dashes:
                struck[own[(dash.left < x[own]) & (x[own] < dash.right)]] = True
            is_level = (tops == bottoms) & (abs(tops - level) < _SNAP)
            is_rule &= ~(is_level & (starts > left - _SNAP) & (ends < right + _SNAP))
    drawing.rules = list(compress(drawing.rules, is_rule))
    return glyphs.places[struck]


def _lines(strokes: list[Box]) -> Iterator[tuple[float, list[Box]]]:
    """The strokes that follow one another on one level, with that level."""
    dashes: list[Box] = []
    level = end = 0.0
    for own_level, stroke in sorted((round(stroke.top + stroke.bottom) / 2, stroke) for stroke in strokes):
        if dashes and (own_level != level or stroke.left > end + _DASH_GAP):
            yield level, dashes
            dashes = []
        level, end = own_level, max(end, stroke.right) if dashes else stroke.right
        dashes.append(stroke)
    if dashes:
        yield level, dashes


def _fits(left: float, right: float, glyphs: Glyphs, own: NDArray[np.intp], size: float) -> bool:
    """Whether the line starts and ends with these characters, unlike a gridline or a curve that runs over a label."""
    first, last = glyphs.left[own].min(), glyphs.right[own].max()
    width = (glyphs.right[own] - glyphs.left[own]).sum()
    is_sparse = width < (last - first) / 2  # as a table's row is, but also the labels along a gridline
    start, end = glyphs.places[own[0]], glyphs.places[own[-1]] + 1
    ends = (first - left, glyphs.text[max(0, start - 2) : start][::-1]), (right - last, glyphs.text[end : end + 2])
    error = _ROUNDING * size + _DRIFT * width
    for overhang, beyond in ends:
        if _WORD_GOES_ON.match(beyond):
            fits = abs(overhang) < error and not is_sparse
        else:
            most = _SPACE * size if is_sparse else _SPACES * size + _OVERSHOOT * width
            fits = -_SPACE * size / 2 - error < overhang < most
        if not fits:
            return False
    return True


def without_struck(pieces: list[Piece]) -> tuple[list[Piece], dict[Piece, Cut]]:
    kept: list[Piece] = []
    cuts: dict[Piece, Cut] = {}
    for piece in pieces:
        length = len(piece.text)
        if STRUCK not in piece.text:
            kept.append(piece)
            continue
        piece.text = " ".join(_STRETCH.sub("", piece.text).replace(RAISED + RAISED_END, "").split())
        if piece.text:
            kept.append(piece)
        if kept:
            earlier = cuts[kept[-1]].characters if kept[-1] in cuts else 0
            cuts[kept[-1]] = Cut(earlier + (length - len(piece.text)) * (piece.line == kept[-1].line), piece.y)
    return kept, cuts


def close_up(lines: list[Line], cuts: dict[Piece, Cut]) -> None:
    """Give the lines their full extent, so that a sentence goes on past what was struck out of it."""
    for line in lines:
        for cut in filter(None, map(cuts.get, line.pieces)):
            line.cut_off += cut.characters
            line.last_y = cut.last_y
