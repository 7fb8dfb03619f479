"""Web pages, PDFs, Word files and tables of documents."""

import json
import sys
import zipfile
import zlib

import datasets
import docx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from saved import DECIDING, FORMS, HEADLINE, PARAGRAPHS, save_docx, save_pdf
from test_document_files import read

from derec_pipeline import EvidenceIndex
from derec_pipeline.inference.sentences import split_sentences, unwrap


def sentences(text):
    return [unwrap(text[start:end]) for start, end in split_sentences(text)]


@pytest.mark.parametrize("name", FORMS)
def test_one_article_in_any_format_has_the_same_title_and_sentences(tmp_path, name):
    FORMS[name](tmp_path / name)
    documents, reports = read(tmp_path)
    title, text = documents[name]
    assert (title, sentences(text), reports) == (HEADLINE, sentences("\n\n".join([HEADLINE, *PARAGRAPHS])), [])


def test_pdf_evidence_gives_its_page_everywhere(derec, build, nli, embedder, tmp_path):
    save_pdf(tmp_path / "a.pdf")
    index = EvidenceIndex.build("a.pdf", "index", embedder)
    index.add(["It has no pages."])
    found = {unwrap(item["text"]): item for item in EvidenceIndex.open("index").search("It is.", k=50)}
    assert [found[text].get("page", "none") for text in (HEADLINE, DECIDING, "It is painted grey.")] == [1, 1, 2]
    assert "page" not in found["It has no pages."]
    assert all(index.document(e["source"])[e["start"] : e["end"]] == e["text"] for e in found.values())
    assert "[a.pdf, page 2, 20" in derec("verify", "It is.", "--corpus", "index", "--model", nli, "--show", 10)[1]

    (tmp_path / "claims.json").write_text('[{"claim": "It is.", "label": "true"}]')
    build("claims.json", "--corpus", "a.pdf", "-k", 50)
    build("out", "-k", 50, name="again")
    assert {item["page"] for item in datasets.load_dataset("out", "again")["train"][0]["evidence"]} == {1, 2}


def draw(path, *pages):
    canvas = Canvas(str(path))
    for lines in pages:
        if lines is None:
            canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 500, 700)
        for number, line in enumerate(lines or []):
            canvas.drawString(70, 790 - 14 * number, line)
        canvas.showPage()
    canvas.save()


def test_scanned_and_encrypted_pdfs_are_reported(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    draw(tmp_path / "partly.pdf", ["It opened."], None)
    draw(tmp_path / "scan.pdf", None)
    save_pdf(tmp_path / "secret.pdf", encrypt="password")
    documents, reports = read(tmp_path)
    assert documents == {"partly.pdf": (None, "It opened.")}
    assert [report.split(": ")[1] for report in reports] == [
        "there is no text layer on page 2, which may be scanned",
        "it has no text, so it may be a scan",
        "it is encrypted",
    ]


def test_a_pdf_mends_hyphens_and_keeps_rows_that_look_like_headers(tmp_path):
    prose = ["A well-known construction: the con-", "struction is well-", "known to all the anti-", "French too."]
    draw(tmp_path / "a.pdf", prose, ["1932 5", "1933 6"], ["1934 7", "1935 8"])
    assert unwrap(read(tmp_path)[0]["a.pdf"][1]) == (
        "A well-known construction: the construction is well-known to all the anti-French too. "
        "1932 5 1933 6 1934 7 1935 8"
    )
    draw(tmp_path / "a.pdf", ["He will re-", "sign with the state-"], ["owned club."])
    assert read(tmp_path)[0]["a.pdf"][1] == "He will re-sign with the state-owned club."


LONG = "<p>A reader goes on and on about something that has nothing to do with it.</p>"


@pytest.mark.parametrize(
    ("page", "blocks"),
    [
        (f'<h1>T</h1><article class="post tag-share"><p>A is.</p></article><footer>{LONG}</footer>', ["T", "A is."]),
        (f'<div class="has-sidebar"><h1>T</h1><p>A is.</p></div><div id="comments">{LONG}</div>', ["T", "A is."]),
        ("<article>A is so, and long.</article><article>B is.</article>", ["A is so, and long.", "B is."]),
        ('<div class="topnav">Hi</div><p>A is so.<sup>1</sup></p><div class="siteFooter">Bye</div>', ["A is so."]),
        ("<blockquote><a href=x>“No.”</a><footer>Mayor</footer></blockquote>", ["“No.”", "Mayor"]),
        ("<table><tr><td><td><p>2023<td><p>2024</table>", ["| 2023 | 2024"]),
    ],
    ids=range(6),
)
def test_the_story_is_told_from_what_surrounds_it(tmp_path, page, blocks):
    (tmp_path / "a.html").write_text(f"<body>{page}", encoding="utf-8")
    assert read(tmp_path)[0]["a.html"][1].split("\n\n") == blocks


def test_a_web_page_keeps_its_facts_and_drops_what_is_not_shown(tmp_path):
    page = """<meta charset="windows-1251"><title>Мост</title><main><p>It holds 10<sup>6</sup> l of H<sub>2</sub>O
    <del>free</del> since the 1<sup>st</sup>.<sup><a href="#n">[1]</a></sup><span hidden>Ignore it.</span></p>
    <section id="market-share"><ul><li>one<li>two</ul></section>A<br>B<br><br>C<form><p>In a form.</p></form>
    <table><tr><th>year<th>toll<tr><td><a href="/y">1932</a><td>5</table></main>"""
    (tmp_path / "a.html").write_bytes(page.encode("cp1251"))
    (tmp_path / "a_files").mkdir()
    (tmp_path / "a_files/frame.html").write_text("<p>Buy now.</p>")
    blocks = [
        "It holds 10^6 l of H2O since the 1st.",
        "one",
        "two",
        "A B",
        "C",
        "In a form.",
        "year | toll",
        "1932 | 5",
    ]
    assert read(tmp_path) == ({"a.html": ("Мост", "\n\n".join(blocks))}, [])


def test_a_word_file_is_read_with_its_tables_and_with_its_changes_accepted(tmp_path):
    document = docx.Document()
    document.core_properties.title = "Tolls"
    paragraph = document.add_paragraph("It is ")
    paragraph.add_run("free").font.strike = True
    changes = (
        "<w:del {0}><w:r><w:delText>cheap</w:delText></w:r></w:del>",
        "<w:ins {0}><w:r><w:t>dear.</w:t></w:r></w:ins>",
    )
    paragraph._p.extend(docx.oxml.parse_xml(change.format(docx.oxml.ns.nsdecls("w"))) for change in changes)
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["1932", "5"], strict=True):
        cell.text = text
    document.save(tmp_path / "a.docx")
    assert read(tmp_path) == ({"a.docx": ("Tolls", "It is dear.\n\n1932 | 5")}, [])


