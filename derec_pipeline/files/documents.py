"""Read documents from files and folders. What cannot be read is reported by name and passed over."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..inference.documents import MAX_DOCUMENT_CHARS, Document, DocumentFiles, as_document
from ..inference.errors import InputError
from ..inference.index import is_index
from .columns import RESULT_PREFIX, find_column
from .markdown import extract_markdown
from .text import JSONL_SUFFIXES, numbered_lines, parse_json, read_text

Report = Callable[[str], None]

_MARKDOWN_SUFFIXES = (".md", ".markdown")
_SUFFIXES = (".txt", *_MARKDOWN_SUFFIXES, *JSONL_SUFFIXES)
_FORMATS = "txt, Markdown or JSONL"
_MAX_DOCUMENT_BYTES = 4 * MAX_DOCUMENT_CHARS
_REPORTS_PER_FILE = 20
_FIELDS = {"text": ["text", "content", "body"], **{name: [name] for name in ("sentences", "title", "source", "id")}}


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def read_documents(*paths: Path, report: Report = _warn, leave_out: Sequence[os.stat_result] = ()) -> DocumentFiles:
    """Sources are relative to the folder that holds all of `paths`. `leave_out` are files of claims."""
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist: give a file or folder of documents.")
        if is_index(path):
            raise InputError(f"{path} is an index: give the documents that it was built from.")
        if not path.is_dir() and path.suffix.lower() not in _SUFFIXES:
            raise InputError(f"Cannot read {path} as documents: save it as {_FORMATS}.")
    absolute = [Path(os.path.abspath(path)) for path in paths]
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in absolute]))
    files = dict.fromkeys(file for path in absolute for file in _files(path, report, leave_out))
    documents: dict[str, Document] = {}
    for file in files:
        name = file.relative_to(root).as_posix()
        problems: list[str] = []
        for place, document in _read_file(file, name, problems.append):
            if documents.get(document.source, document) != document:
                renamed = f"{document.source} ({place})"
                problems.append(f"The source {document.source!r} is taken, so {place} is kept as {renamed!r}")
                document = replace(document, source=renamed)
            documents[document.source] = document
        for problem in problems[:_REPORTS_PER_FILE]:
            report(problem)
        if len(problems) > _REPORTS_PER_FILE:
            report(f"{len(problems) - _REPORTS_PER_FILE:,} more rows of {name} were skipped or renamed")
    if not documents:
        raise InputError(f"No documents could be read from {', '.join(map(str, paths))}: give {_FORMATS} files.")
    return DocumentFiles(absolute[0] if len(absolute) == 1 else root, list(documents.values()))


def is_results_file(path: Path) -> bool:
    """Our own JSONL results or report, which are no evidence even when they are saved among the documents."""
    with path.open("rb") as file:
        first = file.readline(_MAX_DOCUMENT_BYTES)
    return f'"{RESULT_PREFIX}label":'.encode() in first or b'<meta name="generator" content="DeReC">' in first


def _files(path: Path, report: Report, leave_out: Sequence[os.stat_result]) -> Sequence[Path]:
    if not path.is_dir():
        return [path]
    files = []
    others: Counter[str] = Counter()
    for folder, subfolders, names in os.walk(path, onerror=lambda e: report(f"Skipped {e.filename}: {e.strerror}")):
        subfolders[:] = sorted(n for n in subfolders if not is_hidden(n) and not is_index(Path(folder, n)))
        for link in filter(Path.is_symlink, (Path(folder, name) for name in subfolders)):
            report(f"Skipped {link.relative_to(path)}: links to folders are not followed")
        for file in sorted(Path(folder, name) for name in names if not is_hidden(name)):
            if file.suffix.lower() not in _SUFFIXES:
                others[file.suffix.lower() or "no extension"] += 1
            elif not file.is_file():
                report(f"Skipped {file.relative_to(path)}: it is a broken link or not a regular file")
            elif any(os.path.samestat(file.stat(), other) for other in leave_out):
                report(f"Skipped {file.relative_to(path)}: it holds the claims, which are no evidence for themselves")
            else:
                files.append(file)
    if others and files:
        counts = ", ".join(f"{count} {suffix}" for suffix, count in others.most_common())
        report(f"Skipped files in {path.name} that are not {_FORMATS}: {counts}")
    return files


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _read_file(file: Path, name: str, report: Report) -> Iterator[tuple[str, Document]]:
    """Yield each document with its place in the file."""
    suffix = file.suffix.lower()
    try:
        if suffix not in JSONL_SUFFIXES:
            text = read_text(file, _MAX_DOCUMENT_BYTES)
            document = _nonempty(as_document({"text": text, "source": name}))
            if suffix in _MARKDOWN_SUFFIXES:
                title, text = extract_markdown(text)
                document = _nonempty(as_document({"text": text, "title": title, "source": name}))
            yield name, document
            return
        text = read_text(file)
        if not text.strip() or is_results_file(file):
            raise InputError("it holds results, not documents" if text.strip() else "it has no text")
    except InputError as error:
        report(f"Skipped {name}: {error}")
        return
    for number, line in numbered_lines(text):
        try:
            yield f"{name}#{number}", _row_document(line, name, number)
        except InputError as error:
            report(f"Skipped {name}#{number}: {error}")


def _row_document(line: str, name: str, number: int) -> Document:
    row = parse_json(line)
    if isinstance(row, str):
        row = {"text": row}
    if not isinstance(row, dict):
        raise InputError("it is not a JSON object: write one object with 'text' on each line")
    row = {key: value for key, value in row.items() if value is not None}
    record = {field: row[key] for field, names in _FIELDS.items() if (key := find_column(row, names)) is not None}
    if record.get("source") in (None, "") or isinstance(record["source"], dict):  # feeds describe the publisher so
        record["source"] = f"{name}#{number if record.get('id') in (None, '') else record['id']}"
    return _nonempty(as_document(record))


def _nonempty(document: Document) -> Document:
    if not document.text.strip():
        raise InputError("it has no text")
    return document
