"""Which of a claim's evidence the classifier reads, and in what order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from .alignment import coverage
from .claims import Claim
from .classifier_input import MAX_TOKENS
from .errors import InputError
from .excerpts import Excerpt
from .interfaces import ClassifierInput, Scorer
from .reranking import with_titles
from .words_multilingual import length_in_words

_MANY_SENTENCES = 50
_USUAL_SENTENCES = 10  # a caller who asks for more gets more read
# Outside English, the classifier has learned from short premises, and is misled by sentences from several documents.
# It reads past the first of these limits only for a sentence that covers so much more of the claim.
_USUAL_WORDS, _MOST_WORDS, _LEAST_GAIN = 60, 130, 0.03
_NEARNESS_WEIGHT, _GOING_ON = 0.2, 0.08  # beside the share of the claim that is then covered

_COMPARES = re.compile(r"\b(?:\w{3,}est|best|worst|most|least|only|all|other|others|every)\b", re.IGNORECASE)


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


def read_in_context(claim: Claim, hypothesis: str, classifier: Scorer) -> Reading:
    """For the weighing: a few sentences in their documents' order, with what they need to be understood."""
    chosen = _chosen(claim)
    try:
        classifier.require_fits(hypothesis)
    except InputError:  # rewording has taken it past the limit
        hypothesis = claim.reading

    def encode(positions: list[int]) -> tuple[ClassifierInput, bool]:
        lines = in_document_order([claim.excerpts[position] for position in positions])
        encoded = classifier.encode(hypothesis, lines)
        return encoded, encoded.sentences_read == len(lines)

    # Dropping thousands of given sentences one at a time would take minutes.
    while len(chosen) > _MANY_SENTENCES and not encode(chosen[: len(chosen) // 2])[1]:
        chosen = chosen[: len(chosen) // 2]
    while True:
        encoded, fits = encode(chosen)
        if fits:
            return Reading(encoded, chosen, chosen)
        if len(chosen) == 1:
            return Reading(encoded, chosen, [])
        chosen = chosen[:-1]


def in_document_order(excerpts: Sequence[Excerpt]) -> list[str]:
    """The best excerpt's document comes first. Each is read from its top, under its title."""
    documents: dict[tuple[object, str], dict[int, str]] = {}
    for excerpt in excerpts:
        documents.setdefault((excerpt.document, excerpt.title), {}).update(excerpt.neighbours | excerpt.lines)
    texts = []
    for (_, title), lines in documents.items():
        own = [_as_sentence(lines[offset]) for offset in sorted(lines)]
        texts += [f"{title}: {own[0]}" if title else own[0], *own[1:]]
    return texts


def _chosen(claim: Claim) -> list[int]:
    """Positions, most needed first: near the claim, or with a part of it that those before lack."""
    if _is_chosen_already(claim):
        return list(range(len(claim.evidence)))
    positions = _without_other_rows(claim)
    chosen: list[int] = []
    while positions:
        best = max(positions, key=partial(_worth, claim, chosen))
        positions.remove(best)
        lines = in_document_order([claim.excerpts[position] for position in [*chosen, best]])
        gain = coverage(claim, [*chosen, best]) - coverage(claim, chosen)
        words = _MOST_WORDS if gain >= _LEAST_GAIN else _USUAL_WORDS
        room = min(MAX_TOKENS, words * max(1, len(claim.evidence) / _USUAL_SENTENCES))
        if chosen and sum(map(length_in_words, lines)) > room:
            break
        chosen.append(best)
    return chosen


def _worth(claim: Claim, chosen: Sequence[int], position: int) -> float:
    """A sentence is needed for those of the claim's tokens that it matches best."""
    goes_on = claim.excerpts[position].document in [claim.excerpts[other].document for other in chosen]
    nearness = claim.evidence[position]["score"] or 0.0
    return coverage(claim, [*chosen, position]) + _NEARNESS_WEIGHT * nearness + _GOING_ON * goes_on


def _is_chosen_already(claim: Claim) -> bool:
    """By the caller, or by a reranker."""
    return any(item["score"] is None or "rerank_score" in item for item in claim.evidence)


def _without_other_rows(claim: Claim) -> list[int]:
    """Where a claim names rows of a table, the figures in the other rows only look like contradictions."""
    said = f" {_spaced(claim.reading)} "
    is_other = [bool(excerpt.row_name) and f" {_spaced(excerpt.row_name)} " not in said for excerpt in claim.excerpts]
    names_a_row = any(excerpt.row_name and not other for excerpt, other in zip(claim.excerpts, is_other, strict=True))
    keeps_all = not names_a_row or _COMPARES.search(claim.reading)
    return [position for position, other in enumerate(is_other) if keeps_all or not other]


def _spaced(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _as_sentence(line: str) -> str:
    return line if line.rstrip("\"'”’)")[-1:] in ".!?:。！？：।؟۔" else f"{line}."
