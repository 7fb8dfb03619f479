"""The boxes on a web page that advertise other stories."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice

from ..article import ends_sentence
from .text import HEADINGS, Lengths, sentences_outside
from .tree import Element, text_of

_STORIES = r"(stories|articles?|news|posts|headlines|coverage|reads|content|videos)"
TEASER_LABEL = re.compile(
    rf"\W*((more|other|related|latest|recent|top|popular|trending|recommended|similar|featured|sponsored|promoted)"
    rf"( \w+)? {_STORIES}( from .{{1,40}})?|more (from|in|on) .{{1,40}}|more (like this|to read|for you)"
    r"|(you|readers) (may|might|will|could)?( ?also)? ?(like|enjoy|read|be interested in|have missed)d?"
    r"|most (read|popular|viewed|shared|commented)|(also )?read (more|next|also|this next)|also (read|in .{1,30})"
    r"|(what to )?read next|up next|(next|previous) (story|article|post)|keep reading|don.t miss|editor.?s.? picks?"
    r"|related|recommended( for you)?|trending( now)?|in other news|elsewhere [io]n .{1,30}|(from )?around the web"
    rf"|you (may|might)( also)? like (these|this)( {_STORIES})?|in case you missed it|(also on|latest from) .{{1,30}}"
    r"|(most \w+|popular|trending) (today|this week|this month|right now)|more to explore)\W*",
    re.IGNORECASE,
)
_TEASER_NAME = re.compile(
    r"teaser|recommend|recirc|trending|popular|outbrain|taboola|(most|also)[-_]*read|read[-_]*(next|more|also)"
    rf"|(more|other|latest|recent|top|next)[-_ ]*({_STORIES}|from|story)|up[-_]*next|also[-_]*like",
    re.IGNORECASE,
)
_CARD_NAME = re.compile(r"card|tile|teaser", re.IGNORECASE)
_READ_ON = re.compile(r"\W*((read )?more|continue reading|(read (the )?)?full story)\W*", re.IGNORECASE)
_BLURB_AFTER_LINK = re.compile(r"\s*([-–—:]\s|[A-Z]|$)")
_HOST = re.compile(r"(?:https?:)?//(?:www\.)?([^/]*)")
_MAX_BLURB_CHARS = 400
_MIN_STORY_CHARS = 80
_MAX_LABELS, _MAX_LABEL_CHARS = 500, 60


def find_teasers(page: Element, lengths: Lengths, headline: Element | None) -> list[Element]:
    """None are found on a page without a story of its own, such as a front page: there they are all that it says."""
    above_headline = {headline, *headline.iterancestors()} if headline is not None else {page}
    cards = _cards(page, lengths, above_headline)
    blocks = [*_labelled(page, lengths, above_headline, cards), *_named(page, lengths, above_headline, cards)]
    blocks += [card for card in cards if _opens_with_label(card)]
    blocks += [] if headline is None else _after_article(page, lengths, headline)
    if not cards and not blocks:
        return []
    story = sentences_outside(page, {*cards, *blocks}, lengths.prose)
    story_chars = sum(lengths.prose[paragraph] for paragraph in story)
    if not story:
        return []

    # Boxes that are not labelled may be the items of the story itself, as in "The five best walks".
    holder = common_ancestor([*story, *([] if headline is None else [headline])])
    marked = next((outer for outer in [holder, *holder.iterancestors()] if outer.tag == "article"), None)
    if marked is None and story_chars < _MIN_STORY_CHARS:
        return []
    inside = set((holder if marked is None else marked).iter())
    has_blurbs = any(lengths.prose[block] >= _MAX_LABEL_CHARS for block in blocks if block in inside)
    if story_chars < _MIN_STORY_CHARS and not has_blurbs:  # so short a text only leads in to its list of links
        blocks = [block for block in blocks if block not in inside]
    if text_of(story[-1]).rstrip().endswith(":"):
        return blocks
    if marked is None:  # a story's items link to other sites, and teasers to this one
        site = ("", _own_host(page))
        cards = {card for card in cards if _host(_first_address(card)) in site}
    outside = [card for card in cards if card not in inside]
    if marked is not None or (len(story) > 1 and sum(lengths.prose[card] for card in outside) < 2 * story_chars):
        blocks += outside
    after = set(islice(dropwhile(lambda element: element is not story[-1], page.iter()), 1, None))
    appended = cards & inside & after if len(story) > 1 else set()
    articles = [card for card in appended if card.tag == "article"]
    if sum(lengths.prose[card] for card in articles) < 2 * story_chars:
        blocks += articles
    # Mere cards may be a list that the story leads up to, so it must be the longer of the two.
    tiles = [card for card in appended if card.tag == "a" or (marked is None and _is_named_card(card))]
    if sum(lengths.text[card] for card in tiles) < story_chars:
        blocks += tiles
    return blocks + _emptied(blocks, lengths, above_headline)


def _opens_with_label(card: Element) -> bool:
    """Other labels, such as "Recommended", may be a badge on one of the story's own items."""
    first = next(filter(None, map(str.strip, islice(card.itertext(), 10))), "")
    return card.tag == "div" and first.lower().rstrip(":") in ("also read", "read also", "read next", "related")


