"""The language of each block of a text. A heading or an item is too short to tell by itself."""

from collections.abc import Iterator, Sequence

from .languages import language_of, likely_languages

_ENOUGH_CHARS = 60
_SURE = 0.8
_CONTEXT_CHARS = 400


def languages_of(blocks: Sequence[str], language: str) -> Iterator[str]:
    text = " ".join(blocks)
    start = 0
    for block in blocks:
        end = start + len(block)
        is_plain = len(block) >= _ENOUGH_CHARS and max(likely_languages(block).values()) >= _SURE
        surroundings = text[max(0, start - _CONTEXT_CHARS) : end + _CONTEXT_CHARS]
        yield language_of(block if is_plain else surroundings, language)
        start = end + 1
