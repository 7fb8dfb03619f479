"""What a run's verdicts came from: the model, the documents that were searched, and those that were passed over."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NotRequired

from typing_extensions import TypedDict

from ...inference.documents import CheckedDocument
from ...inference.filters import NO_LIMITS, Filter
from ...inference.index import EvidenceIndex
from ...inference.index_joined import JoinedIndex
from .wording import counted

MAX_NAMED = 200


class Named(TypedDict):
    """So many documents or remarks, of which the first are given."""

    count: int
    first: list[str]


class Searched(TypedDict):
    documents: Named
    filtered_out: Named
    undated: int  # how many of those a filter on dates left out for having none
    remarks: Named  # on files that were skipped, or read only in part
    slips: NotRequired[list[str]]  # what is amiss with the filter


@dataclass(frozen=True)
class Origin:
    about: dict[str, str] = field(default_factory=dict)
    searched: Searched | None = None  # None where there is no corpus

    def naming(self, **what: str | None) -> "Origin":
        """With what was checked, before the rest."""
        return Origin({key: value for key, value in what.items() if value} | self.about, self.searched)

    def without_corpus(self) -> "Origin":
        """For inputs that all bring their own documents."""
        return Origin({key: value for key, value in self.about.items() if key != "Corpus"})


def in_index(index: EvidenceIndex | JoinedIndex, wanted: Filter | None, remarks: Sequence[str] = ()) -> Searched:
    admitted = index.count_documents(wanted)
    inside, outside = index.first_sources(wanted, MAX_NAMED)
    return {
        "documents": {"count": admitted, "first": inside},
        "filtered_out": {"count": index.count_documents() - admitted, "first": outside},
        "undated": index.count_undated() if wanted and wanted.days else 0,
        "remarks": _named(remarks),
        "slips": wanted.slips(index.has_match) if wanted else [],
    }


def in_documents(documents: Sequence[CheckedDocument], wanted: Filter | None, remarks: Sequence[str] = ()) -> Searched:
    admitted = [wanted is None or wanted.admits(document) for document in documents]
    return {
        "documents": _named([own.source for own, is_in in zip(documents, admitted, strict=True) if is_in]),
        "filtered_out": _named([own.source for own, is_in in zip(documents, admitted, strict=True) if not is_in]),
        "undated": sum(own.date is None for own in documents) if wanted and wanted.days else 0,
        "remarks": _named(remarks),
        "slips": wanted.slips(lambda part: part.admits_any(documents)) if wanted else [],
    }


def narrowed(searched: Searched) -> str:
    inside, outside, undated = searched["documents"]["count"], searched["filtered_out"]["count"], searched["undated"]
    counts = f"Searching {inside:,} of {counted(inside + outside, 'document')}"
    verb = "is" if undated == 1 else "are"
    return counts + (f". {undated:,} {verb} left out for having no date" if undated else "")


def about_filter(wanted: Filter | None) -> dict[str, str]:
    if wanted is None:
        return {}
    days = [
        f"{word} {day}" for word, day in zip(("from", "to"), wanted.days or (), strict=False) if day not in NO_LIMITS
    ]
    return {"Filters": "; ".join([*days, *(f"{key}: {' or '.join(values)}" for key, values in wanted.fields)])}


def _named(names: Sequence[str]) -> Named:
    return {"count": len(names), "first": list(names[:MAX_NAMED])}
