"""Put the marks of a comment's range around runs, outside the links, fields and controls that it covers whole.

Word rewrites a field's result, and drops a rejected insertion, with any comment whose reference is in it.
"""

from collections.abc import Sequence
from functools import cache
from itertools import takewhile

from lxml.etree import _Element as Element

from ...office import local_name
from .fields import find_fields
from .markup import append, make

_WRAPPERS = ("hyperlink", "ins", "moveTo", "fldSimple", "smartTag", "customXml", "sdtContent", "sdt", "dir", "bdo")
_PLAIN_CONTROLS = ("text", "date", "dropDownList", "comboBox")


def mark_ranges(document: Element, edges: Sequence[tuple[Element, Element]], ids: Sequence[str]) -> list[list[Element]]:
    """Returns the marks of each range: its start, its end, and the run that refers to the comment."""
    fields = find_fields(document)
    opening = cache(lambda element: _widened(element, fields.starts, forwards=False))
    closing = cache(lambda element: _widened(element, fields.ends, forwards=True))
    places = [(opening(first), closing(last)) for first, last in edges]
    latest: dict[Element, Element] = {}  # so that comments that end together keep their order

    def add_after(element: Element, mark: Element) -> None:
        latest.get(element, element).addnext(mark)
        latest[element] = mark

    marks = []
    for (first, last), identifier in zip(places, ids, strict=True):
        start, end = (make(document, name, id=identifier) for name in ("commentRangeStart", "commentRangeEnd"))
        reference = make(document, "r")
        append(reference, "commentReference", id=identifier)
        if local_name(first.tag) != "p":
            first.addprevious(start)
        elif next((local_name(child.tag) for child in first), "") == "pPr":
            first[0].addnext(start)
        else:
            first.insert(0, start)
        if local_name(last.tag) == "p":
            last.extend((end, reference))
        else:
            add_after(last, end)
            add_after(_reference_place(last, fields.ends_around), reference)
        marks.append([start, end, reference])
    return marks


def _widened(element: Element, field_edges: dict[Element, Element], forwards: bool) -> Element:
    while local_name(element.tag) != "p":
        neighbour = element.getnext() if forwards else element.getprevious()
        is_outermost = neighbour is None or local_name(neighbour.tag).endswith("Pr")
        if is_outermost and local_name(element.getparent().tag) in _WRAPPERS:
            element = element.getparent()
        elif neighbour in field_edges:
            element = field_edges[neighbour]
        else:
            break
    return element


def _reference_place(last: Element, ends_around: dict[Element, Element]) -> Element:
    """Past any field or plain-text control that the range ends in. LibreOffice would add the comment to its text."""
    place = last
    for element in takewhile(lambda element: local_name(element.tag) != "p", (last, *last.iterancestors())):
        name = local_name(element.tag)
        if element in ends_around:
            place = ends_around[element]
        elif name == "fldSimple" or (name == "sdt" and _is_plain_control(element)):
            place = element
    return place


def _is_plain_control(control: Element) -> bool:
    return any(local_name(setting.tag) in _PLAIN_CONTROLS for setting in control.iterfind("{*}sdtPr/*"))
