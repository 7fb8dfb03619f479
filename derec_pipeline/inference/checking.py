"""A whole answer or draft: its claims go through the verifier, and their results make one report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from .blocks import CODE, HEADING, blocks_between
from .citations import against_cited_only, citation_findings
from .claims import MAX_CLAIM_CHARS, Claim
from .comparison import is_certain
from .documents import MAX_DOCUMENT_CHARS, CheckedDocument, as_own_documents
from .errors import InputError, require_text
from .interfaces import Finding, Report, Result, SentenceResult, Skipped, Span
from .labels import (
    BELOW_THRESHOLD,
    CITATION,
    LATER_SOURCE,
    LEAD_IN,
    NO_RELEVANT_EVIDENCE,
    NOT_A_CLAIM,
    NOT_ENOUGH_EVIDENCE,
    QUESTION,
    is_passing,
    nli_label,
)
from .passages import Passage, passages_of, sentences_of
from .settings import Settings
from .text_layout import sentences_as_written
from .text_markup import Citation, citations_in, tidied, without_markup
from .wording import written_out

VerifyBatch = Callable[[list[Claim]], list[Result]]

_REASON_BY_LAST_MARK = dict.fromkeys("?？؟", QUESTION) | dict.fromkeys(":：", LEAD_IN)


@dataclass(frozen=True)
class Statement:
    """A sentence of a text."""

    start: int
    end: int
    reading: str  # what is searched for, and what a classifier verifies
    own_words: str  # the sentence, with spaces in place of its markup
    role: str = ""  # in the layout
    citations: list[Citation] = field(default_factory=list)
    passage: Passage | None = None  # what a checker reads with it
    position: int = 0  # in that passage


@dataclass(frozen=True)
class Text:
    """An input of `check`, checked."""

    text: str
    question: str | None
    documents: list[CheckedDocument] | None
    statements: list[Statement]
    language: str

    @property
    def sentences(self) -> list[Span]:
        return [(statement.start, statement.end) for statement in self.statements]

    def claims(self) -> list[Claim]:
        return [
            Claim(
                self.text[statement.start : statement.end],
                documents=self.documents,
                needs_corpus=self.documents is None,
                plain=statement.reading,
                bare=statement.own_words,
                citations=statement.citations,
                question=self.question,
                among=len(self.statements),
                is_code=statement.role == CODE,
                passage=statement.passage,
                position=statement.position,
            )
            for statement in self.statements
        ]


def as_text(value: object, settings: Settings, as_written: bool = False) -> Text:
    """With `as_written`, every sentence is a claim, and is read just as it stands."""
    record = value if isinstance(value, Mapping) else {"text": value}
    if "text" not in record:
        raise InputError(f"an input record needs the key 'text', and this one has {list(record)!r:.200}")
    text = require_text(record["text"], "the text", MAX_DOCUMENT_CHARS)
    question, documents = record.get("question"), record.get("documents")
    question = None if question is None else require_text(question, "the question", MAX_CLAIM_CHARS)
    documents = None if documents is None else as_own_documents(documents, in_rows=settings.in_context)
    if as_written:
        spans = sentences_as_written(text, settings.language)
        statements = [Statement(start, end, text[start:end], text[start:end]) for start, end in spans]
    else:
        statements = list(_statements(text, question, settings))
    return Text(text, question, documents, statements, settings.language)


def _statements(text: str, question: str | None, settings: Settings) -> Iterator[Statement]:
    """None is skipped here. Only a checker can say that a sentence makes no claim."""
    spans = sentences_of(text, settings.language)
    passages = passages_of(text, spans, question) if settings.is_checker else []
    places = iter((passage, position) for passage in passages for position in range(len(passage.sentences)))
    for start, end in spans:
        sentence, role = text[start:end], blocks_between(text, start, end)[0].role
        reading = tidied(without_markup(written_out(text, start, end).text)) or sentence
        citations = [] if role == CODE else citations_in(sentence)
        yield Statement(start, end, reading, without_markup(sentence), role, citations, *next(places, (None, 0)))


def as_draft(text: object, settings: Settings, documents: object = None, question: str | None = None) -> Text:
    """For a result a sentence."""
    record = {"text": text, "documents": documents, "question": question}
    return as_text(record, settings, as_written=settings.reads_drafts_as_written)


def verify_in_text(claims: list[Claim], verify_batch: VerifyBatch, language: str) -> list[Result]:
    """One pass, and a second for each supported claim that cites only some of its documents."""
    results = verify_batch(claims)
    supported = [_is_supported(result) for result in results]
    cited = {row: own for row, claim in enumerate(claims) if supported[row] and (own := against_cited_only(claim))}
    narrowed = dict(zip(cited, verify_batch(list(cited.values())), strict=True)) if cited else {}
    for row, (claim, result) in enumerate(zip(claims, results, strict=True)):
        suffice = _is_supported(narrowed.get(row, result))
        if miscited := citation_findings(claim, result, supported[row], suffice, language):
            result["findings"] = result["findings"] + miscited
            result["doubts"] = [doubt for doubt in result["doubts"] if doubt != NOT_A_CLAIM]
    return results


def as_report(text: Text, results: Sequence[Result]) -> Report:
    """A text with no word in it fails."""
    sentences: list[SentenceResult] = []
    skipped: list[Skipped] = []
    for statement, result in zip(text.statements, results, strict=True):
        if NOT_A_CLAIM not in result["doubts"]:
            sentences.append(_placed(statement, result))
        else:
            skipped.append(Skipped(start=statement.start, end=statement.end, reason=_reason(statement, text.text)))
    has_words = bool(text.statements)
    return {
        "passed": has_words and not any(fails(result) for result in sentences),
        "score": min((_probability_of_passing(result, text) for result in sentences), default=float(has_words)),
        "sentences": sentences,
        "skipped": skipped,
    }


def _reason(statement: Statement, text: str) -> str:
    """A checker does not say why a sentence makes no claim, so this names what its layout shows."""
    if statement.role in (HEADING, CODE):
        return statement.role
    return _REASON_BY_LAST_MARK.get(text[statement.start : statement.end].rstrip("*_")[-1:], NOT_A_CLAIM)


def every_sentence(text: Text, results: Iterator[Result]) -> Iterator[SentenceResult]:
    """The results of its claims, each with its place in the text."""
    return map(_placed, text.statements, results)


def fails(result: Result) -> bool:
    """Whether it keeps its text from passing, and meets `--fail-on unsupported`."""
    if NOT_A_CLAIM in result["doubts"]:
        return False
    return not _is_supported(result) or _is_miscited(result) or _is_void(result) or BELOW_THRESHOLD in result["doubts"]


def _placed(statement: Statement, result: Result) -> SentenceResult:
    """Findings come to count in the text."""
    findings: list[Finding] = [
        {**finding, "start": statement.start + finding["start"], "end": statement.start + finding["end"]}
        for finding in sorted(result["findings"], key=lambda finding: finding["start"])
    ]
    return {**result, "findings": findings, "start": statement.start, "end": statement.end}


def _is_supported(result: Result) -> bool:
    return is_passing(result["label"])


def _is_miscited(result: Result) -> bool:
    return any(finding["kind"] == CITATION for finding in result["findings"])


def _is_void(result: Result) -> bool:
    """A later source overturns it, or it rests on no relevant evidence and its model has no label to say so."""
    can_abstain = any(share and nli_label(label) == NOT_ENOUGH_EVIDENCE for label, share in result["scores"].items())
    return LATER_SOURCE in result["doubts"] or (NO_RELEVANT_EVIDENCE in result["doubts"] and not can_abstain)


def _probability_of_passing(result: SentenceResult, text: Text) -> float:
    certain = (is_certain(own, text.text[own["start"] : own["end"]], text.language) for own in result["findings"])
    if _is_void(result) or any(certain):
        return 0.0
    return sum(share for label, share in result["scores"].items() if is_passing(label))
