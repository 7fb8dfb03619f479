"""A draft laid out for review: its text in pieces, and how each sentence is to be marked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ...inference.interfaces import Result
from ...inference.labels import NOT_A_CLAIM, REFUTED, SUPPORTED
from ..claims.rows import ClaimRow
from .wording import needs_a_look, outcome

Verdicts = Sequence[tuple[ClaimRow, Result]]

_TONES = {SUPPORTED: "yes", "supports": "yes", "true": "yes", REFUTED: "no", "refutes": "no", "false": "no"}


@dataclass(frozen=True)
class Entry:
    number: int
    row: ClaimRow
    result: Result
    text_before: str  # the draft's, since the sentence before

    @property
    def standing(self) -> str:
        """The editor's verdict, or else the model's."""
        return self.row.correction or self.models_verdict

    @property
    def models_verdict(self) -> str:
        own = outcome(self.result)
        return "without a verdict" if own is None else f"{own}, in doubt" if self.models_tone == "look" else own

    @property
    def models_tone(self) -> str:
        """A supported sentence with a wrong citation or a doubt is marked too."""
        own = tone(outcome(self.result))
        return "look" if own in ("yes", "none") and needs_a_look(self.result) else own

    @property
    def tone(self) -> str:
        return tone(self.row.correction) if self.row.correction else self.models_tone


@dataclass(frozen=True)
class Review:
    entries: list[Entry]
    text_after: str  # the draft's, after its last sentence

    @property
    def totals(self) -> list[tuple[str, str, int]]:
        """Each verdict with its tone and its count, the worst first."""
        counts = Counter((entry.standing, entry.tone) for entry in self.entries)
        return sorted(((*kind, count) for kind, count in counts.items()), key=lambda total: _urgency(total[1]))

    @property
    def first_shown(self) -> Entry | None:
        return min(self.entries, key=lambda entry: _urgency(entry.tone), default=None)


def review_of(verdicts: Verdicts, draft: str) -> Review:
    entries, position = [], 0
    for number, (row, result) in enumerate(verdicts, 1):
        start, end = row.span or (position, position)
        entries.append(Entry(number, row, result, draft[position:start]))
        position = end
    return Review(entries, draft[position:].rstrip())


def tone(label: str | None) -> str:
    return "none" if label in (None, NOT_A_CLAIM) else _TONES.get(str(label).lower(), "other")


def _urgency(tone: str) -> int:
    return ("no", "other", "look", "yes", "none").index(tone)
