"""The documents in one file, by its format."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...inference.documents import MAX_DOCUMENT_CHARS, CheckedDocument, as_document
from ...inference.errors import InputError
from ...inference.records import parse_record
from ..columns import RESULT_PREFIX, find_column
from ..json_rows import JSON_SUFFIXES, json_rows
from ..parquet import parquet_rows
from ..tables import NoHeaderError, parse_table
from ..text import opened, read_text
from .article import Article, NoDocumentsError, find_title
from .markdown import extract_markdown
from .pdf import read_pdf
from .web_page import read_web_page
from .word import read_word

Report = Callable[[str], None]

MAX_TEXT_BYTES = 4 * MAX_DOCUMENT_CHARS
_FIELDS = {
    "text": ["text", "content", "body", "article"],
    "title": ["title", "headline"],
    **{name: [name] for name in ("sentences", "record", "source", "id")},
}
_TEXT_NAMES = [*_FIELDS["text"], "sentences", "record"]
_NO_EVIDENCE = {"claim", "claims", "statement", "response", "actual_output", "contexts", f"{RESULT_PREFIX}label"}
_RESULTS = re.compile(
    rf'"{RESULT_PREFIX}(label|passed)":|[,;\t]{RESULT_PREFIX}(label|passed)[,;\t]|name="generator" content="DeReC"'
)


def _plain(path: Path) -> Article:
    text = read_text(path, MAX_TEXT_BYTES)
    return Article(text, find_title(text))


def _markdown(path: Path) -> Article:
    source = as_document(read_text(path, MAX_TEXT_BYTES)).text
    title, text = extract_markdown(source)
    return Article(text, title)


ARTICLE_READERS = {
    ".txt": _plain,
    **dict.fromkeys([".md", ".markdown"], _markdown),
    **dict.fromkeys([".html", ".htm", ".xhtml"], read_web_page),
    ".pdf": read_pdf,
    ".docx": read_word,
}
SUFFIXES = (*ARTICLE_READERS, *JSON_SUFFIXES, ".csv", ".tsv", ".parquet")
FORMATS = "txt, Markdown, HTML, PDF, docx, JSON, JSONL, CSV or Parquet"


def is_results_file(path: Path) -> bool:
    """Our own results or report, which are no evidence even when they are saved among the documents."""
    with opened(path, 2**62) as file:
        return bool(_RESULTS.search(file.readline(MAX_TEXT_BYTES).decode("latin-1")))


def read_file(file: Path, name: str, report: Report) -> Iterator[tuple[str, CheckedDocument]]:
    """Yield each document with its place in the file. A row that cannot be used is reported."""
    suffix = file.suffix.lower()
    if suffix not in (".txt", ".md", ".markdown") and is_results_file(file):
        raise NoDocumentsError("it holds results, not documents")
    if suffix in ARTICLE_READERS:
        article = ARTICLE_READERS[suffix](file)
        document = _nonempty(as_document({"text": article.text, "title": article.title, "source": name}))
        if article.remark:
            report(f"Read {name} in part: {article.remark}")
        yield name, replace(document, page_starts=article.page_starts)
        return
    rows = _rows(file, suffix)
    if not rows:
        raise NoDocumentsError("it has no text")
    if len(rows) > 1 and all(isinstance(row, dict) and not _has_text(row) for _, row in rows):
        raise _no_text_column(list(rows[0][1]))
    for number, row in rows:
        try:
            yield f"{name}#{number}", _row_document(row, name, number)
        except InputError as error:
            report(f"Skipped {name}#{number}: {error}")


def _rows(file: Path, suffix: str) -> list[tuple[int, Any]]:
    if suffix == ".parquet":
        return list(enumerate(parquet_rows(file, _document_columns), 1))
    text = read_text(file)
    if not text.strip():
        return []
    if suffix in JSON_SUFFIXES:
        return _as_records(text, json_rows(text, suffix, _TEXT_NAMES)[1])
    try:
        rows = parse_table(text, suffix, _FIELDS["text"]).rows
    except NoHeaderError as error:
        raise InputError(f"{error}: give the documents' column that heading") from None
    return [(number, InputError(error) if error else cells) for number, (_, cells, error) in enumerate(rows, 1)]


def _document_columns(columns: list[str]) -> list[str]:
    if not _has_text(columns):
        raise _no_text_column(columns)
    known = {name for names in _FIELDS.values() for name in names}
    return [column for column in columns if column.strip().casefold() in known]


def _as_records(text: str, rows: list[tuple[int, Any]]) -> list[tuple[int, Any]]:
    """JSON with several fields and no text is data, and each object is a record. Claims and answers are no evidence."""
    objects = [row for _, row in rows if isinstance(row, dict)]
    columns = {key.strip().casefold() for row in objects for key in row}
    if len(columns) < 2 or any(isinstance(row, str) for _, row in rows) or _has_text(columns) or columns & _NO_EVIDENCE:
        return rows
    whole = parse_record(text)
    if isinstance(whole, dict):
        return [(1, {"record": whole})]
    return [(number, {"record": row, "id": row.get("id")} if isinstance(row, dict) else row) for number, row in rows]


def _has_text(columns: Iterable[str]) -> bool:
    return any(key.strip().casefold() in _TEXT_NAMES for key in columns)


def _no_text_column(columns: list[str]) -> InputError:
    return InputError(f"it has no 'text' among {columns!r:.200}: give the documents' column that name")


def _row_document(row: object, name: str, number: int) -> CheckedDocument:
    if isinstance(row, InputError):
        raise row
    if isinstance(row, str):
        row = {"text": row}
    if not isinstance(row, dict):
        raise InputError("it is not a JSON object: write an object with 'text'")
    row = {key: value for key, value in row.items() if value is not None}
    columns = {field: find_column(row, names) for field, names in _FIELDS.items()}
    record = {field: row[column] for field, column in columns.items() if column is not None}
    if not isinstance(record.get("title", ""), str | int | float):  # feeds give several forms of a headline
        del record["title"]
    if "text" in record and isinstance(record.get("sentences"), str | int):  # a table's count, not a list
        del record["sentences"]
    if record.get("source") in (None, "") or isinstance(record["source"], dict):  # feeds describe the publisher so
        record["source"] = f"{name}#{number if record.get('id') in (None, '') else record['id']}"
    return _nonempty(as_document(record))


def _nonempty(document: CheckedDocument) -> CheckedDocument:
    if not document.text.strip():
        raise NoDocumentsError("it has no text")
    return document
