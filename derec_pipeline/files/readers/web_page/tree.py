"""From HTML to a tree of what a browser shows, within a limit on its cost."""

import re
from collections.abc import Iterable, Mapping

from lxml import etree
from lxml.etree import _Element as Element

from ....inference.errors import InputError
from ..article import require_length

__all__ = ["Element", "is_hidden", "parse_html", "remove", "remove_unseen", "text_of"]

MAX_ELEMENTS = 560_000  # as plain as a table's cell. Others take longer to read, and count as several
_WEIGHTS = {
    **dict.fromkeys(["tr", "td", "th", "span", "b", "i", "em", "strong", "code", "br", "path"], 1),
    **dict.fromkeys(["sup", "font", "math", "table", "header", "h1", "h2", "h3"], 3),
}
_USUAL_WEIGHT = 2
_MAX_BRACKETS = 5_000_000  # scripts have them too
_MAX_END_TAG_STEPS = 200_000_000
# The parser's time grows with the square of the number of attributes in one tag.
_ATTRIBUTE = rb"""(?:[\s/]*+[^\s<>="'/]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]*+))?+)"""
_CROWDED_TAG = re.compile(rb"<[a-zA-Z][^\s<>/]*+%b{10,1000}+(%b)?" % (_ATTRIBUTE, _ATTRIBUTE))
_PAGE_END = re.compile(rb"</(?:body|html)\s*>", re.IGNORECASE)
_UNSEEN = (
    *("noscript", "template", "svg", "iframe", "object", "select", "textarea", "title"),
    *("del", "s", "strike", "rt", "annotation", "annotation-xml", "mphantom"),
)
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


class _Meter:
    """Follows the parser without building anything, and stops it where the tree would cost too much."""

    def __init__(self, end_tags: int) -> None:
        self.end_tags = end_tags
        self.elements = 0
        self.depth = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.depth += 1
        self.elements += _WEIGHTS.get(tag, _USUAL_WEIGHT) + (len(attributes) + 1) // 2 + self.depth // 100
        # The parser compares a stray end tag with every open element.
        if self.elements > MAX_ELEMENTS or self.end_tags * self.depth > _MAX_END_TAG_STEPS:
            raise _too_much_markup()

    def end(self, tag: str) -> None:
        self.depth -= 1

    def close(self) -> None:
        pass


def _too_much_markup() -> InputError:
    return InputError(f"its markup is past the limit of {MAX_ELEMENTS:,} plain HTML elements: split it")


def parse_html(markup: bytes) -> Element:
    """`markup` is in UTF-8, whatever it says of itself."""
    if markup.count(b"<") > _MAX_BRACKETS:
        raise _too_much_markup()
    markup = _PAGE_END.sub(b"", markup, count=10_000)  # a browser shows what follows the end tags too
    options = {"encoding": "utf-8", "remove_comments": True, "remove_pis": True, "huge_tree": True}
    if any(tag[1] for tag in _CROWDED_TAG.finditer(markup)):
        raise InputError("one of its tags has more than the limit of 1,000 attributes: save it again from a browser")
    parser = etree.HTMLParser(**options, collect_ids=False)
    try:
        etree.fromstring(markup, etree.HTMLParser(**options, target=_Meter(markup.count(b"</"))))
        page = etree.fromstring(markup, parser)
    except etree.LxmlError:
        page = None
    fatal = parser.error_log.filter_from_fatals()
    if fatal:
        raise InputError(f"only a part of it can be read ({fatal[0].message.strip()}): save it again from a browser")
    if page is None:
        return etree.Element("html")
    page.extend(list(page.itersiblings()))  # what follows <html/>
    return page


def remove_unseen(page: Element) -> None:
    remove(page.iter(*_UNSEEN))
    # Inside a sentence, a button is a word that opens an explanation.
    remove(button for button in page.iter("button") if button.getparent().tag != "p")
    # Beside a formula's MathML, which is often hidden, stands a picture of it or a drawing made of letters.
    formulas = {formula.getparent() for formula in page.iter("math") if not formula.tail}
    remove(page.xpath("descendant::span[@class='katex-html']"))
    hidden = [e for e in page.xpath("descendant::*[@hidden or @style]") if is_hidden(e) and e not in formulas]
    placeless = [e for e in hidden if e.tag in ("td", "th") and "visibility" not in e.get("style", "")]
    remove(hidden)
    for cell in placeless:  # scripts merge cells by hiding those that a span covers
        cell.set("hidden", "")
    require_length(int(page.xpath("string-length(normalize-space())")) // 2)  # half may be menus


def is_hidden(element: Element) -> bool:
    # A streamed page holds its content hidden until a script moves it into place.
    hidden = element.get("hidden") not in (None, "until-found") and not element.get("id", "").startswith("S:")
    style = element.get("style", "")  # its middle may be a whole picture
    return element.tag != "body" and (hidden or bool(_INVISIBLE.search(f"{style[:2_000]};{style[2_000:][-2_000:]}")))


def remove(elements: Iterable[Element]) -> None:
    """Empty them. They stay in the tree, so that the text on their two sides stays apart."""
    for element in reversed(list(elements)):
        element.clear(keep_tail=True)


def text_of(element: Element) -> str:
    if not len(element):
        return element.text or ""
    return str(etree.tostring(element, encoding=str, method="text", with_tail=False))
