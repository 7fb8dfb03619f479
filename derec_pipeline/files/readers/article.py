"""What a file that holds one document gives, whatever its format."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...inference.documents import MAX_DOCUMENT_CHARS
from ...inference.errors import InputError
from ...inference.sentences import has_words, unwrap

_HEADLINE = re.compile(r"\s*+((?:[^\n]|\n(?![^\S\n]*\n)){1,160})\n[^\S\n]*\n\s*\S")
_SENTENCE_END = re.compile(r"""[.!:;,。]["'”’)]*$""")
# What programs fill in when nobody gave a title.
_NO_TITLE = re.compile(
    r"\(?(untitled|anonymous|unknown|(word )?document)[ \d]*(document)?\)?"
    r"|about:blank|microsoft word - .*|.*\.[a-z]{3,4}",
    re.IGNORECASE,
)


class NoDocumentsError(InputError):
    """The file was read, and is empty or holds something else."""


@dataclass(frozen=True)
class Article:
    text: str  # with a blank line between paragraphs
    title: str | None = None
    page_starts: tuple[int, ...] = ()
    remark: str | None = None  # on a part that could not be read
    date: str | None = None  # as the file writes it
    metadata: Mapping[str, object] | None = None
    earlier: Sequence["Article"] = ()  # the messages that an email quotes or forwards, each a document of its own


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-10:]))


def find_title(text: str, stated: str | None = None) -> str | None:
    """The title that the file states, or else a short first paragraph that is not a sentence."""
    stated = unwrap(stated or "")[:1_000]
    if stated and not _NO_TITLE.fullmatch(stated):
        return stated
    found = _HEADLINE.match(text)
    headline = unwrap(found[1].strip("=-#* \n")) if found else ""
    return headline if has_words(headline) and not ends_sentence(headline) else None


def require_length(characters: int) -> None:
    if characters > MAX_DOCUMENT_CHARS:
        raise InputError(f"its text is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters: split it")
