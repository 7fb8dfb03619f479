"""What a visitor has typed and uploaded, read into claims and documents, and then verified."""

import json
import os
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..files.claims.drafts import read_draft, sentence_table
from ..files.claims.earlier_results import as_first_checked
from ..files.claims.rows import TABLE_SUFFIXES, ClaimTable, Draft, parse_claims, read_claims
from ..files.readers.documents import read_documents
from ..files.readers.formats import ARTICLE_READERS
from ..files.results.paragraphs import with_paragraphs
from ..files.results.review import Verdicts
from ..files.results.searched import Origin, narrowed
from ..files.text import reading
from ..inference.documents import CheckedDocument, DocumentFiles, as_document
from ..inference.errors import InputError
from ..inference.interfaces import Result, Span
from ..inference.settings import CallOptions
from ..inference.verifier import Verifier
from . import limits, requests
from .service import Service

_MAX_UNPACKED_CLAIMS_BYTES = 20 * limits.MAX_CLAIMS_BYTES
_COMMAND_LINE_REMEDIES = {
    "use --claim-column": "rename the column",
    "name the key with --claim-column": "rename the key",
}


@dataclass(frozen=True)
class Form:
    typed: str = ""
    file: Path | None = None  # of claims, or a draft
    is_prose: bool = False  # whether the typed text and a file that is no table are a draft, or a claim on each line
    pasted: str = ""
    document_files: Sequence[Path] = ()  # all that their folder holds
    question: str | None = None
    options: CallOptions = field(default_factory=CallOptions)


@dataclass(frozen=True)
class Answered:
    table: ClaimTable
    verdicts: Verdicts
    origin: Origin
    stand_alone: list[str]  # each claim as it is read: without markup, and outside English with what it refers to
    notices: list[str] = field(default_factory=list)


def answer_form(form: Form, service: Service, verifier: Verifier) -> Answered:
    if form.file and form.typed.strip():
        raise InputError("Give a file or a typed text, and not both.")
    verifier = verifier.with_options(**form.options)
    notices: list[str] = []
    remarks: list[str] = []
    table = read_table(form, notices.append)
    documents = requests.own_documents(verifier, _read_documents(form, remarks) or None)
    if documents is None and not service.has_corpus:
        raise InputError("There is nothing to check the claims against: paste or upload documents.")
    given = table.draft or Draft("")
    draft = requests.parse_draft(verifier, given.text, given.question, documents)
    if not draft.sentences and not table.rows:
        raise InputError("The draft has no sentences to check.")
    limits.require_few_claims(len(draft.claims()) + len(table.rows), verifier.settings, in_text=not table.rows)
    claims = [row.claim for row in table.rows]
    results: list[Result] = [*requests.review_draft(verifier, draft)]
    admitted = requests.admit_claims(verifier, claims, documents)
    results += with_paragraphs(verifier.in_batches(admitted, verifier.verify_batch), verifier.index, documents)
    add_sentences(table, draft.sentences)

    origin = service.origin(verifier.settings.filter_options, documents, remarks)
    if origin.searched:
        notices += [f"{slip}. The documents are named at the foot of the page" for slip in origin.searched["slips"]]
    if origin.searched and origin.searched["undated"]:
        notices.append(narrowed(origin.searched))
    notices += requests.language_notices(verifier)
    origin = origin.naming(File=form.file.name if form.file else None, Question=given.question)
    verdicts = [(row, row.refusal() or result) for row, result in zip(table.rows, results, strict=True)]
    return Answered(table, verdicts, origin, [*(own.reading for own in draft.statements), *claims], notices + remarks)


