"""Names that are right only if they are exact: links, addresses, flags, paths and names in code."""

import re
from collections.abc import Iterator

from .interfaces import Span

_RUN = re.compile(r"(?:(?<![\w-])--?(?=[A-Za-z])|[~./$]{0,3})\w(?:[\w./:@?=&%#+-]{0,2000}\w)?")
# A flag, a path, a link or an address, snake_case, camelCase, a dotted name, or a code such as A-1042 or v2.1.
_IS_EXACT = re.compile(
    r"^[-~/]|://|[_@]|[^\W\d]/.*/|[a-z]{2}[A-Z]|[^\W\d]{2}\.[^\W\d]{2}|^[A-Za-z]{1,5}-?\d|\d\.\d+\.\d"
)
_LINK = re.compile(
    r"(?:\b(?i:https?://|www\.)|(?<![\w./@-])(?=(?:[a-z\d-]{1,63}\.){0,5}[a-z\d-]{3,63}\.[a-z]{2,24}/\w))"
    r"(?:[^\s<>\[\]()\"“”`|—]|\([^\s()]*\))+"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})*\.[A-Za-z]{2,24}\b"
)
_SCHEME = re.compile(r"^(?:https?://)?(?:www\.)?", re.IGNORECASE)


def identifiers_in(text: str) -> Iterator[Span]:
    for run in _RUN.finditer(text):
        for part in re.finditer(r".+" if "://" in run[0] else r"[^=]+", run[0]):
            if _IS_EXACT.search(part[0]):
                yield run.start() + part.start(), run.start() + part.end()


def is_written_in(identifier: str, text: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(identifier)}(?!-?\w)", text) is not None


def links_in(text: str) -> Iterator[Span]:
    """Links and email addresses, without the punctuation that follows them."""
    for found in _LINK.finditer(text):
        yield found.start(), found.start() + len(found[0].rstrip(".,;:!?*_~'’…"))


def is_link_given(link: str, text: str) -> bool:
    """Whether the text has it, or a page below it. The scheme, "www." and the host's case make no difference."""
    host, slash, path = _SCHEME.sub("", link).rstrip("/").partition("/")
    pattern = rf"(?<![\w@+-])(?i:(?<!(?<!ww)\w\.){re.escape(host)}){re.escape(slash + path)}(?![\w-]|\.\w)"
    return path in text and re.search(pattern, text) is not None
