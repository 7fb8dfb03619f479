"""Verdicts and messages for a person at a terminal."""

import re
import sys
from collections.abc import Iterable

from rich.console import Console
from rich.table import Table
from rich.text import Text
from tqdm import tqdm

from ..files.results.wording import doubts, effect, in_order_shown, percent, place
from ..inference.interfaces import Result
from ..inference.labels import NOT_ENOUGH_EVIDENCE, REFUTED, SUPPORTED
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
    """The verdict and its doubts, and `shown` of its sentences."""
    label = result["label"]
    evidence = in_order_shown(result)
    claim = printable(result["claim"])
    if label is None:
        heading = Text.assemble(("NO VERDICT", "bold"), f"  {claim:.200}")
    else:
        style = f"bold {_COLOURS.get(label, 'cyan')}"
        score = percent(result["scores"][label])
        heading = Text.assemble((f"{printable(label).upper()} {score}", style), "  ", (claim, "bold"))
    lines = Table.grid(padding=(0, 1))
    lines.add_column(style="dim", width=6, justify="right")
    lines.add_column(overflow="fold")
    for doubt in doubts(result) if evidence else []:
        lines.add_row("!", Text(doubt, "yellow"))
    for item in evidence[:shown]:
        remarks = (f" [{printable(place(item))}]" if place(item) else "") + ("" if item["read"] else " (not read)")
        score = "-" if item["score"] is None else f"{item['score']:.2f}"
        lines.add_row(score, Text.assemble(printable(item["text"]), (remarks, "dim")))
        if effect(item):
            lines.add_row("", Text(printable(effect(item)), "italic"))
    if not evidence:
        lines.add_row("", Text(printable(result.get("error", "No evidence was found for this claim.")), "italic"))
    console = Console(width=None if sys.stdout.isatty() else 120)
    with console.capture() as captured:
        console.print(heading, lines)
    return "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())
