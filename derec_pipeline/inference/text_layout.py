"""The sentences of a draft that is read as it is written, which is how trained classifiers have always read one."""

import re

from .interfaces import Span
from .languages import ENGLISH
from .sentences import has_words, split_sentences

# Markdown's, as a language model writes them.
_HEADING_OR_CODE = re.compile(r"^#{1,6} .*|^```[^`\n]*\n(?:(?!```).*\n)*+```", re.MULTILINE)


def sentences_as_written(text: str, language: str = ENGLISH) -> list[Span]:
    """Every sentence but Markdown's headings and code."""
    # Form feeds keep every offset in place, and the splitter takes them for the end of a paragraph.
    prose = _HEADING_OR_CODE.sub(lambda found: "\f" * len(found[0]), text)
    return [(start, end) for start, end in split_sentences(prose, language) if has_words(text[start:end])]