def read_table(form: Form, notice: Callable[[str], None] = lambda _: None) -> ClaimTable:
    """The claims, and the draft, whose sentences are no rows yet. A stored review may have a file and a typed text."""

    def on_wrapping(finding: str) -> None:
        notice(f"{finding}: join wrapped lines, or check the text as a draft")

    if form.file is None and not form.typed.strip():
        raise InputError("Type a claim or a draft, or upload a file.")
    with reading(form.file.name if form.file else "", notice):
        table = _read_file(form.file, form, on_wrapping) if form.file else ClaimTable()
    if form.typed.strip() and form.is_prose:
        earlier = table.draft
        table.draft = replace(earlier, text=f"{earlier.text}\n\n{form.typed}") if earlier else Draft(form.typed)
    elif form.typed.strip():
        limits.require_short_claims([form.typed])
        table.put_first(parse_claims(form.typed, "Typed", ".txt", on_wrapping=on_wrapping).rows)
    if table.draft and form.question:
        table.draft = replace(table.draft, question=form.question)
    limits.require_short_claims([table.draft and table.draft.text, *(row.claim for row in table.rows)])
    return table


def add_sentences(table: ClaimTable, sentences: Sequence[Span]) -> None:
    if table.draft:
        table.put_first(sentence_table(table.draft, sentences, "Draft").rows)


def _read_file(file: Path, form: Form, on_wrapping: Callable[[str], None]) -> ClaimTable:
    suffix = file.suffix.lower()
    is_text = suffix in ("", ".txt")
    if not is_text and suffix not in (*TABLE_SUFFIXES, *ARTICLE_READERS):
        remedy = "upload a draft as docx, PDF, HTML, Markdown or txt, or claims as CSV, xlsx or JSON"
        raise InputError(f"Cannot read {file.name}: {remedy}.")
    with _as_a_visitor_sees_it(file.parent):
        if suffix in TABLE_SUFFIXES or (is_text and not form.is_prose):
            limits.require_short_claims([], file.stat().st_size)
            table = read_claims(file, limit=_MAX_UNPACKED_CLAIMS_BYTES, on_wrapping=on_wrapping)
            _require_whole_characters(table)
            return as_first_checked(table, file)
        draft = read_draft(file)
    limits.require_short_claims([draft.text])
    if form.is_prose:
        return ClaimTable(draft=draft)
    return parse_claims(draft.text, file.name, ".txt", on_wrapping=on_wrapping)


def _require_whole_characters(table: ClaimTable) -> None:
    for row in table.rows:
        try:
            json.dumps([row.claim, row.cells], ensure_ascii=False, default=str).encode()
        except UnicodeEncodeError:
            raise InputError(f"{row.place} has a broken character (a lone surrogate): remove it.") from None


def _read_documents(form: Form, remarks: list[str]) -> list[CheckedDocument]:
    """In the order of the form, since a citation such as [2] names a document by its place."""
    documents = []
    if form.document_files:
        folder = form.document_files[0].parent
        with _as_a_visitor_sees_it(folder.parent):
            found = read_documents(folder, report=remarks.append, most_chars=limits.MAX_DOCUMENT_CHARS)
        places = {file.name: place for place, file in enumerate(form.document_files)}
        documents = sorted(found.documents, key=lambda document: places[_file_of(document.source, found, places)])
    if form.pasted.strip():
        documents.append(as_document({"text": form.pasted, "source": "Pasted text"}))
    return documents


def _file_of(source: str, found: DocumentFiles, names: Container[str]) -> str:
    """A row's source is its file's name with "#" and an id, unless it names its own."""
    name = found.origins.get(source, source)
    while name not in names and "#" in name:
        name = name.rpartition("#")[0]
    return name


@contextmanager
def _as_a_visitor_sees_it(folder: Path) -> Iterator[None]:
    """A reader's refusal, without this machine's paths or the command line's flags."""
    try:
        yield
    except InputError as error:
        message = str(error).replace(f"{folder}{os.sep}", "")
        for remedy, in_its_place in _COMMAND_LINE_REMEDIES.items():
            message = message.replace(remedy, in_its_place)
        raise type(error)(message) from None
