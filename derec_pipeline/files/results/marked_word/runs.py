"""Split the runs of a Word document where comments start and end."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import pairwise

from lxml import etree
from lxml.etree import _Element as Element

from ...office import local_name
from .anchors import Anchor, Spot
from .markup import set_text
from .parts import MAX_XML_BYTES, too_large

_MAX_COPIED_BYTES = MAX_XML_BYTES // 5  # each part of a run gets a copy of its formatting


def split_runs(anchors: Sequence[Anchor]) -> list[tuple[Element, Element]]:
    """The first and the last run of each anchor, or its paragraph or equation."""
    offsets: defaultdict[Element, set[int]] = defaultdict(set)
    for anchor in anchors:
        for element, offset in (anchor.first, anchor.last):
            if offset is not None:
                offsets[element].add(offset)
    starting: dict[Spot, Element] = {}
    ending: dict[Spot, Element] = {}
    for element, cuts in offsets.items():
        for start, end, piece in _split_text(element, cuts):
            starting[Spot(element, start)] = ending[Spot(element, end)] = piece
    edges = [(starting.get(first, first.element), ending.get(last, last.element)) for first, last, _ in anchors]
    firsts = {first for first, _ in edges} | {last.getnext() for _, last in edges}
    runs = {_run(element): None for edge in edges for element in edge if _run(element) is not element}
    copied = 0
    for run in runs:
        copied += _split_run(run, firsts, _MAX_COPIED_BYTES - copied)
    return [(_run(first), _run(last)) for first, last in edges]


def _split_text(element: Element, cuts: set[int]) -> Iterator[tuple[int, int, Element]]:
    text = element.text
    spans = list(pairwise(sorted({0, *cuts, len(text)})))
    for start, end in spans:
        if start:
            element.addnext(element.makeelement(element.tag))
            element = element.getnext()
        if len(spans) > 1:
            set_text(element, text[start:end])
        yield start, end, element


def _split_run(run: Element, firsts: set[Element], allowed_bytes: int) -> int:
    """Each of `firsts` comes to open a run. Returns the bytes of formatting that were copied."""
    content = [child for child in run if local_name(child.tag) != "rPr"]
    count = sum(child in firsts for child in content[1:])
    if not count:
        return 0
    empty = run.makeelement(run.tag, run.attrib)
    empty.extend(map(deepcopy, run.iterchildren("{*}rPr")))
    size = count * len(etree.tostring(empty))
    if size > allowed_bytes:
        raise too_large(f"{_MAX_COPIED_BYTES // 10**6} MB of formatting to repeat")
    current = run
    for child in content[1:]:
        if child in firsts:
            current.addnext(deepcopy(empty))
            current = current.getnext()
        if current is not run:
            current.append(child)
    return size


def _run(element: Element) -> Element:
    parent = element.getparent()
    return parent if local_name(parent.tag) == "r" else element
