"""A web page's menus, sidebars and the like, known by their tags, roles and names."""

import re
from functools import lru_cache
from itertools import islice

from .text import BLOCKS, HEADINGS, lengths_in, sentences_outside
from .tree import Element

_FURNITURE = re.compile(
    r"(?<![a-z])(ads?|advert\w*|aside|banner|breadcrumbs?|comments?|complementary|consent|contentinfo|cookies?|dialog"
    r"|footer|masthead|(main|sub|top)?(menus?|nav)|menubar|navbar|navigation|newsletter|promo|related|share(daddy)?"
    r"|sidebar|subscribe)(?![a-z])"
)
# Page builders put stories in these too, so only a short one is taken for a sidebar.
_SIDE_COLUMN = re.compile(
    r"(?<![a-z])(side[-_]?(bar|col(umn)?|panel)|(left|right|side)[-_]?(rail|nav|menu)|widget[-_]?area)"
)
_NEVER_A_WRAPPER = re.compile(
    r"^(aside|footer|nav) |^div +footer *$| comment( |$)| comments\b(?!-(enabled|open|on|closed))"
)
# Class names that describe the story or the layout around it.
_NO_SIGN = re.compile(
    r"(?<!\S)(tag|category|topic|section|has|with|no|is)[-_]\S*|\S*-(only|open|enabled)(?!\S)"
    r"|(market|vote)[-_]share|share[-_](price|capital)|related[-_](documents|files|downloads)"
)
_STORY_ASIDE = re.compile(r"(?<![a-z])(facts?|(fact|info)box|key-?points|callout|(foot)?notes?|tip|warning)(?![a-z])")
_MAY_BE_FURNITURE = (BLOCKS | {"td"}) - {"body", "main", "tr", *HEADINGS}
_LAYOUT = re.compile(r"layout|grid|(?<!\S)(wrap|container|content|page|main|body|story|article|post|col|row)")
_STORY_BODY = re.compile(r"(article|story|entry|post)[-_]*(body|content|text)|(?<!\S)story(?!\S)")
_MAIN_COLUMN = re.compile(r"(?<![a-z])(article|story|entry|post|main|content|primary)(?![a-z]|[-_]+(head|hero|top))")
_MIN_STORY_CHARS, _MAX_SIDE_COLUMN_CHARS = 60, 600
_MAY_SWALLOW = ("a", "aside", "button", "footer", "header", "nav", "noscript", "object", "select", "svg")
_MOST, _NEARLY_ALL = 0.5, 0.9  # of a page's prose
_STORY_TIMES_REST = 3  # in paragraphs
_MOST_TRIED = 10


def release_story(page: Element) -> None:
    """Make a plain box of a button, a menu or the like that holds the story, as one does whose end tag is lost."""
    boxes = [box for box in page.iter(*_MAY_SWALLOW) if len(box)]
    if not boxes:
        return
    marks = [*page.iter("h1", "main"), *page.xpath("descendant::*[@role='main' or @itemprop='articleBody']")]
    around_marks = {outer for mark in marks[:_MOST_TRIED] for outer in mark.iterancestors()}
    prose, text = lengths_in(page)
    least = max(_MIN_STORY_CHARS, _MOST * prose[page])
    for box in [box for box in boxes if (text if box.tag == "a" else prose)[box] > least][:_MOST_TRIED]:
        inside, outside = len(sentences_outside(box, set(), prose)), len(sentences_outside(page, {box}, prose))
        tells_most = inside >= _STORY_TIMES_REST * max(1, outside)
        if box in around_marks or (tells_most and not (marks and outside)):
            box.tag = "div"
            box.attrib.clear()


def find_furniture(page: Element, prose: dict[Element, int], title: str, headline: Element | None) -> list[Element]:
    """A wrapper that is named like furniture is spared if it holds the story."""
    named = [element for element in page.iter(*_MAY_BE_FURNITURE) if _is_furniture(element, prose)]
    above = [] if headline is None else list(headline.iterancestors())
    wrappers = {element for element in above if prose[element] > 2 * len(title)}
    most = (_NEARLY_ALL if wrappers else _MOST) * prose[page]
    possible = [e for e in named if prose[e] and not _NEVER_A_WRAPPER.search(f"{e.tag} {_names(e)}")]
    largest = max(named, key=prose.__getitem__, default=page)
    holds_most = headline is None and prose[largest] > max(_MIN_STORY_CHARS, most)
    if holds_most and not sentences_outside(page, {largest}, prose):
        wrappers.add(largest)  # whatever its name, the page says nothing else
    wrappers.update(element for element in possible if prose[element] >= most and not _is_beside_story(element, prose))
    marked = next((element for element in above if element.tag in ("article", "main")), None)
    furniture = [element for element in named if element not in wrappers]
    story = _wrapped_story(page, furniture, possible, prose, marked)
    if story is None and headline is not None:
        story = _wrapped_list(page, furniture, possible, prose)
    if story is not None:
        wrappers.update([story, *story.iterancestors()])
    for wrapper in wrappers.intersection(named):  # or its name would mislead trafilatura too
        wrapper.attrib.pop("class", None)
        wrapper.attrib.pop("id", None)
    return [element for element in named if element not in wrappers]


