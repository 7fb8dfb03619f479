"""Put the marks of a comment's range around runs, outside the links, fields and controls that it covers whole.

Word rewrites a field's result, and drops a rejected insertion, with any comment whose reference is in it.
"""

from collections.abc import Sequence
from functools import cache
from itertools import takewhile

from lxml.etree import _Element as Element

from ...office import local_name
from ...readers.word.styles import attribute
from .markup import append, make

_WRAPPERS = ("hyperlink", "ins", "moveTo", "fldSimple", "smartTag", "customXml", "sdtContent", "sdt", "dir", "bdo")


def mark_ranges(document: Element, edges: Sequence[tuple[Element, Element]], ids: Sequence[str]) -> list[list[Element]]:
    """Returns the marks of each range: its start, its end, and the run that refers to the comment."""
    field_starts, field_ends = _field_edges(document)
    opening = cache(lambda element: _widened(element, field_starts, forwards=False))
    closing = cache(lambda element: _widened(element, field_ends, forwards=True))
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
            add_after(_outside_plain_control(last), reference)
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


def _outside_plain_control(element: Element) -> Element:
    """A content control for plain text holds nothing else."""
    for ancestor in takewhile(lambda ancestor: local_name(ancestor.tag) != "p", element.iterancestors()):
        if local_name(ancestor.tag) == "sdt" and ancestor.find("{*}sdtPr/{*}text") is not None:
            return ancestor
    return element


def _field_edges(document: Element) -> tuple[dict[Element, Element], dict[Element, Element]]:
    """For the run before a field's result, the run that begins the field. And the runs that end fields."""
    starts, ends = {}, {}
    begun = []
    for mark in document.iter("{*}fldChar"):
        run, kind = mark.getparent(), attribute(mark, "fldCharType")
        if kind == "begin":
            begun.append(run if _is_alone(mark) else None)
        elif begun:
            first = begun.pop() if kind == "end" else begun[-1]
            if kind == "end" and _is_alone(mark):
                ends[run] = run
            elif first is not None and _is_alone(mark) and first.getparent() is run.getparent():
                starts[run] = first
    return starts, ends


def _is_alone(mark: Element) -> bool:
    previous = mark.getprevious()
    return mark.getnext() is None and (previous is None or local_name(previous.tag) == "rPr")
