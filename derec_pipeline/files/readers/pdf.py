"""The text of a PDF. A PDF has lines and no paragraphs, so those are told from the layout."""

from __future__ import annotations

import re
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from ...inference.errors import InputError, first_line
from ..text import MAX_FILE_BYTES, read_bytes, require_size
from .article import Article, ends_sentence, find_title, import_extra, require_length

if TYPE_CHECKING:
    from pypdfium2 import PdfTextPage


_MAX_STREAM_BYTES = 50_000_000
_STREAM = re.compile(rb">>\s{0,20}stream\r?\n")
_NEVER_UNPACKED = re.compile(rb"/Subtype\s*/Image|/EmbeddedFile")
_PAGE_NUMBER = re.compile(r"[-– ]*(page )?\d{1,3}( ?(/|of) ?\d+)?[-– ]*", re.IGNORECASE)
_LAST_COUNT = re.compile(r"^\d+|\d+( ?(/|of) ?\d+)?$")
_LINE_END_HYPHEN = re.compile("[\x02\ufffe]")  # PDFium joins such lines, and leaves a mark
_BROKEN_AT_END = re.compile(r"(?<=[^\W\d])-\n\Z")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\0": ""})
_PDFIUM = threading.Lock()  # it serves one thread at a time


@dataclass
class _Line:
    text: str
    page: int
    first_bottom: float  # a line that was joined at a hyphen ends lower than it starts
    last_bottom: float
    height: float
    in_margin: bool


def read_pdf(path: Path) -> Article:
    pdfium = import_extra("pypdfium2")
    data = read_bytes(path)
    _require_small_streams(data)
    lines: list[_Line] = []
    pictures, size = [], 0
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(data)) as document:
            title, pages = document.get_metadata_value("Title"), len(document)
            for number in range(pages):
                with closing(document[number]) as page, closing(page.get_textpage()) as text:
                    size += text.count_chars()
                    require_length(size)
                    on_page = list(_lines(text, number, page.get_bbox(), pdfium.raw))
                    lines += on_page
                    is_bare = all(line.in_margin for line in on_page)  # a scan may have a stamp in its margin
                    if is_bare and any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])):
                        pictures.append(number + 1)
    except (pdfium.PdfiumError, UnicodeError) as error:
        if getattr(error, "err_code", None) in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError("it is encrypted: save a copy without the password") from None
        raise InputError(f"it cannot be opened as a PDF ({first_line(error)}): save it again") from None
    if not lines:
        raise InputError("it has no text, so it may be a scan: run OCR on it")
    text, starts = _joined(_without_running_lines(lines, pages), pages)
    remark = (
        f"{len(pictures):,} of its pages, from page {pictures[0]}, look scanned: run OCR on it" if pictures else None
    )
    return Article(text, find_title(text, title), starts, remark)


def _require_small_streams(data: bytes) -> None:
    """PDFium unpacks whatever it is given."""
    total, view = 0, memoryview(data)
    found = list(_STREAM.finditer(data))
    for stream, end in zip(found, [*(later.start() for later in found[1:]), len(data)], strict=False):
        entries = data[max(0, stream.start() - 1_000) : stream.start()].rpartition(b" obj")[2]
        if not _NEVER_UNPACKED.search(entries):
            with suppress(zlib.error):
                size = len(zlib.decompressobj().decompress(view[stream.end() : end], _MAX_STREAM_BYTES + 1))
                require_size(size, _MAX_STREAM_BYTES, unpacked=True)
                total += size
                require_size(total, MAX_FILE_BYTES, unpacked=True)


