"""The date, author, site and address that a web page states for itself. No date is better than a wrong one."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from ....inference.errors import InputError
from ....inference.sentences import unwrap
from ..written_dates import written_date
from .tree import Element

# The names of meta tags, by their letters, the most exact first.
_PUBLISHED = (
    *("articlepublishedtime", "ogarticlepublishedtime", "ogpublishedtime", "articlepublished", "datepublished"),
    *("citationpublicationdate", "citationdate", "dctermsissued", "dcdateissued", "originalpublicationdate"),
    *("publicationdate", "publisheddate", "publishedtime", "publishedat", "publishdate", "pubdate", "ogpubdate"),
    *("parselypubdate", "sailthrudate"),
)
_DATED = ("dctermsdate", "dcdate", "date", "dctermscreated", "dcdatecreated")
OWN_TYPE = re.compile(r"(Article|Posting|Report|Page|Review|Recipe)\b")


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
    date = first_date([*dates, *map(tags.get, _DATED)])
    return date, {key: value for key, value in fields.items() if value}


def _own_record(page: Element, title: str) -> dict[str, Any]:
    """The JSON-LD about this page. Records nested in another describe its teasers, its comments or its subject."""
    scripts = (script.text or "" for script in page.iter("script") if "ld+json" in script.get("type", ""))
    records: list[dict[str, Any]] = []
    for script in islice(scripts, 10):
        with suppress(ValueError, RecursionError):
            records += _top_records(json.loads(script, strict=False) if len(script) < 300_000 else None)
    records = [record for record in records if OWN_TYPE.search(str(record.get("@type")))]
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


def first_date(values: Iterable[object]) -> str | None:
    for value in values:
        if isinstance(value, str) and len(value) < 100:
            with suppress(InputError):
                date = written_date(value)
                if date >= "1000" and not date.startswith("1970-01-01"):  # what programs write for no date
                    return date
    return None
