"""Someone else's token classifier as the model."""

import json
from pathlib import Path

import pytest
import tiny
import torch
from huggingface_hub import ModelCard
from served import served
from tiny import CLAIMS, DOCUMENTS, approximately
from transformers import AutoConfig, AutoModelForTokenClassification, pipeline

from derec_pipeline import load
from derec_pipeline.inference.checker import Checker
from derec_pipeline.inference.presets import TASK

PASSAGES = ["The bridge opened in May. It is grey.", "The ferry is electric."]
NUMBERED = "passage 1: The bridge opened in May. It is grey.\npassage 2: The ferry is electric."
ANSWER = "The bridge is grey. The ferry opened in May."
PROMPTS = {
    None: f"Summarize the following text:\n{NUMBERED}\noutput:",
    "What is {it}?": (
        "Briefly answer the following question:\nWhat is {it}?\n"
        f"Bear in mind that your response should be strictly based on the following 2 passages:\n{NUMBERED}\n"
        "In case the passages do not contain the necessary information to answer the question, please reply with: "
        '"Unable to answer based on given passages."\noutput:'
    ),
}


def detector(architecture="modernbert", **settings):
    tokenizer = tiny.bert_tokenizer() if architecture == "bert" else tiny.roberta_tokenizer()
    tokenizer.model_max_length = 8_192
    ids = {f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("pad", "cls", "sep", "bos", "eos")}
    sizes = tiny.SIZE | {"vocab_size": len(tokenizer), "max_position_embeddings": 8_192, "initializer_range": 0.2}
    torch.manual_seed(0)
    config = AutoConfig.for_model(architecture, **sizes | ids | settings)
    return AutoModelForTokenClassification.from_config(config).eval(), tokenizer


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lettuce")
    for part in detector():
        part.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def inputs(monkeypatch):
    seen, token_logits = [], Checker.token_logits
    monkeypatch.setattr(Checker, "token_logits", lambda self, own: seen.extend(own) or token_logits(self, own))
    return seen


@pytest.mark.parametrize("architecture", ["modernbert", "bert"])
@pytest.mark.parametrize("question", PROMPTS)
def test_it_reads_its_own_input_and_a_text_is_as_wrong_as_its_worst_word(architecture, question, embedder, inputs):
    model, tokenizer = detector(architecture)
    report = load(model, tokenizer=tokenizer, embedder=embedder, device="cpu").check(ANSWER, PASSAGES, question)
    stock = tokenizer(PROMPTS[question], ANSWER, return_tensors="pt")
    assert [item.input_ids for item in inputs] == stock["input_ids"].tolist()
    right = model(**stock).logits[0].softmax(-1)[:, 0].tolist()
    spans = {at: stock.token_to_chars(at) for at, side in enumerate(stock.sequence_ids()) if side == 1}
    least = min(right[at] for at, span in spans.items() if ANSWER[slice(*span)].strip(" ."))
    assert report["score"] == pytest.approx(least, abs=1e-4)
    assert (report["passed"], report["skipped"]) == (least >= 0.5, [])


@pytest.mark.parametrize(
    ("names", "passes"),
    [
        (["LABEL_0", "LABEL_1"], False),
        (["O", "HALLUCINATION"], False),
        (["supported", "other"], False),
        (["hallucinated", "faithful"], True),
        (["unsupported", "supported"], True),
    ],
)
def test_the_names_of_its_classes_say_which_is_wrong(names, passes, embedder):
    model, tokenizer = detector(id2label=dict(enumerate(names)))
    model.classifier.bias.data[1] += 20
    report = load(model, tokenizer=tokenizer, embedder=embedder).check(ANSWER, PASSAGES)
    assert {own["label"] for own in report["sentences"]} == {"supported" if passes else "not-enough-evidence"}
    assert all(bool(own["findings"]) != passes for own in report["sentences"])


@pytest.mark.parametrize("names", [["O", "PERSON"], ["O", "B-PER", "I-PER"], ["LABEL_0", "LABEL_1", "LABEL_2"]])
def test_a_tagger_of_something_else_is_refused(names):
    model, tokenizer = detector(id2label=dict(enumerate(names)))
    with pytest.raises(ValueError, match="so it is no checker"):
        load(model, tokenizer=tokenizer)


def test_long_documents_fill_its_window_and_leave_its_prompt_whole(saved, embedder, inputs):
    verify = load(saved, embedder=embedder)
    sentences = [f"The {first} is {second}." for first in tiny.WORDS for second in tiny.WORDS]
    for count in (60, len(sentences)):
        verify.check(ANSWER, [" ".join(sentences[:count])], top_k=None if count == 60 else count)
    assert 512 < len(inputs[0].input_ids) < len(inputs[1].input_ids) <= 4_096
    assert all("\noutput:" in verify.tokenizer.decode(item.input_ids[-80:]) for item in inputs)


def test_it_is_loaded_saved_served_and_published_like_any_checker(saved, embedder, derec, monkeypatch):
    monkeypatch.setattr("derec_pipeline.inference.checkpoint_saving._copy_code", lambda folder: None)
    verify = load(saved, embedder=embedder, corpus=DOCUMENTS)
    expected = approximately(verify(CLAIMS))
    assert pipeline(TASK, model=saved, embedder=embedder, corpus=DOCUMENTS)(CLAIMS) == expected
    verify.save_pretrained("again")
    assert load("again")(CLAIMS) == expected
    with served(verify) as api:
        scores = [own["scores"] for own in api.post("/v1/verify", {"claims": CLAIMS})[1]["results"]]
        assert scores == approximately([own["scores"] for own in verify(CLAIMS)])
    assert derec("push", saved, "me/theirs", "--dry-run", "repo", "--embedder", embedder)[0] == 0
    text = ModelCard.load("repo/README.md").text
    assert ("LettuceDetect's" in text, "no-claim" in text, "ships with DeReC" in text) == (True, False, False)
    assert len(json.loads(Path("repo/config.json").read_text()).get("id2label", "01")) == 2
