"""A whole answer or draft: its claims go through the verifier, and their results make one report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from .blocks import CODE, HEADING, blocks_between
from .citations import against_cited_only, citation_findings
from .claims import MAX_CLAIM_CHARS, Claim
from .comparison import is_certain
from .documents import MAX_DOCUMENT_CHARS, CheckedDocument, as_own_documents
from .errors import InputError, require_text
from .interfaces import Encoder, Finding, Report, Result, SentenceResult, Skipped, Span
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
    is_refuting,
    nli_label,
)
from .languages import ENGLISH
from .passages import passages_of, sentences_of
from .prediction import Prediction, as_result, undecided
from .settings import Settings
from .text_layout import sentences_as_written
from .text_markup import citations_in, tidied, without_markup
from .text_multilingual import statements_in_any_language
from .text_multilingual_answers import asks_yes_or_no
from .text_probe import Probe
from .text_statement import Statement
from .wording import written_out

VerifyBatch = Callable[[list[Claim]], list[Result]]


@dataclass(frozen=True)
class Text:
    """An input of `check`, checked."""

    text: str
    question: str | None
    documents: list[CheckedDocument] | None
    statements: list[Statement]
    asks_yes_or_no: bool = False  # of its question, outside English

    @property
    def sentences(self) -> list[Span]:
        """Those that `every_sentence` gives a result."""
        return [(statement.start, statement.end) for statement in self.statements if statement.is_sentence]

    def claims(self) -> list[Claim]:
        statements = [statement for statement in self.statements if not statement.skipped]
        question = None if self.asks_yes_or_no else self.question
        return [
            Claim(
                self.text[statement.start : statement.end],
                documents=None if statement.is_unclear else self.documents,  # with no evidence, it fails
                needs_corpus=self.documents is None and not statement.is_unclear,
                readings=statement.readings,
                bare=statement.own_words,
                denies=statement.denies,
                is_opening=statement.is_opening,
                citations=statement.citations,
                question=question,
                among=len(statements),
                is_code=statement.role == CODE,
                passage=statement.passage,
                position=statement.position,
            )
            for statement in statements
        ]


def as_text(value: object, settings: Settings, as_written: bool = False, *, embedder: Encoder | None = None) -> Text:
    """With `as_written`, every sentence is a claim, and is read just as it stands.

    The embedder tells chatter from claims in other languages than English.
    """
    record = value if isinstance(value, Mapping) else {"text": value}
    if "text" not in record:
        raise InputError(f"an input record needs the key 'text', and this one has {list(record)!r:.200}")
    text = require_text(record["text"], "the text", MAX_DOCUMENT_CHARS)
    question, documents = record.get("question"), record.get("documents")
    question = None if question is None else require_text(question, "the question", MAX_CLAIM_CHARS)
    documents = None if documents is None else as_own_documents(documents, in_rows=settings.in_context)
    if as_written:
        spans = sentences_as_written(text, settings.language)
        return Text(text, question, documents, [Statement(a, b, None, text[a:b], [text[a:b]]) for a, b in spans])
    if settings.language == ENGLISH:
        return Text(text, question, documents, _statements(text, question, for_checker=settings.checker is not None))
    probe = Probe(embedder)
    statements = statements_in_any_language(text, question, settings.language, probe)
    return Text(text, question, documents, statements, asks_yes_or_no(question or "", settings.language, probe))


def _statements(text: str, question: str | None, for_checker: bool) -> list[Statement]:
    """None is skipped here. Only a checker can say that a sentence makes no claim."""
    spans = sentences_of(text)
    passages = passages_of(text, spans, question) if for_checker else []
    places = iter((passage, position) for passage in passages for position in range(len(passage.sentences)))
    statements = []
    for start, end in spans:
        sentence, role = text[start:end], blocks_between(text, start, end)[0].role
        reading = tidied(without_markup(written_out(text, start, end).text)) or sentence
        statement = Statement(start, end, None, without_markup(sentence), [reading], role=role)
        statement.citations = [] if role == CODE else citations_in(sentence)
        statement.passage, statement.position = next(places, (None, 0))
        statements.append(statement)
    return statements


def as_draft(
    text: object,
    settings: Settings,
    documents: object = None,
    question: str | None = None,
    *,
    embedder: Encoder | None = None,
) -> Text:
    """For a result a sentence."""
    record = {"text": text, "documents": documents, "question": question}
    return as_text(record, settings, as_written=settings.reads_drafts_as_written, embedder=embedder)


def verify_in_text(claims: list[Claim], verify_batch: VerifyBatch) -> list[Result]:
    """One pass, and a second for each supported claim that cites only some of its documents."""
    results = verify_batch(claims)
    supported = [_is_supported(result) for result in results]
    cited = {row: own for row, claim in enumerate(claims) if supported[row] and (own := against_cited_only(claim))}
    narrowed = dict(zip(cited, verify_batch(list(cited.values())), strict=True)) if cited else {}
    for row, (claim, result) in enumerate(zip(claims, results, strict=True)):
        if claim.is_opening and not supported[row] and not is_refuting(result["label"]):
            result["doubts"] = [NOT_A_CLAIM]  # the reason that follows it is checked
        suffice = _is_supported(narrowed.get(row, result))
        if miscited := citation_findings(claim, result, supported[row], suffice):
            result["findings"] = result["findings"] + miscited
            result["doubts"] = [doubt for doubt in result["doubts"] if doubt != NOT_A_CLAIM]
    return results


def as_report(text: Text, results: Sequence[Result]) -> Report:
    """A text with no word in it fails."""
    given = iter(results)
    sentences: list[SentenceResult] = []
    skipped: list[Skipped] = []
    for statement in text.statements:
        result = None if statement.skipped else next(given)
        if result and NOT_A_CLAIM not in result["doubts"]:
            sentences.append(_placed(statement, result))
        else:
            skipped.append(Skipped(start=statement.start, end=statement.end, reason=_reason(statement, text.text)))
    has_words = bool(text.statements)
    return {
        "passed": has_words and not any(fails(result) for result in sentences),
        "score": min((_probability_of_passing(result, text.text) for result in sentences), default=float(has_words)),
        "sentences": sentences,
        "skipped": skipped,
    }


def _reason(statement: Statement, text: str) -> str:
    """A checker does not say why a sentence makes no claim, so this names what its layout shows."""
    if statement.skipped or statement.role in (HEADING, CODE):
        return statement.skipped or statement.role
    return {"?": QUESTION, ":": LEAD_IN}.get(text[statement.start : statement.end].rstrip("*_")[-1:], NOT_A_CLAIM)


def every_sentence(text: Text, results: Iterator[Result], settings: Settings) -> Iterator[SentenceResult]:
    """The claims' results, and in between one for each sentence that makes no claim."""
    for statement in text.statements:
        if not statement.skipped:
            yield _placed(statement, next(results))
        elif statement.is_sentence:
            sentence = text.text[statement.start : statement.end]
            nothing = Prediction(Claim(sentence), undecided(settings), [], [], is_relevant=True)
            yield _placed(statement, {**as_result(nothing, settings), "doubts": [NOT_A_CLAIM]})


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


def _probability_of_passing(result: SentenceResult, text: str) -> float:
    if _is_void(result) or any(is_certain(own, text[own["start"] : own["end"]]) for own in result["findings"]):
        return 0.0
    return sum(share for label, share in result["scores"].items() if is_passing(label))
