"""The text of the HTML that Markdown turns into.

That is no web page: a stray <title> or <T> in its prose must not hide what follows, so only tables and formulas go to
an HTML parser.
"""

import html
import re
from collections.abc import Iterator

from ....inference.errors import InputError
from ..list_numbers import with_number
from ..notation import SUPERSCRIPT_MARK, flatten_row
from ..web_page import html_paragraphs
from ..web_page.notation import write_fraction, write_raised

MAX_PIECES = 600_000
_PARSED_PIECE = 100  # what a call of the HTML parser costs, in pieces
_PARSED_TAG = 2

_EDGES = "p|h[1-6]|li|[uod]l|d[td]|div|blockquote|hr|section|details|summary|figure|figcaption|center|tr"
_PART = re.compile(
    r"<(?:(?P<hidden>!--.*?(?:--(?:>|&gt;)|\Z)|(?<![\w,] <)(?P<tag>script|style)\b.*?(?:</(?P=tag)\s*>|\Z))"
    r"|pre><code\b[^<>]*+>(?P<code>[^<]*+)</code></pre>"
    r"|(?P<table>table\b(?:[^<]++|<(?!/?table\b))*+</table\s*>)"
    rf"|(?:/(?:{_EDGES})>\s*+<)?(?P<edge>/?(?:{_EDGES}))(?=[\s/>])[^<>]*+>)",
    re.DOTALL | re.IGNORECASE,
)
_LIST_TAG = re.compile(r'<(/?[ou]l|li)\b(?: start="(\d{1,9})")?')
_PIPE_TABLE = re.compile(r'<table><thead><tr><th(?: style="text-align: \w+")?>.*</thead><tbody>\n')
_PIPE_ROW = re.compile(r"<tr><t[dh][^<>]*+>(.*)</t[dh]></tr>")
_BETWEEN_CELLS = re.compile(r"</t[dh]><t[dh][^<>]*+>")
_FORMULA = re.compile(r"<math\b|<font\b[^<>]{0,200}symbol", re.IGNORECASE)

_NOTE_LABEL = re.compile(r'<sup class="footnote-definition-label">\d+</sup>')
_NOTE_MARK = re.compile(r' ?<sup class="footnote-reference"><a href="[^"<]*+">\d+</a></sup>')
# Code comes first, so that nothing is found inside it. A mark whose note is missing is still a mark.
_CODE_OR_NOTE = re.compile(
    r"(?P<code><code>[^<]*+</code>)|\[\^\d{1,4}\]| ?\^\[(?P<note>(?:[^\[\]]++|\[[^\[\]]*+\]){1,50}+)\]"
)
_READS_AS_NOTE = re.compile(r"\s|[^\W\d]{3}")  # unlike the pattern ^[a-z]
_HIDDEN = re.compile(r"<(script|style|del|strike)\b.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_INLINE_TAG = re.compile(
    r"</?(?:a|abbr|b|code|em|i|ins|mark|span|strong|sub|u)\b[^<>]*+>|</sup>|<br />(?=\n)|<img src=[^<>]*+(?<= /)>",
    re.IGNORECASE,
)
_RAISED = re.compile(
    r"""(?P<link><a\b[^<>]*+>)?<sup\b[^<>]*+>(?P<raised>(?:[^<]++|<(?!/?sup\b)){0,20}+)(?:</sup>)?"""
    r"(?P<slash>\s?(?:/|⁄|&frasl;|&#8260;)\s?(?=<sub>\d)|(?:⁄|&frasl;)(?=\d))?",
    re.IGNORECASE,
)
_RAISED_LABEL = re.compile(r"(?:<p>|<br ?/?>\n?|\n)<sup>(\d{1,3})</sup>(?= |[A-Z][a-z]{2})")
_TAG = re.compile(r"<[^<>]*+>")
_ORDINAL_OR_SIGN = re.compile(r"st|nd|rd|th|TM|[®™]?")


