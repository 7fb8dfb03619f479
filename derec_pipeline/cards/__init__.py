"""Cards for the Hub: a YAML header, and prose from one of the templates here."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import yaml

from ..inference.batching import items_of
from ..inference.errors import InputError, first_line
from ..inference.hub import CARD_NAME as CARD_NAME
from ..inference.languages import ENGLISH

OWN_NOTES = "<!-- DeReC writes the text above again each time. What you add below is kept. -->"
_FRONT_MATTER = re.compile(r"---[^\S\n]*\n(.*?)\n---[^\S\n]*(?:\n|$)", re.DOTALL)


def split_card(text: str) -> tuple[dict[str, Any], str]:
    found = _FRONT_MATTER.match(text)
    header = found and yaml.safe_load(found[1])
    return (header, text[found.end() :]) if found and isinstance(header, dict) else ({}, text)


def earlier_cards(folder: Path | None, published: str) -> tuple[dict[str, Any], str]:
    """The header keys and the user's own words of the card on the Hub and of the one in `folder`, whose keys win."""
    path = folder and folder / CARD_NAME
    header: dict[str, Any] = {}
    notes = ""
    for text in (published, path.read_text(encoding="utf-8-sig", errors="replace") if path and path.is_file() else ""):
        try:
            card_header, body = split_card(text)
        except yaml.YAMLError as error:
            raise InputError(f"The header of a {CARD_NAME} is not YAML ({first_line(error)}): mend it.") from None
        header |= card_header
        added = body.rpartition(OWN_NOTES)[2].strip()
        if notes in added:
            notes = added
        elif added not in notes:
            notes = f"{notes}\n\n{added}"
    return header, OWN_NOTES + (f"\n\n{notes}\n" if notes else "\n")


def with_languages(header: Mapping[str, Any], languages: Iterable[str]) -> dict[str, Any]:
    """The header, with these among its languages. English is only the default, so it yields to what the header says."""
    chosen = list(languages)
    if set(chosen) <= {ENGLISH}:
        return {**header, "language": header.get("language") or [ENGLISH]}
    return {**header, "language": list(dict.fromkeys([*items_of(header.get("language") or []), *chosen]))}


def card_text(
    header: Mapping[str, object], template: str, context: Mapping[str, object], earlier_body: str = ""
) -> str:
    """The user's own notes are carried over from the earlier card."""
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"code": _code, "number": "{:,}".format, "quoted": partial(json.dumps, ensure_ascii=False)}
    prose = environment.get_template(f"{template}.md").render(context)
    notes = earlier_body.rpartition(OWN_NOTES)[2] if OWN_NOTES in earlier_body else "\n"
    # Through JSON, so that no two entries share an object and YAML needs no aliases.
    plain = json.loads(json.dumps(header, default=str))
    return f"---\n{yaml.safe_dump(plain, sort_keys=False, width=10**9)}---\n{prose}\n\n{OWN_NOTES}{notes}"


def _code(value: object) -> str:
    """Users' text as a code span on one line, which neither Markdown nor a table reads as markup."""
    # A file's name may hold bytes that are not UTF-8.
    text = json.dumps(str(value), ensure_ascii=False).encode(errors="replace").decode()
    text = text if str(value) != str(value).strip() or value == "" else text[1:-1]
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{text}{padding}{fence}".replace("|", "\\|")
