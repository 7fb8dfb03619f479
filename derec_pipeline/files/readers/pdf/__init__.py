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

if TYPE_CHECKING:
    from .lines import Line
    from .pages import Page

_MAX_STREAM_BYTES = 50_000_000
_MAX_FIELDS = 5_000
_STREAM = re.compile(rb">>\s{0,20}stream\r?\n")
_NEVER_UNPACKED = re.compile(rb"/Subtype\s*/Image|/EmbeddedFile")
_FIELD = b"/Widget"


def read_pdf(path: Path) -> Article:
    if find_spec("pypdfium2") is None:
        raise InputError("a PDF needs DeReC's extra [documents], as in pip install '.[documents]'")
    from .margins import without_running_lines
    from .notes import mark_notes
    from .pages import read_pages
    from .paragraphs import join_lines
    from .tables import PageReader

    data = read_bytes(path)
    fields = _check_streams(data)
    pages, title = read_pages(data, with_form=fields <= _MAX_FIELDS)
    if not any(page.lines for page in pages):
        raise InputError("it has no text, so it may be a scan: run OCR on it to give it a text layer")
    body_size = _body_size(pages)
    lines = without_running_lines([page.lines for page in pages], [page.box for page in pages], body_size)
    reader = PageReader()
    room = MAX_DOCUMENT_CHARS - sum(map(_length, lines))  # for the headers that each row repeats
    for number, page in enumerate(pages):
        if lines[number] and not page.is_crowded:
            read = reader.read(lines[number], page.rules) if room > 0 else lines[number]
            room -= _length(read) - _length(lines[number])
            page.is_crowded = room <= 0
            lines[number] = lines[number] if page.is_crowded else read
    mark_notes(lines, [page.rules for page in pages], body_size)
    text, starts = join_lines([line for line in chain.from_iterable(lines) if line.text], len(pages))
    return Article(text, find_title(text, title), starts, _remark(pages, fields))


def _check_streams(data: bytes) -> int:
    """PDFium unpacks whatever it is given, and loads all of a form's fields at once. Returns how many there are."""
    total, view = 0, memoryview(data)
    fields = data.count(_FIELD)
    found = list(_STREAM.finditer(data))
    for stream, end in zip(found, [*(later.start() for later in found[1:]), len(data)], strict=False):
        entries = data[max(0, stream.start() - 1_000) : stream.start()].rpartition(b" obj")[2]
        if not _NEVER_UNPACKED.search(entries):
            with suppress(zlib.error):
                unpacked = zlib.decompressobj().decompress(view[stream.end() : end], _MAX_STREAM_BYTES + 1)
                require_size(len(unpacked), _MAX_STREAM_BYTES, unpacked=True)
                total += len(unpacked)
                require_size(total, MAX_FILE_BYTES, unpacked=True)
                fields += unpacked.count(_FIELD)
    return fields


def _length(lines: list[Line]) -> int:
    return sum(len(line.text) + 2 for line in lines)


def _body_size(pages: list[Page]) -> float:
    sizes: Counter[float] = Counter()
    for line in chain.from_iterable(page.lines for page in pages):
        sizes[round(line.size, 1)] += len(line.text)
    return sizes.most_common(1)[0][0]


def _remark(pages: list[Page], fields: int) -> str | None:
    scanned = [number for number, page in enumerate(pages, 1) if page.lacks_text]
    garbled = [number for number, page in enumerate(pages, 1) if page.is_garbled]
    crowded = [number for number, page in enumerate(pages, 1) if page.is_crowded]
    remarks = []
    if scanned:
        remarks.append(
            f"{len(scanned):,} of its pages, from page {scanned[0]}, look scanned: "
            f"there is no text layer on {_named(scanned)}, so run OCR on it"
        )
    if garbled:
        remarks.append(f"it has no readable text layer on {_named(garbled)}: run OCR on it")
    if crowded:
        remarks.append(f"it was read line by line on {_named(crowded)}, without tables or superscripts: check its text")
    if fields > _MAX_FIELDS or any(page.lost_fields for page in pages):
        remarks.append("its form has too many fields to read them all: print it to a new PDF")
    return "; ".join(remarks) or None


def _named(numbers: list[int]) -> str:
    """As in "pages 2, 5-9"."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    names = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    more = " and others" if len(names) > 20 else ""
    return f"page{'s' * (len(numbers) > 1)} {', '.join(names[:20])}{more}"
