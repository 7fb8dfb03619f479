"""Approximate search: FAISS scans four-bit codes in the clusters nearest a claim, and the best are scored exactly.

The codes are derived from the store's vectors and kept in its file, so one transaction changes both. They lie in blocks
by vector id, and an update rewrites, and a reader reloads, only the blocks that changed.
"""

import math
import warnings
from types import ModuleType
from typing import Any, TypedDict

import numpy as np

from .errors import InputError, require_known
from .index_search import Search, import_faiss
from .index_store import VECTOR, Store


class Compression(TypedDict):
    """What the codes were made from. Indexes store these keys, so their names are fixed."""

    generation: int  # of the index, when the codes were last brought up to date
    trained: int  # the generation at which the clusters were found
    size: int  # how many vectors there were then
    changes: int  # since then
    error: float  # the mean squared error of a code then


SEARCH_KINDS = ("auto", "exact", "approximate")
MAX_EXACT_SENTENCES = 250_000
NO_FAISS = "approximate search needs FAISS (the extra [cpu] or [gpu]; 1.12 on Windows) and a system other than macOS"

_IDS_PER_BLOCK = 1_024
_ID = np.dtype("<i8")
_SAMPLES_PER_CLUSTER = 40
CLUSTERS_SCANNED = 192
_FILTER_MARGIN = 2  # a filter that follows the subject may leave little in the nearest clusters
_RESCORED_PER_RESULT, _LEAST_RESCORED = 3, 60
_MISFIT_ERROR, _MISFIT_WEIGHT = 2, 50  # a vector coded with twice the usual squared error counts as 50 changes


def compression(store: Store) -> Compression | None:
    """The record of the codes, unless there are none, or a writer that does not keep them has changed the index."""
    record: Compression | None = store.get("compression")
    return record if record and record["generation"] == store.get("generation") else None


def wants_compression(store: Store, kind: str, has_codes: bool) -> bool:
    """An index that shrinks keeps its codes for a while, so that one near the limit is not compressed over and over."""
    limit = {"exact": math.inf, "approximate": 0, "auto": MAX_EXACT_SENTENCES * (0.8 if has_codes else 1)}[kind]
    return store.count_sentences() > limit


def update_codes(store: Store, kind: str, record: Compression | None, touched: np.ndarray) -> None:
    """Follow a change to the use of the vectors `touched`, in its transaction. `record` is from before the change."""
    generation = store.get("generation")
    wanted = wants_compression(store, kind, bool(record))
    if not wanted or not import_faiss():
        if wanted and record:
            warnings.warn(f"The index {store.name} is now searched exactly, since {NO_FAISS}.", stacklevel=2)
        _drop(store)
        return
    if record:
        record["changes"] += len(touched)
        if record["changes"] <= record["size"]:
            record["changes"] += _MISFIT_WEIGHT * _encode(store, touched, _MISFIT_ERROR * record["error"])
    # Find the clusters again once the changes outnumber the vectors that they were found for.
    if not record or record["changes"] > record["size"]:
        ids = store.ids_in_use()
        record = Compression(
            trained=generation, size=len(ids), changes=0, error=_train(store, ids), generation=generation
        )
        _encode(store, ids)
    store.set(compression=record | {"generation": generation})


