"""The clauses of a sentence in any language that claim nothing.

What is taken for chatter passes unchecked. So it must stand at an end of its sentence, be short, have no figure and no
quotation, and be much more like the examples of chatter than those of claims.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import regex

from .labels import GREETING, LEAD_IN, QUESTION, REFUSAL
from .text_examples import (
    ATTRIBUTION,
    CLAIM,
    FRAME,
    OPEN_QUESTION,
    PLAIN_QUESTION,
    REFUSAL_AND_CLAIM,
    RHETORICAL,
    WHETHER,
)
from .text_probe import Probe
from .words import blanked
from .words_multilingual import length_in_words

# Greek asks with a semicolon, Armenian inside a word, and Japanese often with a particle and a full stop.
QUESTION_MARK = regex.compile(r"(?:[?？؟፧\u037e]|(?<=\p{Greek});|(?<=[すたんう])か。?)[\s!！*_)）]{0,20}$|¿|՞")
_CLAUSE_END = regex.compile(r"[,;:!](?=\s)|[，、；：！،؛—–]| - |(?=¿)|(?<=\p{Thai}) (?=\p{Thai})")
_QUOTATION_MARK = regex.compile(r"(?!(?<=\w)['’]\w)\p{Quotation_Mark}")
_WORDS = regex.compile(r"[\p{L}\p{N}](?:.*[\p{L}\p{M}\p{N}])?", regex.DOTALL)
_SPACED_WORD = regex.compile(r"\S+")
_FIGURE = regex.compile(r"\p{N}")
_SAYS_MORE = regex.compile(rf"{_FIGURE.pattern}|{_QUOTATION_MARK.pattern}")
_CHATTER = (GREETING, REFUSAL, ATTRIBUTION, FRAME, LEAD_IN)
_ASKING = (QUESTION, PLAIN_QUESTION, OPEN_QUESTION)
# Of the cosine to the nearest example and the probe's score together.
_LEAST_LIKENESS = {GREETING: 1.55, ATTRIBUTION: 1.7, FRAME: 1.55, LEAD_IN: 1.55}
_LEAST_SCORE, _MORE_LIKELY, _LEAST_REFUSAL, _LEAST_ALSO_CLAIMS = 0.35, 0.5, 0.45, 0.4  # of the probe
_NEAR, _NEAR_FOR_ONE_WORD, _NEAR_AS_A_WHOLE, _AS_NEAR = 0.85, 0.8, 0.75, 0.03  # cosines
_UNRELATED = 0.3  # a cosine, below which the probe only guesses
_NEAR_AFTER_CLAIM = {GREETING: _NEAR, REFUSAL: 0.65}
_LEAST_WORDS_TO_TELL, _MAX_WORDS, _MAX_CLAUSES = 1.5, 20, 6
_MAX_ATTRIBUTION_WORDS = 5
_LEAST_WORDS_AFTER_CLAIM = 3  # a shorter clause may be the last of a list of things


@dataclass(frozen=True)
class Clause:
    start: int
    end: int
    words: str  # empty if it cannot be chatter


def bare(text: str) -> str:
    """Without the punctuation at its ends, as the examples are written."""
    found = _WORDS.search(text)
    return " ".join(found[0].split()) if found else ""


def clauses_of(sentence: str) -> list[Clause]:
    marks = [found.start() for found in _QUOTATION_MARK.finditer(sentence)]
    cuts = sorted({0, len(sentence), *(found.end() for found in _CLAUSE_END.finditer(sentence))})
    clauses = []
    for start, end in pairwise(cuts):
        if words := bare(sentence[start:end]):
            is_quoted = bool(marks) and marks[0] < end and (start < marks[-1] or len(marks) == 1)
            says_more = is_quoted or _FIGURE.search(words) or length_in_words(words) > _MAX_WORDS
            clauses.append(Clause(start, end, "" if says_more else words))
    return clauses


def without_chatter(sentence: str, probe: Probe) -> tuple[str, str | None]:
    """The sentence with spaces in place of its chatter, and the reason to skip it if no claim is left."""
    clauses = clauses_of(sentence)
    kinds = list(_opening_kinds(sentence, clauses, probe))
    kept = clauses[len(kinds) :]
    if clauses and QUESTION_MARK.search(sentence) and not _is_rhetorical(sentence, clauses[0], probe):
        kinds, kept = [*kinds, QUESTION], _before_question(sentence, kept, probe)
    if not kept:
        return sentence, next((kind for kind in (REFUSAL, QUESTION, GREETING) if kind in kinds), LEAD_IN)
    # "Thanks to the dam, the town has water" opens with no courtesy.
    first = next(clause for clause in clauses if clause is kept[0] or not _is_beside_the_point(clause, probe))
    while len(kept) > 1 and _is_afterthought(sentence, kept, probe):
        kept.pop()
    start = _after_attribution(sentence, first, probe) or (0 if first is clauses[0] else first.start)
    end = len(sentence) if kept[-1] is clauses[-1] else kept[-1].end
    return blanked(sentence, [(0, start), (end, len(sentence))]), None


def _opening_kinds(sentence: str, clauses: list[Clause], probe: Probe) -> Iterator[str]:
    """The kind of each clause, up to the first that may be a claim."""
    kind = None
    for clause in clauses[:_MAX_CLAUSES]:
        if not _goes_on(kind, sentence, clause, probe):
            kind = _kind(clause.words, probe, _NEAR_FOR_ONE_WORD if clause is clauses[-1] else 0)
        if not kind or (kind == LEAD_IN and sentence[clause.end - 1] in ",，、"):
            return
        yield kind


def _kind(words: str, probe: Probe, least_for_one_word: float = _NEAR_FOR_ONE_WORD) -> str | None:
    """A rare word lies fairly near any short example."""
    kind = max(_CHATTER, key=lambda kind: probe.nearness(words, kind))
    nearness = probe.nearness(words, kind)
    if length_in_words(words) < _LEAST_WORDS_TO_TELL and nearness < least_for_one_word:
        return None
    if kind != REFUSAL and nearness + probe.score(words, _CHATTER, (CLAIM,)) >= _LEAST_LIKENESS[kind]:
        return kind
    return REFUSAL if _only_declines(words, probe) else None


def _only_declines(words: str, probe: Probe) -> bool:
    """Mostly by scores, since a refusal's topic takes it far from any one example."""
    if probe.nearness(words, REFUSAL) < _UNRELATED:
        return False
    # As in "I can't find the fee but the pool has a sauna", where no comma parts the two.
    also_claims = probe.score(words, (REFUSAL_AND_CLAIM,), (REFUSAL,)) >= _LEAST_ALSO_CLAIMS
    return not also_claims and probe.score(words, (REFUSAL,), (CLAIM,)) >= _LEAST_REFUSAL


