"""The numbers that a browser shows before the items of ordered lists."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from ....inference.blocks import LIST_MARK
from ..list_numbers import numeral, with_number
from .text import Paragraph
from .tree import Element, is_hidden

_FORMS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_INTEGER = re.compile(r"\s*(-?\d{1,9})")
_LETTERS = 26  # Word and browsers go on differently after "z"
_WRAPPERS = 2  # an item's first paragraph may stand in so many other elements


def item_labels(page: Element) -> dict[Element, str]:
    """A list whose own style sets its marks is left alone. Style sheets are not read."""
    labels = {}
    for listing in page.iter("ol"):
        if "list-style" in listing.get("style", ""):
            continue
        items = [item for item in listing.iterfind("li") if not is_hidden(item)]
        step = 1 if listing.get("reversed") is None else -1
        number = _integer(listing.get("start"), 1 if step > 0 else len(items))
        for item in items:
            number = _integer(item.get("value"), number)
            form = _FORMS.get(item.get("type") or listing.get("type"), "")
            labels[item] = numeral(number, "" if form.endswith("Letter") and number > _LETTERS else form) + "."
            number += step
    return labels


def numbered_texts(paragraphs: Iterable[Paragraph], labels: dict[Element, str]) -> Iterator[str]:
    """Each label is used up by its item's first paragraph, unless that has a number typed in."""
    for text, block, _ in paragraphs:
        around = [block, *islice(block.iterancestors(), _WRAPPERS + 1)] if labels else []
        label = labels.pop(next((element for element in around if element.tag == "li"), None), "")
        yield text if LIST_MARK.match(text) else with_number(label, text)


def _integer(value: str | None, default: int) -> int:
    found = _INTEGER.match(value or "")
    return int(found[1]) if found else default
