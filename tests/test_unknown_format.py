"""A checkpoint that does not say what it was trained on is not read by guess."""

import json
from pathlib import Path

import pytest
import tiny
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import derec_pipeline

ROW = {"claim": "The boat is cheap.", "evidence": ["It is not cheap."]}
FEVER = ["Supports", "Refutes", "Neutral"]


@pytest.mark.parametrize(
    ("own", "given", "from_trainer"),
    [
        (FEVER, None, False),
        (["SUPPORTED", "NOT ENOUGH INFO", "REFUTED"], None, False),
        (["unsupported", "supported"], None, False),
        (["LABEL_0", "LABEL_1", "LABEL_2"], FEVER, False),
        (["LABEL_0", "LABEL_1", "LABEL_2"], ["false", "half", "true"], True),
        (["entailment", "neutral", "contradiction"], None, True),
    ],
)
def test_the_format_is_asked_for(tmp_path, own, given, from_trainer):
    model = tiny.save_classifier(tmp_path, labels=own)
    if from_trainer:
        (tmp_path / "training_args.bin").touch()
    with pytest.raises(ValueError, match=r"records no input format.*paper \(the claim first\), nli \(the evidence"):
        derec_pipeline.load(model, labels=given)


def test_with_its_format_it_gives_the_probabilities_that_it_was_trained_to_give(tmp_path):
    folder = tiny.save_classifier(tmp_path, labels=FEVER)
    inputs = AutoTokenizer.from_pretrained(folder)(ROW["claim"], *ROW["evidence"], return_tensors="pt")
    with torch.no_grad():
        expected = AutoModelForSequenceClassification.from_pretrained(folder)(**inputs).logits.softmax(-1)[0]
    scores = derec_pipeline.load(folder, input_format="paper")(ROW)["scores"]
    assert list(scores.values()) == pytest.approx(expected.tolist(), abs=1e-4)


@pytest.mark.parametrize(("labels", "from_trainer"), [(FEVER, False), (FEVER, True), (None, True)])
def test_what_a_fine_tuned_model_inherits_from_its_start_is_not_believed(nli, embedder, tmp_path, labels, from_trainer):
    derec_pipeline.load(nli, embedder=embedder, threshold=0.99).save_pretrained(tmp_path / "start")
    renamed = {"id2label": dict(enumerate(labels))} if labels else {}
    tuned = tmp_path / "tuned"
    AutoModelForSequenceClassification.from_pretrained(tmp_path / "start", **renamed).save_pretrained(tuned)
    AutoTokenizer.from_pretrained(nli).save_pretrained(tuned)
    if from_trainer:
        (tuned / "training_args.bin").touch()
    with pytest.raises(ValueError, match="records no input format"):
        derec_pipeline.load(tuned)
    verify = derec_pipeline.load(tuned, input_format="paper", embedder=embedder)
    expected = ["supported", "refuted"] if labels else ["refuted", "supported"]
    assert (verify.labels[:2], verify(ROW)["doubts"]) == (expected, [])
    verify.save_pretrained(tuned)
    assert derec_pipeline.load(tuned)(ROW) == tiny.approximately(verify(ROW))


def test_a_format_that_its_author_wrote_into_a_trainers_folder_is_believed(tmp_path):
    model = tiny.save_classifier(tmp_path, labels=FEVER, derec={"input_format": "paper"})
    (tmp_path / "training_args.bin").touch()
    assert derec_pipeline.load(model)(ROW) == derec_pipeline.load(model, input_format="paper")(ROW)


def test_a_classifier_made_from_a_saved_checker_is_not_given_a_random_head(checker, embedder, tmp_path):
    derec_pipeline.load(checker, embedder=embedder).save_pretrained(tmp_path / "start")
    inherited = json.loads((tmp_path / "start/config.json").read_text())["custom_pipelines"]
    tuned = tiny.save_classifier(tmp_path / "tuned", labels=FEVER, custom_pipelines=inherited)
    with pytest.raises(ValueError, match="delete the checker's custom_pipelines"):
        derec_pipeline.load(tuned, input_format="paper")


def test_a_push_records_only_a_format_that_was_given(derec, tmp_path, embedder):
    push = ["push", tiny.save_classifier(tmp_path / "m", labels=FEVER), "me/m", "--embedder", embedder]
    status, _, said = derec(*push, "--dry-run", "out")
    assert (status, "--input-format" in said, Path("out/config.json").exists()) == (2, True, False)
    assert derec(*push, "--dry-run", "out", "--input-format", "paper")[0] == 0
    assert json.loads(Path("out/config.json").read_text())["derec"]["input_format"] == "paper"
