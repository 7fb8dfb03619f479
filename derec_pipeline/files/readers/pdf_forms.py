"""The values of a filled form, each written in one sentence with its label."""

import re
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from .article import ends_sentence
from .pdf_cells import without_stops
from .pdf_fields import Field
from .pdf_lines import Box, Line, Piece, drawn_lines

_BLANK = re.compile(r"[_.…]{3,}")
_MAX_PAIRS = 400_000  # of a field and a piece, on a page


def form_lines(pieces: list[Piece], fields: list[Field], page: int) -> list[Line]:
    """The page's lines. Values that are in a sentence or a table join its pieces, and the rest become rows."""
    if not any(field.value if field.ticked is None else field.ticked for field in fields):
        return drawn_lines(pieces, page)
    form = _Form(pieces, fields)
    texts = [field for field in form.fields if field.ticked is None and not form.fill_in(field)]
    form.label_buttons([field for field in form.fields if field.ticked is not None])
    form.label_texts(texts)
    kept = [piece for piece in pieces if piece not in form.used and piece.text]
    for piece in [*form.cells, *form.rows]:
        earlier = (n + 1 for n, other in enumerate(kept) if _comes_before(other, piece))
        kept.insert(max(earlier, default=0), piece)
    for order, piece in enumerate(kept):
        piece.order = order
    rows = set(form.rows)
    return [line.as_row(line.text) if line.pieces[0] in rows else line for line in drawn_lines(kept, page)]


def _comes_before(piece: Piece, other: Piece) -> bool:
    return piece.y < other.y - 4 or (piece.y < other.y + 4 and piece.left <= other.left)


def _is_level(piece: Piece, box: Box) -> bool:
    return box.top - 2 < piece.y - 0.3 * piece.size < box.bottom + 2


