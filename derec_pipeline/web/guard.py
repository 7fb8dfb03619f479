"""What is refused before any route sees it, and how a route learns that its caller has left."""

import asyncio
import json
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..addresses import KEY_VARIABLE
from .access import OPEN, Access
from .limits import BUSY, MAX_DOWNLOAD_BYTES, MAX_REQUEST_BYTES, too_many_bytes

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}
_DRAINING_SECONDS = 2
_LEFT = "derec.left"


class _Refusal(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.status, self.reason = status, reason


def departure(scope: Scope) -> threading.Event:
    """It is set when the connection closes."""
    left: threading.Event = scope[_LEFT]
    return left


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    access: Access
    is_own_host: Callable[[str], bool]  # keeps out a foreign site that has pointed its name at this machine
    is_full: Callable[[], bool]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, body = HTTPConnection(scope), _Body(receive)
        try:
            self._require_admitted(request)
            limit = MAX_DOWNLOAD_BYTES if scope["path"].startswith("/page/download/") else MAX_REQUEST_BYTES
            content = await body.read(request.headers.get("content-length", ""), limit)
            if content is None:
                return None
            _require_whole_characters(content)
        except _Refusal as refusal:
            return await _refuse(refusal, body, send)
        await self._pass_on(scope, content, receive, send)

    def _require_admitted(self, request: HTTPConnection) -> None:
        path = request.scope["path"]
        if not self.is_own_host(re.sub(r":\d+$", "", request.headers.get("host", "")).strip("[]")):
            raise _Refusal(400, "This server answers only to localhost: start it with --host to serve others.")
        if path != "/" and not self.access.admits(request):  # the page asks for a login itself
            remedy = "reload the page and log in" if path.startswith("/page") else "send Authorization: Bearer KEY"
            raise _Refusal(401, f"This service needs its {KEY_VARIABLE}: {remedy}.")
        if request.scope["method"] == "POST" and path not in OPEN and self.is_full():
            raise _Refusal(429, BUSY)

    async def _pass_on(self, scope: Scope, content: bytes, receive: Receive, send: Send) -> None:
        left = scope[_LEFT] = threading.Event()

        async def body() -> Message:
            return {"type": "http.request", "body": content}

        async def watch() -> None:
            await receive()  # after the body, only a disconnection can come
            left.set()

        watching = asyncio.create_task(watch())
        try:
            await self.app(scope, body, send)
        finally:
            watching.cancel()


@dataclass
class _Body:
    receive: Receive
    has_more: bool = True

    async def read(self, stated_length: str, limit: int) -> bytes | None:
        """It stops as soon as the body is known to be over the limit. None if the caller leaves meanwhile."""
        if stated_length.isdecimal() and int(stated_length) > limit:
            raise _Refusal(413, too_many_bytes(limit))
        content = bytearray()
        while self.has_more:
            message = await self._next()
            if message["type"] == "http.disconnect":
                return None
            content += message.get("body", b"")
            if len(content) > limit:
                raise _Refusal(413, too_many_bytes(limit))
        return bytes(content)

    async def drain(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAINING_SECONDS):
                while self.has_more:
                    await self._next()

    async def _next(self) -> Message:
        message = await self.receive()
        self.has_more = message.get("more_body", False)
        return message


async def _refuse(refusal: _Refusal, body: _Body, send: Send) -> None:
    """The reply goes out at once. Closing while the caller is still sending would reset the connection and lose it."""
    response = JSONResponse({"detail": refusal.reason}, refusal.status, _HEADERS.get(refusal.status))
    await send({"type": "http.response.start", "status": refusal.status, "headers": response.raw_headers})
    await send({"type": "http.response.body", "body": response.body, "more_body": True})
    await body.drain()
    await send({"type": "http.response.body"})


def _require_whole_characters(content: bytes) -> None:
    """JSON can spell half of a character, which no tokenizer reads and no reply could repeat."""
    try:
        json.dumps(json.loads(content), ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise _Refusal(422, "The request has a broken character (a lone surrogate): remove it.") from None
    except (RecursionError, ValueError):
        return  # it is a form, or its route will say what is wrong with it
