"""A claim set against its evidence, word by word."""

import re
from functools import cached_property

from .claims import Claim
from .comparison_denials import is_denial, misstated_flags
from .comparison_numbers import CLOSE_SHARE, Mismatch, Ranked, as_evidence_writes, mismatches_of
from .comparison_quotations import quotation_findings
from .excerpts import Excerpt
from .grammar import subject_of
from .interfaces import Finding
from .labels import NUMBER, WORDS
from .quantities import quantities_in
from .words import FUNCTION_WORDS, Word, blanked, content_words, stems, uncovered, vocabulary

# A few documents were chosen for a claim, and are taken to be about it on less than a whole corpus is.
_LEAST_OWN_SHARE, _LEAST_OWN_RELEVANCE = 0.3, -0.45
# Words with which a text speaks of its sources, or joins what they say. A source need not have them.
_REPORTING = stems(
    """passage article document text source context data summary overview answer question information detail based given
    provide mention state say said report note discuss describe explain highlight emphasize suggest indicate express
    claim argue call refer consider appear seem known following example specific specifically particularly especially
    important main key different range variety number way use make involve ensure help allow need offer feature
    receive"""
)


class Comparison:
    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self._has_own_words = bool(claim.own_words.strip())  # "Yes" has none, and stands for its question's
        self.own_words = claim.own_words if self._has_own_words else claim.reading
        self._surroundings = list(dict.fromkeys(text for e in claim.excerpts for text in (e.surroundings, e.title)))
        self._subject = subject_of(claim.reading) or ""

        wanted = stems(_without_quantities(claim.reading))
        self._shares = [len(wanted & vocabulary(e.in_context)) / max(1, len(wanted)) for e in claim.excerpts]
        texts = (excerpt.text for excerpt in claim.excerpts)
        self._closest_first: Ranked = sorted(zip(self._shares, texts, strict=True), key=lambda pair: -pair[0])

    @property
    def hypothesis(self) -> str:
        return as_evidence_writes(self._claim.reading, self._closest_first)

    @property
    def is_about_the_evidence(self) -> bool:
        """For a claim whose nearest sentence is far from it."""
        if self._claim.from_many:
            return max(self._shares) >= CLOSE_SHARE
        return max(self._shares) >= _LEAST_OWN_SHARE or (self._claim.relevance or 0) > _LEAST_OWN_RELEVANCE

    @cached_property
    def words(self) -> list[Word]:
        return [word for word in content_words(_without_quantities(self.own_words)) if word.stem not in _REPORTING]

    @cached_property
    def absent_words(self) -> list[Word]:
        """Those that neither the evidence's surroundings nor the question have."""
        text = _without_quantities(self.own_words)
        question = (self._claim.question or "") if self._has_own_words else ""
        wanted = vocabulary(text) | {word.stem for word in self.words}
        known = (vocabulary(other) & wanted for other in [*self._surroundings, question])
        return uncovered(text, _REPORTING.union(*known))

    @property
    def names(self) -> frozenset[str]:
        """A capital says nothing of a first word, unless that is the subject."""
        in_subject = stems(self._subject if self._subject[:1].isupper() else "")
        return in_subject | {word.stem for word in self.words if word.is_name}

    @cached_property
    def mismatches(self) -> list[Mismatch]:
        return list(mismatches_of(self.own_words, self._closest_first, self._surroundings))

    @cached_property
    def misquotations(self) -> list[Finding]:
        texts = [*self._surroundings, self._claim.question or ""]
        return quotation_findings(self.own_words, texts, in_text=bool(self._claim.readings))

    @property
    def misstated_flags(self) -> int:
        return misstated_flags(self.own_words, self._closest_first)

    @property
    def is_negated(self) -> bool:
        """Whether the sentences that have all of the claim's words differ from it by a "not"."""
        same = [e for share, e in zip(self._shares, self._claim.excerpts, strict=True) if share == 1 and not e.is_row]
        return bool(same) and all(is_denial(excerpt.text) != is_denial(self._claim.reading) for excerpt in same)

    @cached_property
    def is_said_of_another_subject(self) -> bool:
        """Whether the evidence has the claim's subject, and all the rest only where it speaks of something else."""
        subject = stems(self._subject)
        if not subject or not any(subject <= vocabulary(excerpt.text) for excerpt in self._claim.excerpts):
            return False
        return bool(self._saying_it) and not any(subject & vocabulary(e.in_context) for e in self._saying_it)

    @property
    def mixes_up_documents(self) -> bool:
        """Whether that something else is another document's subject. "The firm" may stand for any name."""
        if not self.is_said_of_another_subject:
            return False
        others = [subject_of(excerpt.text) for excerpt in self._saying_it]
        are_alike = all(other and other[0].isupper() == self._subject[0].isupper() for other in others)
        return are_alike and not any(stems(self._subject) & vocabulary(e.surroundings) for e in self._saying_it)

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
    def _saying_it(self) -> list[Excerpt]:
        """The excerpts that have every word of the claim but its subject."""
        rest = stems(self._claim.reading) - stems(self._subject)
        return [excerpt for excerpt in self._claim.excerpts if rest and rest <= vocabulary(excerpt.text)]

    def _absent_runs(self) -> list[Finding]:
        """Absent words with nothing but small words between them are one finding."""
        findings: list[Finding] = []
        for word in self.absent_words:
            between = self.own_words[findings[-1]["end"] : word.start] if findings else "."
            if all(part in FUNCTION_WORDS for part in re.sub("[-,]", " ", between).split()):
                findings[-1]["end"] = word.end
            else:
                findings.append(Finding(kind=WORDS, start=word.start, end=word.end, expected=None))
        return findings


def _without_quantities(text: str) -> str:
    return blanked(text, [(quantity.start, quantity.end) for quantity in quantities_in(text)])


def _as_finding(number: Mismatch) -> Finding:
    return Finding(kind=NUMBER, start=number.quantity.start, end=number.quantity.end, expected=number.expected)


def _overlap(first: Finding, second: Finding) -> bool:
    return first["start"] < second["end"] and second["start"] < first["end"]
