"""A checker's verdicts: one pass over a passage gives each of its sentences its odds and its wrong words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

import regex

from .checker_evidence import Extract, sources_of
from .checker_input import Judged, Pass, retrieved_passes, whole_pass
from .checker_odds import TOKENS_POOLED, sentence_odds, token_odds
from .claims import Claim
from .interfaces import Marker, Span
from .passages import Passage
from .scripts import UNSPACED_SCRIPTS

if TYPE_CHECKING:
    from torch import Tensor

# A token is pointed at if its odds of being wrong are at least this, or are nearly those of the sentence's worst.
_WRONG_TOKEN, _NEARLY_AS_WRONG = 1.0, 1.0
_CERTAIN = 30.0
_LETTER = rf"[\w--[{UNSPACED_SCRIPTS}]]"  # without spaces, nothing shows where a word ends
_REST_OF_WORD = regex.compile(rf"{_LETTER}*(?:['’]{_LETTER}+)?", regex.V1)


@dataclass(frozen=True)
class Marks:
    """What the checker says of one sentence."""

    wrong: float  # log odds, before calibration
    contradicted: float
    makes_claim: bool
    spans: list[Span]  # the words that are likeliest to be wrong
    extract: Extract  # what it read


def mark(claims: Sequence[Claim], checker: Marker, reads_all: bool) -> list[Marks]:
    """With `reads_all`, a claim's own documents are read whole if they fit."""
    by_passage: dict[int, list[Pass]] = {}
    chosen = []
    for claim in claims:
        key = id(claim.passage or claim)
        if key not in by_passage:
            by_passage[key] = passes_for(claim, checker, reads_all)
        chosen.append(next(found for found in by_passage[key] if claim.position in found.sentences))
    distinct = {id(found): found.input for found in chosen}
    logits = dict(zip(distinct, checker.token_logits(list(distinct.values())), strict=True))
    pooled = 1 if checker.is_lettucedetect else TOKENS_POOLED  # there, one wrong token fails a text
    return [
        _marks(claim.text, found.sentences[claim.position], logits[id(found)], found.extract, pooled)
        for claim, found in zip(claims, chosen, strict=True)
    ]


def passes_for(claim: Claim, checker: Marker, reads_all: bool = True) -> list[Pass]:
    """Over the whole of the claim's passage. A lone claim is a passage of one sentence."""
    passage = claim.passage or Passage.of_claim(claim.text)
    documents = sources_of(claim.documents or [])
    if documents and reads_all and not claim.is_narrowed and (found := whole_pass(passage, documents, checker)):
        return [found]
    rankings = claim.rankings or [[excerpt.place for excerpt in claim.excerpts]]
    return retrieved_passes(passage, rankings, documents, checker, with_lead_up=not claim.is_narrowed)


def _marks(sentence: str, judged: Judged, logits: "Tensor", extract: Extract, pooled: int) -> Marks:
    if not judged.positions:  # the tokenizer drops all of it, so nothing can bear it out
        return Marks(_CERTAIN, -_CERTAIN, True, [(0, len(sentence))], extract)
    own = logits[judged.positions]
    wrong, contradicted, no_claim = map(float, sentence_odds(own, pooled))
    spans = list(_wrong_words(sentence, judged.spans, token_odds(own)[0].tolist()))
    return Marks(wrong, contradicted, no_claim <= 0, [span for span in spans if span[0] < span[1]], extract)


def _wrong_words(sentence: str, tokens: Sequence[Span], odds: Sequence[float]) -> Iterator[Span]:
    """Runs of whole words. A word is as wrong as its worst token."""
    least = min(_WRONG_TOKEN, max(odds) - _NEARLY_AS_WRONG)
    backwards = sentence[::-1]
    words: dict[Span, bool] = {}
    for (start, end), own in zip(tokens, odds, strict=True):
        word = start - _word_characters(backwards, len(sentence) - start), end + _word_characters(sentence, end)
        words[word] = words.get(word, False) or own >= least
    for is_wrong, run in groupby(words, key=words.__getitem__):
        if is_wrong:
            spans = list(run)
            yield spans[0][0], spans[-1][1]


def _word_characters(text: str, start: int) -> int:
    found = _REST_OF_WORD.match(text, start)
    return len(found[0]) if found else 0