def _lines(text: PdfTextPage, page: int, box: tuple[float, ...], raw: ModuleType) -> Iterator[_Line]:
    margin = (box[3] - box[1]) / 10
    at = 0

    def extent(offset: int) -> tuple[float, float]:
        index = raw.FPDFText_GetCharIndexFromTextIndex(text, offset)
        _, bottom, _, top = text.get_charbox(min(max(index, 0), text.count_chars() - 1), loose=True)
        return bottom, top

    for line in text.get_text_range(errors="replace").split("\n"):
        shown = line.strip()
        if shown:
            start = at + len(line) - len(line.lstrip())
            first, middle, last = (extent(start + n) for n in (0, len(shown) // 2, len(shown) - 1))
            height = sorted(top - bottom for bottom, top in (first, middle, last))[1]
            in_margin = not box[1] + margin < first[0] < box[3] - margin
            yield _Line(shown.translate(_LIGATURES), page, first[0], last[0], height, in_margin)
        at += len(line.encode("utf-16-le")) // 2 + 1


def _without_running_lines(lines: list[_Line], pages: int) -> list[_Line]:
    """Headers, footers and page numbers would land in the middle of a sentence that runs over the page."""

    def shape(line: _Line) -> str:
        """Its text without the numbers that change from page to page."""
        has_few_numbers = len(re.findall(r"\d+", line.text)) <= 2
        return re.sub(r"\d+", "0", line.text) if has_few_numbers else _LAST_COUNT.sub("", line.text)

    in_margins = {(shape(line), line.page) for line in lines if line.in_margin}
    counts = Counter(text for text, _ in in_margins)
    in_body = {shape(line) for line in lines if not line.in_margin}  # such as a table's rows

    def is_running(position: int, line: _Line) -> bool:
        if not line.in_margin or ends_sentence(line.text) or shape(line) in in_body:
            return False
        around = (other for other in lines[max(0, position - 1) : position + 2] if other.page == line.page)
        apart = not any(1 < abs(other.first_bottom - line.first_bottom) < 1.8 * line.height for other in around)
        return apart and (counts[shape(line)] >= max(2, pages / 3) or bool(_PAGE_NUMBER.fullmatch(line.text)))

    return [line for position, line in enumerate(lines) if not is_running(position, line)] or lines


def _joined(lines: list[_Line], pages: int) -> tuple[str, tuple[int, ...]]:
    """The text, and the offset at which each page starts."""
    steps = sorted(step for step in map(_step, lines, lines[1:]) if step > 0.5)
    usual_step = steps[len(steps) // 4] if steps else 1.2
    usual_length = sorted(len(line.text) for line in lines)[len(lines) // 2]

    def ends_paragraph(line: _Line, after: _Line) -> bool:
        if after.text[:1].islower() or line.text.endswith(","):
            return False
        resized = abs(line.height - after.height) > 0.12 * max(line.height, after.height)
        return resized or _step(line, after) > 1.25 * usual_step or len(line.text) < usual_length / 2

    ends = ["\n\n" if ends_paragraph(*pair) else "\n" for pair in pairwise(lines)]
    texts = [line.text + end for line, end in zip(lines, [*ends, ""], strict=True)]
    texts = [_BROKEN_AT_END.sub("\x02", text) for text in texts]  # over a page, where PDFium does not join it
    mend = _hyphen_mender("".join(texts))
    parts, sizes, at = [], [0] * pages, 0
    for line, text in zip(lines, texts, strict=True):
        parts.append(_LINE_END_HYPHEN.sub(partial(mend, at), text))
        sizes[line.page] += len(parts[-1])
        at += len(text)
    return "".join(parts), (0, *accumulate(sizes[:-1]))


def _step(line: _Line, after: _Line) -> float:
    """How far down the next line is, in heights of the smaller."""
    return (line.last_bottom - after.first_bottom) / max(1, min(line.height, after.height)) * (line.page == after.page)


def _hyphen_mender(text: str) -> Callable[[int, re.Match[str]], str]:
    """What a hyphen at a line's end becomes. How the document spells that word elsewhere decides, or else its habit."""
    whole = re.sub(r"\b\w++[\x02\ufffe]\w+", "", text).casefold()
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
