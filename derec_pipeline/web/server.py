"""Put the routes together, and listen."""

import socket
import threading
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import uvicorn
from fastapi import FastAPI

from .. import __version__
from ..addresses import KEY_VARIABLE, api_key, is_loopback
from ..inference.errors import InputError
from ..inference.pipeline import FactVerificationPipeline
from .access import Access
from .api import add_api
from .guard import Guard
from .page import add_page
from .service import Service


def build_app(service: Service, access: Access, on_loopback: bool) -> FastAPI:
    description = "Verifies claims, answers and drafts against documents."
    # FastAPI's own pages of documentation would load scripts from elsewhere.
    app = FastAPI(title="DeReC", version=__version__, description=description, docs_url=None, redoc_url=None)
    add_api(app, service, needs_key=access.key is not None)
    add_page(app, service, access)
    is_own_host = is_loopback if on_loopback else lambda _: True
    app.add_middleware(Guard, access=access, is_own_host=is_own_host, is_full=lambda: service.is_full)
    return app


@dataclass(frozen=True)
class Running:
    local_url: str
    service: Service
    server: uvicorn.Server
    thread: threading.Thread

    def block_thread(self) -> None:
        """Serve until an interruption."""
        with suppress(KeyboardInterrupt):
            while self.thread.is_alive():
                time.sleep(0.2)
        self.close()

    def close(self) -> None:
        self.server.should_exit = True
        self.service.close()
        self.thread.join()


def serve(
    pipeline: FactVerificationPipeline, about: dict[str, str], host: str, port: int, remarks: Sequence[str] = ()
) -> Running:
    """Start the service in a thread, and return once it answers."""
    host = host.strip("[]")
    access = Access(api_key() or None)
    listener = _listen(host, port)
    if access.key is None and not is_loopback(host):
        message = (
            f"There is no login: whoever can reach {host} can read the corpus. Set {KEY_VARIABLE} to require a key"
        )
        warnings.warn(message, stacklevel=2)
    service = Service(pipeline.verifier, about, remarks)
    service.start()
    app = build_app(service, access, is_loopback(host))
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none", timeout_graceful_shutdown=2))
    thread = threading.Thread(target=server.run, args=[[listener]], name="derec-server", daemon=True)
    thread.start()
    while not server.started:
        thread.join(0.01)
        if not thread.is_alive():
            raise OSError("the server stopped while it was starting")
    name = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return Running(f"http://{name}:{listener.getsockname()[1]}/", service, server, thread)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError):
        raise InputError(f"Cannot listen on {host}, port {port}: check --host, or choose a free --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or a reply can wait 40 ms behind its headers
    return listener
