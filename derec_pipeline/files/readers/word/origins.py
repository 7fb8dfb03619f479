"""Which XML element each stretch of a Word document's text comes from."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from ....inference.documents import MAX_DOCUMENT_CHARS
from ....inference.sentences import unwrap
from ...office import Package, local_name
from ..notation import flatten_row
from ..raised_text import LEVEL, LOWERED, NOTE_MARK, RAISED, Run, join_runs
from . import AROUND, WHOLE, Reader, joined
from .paragraph import Paragraph
from .styles import Formats, Styles
from .tables import Story, WordCell, WordRow, story_lines, story_text

# Between these, the reader may drop or rewrite white space, bars and the placeholders of `math`.
_UNCHANGED = re.compile(r"[^\s|\x01\x02]++(?: [^\s|\x01\x02]++)*+")


class Stretch(NamedTuple):
    """The text from `start` to `end` is what `element` gives, from `offset` on."""

    start: int
    end: int
    element: Element
    offset: int
    length: int  # of all that the element gives
    can_split: bool


class _Piece(NamedTuple):
    run: Run
    element: Element
    can_split: bool


def trace_text(package: Package, styles: Styles, parts: Iterable[Element]) -> tuple[str, list[Stretch]]:
    """The text that `read_word` gives for the main part and its notes, and in order, where it comes from."""
    reader = _TreeReader(package, styles)
    body, *notes = map(reader.read_tree, parts)
    story = [block for blocks in (body, *reader.boxes, *notes) for block in blocks]
    named = len(joined(story_text(story, named=True))) <= MAX_DOCUMENT_CHARS
    stretches: list[Stretch] = []
    texts, start = [], 0
    for line, row, has_headers in story_lines(story, named):
        text = joined([line])
        if not text:
            continue
        for position, paragraphs in _sources(line, row, has_headers):
            pieces = (piece for paragraph in paragraphs for piece in _pieces(paragraph, styles))
            stretches += _find(pieces, text, position, start)
        texts.append(text)
        start += len(text) + 2
    return "\n\n".join(texts), stretches


def _sources(line: str, row: WordRow | None, has_headers: bool) -> list[tuple[int, list[object]]]:
    """Paragraphs, and where in the line to start looking for them."""
    if row is None:
        return [(0, [line])]
    if has_headers:
        return [(position, list(cell.story)) for position, cell in _values(line, row)]
    labels = len(line) - len(flatten_row(cell.text() for cell in row.cells))
    return [(labels, [block for cell in row.cells for block in cell.story])]


def _values(line: str, row: WordRow) -> list[tuple[int, WordCell]]:
    """Where the row's own cells are in "Branch: Quayside; Loans: 13,072". A header may hold the same words."""
    line = line.lstrip() + "; "
    found: list[tuple[int, WordCell]] = []
    end = len(line)
    for cell in reversed(row.cells):
        text = unwrap(cell.text())
        endings = ("; ", ": ", "") if found else ("; ",)
        positions = (line.rfind(text + ending, 0, end) for ending in endings if text)
        position = next((position for position in positions if position >= 0), None)
        if position is not None:
            found.append((position, cell))
            end = position
    return found[::-1]


def _find(pieces: Iterable[tuple[_Piece, str]], text: str, position: int, start: int) -> Iterator[Stretch]:
    """The `text`, which begins at `start` in the document, has what is shown of each piece, in order."""
    for piece, shown in pieces:
        length = len(piece.run[0])
        for words in _UNCHANGED.finditer(shown):
            found = text.find(words[0], position)
            if found < 0:
                return
            position = found + len(words[0])
            offset = length - len(shown) + words.start()
            yield Stretch(start + found, start + position, piece.element, offset, length, piece.can_split)


def _pieces(paragraph: object, styles: Styles) -> Iterator[tuple[_Piece, str]]:
    """Each with what is shown of it. `join_runs` changes only the start of a stretch of one height."""
    if not isinstance(paragraph, _ParagraphText) or not paragraph:
        return
    traced = _TracedParagraph(styles)
    traced.read(paragraph.element)
    pieces = [piece for piece in traced.pieces if piece.run[0]]
    groups = [list(group) for _, group in groupby(pieces, lambda piece: piece.run[1])]
    runs = [("".join(piece.run[0] for piece in group), group[0].run[1]) for group in groups]
    text, position = join_runs(runs), 0
    for group, run, following in zip(groups, runs, [*(words for words, _ in runs[1:]), ""], strict=False):
        shown = _shown(run, following, text, position)
        position += len(shown)
        end = len(shown) - len(run[0])
        for piece in group:
            start, end = end, end + len(piece.run[0])
            yield piece, shown[max(0, start) : max(0, end)]


def _shown(run: Run, following: str, text: str, position: int) -> str:
    """The form that the run has at this position in the paragraph's text."""
    words, height = run
    forms = [words, f" {words}", f"_{words}"]
    if height not in (LEVEL, LOWERED):
        as_power, as_note = join_runs([(words, RAISED)]), join_runs([(".", LEVEL), (words, RAISED)])[1:]
        # The number of a note is left out, and the text after it may start with the same number.
        opens_note = height == NOTE_MARK and not text[max(0, position - 20) : position].strip()
        may_keep_number = opens_note or following.startswith(("/", "⁄"))
        forms = [as_power, *(forms if may_keep_number else ()), as_note]
    return next((form for form in forms if text.startswith(form, position)), "")


class _ParagraphText(str):
    element: Element


class _TreeReader(Reader):
    """Reads a part that is held whole, and keeps each paragraph's element with its text."""

    def read_tree(self, root: Element) -> Story:
        around = set(map(local_name, AROUND))
        walk = etree.iterwalk(root, ("start", "end"), tag=[*WHOLE, *AROUND])
        events = ((event, local_name(element.tag), element) for event, element in walk)
        return self._story(event for event in events if event[0] == "end" or event[1] in around)

    def _add_paragraph(self, element: Element) -> None:
        super()._add_paragraph(element)
        story = self._open[-1].story
        text = _ParagraphText(story[-1])
        text.element = element
        story[-1] = text


class _TracedParagraph(Paragraph):
    """Notes the element that was being read as each run of text was added."""

    def __init__(self, styles: Styles) -> None:
        super().__init__(styles)
        self.pieces: list[_Piece] = []
        self._shifted: str | None = None

    def _add(self, parent: Element) -> None:
        super()._add(self._watch(parent))

    def _add_run(self, run: Element) -> None:
        super()._add_run(self._watch(run))

    def _height(self, text: str, formats: Formats) -> str:
        baseline = self._baseline
        if_short = super()._height(text[:1], formats)
        self._baseline = baseline
        # Whether text that is moved up or down is a power or an index depends on its length, so it must stay whole.
        self._shifted = text if "position" in formats and if_short != LEVEL else None
        return super()._height(text, formats)

    def _watch(self, parent: Element) -> Iterator[Element]:
        for element in parent:
            yield element
            del self.pieces[len(self._runs) :]
            if self.pieces and self.pieces[-1].run is not self._runs[len(self.pieces) - 1]:
                self.pieces.pop()  # a gap that a raised number has replaced
            for run in self._runs[len(self.pieces) :]:
                is_text = local_name(element.tag) == "t" and len(element.text or "") == len(run[0])
                self.pieces.append(_Piece(run, element, is_text and run[0] is not self._shifted))
