"""The rows of an ablation, each a way to give the claims their evidence."""

from dataclasses import dataclass

from ...inference.errors import InputError

OWN, TOP_K, DIMENSIONS, BM25, SHUFFLED, NONE = "own", "k", "dim", "bm25", "shuffled", "none"

_TITLES = {
    OWN: "The dataset's own",
    TOP_K: "Top {}",
    DIMENSIONS: "First {} dimensions",
    BM25: "BM25",
    SHUFFLED: "Shuffled",
    NONE: "None",
}


@dataclass(frozen=True)
class Variant:
    kind: str
    size: int | None = None  # sentences for TOP_K, and numbers in a vector for DIMENSIONS

    @property
    def name(self) -> str:
        """As the user writes it."""
        return f"{self.kind}={self.size}" if self.size else self.kind

    @property
    def title(self) -> str:
        return _TITLES[self.kind].format(self.size)

    def top_k(self, own_k: int) -> int:
        return self.size if self.kind == TOP_K and self.size else own_k

    def searches_again(self, own_k: int) -> bool:
        return self.kind in (BM25, DIMENSIONS) or self.top_k(own_k) > own_k


def as_variant(name: str) -> Variant:
    kind, equals, size = (part.strip() for part in name.lower().partition("="))
    if kind in (TOP_K, DIMENSIONS) and size.isdecimal() and 0 < int(size) < 2**31:
        return Variant(kind, int(size))
    if kind in (OWN, BM25, SHUFFLED, NONE) and not equals:
        return Variant(kind)
    raise InputError(f"There is no row {name!r}: give rows as in k=20,dim=128,bm25,shuffled,none.")


def default_variants(own_k: int, dimensions: int) -> list[Variant]:
    sentences = [Variant(TOP_K, k) for k in sorted({1, 3, 5, 2 * own_k} - {own_k})]
    truncated = [Variant(DIMENSIONS, size) for size in (dimensions // 2, dimensions // 8) if size]
    return [*sentences, *truncated, Variant(BM25), Variant(SHUFFLED), Variant(NONE)]
