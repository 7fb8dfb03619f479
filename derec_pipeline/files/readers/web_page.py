"""The article of a saved web page, without its menus. What is in doubt is kept, since lost evidence cannot be found."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

from lxml import etree, html
from lxml.html import HtmlElement

from ...inference.errors import InputError
from ...inference.sentences import has_words, unwrap
from ..text import decode, read_bytes
from .article import Article, ends_sentence, find_title
from .notation import flatten_row, superscript_mark, without_empty_last_cells

_MAX_PAGE_BYTES = 50_000_000  # a page that is saved as one file has its pictures in it
_CHARSET = re.compile(rb"""<meta\s[^<>]{0,200}?charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_AS_BROWSERS_READ = {"iso8859-1": None, "ascii": None, "gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932"}
_UNSEEN = re.compile("script|style|noscript|template|svg|iframe|object|select|textarea|del|s|strike|title|rt")
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_FURNITURE = re.compile(
    r"(?<![a-z])(ads?|advert\w*|aside|banner|breadcrumbs?|comments?|complementary|consent|contentinfo|cookies?|dialog"
    r"|footer|masthead|(main|sub|top)?(menus?|nav)|menubar|navbar|navigation|newsletter|promo|related|share|sidebar"
    r"|subscribe)(?![a-z])"
)
_NEVER_A_WRAPPER = re.compile(r"^(aside|footer|nav) | comments\b")
# Class names that describe the story or the layout around it.
_NO_SIGN = re.compile(r"(?<!\S)(tag|category|topic|section|has|with|no|is)[-_]\S*|\S*-(only|open|enabled)(?!\S)")
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|caption|center|dd|details|div|dl|dt|fieldset|figcaption|figure|footer|form"
    "|h[1-6]|header|hr|li|main|nav|ol|p|pre|section|summary|table|tr|ul"
)
_LINE_BREAK = " \n"
_MAX_ROW_CHARS = 1_000  # a longer row lays out the page


def read_web_page(path: Path) -> Article:
    page = _parse(read_bytes(path, _MAX_PAGE_BYTES))  # all of it, since without a body tag the text may be in the head
    stated = page.xpath("string(//meta[@property='og:title']/@content)") or page.xpath("string(//title[1])")
    stated = unwrap(stated)[:1_000]
    _remove([element for element in page.iterdescendants() if _is_unseen(element)])
    headings = {unwrap(h1.text_content()): h1 for h1 in page.iter("h1")}
    # A page's title often has the site's name after the headline.
    title = max((heading for heading in headings if heading in stated or not stated), key=len, default="")
    title = title if len(title) > len(stated) / 3 else stated

    # A wrapper is spared if it holds the headline with a story, or nearly all the text.
    prose = _prose_lengths(page)
    spared = {e for e in headings[title].iterancestors() if prose[e] > 2 * len(title)} if title in headings else set()
    most = (0.9 if spared else 0.5) * prose[page]
    spared |= {
        e for e in prose if prose[e] >= most and not _NEVER_A_WRAPPER.search(f"{e.tag} {e.get('id')} {e.get('class')}")
    }
    _remove([e for e in page.iterdescendants() if e not in spared and _is_furniture(e)])
    prose = _prose_lengths(page)
    article = _around_marked_parts(page, prose, headings.get(title))
    _remove([e for e in article.iter("header") if not _is_articles_header(e, title)])
    paragraphs = _paragraphs(article, prose)
    if title in headings and title not in paragraphs:
        paragraphs.insert(0, title)
    text = "\n\n".join(paragraphs)
    return Article(text, find_title(text, title))


def _around_marked_parts(page: HtmlElement, prose: dict[HtmlElement, int], headline: HtmlElement | None) -> HtmlElement:
    """The smallest element with the headline and all that the page marks as its content, if that is most of it."""
    holders = set()
    for part in page.iter():
        marked = part.tag in ("article", "main") or part.get("role") == "main" or part.get("itemprop") == "articleBody"
        if (marked and prose[part]) or part is headline:
            holders.update([part, *part.iterancestors()])
    element = page
    while element.tag not in ("article", "main"):
        inner = [child for child in element if child in holders]
        if len(inner) != 1 or prose[inner[0]] < prose[page] / 2:
            break
        element = inner[0]
    return element


def _declared_encoding(data: bytes) -> str | None:
    """None where `decode` does as well without it."""
    found = _CHARSET.search(data, 0, 4_096)
    if found:
        with suppress(LookupError):
            name = codecs.lookup(found[1].decode()).name
            return None if name.startswith("utf") else _AS_BROWSERS_READ.get(name, name)
    return None


def _parse(data: bytes) -> HtmlElement:
    text = decode(data, _declared_encoding(data))
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:  # a browser shows what follows the end tags too
        page = html.document_fromstring(re.sub(r"(?i)</(?:body|html)\s*>", "", text).encode(), parser)
    except etree.LxmlError:
        raise InputError("it has no text") from None
    fatal = parser.error_log.filter_from_fatals()
    if fatal:
        raise InputError(f"only a part of it can be read ({fatal[0].message.strip()}): save it again from a browser")
    return page


