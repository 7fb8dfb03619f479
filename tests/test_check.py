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
import tiny
from scripted import NEITHER, REFUTES, SUPPORTS, report_on, scripted
from tiny import CLAIMS, DOCUMENTS, approximately

from derec_pipeline import Report, load
from derec_pipeline.files.claims.answers import as_input, read_answers
from derec_pipeline.files.workbook import read_sheets
from derec_pipeline.inference import checkpoint
from derec_pipeline.inference.weighing import Weighing

PASSAGES = ["The pool opened in 1974. It is heated.", "The sauna is closed on Mondays."]
TEXT = "Hello! The bridge opened in 1932. Anything else?"


def test_a_report_passes_if_every_claim_does_and_says_what_it_skipped():
    text = "Hi! The pool is heated. The sauna is closed on Mondays.\n\n```\nbook()\n```"
    report = report_on(text, PASSAGES)
    first, second = report["sentences"]
    assert report["passed"] is True
    assert report["score"] == pytest.approx(first["score"] * second["score"])
    assert [text[s["start"] : s["end"]] for s in (first, second)] == [first["claim"], second["claim"]]
    assert [(text[s["start"] : s["end"]], s["reason"]) for s in report["skipped"]] == [
        ("Hi!", "greeting"),
        ("```\nbook()\n```", "code"),
    ]
    assert not report_on(f"{text}\nThe pool has nine diving boards.", PASSAGES)["passed"]


def test_a_text_without_a_claim_passes():
    assert report_on("", PASSAGES) == {"passed": True, "score": 1.0, "sentences": [], "skipped": []}


@pytest.mark.parametrize(("answer", "says", "label"), [("No.", REFUTES, "supported"), ("No.", SUPPORTS, "refuted")])
def test_no_is_supported_where_yes_is_refuted(answer, says, label):
    (result,) = report_on(answer, PASSAGES, "Is the pool heated?", scripted(says))["sentences"]
    assert (result["claim"], result["label"]) == (answer, label)


@pytest.mark.parametrize(
    ("opening", "says", "passed"),
    [("Yes", SUPPORTS, True), ("Yes", REFUTES, False), ("No", SUPPORTS, False), ("No", REFUTES, True)]
    + [(opening, NEITHER, True) for opening in ("Yes", "No")],
)
def test_a_refuted_yes_or_no_fails_a_sentence_that_is_otherwise_right(opening, says, passed):
    verifier = scripted()
    verifier.classifier._judge = lambda claim, evidence: SUPPORTS if "1974" in claim else says
    text = f"Hi! **{opening}**, the pool opened in 1974."
    report = report_on(text, PASSAGES, "Is the pool heated in winter?", verifier)
    (result,) = report["sentences"]
    assert report["passed"] is passed
    assert [text[f["start"] : f["end"]] for f in result["findings"]] == ([] if passed else [opening])


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("Is the pool not heated?", "Yes"),
        ("Is the pool heated or salted?", "Yes"),
        ("Is the pool heated by 10 am?", "Yes"),
        ("Is the pool old? Is the pool heated?", "Yes"),
        ("Is the pool heated?", "Indeed"),
    ],
)
def test_an_opening_that_may_mean_something_else_is_left_unchecked(question, opening):
    verifier = scripted()
    assert report_on(f"{opening}, the pool opened in 1974.", PASSAGES, question, verifier)["passed"]
    assert len(verifier.classifier.read) == 1


def test_a_word_that_starts_with_no_is_not_an_answer():
    verifier = scripted()
    assert report_on("No-shows pay in full.", ["No-shows pay in full."], "Is it free?", verifier)["passed"]
    assert [claim for claim, _ in verifier.classifier.read] == ["No-shows pay in full."]


def test_true_sentences_do_not_carry_an_invented_one_about_a_record():
    documents = [{"record": {"name": "Dock Gym", "city": "Hull", "pool": True}}]
    invented = "Dock Gym has a climbing wall."
    alone, among = (report_on("Dock Gym is in Hull. " * n + invented, documents)["sentences"][-1] for n in (0, 12))
    assert among["label"] != "supported"
    assert among["scores"] == pytest.approx(alone["scores"])


