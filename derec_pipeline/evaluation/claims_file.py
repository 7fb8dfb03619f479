"""A file of labelled claims, to be scored as `derec verify` would verify it."""

from pathlib import Path
from typing import Any

from ..data.loading import EvidenceDataset
from ..data.own_claims import ClaimsOptions, read_own_claims
from ..data.records import Row


def read_labelled_claims(path: Path, options: ClaimsOptions) -> tuple[EvidenceDataset, Any]:
    """The claims, and the corpus to search for them, if any. Claims without a split are all test claims."""
    source = read_own_claims(path, "", options)
    splits: dict[str, list[Row]] = {
        split: [{"id": c.id, "claim": c.claim, "label": source.labels.index(c.label)} | c.given for c in claims]
        for split, claims in source.splits.items()
    }
    return EvidenceDataset(source.labels, splits, {"name": source.name}), source.index or source.files