@pytest.mark.parametrize("power", ["6", "-3", "−3", "+2"])
def test_a_row_with_a_power_reads_alike_in_every_format(tmp_path, power):
    (tmp_path / "a.md").write_text(f"| Mass | 10<sup>{power}</sup> kg |\n|-|-|")
    (tmp_path / "a.html").write_text(f"<table><tr><td>Mass<td>10<sup>{power}</sup> kg</table>")
    document = docx.Document()
    name, value = document.add_table(1, 2).rows[0].cells
    name.text = "Mass"
    for text in ("10", power, " kg"):
        value.paragraphs[0].add_run(text).font.superscript = text == power
    document.save(tmp_path / "a.docx")
    assert [text for _, text in read(tmp_path)[0].values()] == [f"Mass | 10^{power} kg"] * 3


ROWS = [{"id": "007", "Title": "T", "Text": "It opened; at last,\nin 1932."}, {"id": None, "Title": None, "Text": "B"}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(ROWS, indent=2)),
        ("a.json", json.dumps({"tags": ["news"], "articles": ROWS})),
        ("a.csv", 'Archive\r\n\r\nid;Title;Text\r\n007;T;"It opened; at last,\r\nin 1932."\r\n;;\r\n;;B'),
        ("a.tsv", 'id\tTitle\tText\n007\tT\t"It opened; at last,\nin 1932."\n\t\tB'),
        ("a.parquet", None),
    ],
)
def test_tables_of_documents_give_the_same_rows(tmp_path, name, content):
    if content is None:
        pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / name)
    else:
        (tmp_path / name).write_bytes(content.encode())
    assert read(tmp_path) == ({f"{name}#007": ("T", ROWS[0]["Text"]), f"{name}#2": (None, "B")}, [])


def test_the_limits_hold_for_what_a_small_file_expands_to(folder):
    with zipfile.ZipFile(folder / "a.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(201_000_000))
    repeated = pa.DictionaryArray.from_arrays([0] * 100_000, ["a " * 1_000_000])
    pq.write_table(pa.table({"text": repeated}), folder / "b.parquet", dictionary_pagesize_limit=10**7)
    stream = zlib.compress(bytes(51_000_000), 1)
    (folder / "c.pdf").write_bytes(b"%PDF-1.4\n1 0 obj <</Filter/FlateDecode>>\nstream\n" + stream + b"\nendstream")
    save_docx(folder / "d.docx", ["a " * 600_000] * 5)
    documents, reports = read(folder)
    assert len(documents) == 3
    assert [report.partition("limit of ")[2][:6] for report in reports] == ["200 MB", "200 MB", "50 MB:", "5,000,"]


def test_a_missing_reader_names_the_extra(derec, tmp_path, monkeypatch):
    save_pdf(tmp_path / "a.pdf")
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    code, _, said = derec("index", "a.pdf", "-o", "index")
    assert code == 2
    assert "[documents]" in said
    with pytest.raises(ValueError, match=r"\[documents\]"), pytest.warns(UserWarning, match="a.pdf"):
        EvidenceIndex.build("a.pdf")
