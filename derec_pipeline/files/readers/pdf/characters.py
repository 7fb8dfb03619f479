"""What PDFium knows of many characters of a page at once, as arrays.

Its functions take one character each. They cost a fraction as much when ctypes has no types of arguments to check.
"""

import ctypes
import math
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

from .lines import HYPHEN

Floats = NDArray[np.floating[Any]]
_POINTER = ctypes.c_void_p.from_param
_NAME_BYTES = 96
_LEFT_OUT = [0x03, 0x93, 0x94, 0x96, 0x97, 0x98]  # control codes


class Characters:
    def __init__(self, text_page: Any) -> None:
        self._address = _POINTER(ctypes.cast(text_page, ctypes.c_void_p).value)
        self.count: int = pdfium.FPDFText_CountChars(text_page)

    def turns(self) -> int:
        """By how many quarter turns most of the text is turned anticlockwise."""
        sample = list(range(0, self.count, self.count // 15 + 1))
        drawn = [index for index, added in zip(sample, self.are_added(sample), strict=True) if not added]
        angles = Counter(round(angle / (math.pi / 2)) for angle in self._angles(drawn) if math.isfinite(angle))
        return -angles.most_common(1)[0][0] % 4 if angles else 0

    def aligned(self, text: str) -> tuple[str, NDArray[np.intp]]:
        """The page's text, and the index of the character at each of its offsets.

        PDFium counts some characters that it leaves out of the text, and some others twice. Then it is spelled anew.
        """
        if len(text) == self.count and len(text.encode("utf-16-le", "replace")) == 2 * len(text):
            return text, np.arange(self.count)
        codes = np.array(self._each(by_address("FPDFText_GetUnicode"), range(self.count)), np.int64)
        is_high, is_low = codes >> 10 == 0x36, codes >> 10 == 0x37
        pairs = np.flatnonzero(is_high[:-1] & is_low[1:])
        codes[pairs] = 0x10000 + ((codes[pairs] & 0x3FF) << 10) + (codes[pairs + 1] & 0x3FF)
        marks = np.flatnonzero(codes == 2)
        codes[marks] = ord(HYPHEN) * (np.array(self._each(by_address("FPDFText_IsHyphen"), marks.tolist())) == 1)
        kept = np.flatnonzero((codes > 0) & (codes < 0x110000) & (codes >> 11 != 0x1B) & ~np.isin(codes, _LEFT_OUT))
        return codes[kept].astype("<u4").tobytes().decode("utf-32-le"), kept

    def are_added(self, indexes: list[int]) -> list[bool]:
        """Whether PDFium put them in, as it does a space for a gap."""
        return [added == 1 for added in self._each(by_address("FPDFText_IsGenerated"), indexes)]

    def objects(self, indexes: list[int]) -> list[int]:
        """The address of the text object that draws each."""
        return self._each(by_address("FPDFText_GetTextObject", ctypes.c_void_p), indexes)

    def boxes(self, indexes: list[int]) -> Floats:
        """Rows of left, top, right and bottom."""
        boxes = np.zeros((len(indexes), 4), np.float32)
        self._each(by_address("FPDFText_GetLooseCharBox"), indexes, _addresses(boxes))
        return _finite(boxes.T)

    def origins(self, indexes: list[int]) -> Floats:
        """Rows of x and y."""
        origins = np.zeros((2, len(indexes)), np.float64)
        self._each(by_address("FPDFText_GetCharOrigin"), indexes, _addresses(origins[0]), _addresses(origins[1]))
        return _finite(origins)

    def matrices(self, indexes: list[int]) -> Floats:
        """Rows of a, b, c, d, e and f."""
        matrices = np.zeros((len(indexes), 6), np.float32)
        self._each(by_address("FPDFText_GetMatrix"), indexes, _addresses(matrices))
        return _finite(matrices.T)

    def font_sizes(self, indexes: list[int]) -> Floats:
        return _finite(np.array(self._each(by_address("FPDFText_GetFontSize", ctypes.c_double), indexes)))

    def font_names(self, indexes: list[int]) -> list[bytes]:
        names = np.zeros(len(indexes), f"S{_NAME_BYTES}")
        room = repeat(ctypes.c_ulong.from_param(_NAME_BYTES))
        self._each(by_address("FPDFText_GetFontInfo"), indexes, _addresses(names), room, repeat(None))
        return list(names.tolist())

    def _angles(self, indexes: list[int]) -> list[float]:
        return self._each(by_address("FPDFText_GetCharAngle", ctypes.c_float), indexes)

    def _each(self, function: Callable[..., Any], *arguments: Iterable[Any]) -> list[Any]:
        return list(map(function, repeat(self._address), *arguments))


@cache
def by_address(name: str, result: Any = ctypes.c_int, *arguments: Any) -> Any:
    """PDFium's function, with these plain types. It keeps the GIL, as releasing that costs more than the call."""
    address = ctypes.cast(getattr(pdfium, name), ctypes.c_void_p).value
    return ctypes.PYFUNCTYPE(result, *arguments)(address or 0)


def _addresses(rows: NDArray[Any]) -> Iterable[Any]:
    start = rows.ctypes.data
    return map(_POINTER, range(start, start + rows.nbytes, rows.strides[0] or 1))


def _finite(values: Floats) -> Floats:
    """A damaged file may place its text anywhere."""
    return np.where(abs(values) < 1e7, values, 0)
