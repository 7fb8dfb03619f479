"""A PDF page's characters, as runs that share a baseline and a font."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..symbol_font import from_symbol_font
from .characters import Characters, Floats
from .drawing import Drawing
from .lines import HYPHEN, Box, Piece, upright
from .strikes import STRUCK, Glyphs, find_struck

MAX_PAGE_CHARS = 60_000
MAX_PAGE_RUNS = 10_000
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi|cmbx|sfbx|TB$", re.IGNORECASE)
_MONOSPACED = re.compile(rb"courier|mono|consol|menlo|typewriter|nimbusmon|tt\d*$", re.IGNORECASE)
_SYMBOL = re.compile(rb"(\w+\+)?(symbol|opensymbol|standardsym)", re.IGNORECASE)
_PRIVATE = re.compile(r"[\uf020-\uf0ff]+|^[a-zA-Z](?![a-zA-Z])")  # the font has no Latin letters, so one is a bare code
# A font that stands in for Symbol may have any name.
_SIGN = re.compile("[\uf061-\uf067\uf06d\uf070\uf073\uf044\uf057\uf0a3\uf0b0\uf0b1\uf0b3\uf0b4]")
_DINGBATS = re.compile(rb"ding|awesome|icon", re.IGNORECASE)
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\0": "", "\x02": HYPHEN})


def read_runs(characters: Characters, text: str, turns: int, drawing: Drawing) -> list[Piece] | None:
    """None if there are too many, or if the text runs down the page a character at a time."""
    if characters.count > MAX_PAGE_CHARS:
        return None
    text, indexes = characters.aligned(text)
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    is_space = (codes == 32) | (codes == 13) | (codes == 10) | (codes == 9) | (codes == 0xA0)
    places = np.flatnonzero(~is_space & (codes > 0))
    if not len(places):
        return []
    indexes = indexes[places]
    x1, y1, x2, y2 = characters.boxes(indexes.tolist())
    left, top, right, bottom = ((x1, -y1, x2, -y2), (y2, x1, y1, x2), (-x2, y2, -x1, y1), (-y1, -x2, -y2, -x1))[turns]
    height = bottom - top

    def placing(chosen: NDArray[np.intp]) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        return _placing(characters, indexes[chosen].tolist(), height[chosen], turns)

    if drawing.strokes or drawing.struck_boxes:
        shown = codes.copy()
        shown[find_struck(Glyphs(text, places, left, top, right, bottom, placing), drawing)] = ord(STRUCK)
        text = shown.tobytes().decode("utf-32-le")
    line = np.searchsorted(np.flatnonzero((codes == 10) | (codes == ord(HYPHEN))), places)
    gap = np.maximum(left[1:] - right[:-1], left[:-1] - right[1:])
    shift = np.maximum(abs(np.diff(top)), abs(np.diff(bottom)))
    spaces = np.flatnonzero(codes[places[1:] - 1] == 32)[:400:20] + 1
    types_spaces = not all(characters.are_added((indexes[spaces] - 1).tolist()))
    least_gap = np.minimum((0.35 if types_spaces else 0.65) * height[1:], 7)
    breaks = shift > np.minimum(0.15 * height[1:], 1.5)
    # In some fonts the box follows a letter's tail, so there the baseline itself is looked up.
    doubtful = np.flatnonzero(breaks & (abs(np.diff(top)) < 0.01))
    if len(doubtful):
        before, after = (_baselines(characters, indexes[doubtful + n].tolist(), turns) for n in (0, 1))
        breaks[doubtful] = abs(after - before) > 0.1
    breaks |= (np.diff(line) > 0) | (gap > least_gap)
    breaks |= np.diff((codes[places] >> 8) == 0xF0)  # private codes mean what their font says
    starts_cell = np.zeros(len(places), bool)
    if drawing.texts and (np.diff(line)[gap > least_gap] == 0).any():  # a table has some wide gaps too
        narrow = np.flatnonzero((gap > 0.18 * height[1:]) & (gap < 0.7 * height[1:]) & (np.diff(line) == 0))
        starts_cell[narrow + 1] = _lack_spaces(characters, indexes[narrow], indexes[narrow + 1], drawing.texts)
        breaks |= starts_cell[1:]
    if drawing.rules:
        breaks |= _ruled_off(drawing.rules, (left + right) / 2, (top + bottom) / 2, np.where(breaks, 0, gap))
    firsts = np.flatnonzero(np.concatenate([[True], breaks]))
    if len(firsts) > MAX_PAGE_RUNS:
        return None
    lasts = np.append(firsts[1:], len(places)) - 1
    starts, chosen, heights = places[firsts], indexes[firsts].tolist(), height[(firsts + lasts) // 2]
    texts = [text[start:end] for start, end in zip(starts.tolist(), (places[lasts] + 1).tolist(), strict=True)]
    if sum(len(run) == 1 and "\u3000" <= run != STRUCK for run in texts) > len(places) / 2:
        return None
    baselines, sizes, askew = _placing(characters, chosen, heights, turns)
    edges = np.minimum.reduceat(left, firsts), np.maximum.reduceat(right, firsts)
    columns = (column.tolist() for column in (*edges, baselines, sizes, heights, line[firsts]))
    runs = list(map(Piece, texts, *columns))
    spaced = is_space[starts - 1].tolist()
    added = characters.are_added([index - 1 for index in chosen]) if types_spaces else [False] * len(runs)
    details = zip(runs, characters.font_names(chosen), spaced, added, askew.tolist(), strict=True)
    for run, font, has_space, is_added, is_askew in details:
        run.font = font
        run.bold, run.monospaced, is_symbol = _style(font)
        run.space, run.parted, run.askew = " " * has_space, has_space and is_added, is_askew
        if is_symbol or not run.text.isascii() or not run.text.isprintable():
            run.text = _meant(run.text, font, is_symbol)
    for place in np.flatnonzero(starts_cell[firsts]).tolist():
        runs[place].starts_cell = True
    return runs


def _lack_spaces(
    characters: Characters, before: NDArray[np.intp], after: NDArray[np.intp], texts: list[int]
) -> NDArray[np.bool_]:
    """By default a browser sets a table's cells no further apart than words, but it draws no space between them.

    PDFium also reports a space as added where it was drawn as an object of its own.
    """
    lacking = np.array(characters.are_added((after - 1).tolist()), bool)
    if lacking.any():
        neighbours = set(pairwise(texts))
        pairs = zip(*(characters.objects(side[lacking].tolist()) for side in (before, after)), strict=True)
        lacking[lacking.copy()] = [pair in neighbours for pair in pairs]
    return lacking


def whole_lines(text: str) -> Iterator[Piece]:
    """PDFium's own lines, for a page that is too crowded to lay out."""
    for number, line in enumerate(text.split("\n")):
        shown = line.strip().translate(_LIGATURES)
        if shown:
            yield Piece(shown, 0, 0, 12.0 * number, 10, 10, number, number)


