"""Requests to a running `derec serve`. The standard library's client is used because it imports in no time."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from ..addresses import KEY_VARIABLE, is_loopback
from ..inference.errors import InputError

_PATIENCE_SECONDS = 3_600  # for one reply: a service that is shared among many can be slow
_TRIES_WHILE_BUSY = 120


class Refused(InputError):
    """The service cannot use this request, and may well take others."""


@dataclass(frozen=True)
class Connection:
    url: str
    key: str = field(repr=False)

    def post(self, route: str, body: Mapping[str, object]) -> Any:
        """A full queue is waited for."""
        content = json.dumps(body, ensure_ascii=False, default=str).encode(errors="backslashreplace")
        for _ in range(_TRIES_WHILE_BUSY):
            status, reply = self._send(route, content)
            if status != 429:
                break
            time.sleep(1)
        if status == 200 and isinstance(reply, dict):
            return reply
        detail = reply.get("detail") if isinstance(reply, dict) else None
        if status == 401:
            problem = f"refused the key in {KEY_VARIABLE}" if self.key else f"needs a key: set {KEY_VARIABLE}"
            raise InputError(f"The service at {self.url} {problem}.")
        if status in (413, 422) and detail:
            raise Refused(str(detail))
        reason = detail if detail and status not in (404, 405) else "check that it is the address of `derec serve`."
        raise InputError(f"{self.url} answered with status {status}: {reason}")

    def _send(self, route: str, content: bytes) -> tuple[int, object]:
        # A proxy has no way to this machine's own service, and would see the key.
        opener = build_opener(ProxyHandler({} if is_loopback(urlsplit(self.url).hostname or "") else None))
        try:
            request = Request(f"{self.url}/v1/{route}", content, {"Content-Type": "application/json"})
            if self.key:  # never passed on to another address
                request.add_unredirected_header("Authorization", f"Bearer {self.key}".encode().decode("latin-1"))
            try:
                response = opener.open(request, timeout=_PATIENCE_SECONDS)
            except HTTPError as refusal:
                response = refusal
            with response:
                status, reply = response.status, response.read()
        except (HTTPException, OSError, ValueError) as error:
            reason = str(getattr(error, "reason", error)).replace(self.key or "\0", "")
            raise InputError(f"Cannot reach {self.url}: check that `derec serve` is running ({reason}).") from None
        try:
            return status, json.loads(reply)
        except ValueError:
            return status, None
