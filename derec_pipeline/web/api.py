"""The routes under /v1, and the status that each kind of refusal gets."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from .. import __version__
from ..inference.checking import Text, as_report
from ..inference.claims import Claim, Refusal
from ..inference.dates import iso_date
from ..inference.errors import InputError, StorageError, UnusableIndexError
from ..inference.verifier import Verifier
from . import limits, requests, schemas
from .guard import departure
from .service import Service
from .turns import CallerLeft

_Body = schemas.VerifyRequest | schemas.CheckRequest
_REFUSALS = {
    401: "The key is missing or wrong",
    413: "The request is past a limit",
    422: "The request cannot be used",
    429: "The queue is full",
}
_STATUS_OF: dict[type[Exception], int] = {
    InputError: 422,
    RecursionError: 422,
    limits.TooLarge: 413,
    limits.Busy: 429,
    CallerLeft: 503,  # only a caller of a service that is stopping sees it
    StorageError: 503,
    UnusableIndexError: 503,
}


def add_api(app: FastAPI, service: Service, needs_key: bool) -> None:
    responses: dict[int | str, dict[str, Any]] = {
        status: {"model": schemas.Refused, "description": meaning} for status, meaning in _REFUSALS.items()
    }
    # The guard checks the key. This only puts it into the schema.
    bearer = HTTPBearer(auto_error=False, description="The service's DEREC_API_KEY")
    router = APIRouter(prefix="/v1", responses=responses, dependencies=[Security(bearer)] if needs_key else [])

    async def reply(request: Request, body: schemas.Options, work: Callable[[Verifier], object]) -> JSONResponse:
        def in_turn(verifier: Verifier) -> JSONResponse:
            return JSONResponse(work(verifier.with_options(**body.call_options())))

        return await service.run(in_turn, departure(request.scope))

    def warned(
        body: _Body, documents: requests.Documents, claims: Sequence[Claim | Refusal], verifier: Verifier
    ) -> dict[str, object]:
        """What Python would warn of. Nothing, if all is well."""
        said = [*requests.language_notices(verifier), *_unread(body, documents)]
        said += service.slips(verifier.settings.filter_options, claims)
        return {"warnings": [f"{warning}." for warning in said]} if said else {}

    @app.head("/health", include_in_schema=False)
    @app.get("/health", operation_id="health")
    async def health() -> schemas.Health:
        """It answers once the models are loaded, however full the queue is, and needs no key."""
        return {"status": "ok", "version": __version__}

    @router.post("/verify", response_model=schemas.VerifyReply, operation_id="verify")
    async def verify(body: schemas.VerifyRequest, request: Request) -> JSONResponse:
        """A result for each claim. One that cannot be used has an `error`, and if none can, the request is refused."""

        def work(verifier: Verifier) -> object:
            given = body.model_dump(exclude_unset=True)
            documents = requests.own_documents(verifier, given.get("documents"))
            claims = requests.admit_claims(verifier, given["claims"], documents)
            results = list(verifier.in_batches(claims, verifier.verify_batch))
            if all("error" in result for result in results):
                raise InputError(f"No claim can be verified: {results[0]['error']}.")
            return {"results": results} | warned(body, documents, claims, verifier)

        return await reply(request, body, work)

    @router.post("/check", response_model=schemas.CheckReply, operation_id="check")
    async def check(body: schemas.CheckRequest, request: Request) -> JSONResponse:
        """A report on a whole answer or draft: whether it passes, and a result for each of its claims."""

        def work(verifier: Verifier) -> object:
            answer = _parsed(body, verifier, requests.parse_answer)
            report = as_report(*next(verifier.check([answer])))
            return {**report, **warned(body, answer.documents, answer.claims(), verifier)}

        return await reply(request, body, work)

    @router.post("/review", response_model=schemas.ReviewReply, operation_id="review")
    async def review(body: schemas.CheckRequest, request: Request) -> JSONResponse:
        """For showing a draft: a result for every sentence, with each piece of evidence in its `paragraph`."""

        def work(verifier: Verifier) -> object:
            draft = _parsed(body, verifier, requests.parse_draft)
            results = requests.review_draft(verifier, draft)
            return {"results": results} | warned(body, draft.documents, draft.claims(), verifier)

        return await reply(request, body, work)

    @router.post("/about", response_model=schemas.AboutReply, operation_id="about")
    async def about(body: schemas.Options, request: Request) -> JSONResponse:
        """The model, its labels, its language, and the documents of the corpus that these options would search."""

        def work(verifier: Verifier) -> schemas.AboutReply:
            origin = service.origin(verifier.settings.filter_options)
            most = {
                "request_bytes": limits.MAX_REQUEST_BYTES,
                "claims": limits.MAX_CLAIMS,
                "documents": limits.MAX_DOCUMENTS,
                "document_characters": limits.MAX_DOCUMENT_CHARS,
            }
            return schemas.AboutReply(
                about=origin.about,
                labels=verifier.settings.labels,
                language=verifier.settings.language,
                searched=origin.searched,
                fingerprint=service.fingerprint(),
                limits=most,
            )

        return await reply(request, body, work)

    app.include_router(router)
    for kind in _STATUS_OF:
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse_body)
    app.add_exception_handler(400, _refuse_body)


def _parsed(
    body: schemas.CheckRequest,
    verifier: Verifier,
    parse: Callable[[Verifier, str, str | None, requests.Documents], Text],
) -> Text:
    documents = requests.own_documents(verifier, body.model_dump(exclude_unset=True).get("documents"))
    text = parse(verifier, body.text, body.question, documents)
    return text if body.numbered else requests.without_citations(text)


def _unread(body: _Body, documents: requests.Documents) -> Iterator[str]:
    for number, (given, document) in enumerate(zip(body.documents or [], documents or [], strict=True), 1):
        if isinstance(given, schemas.DocumentRecord):
            if str(given.date or "").strip() and not iso_date(given.date):
                yield f"Cannot read the date of document {number}: write it as 2024-05-31"
            if given.metadata and not document.metadata:
                yield f"The metadata of document {number} is too large or is no JSON object, and is left out"


def _refuse(_: Request, error: Exception) -> JSONResponse:
    status = next(_STATUS_OF[kind] for kind in type(error).__mro__ if kind in _STATUS_OF)
    detail = "The request is nested too deeply." if isinstance(error, RecursionError) else str(error)
    headers = {"Retry-After": "1"} if status == 429 else None
    return JSONResponse({"detail": detail or "The service is stopping."}, status, headers)


def _refuse_body(_: Request, error: Exception) -> JSONResponse:
    """One line, where FastAPI would list every way in which each value fails, and repeat the value."""
    problems: Sequence[Mapping[str, Any]] = error.errors() if isinstance(error, RequestValidationError) else []
    if isinstance(error, HTTPException) or any(p["type"] == "json_invalid" or len(p["loc"]) < 2 for p in problems):
        return JSONResponse({"detail": "Send a JSON object, with the header Content-Type: application/json."}, 422)
    deepest = max(problems, key=lambda problem: len(_place(problem)))
    return JSONResponse({"detail": f"{'.'.join(_place(deepest)):.200}: {deepest['msg']}."}, 422)


def _place(problem: Mapping[str, Any]) -> list[str]:
    """As in documents.0.text, without the names of the types that were tried on the way."""
    first, *rest = map(str, problem["loc"][1:])
    return [first, *(part for part in rest if part.islower() or part.isdecimal() if not _is_type(part))]


def _is_type(part: str) -> bool:
    return part == "str" or "[" in part
