"""Search an index's sentences by other measures than the whole vector, with the ranking that serving uses."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property

import numpy as np

from ...data.records import Row
from ...data.retrieval import Retrieval
from ...inference.documents import Sentence
from ...inference.index import EvidenceIndex
from ...inference.index_search import FlatSearch, top_evidence
from ...inference.index_store import Store
from ...inference.interfaces import Evidence
from .keywords import Keywords


class Searches:
    """A claim's row gives its `claim` and `report_sources`, and `queries` has its whole vector.

    Whatever chose a sentence, its `score` is the whole vectors' cosine. A model may weigh that score, and one on
    another scale would change its verdicts even where the sentences are the same.
    """

    def __init__(self, index: EvidenceIndex, retrieval: Retrieval) -> None:
        self._index = index
        self._retrieval = retrieval
        self._sentences: list[Sentence] = []
        self._vectors = np.empty((0, 0), np.float32)
        if len(index):
            with closing(Store(index.folder)) as store:
                self._sentences, self._vectors = store.sentences_of([source for source, _ in index.digests()])
        self._numbers = {(s.source, s.start, s.text): number for number, s in enumerate(self._sentences)}
        self._by_source: dict[str, list[int]] = defaultdict(list)
        for number, sentence in enumerate(self._sentences):
            self._by_source[sentence.source].append(number)

    def truncated(self, rows: Sequence[Row], queries: np.ndarray, dimensions: int) -> list[list[Evidence]]:
        search, short = FlatSearch(_truncated(self._vectors, dimensions)), _truncated(queries, dimensions)
        if self._retrieval.scope == "split":
            return self._rescored(self._top(search, short), queries)
        pairs = zip(rows, short, strict=True)
        found = [self._top(search.among(self._own(row)), query[None])[0] for row, query in pairs]
        return self._rescored(found, queries)

    def by_keywords(self, rows: Sequence[Row], queries: np.ndarray) -> list[list[Evidence]]:
        """A sentence that shares no word with the claim is not found."""
        found = []
        for row in rows:
            scores = self._keywords.scores(row["claim"])
            matching = np.flatnonzero(scores)
            if self._retrieval.scope == "claim":
                matching = np.intersect1d(matching, self._own(row))
            # Scores from 0 to 1 serve as vectors of one number, so repeats and ties are settled as in any search.
            shares = scores[matching, None] / scores.max(initial=1e-9)
            found += self._top(FlatSearch(shares, ids=matching), np.ones((1, 1), np.float32))
        return self._rescored(found, queries)

    @cached_property
    def _keywords(self) -> Keywords:
        """They see a title where the embedder does."""
        titled = self._index.embedder.settings.titles
        texts = [f"{s.title} {s.text}" if titled and s.title else s.text for s in self._sentences]
        return Keywords(texts, self._index.language)

    def _own(self, row: Row) -> np.ndarray:
        numbers = {number for source in row["report_sources"] for number in self._by_source[source]}
        return np.array(sorted(numbers), np.int64)

    def _top(self, search: FlatSearch, queries: np.ndarray) -> list[list[Evidence]]:
        return top_evidence(search, queries, self._retrieval.top_k, lambda ids: {i: self._sentences[i] for i in ids})

    def _rescored(self, found: list[list[Evidence]], queries: np.ndarray) -> list[list[Evidence]]:
        for evidence, query in zip(found, queries, strict=True):
            for item in evidence:
                vector = self._vectors[self._numbers[item["source"] or "", item["start"], item["text"]]]
                item["score"] = min(1.0, round(float(vector @ query), 6))
        return found


def _truncated(vectors: np.ndarray, dimensions: int) -> np.ndarray:
    kept = vectors[:, :dimensions]
    return np.asarray(kept / np.linalg.norm(kept, axis=1, keepdims=True).clip(min=1e-12))