def _is_furniture(element: Element, prose: dict[Element, int]) -> bool:
    if not element.attrib:
        is_named = element.tag in ("aside", "footer", "nav")
    else:
        classes = element.get("class", "")[:1_000]
        # A section's id, such as "related-work" or "market-share", is made from its heading.
        name = "" if element.tag == "section" or "section" in classes.split() else element.get("id", "")[:200]
        names = f"{element.tag} {name} {element.get('role', '')[:200]} {classes}"
        is_named = _names_furniture(names, prose[element] < _MAX_SIDE_COLUMN_CHARS)
    return is_named and element.getparent().tag not in ("blockquote", "figure")  # its footer names the speaker


@lru_cache(maxsize=4_096)
def _names_furniture(names: str, is_short: bool) -> bool:
    words = _NO_SIGN.sub("", re.sub("(?<=[a-z])(?=[A-Z])", "-", names).lower())
    if words.startswith("td ") and not _SIDE_COLUMN.search(words):
        return False  # a cell named "share" or "comments" holds data
    if words.startswith("aside ") and _STORY_ASIDE.search(words):
        words = words.replace("aside", "")
    return bool(_FURNITURE.search(words) or (is_short and _SIDE_COLUMN.search(words)))


def _is_beside_story(box: Element, prose: dict[Element, int]) -> bool:
    """Whether it is a column of headed boxes next to a story, which may be far shorter."""
    heading = next(box.iter(*HEADINGS), None)
    if not _is_plainly_named(box) or heading is None or heading.tag == "h1":
        return False
    others = (other for other in box.getparent() if other is not box and other.find(".//h1") is not None)
    columns = (other for other in others if _MAIN_COLUMN.search(f"{other.tag} {_names(other)}".lower()))
    return any(sentences_outside(column, set(), prose) or len(column.findall(".//li")) > 4 for column in columns)


def _wrapped_story(
    page: Element, furniture: list[Element], possible: list[Element], prose: dict[Element, int], marked: Element | None
) -> Element | None:
    """The one of `possible` that says more than the page would without it, and shows a sign of being the story."""
    own = _own_prose(page, furniture, prose)
    candidates = sorted((e for e in possible if own.get(e, 0) >= _MIN_STORY_CHARS), key=own.__getitem__, reverse=True)
    if not candidates:
        return None
    candidates = sorted(candidates[:10], key=_is_plainly_named)
    for element in candidates:
        if any(part.tag == "main" or part.get("itemprop") == "articleBody" for part in _first_parts(element)):
            return element
    boxes = set(furniture)
    told = sentences_outside(page, boxes, prose)
    told_chars = sum(prose[paragraph] for paragraph in told)
    in_marked = set() if marked is None else set(marked.iter())
    told_in_marked = len(in_marked.intersection(told))
    for element in candidates[:3]:
        if element not in in_marked and told_in_marked > 1:
            continue
        has_sidebar = _holds_sidebar(element, boxes)
        has_sign = has_sidebar or any(_STORY_BODY.search(_names(part).lower()) for part in _first_parts(element))
        if _is_plainly_named(element):
            has_own_heading = next(element.iter(*HEADINGS), None) is not None
            is_all_that_is_told = not told and not _is_beside_story(element, prose)
            has_sign = has_sign or is_all_that_is_told or (len(told) < 2 and not told_in_marked and not has_own_heading)
        else:
            has_sign = has_sign or len(told) < 2 or bool(_LAYOUT.search(_names(element).lower()))
        says = own[element] if has_sidebar else sum(prose[p] for p in sentences_outside(element, boxes, prose))
        if has_sign and says > (told_chars / 2 if has_sidebar else told_chars):
            return element
    return None


def _wrapped_list(
    page: Element, furniture: list[Element], possible: list[Element], prose: dict[Element, int]
) -> Element | None:
    """A layout with a sidebar in it, on a page that says little else. A story made of links has no prose to weigh."""
    boxes = set(furniture)
    layouts = (e for e in possible[:20] if e in boxes and "sidebar" in _names(e).lower() and not _is_plainly_named(e))
    layout = next((element for element in layouts if _holds_sidebar(element, boxes)), None)
    return layout if layout is not None and len(sentences_outside(page, boxes, prose)) < 2 else None


def _holds_sidebar(element: Element, boxes: set[Element]) -> bool:
    return any(part in boxes and "side" in f"{part.tag} {_names(part)}".lower() for part in _first_parts(element)[1:])


def _first_parts(element: Element) -> list[Element]:
    return list(islice(element.iter("div", "section", "main", "aside", "article"), 200))


def _is_plainly_named(element: Element) -> bool:
    """As "sidebar" or "page__sidebar", and unlike "sidebar-left", which may describe a layout."""
    return any(_FURNITURE.fullmatch(name.rpartition("__")[2]) for name in _names(element).lower().split())


def _own_prose(page: Element, boxes: list[Element], prose: dict[Element, int]) -> dict[Element, int]:
    """For the page and each box, the prose that is in no box within it."""
    own = {box: prose[box] for box in [page, *boxes]}
    for box in filter(prose.get, boxes):
        own[next(outer for outer in box.iterancestors() if outer in own)] -= prose[box]
    return own


def _names(element: Element) -> str:
    return f"{element.get('id', '')[:200]} {element.get('class', '')[:1_000]}"