def _after_article(page: Element, lengths: Lengths, headline: Element) -> list[Element]:
    """Where the story is marked and complete, rows of headlines on the same site need neither a name nor a label."""
    article = next(headline.iterancestors("article"), None)
    if article is None:
        return []
    site = ("", _own_host(page))
    found = []
    for box in islice((after for outer in [article, *article.iterancestors()] for after in outer.itersiblings()), 20):
        links = [link for link in islice(box.iter("a"), 50) if lengths.text[link] > 15 and _is_headline(link)]
        stories = {link.get("href") for link in links if _host(link.get("href")) in site}
        count = sum(not address.endswith(".pdf") for address in stories)
        if count < 2 or lengths.prose[box] > _MAX_BLURB_CHARS * count or box.xpath("descendant-or-self::table"):
            continue
        if len(sentences_outside(box, set(), lengths.prose)) <= count:
            found.append(box)
    return found if found and len(sentences_outside(article, set(), lengths.prose)) > 2 else []


def _own_host(page: Element) -> str:
    return _host(next((link.get("href", "") for link in page.iter("link") if link.get("rel") == "canonical"), ""))


def _is_headline(link: Element) -> bool:
    """It leads to another page, and is not a few words of a sentence."""
    is_in_sentence = _ends_as_sentence(link.getparent()) and (link.tail or "").strip()
    return leads_away(link) and (not is_in_sentence or _opens_blurb(link))


def _opens_blurb(link: Element) -> bool:
    line = link.getparent()
    return line[0] is link and not (line.text or "").strip() and bool(_BLURB_AFTER_LINK.match(link.tail or ""))


def _ends_as_sentence(line: Element) -> bool:
    """By the text after its last link or other markup."""
    return len(line) > 0 and ends_sentence((line[-1].tail or "").rstrip())


def _first_address(card: Element) -> str:
    return str(next(link.get("href") for link in card.iter("a") if leads_away(link)))


def _host(address: str) -> str:
    found = _HOST.match(address)
    return found[1] if found else ""


def _emptied(teasers: list[Element], lengths: Lengths, above_headline: set[Element]) -> list[Element]:
    """The boxes that have only a heading left without them."""
    left: dict[Element, int] = {}
    for teaser in set(teasers):
        for box in islice(teaser.iterancestors(), 2):
            left[box] = left.get(box, lengths.text[box]) - lengths.text[teaser]
    boxes = (box for box in left if box not in above_headline and 0 < left[box] < 60)
    return [box for box in boxes if box[0].tag in HEADINGS and lengths.text[box[0]] == left[box]]


def common_ancestor(elements: list[Element]) -> Element:
    path = [elements[0], *elements[0].iterancestors()]
    heights = {element: height for height, element in enumerate(path)}
    highest = 0
    for element in elements:
        climbed = []
        while element not in heights:
            climbed.append(element)
            element = element.getparent()
        heights.update(dict.fromkeys(climbed, heights[element]))
        highest = max(highest, heights[element])
    return path[highest]


def leads_away(link: Element) -> bool:
    """A bare "#" names no place on the page: it stands in for an address that a script supplies."""
    address = link.get("href")
    return address == "#" or (address is not None and not address.startswith(("#", "mailto:")))


def _cards(page: Element, lengths: Lengths, above_headline: set[Element]) -> set[Element]:
    """Boxes with a headline and a blurb, and a link on the headline or on "Read more"."""
    cards: set[Element] = set()
    for link in page.iter("a"):
        if _READ_ON.fullmatch((link.text or "")[:50]) and leads_away(link):
            boxes = (box for box in islice(link.iterancestors(), 2) if box not in above_headline)
            cards.update(islice((box for box in boxes if _is_headed_blurb(box, lengths)), 1))
        if lengths.text[link] < 8 or not leads_away(link):
            continue
        first = next((inner for inner in islice(link.iter(), 20) if inner.tag in ("p", *HEADINGS)), link)
        if 0 < lengths.text[first] < lengths.text[link] <= _MAX_BLURB_CHARS and link not in above_headline:
            cards.add(link)  # it holds both
        line = link
        while lengths.text.get(line.getparent()) == lengths.text[link] and line.tag not in HEADINGS:
            line = line.getparent()
        box = line.getparent()
        if box is None or box in above_headline or box.tag not in ("article", "div", "li", "section", "header"):
            continue
        box = box.getparent() if box.tag == "header" else box
        is_heading = line.tag in HEADINGS or any(inner.tag in HEADINGS for inner in islice(line.iter(), 10))
        in_sentence = line is link and any(text and text.strip() for text in (box.text, link.tail))
        is_box = box.tag == "article" or _is_named_card(box)
        if (
            (is_heading or (is_box and not in_sentence))
            and box not in above_headline
            and lengths.prose[box] <= _MAX_BLURB_CHARS
        ):
            cards.add(box)
    return cards


