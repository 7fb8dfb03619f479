"""Results as HTML: the report that an editor passes on, and the same verdicts inside the web page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...checkpoints.identity import public_name
from ...inference.filters import NO_LIMITS, as_filter
from ...inference.interfaces import Report, Result
from ...inference.labels import NOT_A_CLAIM, REFUTED, SUPPORTED
from ..claims.rows import ClaimRow
from ..columns import RESULT_PREFIX
from .wording import doubts, effect, findings, in_order_shown, marked, metadata_line, outcome, percent, place

if TYPE_CHECKING:
    import jinja2

    from ...inference.checkpoint_loading import LoadedVerifier


Verdicts = Sequence[tuple[ClaimRow, Result]]

_TONES = {SUPPORTED: "yes", "supports": "yes", "true": "yes", REFUTED: "no", "refutes": "no", "false": "no"}


def describe(verifier: LoadedVerifier, corpora: Sequence[str] | None) -> dict[str, str]:
    """What the verdicts came from, without the paths of this machine."""
    about = {"Model": public_name(verifier.checkpoint)}
    if verifier.settings.reranker:
        about["Reranker"] = public_name(verifier.settings.reranker)
    if verifier.index is not None:
        about["Corpus"] = ", ".join([*map(public_name, corpora or []), f"{len(verifier.index):,} sentences"])
    wanted = as_filter(**verifier.settings.filter_options)
    if wanted:
        days = [
            f"{word} {day}"
            for word, day in zip(("from", "to"), wanted.days or (), strict=False)
            if day not in NO_LIMITS
        ]
        about["Only sources"] = ", ".join([*days, *(f"{key}: {' or '.join(values)}" for key, values in wanted.fields)])
    return about


def style() -> str:
    return Path(__file__).with_name("verdicts.css").read_text(encoding="utf-8")


def render_verdicts(verdicts: Verdicts) -> str:
    counts = Counter(outcome(result) for _, result in verdicts)
    return _templates().get_template("verdicts.html").render(verdicts=verdicts, counts=counts.most_common())


def render_report(verdicts: Verdicts, total: int, about: dict[str, str]) -> bytes:
    """One file that loads nothing and runs nothing. `total` is more than it holds if the run was cut short."""
    return _page(render_verdicts(verdicts), "claim", len(verdicts), total, about)


def render_answers(answers: Sequence[tuple[ClaimRow, Report]], total: int, about: dict[str, str]) -> bytes:
    return _page(
        _templates().get_template("answers.html").render(answers=answers), "answer", len(answers), total, about
    )


def _page(body: str, unit: str, done: int, total: int, about: dict[str, str]) -> bytes:
    context = {"about": about | {"Date": date.today().isoformat()}, "unit": unit, "done": done, "total": total}
    page = _templates().get_template("report.html").render(context, style=style(), verdicts=body)
    return page.encode(errors="replace")


@cache
def _templates() -> jinja2.Environment:
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"tone": _tone, "own_cells": _own_cells}
    wordings = (doubts, effect, findings, in_order_shown, marked, metadata_line, outcome, percent, place)
    templates.filters |= {function.__name__: function for function in wordings}
    return templates


def _tone(label: str | None) -> str:
    return "none" if label in (None, NOT_A_CLAIM) else _TONES.get(str(label).lower(), "other")


def _own_cells(row: ClaimRow) -> dict[str, Any]:
    """The user's other columns."""
    cells = {key: value for key, value in row.cells.items() if value not in (row.claim, "", None)}
    return {key: value for key, value in cells.items() if not key.startswith(RESULT_PREFIX)}
