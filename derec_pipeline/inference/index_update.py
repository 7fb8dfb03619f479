"""One change to an index. Vectors are saved as they come, and the documents then appear and go all at once."""

import json
import re
import time
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from .batching import chunks, progress
from .documents import CheckedDocument, Sentence
from .embedder import Embedder
from .extraction import split_document
from .index_codes import compression, update_codes, wants_compression
from .index_details import store_details
from .index_search import import_faiss
from .index_store import VECTOR, Store, passage_key

Numbered = Sequence[tuple[int, CheckedDocument]]  # each document with the id that it will have
Split = list[tuple[int, Sentence, str]]  # the id that its document will have, a sentence, and its passage

_SENTENCES_IN_MEMORY = 65_536
_PASSAGES_PER_COMMIT = 512
_GPU_PASSAGES_PER_COMMIT = 16_384
_DELETIONS_PER_COMMIT = 16_384
_WORK_PER_COMMIT = 4  # the next commit waits for this many times as long as the last took, in case the disk is slow
_PAGES = """CREATE TABLE IF NOT EXISTS pages (
    document_id INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE, starts TEXT NOT NULL
)"""

# Gives the vectors of each list of passages, in order. Under Accelerate, it shares the lists among the processes.
EmbedLists = Callable[[Embedder, list[list[str]]], Iterator[np.ndarray]]


def embed_here(embedder: Embedder, lists: list[list[str]]) -> Iterator[np.ndarray]:
    return map(embedder.embed_passages, lists)


def update(
    store: Store,
    embedder: Embedder,
    documents: Sequence[CheckedDocument],
    removed: Collection[str] = (),
    kind: str | None = None,
    embed_lists: EmbedLists = embed_here,
    language: str | None = None,
) -> None:
    """Add or replace `documents`, and remove the sources `removed`. The caller holds the index's write lock.

    With another `language` than the index's, all of `documents` are split again.
    """
    language = language or store.language
    same_language = language == store.language
    documents = [document.in_language(language) for document in documents]
    stored = store.digests([document.source for document in documents])
    changed = [
        document for document in documents if not same_language or stored.get(document.source) != document.digest
    ]
    finished = bool(store.get("generation"))
    old_kind = store.get("search") or "auto"
    kind = kind or old_kind
    if finished and same_language and kind == old_kind and not changed and not removed:
        has_codes = bool(compression(store))
        if has_codes == wants_compression(store, kind, has_codes) or not import_faiss():
            return
    store.prepare_to_write(has_readers=finished)
    first_id = store.one("SELECT coalesce(max(id), 0) + 1 FROM documents")
    numbered = list(enumerate(changed, first_id))
    replaced = [document.source for document in changed if document.source in stored]
    _stage(store, embedder, numbered, embed_lists, language)
    freed = _commit(store, numbered, [*removed, *replaced], kind, language)
    store.run("DROP TABLE temp.staged")
    drop_unused_vectors(store, freed)


def _stage(store: Store, embedder: Embedder, numbered: Numbered, embed_lists: EmbedLists, language: str) -> None:
    """Store the new vectors, and list the new sentences in a temporary table that no reader sees."""
    store.run("DROP TABLE IF EXISTS temp.staged")
    store.run('CREATE TEMP TABLE staged (document_id, vector_id, start, "end", text)')
    with progress("Embedding", 0, "sentence") as bar:
        for split, share in _splits(numbered, embedder, language):
            missing = _without_vectors(store, split)
            bar.total = round((bar.n + len(missing)) / share)  # an estimate, until all the text is split
            _embed(store, embedder, missing, embed_lists, bar.update)
            store.run_many(
                "INSERT INTO staged VALUES (?, (SELECT id FROM vectors WHERE key = ?), ?, ?, ?)",
                ((number, passage_key(passage), s.start, s.end, s.text) for number, s, passage in split),
            )


