"""Several indexes that are searched as one, each where it lies."""

import re
from collections.abc import Sequence
from typing import Unpack

from .embedder import Embedder
from .filters import Filter, FilterOptions, as_filter, warn_of_slips
from .index import EvidenceIndex
from .interfaces import Evidence
from .presets import EmbedderSettings
from .sentences import unwrap


class JoinedIndex:
    """The parts share an embedder, so their scores compare.

    Where an earlier part has another document of the same name, a source gets its part's number: "a.txt (corpus 2)".
    """

    def __init__(self, parts: Sequence[EvidenceIndex]) -> None:
        self._parts = parts

    def search(self, claims: list[str], k: int, **options: Unpack[FilterOptions]) -> list[list[Evidence]]:
        wanted = as_filter(**options)
        queries = self.embedder.embed_claims(claims)
        by_part = [part.nearest(queries, k, wanted) for part in self._parts]
        warn_of_slips(wanted, self.has_match)
        return [self._best(lists, k) for lists in zip(*by_part, strict=True)]

    def document(self, source: str) -> str:
        for part in self._parts:
            if part.digest_of(source):
                return part.document(source)
        numbered = re.fullmatch(r"(.*) \(corpus ([1-9]\d{0,5})\)", source, re.DOTALL)
        if numbered is None or int(numbered[2]) > len(self._parts):
            raise KeyError(f"No corpus has a document {source!r}.")
        return self._parts[int(numbered[2]) - 1].document(numbered[1])

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    @property
    def embedder(self) -> Embedder:
        return self._parts[0].embedder

    @property
    def recorded_embedder(self) -> EmbedderSettings:
        return self._parts[0].recorded_embedder

    @property
    def generation(self) -> int:
        return sum(part.generation for part in self._parts)

    @property
    def other_languages(self) -> list[str]:
        return [language for part in self._parts for language in part.other_languages]

    def digests(self) -> list[tuple[str, str]]:
        return [pair for part in self._parts for pair in part.digests()]

    def count_documents(self, wanted: Filter | None = None) -> int:
        return sum(part.count_documents(wanted) for part in self._parts)

    def has_match(self, wanted: Filter) -> bool:
        return any(part.has_match(wanted) for part in self._parts)

    def first_sources(self, wanted: Filter | None, most: int) -> tuple[list[str], list[str]]:
        inside, outside = [], []
        for position, part in enumerate(self._parts):
            admitted, others = part.first_sources(wanted, most)
            inside += [self._name(source, position) for source in admitted]
            outside += [self._name(source, position) for source in others]
        return sorted(inside)[:most], sorted(outside)[:most]

    def count_undated(self) -> int:
        return sum(part.count_undated() for part in self._parts)

    def _best(self, by_part: Sequence[list[Evidence]], k: int) -> list[Evidence]:
        hits = [(position, item) for position, evidence in enumerate(by_part) for item in evidence]
        best: dict[str, tuple[int, Evidence]] = {}
        for position, item in sorted(hits, key=lambda hit: -(hit[1]["score"] or 0)):
            best.setdefault(unwrap(item["text"]), (position, item))
        kept = list(best.values())[:k]
        return [{**item, "source": self._name(item["source"] or "", position)} for position, item in kept]

    def _name(self, source: str, position: int) -> str:
        digests = [part.digest_of(source) for part in self._parts[: position + 1]]
        return source if next(filter(None, digests), None) == digests[-1] else f"{source} (corpus {position + 1})"
