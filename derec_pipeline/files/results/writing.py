"""Write results beside the user's own columns, in the format that the file's name asks for."""

import codecs
import csv
import io
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from ...inference.checking import fails
from ...inference.errors import InputError
from ...inference.interfaces import Evidence, Report, Result
from ...inference.sentences import unwrap
from ..claims.rows import ClaimRow, ClaimTable
from ..columns import FORMULA, RESULT_PREFIX
from ..json_rows import JSONL_SUFFIXES
from ..workbook import MAX_CELL_CHARS, MAX_ROWS, Typed
from .comments import marked_draft
from .inputs import is_input, would_be_document
from .output import all_at_once, row_by_row
from .paragraphs import without_paragraphs
from .report import render_answers, render_report
from .searched import Origin
from .whole_workbook import whole_workbook
from .wording import doubts, effect, findings, general_fault, metadata_line, place

T = TypeVar("T")
WriteResult = Callable[[ClaimRow, Result], object]

_EARLIER_RESULT = re.compile(
    f"{RESULT_PREFIX}(label|scores?|score_.*|evidence|error|doubts|findings|passed|sentences|skipped)"
)
_NUMBER = re.compile(r"\s*[+-]?[\d.,]*([eE][+-]?\d+)?\s*%?\s*")


def check_output(path: Path, claims: os.stat_result | None, corpora: Sequence[Path], table: ClaimTable) -> None:
    """Refuse, before any work is done, a results file that cannot be written or would replace an input."""
    is_word = path.suffix.lower() == ".docx"
    if path.suffix.lower() not in (".csv", ".html", ".xlsx", *JSONL_SUFFIXES) and not (is_word and table.draft):
        also = ", or for a --text in .docx" if is_word or table.draft else ""
        raise InputError(f"Cannot write results to {path}: end its name in .html, .xlsx, .csv or .jsonl{also}.")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write results to {path}: name a file in a folder that exists.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"Cannot write results to {path}: it is read-only, so choose another place.")
    if path.suffix.lower() == ".xlsx" and not fits_workbook(table):
        raise InputError(
            f"A workbook cannot hold so many rows, or cells of over {MAX_CELL_CHARS:,} characters: use CSV."
        )
    if is_input(path, claims, corpora):
        raise InputError(f"Writing results to {path} would overwrite an input: choose another name.")
    if is_word and would_be_document(path, corpora):
        raise InputError(f"Among the documents, {path} would become evidence for its own draft: choose another folder.")


def fits_workbook(table: ClaimTable) -> bool:
    cells = (_text(cell) for row in table.rows for key, cell in row.cells.items() if not _EARLIER_RESULT.fullmatch(key))
    return len(table.rows) < MAX_ROWS and all(len(cell) <= MAX_CELL_CHARS for cell in cells)


@dataclass(frozen=True)
class _Layout(Generic[T]):
    """How one kind of result is written in each format."""

    columns: list[str]
    cells: Callable[[T], list[Any]]
    fields: Callable[[T], Mapping[str, object]]
    documents: Mapping[str, Callable[[list[tuple[ClaimRow, T]]], bytes]]  # by suffix, for those that are no tables


def results_file(
    path: Path, table: ClaimTable, labels: Sequence[str], origin: Origin | None = None
) -> AbstractContextManager[WriteResult]:
    columns = ["label", "score", *(f"score_{label}" for label in labels), "evidence", "error", "doubts", "findings"]
    documents = {
        ".html": partial(render_report, table=table, origin=origin or Origin()),
        ".docx": partial(marked_draft, table=table),
    }
    return _file(path, table, _Layout(columns, partial(_result_cells, labels=labels), _result_fields, documents))


def reports_file(
    path: Path, table: ClaimTable, origin: Origin
) -> AbstractContextManager[Callable[[ClaimRow, Report], object]]:
    documents = {".html": partial(render_answers, table=table, origin=origin)}
    layout = _Layout(["passed", "score", "findings", "error"], _report_cells, lambda report: report, documents)
    return _file(path, table, layout)