def _commit(store: Store, numbered: Numbered, gone: Sequence[str], kind: str, language: str) -> np.ndarray:
    """Put the staged documents in place of the sources `gone`, and return the ids of the vectors that those used."""
    used_by = "SELECT vector_id FROM sentences WHERE document_id = (SELECT id FROM documents WHERE source = ?)"
    pages = [(number, json.dumps(document.page_starts)) for number, document in numbered if document.page_starts]
    with store.transaction(write=True):
        record = compression(store)
        freed = np.fromiter((row[0] for source in gone for row in store.run(used_by, source)), np.int64)
        store.run_many("DELETE FROM documents WHERE source = ?", zip(gone))
        store.run_many(
            "INSERT INTO documents (id, source, title, digest, text) VALUES (?, ?, ?, ?, ?)",
            ((number, d.source, d.title, d.digest, d.text) for number, d in numbered),
        )
        store.run(
            'INSERT INTO sentences (document_id, vector_id, start, "end", text) SELECT * FROM staged ORDER BY rowid'
        )
        if pages:
            store.run(_PAGES)
            store.run_many("INSERT INTO pages VALUES (?, ?)", pages)
        store_details(store, numbered)
        store.set(generation=(store.get("generation") or 0) + 1, search=kind)
        store.set_language(language)
        touched = np.setxor1d(freed, store.ids("SELECT vector_id FROM staged"))
        update_codes(store, kind, record, touched)
    return freed


def left_out(store: Store, documents: Sequence[CheckedDocument], unread: Collection[str]) -> set[str]:
    """The stored sources that are gone. Those from the files and folders `unread` merely cannot be read today."""
    absent = set(store.sources()) - {document.source for document in documents}
    if not unread or not absent:
        return absent
    origins = store.origins()

    def is_unread(path: str) -> bool:
        containers = (path[: mark.start()] for mark in re.finditer("[/#]", path))  # its folders, and a row's file
        return path in unread or any(container in unread for container in containers)

    kept = {source for source in absent if is_unread(origins.get(source, source))}
    if kept:
        message = f"The index keeps documents that could not be read this time: {len(kept):,}, such as {min(kept)}"
        warnings.warn(message, stacklevel=3)
    return absent - kept


def drop_unused_vectors(store: Store, among: np.ndarray | None = None) -> None:
    """No search sees an unused vector, so this need not be in the transaction of a change."""
    unused = "NOT EXISTS (SELECT 1 FROM sentences WHERE vector_id = vectors.id)"
    if among is None:  # the condition on the key makes SQLite list the ids from its index, without reading the vectors
        among = store.ids(f"SELECT id FROM vectors WHERE key >= x'' AND {unused}")
    for ids in chunks(np.sort(among).tolist(), _DELETIONS_PER_COMMIT):
        store.run(f"DELETE FROM vectors WHERE id IN (SELECT value FROM json_each(?)) AND {unused}", json.dumps(ids))


def _splits(numbered: Numbered, embedder: Embedder, language: str) -> Iterator[tuple[Split, float]]:
    """Yield sentences in groups that fit in memory, each with the share of all the text that has been split."""
    split: Split = []
    done, total = 0, sum(len(document.text) + 1 for _, document in numbered)
    for number, document in numbered:
        split += ((number, *pair) for pair in split_document(document, embedder, language))
        done += len(document.text) + 1
        if len(split) >= _SENTENCES_IN_MEMORY or done == total:
            yield split, done / total
            split = []


def _without_vectors(store: Store, split: Split) -> list[str]:
    """Shortest first, so that the passages that are embedded together pad little."""
    passages = sorted(dict.fromkeys(passage for _, _, passage in split), key=len)
    with store.transaction():
        return [passage for passage in passages if store.vector_id(passage) is None]


def _embed(
    store: Store, embedder: Embedder, passages: list[str], embed_lists: EmbedLists, advance: Callable[[int], object]
) -> None:
    on_cpu = not passages or embedder.device.type == "cpu"
    lists = list(chunks(passages, _PASSAGES_PER_COMMIT if on_cpu else _GPU_PASSAGES_PER_COMMIT))
    rows: list[tuple[bytes, bytes]] = []
    due = 0.0

    def commit() -> None:
        nonlocal rows, due
        start = time.monotonic()
        ready, rows = rows, []  # so that a commit that fails is not tried again below
        store.run_many("INSERT INTO vectors (key, vector) VALUES (?, ?)", ready)
        due = time.monotonic() + (time.monotonic() - start) * _WORK_PER_COMMIT

    try:
        for texts, vectors in zip(lists, embed_lists(embedder, lists), strict=True):
            rows += zip(map(passage_key, texts), map(np.ndarray.tobytes, vectors.astype(VECTOR)), strict=True)
            advance(len(texts))
            if time.monotonic() >= due:
                commit()
    finally:
        commit()
