"""The searchable sentences of a corpus."""

import os
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from .batching import chunks, each
from .claims import require_claim
from .documents import Document, Sentence, as_documents, read_files, split_document
from .embedder import Embedder
from .errors import InputError, UnusableIndexError, require_positive
from .presets import DEFAULT_EMBEDDER, EmbedderSettings
from .search import Evidence, FlatSearch, nearest_among, top_evidence
from .store import FILE_NAME, Store

_LOCK_NAME = "write.lock"
_PASSAGES_PER_COMMIT = 512
_GPU_PASSAGES_PER_COMMIT = 16_384
# The distance between two runs of one embedder on different hardware is far below this.
_FINGERPRINT_TOLERANCE = 5e-3


class EvidenceIndex:
    """Sentences with their sources, offsets and vectors, in memory or in a folder. Threads may share one.

    >>> index = EvidenceIndex.build([{"text": "It is grey. It opened in 1932.", "source": "bridge"}])
    >>> [[(hit["text"], hit["start"]) for hit in hits] for hits in index.search(["When did it open?"], k=1)]
    [[('It opened in 1932.', 12)]]
    """

    def __init__(self, store: Store, embedder: Embedder, folder: Path | None) -> None:
        """Use `build` or `open`."""
        self._store = store
        self._embedder = embedder
        self._folder = folder
        self._write_lock = threading.Lock()
        self._generation = None
        self._sentence_ids: list[int] = []
        self._flat: FlatSearch | None = None

    @classmethod
    def build(
        cls,
        documents: Any,
        path: str | os.PathLike[str] | None = None,
        embedder: Any = None,
        *,
        device: Any = None,
        local_files_only: bool = False,
    ) -> Self:
        """Index a list of documents, a file or a folder. `embedder` defaults to "minilm".

        An index already at `path` keeps its embedder and comes to hold exactly these documents, and only what is new
        to it is embedded.
        """
        documents = _documents(documents)
        folder = None if path is None else Path(os.path.expanduser(path)).absolute()
        if folder is not None:
            require_index_place(folder)
            folder.mkdir(parents=True, exist_ok=True)
        with folder_lock(folder):
            store = Store(folder, create=True)
            try:
                if not documents and store.count_sentences():
                    raise InputError(f"There are no documents to index, so the index {store.name} is left as it is.")
                index = cls(store, _embedder_for(store, embedder, device, local_files_only), folder)
                index._write(documents, drop_others=True)
            except BaseException:
                store.close()
                raise
        return index

    @classmethod
    def open(
        cls, path: str | os.PathLike[str], embedder: Any = None, *, device: Any = None, local_files_only: bool = False
    ) -> Self:
        """Open a stored index. It knows its embedder; `embedder` is for one that has moved or was never saved."""
        folder = Path(os.path.expanduser(path)).absolute()
        if not is_index(folder):
            raise InputError(f"There is no index at {path}: make one with `derec index` or EvidenceIndex.build.")
        store = Store(folder)
        if not store.get("generation"):
            raise UnusableIndexError(f"The index {store.name} is unfinished: run its build again to complete it.")
        return cls(store, _embedder_for(store, embedder, device, local_files_only), folder)

    def add(self, documents: Any) -> None:
        """Add a list of documents, a file or a folder. A source that is already here is replaced."""
        documents = _documents(documents)
        with self._writing():
            self._write(documents, drop_others=False)

    def remove(self, sources: str | Iterable[str]) -> None:
        """Remove documents by source. If one is unknown, raise KeyError and remove none."""
        sources = list(each(sources))
        with self._writing():
            for source in sources:
                self.document(source)
            self._store.change({}, sources)

    def search(self, claims: str | Iterable[str], k: int = 10) -> Any:
        """For each claim, its `k` nearest distinct sentences, best first. A lone claim gets a lone list."""
        if isinstance(claims, str):
            return self.search([claims], k)[0]
        k = require_positive(k, "k")
        results: list[list[Evidence]] = []
        for chunk in chunks(map(require_claim, each(claims)), 4_096):
            results += self._nearest(self._embedder.embed_claims(chunk), k)
        return results

    def document(self, source: str) -> str:
        """The text that the offsets of this source's sentences point into."""
        text = self._store.text(source)
        if text is None:
            raise KeyError(f"The index {self._store.name} has no document {source!r}.")
        return text

    def close(self) -> None:
        """Release the index's file. Garbage collection does so too."""
        self._store.close()

    def __len__(self) -> int:
        return self._store.count_sentences()

    def _nearest(self, queries: np.ndarray, k: int) -> list[list[Evidence]]:
        with self._store.transaction():
            return top_evidence(self._current_search(queries.shape[1]), queries, k, self._look_up)

    def _nearest_within(self, sources: Sequence[str], query: np.ndarray, k: int) -> list[Evidence]:
        with self._store.transaction():
            ids, vectors = self._store.vectors(len(query), sources)
            return nearest_among(self._store.sentences(ids), vectors, query, k)

    def _copy(self, folder: Path | None) -> Self:
        return type(self)(self._store.copy(folder), self._embedder, folder)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._write_lock, folder_lock(self._folder):
            yield

    def _write(self, documents: Sequence[Document], drop_others: bool) -> None:
        """Vectors are saved as they come, so that a killed run loses little. Documents appear all at once."""
        stored = self._store.digests()
        changed = [document for document in documents if stored.get(document.source) != document.digest]
        removed = stored.keys() - {document.source for document in documents} if drop_others else set()
        if not changed and not removed and self._store.get("generation"):
            return
        split = {document: split_document(document, self._embedder) for document in progress("Splitting", changed)}
        passages = dict.fromkeys(passage for pairs in split.values() for _, passage in pairs)
        missing = self._store.without_vectors(passages)
        with progress("Embedding", missing, "sentence") as bar:
            on_cpu = not missing or self._embedder.model.device.type == "cpu"
            for chunk in chunks(missing, _PASSAGES_PER_COMMIT if on_cpu else _GPU_PASSAGES_PER_COMMIT):
                self._store.add_vectors(chunk, self._embedder.embed_passages(chunk))
                bar.update(len(chunk))
        self._store.change(split, removed)

    def _current_search(self, dimension: int) -> FlatSearch:
        generation = self._store.get("generation")
        if self._flat is None or generation != self._generation:
            self._flat = None
            self._sentence_ids, vectors = self._store.vectors(dimension)
            self._flat, self._generation = FlatSearch(vectors, self._embedder.model.device), generation
        return self._flat

    def _look_up(self, rows: list[int]) -> dict[int, Sentence]:
        return dict(zip(rows, self._store.sentences([self._sentence_ids[row] for row in rows]), strict=True))


