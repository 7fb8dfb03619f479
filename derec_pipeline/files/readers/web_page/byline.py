"""The date in a web page's byline, for a page that states none in its head."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from ....inference.sentences import unwrap
from .details import OWN_TYPE, first_date
from .text import BLOCKS, HEADINGS, Paragraph
from .tree import Element

_PUBLISHED_CLASS = re.compile(r"publish|pub-?date|posted|(entry|post|article)[-_]+date", re.IGNORECASE)
_CHANGED = re.compile(r"updat|modif|edited|revised|reviewed|©|copyright", re.IGNORECASE)
_SAYS_PUBLISHED = re.compile(r"\b(published|posted|issued|filed|released)( on| at)?\W*$", re.IGNORECASE)
_PUBLISHED_LINE = re.compile(r"(?:First published|Published|Posted)(?: on)?:? (.{8,40}?)\.?")
_WRITTEN_DAY = re.compile(
    r"(?:\b\d\d?(?:st|nd|rd|th)? [A-Z][a-z]{2,8}\.?|[A-Z][a-z]{2,8}\.? \d\d?(?:st|nd|rd|th)?),? \d{4}\b"
    r"|\b(?:\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})\b"
)
_DATE_CLASS = re.compile(r"(?<!\S)(?:(?:entry|post|article|story)[-_]+)?(?:date(?:line)?|datum|meta|byline)(?!\S)")
_BYLINE_WORDS = re.compile(
    r"by|on|at|in|and|ago|min(ute)?s?|read|comments?|[ap]m|last|updated|staff|reporter|correspondent|editor|writer"
)
_MAX_STAMPS = 200
_MAX_LINE_CHARS = 200


class Stamp(NamedTuple):
    """A date in the page's body, which may be the article's or that of something else."""

    date: str
    element: Element
    line: Element
    says_published: bool
    in_articles_footer: bool


def find_stamps(page: Element) -> list[Stamp]:
    """The dates that are marked up as such and stand in a byline, or on their own."""
    stamps = []
    for element in page.xpath("descendant::*[self::time or @itemprop='datePublished']")[:_MAX_STAMPS]:
        ancestors = list(islice(element.iterancestors(), 30))
        line = next((block for block in [element, *ancestors] if block.tag in BLOCKS), element)
        scope = next((outer.get("itemtype") for outer in ancestors if outer.get("itemtype")), "Article")
        if not OWN_TYPE.search(scope[:200]) or any(outer.tag in ("blockquote", "figure") for outer in ancestors):
            continue
        names = " ".join(e.get(key, "")[:200] for e in (element, ancestors[0]) for key in ("class", "itemprop"))
        before, after = _around(element, line)
        says_published = bool(
            element.get("itemprop") == "datePublished"
            or element.get("pubdate") is not None
            or _PUBLISHED_CLASS.search(element.get("class", "")[:200])
            or (_SAYS_PUBLISHED.search(before) and _is_byline(_SAYS_PUBLISHED.sub("", before), after))
        )
        shown = "".join(islice(element.itertext(), 20))[:100]
        is_change = _CHANGED.search(f"{before[-25:]} {shown}") or (_CHANGED.search(names) and "publish" not in names)
        is_bare = line.tag not in ("tr", "dt", *HEADINGS) and _is_byline(before, after)
        date = first_date([element.get("datetime"), element.get("content"), shown])
        if date and _is_shown_day(date, shown) and not is_change and (says_published or is_bare):
            tags = [outer.tag for outer in ancestors if outer.tag in ("footer", "article", "aside")]
            in_footer = tags == ["footer", "article"] and _heads_its_article(element)
            stamps.append(Stamp(date, element, line, says_published, in_footer))
    return stamps


def _is_shown_day(date: str, shown: str) -> bool:
    """Some sites put the time at which the page was made into the attribute. Time zones may differ by a day."""
    if len(date) < 10:
        return False
    numbers = [int(number) for number in re.findall(r"\d+", shown)]
    is_written_out = len(numbers) > 1 and max(numbers) > 1_000
    return not is_written_out or any(abs(number - int(date[8:10])) <= 1 for number in numbers)


def _heads_its_article(element: Element) -> bool:
    return next(next(element.iterancestors("article")).iter("h1"), None) is not None


def _around(element: Element, line: Element) -> tuple[str, str]:
    """The words before and after it in its line."""
    sides = []
    for preceding in (True, False):
        parts: list[str] = []
        inner = element
        while inner is not line and len(parts) < 50:
            parts += [] if preceding else [inner.tail or ""]
            for sibling in islice(inner.itersiblings(preceding=preceding), 20):
                parts += [sibling.tail or ""] if preceding else []
                if sibling.tag in BLOCKS:
                    break
                parts.append("" if sibling.tag == "time" and not preceding else _start_of(sibling))
                parts += [] if preceding else [sibling.tail or ""]
            else:
                parts += [inner.getparent().text or ""] if preceding else []
            inner = inner.getparent()
        sides.append(unwrap(" ".join(part[:1_000] for part in (reversed(parts) if preceding else parts))))
    return sides[0], sides[1]


def _start_of(element: Element) -> str:
    return " ".join(islice(element.itertext(), 10))


def _is_byline(before: str, after: str) -> bool:
    """Names and a few usual words, unlike "Next meeting:" or a sentence that mentions the date."""
    if len(before) + len(after) > _MAX_LINE_CHARS or after.startswith(":"):
        return False
    is_credit = re.search(r"\b[Bb]y [A-Z]", before)
    is_label = before.endswith(":") or (before[-1:].isalpha() and not is_credit)
    if is_label and not re.fullmatch(r"(?i)date:?", before):
        return False
    is_set_off = is_credit and before.endswith(("·", "|", "•", "–", "—"))
    words = re.findall(r"\b[a-z]{2,}\b", after if is_set_off else f"{before} {after}")
    return all(map(_BYLINE_WORDS.fullmatch, words))


def own_date(stamps: list[Stamp], root: Element, paragraphs: list[Paragraph], headline: Element | None) -> str | None:
    """The one date that is left with the story, once its teasers and comments are gone."""
    top = next((number for number, paragraph in enumerate(paragraphs) if paragraph.block is headline), None)
    first = paragraphs[top or 0].block if paragraphs else root
    story = next((outer for outer in [first, *first.iterancestors()] if outer.tag == "article"), None)
    if story is None and top is None:  # a date above the headline, outside an article, may be the masthead's
        near = []
    else:
        near = paragraphs[max((top or 0) - 2 * (story is not None), 0) : (top or 0) + 4]
    lines = {paragraph.block for paragraph in near}
    own = [stamp for stamp in stamps if stamp.in_articles_footer or root in stamp.element.iterancestors()]
    by_headline = [stamp for stamp in own if stamp.in_articles_footer or stamp.line in lines]
    chosen = [stamp for stamp in own if stamp.says_published and (stamp in by_headline or _is_in(stamp, story))]
    chosen = chosen or (by_headline if _has_one_day(own) else [])
    if chosen:
        return chosen[0].date if _has_one_day(chosen) else None
    written = filter(None, (_PUBLISHED_LINE.fullmatch(paragraph.text) for paragraph in near))
    tops = [top] if top is not None else [n for n, paragraph in enumerate(paragraphs) if paragraph.block.tag == "h1"]
    below = paragraphs[tops[0] : tops[0] + 7] if len(tops) == 1 else []
    return first_date(line[1] for line in written) or first_date(_written_days(below))


def _written_days(paragraphs: list[Paragraph]) -> Iterator[str]:
    """The days in bylines with no markup for them, just below the headline."""
    for above, line in pairwise(paragraphs):
        day = _WRITTEN_DAY.search(line.text) if len(line.text) <= _MAX_LINE_CHARS else None
        if day is None or line.block.tag in ("tr", *HEADINGS):
            continue
        label = above.text if above.block.tag == "dt" else ""
        before = f"{label} {line.text[: day.start()]}".strip()
        is_own = re.match(r"[Bb]y [A-Z]", before) or _SAYS_PUBLISHED.search(before)
        is_own = is_own or _DATE_CLASS.search(line.block.get("class", "")[:200])
        after = line.text[day.end() :]
        if is_own and not _CHANGED.search(before) and _is_byline(_SAYS_PUBLISHED.sub("", before).strip(), after):
            yield day[0]


def _is_in(stamp: Stamp, story: Element | None) -> bool:
    """In the story itself, and not in an article within it. Where none is marked, only a meta tag is trusted."""
    holder = next(stamp.element.iterancestors("article"), None)
    return holder is story and (story is not None or stamp.element.tag == "meta")


def _has_one_day(stamps: list[Stamp]) -> bool:
    return len({stamp.date[:10] for stamp in stamps}) == 1
