"""`check` and its commands: a report on a whole answer, a file of answers, and a gate."""

import csv
import json
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scripted import NEITHER, NO_CLAIM, REFUTES, SUPPORTS, classifier_alone, report_on, scripted
from tiny import DOCUMENTS, approximately

from derec_pipeline import Report, load
from derec_pipeline.files.claims.answers import as_input, read_answers
from derec_pipeline.files.workbook import read_sheets
from derec_pipeline.inference.checking import as_draft, every_sentence

PASSAGES = ["The pool opened in 1974. It is heated.", "The sauna is closed on Mondays."]
TEXT = "Hello! The bridge opened in 1932. Anything else?"
CHATTER = dict.fromkeys(["Hi", "Sure", "Notes", "Anything", "else", "book"], NO_CLAIM)


def test_a_report_passes_if_every_claim_does_and_says_what_it_skipped():
    text = "# Notes\nHi! The pool is heated. The sauna is closed on Mondays.\n\nSure:\n```\nbook()\n```\nAnything else?"
    report = report_on(text, PASSAGES, verifier=scripted(CHATTER))
    first, second = report["sentences"]
    assert report["passed"] is True
    assert [text[s["start"] : s["end"]] for s in (first, second)] == [first["claim"], second["claim"]]
    assert [(text[s["start"] : s["end"]], s["reason"]) for s in report["skipped"]] == [
        ("# Notes", "heading"),
        ("Hi!", "not-a-claim"),
        ("Sure:", "lead-in"),
        ("```\nbook()\n```", "code"),
        ("Anything else?", "question"),
    ]
    assert not report_on(f"{text}\nThe pool has nine diving boards.", PASSAGES, verifier=scripted(CHATTER))["passed"]


@pytest.mark.parametrize("made", [scripted, classifier_alone])
@pytest.mark.parametrize("text", ["", " \r\n", "...", "---\n\n***", "👍", "```\n```", "\u200b"])
def test_a_text_without_a_word_fails(made, text):
    report = report_on(text, PASSAGES, verifier=made(SUPPORTS))
    assert report == {"passed": False, "score": 0, "sentences": [], "skipped": []}


@pytest.mark.parametrize("documents", [PASSAGES, []])
def test_a_text_that_makes_no_claim_passes_and_one_that_does_needs_evidence(documents):
    assert report_on("Hi!", documents, verifier=scripted(CHATTER))["passed"]
    assert report_on("The pool is heated.", documents, verifier=scripted(SUPPORTS))["passed"] == bool(documents)


def test_a_score_is_that_of_the_weakest_sentence_however_many_there_are():
    short, long = (report_on("The pool is heated. " * count, PASSAGES) for count in (1, 90))
    assert long["score"] == pytest.approx(short["score"]) == short["sentences"][0]["score"]
    report = report_on("The pool is heated. It is salted.", PASSAGES)
    assert report["score"] == report["sentences"][1]["scores"]["supported"] > 0


@pytest.mark.parametrize(("says", "label"), [(SUPPORTS, "supported"), (REFUTES, "refuted")])
def test_a_bare_answer_is_judged_as_it_stands_with_its_question(says, label):
    verifier = scripted(says)
    (result,) = report_on("No.", PASSAGES, "Is the pool heated?", verifier)["sentences"]
    ((text, given),) = verifier.checker.read
    assert (result["label"], text, given.endswith("Question: Is the pool heated?")) == (label, "No.", True)


@pytest.mark.parametrize("says", [SUPPORTS, REFUTES, NEITHER])
def test_any_other_nli_model_decides_alone_on_every_sentence(says):
    verifier = classifier_alone(says)
    report = report_on("Hi! The **pool** is salted.", PASSAGES, verifier=verifier)
    assert [claim for claim, _ in verifier.classifier.read] == ["Hi!", "The pool is salted."]
    for result in report["sentences"]:
        assert list(result["scores"].values()) == pytest.approx(np.exp(says) / np.exp(says).sum())
    assert (report["passed"], report["skipped"]) == (says == SUPPORTS, [])


@pytest.mark.parametrize("window", [64, 1_024])
def test_results_do_not_depend_on_the_batch_size(window):
    text = "Hi! The pool is heated [1]. It opened in 1984. The sauna is closed [1].\n" * 25
    first, *others = (
        report_on(text, PASSAGES, verifier=scripted(CHATTER, window).with_options(batch_size=size))
        for size in (1, 7, 500)
    )
    assert others == approximately([first, first])


def test_many_texts_get_the_reports_of_each_alone(verify):
    texts = [TEXT, {"text": "Yes.", "question": "Is it grey?"}, {"text": "It sank.", "documents": ["It sank."]}, "Hi!"]
    reports = verify.check(texts, batch_size=2)
    assert reports == approximately([verify.check(text) for text in texts])
    assert json.loads(json.dumps(reports)) == reports
    assert set(reports[0]) == Report.__required_keys__
    assert verify.check([]) == []


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["It is.", {"answer": "It is."}], "at index 1: an input record needs the key 'text'"),
        (None, "the text must be text"),
        ({"text": "It is.", "question": 3}, "the question must be text"),
        ("It is.", "nothing to check it against"),
    ],
)
def test_a_mistake_is_named(nli, texts, message):
    with pytest.raises(ValueError, match=message):
        load(nli).check(texts, documents=None if texts == "It is." else ["It is."])


def test_a_sentence_that_cannot_be_verified_fails_its_report(verify):
    report = verify.check("字 " * 480)
    assert (report["passed"], report["score"], report["sentences"][0]["label"]) == (False, 0, None)


