"""What a visitor can ask for. Nothing is kept between requests, and no text is ever taken for a path."""

import base64
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..files.claims.drafts import require_draft, sentence_table
from ..files.claims.rows import ClaimTable, parse_claims, read_claims
from ..files.readers.documents import read_documents
from ..files.results.report import Verdicts
from ..files.results.writing import fits_workbook, results_file
from ..inference.checking import as_draft, every_sentence
from ..inference.checkpoint_loading import LoadedVerifier
from ..inference.documents import CheckedDocument, as_document, as_documents, as_own_documents
from ..inference.errors import InputError, require_positive
from ..inference.index import EvidenceIndex
from ..inference.interfaces import Result
from ..storage.written import forget

MAX_CLAIMS = 200
MAX_DOCUMENT_CHARS = 1_000_000
MAX_CLAIMS_BYTES = 1_000_000
MAX_TOP_K = 50
MAX_EXPLAINED_SENTENCES = 200
_MAX_UNPACKED_CLAIMS_BYTES = 20 * MAX_CLAIMS_BYTES
_DOWNLOADS = {
    "results.csv": "text/csv",
    "results.xlsx": "application/octet-stream",
    "results.jsonl": "application/jsonl",
    "report.html": "text/html",
}


def answer(
    verifier: LoadedVerifier,
    claims: Sequence[object],
    documents: object = None,
    top_k: int | None = None,
    explain: bool | None = None,
) -> list[Result]:
    """Verify claims against `documents` if they are given, else against the corpus."""
    return list(_for_request(verifier, claims, documents, top_k, explain).verify(claims))


def _for_request(
    verifier: LoadedVerifier, claims: Sequence[object], documents: object, top_k: int | None, explain: bool | None
) -> LoadedVerifier:
    """A verifier with the request's documents and options, if the request is within the limits."""
    if len(claims) > MAX_CLAIMS:
        raise InputError(f"There are {len(claims):,} claims and the limit is {MAX_CLAIMS}: send fewer at a time.")
    if top_k is not None and require_positive(top_k, "top_k") > MAX_TOP_K:
        raise InputError(f"top_k can be at most {MAX_TOP_K}.")
    if explain:
        top_k = top_k or verifier.settings.effective_top_k
        if len(claims) * top_k > MAX_EXPLAINED_SENTENCES:
            raise InputError(
                f"At most {MAX_EXPLAINED_SENTENCES // top_k} claims can be explained at a time: send fewer."
            )
    shared = as_documents([] if documents is None else documents)
    size = sum(map(_size, shared)) + sum(len(str(c)) for c in claims if isinstance(c, dict))
    if size > MAX_DOCUMENT_CHARS:
        raise InputError(f"The documents have {size:,} characters and the limit is {MAX_DOCUMENT_CHARS:,}: send less.")
    if documents is not None:  # only this request sees the index
        shared = as_own_documents(shared, in_rows=verifier.settings.weighing is not None)
        verifier = replace(verifier, index=EvidenceIndex.build(shared, embedder=verifier.embedder))
    return verifier.with_options(top_k=top_k, explain=explain, on_error="report")


def _size(document: CheckedDocument) -> int:
    return max(len(document.text), sum(map(len, document.given_sentences or ()))) + len(document.title or "")


def read_form(
    typed: str, claims_file: str | None, pasted: str, files: Sequence[str] | None, prose: bool = False
) -> tuple[ClaimTable, list[CheckedDocument], list[str]]:
    """The claims, the visitor's documents, and remarks on what could not be read. Typed prose is no claim yet."""
    table = ClaimTable()
    documents: list[CheckedDocument] = []
    remarks: list[str] = []
    with tempfile.TemporaryDirectory() as name:
        try:
            if max(len(typed), os.path.getsize(claims_file) if claims_file else 0) > MAX_CLAIMS_BYTES:
                raise InputError(
                    f"The claims are over the limit of {MAX_CLAIMS_BYTES / 1e6:g} MB: send fewer at a time."
                )
            if claims_file:
                table = read_claims(Path(shutil.copy(claims_file, name)), limit=_MAX_UNPACKED_CLAIMS_BYTES)
            if files:
                folder = _gathered(files, Path(name, "uploads"))
                documents = read_documents(folder, report=remarks.append, most_chars=MAX_DOCUMENT_CHARS).documents
        except InputError as error:
            message = str(error).replace(f"{name}/", "").replace("use --claim-column", "rename the column")
            raise InputError(" ".join([message, *remarks])) from None
    if typed.strip() and not prose:
        table = replace(table, rows=parse_claims(typed, "Typed", ".txt").rows + table.rows)
    if not table.rows and not typed.strip():
        raise InputError("Type a claim, or upload a file of claims.")
    if pasted.strip():
        documents.append(as_document({"text": pasted, "source": "Pasted text"}))
    return table, documents, remarks


def _gathered(files: Sequence[str], folder: Path) -> Path:
    """Copy uploads into one new folder, where their names become their sources."""
    folder.mkdir()
    for number, file in enumerate(map(Path, files), 1):
        taken = (folder / file.name).exists()
        shutil.copyfile(file, folder / (f"{file.stem} ({number}){file.suffix}" if taken else file.name))
    return folder


def answer_form(
    verifier: LoadedVerifier, table: ClaimTable, prose: str, documents: list[CheckedDocument], explain: bool = False
) -> Verdicts:
    """The sentences of `prose` come first, and then the table's claims."""
    if verifier.index is None and not documents:
        raise InputError("There is nothing to check the claims against: paste or upload documents.")
    draft = as_draft(require_draft(prose) if prose.strip() else "", verifier.settings)
    rows = sentence_table(prose, draft.statements, "Typed").rows + table.rows
    verifier = _for_request(verifier, [row.claim for row in rows], documents or None, None, explain)
    sentences = every_sentence(draft, verifier.verify_sentences(draft.claims()), verifier.settings)
    results = [*sentences, *verifier.verify(row.claim for row in table.rows)]
    return [(row, row.refusal() or result) for row, result in zip(rows, results, strict=True)]


def downloads(table: ClaimTable, verdicts: Verdicts, labels: list[str], about: dict[str, str]) -> dict[str, str]:
    """Each results file as a data URL, so that the server keeps none and has none to give to someone else."""
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, kind in _DOWNLOADS.items():
            if name.endswith(".xlsx") and not fits_workbook(table):
                continue
            with results_file(Path(folder, name), table, labels, about) as write:
                for row, result in verdicts:
                    write(row, result)
            found[name] = f"data:{kind};base64,{base64.b64encode(Path(folder, name).read_bytes()).decode()}"
            forget(Path(folder, name))  # or each request would leave a digest in the cache
    return found
