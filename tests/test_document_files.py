import json
import os
from operator import attrgetter

import pytest

from derec_pipeline import EvidenceIndex
from derec_pipeline.files.readers.documents import read_documents
from derec_pipeline.files.readers.formats import ARTICLE_READERS
from derec_pipeline.files.readers.markdown import markdown_article


def read(*paths):
    reports = []
    documents = read_documents(*paths, report=reports.append).documents
    return {document.source: (document.title, document.text) for document in documents}, reports


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def jsonl(*rows):
    return "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)


def test_sources_are_relative_paths_ids_and_rows(tmp_path):
    rows = jsonl({"text": "A", "source": "given"}, {"Text": "B", "id": 0, "Title": "T"}, {"text": "C\u2028D"}, "E")
    write(tmp_path, {"a/b/notes.TXT": "Plain.", "rows.jsonl": rows, ".hidden/x.txt": "No.", "~$lock.txt": "No."})
    assert read(tmp_path) == (
        {
            "a/b/notes.TXT": (None, "Plain."),
            "given": (None, "A"),
            "rows.jsonl#0": ("T", "B"),
            "rows.jsonl#3": (None, "C\u2028D"),
            "rows.jsonl#4": (None, "E"),
        },
        [],
    )


def test_files_of_one_name_in_several_folders_are_all_kept(tmp_path):
    write(tmp_path, {"a/x.txt": "A", "b/x.txt": "B"})
    assert list(read(tmp_path / "a", tmp_path / "b", tmp_path / "a/x.txt")[0]) == ["a/x.txt", "b/x.txt"]


def test_a_file_of_bad_rows_does_not_flood_the_terminal(folder):
    write(folder, {"bad.jsonl": "{\n" * 500})
    assert read(folder)[1][20:] == ["480 more rows of bad.jsonl were skipped, renamed or read in part"]


def test_rows_that_share_a_source_are_all_kept(tmp_path):
    write(tmp_path, {"r.jsonl": jsonl(*({"text": text, "source": "Gazette"} for text in "ABC"))})
    documents, reports = read(tmp_path)
    assert documents == {"Gazette": (None, "A"), "Gazette (r.jsonl#2)": (None, "B"), "Gazette (r.jsonl#3)": (None, "C")}
    assert "Gazette" in reports[0]


@pytest.mark.parametrize("delimiter", "\t,;")
def test_a_tsv_file_may_have_another_delimiter_and_spaces_around_a_title(tmp_path, delimiter):
    write(tmp_path, {"a.tsv": f"title{delimiter}text\n Weir {delimiter}It is shut."})
    assert read(tmp_path) == ({"a.tsv#1": ("Weir", "It is shut.")}, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_text(tmp_path, encoding, line_end):
    write(tmp_path, {"a.txt": f"Café{line_end}“open”".encode(encoding)})
    documents, reports = read(tmp_path / "a.txt")
    assert documents == {"a.txt": (None, "Café\n“open”")}
    assert len(reports) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("name", "content", "report"),
    [
        ("bad.txt", "ok\ncafé’s".encode()[:-2], "bad.txt: line 2 is not UTF-8"),
        ("bad.md", b"PK\x03\x04\0\0", "bad.md: it holds binary data"),
        ("bad.txt", " \n", "bad.txt: it has no text"),
        ("bad.txt", "a" * 5_000_001, "bad.txt: the document has 5,000,001 characters"),
        ("bad.jsonl", '{"text": "cut', "bad.jsonl#1: it is not JSON"),
        ("bad.jsonl", "[" * 100_000, "bad.jsonl#1: it is not JSON"),
        ("bad.jsonl", '\n{"name": "x"}', "bad.jsonl#2: the document has neither"),
        ("bad.jsonl", '{"text": "x", "derec_label": "refuted"}', "bad.jsonl: it holds results"),
        ("bad.odt", "PK", "1 .odt"),
        ("bad.pdf", "%PDF", "bad.pdf: it cannot be opened as a PDF"),
        ("bad.docx", "PK", "bad.docx: it cannot be opened as a Word document"),
        ("bad.docx", b"\xd0\xcf\x11\xe0", "bad.docx: it is encrypted"),
        ("bad.parquet", "PAR1", "bad.parquet: it cannot be opened as Parquet"),
        ("bad.html", "<script>load()</script>", "bad.html: it has no text"),
        ("bad.html", "<div>a" * 5_000, "bad.html: only a part of it can be read"),
        ("bad.csv", "id,claim\n1,It is.", "bad.csv: it has no 'text' column"),
        ("bad.csv", "text,derec_label,derec_score\nIt is.,,", "bad.csv: it holds results"),
        ("bad.json", '[{"a": 1}, {"a": 2}]', "bad.json: it has no 'text'"),
    ],
    ids=range(18),
)
def test_an_unreadable_document_is_named_and_the_rest_are_read(tmp_path, name, content, report):
    write(tmp_path, {name: content, "good.txt": "Good."})
    documents, (found,) = read(tmp_path)
    assert list(documents) == ["good.txt"]
    assert report in found


