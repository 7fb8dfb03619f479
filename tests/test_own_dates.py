"""A PDF and a Word file have a date of their own."""

import zlib
from datetime import datetime

import docx
import pytest
from drawn_pdf import stacked, write
from reportlab.pdfgen.canvas import Canvas

from derec_pipeline import EvidenceIndex
from derec_pipeline.files.readers.documents import read_documents

BODY = "The slipway takes boats of up to nine tons."
MADE = "D:20210617093000+02'00'"


def save(path, stamp, *lines):
    canvas = Canvas(str(path))
    canvas.setDateFormatter(lambda *_: stamp)
    write(canvas, stacked(lines or [BODY]))
    canvas.save()
    return path


def date_of(path):
    return read_documents(path, report=pytest.fail).documents[0].date


@pytest.mark.parametrize(
    ("stamp", "top", "date"),
    [
        (MADE, [], "2021-06-17"),
        (MADE, ["Harbour notice", "4 March 2016"], "2016-03-04"),
        (MADE, ["Otter Bay, March 4, 2016"], "2016-03-04"),
        (MADE, ["Date: 04.03.2016"], "2016-03-04"),
        (MADE, ["March 2016"], "2016-03"),
        (MADE, ["June 2021"], "2021-06-17"),
        (MADE, ["Regatta", "Saturday, 3 July 2021"], "2021-06-17"),
        (MADE, ["Date of birth: 4 March 1966", "It was built on", "4 March 1932.", "Budget 2016"], "2021-06-17"),
        (MADE, ["4 March 1932", "It opened.", "9 May 1951", "It closed."], "2021-06-17"),
        (MADE, ["04/03/2016"], "2021-06-17"),
        ("D:20000101000000Z", ["Issued 4 March 2016"], "2016-03-04"),
        *((stamp, [], None) for stamp in ("D:20000101000000Z", "D:19700101", "D:29990101", "D:20211340", "soon")),
    ],
)
def test_a_dateline_comes_before_the_day_on_which_a_pdf_was_made(tmp_path, stamp, top, date):
    assert date_of(save(tmp_path / "a.pdf", stamp, *top, BODY)) == date


@pytest.mark.parametrize("pack", [bytes, zlib.compress])
def test_a_pdf_may_give_its_date_in_xmp(tmp_path, pack):
    xmp = pack(b"<rdf:Description><xmp:CreateDate>2018-02-09T10:00:00Z</xmp:CreateDate></rdf:Description>")
    pdf = save(tmp_path / "a.pdf", "")
    pdf.write_bytes(pdf.read_bytes() + b"99 0 obj <</Type/Metadata>>\nstream\n" + xmp + b"\nendstream endobj\n")
    assert date_of(pdf) == "2018-02-09"


def test_a_word_file_has_its_date_but_not_its_template_s(tmp_path):
    document, path = docx.Document(), tmp_path / "a.docx"
    document.add_paragraph(BODY)
    document.save(path)
    assert date_of(path) is None
    document.core_properties.created = datetime(2022, 8, 5, 12)
    document.save(path)
    assert date_of(path) == "2022-08-05"
    document.paragraphs[0].insert_paragraph_before("1 August 2022")
    document.save(path)
    assert date_of(path) == "2022-08-01"


def test_a_filter_by_date_finds_pdfs(folder, embedder):
    save(folder / "old.pdf", "D:20150301", "The slipway takes boats of up to four tons.")
    save(folder / "new.pdf", MADE)
    found = EvidenceIndex.build(folder, embedder=embedder).search("The slipway", after="2020")
    assert [(item["source"], item["date"]) for item in found] == [("new.pdf", "2021-06-17")]
