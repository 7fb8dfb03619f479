"""Where in the body of a Word document a comment on some of its text can go."""

from bisect import bisect_left, bisect_right
from operator import attrgetter
from typing import NamedTuple

from lxml.etree import _Element as Element

from ...office import local_name
from ...readers.word.origins import Stretch
from ...readers.word.paragraph import LEFT_OUT
from ...readers.word.styles import attribute
from .markup import make, tag


class Spot(NamedTuple):
    """A paragraph, an equation or a child of a run. With an `offset`, a place within the text of that child."""

    element: Element
    offset: int | None = None


class Anchor(NamedTuple):
    first: Spot
    last: Spot
    is_exact: bool = False


class Anchors:
    """Word takes no comment in a text box, and not every version shows one in a note, so all go in the body."""

    def __init__(self, document: Element, stretches: list[Stretch]) -> None:
        self._document, self._stretches = document, stretches
        self._references: dict[tuple[str, str], Element] = {}
        for reference in document.iter("{*}footnoteReference", "{*}endnoteReference"):
            note = local_name(reference.tag).removesuffix("Reference")
            self._references.setdefault((note, attribute(reference, "id")), reference)
        self._order = {paragraph: number for number, paragraph in enumerate(document.iter("{*}p"))}
        self._in_body = bisect_left(stretches, True, key=lambda stretch: self._host(stretch.element) is not None)
        self._last_paragraph = _paragraph(stretches[self._in_body - 1].element) if self._in_body else None

    def find(self, start: int, end: int) -> Anchor:
        first = bisect_right(self._stretches, start, key=attrgetter("end"))
        last = bisect_left(self._stretches, end, key=attrgetter("start")) - 1
        if first == len(self._stretches):
            return self._around(self._end())
        element = self._stretches[first].element
        if first >= self._in_body:
            return self._around(self._host(element))
        if first > last or start >= end:
            return self._around(_paragraph(element))
        opening, closing = self._stretches[first], self._stretches[min(last, self._in_body - 1)]
        if self._order[_paragraph(closing.element)] < self._order[_paragraph(element)]:
            return self._around(_paragraph(element))  # a table within a cell is read after the rest of its row
        opening_spot, opens_exactly = _spot(opening, start, 0)
        closing_spot, closes_exactly = _spot(closing, end, closing.length)
        return Anchor(opening_spot, closing_spot, opens_exactly and closes_exactly and last < self._in_body)

    def _host(self, element: Element) -> Element | None:
        """What stands in the body for text in a box or a note: the shape, or the note's mark."""
        *inner, outermost, root = element.iterancestors()
        if root is not self._document:
            return self._references.get((local_name(outermost.tag), attribute(outermost, "id")), outermost)
        return next((ancestor for ancestor in inner if local_name(ancestor.tag) == "txbxContent"), None)

    def _around(self, element: Element) -> Anchor:
        if element.getroottree().getroot() is not self._document:  # a note that nothing refers to
            element = self._end()
        element = _in_run(element)
        if any(local_name(ancestor.tag) in LEFT_OUT for ancestor in element.iterancestors()):
            element = _paragraph(element)
        return Anchor(Spot(element), Spot(element))

    def _end(self) -> Element:
        """The body's last paragraph with text, or else a new one."""
        if self._last_paragraph is None:
            body = self._document.find("{*}body")
            self._last_paragraph = make(body, "p")
            body.insert(len(body) - (body.find(tag(body, "sectPr")) is not None), self._last_paragraph)
        return self._last_paragraph


def _spot(stretch: Stretch, position: int, edge: int) -> tuple[Spot, bool]:
    """Also whether it is exact. What cannot be split, such as an equation, is taken whole."""
    offset = stretch.offset + min(max(position, stretch.start), stretch.end) - stretch.start
    element = _in_run(stretch.element)
    if stretch.can_split and element is stretch.element and local_name(element.getparent().tag) == "r":
        return Spot(element, offset), True
    return Spot(element), offset == edge or not stretch.start < position < stretch.end


def _in_run(element: Element) -> Element:
    """The child of the outermost run that holds it, since a shape or a phonetic guide has runs of its own."""
    found = child = element
    for ancestor in element.iterancestors():
        if local_name(ancestor.tag) == "r":
            found = child
        child = ancestor
    return found


def _paragraph(element: Element) -> Element:
    return next(_in_run(element).iterancestors("{*}p"), element)
