"""Which text on a PDF's page is the label of which field of its form."""

from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter

from ..article import ends_sentence
from ..notation import without_stops
from .fields import Field
from .lines import Box, Piece

LEFT, RIGHT = -1, 1
_Y = attrgetter("y")
_MAX_NEAR = 200  # pieces in one band of a page


class Labels:
    """A piece that was taken as a label is not offered again."""

    def __init__(self, pieces: list[Piece], fields: list[Field]) -> None:
        self.taken: set[Piece] = set()
        self._pieces = sorted(pieces, key=_Y)
        middles = [(field, (field.box.top + field.box.bottom) / 2) for field in fields]
        self.neighbours: dict[Field, list[Field]] = {
            field: [other for other, middle in middles if top < middle < bottom and other is not field]
            for field in fields
            for _, top, _, bottom in [field.box]
        }

    def level_with(self, box: Box) -> list[Piece]:
        near = self._between(box.top - 2, box.bottom + 12)
        return [piece for piece in near if box.top - 2 < piece.y - 0.3 * piece.size < box.bottom + 2]

    def nearest(self, box: Box, side: int) -> Piece | None:
        """Of the lines of a wrapped label, the first."""
        if side == LEFT:
            before = [piece for piece in self.level_with(box) if piece.centre < box.left]
            return min(before, key=lambda piece: (-round(piece.right / 8), piece.y), default=None)
        after = [piece for piece in self.level_with(box) if piece.centre > box.right]
        return min(after, key=lambda piece: (round(piece.left / 8), piece.y), default=None)

    def beside(self, field: Field, side: int) -> Piece | None:
        """The nearest piece on that side, unless another field is nearer."""
        piece = self.nearest(field.box, side)
        if not piece:
            return None
        low, high = sorted([piece.centre, field.box.centre])
        return None if any(low < other.box.centre < high for other in self.neighbours[field]) else piece

    def above(self, box: Box, reach: float = 1.6, slack: float = 6) -> Piece | None:
        """`reach` is how far up it may be, in font sizes, and `slack` how far to the left it may start."""
        near = [piece for piece in self._between(box.top - 50, box.top + 2) if box.top - piece.y < reach * piece.size]
        over = [piece for piece in near if box.left - slack < piece.left < box.right or _is_over(piece, box)]
        return max(over, key=lambda piece: (piece.y, -piece.left), default=None)

    def below(self, box: Box) -> Piece | None:
        for piece in self._between(box.bottom, box.bottom + 20):
            is_caption = len(piece.text) < 20 or not ends_sentence(piece.text)
            if is_caption and piece.y - box.bottom < 1.5 * piece.size and _is_over(piece, box):
                return piece
        return None

    def take(self, label: Piece | None) -> str:
        """The label's text, with its other lines if it is wrapped."""
        if not label:
            return ""
        near = self._between(label.y - 40, label.y + 40)
        column = [piece for piece in near if abs(piece.left - label.left) < 2 or abs(piece.right - label.right) < 1]
        parts = [label]
        for piece in sorted(column, key=lambda piece: abs(piece.y - label.y)):
            if _wraps(parts[-1], piece):
                parts.append(piece)
            elif _wraps(piece, parts[0]):
                parts.insert(0, piece)
        self.taken.update(parts)
        text = " ".join(piece.text for piece in parts)
        return without_stops(text) if len(text) < 80 else text.rstrip(".?: ")

    def _between(self, top: float, bottom: float) -> Sequence[Piece]:
        start, end = (bisect_left(self._pieces, y, key=_Y) for y in (top, bottom))
        near = self._pieces[start : min(end, start + _MAX_NEAR)]
        return [piece for piece in near if piece.text and piece not in self.taken]


def _is_over(piece: Piece, box: Box) -> bool:
    return box.left < piece.centre < box.right


def _wraps(line: Piece, below: Piece) -> bool:
    return 0 < below.y - line.y < 1.4 * line.size and below.text[0].islower() and not ends_sentence(line.text)
