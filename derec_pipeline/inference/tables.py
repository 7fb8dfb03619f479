"""The tables in a text: Markdown's, and those that our readers write as a paragraph a row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, repeat

_LINE_WITH_BAR = re.compile(r"^[^\n|]*\|.*", re.MULTILINE)
_RULE_CELL = re.compile(r":?-+:?")
_CELL_BOUNDARY = re.compile(r"(?<!\\)\|")
_EMPHASIS = re.compile(r"\*\*|__|`")


@dataclass(frozen=True)
class Row:
    start: int
    end: int
    reading: str  # as in "Plan: Team; Seats: 15". It is empty for the headers and the rule under them
    headers: tuple[str, ...] = ()


@lru_cache(maxsize=16)
def table_rows(text: str) -> tuple[Row, ...]:
    if "|" not in text:
        return ()
    return tuple(row for lines in _tables(text) for row in _rows(lines))


def _tables(text: str) -> Iterator[list[re.Match[str]]]:
    """Runs of lines with bars. A blank line ends a Markdown table, and a wider row ends one of ours."""
    lines: list[re.Match[str]] = []
    has_rule, width = False, 0
    for line in _LINE_WITH_BAR.finditer(text):
        if lines:
            between = text[lines[-1].end() : line.start()]
            is_new = between.count("\n") > 1 if has_rule else bool(between.strip()) or len(_cells(line[0])) > width
            if is_new:
                yield lines
                lines = []
        lines.append(line)
        if len(lines) <= 2:
            has_rule, width = _has_rule(lines), len(_cells(lines[0][0]))
    yield lines


def _rows(lines: Sequence[re.Match[str]]) -> Iterator[Row]:
    has_rule = _has_rule(lines)
    if len(lines) < 2 or not (has_rule or all(" | " in line[0] for line in lines[:2])):
        return
    first = _cells(lines[0][0])
    # Without a rule, two columns are as likely to be names and values, and those read well as they are.
    headers = first if has_rule or len(first) > 2 else []
    for number, line in enumerate(lines):
        cells = _cells(line[0])
        if not headers:
            reading = ": ".join(filter(None, cells))
        elif number <= has_rule:
            reading = ""
        else:
            named = zip(chain(headers, repeat("")), cells, strict=False)
            reading = "; ".join(f"{header}: {cell}" if header else cell for header, cell in named if cell)
        yield Row(line.end() - len(line[0].lstrip()), line.start() + len(line[0].rstrip()), reading, tuple(headers))


def _has_rule(lines: Sequence[re.Match[str]]) -> bool:
    return len(lines) > 1 and all(map(_RULE_CELL.fullmatch, _cells(lines[1][0])))


def _cells(line: str) -> list[str]:
    row = _EMPHASIS.sub("", line).strip()
    if row.startswith("|"):
        row = row[1:].removesuffix("|")
    return [cell.strip().replace("\\|", "|") for cell in _CELL_BOUNDARY.split(row)]
