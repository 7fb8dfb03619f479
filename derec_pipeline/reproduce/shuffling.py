"""Evidence that says nothing about its claim, to show how much of a score the right evidence earns."""

import random
from collections.abc import Sequence

from ..data.labels import claim_key
from ..data.records import Row


def with_shuffled_evidence(rows: Sequence[Row], seed: int) -> list[Row]:
    """Each claim gets the evidence of another, and never that of a copy of itself. A lone claim gets none."""
    evidence = {claim_key(row["claim"]): row["evidence"] for row in rows}
    order = list(evidence)
    random.Random(seed).shuffle(order)
    swapped = {key: evidence[other] for key, other in zip(order, order[1:] + order[:1], strict=True) if key != other}
    return [row | {"evidence": swapped.get(claim_key(row["claim"]), [])} for row in rows]