def test_check_text_has_a_result_for_a_sentence_that_makes_no_claim():
    verifier = scripted(CHATTER)
    draft = as_draft("Hi! The pool is heated.", verifier.settings, PASSAGES)
    results = every_sentence(draft, verifier.verify_sentences(draft.claims()))
    assert [(r["label"], r["doubts"]) for r in results] == [("not-enough-evidence", ["not-a-claim"]), ("supported", [])]


def test_a_trained_checkpoint_reads_each_sentence_as_it_is_written(unweighed, verify):
    older = load(unweighed, corpus=verify.index)
    results = older.check_text(TEXT + " It is **grey**.")
    assert [r["scores"] for r in results] == approximately([older(r["claim"])["scores"] for r in results])


@pytest.fixture
def run(derec, monkeypatch, nli, embedder):
    """The command, with parts whose verdicts follow from the words."""

    def open_verifier(arguments, corpus):
        real = load(nli, corpus=corpus and corpus.files, embedder=embedder).verifier
        parts = scripted(CHATTER)
        return replace(real, settings=parts.settings, checker=parts.checker)

    monkeypatch.setattr("derec_pipeline.cli.checker_local.open_verifier", open_verifier)
    return lambda *arguments, **options: derec("verify", *arguments, **options)


@pytest.mark.parametrize(
    ("text", "gate", "status"),
    [
        ("Hi! The bridge opened in 1932.", "unsupported", 0),
        ("Hi! The bridge opened with marching bands.", "unsupported", 3),
        ("Hi! The bridge opened with marching bands.", "refuted", 0),
        ('The council said: "The boat is very cheap."', "refuted", 3),
        ('The council said: "The boat is very cheap."', None, 0),
    ],
)
def test_the_gate_sets_the_exit_status(run, folder, text, gate, status):
    assert run("--text", "-", "--corpus", folder, *(["--fail-on", gate] if gate else []), stdin=text)[0] == status


def test_a_text_is_checked_with_its_question(run, folder):
    asked = ["--text", "-", "--corpus", folder, "--json", "--question"]
    assert json.loads(run(*asked, "Is my kayak electric?", stdin="The kayak.")[1])["label"] == "supported"
    assert json.loads(run(*asked, "Is the boat electric?", stdin="The kayak.")[1])["label"] != "supported"


ROWS = [
    {"user_input": "When?", "response": "Sure! The pool opened in 1974.", "retrieved_contexts": PASSAGES},
    {"user_input": "When?", "response": "Sure! The pool opened in 1984.", "retrieved_contexts": PASSAGES},
]


def shown_in(path):
    if path.suffix == ".xlsx":
        return str(read_sheets(path, 10**6))
    return path.read_text(encoding="utf-8-sig")


@pytest.mark.parametrize("output", [None, "out.csv", "out.xlsx", "out.html"])
@pytest.mark.parametrize("mode", ["--text", "--answers"])
def test_the_terminal_and_every_results_file_show_a_finding(run, output, mode):
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    Path("draft.md").write_text(ROWS[1]["response"])
    Path("pool.txt").write_text(PASSAGES[0])
    given = ["rows.jsonl"] if mode == "--answers" else ["draft.md", "--corpus", "pool.txt"]
    status, printed, _ = run(mode, *given, *(["--output", output] if output else []))
    assert status == 0
    assert "“1984”: the evidence has “1974”" in (shown_in(Path(output)) if output else printed)


def test_a_file_of_answers_gets_a_report_a_row_and_keeps_a_bad_one(run):
    Path("rows.jsonl").write_text("\n".join([*map(json.dumps, ROWS), '{"response": "It is."}', "{cut"]))
    status, printed, said = run("--answers", "rows.jsonl", "--json", "--output", "out.jsonl")
    reports = [json.loads(line) for line in printed.splitlines()]
    assert [(report["passed"], "error" in report) for report in reports] == [(1, 0), (0, 0), (0, 1), (0, 1)]
    assert (status, "rows.jsonl line 3: there is nothing to check it against" in said) == (1, True)
    saved = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert saved[1] == ROWS[1] | {f"derec_{key}": value for key, value in reports[1].items()}
    assert run("--answers", "rows.jsonl", "--fail-on", "unsupported")[0] == 3


@pytest.mark.parametrize("write", [json.dumps, repr, lambda items: str(np.array(items)), "|".join])
def test_a_csv_cell_may_hold_the_contexts_as_any_tool_writes_them(tmp_path, write):
    contexts = ["It's old.", 'It is "heated".']
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["input", "actual_output", "retrieval_context"], ["Q?", "A.", write(contexts)]])
    (row,) = read_answers(tmp_path / "rows.csv").rows
    assert as_input(row) == {"text": "A.", "question": "Q?", "documents": contexts}


def test_answers_come_from_parquet_with_their_other_columns(run):
    rows = [
        {"question": "When?", "answer": row["response"], "contexts": PASSAGES, "day": date(2024, 5, 1)} for row in ROWS
    ]
    pq.write_table(pa.Table.from_pylist(rows), "rows.parquet")
    assert run("--answers", "rows.parquet", "--output", "out.csv")[0] == 0
    saved = csv.DictReader(shown_in(Path("out.csv")).splitlines(keepends=True))
    assert [(row["day"], row["derec_passed"]) for row in saved] == [("2024-05-01", "true"), ("2024-05-01", "false")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--answers", "a.jsonl", "--text", "a.md"], "leave out one"),
        (["It is.", "--question", "Is it?"], "--question goes with --text"),
        (["--answers", "a.jsonl"], "it has no 'answer'"),
    ],
)
def test_the_command_names_a_mistake(derec, arguments, message):
    Path("a.jsonl").write_text(json.dumps(DOCUMENTS[0] | {"text": None}).replace('"text"', '"body"'))
    status, _, said = derec("verify", *arguments)
    assert (status, message in said) == (2, True)
