"""The numbers that Word shows before clauses, headings and items. The file holds only the rules for counting them."""

import re
from collections import defaultdict
from typing import NamedTuple

from lxml.etree import _Element as Element

from ...office import Package
from ..list_numbers import numeral
from .styles import Styles, attribute, children, is_on, list_place, whole_number

_DEPTHS = {str(depth): depth for depth in range(9)}
_PLACEHOLDER = re.compile(r"%([1-9])")
_MAX_PATTERN_CHARS = 100
_COUNTED_APART = ("{*}txbxContent", "{*}footnotes", "{*}endnotes")


class _Level(NamedTuple):
    pattern: str  # such as "%1.%2"
    form: str
    start: int
    restarted_by: int  # how many of the outermost levels make it start again
    is_legal: bool  # all of its numbers are shown in digits
    style: str


class _List(NamedTuple):
    definition: str  # lists that have the same one are counted together
    levels: dict[int, _Level]  # those that replace the definition's
    starts: dict[int, int]  # where each level starts again, when the list first uses it


class Numbering:
    def __init__(self, package: Package, part: str, styles: Styles) -> None:
        self._styles = styles
        self._definitions: dict[str, dict[int, _Level]] = defaultdict(dict)
        self._list_styles: dict[str, str] = {}  # of definitions that only refer to one
        self._lists: dict[str, _List] = {}
        self._counts: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()
        for name, element in package.elements(part, "{*}abstractNum", "{*}num"):
            if name == "num":
                self._lists[attribute(element, "numId")] = _list(element)
            else:
                key = attribute(element, "abstractNumId")
                self._definitions[key] = _levels(element)
                self._list_styles[key] = attribute(element.find("{*}numStyleLink"))

    def count(self, paragraph: Element) -> str:
        """Count the next paragraph and return its label, which is empty for a bullet and outside a list."""
        properties = paragraph.find("{*}pPr") if self._lists else None
        if properties is None or {"del", "moveFrom"} & children(properties.find("{*}rPr")).keys():
            return ""
        style = attribute(properties.find("{*}pStyle"))
        place = self._styles.formats(style) | list_place(properties)
        if place.get("numId", "0") == "0" or place["numId"] not in self._lists:
            return ""
        own = self._lists[place["numId"]]
        linked = self._styles.formats(self._list_styles.get(own.definition, "")).get("numId", "")
        definition = self._lists.get(linked, own).definition
        levels = self._definitions[definition] | own.levels
        depth_of_style = next((depth for depth, level in levels.items() if style and level.style == style), 0)
        depth = _DEPTHS.get(place.get("ilvl", ""), depth_of_style)
        if depth not in levels:
            return ""

        story = next((outer.tag for outer in paragraph.iterancestors(*_COUNTED_APART)), "")
        counts = self._counts[story, definition]
        if depth in own.starts and (place["numId"], depth) not in self._begun:
            self._begun.add((place["numId"], depth))
            counts.pop(depth, None)
        for other, level in levels.items():
            if other == depth and other in counts:
                counts[other] += 1
            elif other <= depth:
                counts.setdefault(other, own.starts.get(other, level.start))
            elif depth < level.restarted_by:
                counts.pop(other, None)
        return _label(levels, depth, counts)


def _label(levels: dict[int, _Level], depth: int, counts: dict[int, int]) -> str:
    def written(placeholder: re.Match[str]) -> str:
        shown = int(placeholder[1]) - 1
        if shown not in counts or shown not in levels:
            return ""
        form = levels[shown].form
        return numeral(counts[shown], "decimal" if levels[depth].is_legal and form != "decimalZero" else form)

    return "" if levels[depth].form == "bullet" else _PLACEHOLDER.sub(written, levels[depth].pattern).strip()


def _list(element: Element) -> _List:
    found = _List(attribute(element.find("{*}abstractNumId")), {}, {})
    for override in element.iterfind("{*}lvlOverride"):
        found.levels.update(_levels(override))
        start = override.find("{*}startOverride")
        if start is not None and attribute(override, "ilvl") in _DEPTHS:
            found.starts[_DEPTHS[attribute(override, "ilvl")]] = whole_number(start)
    return found


def _levels(parent: Element) -> dict[int, _Level]:
    levels = {}
    for element in parent.iterfind("{*}lvl"):
        parts, depth = children(element), _DEPTHS.get(attribute(element, "ilvl"))
        if depth is not None:
            levels[depth] = _Level(
                pattern=attribute(parts.get("lvlText"))[:_MAX_PATTERN_CHARS],
                form=attribute(parts.get("numFmt")),
                start=whole_number(parts.get("start")),
                restarted_by=whole_number(parts.get("lvlRestart"), depth),
                is_legal=is_on(parts.get("isLgl")),
                style=attribute(parts.get("pStyle")),
            )
    return levels
