"""A head on all the layers of a model that is not tuned."""

import json
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
import transformers
from safetensors.torch import load_file
from sklearn.feature_extraction.text import TfidfVectorizer

import derec_pipeline
from derec_pipeline.inference.checkpoint import PROBE_NAME
from derec_pipeline.inference.classifier import Classifier
from derec_pipeline.inference.errors import InputError
from derec_pipeline.inference.probe import word_features, word_hashes
from derec_pipeline.training import probing

PROBE = ["--epochs", 0, "--probe"]
INPUTS = [{"claim": "it is on", "evidence": [f"{word} " * 9, word]} for word in ("bridge", "ferry", "library")]


def test_a_probe_learns_without_changing_a_weight_and_travels_with_its_model(train, learnable, nli):
    code, _, said = train(*PROBE)
    assert code == 0, said
    assert "loses to" not in said
    before, after = (load_file(Path(folder, "model.safetensors")) for folder in (nli, "run"))
    assert all(torch.equal(before[name], after[name]) for name in before if not name.startswith("classifier"))
    verify = transformers.pipeline("derec-fact-verification", model="run")
    results = verify(INPUTS)
    assert [result["label"] for result in results] == ["true", "false", "half"]

    assert derec_pipeline.load("run", fast=False)(INPUTS) == tiny.approximately(results)
    verify.save_pretrained("saved")
    assert derec_pipeline.load("saved")(INPUTS) == results
    derec_pipeline.calibrate(learnable, "calibrated", model="run", split="train")
    assert [result["label"] for result in derec_pipeline.load("calibrated")(INPUTS)] == ["true", "false", "half"]
    Path("saved", PROBE_NAME).unlink()
    with pytest.raises(InputError, match=PROBE_NAME):
        derec_pipeline.load("saved")


def test_a_stopped_probe_reads_only_the_rest_and_no_seed_changes_it(train, monkeypatch):
    monkeypatch.setattr(probing, "_CLAIMS_A_ROUND", 20)
    read, original = [], Classifier.first_tokens

    def counting(classifier, inputs):
        read.append(len(inputs))
        if read.count(20) == 2 and len(inputs) == 20:
            raise KeyboardInterrupt
        return original(classifier, inputs)

    monkeypatch.setattr(Classifier, "first_tokens", counting)
    assert train(*PROBE, "--save-every", 0)[0] == 130
    assert train(*PROBE)[0] == 0
    assert [count for count in read if count > 1] == [20, 20, 20, 2]
    train(*PROBE, "--seed", 1, output="unbroken")
    assert Path("run", PROBE_NAME).read_bytes() == Path("unbroken", PROBE_NAME).read_bytes()
    train("--epochs", 1, "--overwrite")
    assert not Path("run", PROBE_NAME).exists()
    assert "probe" not in json.loads(Path("run/config.json").read_text())["derec"]


@pytest.mark.parametrize("classes", [2, 4])
def test_a_probe_finds_what_one_quiet_layer_holds(classes):
    generator = np.random.default_rng(0)
    labels = np.arange(200) % classes
    states = torch.tensor(generator.normal(size=(200, 3, 6)) * [[100], [0.01], [100]], dtype=torch.float32)
    states[np.arange(200), 1, labels] += 0.1
    states[:, 0, 0] = 5  # a feature that never varies
    probe = probing.fit_probe(states[:150], [()] * 150, labels[:150].tolist())
    assert probe.logits(states[150:], [()] * 50).argmax(1).tolist() == labels[150:].tolist()


def test_with_its_words_evidence_past_the_window_decides_and_has_influence(build, train):
    filler = [f"It is {'on ' * 150}{end}." for end in ("it", "in", "may", "the")]
    rows = [
        {"claim": f"it {'is ' * (n + 3 * k)}", "label": word, "evidence": [f"The {word}.", *filler], "split": split}
        for k, word in enumerate(["ferry", "bridge"])
        for n, split in zip([0, 1, 6, 2], ["train"] * 3 + ["validation"], strict=True)
    ]
    Path("claims.json").write_text(json.dumps(rows))
    build("claims.json", "-k", 20)
    assert "give --probe too" in train("--probe-words", data="out")[2]
    assert train(*PROBE, "--probe-words", data="out")[0] == 0
    inputs = [{"claim": "it is", "evidence": [*filler, f"The {word}."]} for word in ("ferry", "BRIDGE")]
    ferry, bridge = derec_pipeline.load("run")(inputs, explain=True)
    assert ferry["scores"]["ferry"] > bridge["scores"]["ferry"] + 0.01
    assert not ferry["evidence"][-1]["read"]
    assert ferry["evidence"][-1]["influence"]


def test_word_features_are_those_of_scikit_learn():
    texts = ["The bridge, the BRIDGE and a ferry", "the ferry is grey", "", "grey bridge, unseen", "Größe größe"]
    words = [word_hashes([text]) for text in texts]
    ours = word_features(words, *probing._vocabulary(words))
    theirs = TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform(texts).toarray()
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-6)


def test_what_cannot_be_probed_is_refused(train):
    assert "--probe or --refit-head" in train("--epochs", 0)[2]
    tokenizer = tiny.roberta_tokenizer()
    config = transformers.GPT2Config(vocab_size=len(tokenizer), n_embd=16, n_layer=1, n_head=2, eos_token_id=2)
    transformers.GPT2Model(config).save_pretrained("decoder")
    tokenizer.save_pretrained("decoder")
    assert "does not see the whole input" in train(*PROBE, model="decoder")[2]
    assert not Path("run").exists()
    assert "There will be no probe" in train("--epochs", 1, "--probe", model="decoder")[2]
    assert derec_pipeline.load("run").verifier.classifier.probe is None


def test_training_says_when_the_claims_alone_would_do_better(build, train, monkeypatch):
    rows = [
        {"claim": f"{word} {'it ' * number}", "label": word, "evidence": ["It is."], "split": split}
        for word in ("bridge", "ferry", "library")
        for number, split in enumerate(["train", "validation"] * 3)
    ]
    Path("claims.json").write_text(json.dumps(rows))
    build("claims.json")
    code, _, said = train("--epochs", 1, "--learning-rate", 0, data="out")
    assert code == 0
    assert "loses to a baseline that reads only the claim" in said
    assert "on 9 validation claims" in said
    assert "--epochs 0 --probe" in said
    monkeypatch.setattr(probing.Probe, "logits", lambda _, states, words: torch.zeros(len(states), 3))
    said = train(*PROBE, data="out", output="probed")[2]
    assert "loses to a baseline" in said
    assert "--probe" not in said
    assert "without that" in train(*PROBE, data="out", model="probed", output="again")[2]
