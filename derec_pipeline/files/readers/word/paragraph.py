"""The text of one paragraph of a Word document."""

import re
from contextlib import suppress

from lxml.etree import _Element as Element

from ...office import local_name
from ..raised_text import LEVEL, LOWERED, NOTE_MARK, RAISED, Run, join_runs
from .math import DIGIT_GAP, close_gaps, equation_text
from .styles import Formats, Styles, attribute, children, run_formats
from .symbols import field_symbol, in_font, symbol

# A fallback repeats a text box for old programs, and text boxes are read apart.
LEFT_OUT = ("del", "moveFrom", "Fallback")
_MARKS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTE_REFERENCES = ("footnoteReference", "endnoteReference")
_CITATION = re.compile(r"NOTEREF|EN\.CITE|CITATION")
_UNREAD_EQUATION = "[equation]"  # without it, "2[equation] m" would say "2 m"
_HIDING = ("vanish", "strike", "dstrike")
_LEAST_RISE = 3  # in half points. Converters from PDF nudge ordinary text by less
_LONGEST_SCRIPT = 8
_HALF_POINTS = {"pt": 2, "pc": 24, "pi": 24, "in": 144, "cm": 56.7, "mm": 5.67}


class Paragraph:
    """`is_bold` holds if all of its text is."""

    def __init__(self, styles: Styles) -> None:
        self.is_bold = True
        self._styles = styles
        self._inherited: Formats = {}
        self._runs: list[Run] = []
        self._baseline = 0.0
        self._has_gaps = False
        self._is_citing = False  # raised text that comes next refers to a note or a source

    def read(self, paragraph: Element) -> str:
        self._add(paragraph)
        is_plain = len(self._runs) == 1 and self._runs[0][1] == LEVEL
        text = self._runs[0][0] if is_plain else join_runs(self._runs)
        return close_gaps(text) if self._has_gaps else text

    def _add(self, parent: Element) -> None:
        for element in parent:
            name = local_name(element.tag)
            if name == "r":
                self._add_run(element)
            elif name == "pPr":
                style = self._styles.formats(attribute(children(element).get("pStyle")))
                self._inherited = {key: style[key] for key in ("font", "b") if key in style}
            elif name in ("oMath", "oMathPara"):
                self._add_gap()
                self._runs.append((equation_text(element, self._math_run), LEVEL))
                self._add_gap()
            elif name == "t":  # of a drawing
                self._runs.append((element.text or "", LEVEL))
            elif name in _MARKS:
                self._runs.append((_MARKS[name], LEVEL))
            elif name not in LEFT_OUT and name != "txbxContent":
                if name == "fldSimple":
                    self._add_field(attribute(element, "instr"), self._inherited)
                self._add(element)
                if name == "p":
                    self._runs.append(("\n\n", LEVEL))

    def _add_run(self, run: Element) -> None:
        formats = self._inherited
        is_reference = False
        for element in run:
            name = local_name(element.tag)
            if name == "rPr":
                formats = self._formats(element)
                if _is_hidden(formats):
                    return
            elif name == "t":
                text = in_font(element.text or "", formats)
                if not (is_reference and text.isalnum()):  # the author's own mark for a note
                    self._add_text(text, formats)
            elif name in _MARKS:
                self._runs.append((_MARKS[name], self._height("", formats) if name == "noBreakHyphen" else LEVEL))
            elif name == "sym":
                self._add_text(symbol(element), formats)
            elif name in _NOTE_REFERENCES:
                is_reference = True
                self._add_gap()
            elif name == "instrText":
                self._add_field(element.text or "", formats)
            elif name == "object":
                if any(part.get("ProgID", "").startswith("Equation") for part in element):
                    self._runs.append((_UNREAD_EQUATION, LEVEL))
                self._add_gap()
                self._add(element)
            elif name not in LEFT_OUT:
                self._add(element)

    def _add_field(self, instruction: str, formats: Formats) -> None:
        self._add_text(field_symbol(instruction), formats)
        self._is_citing |= bool(_CITATION.search(instruction))

    def _add_text(self, text: str, formats: Formats) -> None:
        if text == "":
            return
        self._has_gaps |= text == DIGIT_GAP
        self.is_bold &= bool(formats.get("b")) or text.isspace()
        height = self._height(text, formats) if formats or self._baseline else LEVEL
        if height == LEVEL:
            self._is_citing = False
        elif self._runs and self._runs[-1][0] == DIGIT_GAP:
            self._runs.pop()  # what comes before a raised number decides what it is
        if not (self._is_citing and self._runs and self._runs[-1][0][-1:].isdigit()):
            self._runs.append((text, height))

    def _add_gap(self) -> None:
        """Keeps apart the numbers on either side of something that gives no text."""
        self._has_gaps = True
        self._runs.append((DIGIT_GAP, LEVEL))

    def _formats(self, properties: Element) -> Formats:
        direct = run_formats(properties)
        if "rStyle" not in direct:
            return self._inherited | direct
        style = self._styles.formats(direct["rStyle"])
        # A style's hidden or struck text is kept: such switches toggle between styles, so it may well be shown.
        return self._inherited | style | dict.fromkeys(_HIDING, "") | direct

    def _height(self, text: str, formats: Formats) -> str:
        alignment = formats.get("vertAlign", LEVEL)
        if alignment in (RAISED, LOWERED):
            return NOTE_MARK if formats.get("note") else alignment
        position = _half_points(formats["position"]) if "position" in formats else 0.0
        rise = position - self._baseline
        # A whole passage is often moved to line up with a picture, but a power is short and clings to its base.
        clings = bool(self._runs) and not self._runs[-1][0][-1:].isspace() and len(text) <= _LONGEST_SCRIPT
        if clings and position and abs(rise) >= _LEAST_RISE:
            return RAISED if rise > 0 else LOWERED
        self._baseline = position
        return LEVEL

    def _math_run(self, run: Element) -> str:
        formats: Formats = {}
        pieces = []
        for element in run.iter():
            name = local_name(element.tag)
            if name == "rPr":
                formats = formats | run_formats(element)
            elif name == "t" and local_name(element.getparent().tag) not in LEFT_OUT:
                pieces.append(in_font(element.text or "", formats))
            elif name == "sym":
                pieces.append(symbol(element))
            elif name in _MARKS:
                pieces.append(_MARKS[name])
        return "" if _is_hidden(formats) else "".join(pieces)


def _is_hidden(formats: Formats) -> bool:
    return any(map(formats.get, _HIDING))


def _half_points(measure: str) -> float:
    """Strict files give a unit."""
    unit = measure[-2:] if measure[-2:] in _HALF_POINTS else ""
    with suppress(ValueError):
        return float(measure.removesuffix(unit)) * _HALF_POINTS.get(unit, 1)
    return 0.0
