"""One spelling for a text and for the names that are looked up in it, with the way back to the text's offsets."""

import unicodedata
from functools import lru_cache

import regex

from .interfaces import Span
from .scripts import OPTIONAL_MARKS, with_one_nasal

# Folding would turn a Chinese sentence's comma into a decimal one.
_PIECE = regex.compile(r"(?P<kept>[!-~](?!\p{M})|(?<![０-９])，)|\s+|[〇零一二三四五六七八九]{4}(?=年)|\X")
_OPTIONAL = regex.compile(rf"[\p{{Cf}}{OPTIONAL_MARKS}\u0307]")
_VARIANTS = str.maketrans("أإآةёЁİʼ’٬٫،٪−‐‒॰ヶヵカケ", "اااهеЕI'''.;%---.かかかか")


def folded(text: str) -> tuple[str, list[Span]]:
    """The text with ASCII digits and single spaces, and for each character the span that it came from."""
    pieces = [(found["kept"] or _folded(found[0]), found.span()) for found in _PIECE.finditer(text)]
    return "".join(piece for piece, _ in pieces), [span for piece, span in pieces for _ in piece]


@lru_cache(maxsize=2**14)
def _folded(piece: str) -> str:
    if piece.isspace():
        return " "
    if len(piece) == 4 and piece.isnumeric():  # a year, as in 一九三二年
        return "".join(str(int(unicodedata.numeric(digit))) for digit in piece)
    if unicodedata.category(piece[0]) == "No" or piece == "⁻":  # ² and ½ must not join the digits before them
        return piece
    letters = with_one_nasal(_OPTIONAL.sub("", unicodedata.normalize("NFKC", piece)))
    return "".join(str(unicodedata.decimal(c)) if c.isdecimal() else c for c in letters).translate(_VARIANTS)
