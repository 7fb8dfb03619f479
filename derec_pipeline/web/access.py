"""Who may use the service: anyone who reaches it, or with DEREC_API_KEY only those who know that."""

import hmac
from dataclasses import dataclass, field

from starlette.requests import HTTPConnection

LOGIN_COOKIE = "derec-login"
OPEN = ("/health", "/openapi.json", "/login", "/logout")


@dataclass(frozen=True)
class Access:
    key: str | None = field(repr=False)

    @property
    def login_token(self) -> str:
        """It stands for the key in a browser, outlives a restart, and lapses when the key changes."""
        return hmac.new(_as_bytes(self.key or ""), b"login", "sha256").hexdigest()

    def is_key(self, given: str) -> bool:
        return self.key is None or hmac.compare_digest(_as_bytes(given.strip()), _as_bytes(self.key))

    def admits(self, request: HTTPConnection) -> bool:
        path = request.scope["path"]
        if self.key is None or path in OPEN:
            return True
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self.is_key(given.encode("latin-1").decode(errors="replace")):
            return True
        token = _as_bytes(request.cookies.get(LOGIN_COOKIE, ""))
        return not path.startswith("/v1") and hmac.compare_digest(token, self.login_token.encode())


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
