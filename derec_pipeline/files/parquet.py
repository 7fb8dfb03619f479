"""The rows of a Parquet file."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..inference.errors import InputError, first_line
from .text import MAX_FILE_BYTES, opened, require_size


def parquet_rows(path: Path, choose: Callable[[list[str]], list[str]] = list) -> Iterator[dict[str, Any]]:
    """Only the columns that `choose` picks among the file's are unpacked."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with opened(path) as file:
        try:
            about = pq.read_metadata(file)
            leaves = [about.schema.column(number).path for number in range(about.num_columns)]
            columns = choose(list(dict.fromkeys(leaf.partition(".")[0] for leaf in leaves)))
            used = [number for number, leaf in enumerate(leaves) if leaf.partition(".")[0] in columns]
            chunks = (about.row_group(group).column(n) for group in range(about.num_row_groups) for n in used)
            packed = sum(chunk.total_uncompressed_size + 8 * chunk.num_values for chunk in chunks)
            require_size(packed + 100 * about.num_rows, MAX_FILE_BYTES, unpacked=True)
            # A value that many rows repeat is stored once. It is kept so, and expanded row by row as it is counted.
            table = pq.ParquetFile(file, read_dictionary=[leaves[n] for n in used]).read(columns)
            size = 0
            for cells in zip(*table.columns, strict=True):
                row = dict(zip(table.column_names, (cell.as_py() for cell in cells), strict=True))
                size += sum(len(str(cell)) for cell in row.values())
                require_size(size, MAX_FILE_BYTES, unpacked=True)
                yield row
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(f"it cannot be opened as Parquet ({first_line(error):.100}): save it again") from None
