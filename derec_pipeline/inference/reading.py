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
from .languages import ENGLISH
from .reranking import with_titles
from .words import ENGLISH_LEXICON, Lexicon, stems, vocabulary
from .words_multilingual import MULTILINGUAL_LEXICON

# More than this costs time, and gives the classifier more to mistake for a contradiction.
_WORDS_TO_READ = 150
_WORDS_AT_A_GLANCE = 45
# A sentence that is further behind the nearest in similarity is often about something else.
SAME_MATTER_GAP = 0.15
_MANY_SENTENCES = 50
_USUAL_SENTENCES = 10  # a caller who asks for more gets more read
_COVERAGE_WEIGHT = 0.5  # what a sentence gains in similarity if it has all of the claim's words that are still missing
# Outside English, the classifier has learned from short premises, and is misled by sentences from several documents.
# It reads past the first of these limits only for a sentence that covers so much more of the claim.
_MULTILINGUAL_WORDS, _MOST_MULTILINGUAL_WORDS, _LEAST_GAIN = 60, 130, 0.03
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
    seen = positions if encoded.words else positions[: encoded.sentences_read + 1]
    return Reading(encoded, seen, positions[: encoded.sentences_read])


def read_in_context(claim: Claim, hypothesis: str, language: str, classifier: Scorer) -> Reading:
    rule = _ByWords(claim) if language == ENGLISH else _ByMeaning(claim)
    return _read(claim, hypothesis, _chosen(claim, rule), rule.lexicon, classifier)


def glance_at(claim: Claim, hypothesis: str, reading: Reading, classifier: Scorer) -> Reading | None:
    """The most needed few sentences of an English reading, if that is less than all of it and may be enough."""
    if _is_chosen_already(claim):
        return None
    for count in range(1, len(reading.seen)):
        lines = in_document_order([claim.excerpts[position] for position in reading.seen[: count + 1]], ENGLISH_LEXICON)
        if sum(map(ENGLISH_LEXICON.count, lines)) > _WORDS_AT_A_GLANCE:
            read, unread = reading.seen[:count], reading.seen[count:]
            if not _leaves_out_a_source(claim, read, unread):
                return _read(claim, hypothesis, read, ENGLISH_LEXICON, classifier)
            break
    return None


def _leaves_out_a_source(claim: Claim, read: list[int], unread: list[int]) -> bool:
    """Whether another document speaks of the same matter, and so may say otherwise."""
    similarities = [item["score"] or 0.0 for item in claim.evidence]
    near = [position for position in unread if similarities[position] >= max(similarities) - SAME_MATTER_GAP]
    return not {claim.excerpts[n].document for n in near} <= {claim.excerpts[n].document for n in read}


def _read(claim: Claim, hypothesis: str, chosen: list[int], lexicon: Lexicon, classifier: Scorer) -> Reading:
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


@dataclass(frozen=True)
class _ByWords:
    """In English, a sentence is needed for those of the claim's words that the chosen ones lack."""

    claim: Claim
    lexicon = ENGLISH_LEXICON

    def worth(self, similarities: Sequence[float], chosen: Sequence[int]) -> Callable[[int], float]:
        wanted, excerpts = stems(self.claim.reading), self.claim.excerpts
        read = (excerpts[position] for position in chosen)
        missing = wanted.difference(*(vocabulary(text) for excerpt in read for text in (excerpt.text, excerpt.title)))

        def worth(position: int) -> float:
            offered = missing & vocabulary(excerpts[position].text)
            return similarities[position] + _COVERAGE_WEIGHT * len(offered) / max(1, len(wanted))

        return worth

    def room(self, chosen: Sequence[int], position: int) -> int:
        return _WORDS_TO_READ


@dataclass(frozen=True)
class _ByMeaning:
    """In any language, a sentence is needed for those of the claim's tokens that it matches best."""

    claim: Claim
    lexicon = MULTILINGUAL_LEXICON

    def worth(self, similarities: Sequence[float], chosen: Sequence[int]) -> Callable[[int], float]:
        documents = [self.claim.excerpts[position].document for position in chosen]

        def worth(position: int) -> float:
            goes_on = self.claim.excerpts[position].document in documents
            covered = coverage(self.claim, [*chosen, position])
            return covered + _NEARNESS_WEIGHT * similarities[position] + _GOING_ON * goes_on

        return worth

    def room(self, chosen: Sequence[int], position: int) -> int:
        gain = coverage(self.claim, [*chosen, position]) - coverage(self.claim, chosen)
        return _MOST_MULTILINGUAL_WORDS if gain >= _LEAST_GAIN else _MULTILINGUAL_WORDS


def _chosen(claim: Claim, rule: _ByWords | _ByMeaning) -> list[int]:
    """Positions, most needed first: near the claim, or with a part of it that those before lack."""
    if _is_chosen_already(claim):
        return list(range(len(claim.evidence)))

    similarities = [item["score"] or 0.0 for item in claim.evidence]
    positions = _without_other_rows(claim)
    chosen: list[int] = []
    while positions:
        best = max(positions, key=rule.worth(similarities, chosen))
        positions.remove(best)
        lines = in_document_order([claim.excerpts[position] for position in [*chosen, best]], rule.lexicon)
        room = min(MAX_TOKENS, rule.room(chosen, best) * max(1, len(claim.evidence) / _USUAL_SENTENCES))
        if chosen and sum(map(rule.lexicon.count, lines)) > room:
            break
        chosen.append(best)
    return chosen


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


def _as_sentence(line: str, stops: str) -> str:
    return line if line.rstrip("\"'”’)")[-1:] in stops else f"{line}."
