"""Results as HTML: the report that an editor passes on, and the same review inside the web page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...checkpoints.identity import public_name
from ...inference.filters import as_filter
from ...inference.interfaces import Report
from ...inference.languages import ENGLISH
from ..claims.earlier_results import is_result_column
from ..claims.rows import ClaimRow, ClaimTable, Draft
from . import wording
from .review import Verdicts, review_of, tone
from .searched import Origin, about_filter

if TYPE_CHECKING:
    import jinja2

    from ...inference.checkpoint_loading import LoadedVerifier

_TEMPLATES = Path(__file__).with_name("templates")


def describe(verifier: LoadedVerifier, corpora: Sequence[str] | None) -> dict[str, str]:
    """What the verdicts came from, without the paths of this machine."""
    about = {"Model": public_name(verifier.checkpoint)}
    if verifier.settings.language != ENGLISH:
        about["Language"] = verifier.settings.language
    if verifier.settings.reranker:
        about["Reranker"] = public_name(verifier.settings.reranker)
    if verifier.settings.quick:
        about["Setting"] = "quick, which is approximate"
    if verifier.index is not None:
        size = wording.counted(len(verifier.index), "sentence")
        about["Corpus"] = ", ".join([*map(public_name, corpora or []), size])
    return about | about_filter(as_filter(**verifier.settings.filter_options))


@cache
def style() -> str:
    return "".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in ("cards.css", "review.css"))


def render_verdicts(verdicts: Verdicts) -> str:
    """A card for each claim."""
    counts = Counter(row.correction or wording.outcome(result) for row, result in verdicts)
    return _render(
        "verdicts.html",
        verdicts=verdicts,
        counts=[(label, tone(label), count) for label, count in counts.most_common()],
    )


def render_review(verdicts: Verdicts, draft: Draft | None, labels: Sequence[str] = ()) -> str:
    """The draft with its sentences marked, and then any other claims. With `labels`, each can be corrected to one."""
    return _render("review.html", review=review_of(verdicts, draft.text if draft else ""), labels=labels)


def render_searched(origin: Origin) -> str:
    return _render("searched.html", about=origin.about, searched=origin.searched)


def render_report(verdicts: Verdicts, table: ClaimTable, origin: Origin) -> bytes:
    """One file that loads nothing and runs nothing. The table has more rows than verdicts if the run was cut short."""
    if table.draft is None:
        return _page(render_verdicts(verdicts), "claim", len(verdicts), table, origin)
    return _page(render_review(verdicts, table.draft), "sentence", len(verdicts), table, origin)


def render_answers(answers: Sequence[tuple[ClaimRow, Report]], table: ClaimTable, origin: Origin) -> bytes:
    return _page(_render("answers.html", answers=answers), "answer", len(answers), table, origin)


def _page(body: str, unit: str, done: int, table: ClaimTable, origin: Origin) -> bytes:
    searched = render_searched(Origin(origin.about | {"Date": date.today().isoformat()}, origin.searched))
    counts = {"unit": unit, "done": done, "total": len(table.rows)}
    return _render("report.html", style=style(), searched=searched, verdicts=body, **counts).encode(errors="replace")


def render(folder: Path, name: str, **context: object) -> str:
    return _templates(folder).get_template(name).render(context)


_render = partial(render, _TEMPLATES)


@cache
def _templates(folder: Path) -> jinja2.Environment:
    import jinja2

    loader = jinja2.FileSystemLoader(folder)
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"tone": tone, "own_cells": own_cells}
    templates.globals["wording"] = wording
    return templates


def own_cells(row: ClaimRow) -> dict[str, Any]:
    """The user's other columns. A draft's sentences have none."""
    cells = {} if row.span else {key: value for key, value in row.cells.items() if value not in (row.claim, "", None)}
    return {key: value for key, value in cells.items() if not is_result_column(key)}
