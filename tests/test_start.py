"""What keeps a first verdict quick and small, and that it changes no result."""

import copy
import gc
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from huggingface_hub import constants
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import derec_pipeline
from derec_pipeline.collector import collector_paused
from derec_pipeline.inference import embedder_plain, mapped_weights
from derec_pipeline.inference.default_tokenizer import default_tokenizer
from derec_pipeline.inference.embedder import Embedder
from derec_pipeline.inference.presets import DEFAULT_MODEL

TEXTS = [*tiny.CLAIMS, "  It is GREY [SEP] or grün.\n", "", "the bridge opened " * 150]
LAYOUT = {
    "modules.json": [
        {"idx": 0, "name": "0", "path": "", "type": "sentence_transformers.models.Transformer"},
        {"idx": 1, "name": "1", "path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
    ],
    "config_sentence_transformers.json": {"__version__": {"sentence_transformers": "2.0.0"}},
    "sentence_bert_config.json": {"max_seq_length": 40, "do_lower_case": False},
    "1_Pooling/config.json": {"word_embedding_dimension": tiny.SIZE["hidden_size"], "pooling_mode_mean_tokens": True},
}


@pytest.fixture
def plain(embedder, tmp_path, monkeypatch):
    """A tiny embedder that is laid out like the default ones, and counts as one."""
    folder = shutil.copytree(embedder, tmp_path / "plain")
    for name, content in LAYOUT.items():
        (folder / name).write_text(json.dumps(content))
    monkeypatch.setattr(embedder_plain, "PLAIN_MODELS", [str(folder)])
    monkeypatch.setattr(embedder_plain, "fetch_exactly", lambda name, *_, **__: Path(name))
    return folder


def assert_embeds_as_sentence_transformers(choice, plainly=True):
    ours, stock = Embedder(choice, "cpu"), Embedder(choice, "cpu")
    assert stock.model.max_seq_length == ours.window
    assert ours.settings == stock.settings
    np.testing.assert_allclose(ours.fingerprint, stock.fingerprint, atol=1e-6)
    np.testing.assert_allclose(ours.embed_claims(TEXTS), stock.embed_claims(TEXTS), atol=1e-6)
    np.testing.assert_allclose(ours.embed_passages(TEXTS), stock.embed_passages(TEXTS), atol=1e-6)
    assert isinstance(ours._encoder, embedder_plain.PlainEncoder) == plainly


@pytest.mark.parametrize("prompts", [{}, {"query_prompt": "the ", "document_prompt": "it is "}])
def test_a_plain_embedder_gives_the_vectors_of_sentence_transformers(plain, prompts):
    assert_embeds_as_sentence_transformers({"model": plain, **prompts})


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("1_Pooling/config.json", {"pooling_mode_cls_token": True}),
        ("config_sentence_transformers.json", {"prompts": {"query": "the "}}),
        ("sentence_bert_config.json", {"do_lower_case": True}),
    ],
)
def test_a_revision_that_does_more_is_left_to_sentence_transformers(plain, file, change):
    (plain / file).write_text(json.dumps(LAYOUT[file] | change))
    assert_embeds_as_sentence_transformers(plain, plainly=False)


def test_another_pooling_is_left_to_sentence_transformers(plain):
    assert_embeds_as_sentence_transformers({"model": plain, "pooling": "max"}, plainly=False)


def test_the_model_that_was_asked_for_is_the_one_that_embeds(plain):
    embedder = Embedder(plain, "cpu")
    before = embedder.embed_passages(tiny.CLAIMS)
    embedder.model.transformers_model.embeddings.word_embeddings.weight.data.neg_()
    assert np.abs(embedder.embed_passages(tiny.CLAIMS) - before).max() > 0.01


@pytest.mark.parametrize("missing", ["classifier", "embedder"])
def test_offline_a_default_model_that_was_never_fetched_is_named(derec, nli, folder, tmp_path, monkeypatch, missing):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    model = ["--model", nli] if missing == "embedder" else []
    code, _, said = derec("verify", "It is grey.", "--corpus", folder, *model)
    assert code == 2
    assert f"Cannot load the {'embedder' if model else 'default model'}" in said


@pytest.fixture
def half(tmp_path, monkeypatch):
    monkeypatch.setattr(mapped_weights, "_MIN_WEIGHTS", 0)
    return tiny.save_classifier(tmp_path / "half", torch.float16)


def assert_same_weights(model, expected):
    torch.testing.assert_close(model.state_dict(), expected.state_dict(), rtol=0, atol=0)


def test_mapped_weights_can_be_copied_trained_and_saved(half, embedder, tmp_path, cache):
    model = derec_pipeline.load(half, embedder=embedder, device="cpu").model
    stock = AutoModelForSequenceClassification.from_pretrained(half).float()
    assert not any(weight.untyped_storage().resizable() for weight in model.parameters())  # so they are mapped
    assert not list(cache.iterdir())
    assert_same_weights(copy.deepcopy(model), stock)
    for trained in model, stock:
        trained(torch.tensor([[1, 5, 6, 2]]), labels=torch.tensor([0])).loss.backward()
        torch.optim.SGD(trained.parameters(), lr=0.1).step()
    model.save_pretrained(tmp_path / "saved")
    saved = AutoModelForSequenceClassification.from_pretrained(tmp_path / "saved")
    torch.testing.assert_close(saved.state_dict(), stock.state_dict())


def test_weights_are_cast_in_memory_where_no_file_can_be_written(half, embedder, cache):
    cache.rmdir()
    cache.touch()
    model = derec_pipeline.load(half, embedder=embedder, device="cpu").model
    assert_same_weights(model, AutoModelForSequenceClassification.from_pretrained(half).float())


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_is_left_as_it_was_found(enabled):
    frozen = gc.get_freeze_count()
    (gc.enable if enabled else gc.disable)()
    try:
        with pytest.raises(KeyError, match="False"), collector_paused():
            raise KeyError(gc.isenabled())
        assert (gc.isenabled(), gc.get_freeze_count()) == (enabled, frozen)
    finally:
        gc.enable()


@pytest.mark.real
def test_the_default_embedder_gives_the_vectors_of_sentence_transformers():
    assert_embeds_as_sentence_transformers("minilm")


@pytest.mark.real
def test_the_default_tokenizer_is_the_one_that_transformers_makes():
    stock = AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    ours = default_tokenizer(DEFAULT_MODEL)
    assert repr(ours) == repr(stock)
    assert ours.backend_tokenizer.to_str() == stock.backend_tokenizer.to_str()


@pytest.mark.real
def test_a_first_verdict_imports_nothing_for_training():
    script = """
import json, sys, derec_pipeline
label = derec_pipeline.load(corpus=["The bridge opened in 1932."], device="cpu")("The bridge opened in 1950.")["label"]
print(json.dumps([label, list(sys.modules)]))
"""
    label, modules = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    assert label == "refuted"
    assert not {"sentence_transformers", "sklearn", "pandas", "datasets"} & set(modules)
