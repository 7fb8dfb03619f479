"""A supported claim that is in doubt does not pass."""

import json
from pathlib import Path

import pytest
import tiny

import derec_pipeline

OLD, NEW = "Six barges were moored at the wharf.", "Ten barges were moored at the wharf."
REPORTS = [{"text": OLD, "date": "2021-02-01", "source": "feb"}, {"text": NEW, "date": "2021-06-01", "source": "jun"}]


def always(folder, label, **settings):
    """A classifier that gives this label a probability of 0.79, whatever it reads."""
    model, tokenizer = tiny.classifier(**settings)
    model.classifier.weight.data.zero_()
    model.classifier.bias.data.zero_()[list(model.config.id2label.values()).index(label)] = 2
    for part in (model, tokenizer):
        part.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def agreeable(tmp_path_factory):
    return always(tmp_path_factory.mktemp("agreeable"), "entailment")


@pytest.mark.parametrize(
    ("documents", "threshold", "doubts", "passed", "score"),
    [
        (REPORTS[:1], 0.7, [], True, 0.787),
        (REPORTS[:1], 0.9, ["below-threshold"], False, 0.787),
        (REPORTS, 0.7, ["later-source-differs"], False, 0),
    ],
)
def test_a_report_and_each_form_of_the_command(derec, agreeable, embedder, documents, threshold, doubts, passed, score):
    report = derec_pipeline.load(agreeable, embedder=embedder).check(OLD, documents, threshold=threshold)
    assert [(result["label"], result["doubts"]) for result in report["sentences"]] == [("supported", doubts)]
    assert (report["passed"], report["score"]) == (passed, pytest.approx(score, abs=1e-3))

    Path("reports.json").write_text(json.dumps(documents))
    Path("draft.txt").write_text(OLD)
    Path("answers.jsonl").write_text(json.dumps({"answer": OLD}))
    run = ["verify", "--model", agreeable, "--embedder", embedder, "--corpus", "reports.json", "--threshold", threshold]
    for given in ([OLD], ["--text", "draft.txt"], ["--answers", "answers.jsonl"]):
        status, printed, _ = derec(*run, *given, "--fail-on", "unsupported")
        assert (status, "below the threshold" in printed or "later source" in printed) == (3 * (not passed), not passed)
    assert derec(*run, OLD, "--fail-on", "refuted")[0] == 0
    derec(*run, "--answers", "answers.jsonl", "--output", "out.csv")
    assert (f"supported: {OLD}\n  " in Path("out.csv").read_text()) == (not passed)


def test_a_rating_that_rests_on_no_evidence_fails(tmp_path, embedder):
    model = always(tmp_path, "true", labels=["false", "half", "true"], derec={"input_format": "paper"})
    verify = derec_pipeline.load(model, embedder=embedder)
    assert [verify.check(OLD, documents)["passed"] for documents in ([OLD], [])] == [True, False]
