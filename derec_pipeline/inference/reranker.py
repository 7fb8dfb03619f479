"""The accurate setting: a cross-encoder chooses the sentences among the nearest, and they are read with titles."""

import os
from collections.abc import Sequence
from typing import Any

from transformers import AutoModelForSequenceClassification, AutoTokenizer

from .claims import Claim
from .classifier import Classifier
from .classifier_input import InputFormat
from .errors import InputError, loading
from .index_search import Evidence
from .sentences import unwrap

DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
CANDIDATES = 30
RERANKED_TOP_K = 5
_MAX_TITLE_CHARS = 150


class Reranker:
    def __init__(self, name: str, device: Any, dtype: Any, local_files_only: bool) -> None:
        model, tokenizer = load_classifier(name, dtype, local_files_only)
        if model.config.num_labels != 1:
            raise InputError(
                f"{name} is not a reranker: give a cross-encoder with one score, such as {DEFAULT_RERANKER}."
            )
        self._scorer = Classifier(model.to(device), tokenizer)
        self._format = InputFormat("paper", tokenizer, self._scorer.window)

    def rerank(self, claims: Sequence[Claim], k: int) -> None:
        """Leave each claim its `k` most relevant sentences, best first."""
        inputs = []
        for claim in claims:
            query = claim.text
            while not self._format.holds(query):  # another tokenizer than the classifier's
                if not (query := query[: len(query) * 3 // 4]):
                    query = "?"
            inputs += [self._format.encode(query, with_titles([item])) for item in claim.evidence or []]
        scores = iter(self._scorer.logits(inputs)[:, 0].tolist())
        for claim in claims:
            scored = [item | {"rerank_score": next(scores)} for item in claim.evidence or []]
            reranked = sorted(enumerate(scored), key=lambda pair: -pair[1]["rerank_score"])
            # Reciprocal ranks. The first order keeps half a vote: alone, the reranker did worse on scientific claims.
            fused = [(1 / (2 + new) + 0.5 / (2 + old), item) for new, (old, item) in enumerate(reranked)]
            claim.evidence = [item for _, item in sorted(fused, key=lambda pair: -pair[0])[:k]]


def load_classifier(name: str, dtype: Any, local_files_only: bool) -> tuple[Any, Any]:
    options = {"local_files_only": local_files_only, "trust_remote_code": False}
    with loading(name):
        model = AutoModelForSequenceClassification.from_pretrained(name, dtype=dtype, **options)
        return model, AutoTokenizer.from_pretrained(name, **options)


def reranker_name(accurate: Any, given: Any, recorded: str | None) -> str | None:
    if accurate not in (None, True, False) or (accurate is False and given is not None):
        raise InputError("accurate must be True or False, and a reranker needs it to be True.")
    if given is not None:
        name = os.path.expanduser(given)
        return os.path.abspath(name) if os.path.isdir(name) else name
    return None if accurate is False else recorded or (DEFAULT_RERANKER if accurate else None)


def with_titles(evidence: Sequence[Evidence]) -> list[str]:
    """A title says who "he" or "it" is. It is given again only where it changes."""
    texts, last = [], None
    for item in evidence:
        title = unwrap(item.get("title") or "")[:_MAX_TITLE_CHARS]
        texts.append(f"{title}: {item['text']}" if title and title != last else item["text"])
        last = title
    return texts
