"""The searchable sentences of a corpus."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack, overload

import numpy as np
from filelock import FileLock, Timeout

from .batching import chunks, items_of
from .claims import require_claim
from .documents import DocumentFiles, Documents, as_documents
from .embedder import Embedder
from .errors import InputError, StorageError, UnusableIndexError, require_positive
from .filters import Filter, FilterOptions, as_filter, warn_of_slips
from .index_codes import compression, require_search_kind
from .index_details import Admitted, count_undated
from .index_embedder import embedder_for, require_reads, require_same_embedder
from .index_origins import beside_namesakes, displaced, record_origins
from .index_reader import Reader
from .index_search import nearest_among
from .index_store import FILE_NAME, Store
from .index_update import EmbedLists, drop_unused_vectors, embed_here, left_out, update
from .interfaces import Evidence
from .language_warning import LanguageWatch, spread
from .languages import ENGLISH, as_language
from .locks import Lock
from .presets import EmbedderSettings
from .settings import DEFAULT_TOP_K

if TYPE_CHECKING:
    from .embedder import Device, EmbedderChoice

_LOCK_NAME = "write.lock"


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
        self._write_lock = Lock()
        self._read_lock = Lock()
        self._exact = exact
        self._reader = Reader(store, exact)
        self._watch = LanguageWatch()

    @classmethod
    def build(
        cls,
        documents: Documents | os.PathLike[str],
        path: str | os.PathLike[str] | None = None,
        embedder: EmbedderChoice | Embedder | None = None,
        *,
        language: str | None = None,
        device: Device = None,
        local_files_only: bool = False,
        search: str | None = None,
        embed_lists: EmbedLists = embed_here,  # how the commands share the work among processes
        on_removal: Callable[[set[str]], None] | None = None,  # how they say which sources the index has lost
        watch: LanguageWatch | None = None,  # of a caller that is to warn of another language only once in all
    ) -> Self:
        """Index a list of documents, a file or a folder. `embedder` defaults to "minilm" for English.

        `language` is a code such as "de", or "multilingual". It chooses the default embedder and the rules by which
        sentences are split, and the index keeps it.

        An index already at `path` keeps its embedder and comes to hold exactly these documents, and only what is new
        to it is embedded. `search` is "exact", "approximate", or "auto" to choose by size, and the index keeps it.
        """
        require_search_kind(search)
        language = None if language is None else as_language(language)
        watch = watch or LanguageWatch()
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
                if language and embedder is None:
                    require_reads(store, language)
                if language and not store.get("generation"):  # so that a build that is stopped remembers it too
                    store.set_language(language)
                embedder = embedder_for(store, embedder, device, local_files_only)
                watch.look(language or store.language, [[document.text for document in spread(files.documents)]])
                removed = left_out(store, files.documents, files.unread)
                lost = {*removed, *displaced(store, files)} if on_removal else set()
                update(store, embedder, files.documents, removed, search, embed_lists, language)
                if lost and on_removal:
                    on_removal(lost)
                record_origins(store, files, is_whole=True)
                drop_unused_vectors(store)  # those of a run that was never finished
        index = cls(Store(folder) if folder else store, embedder, folder)
        index._watch = watch
        return index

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
        return cls(store, embedder_for(store, embedder, device, local_files_only), folder, search == "exact")

    def add(self, documents: Documents | os.PathLike[str]) -> None:
        """Add a list of documents, a file or a folder. A source that is already here is replaced.

        A file replaces only what came from that same file. Beside another of its name, it gets a longer source.
        """
        files = self._read(documents)
        with self._writing() as store:
            files = beside_namesakes(store, files)
            self._watch.look(store.language, [[document.text for document in spread(files.documents)]])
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
    def search(  # type: ignore[overload-overlap]
        self, claims: str, k: int = DEFAULT_TOP_K, **options: Unpack[FilterOptions]
    ) -> list[Evidence]: ...
    @overload
    def search(
        self, claims: Iterable[str], k: int = DEFAULT_TOP_K, **options: Unpack[FilterOptions]
    ) -> list[list[Evidence]]: ...
    def search(
        self, claims: str | Iterable[str], k: int = DEFAULT_TOP_K, **options: Unpack[FilterOptions]
    ) -> list[Evidence] | list[list[Evidence]]:
        """For each claim, its `k` nearest distinct sentences, best first. A lone claim gets a lone list.

        Args:
            after, before: ISO dates, both inclusive. Only documents whose date lies between them are searched.
            where: What a document's metadata must hold, as in {"outlet": "Courier"}. A list allows any of its values.
        """
        if isinstance(claims, str):
            return self.search([claims], k, **options)[0]
        k = require_positive(k, "k")
        wanted = as_filter(**options)
        results: list[list[Evidence]] = []
        for chunk in chunks(map(require_claim, items_of(claims)), 4_096):
            results += self.nearest(self.embedder.embed_claims(chunk), k, wanted)
        warn_of_slips(wanted, self.has_match)
        return results

    def document(self, source: str) -> str:
        """The text that the offsets of this source's sentences point into."""
        with self._reading() as store:
            text = store.text(source)
        if text is None:
            raise KeyError(f"The index {self._store.name} has no document {source!r}.")
        return text

    @property
    def language(self) -> str:
        """The choice that it was built with."""
        with self._reading() as store:
            return store.language

    def close(self) -> None:
        """Release the index's file. Garbage collection does so too."""
        self._store.close()

    def __len__(self) -> int:
        with self._reading() as store:
            return store.count_sentences()

    def __reduce__(self) -> tuple[object, ...]:
        """A stored index is pickled as its folder, and any other with all that it holds."""
        with self._reading() as store:
            return self._unpickled, (store, self.embedder, self._exact, self.fingerprint)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """In memory, so that no change to it reaches this one's folder."""
        with self._reading() as store:
            copied = store.copy(None)
        return type(self)(copied, deepcopy(self.embedder, memo), None, self._exact)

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
    def other_languages(self) -> list[str]:
        """Its language, unless that is English."""
        return [self.language] if self.language != ENGLISH else []

    @property
    def is_approximate(self) -> bool:
        return compression(self._store) is not None

    def count_documents(self, wanted: Filter | None = None) -> int:
        with self._reading() as store:
            return Admitted(store, wanted).count() if wanted else int(store.one("SELECT count(*) FROM documents"))

    def has_match(self, wanted: Filter) -> bool:
        with self._reading() as store:
            return Admitted(store, wanted).has_any()

    def first_sources(self, wanted: Filter | None, most: int) -> tuple[list[str], list[str]]:
        """In alphabetical order: some that the filter admits, and some that it does not."""
        with self._reading() as store:
            if wanted is not None:
                return Admitted(store, wanted).first_sources(most)
            return [source for (source,) in store.run("SELECT source FROM documents ORDER BY source LIMIT ?", most)], []

    def sample(self) -> list[str]:
        """A few sentences from all over the index, found as quickly in a large one."""
        query = "SELECT text FROM sentences WHERE id > ? ORDER BY id LIMIT 1"
        with self._reading() as store:
            first, last = (store.one(f"SELECT {end}(id) FROM sentences") or 0 for end in ("min", "max"))
            return [text for number in spread(range(first - 1, last)) for (text,) in store.run(query, number)]

    def count_undated(self) -> int:
        with self._reading() as store:
            return count_undated(store)

    def digest_of(self, source: str) -> str | None:
        with self._reading() as store:
            return store.digests([source]).get(source)

    def digests(self) -> list[tuple[str, str]]:
        """Each document's source and the digest of its content, by source."""
        return self._store.run("SELECT source, digest FROM documents ORDER BY source")

    def require_embedder(self, embedder: Embedder) -> None:
        require_same_embedder(self._store, embedder)

    def require_reads(self, language: str) -> None:
        require_reads(self._store, language)

    def nearest(self, queries: np.ndarray, k: int, wanted: Filter | None = None) -> list[list[Evidence]]:
        """Like `search`, for claims that are already embedded."""
        with self._reading():
            return self._reader.nearest(queries, k, wanted, self.embedder)

    def nearest_within(self, sources: Sequence[str], query: np.ndarray, k: int) -> list[Evidence]:
        with self._reading() as store:
            return nearest_among(*store.sentences_of(sources), query, k)

    def copy(self, folder: Path | None) -> Self:
        """An independent index in an empty folder, or in memory."""
        return type(self)(self._store.copy(folder), self.embedder, folder, self._exact)

    @classmethod
    def _unpickled(cls, store: Store, embedder: Embedder, exact: bool, fingerprint: list[list[float]]) -> Self:
        if store.get("fingerprint") != fingerprint:  # it was built anew in the meantime
            require_same_embedder(store, embedder)
        return cls(store, embedder, store.folder, exact)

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
                self._store.require_whole()
                yield self._store

    def _follow_replacement(self) -> None:
        """An index that was built anew at the same path takes over once it is whole."""
        finished = False
        with suppress(StorageError, UnusableIndexError), closing(Store(self.folder, patience=0)) as probe:
            finished = bool(probe.get("generation"))
        try:
            if finished:
                fresh = Store(self.folder)
                require_same_embedder(fresh, self.embedder)
                self._store, self._reader = fresh, Reader(fresh, self._exact)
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
                    self._store, self.folder = self._store.copy(None), None
                    self._reader = Reader(self._store, self._exact)
            if self.folder is None:
                yield self._store
                return
            # A connection of its own, so that other threads go on searching.
            with folder_lock(self.folder), closing(Store(self.folder)) as store:
                require_same_embedder(store, self.embedder)
                yield store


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
