"""The parts of a PDF's page. Positions are in points, with the text upright and y growing down the page."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from operator import attrgetter
from typing import Any, NamedTuple

# Raised text stands between these two until it is known to be a power or a footnote's mark.
RAISED, RAISED_END = "\ufdd0", "\ufdd1"
HYPHEN = "\ufffe"  # PDFium's mark for a hyphen at the end of a line
# Steps from one baseline to the next, in font sizes.
OVERLAP_STEP = 0.8  # nearer lines stand side by side, as those of cells that are centred in their row do
WRAP_STEP = 1.55  # the lines of a paragraph are no further apart
CAPTION = re.compile(r"(table|fig(ure|\.)?|chart|exhibit) ?[A-Z]?[\dIVX][\d.IVX]*([.:]| [-–—(]|$)", re.IGNORECASE)


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @classmethod
    def upright(cls, bounds: Sequence[float], turns: int) -> Box:
        """From PDF's left, bottom, right and top, on a page whose text is turned anticlockwise by quarter turns."""
        x1, y1 = upright(bounds[0], bounds[1], turns)
        x2, y2 = upright(bounds[2], bounds[3], turns)
        return cls(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))


def upright(x: Any, y: Any, turns: int) -> tuple[Any, Any]:
    """A point, or arrays of them."""
    return ((x, -y), (y, x), (-x, y), (-y, -x))[turns]


@dataclass(slots=True, eq=False)
class Piece:
    """Text on one baseline without a wide gap: a line of prose, or a line of a table's cell."""

    text: str
    left: float
    right: float
    y: float  # the baseline
    size: float
    height: float
    line: int  # the number of its line, as drawn
    order: int = 0
    space: str = " "  # what stands between it and the piece drawn before
    font: bytes = b""  # its name, unless it has several
    bold: bool = False
    monospaced: bool = False
    askew: bool = False  # it does not run the way of the page's text
    parted: bool = False  # no space was typed in the gap before it, on a page that has typed spaces
    starts_cell: bool = False  # however narrow the gap before it

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def first_word_width(self) -> float:
        """Roughly, with a space."""
        return (self.right - self.left) * (len(self.text.split(" ")[0]) + 1) / len(self.text)


class Role(Enum):
    BODY = auto()
    ROW = auto()  # of a table or a form
    NOTE = auto()
    MARGINAL = auto()  # apart at the top or the foot of its page


@dataclass(slots=True, eq=False)
class Line:
    text: str
    page: int
    pieces: list[Piece]
    y: float
    last_y: float  # a line that was joined at a hyphen ends lower than it starts
    size: float
    height: float
    role: Role = Role.BODY
    opens: bool = False  # it is known to start a paragraph
    cut_off: int = 0  # characters of its start that went to finish the sentence before

    @classmethod
    def of(cls, pieces: list[Piece], page: int) -> Line:
        first = main = pieces[0]
        text = first.text
        for piece in pieces[1:]:
            text += piece.space + piece.text
            if len(piece.text) > len(main.text):
                main = piece
        return cls(text, page, pieces, first.y, pieces[-1].y, main.size, main.height)

    @property
    def length(self) -> int:
        return len(self.text) + self.cut_off

    @property
    def left(self) -> float:
        return min(piece.left for piece in self.pieces)

    @property
    def right(self) -> float:
        return max(piece.right for piece in self.pieces)

    def as_row(self, text: str) -> Line:
        return Line(text, self.page, self.pieces, self.y, self.last_y, self.size, self.height, Role.ROW, opens=True)


def drawn_lines(pieces: Iterable[Piece], page: int) -> list[Line]:
    """The lines in the order of their pieces."""
    groups: list[list[Piece]] = []
    for piece in pieces:
        if groups and groups[-1][-1].line == piece.line:
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return [Line.of(group, page) for group in groups]


def level_rows(pieces: Iterable[Piece]) -> list[list[Piece]]:
    """The pieces that stand side by side, from the top down, in whatever order they were drawn."""
    rows: list[list[Piece]] = []
    for piece in sorted(pieces, key=attrgetter("y")):
        if rows and piece.y - rows[-1][0].y < 0.3 * piece.size:
            rows[-1].append(piece)
        else:
            rows.append([piece])
    for row in rows:
        row.sort(key=attrgetter("left"))
    return rows


def median(values: Iterable[float]) -> float:
    ordered = sorted(values)
    return ordered[len(ordered) // 2] if ordered else 0.0
