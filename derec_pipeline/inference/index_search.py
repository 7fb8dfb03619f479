"""The nearest distinct sentences to a vector, by cosine."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib import metadata
from types import ModuleType
from typing import TYPE_CHECKING, Protocol

import numpy as np

from .batching import chunks
from .dates import earliest_first
from .documents import Sentence
from .interfaces import Evidence
from .sentences import unwrap

if TYPE_CHECKING:
    import torch

_MAX_SCORES_AT_ONCE = 2**25
_VECTORS_AT_ONCE = 2_048
_HITS_AT_ONCE = 2**16

LookUp = Callable[[list[int]], Mapping[int, Sentence]]  # the sentence that stands for each id of a search


class Search(Protocol):
    @property
    def size(self) -> int: ...

    def nearest(self, queries: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]: ...


class FlatSearch:
    """Exact inner-product search by FAISS. A torch product does it on a GPU, and where FAISS is absent or unsafe."""

    def __init__(
        self,
        vectors: np.ndarray | torch.Tensor,
        device: torch.device | None = None,
        ids: np.ndarray | None = None,
        rows: np.ndarray | None = None,
    ) -> None:
        """`rows` are those that are searched, if not all are. `ids` name the searched vectors, in rising order."""
        import torch

        self._vectors = torch.as_tensor(vectors)
        self._ids = np.arange(len(vectors)) if ids is None else ids
        self._rows = None if rows is None else torch.as_tensor(rows, device=self._vectors.device)
        self.size = len(self._ids)
        # Most of a GPU's memory is left to the models.
        if device is not None and device.type == "cuda" and vectors.nbytes < torch.cuda.mem_get_info(device)[0] / 3:
            self._vectors = self._vectors.to(device)

    def among(self, ids: np.ndarray) -> FlatSearch:
        """A search of some of its ids, which shares its vectors."""
        return FlatSearch(self._vectors, ids=ids, rows=np.searchsorted(self._ids, ids))

    def nearest(self, queries: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]:
        """Scores and ids, best first. `depth` must not exceed `size`, past which FAISS pads with -1."""
        import torch

        vectors = self._vectors
        faiss = import_faiss() if vectors.is_cpu else None
        with torch.autocast(vectors.device.type, enabled=False):  # a caller's mixed precision would reorder the hits
            if faiss:
                best, found = _faiss_nearest(faiss, queries, vectors, self._rows, depth)
                return best, self._ids[found]
            blocks = torch.from_numpy(queries).to(vectors.device).split(max(1, _MAX_SCORES_AT_ONCE // len(vectors)))
            kept = slice(None) if self._rows is None else self._rows
            scores, rows = zip(*((block @ vectors.T)[:, kept].topk(depth) for block in blocks), strict=True)
        return torch.cat(scores).cpu().numpy(), self._ids[torch.cat(rows).cpu().numpy()]


def _faiss_nearest(
    faiss: ModuleType, queries: np.ndarray, vectors: torch.Tensor, rows: torch.Tensor | None, depth: int
) -> tuple[np.ndarray, np.ndarray]:
    """For several queries torch multiplies and FAISS selects: its own products are slower, on one thread tenfold."""
    import torch

    from .cpu_linear import fast_linear_layers

    if len(queries) == 1 and rows is None:  # what IndexFlatIP.search runs, without its copy of the vectors
        scores, found = faiss.knn(queries, vectors.numpy(), depth, faiss.METRIC_INNER_PRODUCT)
        return scores, found
    if len(queries) == 1 and rows is not None:
        scores = np.empty((1, len(rows)), np.float32)
        arrays = scores, np.ascontiguousarray(queries, np.float32), vectors.numpy(), rows.numpy()
        faiss.fvec_inner_products_by_idx(*map(faiss.swig_ptr, arrays), vectors.shape[1], 1, len(rows))
        highest = torch.from_numpy(scores).topk(depth)
        return highest.values.numpy(), highest.indices.numpy()
    blocks: Iterable[torch.Tensor] = vectors.split(_VECTORS_AT_ONCE)
    if rows is not None:  # gathered as they are needed, so that a wide filter does not double the memory
        blocks = (vectors.index_select(0, some) for some in rows.split(_VECTORS_AT_ONCE))
    best = faiss.ResultHeap(len(queries), depth, keep_max=True)
    given = torch.from_numpy(queries)
    with fast_linear_layers(vectors.device):
        for number, block in enumerate(blocks):
            scores = torch.nn.functional.linear(given, block).contiguous().numpy()
            best.heaps.addn(len(block), faiss.swig_ptr(scores), number * _VECTORS_AT_ONCE)
    best.finalize()
    return best.D, best.I


def import_faiss() -> ModuleType | None:
    if _clashes_with_torch(sys.platform):
        return None
    try:
        import faiss
    except (ImportError, RuntimeError):  # the second from faiss-gpu, where a library of CUDA is missing
        return None
    module: ModuleType = faiss
    return module


@cache
def _clashes_with_torch(platform: str) -> bool:
    """Whether FAISS brings a second OpenMP runtime, which can end the process.

    setup.cfg keeps such a version off Windows, but a checkpoint's code also runs where the package is not installed.
    """
    if platform != "win32":
        return platform == "darwin"
    try:
        return tuple(map(int, re.findall(r"\d+", metadata.version("faiss-cpu"))[:2])) < (1, 12)
    except metadata.PackageNotFoundError:
        return False


def top_evidence(search: Search, queries: np.ndarray, k: int, look_up: LookUp) -> list[list[Evidence]]:
    """The `k` best distinct texts for each query. Where repeats or ties leave that open, the search goes deeper."""
    settled: dict[int, list[Evidence]] = {}
    pending = list(range(len(queries))) if search.size else []
    depth = 2 * k
    while pending:
        depth = min(depth, search.size)
        for group in chunks(pending, max(1, _HITS_AT_ONCE // depth)):
            scores, ids = search.nearest(queries[group], depth)
            scores = scores.astype(np.float64).round(6).clip(-1, 1)  # so that float noise does not break a tie
            hits = dict(zip(group, zip(scores.tolist(), ids.tolist(), strict=True), strict=True))
            # The first k + 1 hits settle most queries, so the text of the others is seldom fetched.
            for width in sorted({min(k + 1, depth), depth}):
                open_hits = {query: hits[query] for query in group if query not in settled}
                if open_hits:
                    settled |= _settle(open_hits, width, k, look_up, sees_all=width == search.size)
        pending = [query for query in pending if query not in settled]
        depth *= 4
    return [settled.get(query, []) for query in range(len(queries))]


def _settle(
    hits: Mapping[int, tuple[list[float], list[int]]], width: int, k: int, look_up: LookUp, sees_all: bool
) -> dict[int, list[Evidence]]:
    """The evidence of those queries for which no hit beyond the first `width` could change it."""
    sentences = look_up(sorted({number for _, ids in hits.values() for number in ids[:width]}))
    settled = {}
    for query, (scores, ids) in hits.items():
        best = _distinct(zip(scores, map(sentences.__getitem__, ids[:width]), strict=False), k)
        # If the last place has the score of the last hit that was seen, an unseen one may tie with it.
        if sees_all or (len(best) == k and best[-1]["score"] != scores[width - 1]):
            settled[query] = best
    return settled


def _distinct(hits: Iterable[tuple[float, Sentence]], k: int) -> list[Evidence]:
    best: dict[str, Evidence] = {}
    for score, sentence in sorted(hits, key=lambda hit: _rank(*hit)):
        best.setdefault(unwrap(sentence.text), _as_evidence(sentence, score))
        if len(best) == k:
            break
    return list(best.values())


def _rank(score: float, sentence: Sentence) -> tuple[float, tuple[bool, str, str], int, str]:
    return -score, earliest_first(sentence.date, sentence.source), sentence.start or 0, sentence.text


def _as_evidence(sentence: Sentence, score: float) -> Evidence:
    evidence = Evidence(
        text=sentence.text,
        score=score,
        source=sentence.source,
        title=sentence.title,
        start=sentence.start,
        end=sentence.end,
    )
    if sentence.page is not None:
        evidence["page"] = sentence.page
    if sentence.date:
        evidence["date"] = sentence.date
    if sentence.metadata:
        evidence["metadata"] = json.loads(sentence.metadata)
    return evidence


def nearest_among(sentences: Sequence[Sentence], vectors: np.ndarray, query: np.ndarray, k: int) -> list[Evidence]:
    return top_evidence(FlatSearch(vectors), query[None], k, lambda rows: {row: sentences[row] for row in rows})[0]
