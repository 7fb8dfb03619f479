"""The fields at the top of a Markdown document: YAML between lines of ---, or TOML between lines of +++."""

import re
import tomllib
from contextlib import suppress
from typing import Any

import yaml

from ....inference.dates import date_field
from ..article import Article

_YAML = re.compile(r"\s*+---[ \t]*\n(.{0,20000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_TOML = re.compile(r"\s*+\+\+\+[ \t]*\n(.{0,20000}?)\n\+\+\+[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"([\w-]+):(.*)")
_MAX_CHARS = 30_000  # with YAML's aliases written out


def split_front_matter(source: str) -> Article:
    """What the front matter states, with the Markdown that follows it as the text."""
    fields, rest = _fields(source)
    title = fields.pop("title" if "title" in fields else "Title", None)
    name = date_field(fields)
    date = None if name is None else str(fields.pop(name))
    return Article(rest, title if isinstance(title, str) else None, date=date, metadata=fields or None)


def _fields(source: str) -> tuple[dict[str, Any], str]:
    found = _YAML.match(source) or _TOML.match(source)
    if found:
        with suppress(yaml.YAMLError, ValueError, RecursionError):
            # In YAML every value stays a string, so that the country "no" and the version "1.10" stay what they are.
            fields = yaml.load(found[1], yaml.BaseLoader) if found.re is _YAML else tomllib.loads(found[1])
            if isinstance(fields, dict):
                return _within_limits(fields), source[found.end() :]
        # One unquoted colon, as in "title: Bees: a count", is not valid YAML.
        lines = [_FIELD.fullmatch(line) for line in found[1].split("\n") if line.strip()]
        fields = {line[1]: line[2].strip("'\" ") for line in lines if line}
        if all(lines) and "title" in fields:
            return fields, source[found.end() :]
    return {}, source


def _within_limits(fields: dict[str, Any]) -> dict[str, Any]:
    """A few aliases can stand for billions of values, so a field that would pass the limit is left out."""
    kept = {}
    sizes: dict[int, int] = {}
    room = _MAX_CHARS
    for key, value in fields.items():
        size = _size(value, sizes)
        if size <= room:
            kept[key] = value
            room -= size
    return kept


def _size(value: object, known: dict[int, int]) -> int:
    """About its length as JSON. What several aliases name is measured once."""
    if not isinstance(value, dict | list):
        return len(str(value)) + 1
    if id(value) not in known:
        inner = [*value, *value.values()] if isinstance(value, dict) else value
        known[id(value)] = 1 + sum(_size(item, known) for item in inner)
    return known[id(value)]
