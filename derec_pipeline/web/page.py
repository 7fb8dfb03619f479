"""The page's layout, and the API beside it."""

from html import escape
from typing import Any

import gradio as gr

from ..files.readers.formats import FORMATS
from ..files.results.report import render_verdicts, style
from ..inference.batching import items_of
from ..inference.checkpoint_loading import LoadedVerifier
from ..inference.errors import InputError
from .requests import MAX_CLAIMS, answer, answer_form, downloads, read_form

CSS = (
    style()
    + """
.html-container { padding: 0 !important; }
.notice { margin: 0 0 12px; padding: 10px 14px; border-radius: 8px; background: #fdf3d7; color: #4d3800; }
.downloads { margin: 0 0 12px; font-size: 14px; }
.prose .downloads a { margin-left: 6px; padding: 0; text-decoration: underline; }
.empty-results { padding: 64px 16px; border: 1px dashed #aab2bf; border-radius: 8px; text-align: center; }
"""
)
_UPLOAD_SECONDS = 3_600
_PROSE, _EXPLAIN = "Check it as prose, sentence by sentence", "Measure each sentence's influence (slower)"


def build_page(verifier: LoadedVerifier, about: dict[str, str]) -> gr.Blocks:
    has_corpus = verifier.index is not None

    def check(
        typed: str | None,
        claims_file: str | None,
        pasted: str | None,
        files: list[str] | None,
        ticked: list[str] | None = None,
    ) -> str:
        ticked = ticked or []
        try:
            table, documents, remarks = read_form(typed or "", claims_file, pasted or "", files, _PROSE in ticked)
            prose = (typed or "") if _PROSE in ticked else ""
            verdicts = answer_form(verifier, table, prose, documents, _EXPLAIN in ticked)
        except InputError as error:
            return _notice(str(error))
        table.rows = [row for row, _ in verdicts]
        used = about | ({"Corpus": f"Your own documents ({len(documents)})"} if documents else {})
        files_of_results = downloads(table, verdicts, verifier.settings.labels, used).items()
        links = " ".join(f'<a download="{name}" href="{url}">{name}</a>' for name, url in files_of_results)
        heading = f'<p class="downloads">Searched: {escape(used["Corpus"])}. Download: {links}</p>'
        return "".join([*map(_notice, remarks), heading, render_verdicts(verdicts)])

    # Gradio makes the route's schema from these annotations, and `answer` checks whatever arrives.
    def api(claims: Any, documents: Any = None, top_k: Any = None, explain: Any = None) -> list[dict[str, Any]]:
        """Verify a claim or a list of claims, against `documents` if given, else against the corpus."""
        try:
            return [dict(result) for result in answer(verifier, list(items_of(claims)), documents, top_k, explain)]
        except InputError as error:
            raise gr.Error(str(error), print_exception=False) from None

    # Uploads are the only files that the server holds.
    with gr.Blocks(title="DeReC", analytics_enabled=False, delete_cache=(600, _UPLOAD_SECONDS)) as page:
        facts = " · ".join(f"{key}: {escape(value)}" for key, value in about.items())
        gr.HTML(f"<h1>Check claims against documents</h1><p>{facts}</p>", padding=False)
        with gr.Row():
            with gr.Column(scale=1):
                typed = gr.Textbox(label="Claims", info=f"One on each line, up to {MAX_CLAIMS}", lines=5, max_lines=12)
                with gr.Accordion("Upload claims: txt, CSV, xlsx, JSON or JSONL", open=False):
                    claims_file = gr.File(label="Claims file", height=150, elem_id="claims-file")
                with gr.Accordion("Use your own documents" + (" instead" if has_corpus else ""), open=not has_corpus):
                    pasted = gr.Textbox(label="Paste a document", lines=5, max_lines=12)
                    label = f"Or upload {FORMATS}"
                    files = gr.File(label=label, file_count="multiple", height=150, elem_id="document-files")
                ticked = gr.CheckboxGroup([_PROSE, _EXPLAIN], show_label=False, container=False)
                button = gr.Button("Verify", variant="primary")
            with gr.Column(scale=2):
                empty = '<p class="empty-results">Each verdict appears here with the sentences behind it.</p>'
                results = gr.HTML(empty, padding=False, elem_id="results")
        inputs = [typed, claims_file, pasted, files, ticked]
        gr.on([button.click, typed.submit], check, inputs, results, api_name="check", api_visibility="undocumented")
        gr.api(api, api_name="verify")  # type: ignore[attr-defined]
    queued: gr.Blocks = page.queue(api_open=True, max_size=64, default_concurrency_limit=4)
    return queued


def _notice(message: str) -> str:
    return f'<p class="notice" role="alert">{escape(message)}</p>'