def _encode(store: Store, touched: np.ndarray, tolerance: float | None = None) -> int:
    """Rewrite these vectors' blocks. Return how many new codes have a squared error above `tolerance`."""
    index = empty_index(store)
    generation = store.get("generation")
    misfits = 0
    for block in np.unique(touched // _IDS_PER_BLOCK).tolist():
        bounds = block * _IDS_PER_BLOCK, (block + 1) * _IDS_PER_BLOCK
        used = store.ids("SELECT DISTINCT vector_id FROM sentences WHERE vector_id >= ? AND vector_id < ?", *bounds)
        ids, codes = _read_block(store, block, index)
        kept, new = np.isin(ids, used), np.setdiff1d(used, ids)
        vectors = store.vectors_by_id(new)
        added = index.sa_encode(vectors)
        if tolerance is not None:
            misfits += int((np.square(index.sa_decode(added) - vectors).sum(1) > tolerance).sum())
        ids, codes = np.concatenate([ids[kept], new]).astype(_ID), np.concatenate([codes[kept], added])
        store.run("INSERT OR REPLACE INTO codes VALUES (?, ?, ?, ?)", block, generation, ids.tobytes(), codes.tobytes())
    return misfits


class CompressedSearch:
    """Use it inside a transaction of the store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._trained = self._generation = 0
        self._index: Any = None

    @property
    def size(self) -> int:
        return int(self._index.ntotal)

    def refresh(self, record: Compression) -> None:
        fresh = record["trained"] != self._trained
        changed = self._store.ids("SELECT block FROM codes WHERE generation > ?", 0 if fresh else self._generation)
        self._trained = 0  # so that a refresh that fails is followed by a whole one
        if fresh:
            self._index = empty_index(self._store)
        else:
            self._index.remove_ids((changed[:, None] * _IDS_PER_BLOCK + np.arange(_IDS_PER_BLOCK)).ravel())
        for block in changed.tolist():
            ids, codes = _read_block(self._store, block, self._index)
            self._index.add_sa_codes(codes, ids)
        if not self.size:
            raise self._store.damaged("its codes are missing")
        self._trained, self._generation = record["trained"], record["generation"]

    def among(self, ids: np.ndarray) -> Search:
        """A search of some of its ids, which holds until the next refresh."""
        return _Narrowed(self._store, self._index, ids)

    def nearest(self, queries: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]:
        """Exact scores and vector ids, best first. `depth` must not exceed `size`."""
        return _nearest(self._store, self._index, queries, depth, CLUSTERS_SCANNED)


class _Narrowed:
    """FAISS passes over the codes that a filter shuts out, so it has the time to scan as many more clusters."""

    def __init__(self, store: Store, index: Any, ids: np.ndarray) -> None:
        self._store = store
        self._index = index
        self.size = len(ids)
        is_wanted = np.zeros(ids.max(initial=0) + 1, bool)
        is_wanted[ids] = True
        self._bitmap = np.packbits(is_wanted, bitorder="little")

    def nearest(self, queries: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]:
        selector = _faiss().IDSelectorBitmap(len(self._bitmap), _faiss().swig_ptr(self._bitmap))
        clusters = math.ceil(_FILTER_MARGIN * CLUSTERS_SCANNED * self._index.ntotal / self.size)
        return _nearest(self._store, self._index, queries, depth, clusters, selector)


def _nearest(
    store: Store, index: Any, queries: np.ndarray, depth: int, clusters: int, selector: object = None
) -> tuple[np.ndarray, np.ndarray]:
    rescored = max(depth * _RESCORED_PER_RESULT, _LEAST_RESCORED)
    index.parallel_mode = int(len(queries) == 1)  # for a lone claim, the cores divide its clusters
    while True:
        options = _faiss().SearchParametersIVF(nprobe=min(clusters, index.nlist), sel=selector)
        _, shortlists = index.search(queries, rescored, params=options)
        if shortlists[:, depth - 1].min() >= 0:  # FAISS pads with -1 where the clusters held too few
            break
        if clusters >= index.nlist:
            raise store.damaged("its codes give no scores")
        clusters *= 4
    scores, ids = np.empty((len(queries), depth), VECTOR), np.empty((len(queries), depth), _ID)
    for row, shortlist in enumerate(shortlists):
        shortlist = np.sort(shortlist[shortlist >= 0])
        exact = store.vectors_by_id(shortlist) @ queries[row]
        best = np.argsort(-exact)[:depth]
        scores[row], ids[row] = exact[best], shortlist[best]
    return scores, ids


def _drop(store: Store) -> None:
    store.run("DROP TABLE IF EXISTS codes")
    store.run("DROP TABLE IF EXISTS quantizer")
    store.run("DELETE FROM meta WHERE key = 'compression'")


def _train(store: Store, ids: np.ndarray) -> float:
    """Find the clusters and the codes' ranges, and return the mean squared error of a code."""
    clusters = max(1, min(2 * math.isqrt(len(ids)), len(ids) // _SAMPLES_PER_CLUSTER))
    index = _new_index(store.dimension, clusters)
    index.cp.min_points_per_centroid = 1  # or FAISS prints advice
    sample = np.random.default_rng(0).permutation(ids)[: index.nlist * _SAMPLES_PER_CLUSTER]
    vectors = store.vectors_by_id(np.sort(sample))
    index.train(vectors)
    _drop(store)
    store.run("CREATE TABLE quantizer (centroids BLOB NOT NULL, ranges BLOB NOT NULL)")
    store.run("CREATE TABLE codes (block INTEGER PRIMARY KEY, generation INTEGER, ids BLOB, codes BLOB)")
    store.run("CREATE INDEX codes_by_generation ON codes (generation)")
    arrays = index.quantizer.reconstruct_n(), _faiss().vector_to_array(index.sq.trained)
    store.run("INSERT INTO quantizer VALUES (?, ?)", *(array.astype(VECTOR).tobytes() for array in arrays))
    some = vectors[:: len(vectors) // 2_000 + 1]
    return float(np.square(index.sa_decode(index.sa_encode(some)) - some).sum(1).mean())


def _faiss() -> ModuleType:
    faiss = import_faiss()
    if faiss is None:
        raise InputError(f"Cannot use that kind of search: {NO_FAISS}.")
    return faiss


def require_search_kind(kind: str | None) -> None:
    require_known([kind or "auto"], SEARCH_KINDS, "kind of search")
    if kind == "approximate":
        _faiss()


def _new_index(dimension: int, clusters: int) -> Any:
    faiss = _faiss()
    return faiss.index_factory(dimension, f"IVF{clusters},SQ4", faiss.METRIC_INNER_PRODUCT)


def empty_index(store: Store) -> Any:
    """Made from plain arrays, so that FAISS never parses a stranger's file."""
    size = store.dimension * VECTOR.itemsize
    centroids, ranges = next(iter(store.run("SELECT centroids, ranges FROM quantizer")), (b"", b""))
    if not centroids or len(centroids) % size or len(ranges) != 2 * size:
        raise store.damaged("its clusters have the wrong size")
    index = _new_index(store.dimension, len(centroids) // size)
    index.quantizer.add(np.frombuffer(centroids, VECTOR).reshape(index.nlist, -1))
    _faiss().copy_array_to_vector(np.frombuffer(ranges, VECTOR), index.sq.trained)
    index.is_trained = True
    return index


def _read_block(store: Store, block: int, index: Any) -> tuple[np.ndarray, np.ndarray]:
    """A code starts with the number of its cluster."""
    ids, codes = next(iter(store.run("SELECT ids, codes FROM codes WHERE block = ?", block)), (b"", b""))
    width, prefix = index.sa_code_size(), index.coarse_code_size()
    if len(ids) % _ID.itemsize == 0 and len(codes) == len(ids) // _ID.itemsize * width:
        rows = np.frombuffer(codes, np.uint8).reshape(-1, width)
        if (rows[:, :prefix] @ 256 ** np.arange(prefix) < index.nlist).all():
            return np.frombuffer(ids, _ID), rows
    raise store.damaged("its codes do not fit its clusters")
