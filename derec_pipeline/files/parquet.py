"""The rows of a Parquet file."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from ..inference.errors import InputError, first_line
from .text import MAX_FILE_BYTES, opened, require_size

_MAX_OTHER_BYTES = 100_000_000


def parquet_rows(
    path: Path, choose: Callable[[list[str]], list[str]] = list, others_within: int = 0
) -> Iterator[dict[str, Any]]:
    """The columns that `choose` picks, and those others that take at most `others_within` bytes a row.

    The others never make a file too large: past their own limit, they are left out.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    with opened(path) as file:
        try:
            about = pq.read_metadata(file)
            leaves = [about.schema.column(number).path for number in range(about.num_columns)]
            sizes = _packed_sizes(about, leaves)
            chosen = choose(list(sizes))
            require_size(sum(sizes[name] for name in chosen) + 100 * about.num_rows, MAX_FILE_BYTES, unpacked=True)
            others = _small_columns(sizes, chosen, others_within * max(about.num_rows, 1))
            # A value that many rows repeat is stored once. It is kept so, and expanded row by row as it is counted.
            table = pq.ParquetFile(file, read_dictionary=leaves).read([n for n in sizes if n in chosen or n in others])
            yield from _rows(table, set(others), path.name)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(f"it cannot be opened as Parquet ({first_line(error):.100}): save it again") from None


def _packed_sizes(about: Any, leaves: list[str]) -> Counter[str]:
    sizes: Counter[str] = Counter()
    whole = set(about.schema.to_arrow_schema().names)  # a dot may be part of a column's own name
    for number, leaf in enumerate(leaves):
        chunks = (about.row_group(group).column(number) for group in range(about.num_row_groups))
        sizes[leaf if leaf in whole else leaf.partition(".")[0]] += sum(
            chunk.total_uncompressed_size + 8 * chunk.num_values for chunk in chunks
        )
    return sizes


def _small_columns(sizes: Counter[str], chosen: list[str], most: int) -> list[str]:
    small = sorted((name for name in sizes if name not in chosen and sizes[name] <= most), key=sizes.__getitem__)
    totals = accumulate(sizes[name] for name in small)
    return [name for name, total in zip(small, totals, strict=True) if total <= _MAX_OTHER_BYTES]


def _rows(table: Any, others: set[str], name: str) -> Iterator[dict[str, Any]]:
    names = table.column_names
    size = other_size = 0
    for number, cells in enumerate(zip(*table.columns, strict=True), 1):
        row = {}
        for column, cell in zip(names, cells, strict=True):
            if column not in others:
                row[column] = cell.as_py()
                size += len(str(row[column]))
            elif other_size <= _MAX_OTHER_BYTES:
                row[column] = _value(cell)
                other_size += len(str(row[column]))
                if other_size > _MAX_OTHER_BYTES:
                    warnings.warn(f"From row {number:,} on, {name} has no dates or metadata: split it", stacklevel=2)
        require_size(size, MAX_FILE_BYTES, unpacked=True)
        yield row


def _value(cell: Any) -> object:
    try:
        return cell.as_py()
    except (LookupError, OverflowError, ValueError):  # such as a year or a time zone that Python lacks
        return None
