"""Scanned pages are read through tesseract, within limits, and their evidence says so."""

import shutil
import stat
from pathlib import Path

import docx
import pypdfium2
import pytest
from drawn_pdf import drawn, paged, placed, prose, sentences, stacked
from PIL import Image
from reportlab.lib.utils import ImageReader
from saved import save_docx
from served import served

from derec_pipeline import EvidenceIndex
from derec_pipeline.files.readers import ocr
from derec_pipeline.files.readers.pdf import read_pdf

SAID = "The dredger lifted 480 tons."
TABLE = "1\t1\t0\t0\t0\t0\t0\t0\t2000\t2000\t-1\t\n" + "".join(
    f"5\t1\t1\t1\t1\t{n}\t{200 * n}\t900\t180\t40\t96.5\t{word}\n" for n, word in enumerate(SAID.split(), 1)
)


def scan(picture=None, size=(100, 100)):
    def page(canvas):
        canvas.setPageSize(size)
        canvas.drawImage(ImageReader(picture or Image.new("L", (8, 8))), 0, 0, *size)

    return page


def typed(canvas):
    canvas.setPageSize((300, 300))
    canvas.drawString(20, 150, "It is typed.")


@pytest.fixture
def tesseract(tmp_path, monkeypatch):
    """Puts a stand-in alone on the path. Its log has the options and the picture's header of each call."""

    def install(then=f"printf '{TABLE}'"):
        program, log = tmp_path / "tesseract", tmp_path / "calls"
        listing = "[ $1 = --list-langs ] && printf 'Languages:\\ndeu\\neng\\nosd\\n' && exit"
        program.write_text(f'#!/bin/sh\n{listing}\nread header\necho "$* $header" >> {log}\n{then}\n')
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        return lambda: log.read_text().splitlines()

    return install


@pytest.mark.skipif(not shutil.which("tesseract"), reason="it needs tesseract")
def test_scanned_pages_are_read_among_typed_ones_whichever_way_they_lie(tmp_path):
    def scanned(items, angle):
        with pypdfium2.PdfDocument(drawn(tmp_path / "print.pdf", items)) as document:
            picture = (
                document[0].render(3, crop=(50, 630, 130, 110), grayscale=True).to_pil().rotate(angle, expand=True)
            )
        return scan(picture, (picture.width / 3, picture.height / 3))

    rows = [["Boat", "Crew", "Tons"], ["Heron", "14", "90"], ["Gannet", "26", "120"]]
    table = scanned(placed(rows, [70, 150, 230]), 0)
    pages = typed, scanned(stacked(prose(1)), 180), [], scanned(stacked(prose(2, 1)), 90), table
    found = paged(drawn(tmp_path / "a.pdf", *pages))
    assert found[:4] == [("It is typed.", 1), (prose(1)[0], 2), *((sentence, 4) for sentence in prose(2, 1))]
    assert found[4:] == [(" ".join(row), 5) for row in rows]
    assert read_pdf(tmp_path / "a.pdf").metadata == {"OCR": "pages 2, 4-5"}


def test_without_tesseract_the_refusal_and_the_warning_say_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ValueError, match="may be a scan: install tesseract"):
        read_pdf(drawn(tmp_path / "a.pdf", scan()))
    remark = read_pdf(drawn(tmp_path / "a.pdf", typed, scan())).remark
    assert "page 2, which may be scanned: install tesseract" in remark


def test_evidence_says_that_it_is_from_ocr(derec, nli, embedder, tesseract, tmp_path):
    tesseract()
    EvidenceIndex.build(drawn(tmp_path / "a.pdf", scan()), "index", embedder)
    (found,) = EvidenceIndex.open("index").search("The dredger")
    assert (found["text"], found["page"], found["metadata"]) == (SAID, 1, {"OCR": "page 1"})
    command = ("verify", SAID, "--corpus", "index", "--model", nli)
    assert "OCR: page 1" in derec(*command)[1]
    for name in ("results.csv", "report.html"):
        derec(*command, "--output", name)
        assert "OCR: page 1" in Path(name).read_text()
    save_docx(tmp_path / "draft.docx", ["The dredger lifted 900 tons."])
    derec("verify", "--text", "draft.docx", *command[2:], "--output", "marked.docx")
    assert any("OCR: page 1" in comment.text for comment in docx.Document("marked.docx").comments)


def test_a_page_is_read_once_and_kept_for_its_owner_alone(tesseract, tmp_path, cache):
    calls = tesseract()
    pdf = drawn(tmp_path / "a.pdf", scan())
    assert sentences(pdf) == sentences(pdf) == [SAID]
    assert len(calls()) == 1
    assert "-l deu+eng " in calls()[0]
    assert [stat.S_IMODE(file.stat().st_mode) for file in cache.rglob("*.tsv")] == [0o600]
    read_pdf(drawn(pdf, scan(size=(14_000, 14_000))))
    width, height = map(int, calls()[1].split()[-3:-1])
    assert width == height < 4_100


def test_a_failing_tesseract_loses_only_the_scanned_pages(tesseract, tmp_path, cache):
    tesseract("echo 'No data' >&2; exit 1")
    article = read_pdf(drawn(tmp_path / "a.pdf", typed, scan()))
    assert (article.text, article.metadata, list(cache.rglob("*.tsv"))) == ("It is typed.", None, [])
    assert "page 2, which may be scanned: OCR failed (No data)" in article.remark


def test_a_hanging_tesseract_is_stopped(tesseract, tmp_path, monkeypatch):
    tesseract(f"exec {shutil.which('sleep')} 600")
    monkeypatch.setattr(ocr, "MAX_PAGE_SECONDS", 0.5)
    with pytest.raises(ValueError, match="OCR took too long"):
        read_pdf(drawn(tmp_path / "a.pdf", *[scan()] * 400))


def test_pages_past_the_limit_are_named(tesseract, tmp_path, monkeypatch):
    tesseract()
    monkeypatch.setattr(ocr, "MAX_PAGES", 1)
    article = read_pdf(drawn(tmp_path / "a.pdf", scan(), scan(), scan()))
    assert (article.text, article.metadata) == (SAID, {"OCR": "page 1"})
    assert "pages 2-3, which may be scanned: OCR reads at most 1 pages of a file" in article.remark


def test_a_request_s_uploads_share_one_allowance_and_are_not_kept(tesseract, verify, tmp_path, monkeypatch, cache):
    calls = tesseract()
    monkeypatch.setattr(ocr, "MAX_REQUEST_PAGES", 1)
    pdf = drawn(tmp_path / "a.pdf", scan()).read_bytes()
    parts = [(b'"text"', SAID.encode()), *((b'"documents"; filename="%d.pdf"' % n, pdf) for n in (1, 2))]
    body = b"".join(b"--x\r\nContent-Disposition: form-data; name=%s\r\n\r\n%s\r\n" % part for part in parts)
    with served(verify) as api:
        _, reply = api.request("/page/review", body + b"--x--", **{"Content-Type": "multipart/form-data; boundary=x"})
    assert "OCR: page 1" in reply
    assert "Skipped 2.pdf: it has no text, so it may be a scan: OCR reads at most 1 pages of a request" in reply
    assert (len(calls()), list(cache.rglob("*.tsv"))) == (1, [])
