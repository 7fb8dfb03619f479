"""The searchable sentences of a corpus."""

from __future__ import annotations

import os
import re
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, overload

import numpy as np
from filelock import FileLock, Timeout

from .batching import chunks, items_of
from .claims import require_claim
from .documents import DocumentFiles, Documents, Sentence, as_documents
from .embedder import Embedder
from .errors import InputError, StorageError, UnusableIndexError, require_positive
from .index_codes import MAX_EXACT_SENTENCES, NO_FAISS, CompressedSearch, compression, require_search_kind
from .index_search import FlatSearch, Search, import_faiss, nearest_among, top_evidence
from .index_store import FILE_NAME, Store
from .index_update import EmbedLists, drop_unused_vectors, embed_here, left_out, record_origins, update
from .interfaces import Evidence
from .presets import DEFAULT_EMBEDDER, EmbedderSettings
from .settings import DEFAULT_TOP_K

if TYPE_CHECKING:
    from .embedder import Device, EmbedderChoice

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
        self.embedder = embedder
        self.folder = folder
        self._write_lock = threading.Lock()
        self._read_lock = threading.RLock()
        self._exact = exact
        self._generation: int | None = None  # of the store, when `_search` was last brought up to date
        self._search: Search | None = None
        self._repeated: dict[int, Sentence] = {}

    @classmethod
    def build(
        cls,
        documents: Documents | os.PathLike[str],
        path: str | os.PathLike[str] | None = None,
        embedder: EmbedderChoice | Embedder | None = None,
        *,
        device: Device = None,
        local_files_only: bool = False,
        search: str | None = None,
        embed_lists: EmbedLists = embed_here,  # how the commands share the work among processes
    ) -> Self:
        """Index a list of documents, a file or a folder. `embedder` defaults to "minilm".

        An index already at `path` keeps its embedder and comes to hold exactly these documents, and only what is new
        to it is embedded. `search` is "exact", "approximate", or "auto" to choose by size, and the index keeps it.
        """
        require_search_kind(search)
        files = cls._read(documents)
        folder = None if path is None else Path(os.path.expanduser(path)).absolute()
        if folder is not None:
            require_index_place(folder)
            folder.mkdir(parents=True, exist_ok=True)
        with folder_lock(folder):
            store = Store(folder, create=True)
            with closing(store) if folder else nullcontext():
                if not files.documents and store.count_sentences():
                    raise InputError(f"There are no documents to index, so the index {store.name} is left as it is.")
                embedder = _embedder_for(store, embedder, device, local_files_only)
                removed = left_out(store, files.documents, files.unread)
                update(store, embedder, files.documents, removed, search, embed_lists)
                record_origins(store, files)
                drop_unused_vectors(store)  # those of a run that was never finished
        return cls(Store(folder) if folder else store, embedder, folder)

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        embedder: EmbedderChoice | Embedder | None = None,
        *,
        device: Device = None,
        local_files_only: bool = False,
        search: str | None = None,
    ) -> Self:
        """Open a stored index. It knows its embedder; `embedder` is for one that has moved or was never saved.

        `search="exact"` passes over the codes of an approximate index.
        """
        require_search_kind(search)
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

    def add(self, documents: Documents | os.PathLike[str]) -> None:
        """Add a list of documents, a file or a folder. A source that is already here is replaced."""
        files = self._read(documents)
        with self._writing() as store:
            update(store, self.embedder, files.documents)
            record_origins(store, files)

    def remove(self, sources: str | Iterable[str]) -> None:
        """Remove documents by source. If one is unknown, raise KeyError and remove none."""
        sources = list(items_of(sources))
        with self._writing() as store:
            unknown = [source for source in sources if store.text(source) is None]
            if unknown:
                raise KeyError(f"The index {store.name} has no document {unknown[0]!r}.")
            update(store, self.embedder, [], sources)

    @overload
    def search(self, claims: str, k: int = DEFAULT_TOP_K) -> list[Evidence]: ...  # type: ignore[overload-overlap]
    @overload
    def search(self, claims: Iterable[str], k: int = DEFAULT_TOP_K) -> list[list[Evidence]]: ...
    def search(self, claims: str | Iterable[str], k: int = DEFAULT_TOP_K) -> list[Evidence] | list[list[Evidence]]:
        """For each claim, its `k` nearest distinct sentences, best first. A lone claim gets a lone list."""
        if isinstance(claims, str):
            return self.search([claims], k)[0]
        k = require_positive(k, "k")
        results: list[list[Evidence]] = []
        for chunk in chunks(map(require_claim, items_of(claims)), 4_096):
            results += self.nearest(self.embedder.embed_claims(chunk), k)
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

    # What follows is for the rest of the package. It is not part of the documented interface.

    @staticmethod
    def read_files(path: Path) -> DocumentFiles:
        """Only the package's index knows file formats: a checkpoint does not carry the readers."""
        raise InputError(
            f"Reading documents from {path} needs the derec-pipeline package: install and import it, or pass an index."
        )

    @property
    def generation(self) -> int:
        """A number that rises with every change."""
        return int(self._store.get("generation"))

    @property
    def recorded_embedder(self) -> EmbedderSettings:
        return EmbedderSettings(**self._store.get("embedder"))

    @property
    def fingerprint(self) -> list[list[float]]:
        """Its embedder's, as it was stored."""
        return list(self._store.get("fingerprint"))

    @property
    def is_approximate(self) -> bool:
        return compression(self._store) is not None

    def holds_more_than(self, sentences: int) -> bool:
        """Unlike its length, this is known at once."""
        with self._reading() as store:
            return bool(store.one("SELECT 1 FROM sentences LIMIT 1 OFFSET ?", sentences))

    def count_documents(self) -> int:
        return int(self._store.one("SELECT count(*) FROM documents"))

    def digests(self) -> list[tuple[str, str]]:
        """Each document's source and the digest of its content, by source."""
        return self._store.run("SELECT source, digest FROM documents ORDER BY source")

    def require_embedder(self, embedder: Embedder) -> None:
        _require_same_embedder(self._store, embedder)

    def nearest(self, queries: np.ndarray, k: int) -> list[list[Evidence]]:
        """Like `search`, for claims that are already embedded."""
        with self._reading():
            return top_evidence(self._current_search(), queries, k, self._look_up)

    def nearest_within(self, sources: Sequence[str], query: np.ndarray, k: int) -> list[Evidence]:
        with self._reading() as store:
            return nearest_among(*store.sentences_of(sources), query, k)

    def copy(self, folder: Path | None) -> Self:
        """An independent index in an empty folder, or in memory."""
        return type(self)(self._store.copy(folder), self.embedder, folder, self._exact)

    @classmethod
    def _read(cls, given: Documents | os.PathLike[str]) -> DocumentFiles:
        if isinstance(given, str | os.PathLike):
            return cls.read_files(Path(os.path.expanduser(given)))
        return given if isinstance(given, DocumentFiles) else DocumentFiles(Path(), as_documents(given))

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
        with suppress(StorageError, UnusableIndexError), closing(Store(self.folder, patience=0)) as probe:
            finished = bool(probe.get("generation"))
        try:
            if finished:
                fresh = Store(self.folder)
                _require_same_embedder(fresh, self.embedder)
                self._store, self._search = fresh, None
        except UnusableIndexError:
            message = f"Another embedder's index is now {self._store.name}. The old one is searched until you open it."
            warnings.warn(message, stacklevel=2)

    @contextmanager
    def _writing(self) -> Iterator[Store]:
        with self._write_lock:
            with self._read_lock:
                self._store.get("generation")  # fails if the index is closed
                if self.folder is not None and _is_download(self.folder):
                    warnings.warn("A downloaded index is changed in memory only: save the pipeline.", stacklevel=4)
                    self._store, self.folder, self._search = self._store.copy(None), None, None
            if self.folder is None:
                yield self._store
                return
            # A connection of its own, so that other threads go on searching.
            with folder_lock(self.folder), closing(Store(self.folder)) as store:
                _require_same_embedder(store, self.embedder)
                yield store

    def _current_search(self) -> Search:
        store = self._store
        generation = self.generation
        if self._search is None or generation != self._generation:
            record = None if self._exact else compression(store)
            if record and import_faiss():
                if not isinstance(self._search, CompressedSearch):
                    self._search = CompressedSearch(store)
                self._generation = None  # so that a refresh that fails is tried again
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
        return FlatSearch(vectors, self.embedder.model.device, ids)

    def _look_up(self, ids: list[int]) -> dict[int, Sentence]:
        """To find the first of many copies of a sentence, the store must look at them all, so those are remembered."""
        found = self._store.first_sentences([number for number in ids if number not in self._repeated])
        self._repeated |= {number: sentence for number, (sentence, copies) in found.items() if copies > _MANY_COPIES}
        return {number: self._repeated.get(number) or found[number][0] for number in ids}


