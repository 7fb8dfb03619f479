"""Which part of a web page is its article. What is in doubt is kept, since lost evidence cannot be found."""

from itertools import islice

from ....inference.sentences import unwrap
from .furniture import find_furniture
from .teasers import find_teasers
from .text import Lengths, lengths_in
from .tree import Element, remove, text_of

_MAX_LEAD_CHARS = 300  # a headline with so little may only lead in a list


def find_headline(page: Element, stated: str) -> tuple[str, Element | None]:
    """The title, and the heading that shows it. A stated title often has the site's name after the headline."""
    outermost = (h1 for h1 in page.iter("h1") if next(h1.iterancestors("h1"), None) is None)
    headings = {unwrap(text_of(h1)): h1 for h1 in outermost}
    title = max((heading for heading in headings if heading in stated or not stated), key=len, default="")
    title = title if len(title) > len(stated) / 3 else stated
    return title, headings.get(title)


def find_lesser_headline(page: Element, title: str) -> Element | None:
    """Where the title is shown, on a page that keeps its top heading for the site's name or has none."""
    headings = {unwrap(text_of(heading)): heading for heading in islice(page.iter("h1", "h2", "h3"), 50)}
    return headings.get(max((text for text in headings if len(text) > 12 and text in title), key=len, default=" "))


def find_article(page: Element, title: str, headline: Element | None) -> tuple[Element, Lengths]:
    """Remove the page's furniture and teasers, and return the element that holds what is left of the story."""
    lengths = lengths_in(page)
    _take_out(find_furniture(page, lengths.prose, title, headline), lengths)
    if headline is not None and page not in headline.iterancestors():
        headline = None
    top = find_lesser_headline(page, title) if headline is None else headline
    _take_out(find_teasers(page, lengths, top), lengths)
    article = _around_marked_parts(page, lengths, headline)
    _take_out(_site_headers(article, title), lengths)
    return article, lengths


def _take_out(elements: list[Element], lengths: Lengths) -> None:
    """Remove them, and their characters from the lengths of all that held them."""
    if not elements:
        return
    for sizes in lengths:
        lost = {element: sizes[element] for element in elements}
        for element in reversed(sizes):  # inner elements first
            if element in lost:
                amount = min(lost[element], sizes[element])
                sizes[element] -= amount
                parent = element.getparent()
                lost[parent] = lost.get(parent, 0) + amount
    remove(elements)


def _around_marked_parts(page: Element, lengths: Lengths, headline: Element | None) -> Element:
    """The smallest element with the headline and all that the page marks as its content, if that is most of it."""
    marked = [*page.iter("article", "main"), *page.xpath("descendant::*[@role='main' or @itemprop='articleBody']")]
    holders = set()
    for part in [*filter(lengths.prose.get, marked), headline]:
        while part is not None and part not in holders:
            holders.add(part)
            part = part.getparent()
    element = page
    while element.tag not in ("article", "main"):
        inner = [child for child in element if child in holders]
        if len(inner) != 1 or lengths.prose[inner[0]] < lengths.prose[page] / 2:
            break
        is_marked = next(inner[0].iter("article", "main"), None) is not None
        links_after = sum(lengths.text[after] - lengths.prose[after] for after in inner[0].itersiblings())
        if not is_marked and lengths.text[inner[0]] < min(_MAX_LEAD_CHARS, 2 * links_after):
            break
        element = inner[0]
    return element


def _site_headers(article: Element, title: str) -> list[Element]:
    found = []
    for header in article.iter("header"):
        is_inner = next(header.iterancestors("article", "main", "section", "header"), None) is not None
        if not is_inner and header.find(".//p") is None and not (title and title in unwrap(text_of(header))):
            found.append(header)
    return found
