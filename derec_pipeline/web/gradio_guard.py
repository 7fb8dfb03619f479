"""What Gradio's routes would do otherwise: share uploads among all visitors, fetch addresses, and fail unexplained."""

import asyncio
import hmac
import json
import secrets
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gradio.utils import get_upload_folder
from starlette.datastructures import MutableHeaders, UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..inference.errors import InputError
from .guard import replaying
from .uploads import read_multipart, save_uploads

_COOKIE = "derec-visitor"
_UPLOAD_SECONDS = 3_600
_DEFAULTS: dict[str, list[object]] = {"verify": [None] * 4, "check": [None, None, None, None, []]}


class Visitors:
    """Each has a cookie, and a folder whose name does not give the cookie away."""

    def __init__(self) -> None:
        Path(get_upload_folder()).mkdir(parents=True, exist_ok=True)  # Gradio passes on only the files in there
        self._root = tempfile.TemporaryDirectory(prefix="derec-", dir=get_upload_folder())
        self._secret = secrets.token_bytes()

    def folder(self, cookie: str) -> Path:
        return Path(self._root.name, hmac.new(self._secret, cookie.encode(), "sha256").hexdigest()[:32]).resolve()

    def own_file(self, path: str, cookies: Mapping[str, str]) -> Path:
        file, cookie = Path(path).resolve(), cookies.get(_COOKIE)
        if not cookie or not file.is_relative_to(self.folder(cookie)) or not file.is_file():
            raise InputError("That file is not one of your uploads: upload it again, and keep the reply's cookie.")
        return file


@dataclass(frozen=True)
class GradioGuard:
    app: ASGIApp
    visitors: Visitors

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        cookie = request.cookies.get(_COOKIE) or secrets.token_urlsafe()

        async def with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start" and cookie != request.cookies.get(_COOKIE):
                MutableHeaders(scope=message).append(
                    "Set-Cookie", f"{_COOKIE}={cookie}; Path=/; HttpOnly; SameSite=Lax"
                )
            await send(message)

        route = scope["path"].rstrip("/")
        if route == "/gradio_api/upload":
            return await (await self._upload(request, cookie))(scope, receive, with_cookie)
        body = await request.body()
        if _names_an_address(body):
            refusal = JSONResponse({"error": "Files are not fetched from addresses: upload the file."}, 400)
            return await refusal(scope, receive, send)
        defaults = _DEFAULTS.get(route.rpartition("/")[2])
        body = _with_optional_arguments(body, defaults) if defaults else body
        await self.app(scope, replaying(body, receive), with_cookie)

    async def _upload(self, request: Request, cookie: str) -> Response:
        folder = self.visitors.folder(cookie) / secrets.token_hex(8)
        try:
            async with read_multipart(request) as fields:
                files = [file for file in fields.getlist("files") if isinstance(file, UploadFile)]
                paths = await asyncio.to_thread(save_uploads, files, folder)
        except InputError as error:
            return JSONResponse({"error": str(error)}, 400)
        asyncio.get_running_loop().call_later(_UPLOAD_SECONDS, _remove, folder)
        return JSONResponse(list(map(str, paths)))


def _remove(upload: Path) -> None:
    shutil.rmtree(upload, ignore_errors=True)
    with suppress(OSError):  # its visitor has others
        upload.parent.rmdir()


def _with_optional_arguments(body: bytes, defaults: list[object]) -> bytes:
    """Gradio answers a call that leaves them out with an error that has no message."""
    with suppress(KeyError, RecursionError, TypeError, ValueError):
        call = json.loads(body)
        return json.dumps(call | {"data": call["data"] + defaults[len(call["data"]) :]}).encode()
    return body


def _names_an_address(body: bytes) -> bool:
    """Gradio downloads a file whose record has a URL for its path."""
    found = []

    def inspect(record: dict[str, object]) -> None:
        found.append("meta" in record and "://" in str(record.get("path")))

    with suppress(RecursionError, ValueError):
        json.loads(body, object_hook=inspect)
    return any(found)
