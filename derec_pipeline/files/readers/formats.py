"""The documents in one file, by its format."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ...inference.documents import MAX_DOCUMENT_CHARS, CheckedDocument, as_document
from ..columns import RESULT_PREFIX
from ..json_rows import JSON_SUFFIXES
from ..text import opened, read_text
from .article import Article, NoDocumentsError, find_title
from .rows import TEXT_COLUMNS, Report, read_rows, require_words, row_documents, with_details

MAX_TEXT_BYTES = 4 * MAX_DOCUMENT_CHARS
_RESULTS = re.compile(
    rf'"{RESULT_PREFIX}(label|passed)":|[,;\t]{RESULT_PREFIX}(label|passed)[,;\t]|name="generator" content="DeReC"'
)


def _plain(path: Path) -> Article:
    text = read_text(path, MAX_TEXT_BYTES)
    return Article(text, find_title(text))


def _reader(module: str) -> Callable[[Path], Article]:
    """The function `read_<module>`, imported with the first file of its format so that a start waits for no other."""
    return lambda path: getattr(import_module(f".{module}", __package__), f"read_{module}")(path)


ARTICLE_READERS: dict[str, Callable[[Path], Article]] = {
    ".txt": _plain,
    **dict.fromkeys([".md", ".markdown"], _reader("markdown")),
    **dict.fromkeys([".html", ".htm", ".xhtml"], _reader("web_page")),
    ".pdf": _reader("pdf"),
    ".docx": _reader("word"),
    ".eml": _reader("mail"),
    **dict.fromkeys([".srt", ".vtt"], _reader("subtitles")),
}
SUFFIXES = (*ARTICLE_READERS, *JSON_SUFFIXES, ".csv", ".tsv", ".xlsx", ".parquet")
FORMATS = "txt, Markdown, HTML, PDF, docx, eml, srt, vtt, JSON, JSONL, CSV, xlsx or Parquet"


def is_results_file(path: Path) -> bool:
    """Our own results or report, which are no evidence even when they are saved among the documents."""
    with opened(path, 2**62) as file:
        return bool(_RESULTS.search(file.readline(MAX_TEXT_BYTES).decode("latin-1")))


def read_file(file: Path, name: str, report: Report) -> Iterator[tuple[str, CheckedDocument]]:
    """Yield each document with its place in the file. A row that cannot be used is reported."""
    suffix = file.suffix.lower()
    if suffix == ".xlsx":
        yield from _workbook_documents(file, name, report)
        return
    if suffix not in (".txt", ".md", ".markdown") and is_results_file(file):
        raise NoDocumentsError("it holds results, not documents")
    if suffix in ARTICLE_READERS:
        article = ARTICLE_READERS[suffix](file)
        for number, part in enumerate([article, *article.earlier], 1):
            place = name if part is article else f"{name}#{number}"
            yield place, _document(part, place, report)
        return
    rows = read_rows(file)
    if not rows:
        raise NoDocumentsError("it has no text")
    yield from row_documents(rows, name, report)


def _workbook_documents(file: Path, name: str, report: Report) -> Iterator[tuple[str, CheckedDocument]]:
    from .spreadsheet import read_spreadsheet

    workbook = read_spreadsheet(file, TEXT_COLUMNS)
    yield from row_documents(workbook.rows, name, report)
    if workbook.article and workbook.article.text:
        yield name, _document(workbook.article, name, report)
    elif workbook.article:
        report(f"Read {name} in part: {workbook.article.remark}")


def _document(article: Article, name: str, report: Report) -> CheckedDocument:
    document = require_words(as_document({"text": article.text, "title": article.title, "source": name}))
    if article.remark:
        report(f"Read {name} in part: {article.remark}")
    fields = {**(article.metadata or {}), **({"date": article.date} if article.date else {})}
    return with_details(replace(document, page_starts=article.page_starts), fields, "date", name, report)
