"""The prose, the title and the date of a Markdown document."""

import re
from dataclasses import replace
from pathlib import Path

from ....inference.documents import MAX_DOCUMENT_CHARS
from ....inference.errors import InputError, require_text
from ...text import read_text
from ..article import Article
from .front_matter import split_front_matter
from .text import MarkdownText

MAX_MARKS = 2_000_000
MAX_CELLS = 1_500_000
_MARKS = "\n|[]*_`<>&\\~"
_MARKS_PER_NOTE = 5  # it takes the parser as much memory
_TABLE_RULE = re.compile(r"^[ \t>]*+(?=[:| \t]*+-)[-:| \t]++$", re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[ \t]*+\n")
# The parser would strike out the words between two of these, as in "~5 to 10~ miles", so it sees a stand-in.
_LONE_TILDE = re.compile(r"(?<![~\\])~(?!~)")
_TILDE_STAND_IN = "\u2e1e"


def read_markdown(path: Path) -> Article:
    source = read_text(path, 4 * MAX_DOCUMENT_CHARS)
    return markdown_article(require_text(source, "the document", MAX_DOCUMENT_CHARS))


def markdown_article(source: str) -> Article:
    article = split_front_matter(source)
    text = MarkdownText(_as_html(article.text))
    paragraphs = text.paragraphs()
    return replace(article, text="\n\n".join(paragraphs), title=article.title or text.title)


def _as_html(source: str) -> str:
    import pyromark

    _require_limits(source)
    options = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES | pyromark.Options.ENABLE_STRIKETHROUGH
    rendered = pyromark.html(_LONE_TILDE.sub(_TILDE_STAND_IN, source), options=options)
    return rendered.replace(_TILDE_STAND_IN, "~")


def _require_limits(source: str) -> None:
    if sum(map(source.count, _MARKS)) + _MARKS_PER_NOTE * source.count("[^") > MAX_MARKS:
        raise InputError(f"it has more than the limit of {MAX_MARKS:,} line ends and markup characters: split it")
    # Each row of a table is filled up to the width of its header, however little is written in it.
    cells = 0
    for block in _BLANK_LINE.split(source):
        if "|" in block:
            columns = max((rule.strip("|> \t").count("|") + 1 for rule in _TABLE_RULE.findall(block)), default=0)
            cells += columns * block.count("\n")
    if cells > MAX_CELLS:
        raise InputError(f"its tables have more than the limit of {MAX_CELLS:,} cells: split it")
