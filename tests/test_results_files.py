"""Workbooks of results, and runs that carry on."""

import json
from datetime import date, datetime
from pathlib import Path

import docx
import openpyxl
import pytest
from pyarrow import Table, parquet
from tiny import CLAIMS, approximately

from derec_pipeline.inference.classifier import Classifier


def sheet(path):
    return openpyxl.load_workbook(path).active


def test_a_workbook_comes_back_as_it_was_typed(check, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["id", "code", "when", "ok", "Claim"])
    workbook.active.append(["007", 7, datetime(2024, 5, 1), True, "=1+1"])
    workbook.active["B2"].number_format, workbook.active["E2"].data_type = "000", "s"
    workbook.save(tmp_path / "in.xlsx")
    for output in ("out.xlsx", "out.csv"):
        assert check("--claims", "in.xlsx", "-o", output)[0] == 0
    header, row = sheet(tmp_path / "out.xlsx").rows
    assert [cell.value for cell in row[:5]] == ["007", 7, datetime(2024, 5, 1), True, "=1+1"]
    assert (row[1].number_format, row[4].data_type, header[6].value, row[6].data_type) == (
        "000",
        "s",
        "derec_score",
        "n",
    )
    assert "\n007,007,2024-05-01,TRUE,'=1+1," in (tmp_path / "out.csv").read_text(encoding="utf-8")


def test_a_workbook_takes_any_cell_or_is_refused_before_the_work(check, tmp_path):
    row = {"claim": "It is.", "id": 2**60, "odd": "a\x1bb", "error": "#N/A", "list": [1]}
    assert check("-o", "out.xlsx", stdin=json.dumps(row))[0] == 0
    cells = sheet(tmp_path / "out.xlsx")[2][:5]
    assert [cell.value for cell in cells] == ["It is.", str(2**60), "a_x001B_b", "#N/A", "[1]"]
    assert {cell.data_type for cell in cells} == {"s"}
    assert "use CSV" in check("-o", "long.xlsx", stdin=json.dumps(row | {"odd": "a" * 40_000}))[2]


@pytest.fixture
def stopping(monkeypatch):
    """The sizes of the batches that are classified. The second is interrupted."""
    original, calls = Classifier.logits, []

    def logits(self, inputs):
        calls.append(len(inputs))
        if len(calls) == 2:
            raise KeyboardInterrupt
        return original(self, inputs)

    monkeypatch.setattr(Classifier, "logits", logits)
    return calls


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.jsonl", "out.html"])
def test_a_stopped_run_carries_on_to_the_same_results(check, stopping, tmp_path, output):
    command = [*CLAIMS, "--batch-size", 3, "--json", "-o", output]
    assert check(*command)[0] == 130
    assert (tmp_path / output).exists()
    with (tmp_path / f".{output}.unfinished").open("a") as journal:
        journal.write('["cut sho')
    code, resumed, said = check(*command)
    assert (code, stopping) == (0, [3, 1, 1])
    assert "after 3 claims" in said
    assert not list(tmp_path.glob(".*"))
    assert list(map(json.loads, resumed.splitlines())) == approximately(
        list(map(json.loads, check(*command)[1].splitlines()))
    )


@pytest.mark.parametrize("change", ["documents", "option"])
def test_results_of_other_documents_or_options_are_not_reused(check, stopping, folder, change):
    command = [*CLAIMS, "--batch-size", 3, "-o", "out.csv"]
    check(*command)
    if change == "documents":
        (folder / "new.txt").write_text("It sank.")
    check(*command, *["--top-k", 2] * (change == "option"))
    assert stopping[2:] == [3, 1]


def test_answers_whose_contexts_hold_dates_are_written(check):
    row = {"answer": "The bridge is grey.", "contexts": [{"text": "It is grey.", "date": date(2020, 1, 2)}]}
    parquet.write_table(Table.from_pylist([row]), "answers.parquet")
    assert check("--answers", "answers.parquet", "-o", "out.jsonl")[0] == 0
    assert json.loads(Path("out.jsonl").read_text())["derec_sentences"][0]["evidence"][0]["date"] == "2020-01-02"


def test_a_table_of_documents_is_not_overwritten(check, derec, embedder, folder):
    (folder / "rows.csv").write_text("text\nIt sank.")
    derec("index", folder, "-o", "index", "--embedder", embedder)
    assert "overwrite" in check("It is.", "--corpus", "index", "-o", folder / "rows.csv")[2]
    assert "overwrite" in check("It is.", "-o", folder / "rows.csv")[2]
    assert [check("It is.", "-o", folder / "out.csv")[0] for _ in range(2)] == [0, 0]


def test_a_draft_comes_back_with_word_comments_but_never_as_its_own_evidence(check, folder):
    draft = docx.Document()
    draft.add_heading("The bridge")
    draft.add_paragraph("Hello! See https://example.org/bridge.")
    draft.save("draft.docx")
    saved = Path("draft.docx").read_bytes()
    assert check("--text", "draft.docx", "-o", "marked.docx")[0] == 0
    marked = docx.Document("marked.docx")
    assert [(own.style.name, own.text) for own in marked.paragraphs] == [
        (own.style.name, own.text) for own in draft.paragraphs
    ]
    assert sum("“https://example.org/bridge” is in none" in comment.text for comment in marked.comments) == 1
    refusals = {
        "overwrite an input": ["--text", "draft.docx", "-o", "draft.docx"],
        "evidence for its own draft": ["--text", "draft.docx", "-o", folder / "marked.docx"],
        "for a --text in .docx": ["It is.", "-o", "claims.docx"],
    }
    for message, arguments in refusals.items():
        status, _, said = check(*arguments)
        assert (status, message in said) == (2, True)
    assert Path("draft.docx").read_bytes() == saved


def test_typed_claims_go_into_the_files_claim_column(check):
    Path("claims.csv").write_text("id,Statement\n1,It is grey.\n")
    assert check("It moved.", "--claims", "claims.csv", "-o", "out.jsonl")[0] == 0
    rows = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [(row["id"], row["Statement"], "claim" in row) for row in rows] == [
        (None, "It moved.", False),
        ("1", "It is grey.", False),
    ]