def is_index(path: str | os.PathLike[str]) -> bool:
    return os.path.isfile(os.path.join(path, FILE_NAME))


def _documents(value: Any) -> list[Document]:
    return as_documents(read_files(value) if isinstance(value, str | os.PathLike) else value)


def progress(description: str, items: Sequence[Any], unit: str = "document") -> Any:
    return tqdm(items, description, unit=unit, disable=None, delay=1, smoothing=0)


def require_index_place(folder: Path) -> None:
    if folder.exists() and not is_index(folder) and (folder.is_file() or set(os.listdir(folder)) - {_LOCK_NAME}):
        raise InputError(f"{folder} exists and is not an index: choose a new or empty folder.")


@contextmanager
def folder_lock(folder: Path | None) -> Iterator[None]:
    """A second writer waits for the first, and says so."""
    if folder is None:
        yield
        return
    lock = FileLock(folder / _LOCK_NAME)
    try:
        held = lock.acquire(timeout=2)
    except Timeout:
        warnings.warn(f"Waiting for another run to finish writing to {folder}", stacklevel=2)
        held = lock.acquire()
    with held:
        yield


def _embedder_for(store: Store, requested: Any, device: Any, local_files_only: bool) -> Embedder:
    """The requested embedder, or else the store's own, once it is shown to give the store's vectors."""
    if requested is not None and not isinstance(requested, Embedder):
        requested = Embedder(requested, device, local_files_only)
    record = store.get("embedder")
    embedder = requested or Embedder(
        DEFAULT_EMBEDDER if record is None else _stored_embedder(store), device, local_files_only
    )
    if record is None:
        fingerprint = embedder.fingerprint.tolist()  # loading also settles the revision and the prompts
        store.set(embedder=asdict(embedder.settings), fingerprint=fingerprint)
    else:
        require_same_embedder(store, embedder)
    return embedder


def _stored_embedder(store: Store) -> EmbedderSettings:
    """A published index may have its embedder beside it."""
    try:
        settings = EmbedderSettings(**store.get("embedder"))
    except TypeError as error:
        raise UnusableIndexError(f"The index {store.name} has settings that this release lacks ({error}).") from None
    if settings.model.startswith("./"):
        return replace(settings, model=os.path.abspath(Path(store.folder or "", settings.model)))
    return settings


def require_same_embedder(store: Store, embedder: Embedder) -> None:
    stored = _stored_embedder(store)
    if not embedder.settings.contradicts(stored):
        if embedder.settings.model == stored.model and embedder.settings.revision is None:
            embedder.settings = replace(embedder.settings, revision=stored.revision)
        ours, theirs = embedder.fingerprint, np.array(store.get("fingerprint"))
        if ours.shape == theirs.shape and np.linalg.norm(ours - theirs) < _FINGERPRINT_TOLERANCE:
            return
    raise UnusableIndexError(
        f"The index {store.name} was built with {stored}, and {embedder.settings} gives other vectors: "
        "use the embedder that it was built with, or build a new index."
    )
