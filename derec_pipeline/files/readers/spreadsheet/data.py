"""A sheet of data as paragraphs: its titles and notes, and each row with its headers."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ....inference.errors import InputError
from ..table_grid import table_paragraphs
from ..table_headers import Cell, Row, count_header_rows, is_lone

MAX_DATA_CELLS = 300_000
_ROWS_TO_JUDGE, _MAX_TABLES_ACROSS = 10, 50
# What programs call a new sheet, in the commonest languages.
_NO_NAME = re.compile(
    r"((work)?sheet|table|tabelle|feuil(le)?|hoja|foglio|planilha|folha|blad|ark|arkusz|list|taul|munka|sayfa|лист"
    r"|シート|工作表|시트|data|export)?[\s(_-]*\d{0,3}( \(\d+)?\)?",
    re.IGNORECASE,
)


def sheet_paragraphs(name: str, rows: dict[int, Row], merges: Sequence[str]) -> Iterator[str]:
    """`rows` are those with text, by their numbers."""
    first = [cell.text.casefold() for cell in rows[min(rows)].values()] if rows else []
    if rows and not _NO_NAME.fullmatch(name) and [name.casefold()] != first:
        yield name
    _spread(rows, merges)
    stacked: list[Row] = []
    for _, band in groupby(enumerate(sorted(rows)), lambda pair: pair[1] - pair[0]):  # rows with no gap between them
        tables = _side_by_side([rows[number] for _, number in band])
        if len(tables) == 1:
            stacked += [*tables[0], {}]
            continue
        for table in (stacked, *tables):
            yield from table_paragraphs(table)
        stacked = []
    yield from table_paragraphs(stacked)


def require_few_cells(count: int) -> None:
    if count > MAX_DATA_CELLS:
        raise InputError(f"its data has more than the limit of {MAX_DATA_CELLS:,} cells: split it")


def _spread(rows: dict[int, Row], merges: Sequence[str]) -> None:
    """Put each merged cell in the places that it covers, as far as those rows and columns hold anything."""
    from openpyxl.utils.cell import range_boundaries

    if not merges:
        return
    numbers = sorted(rows)
    columns = sorted({column for row in rows.values() for column in row})
    places = 0
    for merge in merges:
        left, top, right, bottom = range_boundaries(merge)
        cell = rows.get(top or 1, {}).get((left or 1) - 1)
        if cell is None:
            continue
        down = numbers[bisect_left(numbers, top or 1) : bisect_right(numbers, bottom or numbers[-1])]
        across = columns[bisect_left(columns, (left or 1) - 1) : bisect_left(columns, right or columns[-1] + 1)]
        places += len(down) * len(across)
        require_few_cells(places)
        for number in down:
            rows[number].update(dict.fromkeys(across, cell))
    for number in numbers:
        rows[number] = dict(sorted(rows[number].items()))


def _side_by_side(band: list[Row]) -> list[list[Row]]:
    """Blank columns part two tables if the second has labels and headers of its own. Others only space one out."""
    full = [row for row in band if not is_lone(row)]
    if len(full) < 2:
        return [band]
    columns = sorted({column for row in full for column in row})
    gaps = [column for before, column in pairwise(columns) if column > before + 1][:_MAX_TABLES_ACROSS]
    parts = _cut(full[:_ROWS_TO_JUDGE], [0, *gaps])
    if not gaps or not _is_table(parts[0]):
        return [band]
    starts = [column for column, part in zip(gaps, parts[1:], strict=True) if _is_table(part)]
    return _cut(band, [0, *starts]) if starts else [band]


def _cut(rows: Sequence[Row], starts: Sequence[int]) -> list[list[Row]]:
    """A title across several tables goes with the first of them."""
    tables: list[list[Row]] = [[] for _ in starts]
    for row in rows:
        lone = is_lone(row)
        for table, cells in groupby(row.items(), lambda item: bisect_right(starts, item[0]) - 1):
            tables[table].append(dict(cells))
            if lone:
                break
    return tables


def _is_table(rows: Sequence[Row]) -> bool:
    rows = [row for row in rows if not is_lone(row)]
    if len(rows) < 2:
        return False
    left = min(map(min, rows))
    labels = [row[left] for row in rows[1:] if left in row]
    return bool(count_header_rows(rows, left)) and not any(map(Cell.is_amount, labels))
