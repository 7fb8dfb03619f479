"""Which lines of a table are one row. Lines are joined only where the page shows it, and otherwise stay apart."""

import re
from bisect import bisect_left
from itertools import chain, pairwise

from .cells import Cell, cell_text, figure_columns, has_spanning_cell, is_amount, is_figure
from .lines import HYPHEN, OVERLAP_STEP, WRAP_STEP, Piece

Cells = list[Cell]  # of one line or one row
Links = list[bool]  # for each line but the last, whether the next one carries it on

_TIGHTER = 0.88  # a step under this share of the least one between rows is more than rounding
_THIN_RULE = 0.02  # in font sizes. Word processors part rows by no more than their rule
_RULED_SHARE = 0.8  # of the rows. A table that is ruled so often is ruled between all of them
_LEAST_WRAPPED_CHARS = 12  # few columns of labels are narrower
_UNIT = re.compile(r"[(\[].*[)\]]")


def join_wrapped(lines: list[Cells], floors: list[float]) -> list[Cells]:
    """The rows of these lines, given the heights of the rules between them.

    Each sign of wrapping is tried in turn, the surest first. Where one would put two rows together, it joins none of
    the lines in question, so a line that could belong to either neighbour stays by itself.
    """
    firsts = [next(chain(*line)) for line in lines]
    steps = [(below.y - piece.y) / below.size for piece, below in pairwise(firsts)]
    bands = [bisect_left(floors, piece.y) for piece in firsts]
    rows = _RowStarts(lines)
    pairs = list(pairwise(lines))
    is_ruled = len({bands[n] for n in rows.places}) > max(2, _RULED_SHARE * len(rows.places))
    row_step = min((max(steps[start:end]) for start, end in pairwise(rows.places)), default=0)
    tight_step = min(WRAP_STEP, row_step - _THIN_RULE if is_ruled else _TIGHTER * row_step)
    edge = max((piece.right for line in lines for piece in line[0]), default=0)
    wraps = [_is_set_alike(*pair) and not _is_heading(*pair, edge) for pair in pairs]
    signs = [
        (_drawn_together(lines, bands), True),
        ([step < OVERLAP_STEP for step in steps], True),
        ([is_ruled and _is_set_alike(*pair) and not _may_be_heading(*pair) for pair in pairs], True),
        ([wraps[n] and step < tight_step for n, step in enumerate(steps)], False),
        ([step < WRAP_STEP and _carries_on(*pairs[n], edge) for n, step in enumerate(steps)], False),
    ]
    may_join = [bands[n] == bands[n + 1] and not any(map(has_spanning_cell, pair)) for n, pair in enumerate(pairs)]
    joined = [False] * len(steps)
    for sign, is_drawn in signs:
        for run in _runs([joined[n] or (shown and may_join[n]) for n, shown in enumerate(sign)]):
            if not rows.are_several(run, is_drawn):
                joined[run.start : run.stop - 1] = [True] * (len(run) - 1)
    return [_as_one(lines[run.start : run.stop]) for run in _runs(joined)]


class _RowStarts:
    """The lines that show a row of their own: by a figure, or in a table of words by two cells that start afresh."""

    def __init__(self, lines: list[Cells]) -> None:
        columns = figure_columns(lines, is_figure)
        self._has_figures = bool(columns)
        if columns:
            amounts = figure_columns(lines, is_amount)  # a year over these is a header
            shown = [[(n, cell_text(line[n])) for n in columns if _starts_afresh(line[n])] for line in lines]
            self._starts = list(map(bool, shown))
            self._shows = [any(is_amount(t) if n in amounts else is_figure(t) for n, t in texts) for texts in shown]
        else:
            self._starts = self._shows = [sum(map(_starts_afresh, line)) > 1 for line in lines]
        self.places = [n for n, shows in enumerate(self._shows) if shows]

    def are_several(self, run: range, is_drawn: bool) -> bool:
        """Where the drawing shows one row, two of its cells may well have a second line that starts with a capital."""
        most = 2 if is_drawn and not self._has_figures else 1
        return any(self._shows[n] for n in run) and sum(self._starts[n] for n in run) > most


def _starts_afresh(cell: Cell) -> bool:
    return bool(cell) and not cell[0].text[0].islower()


def _drawn_together(lines: list[Cells], bands: list[int]) -> Links:
    """Most programs draw a cell whole, and then go back up for the next cell of its row."""
    places: dict[Piece, int] = {piece: n for n, line in enumerate(lines) for piece in chain(*line)}
    links = [False] * (len(lines) - 1)
    for piece, after in pairwise(sorted(places, key=lambda piece: piece.order)):
        top, bottom = places[after], places[piece]
        if top < bottom and bands[top] == bands[bottom] and after.left > piece.right and after.order == piece.order + 1:
            links[top:bottom] = [True] * (bottom - top)
    return links


def _is_set_alike(above: Cells, line: Cells) -> bool:
    """Unlike a heading and the row over or under it."""
    ends = [(upper[-1], lower[0]) for upper, lower in zip(above, line, strict=True) if upper and lower]
    return all(a.bold == b.bold and round(a.size) == round(b.size) and not a.text.endswith(":") for a, b in ends)


def _may_be_heading(above: Cells, line: Cells) -> bool:
    """A label by itself, over one that starts afresh."""
    return bool(above[0]) and not any(above[1:]) and _starts_afresh(line[0])


def _is_heading(above: Cells, line: Cells, edge: float) -> bool:
    """Such a label that is too short to have been wrapped."""
    is_short = len(cell_text(above[0])) < _LEAST_WRAPPED_CHARS or _ends_early(above[0], line[0], edge)
    return is_short and _may_be_heading(above, line)


def _ends_early(upper: Cell, lower: Cell, edge: float) -> bool:
    """Whether a line ends although the word under it would have fitted before the edge."""
    return bool(upper and lower) and upper[-1].right + lower[0].first_word_width + lower[0].size < edge


def _carries_on(above: Cells, line: Cells, edge: float) -> bool:
    """The first of the line's cells that has text above it reads on from that text, or gives its unit."""
    if not _is_set_alike(above, line) or (any(above[1:]) and _ends_early(above[0], line[0], edge)):
        return False
    for upper, lower in zip(above, line, strict=True):
        if upper and lower:
            end, start = cell_text(upper), cell_text(lower)
            is_open = upper[-1].text.endswith((",", "&", HYPHEN)) or end.count("(") > end.count(")")
            return not start.endswith(":") and (is_open or start[:1].islower() or bool(_UNIT.fullmatch(start)))
    return False


def _runs(links: Links) -> list[range]:
    ends = [n for n, is_linked in enumerate([*links, False], 1) if not is_linked]
    return [range(start, end) for start, end in pairwise([0, *ends])]


def _as_one(lines: list[Cells]) -> Cells:
    return lines[0] if len(lines) == 1 else [list(chain(*column)) for column in zip(*lines, strict=True)]
