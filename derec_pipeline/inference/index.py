"""The searchable sentences of a corpus."""

import os
import re
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import FileLock, Timeout

from .batching import chunks, each
from .claims import require_claim
from .documents import DocumentFiles, Sentence, as_documents, read_files
from .embedder import Embedder
from .errors import InputError, StorageError, UnusableIndexError, require_known, require_positive
from .index_codes import MAX_EXACT_SENTENCES, NO_FAISS, SEARCH_KINDS, CompressedSearch, compression
from .index_search import Evidence, FlatSearch, Search, import_faiss, nearest_among, top_evidence
from .index_store import FILE_NAME, Store
from .index_update import drop_unused_vectors, left_out, record_origins, update
from .presets import DEFAULT_EMBEDDER, EmbedderSettings

_LOCK_NAME = "write.lock"
_MANY_COPIES = 50


class EvidenceIndex:
    """Sentences with their sources, offsets and vectors, in memory or in a folder. Threads may share one.

    >>> index = EvidenceIndex.build([{"text": "It is grey. It opened in 1932.", "source": "bridge"}])
    >>> [[(hit["text"], hit["start"]) for hit in hits] for hits in index.search(["When did it open?"], k=1)]
    [[('It opened in 1932.', 12)]]
    """

    def __init__(self, store: Store, embedder: Embedder, folder: Path | None, exact: bool = False) -> None:
        """Use `build` or `open`."""
        self._store = store
        self._embedder = embedder
        self._folder = folder
        self._write_lock = threading.Lock()
        self._read_lock = threading.RLock()
        self._exact = exact
        self._generation = None
        self._search: Search | None = None
        self._repeated: dict[int, Sentence] = {}

    @classmethod
    def build(
        cls,
        documents: Any,
        path: str | os.PathLike[str] | None = None,
        embedder: Any = None,
        *,
        device: Any = None,
        local_files_only: bool = False,
        search: str | None = None,
    ) -> Self:
        """Index a list of documents, a file or a folder. `embedder` defaults to "minilm".

        An index already at `path` keeps its embedder and comes to hold exactly these documents, and only what is new
        to it is embedded. `search` is "exact", "approximate", or "auto" to choose by size, and the index keeps it.
        """
        _require_kind(search)
        files = _read(documents)
        documents = files.documents
        folder = None if path is None else Path(os.path.expanduser(path)).absolute()
        if folder is not None:
            require_index_place(folder)
            folder.mkdir(parents=True, exist_ok=True)
        with folder_lock(folder):
            store = Store(folder, create=True)
            with closing(store) if folder else nullcontext():
                if not documents and store.count_sentences():
                    raise InputError(f"There are no documents to index, so the index {store.name} is left as it is.")
                embedder = _embedder_for(store, embedder, device, local_files_only)
                update(store, embedder, documents, left_out(store, documents, files.unread), search)
                record_origins(store, files)
                drop_unused_vectors(store)  # those of a run that was never finished
        return cls(Store(folder) if folder else store, embedder, folder)

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        embedder: Any = None,
        *,
        device: Any = None,
        local_files_only: bool = False,
        search: str | None = None,
    ) -> Self:
        """Open a stored index. It knows its embedder; `embedder` is for one that has moved or was never saved.

        `search="exact"` passes over the codes of an approximate index.
        """
        _require_kind(search)
        folder = Path(os.path.expanduser(path)).absolute()
        if not is_index(folder):
            raise InputError(f"There is no index at {path}: make one with `derec index` or EvidenceIndex.build.")
        store = Store(folder)
        with store.transaction():
            if not store.get("generation"):
                raise UnusableIndexError(f"The index {store.name} is unfinished: run its build again to complete it.")
            if search == "approximate" and not compression(store) and store.count_sentences():
                raise InputError(
                    f"The index {store.name} is exact: index its documents again with that kind of search."
                )
        return cls(store, _embedder_for(store, embedder, device, local_files_only), folder, search == "exact")

    def add(self, documents: Any) -> None:
        """Add a list of documents, a file or a folder. A source that is already here is replaced."""
        files = _read(documents)
        with self._writing() as store:
            update(store, self._embedder, files.documents)
            record_origins(store, files)

    def remove(self, sources: str | Iterable[str]) -> None:
        """Remove documents by source. If one is unknown, raise KeyError and remove none."""
        sources = list(each(sources))
        with self._writing() as store:
            if unknown := [source for source in sources if store.text(source) is None]:
                raise KeyError(f"The index {store.name} has no document {unknown[0]!r}.")
            update(store, self._embedder, [], sources)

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
        with self._reading() as store:
            text = store.text(source)
        if text is None:
            raise KeyError(f"The index {self._store.name} has no document {source!r}.")
        return text

    def close(self) -> None:
        """Release the index's file. Garbage collection does so too."""
        self._store.close()

    def __len__(self) -> int:
        with self._reading() as store:
            return store.count_sentences()

    def _nearest(self, queries: np.ndarray, k: int) -> list[list[Evidence]]:
        with self._reading():
            return top_evidence(self._current_search(), queries, k, self._look_up)

    def _nearest_within(self, sources: Sequence[str], query: np.ndarray, k: int) -> list[Evidence]:
        with self._reading() as store:
            return nearest_among(*store.sentences_of(sources), query, k)

    def _copy(self, folder: Path | None) -> Self:
        return type(self)(self._store.copy(folder), self._embedder, folder, self._exact)

    @contextmanager
    def _reading(self) -> Iterator[Store]:
        with self._read_lock:
            if self._store.is_replaced():
                self._follow_replacement()
            with self._store.transaction():
                yield self._store

    def _follow_replacement(self) -> None:
        """An index that was built anew at the same path takes over once it is whole."""
        finished = False
        with suppress(StorageError, UnusableIndexError), closing(Store(self._folder, patience=0)) as probe:
            finished = bool(probe.get("generation"))
        try:
            if finished:
                require_same_embedder(fresh := Store(self._folder), self._embedder)
                self._store, self._search = fresh, None
        except UnusableIndexError:
            message = f"Another embedder's index is now {self._store.name}. The old one is searched until you open it."
            warnings.warn(message, stacklevel=2)

    @contextmanager
    def _writing(self) -> Iterator[Store]:
        with self._write_lock:
            with self._read_lock:
                self._store.get("generation")  # fails if the index is closed
                if self._folder is not None and _is_download(self._folder):
                    warnings.warn("A downloaded index is changed in memory only: save the pipeline.", stacklevel=4)
                    self._store, self._folder, self._search = self._store.copy(None), None, None
            if self._folder is None:
                yield self._store
                return
            # A connection of its own, so that other threads go on searching.
            with folder_lock(self._folder), closing(Store(self._folder)) as store:
                require_same_embedder(store, self._embedder)
                yield store

    def _current_search(self) -> Search:
        store, generation = self._store, self._store.get("generation")
        if self._search is None or generation != self._generation:
            record = None if self._exact else compression(store)
            if record and import_faiss():
                self._search = self._search if isinstance(self._search, CompressedSearch) else CompressedSearch(store)
                self._generation = None
                self._search.refresh(record)
            else:
                self._search = None  # or its vectors would be held twice
                self._search = self._flat_search()
            self._generation, self._repeated = generation, {}
        return self._search

    def _flat_search(self) -> FlatSearch:
        store = self._store
        if not self._exact and store.get("search") != "exact" and store.count_sentences() > MAX_EXACT_SENTENCES:
            remedy = "index its documents again to compress it" if import_faiss() else NO_FAISS
            warnings.warn(f"The index {store.name} is searched with all its vectors in memory: {remedy}.", stacklevel=2)
        ids, vectors = store.vectors()
        return FlatSearch(vectors, self._embedder.model.device, ids)

    def _look_up(self, ids: list[int]) -> dict[int, Sentence]:
        """Finding the first of many copies takes a look at each, so that is done once."""
        found = self._store.first_sentences([number for number in ids if number not in self._repeated])
        self._repeated |= {number: sentence for number, (sentence, copies) in found.items() if copies > _MANY_COPIES}
        return {number: self._repeated.get(number) or found[number][0] for number in ids}


def is_index(path: str | os.PathLike[str]) -> bool:
    return os.path.isfile(os.path.join(path, FILE_NAME))


def _is_download(folder: Path) -> bool:
    """The Hub's cache must go on holding what the repository does."""
    from huggingface_hub import constants

    cache = re.escape(Path(constants.HF_HUB_CACHE).resolve().as_posix())
    return bool(re.match(f"{cache}/(models|datasets|spaces)--[^/]+/snapshots/", folder.resolve().as_posix()))


def _read(given: Any) -> DocumentFiles:
    given = read_files(given) if isinstance(given, str | os.PathLike) else given
    return given if isinstance(given, DocumentFiles) else DocumentFiles(Path(), as_documents(given))


def _require_kind(search: str | None) -> None:
    require_known([search or "auto"], SEARCH_KINDS, "kind of search")
    if search == "approximate" and not import_faiss():
        raise InputError(f"Cannot use that kind of search: {NO_FAISS}.")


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
        if embedder.matches(np.array(store.get("fingerprint"))):
            return
    raise UnusableIndexError(
        f"The index {store.name} was built with {stored}, and {embedder.settings} gives other vectors: "
        "use the embedder that it was built with, or build a new index."
    )
