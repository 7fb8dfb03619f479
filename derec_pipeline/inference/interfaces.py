"""The records that callers give and get, which are plain dicts, and what a verifier needs from each of its parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any, NotRequired, Protocol

import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import TypedDict  # before Python 3.12, the service can make a schema only of this one

if TYPE_CHECKING:
    from torch import Tensor

Scores = dict[str, float]  # a probability for each label
Span = tuple[int, int]  # a start and an end, in code points


class Document(TypedDict, total=False):
    """A text to search. It needs `text`, `sentences` or `record`."""

    text: str
    title: str | None
    source: str | None  # the name that evidence points to
    date: str | None  # ISO 8601
    metadata: Mapping[str, Any] | None  # any JSON object
    sentences: Sequence[str]  # for a text that is already split
    record: object  # any JSON, which is read row by row
    keep_whole: bool  # do not split `sentences` further, even where the embedder reads only their start


class Verdict(TypedDict):
    label: str
    score: float


class Paragraph(TypedDict):
    """What stands on either side of a sentence."""

    before: str
    after: str


class Evidence(TypedDict):
    """A sentence and where it stands. What is unknown is None."""

    text: str
    score: float | None  # its cosine similarity to the claim
    source: str | None
    title: str | None
    start: int | None
    end: int | None
    page: NotRequired[int]  # from a PDF
    date: NotRequired[str]  # its document's
    metadata: NotRequired[dict[str, Any]]  # its document's
    later_figure: NotRequired[str]  # what it has in place of a figure that an earlier source bears out
    rerank_score: NotRequired[float]  # when reranked
    read: NotRequired[bool]  # in every result: whether the classifier read all of it
    influence: NotRequired[float]  # when explained: how far the verdict's probability falls without it
    alone: NotRequired[Verdict | None]  # when explained: the verdict that it gives on its own
    paragraph: NotRequired[Paragraph]  # only from the service, in a review


class Finding(TypedDict):
    """Words that the evidence does not bear out. The offsets count in the checked text, or else in the claim."""

    kind: str  # "number", "quote", "speaker", "citation", "link" or "words"
    start: int
    end: int
    expected: str | None  # what the evidence has in their place


class Result(TypedDict):
    """A claim's verdict. For a claim that cannot be verified, `label` and `score` are None and `error` says why."""

    claim: str
    label: str | None
    score: float | None
    scores: Scores
    evidence: list[Evidence]
    doubts: list[str]
    findings: list[Finding]
    error: NotRequired[str]


class SentenceResult(Result):
    """The result of one sentence of a checked text, with its place in that text."""

    start: int
    end: int


class Skipped(TypedDict):
    start: int
    end: int
    reason: str


class Report(TypedDict):
    """What `check` says of a whole text."""

    passed: bool  # every claim in it is supported, with no wrong citation and no doubt that fails it
    score: float  # the probability of that
    sentences: list[SentenceResult]
    skipped: list[Skipped]  # the sentences that make no claim
    error: NotRequired[str]  # only from the command line, for a row that cannot be read


@dataclass(frozen=True)
class ClassifierInput:
    input_ids: list[int]
    token_type_ids: list[int]
    sentences_read: int  # how many of the evidence sentences, from the first, are in `input_ids` whole
    words: tuple[int, ...] = field(default=(), repr=False)  # of all the evidence, for a probe that weighs them


class Encoder(Protocol):
    """Stage one's part: an embedder. Its vectors have unit length."""

    @property
    def least_similarity(self) -> float:
        """The cosine below which a sentence is about something else than the claim."""

    def heading(self, title: str | None) -> str:
        """What is embedded before each sentence of a document with this title."""

    def fit(self, texts: Sequence[str], heading: str, language: str) -> list[list[Span]]:
        """Split each text into spans that can be embedded whole after `heading`."""

    def embed_passages(self, passages: Sequence[str]) -> np.ndarray: ...

    def embed_claims(self, claims: Sequence[str]) -> np.ndarray: ...


class Retriever(Protocol):
    """Stage two's part: an index."""

    def search(
        self,
        claims: list[str],
        k: int,
        *,
        after: str | date | None = None,
        before: str | date | None = None,
        where: Mapping[str, object] | None = None,
    ) -> list[list[Evidence]]:
        """For each claim, its `k` nearest distinct sentences from the documents that match, best first."""

    def document(self, source: str) -> str:
        """The text that this source's sentences are from."""


class Scorer(Protocol):
    """Stage three's part: a classifier. A reranker is one too, with a single class."""

    def require_fits(self, claim: str) -> None:
        """Raise InputError unless the claim can be read whole, with room for evidence."""

    def encode(self, claim: str, evidence: Sequence[str]) -> ClassifierInput: ...

    def logits(self, inputs: Sequence[ClassifierInput]) -> ArrayLike:
        """A row for each input, with a column for each label."""


class Marker(Protocol):
    """Stage three's part for whole texts: a checker, which gives each token a class."""

    @property
    def window(self) -> int: ...

    @property
    def language(self) -> str:
        """The user's choice, by which the words and figures of its input are read."""

    @property
    def is_lettucedetect(self) -> bool:
        """Whether it reads LettuceDetect's input, and not ours."""

    @property
    def frame(self) -> tuple[int, int]:
        """How many tokens `framed` adds in all, and how many of them follow the text."""

    def tokens(self, text: str) -> list[tuple[int, Span]]:
        """Each id with the span of the text that it stands for."""

    def framed(self, evidence: Sequence[tuple[int, int]], text: Sequence[tuple[int, int]]) -> ClassifierInput:
        """From each side's pairs of an id and a type."""

    def token_logits(self, inputs: Sequence[ClassifierInput]) -> Sequence["Tensor"]:
        """For each input, a row for each token, with a column for each of `labels.TOKEN_CLASSES`."""
