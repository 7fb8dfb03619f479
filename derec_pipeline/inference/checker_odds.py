"""From the classes of a sentence's tokens to its odds. Verdicts and training's loss are both made from these."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

TOKENS_POOLED = 2  # one odd token is often noise, and a mean of all would drown one wrong figure


def token_odds(logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Log odds that each token is wrong, that it is contradicted if so, and that it makes no claim if not."""
    supported, contradicted, absent, no_claim = logits.float().unbind(-1)
    return contradicted.logaddexp(absent) - supported.logaddexp(no_claim), contradicted - absent, no_claim - supported


def sentence_odds(logits: Tensor, pooled: int = TOKENS_POOLED) -> tuple[Tensor, Tensor, Tensor]:
    """The same three for a sentence. It is as wrong as its worst tokens, and makes a claim if any of them do."""
    wrong, contradicted, no_claim = token_odds(logits)
    count = min(pooled, len(logits))
    worst = wrong.topk(count).indices
    return wrong[worst].mean(), contradicted[worst].mean(), no_claim.topk(count, largest=False).values.mean()
