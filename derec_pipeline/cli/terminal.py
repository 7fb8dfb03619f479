"""Verdicts and messages for a person at a terminal."""

import re
import sys
import textwrap
from collections.abc import Iterable

from rich.console import Console
from rich.table import Table
from rich.text import Text
from tqdm import tqdm

from ..files.results.wording import (
    doubts,
    effect,
    findings,
    general_fault,
    in_order_shown,
    metadata_line,
    outcome,
    percent,
    place,
)
from ..inference.checking import fails
from ..inference.interfaces import Report, Result
from ..inference.labels import NOT_A_CLAIM, NOT_ENOUGH_EVIDENCE, REFUTED, SUPPORTED
from ..inference.sentences import unwrap
from ..processes import is_main_process

_COLOURS = {SUPPORTED: "green", REFUTED: "red", NOT_ENOUGH_EVIDENCE: "yellow"}
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, without the control characters by which a document could move the cursor or forge a verdict."""
    return _UNPRINTABLE.sub("\ufffd", unwrap(text))


def note(message: str, from_every_process: bool = False) -> None:
    if from_every_process or is_main_process():
        tqdm.write(printable(message), file=sys.stderr)


def say_lines(lines: Iterable[str]) -> None:
    """Lines whose spaces lay out a table."""
    say("\n".join(_UNPRINTABLE.sub("\ufffd", line) for line in lines))


def say(text: str) -> None:
    """Write to standard output without tearing a progress bar, whatever characters its encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    tqdm.write(text.encode(encoding, "replace").decode(encoding), file=sys.stdout)
    sys.stdout.flush()


def render_verdict(result: Result, shown: int) -> str:
    """The verdict with its findings and doubts, and `shown` of its sentences."""
    label = result["label"]
    evidence = in_order_shown(result)
    claim = printable(result["claim"])
    if outcome(result) == NOT_A_CLAIM:
        return _rendered(Text(f"NOT A CLAIM  {claim:.200}", "dim"))
    if label is None:
        heading = Text.assemble(("NO VERDICT", "bold"), f"  {claim:.200}")
    else:
        style = f"bold {_COLOURS.get(label, 'cyan')}"
        score = percent(result["scores"][label])
        heading = Text.assemble((f"{printable(label).upper()} {score}", style), "  ", (claim, "bold"))
    lines = Table.grid(padding=(0, 1))
    lines.add_column(style="dim", width=6, justify="right")
    lines.add_column(overflow="fold")
    for finding in findings(result):
        lines.add_row("x", Text(printable(finding), "red"))
    for doubt in doubts(result) if evidence else []:
        lines.add_row("!", Text(printable(doubt), "yellow"))
    for item in evidence[:shown]:
        remarks = (f" [{printable(place(item))}]" if place(item) else "") + ("" if item["read"] else " (not read)")
        score = "-" if item["score"] is None else f"{item['score']:.2f}"
        lines.add_row(score, Text.assemble(printable(item["text"]), (remarks, "dim")))
        if metadata_line(item):
            lines.add_row("", Text(printable(metadata_line(item)), "dim"))
        if effect(item):
            lines.add_row("", Text(printable(effect(item)), "italic"))
    if not evidence:
        lines.add_row("", Text(printable(result.get("error", "No evidence was found for this claim.")), "italic"))
    return _rendered(heading, lines)


def render_answer(name: str, report: Report, shown: int) -> str:
    """One line for an answer, and the verdicts on the sentences that need a look."""
    word, colour = (
        ("PASSED", "green") if report["passed"] else ("NOT CHECKED" if "error" in report else "FAILED", "red")
    )
    claims, skipped = len(report["sentences"]), len(report["skipped"])
    summary = general_fault(report) or f"{claims} claim{'s' * (claims != 1)} checked, {skipped} skipped"
    heading = _rendered(Text.assemble((word, f"bold {colour}"), "  ", printable(f"{name}: {summary}")))
    verdicts = "".join(render_verdict(result, shown) for result in filter(fails, report["sentences"]))
    return heading + textwrap.indent(verdicts, "  ")


def _rendered(*parts: Text | Table) -> str:
    console = Console(width=None if sys.stdout.isatty() else 120)
    with console.capture() as captured:
        console.print(*parts)
    return "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())
