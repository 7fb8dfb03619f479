"""A PDF page's characters, as runs that share a baseline and a font."""

from __future__ import annotations

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice, repeat
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

from .pdf_lines import HYPHEN, Box, Piece, upright
from .symbol_font import from_symbol_font

MAX_PAGE_CHARS = 60_000
MAX_PAGE_RUNS = 10_000
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi|cmbx|sfbx|TB$", re.IGNORECASE)
_MONOSPACED = re.compile(rb"courier|mono|consol|menlo|typewriter|nimbusmon|tt\d*$", re.IGNORECASE)
_SYMBOL = re.compile(rb"(\w+\+)?(symbol|opensymbol|standardsym)", re.IGNORECASE)
_PRIVATE = re.compile(r"[\uf020-\uf0ff]+|^[a-zA-Z](?![a-zA-Z])")  # the font has no Latin letters, so one is a bare code
# A font that stands in for Symbol may have any name. At a line's start these are more likely bullets.
_SIGN = re.compile("[\uf061-\uf07a\uf044\uf057\uf0a3\uf0b0\uf0b1\uf0b3\uf0b4]")
_DINGBATS = re.compile(rb"ding|awesome|icon", re.IGNORECASE)
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\0": "", "\x02": HYPHEN})
_SPACES = [0, 9, 10, 13, 32, 0xA0]


