"""The columns of a dataset, and its Parquet files."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import ClassLabel, Features, List, Value

from ..inference.batching import chunks
from ..inference.errors import InputError, first_line
from ..storage import writing
from .folder import table_name
from .records import Row

_ROWS_PER_GROUP = 1_000
_TEXT = Value("string")

REPORT_COLUMNS = Features(
    {
        **dict.fromkeys(["source", "claim_id", "report_id", "link", "domain", "title", "text"], _TEXT),
        "sentences": List(_TEXT),
        "keep_whole": Value("bool"),
        "is_evidence": List(Value("bool")),
        "is_repeat": List(Value("bool")),
        "flagged": _TEXT,
    }
)
OPTIONAL_REPORT_COLUMNS = {"page_starts": List(Value("int64")), "date": _TEXT, "metadata": _TEXT}


def corpus_columns(rows: list[Row]) -> Features:
    used = {name: kind for name, kind in OPTIONAL_REPORT_COLUMNS.items() if any(name in row for row in rows)}
    return Features(REPORT_COLUMNS | used)


def claim_columns(labels: list[str], dimension: int | None, pages: bool = False) -> Features:
    offsets = dict.fromkeys(["start", "end", "page"] if pages else ["start", "end"], Value("int64"))
    evidence = List({"text": _TEXT, "score": Value("float64"), "source": _TEXT, "title": _TEXT} | offsets)
    columns = {"id": _TEXT, "claim": _TEXT, "label": ClassLabel(names=labels), "evidence": evidence}
    if dimension:
        columns["embedding"] = List(Value("float32"), length=dimension)
    return Features(columns | {"explain": _TEXT, "report_sources": List(_TEXT), "metadata": _TEXT})


def write_table(folder: Path, split: str, rows: Iterable[Row], columns: Features) -> Path | None:
    """The file is named after its content, so it never replaces one that a reader has open. None without rows."""
    folder.mkdir(parents=True, exist_ok=True)
    path, schema = folder / split, columns.arrow_schema
    with writing(path), path.open("wb") as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in chunks(rows, _ROWS_PER_GROUP):
            writer.write_table(pa.Table.from_pylist(group, schema))
    with path.open("rb") as written:
        if not pq.read_metadata(written).num_rows:
            return None
    return path.replace(folder / table_name(split, path))


def read_table(path: Path | None, columns: list[str] | None = None) -> Iterator[dict[str, Any]]:
    if path is None:
        return
    try:
        with path.open("rb") as file:
            for batch in pq.ParquetFile(file).iter_batches(_ROWS_PER_GROUP, columns=columns):
                yield from batch.to_pylist()
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} is damaged ({first_line(error)}): copy or build the dataset again.") from None