def _is_beside_the_point(clause: Clause, probe: Probe) -> bool:
    kind = _kind(clause.words, probe)
    return probe.nearness(clause.words, kind) >= _NEAR if kind == GREETING else kind is not None


def _after_attribution(sentence: str, clause: Clause, probe: Probe) -> int | None:
    """Where no comma ends it, as in "Laut den Dokumenten wurde sie 1932 eröffnet"."""
    words = islice(_SPACED_WORD.finditer(sentence, clause.start, clause.end), _MAX_ATTRIBUTION_WORDS + 1)
    openings = {found.end(): bare(sentence[clause.start : found.end()]) for found in list(words)[1:-1]}
    openings = {end: words for end, words in openings.items() if not _SAYS_MORE.search(sentence, clause.start, end)}
    probe.prepare(openings.values())
    nearness = {end: probe.nearness(words, ATTRIBUTION) for end, words in openings.items()}
    least = max(_NEAR, max(nearness.values(), default=0) - _AS_NEAR)  # the shortest, since a verb adds little
    end = next((end for end in openings if nearness[end] >= least), None)
    is_frame = end and nearness[end] > probe.nearness(openings[end], CLAIM) and _kind(openings[end], probe)
    return end if is_frame else None


def _goes_on(kind: str | None, sentence: str, clause: Clause, probe: Probe) -> bool:
    """German and Russian put a comma in "I hope, this helps" and in "The text does not say, whether it is open"."""
    if kind not in (GREETING, REFUSAL) or not clause.words:
        return False
    whole = bare(sentence[: clause.end])
    if kind == GREETING:
        is_no_claim = probe.score(clause.words, _CHATTER, (CLAIM,)) >= _MORE_LIKELY
        return is_no_claim and probe.nearness(whole, kind) >= _NEAR_AS_A_WHOLE
    is_asked = probe.score(clause.words, (WHETHER,), (CLAIM,)) >= _LEAST_SCORE
    return is_asked and probe.score(whole, (REFUSAL,), (CLAIM,)) >= _LEAST_REFUSAL


def _is_rhetorical(sentence: str, first: Clause, probe: Probe) -> bool:
    """As "Did you know that it is made of steel?" is."""
    return probe.score(bare(sentence[first.start : first.end]), (RHETORICAL,), _ASKING) >= _LEAST_SCORE


def _before_question(sentence: str, clauses: list[Clause], probe: Probe) -> list[Clause]:
    """In "It costs $5, do you want it?" the first clause is a claim."""
    for position, clause in enumerate(clauses[:-1]):
        if sentence[clause.start] == "¿" or probe.score(clause.words, _ASKING, (CLAIM,)) >= _LEAST_SCORE:
            return clauses[:position]
    return clauses[:-1]


def _is_afterthought(sentence: str, clauses: list[Clause], probe: Probe) -> bool:
    """After a colon or a short "The minister said," it is what someone else says."""
    last = clauses[-1]
    if length_in_words(last.words) < _LEAST_WORDS_AFTER_CLAIM or sentence[clauses[-2].end - 1] in ":：":
        return False
    is_after_claim = length_in_words(sentence[clauses[0].start : last.start]) > _LEAST_WORDS_AFTER_CLAIM
    kind = _kind(last.words, probe) if is_after_claim else None
    return kind in _NEAR_AFTER_CLAIM and probe.nearness(last.words, kind) >= _NEAR_AFTER_CLAIM[kind]
