"""Read a checker's training data: a file of answers, an editor's corrections, a dataset, or rows in Python."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..files.claims.answers import ANSWER_COLUMNS, as_input, read_rows
from ..files.claims.rows import TABLE_SUFFIXES, ClaimRow, columns_of
from ..files.columns import BEFORE, CORRECTION, RESULT_PREFIX
from ..files.json_rows import BadLine, json_rows
from ..inference.errors import InputError, first_line
from ..inference.passages import as_lead_up
from .corrections import first_filled
from .loading import load_dataset
from .marked import SPAN_KEYS, MarkedText, as_marked

_TEXT_COLUMNS = (*ANSWER_COLUMNS, "claim")
_LABEL_COLUMNS = (CORRECTION, "supported", "label")
_DOCUMENT_KEYS = {"text", "sentences", "record"}

MarkedData = str | Iterable[Mapping[str, Any]]


def read_marked(data: MarkedData, has_corpus: bool = False) -> list[MarkedText]:
    """Of a results file, only the rows that were corrected or labelled are taken."""
    rows = list(_ungrouped(_rows(data)))
    has_corrections = CORRECTION in columns_of(rows)
    texts = []
    for before, row in zip([None, *rows], rows, strict=False):
        try:
            if row.error:
                raise InputError(row.error)
            if not has_corrections or first_filled(row, [*_LABEL_COLUMNS, *SPAN_KEYS]) is not None:
                texts.append(as_marked(_fields(row, before), needs_documents=not has_corpus))
        except InputError as error:
            raise InputError(f"Cannot train on {row.place}: {error}.") from None
    if not texts:
        raise InputError(f"There is nothing to train on: no row has a text with a label or a {CORRECTION}.")
    return texts


def _rows(data: MarkedData) -> list[ClaimRow]:
    if not isinstance(data, str):
        return _from_records(_with_label_names(data), "row")
    if not os.path.exists(data) and Path(data).suffix.lower() in (*TABLE_SUFFIXES, ".parquet", ".gz"):
        raise InputError(f"Cannot read marked texts from {data}: there is no such file.")
    try:
        if not os.path.isfile(data):
            return _from_records(_with_label_names(load_dataset(data, split="train")), f"{data} row")
        if data.endswith(".gz"):
            _, lines = json_rows(gzip.decompress(Path(data).read_bytes()).decode("utf-8-sig"), ".jsonl", ())
            return _from_records((line for _, line in lines), f"{Path(data).name} row")
        return read_rows(Path(data), [*_TEXT_COLUMNS, "texts"]).rows
    except (EOFError, OSError, ValueError, zlib.error) as error:
        raise InputError(f"Cannot read marked texts from {data}: {first_line(error).rstrip('.')}.") from None


def _with_label_names(rows: Iterable[Any]) -> Iterable[Any]:
    """A dataset stores its classes as numbers, and its 0 and 1 need not mean false and true."""
    names = getattr((getattr(rows, "features", None) or {}).get("label"), "names", None)
    return (row | {"label": dict(enumerate(names)).get(row["label"])} for row in rows) if names else rows


def _from_records(records: Iterable[object], unit: str) -> list[ClaimRow]:
    return [
        ClaimRow(f"{unit} {number}", "", dict(record))
        if isinstance(record, Mapping)
        else ClaimRow(f"{unit} {number}", "", {}, str(record) if isinstance(record, BadLine) else "it is not a record")
        for number, record in enumerate(records, 1)
    ]


def _ungrouped(rows: Iterable[ClaimRow]) -> Iterator[ClaimRow]:
    """A row may hold several `texts`, which share its documents and its question."""
    for row in rows:
        texts = row.cells.get("texts")
        if isinstance(texts, list):
            yield from (
                ClaimRow(own.place, "", row.cells | own.cells, own.error)
                for own in _from_records(texts, f"{row.place}, text")
            )
        else:
            yield row


def _fields(row: ClaimRow, before: ClaimRow | None) -> dict[str, Any]:
    text = first_filled(row, _TEXT_COLUMNS)
    fields = as_input(row) | {key: row.cell(key, key.replace("_", " ")) for key in (*SPAN_KEYS, "lead_up")}
    fields |= {"text": str(text) if isinstance(text, int | float) else text, "label": first_filled(row, _LABEL_COLUMNS)}
    found = row.cell(f"{RESULT_PREFIX}evidence")  # only JSON has it as records
    if fields["documents"] is None:
        fields["documents"] = row.list_cell("evidence") or (found if isinstance(found, list) else None)
    if isinstance(fields["documents"], list):
        fields["documents"] = list(map(_as_document, fields["documents"]))
    is_from_draft = before is not None and all(first_filled(own, ["start"]) is not None for own in (before, row))
    if row.cell(BEFORE) is not None:  # "It is red" needs the sentence before it
        fields["lead_up"] = as_lead_up(row.before)
    elif before and is_from_draft and row.correction:
        fields["lead_up"] = first_filled(before, _TEXT_COLUMNS)
    return fields


def _as_document(value: object) -> object:
    return {"record": value} if isinstance(value, Mapping) and _DOCUMENT_KEYS.isdisjoint(value) else value
