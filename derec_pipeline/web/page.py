"""The review page and its login. An upload lasts only as long as the request that brings it."""

import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.datastructures import FormData, UploadFile

from ..addresses import KEY_VARIABLE
from ..files.claims.rows import columns_of
from ..files.columns import CORRECTION
from ..files.readers.formats import FORMATS
from ..files.results.report import render, render_review, render_searched, style
from ..inference.errors import InputError
from ..inference.filters import SOURCE
from ..inference.settings import CallOptions
from ..inference.verifier import Verifier
from . import downloads, limits
from .access import LOGIN_COOKIE, Access
from .form import Form, answer_form
from .guard import departure
from .service import Service
from .uploads import read_multipart, save_uploads

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = {script.stem for script in _ASSETS.glob("*.js")}
_POLICY = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:"
_HEADERS = {"Content-Security-Policy": f"{_POLICY}; form-action 'self'; base-uri 'none'", "Cache-Control": "no-store"}


def add_page(app: FastAPI, service: Service, access: Access) -> None:
    router = APIRouter(include_in_schema=False)

    async def with_form(request: Request, work: Callable[[FormData, Form, Verifier], Response]) -> Response:
        async with read_multipart(request) as fields:

            def in_turn(verifier: Verifier) -> Response:
                with tempfile.TemporaryDirectory() as folder:
                    return work(fields, _as_form(fields, Path(folder)), verifier)

            return await service.run(in_turn, departure(request.scope))

    @router.api_route("/", methods=["GET", "HEAD"])
    async def page(request: Request) -> Response:
        if not access.admits(request):
            return _html("login.html")
        offered = {"has_corpus": service.has_corpus, "has_login": access.key is not None}
        return _html("page.html", about=service.about, limits=limits, formats=FORMATS, **offered)

    @router.post("/login")
    async def login(request: Request) -> Response:
        async with read_multipart(request) as fields:
            if not access.is_key(_text(fields, "password")):
                return _html("login.html", 401, is_wrong=True)
        response = RedirectResponse("./", 303)
        response.set_cookie(LOGIN_COOKIE, access.login_token, httponly=True, secure=request.url.scheme == "https")
        return response

    @router.post("/logout")
    async def logout() -> Response:
        response = Response(status_code=204)
        response.delete_cookie(LOGIN_COOKIE)
        return response

    @router.get("/login")
    async def back_to_the_page() -> Response:
        return RedirectResponse("./", 303)

    @router.get("/page/{name}.js")
    async def script(name: str) -> Response:
        if name not in _SCRIPTS:
            return JSONResponse({"detail": "There is no such script."}, 404)
        return Response(_asset(f"{name}.js"), media_type="text/javascript", headers=_HEADERS)

    @router.post("/page/review")
    async def review(request: Request) -> Response:
        def work(_: FormData, form: Form, verifier: Verifier) -> Response:
            answered, labels = answer_form(form, service, verifier), verifier.settings.labels
            html = render(
                _ASSETS,
                "results.html",
                notices=answered.notices,
                offers=downloads.on_offer(answered.table),
                review=render_review(answered.verdicts, answered.table.draft, labels),
                searched=render_searched(answered.origin),
            )
            brings_judgements = CORRECTION in columns_of(answered.table.rows)
            kept = downloads.to_keep(answered, labels).model_dump(mode="json")
            return JSONResponse({"html": html, "kept": kept, "bringsJudgements": brings_judgements}, headers=_HEADERS)

        return await with_form(request, work)

    @router.post("/page/download/{name}")
    async def download(name: str, request: Request) -> Response:
        def work(fields: FormData, form: Form, _: Verifier) -> Response:
            content = downloads.download(name, form, _text(fields, "kept"))
            headers = _HEADERS | {"Content-Disposition": f'attachment; filename="{name}"'}
            return Response(content, media_type=downloads.MEDIA_TYPES[name], headers=headers)

        return await with_form(request, work)

    app.include_router(router)


def _as_form(fields: FormData, folder: Path) -> Form:
    def saved(name: str) -> list[Path]:
        files = [file for file in fields.getlist(name) if isinstance(file, UploadFile) and file.filename]
        return save_uploads(files, folder / name)

    after, before, question = (_text(fields, name).strip() or None for name in ("after", "before", "question"))
    return Form(
        typed=_text(fields, "text"),
        file=next(iter(saved("file")), None),
        is_prose=_text(fields, "kind") != "claims",
        pasted=_text(fields, "pasted"),
        document_files=saved("documents"),
        question=question,
        options=CallOptions(
            after=after, before=before, where=_where(_text(fields, "sources")), explain="explain" in fields
        ),
    )


def _text(fields: FormData, name: str) -> str:
    """A browser sends each line end as two characters."""
    value = fields.get(name)
    return value.replace("\r\n", "\n") if isinstance(value, str) else ""


def _where(typed: str) -> dict[str, list[str]]:
    """As in "minutes.pdf; report.docx" or "outlet=Courier"."""
    where: dict[str, list[str]] = {}
    for part in filter(str.strip, typed.split(";")):
        key, value = part.split("=", 1) if "=" in part and "://" not in part.partition("=")[0] else (SOURCE, part)
        if not key.strip() or not value.strip():
            raise InputError(f"Cannot use the source {part.strip()!r:.60}: give a name, or a pair like outlet=Courier.")
        where.setdefault(key.strip(), []).append(value.strip())
    return where


def _html(name: str, status: int = 200, **context: object) -> HTMLResponse:
    page = render(_ASSETS, name, style=style() + _asset("page.css"), key_variable=KEY_VARIABLE, **context)
    return HTMLResponse(page, status, _HEADERS)


@cache
def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")
