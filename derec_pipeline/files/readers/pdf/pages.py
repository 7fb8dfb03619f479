"""What PDFium finds on each page of a PDF."""

import re
from collections.abc import Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from ....inference.errors import InputError, first_line
from ....inference.locks import Lock
from ..article import require_length
from .characters import Characters
from .drawing import Drawing, read_drawing
from .fields import MAX_PAGE_FIELDS, open_form, read_fields
from .forms import form_lines
from .glyphs import read_runs, whole_lines
from .lines import Box, Line, Piece, drawn_lines
from .margins import is_in_margin
from .pieces import join_runs
from .strikes import STRUCK, Cut, without_struck

_MAX_WORK = 200_000  # in a file: about 2,500 pages of prose, or 800 of tables. Later pages are read line by line
_UNREADABLE = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\x7f-\x9f\ue000-\uefff\uf000-\uf8ff\ufffd■]")
_STATED = ("Title", "CreationDate", "ModDate")
_OCR_FONT = b"GlyphLessFont"  # in which tesseract lays its unseen text over a scan
_PDFIUM = Lock(must_finish=True)  # it serves one thread at a time


@dataclass
class Page:
    lines: list[Line]
    box: Box
    rules: list[Box]
    cuts: dict[Piece, Cut]
    lacks_text: bool  # it shows a picture or outlines, and has no text beyond its margins
    is_garbled: bool
    is_crowded: bool  # it holds too much to lay out
    lost_fields: bool
    is_from_ocr: bool


def read_pages(data: bytes, with_form: bool) -> tuple[list[Page], dict[str, str]]:
    """The pages, and the title and dates that the file states."""
    try:
        with (
            _PDFIUM,
            closing(pypdfium2.PdfDocument(data)) as document,
            open_form(document.raw) if with_form else nullcontext() as form,
        ):
            return list(_pages(document, form)), {key: document.get_metadata_value(key) for key in _STATED}
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        if getattr(error, "err_code", None) in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise InputError("it is encrypted: save a copy without the password") from None
        raise InputError(f"it cannot be opened as a PDF ({first_line(error)}): save it again") from None


def _pages(document: Any, form: Any) -> Iterator[Page]:
    size, work = 0, float(_MAX_WORK)
    by_browser = document.get_metadata_value("Producer").startswith("Skia/")  # Chrome and Edge draw every space
    for number in range(len(document)):
        with closing(document[number]) as page:
            text_page = page.get_textpage()
            size += text_page.count_chars()
            require_length(size)
            turns = Characters(text_page.raw).turns() if work > 0 else page.get_rotation() // 90
            if 90 * turns != page.get_rotation():  # PDFium finds the lines as the page is shown
                page.set_rotation(90 * turns)
                text_page = page.get_textpage()
            text = text_page.get_text_range(errors="replace")
            drawing = read_drawing(page.raw, turns, with_rules=work > 0, with_texts=by_browser)
            runs = read_runs(Characters(text_page.raw), text, turns, drawing) if work > 0 else None
            has_strikes = any(STRUCK in run.text for run in runs or [])
            pieces = list(whole_lines(text)) if runs is None else join_runs(runs, drawing.rules)
            pieces, cuts = without_struck(pieces) if has_strikes else (pieces, {})
            fields = read_fields(form, page.raw, turns, MAX_PAGE_FIELDS + 1 if work > 0 else 1) if form else []
            size += sum(len(field.value) + len(field.name) for field in fields)
            require_length(size)
            lines = form_lines(pieces, fields, number) if fields else drawn_lines(pieces, number)
            box = Box.upright(page.get_bbox(), turns)
            is_bare = not lines if runs is None else all(_is_stamp(line, box) for line in lines)
            yield Page(
                lines,
                box,
                drawing.rules,
                cuts,
                lacks_text=is_bare and drawing.may_show_text and not has_strikes,
                is_garbled=_is_garbled(text_page.raw, text, text_page.count_chars()),
                is_crowded=runs is None and bool(lines),
                lost_fields=len(fields) > (MAX_PAGE_FIELDS if work > 0 else 0),
                is_from_ocr=any(piece.font.endswith(_OCR_FONT) for piece in pieces),
            )
            work -= _work(runs, text, drawing, len(fields))


def _is_stamp(line: Line, box: Box) -> bool:
    """Such as a page number or a watermark, which may have been added to a scan."""
    return is_in_margin(line.y, box) or line.pieces[0].askew


def _work(runs: list[Piece] | None, text: str, drawing: Drawing, fields: int) -> float:
    """What a page's layout costs, counted in runs of text."""
    count = len(text) / 30 if runs is None else len(runs)
    strikes = drawing.traced + len(drawing.struck_boxes)
    return 25 + count + drawing.looked_at / 3 + strikes / 30 + fields * (15 + fields / 20)


def _is_garbled(text_page: Any, text: str, count: int) -> bool:
    """Where a font does not say which characters it draws, PDFium gives the codes. Those may still be right."""
    sample = "".join(text[:2_000].replace(".", " ").split())  # a page of contents is mostly dots
    if count > 20 and len(sample) < 5 and len(text) < count / 2:
        return True
    if len(sample) < 20:
        return False
    if len(_UNREADABLE.findall(sample)) > len(sample) / 2:
        return True
    unmapped = sum(pdfium.FPDFText_HasUnicodeMapError(text_page, index) for index in range(0, count, count // 10 + 1))
    has_few_vowels = sum(map(sample.count, "aeiouAEIOU0123456789")) < len(sample) / 4
    return unmapped > 5 and has_few_vowels and len(sample) > 60
