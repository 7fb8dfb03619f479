"""Which of a claim's evidence the classifier reads, and in what order."""

from dataclasses import dataclass

from .claims import Claim
from .interfaces import ClassifierInput, Scorer
from .reranking import with_titles


@dataclass(frozen=True)
class Reading:
    input: ClassifierInput
    seen: list[int]  # the positions of the evidence that is in the input
    whole: list[int]  # those of them that the window did not cut


def read_best_first(claim: Claim, titles: bool, classifier: Scorer) -> Reading:
    """The paper's way: the bare sentences, as many as the window holds."""
    evidence = claim.evidence
    if claim.excerpts:  # a row then has its headers
        evidence = [{**item, "text": excerpt.text} for item, excerpt in zip(evidence, claim.excerpts, strict=True)]
    texts = with_titles(evidence) if titles else [item["text"] for item in evidence]
    encoded = classifier.encode(claim.reading, texts)
    positions = list(range(len(texts)))
    seen = positions if encoded.words else positions[: encoded.sentences_read + 1]
    return Reading(encoded, seen, positions[: encoded.sentences_read])
