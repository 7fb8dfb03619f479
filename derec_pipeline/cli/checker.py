"""What `derec verify` needs from whoever does the work: models in this process, or a running service."""

import argparse
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ..files.results.searched import Origin
from ..inference.filters import FilterOptions
from ..inference.interfaces import Report, Result, Span
from .terminal import note


@dataclass(frozen=True)
class Run:
    """What a checker is opened for."""

    arguments: argparse.Namespace
    corpora: Sequence[Path]
    leave_out: Sequence[os.stat_result]  # files that are no evidence
    narrowing: FilterOptions


@dataclass(frozen=True)
class DraftJob:
    sentences: list[Span]
    keys: Sequence[object]  # one for each piece of work that a stopped run need not repeat
    verify: Callable[[Iterator[object]], Iterator[Result]]  # a result for each key
    for_sentences: Callable[[Iterator[Result]], Iterator[Result]]  # from those, a result for each sentence


class Checker(Protocol):
    @property
    def labels(self) -> list[str]: ...

    @property
    def has_corpus(self) -> bool: ...

    @property
    def origin(self) -> Origin: ...

    def identity(self) -> list[object]:
        """All that decides a result, apart from the claim and the call's options."""

    def verify(self, inputs: Iterable[object]) -> Iterator[Result]: ...

    def draft(self, text: str, question: str | None) -> DraftJob: ...

    def require_usable(self, answer: Mapping[str, object]) -> None:
        """Raise InputError for an answer of which it is known beforehand that it cannot be checked."""

    def check(self, answers: Iterable[object]) -> Iterator[Report]: ...


OpenChecker = Callable[[Run], Checker]


def noting_in(remarks: list[str], corpora: Sequence[Path]) -> Callable[[str], None]:
    """Says what was passed over in the corpora, and keeps it for the report without the paths that lead to them."""
    named = [path for corpus in corpora for path in (corpus.absolute(), corpus) if path.name not in ("", "..")]

    def report(remark: str) -> None:
        note(remark)
        for path in named:
            remark = remark.replace(str(path), path.name)
        remarks.append(remark)

    return report


def unchecked(error: str) -> Report:
    return Report(passed=False, score=0.0, sentences=[], skipped=[], error=error)
