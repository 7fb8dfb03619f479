"""A PDF has lines and no paragraphs, so those are told from the layout."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

from ..article import ends_sentence
from .asides import with_whole_sentences
from .blocks import is_justified
from .cells import is_figure
from .lines import HYPHEN, Line, Piece, Role, median

_MAX_MARKER_CHARS, _MAX_LABEL_CHARS = 5, 40
_FEWEST_PROSE_WORDS = 4  # in a line of a narrow column
_FIGURE_GAP, _COLUMN_GAP, _WIDEST_GUTTER = 1, 2.5, 5  # in font sizes
_LEADS_TO_FIGURE = re.compile(r"\. ?\. ?\. ?\. ?\W?\d")
_LINE_END_HYPHEN = re.compile(HYPHEN)
_BROKEN_AT_END = re.compile(r"(?<=[^\W\d])-\n\Z")


def join_lines(lines: list[Line], pages: int) -> tuple[str, tuple[int, ...]]:
    """The text, and the offset at which each page starts."""
    lines = _joined_at_hyphens(lines)
    prose = [line for line in lines if line.role is not Role.ROW]
    steps = sorted(step for step in map(_step, prose, prose[1:]) if step > 0.5)
    usual_step = steps[len(steps) // 4] if steps else 1.2
    usual_length = median(len(line.text) for line in prose)

    def ends_paragraph(line: Line, after: Line) -> bool:
        if after.text[:1].islower() or line.text.endswith(","):
            return False
        return _is_resized(line, after) or _step(line, after) > 1.25 * usual_step or line.length < usual_length / 2

    def separator(line: Line, after: Line) -> str:
        is_closed = line.role is Role.ROW or (line.role is Role.NOTE and after.role is not Role.NOTE)
        may_be_label = after.text[0].islower() and (after not in in_columns or line.right < after.pieces[-1].left)
        are_apart = all if may_be_label else any  # rows that were not taken for a table
        if after.opens or is_closed or are_apart((line in in_columns, after in in_columns)):
            return "\n\n"
        return "\n\n" if after not in resumed and ends_paragraph(line, after) else "\n"

    lines, resumed = with_whole_sentences(lines, ends_paragraph)
    in_columns = {line for line, after in pairwise(lines + lines[-1:]) if _has_columns(line, after)}
    ends = [separator(*pair) for pair in pairwise(lines)]
    texts = [line.text + end for line, end in zip(lines, [*ends, ""], strict=True)]
    texts = [_BROKEN_AT_END.sub(HYPHEN, text) if text.endswith("-\n") else text for text in texts]
    mend = _hyphen_mender("".join(texts))
    parts, sizes, at, page = [], [0] * pages, 0, 0
    for line, text in zip(lines, texts, strict=True):
        parts.append(_LINE_END_HYPHEN.sub(partial(mend, at), text) if HYPHEN in text else text)
        page = max(page, line.page)
        sizes[page] += len(parts[-1])
        at += len(text)
    return "".join(parts), (0, *accumulate(sizes[:-1]))


def _joined_at_hyphens(lines: list[Line]) -> list[Line]:
    chains: list[list[Line]] = []
    for line in lines:
        last = chains[-1][-1] if chains else None
        if last and last.text.endswith(HYPHEN) and (last.page, last.role) == (line.page, line.role) and not line.opens:
            chains[-1].append(line)
        else:
            chains.append([line])
    joined = []
    for chain in chains:
        line = chain[0]
        if len(chain) > 1:
            line = replace(line, text="".join(part.text for part in chain), last_y=chain[-1].last_y)
        if line.text.endswith(HYPHEN):
            line.text = line.text[:-1] + "-"
        joined.append(line)
    return joined


def _has_columns(line: Line, after: Line) -> bool:
    """The gap after a bullet or an item's number does not count, nor that beside or between lines of prose."""
    if _LEADS_TO_FIGURE.search(line.text):
        return True
    first, *rest = line.pieces
    is_marker = len(first.text) <= _MAX_MARKER_CHARS and not first.text.isalpha()
    pieces = rest if is_marker and rest and not is_figure(rest[0].text) else line.pieces
    if len(pieces) < 2 or (pieces[0].text[0].islower() and len(pieces[0].text) > _MAX_LABEL_CHARS):
        return False
    gaps = [(b.left - a.right) / a.size for a, b in pairwise(pieces)]
    wide = [n for n, gap in enumerate(gaps, 1) if gap > (_FIGURE_GAP if is_figure(pieces[n].text) else _COLUMN_GAP)]
    may_be_gutter = len(wide) == 1 and max(gaps) < _WIDEST_GUTTER
    is_gutter = may_be_gutter and _is_worded(pieces[: wide[0]]) and _is_worded(pieces[wide[0] :])
    return bool(wide) and not is_gutter and not is_justified(line.pieces, after.pieces)


def _is_worded(pieces: list[Piece]) -> bool:
    return sum(word.isalpha() for piece in pieces for word in piece.text.split()) >= _FEWEST_PROSE_WORDS


def _is_resized(line: Line, after: Line) -> bool:
    """Height also varies with the letters and with a word in another font, so it counts only where the type changes."""
    if abs(line.height - after.height) <= 0.12 * max(line.height, after.height):
        return False
    font, next_font = line.pieces[0].font, after.pieces[0].font
    is_finished = ends_sentence(line.text) or bool(font and next_font)
    return abs(line.size - after.size) > 0.12 * max(line.size, after.size) or (font != next_font and is_finished)


def _step(line: Line, after: Line) -> float:
    """How far down the next line is, in sizes of the smaller."""
    return (after.y - line.last_y) / max(1, min(line.size, after.size)) * (line.page == after.page)


def _hyphen_mender(text: str) -> Callable[[int, re.Match[str]], str]:
    """What a hyphen at a line's end becomes. How the document spells that word elsewhere decides, or else its habit."""
    whole = re.sub(rf"\b\w++{HYPHEN}\w+", "", text).casefold() if HYPHEN in text else ""
    words = {*re.findall(r"\w+", whole), *re.findall(r"\b\w++-\w+", whole)}
    kept: dict[int, bool] = {}
    for at in (found.start() for found in _LINE_END_HYPHEN.finditer(text)):
        left = re.split(r"\W", text[max(0, at - 50) : at])[-1].casefold()
        right = re.split(r"\W", text[at + 1 : at + 50])[0]
        if not right[:1].islower() or f"{left}-{right}" in words:
            kept[at] = True
        elif left + right in words:
            kept[at] = False
    # If no word is known to have been hyphenated, the program broke lines only at hyphens that belong there.
    kept_when_unknown = all(kept.values())

    def mend(offset: int, found: re.Match[str]) -> str:
        return "-" if kept.get(offset + found.start(), kept_when_unknown) else ""

    return mend
