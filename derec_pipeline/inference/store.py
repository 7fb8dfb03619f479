"""The stored form of an index: one SQLite file."""

import hashlib
import json
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .documents import Document, Sentence
from .errors import StorageError, UnusableIndexError

FILE_NAME = "index.sqlite"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"DeRe")
_VECTOR = np.dtype("<f4")

_SCHEMA = f"""
PRAGMA page_size = 16384;
BEGIN IMMEDIATE;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE documents (
    id INTEGER PRIMARY KEY, source TEXT NOT NULL UNIQUE, title TEXT, digest TEXT NOT NULL, text TEXT NOT NULL
);
CREATE TABLE vectors (id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, vector BLOB NOT NULL);
CREATE TABLE sentences (
    id INTEGER PRIMARY KEY,
    document_id INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    vector_id INTEGER NOT NULL REFERENCES vectors,
    start INTEGER, "end" INTEGER, text TEXT NOT NULL
);
CREATE INDEX sentences_by_document ON sentences (document_id);
CREATE INDEX sentences_by_vector ON sentences (vector_id);
COMMIT;
"""


class Store:
    """Documents, their sentences, and one vector for each distinct passage. `folder` None keeps them in memory."""

    def __init__(self, folder: Path | None, create: bool = False) -> None:
        self.folder = folder
        self.name = "in memory" if folder is None else f"at {folder}"
        self._lock = threading.RLock()
        address = ":memory:"
        if folder is not None:
            address = f"{(folder / FILE_NAME).absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
        with self._explained():
            self._db = sqlite3.connect(address, uri=True, timeout=600, isolation_level=None, check_same_thread=False)
            self.close = weakref.finalize(self, self._db.close)
            try:
                self._db.execute("PRAGMA foreign_keys = ON")
                self._db.execute("PRAGMA secure_delete = ON")  # a shared index must not carry removed text
                if create and not self._one("SELECT count(*) FROM sqlite_master"):
                    self._db.executescript(_SCHEMA)
                self._check_format()
            except BaseException:
                self.close()
                raise

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        """All or nothing for a writer, one consistent state for a reader. An inner transaction joins the outer."""
        with self._lock, self._explained():
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self._db:
                yield

    def copy(self, folder: Path | None) -> "Store":
        copy = Store(folder, create=True)
        with self._lock, self._explained():
            self._db.backup(copy._db)
        return copy

    def get(self, key: str) -> Any:
        with self.transaction():
            return json.loads(self._one("SELECT value FROM meta WHERE key = ?", key) or "null")

    def set(self, **values: Any) -> None:
        with self.transaction(write=True):
            rows = [(key, json.dumps(value)) for key, value in values.items()]
            self._db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)

    def count_sentences(self) -> int:
        with self.transaction():
            return self._one("SELECT count(*) FROM sentences")

    def digests(self) -> dict[str, str]:
        with self.transaction():
            return dict(self._db.execute("SELECT source, digest FROM documents"))

    def text(self, source: str) -> str | None:
        with self.transaction():
            return self._one("SELECT text FROM documents WHERE source = ?", source)

    def without_vectors(self, passages: Iterable[str]) -> list[str]:
        with self.transaction():
            return [p for p in passages if self._one("SELECT id FROM vectors WHERE key = ?", _key(p)) is None]

    def add_vectors(self, passages: Sequence[str], vectors: np.ndarray) -> None:
        rows = zip(map(_key, passages), (vector.astype(_VECTOR).tobytes() for vector in vectors), strict=True)
        with self.transaction(write=True):
            self._db.executemany("INSERT INTO vectors (key, vector) VALUES (?, ?)", rows)

    def change(self, added: Mapping[Document, Sequence[tuple[Sentence, str]]], removed: Iterable[str]) -> None:
        """Replace and remove documents in one step, after the vectors of their passages were added."""
        with self.transaction(write=True):
            sources = [*removed, *(document.source for document in added)]
            self._db.executemany("DELETE FROM documents WHERE source = ?", [(source,) for source in sources])
            for document, pairs in added.items():
                row = self._db.execute(
                    "INSERT INTO documents (source, title, digest, text) VALUES (?, ?, ?, ?)",
                    (document.source, document.title, document.digest, document.text),
                ).lastrowid
                self._db.executemany(
                    'INSERT INTO sentences (document_id, vector_id, start, "end", text) '
                    "VALUES (?, (SELECT id FROM vectors WHERE key = ?), ?, ?, ?)",
                    ((row, _key(passage), s.start, s.end, s.text) for s, passage in pairs),
                )
            self._db.execute("DELETE FROM vectors WHERE id NOT IN (SELECT vector_id FROM sentences)")
            self.set(generation=(self.get("generation") or 0) + 1)

    def vectors(self, dimension: int, sources: Sequence[str] | None = None) -> tuple[list[int], np.ndarray]:
        """Every vector in use, or those of `sources`, each with the id of its first sentence by source name."""
        with self.transaction():
            if sources is None:
                count = self._one("SELECT count(*) FROM vectors")
                rows = self._db.execute(
                    """SELECT (SELECT s.id FROM sentences s JOIN documents d ON d.id = s.document_id
                               WHERE s.vector_id = v.id ORDER BY d.source, s.id LIMIT 1), v.vector
                       FROM vectors v ORDER BY v.id"""
                )
                return self._stacked((row for row in rows if row[0] is not None), count, dimension)
            own = self._db.execute(
                """SELECT s.id, v.vector FROM documents d JOIN sentences s ON s.document_id = d.id
                   JOIN vectors v ON v.id = s.vector_id
                   WHERE d.source IN (SELECT value FROM json_each(?)) ORDER BY d.source, s.id""",
                (json.dumps(sources),),
            ).fetchall()
            return self._stacked(own, len(own), dimension)

    def sentences(self, ids: Sequence[int]) -> list[Sentence]:
        with self.transaction():
            rows = self._db.execute(
                """SELECT s.text, d.source, d.title, s.start, s."end" FROM json_each(?) wanted
                   JOIN sentences s ON s.id = wanted.value JOIN documents d ON d.id = s.document_id
                   ORDER BY wanted.key""",
                (json.dumps(ids),),
            )
            return [Sentence(*row) for row in rows]

    def _stacked(self, rows: Iterable[tuple[int, bytes]], most: int, dimension: int) -> tuple[list[int], np.ndarray]:
        """Fill one array in place: joining blocks would hold a large index twice."""
        ids: list[int] = []
        vectors = np.empty((most, dimension), _VECTOR)
        for sentence_id, blob in rows:
            if len(blob) != dimension * _VECTOR.itemsize:
                raise self._damaged("its vectors have the wrong size")
            vectors[len(ids)] = np.frombuffer(blob, _VECTOR)
            ids.append(sentence_id)
        return ids, vectors[: len(ids)]

    def _one(self, query: str, *arguments: Any) -> Any:
        return next(iter(self._db.execute(query, arguments).fetchall()), [None])[0]

    def _check_format(self) -> None:
        if self._one("PRAGMA application_id") != _APPLICATION_ID:
            raise self._damaged(f"{FILE_NAME} is not a DeReC index")
        if (version := self._one("PRAGMA user_version")) != FORMAT_VERSION:
            raise UnusableIndexError(
                f"The index {self.name} has format version {version} and this release reads version {FORMAT_VERSION}: "
                "upgrade derec-pipeline."
            )

    def _damaged(self, reason: object) -> UnusableIndexError:
        return UnusableIndexError(f"The index {self.name} is damaged ({reason}): delete it and build it again.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise self._damaged(error) from error
            raise StorageError(f"Cannot use the index {self.name}: {error}") from error


def _key(passage: str) -> bytes:
    return hashlib.sha256(passage.encode()).digest()[:16]
