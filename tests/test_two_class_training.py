"""A two-class verifier as the start of training, and as the model that three-label claims score."""

import json
from pathlib import Path

import pytest
import tiny
import torch
from safetensors.torch import load_file

YES, NO = "supported", "not-enough-evidence"


@pytest.mark.parametrize(
    ("model", "options", "input_format", "head", "positive"),
    [
        ({"labels": ["entailment", "not_entailment"]}, [], "nli", "classifier.weight", 0),
        (
            {"labels": ["0", "1"], "architecture": "roberta"},
            ["--input-format", "minicheck"],
            "minicheck",
            "classifier.out_proj.weight",
            1,
        ),
    ],
    ids=["named", "minicheck"],
)
def test_training_keeps_a_verifiers_head_and_format(train, tmp_path, model, options, input_format, head, positive):
    verifier = tiny.save_classifier(tmp_path / "verifier", **model)
    code, _, said = train("--epochs", 1, "--learning-rate", 0, "--batch-size", 33, *options, model=verifier)
    assert code == 0, said
    record = json.loads(Path("run/config.json").read_text())["derec"]
    assert (record["input_format"], record["labels"]) == (input_format, ["false", "half", "true"])
    before, after = (load_file(Path(folder, "model.safetensors"))[head] for folder in (verifier, "run"))
    torch.testing.assert_close(after, torch.stack([before[1 - positive], before.mean(0), before[positive]]))


def test_refuted_claims_count_as_the_negative_class(derec, embedder):
    model, tokenizer = tiny.classifier(labels=["entailment", "not_entailment"])
    model.classifier.bias.data = torch.tensor([0.0, 100.0])  # it never finds support
    for part in (model, tokenizer):
        part.save_pretrained("verifier")
    labels = [YES, NO, "refuted", "refuted", "refuted"]
    rows = [{"claim": f"It is {n}.", "evidence": tiny.CLAIMS, "label": label} for n, label in enumerate(labels)]
    Path("claims.json").write_text(json.dumps(rows))
    code, printed, said = derec("evaluate", "claims.json", "--model", "verifier", "--embedder", embedder, "--json")
    assert code == 0, said
    metrics = json.loads(printed)
    scores = metrics["scores"]["model"]
    assert (metrics["claims"], scores["accuracy"]) == (5, pytest.approx(4 / 5))
    assert scores["f1"] == pytest.approx((8 / 9 + 0) / 2)  # the mean of two classes, not of three
