"""Make Word's elements, in the namespace that the document uses, from any text."""

import re

from lxml import etree
from lxml.etree import _Element as Element

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def tag(like: Element, name: str) -> str:
    """Transitional and Strict files differ in their namespaces."""
    return str(like.tag[: like.tag.find("}") + 1] + name)


def make(like: Element, name: str, **attributes: str) -> Element:
    return like.makeelement(tag(like, name), {tag(like, key): value for key, value in attributes.items()})


def append(parent: Element, name: str, **attributes: str) -> Element:
    return etree.SubElement(parent, tag(parent, name), {tag(parent, key): value for key, value in attributes.items()})


def set_text(element: Element, text: str) -> None:
    element.text = text
    element.set(_SPACE, "preserve")


def xml_text(text: str) -> str:
    """Of the same length, with a stand-in for each character that XML cannot hold."""
    return _NOT_XML.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)
