"""The bodies of the API's requests and replies. Results and reports are the records of `inference/interfaces.py`."""

from typing import Annotated, Any, Literal, NotRequired, cast

from pydantic import BaseModel, ConfigDict, Field, StrictStr
from typing_extensions import TypedDict

from ..files.results.searched import Searched
from ..inference.interfaces import Report, Result, SentenceResult
from ..inference.settings import CallOptions
from .limits import MAX_CHECKED_SENTENCES, MAX_CLAIMS, MAX_DOCUMENT_CHARS, MAX_TOP_K

_ISO_DATE = "An ISO date such as 2024-05-31, 2024-05 or 2024"


class _Record(BaseModel):
    """Other keys are passed over, so that a retriever's own records can be sent as they are."""

    model_config = ConfigDict(coerce_numbers_to_str=True)  # a title may be 1984


class DocumentRecord(_Record):
    """It needs `text`, `sentences` or `record`."""

    text: StrictStr | None = None
    title: str | None = None
    source: Annotated[str | None, Field(description="The name that evidence points to")] = None
    date: Annotated[str | None, Field(description="ISO 8601")] = None
    metadata: dict[str, Any] | str | None = None
    sentences: Annotated[list[StrictStr] | None, Field(description="For a text that is already split")] = None
    record: Annotated[Any, Field(description="Any JSON, which is read row by row")] = None
    keep_whole: bool = False


class EvidenceRecord(_Record):
    text: StrictStr
    score: float | None = None
    source: str | None = None
    title: str | None = None
    start: int | None = None
    end: int | None = None
    page: int | None = None
    date: str | None = None
    metadata: dict[str, Any] | str | None = None


# These say `fail_fast`, since a long list of the wrong things would take seconds to describe.
DocumentList = Annotated[list[StrictStr | DocumentRecord], Field(fail_fast=True)]
EvidenceList = Annotated[list[StrictStr | EvidenceRecord], Field(fail_fast=True)]
Documents = Annotated[
    DocumentList | None,
    Field(description=f"Searched in place of the corpus. Up to {MAX_DOCUMENT_CHARS:,} characters in all"),
]


class ClaimRecord(_Record):
    """A claim with its own evidence, or its own documents to search."""

    claim: StrictStr
    evidence: EvidenceList | StrictStr | EvidenceRecord | None = None
    documents: DocumentList | StrictStr | DocumentRecord | None = None


class Options(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    top_k: Annotated[int | None, Field(ge=1, le=MAX_TOP_K, description="Sentences to retrieve for a claim")] = None
    explain: Annotated[bool | None, Field(description="Measure each sentence's influence, which is slow")] = None
    threshold: Annotated[float | None, Field(ge=0, le=1, description="Less probable verdicts get a doubt")] = None
    after: Annotated[str | None, Field(description=f"{_ISO_DATE}: the earliest of a document to search")] = None
    before: Annotated[str | None, Field(description=f"{_ISO_DATE}: the latest of a document to search")] = None
    where: Annotated[dict[str, Any] | None, Field(description="What a document's metadata must hold")] = None

    def call_options(self) -> CallOptions:
        return cast(CallOptions, {name: getattr(self, name) for name in Options.model_fields})


class VerifyRequest(Options):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"claims": ["The bridge is red."], "documents": ["The bridge is grey."]}]}
    )

    claims: Annotated[list[str | ClaimRecord], Field(min_length=1, fail_fast=True, description=f"Up to {MAX_CLAIMS}")]
    documents: Documents = None


class CheckRequest(Options):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "It opened in 1950.", "documents": ["The bridge opened in 1932."]}]}
    )

    text: Annotated[str, Field(description=f"Up to {MAX_CHECKED_SENTENCES} sentences, with a checker")]
    documents: Documents = None
    question: Annotated[str | None, Field(description="The question that the text answers")] = None
    numbered: Annotated[bool, Field(description="Whether a citation such as [2] names the second of `documents`")] = (
        True
    )


class VerifyReply(TypedDict):
    results: list[Result]
    warnings: NotRequired[list[str]]


class CheckReply(Report):
    warnings: NotRequired[list[str]]


class ReviewReply(TypedDict):
    results: list[SentenceResult]
    warnings: NotRequired[list[str]]


class AboutReply(TypedDict):
    about: dict[str, str]
    labels: list[str]
    language: str
    searched: Searched | None
    fingerprint: str
    limits: dict[str, int]


class Health(TypedDict):
    status: Literal["ok"]
    version: str


class Refused(TypedDict):
    detail: str