def page_turns(text_page: Any, count: int) -> int:
    """By how many quarter turns most of the text is turned anticlockwise."""
    indexes = (index for index in range(0, count, count // 15 + 1) if not pdfium.FPDFText_IsGenerated(text_page, index))
    angles = Counter(round(pdfium.FPDFText_GetCharAngle(text_page, index) / (math.pi / 2)) for index in indexes)
    return -angles.most_common(1)[0][0] % 4 if angles else 0


class Glyphs:
    def __init__(self, text_page: Any, text: str, turns: int) -> None:
        self._page = text_page
        self._text = text
        self._turns = turns
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._matrix = pdfium.FS_MATRIX()
        self._font = ctypes.create_string_buffer(128)
        spaces = [found.start() for found in islice(re.finditer(" ", text), 0, 400, 20)]
        self._types_spaces = any(not pdfium.FPDFText_IsGenerated(text_page, index) for index in spaces)
        self._least_gap = 0.35 if self._types_spaces else 0.65  # in heights of a line

    def runs(self, rules: list[Box], limit: int) -> list[Piece] | None:
        """None if there are more than the limit, or if the text runs down the page a character at a time."""
        if len(self._text) > MAX_PAGE_CHARS:
            return None
        codes = np.frombuffer(self._text.encode("utf-32-le", "replace"), np.uint32)
        places = np.flatnonzero(~np.isin(codes, _SPACES))
        if not len(places):
            return []
        indexes = self._indexes(codes, places)
        left, top, right, bottom = self._boxes(indexes)
        line = np.cumsum((codes == 10) | (np.roll(codes, 1) == ord(HYPHEN)))[places]
        height = bottom - top
        gap = np.maximum(left[1:] - right[:-1], left[:-1] - right[1:])
        shift = np.maximum(abs(np.diff(top)), abs(np.diff(bottom)))
        breaks = (np.diff(line) > 0) | (gap > np.minimum(self._least_gap * height[1:], 7)) | (shift > 0.7)
        breaks |= np.diff((codes[places] >> 8) == 0xF0)  # private codes mean what their font says
        if rules:
            breaks |= _ruled_off(rules, (left + right) / 2, (top + bottom) / 2, gap)
        firsts = np.flatnonzero(np.concatenate([[True], breaks]))
        if len(firsts) > min(limit, MAX_PAGE_RUNS):
            return None
        lasts = np.append(firsts[1:], len(places)) - 1
        columns = (
            places[firsts],
            places[lasts] + 1,
            indexes[firsts],
            np.minimum.reduceat(left, firsts),
            np.maximum.reduceat(right, firsts),
            height[(firsts + lasts) // 2],
            line[firsts],
        )
        runs = [self._run(*values) for values in zip(*(column.tolist() for column in columns), strict=True)]
        is_vertical = sum(len(run.text) == 1 and run.text >= "\u3000" for run in runs) > len(places) / 2
        return None if is_vertical else runs

    def whole_lines(self) -> Iterator[Piece]:
        """PDFium's own lines, for a page that is too crowded to lay out."""
        for number, line in enumerate(self._text.split("\n")):
            shown = line.strip().translate(_LIGATURES)
            if shown:
                yield Piece(shown, 0, 0, 12.0 * number, 10, 10, number, number)

    def _indexes(self, codes: NDArray[np.uint32], places: NDArray[np.intp]) -> NDArray[np.intp]:
        """PDFium counts in UTF-16, and counts some characters that it leaves out of the text."""
        is_pair = codes > 0xFFFF
        units: NDArray[np.intp] = places + (np.cumsum(is_pair) - is_pair)[places]
        if len(codes) + is_pair.sum() == pdfium.FPDFText_CountChars(self._page):
            return units
        find = _quick("FPDFText_GetCharIndexFromTextIndex", 2)
        return np.fromiter(map(find, repeat(self._address()), units.tolist()), np.intp)

    def _address(self) -> int | None:
        return ctypes.cast(self._page, ctypes.c_void_p).value

    def _boxes(self, indexes: NDArray[np.intp]) -> tuple[NDArray[np.float32], ...]:
        boxes = np.zeros((len(indexes), 4), np.float32)
        addresses = range(boxes.ctypes.data, boxes.ctypes.data + boxes.nbytes, boxes.strides[0])
        list(map(_quick("FPDFText_GetLooseCharBox", 3), repeat(self._address()), indexes.tolist(), addresses))
        x1, y1, x2, y2 = np.nan_to_num(boxes, posinf=0, neginf=0).T
        return ((x1, -y1, x2, -y2), (y2, x1, y1, x2), (-x2, y2, -x1, y1), (-y1, -x2, -y2, -x1))[self._turns]

    def _run(self, start: int, end: int, index: int, left: float, right: float, height: float, line: int) -> Piece:
        page, matrix = self._page, self._matrix
        pdfium.FPDFText_GetCharOrigin(page, index, self._x, self._y)
        pdfium.FPDFText_GetMatrix(page, index, matrix)
        self._font.value = b""
        pdfium.FPDFText_GetFontInfo(page, index, self._font, len(self._font), None)
        _, y = upright(self._x.value, self._y.value, self._turns)
        along, across = upright(matrix.a, matrix.b, self._turns)
        size = abs(pdfium.FPDFText_GetFontSize(page, index)) * math.hypot(matrix.c, matrix.d)
        if not height / 4 < size < height * 4:  # a Type 3 font has a scale of its own
            size = height
        bold, monospaced, is_symbol = _style(self._font.value)
        text = self._text[start:end]
        if not text.isascii() or not text.isprintable():
            text = text.translate(_LIGATURES)
        if is_symbol:
            text = _PRIVATE.sub(lambda found: from_symbol_font(found[0]), text)
        elif _SIGN.fullmatch(text) and not _DINGBATS.search(self._font.value) and self._text[start - 1] not in "\n":
            text = from_symbol_font(text) if start else text
        space = " " if self._text[start - 1 : start].isspace() else ""
        askew = abs(across) > 0.2 * along
        parted = self._types_spaces and bool(space) and pdfium.FPDFText_IsGenerated(page, index - 1) == 1
        return Piece(text, left, right, y, max(size, 1), height, line, 0, space, bold, monospaced, askew, parted)


@cache
def _quick(name: str, arguments: int) -> Any:
    """PDFium's function with plain integers for arguments, which halves the cost of a call for each character."""
    address = ctypes.cast(getattr(pdfium, name), ctypes.c_void_p).value
    types = [ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p][:arguments]
    return ctypes.PYFUNCTYPE(ctypes.c_int, *types)(address or 0)


@lru_cache(256)
def _style(font: bytes) -> tuple[bool, bool, bool]:
    return bool(_BOLD.search(font)), bool(_MONOSPACED.search(font)), bool(_SYMBOL.match(font))


def _ruled_off(
    rules: list[Box], x: NDArray[np.float32], y: NDArray[np.float32], gap: NDArray[np.float32]
) -> NDArray[np.bool_]:
    """Which characters have an upright rule between them and the next, however narrow the gap."""
    crossed = np.zeros(len(gap), bool)
    walls = np.array([rule for rule in rules if rule.left == rule.right]).reshape(-1, 4)
    spaced = np.flatnonzero(gap > 1.5)
    if len(walls) * len(spaced) < 5_000_000:
        before, after, level = x[spaced, None], x[spaced + 1, None], y[spaced, None]
        between = (before < walls[:, 0]) & (walls[:, 0] < after) & (walls[:, 1] < level) & (level < walls[:, 3])
        crossed[spaced] = between.any(axis=1)
    return crossed