class MarkdownText:
    def __init__(self, rendered: str) -> None:
        self.rendered = rendered
        self.title: str | None = None
        self.inline_notes: list[str] = []
        self.raised_labels = set(_RAISED_LABEL.findall(rendered))
        self.pieces = 0
        self.next_numbers: list[int | None] = []  # of each open list, innermost last. Bullets have none
        self.label = ""  # of the item whose text comes next

    def paragraphs(self) -> list[str]:
        """Inline notes come last, where they interrupt no sentence and no table."""
        paragraphs: list[str] = []
        for tag, text in self._blocks():
            if text and tag == "h1" and not paragraphs:
                self.title = text
            if text:
                paragraphs.append(with_number(self.label, text))
                self.label = ""
        notes, self.inline_notes = self.inline_notes, []
        return paragraphs + list(filter(None, map(self._without_tags, notes)))

    def _count(self, pieces: int) -> None:
        self.pieces += pieces
        if self.pieces > MAX_PIECES:
            raise InputError(f"it has more than the limit of {MAX_PIECES:,} blocks, notes and tags: split it")

    def _blocks(self) -> Iterator[tuple[str, str]]:
        """Each block's text, with the tag that opened it."""
        tag = ""
        pending: list[str] = []
        end = 0
        for part in _PART.finditer(self.rendered):
            self._count(1)
            pending.append(self.rendered[end : part.start()])
            end = part.end()
            if part["hidden"]:
                continue
            yield tag, self._visible("".join(pending))
            tag, pending = part["edge"] or "", []
            if part["edge"]:
                self._follow_lists(part[0])
            elif part["code"]:
                yield tag, html.unescape(part["code"]).strip()
            elif part["table"]:
                yield from ((tag, row) for row in self._rows(part[0]))
        yield tag, self._visible("".join(pending) + self.rendered[end:])

    def _follow_lists(self, tags: str) -> None:
        for name, start in _LIST_TAG.findall(tags):
            if name in ("ol", "ul"):
                self.next_numbers.append(int(start or 1) if name == "ol" else None)
            elif name != "li":
                self.next_numbers[-1:], self.label = [], ""
            elif self.next_numbers and (number := self.next_numbers[-1]) is not None:
                self.next_numbers[-1], self.label = number + 1, f"{number}."

    def _rows(self, table: str) -> Iterator[str]:
        if not _PIPE_TABLE.match(table) or "span=" in table or not table.endswith("</tbody></table>"):
            yield from self._parsed(self._without_notes(table))
            return
        for row in _PIPE_ROW.finditer(table):
            cells = _BETWEEN_CELLS.split(row[1])
            is_plain = row[1].count("<") == 2 * len(cells) - 2 and "&" not in row[1] and "^" not in row[1]
            self._count(1 if is_plain else 1 + len(cells) // 3)
            yield flatten_row(cells if is_plain else map(self._visible, cells))

    def _parsed(self, markup: str) -> list[str]:
        self._count(_PARSED_PIECE + _PARSED_TAG * markup.count("<"))
        return html_paragraphs(markup)

    def _visible(self, markup: str) -> str:
        if "<" not in markup and "^" not in markup:
            return html.unescape(markup).strip()
        markup = self._without_notes(_HIDDEN.sub("", markup))
        return " ".join(self._parsed(markup)) if _FORMULA.search(markup) else self._without_tags(markup)

    def _without_notes(self, markup: str) -> str:
        if "footnote-" in markup:
            markup = _NOTE_MARK.sub(_gap, _NOTE_LABEL.sub("", markup))
        return _CODE_OR_NOTE.sub(self._take_note, markup) if "^" in markup else markup

    def _take_note(self, found: re.Match[str]) -> str:
        self._count(1)
        if found["code"] or (found["note"] and not _READS_AS_NOTE.search(found["note"])):
            return found[0]
        self.inline_notes.append(found["note"] or "")
        return _gap(found)

    def _without_tags(self, markup: str) -> str:
        if "<sup" in markup.lower():
            markup = _RAISED.sub(self._raised, markup)
        return html.unescape(_TAG.sub(" ", _INLINE_TAG.sub("", markup))).strip()

    def _raised(self, found: re.Match[str]) -> str:
        self._count(3)
        before = _TAG.sub("", found.string[max(found.start() - 60, 0) : found.start()])
        raised = html.unescape(_TAG.sub("", found["raised"]))
        is_linked = "#" in (found["link"] or "") or 'href="#' in found["raised"]
        is_label = raised in self.raised_labels and not before.rpartition("\n")[2]
        if found["slash"] and raised.isdecimal():
            return write_fraction(before, raised, "")
        if len(raised) < 12 and (is_linked or is_label):
            return ""
        if len(raised) >= 12 and " " in raised:  # small print
            return html.escape(raised)
        written = write_raised(before, raised, self.raised_labels)
        # An author has to type the tag, so raised letters are meant as a power more often than on a web page.
        is_unmarked = written == raised and not _ORDINAL_OR_SIGN.fullmatch(raised)
        return SUPERSCRIPT_MARK * is_unmarked + html.escape(written) + (found["slash"] or "")


def _gap(mark: re.Match[str]) -> str:
    """What a note's mark leaves: the space before it, if a word follows."""
    is_between_words = mark[0].startswith(" ") and mark.string[mark.end() : mark.end() + 1].isalnum()
    return " " if is_between_words else ""
