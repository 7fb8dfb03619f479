"""A dataset's claims with the evidence of each variant."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from ...data.kept import Kept
from ...data.loading import EvidenceDataset
from ...data.records import Row
from ...data.retrieval import claim_vectors, find_evidence, with_repeats
from ...inference.claims import as_evidence
from ...inference.corpus import cache_folder
from ...inference.embedder import Embedder
from ...inference.errors import InputError
from ...inference.index import EvidenceIndex
from ...inference.interfaces import Evidence
from ..shuffling import with_shuffled_evidence
from .searches import Searches
from .variants import BM25, DIMENSIONS, NONE, OWN, SHUFFLED, TOP_K, Variant, default_variants

_CLAIMS_COMPARED = 8
_SCORE_TOLERANCE = 0.02  # above the noise of other hardware and of bf16


class VariedEvidence(ExitStack):
    """Changes the evidence of `splits` alone. It holds indexes open, so use it in a `with` statement."""

    def __init__(self, dataset: EvidenceDataset, location: str, splits: Sequence[str], device: str, seed: int) -> None:
        super().__init__()
        about = dataset.about
        self._dataset = dataset
        self._splits = splits
        self._seed = seed
        self._indexes: dict[str, EvidenceIndex] = {}
        self._searches: dict[str, Searches] = {}
        self._embedder = Embedder(about["embedder"], device, bf16=about["bf16"]) if "embedder" in about else None
        self.kept = Kept(location, about["config"]) if self._embedder else None
        self.can_search = self.kept is not None and all(map(self.kept.can_search, splits))
        lengths = (len(as_evidence(row["evidence"] or [])) for split in splits for row in dataset.splits[split])
        self.own_k: int = about.get("top_k") or max(1, *lengths)

    def variants(self, wanted: Sequence[Variant] | None) -> list[Variant]:
        """The dataset's own comes first. A row that cannot be made is refused, or left out of the defaults."""
        dimensions = self._embedder.fingerprint.shape[1] if self._embedder and self.can_search else 0
        if wanted is None:
            wanted = default_variants(self.own_k, dimensions)
            wanted = [variant for variant in wanted if self.can_search or not variant.searches_again(self.own_k)]
        for variant in wanted:
            if variant.searches_again(self.own_k) and not self.can_search:
                raise InputError(
                    f"The row {variant.name} needs a new search, and this dataset keeps nothing to search: "
                    "build it again from its documents, or with --save-index."
                )
            if variant.kind == DIMENSIONS and (variant.size or 0) > dimensions:
                raise InputError(
                    f"The vectors have {dimensions} dimensions, so give a smaller number than {variant.name}."
                )
        return list(dict.fromkeys([Variant(OWN), *wanted]))

    def dataset(self, variant: Variant) -> EvidenceDataset:
        self._embed_claims()
        splits = self._dataset.splits | {split: self._rows(split, variant) for split in self._splits}
        about = {} if variant.kind == OWN else {"ablation": variant.name, "top_k": variant.top_k(self.own_k)}
        return replace(self._dataset, splits=splits, about=self._dataset.about | about)

    def _embed_claims(self) -> None:
        """Once for all rows: the searches need the vectors, and so does the claim-only baseline."""
        splits = dict(self._dataset.splits)
        for split, rows in splits.items():
            if self._embedder and rows and "embedding" not in rows[0]:
                identity = self._embedder.fingerprint.tolist()
                vectors = claim_vectors(
                    [row["claim"] for row in rows], self._embedder, identity, cache_folder("claims")
                )
                splits[split] = [row | {"embedding": vector} for row, vector in zip(rows, vectors, strict=True)]
        self._dataset = replace(self._dataset, splits=splits)

    def _rows(self, split: str, variant: Variant) -> list[Row]:
        rows = self._dataset.splits[split]
        if variant.searches_again(self.own_k):
            return [row | {"evidence": found} for row, found in zip(rows, self._search(split, variant), strict=True)]
        if variant.kind == TOP_K:
            return [row | {"evidence": as_evidence(row["evidence"] or [])[: variant.size]} for row in rows]
        if variant.kind == NONE:
            return [row | {"evidence": []} for row in rows]
        return with_shuffled_evidence(rows, self._seed) if variant.kind == SHUFFLED else rows

    def _search(self, split: str, variant: Variant) -> list[list[Evidence]]:
        kept, embedder = self.kept, self._embedder
        assert kept and embedder
        part, rows = kept.part(split), kept.rows(split)
        queries = np.array([row["embedding"] for row in self._dataset.splits[split]], np.float32)
        if part not in self._indexes:
            self._indexes[part] = self.enter_context(kept.index(part, embedder))
            first = slice(_CLAIMS_COMPARED)
            again = find_evidence(self._indexes[part], rows[first], queries[first], kept.retrieval)
            _require_same_scores(self._dataset.splits[split][first], again, embedder)
        index = self._indexes[part]
        retrieval = replace(kept.retrieval, top_k=variant.top_k(self.own_k))
        if variant.kind == TOP_K:
            found = find_evidence(index, rows, queries, retrieval)
        else:
            if part not in self._searches:
                self._searches[part] = Searches(index, retrieval)
            searches = self._searches[part]
            is_bm25 = variant.kind == BM25
            found = (
                searches.by_keywords(rows, queries) if is_bm25 else searches.truncated(rows, queries, variant.size or 0)
            )
        return with_repeats(found, rows, kept.documents(part), retrieval) if retrieval.keep_repeats else found


def _require_same_scores(rows: Sequence[Row], found: Sequence[list[Evidence]], embedder: Embedder) -> None:
    """If the embedder's folder has changed since the build, the rows would compare two embedders."""
    for row, evidence in zip(rows, found, strict=True):
        if row["evidence"] and evidence and abs(row["evidence"][0]["score"] - evidence[0]["score"]) > _SCORE_TOLERANCE:
            raise InputError(f"{embedder.settings.model} no longer finds this dataset's evidence: build it again.")
