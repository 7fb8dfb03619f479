"""The quick setting: how near its integers come, and where it can be asked for."""

import json
from pathlib import Path

import pytest
import tiny
import torch
from test_packed import inputs_of, with_biases
from transformers import pipeline

from derec_pipeline import evaluate, load
from derec_pipeline.inference import classifier as classifier_module
from derec_pipeline.inference import cpu_int8
from derec_pipeline.inference.classifier import Classifier
from derec_pipeline.inference.errors import InputError

EXAMPLES = Path(__file__).parent.parent / "examples"
NEEDS_INT8 = pytest.mark.skipif(not cpu_int8.largest_weight(), reason="no fast integer products")
SENTENCES = [f"Boat {name} leaves the harbour early and comes back late on most days." for name in "ABCDEFGH"]


@NEEDS_INT8
@pytest.mark.parametrize("largest", [63, cpu_int8.largest_weight()])
@pytest.mark.parametrize("after_gelu", [False, True])
def test_an_outlying_token_or_feature_costs_the_others_little(monkeypatch, largest, after_gelu):
    monkeypatch.setattr(cpu_int8, "largest_weight", lambda: largest)
    torch.manual_seed(0)
    linear, states = torch.nn.Linear(256, 64).requires_grad_(False), torch.randn(200, 256) + 1
    states[:, 7] *= 100
    linear.weight[:, 7] /= 100
    states[-1] *= 100
    states[-2] = 0
    states = torch.nn.functional.gelu(states) if after_gelu else states
    rounded = cpu_int8._Rounded.of([linear], states[:100], after_gelu)
    expected = linear(states[100:])
    errors = (rounded(states[100:]) - expected).norm(dim=1) / expected.norm(dim=1).clamp(
        min=expected.norm(dim=1).median()
    )
    assert errors.max() < 0.05


@NEEDS_INT8
def test_int8_stays_near_ignores_the_batch_and_follows_the_weights():
    model, tokenizer = tiny.classifier(num_hidden_layers=3)
    exact, quick = (
        Classifier(with_biases(model), tokenizer, "nli", fast=False),
        Classifier(model, tokenizer, "nli", int8=True),
    )
    inputs = inputs_of([40, 9, 200, 77])
    for _ in range(2):
        found, expected = quick.logits(inputs), exact.logits(inputs)
        assert 1e-4 < (found - expected).abs().max() < 0.15
        torch.testing.assert_close(torch.cat([quick.logits([item]) for item in inputs]), found, atol=0.01, rtol=0)
        torch.testing.assert_close(quick.first_tokens(inputs), exact.first_tokens(inputs), atol=5e-5, rtol=0)
        model(torch.tensor([inputs[0].input_ids])).logits.sum().backward()
        torch.optim.AdamW(model.parameters(), 0.05, fused=True).step()  # it leaves the weights' versions as they were
        assert (exact.logits(inputs) - expected).abs().max() > 0.3


def test_without_fast_integer_products_the_logits_are_exact(monkeypatch):
    monkeypatch.setattr(classifier_module, "largest_weight", lambda: 0)
    model, tokenizer = tiny.classifier()
    quick, exact = (Classifier(model, tokenizer, "nli", int8=int8).logits(inputs_of([40])) for int8 in (True, False))
    assert torch.equal(quick, exact)


@NEEDS_INT8
def test_load_pipeline_and_the_command_take_it_and_no_checkpoint_keeps_it(nli, embedder, folder, check, tmp_path):
    options = {"model": nli, "embedder": embedder, "corpus": folder, "device": "cpu"}
    quick = load(**options, quick=True)
    result, exact = quick(tiny.CLAIMS[0]), load(**options)(tiny.CLAIMS[0])
    assert result["scores"] != exact["scores"]
    assert pipeline("derec-fact-verification", **options, quick=True)(tiny.CLAIMS[0]) == result
    code, printed, _ = check(tiny.CLAIMS[0], "--quick", "--json", "--device", "cpu", "-o", "report.html")
    assert (code, json.loads(printed)["scores"]) == (0, pytest.approx(result["scores"]))
    assert "quick, which is approximate" in Path("report.html").read_text()
    quick.save_pretrained(tmp_path / "saved", corpus=False)
    assert load(**options | {"model": tmp_path / "saved"})(tiny.CLAIMS[0]) == tiny.approximately(exact)


def test_it_is_refused_where_it_cannot_apply(nli, check, derec):
    with pytest.raises(InputError, match="quick must be True or False"):
        load(nli, quick="no")
    with pytest.raises(TypeError, match=r"creating the pipeline also takes .* quick"):
        load(nli)({"claim": "It is grey.", "evidence": ["It is grey."]}, quick=True)
    code, _, said = derec("verify", "It is grey.", "--quick", "--server", "127.0.0.1:1")
    assert (code, "--quick" in said) == (2, True)
    code, _, said = derec("calibrate", "claims.csv", "--output", "calibrated", "--quick")
    assert (code, "--quick" in said) == (2, True)


def test_a_calibrated_model_warns_of_it(tmp_path):
    record = {"input_format": "nli", "calibration": {"temperature": 1.0, "threshold": 0.8, "accuracy": 0.9}}
    with pytest.warns(UserWarning, match="calibrated on exact verdicts"):
        load(tiny.save_classifier(tmp_path, derec=record), quick=True)


def test_an_evaluation_says_that_it_was_quick(learnable, trained):
    assert evaluate(learnable, model=trained, quick=True).metrics["run_with"]["quick"] is True


@pytest.mark.real
def test_the_default_models_keep_their_verdicts_and_see_a_denial():
    quick = load(corpus=EXAMPLES / "articles", quick=True, device="cpu")
    claims = (EXAMPLES / "claims.txt").read_text().splitlines()
    assert [result["label"] for result in quick(claims)] == ["supported", "refuted", "not-enough-evidence"]
    claim = "The harbour was closed for all of May."
    sources = {claim: True, "It is false that the harbour was closed for all of May.": False}
    for source, passed in sources.items():
        assert quick.check(claim, [" ".join([source, *SENTENCES])])["passed"] == passed
    exact = load(corpus=quick.index, device="cpu")
    for ours, theirs in zip(quick(claims), exact(claims), strict=True):
        assert ours["scores"] == pytest.approx(theirs["scores"], abs=0.15)
