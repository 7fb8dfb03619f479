"""The stored form of an index: one SQLite file."""

import hashlib
import json
import os
import re
import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import numpy as np

from .documents import Sentence, page_of
from .errors import StorageError, UnusableIndexError
from .languages import ENGLISH, as_language
from .locks import Lock, at_fork

FILE_NAME = "index.sqlite"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"DeRe")
_WRITER_CACHE_KB = 131_072
# SQLite gives these the same error code as faults of its own, such as a build without JSON. Only the message tells a
# damaged index, which must be built again, from a sound one.
_BROKEN_SCHEMA = re.compile(r"no such (table|column): (?!json_each)|table \w+ has |unsupported file format")
VECTOR = np.dtype("<f4")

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

_STORES: "weakref.WeakSet[Store]" = weakref.WeakSet()


@dataclass(frozen=True)
class Condition:
    """SQL on a row of `documents`, which it calls `holder`."""

    sql: str
    arguments: tuple[object, ...] = ()


ANY_DOCUMENT = Condition("1")


def passage_key(passage: str) -> bytes:
    return hashlib.sha256(passage.encode()).digest()[:16]


def sqlite_uri(path: PurePath, create: bool) -> str:
    """Even the separators are escaped, so that SQLite hands the path to the system just as it is.

    `as_uri` would turn a UNC path's server, or the "?" of a long path's prefix, into a host, which SQLite refuses.
    """
    return f"file:{quote(os.fsencode(path), safe='')}?mode={'rwc' if create else 'rw'}"


