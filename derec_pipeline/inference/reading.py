"""Which of a claim's evidence the classifier reads, and in what order."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .alignment import coverage
from .claims import Claim
from .classifier_input import MAX_TOKENS
from .errors import InputError
from .excerpts import Excerpt
from .interfaces import ClassifierInput, Scorer
from .reranking import with_titles
from .words import Lexicon, stems, vocabulary

# More than this costs time, and gives the classifier more to mistake for a contradiction.
_WORDS_TO_READ = 150
_MANY_SENTENCES = 50
_USUAL_SENTENCES = 10  # a caller who asks for more gets more read
_COVERAGE_WEIGHT = 0.5  # what a sentence gains in similarity if it has all of the claim's words that are still missing
# Outside English, the classifier has learned from short premises, and is misled by sentences from several documents.
_MULTILINGUAL_WORDS = 60
_NEARNESS_WEIGHT, _GOING_ON = 0.2, 0.08  # beside the share of the claim that is then covered

_COMPARES = re.compile(r"\b(?:\w{3,}est|best|worst|most|least|only|all|other|others|every)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    input: ClassifierInput
    seen: list[int]  # the positions of the evidence that is in the input
    whole: list[int]  # those of them that the window did not cut


def read_best_first(claim: Claim, titles: bool, classifier: Scorer) -> Reading:
    """The paper's way: the bare sentences, as many as the window holds."""
    texts = with_titles(claim.evidence) if titles else [item["text"] for item in claim.evidence]
    encoded = classifier.encode(claim.reading, texts)
    positions = list(range(len(texts)))
    return Reading(encoded, positions[: encoded.sentences_read + 1], positions[: encoded.sentences_read])


def read_in_context(claim: Claim, hypothesis: str, lexicon: Lexicon, classifier: Scorer) -> Reading:
    chosen = _chosen(claim, lexicon)
    try:
        classifier.require_fits(hypothesis)
    except InputError:  # rewording has taken it past the limit
        hypothesis = claim.reading

    def encode(positions: list[int]) -> tuple[ClassifierInput, bool]:
        lines = in_document_order([claim.excerpts[position] for position in positions], lexicon)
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


def in_document_order(excerpts: Sequence[Excerpt], lexicon: Lexicon) -> list[str]:
    """The best excerpt's document comes first. Each is read from its top, under its title."""
    documents: dict[tuple[object, str], dict[int, str]] = {}
    for excerpt in excerpts:
        documents.setdefault((excerpt.document, excerpt.title), {}).update(excerpt.neighbours | excerpt.lines)
    texts = []
    for (_, title), lines in documents.items():
        own = [_as_sentence(lines[offset], lexicon.stops) for offset in sorted(lines)]
        texts += [f"{title}: {own[0]}" if title else own[0], *own[1:]]
    return texts


def _chosen(claim: Claim, lexicon: Lexicon) -> list[int]:
    """Positions, most needed first: near the claim, or with a part of it that those before lack."""
    positions = list(range(len(claim.evidence)))
    similarities = [item["score"] for item in claim.evidence if item["score"] is not None]
    if len(similarities) < len(positions) or any("rerank_score" in item for item in claim.evidence):
        return positions  # the caller or a reranker has chosen already

    positions = _without_other_rows(claim)
    worth, words = (_by_words, _WORDS_TO_READ) if claim.alignment is None else (_by_meaning, _MULTILINGUAL_WORDS)
    room = min(MAX_TOKENS, words * max(1, len(claim.evidence) / _USUAL_SENTENCES))
    chosen: list[int] = []
    while positions:
        best = max(positions, key=worth(claim, similarities, chosen))
        positions.remove(best)
        lines = in_document_order([claim.excerpts[position] for position in [*chosen, best]], lexicon)
        if chosen and sum(map(lexicon.count, lines)) > room:
            break
        chosen.append(best)
    return chosen


def _by_words(claim: Claim, similarities: Sequence[float], chosen: Sequence[int]) -> Callable[[int], float]:
    wanted = stems(claim.reading)
    read = (claim.excerpts[position] for position in chosen)
    missing = wanted.difference(*(vocabulary(text) for excerpt in read for text in (excerpt.text, excerpt.title)))

    def worth(position: int) -> float:
        offered = missing & vocabulary(claim.excerpts[position].text)
        return similarities[position] + _COVERAGE_WEIGHT * len(offered) / max(1, len(wanted))

    return worth


def _by_meaning(claim: Claim, similarities: Sequence[float], chosen: Sequence[int]) -> Callable[[int], float]:
    documents = [claim.excerpts[position].document for position in chosen]

    def worth(position: int) -> float:
        goes_on = claim.excerpts[position].document in documents
        return coverage(claim, [*chosen, position]) + _NEARNESS_WEIGHT * similarities[position] + _GOING_ON * goes_on

    return worth


def _without_other_rows(claim: Claim) -> list[int]:
    """Where a claim names rows of a table, the figures in the other rows only look like contradictions."""
    said = f" {_spaced(claim.reading)} "
    is_other = [bool(excerpt.row_name) and f" {_spaced(excerpt.row_name)} " not in said for excerpt in claim.excerpts]
    names_a_row = any(excerpt.row_name and not other for excerpt, other in zip(claim.excerpts, is_other, strict=True))
    keeps_all = not names_a_row or _COMPARES.search(claim.reading)
    return [position for position, other in enumerate(is_other) if keeps_all or not other]


def _spaced(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _as_sentence(line: str, stops: str) -> str:
    return line if line.rstrip("\"'”’)")[-1:] in stops else f"{line}."
