"""Which paragraphs belong to the story. trafilatura finds where it lies, and scraps and links around it are left out.

Its own text is not used, since it drops parts of documentation, lists and tables.
"""

import warnings

from lxml import etree

from ..article import ends_sentence
from .links import without_menus
from .teasers import common_ancestor
from .text import Lengths, Paragraph, paragraphs_of
from .tree import Element

_SIGNS = ("class", "id", "role", "itemprop", "href")
_MIN_STORY_CHARS = 600  # on less, trafilatura gives the whole page
# Its time grows faster than the page, so a larger page keeps its scraps.
_MAX_SEARCHED_ELEMENTS = 5_000
_MAX_SEARCHED_CHARS = 500_000


def story_paragraphs(article: Element, lengths: Lengths, headline: Element | None, is_dated: bool) -> list[Paragraph]:
    paragraphs = list(paragraphs_of(article, lengths.prose))
    found = _found_by_trafilatura(article, lengths, paragraphs)
    core = found or [paragraph for paragraph in paragraphs if paragraph.block is headline or paragraph.is_sentence()]
    holder = common_ancestor([paragraph.block for paragraph in core]) if core else article
    if len(core) == 1 and holder is not article:
        holder = holder.getparent()
    if not found:  # a short story's sentences may all be in its header
        marked = (outer for outer in [holder, *holder.iterancestors()] if outer.tag in ("article", "main"))
        holder = next(marked, holder)
    in_story = set(holder.iter())
    kept = list(without_menus(paragraphs, in_story, headline, is_long=bool(found)))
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
    with warnings.catch_warnings(action="ignore"):  # on proxies for its downloads, which are never used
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


def _is_scrap(paragraph: Paragraph) -> bool:
    """Such as a button's or a box's label. A sentence, a list's item or a table's row may be evidence anywhere."""
    is_listed = paragraph.block.tag in ("tr", "table", "caption", "pre", "dt", "dd", "li")
    return paragraph.only_links or not (is_listed or len(paragraph.text) > 100 or ends_sentence(paragraph.text))
