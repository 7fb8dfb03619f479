"""Labelled claims and their reports, in the one form that every source is read into."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from ..files.corpora import Corpora
from ..inference.documents import CheckedDocument
from ..inference.errors import InputError
from ..inference.languages import ENGLISH

SPLITS = TRAIN, VALIDATION, TEST = ("train", "validation", "test")
CORPUS = "corpus"  # stands for a split where all the claims share one corpus
SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["validation", "val", "valid", "dev"], VALIDATION),
    **dict.fromkeys(["test", "testing"], TEST),
}

Row = dict[str, Any]


@dataclass
class LabelledClaim:
    id: str
    claim: str
    label: str
    explain: str | None = None
    metadata: str | None = None  # the record's other fields, as JSON
    reports: list[Row] = field(default_factory=list)
    given: Row = field(default_factory=dict)  # a claims file's `evidence` and `documents`, as the pipeline takes them


@dataclass
class Source:
    """Each split's claims are read once, as a stream. `skipped` is complete only after that."""

    name: str
    identity: str  # what the cached vectors are filed under
    labels: list[str]
    splits: dict[str, Iterable[LabelledClaim]]
    corpus: Iterable[Row] | None = None
    corpora: Corpora | None = None  # what the user named, from which `corpus` or `index` comes
    index: str | None = None  # a stored index, in place of `corpus`
    benchmark: str | None = None
    language: str = ENGLISH  # of a dataset that was built before
    scope: str = "split"
    seeded_split: Row | None = None
    skipped: int = 0
    paths: list[PurePosixPath] = field(default_factory=list)  # of a benchmark's records

    def refuse(self, place: str, reason: object, skip: bool) -> None:
        """Stop at a malformed record or, if asked to, name it and count it."""
        skip_or_refuse(place, reason, skip)
        self.skipped += 1


def skip_or_refuse(place: str, reason: object, skip: bool) -> None:
    if not skip:
        raise InputError(f"Cannot use {place}: {reason}. Mend it, or leave it out with --skip-malformed.") from None
    warnings.warn(f"Skipped {place}: {reason}", stacklevel=2)


def report_row(document: CheckedDocument, **details: object) -> Row:
    """A row of the config `reports`, which is itself a document for an `EvidenceIndex`."""
    sentences = None if document.given_sentences is None else list(document.given_sentences)
    row: Row = {"source": document.source, "title": document.title, "text": document.text}
    if document.page_starts:
        row["page_starts"] = list(document.page_starts)
    row |= {name: value for name, value in (("date", document.date), ("metadata", document.metadata)) if value}
    return row | {"sentences": sentences, "keep_whole": document.keep_whole} | details
