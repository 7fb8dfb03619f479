"""What is refused before Gradio sees it."""

import json
import re
from collections.abc import Callable
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 10_000_000
_DEFAULTS: dict[str, list[object]] = {"verify": [None] * 4, "check": [None, None, None, None, []]}
# The page gives out no file, so it needs none of the routes that read one or fetch an address.
_CLOSED = re.compile(r"/(?:gradio_api/)?(?:file[=/]|proxy=|deep_link|stream/|run-history|process_recording|vibe)")


class Guard:
    """`is_own_host` keeps out a foreign site that has pointed its name at this machine."""

    def __init__(self, app: ASGIApp, is_own_host: Callable[[str], bool]) -> None:
        self._app, self._is_own_host = app, is_own_host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def refuse(status: int, reason: str) -> None:
            await JSONResponse({"error": reason}, status)(scope, receive, send)

        headers = Headers(scope=scope)
        if not self._is_own_host(re.sub(r":\d+$", "", headers.get("host", "")).strip("[]")):
            return await refuse(400, "This server answers only to localhost: start it with --host to serve others.")
        if _CLOSED.match(scope["path"]):
            return await refuse(403, "This server gives out no files.")
        body = await _read_body(receive, headers.get("content-length", ""))
        if body is None:
            return await refuse(413, f"The request is over the limit of {MAX_REQUEST_BYTES / 1e6:g} MB: send less.")
        if _names_an_address(body):
            return await refuse(400, "Files are not fetched from addresses: upload the file.")
        route = scope["path"].rstrip("/").rpartition("/")[2]
        if route in _DEFAULTS:
            body = _with_optional_arguments(body, _DEFAULTS[route])
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send)


async def _read_body(receive: Receive, stated_length: str) -> bytearray | None:
    """None as soon as the body is known to be over the limit."""
    if stated_length.isdecimal() and int(stated_length) > MAX_REQUEST_BYTES:
        return None
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > MAX_REQUEST_BYTES:
            return None
        if not message.get("more_body", False):
            return body


def _with_optional_arguments(body: bytearray, defaults: list[object]) -> bytearray:
    """Gradio answers a call that leaves them out with an error that has no message."""
    with suppress(KeyError, RecursionError, TypeError, ValueError):
        call = json.loads(body)
        return bytearray(json.dumps(call | {"data": call["data"] + defaults[len(call["data"]) :]}).encode())
    return body


def _names_an_address(body: bytearray) -> bool:
    """Gradio downloads a file whose record has a URL for its path."""
    found = []

    def inspect(record: dict[str, object]) -> None:
        found.append("meta" in record and "://" in str(record.get("path")))

    with suppress(RecursionError, ValueError):
        json.loads(body, object_hook=inspect)
    return any(found)