def _placing(
    characters: Characters, indexes: list[int], heights: Floats, turns: int
) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """Each character's baseline and size, and whether it runs another way than the page's text."""
    a, b, c, d, _, _ = characters.matrices(indexes)
    along, across = upright(a, b, turns)
    sizes = abs(characters.font_sizes(indexes)) * np.hypot(c, d)
    sizes = np.where((heights / 4 < sizes) & (sizes < heights * 4), sizes, heights)  # a Type 3 font has its own scale
    return _baselines(characters, indexes, turns), np.maximum(sizes, 1), abs(across) > 0.2 * along


def _baselines(characters: Characters, indexes: list[int], turns: int) -> Floats:
    x, y = characters.origins(indexes)
    baselines: Floats = upright(x, y, turns)[1]
    return baselines


def _meant(text: str, font: bytes, is_symbol: bool) -> str:
    if is_symbol:
        return _PRIVATE.sub(lambda found: from_symbol_font(found[0]), text)
    if _SIGN.fullmatch(text) and not _DINGBATS.search(font):
        return from_symbol_font(text)
    return text.translate(_LIGATURES)


@lru_cache(256)
def _style(font: bytes) -> tuple[bool, bool, bool]:
    return bool(_BOLD.search(font)), bool(_MONOSPACED.search(font)), bool(_SYMBOL.match(font))


def _ruled_off(rules: list[Box], x: Floats, y: Floats, gap: Floats) -> NDArray[np.bool_]:
    """Which characters have an upright rule between them and the next, however narrow the gap."""
    crossed = np.zeros(len(gap), bool)
    walls = np.array([rule for rule in rules if rule.left == rule.right]).reshape(-1, 4)
    spaced = np.flatnonzero(gap > 1.5)
    if len(walls) * len(spaced) < 5_000_000:
        before, after, level = x[spaced, None], x[spaced + 1, None], y[spaced, None]
        between = (before < walls[:, 0]) & (walls[:, 0] < after) & (walls[:, 1] < level) & (level < walls[:, 3])
        crossed[spaced] = between.any(axis=1)
    return crossed
