"""The routes under /gradio_api, which programs and Gradio's client call. The page itself does not use Gradio."""

import base64
import threading
from collections import defaultdict
from collections.abc import Callable
from html import escape
from typing import Any, TypeVar, cast

import gradio as gr
from fastapi import FastAPI, Request
from starlette.middleware import Middleware

from ..files.results.report import render_verdicts
from ..inference.batching import items_of
from ..inference.errors import InputError
from ..inference.verifier import Verifier
from . import downloads, limits, requests
from .form import Answered, Form, answer_form
from .gradio_guard import GradioGuard, Visitors
from .guard import departure
from .service import Service
from .turns import CallerLeft

T = TypeVar("T")

_PROSE, _EXPLAIN = "Check it as prose, sentence by sentence", "Measure each sentence's influence (slower)"
_DOWNLOADS = ("results.csv", "results.xlsx", "results.jsonl", "report.html")


def add_gradio_routes(app: FastAPI, service: Service) -> None:
    """Add them last, since they take every path that is left."""
    visitors = Visitors()
    gr.mount_gradio_app(
        app,
        _blocks(service, visitors),
        "/",
        ssr_mode=False,
        mcp_server=False,
        enable_monitoring=False,
        run_history=False,
        show_error=False,
        max_file_size=limits.MAX_REQUEST_BYTES,
        app_kwargs={"middleware": [Middleware(GradioGuard, visitors=visitors)], "openapi_url": None},
        theme=gr.themes.Base(font=["system-ui"], font_mono=["monospace"]),  # the default's fonts are fetched
    )


def _blocks(service: Service, visitors: Visitors) -> gr.Blocks:
    # A queued call's connection ends at once, so its client is missed only when its heartbeat stops.
    waiting: dict[str | None, set[threading.Event]] = defaultdict(set)

    async def run(work: Callable[[Verifier], T], request: gr.Request) -> T:
        left = departure(_underlying(request).scope)
        waiting[request.session_hash].add(left)
        try:
            return await service.run(work, left)
        except (limits.Busy, CallerLeft, RecursionError) as error:
            raise gr.Error(str(error), print_exception=False) from None
        finally:
            waiting[request.session_hash].discard(left)
            if not waiting[request.session_hash]:
                del waiting[request.session_hash]

    async def leave(request: gr.Request) -> None:
        for left in waiting.get(request.session_hash, ()):
            left.set()

    async def check(
        request: gr.Request,
        typed: str | None,
        claims_file: str | None,
        pasted: str | None,
        files: list[str] | None,
        ticked: list[str] | None = None,
    ) -> str:
        def work(verifier: Verifier) -> str:
            cookies = _underlying(request).cookies
            form = Form(
                typed=typed or "",
                file=visitors.own_file(claims_file, cookies) if claims_file else None,
                is_prose=_PROSE in (ticked or []),
                pasted=pasted or "",
                document_files=[visitors.own_file(file, cookies) for file in files or []],
                options={"explain": _EXPLAIN in (ticked or [])},
            )
            return _as_html(answer_form(form, service, verifier), verifier.settings.labels)

        try:
            return await run(work, request)
        except InputError as error:
            return _notice(str(error))

    # Gradio makes the route's schema from these annotations, and whatever arrives is checked afterwards.
    async def api(
        request: gr.Request, claims: Any, documents: Any = None, top_k: Any = None, explain: Any = None
    ) -> list[dict[str, Any]]:
        """Verify a claim or a list of claims, against `documents` if given, else against the corpus."""

        def work(verifier: Verifier) -> list[dict[str, Any]]:
            verifier = requests.with_options(verifier, {"top_k": top_k, "explain": explain})
            own = requests.own_documents(verifier, documents)
            return [dict(result) for result in requests.verify_claims(verifier, list(items_of(claims)), own)]

        try:
            return await run(work, request)
        except InputError as error:
            raise gr.Error(str(error), print_exception=False) from None

    with gr.Blocks(title="DeReC", analytics_enabled=False) as blocks:
        inputs = [
            gr.Textbox(label="Claims"),
            gr.File(label="Claims file"),
            gr.Textbox(label="Paste a document"),
            gr.File(label="Documents", file_count="multiple"),
            gr.CheckboxGroup([_PROSE, _EXPLAIN]),
        ]
        gr.Button().click(check, inputs, gr.HTML(), api_name="check", api_visibility="undocumented")
        gr.api(api, api_name="verify")  # type: ignore[attr-defined]
        blocks.unload(leave)
    queued: gr.Blocks = blocks.queue(api_open=True, max_size=limits.MAX_REQUESTS, default_concurrency_limit=None)
    return queued


def _underlying(request: gr.Request) -> Request:
    return cast(Request, request.request)


def _as_html(answered: Answered, labels: list[str]) -> str:
    """The verdicts as cards, with each results file as a data URL."""
    offers, links, notices = downloads.on_offer(answered.table), [], list(answered.notices)
    for name in _DOWNLOADS:
        if offers[name]:
            notices.append(f"There is no {name}: {offers[name]}")
            continue
        content = base64.b64encode(downloads.results_bytes(name, answered, labels)).decode()
        links.append(f'<a download="{name}" href="data:{downloads.MEDIA_TYPES[name]};base64,{content}">{name}</a>')
    heading = (
        f'<p class="downloads">Searched: {escape(answered.origin.about["Corpus"])}. Download: {" ".join(links)}</p>'
    )
    return "".join([*map(_notice, notices), heading, render_verdicts(answered.verdicts)])


def _notice(message: str) -> str:
    return f'<p class="notice" role="alert">{escape(message)}</p>'
