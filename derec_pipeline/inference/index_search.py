"""Stage two: the nearest sentences to a claim, by cosine."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from .batching import chunks
from .documents import Document, Sentence, split_document
from .embedder import Embedder
from .sentences import unwrap

Evidence = dict[str, Any]

DEFAULT_TOP_K = 10
_MAX_SCORES_AT_ONCE = 2**25
_VECTORS_AT_ONCE = 2_048


class Search(Protocol):
    @property
    def size(self) -> int: ...

    def nearest(self, queries: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]: ...


class FlatSearch:
    """Exact inner-product search by FAISS. A torch product does it on a GPU, and where FAISS is absent or unsafe."""

    def __init__(self, vectors: np.ndarray, device: Any = None, ids: np.ndarray | None = None) -> None:
        import torch

        self._vectors = torch.from_numpy(vectors)
        self._ids = np.arange(len(vectors)) if ids is None else ids
        self.size = len(vectors)
        # Most of a GPU's memory is left to the models.
        if device is not None and device.type == "cuda" and vectors.nbytes < torch.cuda.mem_get_info(device)[0] / 3:
            self._vectors = self._vectors.to(device)

    def nearest(self, queries: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]:
        """Scores and ids, best first. `depth` must not exceed `size`, past which FAISS pads with -1."""
        import torch

        vectors = self._vectors
        with torch.autocast(vectors.device.type, enabled=False):  # a caller's mixed precision would reorder the hits
            if vectors.is_cpu and (faiss := import_faiss()):
                best, found = _faiss_nearest(faiss, queries, vectors, depth)
                return best, self._ids[found]
            blocks = torch.from_numpy(queries).to(vectors.device).split(max(1, _MAX_SCORES_AT_ONCE // self.size))
            scores, rows = zip(*((block @ vectors.T).topk(depth) for block in blocks), strict=True)
        return torch.cat(scores).cpu().numpy(), self._ids[torch.cat(rows).cpu().numpy()]


def _faiss_nearest(faiss: Any, queries: np.ndarray, vectors: Any, depth: int) -> tuple[np.ndarray, np.ndarray]:
    """For several queries torch multiplies and FAISS selects: its own products are slower, on one thread tenfold."""
    import torch

    from .cpu_linear import fast_products

    if len(queries) == 1:  # what IndexFlatIP.search runs, without its copy of the vectors
        return faiss.knn(queries, vectors.numpy(), depth, faiss.METRIC_INNER_PRODUCT)
    best, given = faiss.ResultHeap(len(queries), depth, keep_max=True), torch.from_numpy(queries)
    with fast_products(vectors.device):
        for number, block in enumerate(vectors.split(_VECTORS_AT_ONCE)):
            scores = torch.nn.functional.linear(given, block).contiguous().numpy()
            best.heaps.addn(len(block), faiss.swig_ptr(scores), number * _VECTORS_AT_ONCE)
    best.finalize()
    return best.D, best.I


def import_faiss() -> Any:
    if sys.platform == "darwin":  # FAISS and torch each bring an OpenMP runtime there, and the pair can crash
        return None
    try:
        import faiss
    except ImportError:
        return None
    return faiss


def top_evidence(
    search: Search, queries: np.ndarray, k: int, look_up: Callable[[list[int]], Mapping[int, Sentence]]
) -> list[list[Evidence]]:
    """The `k` best distinct texts for each query. `look_up` gives the sentence that stands for each id of `search`."""
    results: list[list[Evidence]] = [[] for _ in queries]
    pending = list(range(len(queries))) if search.size else []
    depth = 2 * k
    while pending:
        depth = min(depth, search.size)
        unsettled = []
        for group in chunks(pending, max(1, 2**16 // depth)):
            scores, rows = search.nearest(queries[group], depth)
            # Rounded, so that float noise does not break a tie.
            scores = scores.astype(np.float64).round(6).clip(-1, 1)
            hits = list(zip(group, scores.tolist(), rows.tolist(), strict=True))
            # One more than k settles most queries, so the text of the rest is seldom fetched.
            for width in sorted({min(k + 1, depth), depth}):
                sentences = look_up(sorted({row for _, _, own in hits for row in own[:width]}))
                for query, own_scores, own in hits:
                    results[query] = _distinct(
                        zip(own_scores, map(sentences.__getitem__, own[:width]), strict=False), k
                    )
                # Look deeper where repeats took the places, or where the last place may tie with a row not yet seen.
                hits = [
                    hit for hit in hits if len(best := results[hit[0]]) < k or best[-1]["score"] == hit[1][width - 1]
                ]
                if not hits or width == search.size:
                    break
            else:
                unsettled += [query for query, _, _ in hits]
        pending = unsettled
        depth *= 4
    return results


def _distinct(hits: Iterable[tuple[float, Sentence]], k: int) -> list[Evidence]:
    best: dict[str, Evidence] = {}
    for score, sentence in sorted(hits, key=lambda hit: (-hit[0], hit[1].source, hit[1].start or 0, hit[1].text)):
        evidence = {"text": sentence.text, "score": score} | vars(sentence)
        if sentence.page is None:
            del evidence["page"]
        best.setdefault(unwrap(sentence.text), evidence)
        if len(best) == k:
            break
    return list(best.values())


def search_own_documents(
    embedder: Embedder, claims: Sequence[str], documents: Sequence[Sequence[Document]], k: int
) -> list[list[Evidence]]:
    """Search each claim's own documents and no others, embedding what the claims share only once."""
    distinct = dict.fromkeys(document for own in documents for document in own)
    split = {document: split_document(document, embedder) for document in distinct}
    passages = list(dict.fromkeys(passage for pairs in split.values() for _, passage in pairs))
    if not passages:
        return [[] for _ in claims]
    vectors = embedder.embed_passages(passages)
    row_of = {passage: row for row, passage in enumerate(passages)}
    results = []
    for query, own in zip(embedder.embed_claims(claims), documents, strict=True):
        first: dict[int, Sentence] = {}
        for document in sorted(own, key=lambda document: document.source):
            for sentence, passage in split[document]:
                first.setdefault(row_of[passage], sentence)
        results.append(nearest_among(list(first.values()), vectors[list(first)], query, k))
    return results


def nearest_among(sentences: Sequence[Sentence], vectors: np.ndarray, query: np.ndarray, k: int) -> list[Evidence]:
    return top_evidence(FlatSearch(vectors), query[None], k, lambda rows: {row: sentences[row] for row in rows})[0]
