"""Read documents from files and folders. What cannot be read is reported by name and passed over."""

import math
import os
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...inference.documents import CheckedDocument, DocumentFiles
from ...inference.errors import InputError, first_line
from ...inference.index import is_index
from ...storage import is_hidden
from ..text import reading
from .article import NoDocumentsError
from .formats import FORMATS, SUFFIXES, read_file
from .rows import Report

_REPORTS_PER_FILE = 20
_OTHER_FILES_NAMED = 10


def warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def read_documents(
    *paths: Path, report: Report = warn, leave_out: Sequence[os.stat_result] = (), most_chars: float = math.inf
) -> DocumentFiles:
    """Sources are relative to the folder that holds all of `paths`. `leave_out` are files of claims."""
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist: give a file or folder of documents.")
        if is_index(path):
            raise InputError(f"{path} is an index: give the documents that it was built from.")
        if not path.is_dir() and path.suffix.lower() not in SUFFIXES:
            raise InputError(f"Cannot read {path} as documents: save it as {FORMATS}.")
    absolute = [Path(os.path.abspath(path)) for path in paths]
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in absolute]))
    unread: list[Path] = []
    files: dict[Path, None] = {}
    for path in absolute:
        found = _files(path, report, leave_out, unread)
        if not found and len(paths) > 1:
            report(f"Skipped {path}: it has no {FORMATS} files")
        files |= dict.fromkeys(found)
    documents: dict[str, CheckedDocument] = {}
    origins: dict[str, str] = {}
    size, last_problem = 0, None
    for file in files:
        name = file.relative_to(root).as_posix()
        problems: list[str] = []
        with reading(name, report):
            placed = list(_documents(file, name, problems.append, unread))
        for place, document in placed:
            size += len(document.text)
            if size > most_chars:
                raise InputError(f"The documents have more than the limit of {most_chars:,} characters: send less.")
            if documents.get(document.source, document) != document:
                renamed = f"{document.source} ({place})"
                problems.append(f"The source {document.source!r} is taken, so {place} is kept as {renamed!r}")
                document = replace(document, source=renamed)
            documents[document.source] = document
            if document.source != name and not document.source.startswith(f"{name}#"):
                origins[document.source] = name
        last_problem = problems[0] if problems else last_problem
        for problem in problems[:_REPORTS_PER_FILE]:
            report(problem)
        if len(problems) > _REPORTS_PER_FILE:
            report(f"{len(problems) - _REPORTS_PER_FILE:,} more rows of {name} were skipped, renamed or read in part")
    if not documents:
        advice = last_problem or f"Give {FORMATS} files"
        raise InputError(f"No documents could be read from {', '.join(map(str, paths))}. {advice}.")
    names = frozenset(path.relative_to(root).as_posix() for path in unread)
    if len(absolute) == 1:
        return DocumentFiles(absolute[0], list(documents.values()), names, origins)
    return DocumentFiles(root, list(documents.values()), names, origins, tuple(sorted(absolute)))


def _files(path: Path, report: Report, leave_out: Sequence[os.stat_result], unread: list[Path]) -> Sequence[Path]:
    if not path.is_dir():
        return [path]
    files = []
    others: list[Path] = []

    def unlisted(error: OSError) -> None:
        report(f"Skipped {error.filename}: {error.strerror}")
        unread.append(Path(error.filename))

    for folder, subfolders, names in os.walk(path, onerror=unlisted):
        subfolders[:] = sorted(n for n in subfolders if not _is_passed_over(Path(folder, n)))
        for link in filter(Path.is_symlink, (Path(folder, name) for name in subfolders)):
            report(f"Skipped {link.relative_to(path)}: links to folders are not followed")
        for file in sorted(Path(folder, name) for name in names if not is_hidden(name)):
            if file.suffix.lower() not in SUFFIXES:
                others.append(file)
            elif not file.is_file():
                report(f"Skipped {file.relative_to(path)}: it is a broken link or not a regular file")
                unread.append(file)
            elif any(os.path.samestat(file.stat(), other) for other in leave_out):
                report(f"Skipped {file.relative_to(path)}: it holds the claims, which are no evidence for themselves")
            else:
                files.append(file)
    if others and files:
        suffixes = Counter(file.suffix.lower() or "no extension" for file in others)
        counts = ", ".join(f"{count} {suffix}" for suffix, count in suffixes.most_common())
        named = [file.relative_to(path).as_posix() for file in others[:_OTHER_FILES_NAMED]]
        named += ["…"] if len(others) > len(named) else []
        report(f"Skipped files in {path.name} that are not {FORMATS}: {counts} ({', '.join(named)})")
    if not files:  # such as a drive that is not mounted
        unread.append(path)
    return files


def _is_passed_over(folder: Path) -> bool:
    """A browser saves a page's pictures and advertisements in a folder beside it."""
    pages = (folder.with_name(folder.name.removesuffix("_files") + suffix) for suffix in (".html", ".htm"))
    is_assets = folder.name.endswith("_files") and any(map(os.path.isfile, pages))
    return is_hidden(folder.name) or is_assets or is_index(folder)


def _documents(file: Path, name: str, report: Report, unread: list[Path]) -> Iterator[tuple[str, CheckedDocument]]:
    try:
        yield from read_file(file, name, report)
    except InputError as error:
        report(f"Skipped {name}: {error}")
        if not isinstance(error, NoDocumentsError):
            unread.append(file)
    except Exception as error:  # parsers fail on odd files in more ways than can be listed, and the rest must be read
        report(f"Skipped {name}: it cannot be read ({type(error).__name__}: {first_line(error):.100}): save it again")
        unread.append(file)
