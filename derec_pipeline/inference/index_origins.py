"""Which file each document of an index came from, so that only that file replaces it."""

import hashlib
import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .documents import DocumentFiles
from .index_store import Store

_TABLE = """CREATE TABLE IF NOT EXISTS {} (
    document_id INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE, file TEXT NOT NULL
)"""
_RECORD = """INSERT INTO {} SELECT id, ?2 FROM documents WHERE source = ?1
    ON CONFLICT (document_id) DO UPDATE SET file = ?2 WHERE file != ?2 AND ?3"""
_HOLDER = "SELECT digest, file FROM documents LEFT JOIN paths ON document_id = id WHERE source = ?"


def record_origins(store: Store, files: DocumentFiles, is_whole: bool = False) -> None:
    """Unless `files` are the whole index, a document that another file only repeats stays with its first."""
    keys = {source: _key(path) for source, path in _paths(files).items()}
    for table, by_source in (("origins", files.origins), ("paths", keys)):
        if by_source:
            store.run(_TABLE.format(table))
            store.run_many(_RECORD.format(table), ((*pair, is_whole) for pair in by_source.items()))


def beside_namesakes(store: Store, files: DocumentFiles) -> DocumentFiles:
    """The same files, in which a document gets a longer source if another file's document has its own."""
    paths = _paths(files)
    if not paths:
        return files
    store.run(_TABLE.format("paths"))
    documents, origins, renamed = [], {}, []
    for document in files.documents:
        source, path = document.source, paths[document.source]
        digest, key = document.in_language(store.language).digest, _key(path)
        sources = [source, *(own for own in _longer_sources(source, path, files) if own not in paths)]
        held = {own: row for own in sources for row in store.run(_HOLDER, own)}
        its_own = [own for own in held if held[own][1] == key] or [own for own in held if held[own][0] == digest]
        chosen = next(iter(its_own or [own for own in sources if own not in held]), f"{source} ({digest[:8]})")
        documents.append(replace(document, source=chosen))
        if chosen != source or source in files.origins:
            origins[chosen] = files.origins.get(source, source)
        if chosen != source and chosen not in held:
            renamed.append(f"{source!r} is added as {chosen!r}")
    if renamed:
        more = f", and {len(renamed) - 1:,} more likewise" if renamed[1:] else ""
        message = f"The index has another file's document of that name, so {renamed[0]}{more}"
        warnings.warn(f"{message}. If it is a new version, remove the old one", stacklevel=3)
    return replace(files, documents=documents, origins=origins)


def displaced(store: Store, files: DocumentFiles) -> Iterator[str]:
    """The sources under which the index has another file's text than `files` have."""
    paths = _paths(files) if store.has_table("paths") else {}
    for own in files.documents if paths else []:
        for digest, key in store.run(_HOLDER, own.source):
            if key not in (None, _key(paths[own.source])) and digest != own.in_language(store.language).digest:
                yield own.source


def _paths(files: DocumentFiles) -> dict[str, Path]:
    """By source. A row's path may end in its number. Documents that were given as a list have none."""
    if not files.path.is_absolute():
        return {}
    root = (files.path if files.path.is_dir() else files.path.parent).resolve()
    return {own.source: root / files.origins.get(own.source, own.source) for own in files.documents}


def _longer_sources(source: str, path: Path, files: DocumentFiles) -> Iterator[str]:
    """With one more of the folders above it each time."""
    for start in range(len(path.parts) - 2, 0, -1):
        tail = "/".join(path.parts[start:])
        if source in files.origins:
            yield f"{source} ({tail})"
        elif len(tail) > len(source):
            yield tail


def _key(path: Path) -> str:
    """An index may be published, so it holds no path of the machine that built it."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:32]
