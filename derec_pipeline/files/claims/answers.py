"""Read a model's answers with their questions and contexts, under the column names that Ragas and DeepEval use."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import regex

from ...inference.errors import InputError
from ..columns import QUESTION, find_column
from ..json_rows import JSON_SUFFIXES, json_rows, parse_json
from ..parquet import parquet_rows
from ..tables import NoHeaderError, Table, parse_table, read_workbook_table
from ..text import MAX_FILE_BYTES, read_text
from .rows import ClaimRow, ClaimTable, json_row

_DEEPEVAL_COLUMNS = ("actual_output", "actualOutput")
ANSWER_COLUMNS = ("answer", "response", *_DEEPEVAL_COLUMNS, "output", "text")
_QUESTION_COLUMNS = ("question", "user_input", "input", "query", QUESTION)
_CONTEXT_COLUMNS = ("contexts", "retrieved_contexts", "retrieval_context", "retrievalContext", "documents", "context")
_PYTHON_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_SOURCE_MARK = "deepeval_source="
_JOINING_BAR = regex.compile(
    r"""
    (?: ^[ ]*\|[^|\n] (?:(?![ |]\|\|).)* \|[ \r]*$  # a table's row
      | ^[ ]*\| (?:[^|\n]+\|)++ (?=\|)            # its last row, before another context
      | (?<=\|)\| (?:[^|\n]+\|)++ [ \r]*$         # its first row, after another context
      | (?<=[ ])\|++(?=[ ])                       # a bar between words
    ) (*SKIP)(*FAIL) | \|
    """,
    regex.VERBOSE | regex.MULTILINE,
)


def read_answers(path: Path, column: str | None = None) -> ClaimTable:
    """A row's `claim` is its whole answer. One that cannot be used keeps its place, with an error."""
    names = [column] if column else ANSWER_COLUMNS
    try:
        table = read_rows(path, names)
        _take_answers(table, list(names))
    except InputError as error:
        remedy = ": name the answers' column with --claim-column" if isinstance(error, NoHeaderError) else ""
        raise InputError(f"Cannot read answers from {path}: {error}{remedy}.") from None
    return table


def read_rows(path: Path, names: Sequence[str]) -> ClaimTable:
    """A table's header is the row that has one of these names."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return _from_table(read_workbook_table(path, names, MAX_FILE_BYTES), path.name)
    if suffix in (".csv", ".tsv"):
        return _from_table(parse_table(read_text(path), suffix, names), path.name)
    if suffix == ".parquet":
        rows = enumerate(parquet_rows(path), 1)
        return ClaimTable([ClaimRow(f"{path.name} row {number}", "", cells) for number, cells in rows])
    if suffix in JSON_SUFFIXES:
        return _from_json(read_text(path), suffix, path.name, names)
    raise InputError("save it as JSONL, JSON, CSV, xlsx or Parquet")


def as_input(row: ClaimRow) -> dict[str, Any]:
    """The row as `check` takes it."""
    question, contexts = (_first_filled(row, names) for names in (_QUESTION_COLUMNS, _CONTEXT_COLUMNS))
    if isinstance(contexts, str):
        contexts = _contexts_in_cell(contexts, from_deepeval=row.cell(*_DEEPEVAL_COLUMNS) is not None)
    return {"text": row.claim, "question": question, "documents": contexts}


def _from_table(table: Table, name: str) -> ClaimTable:
    rows = [ClaimRow(f"{name} line {line}", "", dict(cells), error) for line, cells, error in table.rows]
    return ClaimTable(rows, table.headings, table.delimiter)


def _from_json(text: str, suffix: str, name: str, columns: Sequence[str]) -> ClaimTable:
    if cases := _test_cases(text):
        return ClaimTable([json_row(case, f"{name} test case {number}") for number, case in enumerate(cases, 1)])
    unit, values = json_rows(text, suffix, columns) if text.strip() else ("", [])
    return ClaimTable([json_row(value, f"{name} {unit} {number}") for number, value in values])


def _test_cases(text: str) -> list[object]:
    """Those of a run that DeepEval saved. Its conversations keep their places, as rows without an answer."""
    with suppress(InputError, AttributeError, LookupError, TypeError):
        if '"testCases"' in text:
            saved = parse_json(text)
            run = saved.get("testRunData", saved)
            return [*run["testCases"], *run.get("conversationalTestCases", [])]
    return []


def _take_answers(table: ClaimTable, names: list[str]) -> None:
    """One column serves the whole file, so that a row without its answer does not offer its `text` instead."""
    if not table.rows:
        raise InputError("it has no rows")
    columns = list(dict.fromkeys(key.strip().casefold() for row in table.rows for key in row.cells))
    column = find_column(columns, names)
    if column is None:
        raise NoHeaderError(f"it has no {names[0]!r} among {columns!r:.200}")
    for row in table.rows:
        answer = row.cell(column)
        row.claim = str(answer) if isinstance(answer, str | int | float) else ""
        if not row.claim.strip():
            row.error = row.error or f"it has no text under {column!r}"


def _first_filled(row: ClaimRow, names: tuple[str, ...]) -> Any:
    return next((cell for cell in map(row.cell, names) if cell not in (None, "")), None)


def _contexts_in_cell(cell: str, from_deepeval: bool) -> object:
    """A table holds a list as JSON, as Python or NumPy prints it, or joined by bars as DeepEval saves it."""
    text = cell.strip()
    if text.startswith("[") and text.endswith("]"):
        with suppress(InputError):
            return parse_json(text)
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            # NumPy puts no commas between strings, and Python would join them into one.
            if not _PYTHON_STRING.sub("", text).strip("[], \r\n"):
                return [ast.literal_eval(found) for found in _PYTHON_STRING.findall(text)]
            return list(ast.literal_eval(text))
        if re.match(r"""\[\s*['"{]""", text):
            raise InputError("its contexts are a list that cannot be read: write it with json.dumps, or use JSONL")
    if not from_deepeval and _SOURCE_MARK not in cell:
        return cell
    return [context for part in re.split(rf"\|(?={_SOURCE_MARK})", cell) for context in _JOINING_BAR.split(part)]