def is_index(path: str | os.PathLike[str]) -> bool:
    return os.path.isfile(os.path.join(path, FILE_NAME))


def _is_download(folder: Path) -> bool:
    """Whether it lies in the Hub's cache, which must stay a true copy of the repository."""
    from huggingface_hub import constants

    cache = re.escape(Path(constants.HF_HUB_CACHE).resolve().as_posix())
    return bool(re.match(f"{cache}/(models|datasets|spaces)--[^/]+/snapshots/", folder.resolve().as_posix()))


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


def _embedder_for(
    store: Store, requested: EmbedderChoice | Embedder | None, device: Device, local_files_only: bool
) -> Embedder:
    """The requested embedder, or else the store's own, once it is shown to give the store's vectors."""
    if requested is not None and not isinstance(requested, Embedder):
        requested = Embedder(requested, device, local_files_only)
    record = store.get("embedder")
    embedder = requested
    if embedder is None:
        embedder = Embedder(DEFAULT_EMBEDDER if record is None else _stored_embedder(store), device, local_files_only)
    if record is None:
        fingerprint = embedder.fingerprint.tolist()  # loading also settles the revision and the prompts
        store.set(embedder=asdict(embedder.settings), fingerprint=fingerprint)
    else:
        _require_same_embedder(store, embedder)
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


def _require_same_embedder(store: Store, embedder: Embedder) -> None:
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