def test_a_parser_that_fails_in_a_new_way_costs_only_its_file(folder, monkeypatch):
    write(folder, {"odd.pdf": "%PDF"})
    monkeypatch.setitem(ARTICLE_READERS, ".pdf", lambda path: [][0])
    documents, (report,) = read(folder)
    assert (len(documents), report.startswith("Skipped odd.pdf: it cannot be read (IndexError")) == (3, True)


@pytest.mark.parametrize(("name", "limit"), [("huge.txt", "20 MB"), ("huge.jsonl", "200 MB")])
def test_a_file_past_the_limit_is_refused_by_its_size(folder, name, limit):
    (folder / name).touch()
    os.truncate(folder / name, 10**10)
    assert read(folder)[1] == [f"Skipped {name}: it is larger than the limit of {limit}: split it"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs POSIX")
def test_links_and_pipes_neither_hang_nor_loop(folder):
    (folder / "loop").symlink_to(folder)
    (folder / "gone.txt").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.txt")
    documents, reports = read(folder)
    assert len(documents) == 3
    assert [report.split(":")[0] for report in reports] == ["Skipped loop", "Skipped gone.txt", "Skipped pipe.txt"]


def test_python_callers_get_a_warning_for_a_skipped_file(folder, embedder):
    write(folder, {"bad.txt": b"\x81"})
    with pytest.warns(UserWarning, match="bad.txt"):
        assert len(EvidenceIndex.build(folder, embedder=embedder)) == 12


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("10<sup>6</sup> litres of H<sub>2</sub>O", "10^6 litres of H2O"),
        ("It is <del>free </del>in `<b>`", "It is in <b>"),
        ("It is ~~free~~dear", "It is dear"),
    ],
)
def test_markup_does_not_change_a_fact(source, text):
    assert markdown_article(source).text == text


def test_odd_metadata_does_not_lose_a_document(tmp_path):
    write(tmp_path, {"r.jsonl": jsonl({"source": {"name": "Gazette"}, "title": 2.5, "text": None, "content": "A"})})
    assert read(tmp_path) == ({"r.jsonl#1": ("2.5", "A")}, [])


def test_markdown_gives_its_prose_without_markup():
    source = """# The *bridge*

It [opened](https://example.org/a.b) in **1932** &amp; is
grey. ![photo](a.png)

<!-- draft -->

- `one`
- two

| year | toll |
|---|---|
| 1932 | 5 |

<p>Raw <b>HTML</b></p>
"""
    title, text = attrgetter("title", "text")(markdown_article(source))
    assert title == "The bridge"
    assert [" ".join(block.split()) for block in text.split("\n\n")] == [
        "The bridge",
        "It opened in 1932 & is grey.",
        "one",
        "two",
        "year | toll",
        "1932 | 5",
        "Raw HTML",
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("---\ntitle: 1932\ndraft: no\n---\nText.", ("1932", "Text.")),
        ("Text.\n\n# Later", (None, "Text.\n\nLater")),
        ("---\nJust a rule above.\n\n---\nText.", (None, "Just a rule above.\n\nText.")),
    ],
)
def test_a_markdown_title_comes_from_the_top_only(source, expected):
    assert attrgetter("title", "text")(markdown_article(source)) == expected
