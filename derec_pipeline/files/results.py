"""Write results beside the user's own columns, one row at a time, so that an interrupted run keeps what it finished."""

import csv
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..inference.errors import InputError
from ..inference.sentences import unwrap
from .claims import ClaimRow, ClaimTable
from .columns import RESULT_PREFIX
from .documents import is_results_file
from .report import render_report
from .text import JSONL_SUFFIXES
from .writing import write_whole

Result = dict[str, Any]

_EARLIER_RESULT = re.compile(f"{RESULT_PREFIX}(label|scores?|score_.*|evidence|error)")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"\s*[+-]?[\d.,]*([eE][+-]?\d+)?\s*%?\s*")


def check_output(path: Path, claims: os.stat_result | None, corpus: Path | None) -> None:
    """Refuse, before any work is done, a results file that cannot be written or would replace an input."""
    if path.suffix.lower() not in (".csv", ".html", *JSONL_SUFFIXES):
        raise InputError(f"Cannot write results to {path}: end its name in .html, .csv or .jsonl.")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write results to {path}: name a file in a folder that exists.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"Cannot write results to {path}: it is read-only, so choose another place.")
    if not path.exists():
        return
    among_documents = corpus is not None and path.resolve().is_relative_to(corpus.resolve())
    if any(os.path.samestat(path.stat(), given) for given in (claims, corpus and corpus.stat()) if given) or (
        among_documents and path.suffix.lower() != ".csv" and path.stat().st_size and not is_results_file(path)
    ):
        raise InputError(f"Writing results to {path} would overwrite an input: choose another name.")


@contextmanager
def results_file(
    path: Path, table: ClaimTable, labels: Sequence[str], about: dict[str, str] | None = None
) -> Iterator[Callable[[ClaimRow, Result], Any]]:
    if path.suffix.lower() == ".html":
        finished: list[tuple[ClaimRow, Result]] = []
        try:
            yield lambda row, result: finished.append((row, result))
        finally:
            if finished:
                write_whole(path, render_report(finished, len(table.rows), about or {}))
        return
    is_csv = path.suffix.lower() == ".csv"
    # Without the byte-order mark, Excel reads a CSV file in the system's own code page.
    encoding = "utf-8-sig" if is_csv else "utf-8"
    with path.open("w", buffering=1, encoding=encoding, errors="backslashreplace", newline="") as file:
        if not is_csv:
            yield lambda row, result: file.write(json.dumps(_json_record(row, result), ensure_ascii=False) + "\n")
            return
        ours = ["label", "score", *(f"score_{label}" for label in labels), "evidence", "error"]
        ours = [RESULT_PREFIX + name for name in ours]
        theirs = list(
            dict.fromkeys(key for row in table.rows for key in row.cells if not _EARLIER_RESULT.fullmatch(key))
        )
        writer = csv.writer(file, delimiter=table.delimiter)
        writer.writerow([_cell(table.headings.get(key, key)) for key in theirs + ours])
        yield lambda row, result: writer.writerow(
            map(_cell, [*map(row.cells.get, theirs), *_csv_cells(result, labels)])
        )


def _json_record(row: ClaimRow, result: Result) -> dict[str, Any]:
    theirs = {key: value for key, value in row.cells.items() if not _EARLIER_RESULT.fullmatch(key)}
    return theirs | {RESULT_PREFIX + key: value for key, value in result.items() if key != "claim"}


def _csv_cells(result: Result, labels: Sequence[str]) -> list[Any]:
    scores = [result["score"], *map(result["scores"].get, labels)]
    evidence = "\n".join(
        f"{rank}. {unwrap(item['text'])}"
        + (f" [{item['source']}]" if item["source"] else "")
        + ("" if item["read"] else " (not read)")
        for rank, item in enumerate(result["evidence"], 1)
    )
    return [result["label"], *(score and round(score, 4) for score in scores), evidence, result.get("error")]


def _cell(value: Any) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. A signed number is left alone."""
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value, ensure_ascii=False)
    return f"'{value}" if _FORMULA.match(value) and not (len(value) < 50 and _NUMBER.fullmatch(value)) else value
