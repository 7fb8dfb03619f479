"""Find the fields of a Word document: runs from a mark that begins one to a mark that ends it.

The field's result follows a third mark, in between.
"""

from itertools import takewhile
from typing import NamedTuple

from lxml.etree import _Element as Element

from ...office import local_name
from ...readers.word.styles import attribute


class Fields(NamedTuple):
    starts: dict[Element, Element]  # for the run before a result, the run that begins its field
    ends: dict[Element, Element]  # for the run after a result, that run itself
    ends_around: dict[Element, Element]  # for each part of a field within one paragraph, the field's last run


def find_fields(document: Element) -> Fields:
    fields = Fields({}, {}, {})
    begun: list[Element] = []
    whole = []
    for mark in document.iter("{*}fldChar"):
        run, kind = mark.getparent(), attribute(mark, "fldCharType")
        if kind == "begin":
            begun.append(mark)
        elif begun:
            begin = begun.pop() if kind == "end" else begun[-1]
            first = begin.getparent()
            is_beside = first.getparent() is run.getparent()
            if kind == "end" and is_beside and first is not run:
                whole.append((first, run))
            if kind == "end" and _is_alone(mark):
                fields.ends[run] = run
            elif is_beside and _is_alone(begin) and _is_alone(mark):
                fields.starts[run] = first
    for first, last in reversed(whole):  # outer ones first
        if first not in fields.ends_around:
            fields.ends_around.update(dict.fromkeys(_between(first, last), last))
    return fields


def _between(first: Element, last: Element) -> list[Element]:
    return [first, *takewhile(lambda element: element is not last, first.itersiblings())]


def _is_alone(mark: Element) -> bool:
    previous = mark.getprevious()
    return mark.getnext() is None and (previous is None or local_name(previous.tag) == "rPr")
