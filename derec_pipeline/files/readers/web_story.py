"""Which paragraphs belong to the story. trafilatura finds where it lies, and scraps and links around it are left out.

Its own text is not used, since it drops parts of documentation, lists and tables.
"""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from lxml import etree

from .article import ends_sentence
from .web_teasers import TEASER_LABEL, common_ancestor, leads_away
from .web_text import HEADINGS, Lengths, Paragraph, paragraphs_of
from .web_tree import Element

_MENU_LABEL = re.compile(r"\W*(share|follow|tag(s|ged)|topics|categor|filed|posted in|(table of )?contents)", re.I)
_SIGNS = ("class", "id", "role", "itemprop", "href")
_MIN_STORY_CHARS = 600  # on less, trafilatura gives the whole page
# Its time grows faster than the page, so a larger page keeps its scraps.
_MAX_SEARCHED_ELEMENTS = 5_000
_MAX_SEARCHED_CHARS = 500_000


def story_paragraphs(article: Element, lengths: Lengths, headline: Element | None, is_dated: bool) -> list[Paragraph]:
    paragraphs = list(paragraphs_of(article, lengths.prose))
    found = _found_by_trafilatura(article, lengths, paragraphs)
    core = found or [paragraph for paragraph in paragraphs if paragraph.block is headline or _is_sentence(paragraph)]
    holder = common_ancestor([paragraph.block for paragraph in core]) if core else article
    if len(core) == 1 and holder is not article:
        holder = holder.getparent()
    in_story = set(holder.iter())
    kept = list(_without_menus(paragraphs, in_story, headline, is_long=bool(found)))
    if not found or not is_dated:  # a page without a date may be a manual or a list, where short lines matter
        return kept
    end = max(number for number, paragraph in enumerate(kept, 1) if paragraph.block in in_story)
    return kept[:end] + [paragraph for paragraph in kept[end:] if not _is_scrap(paragraph)]


def _found_by_trafilatura(article: Element, lengths: Lengths, paragraphs: list[Paragraph]) -> list[Paragraph]:
    """Nothing, unless it finds a story that is most of the page."""
    prose = lengths.prose[article]
    if prose < _MIN_STORY_CHARS or lengths.text[article] > _MAX_SEARCHED_CHARS:
        return []
    if article.xpath("count(descendant::*)") > _MAX_SEARCHED_ELEMENTS:
        return []
    import trafilatura

    for element in article.iter():  # it would build each picture that is embedded, and each place that a cell spans
        kept = {name: value[:300] for name, value in element.items() if name in _SIGNS and value[:300].isprintable()}
        element.attrib.clear()
        element.attrib.update(kept)
    markup = etree.tostring(article, encoding=str, method="html", with_tail=False)
    text = trafilatura.extract(f"<html><body>{markup}", include_comments=False, fast=True) or ""
    openings = set(map(_opening, text.splitlines()))
    found = [p for p in paragraphs if not p.only_links and len(p.text) > 40 and _opening(p.text) in openings]
    return found if sum(len(paragraph.text) for paragraph in found) > max(_MIN_STORY_CHARS, prose / 2) else []


def _opening(text: str) -> str:
    return "".join(filter(str.isalnum, text[:100]))[:30]


def _is_sentence(paragraph: Paragraph) -> bool:
    return not paragraph.only_links and len(paragraph.text) > 20 and ends_sentence(paragraph.text)


def _is_scrap(paragraph: Paragraph) -> bool:
    """Such as a button's or a box's label. A sentence, a list's item or a table's row may be evidence anywhere."""
    is_listed = paragraph.block.tag in ("tr", "table", "caption", "pre", "dt", "dd", "li")
    return paragraph.only_links or not (is_listed or len(paragraph.text) > 100 or ends_sentence(paragraph.text))


def _without_menus(
    paragraphs: list[Paragraph], in_story: set[Element], headline: Element | None, is_long: bool
) -> Iterator[Paragraph]:
    """Leave out short paragraphs that are nothing but links, unless the story gives them."""
    has_begun = all(paragraph.block is not headline for paragraph in paragraphs)
    before = None
    for is_links, group in groupby(paragraphs, _is_short_link):
        run = list(group)
        if not is_links:
            before = run[-1]
            has_begun = has_begun or any(paragraph.block is headline for paragraph in run)
            yield from run
        elif before is not None and has_begun and not _is_label(before.text):
            for holder, in_list in groupby(run, _list_of):
                items = list(in_list)
                if _is_given(items, holder, before, in_story, is_long):
                    yield from items
                    before = items[-1]


def _is_label(text: str) -> bool:
    return len(text) < 60 and bool(TEASER_LABEL.fullmatch(text) or _MENU_LABEL.match(text))


def _is_short_link(paragraph: Paragraph) -> bool:
    if not paragraph.only_links or paragraph.block.tag in ("h1", "tr"):
        return False
    return len(paragraph.text) <= 100 and not ends_sentence(paragraph.text)


def _list_of(paragraph: Paragraph) -> Element:
    """The outermost list around it. Paragraphs in a row count as the list of their parent."""
    outer = list(islice(paragraph.block.iterancestors(), 6))
    lists = [element for element in outer if element.tag in ("ul", "ol", "dl")]
    if lists:
        return lists[-1]
    return paragraph.block if paragraph.block.tag in HEADINGS or not outer else outer[0]


def _is_given(
    items: list[Paragraph], holder: Element, before: Paragraph, in_story: set[Element], is_long: bool
) -> bool:
    links = [link for item in items[:3] for link in islice(item.block.iter("a"), 3)]
    # Where the story is long enough to tell, what it gives stands among its own paragraphs.
    around = [holder, *islice(holder.iterancestors(), 2 if before.block.tag in HEADINGS else 1)]
    is_beside = before.block in around or before.block.getparent() in around
    is_inside = holder in in_story and (is_beside or not is_long)
    if holder.tag in HEADINGS:
        is_own = not any(map(leads_away, links))  # it links to itself
        return holder in in_story and (is_own or not is_long or (is_beside and not before.only_links))
    if not any(map(leads_away, links)) or any(_is_label(item.text) for item in items):  # contents, or buttons
        return False
    if before.text.endswith(":"):
        return is_inside or (is_beside and not is_long)
    words = sum(len(item.text.split()) for item in items)
    is_led_in = _is_sentence(before) or before.block.tag in HEADINGS or before.only_links or not is_long
    return is_inside and is_led_in and len(items) > 1 and words >= 2 * len(items)