class _Form:
    def __init__(self, pieces: list[Piece], fields: list[Field]) -> None:
        self.fields = sorted(fields, key=lambda field: (round(field.box.top / 4), field.box.left))
        self.pieces = pieces if len(pieces) * len(fields) < _MAX_PAIRS else []
        self.used: set[Piece] = set()
        self.rows: list[Piece] = []
        self.cells: list[Piece] = []
        self._level = {
            field: [o for o in fields if o is not field and o.box.top < _middle(field.box) < o.box.bottom]
            for field in fields
        }

    def fill_in(self, field: Field) -> bool:
        """Write the value into its blank, if the field stands within a line's words."""
        box = field.box
        for piece in self.pieces:
            if _is_level(piece, box) and piece.left < (box.left + box.right) / 2 < piece.right:
                blank = _BLANK.search(piece.text)
                if not blank:
                    continue
                before, after = piece.text[: blank.start()].strip(), piece.text[blank.end() :].strip()
                if before and after:
                    is_label = ":" in after and before.endswith(":")
                    piece.text = f"{before} {field.value or '–'}{';' * is_label}{' ' * after[0].isalnum()}{after}"
                    return True
                piece.text = before or after
                piece.left, piece.right = (piece.left, box.left) if before else (box.right, piece.right)
        left, right = self._beside(field, -1), self._beside(field, 1)
        if left and right and field.value and left.line == right.line and not left.text.endswith(":"):
            carries_on = right.text[0].islower() or right.text[0] in ".,;"
            if carries_on and right.left - box.right < 2 * right.size and len(f"{left.text} {right.text}".split()) > 5:
                left.text += f" {field.value}{' ' * right.text[0].isalnum()}"
                left.right, right.space = right.left, ""
                return True
        return False

    def label_texts(self, fields: list[Field]) -> None:
        labels = {field: self._beside(field, -1) for field in fields}
        unlabelled = [field for field in fields if not labels[field]]
        for field in fields:
            if self._is_in_table(field, unlabelled):
                self._add(self.cells, field.value, field, labels[field])
                continue
            label, above = labels[field], self._above(field)
            if label in self.used or (label and above and self._suits_better(above, label, field)):
                label = None
            right = self._beside(field, 1)
            is_free = right and right not in labels.values() and right.left - field.box.right < 2 * right.size
            label = label or above or (right if is_free else None) or self._below(field)
            if field.value:
                name = self._take(label) or field.name
                unit = (
                    f" {self._take(right)}" if is_free and right and right is not label and len(right.text) < 16 else ""
                )
                self._add(self.rows, f"{name}: {field.value}{unit}", field, label)
            elif label:
                self._add(self.rows, self._take(label), field, label)

    def label_buttons(self, buttons: list[Field]) -> None:
        groups: dict[object, list[Field]] = defaultdict(list)
        for button in buttons:
            groups[button.group or round(button.box.top / 4)].append(button)
        for group in groups.values():
            last = self._beside(group[-1], 1)
            side = 1 if last and last.left - group[-1].box.right < 3 * last.size else -1
            labels = [self._beside(button, side) or self._above(button) for button in group]
            names = [self._take(label) for label in labels]
            first = group[0]
            question = self._beside(first, -1) if side == 1 else self._nearest(first.box, -1)
            if first.group and not question:
                question = self._above(first, reach=3, slack=40)
            if first.group or (question and len(group) > 1):
                self._add_choice(group, [name or b.value for name, b in zip(names, group, strict=True)], question)
                continue
            for button, label, name in zip(group, labels, names, strict=True):
                self._add(self.rows, f"{name or button.name}: {'yes' if button.ticked else 'no'}", button, label)

    def _add_choice(self, group: list[Field], names: list[str], question: Piece | None) -> None:
        asked = self._take(question) or group[0].name
        chosen = [name for name, button in zip(names, group, strict=True) if button.ticked]
        others = [name for name, button in zip(names, group, strict=True) if not button.ticked]
        self._add(self.rows, f"{asked}: {', '.join(chosen)}" if chosen else asked, group[0], question)
        if others and not {name.lower() for name in names} <= {"yes", "no"}:
            self._add(self.rows, f"Not chosen: {', '.join(others)}", group[0], question)

    def _is_in_table(self, field: Field, unlabelled: list[Field]) -> bool:
        """It is one of several fields in a row, and the next row or the last has no labels between them either."""
        for box in (other.box for other in [field, *self._level[field]] if other in unlabelled and self._level[field]):
            for other in unlabelled:
                gap = max(other.box.top - box.bottom, box.top - other.box.bottom)
                if abs(other.box.left - box.left) < 2 and -3 < gap < 16:
                    lower = Field(max(box, other.box, key=attrgetter("top")), "", "")
                    if not self._above(lower, reach=gap / 10, is_free=False):
                        return True
        return False

    def _suits_better(self, above: Piece, beside: Piece, field: Field) -> bool:
        return not beside.text.endswith(":") and field.box.left - beside.right > 150 and not ends_sentence(above.text)

    def _beside(self, field: Field, side: int) -> Piece | None:
        """The nearest piece on the left (-1) or the right (1), unless another field is nearer."""
        piece = self._nearest(field.box, side)
        if piece:
            low, high = sorted([piece.centre, (field.box.left + field.box.right) / 2])
            if any(low < (other.box.left + other.box.right) / 2 < high for other in self._level[field]):
                return None
        return piece

    def _nearest(self, box: Box, side: int) -> Piece | None:
        level = [p for p in self._free() if _is_level(p, box) and side * (p.centre - box[side + 1]) > 0]
        return min(
            level, key=lambda piece: (round((piece.left if side > 0 else -piece.right) / 8), piece.y), default=None
        )

    def _above(self, field: Field, reach: float = 1.6, slack: float = 6, is_free: bool = True) -> Piece | None:
        box = field.box
        over = [p for p in (self._free() if is_free else self.pieces) if -2 < box.top - p.y < reach * p.size]
        over = [
            piece for piece in over if box.left - slack < piece.left < box.right or box.left < piece.centre < box.right
        ]
        return max(over, key=lambda piece: (piece.y, -piece.left), default=None)

    def _below(self, field: Field) -> Piece | None:
        box = field.box
        under = (p for p in self._free() if 0 < p.y - box.bottom < 1.5 * p.size and box.left < p.centre < box.right)
        return next((piece for piece in under if len(piece.text) < 20 or not ends_sentence(piece.text)), None)

    def _free(self) -> Iterable[Piece]:
        return (piece for piece in self.pieces if piece not in self.used and piece.text)

    def _take(self, label: Piece | None) -> str:
        """The label's text, with its other lines if it is wrapped."""
        if not label:
            return ""
        parts = [label]
        column = [
            piece for piece in self._free() if abs(piece.left - label.left) < 2 or abs(piece.right - label.right) < 1
        ]
        for piece in sorted(column, key=lambda piece: abs(piece.y - label.y))[:5]:
            if (
                0 < piece.y - parts[-1].y < 1.4 * piece.size
                and piece.text[0].islower()
                and not ends_sentence(parts[-1].text)
            ):
                parts.append(piece)
            elif (
                0 < parts[0].y - piece.y < 1.4 * piece.size
                and parts[0].text[0].islower()
                and not ends_sentence(piece.text)
            ):
                parts.insert(0, piece)
        self.used.update(parts)
        text = " ".join(piece.text for piece in parts)
        return without_stops(text) if len(text) < 80 else text.rstrip(".?: ")

    def _add(self, pieces: list[Piece], text: str, field: Field, label: Piece | None) -> None:
        box = field.box
        level = [piece.y for piece in self.pieces if _is_level(piece, box)]
        y = level[0] if level else _middle(box) + 3
        size = label.size if label else min(10, max(1, box.bottom - box.top))
        if text:
            line = -1 - len(self.rows) - len(self.cells)
            pieces.append(Piece(text, box.left + 2, box.right - 2, y, size, size, line))


def _middle(box: Box) -> float:
    return (box.top + box.bottom) / 2
