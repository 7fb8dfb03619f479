"""A claim set against its evidence by the rules of English: its names, its subject and its denials."""

import re
from functools import cached_property

from .claims import Claim
from .comparison import Comparison
from .comparison_denials import is_denial, misstated_flags
from .excerpts import Excerpt
from .grammar import subject_of
from .languages import ENGLISH
from .words import ENGLISH_LEXICON, FUNCTION_WORDS, Word, content_words, stems, uncovered, vocabulary

# Words with which a text speaks of its sources, or joins what they say. A source need not have them.
_REPORTING = stems(
    """passage article document text source context data summary overview answer question information detail based given
    provide mention state say said report note discuss describe explain highlight emphasize suggest indicate express
    claim argue call refer consider appear seem known following example specific specifically particularly especially
    important main key different range variety number way use make involve ensure help allow need offer feature
    receive"""
)


class EnglishComparison(Comparison):
    lexicon = ENGLISH_LEXICON

    def __init__(self, claim: Claim) -> None:
        super().__init__(claim, ENGLISH)
        self._subject = subject_of(claim.reading) or ""

    @cached_property
    def words(self) -> list[Word]:
        return [word for word in content_words(self._without_quantities(self.own_words)) if word.stem not in _REPORTING]

    @cached_property
    def absent_words(self) -> list[Word]:
        """Those that neither the evidence's surroundings nor the question have."""
        text = self._without_quantities(self.own_words)
        question = (self._claim.question or "") if self._has_own_words else ""
        wanted = vocabulary(text) | {word.stem for word in self.words}
        known = (vocabulary(other) & wanted for other in [*self._surroundings, question])
        return uncovered(text, _REPORTING.union(*known))

    @property
    def names(self) -> frozenset[str]:
        """A capital says nothing of a first word, unless that is the subject."""
        in_subject = stems(self._subject if self._subject[:1].isupper() else "")
        return in_subject | {word.stem for word in self.words if word.is_name}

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

    @cached_property
    def _saying_it(self) -> list[Excerpt]:
        """The excerpts that have every word of the claim but its subject."""
        rest = stems(self._claim.reading) - stems(self._subject)
        return [excerpt for excerpt in self._claim.excerpts if rest and rest <= vocabulary(excerpt.text)]

    def _says_nothing(self, text: str) -> bool:
        return all(part in FUNCTION_WORDS for part in re.sub("[-,]", " ", text).split())
