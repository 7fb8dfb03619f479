"""Claims, or a draft, from a file that DeReC wrote as results."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...inference.interfaces import Span
from ..columns import BEFORE, FORMULA, QUESTION, RESULT_PREFIX
from .rows import ClaimRow, ClaimTable, Draft, columns_of

_NEW_PARAGRAPH = "\n\n"


def is_result_column(key: str) -> bool:
    return key.strip().casefold().startswith(RESULT_PREFIX)


def without_apostrophes(rows: list[ClaimRow], file: Path) -> list[ClaimRow]:
    """Results in CSV have an apostrophe before any text that a spreadsheet would run as a formula."""
    if file.suffix.lower() not in (".csv", ".tsv") or not any(map(is_result_column, columns_of(rows))):
        return rows

    def typed(cell: str) -> str:
        return cell[1:] if cell.startswith("'") and FORMULA.match(cell, 1) else cell

    return [replace(row, claim=typed(row.claim), cells={k: typed(v) for k, v in row.cells.items()}) for row in rows]


def as_first_checked(table: ClaimTable, file: Path) -> ClaimTable:
    """A draft's results become that draft again, since "It is red" means nothing alone. Other tables stay tables."""
    rows = without_apostrophes(table.rows, file)
    if table.claim_key.strip().casefold() != "claim" or not _are_sentences(rows):
        return replace(table, rows=rows)
    return replace(table, rows=[], claim_key="claim", draft=_draft_of(rows))


def _are_sentences(rows: list[ClaimRow]) -> bool:
    """Someone's own `start` and `end`, such as the times in a transcript, do not fit the lengths of the claims."""
    columns = columns_of(rows)
    if BEFORE in columns:
        return True
    fitting = (span[1] - span[0] == len(row.claim) for row in rows if (span := _span(row)))
    return any(map(is_result_column, columns)) and sum(fitting) > len(rows) / 2


def _draft_of(rows: list[ClaimRow]) -> Draft:
    """The rows may have been sorted, edited, removed or added. An added one becomes a paragraph at the end."""
    parts, placed = [], []
    length = last_end = 0
    for row in sorted(rows, key=lambda row: _span(row) or (float("inf"),)):
        span = _span(row)
        gap = _gap(row.before, span[0] - last_end) if span else _NEW_PARAGRAPH
        parts += [gap, row.claim]
        start, length = length + len(gap), length + len(gap) + len(row.claim)
        placed.append(replace(row, span=(start, length)))
        last_end = span[1] if span else last_end
    question = next(filter(None, (row.cell(QUESTION) for row in rows)), None)
    return Draft("".join(parts), question=question and str(question), earlier=placed)


def _gap(before: str, size: int) -> str:
    """What stood between a sentence and the row before it, as far as the sentence's own row knows."""
    if size < 0:  # a copy of another row
        return _NEW_PARAGRAPH + before
    known = before[max(0, len(before) - size) :]
    return _NEW_PARAGRAPH[: size - len(known)] + known


def _span(row: ClaimRow) -> Span | None:
    with suppress(OverflowError, TypeError, ValueError):
        return int(float(row.cell("start"))), int(float(row.cell("end")))
    return None
