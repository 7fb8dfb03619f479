"""A table that was found on a PDF's page, and how its rows are written."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, dropwhile, groupby, pairwise
from operator import not_

from ....inference.sentences import unwrap
from ..notation import named_rows, without_stops
from .lines import HYPHEN, RAISED, RAISED_END, Piece, level_rows

Cell = list[Piece]  # a merged cell is the same list in each place that it covers
Span = tuple[float, float]

_FIGURE = re.compile(
    rf"[(<>≤≥~≈+\-−–]? ?(?:[$€£¥]|[A-Z]{{3}} )? ?[-−]?[.,]?\d[\d.,:/ \u00a0\u202f±×x()\-−–%$€£*]*"
    rf"(?:[^\W\d]{{1,3}}|°[CF])?(?:{RAISED}.{{0,9}}{RAISED_END})?"
)
_YEAR = re.compile(rf"(?:19|20)\d\d(?:[-–/]\d{{2,4}})?(?:{RAISED}.*)?")
NO_VALUE = re.compile(r"[-–—−.…†‡#*]*|n/?a|n\.a\.", re.IGNORECASE)
TWO_FIGURES = re.compile(r"\d -?\d+\.\d|\.\d+ -?\d")
_STOP = re.compile(r"[.?!](?= |$)")
_LEADER = re.compile(r"( ?[._…]){4,}")


@dataclass
class Table:
    rows: list[list[Cell]]
    columns: list[Span]
    headers: int = 0  # how many of the rows
    is_ruled: bool = False  # between some of its rows
    is_grid: bool = False

    @cached_property
    def pieces(self) -> list[Piece]:
        return list(dict.fromkeys(piece for row in self.rows for cell in row for piece in cell))


def is_figure(text: str) -> bool:
    return text.isdecimal() or (len(text) < 40 and bool(_FIGURE.fullmatch(text)))


def is_amount(text: str) -> bool:
    """A figure that is not a year, as a header's may be."""
    return is_figure(text) and not _YEAR.fullmatch(text)


def cell_text(cell: Cell) -> str:
    if len(cell) < 2:
        text = cell[0].text if cell else ""
    else:
        lines = [" ".join(piece.text for piece in row) for row in level_rows(cell)]
        text = " ".join(re.sub(r"(?<=[^\W\d])-$", HYPHEN, line) for line in lines).replace(f"{HYPHEN} ", HYPHEN)
    if len(text) > 3 and text[-1] in "._…":
        text = _LEADER.sub(" ", text).strip()
    return text[:-1] + "-" if text.endswith(HYPHEN) else text


def is_bold(row: list[Cell]) -> bool:
    pieces = list(chain.from_iterable(row))
    return bool(pieces) and all(piece.bold for piece in pieces)


def is_lone(row: list[Cell]) -> bool:
    """Whether it has just one cell with text, as a title or a subheading has."""
    return len({id(cell) for cell in row if cell}) < 2


def has_spanning_cell(row: list[Cell]) -> bool:
    return any(cell and cell is beside for cell, beside in pairwise(row))


def figure_columns(rows: list[list[Cell]], is_kind: Callable[[str], bool]) -> list[int]:
    """The columns after the first in which such figures are at least half the values, from the first of them down."""
    columns = []
    for place in range(1, len(rows[0])):
        texts = [text for row in rows if not NO_VALUE.fullmatch(text := cell_text(row[place]))]
        values = list(dropwhile(not_, map(is_kind, texts)))
        if sum(values) >= max(1, len(values) / 2, min(2, len(texts) / 3)):
            columns.append(place)
    return columns


def written_rows(table: Table, headers: list[list[str]]) -> list[str]:
    """Headers that are given to no cell come first, so that they are not lost."""
    rows = table.rows[table.headers :]
    if not headers:
        return [text for row in rows for text in _as_pairs([cell_text(row[span[0]]) for span in _spans(row)])]
    names = [" ".join(filter(None, dict.fromkeys(column))) for column in zip(*headers, strict=True)]
    for place in _unsure_columns(table, names):
        names[place] = ""
    blank = [""] * len(names)
    written = [text for row in rows for text in _named(row, blank if _is_run_together(row, table) else names)]
    unused = [name for name in dict.fromkeys(chain(*headers)) if not any(unwrap(name) in row for row in written)]
    return [*filter(None, unused), *written]


def _unsure_columns(table: Table, names: list[str]) -> Iterable[int]:
    """Those whose headers may have run together, or all of them if some header stands beside its values."""
    has_values = [any(column) for column in zip(*table.rows[table.headers :], strict=True)]
    kinds = set(zip(map(bool, names[1:]), has_values[1:], strict=False))
    if not table.is_grid and {(True, False), (False, True)} <= kinds:
        return range(len(names))
    lowest = table.rows[table.headers - 1] if table.headers else []
    wide = [span for span in _spans(lowest) if len(span) > 1]
    return chain(*(span for span in wide if not table.is_grid or max(map(len, level_rows(lowest[span[0]]))) > 1))


def _is_run_together(row: list[Cell], table: Table) -> bool:
    """Whether figures are set so close to their neighbours that their columns are not known."""
    if table.is_grid:
        return False
    is_overrun = any(piece.right > table.columns[1][0] and piece.text[-1].isdigit() for piece in row[0])
    return is_overrun or has_spanning_cell(row) or any(TWO_FIGURES.search(piece.text) for piece in chain(*row[1:]))


def _spans(row: list[Cell]) -> list[list[int]]:
    """The columns of each cell that has text."""
    return [list(span) for _, span in groupby((n for n in range(len(row)) if row[n]), lambda n: id(row[n]))]


def _named(row: list[Cell], names: list[str]) -> Iterable[str]:
    """A cell across several columns is given once, as in "Men / Women: 90". Words that stand alone get no header."""
    spans = _spans(row)
    texts = [cell_text(row[span[0]]) for span in spans]
    if len(texts) == 1 and not is_figure(texts[0]):
        return filter(None, texts)
    texts[:-1] = [_unstopped(text) if _STOP.search(text) else text for text in texts[:-1]]
    above = [" / ".join(filter(None, dict.fromkeys(names[n] for n in span))) for span in spans]
    return named_rows([["", *above], ["", *texts]], 1)  # the blank keeps equal values from passing for one cell


def _unstopped(cell: str) -> str:
    return without_stops(cell) if len(cell) < 30 else cell.rstrip(".")


def _as_pairs(row: list[str]) -> list[str]:
    """The first of two cells names the second. In a form, so does any that ends in a colon."""
    cells = list(filter(None, row))
    is_form = len(cells) % 2 == 0 and all(text.endswith(":") for text in cells[::2])
    if is_form or (len(cells) == 2 and not is_amount(cells[0])):
        return [f"{without_stops(label)}: {value}" for label, value in zip(cells[::2], cells[1::2], strict=True)]
    return ["; ".join(cells).replace(":; ", ": ")] if cells else []
