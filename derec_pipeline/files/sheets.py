"""The cells of a workbook, a row at a time.

openpyxl's reader holds whole rows and parts in memory, and when it streams it knows no merged cells. Nor does it open
Strict files. So the XML is read here, and openpyxl interprets dates and references.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from lxml.etree import _Element as Element

from ..inference.errors import InputError
from .office import Package, local_name
from .readers.raised_text import join_runs
from .readers.symbol_font import from_symbol_font, is_symbol_font

MAX_SHEETS, MAX_MERGES = 10_000, 500_000
MAX_ROW_NUMBER = 2_000_000  # Excel's own is lower, but other programs write past it
_MAX_FORMAT_CHARS = 255  # Excel's own
_SPARE_STRINGS, _BYTES_PER_CELL = 500_000, 20
_TRUE = ("1", "true")
# Formatting whole columns can store a million of these. The next row must state its number.
_BLANK_ROW = re.compile(rb'<row\b[^<>]*+(?:(?<=/)>|>(?:<c\b[^<>]*+(?<=/)>)*+</row>)(?=\s?<row r="1?\d{1,6}")')


class Style(NamedTuple):
    number_format: str = "General"
    is_date: bool = False
    is_duration: bool = False
    stands_out: bool = False  # bold or shaded, as headers are


_PLAIN = Style()


class Row(NamedTuple):
    number: int
    cells: dict[int, tuple[object, Style]]  # those with a value, by their column from 0
    width: int  # up to its last stored cell, which may have only a format


@dataclass
class Sheet:
    """The last three fields are complete once all its rows have been read."""

    name: str
    part: str
    is_visible: bool
    merges: list[str] = field(default_factory=list)  # such as "A1:C2"
    has_links: bool = False
    has_unsaved_formulas: bool = False


class Workbook:
    def __init__(self, package: Package) -> None:
        from openpyxl.utils import datetime as dates

        self._package, self._dates = package, dates
        _, main = next(iter(package.related("", "officeDocument").values()), ("", "xl/workbook.xml"))
        related = package.related(main, "worksheet", "styles", "sharedStrings")
        parts = {"styles": "xl/styles.xml", "sharedStrings": "xl/sharedstrings.xml"} | dict(related.values())
        self._epoch = dates.WINDOWS_EPOCH
        sheets: dict[str, Sheet] = {}
        for name, element in package.elements(main, "{*}sheet", "{*}workbookPr"):
            link = next((element.get(key) for key in element.attrib if key.endswith("}id")), "")
            kind, part = related.get(link, ("", ""))
            if name == "workbookPr" and element.get("date1904") in _TRUE:
                self._epoch = dates.MAC_EPOCH
            elif kind == "worksheet" and package.size(part):
                sheets.setdefault(part, Sheet(element.get("name"), part, element.get("state", "visible") == "visible"))
        if not sheets:
            raise ValueError("it has no sheets")
        if len(sheets) > MAX_SHEETS:
            raise InputError(f"it has more than the limit of {MAX_SHEETS:,} sheets: split it")
        self.sheets = list(sheets.values())
        self._styles = _styles(package, parts["styles"])
        self._strings: list[str] = []
        self._unread_strings = package.content(parts["sharedStrings"], ["{*}si"])
        self._most_strings = _SPARE_STRINGS + sum(map(package.size, sheets)) // _BYTES_PER_CELL

    def rows(self, sheet: Sheet) -> Iterator[Row]:
        """The rows that are stored. A formula gives the value that was saved with it."""
        number = 0
        sheet.merges = []
        wanted = ["{*}row", "{*}mergeCell", "{*}hyperlink"]
        for _, name, element in self._package.content(sheet.part, wanted, skip=_BLANK_ROW):
            if name == "hyperlink":
                sheet.has_links = True
            elif name == "mergeCell":
                sheet.merges.append(element.get("ref", ""))
                if len(sheet.merges) > MAX_MERGES:
                    raise InputError(f"it has more than the limit of {MAX_MERGES:,} merged ranges: split it")
            elif len(element) or not element.text:  # the anchor of a button has a "row" too, which holds a number
                stated = element.get("r")
                number = int(float(stated)) if stated else number + 1
                if number > MAX_ROW_NUMBER:
                    raise InputError(f"it has more than the limit of {MAX_ROW_NUMBER:,} rows in a sheet: split it")
                if len(element):
                    yield self._row(element, number, sheet)

    def _row(self, row: Element, number: int, sheet: Sheet) -> Row:
        cells = {}
        reference, after = "", 0  # a cell without a reference follows the one before it
        for cell in row:
            stated = cell.get("r")
            if stated:
                reference, after = stated, 0
            else:
                after += 1
            if len(cell):
                style = self._styles.get(cell.get("s") or "0", _PLAIN)
                value = self._value(cell, style, sheet)
                if value is not None:
                    cells[_column(reference) + after - 1] = value, style
        return Row(number, cells, _column(reference) + after)

    def _value(self, cell: Element, style: Style, sheet: Sheet) -> object:
        kind = cell.get("t", "n")
        text, is_formula = None, False
        for child in cell:
            name = local_name(child.tag)
            if name == "v":
                text = child.text or ""
            elif name == "f":
                is_formula = True
            elif name == "is" and kind == "inlineStr":
                return _string(child)
        if not text:
            sheet.has_unsaved_formulas |= is_formula and (text is None or kind != "str")  # or it gives ""
            return None
        if kind == "s":
            return self._shared_string(int(text))
        if kind == "b":
            return text in _TRUE
        if kind == "d":
            return self._dates.from_ISO8601(text)
        if kind != "n":
            return text
        number = float(text) if "." in text or "e" in text or "E" in text else int(text)
        if not style.is_date:
            return number
        try:
            return self._dates.from_excel(number, self._epoch, timedelta=style.is_duration)
        except (OverflowError, ValueError):
            return "#VALUE!"

    def _shared_string(self, index: int) -> str:
        """Strings are read only as far as they are needed, so that a look at a header is cheap."""
        if index > self._most_strings:
            raise InputError("it stores far more strings than it has cells: copy its content into a new file")
        while index >= len(self._strings):
            found = next(self._unread_strings, None)
            if found is None:
                raise ValueError("a cell's text is missing")
            text = _string(found[2])
            self._strings.append(text.replace("x005F_", ""))
        return self._strings[index]


def _column(reference: str) -> int:
    return _column_number(reference.rstrip("0123456789")) if reference else 0


@cache
def _column_number(letters: str) -> int:
    from openpyxl.utils.cell import column_index_from_string

    return int(column_index_from_string(letters.upper().replace("$", "")))


def _string(element: Element) -> str:
    """With its powers and Symbol characters spelled out, and without the phonetic guides that Japanese text has."""
    runs = []
    for child in element:
        name = local_name(child.tag)
        if name == "t" and len(element) == 1:
            return child.text or ""
        if name == "t":
            runs.append((child.text or "", ""))
        elif name == "r" and len(child):
            formats = {local_name(item.tag): item.get("val", "") for item in child[0]}
            height = formats.get("vertAlign", "").replace("baseline", "")
            text = child[-1].text or ""
            runs.append((from_symbol_font(text) if is_symbol_font(formats.get("rFont", "")) else text, height))
    return join_runs(runs)


def _styles(package: Package, part: str) -> dict[str, Style]:
    """By the number that a cell gives."""
    from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format

    formats = {str(number): code for number, code in BUILTIN_FORMATS.items()}
    bold: list[bool] = []
    used = []
    for name, element in package.elements(part, "{*}numFmt", "{*}font", "{*}xf"):
        section = local_name(element.getparent().tag)
        if (section, name) == ("numFmts", "numFmt"):
            formats[element.get("numFmtId")] = element.get("formatCode", "General")[:_MAX_FORMAT_CHARS]
        elif (section, name) == ("fonts", "font"):
            bold.append(any(local_name(item.tag) == "b" and item.get("val", "1") in _TRUE for item in element))
        elif (section, name) == ("cellXfs", "xf"):
            font = int(element.get("fontId", 0))
            is_shaded = int(element.get("fillId", 0)) > 1  # the first two fills are Excel's own, and blank
            used.append((element.get("numFmtId", "0"), is_shaded or any(bold[font : font + 1])))
    styles = {}
    for number, stands_out in set(used):
        code = formats.get(number, "General")
        styles[number, stands_out] = Style(code, is_date_format(code), is_timedelta_format(code), stands_out)
    return {str(position): styles[key] for position, key in enumerate(used)}
