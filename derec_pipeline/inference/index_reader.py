"""What a reader of an index keeps in memory between searches, and how it follows the index's changes."""

import warnings
from dataclasses import dataclass, field

import numpy as np

from .documents import Sentence
from .embedder import Embedder
from .filters import Filter
from .index_codes import MAX_EXACT_SENTENCES, NO_FAISS, CompressedSearch, compression
from .index_details import Admitted
from .index_search import FlatSearch, Search, import_faiss, top_evidence
from .index_store import ANY_DOCUMENT, Condition, Store
from .interfaces import Evidence

_MANY_COPIES = 50
_FILTERS_REMEMBERED = 8


@dataclass
class _View:
    """The sentences that one filter, or none, leaves."""

    store: Store
    search: Search
    condition: Condition = ANY_DOCUMENT
    repeated: dict[int, Sentence] = field(default_factory=dict)

    def look_up(self, ids: list[int]) -> dict[int, Sentence]:
        """To find the first of many copies of a sentence, the store must look at them all, so those are remembered."""
        found = self.store.first_sentences([number for number in ids if number not in self.repeated], self.condition)
        self.repeated |= {number: sentence for number, (sentence, copies) in found.items() if copies > _MANY_COPIES}
        return {number: self.repeated.get(number) or found[number][0] for number in ids}


class Reader:
    """Use it inside a transaction of the store. `exact` passes over the codes of an approximate index."""

    def __init__(self, store: Store, exact: bool) -> None:
        self._store = store
        self._exact = exact
        self._generation: int | None = None  # of the store, when `_search` was last brought up to date
        self._search: FlatSearch | CompressedSearch | None = None
        self._views: dict[Filter | None, _View] = {}

    def nearest(self, queries: np.ndarray, k: int, wanted: Filter | None, embedder: Embedder) -> list[list[Evidence]]:
        search = self._current_search(embedder)
        view = self._views.pop(wanted, None) or self._view(search, wanted)
        self._views[wanted] = view  # the most recent comes last
        if len(self._views) > _FILTERS_REMEMBERED:
            del self._views[next(iter(self._views))]
        return top_evidence(view.search, queries, k, view.look_up)

    def _view(self, search: FlatSearch | CompressedSearch, wanted: Filter | None) -> _View:
        if wanted is None:
            return _View(self._store, search)
        admitted = Admitted(self._store, wanted)
        return _View(self._store, search.among(admitted.vector_ids()), admitted.condition)

    def _current_search(self, embedder: Embedder) -> FlatSearch | CompressedSearch:
        store = self._store
        generation = store.get("generation")
        if self._search is None or generation != self._generation:
            self._views, self._generation = {}, None  # so that a refresh that fails is tried again
            record = None if self._exact else compression(store)
            if record and import_faiss():
                if not isinstance(self._search, CompressedSearch):
                    self._search = CompressedSearch(store)
                self._search.refresh(record)
            else:
                self._search = None  # or its vectors would be held twice
                self._search = self._flat_search(embedder)
            self._generation = generation
        return self._search

    def _flat_search(self, embedder: Embedder) -> FlatSearch:
        store = self._store
        if not self._exact and store.get("search") != "exact" and store.count_sentences() > MAX_EXACT_SENTENCES:
            remedy = "index its documents again to compress it" if import_faiss() else NO_FAISS
            warnings.warn(f"The index {store.name} is searched with all its vectors in memory: {remedy}.", stacklevel=2)
        ids, vectors = store.vectors()
        return FlatSearch(vectors, embedder.device, ids)