def _is_unseen(element: HtmlElement) -> bool:
    if element.tag == "sup":  # a footnote's mark
        is_first = element.getprevious() is None
        before = element.getparent().text if is_first else element.getprevious().tail
        return element.find("a") is not None or ends_sentence(before or "")
    if element.tag == "button":  # inside a sentence, it is a word that opens an explanation
        return bool(element.getparent().tag != "p")
    # A streamed page holds its content hidden until a script moves it into place.
    hidden = element.get("hidden") not in (None, "until-found") and not element.get("id", "").startswith("S:")
    hidden = hidden or bool(_INVISIBLE.search(element.get("style", "")))
    return bool((hidden and element.tag != "body") or _UNSEEN.fullmatch(element.tag))


def _is_furniture(element: HtmlElement) -> bool:
    if not _BLOCK.fullmatch(element.tag) or re.fullmatch(r"body|main|h\d|tr", element.tag):
        return False
    if element.getparent().tag in ("blockquote", "figure"):  # its footer names the speaker
        return False
    # A section's id, such as "related-work" or "market-share", is made from its heading.
    name = "" if element.tag == "section" or "section" in element.get("class", "").split() else element.get("id")
    names = re.sub("(?<=[a-z])(?=[A-Z])", "-", f"{element.tag} {name} {element.get('role')} {element.get('class')}")
    return bool(_FURNITURE.search(_NO_SIGN.sub("", names.lower())))


def _is_articles_header(header: HtmlElement, title: str) -> bool:
    inside = next(header.iterancestors("article", "main", "section"), None) is not None
    return inside or header.find(".//p") is not None or bool(title and title in unwrap(header.text_content()))


def _remove(elements: list[HtmlElement]) -> None:
    for element in reversed(elements):
        element.clear(keep_tail=True)


def _prose_lengths(root: HtmlElement) -> dict[HtmlElement, int]:
    """For each element, the characters in it that are not a link's."""
    lengths: dict[HtmlElement, int] = {}
    for element in reversed(list(root.iter())):
        inner = sum(lengths[child] + len((child.tail or "").strip()) for child in element)
        lengths[element] = 0 if element.tag == "a" else inner + len((element.text or "").strip())
    return lengths


class _Paragraph:
    """The text since the last block's edge."""

    def __init__(self) -> None:
        self.cells: list[list[str]] = [[]]  # the first holds what comes before any cell of a table
        self.has_own_words = False  # as opposed to a link's

    def add(self, text: str) -> None:
        self.cells[-1].append(text)

    def ends_with_line_break(self) -> bool:
        parts = self.cells[-1]
        return parts[-2:-1] == [_LINE_BREAK] and not parts[-1].strip()

    def text(self) -> str:
        row = unwrap(flatten_row("".join(parts) for parts in self.cells))
        return without_empty_last_cells(row.removeprefix("|").lstrip())


def _paragraphs(root: HtmlElement, prose: dict[HtmlElement, int]) -> list[str]:
    """A table's row is one paragraph. A short paragraph that is nothing but links is a menu, and is left out."""
    paragraphs: list[str] = []
    current = _Paragraph()
    open_links = 0
    open_row = None
    for event, element in etree.iterwalk(root, ("start", "end")):
        starting = event == "start"
        double_break = starting and element.tag == "br" and current.ends_with_line_break()
        is_edge = _BLOCK.fullmatch(element.tag) or double_break or element is root
        if is_edge and open_row not in (None, element):
            current.add(" ")
        elif is_edge:
            is_row = element.tag == "tr" and prose[element] < _MAX_ROW_CHARS and element.find(".//h1") is None
            open_row = element if starting and is_row else None
            text = current.text()
            reads_as_prose = current.has_own_words or len(text) > 100 or ends_sentence(text)
            if text and (reads_as_prose or element.tag in ("h1", "tr")):
                paragraphs.append(text)
            current = _Paragraph()

        if element.tag == "a" and element.get("href") is not None:
            open_links += 1 if starting else -1
        if starting and element.tag == "br":
            current.add(_LINE_BREAK)
            continue
        if starting and element.tag in ("td", "th"):
            current.cells.append([])
        elif starting and element.tag == "sup":
            current.add(superscript_mark(element.text or ""))
        text = (element.text if starting else element.tail) or ""
        current.add(text)
        current.has_own_words |= not open_links and has_words(text)
    return paragraphs


def html_paragraphs(markup: str) -> list[str]:
    """All that a piece of HTML shows, with no search for an article."""
    from .web_notation import rewrite_notation, styled_classes
    from .web_text import lengths_in, paragraphs_of
    from .web_tree import parse_html, remove_unseen

    if not markup.strip():
        return []
    page = parse_html(markup.encode(errors="replace"))
    classes = styled_classes(page)
    remove_unseen(page)
    rewrite_notation(page, classes)
    return [paragraph.text for paragraph in paragraphs_of(page, lengths_in(page).prose)]
