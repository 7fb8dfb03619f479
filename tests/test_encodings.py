import io
import warnings

import pytest

from derec_pipeline.files.claims.answers import read_answers
from derec_pipeline.files.claims.drafts import read_draft
from derec_pipeline.files.claims.rows import read_claims
from derec_pipeline.files.readers.documents import read_documents
from derec_pipeline.files.text import read_stream, read_text
from derec_pipeline.web.form import Form, read_table

FRENCH = "Le café a fermé à l’été, après une année très difficile."
POLISH = "Rada zatwierdziła budowę mostu przez rzekę."


def saved(folder, name, data):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(data)
    return folder / name


@pytest.mark.parametrize("clean", [FRENCH, POLISH, "Мост открыт.", "橋は開通しました。", "It costs £5."])
@pytest.mark.parametrize(("before", "line_end"), [(0, "\n"), (30, "\r\n"), (49, "\r")])
def test_a_stray_byte_in_utf8_is_refused_by_its_line(tmp_path, clean, before, line_end):
    lines = [clean.encode()] * 49
    lines.insert(before, "It’s shut.".encode("cp1252"))
    with pytest.raises(ValueError, match=f"line {before + 1} is not UTF-8"):
        read_text(saved(tmp_path, "a.txt", line_end.encode().join(lines)))


def test_a_little_utf8_among_more_stray_bytes_is_not_garbled(tmp_path):
    with pytest.raises(ValueError, match="line 2 is not UTF-8"):
        read_text(saved(tmp_path, "a.txt", "Zoë left.\n".encode() + "“It’s shut.”".encode("cp1252")))


def test_bytes_that_are_utf8_by_chance_do_not_cost_a_file(tmp_path):
    text = "„Die Brücke ist groß“, erklärte der Bürgermeister. Über zwölf Männer prüften sie."
    with pytest.warns(UserWarning, match="cp1252"):
        assert read_text(saved(tmp_path, "a.txt", text.encode("cp1252"))) == text


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("a.txt", "{}"),
        ("a.md", "{}"),
        ("a.html", "<meta charset=utf-8><p>{}"),
        ("a.csv", "text\n{}"),
        ("a.jsonl", '"{}"'),
        ("a.eml", "From: ann@example.org\n\n{}"),
        ("a.srt", "1\n0:01 --> 0:02\n{}"),
    ],
)
def test_a_guess_for_a_document_is_reported_with_its_source(tmp_path, name, layout):
    saved(tmp_path, f"old/{name}", layout.format(POLISH).encode("cp1250"))
    reports = []
    assert read_documents(tmp_path, report=reports.append).documents[0].text == POLISH
    assert len(reports) == 1
    assert reports[0].startswith(f"Read old/{name} as ")


@pytest.mark.parametrize(
    ("read", "name", "layout"),
    [
        (read_claims, "a.txt", "{}"),
        (read_answers, "a.tsv", "answer\n{}"),
        (read_draft, "a.md", "{}"),
        (read_draft, "a.html", "<p>{}"),
        (read_documents, "a.txt", "{}"),
        (lambda path: read_stream(io.BytesIO(path.read_bytes())), "standard input", "{}"),
    ],
)
def test_a_guess_is_a_warning_in_python(tmp_path, read, name, layout):
    with pytest.warns(UserWarning, match=f"{name} as cp1252, which is a guess"):
        read(saved(tmp_path, name, layout.format(FRENCH).encode("cp1252")))


@pytest.mark.parametrize("is_prose", [False, True])
def test_a_guess_for_an_upload_is_a_notice_without_its_folder(tmp_path, is_prose):
    notices = []
    read_table(Form(file=saved(tmp_path, "a.txt", FRENCH.encode("cp1252")), is_prose=is_prose), notices.append)
    assert [notice.partition(",")[0] for notice in notices] == ["Read a.txt as cp1252"]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.txt", "It is plain. " * 20 + "\x1a", "ascii"),
        *(("a.txt", POLISH, encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        ("a.html", f"<meta charset=latin1><p>{FRENCH}", "cp1252"),
        ("a.xhtml", f'<?xml version="1.0" encoding="iso-8859-13"?><html><p>{POLISH}', "iso8859-13"),
        ("a.eml", f"Content-Type: text/plain; charset=windows-1250\n\n{POLISH}", "cp1250"),
    ],
    ids=range(8),
)
def test_what_is_certain_or_declared_is_no_guess(tmp_path, name, text, encoding):
    with warnings.catch_warnings(action="error"):
        assert read_documents(saved(tmp_path, name, text.encode(encoding))).documents[0].text.endswith(text[-40:])
