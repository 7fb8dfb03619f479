"""The scores of evidence that comes with a claim. Another retriever's are on its own scale, so no stage sees them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from .claims import Claim
from .interfaces import Encoder, Evidence, Result
from .sentences import MAX_SENTENCE_CHARS, unwrap
from .settings import Settings

_ASIDE = "given_score"  # where a piece of evidence keeps such a score until its result is made
_TOLERANCE = 0.005  # of a cosine that is measured again, perhaps in another precision


def with_own_scores_only(
    claims: Sequence[Claim], settings: Settings, embedder: Encoder, has_corpus: bool
) -> list[Claim]:
    """Scores count as ours if the embedder gives the best of them again, as for a row of a dataset."""
    if settings.given_scores_are_own:
        return list(claims)
    best = {row: item for row, claim in enumerate(claims) if (item := _worth_measuring(claim, settings, has_corpus))}
    own = set()
    if best:
        queries = embedder.embed_claims([claims[row].reading for row in best])
        texts = [embedder.heading(item["title"]) + unwrap(item["text"][:MAX_SENTENCE_CHARS]) for item in best.values()]
        cosines = zip(best, (queries * embedder.embed_passages(texts)).sum(1), strict=True)
        own = {row for row, cosine in cosines if abs(cosine - best[row]["score"]) < _TOLERANCE}
    return [claim if row in own else _with_scores_aside(claim) for row, claim in enumerate(claims)]


def restore_scores(results: Sequence[Result]) -> None:
    for item in (item for result in results for item in result["evidence"]):
        item["score"] = cast(dict[str, Any], item).pop(_ASIDE, item["score"])


def _worth_measuring(claim: Claim, settings: Settings, has_corpus: bool) -> Evidence | None:
    """Its best evidence. An embedder that is not otherwise in use is loaded only where that could raise a doubt."""
    scores = [item["score"] for item in claim.evidence if item["score"] is not None]
    if not scores or len(scores) < len(claim.evidence) or abs(max(scores)) > 1:
        return None
    may_be_far = settings.least_similarity is not None and max(scores) < settings.least_similarity
    return claim.evidence[scores.index(max(scores))] if has_corpus or settings.embedder_given or may_be_far else None


def _with_scores_aside(claim: Claim) -> Claim:
    evidence = [cast(Evidence, {**item, "score": None, _ASIDE: item["score"]}) for item in claim.evidence]
    return replace(claim, evidence=evidence)