class Store:
    """Documents, their sentences, and one vector for each distinct passage. `folder` None keeps them in memory."""

    def __init__(self, folder: Path | None, create: bool = False, patience: float = 600) -> None:
        self.folder = folder
        self.name = "in memory" if folder is None else f"at {folder}"
        self._lock = Lock(must_finish=True)
        self._patience = patience
        with self._lock, self._explained_failure():
            self._connect(create)
            self._identity = self._identity_on_disk()
            try:
                if create and not self.one("SELECT count(*) FROM sqlite_master"):
                    self._db.executescript(_SCHEMA)
                self._check_format()
                self.require_whole()
            except BaseException:
                self.close()
                raise
            _STORES.add(self)

    def _connect(self, create: bool = False) -> None:
        address = ":memory:" if self.folder is None else sqlite_uri((self.folder / FILE_NAME).absolute(), create)
        self._db = sqlite3.connect(
            address, uri=True, timeout=self._patience, isolation_level=None, check_same_thread=False
        )
        self.close = weakref.finalize(self, self._db.close)
        self._db.execute("PRAGMA foreign_keys = ON")
        self._db.execute("PRAGMA secure_delete = ON")  # a shared index must not carry removed text

    def reconnect(self) -> None:
        """SQLite forbids a forked child to use its parent's connection to a file."""
        if self.close.alive and self._is_at_its_path() and not self._db.in_transaction:
            self.close()
            self._connect()

    def __reduce__(self) -> tuple[object, ...]:
        with self.transaction():
            if not self._is_at_its_path():
                return Store, (None, True), self._db.serialize()
            rows = [self.run("SELECT * FROM meta ORDER BY key"), self.run("SELECT source, digest FROM documents")]
        # `datasets` keeps results under the hash of a pickle, which must therefore change when the index does.
        return Store, (self.folder,), hashlib.sha256(json.dumps(rows).encode()).hexdigest()

    def __setstate__(self, content: bytes | str) -> None:
        """By way of a second database, since one that is deserialized cannot grow beyond a gigabyte."""
        if isinstance(content, bytes):
            with self._lock, closing(sqlite3.connect(":memory:")) as source:
                source.deserialize(content)
                source.backup(self._db)

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        """All or nothing for a writer, one consistent state for a reader. An inner transaction joins the outer."""
        with self._lock, self._explained_failure():
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self._db:
                yield

    def copy(self, folder: Path | None) -> "Store":
        copy = Store(folder, create=True)
        with self._lock, self._explained_failure():
            self._db.backup(copy._db)
        return copy

    def is_replaced(self) -> bool:
        """Whether another file now stands at this one's path."""
        return self._identity_on_disk() not in (None, self._identity)

    def prepare_to_write(self, has_readers: bool) -> None:
        """Readers are shut out from a writer's first write to the file, so hold its changes in memory."""
        with self._lock, self._explained_failure():
            self._db.execute(f"PRAGMA cache_size = -{_WRITER_CACHE_KB}")
            self._db.execute(f"PRAGMA cache_spill = {'OFF' if has_readers else 'ON'}")

    def run(self, query: str, *arguments: object) -> list[Any]:
        with self.transaction():
            return self._db.execute(query, arguments).fetchall()

    def run_many(self, query: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self._db.executemany(query, rows)

    def one(self, query: str, *arguments: object) -> Any:
        with self._lock, self._explained_failure():
            return next(iter(self._db.execute(query, arguments).fetchall()), [None])[0]

    def ids(self, query: str, *arguments: object) -> np.ndarray:
        with self.transaction():
            return np.fromiter((row[0] for row in self._db.execute(query, arguments)), np.int64)

    def get(self, key: str) -> Any:
        try:
            return json.loads(self.one("SELECT value FROM meta WHERE key = ?", key) or "null")
        except json.JSONDecodeError:
            raise self.damaged(f"its record of the {key} is not JSON") from None

    def set(self, **values: object) -> None:
        self.run_many("INSERT OR REPLACE INTO meta VALUES (?, ?)", [(k, json.dumps(v)) for k, v in values.items()])

    @property
    def language(self) -> str:
        """The choice by which its documents were split. English is stored as none."""
        return as_language(self.get("language") or ENGLISH)

    def set_language(self, language: str) -> None:
        if language == ENGLISH:
            self.run("DELETE FROM meta WHERE key = 'language'")
        else:
            self.set(language=language)

    @cached_property
    def dimension(self) -> int:
        return len(self.get("fingerprint")[0])

    def count_sentences(self) -> int:
        return int(self.one("SELECT count(*) FROM sentences"))

    def sources(self) -> list[str]:
        return [source for (source,) in self.run("SELECT source FROM documents")]

    def digests(self, sources: Sequence[str]) -> dict[str, str]:
        query = "SELECT source, digest FROM documents WHERE source = ?"
        with self.transaction():
            return dict(row for source in sources for row in self._db.execute(query, [source]))

    def text(self, source: str) -> str | None:
        text: str | None = self.one("SELECT text FROM documents WHERE source = ?", source)
        return text

    def origins(self) -> dict[str, str]:
        """The file of each document whose row named a source of its own."""
        if not self.has_table("origins"):
            return {}
        return dict(self.run("SELECT source, file FROM origins JOIN documents ON id = document_id"))

    def vector_id(self, passage: str) -> int | None:
        number: int | None = self.one("SELECT id FROM vectors WHERE key = ?", passage_key(passage))
        return number

    def has_table(self, name: str) -> bool:
        return bool(self.one("SELECT 1 FROM sqlite_master WHERE name = ?", name))

    def ids_in_use(self) -> np.ndarray:
        return self.ids("SELECT DISTINCT vector_id FROM sentences ORDER BY 1")

    def vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """The ids of the vectors in use, and those vectors."""
        with self.transaction():
            ids = self.ids_in_use()
            return ids, self.vectors_by_id(ids)

    def vectors_by_id(self, ids: np.ndarray) -> np.ndarray:
        """Fill one array in place: joining blocks would hold a large index twice."""
        vectors = np.empty((len(ids), self.dimension), VECTOR)
        query = "SELECT vector FROM json_each(?) wanted CROSS JOIN vectors v ON v.id = wanted.value"
        for start in range(0, len(ids), 1_024):
            part = slice(start, start + 1_024)
            data = b"".join(blob for (blob,) in self.run(query, json.dumps(ids[part].tolist())))
            if len(data) != vectors[part].nbytes:
                raise self.damaged("its vectors are missing or have the wrong size")
            vectors[part] = np.frombuffer(data, VECTOR).reshape(-1, self.dimension)
        return vectors

    def first_sentences(self, vector_ids: Sequence[int], among: Condition) -> dict[int, tuple[Sentence, int]]:
        """For each vector, its sentence in the earliest of those documents, and how many sentences share it."""
        by_date = (
            "(SELECT date FROM details WHERE document_id = holder.id) NULLS LAST," if self.has_table("details") else ""
        )
        rows = self.run(
            f"""SELECT wanted.value, (SELECT count(*) FROM sentences WHERE vector_id = wanted.value),
                      s.text, d.source, d.title, s.start, s."end" FROM json_each(?) wanted
               CROSS JOIN sentences s ON s.id = (
                   SELECT own.id FROM sentences own JOIN documents holder ON holder.id = own.document_id
                   WHERE own.vector_id = wanted.value AND {among.sql} ORDER BY {by_date} holder.source, own.id LIMIT 1)
               CROSS JOIN documents d ON d.id = s.document_id""",
            json.dumps(vector_ids),
            *among.arguments,
        )
        if len(rows) != len(vector_ids):
            raise self.damaged("it has vectors without sentences")
        sentences = self._with_details(self._with_pages([Sentence(*row[2:]) for row in rows]))
        return {row[0]: (sentence, row[1]) for row, sentence in zip(rows, sentences, strict=True)}

    def sentences_of(self, sources: Sequence[str]) -> tuple[list[Sentence], np.ndarray]:
        """These documents' sentences, by source name, and their vectors."""
        query = """SELECT s.vector_id, s.text, d.source, d.title, s.start, s."end"
                   FROM documents d JOIN sentences s ON s.document_id = d.id
                   WHERE d.source IN (SELECT value FROM json_each(?)) ORDER BY d.source, s.id"""
        with self.transaction():
            rows = self.run(query, json.dumps(sources))
            sentences = self._with_details(self._with_pages([Sentence(*row[1:]) for row in rows]))
            return sentences, self.vectors_by_id(np.array([row[0] for row in rows]))

    def _with_pages(self, sentences: list[Sentence]) -> list[Sentence]:
        starts = {source: json.loads(text) for source, text in self._rows_about(sentences, "pages", "starts")}
        return [replace(s, page=page_of(s.start, starts[s.source])) if s.source in starts else s for s in sentences]

    def _with_details(self, sentences: list[Sentence]) -> list[Sentence]:
        rows = self._rows_about(sentences, "details", "date, metadata")
        details = {source: {"date": date, "metadata": metadata} for source, date, metadata in rows}
        return [replace(s, **details[s.source]) if s.source in details else s for s in sentences]

    def _rows_about(self, sentences: list[Sentence], table: str, columns: str) -> list[Any]:
        """For these sentences' documents, from a table that not every index has."""
        if not self.has_table(table):
            return []
        query = f"""SELECT source, {columns} FROM documents JOIN {table} ON document_id = id
                    WHERE source IN (SELECT value FROM json_each(?))"""
        return self.run(query, json.dumps([sentence.source for sentence in sentences]))

    def require_whole(self) -> None:
        """SQLite reads zeros for what is missing from a last page, and says nothing."""
        with self.transaction(), suppress(FileNotFoundError):  # a file that was deleted stays whole for its readers
            size = self.one("PRAGMA page_count") * self.one("PRAGMA page_size")
            status = None if self.folder is None else os.stat(self.folder / FILE_NAME)
            if status and (status.st_dev, status.st_ino) == self._identity and status.st_size < size:
                raise self.damaged(f"its file is cut short by {size - status.st_size:,} bytes")

    def _is_at_its_path(self) -> bool:
        return self._identity is not None and self._identity == self._identity_on_disk()

    def _identity_on_disk(self) -> tuple[int, int] | None:
        try:
            status = None if self.folder is None else os.stat(self.folder / FILE_NAME)
        except OSError:
            return None
        return None if status is None else (status.st_dev, status.st_ino)

    def _check_format(self) -> None:
        if self.one("PRAGMA application_id") != _APPLICATION_ID:
            raise self.damaged(f"{FILE_NAME} is not a DeReC index")
        version = self.one("PRAGMA user_version")
        if version != FORMAT_VERSION:
            raise UnusableIndexError(
                f"The index {self.name} has format version {version} and this release reads version {FORMAT_VERSION}: "
                "upgrade derec-pipeline."
            )

    def damaged(self, reason: object) -> UnusableIndexError:
        return UnusableIndexError(f"The index {self.name} is damaged ({reason}): delete it and build it again.")

    @contextmanager
    def _explained_failure(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or _BROKEN_SCHEMA.match(str(error)):
                raise self.damaged(error) from error
            raise StorageError(f"Cannot use the index {self.name}: {error}") from error


def _reconnect_all() -> None:
    for store in list(_STORES):
        store.reconnect()


at_fork(after_in_child=_reconnect_all)
