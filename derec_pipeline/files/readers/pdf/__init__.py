"""The text of a PDF, which holds only placed characters. Each module here tells one thing from the layout."""

from __future__ import annotations

import re
import zlib
from collections import Counter
from contextlib import suppress
from importlib.util import find_spec
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING

from ....inference.documents import MAX_DOCUMENT_CHARS
from ....inference.errors import InputError
from ...text import MAX_FILE_BYTES, read_bytes, require_size
from ..article import Article, find_title
from ..own_date import own_date

if TYPE_CHECKING:
    from .lines import Line
    from .pages import Page

_MAX_STREAM_BYTES = 50_000_000
_MAX_FIELDS = 5_000
_STREAM = re.compile(rb">>\s{0,20}stream\r?\n")
_NEVER_UNPACKED = re.compile(rb"/Subtype\s*/Image|/EmbeddedFile")
_FIELD = b"/Widget"
_XMP_DATE = re.compile(rb""":CreateDate(?:>|=["'])\s{0,20}([-\d:T]{8,19})""")


def read_pdf(path: Path) -> Article:
    if find_spec("pypdfium2") is None:
        raise InputError("a PDF needs DeReC's extra [documents], as in pip install '.[documents]'")
    from .margins import without_running_lines
    from .notes import mark_notes
    from .pages import read_pages
    from .paragraphs import join_lines
    from .scans import read_scans
    from .strikes import close_up
    from .tables import PageReader

    data = read_bytes(path)
    fields, xmp_date = _check_streams(data)
    pages, stated = read_pages(data, with_form=fields <= _MAX_FIELDS)
    remedy = read_scans(path, data, pages) or "OCR found no text there"
    if not any(page.lines for page in pages):
        is_scan = any(page.lacks_text for page in pages)
        raise InputError(f"it has no text, so it may be a scan: {remedy}" if is_scan else "it has no text")
    body_size = _body_size(pages)
    lines = without_running_lines([page.lines for page in pages], [page.box for page in pages], body_size)
    reader = PageReader()
    room = MAX_DOCUMENT_CHARS - sum(map(_length, lines))  # for the headers that each row repeats
    for number, page in enumerate(pages):
        if lines[number] and not page.is_crowded and not page.is_from_ocr:
            read = reader.read(lines[number], page.rules) if room > 0 else lines[number]
            room -= _length(read) - _length(lines[number])
            page.is_crowded = room <= 0
            lines[number] = lines[number] if page.is_crowded else read
        close_up(lines[number], page.cuts)
    mark_notes(lines, [page.rules for page in pages], body_size)
    text, starts = join_lines([line for line in chain.from_iterable(lines) if line.text], len(pages))
    first_page = text[: starts[1]] if len(starts) > 1 else text
    date = own_date(first_page, [stated["CreationDate"], xmp_date, stated["ModDate"]])
    from_ocr = [number for number, page in enumerate(pages, 1) if page.is_from_ocr]
    metadata = {"OCR": _named(from_ocr, most=len(pages))} if from_ocr else None
    return Article(text, find_title(text, stated["Title"]), starts, _remark(pages, fields, remedy), date, metadata)


def _check_streams(data: bytes) -> tuple[int, str]:
    """PDFium unpacks whatever it is given, and loads all of a form's fields at once.

    Returns how many there are, and the date in its XMP, which PDFium does not read. A picture's XMP has an older one.
    """
    total, view = 0, memoryview(data)
    fields, dates = data.count(_FIELD), [b""]
    found = list(_STREAM.finditer(data))
    for stream, end in zip(found, [*(later.start() for later in found[1:]), len(data)], strict=False):
        entries = data[max(0, stream.start() - 1_000) : stream.start()].rpartition(b" obj")[2]
        if not _NEVER_UNPACKED.search(entries):
            unpacked = b""
            with suppress(zlib.error):
                unpacked = zlib.decompressobj().decompress(view[stream.end() : end], _MAX_STREAM_BYTES + 1)
                require_size(len(unpacked), _MAX_STREAM_BYTES, unpacked=True)
                total += len(unpacked)
                require_size(total, MAX_FILE_BYTES, unpacked=True)
                fields += unpacked.count(_FIELD)
            if b"/Metadata" in entries:
                dates += _XMP_DATE.findall(unpacked or data[stream.end() : end])
    return fields, max(dates).decode()


def _length(lines: list[Line]) -> int:
    return sum(len(line.text) + 2 for line in lines)


def _body_size(pages: list[Page]) -> float:
    sizes: Counter[float] = Counter()
    for line in chain.from_iterable(page.lines for page in pages):
        sizes[round(line.size, 1)] += len(line.text)
    return sizes.most_common(1)[0][0]


def _remark(pages: list[Page], fields: int, remedy: str) -> str | None:
    scanned = [number for number, page in enumerate(pages, 1) if page.lacks_text]
    garbled = [number for number, page in enumerate(pages, 1) if page.is_garbled]
    crowded = [number for number, page in enumerate(pages, 1) if page.is_crowded]
    remarks = []
    if scanned:
        remarks.append(f"there is no text layer on {_named(scanned)}, which may be scanned: {remedy}")
    if garbled:
        remarks.append(f"it has no readable text layer on {_named(garbled)}: {remedy}")
    if crowded:
        lacking = "tables, superscripts or strike-outs"
        remarks.append(f"it was read line by line on {_named(crowded)}, without {lacking}: check its text")
    if fields > _MAX_FIELDS or any(page.lost_fields for page in pages):
        remarks.append("its form has too many fields to read them all: print it to a new PDF")
    return "; ".join(remarks) or None


def _named(numbers: list[int], most: int = 20) -> str:
    """As in "pages 2, 5-9"."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    names = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    more = " and others" if len(names) > most else ""
    return f"page{'s' * (len(numbers) > 1)} {', '.join(names[:most])}{more}"