def test_an_unclear_pronoun_passes_on_either_reading():
    documents = ["The town built a dam. The dam leaks water badly."]
    assert report_on("The town built a dam. It leaks water badly.", documents)["passed"]


def test_another_documents_subject_fails_whatever_the_classifier_says():
    assert not report_on("The pool is closed on Mondays.", PASSAGES, verifier=scripted(SUPPORTS))["passed"]
    assert report_on("The sauna is closed on Mondays.", PASSAGES, verifier=scripted(SUPPORTS))["passed"]


@pytest.mark.parametrize("says", [SUPPORTS, REFUTES])
def test_irrelevant_evidence_decides_nothing(says):
    verifier = scripted(says)
    verifier.embedder.least_similarity = 0.44
    (result,) = report_on("Owls swallow mice whole.", PASSAGES, verifier=verifier)["sentences"]
    assert (result["label"], result["doubts"]) == ("not-enough-evidence", ["no-relevant-evidence"])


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


def test_check_text_has_a_result_for_chatter_too(verify):
    hello, claim, question = verify.check_text(TEXT)
    assert [claim] == approximately(verify.check(TEXT)["sentences"])
    assert [(r["label"], r["doubts"]) for r in (hello, question)] == [("not-enough-evidence", ["not-a-claim"])] * 2


def test_a_checkpoint_without_a_weighing_reads_each_sentence_as_it_is_written(unweighed, verify):
    older = load(unweighed, corpus=verify.index)
    results = older.check_text(TEXT + " It is **grey**.")
    assert [r["scores"] for r in results] == approximately([older(r["claim"])["scores"] for r in results])


def test_a_saved_checkpoint_keeps_its_weighing_when_another_ships(verify, tmp_path, monkeypatch):
    verify.save_pretrained(tmp_path, corpus=False)
    monkeypatch.setattr(checkpoint, "SHIPPED", Weighing({"constant": (1.0, 2.0)}))
    assert load(tmp_path, corpus=verify.index)(CLAIMS) == approximately(verify(CLAIMS))
    assert load(verify.model.name_or_path, corpus=verify.index)(CLAIMS) != approximately(verify(CLAIMS))


@pytest.mark.parametrize(("weighing", "message"), [({"mood": [1, 2]}, "upgrade"), ({"side": 1}, "damaged")])
def test_a_weighing_that_cannot_be_used_is_refused(weighing, message):
    model, tokenizer = tiny.classifier(derec={"weighing": weighing})
    with pytest.raises(ValueError, match=message):
        load(model, tokenizer=tokenizer)


@pytest.fixture
def run(derec, monkeypatch, nli, embedder):
    """The command, with parts whose verdicts follow from the words."""

    def open_verifier(arguments, corpus):
        real = load(nli, corpus=corpus and corpus.files, embedder=embedder).verifier
        monkeypatch.setattr(type(real.embedder), "least_similarity", -1)
        parts = scripted()
        for method in ("encode", "logits"):
            monkeypatch.setattr(real.classifier, method, getattr(parts.classifier, method))
        return replace(real, settings=parts.settings)

    monkeypatch.setattr("derec_pipeline.cli.checker_local.open_verifier", open_verifier)
    return lambda *arguments, **options: derec("verify", *arguments, **options)


@pytest.mark.parametrize(
    ("text", "gate", "status"),
    [
        ("Hi! The bridge opened in 1932.", "unsupported", 0),
        ("Hi! The bridge opened with nine marching bands.", "unsupported", 3),
        ("Hi! The bridge opened with nine marching bands.", "refuted", 0),
        ('The council said: "The boat is very cheap."', "refuted", 3),
        ('The council said: "The boat is very cheap."', None, 0),
    ],
)
def test_the_gate_sets_the_exit_status(run, folder, text, gate, status):
    assert run("--text", "-", "--corpus", folder, *(["--fail-on", gate] if gate else []), stdin=text)[0] == status


def test_a_text_is_checked_with_its_question(run, folder):
    asked = ["--text", "-", "--corpus", folder, "--json", "--question"]
    assert json.loads(run(*asked, "Is the boat electric?", stdin="Yes.")[1])["label"] == "supported"
    assert json.loads(run(*asked, "Is the boat haunted by Vikings?", stdin="Yes.")[1])["label"] != "supported"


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
