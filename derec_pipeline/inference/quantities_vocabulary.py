"""The table that the reader of quantities has for a language, and how a name is looked up in it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from .measures import Unit
from .quantities_forms import UNSPACED, Forms, form_at

T = TypeVar("T")

_LETTER = rf"(?:[^\P{{L}}{UNSPACED}]|(?![{UNSPACED}])\p{{M}})"
_INSIDE_WORD = rf"(?<={_LETTER}){_LETTER}"
_SHORTEST_STEM = 4


@dataclass(frozen=True)
class Found(Generic[T]):
    meaning: T
    end: int
    ending: int = 0  # how many letters follow the form that the table has


class Names(Generic[T]):
    """Finds names in a folded text. One with a capital matches only as it is written. Its first meaning holds."""

    longest_ending = 0

    def __init__(self, meanings: Iterable[tuple[str, T]] = ()) -> None:
        self.meanings = {name: meaning for name, meaning in reversed(list(meanings)) if name}
        self._openings = {name[: last + 1].lower() for name in self.meanings for last in range(len(name))}

    def opening(self, text: str, start: int) -> list[Found[T]]:
        """The names that the text goes on with, longest first, whether or not a word ends with them."""
        found = []
        for end in range(start + 1, len(text) + 1):
            written = text[start:end]
            if written.lower() not in self._openings:
                break
            meaning = self.meanings.get(written, self.meanings.get(written.lower()))
            if meaning is not None:
                found.append(Found(meaning, end))
        return found[::-1]

    def at(self, text: str, start: int) -> Found[T] | None:
        """The longest name that is a whole word, but for an ending."""
        for found in self.opening(text, start):
            for extra in range(1 + self.longest_ending * (found.end - start >= _SHORTEST_STEM)):
                if ends_word(text, found.end + extra):
                    return Found(found.meaning, found.end + extra, extra)
        return None


def ends_word(text: str, end: int) -> bool:
    return not form_at(_INSIDE_WORD, text, end)


@dataclass(frozen=True)
class Vocabulary:
    forms: Forms
    decimal_mark: str
    numbers: Names[int]
    scales: Names[int]
    joiners: Names[bool]  # the "e" of "cento e um"
    units: Names[list[Unit]]  # likeliest first
    units_before: Names[Unit]  # the "yüzde" of "yüzde 5"
    rates: Names[Unit]  # what follows `forms.per`
    months: Names[int]
    weekdays: Names[int]
    parts: Names[int] = field(default_factory=Names)  # 3 for "thirds"
    possible_numbers: Names[int] = field(default_factory=Names)  # ordinals and Roman numerals
    hour_words: Names[bool] = field(default_factory=Names)  # "Uhr"
    hours: Collection[str] = ()  # names of the hour that may also tell the time, or stand apart from their unit
    articles: Collection[str] = ()  # they are also words for one
    other_words: Collection[str] = ()  # names of numbers and units that more often mean something else
