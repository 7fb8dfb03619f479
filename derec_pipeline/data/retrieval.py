"""The evidence column of one split, by the search that the pipeline uses."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..inference.batching import chunks, progress
from ..inference.documents import CheckedDocument
from ..inference.embedder import Embedder
from ..inference.index import EvidenceIndex
from ..inference.interfaces import Evidence
from ..inference.sentences import unwrap
from ..inference.settings import DEFAULT_TOP_K
from ..storage import digest, writing
from .records import Row

SCOPES = ("split", "claim")
_CLAIMS_PER_FILE = 512


@dataclass(frozen=True)
class Retrieval:
    """Cards store these fields, so their names are fixed."""

    top_k: int = DEFAULT_TOP_K
    scope: str = "split"
    drop_fact_checks: bool = False
    keep_repeats: bool = False
    prompts: bool = True

    @property
    def suffix(self) -> str:
        """What a config's name has after the embedder's."""
        parts = {
            f"-k{self.top_k}": self.top_k != DEFAULT_TOP_K,
            "-own-reports": self.scope == "claim",
            "-no-fact-checks": self.drop_fact_checks,
            "-repeats": self.keep_repeats,
            "-no-prompts": not self.prompts,
        }
        return "".join(part for part, applies in parts.items() if applies)


def claim_vectors(claims: Sequence[str], embedder: Embedder, identity: object, cache: Path) -> np.ndarray:
    """Saved in blocks as they are made. `identity` stands for the embedder's weights and prompts."""
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    blocks = []
    with progress("Embedding claims", len(claims), "claim") as bar:
        for block in chunks(claims, _CLAIMS_PER_FILE):
            path = cache / f"claims-{digest([identity, block])}.npy"
            try:
                blocks.append(np.load(path))
            except (EOFError, OSError, ValueError):  # missing, or cut short by a kill
                blocks.append(embedder.embed_claims(block))
                with writing(path):
                    np.save(path, blocks[-1])
            bar.update(len(block))
    return np.concatenate(blocks)


def find_evidence(
    index: EvidenceIndex, rows: Sequence[Row], queries: np.ndarray, retrieval: Retrieval
) -> list[list[Evidence]]:
    if retrieval.scope == "split":
        return index.nearest(queries, retrieval.top_k)
    return [
        index.nearest_within(row["report_sources"], query, retrieval.top_k)
        for row, query in zip(rows, queries, strict=True)
    ]


def with_repeats(
    found: list[list[Evidence]], rows: Sequence[Row], documents: Iterable[CheckedDocument], retrieval: Retrieval
) -> list[list[Evidence]]:
    """Let each copy of a sentence take a place, as it does in an index that holds them all."""
    wanted = {unwrap(item["text"]) for evidence in found for item in evidence}
    copies: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for document in sorted(documents, key=lambda document: document.source):
        for text in document.given_sentences or ():
            key = unwrap(text)
            if key in wanted:
                copies[key].append((text, document.source))
    repeated = []
    for row, evidence in zip(rows, found, strict=True):
        reports = set(row["report_sources"]) if retrieval.scope == "claim" else None
        every: Iterable[Evidence] = (
            {**item, "text": text, "source": source}
            for item in evidence
            for text, source in copies[unwrap(item["text"])]
        )
        in_scope = (item for item in every if reports is None or item["source"] in reports)
        repeated.append(next(chunks(in_scope, retrieval.top_k), []))
    return repeated