@contextmanager
def _file(path: Path, table: ClaimTable, layout: _Layout[T]) -> Iterator[Callable[[ClaimRow, T], object]]:
    suffix = path.suffix.lower()
    theirs = list(dict.fromkeys(key for row in table.rows for key in row.cells if not _EARLIER_RESULT.fullmatch(key)))
    header = [*(table.headings.get(key, key) for key in theirs), *(RESULT_PREFIX + name for name in layout.columns)]

    def cells(row: ClaimRow, result: T) -> list[Any]:
        return [*map(row.cells.get, theirs), *layout.cells(result)]

    def line(row: ClaimRow, result: T) -> str:
        record = {key: value for key, value in row.cells.items() if not _EARLIER_RESULT.fullmatch(key)}
        record |= {RESULT_PREFIX + key: value for key, value in layout.fields(result).items()}
        return json.dumps(record, ensure_ascii=False, default=str) + "\n"

    finished: list[tuple[ClaimRow, T]] = []

    def whole() -> bytes | None:
        if not finished:
            return None
        if suffix in layout.documents:
            return layout.documents[suffix](finished)
        return whole_workbook(header, [list(map(_workbook_cell, cells(*pair))) for pair in finished])

    if suffix in (*layout.documents, ".xlsx"):
        with all_at_once(path, whole):
            yield lambda row, result: finished.append((row, result))
    elif suffix == ".csv":
        with row_by_row(path) as add:
            # Without the byte-order mark, Excel reads a CSV file in the system's own code page.
            add(codecs.BOM_UTF8 + _csv_line(header, table.delimiter))
            yield lambda row, result: add(_csv_line(cells(row, result), table.delimiter))
    else:
        with row_by_row(path) as add:
            yield lambda row, result: add(line(row, result).encode(errors="backslashreplace"))


def _csv_line(cells: Sequence[object], delimiter: str) -> bytes:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(map(_csv_cell, cells))
    return line.getvalue().encode(errors="backslashreplace")


def _result_fields(result: Result) -> dict[str, object]:
    """Without what the row has already."""
    return {key: value for key, value in without_paragraphs(result).items() if key not in ("claim", "start", "end")}


def _result_cells(result: Result, labels: Sequence[str]) -> list[Any]:
    scores = (score and round(score, 4) for score in [result["score"], *map(result["scores"].get, labels)])
    evidence = "\n".join(f"{rank}. {_evidence_line(item)}" for rank, item in enumerate(result["evidence"], 1))
    remarks = [result.get("error"), ", ".join(result["doubts"]), "\n".join(findings(result))]
    return [result["label"], *scores, evidence, *remarks]


def _report_cells(report: Report) -> list[Any]:
    lines = []
    for result in filter(fails, report["sentences"]):
        lines.append(f"{result['label'] or result.get('error')}: {unwrap(result['claim'])}")
        lines += [f"  {remark}" for remark in [*findings(result), *doubts(result)]]
    return [report["passed"], round(report["score"], 4), "\n".join(lines), general_fault(report)]


def _evidence_line(item: Evidence) -> str:
    line = unwrap(item["text"])
    if place(item):
        line += f" [{place(item)}]"
    if metadata_line(item):
        line += f" ({metadata_line(item)})"
    if not item["read"]:
        line += " (not read)"
    if effect(item):
        line += f" ({effect(item)})"
    return line


def _text(value: object) -> str:
    if isinstance(value, str | date):
        return str(value)
    return "" if value is None else json.dumps(value, ensure_ascii=False, default=str)


def _csv_cell(value: object) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. A signed number is left alone."""
    text = _text(value)
    is_formula = isinstance(value, str) and FORMULA.match(text) and not (len(text) < 50 and _NUMBER.fullmatch(text))
    return f"'{text}" if is_formula else text


def _workbook_cell(value: object) -> object:
    """A spreadsheet keeps 15 digits, so a longer number stays text. Only our own evidence can be too long here."""
    if isinstance(value, Typed) or (isinstance(value, int | float) and abs(value) < 1e15):
        return value
    text = _text(value)
    return text if len(text) <= MAX_CELL_CHARS else text[: MAX_CELL_CHARS - 1] + "…"
