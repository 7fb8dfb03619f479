"""The date, author, site and address that a web page states for itself. No date is better than a wrong one."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from ...inference.errors import InputError
from ...inference.sentences import unwrap
from .web_text import BLOCKS, HEADINGS, Paragraph
from .web_tree import Element
from .written_dates import written_date

# The names of meta tags, by their letters, the most exact first.
_PUBLISHED = (
    *("articlepublishedtime", "ogarticlepublishedtime", "ogpublishedtime", "articlepublished", "datepublished"),
    *("citationpublicationdate", "citationdate", "dctermsissued", "dcdateissued", "originalpublicationdate"),
    *("publicationdate", "publisheddate", "publishedtime", "publishedat", "publishdate", "pubdate", "ogpubdate"),
    *("parselypubdate", "sailthrudate"),
)
_DATED = ("dctermsdate", "dcdate", "date", "dctermscreated", "dcdatecreated")
_OWN_TYPE = re.compile(r"(Article|Posting|Report|Page|Review|Recipe)\b")
_PUBLISHED_CLASS = re.compile(r"publish|pub-?date|posted|(entry|post|article)[-_]+date", re.IGNORECASE)
_CHANGED = re.compile(r"updat|modif|edited|revised|reviewed|©|copyright", re.IGNORECASE)
_SAYS_PUBLISHED = re.compile(r"\b(published|posted|issued|filed|released)( on| at)?\W*$", re.IGNORECASE)
_PUBLISHED_LINE = re.compile(r"(?:First published|Published|Posted)(?: on)?:? (.{8,40}?)\.?")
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


def stated_details(page: Element, title: str) -> tuple[str | None, dict[str, object]]:
    """The date and the metadata in its meta tags and its JSON-LD."""
    tags: dict[str, str] = {}
    for meta in islice(page.iter("meta"), 1_000):
        names = [meta.get("property"), meta.get("name")]
        if meta.getparent().tag == "head":  # in the body, an itemprop may describe a teaser
            names.append(meta.get("itemprop"))
        for name in filter(None, names):
            tags.setdefault(re.sub("[^a-z]", "", name[:100].lower()), meta.get("content", ""))
    record = _own_record(page, title)
    dates = [*map(tags.get, _PUBLISHED), record.get("datePublished")]
    canonical = next((link.get("href") for link in page.iter("link") if link.get("rel") == "canonical"), None)
    fields = {
        "author": _name(record.get("author")) or _name(tags.get("author")) or _name(tags.get("articleauthor")),
        "site": _name(tags.get("ogsitename")) or _name(record.get("publisher")),
        "url": next((url for url in (canonical, tags.get("ogurl")) if url and _is_address(url)), None),
    }
    date = _first_date([*dates, *map(tags.get, _DATED)])
    return date, {key: value for key, value in fields.items() if value}


def _own_record(page: Element, title: str) -> dict[str, Any]:
    """The JSON-LD about this page. Records nested in another describe its teasers, its comments or its subject."""
    scripts = (script.text or "" for script in page.iter("script") if "ld+json" in script.get("type", ""))
    records: list[dict[str, Any]] = []
    for script in islice(scripts, 10):
        with suppress(ValueError, RecursionError):
            records += _top_records(json.loads(script, strict=False) if len(script) < 300_000 else None)
    records = [record for record in records if _OWN_TYPE.search(str(record.get("@type")))]
    stories = [record for record in records if "Page" not in str(record["@type"])] or records
    if len({str(record.get("datePublished")) for record in stories}) > 1:
        stories = [record for record in stories if _is_titled(record, title)]
    return stories[0] if stories else {}


def _is_titled(record: dict[str, Any], title: str) -> bool:
    headline = _name(record.get("headline") or record.get("name"))
    return isinstance(headline, str) and headline in title


def _top_records(value: object) -> Iterator[dict[str, Any]]:
    for record in value if isinstance(value, list) else [value]:
        if isinstance(record, dict):
            yield record
            yield from _top_records(record.get("@graph"))
            if isinstance(record.get("mainEntity"), dict):
                yield record["mainEntity"]


def _name(value: object) -> str | list[str] | None:
    values = value[:20] if isinstance(value, list) else [value]
    given = (item.get("name") if isinstance(item, dict) else item for item in values)
    names = [unwrap(name[:200]) for name in given if isinstance(name, str) and name.strip() and not _is_address(name)]
    return names[0] if len(names) == 1 else names or None


def _is_address(text: str) -> bool:
    return text.startswith(("http://", "https://")) and len(text) <= 2_000


def _first_date(values: Iterable[object]) -> str | None:
    for value in values:
        if isinstance(value, str) and len(value) < 100:
            with suppress(InputError):
                date = written_date(value)
                if date >= "1000" and not date.startswith("1970-01-01"):  # what programs write for no date
                    return date
    return None


def find_stamps(page: Element) -> list[Stamp]:
    """The dates that are marked up as such and stand in a byline, or on their own."""
    stamps = []
    for element in page.xpath("descendant::*[self::time or @itemprop='datePublished']")[:_MAX_STAMPS]:
        ancestors = list(islice(element.iterancestors(), 30))
        line = next((block for block in [element, *ancestors] if block.tag in BLOCKS), element)
        scope = next((outer.get("itemtype") for outer in ancestors if outer.get("itemtype")), "Article")
        if not _OWN_TYPE.search(scope[:200]) or any(outer.tag in ("blockquote", "figure") for outer in ancestors):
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
        date = _first_date([element.get("datetime"), element.get("content"), shown])
        if date and len(date) >= 10 and not is_change and (says_published or is_bare):
            tags = [outer.tag for outer in ancestors if outer.tag in ("footer", "article", "aside")]
            in_footer = tags == ["footer", "article"] and _heads_its_article(element)
            stamps.append(Stamp(date, element, line, says_published, in_footer))
    return stamps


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


def own_date(
    stamps: list[Stamp], article: Element, paragraphs: list[Paragraph], headline: Element | None
) -> str | None:
    """The one date that is left in the article, once its teasers and comments are gone."""
    own = [stamp for stamp in stamps if stamp.in_articles_footer or article in stamp.element.iterancestors()]
    chosen = [stamp for stamp in own if stamp.says_published]
    top = next((number for number, paragraph in enumerate(paragraphs) if paragraph.block is headline), 0)
    near = paragraphs[max(top - 2, 0) : top + 4]
    if not chosen and len({stamp.date[:10] for stamp in own}) == 1:
        # A date that does not say what it is must stand by the headline.
        lines = {paragraph.block for paragraph in near}
        chosen = [stamp for stamp in own if stamp.in_articles_footer or stamp.line in lines]
    if not chosen:
        written = filter(None, (_PUBLISHED_LINE.fullmatch(paragraph.text) for paragraph in near))
        return _first_date(line[1] for line in written)
    return chosen[0].date if len({stamp.date[:10] for stamp in chosen}) == 1 else None
