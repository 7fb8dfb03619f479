"""Results as HTML: the report that an editor passes on, and the same verdicts inside the web page."""

import os
from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from ...inference.checkpoint import REFUTED, SUPPORTED
from ..claims.rows import ClaimRow
from ..columns import RESULT_PREFIX
from .wording import doubts, effect, in_order_shown, percent, place

Verdicts = Sequence[tuple[ClaimRow, dict[str, Any]]]

_TONES = {SUPPORTED: "yes", "supports": "yes", "true": "yes", REFUTED: "no", "refutes": "no", "false": "no"}


def describe(verify: Any, corpus: str | None) -> dict[str, str]:
    """What the verdicts came from, without the paths of this machine."""
    about = {"Model": public_name(verify.model.name_or_path)}
    if verify._settings.reranker:
        about["Reranker"] = public_name(verify._settings.reranker)
    if verify.index is not None:
        about["Corpus"] = (f"{public_name(corpus)}, " if corpus else "") + f"{len(verify.index):,} sentences"
    return about


def public_name(name: str) -> str:
    """A Hub name as it is, and a folder without the path to it."""
    return Path(os.path.abspath(name)).name if os.path.isabs(name) or os.path.exists(name) else name


def style() -> str:
    return Path(__file__).with_name("verdicts.css").read_text(encoding="utf-8")


def render_verdicts(verdicts: Verdicts) -> str:
    counts = Counter(result["label"] for _, result in verdicts)
    return _templates().get_template("verdicts.html").render(verdicts=verdicts, counts=counts.most_common())


def render_report(verdicts: Verdicts, total: int, about: dict[str, str]) -> bytes:
    """One file that loads nothing and runs nothing. `total` is more than it holds if the run was cut short."""
    context = {"about": about | {"Date": date.today().isoformat()}, "done": len(verdicts), "total": total}
    page = _templates().get_template("report.html").render(context, style=style(), verdicts=render_verdicts(verdicts))
    return page.encode(errors="replace")


@cache
def _templates() -> Any:
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"tone": _tone, "own_cells": _own_cells}
    templates.filters |= {own.__name__: own for own in (doubts, effect, in_order_shown, percent, place)}
    return templates


def _tone(label: str | None) -> str:
    return "none" if label is None else _TONES.get(label.lower(), "other")


def _own_cells(row: ClaimRow) -> dict[str, Any]:
    """The user's other columns."""
    cells = {key: value for key, value in row.cells.items() if value not in (row.claim, "", None)}
    return {key: value for key, value in cells.items() if not key.startswith(RESULT_PREFIX)}
