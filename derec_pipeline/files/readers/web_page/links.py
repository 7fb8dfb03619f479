"""Tell the links that a story gives from a page's menus, tags and buttons."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from ..article import ends_sentence
from .teasers import TEASER_LABEL, leads_away
from .text import HEADINGS, Paragraph
from .tree import Element

_MENU_LABEL = re.compile(
    r"\W*(share|follow|tag(s|ged)|topics|categor(y|ies)|filed|posted in|(table of )?contents|print|e-?mail)"
    r"(\W*$|\s*[:(]|\W+(this|it|us|me|on|via|to|by|with|in|under|as|(the )?(page|article|story|post|link))\b)",
    re.IGNORECASE,
)
_MENU_NAME = re.compile(r"(?<![a-z])(tags|categories|topics|social|pagination|pager|tools|actions)(?![a-z])")
_LISTS = ("ul", "ol", "dl")


def without_menus(
    paragraphs: list[Paragraph], in_story: set[Element], headline: Element | None, is_long: bool
) -> Iterator[Paragraph]:
    """Leave out short paragraphs that are nothing but links, unless the story gives them."""
    has_begun = all(paragraph.block is not headline for paragraph in paragraphs)
    sentences = len(list(islice(filter(Paragraph.is_sentence, paragraphs), 2)))  # none, one, or more
    runs = [list(run) for _, run in groupby(paragraphs, _is_short_link)]
    for number, run in enumerate(runs):
        if not _is_short_link(run[0]):
            has_begun = has_begun or any(paragraph.block is headline for paragraph in run)
            yield from run
        elif number and has_begun and not _is_label(runs[number - 1][-1].text, may_be_story=sentences < 2):
            before = runs[number - 1][-1]
            after = runs[number + 1][0] if number + 1 < len(runs) else run[-1]
            goes_on = after.is_sentence() and after.block in in_story and before.is_sentence()
            for holder, in_list in groupby(run, _list_of):
                items = list(in_list)
                is_expected = goes_on or sentences == (0 if before.block.tag in HEADINGS else 1)
                if _is_given(items, holder, before, holder in in_story, is_long, is_expected or holder.tag == "ol"):
                    yield from items
                    before = items[-1]
            if before is not run[-1] and after.block in in_story and _is_name_of(run[-1], after):
                yield run[-1]


def _is_name_of(link: Paragraph, after: Paragraph) -> bool:
    """As a heading, or a list item's first line, names what follows it. That says little without the name."""
    if after is link or after.block.tag in HEADINGS or _is_label(link.text):
        return False
    around_after = [after.block, *islice(after.block.iterancestors(), 3)]
    if link.block.tag in HEADINGS:
        return any(box in around_after for box in islice(link.block.iterancestors(), 2))
    items = (box for box in around_after if box.tag == "li" or (box.tag == "div" and len(box) < 4))
    shares_item = any(box in (link.block, link.block.getparent()) for box in items)
    return shares_item and any(map(leads_away, _links_of(link)[:1]))


def _links_of(paragraph: Paragraph) -> list[Element]:
    return list(islice(paragraph.block.iter("a"), 3)) or list(islice(paragraph.block.iterancestors("a"), 1))


def _is_label(text: str, may_be_story: bool = False) -> bool:
    """On a page that has little else, the links under "Most popular" are what it says."""
    return len(text) < 60 and bool(_MENU_LABEL.match(text) or (not may_be_story and TEASER_LABEL.fullmatch(text)))


def _is_short_link(paragraph: Paragraph) -> bool:
    if not paragraph.only_links or paragraph.block.tag in ("h1", "tr"):
        return False
    return len(paragraph.text) <= 100 and not ends_sentence(paragraph.text)


def _list_of(paragraph: Paragraph) -> Element:
    """The outermost list around it. Paragraphs in a row count as the list of their parent."""
    outer = list(islice(paragraph.block.iterancestors(), 6))
    lists = [element for element in outer if element.tag in _LISTS]
    if lists:
        return lists[-1]
    return paragraph.block if paragraph.block.tag in HEADINGS or not outer else outer[0]


def _is_given(
    items: list[Paragraph], holder: Element, before: Paragraph, in_story: bool, is_long: bool, is_expected: bool
) -> bool:
    """A list `is_expected` if it is numbered, between two of the story's sentences, or nearly all of the page."""
    links = [link for item in items[:3] for link in _links_of(item)]
    is_under_heading = before.block.tag in HEADINGS
    around = [holder, *islice(holder.iterancestors(), 2 if is_under_heading else 1)]
    is_beside = before.block in around or before.block.getparent() in around
    if holder.tag in HEADINGS:
        links_to_itself = not any(map(leads_away, links))
        return in_story and (links_to_itself or not is_long or (is_beside and not before.only_links))
    if not any(map(leads_away, links)) or any(_is_label(item.text) for item in items):  # contents, or buttons
        return False
    if _MENU_NAME.search(holder.get("class", "")[:200].lower()):
        return False
    # Where the story is long enough to tell, what it gives stands among its own paragraphs.
    is_inside = in_story and (is_beside or not is_long)
    if before.text.endswith(":") or holder.tag == "dl":
        return is_inside or (is_beside and not is_long)
    is_marked_list = holder.tag in _LISTS
    is_list = len(links) > 1 or (is_marked_list and (is_under_heading or is_expected))
    has_phrases = sum(len(item.text.split()) for item in items) >= 2 * max(len(items), len(links))  # unlike tags
    is_section = is_under_heading and before.block.getparent() is holder.getparent() and before.block.tag != "h1"
    is_led_in = before.is_sentence() or is_under_heading or before.only_links or not is_long
    return is_inside and is_led_in and is_list and (has_phrases or (is_marked_list and (is_expected or is_section)))
