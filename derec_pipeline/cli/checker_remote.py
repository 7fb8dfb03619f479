"""`derec verify --server`: a running service does the work, so no model is loaded here."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

from ..addresses import api_key
from ..checkpoints.identity import public_name
from ..files.corpora import read_corpora
from ..files.results.searched import Origin, in_documents, narrowed
from ..inference.batching import chunks, is_single
from ..inference.claims import Refusal
from ..inference.documents import CheckedDocument, page_of
from ..inference.errors import InputError
from ..inference.filters import as_filter
from ..inference.interfaces import Document, Report, Result
from ..inference.language_warning import OPENING, LanguageWatch
from ..workflow.opening import PIPELINE_OPTIONS
from .checker import DraftJob, Run, noting_in, unchecked
from .connection import Connection, Refused
from .terminal import note

_CLAIMS_IN_A_REQUEST = 16  # so that results show as they come, and a stopped run loses little
_THE_CALLERS_CHOICES = ("top_k", "threshold", "batch_size")
_THE_SERVICES_CHOICES = ("model", *(name for name in PIPELINE_OPTIONS if name not in _THE_CALLERS_CHOICES))


@dataclass(frozen=True)
class RemoteChecker:
    connection: Connection
    options: Mapping[str, object]  # of every request
    labels: list[str]
    fingerprint: str
    claims_in_a_request: int
    origin: Origin
    documents: list[CheckedDocument] | None  # of --corpus, which are sent along in place of the service's corpus
    watch: LanguageWatch = field(default_factory=lambda: LanguageWatch(note))
    note_once: Callable[[str], None] = field(default_factory=lambda: cache(note))  # each request is told the same

    @classmethod
    def open(cls, run: Run) -> Self:
        arguments = run.arguments
        for name in _THE_SERVICES_CHOICES:
            if getattr(arguments, name) is not None:
                flag = "--" + name.replace("_", "-")
                raise InputError(f"{flag} is the service's to choose: give it to `derec serve`, or leave out --server.")
        wanted = as_filter(**run.narrowing)
        options = {name: getattr(arguments, name) for name in ("top_k", "explain", "threshold")} | run.narrowing
        connection = Connection(arguments.server, api_key())
        service = connection.post("about", options)
        if not {"about", "labels", "limits"} <= service.keys():
            raise InputError(f"{connection.url} is not a DeReC service: check the address.")
        origin, documents, most = Origin(service["about"], service["searched"]), None, _CLAIMS_IN_A_REQUEST
        if run.corpora:
            remarks: list[str] = []
            documents = _documents_to_send(run, remarks, service["limits"])
            about = origin.about | {"Corpus": ", ".join(map(public_name, arguments.corpus))}
            origin = Origin(about, in_documents(documents, wanted, remarks))
            most = service["limits"]["claims"]  # the documents are embedded again for each request
        if wanted and origin.searched:
            note(narrowed(origin.searched))
        most = min(arguments.batch_size or most, service["limits"]["claims"])
        return cls(connection, options, service["labels"], service["fingerprint"], most, origin, documents)

    @property
    def has_corpus(self) -> bool:
        return self.origin.searched is not None

    def identity(self) -> list[object]:
        return [self.fingerprint, [(document.source, document.digest) for document in self.documents or []]]

    def verify(self, inputs: Iterable[object]) -> Iterator[Result]:
        for claims in chunks(inputs, self.claims_in_a_request):
            yield from self._verify_together(claims)

    def draft(self, text: str, question: str | None) -> DraftJob:
        results = self._post("review", {"text": text, "question": question})["results"]
        sentences = [(result["start"], result["end"]) for result in results]
        return DraftJob(sentences, [], lambda _: iter(()), lambda _: iter(results))

    def require_usable(self, answer: Mapping[str, object]) -> None:
        """Only the service can tell."""

    def check(self, answers: Iterable[Any]) -> Iterator[Report]:
        for answer in answers:
            given = answer["documents"]
            own = {} if given is None else {"documents": [given] if is_single(given) else given}
            try:
                yield self._post("check", {"text": answer["text"], "question": answer["question"], **own})
            except Refused as refusal:
                yield unchecked(str(refusal).removesuffix("."))

    def _verify_together(self, claims: list[Any]) -> list[Result]:
        """A request that is refused is halved, until it is within the limits or the claim at fault stands alone."""
        try:
            results: list[Result] = self._post("verify", {"claims": claims})["results"]
        except Refused as refusal:
            if len(claims) == 1:
                reason = str(refusal).removeprefix("No claim can be verified: ").removesuffix(".")
                return [Refusal(claims[0]["claim"], None, reason).result()]
            half = len(claims) // 2
            return self._verify_together(claims[:half]) + self._verify_together(claims[half:])
        return results

    def _post(self, route: str, body: Mapping[str, object]) -> Any:
        sent = self.documents if self.documents and "documents" not in body else []
        shared = {"documents": list(map(_as_record, sent))} if sent else {}
        unnumbered = {"numbered": False} if sent and route != "verify" else {}  # as a corpus's documents are
        reply = self.connection.post(route, {**self.options, **shared, **unnumbered, **body})
        for warning in reply.pop("warnings", []):
            say = self.watch.tell if warning.startswith(OPENING) else self.note_once
            say(warning)
        page_starts = {document.source: document.page_starts for document in sent if document.page_starts}
        for result in reply.get("results") or reply.get("sentences") or []:
            for item in (item for item in result["evidence"] if item["source"] in page_starts):
                item["page"] = page_of(item["start"], page_starts[item["source"]])
        return reply


def _documents_to_send(run: Run, remarks: list[str], limits: Mapping[str, int]) -> list[CheckedDocument]:
    remedy = "give it to `derec serve` as its --corpus, and leave it out here"
    found = read_corpora(run.corpora, noting_in(remarks, run.corpora), run.leave_out)
    if found.indexes or found.files is None:
        raise InputError(f"An index cannot be sent to a service: {remedy}.")
    documents = found.files.documents
    sizes = {
        "documents": len(documents),
        "document_characters": sum(len(document.text) + len(document.title or "") for document in documents),
        "request_bytes": len(json.dumps(list(map(_as_record, documents)), ensure_ascii=False).encode()),
    }
    if any(size > limits[name] for name, size in sizes.items()):
        most = limits["document_characters"]
        raise InputError(f"The corpus is too large to send, at a limit of {most:,} characters: {remedy}.")
    return documents


def _as_record(document: CheckedDocument) -> Document:
    record = Document(text=document.text, title=document.title, source=document.source, date=document.date)
    if document.metadata:
        record["metadata"] = json.loads(document.metadata)
    if document.given_sentences is not None:
        record |= {"sentences": document.given_sentences, "keep_whole": document.keep_whole}
    return record