def _is_headed_blurb(box: Element, lengths: Lengths) -> bool:
    return lengths.text[box] <= _MAX_BLURB_CHARS and any(inner.tag in HEADINGS for inner in islice(box.iter(), 10))


def _is_named_card(box: Element) -> bool:
    return bool(_CARD_NAME.search(box.get("class", "")[:200]))


def _labelled(page: Element, lengths: Lengths, above_headline: set[Element], cards: set[Element]) -> Iterator[Element]:
    """What stands under a heading such as "More stories", with that heading."""
    labels = 0
    for heading in page.iter(*HEADINGS[1:], "p", "div", "header"):
        is_short = 6 < (lengths.prose[heading] or lengths.text[heading]) < _MAX_LABEL_CHARS
        is_short = is_short and heading not in above_headline and len(heading) < 4 and lengths.text[heading] < 200
        if not is_short or not any(TEASER_LABEL.fullmatch(text.strip()) for text in _first_texts(heading)):
            continue
        labels += 1
        if labels > _MAX_LABELS:
            return
        if lengths.prose[heading] == 0 and heading.tag not in HEADINGS:  # a link that says "Read more"
            continue
        if heading.tag == "p" and lengths.prose[heading] < min(25, lengths.text[heading]):  # "Read more:" and a link
            yield heading
            continue
        if lengths.text[heading] >= _MAX_LABEL_CHARS:
            continue
        if lengths.text.get(heading.getparent()) == lengths.text[heading]:
            heading = heading.getparent()
        following: list[Element] = []
        for sibling in islice(heading.itersiblings(), 40):
            is_next_section = sibling.tag in HEADINGS and sibling.tag <= heading.tag and lengths.prose[sibling]
            is_blurb = following and following[-1].tag in HEADINGS and lengths.prose[sibling] <= _MAX_BLURB_CHARS
            if sibling in above_headline or is_next_section:
                break
            if lengths.text[sibling] and not (is_blurb or sibling in cards or _is_advertising(sibling, lengths)):
                break
            following.append(sibling)
        if any(lengths.text[sibling] for sibling in following):
            yield from [heading, *following]


def _first_texts(element: Element) -> Iterable[str]:
    return islice(element.itertext(), 4) if len(element) else [element.text]


def _is_advertising(element: Element, lengths: Lengths) -> bool:
    """It has other articles or links to other pages, and little to say of each."""
    if element.tag == "p":
        link = element.find("a")
        if link is not None and leads_away(link) and _opens_blurb(link):
            return lengths.prose[element] < _MAX_BLURB_CHARS
        return lengths.prose[element] < 20 and not _ends_as_sentence(element)
    articles = sum(1 for _ in islice(element.iter("article"), 50))
    if articles and lengths.prose[element] <= _MAX_BLURB_CHARS * articles:
        return True
    links = [link for link in islice(element.iter("a"), 50) if lengths.text[link] and _is_headline(link)]
    linked = lengths.text[element] - lengths.prose[element]
    return (
        bool(links) and lengths.prose[element] <= _MAX_BLURB_CHARS * len(links) and 20 * linked > lengths.prose[element]
    )


def _named(page: Element, lengths: Lengths, above_headline: set[Element], cards: set[Element]) -> Iterator[Element]:
    """A name is not enough, since a story's opening lines are called its teaser too."""
    for element in page.iter("div", "section", "article", "ul", "ol", "li"):
        names = element.get("class", "")[:200] + (element.get("id", "")[:100] if element.tag != "section" else "")
        names += element.get("aria-label", "")[:100]
        is_named = names and _TEASER_NAME.search(names) and element not in above_headline
        if is_named and (element in cards or _has_linked_lines(element, lengths)):
            yield element


def _has_linked_lines(element: Element, lengths: Lengths) -> bool:
    lines = (link.getparent() for link in islice(element.iter("a"), 10) if lengths.text[link])
    return any(line.tag != "p" or not lengths.prose[line] for line in lines) and _is_advertising(element, lengths)
