"""A claim set against its evidence, word by word."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

from .claims import Claim
from .comparison_numbers import CLOSE_SHARE, Mismatch, Ranked, as_evidence_writes, mismatches_of
from .comparison_quotations import quotation_findings
from .interfaces import Finding
from .labels import NUMBER, WORDS
from .quantities import quantities_in
from .words import Lexicon, Word, blanked

# A few documents were chosen for a claim, and are taken to be about it on less than a whole corpus is.
_LEAST_OWN_SHARE, _LEAST_OWN_RELEVANCE = 0.3, -0.45


class Comparison(ABC):
    """Numbers and quotations are compared here. English and the other languages each compare words in their own way."""

    lexicon: ClassVar[Lexicon]

    def __init__(self, claim: Claim, language: str) -> None:
        self._claim = claim
        self._language = language
        self._has_own_words = bool(claim.own_words.strip())  # "Yes" has none, and stands for its question's
        self.own_words = claim.own_words if self._has_own_words else claim.reading
        self._surroundings = list(dict.fromkeys(text for e in claim.excerpts for text in (e.surroundings, e.title)))

    @property
    def hypothesis(self) -> str:
        return as_evidence_writes(self._claim.reading, self._closest_first, self._language)

    @property
    def is_about_the_evidence(self) -> bool:
        """For a claim whose nearest sentence is far from it."""
        if self._claim.from_many:
            return max(self._shares) >= CLOSE_SHARE
        return max(self._shares) >= _LEAST_OWN_SHARE or (self._claim.relevance or 0) > _LEAST_OWN_RELEVANCE

    @property
    @abstractmethod
    def absent_words(self) -> list[Word]: ...

    @property
    def mixes_up_documents(self) -> bool:
        return False

    @cached_property
    def mismatches(self) -> list[Mismatch]:
        return list(mismatches_of(self.own_words, self._closest_first, self._surroundings, self._language))

    @cached_property
    def misquotations(self) -> list[Finding]:
        texts = [*self._surroundings, self._claim.question or ""]
        return quotation_findings(self.own_words, texts, bool(self._claim.readings), self._language)

    @property
    def certain_faults(self) -> list[Finding]:
        """What a classifier is blind to: a reworded quotation, and the right number in another unit."""
        return self.misquotations + [_as_finding(number) for number in self.mismatches if number.is_of_unit]

    def findings(self) -> list[Finding]:
        """For a claim that is not supported. Words inside another finding are not named twice."""
        if not self._has_own_words:
            return []
        found = self.misquotations + list(map(_as_finding, self.mismatches))
        words = [run for run in self._absent_runs() if not any(_overlap(run, finding) for finding in found)]
        return sorted([*found, *words], key=lambda finding: finding["start"])

    @cached_property
    def _shares(self) -> list[float]:
        """For each excerpt, how much of the claim it has."""
        wanted = self.lexicon.stems(self._without_quantities(self._claim.reading))
        offered = (self.lexicon.vocabulary(excerpt.in_context) for excerpt in self._claim.excerpts)
        return [len(wanted & words) / max(1, len(wanted)) for words in offered]

    @cached_property
    def _closest_first(self) -> Ranked:
        texts = (excerpt.text for excerpt in self._claim.excerpts)
        return sorted(zip(self._shares, texts, strict=True), key=lambda pair: -pair[0])

    def _without_quantities(self, text: str) -> str:
        return blanked(text, [(quantity.start, quantity.end) for quantity in quantities_in(text, self._language)])

    @abstractmethod
    def _says_nothing(self, text: str) -> bool:
        """Whether it has only small words."""

    def _absent_runs(self) -> list[Finding]:
        """Absent words with nothing but small words between them are one finding."""
        findings: list[Finding] = []
        for word in self.absent_words:
            if findings and self._says_nothing(self.own_words[findings[-1]["end"] : word.start]):
                findings[-1]["end"] = word.end
            else:
                findings.append(Finding(kind=WORDS, start=word.start, end=word.end, expected=None))
        return findings


def _as_finding(number: Mismatch) -> Finding:
    return Finding(kind=NUMBER, start=number.quantity.start, end=number.quantity.end, expected=number.expected)


def _overlap(first: Finding, second: Finding) -> bool:
    return first["start"] < second["end"] and second["start"] < first["end"]
