"""The prose and the title of a Markdown document."""

import html
import re
from contextlib import suppress
from itertools import pairwise

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from .notation import SUPERSCRIPT_MARK, flatten_row

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.{0,20000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_HIDDEN_HTML = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|del|strike)\b.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE
)
_INLINE_TAG = re.compile(r"</?(?:a|abbr|b|code|em|i|ins|mark|span|strong|sub|u)\b[^<>]*>|</sup>", re.IGNORECASE)
_SUPERSCRIPT = re.compile(r"<sup\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")


def extract_markdown(source: str) -> tuple[str | None, str]:
    """Return the title, from the front matter or a leading top heading, and the blocks' text without their markup."""
    title, source = _split_front_matter(source)
    blocks: list[str] = []
    cells: list[str] = []
    tokens = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"]).parse(source)
    for before, token in pairwise([Token("", "", 0), *tokens]):
        if token.type == "inline":
            text = _visible_text("".join(map(_inline_html, token.children or [])))
            if before.tag == "h1" and not any(blocks):
                title = title or text
            (cells if before.tag in ("th", "td") else blocks).append(text)
        elif token.type == "tr_close":
            blocks.append(flatten_row(cells))
            cells = []
        elif token.type == "html_block":
            blocks.append(_visible_text(token.content))
        elif token.type in ("fence", "code_block"):
            blocks.append(token.content.strip())
    return title or None, "\n\n".join(filter(None, blocks))


def _split_front_matter(source: str) -> tuple[str | None, str]:
    found = _FRONT_MATTER.match(source)
    if found:
        with suppress(yaml.YAMLError, RecursionError):
            fields = yaml.load(found[1], yaml.BaseLoader)  # every value stays a string
            if isinstance(fields, dict):
                title = fields.get("title", fields.get("Title"))
                return title if isinstance(title, str) else None, source[found.end() :]
    return None, source


def _inline_html(token: Token) -> str:
    if token.type in ("text", "code_inline"):
        return html.escape(token.content)
    if token.type == "html_inline":
        return token.content
    return {"softbreak": "\n", "hardbreak": "\n", "s_open": "<del>", "s_close": "</del>"}.get(token.type, "")


def _visible_text(markup: str) -> str:
    """Struck-out text goes. Every superscript is marked, since an author has to type the tag for it."""
    markup = _SUPERSCRIPT.sub(SUPERSCRIPT_MARK, _HIDDEN_HTML.sub("", markup))
    return html.unescape(_TAG.sub(" ", _INLINE_TAG.sub("", markup))).strip()
