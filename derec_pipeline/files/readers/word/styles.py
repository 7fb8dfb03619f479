"""How a run or a paragraph of a Word document is formatted, directly or by its styles."""

import re
from typing import NamedTuple

from lxml.etree import _Element as Element

from ...office import Package, local_name

Formats = dict[str, str]

_OFF = ("0", "false", "off")
_SWITCHES = ("vanish", "strike", "dstrike", "b")
_VALUES = ("vertAlign", "position", "rStyle")
_FONTS = ("asciiTheme", "ascii", "hAnsiTheme", "hAnsi")  # the first that is given is the font of Latin text
_NOTE_STYLE = re.compile(r"(foot|end)note ?(reference|anchor|characters)", re.IGNORECASE)
_MAX_BASES = 20


class _Style(NamedTuple):
    base: str
    formats: Formats


class Styles:
    def __init__(self, package: Package, part: str) -> None:
        self._styles: dict[str, _Style] = {}
        self._resolved: dict[str, Formats] = {}
        for _, style in package.elements(part, "{*}style"):
            parts = children(style)
            formats = run_formats(parts.get("rPr")) | list_place(parts.get("pPr"))
            if _NOTE_STYLE.fullmatch(attribute(parts.get("name"))):
                formats["note"] = "on"
            self._styles[attribute(style, "styleId")] = _Style(attribute(parts.get("basedOn")), formats)

    def formats(self, name: str) -> Formats:
        """Those of a style, with what it inherits."""
        if name not in self._styles:  # generated files often leave out the definition
            return {"note": "on", "vertAlign": "superscript"} if _NOTE_STYLE.fullmatch(name) else {}
        if name not in self._resolved:
            formats: Formats = {}
            base = name
            for _ in range(_MAX_BASES):  # a style may be based on itself
                if base in self._styles:
                    base, inherited = self._styles[base]
                    formats = inherited | formats
            self._resolved[name] = formats
        return self._resolved[name]


def run_formats(properties: Element | None) -> Formats:
    """The few that bear on the text. A switch is "on" or ""."""
    formats = {}
    for child in () if properties is None else properties:
        name = local_name(child.tag)
        if name in _SWITCHES:
            formats[name] = "on" if is_on(child) else ""
        elif name in _VALUES:
            formats[name] = attribute(child)
        elif name == "rFonts":
            font = next(filter(None, (attribute(child, key) for key in _FONTS)), "")
            if font:
                formats["font"] = font
    return formats


def list_place(properties: Element | None) -> Formats:
    """A paragraph's list and its level in it, as far as these properties give them."""
    given = children(children(properties).get("numPr"))
    return {name: attribute(given[name]) for name in ("numId", "ilvl") if name in given}


def attribute(element: Element | None, name: str = "val") -> str:
    """It has the namespace of its element."""
    if element is None:
        return ""
    tag = element.tag
    return str(element.get(tag[: tag.find("}") + 1] + name, ""))


def whole_number(element: Element | None, default: int = 0) -> int:
    value = attribute(element)
    return int(value[:9]) if value.isdecimal() else default


def is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch) not in _OFF


def children(element: Element | None) -> dict[str, Element]:
    return {} if element is None else {local_name(child.tag): child for child in element}
