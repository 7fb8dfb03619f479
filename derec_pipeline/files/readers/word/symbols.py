"""Characters of a Word document that mean something else in the font that they are set in."""

import re

from lxml.etree import _Element as Element

from ..symbol_font import PRIVATE_START, from_symbol_font, is_symbol_font
from .math import DIGIT_GAP
from .styles import Formats, attribute

_PICTURE_FONT = re.compile("dings|dingbat|awesome|icon|extra|marlett|opensymbol", re.IGNORECASE)
_PRIVATE = re.compile("[\uf020-\uf0ff]+")
_WINGDINGS = {0xFB: "✗", 0xFC: "✓", 0xFD: "☒", 0xFE: "☑", 0x78: "☒", 0x6F: "☐", 0xA8: "☐", 0xE0: "→", 0xE8: "→"}
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL +(\d{2,3}) +\\f +"?Symbol\b', re.IGNORECASE)


def in_font(text: str, formats: Formats) -> str:
    if formats and is_symbol_font(formats.get("font", "")):
        return from_symbol_font(text)
    if text.isascii():
        return text
    # Word shows these code points in the Symbol font unless the run names a font of pictures that has them.
    if _PICTURE_FONT.search(formats.get("font", "")):
        return text
    return _PRIVATE.sub(lambda found: from_symbol_font(found[0]), text)


def symbol(element: Element) -> str:
    """One that was inserted by its code. A picture with no known meaning only keeps numbers apart."""
    font, digits = attribute(element, "font"), attribute(element, "char")
    if not re.fullmatch("[0-9A-Fa-f]{2,4}", digits):
        return DIGIT_GAP
    code = int(digits, 16)
    is_own_code = code >> 8 in (0, PRIVATE_START >> 8)
    if is_symbol_font(font) and is_own_code:
        character = from_symbol_font(chr(PRIVATE_START | code))
    elif font.casefold() == "wingdings":
        character = _WINGDINGS.get(code & 0xFF, "")
    else:
        character = "" if _PICTURE_FONT.search(font) and is_own_code else chr(code)
    return character if character and character.isprintable() else DIGIT_GAP


def field_symbol(instruction: str) -> str:
    """Old versions of Word insert a symbol as a field, which stores no result."""
    field = _SYMBOL_FIELD.match(instruction)
    return from_symbol_font(chr(PRIVATE_START + int(field[1]))) if field else ""
