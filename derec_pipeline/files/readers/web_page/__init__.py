"""The article of a saved web page, with its title and its date."""

import re
from pathlib import Path

from ....inference.sentences import unwrap
from ...text import decode, read_bytes
from ..article import Article, find_title
from .article import find_article, find_headline, find_lesser_headline
from .byline import find_stamps, own_date
from .details import stated_details
from .furniture import release_story
from .lists import item_labels, numbered_texts
from .notation import rewrite_notation, styled_classes
from .story import story_paragraphs
from .text import lengths_in, paragraphs_of
from .tree import Element, parse_html, remove, remove_unseen

_MAX_PAGE_BYTES = 50_000_000  # a page that is saved as one file has its pictures in it
_CHARSET = re.compile(rb"""<(?:meta|\?xml)\s[^<>]{0,200}?(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)


def read_web_page(path: Path, numbered: bool = True) -> Article:
    """Unless `numbered`, the items of ordered lists have no numbers."""
    page = parse_html(_as_utf8(read_bytes(path, _MAX_PAGE_BYTES)))
    stated = page.xpath("string(descendant::meta[@property='og:title']/@content)") or page.findtext(".//title", "")
    stated = unwrap(stated[:10_000])[:1_000]
    date, metadata = stated_details(page, stated)
    labels = _leave_what_is_shown(page)
    stamps = [] if date else find_stamps(page)
    title, headline = find_headline(page, stated)
    article, lengths = find_article(page, title, headline)
    top = find_lesser_headline(article, title) if headline is None else headline
    paragraphs = story_paragraphs(article, lengths, top, is_dated=bool(date))
    texts = list(numbered_texts(paragraphs, labels if numbered else {}))
    if headline is not None and all(paragraph.text != title for paragraph in paragraphs):
        texts.insert(0, title)
    text = "\n\n".join(texts)
    date = date or own_date(stamps, article, paragraphs, top)
    return Article(text, find_title(text, title), date=date, metadata=metadata or None)


def html_paragraphs(markup: str) -> list[str]:
    return [text for text, _ in html_blocks(markup)]


def html_blocks(markup: str) -> list[tuple[str, Element]]:
    """Each paragraph that a piece of HTML shows, and its element, with no search for an article."""
    page = parse_html(markup.encode(errors="replace"))
    labels = _leave_what_is_shown(page)
    paragraphs = list(paragraphs_of(page, lengths_in(page).prose))
    return list(zip(numbered_texts(paragraphs, labels), (paragraph.block for paragraph in paragraphs), strict=True))


def _as_utf8(data: bytes) -> bytes:
    found = _CHARSET.search(data, 0, 4_096)
    return decode(data, found[1].decode() if found else None, line_ends=False).encode()


def _leave_what_is_shown(page: Element) -> dict[Element, str]:
    """Returns the labels of its numbered items, which are kept out of the tree so as not to pass for prose."""
    classes, labels = styled_classes(page), item_labels(page)
    remove(page.iter("script", "style"))
    release_story(page)
    remove_unseen(page)
    rewrite_notation(page, classes)
    return labels
