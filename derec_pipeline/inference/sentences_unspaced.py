"""Line breaks and spaces in scripts that put no space between words, such as Chinese, Japanese and Thai."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from .scripts import UNSPACED_SCRIPTS

_UNSPACED = regex.compile(rf"[{UNSPACED_SCRIPTS}\u3001-\u303f\uff01-\uff65]")
_WIDE = regex.compile(r"\p{East_Asian_Width=Wide}|\p{East_Asian_Width=Fullwidth}")
_MARK = regex.compile(r"\p{Mn}")
_GOES_ON = regex.compile(r"[,，、\p{Ps}]\n|\n[\p{M}\p{Pe}\p{Terminal_Punctuation}”]")
_MAX_WRAP_COLUMNS = 200
_FULL_LINE = 0.6  # of the width of the lines beside it

# Thai also puts spaces around names, numbers and the items of a list, which are shorter than a clause.
_BETWEEN_CLAUSES = regex.compile(r"(?<=\S{12}[\p{Thai}\p{Lao}])(?<![ๆໆฯ\d]) (?=(?![ๆໆฯ\d])[\p{Thai}\p{Lao}]\S{7})")
_LEAST_SENTENCE_CHARS = 25
_LONG_SENTENCE_CHARS = 200
_WITHOUT_STOPS = regex.compile(r"[\p{Thai}\p{Lao}]")


def paragraphs_of(block: str) -> Iterator[str]:
    """A line break in such a script ends a paragraph. After a full line it is a wrap, and stands for nothing."""
    lines = [line.strip() for line in block.splitlines() if line.strip()]
    if len(lines) < 2 or not _UNSPACED.search(block):
        yield block
        return
    widths = [len(line) + len(_WIDE.findall(line)) - len(_MARK.findall(line)) for line in lines]
    paragraph = [lines[0]]
    for number, (above, line) in enumerate(pairwise(lines)):
        widest = max(widths[max(0, number - 1) : number + 2])
        is_full = _FULL_LINE * widest <= widths[number] <= _MAX_WRAP_COLUMNS
        if not (_is_unspaced(above) or _is_unspaced(line)):
            paragraph += [" ", line]
        elif is_full or _GOES_ON.search(f"{above[-1]}\n{line[0]}"):
            paragraph.append(line)
        else:
            yield "".join(paragraph)
            paragraph = [line]
    yield "".join(paragraph)


def cuts_at_spaces(sentence: str) -> Iterator[int]:
    """Thai and Lao end a sentence with a space."""
    last = 0
    for space in _BETWEEN_CLAUSES.finditer(sentence):
        if min(space.start() - last, len(sentence) - space.end()) >= _LEAST_SENTENCE_CHARS:
            last = space.start()
            yield last


def longest_sentence(sentence: str, usual: int) -> int:
    """The length at which to cut it regardless. Without stops, a long stretch is likely to be several sentences."""
    return _LONG_SENTENCE_CHARS if len(_WITHOUT_STOPS.findall(sentence)) > len(sentence) / 2 else usual


def _is_unspaced(line: str) -> bool:
    return len(_UNSPACED.findall(line)) > len(line) / 4
