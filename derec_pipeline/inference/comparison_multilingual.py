"""A claim set against its evidence in any language. Words are compared only where the two are in the same one."""

from functools import cached_property

import regex

from .alignment import coverage
from .comparison import Comparison, number_finding, overlaps, spans_of
from .comparison_numbers import CLOSE_SHARE, Mismatch, as_evidence_writes
from .excerpts import Excerpt
from .interfaces import Finding
from .labels import WORDS
from .languages import identified, may_be_in
from .measures import AMOUNT
from .quantities import quantities_in
from .words import Word
from .words_multilingual import MULTILINGUAL_LEXICON, content_words, vocabulary

_AS_NEAR = 0.1  # in similarity, from the nearest sentence
_SMALL_WORDS = regex.compile(r"[-,'’\s]*+(?:\p{L}{1,3}+[-,'’\s]++)*+")
_ROUNDING = 0.15
# A few documents were chosen for a claim, and are taken to be about it on less than a whole corpus is.
_LEAST_OWN_SHARE, _LEAST_OWN_RELEVANCE = 0.3, -0.45


class MultilingualComparison(Comparison):
    lexicon = MULTILINGUAL_LEXICON

    @property
    def hypothesis(self) -> str:
        return as_evidence_writes(self._claim.reading, self._closest_first, self._language)

    @property
    def is_about_the_evidence(self) -> bool:
        """For a claim whose nearest sentence is far from it."""
        if self._claim.from_many:
            return max(self._shares) >= CLOSE_SHARE
        return max(self._shares) >= _LEAST_OWN_SHARE or (self._claim.relevance or 0) > _LEAST_OWN_RELEVANCE

    def findings(self) -> list[Finding]:
        """For a claim that is not supported. Words inside another finding are not named twice."""
        if not self._has_own_words:
            return []
        numbers = (number_finding(own, bool(own.expected)) for own in self.mismatches if not own.is_of_unit)
        found = [*self.certain_faults, *numbers]
        words = [run for run in self._absent_runs() if not overlaps(run, spans_of(found))]
        return sorted([*found, *words], key=lambda finding: finding["start"])

    @cached_property
    def is_translated(self) -> bool:
        """Whether the claim may rest on a sentence in another language than its own."""
        similarities = [item["score"] or 0 for item in self._claim.evidence]
        least = max(similarities) - _AS_NEAR
        return any(foreign and own >= least for foreign, own in zip(self._are_foreign, similarities, strict=True))

    @cached_property
    def absent_words(self) -> list[Word]:
        """Those that neither the evidence's surroundings nor the question have."""
        if self.is_translated:
            return []
        question = (self._claim.question or "") if self._has_own_words else ""
        known = [vocabulary(text) for text in [*self._surroundings, question]]
        words = content_words(self._without_quantities(self.own_words))
        return [word for word in words if not any(word.stem in own for own in known)]

    @cached_property
    def plain_mismatches(self) -> list[Mismatch]:
        """Without the round figures that are near one of the evidence's, since "about" and "over" are not read."""
        return [found for found in self.mismatches if found.is_of_unit or not self._may_be_rounded(found)]

    def _may_be_rounded(self, mismatch: Mismatch) -> bool:
        ours = mismatch.quantity
        digits = f"{abs(ours.value):.0f}"
        if ours.kind != AMOUNT or not digits.endswith("0") or len(digits.rstrip("0")) > 2:
            return False
        theirs = (other for e in self._claim.excerpts for other in quantities_in(e.text, self._language))
        return any(abs(other.value - ours.value) <= _ROUNDING * abs(ours.value) for other in theirs)

    @cached_property
    def _are_foreign(self) -> list[bool]:
        return [not may_be_in(self._claim.reading, _language_of(excerpt)) for excerpt in self._claim.excerpts]

    @cached_property
    def _shares(self) -> list[float]:
        """Across languages, tokens that match in meaning take the place of shared words."""
        rows = enumerate(zip(super()._shares, self._are_foreign, strict=True))
        return [max(share, coverage(self._claim, [row])) if foreign else share for row, (share, foreign) in rows]

    def _absent_runs(self) -> list[Finding]:
        """Absent words with nothing but small words between them are one finding."""
        findings: list[Finding] = []
        for word in self.absent_words:
            if findings and _SMALL_WORDS.fullmatch(self.own_words[findings[-1]["end"] : word.start]):
                findings[-1]["end"] = word.end
            else:
                findings.append(Finding(kind=WORDS, start=word.start, end=word.end, expected=None))
        return findings


def _language_of(excerpt: Excerpt) -> str:
    return identified(excerpt.text, otherwise=identified(excerpt.surroundings))
