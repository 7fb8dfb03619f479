"""The values of a filled form, each written in one sentence with its label."""

import re
from bisect import bisect_left
from collections import defaultdict
from itertools import accumulate, pairwise

from ..article import ends_sentence
from .fields import Field
from .labels import LEFT, RIGHT, Labels
from .lines import Line, Piece, drawn_lines, level_rows

_BLANK = re.compile(r"[_.…]{3,}")


def form_lines(pieces: list[Piece], fields: list[Field], page: int) -> list[Line]:
    """The page's lines. Values that are in a sentence or a table join its pieces, and the rest become rows."""
    if not any(field.value if field.ticked is None else field.ticked for field in fields):
        return drawn_lines(pieces, page)
    fields = sorted(fields, key=lambda field: (round(field.box.top / 4), field.box.left))
    labels = Labels(pieces, fields)
    form = _Form(labels)
    texts = [field for field in fields if field.ticked is None and not form.fill_in(field)]
    form.add_buttons([field for field in fields if field.ticked is not None])
    form.add_texts(texts)
    kept = [piece for piece in pieces if piece not in labels.taken and piece.text]
    rows = set(form.rows)
    lines = drawn_lines(_interleaved(kept, [*form.cells, *form.rows]), page)
    return [line.as_row(line.text) if line.pieces[0] in rows else line for line in lines]


def _interleaved(kept: list[Piece], added: list[Piece]) -> list[Piece]:
    """Each added piece goes after the last of the others that stands before it on the page."""
    levels = {piece: level for level, row in enumerate(level_rows([*kept, *added])) for piece in row}
    ranks = [(levels[piece], piece.left) for piece in kept]
    first_from = list(accumulate(reversed(ranks), min))[::-1]
    places = {piece: (place, 1, rank) for place, (piece, rank) in enumerate(zip(kept, ranks, strict=True))}
    for piece in added:
        rank = levels[piece], piece.left
        places[piece] = bisect_left(first_from, rank), 0, rank
    pieces = sorted(places, key=places.__getitem__)
    for order, piece in enumerate(pieces):
        piece.order = order
    return pieces


class _Form:
    def __init__(self, labels: Labels) -> None:
        self._labels = labels
        self.rows: list[Piece] = []
        self.cells: list[Piece] = []

    def fill_in(self, field: Field) -> bool:
        """Write the value into its blank, if the field stands within a line's words."""
        box = field.box
        for piece in self._labels.level_with(box):
            blank = _BLANK.search(piece.text) if piece.left < box.centre < piece.right else None
            if blank:
                before, after = piece.text[: blank.start()].strip(), piece.text[blank.end() :].strip()
                if before and after:
                    is_label = ":" in after and before.endswith(":")
                    piece.text = f"{before} {field.value or '–'}{';' * is_label}{' ' * after[0].isalnum()}{after}"
                    return True
                piece.text = before or after
                piece.left, piece.right = (piece.left, box.left) if before else (box.right, piece.right)
        left, right = self._labels.beside(field, LEFT), self._labels.beside(field, RIGHT)
        if left and right and field.value and left.line == right.line and not left.text.endswith(":"):
            carries_on = right.text[0].islower() or right.text[0] in ".,;"
            if carries_on and right.left - box.right < 2 * right.size and len(f"{left.text} {right.text}".split()) > 5:
                left.text += f" {field.value}{' ' * right.text[0].isalnum()}"
                left.right, right.space = right.left, ""
                return True
        return False

    def add_texts(self, fields: list[Field]) -> None:
        labels = self._labels
        lefts = {field: labels.beside(field, LEFT) for field in fields}
        in_table = self._stacked([field for field in fields if not lefts[field] and labels.neighbours[field]])
        spoken_for = set(lefts.values())
        for field, left in lefts.items():
            if not in_table.isdisjoint([field, *labels.neighbours[field]]):
                self._add(self.cells, field.value, field, left)
                continue
            above, right = labels.above(field.box), labels.beside(field, RIGHT)
            if left in labels.taken or (left and above and _suits_better(above, left, field)):
                left = None
            if right in spoken_for or (right and right.left - field.box.right > 2 * right.size):
                right = None
            label = left or above or right or labels.below(field.box)
            text = labels.take(label)
            if field.value:
                text = f"{text or field.name}: {field.value}"
                if right and right is not label and (len(right.text) < 16 or right.text[0].islower()):
                    text += f" {labels.take(right)}"  # a unit
            self._add(self.rows, text, field, label)

    def add_buttons(self, buttons: list[Field]) -> None:
        labels = self._labels
        groups: dict[object, list[Field]] = defaultdict(list)
        for button in buttons:
            groups[button.group or round(button.box.top / 4)].append(button)
        for group in groups.values():
            first, after_last = group[0], labels.beside(group[-1], RIGHT)
            side = RIGHT if after_last and after_last.left - group[-1].box.right < 3 * after_last.size else LEFT
            names = [labels.take(labels.beside(button, side) or labels.above(button.box)) for button in group]
            question = labels.beside(first, LEFT) if side == RIGHT else labels.nearest(first.box, LEFT)
            if first.group and not question:
                question = labels.above(first.box, reach=3, slack=40)
            if first.group or (question and len(group) > 1):
                self._add_choice(group, names, question)
                continue
            for button, name in zip(group, names, strict=True):
                self._add(self.rows, f"{name or button.name}: {'yes' if button.ticked else 'no'}", button, None)

    def _add_choice(self, group: list[Field], names: list[str], question: Piece | None) -> None:
        asked = self._labels.take(question) or group[0].name
        options = [(name or button.value, button.ticked) for name, button in zip(names, group, strict=True)]
        chosen = ", ".join(name for name, ticked in options if ticked)
        others = ", ".join(name for name, ticked in options if not ticked)
        self._add(self.rows, f"{asked}: {chosen}" if chosen else asked, group[0], question)
        if others and not {name.lower() for name, _ in options} <= {"yes", "no"}:
            self._add(self.rows, f"Not chosen: {others}", group[0], question)

    def _stacked(self, fields: list[Field]) -> set[Field]:
        """Those that stand one over another with no label between them, as in a table."""
        stacked: set[Field] = set()
        for upper, lower in pairwise(sorted(fields, key=lambda field: (round(field.box.left / 4), field.box.top))):
            gap = lower.box.top - upper.box.bottom
            is_under = abs(upper.box.left - lower.box.left) < 4 and -3 < gap < 16
            if is_under and not self._labels.above(lower.box, reach=gap / 10):
                stacked |= {upper, lower}
        return stacked

    def _add(self, pieces: list[Piece], text: str, field: Field, label: Piece | None) -> None:
        box = field.box
        level = self._labels.level_with(box)
        y = level[0].y if level and pieces is self.cells else (box.top + box.bottom) / 2 + 3
        size = label.size if label else 10
        if text:
            line = -1 - len(self.rows) - len(self.cells)
            pieces.append(Piece(text, box.left + 2, box.right - 2, y, size, size, line))


def _suits_better(above: Piece, beside: Piece, field: Field) -> bool:
    return not beside.text.endswith(":") and field.box.left - beside.right > 150 and not ends_sentence(above.text)
