"""How much of the gold evidence a row's retrieval found."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from ...data.gold import gold_sentences, holds_gold, marks_everything
from ...data.kept import Kept
from ...data.loading import evidence_texts
from ...data.records import Row
from ...inference.errors import InputError


@dataclass(frozen=True)
class Gold:
    sentences: list[list[str]]  # for each claim of a split, or empty if there is no recall to measure
    remark: str

    def recall(self, rows: Sequence[Row]) -> Row | None:
        """Over the claims that have gold sentences: the mean share that was found, and how many got at least one."""
        if not self.sentences:
            return None
        shares = [_share_found(row, gold) for row, gold in zip(rows, self.sentences, strict=True) if gold]
        return {"claims": len(shares), "sentences": mean(shares), "any": mean(float(share > 0) for share in shares)}


def read_gold(kept: Kept | None, split: str, column: str | None) -> Gold:
    claims = kept.claims(split) if kept else []
    sentences = [gold_sentences(claim, column, kept.language) for claim in claims] if kept else []
    if column and not any(sentences):
        raise InputError(f"No claim of the {split} split has gold sentences in {column!r}: check --gold-column.")
    if not any(sentences):
        return Gold([], "There is no recall, since these claims have no gold sentences.")
    if marks_everything(claims, column):
        return Gold([], "There is no recall, since every sentence of the reports is marked as evidence.")
    return Gold(
        sentences,
        f"Recall is the share of a claim's gold sentences that it was given, and Any gold the share of claims that "
        f"were given one, among the {sum(map(bool, sentences)):,} that have some.",
    )


def _share_found(row: Row, gold: Sequence[str]) -> float:
    texts = evidence_texts(row)
    return mean(float(any(holds_gold(text, [sentence]) for text in texts)) for sentence in set(gold))
