"""Start the page."""

import ipaddress
import os

import gradio as gr
from starlette.middleware import Middleware

from ..inference.errors import InputError
from ..inference.pipeline import FactVerificationPipeline
from .guard import MAX_REQUEST_BYTES, Guard
from .page import CSS, build_page


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def serve(
    pipeline: FactVerificationPipeline, about: dict[str, str], host: str | None = None, port: int | None = None
) -> gr.Blocks:
    """Return the running page. Without an address it takes Gradio's settings, as on a Space."""
    host = host or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")
    guard = Middleware(Guard, is_own_host=is_loopback if is_loopback(host) else lambda _: True)
    page = build_page(pipeline.verifier, about)
    try:
        page.launch(
            server_name=host,
            server_port=port,
            prevent_thread_lock=True,
            quiet=True,
            share=False,
            ssr_mode=False,
            mcp_server=False,
            enable_monitoring=False,
            run_history=False,
            footer_links=["api"],
            max_file_size=MAX_REQUEST_BYTES,
            app_kwargs={"middleware": [guard]},
            # The visitor's own fonts, so that the page fetches nothing from elsewhere.
            theme=gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]),
            css=CSS,
        )
    except OSError:
        raise InputError(f"Cannot listen on {host}, port {port}: check --host, or choose a free --port.") from None
    return page
