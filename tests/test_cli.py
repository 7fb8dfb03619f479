import csv
import json
import subprocess
import sys

import pytest
from tiny import CLAIMS, approximately

from derec_pipeline import EvidenceIndex, load
from derec_pipeline.cli import main
from derec_pipeline.inference.classifier import Classifier


def results(text):
    return [json.loads(line) for line in text.splitlines()]


def read_csv(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def test_arguments_and_standard_input_give_the_pipelines_results(check, nli, embedder, folder, embedded):
    expected = approximately(load(nli, corpus=folder, embedder=embedder)(CLAIMS, top_k=2))
    lines = "\n".join(CLAIMS)
    records = "\n".join(json.dumps({"claim": claim}) for claim in CLAIMS)
    for arguments, stdin in ((CLAIMS, ""), ([], lines), (["--claims", "-"], records)):
        code, out, _ = check(*arguments, "--json", "--top-k", 2, stdin=stdin)
        assert (code, results(out)) == (0, expected)
    assert len(embedded) == 12


def test_the_terminal_shows_the_verdict_and_its_sources_as_plain_text(check, folder):
    (folder / "odd.txt").write_text("It is [red]grey[/red] \x1b[2J :smile:")
    claim = "It is [red]grey[/red] \x1b[2J :smile:"
    label = results(check(claim, "--json")[1])[0]["label"]
    heading, nearest, *others = check(claim, "--show", 2)[1].strip().splitlines()
    assert heading.startswith(label.upper())
    assert nearest.strip() == "1.00 It is [red]grey[/red] \ufffd[2J :smile: [odd.txt]"
    assert len(others) == 1


def test_the_terminal_says_when_a_trained_model_had_no_evidence(derec, trained):
    assert "No evidence" in derec("verify", "--model", trained, stdin='{"claim": "It is.", "evidence": []}')[1]


def test_with_a_corpus_an_evidence_column_is_kept_and_not_used(check, tmp_path):
    row = {"id": "007", "claim": CLAIMS[0], "label": "mine", "evidence": ["Mine."]}
    code, out, _ = check("--output", "out.jsonl", stdin=json.dumps(row))
    (saved,) = results((tmp_path / "out.jsonl").read_text())
    assert (code, out) == (0, "")
    assert list(saved) == [
        *row,
        "derec_label",
        "derec_score",
        "derec_scores",
        "derec_evidence",
        "derec_doubts",
        "derec_findings",
    ]
    assert saved | row == saved
    assert len(saved["derec_evidence"]) == 10


def test_csv_results_keep_the_users_columns_and_hold_no_formulas(check, tmp_path):
    (tmp_path / "in.csv").write_text("id;claim;n;n\n007;It is café.;-1,5;b\n8;=1+1;@x;-2+3\n", encoding="utf-8")
    assert check("--claims", "in.csv", "--output", "out.csv")[0] == 0
    header, first, second = read_csv(tmp_path / "out.csv", ";")
    assert header[:6] == ["id", "claim", "n", "n", "derec_label", "derec_score"]
    assert (first[:4], second[:4]) == (["007", "It is café.", "-1,5", "b"], ["8", "'=1+1", "'@x", "'-2+3"])
    cells = dict(zip(header, first, strict=True))
    assert cells[f"derec_score_{cells['derec_label']}"] == cells["derec_score"]
    nearest = results(check("It is café.", "--json")[1])[0]["evidence"][0]
    assert cells["derec_evidence"].startswith(f"1. {nearest['text']} [{nearest['source']}]")

    check("--claims", "out.csv", "--output", "again.csv")
    assert read_csv(tmp_path / "again.csv", ";")[0] == header


def test_a_bad_document_and_a_long_claim_are_named_and_lose_nothing(check, folder, tmp_path):
    (folder / "broken.txt").write_bytes(b"\x81\x00")
    (tmp_path / "claims.txt").write_text("\n".join([CLAIMS[0], "grey " * 700, "a" * 20_000, CLAIMS[1]]))
    code, out, err = check("--claims", "claims.txt", "--json", "--output", "out.csv")
    assert code == 1
    assert [result["label"] is None for result in results(out)] == [False, True, True, False]
    assert [bool(row[-3]) for row in read_csv(tmp_path / "out.csv")[1:]] == [False, True, True, False]
    assert all(name in err for name in ("broken.txt", "claims.txt line 2", "claims.txt line 3"))


def test_an_interrupted_run_keeps_what_it_finished(check, tmp_path, monkeypatch):
    original, calls = Classifier.logits, []

    def interrupted(self, inputs):
        if calls:
            raise KeyboardInterrupt
        calls.append(inputs)
        return original(self, inputs)

    monkeypatch.setattr(Classifier, "logits", interrupted)
    assert check(*CLAIMS, "--batch-size", 2, "--output", "out.jsonl")[0] == 130
    assert [row["claim"] for row in results((tmp_path / "out.jsonl").read_text())] == CLAIMS[:2]


def test_claims_redirected_from_the_corpus_folder_are_not_evidence(nli, embedder, folder, monkeypatch, capsys):
    (folder / "claims.txt").write_text("The moon is cheese.")
    with (folder / "claims.txt").open() as claims:
        monkeypatch.setattr(sys, "stdin", claims)
        assert main(["verify", "--corpus", str(folder), "--model", nli, "--embedder", embedder, "--json"]) == 0
    assert "claims.txt" not in capsys.readouterr().out


def test_without_a_corpus_a_csv_row_brings_its_own_evidence(derec, nli):
    rows = 'claim,evidence\nIt is.,It moved.\nIt is.,"[""A."", ""B.""]"\nIt is.,[]'
    found = results(derec("verify", "--model", nli, "--claim-column", "claim", "--json", stdin=rows)[1])
    assert [[item["text"] for item in result["evidence"]] for result in found] == [["It moved."], ["A.", "B."], []]


def test_claims_and_results_in_the_corpus_folder_are_not_evidence(check, folder):
    (folder / "claims.jsonl").write_text('{"text": "The moon is cheese."}')
    for _ in range(2):
        code, out, _ = check("--claims", folder / "claims.jsonl", "--output", folder / "results.jsonl", "--json")
        assert code == 0
        assert "cheese" not in json.dumps(results(out)[0]["evidence"])


@pytest.mark.parametrize("output", ["claims.csv", "articles/more.jsonl"])
def test_results_never_overwrite_an_input(check, folder, tmp_path, output):
    (tmp_path / "claims.csv").write_text("claim\nIt is.")
    (folder / "more.jsonl").write_text('{"text": "More."}')
    before = (tmp_path / output).read_text()
    assert "overwrite" in check("--claims", "claims.csv", "--output", output)[2]
    assert (tmp_path / output).read_text() == before


def test_an_index_is_built_searched_and_brought_into_line(derec, check, nli, embedder, folder, embedded):
    assert derec("index", folder, "--output", "index", "--embedder", embedder)[0] == 0
    found = results(derec("verify", CLAIMS[0], "--corpus", "index", "--model", nli, "--json")[1])
    (folder / "extra.txt").write_text("It sank.")
    assert derec("index", folder, "--output", "index")[0] == 0
    assert len(EvidenceIndex.open("index")) == len(embedded) == 13
    (folder / "extra.txt").unlink()
    assert found == approximately(results(check(CLAIMS[0], "--json")[1]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("verify a", "--corpus"),
        ("verify --corpus articles", "standard input"),
        ("verify a --corpus missing", "'missing' does not exist"),
        ("verify a --corpus empty", "No documents"),
        ("verify --claims missing.csv --corpus articles", "missing.csv"),
        ("verify --claims articles --corpus articles", "cannot be opened"),
        ("verify a --corpus articles --output out.ods", ".csv or .jsonl"),
        ("verify a --corpus articles --output missing/out.csv", "folder that exists"),
        ("verify a --corpus articles --top-k 0", "at least 1"),
        ("verify a --corpus articles --device abacus", "--device cpu"),
        ("verify a --corpus articles --model ./empty", "Cannot load ./empty"),
        ("verify a --corpus articles --model {nli} --embedder ./empty", "Cannot load the embedder"),
        ("verify a --corpus ~nobody9/x", "does not exist"),
        ("verify a --bogus", "--bogus"),
        ("index missing --output index", "does not exist"),
        ("index articles --output articles", "not an index"),
        ("", "required"),
    ],
)
def test_a_mistake_gets_one_line(derec, folder, tmp_path, nli, arguments, message):
    (tmp_path / "empty").mkdir()
    code, out, err = derec(*(argument.format(nli=nli) for argument in arguments.split()))
    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize(
    ("arguments", "code"), [(["--help"], 0), (["verify", "--help"], 0), (["verify", "a" * 10_001, "--corpus", "."], 2)]
)
def test_help_and_refusals_do_not_import_torch(arguments, code):
    command = [sys.executable, "-X", "importtime", "-m", "derec_pipeline", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == code
    assert "argparse" in imported
    assert "torch" not in imported


def test_no_commands_help_imports_torch():
    script = """
import contextlib, sys
from derec_pipeline import cli
for command in cli._COMMANDS:
    with contextlib.suppress(SystemExit):
        cli.main([command, "--help"])
sys.exit("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).count("usage: derec") == 12
